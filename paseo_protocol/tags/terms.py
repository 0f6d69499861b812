"""Interprets a tag's prose: which release added the shim, and when it may be removed.

The prose may also tell history ("hosts before v0.2.1 (2026-07-24) omit this"), so a date or a version counts
only where the words before it give it a role. Every pattern looks a bounded distance, which keeps the cost
linear in the length of the comment.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Literal

from paseo_protocol.tags.dates import DATE, BadDate, read_date

Side = Literal["app", "daemon"]


@dataclass(frozen=True)
class Floor:
    """A condition that the oldest supported release is at least `version`. No `side` means both sides."""

    side: Side | None
    version: str

    def __str__(self) -> str:
        return f"{self.side or ''} floor >= {self.version}".lstrip()


@dataclass(frozen=True)
class Terms:
    """What a tag states about its shim. Whatever it does not state is None or empty."""

    added_in: str | None
    """The version as written, without the `v`. It may be a placeholder such as `0.3.x`."""
    remove_after: date | None
    bad_date: BadDate | None
    floors: tuple[Floor, ...]
    condition: str | None
    """A condition that only a person can judge: "once the saved drafts have aged out"."""


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.ASCII | re.IGNORECASE)


_REACH = 240  # characters between a verb and the date that it governs
_PLAIN = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-") | {"≥": ">=", "`": ""})
_CLAUSE_END = re.compile(r"[;!?] |\. (?!\d)")

_VERSION = (
    r"(?!\d{4}\.|\d+\.\d+\.\d{4})"  # a date with dots, unless a `v` says otherwise
    r"(?:version |v)?(?P<version>(?:\d{1,9}|x)(?:\.(?:\d{1,9}|[xyz]\b|[?*])){1,2}"
    r"(?:-[a-z]{1,20}(?:\.?\d{1,9})?)?|(?<=v)(?:x|next)\b|tbd\b|next\b)(?![\d/]|\.\d)"
)
_ADDED = _pattern(
    rf"(?:\b(?:added|introduced):? (?:(?:on )?[\d-]{{10}} )?(?:in (?:\w+ )??)?|^since ){_VERSION}"
)
_CHANGED = _pattern(rf"\b(?:deprecated|migrated|removed|renamed|replaced|retired) in {_VERSION}")

_REMOVE = (
    r"\b(?:remove|removal|removable|delete|drop|stop|retire|sunset|expires?|expiry|revert|clean ?up"
    r"|(?:take|rip) (?:\S+ ){0,4}out|(?:can|may) go|be (?:removed|deleted|dropped))\b"
)
_KEEP = r"\b(?:keep|kept|retain|retained|accept|support|needed|required|stays?)\b"
_DEADLINE = _pattern(
    rf"(?:{_REMOVE}.*\bafter|(?:{_KEEP}.*|^|, )\b(?:until|till|through)"
    rf"|(?:{_REMOVE}|\b(?:target|due|deadline))(?: it| this| date)?(?: on| by| from| before|-after)?)"
    r":? (?:the )?\(?(?:[a-z]{3,6}day,? |(?:mon|tue|wed|thu|fri|sat|sun),? )?$"
)
_HISTORY = _pattern(
    r"\b(?:added|built|created|made|persisted|released|saved|shipped|stored|written) \w+ \(?$"
)

_SIDES: dict[str, Side] = {
    "app": "app",
    "client": "app",
    "daemon": "daemon",
    "host": "daemon",
    "server": "daemon",
}
_SIDE = f"(?:{'|'.join(_SIDES)})"
_FLOOR = _pattern(
    # Any other word before "floor" makes it someone else's ("the Node floor"), which ours cannot settle.
    r"(?:^|[,(] ?|\b(?:once|when|until|if|after|at|with|as soon as|and|the|our|all"
    r"|supported|compatibility|protocol)[ -])"
    rf"(?P<subject>(?:{_SIDE} )?(?:version )?floor|(?:oldest|minimum|min) (?:supported )?"
    rf"(?:{_SIDE}(?: version)?|version|release)|{_SIDE}s?(?= (?:is |are )?>=))"
    rf"(?: is| are| reaches| has reached)? ?(?:>= ?|at least )?{_VERSION}"
)
_CONDITION = _pattern(
    rf"(?:{_REMOVE}.{{0,{_REACH}}}?\b(?=once |when |if |as soon as )|{_KEEP}.{{0,{_REACH}}}?\b(?=until ))"
    r"(?!when \w+ing\b|until then\b)"
)


def read_terms(text: str) -> Terms:
    """Interprets the prose that follows a tag's name. `text` must be one line, with single spaces."""
    text = text.translate(_PLAIN)
    clauses = _CLAUSE_END.split(text)
    deadlines = {clause: days for clause in clauses if (days := list(_deadlines(clause)))}
    days = [day for found in deadlines.values() for day in found]
    bad_date = next((day for day in days if isinstance(day, BadDate)), None)
    added = _ADDED.search(text) or _CHANGED.search(text)
    return Terms(
        added_in=added["version"].lower() if added else None,
        remove_after=None if bad_date else max((day for day in days if isinstance(day, date)), default=None),
        bad_date=bad_date,
        floors=tuple(dict.fromkeys(_floor(found) for clause in clauses for found in _FLOOR.finditer(clause))),
        # If some clause has a deadline, only such clauses can state a condition. The others describe
        # what the shim does: "drop the field when the app is old".
        condition=next(filter(None, map(_condition, deadlines or clauses)), None),
    )


def is_placeholder(version: str) -> bool:
    """True if the version names no real release, like `0.3.x`, `next` or `tbd`."""
    return not re.fullmatch(r"[\d.]+", version.partition("-")[0])


def _deadlines(clause: str) -> Iterator[date | BadDate]:
    for found in DATE.finditer(clause):
        before = clause[max(0, found.start() - _REACH) : found.start()]
        if _DEADLINE.search(before) and not _HISTORY.search(before):
            yield read_date(found)


def _floor(found: re.Match[str]) -> Floor:
    subject = found["subject"].lower()
    side = next((side for word, side in _SIDES.items() if word in subject), None)
    return Floor(side, found["version"].lower())


def _condition(clause: str) -> str | None:
    """Returns the clause's condition, or None if it has none beyond dates and floors."""
    found = _CONDITION.search(clause)
    if not found:
        return None
    condition = clause[found.end() :].rstrip(".")
    parts = re.split(" and ", condition, flags=re.IGNORECASE)
    understood = (_FLOOR.search(part) or DATE.match(part.partition(" ")[2]) for part in parts)
    return None if all(understood) else condition
