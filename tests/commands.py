"""Runs one of our commands in a process of its own, without the time that its imports take.

Most of a short command's time goes on imports, and the tests run thousands of commands. So each is forked
from a server that has imported `preloaded.py`. It is a real process, with its own folder, environment,
streams and exit status, and it starts at the installed entry point. To test what only a new interpreter
shows, such as what is imported or how it treats a pipe or a signal, start `installed(program)` with
`subprocess`. All forks order a set alike; a command that is given `PYTHONHASHSEED` gets a new interpreter.
"""

import atexit
import multiprocessing
import os
import resource
import runpy
import signal
import subprocess
import sys
import tempfile
from functools import cache, partial
from multiprocessing import forkserver
from pathlib import Path

import pytest

GENERATOR = "paseo_protocol.codegen"

_READ_AT_START = ("PYTHON", "LANG", "LC_", "TZ")
"""The beginnings of the variables that Python reads only as it starts."""
_FIRST_ENVIRONMENT = dict(os.environ)


@cache
def _forks():
    forkserver.set_forkserver_preload(["preloaded", __name__])
    with pytest.MonkeyPatch.context() as patch:  # Older Pythons do not pass `sys.path` on to the server.
        patch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
        forkserver.ensure_running()
    return multiprocessing.get_context("forkserver")


def installed(program):
    """Returns the words that start `paseo-compat`, `paseoctl` or the generator in a new interpreter."""
    if program == GENERATOR:
        return [sys.executable, "-m", program]
    return [str(Path(sys.executable).with_name(program))]


def run_command(program, *arguments, cwd=None, env=None, stdin="", timeout=None, limits=()):
    """Does what `subprocess.run` does with `capture_output` and `text`. `limits` maps resources to caps."""
    arguments, env = list(map(str, arguments)), dict(os.environ if env is None else env)
    if any(name.startswith(_READ_AT_START) and env[name] != _FIRST_ENVIRONMENT.get(name) for name in env):
        options = {"cwd": cwd, "env": env, "input": stdin, "timeout": timeout}
        options["preexec_fn"] = partial(_cap, limits) if limits else None
        return subprocess.run([*installed(program), *arguments], capture_output=True, text=True, **options)
    with tempfile.TemporaryDirectory() as folder:
        streams = given, printed, told = [Path(folder, name) for name in ("stdin", "stdout", "stderr")]
        given.write_text(stdin, "utf-8")
        setting = (program, arguments, cwd or Path.cwd(), env, streams, limits)
        process = _forks().Process(target=_become, args=setting)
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


class RunningCommand:
    """Starts a command that runs on. It offers what `subprocess.Popen` does with a pipe for each output."""

    def __init__(self, program, *arguments, cwd=None, env=None, text=False, limits=()):
        self.args = [program, *map(str, arguments)]
        readers, writers = zip(
            multiprocessing.Pipe(duplex=False), multiprocessing.Pipe(duplex=False), strict=True
        )
        env = dict(os.environ if env is None else env)
        setting = (program, self.args[1:], cwd or Path.cwd(), env, writers, limits)
        self._process = _forks().Process(target=_become_piped, args=setting)
        self._process.start()
        self.stdout, self.stderr = (os.fdopen(os.dup(end.fileno()), "r" if text else "rb") for end in readers)
        for end in (*readers, *writers):
            end.close()

    @property
    def returncode(self):
        return self._process.exitcode

    def send_signal(self, number):
        if self.returncode is None:
            os.kill(self._process.pid, number)

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.returncode is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def __enter__(self):
        return self

    def __exit__(self, *_):
        """Kills the command if it still runs."""
        with self.stdout, self.stderr:
            self.send_signal(signal.SIGKILL)
            self.wait()


def _become_piped(program, arguments, cwd, env, pipes, limits):
    for number, pipe in enumerate(pipes, 1):
        os.dup2(pipe.fileno(), number)
    # The server's stream may be unbuffered, which would hide a command that forgets to flush.
    sys.stdout = open(1, "w", encoding="utf-8", closefd=False)  # noqa: SIM115
    _become(program, arguments, cwd, env, map(Path, [os.devnull, "/dev/fd/1", "/dev/fd/2"]), limits)


def _cap(limits):
    for kind in limits:
        resource.setrlimit(kind, (limits[kind], limits[kind]))


def _become(program, arguments, cwd, env, streams, limits=()):
    _cap(limits)
    multiprocessing.set_start_method(None, force=True)  # The command's own pools start as they usually do.
    for number, (path, mode) in enumerate(zip(streams, "rww", strict=True)):
        with path.open(mode) as file:
            os.dup2(file.fileno(), number)
    sys.stdin = open(0, encoding="utf-8")  # noqa: SIM115 (multiprocessing has closed the first)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = [program, *arguments]
    try:
        if program == GENERATOR:
            runpy.run_module(program, run_name="__main__")
        else:
            runpy.run_path(*installed(program), run_name="__main__")
    finally:
        atexit._run_exitfuncs()  # multiprocessing ends a process without the clean-up that Python would do.
