"""Works out how a turn ended from what a daemon says about its agent. docs/turns.md explains the rules.

A daemon announces the end of a turn once, on the stream, and keeps no record of it. A cancelled turn leaves
the agent idle and marked as "finished", just as a completed one does. So a client that missed the event has
only the traces that this module reads.
"""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from paseo_protocol import messages as m
from paseo_protocol.base import UnknownValue
from paseo_protocol.client.core.turn_state import Ending, TurnState

Totals = tuple[float | None, ...]
NO_TOTALS: Totals = (None, None, None, None)
# Other providers also report totals after each call of the model, so before each tool call.
_REPORT_TOTALS_ONLY_AT_THE_END = ("claude",)
_TOO_SOON_FOR_A_REWIND = timedelta(minutes=1)

COMPLETED = Ending("completed")
CANCELLED = Ending("cancelled", "the turn was cancelled")
ARCHIVED = Ending("cancelled", "the agent was archived during the turn")
DELETED = Ending("cancelled", "the agent was deleted during the turn")
INTERRUPTED = Ending("interrupted", "a newer prompt interrupted the turn")
KILLED = Ending("lost", "the daemon stopped during the turn")
RESTARTED = Ending("lost", "the daemon restarted, and nothing shows that the turn had finished")
UNSEEN = Ending(
    "unknown", "the turn ended while this client was not listening, and nothing shows whether it completed"
)
NOT_IN_HISTORY = Ending("unknown", "the daemon's history does not show what became of the prompt")
TEXT_LOST = Ending("unknown", "the turn completed, but the daemon's history may have lost part of its text")
TEXT_UNREADABLE = Ending("unknown", "the turn completed, but a part of its text could not be read")
END_UNREADABLE = Ending("unknown", "the turn has ended, in a way that this client cannot read")
NO_TURN = Ending("unknown", "the agent has had no turn")


class Traces(NamedTuple):
    """What the client knows about a turn whose end it did not see."""

    totals_before: Totals | None
    """The agent's usage before the turn ended, or None if another turn may have changed it since."""
    later_prompts: int
    used_tools: bool
    is_text_whole: bool
    was_restarted: bool
    """True if the history has a new epoch after a lost connection."""


def totals_of(agent: m.AgentSnapshot) -> Totals:
    """Returns the part of an agent's usage that a completed turn sets. A restart erases it."""
    if (usage := agent.last_usage) is None:
        return NO_TOTALS
    return usage.input_tokens, usage.cached_input_tokens, usage.output_tokens, usage.total_cost_usd


def ending_of_event(event: m.AgentStreamEvent, agent: m.AgentSnapshot | None, *, is_followed: bool) -> Ending:
    """Returns the ending that an event announced. `is_followed` says that another turn came right after."""
    if isinstance(event, m.TurnCompletedEvent):
        return COMPLETED
    if isinstance(event, m.TurnFailedEvent):
        return failure(event.error)
    if agent and agent.archived_at and not is_followed:
        return ARCHIVED
    # A daemon keeps the agent running while it replaces one turn with the next.
    return INTERRUPTED if is_followed or (agent and agent.status == "running") else CANCELLED


def state_after(last_events: Sequence[m.AgentStreamEvent], agent: m.AgentSnapshot) -> TurnState:
    """Returns the state of the first of the turns that these events ended. `agent` is a later snapshot."""
    first, *later = last_events
    ending = ending_of_event(first, agent, is_followed=bool(later))
    if has_left_request_open(ending, agent):
        return TurnState(agent.id, "permission", permissions=tuple(agent.pending_permissions))
    return TurnState(agent.id, *ending)


def has_left_request_open(ending: Ending, agent: m.AgentSnapshot) -> bool:
    """Returns whether a turn completed with a request that stays open, such as the approval of a plan."""
    return ending == COMPLETED and agent.status != "running" and bool(agent.pending_permissions)


def ending_of_traces(agent: m.AgentSnapshot, traces: Traces) -> Ending:
    """Returns the ending of a turn that is no longer running, and whose last event was missed."""
    runs_on = agent.status == "running"
    is_latest = not traces.later_prompts and not runs_on
    if is_latest and agent.status == "error":
        return failure(agent.last_error)
    reports_at_end = agent.provider in _REPORT_TOTALS_ONLY_AT_THE_END
    if is_latest:
        totals_are_its_own = reports_at_end or not traces.used_tools
    else:
        has_one_successor = runs_on and traces.later_prompts == 1
        totals_are_its_own = reports_at_end and has_one_successor and not traces.was_restarted
    has_new_totals = traces.totals_before is not None and totals_of(agent) not in (
        NO_TOTALS,
        traces.totals_before,
    )
    if has_new_totals and totals_are_its_own and traces.is_text_whole:
        return COMPLETED
    if is_closed(agent) and not has_finish_mark(agent):
        return KILLED
    if agent.archived_at:
        return Ending("unknown", "the agent was archived, and nothing shows whether the turn had completed")
    has_kept_totals = totals_of(agent) == traces.totals_before != NO_TOTALS
    was_restarted = traces.was_restarted and not has_kept_totals
    return RESTARTED if was_restarted and not (is_latest and has_finish_mark(agent)) else UNSEEN


def ending_of_record(result: m.WaitForFinishResponsePayload) -> Ending | None:
    """Returns the ending of a lost turn, if a wait was answered from the record of an agent that had one.

    A daemon that starts does not load its agents. It calls them all idle, whatever it had stored.
    """
    agent = result.final
    if agent is None or result.status not in ("idle", "permission") or agent.pending_permissions:
        return None
    if agent.status == "running" and not agent.active_turn and result.last_message is None:
        return KILLED
    has_ended_a_turn = agent.attention_reason in ("finished", "error")
    return RESTARTED if is_closed(agent) and agent.last_user_message_at and not has_ended_a_turn else None


def is_running(agent: m.AgentSnapshot) -> bool:
    """Returns whether the agent has a turn, even if a newer daemon has another word for its status."""
    if isinstance(agent.status, UnknownValue):
        return agent.active_turn is not None  # Only null says that it has none.
    return agent.status == "running" or bool(agent.active_turn)


def is_closed(agent: m.AgentSnapshot) -> bool:
    """Returns whether the daemon has closed the agent, as it does with all of them when it stops."""
    return agent.status == "closed" and not agent.archived_at


def has_finish_mark(agent: m.AgentSnapshot, since: str | None = None) -> bool:
    """Returns whether the daemon asked for attention as a turn ended after `since` or the latest prompt."""
    marked_at, prompted_at = agent.attention_timestamp, since or agent.last_user_message_at
    # Both times are the daemon's own, in one format that sorts as text.
    return agent.attention_reason == "finished" and (marked_at or "") >= (prompted_at or "")


def has_had_one_turn(agent: m.AgentSnapshot, first_row_at: str | None) -> bool:
    """Returns whether the first turn of the history has finished, and is the first that the agent ran.

    A rewind to nothing keeps the totals of the turns that it removes, and its only sign is a late first row.
    """
    try:
        began_at = datetime.fromisoformat(first_row_at or agent.last_user_message_at or "")
        delay = began_at - datetime.fromisoformat(agent.created_at)
    except (ValueError, TypeError):
        return False
    return delay < _TOO_SOON_FOR_A_REWIND and has_finish_mark(agent, first_row_at)


def failure(error: str | None) -> Ending:
    """Returns the ending of a turn that failed with the daemon's error text."""
    return Ending("failed", error or "the agent's turn failed")
