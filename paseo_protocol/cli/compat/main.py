"""`paseo-compat`. Only the command that was asked for is loaded, so that each starts quickly."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Annotated

import typer

from paseo_protocol.cli.compat.repeats import Command
from paseo_protocol.console import run
from paseo_protocol.files import InputError
from paseo_protocol.installation import installed_version
from paseo_protocol.links import is_link

_COMMANDS = (
    "init", "check", "diff", "changelog", "release", "adopt", "scan", "replay", "validate", "explain",
    "export", "import-zod", "import-pydantic", "daemon", "matrix", "record", "retire",
    "supports", "reference",
)  # fmt: skip
"""Each is a function of that name in the module of that name, or else in the one under `_SHARED_MODULES`."""
_SHARED_MODULES = {"changelog": "diff"}
_MAY_HOLD_A_LINK = ("--host", "--header", "--password", "--prompt", "--restart-clean", "--restart-killed")


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(installed_version())
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print this program's version.")
    ] = False,
) -> None:
    """Declares the options that come before a command."""


def application(commands: Iterable[str] = _COMMANDS) -> typer.Typer:
    """Returns the command line with these commands."""
    app = typer.Typer(
        help="Prove that apps and daemons of different releases still parse each other's frames.",
        epilog="Exit status: 0 clean, 1 findings, 2 could not run.",
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["-h", "--help"]},
        callback=_root,  # Without one, Typer would also make a lone command the whole program.
    )
    for command in commands:
        name = command.replace("-", "_")
        module = import_module(f"{__package__}.{_SHARED_MODULES.get(name, name)}")
        app.command(cls=Command)(getattr(module, name))
    return app


def _refuse_misplaced_links(arguments: Sequence[str]) -> None:
    """A link that was taken for a file, a ref or a version would be quoted in the error about it."""
    for previous, argument in zip(["", *arguments], arguments, strict=False):
        flag, _, value = argument.partition("=") if argument.startswith("--") else (previous, "", argument)
        if is_link(value) and flag not in _MAY_HOLD_A_LINK:
            raise InputError("a pairing link goes after --host, with `record` or `matrix`")


def main() -> None:
    """Runs `paseo-compat` on the process's arguments, and exits with its status."""
    asked = [name for name in sys.argv[1:2] if name in _COMMANDS]

    def command() -> None:
        _refuse_misplaced_links(sys.argv[1:])
        application(asked or _COMMANDS)()

    run("paseo-compat", command)
