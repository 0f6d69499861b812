"""Turns a timeline's rows and edits into lines to print, so that nothing is printed twice. It does no I/O."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from paseo_protocol import messages as m
from paseo_protocol.cli.ctl.lines import Line, as_log
from paseo_protocol.timeline import Appended, Edit, Inserted, Row, Updated
from paseo_protocol.timeline.shown import ShownRows, Unshown


class Piece(NamedTuple):
    """Something to print. A piece with the same `source` as the one before it continues that one's line."""

    item: m.TimelineItem
    line: Line
    source: object | None
    new: Unshown
    timestamp: str


class Transcript:
    """Formats the rows and text that have not been printed yet, with one command's `wording`."""

    def __init__(self, wording: Callable[[m.TimelineItem], Line]) -> None:
        self._wording = wording
        self._shown = ShownRows(fingerprint=as_log, appearance=wording)

    def add(self, row: Row, *, may_grow: bool = True) -> Piece | None:
        """Returns what to print for a row, if anything."""
        return self._piece(self._shown.add(row, may_grow=may_grow), row.timestamp)

    def apply(self, edit: Edit) -> Piece | None:
        """Returns what to print for an edit, if anything. For `Cleared`, call `rewrite` instead."""
        if isinstance(edit, Appended):
            return self._piece(self._shown.apply(edit), edit.timestamp)
        return self.add(edit.row) if isinstance(edit, Inserted | Updated) else None

    def rewrite(self, rows: Sequence[Row]) -> list[Piece]:
        """Takes the whole history of a new epoch, and returns what has not been printed of it."""
        self._shown.rewrite()
        return [piece for row in rows if (piece := self.add(row, may_grow=row is rows[-1]))]

    def move_on(self) -> None:
        """Treats every later row as new, even if it repeats rows that were rewound."""
        self._shown.stop_matching()

    def _piece(self, new: Unshown | None, timestamp: str) -> Piece | None:
        if new is None:
            return None
        line, source = self._wording(new.item), None
        if new.text is not None:
            line, source = Line(line.tag, new.text), None if new.starts_over else new.message
        return Piece(new.item, line, source, new, timestamp)
