"""The gate in Python repositories, as their layouts and environments really are."""

import json
import os
import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest
from commands import installed
from pydantic_source.support import IMPORTS, WIRE, check, committed, edit, write
from support import compat, findings_of, git

from paseo_protocol.files import InputError
from paseo_protocol.settings import PydanticSettings
from paseo_protocol.sources.pydantic import process
from paseo_protocol.sources.pydantic.source import PydanticSource

NAMES = ["--app", "acme.wire:ClientMessage", "--daemon", "acme.wire:ServerMessage"]
SETTINGS = '[pydantic]\napp = "acme.wire:ClientMessage"\ndaemon = "acme.wire:ServerMessage"\n'
MONOREPO = {
    ".gitignore": ".venv",
    "paseo-compat.toml": SETTINGS,
    "packages/acme/pyproject.toml": '[project]\nname = "acme"',
    "packages/acme/src/acme/__init__.py": "",
    "packages/acme/src/acme/wire.py": "from codes import Code\n" + WIRE.replace("code: int", "code: Code"),
    "packages/codes/pyproject.toml": '[project]\nname = "acme-codes"',
    "packages/codes/src/codes/__init__.py": "Code = int",
}
FINDER = """\
import sys, importlib.machinery
class Finder:
    def find_spec(self, name, path=None, target=None):
        return importlib.machinery.PathFinder.find_spec(name, [{!r}]) if name == "codes" else None
sys.meta_path.insert(0, Finder())
"""


@pytest.fixture(autouse=True)
def no_active_environment(monkeypatch):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)


