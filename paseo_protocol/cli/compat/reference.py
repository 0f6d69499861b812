"""Defines `paseo-compat reference`, which writes a static site about the protocol."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from paseo_protocol.cli.compat.diff import AppOption, DaemonOption
from paseo_protocol.cli.compat.options import SchemasOption
from paseo_protocol.console import tell
from paseo_protocol.report.wording import counted, printable


def reference(
    folder: Annotated[
        Path, typer.Argument(help="Where to write the site. Other files there are kept.", metavar="DIR")
    ],
    schemas: SchemasOption = None,
    app: AppOption = None,
    daemon: DaemonOption = None,
    title: Annotated[str | None, typer.Option(help="The site's name. By default the schema's title.")] = None,
) -> None:
    """Write a reference site that works from a folder: messages, types, gates, releases and search."""
    from paseo_protocol.project.reference import write_reference

    pages, warning = write_reference(folder, schemas, app or (), daemon or (), title)
    if warning:
        tell(f"warning: {warning}")
    print(printable(f"Wrote {counted(pages, 'page')}. Open {folder / 'index.html'}"))
