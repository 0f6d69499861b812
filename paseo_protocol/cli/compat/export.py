"""Defines `paseo-compat export`, which prints the schemas as one JSON Schema or as TypeScript."""

from __future__ import annotations

import json
from enum import StrEnum
from typing import Annotated

import typer

from paseo_protocol.cli.compat.options import ReleaseOption, SchemasOption


class Language(StrEnum):
    """The values of `--format`."""

    JSON_SCHEMA = "json-schema"
    TYPESCRIPT = "typescript"


def export(
    language: Annotated[
        Language, typer.Option("--format", case_sensitive=False, help="What to print.")
    ] = Language.JSON_SCHEMA,
    release: ReleaseOption = None,
    schemas: SchemasOption = None,
) -> None:
    """Print the schemas as one self-contained JSON Schema, or as TypeScript."""
    from paseo_protocol.project.export import export_schemas, export_typescript
    from paseo_protocol.project.schemas import open_schemas

    if language is Language.TYPESCRIPT:
        print(export_typescript(open_schemas(schemas), release), end="")
    else:
        print(json.dumps(export_schemas(open_schemas(schemas), release), indent=2))
