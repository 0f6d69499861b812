"""Which agents the client wants, and which of them the daemon is known to stream (T7)."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable

from paseo_protocol.messages import AgentTimelineSetSubscriptionRequest
from paseo_protocol.timeline.effects import Effect, Retry, Send, WakeAt

GRACE = 30.0


class Membership:
    def __init__(self, new_id: Callable[[], str], grace: float) -> None:
        self.streamed: set[str] = set()
        """The wanted agents whose history may be fetched."""
        self._new_id = new_id
        self._grace = grace
        self._panes: dict[Hashable, frozenset[str]] = {}
        self._in_foreground = True
        self._visible: set[str] = set()
        self._grace_ends: dict[str, float] = {}
        self._connected = self._selective = False
        self._request: AgentTimelineSetSubscriptionRequest | None = None
        self._told: set[str] | None = set()
        """The daemon's set; None after a failure, which may or may not have changed it."""
        self._retry = Retry()

    @property
    def wanted(self) -> set[str]:
        return self._visible | self._grace_ends.keys()

    def connect(self, *, selective: bool) -> list[Effect]:
        self.disconnect()
        self._connected, self._selective = True, selective
        return self._reconcile()

    def disconnect(self) -> None:
        self._connected, self._request, self._retry = False, None, Retry()
        self.streamed, self._told, self._grace_ends = set(), set(), {}

    def show(self, pane: Hashable, agent_ids: Iterable[str], now: float) -> list[Effect]:
        self._panes[pane] = frozenset(agent_ids)
        if not self._panes[pane]:
            del self._panes[pane]
        return self._look(now)

    def set_foreground(self, in_foreground: bool, now: float) -> list[Effect]:
        self._in_foreground = in_foreground
        return self._look(now)

    def forget(self, agent_id: str) -> list[Effect]:
        self._panes = {pane: shown - {agent_id} for pane, shown in self._panes.items()}
        self._visible.discard(agent_id)
        self._grace_ends.pop(agent_id, None)
        return self._reconcile()

    def tick(self, now: float) -> list[Effect]:
        self._grace_ends = {agent: end for agent, end in self._grace_ends.items() if end > now}
        self._retry.take_if_due(now)
        return self._reconcile()

    def is_waiting_for(self, request_id: str) -> bool:
        return self._request is not None and self._request.request_id == request_id

    def acknowledged(self, agent_ids: Collection[str], now: float) -> list[Effect]:
        assert self._request is not None
        self.streamed = self.wanted.intersection(agent_ids)
        if not set(agent_ids).issuperset(self._request.agent_ids):
            return self.failed("the daemon left out an agent that was asked for", now)
        self._told, self._request, self._retry = set(self._request.agent_ids), None, Retry()
        return self._reconcile()

    def failed(self, reason: str, now: float) -> list[Effect]:
        self._request = self._told = None
        return self._retry.schedule(None, reason, now)

    def _look(self, now: float) -> list[Effect]:
        visible = set[str]().union(*self._panes.values()) if self._in_foreground else set()
        leaving = self._visible - visible if self._connected and self._selective and self._grace else set()
        self._grace_ends = {agent: end for agent, end in self._grace_ends.items() if agent not in visible}
        self._grace_ends |= dict.fromkeys(leaving, now + self._grace)
        self._visible = visible
        return [*([WakeAt(now + self._grace)] if leaving else []), *self._reconcile()]

    def _reconcile(self) -> list[Effect]:
        wanted = self.wanted if self._connected else set()
        # COMPAT(selectiveAgentTimeline): added in v0.2.0, remove after 2027-01-24 at daemon floor >= v0.2.0.
        if not self._selective:
            self.streamed = wanted
            return []
        self.streamed &= wanted
        if self._request or self._retry.at is not None or wanted == self._told:
            return []
        self._request = AgentTimelineSetSubscriptionRequest(
            request_id=self._new_id(), agent_ids=sorted(wanted)
        )
        return [Send(self._request)]
