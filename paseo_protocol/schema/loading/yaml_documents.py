"""Parses schema files that are written in YAML 1.2.

The library supplies only the syntax, as a stream of events. Values are built here, so that they are always
JSON's, and so that depth and aliases are counted before anything is expanded.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from paseo_protocol.files import InputError
from paseo_protocol.schema.loading.documents import DEPTH_LIMIT, Document, Fragment
from paseo_protocol.schema.values import Json, Steps

ALIAS_LIMIT = 200_000
"""How many values the aliases of one file may repeat. Each 100 characters of a string count as one more."""

_STANDARD_TAG = "tag:yaml.org,2002:"
_JSON_TAGS = frozenset({"", "!", "str", "int", "float", "bool", "null", "map", "seq"})
_WORDS: dict[str, Json] = {
    **dict.fromkeys(["", "~", "null", "Null", "NULL"]),
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
}


@dataclass(eq=False)
class Node:
    """One value as it is written. An alias shares the node of its anchor."""

    line: int
    start: int
    end: int
    """The offset after the value. For a block of keys or items, it is the end of the last one."""
    text: str | None = None
    """The text of a scalar, or None for a mapping or a list."""
    is_string: bool = False
    is_list: bool = False
    is_flow: bool = False
    members: dict[str | int, tuple[int, Node]] = field(default_factory=dict)
    """The line and the value of each key or item."""
    spans: dict[str | int, tuple[int, int]] = field(default_factory=dict)
    """The offsets around each item, or each key with its value. A merged key has none."""
    size: int = 1
    height: int = 0


class YamlDocument(Document):
    """A schema file in YAML. A key is always a string, so `200:` and `true:` name keys as they are spelt."""

    def parse(self) -> Json:
        """Parses the text, with each mapping as a `Fragment`. Raises `InputError` for bad YAML."""
        value = self._value(self.top)
        self._mark_places(value, ())
        return value

    def line_of(self, steps: Steps) -> int:
        """Returns the line of a position. What an alias repeats has the lines of its anchor."""
        line, node = self.top.line, self.top
        for step in steps:
            if step not in node.members:
                break
            line, node = node.members[step]
        return line

    @cached_property
    def top(self) -> Node:
        """The node of the whole document."""
        try:
            return _Composer(self.name, YAML(typ="safe", pure=True).parse(self.text)).document()
        except MarkedYAMLError as error:
            mark = error.problem_mark
            place = f":{mark.line + 1}:{mark.column + 1}" if mark else ""
            raise InputError(f"{self.name}{place}: not YAML: {error.problem}") from None
        except (YAMLError, ValueError, AssertionError) as error:  # The last is for an unknown `%YAML 1.3`.
            raise InputError(f"{self.name}: not YAML: {str(error).splitlines()[0]}") from None

    def _value(self, node: Node) -> Json:
        if node.is_list:
            return [self._value(item) for _, item in node.members.values()]
        if node.text is None:
            return Fragment({str(key): self._value(member) for key, (_, member) in node.members.items()})
        try:
            return node.text if node.is_string else _plain_value(node.text)
        except ValueError:
            raise InputError(f"{self.name}:{node.line}: not a number that JSON can hold") from None


def _plain_value(text: str) -> Json:
    """Reads an unquoted scalar by YAML 1.2's core schema, in which `on` and `2020-01-01` are strings."""
    if re.fullmatch(r"[-+]?[0-9]+", text):
        return int(text)
    if re.fullmatch(r"0o[0-7]+|0x[0-9a-fA-F]+", text):
        return int(text, 0)
    if re.fullmatch(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?", text):
        return float(text)
    if re.fullmatch(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)", text):
        raise ValueError(text)
    return _WORDS.get(text, text)


class _Composer:
    """Builds nodes from the parser's events, and refuses what JSON cannot hold."""

    def __init__(self, name: str, stream: Iterator[Any]) -> None:
        self.name = name
        self.stream = stream
        self.anchors: dict[str, Node] = {}
        self.repeated = 0

    def document(self) -> Node:
        """Returns the only document that is not empty."""
        found = None
        for event in self.stream:
            if isinstance(event, events.DocumentStartEvent):
                node = self.node(next(self.stream), 0)
                if node.text == "" and not node.is_string:
                    continue
                if found:
                    raise self.error(event, "a second YAML document; give each schema a file of its own")
                found = node
        return found or Node(1, 0, 0, text="")

    def node(self, event: Any, depth: int) -> Node:
        node = self.aliased(event) if isinstance(event, events.AliasEvent) else self.written(event, depth)
        self.require_depth(event, depth + node.height)
        return node

    def aliased(self, event: Any) -> Node:
        if event.anchor not in self.anchors:
            raise self.error(event, f"the alias *{event.anchor} has no anchor that ends before it; use $ref")
        self.repeated += self.anchors[event.anchor].size
        if self.repeated > ALIAS_LIMIT:
            raise self.error(event, f"aliases repeat more than the limit of {ALIAS_LIMIT:,} values; use $ref")
        return self.anchors[event.anchor]

    def written(self, event: Any, depth: int) -> Node:
        self.require_depth(event, depth)
        tag = str(event.tag or "").removeprefix(_STANDARD_TAG)
        if tag not in _JSON_TAGS:
            raise self.error(event, f"the tag {tag!r} has no meaning in JSON")
        node = Node(event.start_mark.line + 1, event.start_mark.index, event.end_mark.index)
        self.anchors.pop(event.anchor, None)
        if isinstance(event, events.ScalarEvent):
            # The parser marks each fold in a `>` scalar with a bell, for its own emitter.
            node.text = event.value.replace("\a", "") if event.style == ">" else event.value
            node.is_string = tag in ("!", "str") or (not tag and bool(event.style))
            node.size += len(event.value) // 100
        else:
            node.is_list, node.is_flow = isinstance(event, events.SequenceStartEvent), bool(event.flow_style)
            self.fill(node, depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def fill(self, node: Node, depth: int) -> None:
        merged: list[Node] = []
        while not isinstance(event := next(self.stream), events.CollectionEndEvent):
            line, member = event.start_mark.line + 1, self.node(event, depth)
            start = event.start_mark.index
            if node.is_list:
                node.spans[len(node.members)] = (start, max(member.end, event.end_mark.index))
                node.members[len(node.members)] = (line, member)
            else:
                key, key_event, event = member, event, next(self.stream)
                member = self.node(event, depth)
                if key.text is None:
                    raise self.error(key_event, "a key must be a string, not a list or a mapping")
                if key.text in node.members:
                    raise self.error(key_event, f"duplicate key {key.text!r}")
                if key.text == "<<" and not key.is_string:
                    merged += self.mappings_to_merge(member, key_event)
                else:
                    node.members[key.text] = (line, member)
                    node.spans[key.text] = (start, max(member.end, event.end_mark.index))
            node.end = max(member.end, event.end_mark.index)
            node.size += member.size
            node.height = max(node.height, member.height + 1)
        if node.is_flow:
            node.end = event.end_mark.index
        for mapping in merged:
            for step, inherited in mapping.members.items():
                node.members.setdefault(step, inherited)

    def mappings_to_merge(self, value: Node, event: Any) -> list[Node]:
        """Returns the mappings that a `<<` key names. YAML 1.2 dropped that key, but files still use it."""
        mappings = [item for _, item in value.members.values()] if value.is_list else [value]
        if any(mapping.is_list or mapping.text is not None for mapping in mappings):
            raise self.error(event, "`<<` takes a mapping, or a list of mappings")
        return mappings

    def require_depth(self, event: Any, depth: int) -> None:
        if depth > DEPTH_LIMIT:
            raise self.error(event, f"nested deeper than the limit of {DEPTH_LIMIT} levels")

    def error(self, event: Any, cause: str) -> InputError:
        return InputError(f"{self.name}:{event.start_mark.line + 1}: {cause}")
