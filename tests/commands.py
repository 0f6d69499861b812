"""Runs one of our commands in a process of its own, without the time that its imports take.

Most of a short command's time goes on imports, and the tests run thousands of commands. So each is forked
from a server that has imported the package. It is a real process, with its own folder, environment, streams
and exit status, and it starts at the installed entry point. To test what only a new interpreter shows, such
as what is imported or how it treats a pipe or a signal, start `installed(program)` with `subprocess`.
"""

import gc
import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

GENERATOR = "paseo_protocol.codegen"

_ROOT = Path(__file__).parent.parent
_PRELOADED_PACKAGES = [
    "cli",
    "client",
    "codegen",
    "compat",
    "messages",
    "project",
    "report",
    "schema",
    "tags",
]
_READ_AT_START = ("PYTHON", "LANG", "LC_", "TZ")
"""The beginnings of the variables that Python reads only as it starts."""
_FIRST_ENVIRONMENT = dict(os.environ)


def _modules_to_preload():
    for package in _PRELOADED_PACKAGES:
        for file in sorted((_ROOT / "paseo_protocol" / package).rglob("[a-z]*.py")):
            yield ".".join(file.relative_to(_ROOT).with_suffix("").parts)
    yield from ["jsonschema", "rich.console", "rich.table", "yaml"]  # The commands import these late.
    yield "pytest"  # multiprocessing imports the main script again in each process.


_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(list(_modules_to_preload()))


def installed(program):
    """Returns the words that start `paseo-compat`, `paseoctl` or the generator in a new interpreter."""
    if program == GENERATOR:
        return [sys.executable, "-m", program]
    return [str(Path(sys.executable).with_name(program))]


def run_command(program, *arguments, cwd=None, env=None, stdin="", timeout=None):
    """Does what `subprocess.run` does with `capture_output` and `text`."""
    arguments, env = list(map(str, arguments)), dict(os.environ if env is None else env)
    if any(name.startswith(_READ_AT_START) and env[name] != _FIRST_ENVIRONMENT.get(name) for name in env):
        options = {"cwd": cwd, "env": env, "input": stdin, "timeout": timeout}
        return subprocess.run([*installed(program), *arguments], capture_output=True, text=True, **options)
    with tempfile.TemporaryDirectory() as folder:
        streams = given, printed, told = [Path(folder, name) for name in ("stdin", "stdout", "stderr")]
        given.write_text(stdin, "utf-8")
        process = _forks.Process(target=_become, args=(program, arguments, cwd or Path.cwd(), env, streams))
        process.start()
        try:
            process.join(timeout)
            if process.exitcode is None:
                raise subprocess.TimeoutExpired([program, *arguments], timeout)
        finally:
            process.kill()
            process.join()
        output = printed.read_bytes().decode(), told.read_bytes().decode()
    return subprocess.CompletedProcess([program, *arguments], process.exitcode, *output)


def _become(program, arguments, cwd, env, streams):
    gc.freeze()  # A collection would visit, and so copy, all of the server's objects.
    multiprocessing.set_start_method(None, force=True)  # The command's own pools start as they usually do.
    for number, (path, mode) in enumerate(zip(streams, "rww", strict=True)):
        with path.open(mode) as file:
            os.dup2(file.fileno(), number)
    sys.stdin = open(0, encoding="utf-8")  # noqa: SIM115 (multiprocessing has closed the first)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = [program, *arguments]
    if program == GENERATOR:
        runpy.run_module(program, run_name="__main__")
    else:
        runpy.run_path(*installed(program), run_name="__main__")
