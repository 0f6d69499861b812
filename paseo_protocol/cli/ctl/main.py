"""Builds the command tree, and turns every failure into a message and an exit status."""

from __future__ import annotations

import os
import re
import sys
import traceback
from contextlib import suppress
from typing import Annotated

import typer

from paseo_protocol.cli.addresses import with_given_headers
from paseo_protocol.cli.ctl import commands, resources
from paseo_protocol.cli.ctl.app import open_app
from paseo_protocol.cli.ctl.desktop import open_desktop
from paseo_protocol.cli.ctl.options import Command, Group
from paseo_protocol.cli.ctl.screen import show_error
from paseo_protocol.cli.ctl.settings import CommandError, Settings
from paseo_protocol.console import OutputError, run
from paseo_protocol.installation import installed_version

FAILED, INTERRUPTED = 1, 130

app = typer.Typer(
    cls=Group,
    help="Start, watch and stop the agents of a Paseo daemon.",
    epilog="Exit status: 0 done, even if the agent's turn ended in an error; 1 the command failed, or the "
    "turn that it started was cut short or has an unknown outcome; 2 its output could not be written.",
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
    context_settings={"help_option_names": ["-h", "--help"]},
)
for name, command in commands.FOR_AGENTS.items():
    app.command(name, cls=Command)(command)

permit = typer.Typer(cls=Group, help="See and answer what agents ask permission for.")
permit.command("ls", cls=Command)(commands.permit_ls)
permit.command(cls=Command)(commands.allow)
permit.command(cls=Command)(commands.deny)
permit.command(cls=Command)(commands.answer)
app.add_typer(permit, name="permit")

app.command("app", cls=Command)(open_app)
app.command("desktop", cls=Command)(open_desktop)
app.command(cls=Command)(resources.status)
for name, summary in resources.GROUPS.items():
    app.add_typer(typer.Typer(cls=resources.LazyGroup, help=summary), name=name)


@app.callback(invoke_without_command=True)
def root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", "-v", help="Print this program's version.")] = False,
) -> None:
    """Handles `--version`, and prints the help when no command is given."""
    if version:
        print(installed_version())
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def main() -> None:
    """Runs `paseoctl` on the process's arguments, and exits with its status."""
    run("paseoctl", lambda: sys.exit(_status()))


def _status() -> int:
    settings = Settings()
    try:
        return app(prog_name="paseoctl", obj=settings, standalone_mode=False) or 0
    except (KeyboardInterrupt, typer.Abort):
        return INTERRUPTED
    except (BrokenPipeError, OutputError, ModuleNotFoundError):
        raise
    except Exception as error:
        show_error(settings, _as_command_error(settings, error))
        return FAILED


def _as_command_error(settings: Settings, error: Exception) -> CommandError:
    if isinstance(error, CommandError):
        return error
    # Typer keeps the class of usage errors private.
    if describe := getattr(error, "format_message", None):
        context = getattr(error, "ctx", None)
        name = context.command_path if context else "paseoctl"
        return CommandError("INVALID_USAGE", f"{describe().rstrip('.')}; see `{name} --help`")
    message = _without_passwords(settings, f"{type(error).__name__}: {error}")
    if settings.traceback or os.environ.get("PASEOCTL_TRACEBACK", "").lower() not in ("", "0", "false"):
        trace = _without_passwords(settings, "".join(traceback.format_exception(error)))
        return CommandError("UNKNOWN_ERROR", message, trace)
    return CommandError("UNKNOWN_ERROR", f"{message}; --traceback or PASEOCTL_TRACEBACK=1 shows where")


def _without_passwords(settings: Settings, text: str) -> str:
    """Hides the daemon's credentials. An exception that nobody foresaw may quote anything."""
    from paseo_protocol.client import Address
    from paseo_protocol.traffic.secrets import Secrets

    passwords = [os.environ.get("PASEO_PASSWORD")]
    for address in (settings.host, os.environ.get("PASEO_HOST"), os.environ.get("PASEO_LISTEN")):
        with suppress(ValueError):
            passwords += Address.parse(address or "").secrets
    with suppress(ValueError):
        passwords += with_given_headers(Address(), settings.header, os.environ).secrets
    secrets = Secrets()
    for password in filter(None, passwords):
        secrets.learn(password)
        secrets.learn(repr(password)[1:-1])
        secrets.learn(repr(password.encode(errors="replace"))[2:-1])
    text = secrets.from_text(text)
    for password in filter(None, passwords):  # `Secrets` does not search for a very short one.
        text = re.sub(rf"(?<!\w){re.escape(password)}(?!\w)", "***", text)
    return text
