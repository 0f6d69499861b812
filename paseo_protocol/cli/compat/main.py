"""`paseo-compat`. Only the command that was asked for is loaded, so that each starts quickly."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from importlib import import_module

import typer

from paseo_protocol.cli.compat.repeats import Command
from paseo_protocol.console import run

_COMMANDS = (
    "init", "check", "diff", "changelog", "release", "adopt", "scan", "replay", "validate", "explain",
    "export", "import-zod", "import-pydantic", "daemon", "matrix", "record", "retire",
    "supports", "reference",
)  # fmt: skip
"""Each is a function of that name in the module of that name, or else in the one under `_SHARED_MODULES`."""
_SHARED_MODULES = {"changelog": "diff"}


def application(commands: Iterable[str] = _COMMANDS) -> typer.Typer:
    """Returns the command line with these commands."""
    app = typer.Typer(
        help="Prove that apps and daemons of different releases still parse each other's frames.",
        epilog="Exit status: 0 clean, 1 findings, 2 could not run.",
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["-h", "--help"]},
        callback=lambda: None,  # Without one, Typer would make a lone command the whole program.
    )
    for command in commands:
        name = command.replace("-", "_")
        module = import_module(f"{__package__}.{_SHARED_MODULES.get(name, name)}")
        app.command(cls=Command)(getattr(module, name))
    return app


def main() -> None:
    asked = [name for name in sys.argv[1:2] if name in _COMMANDS]
    run("paseo-compat", lambda: application(asked or _COMMANDS)())
