"""Keeps the replica cache of one host (T12), so that the next start can draw before it connects."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, datetime

from paseo_protocol import messages as m
from paseo_protocol.app.context import Context
from paseo_protocol.app.storage import CACHES
from paseo_protocol.timeline import Replica, Row
from paseo_protocol.timeline.cache_text import ROW_LIMIT, Cached, read_host, with_host


class Cache:
    """Stores the agent that was last on screen, with its workspace and its last rows."""

    def __init__(self, context: Context, host_id: str) -> None:
        self._context = context
        self._host_id = host_id
        text = context.storage.texts.get(CACHES + host_id)
        self.cached = read_host(text, host_id) if text else None

    def rows_of(self, agent_id: str) -> Sequence[Row]:
        """Returns the cached rows of an agent, if it is the one in the cache."""
        return self.cached.rows if self.cached and getattr(self.cached.agent, "id", None) == agent_id else ()

    def save(self, agent: m.AgentSnapshot, workspace: m.WorkspaceDescriptor | None, replica: Replica) -> None:
        """Stores an agent and its last rows, unless they are stored already."""
        rows, cursor = [*replica.rows[-ROW_LIMIT:]], replica.cursor
        if cursor and cursor.retained_ranges:  # The cache cannot mark a gap.
            rows = [row for row in rows if row.seq is None or row.seq >= cursor.start_seq]
        cached = Cached(datetime.fromtimestamp(self._context.clock(), UTC), agent, rows, workspace)
        if self.cached is None or cached[1:] != self.cached[1:]:
            self.cached = cached
            self._context.storage.write_text(CACHES + self._host_id, with_host("", self._host_id, cached))

    def clear(self) -> None:
        """Removes what is stored."""
        self.cached = None
        self._context.storage.write_text(CACHES + self._host_id, None)
