"""Writes times in the form that they have on the wire."""

from __future__ import annotations

from datetime import UTC, datetime


def timestamp(time: datetime) -> str:
    """Returns a time as a daemon writes it: ISO 8601 in UTC, with milliseconds. A naive time is local."""
    return time.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
