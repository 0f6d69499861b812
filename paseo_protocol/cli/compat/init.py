"""Defines `paseo-compat init`, which writes a repository's first settings."""

from __future__ import annotations

from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from paseo_protocol.cli.compat.options import SchemasOption, TodayOption
from paseo_protocol.files import InputError

ExportOption = Annotated[
    list[str] | None,
    typer.Option(metavar="EXPORT", help="What this side sends; for pydantic, MODULE:NAME. Repeatable."),
]


def init(
    entry: Annotated[
        Path | None,
        typer.Argument(metavar="ENTRY", help="The Zod module, or the schemas. By default, looked for."),
    ] = None,
    app: ExportOption = None,
    daemon: ExportOption = None,
    refine: Annotated[
        list[str] | None,
        typer.Option(metavar="[MESSAGE=]EXPORT", help="A schema that parses a payload again. Repeatable."),
    ] = None,
    schemas: SchemasOption = None,
    today: TodayOption = None,
) -> None:
    """Write paseo-compat.toml for the repository here. No code of the project is run."""
    from paseo_protocol.project.init import (
        SETTINGS_FILE,
        find_source,
        require_no_settings,
        write_first_settings,
    )
    from paseo_protocol.sources.schema_files import FileSource

    require_no_settings()
    source = find_source(schemas, entry, tuple(app or ()), tuple(daemon or ()), tuple(refine or ()))
    if isinstance(source, FileSource) and (app or daemon or refine):
        raise InputError(
            f"--app, --daemon and --refine name exports of a Zod module, but {source.path} is JSON Schema. "
            "Leave them out, and choose roots with `app-roots` and `daemon-roots` in the settings"
        )
    text = write_first_settings(source, today or date.today())
    print(f"{text}\nWrote {SETTINGS_FILE}. Next: paseo-compat check")
    print("That compares with HEAD. On a branch, add --against and its base, such as origin/main.")
