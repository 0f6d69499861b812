"""Defines `paseo-compat adopt`, which writes the schema of someone else's release into the project's."""

from __future__ import annotations

from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from paseo_protocol.cli.compat.options import parse_date, parse_version
from paseo_protocol.report.wording import printable
from paseo_protocol.versions import Version


def adopt(
    schema: Annotated[
        Path, typer.Argument(metavar="SCHEMA", help="The release's schema, such as `import-zod` writes.")
    ],
    version: Annotated[
        Version, typer.Argument(parser=parse_version, metavar="VERSION", help="The number of that release.")
    ],
    today: Annotated[
        date | None,
        typer.Option(
            parser=parse_date, metavar="DATE", help="The date of the release. Without it, none is kept."
        ),
    ] = None,
    partial: Annotated[
        bool, typer.Option("--partial", help="Mark the release as known only in part.")
    ] = False,
) -> None:
    """Write a release's schema into the project's schemas, and list what is left to name and decide."""
    from paseo_protocol.project.adoption.command import adopt_release
    from paseo_protocol.schema.loading.bundle import Release

    for line in adopt_release(schema, Release(version, today, partial)):
        print(printable(line), flush=True)
