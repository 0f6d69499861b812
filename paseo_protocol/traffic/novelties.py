"""Lists what a frame from a newer release has that the schemas lack.

A release may add messages, tags, enum values and fields, leave out a field, allow null, or widen a limit.
A value of another JSON type than the schemas give is no such growth, so it is still a fault.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from paseo_protocol.schema.model.schema import Schema
from paseo_protocol.schema.model.shapes import Anything, Array, Constants, Leaf, Number, Object, String, Union
from paseo_protocol.schema.model.validation import STRICT
from paseo_protocol.schema.values import Json, Steps, show, type_of

_JSON_TYPES = {Object: "object", Array: "array", String: "string", Number: "number"}


class Difference(NamedTuple):
    """One way in which a value differs from its schema."""

    steps: Steps
    """Where it is. `*` stands for any index or any key of a map, so that repeats are equal."""
    what: str
    is_fault: bool = False


def differences(schema: Schema, value: Json, steps: Steps = ()) -> Iterator[Difference]:
    """Yields every difference, in the order of the value. It quotes keys, tags and enum values only."""
    shape = schema.shape
    if schema.refinements is not None and isinstance(value, dict):
        shape = schema.refinements
    if isinstance(shape, Union):
        yield from _in_union(shape, value, steps)
    elif isinstance(shape, Object) and isinstance(value, dict):
        yield from _in_object(shape, value, steps)
    elif isinstance(shape, Array) and isinstance(value, list):
        for index, item in enumerate(value):
            yield from differences(shape.item(index), item, (*steps, "*"))
    elif fault := STRICT.fault_in(shape, value):
        if value is None:
            yield Difference(steps, "may be null")
        elif not _has_type(shape, value):
            yield Difference(steps, fault.reason, is_fault=True)
        elif isinstance(shape, Constants):
            yield Difference(steps, f"has the new value {show(value)}")
        else:
            yield Difference(steps, f"breaks the rule that it {fault.reason}")


def _in_union(union: Union, value: Json, steps: Steps) -> list[Difference]:
    branches = union.candidates(value)
    if not branches and union.tag is not None:
        tag = value[union.tag]
        if not isinstance(tag, str):
            return [Difference((*steps, union.tag), "must be a string", is_fault=True)]
        return [Difference((*steps, union.tag), f"has the new value {show(tag)}")]
    if isinstance(value, dict) and union.tag is not None and union.tag not in value and not union.untagged:
        return [Difference((*steps, union.tag), "is required", is_fault=True)]
    fitting = [branch for branch in branches if STRICT.accepts(branch, value)]
    # The branch that differs least is the one that the writer meant.
    found = ([*differences(branch, value, steps)] for branch in fitting or branches)
    return min(found, key=lambda each: (any(one.is_fault for one in each), len(each)), default=[])


def _in_object(shape: Object, value: dict[str, Json], steps: Steps) -> Iterator[Difference]:
    yield from (Difference((*steps, key), "may be missing") for key in shape.required if key not in value)
    has_fixed_keys = shape.other_keys == "refused" or (
        shape.fields and isinstance(shape.rest.shape, Anything)
    )
    for key, member in value.items():
        if key in shape.fields:
            yield from differences(shape.fields[key].schema, member, (*steps, key))
        elif has_fixed_keys and shape.members(key) == [shape.rest]:
            yield Difference((*steps, key), "is a new field")
        else:
            for schema in shape.members(key):
                yield from differences(schema, member, (*steps, "*"))


def _has_type(shape: Leaf, value: Json) -> bool:
    if isinstance(shape, Constants):
        return type_of(value) in map(type_of, shape.values)
    return _JSON_TYPES.get(type(shape)) == type_of(value)
