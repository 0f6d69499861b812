"""Rewrites a JSON file so that it holds a new value, and keeps the bytes of all that stays the same."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from paseo_protocol.schema.history.edits import members_of, skip_separators, space_before
from paseo_protocol.schema.loading.documents import Document
from paseo_protocol.schema.values import Json, identity

_WIDTH = 120
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_ONE_LINE_CONTAINER = re.compile(r"[{\[][^\n]*[^\s{\[][^\n]*[}\]]")


def patched(document: Document, value: Json) -> str:
    """Returns the document's text with its value changed to `value`. New parts are laid out like the rest."""
    old = document.parse()
    start, end = skip_separators(document.plain, 0), len(document.plain.rstrip())
    return document.text[:start] + _Patcher(document).value(start, end, old, value) + document.text[end:]


def written_like(document: Document, value: Json) -> str:
    """Returns the text of a new file that holds `value`, laid out like `document`."""
    document.parse()
    layout = _Layout(document.plain)
    return layout.spread(value, "") + layout.newline


class _Layout:
    """How one file indents, ends its lines and spaces its punctuation."""

    def __init__(self, plain: str) -> None:
        outline = _STRING.sub('""', plain)
        indent = re.search(r'\n([ \t]+)"', outline)
        colon = re.search(r'"([ \t]*:[ \t]*)', outline)
        self.newline = "\r\n" if "\r\n" in outline else "\n"
        self.step = indent[1] if indent else ""
        self.colon = colon[1] if colon else ": "
        self.comma = ", " if self.colon.endswith(" ") else ","
        self.is_one_line = "\n" not in outline.strip()
        self.joins_short_values = _ONE_LINE_CONTAINER.search(outline) is not None

    def key(self, step: str | int) -> str:
        return self.line(step) + self.colon if isinstance(step, str) else ""

    def line(self, value: Json) -> str:
        text = json.dumps(value, ensure_ascii=False, separators=(self.comma, self.colon))
        return text.encode(errors="backslashreplace").decode()  # Half of a surrogate pair must stay escaped.

    def text(self, value: Json, indent: str, column: int) -> str:
        """Lays out a value that starts at `column`, on a line that has this `indent`."""
        line = self.line(value)
        if self.is_one_line or not isinstance(value, dict | list) or not value:
            return line
        is_record = isinstance(value, dict) and '"properties"' in line
        if self.joins_short_values and column + len(line) < _WIDTH and not is_record:
            return line
        return self.spread(value, indent)

    def spread(self, value: Json, indent: str) -> str:
        """Lays out a container with one member on each line. A map of fields is never joined into one."""
        if self.is_one_line or not value:
            return self.line(value)
        inner, lines = indent + self.step, []
        for step, member in _steps(value):
            start = inner + self.key(step)
            is_map = step in ("properties", "$defs") and isinstance(member, dict)
            lines.append(
                start + (self.spread(member, inner) if is_map else self.text(member, inner, len(start)))
            )
        opening, closing = "{}" if isinstance(value, dict) else "[]"
        return f"{opening}{self.newline}{f',{self.newline}'.join(lines)}{self.newline}{indent}{closing}"


class _Patcher:
    """Builds the new text from pieces of the old."""

    def __init__(self, document: Document) -> None:
        self.text, self.plain = document.text, document.plain
        self.layout = _Layout(document.plain)

    def value(self, start: int, end: int, old: Json, new: Json) -> str:
        """Returns the text for `new`, which takes the place of `old` between two offsets."""
        written = self.text[start:end]
        if identity(old) == identity(new):
            return written
        line = self.text[self.text.rfind("\n", 0, start) + 1 : start] if not self.layout.is_one_line else ""
        indent = line[: len(line) - len(line.lstrip())]
        if old and new and any(isinstance(old, kind) and isinstance(new, kind) for kind in (dict, list)):
            text = self.container(start, end, old, new)
            has_comments = written != self.plain[start:end]
            if "\n" in written or has_comments or self.layout.is_one_line or len(line + text) < _WIDTH:
                return text
        return self.layout.text(new, indent, len(line))

    def container(self, start: int, end: int, old: Json, new: Json) -> str:
        members = list(members_of(self.plain, start))
        space = space_before(self.text, members[-1].start)
        space = space if "\n" in space else self.layout.comma[1:]
        indent = space.lstrip("\r\n")
        pieces: list[str] = []
        for (step, member), index in zip(_steps(new), _counterparts(old, new), strict=True):
            if index is None:
                key = self.layout.key(step)
                is_spread = "\n" in space and (isinstance(step, str) or isinstance(member, dict))
                text = (
                    self.layout.text(member, indent, len(indent + key))
                    if is_spread
                    else self.layout.line(member)
                )
                gap, piece = f",{space}", key + text
            else:
                was = members[index]
                gap = self.text[members[index - 1].end : was.start] if index else f",{space}"
                piece = self.text[was.start : was.value] + self.value(
                    was.value, was.end, old[was.step], member
                )
            pieces += [gap, piece] if pieces else [piece]
        return self.text[start : members[0].start] + "".join(pieces) + self.text[members[-1].end : end]


def _steps(container: Json) -> list[tuple[str | int, Json]]:
    return list(container.items() if isinstance(container, dict) else enumerate(container))


def _counterparts(old: Json, new: Json) -> Sequence[int | None]:
    """Returns, for each member of `new`, the index of the member of `old` that it continues, if any."""
    if isinstance(old, dict):
        indexes = {key: index for index, key in enumerate(old)}
        return [indexes.get(key) for key in new]
    found: list[int | None] = [None] * len(new)
    matcher = SequenceMatcher(None, list(map(identity, old)), list(map(identity, new)), autojunk=False)
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        for was, now in zip(range(old_start, old_end), range(new_start, new_end), strict=False):
            found[now] = was
    return found
