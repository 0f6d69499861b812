"""Which branch of a reader is a version of a writer's branch, where several would take its values.

Names play no part in whether a frame parses. They only say which branch was meant to take it.
"""

from __future__ import annotations

from functools import lru_cache

from paseo_protocol.compat.inclusion.graph import Reader
from paseo_protocol.compat.inclusion.unions import sure_tags
from paseo_protocol.schema.shapes import Anything, Leaf, Object, Shape, Union, leaves, tag_values


def is_namesake(writer: Leaf, other: Leaf, tag: str | None) -> bool:
    """For a branch that the writer's tag does not rule out: whether it has that tag, or the same name."""
    if tag is not None and sure_tags(writer, tag) is not None and tag_values(other, tag):
        return True
    return writer.name is not None and writer.name == other.name


def is_spoken_for(writer: Leaf, other: Leaf, within: Union | None) -> bool:
    """Whether the reader's branch is a version of another branch of the writer's union."""
    if within is None:
        return False
    if isinstance(other, Anything):
        return any(isinstance(leaf, Anything) for leaf in leaves(within))
    return other.name != writer.name and other.name in _names(within)


def takes_blindly(writer: Leaf, other: Leaf) -> bool:
    """Whether it requires nothing, and so would take the writer's object without reading all of it."""
    if isinstance(writer, Object) and isinstance(other, Object):
        return not other.required and not other.fields.keys() >= writer.fields.keys()
    return isinstance(other, Anything)


def are_unrelated(writer: Leaf, other: Reader) -> bool:
    """Whether they are objects of different names, and neither has a key that the other requires."""
    if not (isinstance(writer, Object) and isinstance(other, Object)) or writer.name in (None, other.name):
        return False
    shared = writer.fields.keys() & other.fields.keys()
    return bool(other.required) and shared.isdisjoint({*writer.required, *other.required})


def types_in_common(writer: Leaf, other: Leaf) -> int:
    """How many named types the fields of both hold. It tells apart envelopes that have the same keys."""
    return len(_names_held(writer) & _names_held(other))


@lru_cache(maxsize=1024)
def _names_held(leaf: Leaf) -> frozenset[str]:
    fields = leaf.fields.values() if isinstance(leaf, Object) else ()
    return frozenset(name for field in fields for name in _names(field.schema.shape))


@lru_cache(maxsize=1024)
def _names(shape: Shape) -> frozenset[str]:
    return frozenset(leaf.name for leaf in leaves(shape) if leaf.name is not None)
