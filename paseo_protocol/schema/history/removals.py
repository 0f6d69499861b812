"""Removes members from a JSON or YAML file, and marks releases as retired, keeping comments and layout."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import reduce

from paseo_protocol.files import InputError
from paseo_protocol.schema.history.cuts import Edit, Span, cuts_for, edited, line_start, newline_of
from paseo_protocol.schema.history.edits import members_of, skip_separators
from paseo_protocol.schema.loading.documents import Document
from paseo_protocol.schema.loading.yaml_documents import Node, YamlDocument
from paseo_protocol.schema.values import Json, Steps


def text_without(
    document: Document, unwanted: Collection[Steps], retired_rows: Collection[Steps] = ()
) -> str:
    """Returns the text without the `unwanted` members, and with `retired: true` in each of `retired_rows`.

    The result is parsed again. Raises `InputError` if anything else has changed, as through a YAML alias.
    """
    expected = _value_without(document.parse(), (), set(unwanted), set(retired_rows))
    layout = _YamlLayout(document) if isinstance(document, YamlDocument) else _JsonLayout(document)
    by_container: dict[Steps, set[str | int]] = defaultdict(set)
    for steps in unwanted:
        if not any(steps[:depth] in unwanted for depth in range(len(steps))):
            by_container[steps[:-1]].add(steps[-1])
    edits = [edit for container, keys in by_container.items() for edit in layout.cuts(container, keys)]
    text = edited(document.text, [*edits, *map(layout.retired_mark, retired_rows)])
    with suppress(InputError):
        if type(document)(document.name, text).parse() == expected:
            return text
    lines = ", ".join(map(str, sorted({document.line_of(steps) for steps in (*unwanted, *retired_rows)})))
    raise InputError(
        f"{document.name}: cannot edit this file safely (lines {lines}). "
        "Write what stands there without YAML's aliases and merged keys"
    )


def _value_without(value: Json, steps: Steps, unwanted: set[Steps], retired_rows: set[Steps]) -> Json:
    if not isinstance(value, dict | list):
        return value
    kept = {
        step: _value_without(member, (*steps, step), unwanted, retired_rows)
        for step, member in (value.items() if isinstance(value, dict) else enumerate(value))
        if (*steps, step) not in unwanted
    }
    if isinstance(value, list):
        return list(kept.values())
    return kept | {"retired": True} if steps in retired_rows else kept


def _cuts(text: str, spans: dict[str | int, Span], keys: Collection[str | int]) -> Iterator[Edit]:
    return cuts_for(text, list(spans.values()), {index for index, key in enumerate(spans) if key in keys})


class _JsonLayout:
    """Finds where the members of a parsed JSON document stand in its text."""

    def __init__(self, document: Document) -> None:
        self.text, self.plain = document.text, document.plain
        self.offsets: dict[Steps, int] = {(): skip_separators(self.plain, 0)}

    def spans(self, container: Steps) -> dict[str | int, Span]:
        if container not in self.offsets:
            self.spans(container[:-1])
        members = list(members_of(self.plain, self.offsets[container]))
        self.offsets |= {(*container, member.step): member.value for member in members}
        return {member.step: Span(member.start, member.end) for member in members}

    def cuts(self, container: Steps, keys: Collection[str | int]) -> Iterator[Edit]:
        return _cuts(self.text, self.spans(container), keys)

    def retired_mark(self, row: Steps) -> Edit:
        *_, before, last = self.spans(row).values()
        gap = self.plain[before.end : last.start]
        if "\n" in gap:
            gap = "," + newline_of(self.text) + gap.rpartition("\n")[2]
        colon = ": " if '": ' in self.plain[last.start : last.end] else ":"
        return Edit(last.end, last.end, f'{gap}"retired"{colon}true')


class _YamlLayout:
    """Finds where the members of a YAML document stand in its text."""

    def __init__(self, document: YamlDocument) -> None:
        self.text, self.top = document.text, document.top

    def node(self, steps: Steps) -> Node:
        return reduce(lambda outer, step: outer.members[step][1], steps, self.top)

    def spans(self, node: Node) -> dict[str | int, Span]:
        spans = {}
        for step, (start, end) in node.spans.items():
            if node.is_list and not node.is_flow:
                start = self.text.rindex("-", 0, start)
            # The text of a `|` or `>` scalar runs on to the start of the next line.
            spans[step] = Span(start, start + len(self.text[start:end].rstrip()))
        return spans

    def cuts(self, container: Steps, keys: Collection[str | int]) -> Iterator[Edit]:
        node = self.node(container)
        spans = self.spans(node)
        if node.is_flow or not spans or spans.keys() - keys:
            yield from _cuts(self.text, spans, keys)
        else:  # A block without members would be null.
            first, *_ = spans.values()
            indent = " " * (2 if node.is_list else 0)
            end = max(span.end for span in spans.values())
            yield Edit(first.start, end, indent + ("[]" if node.is_list else "{}"))

    def retired_mark(self, row: Steps) -> Edit:
        node = self.node(row)
        last = max(self.spans(node).values())
        if node.is_flow:
            return Edit(last.end, last.end, ", retired: true")
        end = last.end + len(self.text[last.end :].partition("\n")[0].removesuffix("\r"))
        indent = " " * (last.start - line_start(self.text, last.start))
        return Edit(end, end, f"{newline_of(self.text)}{indent}retired: true")
