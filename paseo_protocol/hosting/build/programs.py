"""Runs Node, npm and pip for the build, and says what to do when one is missing or fails."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from paseo_protocol.files import InputError

_INSTALL_NODE = "install Node.js 22 or newer with npm, from https://nodejs.org or your package manager"
_LAST_LINES = 20
_CREDENTIALS_IN_URL = re.compile(r"(?<=://)[^/\s@]+@")


def check_node() -> None:
    """Raises `InputError` unless Node and npm are installed, and Node is one that Vite runs on."""
    for name in ("node", "npm"):
        if not shutil.which(name):
            raise InputError(f"building the app needs `{name}`, which is not on PATH; {_INSTALL_NODE}")
    printed = _run("Node does not run", ["node", "--version"]).strip()
    version = tuple(map(int, re.findall(r"\d+", printed)[:2]))
    if not (version >= (22, 12) or (20, 19) <= version < (21,)):
        raise InputError(f"Node {printed} is too old to build the app; {_INSTALL_NODE}")


def node(*arguments: str | Path, cwd: Path) -> None:
    """Runs a script with Node."""
    _run("the app could not be built", ["node", *arguments], cwd)


def npm_install(folder: Path) -> None:
    """Installs what the lock file in a folder pins, without the checkers, and runs no package's scripts."""
    flags = ["--omit=dev", "--include=optional", "--ignore-scripts", "--no-audit", "--no-fund"]
    _run(
        "npm could not fetch the app's packages; check the network, and npm's registry and proxy settings",
        ["npm", "ci", *flags, "--no-bin-links", "--prefer-offline", "--fetch-retries=1", "--loglevel=error"],
        folder,
    )


def find_pip() -> list[str]:
    """Returns the command that runs pip. Environments that uv or pipx made have none of their own."""
    if find_spec("pip"):
        return [sys.executable, "-P", "-m", "pip"]
    if program := shutil.which("pip3") or shutil.which("pip"):
        return [program]
    raise InputError(f"building the app needs pip; run `{sys.executable} -m ensurepip`, or put pip on PATH")


def pip_download(requirements: Path, folder: Path, platform: str, python: str) -> None:
    """Downloads the wheels that a file pins, for another platform and version of Python."""
    target = ["--only-binary=:all:", f"--platform={platform}", f"--python-version={python}"]
    quietly = ["--quiet", "--disable-pip-version-check", "--no-input", "--retries=2"]
    _run(
        "pip could not fetch pydantic for the browser; check the network, and pip's index and proxy settings",
        [*find_pip(), "download", "--no-deps", *target, *quietly, "--dest", folder, "-r", requirements],
    )


def _run(failure: str, command: list[str | Path], cwd: Path | None = None) -> str:
    # Windows finds `npm.cmd` only under its full name.
    program = shutil.which(command[0]) or command[0]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PASEO_")}
    done = subprocess.run(
        [program, *command[1:]],
        cwd=cwd,
        env=environment | {"NO_COLOR": "1", "NODE_ENV": "production"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if done.returncode:
        lines = [
            line[:300] for line in done.stdout.splitlines() if line.strip() and not line.startswith("    at ")
        ]
        raise InputError(_CREDENTIALS_IN_URL.sub("", "\n  ".join([f"{failure}:", *lines[-_LAST_LINES:]])))
    return done.stdout