def environment(folder, *, has_pydantic=True):
    """Makes a `.venv` that borrows our libraries but not this package, and returns its site-packages."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / ".venv"], check=True)
    (packages,) = (folder / ".venv").glob("lib/*/site-packages")
    if has_pydantic:
        (packages / "libraries.pth").write_text(site.getsitepackages()[0])
    return packages


def the_break(folder):
    done = check(folder)
    assert done.returncode == 1, done.stderr
    (finding,) = findings_of(done)
    assert finding["severity"] == "break"
    return finding


@pytest.mark.parametrize(("home", "arguments"), [(".", []), ("src", NAMES), ("sdks/python", [])])
def test_init_and_then_a_break(tmp_path, home, arguments):
    committed(tmp_path, {f"{home}/acme/__init__.py": "", f"{home}/acme/wire.py": WIRE})
    git(tmp_path, "tag", "v1.0.0")
    assert compat("init", *arguments, cwd=tmp_path).returncode == 0
    assert SETTINGS in (tmp_path / "paseo-compat.toml").read_text()
    assert check(tmp_path).returncode == 0
    edit(tmp_path / home / "acme/wire.py", "code: int", "code: float")
    finding = the_break(tmp_path)
    assert (Path(finding["file"]), finding["line"]) == (Path(home, "acme/wire.py"), 9)
    assert (finding["message"], finding["releases"]) == ("done", ["v1.0.0", "main"])
    assert not list(tmp_path.rglob("__pycache__"))


def test_a_check_with_a_witness_leaves_no_temporary_file(tmp_path, tmp_path_factory):
    committed(tmp_path, {"acme/__init__.py": "", "acme/wire.py": WIRE})
    compat("init", cwd=tmp_path).check_returncode()
    edit(tmp_path / "acme/wire.py", "code: int", "code: float")
    temporary = tmp_path_factory.mktemp("temporary")
    command, environment = [*installed("paseo-compat"), "check"], os.environ | {"TMPDIR": str(temporary)}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "")
    assert "witness:" in done.stdout
    assert not list(temporary.iterdir())


@pytest.mark.parametrize("installation", ["none", "path", "finder", "copy", "PYTHONPATH"])
def test_a_commit_is_read_from_its_own_sources(tmp_path, monkeypatch, installation):
    packages, sources = environment(committed(tmp_path, MONOREPO)), tmp_path / "packages/codes/src"
    edit(sources / "codes/__init__.py", "int", "float")
    if installation == "path":
        write(packages, {"codes.pth": str(sources)})
    elif installation == "finder":
        write(packages, {"codes.pth": "import finder", "finder.py": FINDER.format(str(sources))})
    elif installation == "copy":
        shutil.copytree(sources / "codes", packages / "codes")
        shutil.copytree(tmp_path / "packages/acme/src/acme", packages / "acme")
        write(packages, {"acme_codes-1.dist-info/METADATA": "Name: acme-codes"})
    elif installation == "PYTHONPATH":
        monkeypatch.setenv("PYTHONPATH", str(sources))
    assert the_break(tmp_path)["path"] == "/code"


def test_a_commit_that_reaches_into_the_working_tree_is_refused(tmp_path):
    packages, sources = environment(committed(tmp_path, MONOREPO)), tmp_path / "packages/codes/src"
    write(packages, {"codes.pth": f"import sys; sys.path.append({str(sources)!r}); import codes"})
    edit(sources / "codes/__init__.py", "int", "float")
    done = check(tmp_path)
    assert done.returncode == 2
    assert f"codes was imported from {sources}" in done.stderr


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import absent", "acme/wire.py:1: ModuleNotFoundError: No module named 'absent'; install it"),
        ("def (", "acme/wire.py:1: SyntaxError"),
        ("raise SystemExit(0)", "acme/wire.py:1: SystemExit"),
        ("input()", "acme/wire.py:1: EOFError"),
        ("import os; os._exit(3)", "ended Python before its models were read: exit status 3"),
        ("ClientMessages = 1", "acme.wire has no ClientMessage; did you mean"),
        ("ClientMessage = ServerMessage = 1", "acme.wire:ClientMessage is not a model or a type"),
        (WIRE.replace("code: int", 'code: "Absent"'), "Absent"),
    ],
)
def test_a_module_that_cannot_be_imported(tmp_path, code, message):
    write(tmp_path, {"acme/wire.py": code})
    done = compat("import-pydantic", *NAMES, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_a_module_that_hangs(tmp_path, monkeypatch):
    write(tmp_path, {"wire.py": "import time; time.sleep(600)"})
    monkeypatch.setattr(process, "TIME_LIMIT", 1)
    with pytest.raises(InputError, match=r"wire\.py was still running after the limit of 1 s"):
        PydanticSource(PydanticSettings(("wire:Frame",)), tmp_path).read_working_tree()


def test_the_projects_own_python_is_used_unless_another_is_named(tmp_path):
    write(tmp_path, {"acme/wire.py": WIRE})
    environment(tmp_path, has_pydantic=False)
    assert ".venv/bin/python has no pydantic" in compat("import-pydantic", *NAMES, cwd=tmp_path).stderr
    assert compat("import-pydantic", *NAMES, "--python", sys.prefix, cwd=tmp_path).returncode == 0
    assert "no such Python" in compat("import-pydantic", *NAMES, "--python", "x/y", cwd=tmp_path).stderr


def test_the_printed_schemas_can_be_compared_whatever_the_module_prints(tmp_path):
    noisy = "print('{\"problem\": 1}', flush=True)\n" + WIRE
    for name, text in (
        ("old", noisy),
        ("new", noisy.replace(": int", ': int = Field(serialization_alias="c")')),
    ):
        write(tmp_path, {"acme/wire.py": text})
        write(tmp_path, {f"{name}.json": compat("import-pydantic", *NAMES, cwd=tmp_path).stdout})
    assert json.loads((tmp_path / "new.json").read_text())["$defs"]["Done"]["required"] == ["code"]
    findings = findings_of(compat("diff", "old.json", "new.json", "--format", "json", cwd=tmp_path))
    assert [finding["witness"] for finding in findings] == [{"type": "done", "c": 1}]


def test_several_types_for_one_sender(tmp_path):
    committed(tmp_path, {"wire.py": WIRE})
    assert compat("init", "--daemon", "wire:Done", "--daemon", "wire:Busy", cwd=tmp_path).returncode == 0
    edit(tmp_path / "wire.py", "code: int", "code: float")
    assert the_break(tmp_path)["message"] == "done"


@pytest.mark.parametrize(
    ("setting", "old", "new", "status"),
    [
        ('omits = "nothing"', "x: int = 0", "x: int", 0),
        ('omits = "none"', "x: int = 0", "x: int | None = None", 0),
        ('omits = "none"', "x: int | None = None", "x: int | None", 1),
        ("by-alias = false", "x: int", 'x: int = Field(serialization_alias="y")', 0),
    ],
)
def test_the_settings_say_how_writers_dump(tmp_path, setting, old, new, status):
    settings = f'[pydantic]\napp = "wire:Frame"\n{setting}'
    committed(
        tmp_path, {"wire.py": f"{IMPORTS}class Frame(BaseModel):\n  {old}", "paseo-compat.toml": settings}
    )
    edit(tmp_path / "wire.py", old, new)
    assert check(tmp_path).returncode == status
