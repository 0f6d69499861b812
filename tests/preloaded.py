"""What the server of `commands.py` does once, so that no command has to. Only that server imports this."""

import gc
from contextlib import chdir
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from paseo_protocol.cache import tool_digest
from paseo_protocol.schema.history.releases import shipped_releases

ROOT = Path(__file__).parent.parent
PACKAGES = ["cli", "client", "codegen", "compat", "messages", "project", "report", "schema", "tags"]
IMPORTED_LATE = ["jsonschema", "multiprocessing.synchronize", "rich.console", "rich.table", "yaml"]

gc.disable()
for package in PACKAGES:
    for file in sorted((ROOT / "paseo_protocol" / package).rglob("[a-z]*.py")):
        import_module(".".join(file.relative_to(ROOT).with_suffix("").parts))
for module in IMPORTED_LATE:
    import_module(module)
import_module("pytest")  # multiprocessing imports the main script again in each process.
import_module("preloaded_models")

tool_digest()
with TemporaryDirectory() as folder, chdir(folder):  # The files are named as from outside the repository.
    shipped_releases()
gc.freeze()  # A collection in a command would visit, and so copy, all of these objects.
gc.enable()
