"""Declares the flags that may come before or after a command, and the parameters that commands share."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

from paseo_protocol.cli.addresses import HEADER_HELP, check_header_options
from paseo_protocol.cli.ctl.settings import FORMATS, Settings

_SHARED = (
    (
        ["--host"],
        "ADDRESS",
        "The daemon: host:port, a URL, a socket or a pairing link. Else PASEO_HOST, else a local one.",
    ),
    (["--header"], "'NAME: VALUE'", HEADER_HELP),
    (["--format", "-o"], "FORMAT", "Print results as table, json or yaml."),
    (["--json"], None, "Short for --format json."),
    (["--quiet", "-q"], None, "Print nothing but ids."),
    (["--no-headers"], None, "Leave out a table's first line."),
    (["--no-color"], None, "Use no colour, even on a terminal."),
    (["--traceback"], None, "Show where an UNKNOWN_ERROR came from. PASEOCTL_TRACEBACK=1 does the same."),
)


def _store_setting(context: Any, option: Any, value: Any) -> None:
    settings = context.find_root().ensure_object(Settings)
    if option.name == "format" and value is not None and (value := value.lower()) not in FORMATS:
        raise typer.BadParameter(f"choose one of {', '.join(FORMATS)}")
    if option.name == "header":
        settings.header = (*settings.header, *check_header_options(value))
    elif value not in (None, False):
        setattr(settings, option.name, value)


def _shared_options() -> list[TyperOption]:
    return [
        TyperOption(
            param_decls=names,
            metavar=metavar,
            is_flag=None if metavar else True,
            multiple=names == ["--header"],
            help=text,
            expose_value=False,
            callback=_store_setting,
            rich_help_panel="For every command",
        )
        for names, metavar, text in _SHARED
    ]


class Command(TyperCommand):
    """Adds the shared flags, such as `--host` and `--json`, to a command."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.params += _shared_options()


class Group(TyperGroup):
    """Adds the shared flags to a group of commands, so that they may also come before the command."""

    def __init__(self, **keywords: Any) -> None:
        super().__init__(**keywords)
        self.params += _shared_options()

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        """Finds the command. A folder in its place is opened in the desktop app (T15.8)."""
        if not ctx.parent and not ctx.resilient_parsing and args[0] not in self.commands:
            with suppress(OSError):
                if args[0].strip() and not args[0].startswith("-") and Path(args[0]).is_dir():
                    args = ["desktop", *args]
        return super().resolve_command(ctx, args)


def _complete_agent(context: typer.Context, incomplete: str) -> list[tuple[str, str]]:
    from paseo_protocol.cli.ctl.running import complete_agent

    return complete_agent(context.obj, incomplete)


_AGENT_HELP = "An agent's id, the start of it, or its whole title."
Agent = Annotated[str, typer.Argument(metavar="ID", help=_AGENT_HELP, autocompletion=_complete_agent)]
OptionalAgent = Annotated[
    str | None, typer.Argument(metavar="[ID]", help=_AGENT_HELP, autocompletion=_complete_agent)
]
Request = Annotated[
    str | None, typer.Argument(metavar="[REQ_ID]", help="A request's id, as `permit ls` shows it.")
]
Images = Annotated[list[Path] | None, typer.Option("--image", help="A picture to send along. Repeatable.")]
Attachments = Annotated[
    list[Path] | None,
    typer.Option(
        "--attach", exists=True, dir_okay=False, help="A file to upload and send along. Repeatable."
    ),
]
Everyone = Annotated[bool, typer.Option("--all", help="Every agent that is not archived.")]
Under = Annotated[
    str | None, typer.Option(metavar="PATH", help="Every unarchived agent in or below this folder.")
]
AllPending = Annotated[bool, typer.Option("--all", help="Every request that the agent has open.")]
