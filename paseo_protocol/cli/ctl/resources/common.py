"""Holds what the groups of commands share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from paseo_protocol.cli.ctl.screen import Column, Result, notice
from paseo_protocol.cli.ctl.settings import CommandError
from paseo_protocol.wire import ProtocolError

_Entry = TypeVar("_Entry")


def rows_of(
    entries: Iterable[_Entry],
    describe: Callable[[_Entry], Mapping[str, Any]],
    columns: Sequence[Column],
    id_field: str = "id",
) -> list[dict[str, Any]]:
    """Describes each entry. One that cannot be read keeps only its id, in the first column."""
    rows = []
    for entry in entries:
        try:
            rows.append(dict(describe(entry)))
        except ProtocolError as error:
            id = getattr(entry, id_field, "?")
            notice(f"Warning: cannot read the entry {id}: {error}")
            rows.append({column.key: "?" for column in columns} | {columns[0].key: id})
    return rows


def facts_result(data: object, facts: Mapping[str, object], id: str | None) -> Result:
    """Builds a result whose table has a row for each fact. `--quiet` prints `id`."""
    rows = [{"key": key, "value": value} for key, value in facts.items()]
    return Result(data, [Column("KEY", "key", 18), Column("VALUE", "value")], rows, [id] if id else [])


def new_name(text: str | None, reset: bool, word: str) -> str | None:
    """Returns the name that `rename` was given, or None for `--reset`. `word` is what its help calls it."""
    if reset and text is not None:
        raise CommandError("INVALID_OPTIONS", f"give a {word} or --reset, not both")
    if not reset and not (text or "").strip():
        raise CommandError(f"MISSING_{word.upper()}", f"give a {word}, or --reset for the derived one")
    return text
