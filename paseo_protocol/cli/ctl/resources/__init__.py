"""The commands for each kind of thing that a daemon holds, with one module for each group of commands.

A module is imported only when its group is used, so that other commands do not pay for it.
"""

from __future__ import annotations

from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer

from paseo_protocol.cli.ctl.options import Group

GROUPS = {
    "agent": "Change an agent's mode and settings. It also has every command for agents.",
    "provider": "See the providers and models that agents can use.",
    "project": "Register, rename and remove projects.",
    "workspace": "Make, rename and archive workspaces.",
    "worktree": "Make and remove Paseo's git worktrees.",
    "terminal": "Start terminals, type into them and read them.",
    "schedule": "Run prompts at set times.",
}


class LazyGroup(Group):
    """Takes its commands, when they are first needed, from the `app` of the module that has its name."""

    _commands: Any

    @property
    def commands(self) -> Any:
        """Returns the commands by name."""
        if not self._commands:
            self._commands = typer.main.get_group(import_module(f"{__name__}.{self.name}").app).commands
        return self._commands

    @commands.setter
    def commands(self, commands: Any) -> None:
        self._commands = commands


def status(
    context: typer.Context,
    home: Annotated[
        Path | None, typer.Option(metavar="PATH", help="The daemon's folder, in place of PASEO_HOME.")
    ] = None,
) -> None:
    """Say whether the daemon answers, and describe it. Exits 1 if it does not."""
    from paseo_protocol.cli.ctl.resources import health

    health.report(context.obj, home)
