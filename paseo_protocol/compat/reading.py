"""Works out whether a frame parses, what is ignored in it, and which gates it needs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from paseo_protocol.schema.annotations import ABSENT, Annotations, Sender
from paseo_protocol.schema.model.declarations import Undeclared
from paseo_protocol.schema.model.schema import Schema
from paseo_protocol.schema.model.shapes import Array, Object, Shape, Union
from paseo_protocol.schema.model.validation import STRICT, Fault, Validator
from paseo_protocol.schema.values import Json, Steps, identity

ANY_INDEX = "*"


class Unread(NamedTuple):
    """A part of a frame that parses, but that means nothing to the reader."""

    steps: Steps
    is_open: bool
    """True if the key is in an open record, where it may be the sender's own data."""


@dataclass(frozen=True)
class _Remembering(Validator):
    """Checks each object once for each shape, because the releases share most of their shapes."""

    faults: dict[tuple[Shape, int], Fault | None] = field(default_factory=dict, compare=False)

    def fault_in(self, shape: Shape, value: Json) -> Fault | None:
        if not isinstance(value, dict):
            return super().fault_in(shape, value)
        if (key := (shape, id(value))) not in self.faults:
            self.faults[key] = super().fault_in(shape, value)
        return self.faults[key]


class Reading:
    """Reads one frame by the root schemas of any number of releases, as their own readers would."""

    def __init__(self, frame: Json) -> None:
        self._frame = frame
        self._reader = _Remembering(lenient=True, refine=True)
        self._unread_in: dict[tuple[Shape, int], list[Unread]] = {}

    def fault(self, root: Schema) -> Fault | None:
        """Returns why the root refuses the frame, or None if it accepts it."""
        return self._reader.fault(root, self._frame)

    def unread(self, root: Schema) -> list[Unread]:
        """Lists the parts that the root ignores in a frame that it accepts."""
        return self._unread(root, self._frame)

    def gates(self, root: Schema, sender: Sender) -> list[tuple[str, Steps]]:
        """Lists the gates that the frame is behind, each with the place that needs it."""
        return list(dict.fromkeys(self._gates(root, self._frame, sender, ())))

    def _unread(self, schema: Schema, value: Json) -> list[Unread]:
        shape = schema.written_shape
        if schema.lenient and self._reader.fault_in(shape, value):
            return [Unread((), is_open=False)]
        if not isinstance(value, dict | list):
            return []
        if (key := (shape, id(value))) not in self._unread_in:
            self._unread_in[key] = list(dict.fromkeys(self._unread_inside(shape, value)))
        unread = self._unread_in[key]
        if unread and any("x-declares" in part for part in schema.fragments):
            # A capability or a feature is named for the reader's sake, so it is never the sender's own data.
            return [part._replace(is_open=False) for part in unread]
        return unread

    def _unread_inside(self, shape: Shape, value: Json) -> Iterator[Unread]:
        if isinstance(shape, Union):
            # No branch fits if this is a payload under `x-refine` with a tag that the release does not know.
            options = (self._unread(branch, value) for branch in self._branches(shape, value))
            yield from min(options, key=len, default=[Unread((), is_open=False)])
            return
        if isinstance(shape, Object) and isinstance(value, dict):
            is_open = shape.undeclared is not Undeclared.NONE
            yield from (Unread((key,), is_open) for key in value if not shape.sends(key))
        for step, schema, member in _members(shape, value):
            yield from (Unread((step, *steps), is_open) for steps, is_open in self._unread(schema, member))

    def _branches(self, union: Union, value: Json) -> list[Schema]:
        return [each for each in union.branches_that_may_accept(value) if self._reader.accepts(each, value)]

    def _gates(self, schema: Schema, value: Json, sender: Sender, at: Steps) -> Iterator[tuple[str, Steps]]:
        notes, shape = schema.annotations, schema.written_shape
        for each in (notes, notes.of_value(value)) if "x-values" in notes.written else (notes,):
            if each.fallback is ABSENT or identity(each.fallback) != identity(value):
                yield from ((gate, at) for gate in each.gates(sender))
        for entry in notes.gated_history:
            if "schema" in entry and not STRICT.accepts(Schema([entry["schema"]], schema.place), value):
                yield entry["gate"], at
        if isinstance(shape, Union):
            branches = self._branches(shape, value)
            fullest = min(branches, key=lambda branch: len(self._unread(branch, value)), default=None)
            yield from self._gates(fullest, value, sender, at) if fullest else ()
        if isinstance(shape, Object) and isinstance(value, dict):
            for key, (held, _) in shape.fields.items():
                if key not in value:
                    yield from ((gate, (*at, key)) for gate in _gates_to_omit(held.annotations))
        for step, held, member in _members(shape, value):
            yield from self._gates(held, member, sender, (*at, step))


def _gates_to_omit(notes: Annotations) -> list[str]:
    """Returns the gates without which a peer still requires this field."""
    return [entry["gate"] for entry in notes.gated_history if entry.get("required")]


def _members(shape: Shape, value: Json) -> Iterator[tuple[str, Schema, Json]]:
    if isinstance(shape, Object) and isinstance(value, dict):
        yield from ((key, schema, member) for key, member in value.items() for schema in shape.members(key))
    elif isinstance(shape, Array) and isinstance(value, list):
        yield from ((ANY_INDEX, shape.item(index), item) for index, item in enumerate(value))
