"""Defines `paseo-compat explain`, which describes one name in the protocol."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from paseo_protocol.cli.compat.options import ReleaseOption, SchemasOption
from paseo_protocol.report.wording import printable

if TYPE_CHECKING:
    from paseo_protocol.compat.explain import Explanation, Name


class PlainFormat(StrEnum):
    """The formats in which `explain` and `supports` can print."""

    TEXT = "text"
    JSON = "json"


def explain(
    name: Annotated[
        str | None,
        typer.Argument(
            help="A message type, a capability, a feature or a named type. Without one, list them."
        ),
    ] = None,
    schemas: SchemasOption = None,
    format: Annotated[PlainFormat, typer.Option(case_sensitive=False)] = PlainFormat.TEXT,
    release: ReleaseOption = None,
    as_list: Annotated[bool, typer.Option("--list", help="List the names that contain NAME.")] = False,
) -> None:
    """Show a name's shape, reply, gate, first release and an example, or list the names."""
    from paseo_protocol.compat.explain import explain as look_up
    from paseo_protocol.compat.explain import list_names, names_in
    from paseo_protocol.project.frame_schemas import with_frames
    from paseo_protocol.project.schemas import open_schemas

    as_written = open_schemas(schemas)
    releases = with_frames(as_written, schemas, needs_root=False)
    if as_list or name is None:
        made_from_roots = releases.bundle.definitions.keys() - as_written.bundle.definitions.keys()
        names = list_names(releases, name or "", release)
        _print_names([each for each in names if each.name not in made_from_roots], format)
        return
    is_under_a_root = any(each.is_called(name) for each in names_in(releases.reader))
    found = look_up(releases if is_under_a_root else as_written, name, release)
    if format is PlainFormat.JSON:
        print(json.dumps({"explanations": list(map(asdict, found))}, indent=2))
    else:
        print("\n\n".join("\n".join(map(printable, _lines(explanation))) for explanation in found))


def _print_names(names: list[Name], format: PlainFormat) -> None:
    if format is PlainFormat.JSON:
        rows = [
            {
                "name": n.name,
                "kind": n.kind,
                "sender": n.sender,
                "description": n.description,
            }
            for n in names
        ]
        print(json.dumps({"names": rows}, indent=2))
    else:
        print("\n".join(printable(f"{n.kind:<11}{n.sender or '-':<7} {n.name}") for n in names))


def _lines(found: Explanation) -> list[str]:
    """Lays out an explanation as a heading, followed by a labelled line for each fact that it has."""
    facts: dict[str, Sequence[object]] = {
        "since": [found.since],
        "until": [found.until],
        "gate": [" and ".join(found.gate) or ("none" if found.kind in ("message", "frame") else None)],
        "reply": [found.reply],
        "answers": found.answers,
        "guards": found.guards,
        "source": [found.source],
        "shape": found.shape,
        "example": [found.example is not None and json.dumps(found.example, ensure_ascii=False)],
    }
    lines = [f"{found.name}: a {found.kind}{f' from the {found.sender}' if found.sender else ''}"]
    lines += [f"  {found.description}"] if found.description else []
    for label, values in facts.items():
        stated = [value for value in values if value]
        lines += [f"  {'' if index else label + ':':<9}{value}" for index, value in enumerate(stated)]
    return lines
