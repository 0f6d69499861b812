"""Declares `paseoctl desktop`. It imports its work late, so that no other command pays for Qt."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from paseo_protocol.cli.ctl.screen import notice
from paseo_protocol.cli.ctl.settings import CommandError, Settings
from paseo_protocol.files import InputError

if TYPE_CHECKING:
    from paseo_protocol.client.address import Address

REQUIREMENT = "PySide6>=6.12,<7"
"""What the extra `desktop` installs."""


def open_desktop(
    context: typer.Context,
    folder: Annotated[
        str, typer.Argument(metavar="[DIR]", help="A project to open.", show_default=False)
    ] = "",
    demo: Annotated[bool, typer.Option("--demo", help="Show pretend agents, with no daemon.")] = False,
) -> None:
    """Open Rambla, the app, in a native window. `paseoctl DIR` is short for `paseoctl desktop DIR`."""
    from paseo_protocol.cli.ctl import discovery

    settings: Settings = context.obj
    if demo and settings.host is not None:
        context.fail("--demo brings its own daemon, so it takes no --host")
    is_named = discovery.is_named(settings.host, os.environ)
    # A daemon that was named may have folders that this computer lacks.
    if folder.strip() and not ((is_named or demo) and folder.startswith("/")):
        if not os.path.isdir(folder):  # noqa: PTH112 (`Path.is_dir` raises for a name that is too long)
            context.fail(f"{folder} is not a folder")
        folder = str(Path(folder).resolve())
    try:
        _launch(settings, folder, demo=demo, is_named=is_named)
    except InputError as error:
        raise CommandError("DESKTOP_FAILED", str(error)) from None


def _launch(settings: Settings, project: str, *, demo: bool, is_named: bool) -> None:
    from paseo_protocol.cli.ctl import serving
    from paseo_protocol.desktop.storage import data_folder

    daemons = [] if demo else serving.daemons_to_try(settings, is_private=True)
    try:
        from paseo_protocol.desktop.shell.launch import Launch, run
    except ImportError as error:
        raise CommandError("DESKTOP_UNAVAILABLE", _advice(error)) from None
    # Without a display, Qt would abort the process.
    if sys.platform == "linux" and not any(map(os.getenv, ["DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"])):
        raise CommandError(
            "DESKTOP_UNAVAILABLE", "there is no display; `paseoctl app` serves a browser instead"
        )
    folder = data_folder(daemons, os.environ, is_named=is_named)

    def find_again() -> list[Address]:
        """A daemon that starts later, or again, may listen elsewhere."""
        try:
            return serving.daemons_to_try(settings, is_private=True)
        except CommandError:  # Someone may be editing the daemon's settings.
            return daemons

    label, find = serving.label_of(daemons), None if demo else find_again
    launch = Launch(project, find, label, folder, lambda: serving.built_for(settings), notice)
    if not run(launch) and not settings.quiet:
        notice("Rambla is already running, and has opened a new window.")


def _advice(error: ImportError) -> str:
    if isinstance(error, ModuleNotFoundError):
        return f"the desktop app needs the extra `desktop`. Run: pip install '{REQUIREMENT}'"
    return f"Qt cannot be loaded: {error}. docs/desktop.md lists the system's packages that it needs"
