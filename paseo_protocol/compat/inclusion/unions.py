"""Lists the branches of a union that a value could fit, and splits a writer's object into cases."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from paseo_protocol.compat.inclusion.graph import Reader, TwoStages
from paseo_protocol.schema.model.schema import Schema
from paseo_protocol.schema.model.shapes import (
    Anything,
    Constants,
    Field,
    Leaf,
    Object,
    Shape,
    Union,
    leaves,
    tag_values,
)
from paseo_protocol.schema.values import show

_CASES = 256
_SIBLINGS = 8


class Option(NamedTuple):
    """One leaf of a reader's union that might accept the writer's values."""

    leaf: Leaf
    reader: Reader
    """The leaf together with its `x-refine` stage, if it has one."""
    rivals: tuple[Schema, ...]
    """The other branches of each `oneOf` around the leaf. A value that also fits one of them is refused."""


def as_read(schema: Schema, *, lenient: bool) -> Reader:
    """Returns the schema as a reader applies it, taking `x-lenient` and `x-refine` into account."""
    if lenient and schema.lenient:
        return Anything(place=schema.place)
    return TwoStages(schema.shape, schema.refinements) if schema.refinements else schema.shape


def options(reader: Reader, writer: Leaf, *, lenient: bool) -> list[Option]:
    """Returns the reader's leaves that the writer's tags do not rule out."""
    found: list[Option] = []
    seen: set[Shape] = set()

    def descend(reader: Reader, second: Union | None, rivals: tuple[Schema, ...]) -> None:
        if isinstance(reader, TwoStages):
            descend(reader.first, reader.second, rivals)
        elif reader in seen:
            pass
        elif isinstance(reader, Union):
            seen.add(reader)
            branches = tuple(branches_for(reader, writer))
            for index, branch in enumerate(branches):
                others = branches[:index] + branches[index + 1 :] if reader.exclusive else ()
                descend(as_read(branch, lenient=lenient), second, rivals + others)
        elif isinstance(reader, Anything | Constants | type(writer)):
            found.append(Option(reader, reader if second is None else TwoStages(reader, second), rivals))

    descend(reader, None, ())
    return found


def branches_for(union: Union, writer: Leaf) -> list[Schema]:
    """Returns the union's direct branches that the writer's tags do not rule out."""
    tags = required_tag_values(writer, union.tag)
    if tags is None:
        return list(union.branches)
    return list(dict.fromkeys(branch for tag in tags for branch in union.by_tag.get(tag, union.untagged)))


def required_tag_values(writer: Leaf, key: str | None) -> list[Hashable] | None:
    """Returns the constants that the writer sends under `key`, or None if it is optional or not constant."""
    return tag_values(writer, key) if key and isinstance(writer, Object) and key in writer.required else None


def written_leaves(shape: Shape) -> Iterator[Leaf]:
    """Yields the leaves as `leaves` does, but replaces a payload by those that its `x-refine` lists."""
    seen, pending = set(), [shape]
    while pending:
        shape = pending.pop()
        if shape not in seen:
            seen.add(shape)
            if isinstance(shape, Union):
                pending += [branch.written_shape for branch in reversed(shape.branches)]
            else:
                yield shape


def without_catch_all(shape: Reader) -> Union | None:
    """Returns the union without its catch-all branches, or None unless it has both those and others."""
    if not isinstance(shape, Union):
        return None
    kept = tuple(
        branch for branch in shape.branches if not any(is_catch_all(f, shape) for f in leaves(branch.shape))
    )
    return replace(shape, branches=kept) if 0 < len(kept) < len(shape.branches) else None


def is_catch_all(leaf: Leaf, within: Reader) -> bool:
    """True if this leaf of a union accepts any value, or any object whatever its tag."""
    if not isinstance(leaf, Object) or not isinstance(within, Union):
        return isinstance(leaf, Anything)
    if (
        leaf.required == ()
        and not leaf.fields
        and leaf.other_keys != "refused"
        and isinstance(leaf.rest.shape, Anything)
    ):
        return True
    if within.tag is not None:
        return within.tag in leaf.fields and tag_values(leaf, within.tag) is None
    siblings = list(islice((other for other in within.branches if other.shape is not leaf), _SIBLINGS))
    open_keys = (key for key in leaf.fields if tag_values(leaf, key) is None)
    return any(tag_values(sibling.shape, key) for key in open_keys for sibling in siblings)


def cases(writer: Object, key: str) -> list[Object]:
    """Splits an object into several that differ only under `key`, and together have the same values.

    If the key offers no choice, the result is the object alone.
    """
    schema, required = writer.fields[key]
    parts: list[Shape] = []
    for leaf in written_leaves(schema.written_shape):
        parts += [replace(leaf, values=(v,)) for v in leaf.values] if isinstance(leaf, Constants) else [leaf]
    several = 1 < len(parts) <= _CASES
    fields = (
        [Field(Schema.from_shape(part, schema.place), True) for part in parts]
        if several
        else [Field(schema, True)]
    )
    if parts and not required:
        fields.append(Field(Schema.from_shape(Constants(place=schema.place, values=())), False))
    return [with_field(writer, key, field) for field in fields] if len(fields) > 1 else [writer]


def with_field(writer: Object, key: str, field: Field) -> Object:
    """Returns a copy of the object with one field added or replaced."""
    return replace(writer, fields={**writer.fields, key: field})


def tags_differ(writer: Leaf, reader: Leaf, tag: str | None) -> bool:
    """True if the writer always sends a value under `tag` that the reader's leaf does not list."""
    ours = required_tag_values(writer, tag)
    theirs = tag_values(reader, str(tag)) if ours is not None and isinstance(reader, Object) else None
    return ours is not None and theirs is not None and set(ours).isdisjoint(theirs)


def branch_label(writer: Leaf, tag: str | None, reader: Shape, name: str | None = None) -> str:
    """Describes a branch by its tags (`type: "tool_call", status: "paused"`), or else its name or keys."""
    keys = {tag, *_tags_in(reader)}
    fields = (
        {key: writer.fields[key] for key in writer.required if key in keys}
        if isinstance(writer, Object)
        else {}
    )
    tags = {
        key: shape.values
        for key, field in fields.items()
        if isinstance(shape := field.schema.shape, Constants)
    }
    label = ", ".join(f"{key}: {' or '.join(map(show, values))}" for key, values in tags.items())
    held = ", ".join(map(show, writer.required or writer.fields)) if isinstance(writer, Object) else ""
    return label or name or writer.name or f"with {held or 'no name'}"


@lru_cache(maxsize=256)  # Each of thousands of missing branches is described against the same reader.
def _tags_in(shape: Shape) -> frozenset[str | None]:
    return frozenset(union.tag for union in unions_in(shape))


def unions_in(shape: Shape) -> Iterator[Union]:
    """Yields the shape if it is a union, and every union among its branches, each once."""
    seen, pending = set(), [shape]
    while pending:
        if isinstance(union := pending.pop(), Union) and union not in seen:
            seen.add(union)
            yield union
            pending += [branch.shape for branch in union.branches]
