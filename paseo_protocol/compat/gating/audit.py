"""Reports the faults of gates that need no comparison: undeclared names, and patterns that match nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from itertools import chain

from paseo_protocol.compat.change import Policy
from paseo_protocol.compat.gating.declared import why_undeclared
from paseo_protocol.compat.inclusion.branch_matching import branch_names
from paseo_protocol.compat.inclusion.unions import unions_in, written_leaves
from paseo_protocol.compat.sides import Side
from paseo_protocol.files import did_you_mean
from paseo_protocol.gate_settings import GateSetting
from paseo_protocol.report import catalogue
from paseo_protocol.report.findings import Finding
from paseo_protocol.schema.annotations import SENDERS, value_key
from paseo_protocol.schema.model.protocol import Protocol, tagged_branches
from paseo_protocol.schema.model.shapes import Array, Constants, Object, Shape
from paseo_protocol.schema.values import pointer, show
from paseo_protocol.settings import advice_on_misplaced_setting

_DECLARE = (
    "Correct the name, or declare it: as a key of the `features` object that the daemon sends, of the "
    "`capabilities` object that the app sends, or of an object marked `x-declares`."
)


def audit_settings(
    new: Side, policy: Policy, older: Callable[[], Iterable[Side]] = tuple
) -> Iterator[Finding]:
    """Yields a finding for each fault under `[gates]`.

    A pattern may name a field that has been removed, so one that `new` lacks is looked for in the `older`.
    """
    protocol = policy.roots.of(new.reads)
    for setting in policy.gates:
        at, senders = (setting.file, setting.line), [setting.sender] if setting.sender else SENDERS
        subject = f"Under [gates], {show(setting.pattern)}"
        if setting.gate is not None and (fault := why_undeclared(setting.gate, senders, new.gates_declared)):
            summary = _sentence(f"{subject} protects nothing: {fault}")
            fix = advice_on_misplaced_setting(setting.pattern) or _DECLARE
            yield catalogue.GATE_UNDECLARED.finding(summary, *at, fix=fix)
        for request in setting.follows:
            if request not in (types := {message.type for message in protocol.messages}):
                summary = f"{subject} follows {request!r}, which is no message{did_you_mean(request, types)}"
                yield catalogue.GATE_INEFFECTIVE.finding(_sentence(summary), *at)
        missing = _missing(setting, protocol)
        if missing and all(_missing(setting, policy.roots.of(old.reads)) for old in older()):
            yield catalogue.GATE_UNUSED.finding(_sentence(f"{subject} matches nothing: {missing}"), *at)


def _sentence(text: str) -> str:
    return text if text.endswith("?") else f"{text}."


def _missing(setting: GateSetting, protocol: Protocol) -> str | None:
    """Says which part of the pattern names nothing in the protocol, or returns None if all of it does."""
    if setting.address is not None:
        starts = _types(setting.address, protocol)
        first = setting.address.partition(".")[0]
        fault = f"there is no type {first!r}{did_you_mean(first, protocol.definitions)}"
    else:
        starts = _frames(setting, protocol)
        types = {message.type for message in protocol.messages}
        fault = f"there is no message {setting.messages!r}{did_you_mean(setting.messages, types)}"
    faults = [_missing_below(shape, steps, setting) for shape, steps in starts]
    if None in faults:
        return None
    return max(filter(None, faults), default=(0, fault), key=lambda found: (-found[0], found[1][-1] == "?"))[
        1
    ]


def _types(address: str, protocol: Protocol) -> Iterator[tuple[Shape, list[str]]]:
    """Yields each definition that the address starts with, and the fields after it. Names may hold dots."""
    parts = address.split(".")
    for name, schema in protocol.definitions.items():
        length = name.count(".") + 1
        if fnmatchcase(name, ".".join(parts[:length])):
            yield schema.written_shape, parts[length:]


def _frames(setting: GateSetting, protocol: Protocol) -> Iterator[tuple[Shape, list[str]]]:
    """Yields each message that the pattern names, and the steps of its pointer within that message."""
    steps = (setting.pointer or "").split("/")[1:]
    for message in protocol.messages:
        if fnmatchcase(message.type, setting.messages):
            is_inside = message.envelope is not None and steps[:1] == [message.envelope.key]
            if is_inside or message.envelope is None:
                yield message.schema.written_shape, steps[1:] if is_inside else steps
            else:
                yield message.envelope.schema.written_shape, steps
    # Where frames have no tag, findings name a root, a branch or a definition in place of a message type.
    for root in protocol.roots.values():
        branches = branch_names(root.written_shape).values()
        names = chain([""], branches, protocol.definitions, (m.type for m in protocol.messages if not steps))
        if any(fnmatchcase(name, setting.messages) for name in names):
            yield root.written_shape, steps
    for name, schema in protocol.definitions.items():
        if fnmatchcase(name, setting.messages):
            yield schema.written_shape, steps


def _missing_below(start: Shape, steps: list[str], setting: GateSetting) -> tuple[int, str] | None:
    """Follows the steps. Returns how many were left when one led nowhere, and what was missing."""
    by_type = setting.address is not None
    shapes = _with_items({start}) if by_type else {start}
    for index, step in enumerate(steps):
        members = [member for shape in shapes for member in _members(shape, escaped=not by_type)]
        shapes = {shape for key, shape in members if key is None or fnmatchcase(key, step)}
        if "*" in step and shapes and any(key is not None for key, _ in members):
            return None  # A `*` may stand for any number of steps.
        if not shapes:
            keys = {key for key, _ in members if key}
            if by_type and any(key.startswith(f"{step}.") for key in keys):
                return None  # The field's own name holds a dot.
            return len(steps) - index, f"there is no field {step!r}{did_you_mean(step, keys)}"
        shapes = _with_items(shapes) if by_type else shapes
    values = {value for shape in shapes for value in _values(shape)}
    unknown = [value for value in setting.values if value not in values]
    return (0, f"there is no value {unknown[0]!r}{did_you_mean(unknown[0], values)}") if unknown else None


def _members(shape: Shape, *, escaped: bool) -> Iterator[tuple[str | None, Shape]]:
    """Yields what lies one step into a shape. The key is None for an array's item or a map's entry."""
    for leaf in written_leaves(shape):
        if isinstance(leaf, Object):
            for key, field in leaf.fields.items():
                yield pointer([key])[1:] if escaped else key, field.schema.written_shape
            entries = [schema for _, schema in leaf.keyed] + [leaf.rest] * (leaf.other_keys == "entries")
            yield from ((None, schema.written_shape) for schema in entries)
        elif isinstance(leaf, Array) and escaped:
            yield from ((None, schema.written_shape) for schema in (*leaf.prefix, leaf.items))


def _with_items(shapes: set[Shape]) -> set[Shape]:
    """Adds the items of arrays and the entries of maps, which have the address of their container."""
    found, pending = set(shapes), list(shapes)
    while pending:
        fresh = {shape for key, shape in _members(pending.pop(), escaped=True) if key is None} - found
        found |= fresh
        pending += fresh
    return found


def _values(shape: Shape) -> Iterator[str]:
    for leaf in written_leaves(shape):
        yield from map(value_key, leaf.values) if isinstance(leaf, Constants) else ()
    yield from (name for union in unions_in(shape) for name, _, _ in tagged_branches(union))
