"""Reads the file that records where our schemas differ from upstream's on purpose."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paseo_protocol.files import InputError, did_you_mean, read_text
from paseo_protocol.settings import parse_toml

FORMAT = 1
SIZE_LIMIT = 2**20
OMISSIONS = ("container-defaults", "unmodelled-checks", "plain-unions", "opaque-values")
_KEYS = ("omit", "ours", "theirs", "message", "path", "reason")


@dataclass(frozen=True, kw_only=True)
class RecordedDifference:
    """One `[[difference]]` table. It has exactly one of `omit`, `ours` and `theirs`."""

    where: str
    reason: str
    omit: str | None = None
    """A kind of construct that we leave out everywhere."""
    ours: str | None = None
    """A field, an enum value or a branch's tag that only we have at `message` and `path`."""
    theirs: str | None = None
    """Likewise, one that only upstream has."""
    message: str | None = None
    path: str = ""


def read_differences(file: Path | None) -> list[RecordedDifference]:
    """Reads the file of differences, if the settings name one. Raises `InputError` if it is malformed."""
    if file is None:
        return []
    document = {key.lower(): value for key, value in parse_toml(read_text(file, SIZE_LIMIT), file).items()}
    if document.pop("format", FORMAT) != FORMAT:
        raise InputError(f"{file}: only format {FORMAT} is known; upgrade paseo-protocol to read a later one")
    rows = document.pop("difference", [])
    if document or not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise InputError(f"{file}: may hold only `format` and tables that start with [[difference]]")
    return [_difference(row, f"{file}: difference {number}") for number, row in enumerate(rows, 1)]


def _difference(table: dict[str, Any], where: str) -> RecordedDifference:
    row = {key.lower(): value for key, value in table.items()}
    for key, value in row.items():
        if key not in _KEYS:
            raise InputError(f"{where}: unknown key {key!r}{did_you_mean(key, _KEYS)}")
        if not isinstance(value, str):
            raise InputError(f"{where}: {key} must be text in quotes")
    if len(row) < len(table):
        raise InputError(f"{where}: a key is written twice, in different letter case")
    if not row.get("reason", "").strip():
        raise InputError(f"{where}: needs a `reason`")
    if len(row.keys() & {"omit", "ours", "theirs"}) != 1:
        raise InputError(f"{where}: needs exactly one of `omit`, `ours` and `theirs`")
    if "omit" in row:
        row["omit"] = row["omit"].lower()
        if row["omit"] not in OMISSIONS or row.keys() & {"message", "path"}:
            raise InputError(f"{where}: `omit` is {' or '.join(OMISSIONS)}, and takes no `message` or `path`")
    if row.get("path", "")[:1] not in ("", "/"):
        raise InputError(f"{where}: `path` must be a JSON Pointer, such as /message/items/*/id")
    return RecordedDifference(where=where, **row)
