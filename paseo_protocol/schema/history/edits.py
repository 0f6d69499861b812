"""Edits schema files for a new release. It works on their text, so everything else stays as written."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from paseo_protocol.schema.history.yaml_edits import released_yaml
from paseo_protocol.schema.loading.bundle import Bundle, Release
from paseo_protocol.schema.loading.documents import Document, Place
from paseo_protocol.schema.loading.yaml_documents import YamlDocument
from paseo_protocol.schema.values import Steps
from paseo_protocol.versions import NEXT

_TABLE = "x-releases"
_BETWEEN_VALUES = re.compile(r"[ \t\r\n,:]*")
_DECODER = json.JSONDecoder()


class Member(NamedTuple):
    """The offsets in a text of one member of an object or an array."""

    step: str | int
    start: int
    value: int
    end: int


def unreleased(bundle: Bundle) -> set[Place]:
    """Returns the places of the annotations whose version is `next`."""
    places = set()
    for fragment in bundle.fragments():
        holders = [(fragment.place, fragment, "x-")]
        for value, notes in fragment.get("x-values", {}).items():
            holders.append((fragment.place.inside("x-values", value), notes, "x-"))
        for index, entry in enumerate(fragment.get("x-history", ())):
            holders.append((fragment.place.inside("x-history", index), entry, ""))
        for place, holder, prefix in holders:
            keys = (f"{prefix}since", f"{prefix}until")
            places |= {place.inside(key) for key in keys if holder.get(key) == NEXT.text}
    return places


def released_texts(bundle: Bundle, release: Release) -> dict[Document, str]:
    """Returns the new text of each changed file, with `next` replaced and the release added to the table.

    The file that holds the table comes last.
    """
    targets: dict[Document, set[Steps]] = {}
    for place in unreleased(bundle):
        targets.setdefault(place.document, set()).add(place.steps)
    home = (bundle.release_table or bundle.root.place).document
    if not isinstance(home.parse(), dict):
        raise Place(home, ()).error("only a schema that is an object can hold the table of releases")
    documents = [*sorted(targets.keys() - {home}, key=lambda document: document.name), home]
    return {
        document: _released(document, targets.get(document, ()), release, row=document is home)
        for document in documents
    }


def _released(document: Document, targets: Collection[Steps], release: Release, *, row: bool) -> str:
    if isinstance(document, YamlDocument):
        return released_yaml(document, targets, release, row=row)
    text = _replaced(document, targets, json.dumps(str(release.version)))
    return _with_row(text, release) if row else text


def _plain(text: str) -> str:
    """Returns the text without comments. Members are located in that, and edited in the text itself."""
    document = Document("", text)
    document.parse()
    return document.plain


def _replaced(document: Document, targets: Collection[Steps], value: str) -> str:
    text, plain = document.text, document.plain
    on_the_way = {steps[:depth] for steps in targets for depth in range(len(steps))}

    def found_in(container: int, steps: Steps) -> Iterator[Member]:
        for member in members_of(plain, container):
            inner = (*steps, member.step)
            if inner in targets:
                yield member
            elif inner in on_the_way:
                yield from found_in(member.value, inner)

    kept, position = [], 0
    for member in found_in(skip_separators(plain, 0), ()):
        kept.append(text[position : member.value])
        position = member.end
    return value.join([*kept, text[position:]])


def _with_row(text: str, release: Release) -> str:
    plain = _plain(text)
    top = skip_separators(plain, 0)
    table = next((member for member in members_of(plain, top) if member.step == _TABLE), None)
    if table is None:
        return _with_row(_appended(text, plain, top, f'"{_TABLE}": []'), release)
    if rows := list(members_of(plain, table.value)):
        return _appended(
            text, plain, table.value, _laid_out_like(plain[rows[-1].start : rows[-1].end], release)
        )
    outer = space_before(text, table.start)
    inner = outer + outer.lstrip("\r\n")  # the table's key is indented by one step, so a row by two
    return f"{text[: table.value]}[{inner}{json.dumps(release.to_json())}{outer}]{text[table.end :]}"


def _laid_out_like(row: str, release: Release) -> str:
    first, second, *_ = members_of(row, 0)
    comma = row[first.end : second.start]
    colon = row[row.rindex('"', 0, first.value) + 1 : first.value]
    members = comma.join(f'"{key}"{colon}{json.dumps(value)}' for key, value in release.to_json().items())
    return f"{row[: first.start]}{members}{space_before(row, len(row) - 1)}}}"


def _appended(text: str, plain: str, container: int, member: str) -> str:
    """Returns the text with a member added to a container, spaced like the last member."""
    members = list(members_of(plain, container))
    end = members[-1].end if members else container + 1
    gap = f",{space_before(text, members[-1].start)}" if members else ""
    return f"{text[:end]}{gap}{member}{text[end:]}"


def members_of(text: str, container: int) -> Iterator[Member]:
    """Yields the members of the object or array that opens at `container`. The text must be valid JSON."""
    start, index = skip_separators(text, container + 1), 0
    while text[start] not in "]}":
        step, value = index, start
        if text[container] == "{":
            step, after_key = _DECODER.raw_decode(text, start)
            value = skip_separators(text, after_key)
        _, end = _DECODER.raw_decode(text, value)
        yield Member(step, start, value, end)
        start, index = skip_separators(text, end), index + 1


def skip_separators(text: str, position: int) -> int:
    """Returns the position after any separators between JSON values that start at `position`."""
    return next(_BETWEEN_VALUES.finditer(text, position)).end()


def space_before(text: str, position: int) -> str:
    """Returns the white space that ends at `position`, without any blank lines."""
    space = text[len(text[:position].rstrip()) : position]
    before, newline, indent = space.rpartition("\n")
    return "\r" * before.endswith("\r") + newline + indent
