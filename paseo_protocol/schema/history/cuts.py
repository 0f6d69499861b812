"""Cuts members out of a list or a table in JSON, YAML or TOML text, and leaves the rest as it is written."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

_COMMENT = r"(?:#|//)[^\r\n]*+|/\*.*?\*/"
_NEXT_COMMA = re.compile(rf"(?:\s|{_COMMENT})*+,", re.DOTALL)
_REST_OF_LINE = re.compile(rf"(?:[ \t]|{_COMMENT})*+(?:\r?\n|\Z)", re.DOTALL)
_SPACES = re.compile(r"[ \t]*")


class Span(NamedTuple):
    """The offsets of the start and the end of a piece of text."""

    start: int
    end: int


class Edit(NamedTuple):
    """A piece of text, and what replaces it."""

    start: int
    end: int
    text: str = ""


def edited(text: str, edits: Iterable[Edit]) -> str:
    """Returns the text with the edits made. Cuts may overlap."""
    pieces, position = [], 0
    for edit in sorted(edits):
        pieces += [text[position : edit.start], edit.text]
        position = max(position, edit.end)
    return "".join([*pieces, text[position:]])


def line_start(text: str, offset: int) -> int:
    """Returns the offset at which the line around `offset` starts."""
    return text.rfind("\n", 0, offset) + 1


def newline_of(text: str) -> str:
    """Returns the line ending that the text uses."""
    return "\r\n" if "\r\n" in text else "\n"


def cuts_for(text: str, members: Sequence[Span], unwanted: Collection[int]) -> Iterator[Edit]:
    """Yields the cuts that remove the members with these indexes, and the commas that go with them.

    A member that has its lines to itself takes them along, with a comment at the end of the last.
    """
    commas = [_NEXT_COMMA.match(text, member.end) for member in members]
    last_kept = max((index for index in range(len(members)) if index not in unwanted), default=-1)
    if last_kept >= 0 and not commas[-1] and (spare := commas[last_kept]):
        yield Edit(spare.end() - 1, spare.end())
    for index in unwanted:
        start, end = members[index]
        if comma := commas[index]:
            if text[end : comma.end() - 1].strip(" \t"):
                yield Edit(comma.end() - 1, comma.end())
            else:
                end = comma.end()
        before = start
        while before and text[before - 1] in " \t":
            before -= 1
        if text[before - 1 : before] in ("", "\n") and (rest := _REST_OF_LINE.match(text, end)):
            yield Edit(before, rest.end())
        elif index > last_kept:
            yield Edit(before, end)
        elif commas[index]:
            yield Edit(start, next(_SPACES.finditer(text, end)).end())
        else:  # This is the first key of a YAML item. The next key moves up to the dash.
            kept = next(later for later in range(index, len(members)) if later not in unwanted)
            yield Edit(start, members[kept].start)
