"""Defines `Sync`, the engine that keeps the timelines of one daemon's agents current."""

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
    """Keeps the timelines of one daemon's agents current, without doing any I/O itself.

    Tell it what happened by calling a method, and carry out the effects that the method returns. `now` is in
    seconds, on any clock that never goes back. With `gapless=True`, every missed row is fetched (T16). An
    agent stays subscribed for `grace` seconds after it goes out of sight. `new_id` makes request ids.
    """

    def __init__(
        self, *, gapless: bool = False, grace: float = GRACE, new_id: Callable[[], str] = lambda: str(uuid4())
    ) -> None:
        self._gapless = gapless
        self._new_id = new_id
        self._membership = Membership(new_id, grace)
        self._followers: dict[str, Follower] = {}

    def replica(self, agent_id: str) -> Replica:
        """Returns an agent's replica for reading. Change it only through `Sync`, which reports the edits."""
        return self._follower(agent_id).replica

    def turn(self, agent_id: str) -> Turn:
        """Returns an agent's current turn."""
        return self._follower(agent_id).turn

    def is_current(self, agent_id: str) -> bool:
        """Returns whether the agent is being streamed, and no row is known to be missing."""
        follower = self._follower(agent_id)
        return follower.is_streamed and not follower.is_busy and not follower.replica.detached

    def is_streamed(self, agent_id: str) -> bool:
        """Returns whether the daemon is known to send the agent's live rows."""
        return self._follower(agent_id).is_streamed

    def is_paging(self, agent_id: str) -> bool:
        """Returns whether a page that `load_older` or `jump` asked for is on its way."""
        return any(flight.generation is None for flight in self._follower(agent_id).flights.values())

    def has_jumped(self, agent_id: str) -> bool:
        """Returns whether live rows wait unseen after a `jump`, with no catch-up that would end that."""
        follower = self._follower(agent_id)
        return follower.replica.detached and not follower.is_busy

    def connected(self, *, selective: bool) -> list[Effect]:
        """Handles a new connection. `selective` says that the daemon streams only requested agents (T4.1)."""
        return self.disconnected() + self._start_and_stop(self._membership.connect(selective=selective))

    def disconnected(self) -> list[Effect]:
        """Handles a closed connection, after which no reply is expected. Also call it to stop the engine."""
        self._membership.disconnect()
        for follower in self._followers.values():
            follower.flights.clear()
        return self._start_and_stop([effect for f in self._followers.values() for effect in f.set_turn(IDLE)])

    def show(self, pane: Hashable, agent_ids: Iterable[str], now: float) -> list[Effect]:
        """Sets the agents that a pane shows from now on. A pane is any key that the caller chooses."""
        return self._start_and_stop(self._membership.show(pane, agent_ids, now))

    def set_foreground(self, in_foreground: bool, now: float) -> list[Effect]:
        """Sets whether the app is in the foreground. In the background, no agent counts as shown."""
        return self._start_and_stop(self._membership.set_foreground(in_foreground, now))

    def forget(self, agent_id: str) -> list[Effect]:
        """Drops an agent's replica, and takes it out of every pane."""
        follower = self._followers.pop(agent_id, None)
        return (follower.set_turn(IDLE) if follower else []) + self._start_and_stop(
            self._membership.forget(agent_id)
        )

    def tick(self, now: float) -> list[Effect]:
        """Does whatever is due by now. Call it at the time that a `WakeAt` names."""
        effects = self._start_and_stop(self._membership.tick(now))
        return effects + [effect for follower in self._followers.values() for effect in follower.tick(now)]

    def receive(self, message: object, now: float) -> list[Effect]:
        """Handles any message from the daemon. Unrelated messages, and replies to others, are ignored."""
        if type(message) is AgentStream:
            follower = self._followers.get(message.payload.agent_id)
            return follower.live(message.payload) if follower else []
        if type(message) is FetchAgentTimelineResponse:
            follower = self._follower_waiting_for(message.payload.request_id)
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
            return (
                self._start_and_stop(self._membership.acknowledged(message.payload.agent_ids, now))
                if ours
                else []
            )
        return []

    def failed(self, request_id: str, reason: str, now: float) -> list[Effect]:
        """Handles a request of the engine's that was refused, timed out or got an invalid reply."""
        if self._membership.is_waiting_for(request_id):
            return self._membership.failed(reason, now)
        follower = self._follower_waiting_for(request_id)
        return follower.failed(request_id, reason, now) if follower else []

    def snapshot(self, agent: AgentSnapshot) -> list[Effect]:
        """Updates an agent's turn from a snapshot, such as one in a list of agents or in an update."""
        follower = self._followers.get(agent.id)
        return follower.set_turn(follower.turn.after_snapshot(agent)) if follower else []

    def load_older(self, agent_id: str) -> list[Effect]:
        """Fetches the page before an agent's first row, if there is one and the agent is being streamed."""
        follower = self._follower(agent_id)
        cursor, possible = follower.replica.cursor, follower.is_streamed and follower.replica.has_older
        return follower.fetch(plans.older(cursor.epoch, cursor.start_seq)) if cursor and possible else []

    def jump(self, agent_id: str, seq: int) -> list[Effect]:
        """Fetches the rows around the row `seq`. Live rows then wait unseen until `refresh` (T5.8)."""
        follower = self._follower(agent_id)
        cursor = follower.replica.cursor
        return follower.fetch(plans.jump(cursor.epoch, seq)) if cursor and follower.is_streamed else []

    def refresh(self, agent_id: str) -> list[Effect]:
        """Fetches the latest page. This returns from a jump, and finds a last row that was lost."""
        return self._follower(agent_id).signal(plans.TAIL)

    def paint(self, agent_id: str, rows: Iterable[Row]) -> list[Effect]:
        """Shows cached rows until an agent's first page arrives."""
        follower = self._follower(agent_id)
        return follower.report(Outcome(follower.replica.paint(rows)))

    def submit(
        self, agent_id: str, prompt: UserMessageItem, timestamp: str, attachments: Iterable[object] = ()
    ) -> list[Effect]:
        """Shows a prompt at once. The caller sends it, and reports the outcome to `settle`."""
        follower = self._follower(agent_id)
        return follower.report(Outcome(follower.replica.submit(prompt, timestamp, attachments)))

    def settle(self, agent_id: str, client_message_id: str, *, sent: bool) -> list[Effect]:
        """Records whether the request that sent a prompt succeeded.

        If not, an unconfirmed prompt is removed.
        """
        follower = self._follower(agent_id)
        return follower.report(Outcome(follower.replica.settle(client_message_id, sent=sent)))

    def cancelling(self, agent_id: str, request_id: str) -> list[Effect]:
        """Records that the caller has sent a request to cancel the agent's turn."""
        follower = self._follower(agent_id)
        return follower.set_turn(follower.turn.cancelling(request_id))

    def cancellation_settled(self, agent_id: str, request_id: str) -> list[Effect]:
        """Records that the request to cancel the agent's turn was answered, or has failed."""
        follower = self._follower(agent_id)
        return follower.set_turn(follower.turn.cancellation_settled(request_id))

    def _follower(self, agent_id: str) -> Follower:
        if agent_id not in self._followers:
            self._followers[agent_id] = Follower(agent_id, self._new_id, gapless=self._gapless)
        return self._followers[agent_id]

    def _follower_waiting_for(self, request_id: str) -> Follower | None:
        return next(
            (follower for follower in self._followers.values() if request_id in follower.flights), None
        )

    def _start_and_stop(self, effects: list[Effect]) -> list[Effect]:
        """Starts and stops followers to match the membership."""
        for agent_id in sorted(self._membership.wanted):
            self._follower(agent_id)
        for agent_id, follower in self._followers.items():
            if agent_id in self._membership.streamed and not follower.is_streamed:
                effects += follower.start()
            elif agent_id not in self._membership.streamed and follower.is_streamed:
                follower.stop()
        return effects
