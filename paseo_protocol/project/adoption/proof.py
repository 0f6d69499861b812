"""Proves that two protocols say the same, with the engine of the gate and nothing of the editing."""

from __future__ import annotations

from collections.abc import Iterator

from paseo_protocol.compat.change import Change, Policy
from paseo_protocol.compat.inclusion.comparison import Comparison
from paseo_protocol.compat.sides import Side
from paseo_protocol.schema.model.fingerprints import Fingerprints, use_label
from paseo_protocol.schema.model.roots import Roots
from paseo_protocol.schema.model.schema import Schema
from paseo_protocol.schema.model.shapes import Array, Object, Shape, Union
from paseo_protocol.schema.values import pointer


def view_differences(theirs: Side, ours: Side, roots: Roots, prints: Fingerprints) -> list[str]:
    """Lists where two sides differ, by comparing them both ways with no leniency and no gates.

    `prints` must tell openness, because the comparison skips what has equal fingerprints.
    """
    change = Change(theirs, ours, Policy(roots), Comparison(lenient=False, prints=prints), gated=False)
    lines = []
    for visit in change.visits:
        who = "the schemas" if visit.flow.writer == "new" else "the input"
        pair = visit.route.pair
        found = [f"may {gap.does}" for gap in (*pair.gaps, *pair.remarks)]
        if visit.route.counterpart and isinstance(pair.reader, type(pair.writer)):
            found += _unseen_in_frames(pair.writer, pair.reader)
        where = f"{'|'.join(visit.messages) or visit.flow.sender or 'a frame'} {pointer(visit.route.steps)}"
        lines += [f"{where}: only {who} {what}" for what in found]
    return list(dict.fromkeys(lines))


def _unseen_in_frames(one: Shape, other: Shape) -> Iterator[str]:
    """Yields the differences that the frames which `one` writes would not reveal."""
    if isinstance(one, Object) and isinstance(other, Object):
        yield from (f"may declare {key!r}" for key in one.fields if key not in other.fields)
        if one.other_keys == "refused" != other.other_keys:
            yield "may refuse other keys"
        if one.allows > other.allows:
            yield "may send other keys"
    ours, theirs = _members(one), _members(other)
    for key, schema in ours.items():
        if key in theirs and use_label(schema) != use_label(theirs[key]):
            yield f"may have this default or leniency at {key!r}: {use_label(schema)}"
    if _has_lenient_branch(one) and not _has_lenient_branch(other):
        yield "may have a lenient branch"


def _has_lenient_branch(shape: Shape) -> bool:
    branches = shape.branches if isinstance(shape, Union) else ()
    return any(branch.lenient or _has_lenient_branch(branch.shape) for branch in branches)


def _members(shape: Shape) -> dict[str, Schema]:
    match shape:
        case Object():
            return {key: field.schema for key, field in shape.fields.items()} | {"*": shape.rest}
        case Array():
            return {str(index): item for index, item in enumerate(shape.prefix)} | {"*": shape.items}
    return {}
