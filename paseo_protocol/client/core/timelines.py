"""Runs the timeline engine on a session: it sends the engine's requests, and passes on its reports."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from paseo_protocol import messages as m
from paseo_protocol.base import Unknown
from paseo_protocol.client.core.calls import Call
from paseo_protocol.client.core.errors import RequestFailed, Unsupported
from paseo_protocol.client.core.features import Daemon
from paseo_protocol.client.core.listeners import Listener
from paseo_protocol.client.core.paging import Paging
from paseo_protocol.client.core.session import Part, Session
from paseo_protocol.client.core.subscriptions import Subscriptions
from paseo_protocol.client.core.suspects import Suspicion, is_given_up
from paseo_protocol.client.core.unfit_rows import placed, with_live_row
from paseo_protocol.timeline import Effect, Failed, Send, Sync, WakeAt
from paseo_protocol.timeline.membership import GRACE
from paseo_protocol.wire import Unfit

_GONE = re.compile(r"not found|unknown (sub)?agent", re.IGNORECASE)


class Watcher(NamedTuple):
    """The callbacks of one reader of a timeline."""

    report: Callable[[Any], None]
    """Is called with the engine's effects for the agent, and with the agent's events that are not rows."""
    ended: Callable[[Exception | None], None]


def _may_be_row_or_end(payload: m.AgentStreamPayload) -> bool:
    """Returns whether an event cannot be read, and looks like a row or like the end of a turn."""
    if not isinstance(event := payload.event, Unknown):
        return False
    return payload.seq is not None or str(event.raw.get("type")).startswith("turn_")


class Timelines(Part):
    """Keeps the timelines of all watched agents current, with one engine and one subscription.

    With `for_screen`, the engine jumps to the latest page after a long absence, and has a grace period. The
    caller then uses `attach` in place of `watch`, and tells `sync` itself what is shown.
    """

    def __init__(self, session: Session, subscriptions: Subscriptions, *, for_screen: bool = False) -> None:
        self.sync = Sync(gapless=not for_screen, grace=GRACE if for_screen else 0, new_id=session.new_id)
        self._session = session
        self._subscriptions = subscriptions
        self._watchers: dict[str, list[Watcher]] = {}
        self._listener: Listener | None = None
        self._wakes: set[float] = set()
        self._paging: defaultdict[str, defaultdict[object, Paging]] = defaultdict(lambda: defaultdict(Paging))
        """The sizes of pages, by agent and direction."""
        self._subscription_suspicion = Suspicion()
        session.parts.append(self)

    def watch(self, key: str, watcher: Watcher) -> None:
        """Starts reporting an agent's timeline to a watcher. `key` is the agent's id, or a `subagent_key`."""
        self._session.require_open()
        self.attach(key, watcher)
        self.run(self.sync.show(self, self._watchers, self._session.host.now()))

    def attach(self, key: str, watcher: Watcher) -> None:
        """Adds a watcher without asking the daemon for anything."""
        self._watchers.setdefault(key, []).append(watcher)

    def unwatch(self, key: str, watcher: Watcher, error: Exception | None = None) -> None:
        """Ends a watcher, and drops the timeline if nobody else watches it."""
        if watcher in self._watchers.get(key, ()):
            self._watchers[key] = [other for other in self._watchers[key] if other is not watcher]
            if not self._watchers[key]:
                del self._watchers[key]
                self._paging.pop(key, None)
                self.run(self.sync.forget(key))
            watcher.ended(error)

    def last_progress(self) -> float:
        """Returns when a large frame, which may be a page, was last seen to be arriving."""
        return self._session.last_progress()

    def connected(self, daemon: Daemon) -> None:
        """Tells the engine that it can subscribe and fetch."""
        # If the daemon broadcasts, `Subscriptions` acknowledges locally, so the engine is always selective.
        self.run(self.sync.connected(selective=True))

    def disconnected(self) -> None:
        """Tells the engine that its subscription and its requests are gone."""
        self._listener = None
        self.run(self.sync.disconnected())

    def received(self, message: Any) -> None:
        """Notices that an agent was rewound or deleted. Rows come through `deliver` instead."""
        kind = type(message)
        # A legacy socket is not told of a rewrite that it asked for itself.
        if kind is m.AgentRewindResponse and message.payload.agent_id in self._watchers:
            self.run(self.sync.refresh(message.payload.agent_id))
        elif kind is m.AgentDeleted:
            self._end(message.payload.agent_id, None)

    def tick(self) -> None:
        """Runs the engine's timers that are due, and asks for the next tick."""
        now = self._session.host.now()
        self._wakes = {time for time in self._wakes if time > now}
        self.run(self.sync.tick(now))
        if self._wakes:
            self._session.host.wake_at(min(self._wakes))

    def end(self, error: Exception | None) -> None:
        """Ends every watcher."""
        for key in list(self._watchers):
            self._end(key, error)

    def run(self, effects: Iterable[Effect]) -> None:
        """Carries out the effects that the engine returned."""
        sends = []
        for effect in effects:
            if type(effect) is Send:
                sends.append(effect.request)  # Last, since an answer can come at once.
            elif type(effect) is WakeAt:
                self._wakes.add(effect.time)
                self._session.host.wake_at(effect.time)
            elif type(effect) is Failed and effect.agent_id is None:
                for watcher in chain(*self._watchers.values()):
                    watcher.report(effect)
            else:
                for watcher in self._watchers.get(effect.agent_id or "", ()):  # type: ignore[union-attr]
                    watcher.report(effect)
        for request in sends:
            if isinstance(request, m.FetchAgentTimelineRequest):
                self._fetch(request)
            else:
                self._subscribe(request)

    def subscription(self, request: m.AgentTimelineSetSubscriptionRequest) -> Any:
        """Returns the request to send for the engine's subscription. Subagents need another."""
        return request

    def page_request(self, request: m.FetchAgentTimelineRequest) -> Any:
        """Returns the request to send for the engine's fetch. Subagents need another."""
        return request

    def as_page(self, request: m.FetchAgentTimelineRequest, reply: Any) -> m.FetchAgentTimelineResponse:
        """Returns a reply in the form that the engine reads. Subagents need a translation."""
        page: m.FetchAgentTimelineResponse = reply
        if not any(isinstance(entry, Unfit) for entry in page.payload.entries):
            return page
        entries = placed(page.payload.entries, page.payload.start_cursor, page.payload.end_cursor)
        return page.model_copy(update={"payload": page.payload.model_copy(update={"entries": entries})})

    def deliver(self, message: Any) -> None:
        """Gives a pushed message to the engine, and passes events that are not rows to the watchers."""
        if type(message) is m.AgentStream and type(message.payload.event) is not m.TimelineEvent:
            message = with_live_row(message)
        self.run(self.sync.receive(message, self._session.host.now()))
        if type(message) is m.AgentStream and type(event := message.payload.event) is not m.TimelineEvent:
            key = message.payload.agent_id
            for watcher in self._watchers.get(key, ()):
                watcher.report(message.payload)
            # No later row reveals that a turn's last row was lost, so fetch the tail when the turn ends.
            # An event that cannot be read may be such an end, or a row.
            is_end = isinstance(event, m.TurnCompletedEvent | m.TurnFailedEvent | m.TurnCanceledEvent)
            may_lack_rows = is_end or _may_be_row_or_end(message.payload)
            if may_lack_rows and key in self._watchers and not self.sync.has_jumped(key):
                self.run(self.sync.refresh(key))

    def _fetch(self, request: m.FetchAgentTimelineRequest) -> None:
        paging = self._paging[request.agent_id][request.direction]
        if paging.dead_end and paging.dead_end[0] == request.cursor:
            self.run(self.sync.failed(request.request_id, paging.dead_end[1], self._session.host.now()))
            return
        call = Call(
            self.page_request(paging.sized(request)),
            partial(self._fetched, request, paging),
            self._session.timeout,
            check=False,
            suspicion=paging.suspicion,
        )
        self._session.start(call)

    def _fetched(self, request: m.FetchAgentTimelineRequest, paging: Paging, outcome: Any) -> None:
        if is_given_up(outcome) and request.direction == "before":  # Newer rows can still be followed.
            paging.dead_end = request.cursor, outcome.reason
            self.run([Failed(request.agent_id, outcome.reason, None)])
        elif is_given_up(outcome) or isinstance(outcome, Unsupported):
            self._end(request.agent_id, outcome)
        elif isinstance(outcome, Exception):
            self._failed(request.request_id, outcome)
        elif (error := outcome.payload.error) and _GONE.search(error):
            self._end(request.agent_id, RequestFailed(request.type, error, reply=outcome))
        else:
            paging.arrived(request)
            self.run(self.sync.receive(self.as_page(request, outcome), self._session.host.now()))

    def _failed(self, request_id: str, error: Exception | None) -> None:
        if is_given_up(error):
            self.end(error)
        elif error:
            self.run(self.sync.failed(request_id, str(error), self._session.host.now()))

    def _subscribe(self, request: m.AgentTimelineSetSubscriptionRequest) -> None:
        """Subscribes to the new set of agents before releasing the old one, so that no row is missed."""

        def switch(listener: Listener | None) -> None:
            old, self._listener = self._listener, listener
            if old:
                self._subscriptions.release(old)
            ids = m.AgentTimelineSetSubscriptionResponsePayload(
                request_id=request.request_id, agent_ids=request.agent_ids
            )
            self.run(
                self.sync.receive(
                    m.AgentTimelineSetSubscriptionResponse(payload=ids), self._session.host.now()
                )
            )

        def deliver(message: Any) -> None:
            if listener is self._listener:
                self.deliver(message)

        failed = partial(self._failed, request.request_id)
        listener = Listener(
            lambda _: self.subscription(request),
            deliver,
            lambda _: switch(listener),
            failed,
            restore=False,
            suspicion=self._subscription_suspicion,
        )
        if request.agent_ids:
            self._subscriptions.add(listener)
        else:
            switch(None)

    def _end(self, key: str, error: Exception | None) -> None:
        for watcher in self._watchers.get(key, ()):
            self.unwatch(key, watcher, error)
