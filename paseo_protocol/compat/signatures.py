"""Reduces a frame to the parts that can affect a verdict, so that a long recording needs few verdicts.

Most frames of a recording differ only in ids, times and text, which no schema looks at. A frame's signature
keeps its keys and types, each value that some schema lists, and the result of each limit and pattern. All the
given schemas treat two frames with equal signatures alike, apart from the indexes of array items.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from functools import cached_property

from paseo_protocol.schema.annotations import ABSENT
from paseo_protocol.schema.model.schema import Schema
from paseo_protocol.schema.model.shapes import (
    Array,
    Constants,
    Leaf,
    Number,
    Object,
    Shape,
    String,
    Union,
    leaves,
)
from paseo_protocol.schema.model.validation import STRICT
from paseo_protocol.schema.values import Json, identity, type_of


class Position:
    """A place in a frame, with every schema that any release has for it. Inner places are made on demand."""

    def __init__(self, schemas: Iterable[Schema]) -> None:
        self._shapes = list(dict.fromkeys(shape for schema in schemas for shape in _shapes_of(schema)))
        self._tags = list({shape.tag for shape in self._shapes if isinstance(shape, Union) and shape.tag})
        self._by_tags: dict[Hashable, _Choices] = {}

    def signature(self, value: Json) -> Hashable:
        """Returns the signature of a value at this place."""
        tags = tuple(identity(value.get(t, ABSENT)) for t in self._tags) if isinstance(value, dict) else None
        if tags not in self._by_tags:
            self._by_tags[tags] = _Choices(leaf for shape in self._shapes for leaf in _leaves(shape, value))
        return tags, self._by_tags[tags].signature(value)


class _Choices:
    """The shapes that remain at a position once the value's tag has ruled out the others."""

    def __init__(self, shapes: Iterable[Leaf]) -> None:
        self._shapes = list(dict.fromkeys(shapes))
        self._arrays = [shape for shape in self._shapes if isinstance(shape, Array)]
        listed = [value for shape in self._shapes if isinstance(shape, Constants) for value in shape.values]
        self._listed = set(map(identity, listed))
        self._looks_at_whole_value = (
            any(shape.conditions for shape in self._shapes)
            or any(array.unique or array.prefix for array in self._arrays)
            or any(isinstance(value, dict | list) for value in listed)
        )
        self._members: dict[str, Position] = {}

    def signature(self, value: Json) -> Hashable:
        if self._looks_at_whole_value:
            return identity(value)
        if isinstance(value, dict):
            return "object", *((key, self._member(key).signature(member)) for key, member in value.items())
        if isinstance(value, list):
            is_counted = any(array.min_items or array.max_items is not None for array in self._arrays)
            return "array", is_counted and len(value), *dict.fromkeys(map(self._items.signature, value))
        listed = identity(value) if identity(value) in self._listed else ABSENT
        return type_of(value), listed, *(STRICT.fault_in(shape, value) for shape in self._limited)

    def _member(self, key: str) -> Position:
        if key not in self._members:
            objects = (shape for shape in self._shapes if isinstance(shape, Object))
            self._members[key] = Position(schema for shape in objects for schema in shape.members(key))
        return self._members[key]

    @cached_property
    def _items(self) -> Position:
        return Position(array.items for array in self._arrays)

    @cached_property
    def _limited(self) -> list[Leaf]:
        """One shape for each different set of limits on a string or a number."""
        found: dict[Hashable, Leaf] = {}
        for shape in self._shapes:
            if isinstance(shape, String) and not shape.is_unconstrained:
                found[shape.min_length, shape.max_length, shape.patterns, shape.formats] = shape
            elif isinstance(shape, Number):
                found[shape.integer, shape.lower, shape.upper, shape.multiples_of] = shape
        return list(found.values())


def _shapes_of(schema: Schema) -> list[Shape]:
    """Returns the schema's shape, and the others that a value here may be compared with."""
    fallback = schema.annotations.fallback
    return [
        schema.shape,
        *filter(None, [schema.refinements]),
        *([] if fallback is ABSENT else [Constants(place=schema.place, values=(fallback,))]),
    ]


def _leaves(shape: Shape, value: Json) -> list[Leaf]:
    if not isinstance(shape, Union):
        return [shape]
    inner = (each for branch in shape.candidates(value) for each in _shapes_of(branch))
    return [leaf for each in inner for leaf in leaves(each)]
