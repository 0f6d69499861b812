"""Collects the updates of one turn of the event loop, and hands them to the view as one batch."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from typing import Any, Literal, TypeAlias

Json: TypeAlias = dict[str, Any]
Kind: TypeAlias = Literal[
    "hosts",
    "projects",
    "workspaces",
    "agents",
    "rows",
    "timeline",
    "unsent",
    "attention",
    "diff",
    "terminals",
    "terminal",
    "store",
    "result",
    "failure",
]


class Updates:
    """Collects updates, and passes them to `emit` at the end of the event loop's turn."""

    def __init__(self, emit: Callable[[list[Json]], None]) -> None:
        self._emit = emit
        self._batch: list[Json] = []
        self._outcomes: list[Json] = []
        self._publishers: dict[Callable[[], None], None] = {}
        self._is_scheduled = False

    def add(self, kind: Kind, **fields: Any) -> None:
        """Adds an update. A command's outcome comes last in its batch, after all that the command changed."""
        (self._outcomes if kind in ("result", "failure") else self._batch).append({"type": kind, **fields})
        self._schedule()

    def add_edits(self, timeline: Json, edits: list[Json]) -> None:
        """Adds edits to a timeline's rows. Those that follow each other share one update."""
        if self._batch and self._batch[-1]["type"] == "rows" and self._batch[-1]["timeline"] is timeline:
            self._batch[-1]["edits"] += edits
        else:
            self.add("rows", timeline=timeline, edits=edits)

    def soon(self, publish: Callable[[], None]) -> None:
        """Calls `publish` once before the batch leaves, however often its state changes until then."""
        self._publishers[publish] = None
        self._schedule()

    def _schedule(self) -> None:
        if not self._is_scheduled:
            self._is_scheduled = True
            asyncio.get_running_loop().call_soon(self._flush)

    def _flush(self) -> None:
        try:
            while self._publishers:
                publish = next(iter(self._publishers))
                del self._publishers[publish]
                publish()
        finally:
            batch, self._batch, self._outcomes = self._batch + self._outcomes, [], []
            self._is_scheduled = False
            if batch:
                self._emit(batch)
