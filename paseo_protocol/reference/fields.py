"""Lays a schema out as a table. Named types become links, and inline objects get rows of their own."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from paseo_protocol.compat.explain import description_of
from paseo_protocol.reference.entries import Entries, Entry
from paseo_protocol.schema.annotations import ABSENT, Annotations
from paseo_protocol.schema.loading.keywords import CONSTRAINTS
from paseo_protocol.schema.model.schema import Schema
from paseo_protocol.schema.model.shapes import (
    Array,
    Constants,
    Number,
    Object,
    Shape,
    String,
    Union,
    leaves,
)
from paseo_protocol.schema.values import Json, show

_TAGS_SHOWN = 4


class Token(NamedTuple):
    """A piece of text, which may be a link."""

    text: str
    style: str = ""
    """The name of a CSS class."""
    link: Entry | None = None
    release: str | None = None


@dataclass
class Row:
    """A field, a variant of a union, an enum value with annotations, or the schema as a whole."""

    depth: int
    label: str
    role: str
    """`required`, `optional`, `variant`, `value`, `entry` or `whole`."""
    type: list[Token] = field(default_factory=list)
    description: str | None = None
    badges: list[Token] = field(default_factory=list)
    limits: list[str] = field(default_factory=list)
    conditions: list[Json] = field(default_factory=list)
    """Schemas that the value must also pass, and that the table cannot express."""


class Table:
    """Makes the rows of one page."""

    def __init__(self, entries: Entries) -> None:
        self._entries = entries
        self._laid_out: set[Shape] = set()

    def rows(self, schema: Schema) -> list[Row]:
        """Returns the rows of a page's own schema. The first is about the schema as a whole."""
        shape = schema.shape
        whole = Row(0, "", "whole", self._spell(shape, ()), None, [], *self._rules(shape))
        return [whole, *self._values(schema, 0), *self._inside(shape, 0)]

    def type_of(self, schema: Schema, within: tuple[Shape, ...] = ()) -> list[Token]:
        """Spells a schema's type, close to how TypeScript would."""
        if entry := self._link(schema):
            return [Token(entry.name, link=entry)]
        return self._spell(schema.shape, within)

    def _link(self, schema: Schema) -> Entry | None:
        """Returns the entry whose page says all that there is to say about the schema."""
        own = [part for part in schema.fragments if not CONSTRAINTS.isdisjoint(part)]
        named = next((part for part in schema.fragments if part.name), None)
        if named is None or not set(map(id, own)) <= set(map(id, Schema.of(named).fragments)):
            return None
        return self._entries.definition(named.name)

    def _spell(self, shape: Shape, within: tuple[Shape, ...]) -> list[Token]:
        if shape in within:
            return [Token("…")]
        within = (*within, shape)
        match shape:
            case Object() if shape.other_keys == "entries" and not shape.fields:
                return [Token("map of ", "word"), *self.type_of(shape.rest, within)]
            case Object():
                return [Token("object", "word")]
            case Array() if shape.prefix:
                items = [self.type_of(item, within) for item in shape.prefix]
                return [Token("["), *_joined(items, ", "), Token("]")]
            case Array():
                item = self.type_of(shape.items, within)
                return [*item, Token("[]")] if len(item) == 1 else [Token("("), *item, Token(")[]")]
            case Union():
                spelled = dict.fromkeys(tuple(self.type_of(branch, within)) for branch in shape.branches)
                return _joined(list(map(list, spelled)), " | ")
            case Constants() if shape.identities == {(bool, True), (bool, False)}:
                return [Token("boolean", "word")]
            case Constants():
                values = [
                    [Token(show(value), "word" if value is None else "string")] for value in shape.values
                ]
                return _joined(values, " | ") or [Token("never", "word")]
            case String():
                return [Token("string", "word")]
            case Number():
                return [Token("integer" if shape.integer else "number", "word")]
            case _:
                return [Token("any", "word")]

    def _row(self, schema: Schema, depth: int, label: str, role: str) -> Iterator[Row]:
        notes, is_link = schema.annotations, self._link(schema) is not None
        limits, conditions = ([], []) if is_link else self._rules(schema.shape)
        if schema.lenient:
            limits.append("readers accept any value")
        badges = self.badges(notes)
        yield Row(
            depth, label, role, self.type_of(schema), description_of(schema), badges, limits, conditions
        )
        if not is_link or any("x-values" in site for site in schema.sites):
            yield from self._values(schema, depth + 1)
        if not is_link:
            yield from self._inside(schema.shape, depth + 1)

    def _values(self, schema: Schema, depth: int) -> Iterator[Row]:
        notes = schema.annotations
        listed = [v for leaf in leaves(schema.shape) if isinstance(leaf, Constants) for v in leaf.values]
        for value in listed if "x-values" in notes.written else ():
            if (own := notes.of_value(value)).written:
                yield Row(depth, show(value), "value", [], own.description, self.badges(own))

    def _inside(self, shape: Shape, depth: int) -> Iterator[Row]:
        """Yields the rows for what is written inline in a shape, unless the page already has them."""
        if shape in self._laid_out:
            if isinstance(shape, Object) and shape.fields:
                yield Row(depth, "…", "entry", description="The same fields as listed above.")
            return
        self._laid_out.add(shape)
        if isinstance(shape, Object):
            for key, (schema, required) in shape.fields.items():
                yield from self._row(schema, depth, key, "required" if required else "optional")
            for pattern, schema in shape.keyed:
                yield from self._row(schema, depth, f"keys like /{pattern}/", "entry")
            if shape.other_keys == "entries" and shape.fields:
                yield from self._row(shape.rest, depth, "other keys", "entry")
            elif shape.other_keys == "entries":
                yield from self._unnamed(shape.rest, depth)
        elif isinstance(shape, Array):
            for index, item in enumerate(shape.prefix):
                yield from self._row(item, depth, f"item {index}", "entry")
            yield from self._unnamed(shape.items, depth)
        elif isinstance(shape, Union):
            yield from self._variants(shape, depth)

    def _unnamed(self, schema: Schema, depth: int) -> Iterator[Row]:
        """Yields the rows of an item or a map's value, whose type the row above already spells."""
        if not self._link(schema):
            yield from self._values(schema, depth)
            yield from self._inside(schema.shape, depth)

    def _variants(self, union: Union, depth: int) -> Iterator[Row]:
        objects = [branch for branch in union.branches if isinstance(branch.shape, Object | Union)]
        for number, branch in enumerate(union.branches, 1):
            has_history = any(self.badges(Annotations(site)) for site in branch.sites[:1])
            if has_history or (len(objects) > 1 and branch in objects):
                yield from self._row(
                    branch, depth, _tag_of(branch, union.tag) or f"option {number}", "variant"
                )
            else:
                yield from self._unnamed(branch, depth)

    def badges(self, notes: Annotations) -> list[Token]:
        """Returns short labels for a schema's releases, gates, fallback and default."""
        spans = {"since": notes.since, "until": notes.until}
        gates = [("capability", name) for name in notes.gates("daemon")]
        gates += [("feature", name) for name in notes.gates("app")]
        values: Mapping[str, Json] = {"else": notes.fallback, "default": notes.default}
        return [
            *(Token(f"{word} {v}", word, release=str(v)) for word, v in spans.items() if v),
            *(Token(f"needs {name}", "gate", self._entries.gate(name, kind)) for kind, name in gates),
            *(Token(f"{word} {show(value)}") for word, value in values.items() if value is not ABSENT),
            *([Token("deprecated", "until")] if notes.deprecated else []),
        ]

    def _rules(self, shape: Shape) -> tuple[list[str], list[Json]]:
        """Returns the limits and the conditions of a shape, and of the items and branches written in it."""
        inline = [shape]
        if isinstance(shape, Union):
            inline = [branch.shape for branch in shape.branches if not self._link(branch)]
            inline = [each for each in inline if not isinstance(each, Object)]
        limits = [limit for each in inline for limit in _limits(each)]
        for array in inline:
            if isinstance(array, Array) and not self._link(array.items):
                limits += [f"each item: {limit}" for limit in _limits(array.items.shape)]
        conditions = {show(condition): condition for each in inline for condition in each.conditions}
        return list(dict.fromkeys(limits)), list(conditions.values())


