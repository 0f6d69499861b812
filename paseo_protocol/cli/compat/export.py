"""Defines `paseo-compat export`, which prints the schemas as one JSON Schema or as TypeScript."""

from __future__ import annotations

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from paseo_protocol.cli.compat.options import ReleaseOption, SchemasOption, SenderOption
from paseo_protocol.console import tell

if TYPE_CHECKING:
    from paseo_protocol.schema.annotations import Sender


class Language(StrEnum):
    """The values of `--format`."""

    JSON_SCHEMA = "json-schema"
    TYPESCRIPT = "typescript"


def export(
    language: Annotated[
        Language, typer.Option("--format", case_sensitive=False, help="What to print.")
    ] = Language.JSON_SCHEMA,
    plain: Annotated[
        bool,
        typer.Option(
            "--plain",
            help="For validators and generators: only standard keywords, with second stages folded in.",
        ),
    ] = False,
    sender: SenderOption = None,
    release: ReleaseOption = None,
    schemas: SchemasOption = None,
) -> None:
    """Print the schemas as one self-contained JSON Schema, or as TypeScript."""
    from paseo_protocol.project.export import export_json_schema, export_typescript

    side: Sender | None = sender.value if sender else None
    if language is Language.JSON_SCHEMA:
        exported = export_json_schema(schemas, release, side, plain=plain)
    elif plain:
        raise typer.BadParameter("it applies only to --format json-schema", param_hint="--plain")
    else:
        exported = export_typescript(schemas, release, side)
    if exported.warning:
        tell(f"warning: {exported.warning}")
    print(exported.text, end="")
