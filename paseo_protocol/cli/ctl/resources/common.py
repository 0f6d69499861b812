"""Holds what the groups of commands share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from paseo_protocol.cli.ctl.screen import Column, Result
from paseo_protocol.cli.ctl.settings import CommandError


def row_result(row: Mapping[str, Any], columns: Sequence[Column]) -> Result:
    """Builds the result for one row. `--quiet` prints its first column."""
    return Result(row, columns, [row], [row[columns[0].key]])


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
