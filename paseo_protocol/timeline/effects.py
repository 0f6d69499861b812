"""What the engine asks of its caller, and what it reports."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from paseo_protocol.messages import AgentTimelineSetSubscriptionRequest, FetchAgentTimelineRequest
from paseo_protocol.timeline.rows import Edit
from paseo_protocol.timeline.turns import Turn

FIRST_RETRY, LAST_RETRY = 1.0, 30.0


class Send(NamedTuple):
    """Pass the reply to `receive`, or tell `failed` that none will come."""

    request: FetchAgentTimelineRequest | AgentTimelineSetSubscriptionRequest


class WakeAt(NamedTuple):
    """Call `tick` at this time. Timers need no cancelling: a tick with nothing due does nothing."""

    time: float


class Changed(NamedTuple):
    agent_id: str
    edits: Sequence[Edit]


class TurnChanged(NamedTuple):
    agent_id: str
    turn: Turn


class Acknowledged(NamedTuple):
    """The daemon has a prompt that was submitted here."""

    agent_id: str
    client_message_id: str


class CaughtUp(NamedTuple):
    agent_id: str


class Failed(NamedTuple):
    agent_id: str | None
    """None for the subscription."""
    reason: str
    retry_at: float | None
    """None for an older page or a jump, which the user asks for again."""


Effect: TypeAlias = Send | WakeAt | Changed | TurnChanged | Acknowledged | CaughtUp | Failed


@dataclass
class Retry:
    """T6.5."""

    at: float | None = None
    delay: float = FIRST_RETRY

    def schedule(self, agent_id: str | None, reason: str, now: float) -> list[Effect]:
        self.at, self.delay = now + self.delay, min(LAST_RETRY, self.delay * 2)
        return [Failed(agent_id, reason, self.at), WakeAt(self.at)]

    def take_if_due(self, now: float) -> bool:
        due = self.at is not None and self.at <= now
        self.at = None if due else self.at
        return due
