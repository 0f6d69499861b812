"""Chooses the Python files that go to the browser."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile

from paseo_protocol.hosting.build.steps import source_files

PACKAGE = Path(__file__).parents[2]

RUNTIME = "__init__ app base client files formats limits links messages surrogates timeline versions wire"
"""The packages and modules of ours that the app may import."""

LEFT_OUT = """
    __hello__ __phello__ _markupbase _pydatetime _pyio _pyrepl antigravity argparse bdb cProfile cmd
    compileall configparser ctypes doctest filecmp fileinput ftplib getopt getpass gettext html http imaplib
    mailbox modulefinder multiprocessing netrc optparse pdb pickletools plistlib poplib profile pstats pty
    py_compile pyclbr pydoc rlcompleter sched shelve smtplib socketserver sqlite3 statistics symtable
    tabnanny tarfile this timeit tomllib trace tty unittest wave wsgiref xml xmlrpc zipapp
    concurrent/futures/process concurrent/interpreters email/_header_value_parser email/headerregistry
    email/mime logging/config logging/handlers urllib/request urllib/robotparser
    pydantic/experimental pydantic/mypy pydantic/v1
"""
"""The packages and modules of the standard library and of pydantic that the app has no use for."""

_LEFT_OUT = tuple(f"{name}{end}" for name in LEFT_OUT.split() for end in ("/", ".py"))
# The other two hundred are for old character sets. Zip files name their entries in cp437.
_ENCODINGS = (
    "__init__",
    "aliases",
    "ascii",
    "cp437",
    "idna",
    "latin_1",
    "punycode",
    "raw_",
    "unicode_",
    "utf_",
)


def own_modules() -> list[Path]:
    """Lists the files of our runtime."""
    wanted = RUNTIME.split()
    return [
        file
        for file in source_files(PACKAGE)
        if file.suffix == ".py" and file.relative_to(PACKAGE).parts[0].removesuffix(".py") in wanted
    ]


def library_files(archives: list[Path]) -> Iterator[tuple[str, bytes]]:
    """Yields the name and content of what is needed from the standard library's zip file and from wheels."""
    for path in archives:
        with ZipFile(path) as archive:
            yield from ((name, archive.read(name)) for name in archive.namelist() if is_needed(name))


def is_needed(name: str) -> bool:
    """True for a file of a library that goes to the browser: a module, an extension or a licence."""
    if name.startswith("encodings/"):
        return name.removeprefix("encodings/").startswith(_ENCODINGS)
    return (name.endswith((".py", ".so")) or "/LICENSE" in name) and not name.startswith(_LEFT_OUT)
