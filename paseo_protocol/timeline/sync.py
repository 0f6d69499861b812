"""The engine for one daemon's agents. Each method takes what happened, and gives what to do about it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from uuid import uuid4

from paseo_protocol.messages import (
    AgentSnapshot,
    AgentStream,
    AgentTimelineReplacement,
    AgentTimelineSetSubscriptionResponse,
    FetchAgentTimelineResponse,
    UserMessageItem,
)
from paseo_protocol.timeline import plans
from paseo_protocol.timeline.effects import Effect
from paseo_protocol.timeline.follower import Follower
from paseo_protocol.timeline.membership import GRACE, Membership
from paseo_protocol.timeline.replica import Outcome, Replica
from paseo_protocol.timeline.rows import Row
from paseo_protocol.timeline.turns import IDLE, Turn


class Sync:
    """`now` is seconds on any clock that never goes back."""

    def __init__(
        self, *, gapless: bool = False, grace: float = GRACE, new_id: Callable[[], str] = lambda: str(uuid4())
    ) -> None:
        self._gapless = gapless
        self._new_id = new_id
        self._membership = Membership(new_id, grace)
        self._followers: dict[str, Follower] = {}

    def replica(self, agent_id: str) -> Replica:
        """To read from. Change it only through the methods here, which report the edits."""
        return self._follower(agent_id).replica

    def turn(self, agent_id: str) -> Turn:
        return self._follower(agent_id).turn

    def is_current(self, agent_id: str) -> bool:
        """Whether the agent is streamed, and nothing is known to be missing."""
        follower = self._follower(agent_id)
        return follower.is_streamed and not follower.is_busy and not follower.replica.detached

    def connected(self, *, selective: bool) -> list[Effect]:
        """`selective` is whether the daemon streams only the agents that it is asked for (T4.1)."""
        return self.disconnected() + self._align(self._membership.connect(selective=selective))

    def disconnected(self) -> list[Effect]:
        """No reply is expected any more. This is also how the engine is disposed of."""
        self._membership.disconnect()
        for follower in self._followers.values():
            follower.flights.clear()
        return self._align([effect for f in self._followers.values() for effect in f.set_turn(IDLE)])

    def show(self, pane: Hashable, agent_ids: Iterable[str], now: float) -> list[Effect]:
        """Says which agents a pane shows from now on."""
        return self._align(self._membership.show(pane, agent_ids, now))

    def set_foreground(self, in_foreground: bool, now: float) -> list[Effect]:
        return self._align(self._membership.set_foreground(in_foreground, now))

    def forget(self, agent_id: str) -> list[Effect]:
        """Drops an agent's replica, and takes it out of every pane."""
        follower = self._followers.pop(agent_id, None)
        return (follower.set_turn(IDLE) if follower else []) + self._align(self._membership.forget(agent_id))

    def tick(self, now: float) -> list[Effect]:
        effects = self._align(self._membership.tick(now))
        return effects + [effect for follower in self._followers.values() for effect in follower.tick(now)]

    def receive(self, message: object, now: float) -> list[Effect]:
        """Takes any message from the daemon. Those about other things, or others' requests, do nothing."""
        if type(message) is AgentStream:
            follower = self._followers.get(message.payload.agent_id)
            return follower.live(message.payload) if follower else []
        if type(message) is FetchAgentTimelineResponse:
            follower = self._asker(message.payload.request_id)
            return follower.page(message.payload, now) if follower else []
        if type(message) is AgentTimelineReplacement:
            follower = self._followers.get(message.payload.agent_id)
            end = follower.replica.end if follower else None
            return (
                follower.signal(plans.TAIL)
                if follower and not (end and end.epoch == message.payload.epoch)
                else []
            )
        if type(message) is AgentTimelineSetSubscriptionResponse:
            ours = self._membership.is_waiting_for(message.payload.request_id)
            return self._align(self._membership.acknowledged(message.payload.agent_ids, now)) if ours else []
        return []

    def failed(self, request_id: str, reason: str, now: float) -> list[Effect]:
        """A request was refused, timed out, or got an invalid reply."""
        if self._membership.is_waiting_for(request_id):
            return self._membership.failed(reason, now)
        follower = self._asker(request_id)
        return follower.failed(request_id, reason, now) if follower else []

    def snapshot(self, agent: AgentSnapshot) -> list[Effect]:
        """Takes an agent as a list or an update gave it."""
        follower = self._followers.get(agent.id)
        return follower.set_turn(follower.turn.after_snapshot(agent)) if follower else []

    def load_older(self, agent_id: str) -> list[Effect]:
        follower = self._follower(agent_id)
        cursor, possible = follower.replica.cursor, follower.is_streamed and follower.replica.has_older
        return follower.fetch(plans.older(cursor.epoch, cursor.start_seq)) if cursor and possible else []

    def jump(self, agent_id: str, seq: int) -> list[Effect]:
        """Loads the rows around one. Live rows then wait for `refresh` (T5.8)."""
        follower = self._follower(agent_id)
        cursor = follower.replica.cursor
        return follower.fetch(plans.jump(cursor.epoch, seq)) if cursor and follower.is_streamed else []

    def refresh(self, agent_id: str) -> list[Effect]:
        """Fetches the tail, which returns from a jump and finds a last row that was lost."""
        return self._follower(agent_id).signal(plans.TAIL)

    def paint(self, agent_id: str, rows: Iterable[Row]) -> list[Effect]:
        follower = self._follower(agent_id)
        return follower.report(Outcome(follower.replica.paint(rows)))

    def submit(
        self, agent_id: str, prompt: UserMessageItem, timestamp: str, attachments: Iterable[object] = ()
    ) -> list[Effect]:
        """Shows a prompt at once. The caller sends it, and reports the outcome to `settle`."""
        follower = self._follower(agent_id)
        return follower.report(Outcome(follower.replica.submit(prompt, timestamp, attachments)))

    def settle(self, agent_id: str, client_message_id: str, *, sent: bool) -> list[Effect]:
        follower = self._follower(agent_id)
        return follower.report(Outcome(follower.replica.settle(client_message_id, sent=sent)))

    def cancelling(self, agent_id: str, request_id: str) -> list[Effect]:
        follower = self._follower(agent_id)
        return follower.set_turn(follower.turn.cancelling(request_id))

    def cancellation_settled(self, agent_id: str, request_id: str) -> list[Effect]:
        follower = self._follower(agent_id)
        return follower.set_turn(follower.turn.cancellation_settled(request_id))

    def _follower(self, agent_id: str) -> Follower:
        if agent_id not in self._followers:
            self._followers[agent_id] = Follower(agent_id, self._new_id, gapless=self._gapless)
        return self._followers[agent_id]

    def _asker(self, request_id: str) -> Follower | None:
        return next(
            (follower for follower in self._followers.values() if request_id in follower.flights), None
        )

    def _align(self, effects: list[Effect]) -> list[Effect]:
        """Starts and stops followers to match the membership."""
        for agent_id in sorted(self._membership.wanted):
            self._follower(agent_id)
        for agent_id, follower in self._followers.items():
            if agent_id in self._membership.streamed and not follower.is_streamed:
                effects += follower.start()
            elif agent_id not in self._membership.streamed and follower.is_streamed:
                follower.stop()
        return effects
