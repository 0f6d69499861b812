"""Defines `paseo-compat validate`, which checks frames against the schemas."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from paseo_protocol.cli.compat.diff import AppOption, DaemonOption
from paseo_protocol.cli.compat.options import FormatOption, SchemasOption, SenderOption, parse_version
from paseo_protocol.cli.compat.printing import finish
from paseo_protocol.files import InputError, decode_text, read_text
from paseo_protocol.report.render import Format
from paseo_protocol.settings import find_settings
from paseo_protocol.versions import Version


def validate(
    frames: Annotated[
        str,
        typer.Argument(help="A frame as JSON, a file of frames, or - for standard input."),
    ] = "-",
    sender: SenderOption = None,
    release: Annotated[
        list[Version] | None,
        typer.Option(parser=parse_version, metavar="VERSION", help="Read as this release would. Repeatable."),
    ] = None,
    schemas: SchemasOption = None,
    app: AppOption = None,
    daemon: DaemonOption = None,
    format: FormatOption = Format.TEXT,
) -> None:
    """Check frames against the schemas, or as a release reads them."""
    from paseo_protocol.project.frame_schemas import open_frame_schemas
    from paseo_protocol.project.policy import with_severities
    from paseo_protocol.traffic.validation import validate_frames

    releases = open_frame_schemas(schemas, app or (), daemon or ())
    file, text = read_frames(frames)
    report = validate_frames(text, file, releases, release or (), sender.value if sender else None)
    finish(with_severities(report, None if schemas else find_settings()), format)


def read_frames(argument: str) -> tuple[str | None, str]:
    """Returns the name of the file that the argument stands for, if any, and the text of the frames."""
    from paseo_protocol.traffic.recording import SIZE_LIMIT

    if argument.lstrip().startswith(("{", "[")):
        return None, argument
    if argument == "-":
        if not sys.stdin:
            raise InputError("standard input is closed; name a file of frames")
        return "<stdin>", decode_text(sys.stdin.buffer.read(SIZE_LIMIT + 1), "<stdin>", SIZE_LIMIT)
    return argument, read_text(Path(argument), SIZE_LIMIT)
