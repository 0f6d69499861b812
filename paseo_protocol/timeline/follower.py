"""The requests that keep one agent's replica current (T6)."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from paseo_protocol.messages import AgentStreamPayload, TimelineCursor, TimelineEvent
from paseo_protocol.timeline import plans
from paseo_protocol.timeline.effects import (
    Acknowledged,
    CaughtUp,
    Changed,
    Effect,
    Failed,
    Retry,
    Send,
    TurnChanged,
)
from paseo_protocol.timeline.plans import TAIL, Plan
from paseo_protocol.timeline.replica import Outcome, Page, Replica, has_newer
from paseo_protocol.timeline.turns import IDLE, Turn


@dataclass
class _Flight:
    plan: Plan
    generation: int | None
    """None for a page that the user asked for, which no catch-up supersedes."""
    end_then: TimelineCursor | None
    behind_then: bool


class Follower:
    def __init__(self, agent_id: str, new_id: Callable[[], str], *, gapless: bool) -> None:
        self.agent_id = agent_id
        self.replica = Replica(gapless=gapless)
        self.turn = IDLE
        self.is_streamed = False
        self.flights: dict[str, _Flight] = {}
        self._new_id = new_id
        self._generation = 0
        self._began: Plan | None = None
        """The first request of the running catch-up."""
        self._parked = False
        """Whether another catch-up is owed. It starts from wherever the cursor is by then (T6.8)."""
        self._retry = Retry()

    @property
    def is_busy(self) -> bool:
        return self._began is not None

    def start(self) -> list[Effect]:
        """The daemon now streams this agent."""
        self.is_streamed = True
        return self._begin(self._from_the_end() if self.replica.gapless else TAIL)

    def stop(self) -> None:
        self.is_streamed, self._began, self._retry = False, None, Retry()
        self._generation += 1

    def set_turn(self, turn: Turn) -> list[Effect]:
        changed, self.turn = turn != self.turn, turn
        return [TurnChanged(self.agent_id, turn)] if changed else []

    def live(self, payload: AgentStreamPayload) -> list[Effect]:
        if type(payload.event) is not TimelineEvent:
            return self.set_turn(self.turn.after_event(payload))
        outcome = self.replica.live(payload)
        effects = self.report(outcome)
        if outcome.catch_up or outcome.other_epoch:
            effects += self.signal(plans.catch_up(outcome.catch_up) if outcome.catch_up else TAIL)
        return effects

    def report(self, outcome: Outcome) -> list[Effect]:
        effects: list[Effect] = [Changed(self.agent_id, outcome.edits)] if outcome.edits else []
        if acknowledged := self.replica.take_acknowledged():
            effects += [Acknowledged(self.agent_id, message_id) for message_id in acknowledged]
        return effects

    def signal(self, plan: Plan) -> list[Effect]:
        """T6.7. A tail in flight may be older than what raised the signal, so something must follow it."""
        if self._retry.at is not None:
            self._began = TAIL if plan == TAIL else self._began
        elif not self.is_streamed or self._is_fetching(TAIL):
            self._parked = True
        elif plan != self._began:
            return self._begin(plan)
        return []

    def fetch(self, plan: Plan, generation: int | None = None) -> list[Effect]:
        for flight in self.flights.values():
            if flight.plan == plan:  # T6.9
                self._parked |= flight.generation != generation
                flight.generation = generation
                return []
        request = plan.request(self._new_id(), self.agent_id)
        self.flights[request.request_id] = _Flight(plan, generation, self.replica.end, self.replica.is_behind)
        return [Send(request)]

    def tick(self, now: float) -> list[Effect]:
        due = self._retry.take_if_due(now)
        return self._begin(TAIL if self._began == TAIL else self._from_the_end()) if due else []

    def failed(self, request_id: str, reason: str, now: float) -> list[Effect]:
        flight = self.flights.pop(request_id)
        if flight.generation is None:
            return [Failed(self.agent_id, reason, None)]
        return (
            self._retry.schedule(self.agent_id, reason, now) if flight.generation == self._generation else []
        )

    def page(self, page: Page, now: float) -> list[Effect]:
        flight = self.flights[page.request_id]
        if (fault := flight.plan.fault_in(page)) is not None:
            return self.failed(page.request_id, fault, now)
        del self.flights[page.request_id]
        if flight.generation not in (None, self._generation):
            return []
        if flight.plan.merge_window:
            page = page.model_copy(update={"merge_window": True})  # Older daemons do not echo it (T13.1).
        before = self.replica.state, self.replica.end
        overtaken = self._was_overtaken(page, flight)
        outcome = Outcome() if overtaken else self.replica.page(page)
        effects = self.report(outcome)
        if page.agent and not overtaken:
            effects += self.set_turn(self.turn.after_snapshot(page.agent))
        if flight.generation is None:
            # A reset page can drop rows that overtook it, and a window that ends detachment can leave a gap.
            is_missing_rows = page.reset or self.replica.is_behind
            return effects + (self.signal(self._from_the_end()) if is_missing_rows else [])
        self._retry = Retry()
        # Asking again for the same missing rows, with no progress, would be a busy loop.
        is_news = (self.replica.state, self.replica.end) != before or not flight.behind_then
        self._parked |= outcome.catch_up is not None or (self.replica.is_behind and is_news)
        self._parked |= overtaken and self.replica.detached
        return effects + self._go_on(page, flight.plan)

    def _go_on(self, page: Page, plan: Plan) -> list[Effect]:
        if plan.cursor and not page.reset and page.window.max_seq < plan.cursor.seq:
            return self._begin(TAIL)  # The daemon went back.
        if has_newer(page) and page.end_cursor and not self._parked:
            return self.fetch(plans.catch_up(page.end_cursor), self._generation)
        if self._parked:
            return self._begin(self._from_the_end())
        self._began = None
        return [CaughtUp(self.agent_id)]

    def _was_overtaken(self, page: Page, flight: _Flight) -> bool:
        """Live rows that pass a tail on its way would make it look as if the daemon had gone back."""
        end, then = self.replica.end, flight.end_then
        known_then = then.seq if then and then.epoch == page.epoch else 0
        is_tail = page.reset or page.direction == "tail"
        if not is_tail or end is None or end.epoch != page.epoch:
            return False
        return known_then <= page.window.max_seq < end.seq

    def _from_the_end(self) -> Plan:
        end = self.replica.end
        return plans.catch_up(end) if end else TAIL

    def _is_fetching(self, plan: Plan) -> bool:
        return any((f.plan, f.generation) == (plan, self._generation) for f in self.flights.values())

    def _begin(self, plan: Plan) -> list[Effect]:
        self._generation += 1
        self._began = plan
        self._parked &= plan == TAIL and self.replica.end is not None
        return self.fetch(plan, self._generation)
