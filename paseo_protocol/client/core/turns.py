"""The entry to the core's turn logic: it sends prompts, and holds the turns that are being followed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from paseo_protocol import messages as m
from paseo_protocol.client.core import evidence
from paseo_protocol.client.core.calls import Call
from paseo_protocol.client.core.errors import Disconnected
from paseo_protocol.client.core.features import Daemon
from paseo_protocol.client.core.session import Part, Session
from paseo_protocol.client.core.timelines import Timelines
from paseo_protocol.client.core.tracker import Tracker
from paseo_protocol.client.core.turn_state import Ending, Prompt


class Turns(Part):
    """Starts and follows the turns of a session's agents. Create it after the session's `Timelines`."""

    def __init__(self, session: Session, timelines: Timelines) -> None:
        self.session = session
        self.timelines = timelines
        self.disconnections = 0
        self.prompts_settled: Counter[str] = Counter()
        """Counts this client's prompts to each agent that its next snapshot is sure to reflect."""
        self._trackers: list[Tracker] = []
        self._prompts_sent: Counter[str] = Counter()
        self._unfinished: dict[str, int] = {}
        """For each agent whose turn was not seen to end, the count of disconnections when it was running."""
        self._lost: dict[str, tuple[str | None, Ending]] = {}
        """For each agent whose latest turn was lost, the time of that turn's prompt, and its ending."""
        self._witnessed: dict[str, tuple[object, Ending]] = {}
        """For each agent, how its latest turn was seen to end, and where its history stood then."""
        self._holds: Counter[str] = Counter()
        session.parts.append(self)

    def start(self, agent: m.AgentSnapshot, prompt: Prompt, changed: Callable[[], None]) -> Tracker:
        """Sends a prompt to an agent, and returns the tracker of its turn."""
        return self._open(Tracker(self, agent, changed, prompt=prompt))

    def follow(
        self, probed: m.WaitForFinishResponsePayload, message_id: str | None, changed: Callable[[], None]
    ) -> Tracker:
        """Returns a tracker of the turn of a message, or else of the agent's latest turn.

        `probed` is the reply to a `probe`. It must come first, because subscribing makes the daemon load the
        agent, which erases the record that its turn was lost.
        """
        assert probed.final is not None
        lost = self.lost_ending(probed)
        return self._open(Tracker(self, probed.final, changed, message_id=message_id, stored_ending=lost))

    def witness(self, agent: m.AgentSnapshot) -> None:
        """Follows a running agent's turn to its end, only so that a later `follow` learns how it ended."""

        def discard_text() -> None:
            tracker.take_text()

        tracker = Tracker(self, agent, discard_text)
        self.note_running(agent.id)
        self._open(tracker)

    def probe(self, agent_id: str) -> m.WaitForFinishRequest:
        """Returns a request whose reply tells a running turn from the stored record of a lost one."""
        return m.WaitForFinishRequest(request_id=self.session.new_id(), agent_id=agent_id, timeout_ms=1)

    def transmit(self, agent_id: str, prompt: Prompt, done: Callable[[Any], None]) -> Call:
        """Sends a prompt, once. `done` is called with the reply or an exception."""

        def settle(reply: Any) -> None:
            self.prompts_settled[agent_id] += 1
            if not isinstance(reply, Exception):
                self.note_running(agent_id)
            done(reply)
            self._check_queue(agent_id)

        request = prompt.request(self.session.new_id(), agent_id)
        call = Call(request, settle, self.session.timeout_for(request))
        self.session.require_open()
        self._prompts_sent[agent_id] += 1
        self.session.start(call)
        return call

    def was_prompted(self, agent_id: str, settled_before: int) -> bool:
        """Returns whether a prompt has been in flight to an agent since `prompts_settled` had that count."""
        return self._prompts_sent[agent_id] > settled_before

    def is_next(self, queued: Tracker) -> bool:
        """Returns whether a queued prompt is first in line, and every earlier turn has been judged.

        Those come first because a new prompt erases the traces of how the turn before it ended.
        """
        trackers = self.trackers_of(queued.agent.id)
        is_first = trackers[0] is queued and all(tracker.is_queued for tracker in trackers)
        return is_first and not self._holds[queued.agent.id]

    @contextmanager
    def holding_queue(self, agent_id: str) -> Iterator[None]:
        """Keeps an agent's queued prompts back, so that none comes between turns that belong together."""
        self._holds[agent_id] += 1
        try:
            yield
        finally:
            self._holds -= Counter([agent_id])
            self._check_queue(agent_id)

    def note_running(self, agent_id: str) -> None:
        """Remembers that an agent has a turn whose end this client has not seen."""
        self._unfinished[agent_id] = self.disconnections
        self._lost.pop(agent_id, None)

    def note_ended(self, agent_id: str) -> None:
        """Forgets what `note_running` remembered."""
        self._unfinished.pop(agent_id, None)

    def remember(self, tracker: Tracker, ending: Ending, *, is_latest: bool) -> None:
        """Keeps a tracker's verdict, since the daemon keeps no record of how a turn ended."""
        agent = tracker.agent
        if is_latest and ending.status != "unknown":
            self.note_ended(agent.id)
            if agent.status != "running" and tracker.lookout.replica.end:
                self._witnessed[agent.id] = _position_of(tracker), ending
            if ending.status == "lost":
                self._lost[agent.id] = agent.last_user_message_at, ending

    def witnessed_ending(self, tracker: Tracker) -> Ending | None:
        """Returns how this client saw the agent's latest turn end, if nothing has happened since."""
        position, ending = self._witnessed.get(tracker.agent.id, (None, None))
        return ending if position == _position_of(tracker) else None

    def lost_ending(self, result: m.WaitForFinishResponsePayload) -> Ending | None:
        """Returns the ending of the agent's latest turn, if it was lost although a wait says otherwise."""
        agent = result.final
        if (stored := evidence.ending_of_record(result)) or agent is None or result.status != "idle":
            return stored
        if (lost := self._lost.get(agent.id)) and lost[0] == agent.last_user_message_at:
            return lost[1]
        was_cut = self._unfinished.get(agent.id, self.disconnections) != self.disconnections
        shows_an_end = evidence.has_finish_mark(agent) or evidence.totals_of(agent) != evidence.NO_TOTALS
        return evidence.RESTARTED if was_cut and not shows_an_end and not agent.archived_at else None

    def trackers_of(self, agent_id: str) -> list[Tracker]:
        """Returns the open trackers of an agent's turns."""
        return [tracker for tracker in self._trackers if tracker.agent.id == agent_id]

    def release(self, tracker: Tracker) -> None:
        """Forgets a tracker that has closed. Another of the same turn may have to take up its permissions."""
        self._trackers = [other for other in self._trackers if other is not tracker]
        for other in self.trackers_of(tracker.agent.id):
            other.heir_closed(tracker)
        self._check_queue(tracker.agent.id)

    def connected(self, daemon: Daemon) -> None:
        """Gives each tracker's look its full time on the new connection."""
        for tracker in self._trackers:
            tracker.lookout.look()

    def disconnected(self) -> None:
        """Tells each tracker that it may miss events."""
        self.disconnections += 1
        for tracker in self._trackers:
            tracker.disconnected()

    def received(self, message: Any) -> None:
        """Lets the looks go on after a page, which the timeline engine has applied by now."""
        if type(message) is m.FetchAgentTimelineResponse:
            for tracker in self._trackers:
                tracker.lookout.advance()
        elif type(message) is m.RpcError:
            for tracker in self._trackers:
                tracker.refused(message)

    def tick(self) -> None:
        """Runs the trackers' timers."""
        for tracker in self._trackers:
            tracker.lookout.tick()

    def end(self, error: Exception | None) -> None:
        """Ends every tracker."""
        for tracker in self._trackers:
            tracker.on_failure(error or Disconnected("the client was closed"))

    def _check_queue(self, agent_id: str) -> None:
        if first := next((each for each in self.trackers_of(agent_id) if each.is_queued), None):
            first.check_queue()

    def _open(self, tracker: Tracker) -> Tracker:
        self.session.require_open()
        self._trackers = [*self._trackers, tracker]
        tracker.lookout.open()
        return tracker


def _position_of(tracker: Tracker) -> object:
    """Returns a value that changes with any new row, epoch or prompt of the tracker's agent."""
    return tracker.lookout.replica.end, tracker.agent.last_user_message_at
