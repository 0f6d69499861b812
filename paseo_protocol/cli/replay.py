"""`paseo-compat replay`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from paseo_protocol.cli.options import FormatOption, SchemasOption
from paseo_protocol.cli.output import finish
from paseo_protocol.compat.render import Format
from paseo_protocol.compat.render.wording import counted
from paseo_protocol.compat.report import Report, Step
from paseo_protocol.files import InputError, read_text
from paseo_protocol.recording import SIZE_LIMIT, Recording, parse_recording


def replay(
    paths: Annotated[list[Path], typer.Argument(help="Recordings, or folders of them.", metavar="PATH...")],
    schemas: SchemasOption = None,
    format: FormatOption = Format.TEXT,
) -> None:
    """Check every frame of recorded traffic against the schemas and the releases that exchanged it."""
    from paseo_protocol.cli.project import open_codec, open_schemas
    from paseo_protocol.compat.replay import Replay

    files = [file for path in paths for file in _recordings_in(path)]
    player = Replay(open_schemas(schemas), open_codec(schemas))
    findings = [finding for file in files for finding in player.play(read_recording(file))]
    step = Step.of(
        "replay", findings, f"{counted(player.frames, 'frame')} in {counted(len(files), 'recording')}"
    )
    finish(Report(findings=findings, steps=[step]), format)


def read_recording(file: Path) -> Recording:
    return parse_recording(read_text(file, SIZE_LIMIT), file.as_posix())


def is_recording(file: Path) -> bool:
    return file.suffix.lower() == ".jsonl"


def _recordings_in(path: Path) -> list[Path]:
    files = sorted(filter(is_recording, path.rglob("*"))) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path}: holds no .jsonl recording")
    return files
