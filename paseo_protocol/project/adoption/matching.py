"""Pairs each branch of our union with the branch of the input's union that is its next version."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from paseo_protocol.schema.model.fingerprints import Fingerprints, is_plain, use_label
from paseo_protocol.schema.model.schema import Schema
from paseo_protocol.schema.model.shapes import Constants, Object, Shape, Union, tag_values
from paseo_protocol.schema.values import Json, identity, type_of

_NO_LABEL = "|"


class Match(NamedTuple):
    """Their counterpart for each of our alternatives that has one, and their alternatives that are new."""

    counterparts: dict[Schema, Schema]
    new: list[Schema]


def bare(schema: Schema) -> Schema:
    """Returns a schema without its default, its leniency and its other annotations."""
    return Schema.from_shape(schema.shape)


def is_null(schema: Schema) -> bool:
    """True for a schema whose only value is null."""
    return isinstance(schema.shape, Constants) and schema.shape.values == (None,)


def can_open(schema: Schema) -> bool:
    """True for a union whose branches can be flattened into the union around it."""
    shape = schema.shape
    is_bare = use_label(schema) == _NO_LABEL and schema.refinements is None
    return isinstance(shape, Union) and is_bare and is_plain(shape) and not shape.conditions


def alternatives(shape: Shape) -> list[Schema]:
    """Returns the branches of a union and of those nested in it, or else the shape alone."""
    if not isinstance(shape, Union):
        return [Schema.from_shape(shape)]
    return list(dict.fromkeys(leaf for branch in shape.branches for leaf in opened(branch)))


def opened(branch: Schema) -> Iterator[Schema]:
    """Yields a branch or, if it is a plain union, its alternatives. One that accepts nothing is left out."""
    if can_open(branch):
        yield from alternatives(branch.shape)
    elif not (isinstance(branch.shape, Constants) and not branch.shape.values):
        yield branch


def joined(parts: Sequence[Schema], near: Shape) -> Schema:
    """Returns the union of some alternatives."""
    return Schema.from_shape(Union(place=near.place, branches=tuple(parts)))


def match(ours: Sequence[Schema], theirs: Sequence[Schema], prints: Fingerprints) -> Match:
    """Pairs two lists of alternatives. Constants are shared out value by value, however they are grouped."""
    found = _match_constants([s for s in ours if _is_listed(s)], [s for s in theirs if _is_listed(s)])
    left = dict.fromkeys(schema for schema in ours if not _is_listed(schema))
    alike: dict[str, list[Schema]] = {}
    for schema in left:
        alike.setdefault(prints.of(schema), []).append(schema)
    others: dict[Schema, None] = {}
    for fingerprint, their in {prints.of(s): s for s in theirs if not _is_listed(s)}.items():
        for our in alike.get(fingerprint, ()):
            found.counterparts[our] = their
            del left[our]
        if fingerprint not in alike:
            others[their] = None
    scored = [(_likeness(our.shape, their.shape), our, their) for our in left for their in others]
    for score, our, their in sorted(scored, key=lambda entry: -entry[0]):
        if score and our in left and their in others:
            found.counterparts[our] = their
            del left[our], others[their]
    found.new.extend(others)
    return found


def _is_listed(schema: Schema) -> bool:
    return isinstance(schema.shape, Constants)


def _values(schema: Schema) -> tuple[Json, ...]:
    return schema.shape.values if isinstance(schema.shape, Constants) else ()


def _match_constants(ours: list[Schema], theirs: list[Schema]) -> Match:
    shares: dict[Schema, list[Json]] = {}
    new: dict[str, list[Json]] = {}
    having: dict[Hashable, list[Schema]] = {}
    for our in ours:
        for value in _values(our):
            having.setdefault(identity(value), []).append(our)
    enums = [our for our in ours if any("enum" in part for part in our.fragments)]
    for key, value in {identity(value): value for their in theirs for value in _values(their)}.items():
        fitting = (our for our in enums if type_of(value) in map(type_of, _values(our)))
        takers = having.get(key) or list(filter(None, [next(fitting, None)]))
        for our in takers:
            shares.setdefault(our, []).append(value)
        if not takers:
            new.setdefault(type_of(value), []).append(value)

    def listing(values: list[Json]) -> Schema:
        same = (their for their in theirs if _values(their) == tuple(values))
        return next(same, None) or Schema.from_shape(Constants(place=theirs[0].place, values=tuple(values)))

    return Match({our: listing(values) for our, values in shares.items()}, list(map(listing, new.values())))


def _likeness(ours: Shape, theirs: Shape) -> float:
    """Scores two shapes as versions of one branch. Zero means that they cannot be."""
    if type(ours) is not type(theirs):
        return 0
    if not isinstance(ours, Object) or not isinstance(theirs, Object):
        return 0.001
    our_tags, their_tags = _tags(ours), _tags(theirs)
    common = our_tags.keys() & their_tags.keys()
    if any(our_tags[key].isdisjoint(their_tags[key]) for key in common):
        return 0
    shared = len(ours.fields.keys() & theirs.fields.keys())
    if not shared:
        return 0 if ours.fields or theirs.fields else 0.001
    return len(common) + shared / len(ours.fields.keys() | theirs.fields.keys())


@lru_cache(maxsize=4096)
def _tags(shape: Object) -> dict[str, frozenset[Hashable]]:
    return {key: frozenset(values) for key in shape.required if (values := tag_values(shape, key))}
