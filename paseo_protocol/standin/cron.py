"""Finds the next time that a cron expression of five fields names."""

from __future__ import annotations

import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from paseo_protocol.standin.errors import RequestError

_FIELDS = (
    ("minute", 0, 59),
    ("hour", 0, 23),
    ("day-of-month", 1, 31),
    ("month", 1, 12),
    ("day-of-week", 0, 6),
)
_PART = re.compile(r"(?:\*|([0-9]{1,2})(?:-([0-9]{1,2}))?)(?:/([1-9][0-9]{0,8}))?")
_HORIZON = timedelta(days=366)


def next_time(expression: str, timezone: str | None, after: datetime) -> datetime:
    """Returns the first whole minute after `after` that matches all five fields, by default in UTC."""
    texts = expression.split()
    if len(texts) != len(_FIELDS):
        raise RequestError("Cron expressions must have 5 fields")
    minutes, hours, days, months, weekdays = (
        _values(text, *field) for text, field in zip(texts, _FIELDS, strict=True)
    )
    try:
        zone = UTC if timezone in (None, "UTC") else ZoneInfo(str(timezone))
    except (LookupError, ValueError, OSError):
        raise RequestError(f"Invalid cron time zone: {timezone}") from None
    time = after.replace(second=0, microsecond=0) + timedelta(minutes=1)
    while time - after < _HORIZON:
        local = time.astimezone(zone)
        is_the_day = local.month in months and local.day in days and local.isoweekday() % 7 in weekdays
        if not (is_the_day and local.hour in hours):
            time += timedelta(minutes=60 - local.minute)
        elif local.minute not in minutes:
            time += timedelta(minutes=1)
        else:
            return time
    raise RequestError(f"Unable to compute next run time for cron expression: {expression}")


def _values(text: str, name: str, lowest: int, highest: int) -> set[int]:
    values: set[int] = set()
    for part in text.split(","):
        found = _PART.fullmatch(part)
        first, last = (int(found[1]), int(found[2] or found[1])) if found and found[1] else (lowest, highest)
        if not (found and lowest <= first <= last <= highest):
            raise RequestError(f"Invalid cron {name} value")
        values.update(range(first, last + 1, int(found[3] or 1)))
    return values
