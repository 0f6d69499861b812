"""Watches one agent, and on request takes a *look*: a snapshot, followed by every row up to that moment."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Literal, Protocol

from paseo_protocol import messages as m
from paseo_protocol.base import UnknownValue
from paseo_protocol.client.core.calls import Call
from paseo_protocol.client.core.errors import Disconnected, RequestFailed, RequestTimeout
from paseo_protocol.client.core.session import Session
from paseo_protocol.client.core.suspects import Suspicion
from paseo_protocol.client.core.timelines import Timelines, Watcher
from paseo_protocol.timeline import Changed, Cursor, Edit, Failed

FIRST_SILENCE, LONGEST_SILENCE = 1.0, 30.0
"""After this many seconds without news, a look checks that no event was lost. The time doubles."""


class Reader(Protocol):
    """What a lookout reports to."""

    def on_edits(self, edits: Sequence[Edit]) -> None:
        """Is called with edits that have been applied to the rows."""

    def on_event(self, event: m.AgentStreamEvent) -> None:
        """Is called with each of the agent's events that is not a row."""

    def on_snapshot(self, agent: m.AgentSnapshot) -> bool:
        """Is called with a look's snapshot, in order with the events. Returns whether it needs the rows."""

    def needs_older_rows(self, agent: m.AgentSnapshot) -> bool:
        """Returns whether the look should load another page of history."""

    def on_look(self, agent: m.AgentSnapshot) -> None:
        """Is called when a look is complete."""

    def on_gone(self) -> None:
        """Is called when the agent has been deleted."""

    def on_failure(self, error: Exception) -> None:
        """Is called when a look cannot be completed."""

    def outlasts_disconnection(self) -> bool:
        """Returns whether to wait without limit for the next connection."""


class Lookout:
    """Keeps an agent's timeline subscribed, and runs one look at a time.

    The snapshot is fetched only once the subscription is in force, so every later change comes as an event.
    """

    def __init__(self, session: Session, timelines: Timelines, agent_id: str, reader: Reader) -> None:
        self.replica = timelines.sync.replica(agent_id)
        self._session = session
        self._timelines = timelines
        self._agent_id = agent_id
        self._reader = reader
        self._watcher = Watcher(self._report, self._ended)
        self._stage: Literal["resting", "subscribing", "snapshot", "rows", "closed"] = "resting"
        self._call: Call | None = None
        self._suspicion = Suspicion()
        self._agent: m.AgentSnapshot | None = None
        self._older_asked_at: Cursor | None = None
        self._failure: str | None = None
        self._silence = FIRST_SILENCE
        self._deadline = math.inf

    def open(self) -> None:
        """Subscribes, and takes the first look."""
        self._timelines.watch(self._agent_id, self._watcher)
        self.look()

    def close(self) -> None:
        """Unsubscribes. The reader hears nothing more."""
        self._stage, self._deadline = "closed", math.inf
        self._drop_call()
        self._timelines.unwatch(self._agent_id, self._watcher)

    def look(self) -> None:
        """Begins a look, in place of any that is under way and so may be out of date."""
        if self._stage != "closed":
            self._drop_call()
            self._stage, self._older_asked_at = "subscribing", None
            self._restart_timer()
            self.advance()

    def look_at(self, time: float) -> None:
        """Arranges the next look for a time. Call it when a look is complete."""
        self._deadline = time
        self._session.host.wake_at(time)

    def disconnected(self) -> None:
        """Arranges a look for the next connection. A request in flight stays, for `suspects` to judge."""
        if self._call is None:
            self.look()

    def advance(self) -> None:
        """Takes the look's next step, if the timeline is ready for it."""
        if self._stage not in ("subscribing", "rows"):
            return
        sync = self._timelines.sync
        if not self._session.daemon or not sync.is_current(self._agent_id):
            return
        if self._stage == "subscribing" or self._agent is None:
            self._stage = "snapshot"
            request = m.FetchAgentRequest(request_id=self._session.new_id(), agent_id=self._agent_id)
            call = self._call = Call(
                request,
                lambda reply: self._fetched(call, reply),
                None,
                check=False,
                suspicion=self._suspicion,
            )
            self._session.start(call)
        elif not (self.replica.has_older and self._reader.needs_older_rows(self._agent)):
            self._stage, self._failure = "resting", None
            self._restart_timer()
            self._reader.on_look(self._agent)
        elif self._older_asked_at != self.replica.cursor:
            self._older_asked_at = self.replica.cursor
            self._timelines.run(sync.load_older(self._agent_id))

    def tick(self) -> None:
        """Looks after a silence, or gives up a look that makes no progress."""
        if self._stage != "resting":  # The page that the look waits for may be arriving slowly.
            self._deadline = max(self._deadline, self._session.last_progress() + self._session.timeout)
        if self._session.host.now() < self._deadline:
            self._session.host.wake_at(self._deadline)
        elif self._stage == "resting":
            self._silence = min(LONGEST_SILENCE, self._silence * 2)
            self.look()
        elif not self._session.daemon and self._reader.outlasts_disconnection():
            self._restart_timer()
        elif self._failure:
            self._reader.on_failure(RequestFailed("fetch_agent_timeline_request", self._failure))
        else:
            kind = "fetch_agent_request" if self._call else "fetch_agent_timeline_request"
            self._reader.on_failure(RequestTimeout(kind, self._session.timeout, was_sent=True))

    def _fetched(self, call: Call, reply: Any) -> None:
        if call is not self._call:
            return
        self._call = None
        if isinstance(reply, Disconnected):
            self.look()
        elif isinstance(reply, Exception):
            self._reader.on_failure(reply)
        elif reply.payload.agent is None:
            self._reader.on_gone()
        else:
            agent = reply.payload.agent
            if isinstance(agent.status, UnknownValue) and agent.active_turn:
                # Whatever a newer daemon calls the state, the turn in it is not over.
                agent = agent.model_copy(update={"status": "running"})
            self._stage, self._agent = "rows", agent
            if self._reader.on_snapshot(agent):
                self._timelines.run(self._timelines.sync.refresh(self._agent_id))
            self.advance()

    def _report(self, effect: Any) -> None:
        if self._stage == "closed":
            return
        if type(effect) is Changed:
            self._silence = FIRST_SILENCE
            self._restart_timer()
            self._reader.on_edits(effect.edits)
        elif type(effect) is m.AgentStreamPayload:
            self._reader.on_event(effect.event)
        elif type(effect) is Failed:
            self._failure = effect.reason
            if effect.retry_at is None and self._older_asked_at and self._stage == "rows":
                self._reader.on_failure(RequestFailed("fetch_agent_timeline_request", effect.reason))

    def _ended(self, error: Exception | None) -> None:
        if self._stage == "closed":
            return
        if error is None or (isinstance(error, RequestFailed) and "not found" in error.reason.lower()):
            self._reader.on_gone()
        else:
            self._reader.on_failure(error)

    def _restart_timer(self) -> None:
        seconds = self._silence if self._stage == "resting" else self._session.timeout
        self._deadline = self._session.host.now() + seconds
        self._session.host.wake_at(self._deadline)

    def _drop_call(self) -> None:
        call, self._call = self._call, None
        if call:
            self._session.forget(call)
