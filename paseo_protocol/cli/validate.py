"""`paseo-compat validate`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from paseo_protocol.cli.options import FormatOption, ReleaseOption, SchemasOption, SenderOption
from paseo_protocol.cli.output import finish
from paseo_protocol.compat.findings import Finding, violation
from paseo_protocol.compat.render import Format
from paseo_protocol.compat.report import Report, Step
from paseo_protocol.files import InputError, decode_text, read_text
from paseo_protocol.recording import SIZE_LIMIT

if TYPE_CHECKING:
    from paseo_protocol.schema.annotations import Sender
    from paseo_protocol.schema.protocol import Protocol
    from paseo_protocol.schema.values import Json


def validate(
    frames: Annotated[
        str,
        typer.Argument(help="A frame as JSON, a file with one frame or one a line, or - for standard input."),
    ] = "-",
    sender: SenderOption = None,
    release: ReleaseOption = None,
    schemas: SchemasOption = None,
    format: FormatOption = Format.TEXT,
) -> None:
    """Check frames against the schemas, or as a release reads them."""
    from paseo_protocol.cli.project import open_schemas
    from paseo_protocol.compat.frames import judge, parse_frame
    from paseo_protocol.schema.validation import READER, STRICT

    releases = open_schemas(schemas)
    protocol = releases.reader if release is None else releases.at(release)
    mode, reader = (STRICT, "Today's schema") if release is None else (READER, f"Release {release}")
    file, text = _read(frames)
    findings: list[Finding] = []
    pieces = list(_split(text))
    if not pieces:
        raise InputError(f"{file or 'the input'}: holds no frame")
    for line, piece in pieces:
        try:
            frame = parse_frame(piece)
        except ValueError as error:
            findings.append(violation("frame-invalid", f"The frame {error}.", None, file, line))
            continue
        if isinstance(frame, dict) and "recording" in frame and line == pieces[0][0]:
            raise InputError(f"{file or 'the input'}: is a recording; use `paseo-compat replay`")
        senders = [side for side in protocol.roots if side == sender] or _possible_senders(
            releases.reader, frame
        )
        refusals = [judge(protocol, side, frame, mode, reader) for side in senders]
        if all(refusals):
            furthest = max(filter(None, refusals), key=lambda refusal: len(refusal.path or ""))
            findings.append(replace(furthest, file=file, line=line))
    step = Step.of("validate", findings, f"{len(pieces) - len(findings)} of {len(pieces)} valid")
    finish(Report(findings=findings, steps=[step]), format)


def _read(argument: str) -> tuple[str | None, str]:
    if argument.lstrip().startswith(("{", "[")):
        return None, argument
    if argument == "-":
        return "<stdin>", decode_text(sys.stdin.buffer.read(SIZE_LIMIT + 1), "<stdin>", SIZE_LIMIT)
    return argument, read_text(Path(argument), SIZE_LIMIT)


def _split(text: str) -> Iterator[tuple[int, str]]:
    """Frames with their first lines. An indented frame runs on to the next line that starts with a brace."""
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not lines or lines[0][1].rstrip().endswith("}"):
        yield from lines
        return
    starts = [index for index, (_, line) in enumerate(lines) if index == 0 or line.startswith("{")]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        yield lines[start][0], "\n".join(line for _, line in lines[start:end])


def _possible_senders(protocol: Protocol, frame: Json) -> list[Sender]:
    return [sender for sender in protocol.roots if protocol.message_of(sender, frame)] or list(protocol.roots)
