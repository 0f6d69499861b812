import json
import os
import queue
import signal
import subprocess
import sys
import threading
from functools import cache

import pytest
import typer.main
from commands import RunningCommand, installed, run_command

from paseo_protocol.cli.ctl import main

command_tree = cache(typer.main.get_command)
"""Typer would build the tree anew for each command, which takes longer than most commands do."""


class Following:
    """A command that runs on, with its output read as it comes."""

    def __init__(self, process):
        self.process, self.out, self.err = process, "", ""
        self._chunks = queue.Queue()
        self._readers = [
            threading.Thread(target=self._read, args=pair)
            for pair in (("out", process.stdout), ("err", process.stderr))
        ]
        for reader in self._readers:
            reader.start()

    def _read(self, name, pipe):
        with pipe:
            while chunk := pipe.read1():
                setattr(self, name, getattr(self, name) + chunk.decode())
                self._chunks.put(None)

    def until(self, text, times=1):
        while (self.out + self.err).count(text) < times:
            try:
                self._chunks.get(timeout=15)
            except queue.Empty:
                pytest.fail(f"{text!r} never came:\n{self.out}\n{self.err}")

    def end(self, number=signal.SIGINT):
        self.process.send_signal(number)
        return self.finish()

    def finish(self):
        for reader in self._readers:
            reader.join(15)
        return self.process.wait(15)


class Ctl:
    def __init__(self, host, home):
        self.home, self.started = home, []
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "PASEO_HOME": str(home / "paseo"),
            "XDG_CACHE_HOME": str(home / "cache"),
            "PASEO_HOST": host,
        }

    def start(self, *arguments, stdout=subprocess.PIPE, **variables):
        """Starts the command in a new interpreter, for a test of signals, pipes or a terminal."""
        environment = self.environment | variables
        return subprocess.Popen(
            [*installed("paseoctl"), *arguments],
            stdout=stdout,
            stderr=subprocess.PIPE,
            env=environment,
            cwd=self.home,
        )

    def __call__(self, *arguments, status=0, **variables):
        environment = self.environment | variables
        done = run_command("paseoctl", *arguments, cwd=self.home, env=environment, timeout=30)
        assert done.returncode == status, done.stderr
        return done

    def json(self, *arguments, **variables):
        return json.loads(self(*arguments, "--json", **variables).stdout)

    def error(self, *arguments, **variables):
        result = self(*arguments, status=1, **variables)
        assert result.stdout == ""
        [line] = result.stderr.splitlines()
        return line

    def follow(self, *arguments, forked=True):
        if forked:
            process = RunningCommand("paseoctl", *arguments, cwd=self.home, env=self.environment)
        else:
            process = self.start(*arguments)
        self.started.append(Following(process))
        return self.started[-1]


@pytest.fixture
def ctl(paseo_daemon, tmp_path):
    """It always names the stand-in, so that no default reaches a daemon of this machine."""
    ctl = Ctl(str(paseo_daemon.address), tmp_path)
    yield ctl
    for following in ctl.started:
        following.end(signal.SIGKILL)


@pytest.fixture
def run(paseo_daemon, tmp_path, monkeypatch, capsys):
    """Runs a command in this process, always on the stand-in, and returns its output and its errors."""
    environment = {"PASEO_HOST": paseo_daemon.address, "PASEO_HOME": str(tmp_path), "HOME": str(tmp_path)}
    monkeypatch.setattr(os, "environ", environment)
    monkeypatch.setattr(typer.main, "get_command", command_tree)

    def run(line, *more, status=0):
        monkeypatch.setattr(sys, "argv", ["paseoctl", *line.split(), *more])
        assert main._status() == status, capsys.readouterr()
        return capsys.readouterr()

    run.json = lambda line, *more: json.loads(run(f"--json {line}", *more).out)
    run.code = lambda line, *more: json.loads(run(f"--json {line}", *more, status=1).err)["error"]["code"]
    return run