def _joined(parts: list[list[Token]], separator: str) -> list[Token]:
    return [token for part in parts for token in (Token(separator), *part)][1:]


def _tag_of(branch: Schema, tag: str | None) -> str | None:
    objects = [leaf for leaf in leaves(branch.shape) if isinstance(leaf, Object)]
    held = [each.fields[tag].schema.shape for each in objects if tag in each.fields]
    values = dict.fromkeys(show(v) for shape in held if isinstance(shape, Constants) for v in shape.values)
    return f"{tag}: {' | '.join(values)}" if 0 < len(values) <= _TAGS_SHOWN else None


def _limits(shape: Shape) -> Iterator[str]:
    match shape:
        case String():
            yield from _counts(shape.min_length, shape.max_length, "length")
            yield from (f"format {name}" for name in (*shape.formats, *shape.unchecked_formats))
            yield from (f"matches /{pattern}/" for pattern in shape.patterns)
        case Number():
            if shape.lower:
                yield f"{'>' if shape.lower.exclusive else '≥'} {shape.lower.value}"
            if shape.upper:
                yield f"{'<' if shape.upper.exclusive else '≤'} {shape.upper.value}"
            yield from (f"multiple of {step}" for step in shape.multiples_of)
        case Array():
            yield from _counts(shape.min_items, shape.max_items, "items")
            yield from ["no repeats"] if shape.unique else []
        case Object():
            yield from _counts(shape.min_properties, shape.max_properties, "keys")
            yield from ["other keys are refused"] if shape.other_keys == "refused" else []
            yield from (
                f"each key: {each}" for each in (_limits(shape.key_names.shape) if shape.key_names else ())
            )


def _counts(least: int, most: int | None, what: str) -> Iterator[str]:
    yield from [f"{what} ≥ {least}"] if least else []
    yield from [f"{what} ≤ {most}"] if most is not None else []
