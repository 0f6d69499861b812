"""Drives one turn on a session: it sends the prompt, fetches the agent, and publishes the turn's state.

A *look* is a snapshot of the agent together with all rows up to it, which `lookout` fetches. An *heir* is the
tracker of a later prompt that steers this turn, and reads the text from there on.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from paseo_protocol import messages as m
from paseo_protocol.base import Unknown, UnknownValue
from paseo_protocol.client.core import evidence
from paseo_protocol.client.core.decisions import Decisions
from paseo_protocol.client.core.errors import (
    AgentBusy,
    Disconnected,
    PaseoError,
    RequestFailed,
    RequestTimeout,
)
from paseo_protocol.client.core.lookout import Lookout
from paseo_protocol.client.core.turn import FollowedTurn
from paseo_protocol.client.core.turn_state import Ending, Prompt, TurnState
from paseo_protocol.timeline import Edit
from paseo_protocol.wire import ProtocolError, Unfit

if TYPE_CHECKING:
    from paseo_protocol.client.core.turns import Turns

ARRIVAL_GRACE = 1.0
"""The seconds for which a prompt that was in flight at a disconnect may still turn up."""
ARCHIVING_TIME = 0.5
"""The seconds that a queued prompt waits after a cancellation, which is also how archiving begins."""


class Tracker:
    """Follows one turn to its end. `Turns.start` and `Turns.follow` make one.

    It calls `changed` whenever there may be news in `take_text`, `state`, `question` or `error`. It has
    finished when `is_closed`, and then either `state.is_over` or `error` is set, unless the caller closed it.
    """

    def __init__(
        self,
        turns: Turns,
        agent: m.AgentSnapshot,
        changed: Callable[[], None],
        *,
        prompt: Prompt | None = None,
        message_id: str | None = None,
        stored_ending: Ending | None = None,
    ) -> None:
        self.agent = agent
        """The latest snapshot of the agent."""
        self.state = TurnState(agent.id, message_id=prompt.message_id if prompt else message_id)
        self.error: Exception | None = None
        """What kept the prompt from being sent, or the turn from being followed."""
        self.is_under_way = False
        """True once the prompt is known to have arrived, or the turn to pick up has been found."""
        self.is_closed = False
        self._turns = turns
        self._session = turns.session
        self._changed = changed
        self._prompt = prompt
        self._stored_ending = stored_ending
        self._prompts_before = turns.prompts_settled[agent.id]
        self._is_sent = False
        self._is_sending = False
        self._unacknowledged: tuple[Exception, float | None] | None = None
        """Why the prompt got no reply, and the time after which it no longer can turn up."""
        self._ending: Ending | None = None
        self._saw_unknown_event = False
        """True if an event that may have ended the turn could not be read."""
        self._heirs: list[Tracker] = []
        self._decisions = Decisions(self._session)
        self.lookout = Lookout(self._session, turns.timelines, agent.id, self)
        self._turn = FollowedTurn(self.lookout.replica, self.state.message_id)
        self._was_archived = bool(agent.archived_at)
        self._not_before = -math.inf

    @property
    def is_queued(self) -> bool:
        """True while the prompt is kept back until the agent is free."""
        return self._prompt is not None and self._prompt.if_running == "queue" and not self._is_sent

    @property
    def last_message_start(self) -> int:
        """Where the turn's last message begins in all the text that `take_text` gives."""
        return self._turn.answer.last_message_start

    @property
    def usage(self) -> m.AgentUsage | None:
        """What the provider reported for the completed turn, if that can be told from other turns' usage."""
        event = self._turn.run.last_event if self._turn.run else None
        if isinstance(event, m.TurnCompletedEvent):
            return event.usage
        return self.agent.last_usage if self.state.status == "completed" and self._turn.is_latest else None

    @property
    def question(self) -> m.PermissionRequest | None:
        """The permission to decide on now. When this changes, stop deciding on the previous one."""
        has_heir = any(heir.is_under_way and not heir.is_closed for heir in self._heirs)
        return None if self.is_closed or has_heir else next(iter(self._decisions.undecided), None)

    def take_text(self) -> str:
        """Returns the turn's text that has come since the last call."""
        return self._turn.answer.take()

    def decide(self, request: m.PermissionRequest, decision: m.PermissionDecision) -> None:
        """Answers a permission. Nothing is sent if it is no longer pending, or the turn is over."""
        if not self.is_closed:
            self._decisions.decide(request, decision)
            self.lookout.look()
            self._publish()

    def close(self, error: Exception | None = None) -> None:
        """Stops following the turn, which goes on in the daemon."""
        if not self.is_closed:
            self.is_closed, self.error = True, error
            self._turn.answer.seal(is_complete=self.state.status == "completed")
            self.lookout.close()
            self._turns.release(self)
            self._changed()

    def hand_over(self, heir: Tracker) -> None:
        """Leaves the text after a steering prompt, and the permissions, to that prompt's tracker."""
        if self._prompt and heir.state.message_id:
            self._heirs.append(heir)
            self._turn.successors.add(heir.state.message_id)

    def check_queue(self) -> None:
        """Looks again whether a queued prompt can be sent, now that something ahead of it has finished."""
        if self.is_queued:
            self._prompts_before = self._turns.prompts_settled[self.agent.id]
            self.lookout.look()

    def heir_closed(self, heir: Tracker) -> None:
        """Takes the permissions back, if they had been left to this tracker."""
        if heir in self._heirs:
            self._changed()

    def disconnected(self) -> None:
        """Notes that the connection was lost, and arranges a look for the next one."""
        self._turn.disconnected()
        self._decisions.disconnected()
        self.lookout.disconnected()

    def refused(self, error: m.RpcError) -> None:
        """Handles an error that may be the daemon's reply to a decision."""
        if self._decisions.refused(error):
            self.lookout.look()

    def on_edits(self, edits: Sequence[Edit]) -> None:
        """Reads the text in edits to the rows."""
        if self._turn.on_edits(edits):
            self.lookout.look()
        if self.state.message_id == self._turn.landmarks.message_id:
            self._changed()
        else:
            self._publish()

    def on_event(self, event: m.AgentStreamEvent) -> None:
        """Follows the agent's turns and permissions, and looks when one of them ends or is asked for."""
        if isinstance(event, m.TurnStartedEvent):
            self._turn.on_started(event.turn_id)
            # Before turn ids, the echo has just moved the time of the last prompt, which a look must note.
            if (self._turn.is_live and event.turn_id) or self._is_sending:  # The reply brings a look.
                return
        elif isinstance(event, m.TurnCompletedEvent | m.TurnFailedEvent | m.TurnCanceledEvent):
            self._turn.on_ended(event)
            if isinstance(event, m.TurnCanceledEvent):
                self._not_before = self._session.host.now() + ARCHIVING_TIME
        elif isinstance(event, m.PermissionResolvedEvent):
            self._decisions.update(each for each in self._decisions.pending if each.id != event.request_id)
            self._publish()
        elif isinstance(event, Unknown):
            self._saw_unknown_event |= self._is_sent or self.is_under_way
            if not str(event.raw.get("type")).startswith(("turn_", "permission_")):
                return
        elif not isinstance(event, m.PermissionRequestedEvent):
            return
        self.lookout.look()

    def on_snapshot(self, agent: m.AgentSnapshot) -> bool:
        """Stores a look's snapshot. The rows are needed unless the turn is simply running on."""
        self.agent = agent
        self._turn.on_snapshot(agent)
        is_running_on = self._turn.is_live and self._turn.answer.is_reading and agent.status == "running"
        if self.is_queued:
            return agent.status != "running" and not agent.archived_at  # Fetching loads a closed agent.
        is_before_prompt = self._prompt is not None and not self._is_sent
        return not is_before_prompt and (not is_running_on or bool(agent.pending_permissions))

    def needs_older_rows(self, agent: m.AgentSnapshot) -> bool:
        """Returns whether the turn may begin before the rows that are loaded."""
        return (self._prompt is None or self._is_sent) and self._turn.needs_older_rows(agent)

    def on_look(self, agent: m.AgentSnapshot) -> None:
        """Sends the prompt at the first look, and judges the turn at each later one."""
        if self._prompt and self.is_queued:
            self._send_if_free(self._prompt, agent)
        elif self._prompt and not self._is_sent:
            self._send(self._prompt, agent)
        elif self._prompt is None and self._turn.run is None and (missing := self._turn.pick_up(agent)):
            self._finish(missing)
        elif self._turn.run or not self._is_sending:
            self._judge(agent)

    def on_gone(self) -> None:
        """Ends the turn of an agent that was deleted."""
        if self._prompt and not self._is_sent:
            self.close(RequestFailed("fetch_agent_request", f"Agent not found: {self.agent.id}"))
        elif self._turn.is_in_doubt:
            self._finish(Ending("unknown", "the agent was deleted, and how its turn ended is not known"))
        else:
            announced = self._announced_ending()
            self._finish(announced if announced and announced.status != "cancelled" else evidence.DELETED)

    def on_failure(self, error: Exception) -> None:
        """Gives up. A turn whose end was announced, with no row known to be missing, keeps that ending."""
        announced = self._announced_ending()
        if announced and self._turn.answer.is_reading and not self._turn.answer.lacks_rows:
            self._finish(announced)
        else:
            self.close(error)

    def outlasts_disconnection(self) -> bool:
        """Returns whether the turn may be running, so that the daemon is worth waiting for."""
        return (self._is_sent or self.is_under_way or self.is_queued) and self._announced_ending() is None

    def _announced_ending(self) -> Ending | None:
        event = self._turn.run.last_event if self._turn.run else None
        return evidence.ending_of_event(event, None, is_followed=False) if event else None

    def _send_if_free(self, prompt: Prompt, agent: m.AgentSnapshot) -> None:
        if agent.archived_at and not self._was_archived:  # A prompt would bring the agent back.
            reason = "the agent was archived while the prompt was queued, so it was not sent"
            self.close(RequestFailed("send_agent_message_request", reason, "archived"))
            return
        self._was_archived = bool(agent.archived_at)
        # A closed agent is not free: a daemon closes them as it stops, and the prompt would be lost.
        is_free = (agent.status in ("idle", "error") or self._was_archived) and not agent.pending_permissions
        is_current = not self._turns.was_prompted(agent.id, self._prompts_before)
        if self._session.host.now() < self._not_before:
            self.lookout.look_at(self._not_before)
        elif is_free and is_current and self._turns.is_next(self):
            # Turn ids repeat in a new epoch, so the turns that were seen meanwhile must be forgotten.
            self._turn = FollowedTurn(self.lookout.replica, prompt.message_id)
            self._send(prompt, agent)

    def _send(self, prompt: Prompt, agent: m.AgentSnapshot) -> None:
        is_busy = evidence.is_running(agent) or self._turns.was_prompted(agent.id, self._prompts_before)
        if is_busy and prompt.if_running == "fail":
            self.close(AgentBusy(agent.id))
            return
        assert self._session.daemon is not None
        # COMPAT(promptEcho): added in v0.3.0, remove after 2027-02-04 once daemon floor >= v0.3.0.
        echo_has_id = self._session.daemon.supports("canonicalSubmittedPrompts")
        self._turn.expect(prompt, agent, echo_has_id=echo_has_id)
        self._is_sent = self._is_sending = True
        for other in self._turns.trackers_of(agent.id):
            if other is not self and other._is_sent:
                self._turn.comes_after(other._turn)
                if prompt.if_running == "steer":
                    other.hand_over(self)
        self._turns.transmit(agent.id, prompt, self._sent)

    def _sent(self, reply: Any) -> None:
        self._is_sending = False
        if self.is_closed:
            return
        if isinstance(reply, Disconnected | RequestTimeout) and reply.was_sent:
            self._unacknowledged = reply, None
        elif isinstance(reply, Exception) and self._turn.run is None:
            self.close(reply)
        else:
            self._turn.acknowledged()
            self.is_under_way = True
            self._publish()
        self.lookout.look()

    def _judge(self, agent: m.AgentSnapshot) -> None:
        self._ending = self._ending or self._turn.on_look(agent)
        if self._turn.run is None:
            self._handle_missing_prompt()
            return
        self.is_under_way = True
        if self._ending and not evidence.has_left_request_open(self._ending, agent):
            self._finish(self._ending)
            return
        self._stored_ending = None
        try:
            self._decisions.update(_identified(agent.pending_permissions))
            self._decisions.send(agent.id)
        except (PaseoError, ProtocolError) as error:
            self.close(error)
        self._publish()

    def _handle_missing_prompt(self) -> None:
        """Handles a prompt that got no reply and is not in the history. It is never sent again."""
        assert self._unacknowledged is not None
        (error, deadline), now = self._unacknowledged, self._session.host.now()
        if deadline is None:
            self._unacknowledged = error, now + ARRIVAL_GRACE
        elif now < deadline:
            return
        elif isinstance(error, RequestTimeout):
            self.close(error)
        elif self._turn.may_have_arrived:
            self._finish(evidence.NOT_IN_HISTORY)
        else:
            self.close(Disconnected("the connection was lost, and the prompt did not reach the agent"))

    def _finish(self, ending: Ending) -> None:
        if self.is_closed:
            return
        if ending == evidence.UNSEEN and self._prompt is None and self._turn.is_latest:
            ending = self._turns.witnessed_ending(self) or ending
        if ending.status == "completed":
            ending = self._unreadable_ending() or ending
        elif ending == evidence.UNSEEN and self._saw_unknown_event:
            ending = evidence.END_UNREADABLE
        if ending.status == "unknown" and self._stored_ending and self._turn.is_latest:
            ending = self._stored_ending
        self.is_under_way = True
        self.state = self._state(ending)
        self._turns.remember(self, ending, is_latest=self._turn.is_latest)
        self.close()

    def _unreadable_ending(self) -> Ending | None:
        """Returns the ending of a turn that seems complete, if something unreadable may say otherwise."""
        unfit_types = self._turn.answer.unfit_types
        if unfit_types & {"assistant_message", None}:
            return evidence.TEXT_UNREADABLE
        # Without the event, the verdict rests on the status, and on which prompts and tool calls there were.
        has_unread_traces = isinstance(self.agent.status, UnknownValue) or unfit_types & {
            "user_message",
            "tool_call",
        }
        is_inferred = self._announced_ending() is None
        return (
            evidence.END_UNREADABLE
            if is_inferred and (self._saw_unknown_event or has_unread_traces)
            else None
        )

    def _publish(self) -> None:
        if not self.is_closed:
            self.state = self._state(Ending("permission" if self._decisions.undecided else "running"))
            self._changed()

    def _state(self, ending: Ending) -> TurnState:
        return TurnState(
            self.agent.id,
            *ending,
            turn_id=self._turn.run.id if self._turn.run else None,
            message_id=self._turn.landmarks.message_id,
            permissions=self._decisions.undecided if ending.status == "permission" else (),
        )


def _identified(requests: list[m.PermissionRequest]) -> list[m.PermissionRequest]:
    """Returns the requests. Raises `ProtocolError` if one cannot be named, and so never answered."""
    for request in requests:
        if isinstance(request, Unfit) and not (hasattr(request, "id") and hasattr(request, "name")):
            raise ProtocolError(f"waits for a permission that cannot be read: {request.reason}", "", "agent")
    return requests
