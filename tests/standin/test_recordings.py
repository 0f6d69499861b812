"""Fed the app's side of a recording, the stand-in answers as the real daemon did.

Each connection's answers are compared in type, order and close code. The script plays the provider's part as
recorded. docs/standin.md lists what is left out of the comparison.
"""

import base64
import json
from collections import defaultdict
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from paseo_protocol import decode_daemon_frame
from paseo_protocol import messages as m
from paseo_protocol.standin import StandIn

SCENARIOS = ("handshake", "errors", "password", "reconnect", "selective-timeline", "timeline")
GOLDEN = Path(__file__).parents[2] / "compat" / "golden"
RECORDINGS = sorted(file for file in GOLDEN.glob("*/*.jsonl") if file.name.split(".")[0] in SCENARIOS)
NOT_COMPARED = {"providers_snapshot_update", "project.update", "checkout_status_update", "thread_started"}
CREDENTIALS = {
    2: {"subprotocols": ["paseo.bearer.wrong"]},
    3: {"additional_headers": {"Authorization": "Bearer right"}},
    4: {"subprotocols": ["paseo.bearer.right"]},
}


def message_of(text):
    frame = json.loads(text)
    return frame.get("message", frame)


def kind_of(message):
    payload = message.get("payload", {})
    if message["type"] == "agent_stream":
        return payload["event"]["type"]
    return ":".join([message["type"], *(payload[key] for key in ("status", "code") if key in payload)])


def ids_in(message):
    payload = message.get("payload", {})
    holders = (payload.get(key) or {} for key in ("request", "workspace"))
    return [payload.get("agentId"), payload.get("epoch"), *(holder.get("id") for holder in holders)]


def provider_script(events):
    """Each turn is read from the connection that sent its prompt."""
    turns, asker = [], None
    for event in events:
        if event["from"] == "app" and "send_agent_message_request" in event.get("text", ""):
            turns.append([])
            asker = event["conn"]
        elif (
            event["from"] == "daemon" and event["conn"] == asker and '"agent_stream"' in event.get("text", "")
        ):
            happened = decode_daemon_frame(event["text"]).message.payload.event
            turns[-1].append(happened)
            asker = None if isinstance(happened, m.TurnCompletedEvent) else asker

    async def script(turn):
        for happened in turns.pop(0):
            if isinstance(happened, m.PermissionRequestedEvent):
                await turn.ask_permission(happened.request.name)
            elif isinstance(happened, m.TimelineEvent) and not isinstance(happened.item, m.UserMessageItem):
                turn.emit(happened.item)

    return script


def fork_context(request, socket):
    fields = {"attachment": None, "item_count": 0, "boundary_message_id": None, "error": None}
    payload = m.AgentForkContextResponsePayload(
        request_id=request.request_id, agent_id=request.agent_id, **fields
    )
    return m.AgentForkContextResponse(payload=payload)


def without_replayed_rows(kinds):
    """A refresh streams the provider's own history, whose length the recording alone knows."""
    if "status:agent_refreshed" not in kinds:
        return kinds
    start = end = kinds.index("status:agent_refreshed")
    while kinds[start - 1] == "timeline":
        start -= 1
    return kinds[: min(start + 1, end)] + kinds[end:]


class Player:
    def __init__(self, daemon, stack):
        self.daemon, self.stack = daemon, stack
        self.sockets, self.names = {}, {}
        self.expected, self.answered = defaultdict(list), defaultdict(list)

    def play(self, event):
        number, happened = event["conn"], event.get("event", "")
        if event["from"] == "daemon":
            self.expect(number, event)
        elif happened == "open":
            options = CREDENTIALS.get(number, {}) if self.daemon.password else {}
            self.sockets[number] = self.stack.enter_context(
                connect(self.daemon.url, proxy=None, max_queue=None, **options)
            )
        elif happened:
            self.finish(number)
        else:
            data = event["text"] if "text" in event else base64.b64decode(event["binary"])
            for recorded, ours in self.names.items() if "text" in event else ():
                data = data.replace(recorded, ours)
            with suppress(ConnectionClosed):
                self.sockets[number].send(data)

    def expect(self, number, event):
        if "event" in event:
            self.expected[number].append(event["event"])
            with pytest.raises(ConnectionClosed) as closing:
                self.receive(number)
            self.answered[number].append(f"close {closing.value.rcvd.code} {closing.value.rcvd.reason}")
            return
        recorded = message_of(event["text"])
        if kind_of(recorded) in NOT_COMPARED:
            return
        self.expected[number].append(kind_of(recorded))
        if "status:agent_refreshed" not in self.answered[number] or self.expected[number][-1] not in (
            "timeline",
            "status:agent_refreshed",
        ):
            pairs = zip(ids_in(recorded), ids_in(self.receive(number)), strict=True)
            self.names.update((theirs, ours) for theirs, ours in pairs if theirs and ours)

    def receive(self, number):
        while kind_of(message := message_of(self.sockets[number].recv(5))) in NOT_COMPARED:
            pass
        self.answered[number].append(kind_of(message))
        return message

    def finish(self, number):
        """Whatever else the stand-in has sent comes before the answer to a ping."""
        self.sockets[number].send('{"type":"ping"}')
        while self.receive(number) != {"type": "pong"}:
            pass
        self.answered[number].pop()
        self.sockets[number].close()


def test_each_scenario_was_recorded():
    assert {file.name.split(".")[0] for file in RECORDINGS} == set(SCENARIOS)


@pytest.mark.parametrize("file", RECORDINGS, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_the_answers_match(file):
    header, *events = map(json.loads, file.read_text(encoding="utf-8").rstrip().split("\n"))
    options = {"password": {"password": "right"}, "errors": {"hello_timeout": 0.7}}.get(
        header["scenario"], {}
    )
    with StandIn(header["daemon"], **options) as daemon, ExitStack() as stack:
        daemon.script = provider_script(events)
        daemon.handle(m.AgentForkContextRequest, fork_context)
        player = Player(daemon, stack)
        for event in events:
            player.play(event)
    assert player.answered.keys() == player.expected.keys()
    for number, kinds in player.expected.items():
        assert without_replayed_rows(player.answered[number]) == without_replayed_rows(kinds), number
