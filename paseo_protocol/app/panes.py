"""Decides which of a host's timelines are followed, and which are kept in memory."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from paseo_protocol import messages as m
from paseo_protocol.app.connection import HostConnection
from paseo_protocol.app.context import Context
from paseo_protocol.app.pane import Pane, Ref
from paseo_protocol.client.core.features import Daemon
from paseo_protocol.client.core.pushes import PushOrder
from paseo_protocol.client.core.session import Part
from paseo_protocol.timeline import Row

KEPT = 8
"""How many timelines stay in memory after they have left the screen."""


class Panes(Part):
    """The timelines of one host. `cached_rows` gives what to draw of an agent before its first page."""

    def __init__(
        self,
        context: Context,
        connection: HostConnection,
        cached_rows: Callable[[str], Sequence[Row]],
        notify: Callable[[Pane, Any], None],
    ) -> None:
        self.shown: list[Ref] = []
        self._context = context
        self._connection = connection
        self._cached_rows = cached_rows
        self._notify = notify
        self._panes: dict[Ref, Pane] = {}
        """The timelines in memory. The one that was on screen longest ago comes first."""
        self._with_subagents: set[Pane] = set()
        self._pushes = PushOrder()
        connection.session.parts.append(self)

    @property
    def focused(self) -> Pane | None:
        """The first agent's timeline on screen."""
        return next((self._panes[ref] for ref in self.shown if ref.subagent is None), None)

    def get(self, ref: Ref) -> Pane:
        """Returns a timeline, and makes it if it is not in memory."""
        if ref not in self._panes:
            pane = self._panes[ref] = Pane(self._context.updates, self._connection, ref, self._notify)
            if rows := self._cached_rows(pane.key):
                pane.run(pane.sync.paint(pane.key, rows))
        return self._panes[ref]

    def show(self, refs: list[Ref]) -> None:
        """Replaces the set of timelines on screen."""
        for ref in self.shown:
            if ref not in refs:
                pane = self._panes[ref] = self._panes.pop(ref)
                pane.is_shown = False
        self.shown = refs
        hidden = [ref for ref in self._panes if ref not in refs]
        for ref in {*hidden[:-KEPT], *(ref for ref in hidden if self._panes[ref].has_ended)}:
            self._panes.pop(ref).close()
        for pane in map(self.get, refs):
            if not pane.is_shown:
                pane.return_to_latest()
                pane.show()
        self.subscribe()

    def subscribe(self) -> None:
        """Tells the timeline engines what is on screen. They keep the rest for a grace period (T7.3)."""
        client, now = self._connection.client, self._connection.session.host.now()
        shown = [pane for ref in self.shown if not (pane := self._panes[ref]).has_ended]
        for timelines in (client.agent_timelines, client.subagent_timelines):
            keys = [pane.key for pane in shown if pane.timelines is timelines]
            timelines.run(timelines.sync.set_foreground(self._context.is_foreground, now))
            timelines.run(timelines.sync.show(self, keys, now))
        seen = set(shown if self._context.is_foreground else ())
        for pane in self._with_subagents - seen:
            self._connection.end_job(pane)
        for pane in seen - self._with_subagents:
            self._connection.keep_job(pane, pane.follow_subagents)
        self._with_subagents = seen
        self.touch()

    def refresh(self) -> None:
        """Fetches the latest page of each timeline on screen, except where the reader has jumped."""
        for pane in map(self.get, self.shown):
            if pane.sync.is_streamed(pane.key) and not pane.sync.has_jumped(pane.key):
                pane.run(pane.sync.refresh(pane.key))

    def touch(self) -> None:
        """Schedules an update of each timeline's state in the view."""
        for pane in self._panes.values():
            pane.touch()

    def connected(self, daemon: Daemon) -> None:
        """Gives the timelines that had failed for good another try."""
        self._pushes = PushOrder()
        self._panes = {ref: pane for ref, pane in self._panes.items() if not pane.has_ended}
        for ref in self.shown:
            self.get(ref)
        self.show(self.shown)

    def received(self, message: Any) -> None:
        """Passes an agent's snapshot to the engine, in order with the events of its turns."""
        if type(message) is m.AgentUpdate and type(change := message.payload) is m.AgentUpsert:
            if type(change.agent) is m.AgentSnapshot and self._pushes.admits(change.agent):
                timelines = self._connection.client.agent_timelines
                timelines.run(timelines.sync.snapshot(change.agent))
        elif type(message) in (m.FetchAgentTimelineResponse, m.AgentProviderSubagentsTimelineGetResponse):
            self.touch()

    def tick(self) -> None:
        """Updates the timelines' states, since a grace period may have ended."""
        self.touch()
