"""Defines `paseo-compat diff` and `paseo-compat changelog`, which compare two versions of a protocol."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from paseo_protocol.cache import cache_turned_off
from paseo_protocol.cli.compat.options import (
    DirectionOption,
    FormatOption,
    NoCacheOption,
    SenderChoice,
    SenderOption,
)
from paseo_protocol.cli.compat.printing import finish, warn
from paseo_protocol.progress import showing_progress
from paseo_protocol.report.render import Format
from paseo_protocol.report.render.changes import ListFormat, render_changes

if TYPE_CHECKING:
    from paseo_protocol.project.policy import RootOptions

_NAMES = "a schema file or folder, a git ref, REF:PATH, or a release"
OldArgument = Annotated[str, typer.Argument(metavar="OLD", help=f"The older side: {_NAMES}.")]
NewArgument = Annotated[str, typer.Argument(metavar="NEW", help="The newer side, likewise.")]
AppOption = Annotated[
    list[str] | None, typer.Option(metavar="POINTER", help="A schema that the app sends. Repeatable.")
]
DaemonOption = Annotated[
    list[str] | None, typer.Option(metavar="POINTER", help="A schema that the daemon sends. Repeatable.")
]
EachOption = Annotated[bool, typer.Option("--each-def", help="Compare the definitions, by name.")]
UpstreamOption = Annotated[
    bool, typer.Option("--upstream", help="NEW is upstream's schema: subtract the recorded `differences`.")
]


def diff(
    old: OldArgument,
    new: NewArgument,
    sender: SenderOption = None,
    app: AppOption = None,
    daemon: DaemonOption = None,
    each_def: EachOption = False,
    direction: DirectionOption = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Also fail on a message that needs a gate.")
    ] = False,
    format: FormatOption = Format.TEXT,
    no_cache: NoCacheOption = False,
    upstream: UpstreamOption = False,
) -> None:
    """Prove that two protocols parse each other's frames, or show a frame that one refuses."""
    from paseo_protocol.project.diff import compare

    roots = _root_options(sender, app, daemon, each_def)
    with cache_turned_off(no_cache), showing_progress():
        report = compare(old, new, roots, strict=strict, direction=direction, upstream=upstream)
    finish(report, format, [new, old])


def changelog(
    old: OldArgument,
    new: NewArgument,
    sender: SenderOption = None,
    app: AppOption = None,
    daemon: DaemonOption = None,
    each_def: EachOption = False,
    format: Annotated[
        ListFormat, typer.Option("--format", case_sensitive=False, help="How to print the list.")
    ] = ListFormat.TEXT,
    upstream: UpstreamOption = False,
) -> None:
    """List what changed on the wire between two releases."""
    from paseo_protocol.project.diff import list_changes

    changes, coverage = list_changes(
        old, new, _root_options(sender, app, daemon, each_def), upstream=upstream
    )
    print(render_changes(changes, old, new, coverage, format))


def _root_options(
    sender: SenderChoice | None, app: list[str] | None, daemon: list[str] | None, each_def: bool
) -> RootOptions:
    from paseo_protocol.project.policy import RootOptions

    if sender and app and daemon:
        other = "daemon" if sender is SenderChoice.APP else "app"
        warn(f"--{other} has no effect with --sender {sender}")
    return RootOptions(sender.value if sender else None, app or (), daemon or (), each_def)
