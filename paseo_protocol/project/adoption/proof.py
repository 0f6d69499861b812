"""Proves that an adoption is right, with the gate's own comparison and none of the code that edits."""

from __future__ import annotations

from collections.abc import Iterator

from paseo_protocol.compat.change import Change, Policy
from paseo_protocol.compat.inclusion.comparison import Comparison
from paseo_protocol.compat.sides import Side
from paseo_protocol.files import InputError
from paseo_protocol.schema.history.releases import Releases
from paseo_protocol.schema.model.fingerprints import Fingerprints, use_label
from paseo_protocol.schema.model.protocol import Protocol
from paseo_protocol.schema.model.roots import Roots, find
from paseo_protocol.schema.model.schema import Schema
from paseo_protocol.schema.model.shapes import Array, Object, Shape, Union
from paseo_protocol.schema.values import pointer
from paseo_protocol.versions import NEXT, Version


def faults_of_adoption(
    before: Releases, after: Releases, theirs: Releases, version: Version, roots: Roots
) -> list[str]:
    """Lists where `after` differs from the input at `version`, or from `before` at other releases."""
    prints = Fingerprints(tells_openness=True)

    def meaning(protocol: Protocol) -> list[str]:
        return [
            prints.of(root) for chosen in (protocol, roots.of(protocol)) for root in chosen.roots.values()
        ]

    faults = view_differences(
        Side("theirs", theirs), Side("ours", after, version), Roots(None, roots.pointers), prints
    )
    is_insertion = any(other > version for other in before.versions)
    kept = [*before.versions, *([NEXT] if is_insertion else [])]
    faults += [f"the view at {v} would change" for v in kept if meaning(before.at(v)) != meaning(after.at(v))]
    comparison, pairs = Comparison(), paired_roots(after.reader, after.at(version), roots)
    if not all(comparison.root(writer, reader).has_no_gaps() for reader, writer in pairs):
        faults.append(f"the schemas as they stand might not read all that {version} writes")
    return faults


def paired_roots(ours: Protocol, theirs: Protocol, roots: Roots) -> list[tuple[Schema, Schema]]:
    """Returns each of our roots with theirs. A root that the settings name has the same name in the input."""
    if not any(roots.pointers.values()):
        if ours.roots.keys() != theirs.roots.keys() or ours.has_frames != theirs.has_frames:
            raise InputError(
                f"{theirs.bundle.root.place.file}: its roots are not those of the schemas; "
                "both or neither must define `AppFrame`, and likewise `DaemonFrame`"
            )
        return [(ours.roots[sender], theirs.roots[sender]) for sender in ours.roots]
    pairs = []
    for text in dict.fromkeys(text for texts in roots.pointers.values() for text in texts):
        our, their = find(ours.bundle, text), find(theirs.bundle, text)
        if our is None or their is None:
            lacking = (ours if our is None else theirs).bundle.root.place.file
            raise InputError(f"{lacking}: has no {text}, which the settings name as a root")
        pairs.append((Schema.of(our), Schema.of(their)))
    return pairs


def view_differences(theirs: Side, ours: Side, roots: Roots, prints: Fingerprints) -> list[str]:
    """Lists where two sides differ, by comparing them both ways with no leniency and no gates.

    `prints` must tell openness, because the comparison skips what has equal fingerprints.
    """
    change = Change(theirs, ours, Policy(roots), Comparison(lenient=False, prints=prints), gated=False)
    is_same_use = all(use_label(flow.written) == use_label(flow.read) for flow in change.flows)
    lines = [] if is_same_use else ["a frame: the roots differ in their default or their leniency"]
    for visit in change.visits:
        who = "the schemas" if visit.flow.writer == "new" else "the input"
        pair = visit.route.pair
        found = [f"may {gap.does}" for gap in (*pair.gaps, *pair.remarks)]
        if visit.route.counterpart and isinstance(pair.reader, type(pair.writer)):
            found += _unseen_in_frames(pair.writer, pair.reader)
        where = f"{'|'.join(visit.messages) or visit.flow.sender or 'a frame'} {pointer(visit.route.steps)}"
        lines += [f"{where}: only {who} {what}" for what in found]
    sent = [{(m.sender, m.type) for m in roots.of(side.writes()).messages} for side in (theirs, ours)]
    lines += [f"{name}: only one of them lists this message" for _, name in sorted(sent[0] ^ sent[1])]
    return list(dict.fromkeys(lines))


def _unseen_in_frames(one: Shape, other: Shape) -> Iterator[str]:
    """Yields the differences between two shapes that comparing their accepted frames would miss."""
    if isinstance(one, Object) and isinstance(other, Object):
        yield from (f"may declare {key!r}" for key in one.fields if key not in other.fields)
        if one.other_keys == "refused" != other.other_keys:
            yield "may refuse other keys"
        if one.undeclared > other.undeclared:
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
