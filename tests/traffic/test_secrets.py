"""What `record` keeps out of its file, with the proxy between real sockets."""

import asyncio
import base64
import json
import random
from itertools import pairwise

import pytest
from support import compat, serving
from websockets.sync.client import connect

from paseo_protocol import messages as m
from paseo_protocol import wire
from paseo_protocol.client import Client
from paseo_protocol.schema.history.releases import shipped_releases
from paseo_protocol.standin import StandIn
from paseo_protocol.traffic.recording import RecordingWriter, read_recording
from paseo_protocol.traffic.redaction import Redactor
from paseo_protocol.traffic.secrets import Secrets
from paseo_protocol.traffic.streams import Streams

HELLO = '{"type": "hello", "clientId": "c", "clientType": "cli", "protocolVersion": 1}'
PRINTED = [
    "the variable holds {ENV}.",
    "the header holds {HEADER}.",
    'TOKEN="QQ1 QQ2" ok',
    "export API_KEY='QQ3 QQ4' ok",
    'curl -H "Authorization: Basic QQ5==" ok',
    '{{\\"password\\":\\"QQ6\\"}} ok',
    "Cookie: a=QQ7; b=QQ8\nok",
    "https://ada:QQ9@host/ ok",
    "the password is {PASSWORD}.",
]
VALUES = {"ENV": "QQ-énv-QQ", "HEADER": "QQ-header-QQ", "PASSWORD": "QQ-pass-QQ"}


def session(**message):
    return json.dumps({"type": "session", "message": message})


def chunk(text, agent="a"):
    event = {"type": "timeline", "provider": "p", "item": {"type": "assistant_message", "text": text}}
    return session(type="agent_stream", payload={"agentId": agent, "event": event, "timestamp": "t"})


def routed(frame):
    if isinstance(frame, bytes):
        return b"\x30\x00\x02r1" + frame
    return session(type="hosts.route.frame.request", routeId="r1", data=frame, binary=False)


@pytest.mark.parametrize(("release", "size"), [("0.1.102", 7), (None, 1), (None, 1000)])
def test_what_an_agent_prints_is_removed_however_it_is_cut(tmp_path, release, size):
    answer = "\n".join(PRINTED).format(**VALUES)

    async def script(turn):
        turn.emit(m.UserMessageItem(text=turn.prompt, message_id=turn.message_id))
        for start in range(0, len(answer), size):
            turn.say(answer[start : start + size])
            await asyncio.sleep(0)

    async def converse(address):
        server = {
            "type": "http",
            "url": "http://tools.example",
            "headers": {"X": f"Bearer {VALUES['HEADER']}"},
        }
        config = m.AgentSessionConfig.model_validate(
            {"provider": "claude", "cwd": "/w", "mcpServers": {"tools": server}}
        )
        async with Client(address, password=VALUES["PASSWORD"], reconnect=None) as client:
            agent = (
                await client.request(m.CreateAgentRequest(config=config, env={"A": VALUES["ENV"]}))
            ).agent
            heard = "".join([text async for text in client.agents.ask(agent.id, "print")])
            await client.request(
                m.FetchAgentTimelineRequest(agent_id=agent.id, projection="canonical", limit=0)
            )
            return heard

    file = tmp_path / "talk.jsonl"
    with (
        StandIn(release, password=VALUES["PASSWORD"]) as daemon,
        serving("record", file, "--host", daemon.address) as (_, address),
    ):
        daemon.script = script
        assert asyncio.run(converse(address)) == answer
    frames = [json.loads(frame.data).get("message", {}) for frame in read_recording(file).frames]
    events = [frame["payload"]["event"] for frame in frames if frame.get("type") == "agent_stream"]
    items = [event["item"] for event in events if event["type"] == "timeline"]
    stored = "".join(item["text"] for item in items if item["type"] == "assistant_message")
    assert (len(stored), stored.count(" ok")) == (len(answer), answer.count(" ok"))
    assert "Q" not in stored
    assert "QQ" not in file.read_text()
    assert '\\"text\\":\\"Q' not in file.read_text()
    assert compat("replay", file).returncode == 0


def test_nested_routed_and_unknown_frames_keep_no_secret(paseo_daemon, tmp_path):
    typed = session(type="terminal_input", terminalId="t", message={"type": "input", "data": "QQ1"})
    screen = {"rows": 2, "cols": 3, "grid": [[{"char": c} for c in row] for row in ("QQQ", "Q2 ")]}
    screen |= {"scrollback": [], "cursor": {"row": 0, "col": 0}}
    frames = [
        routed(session(type="create_agent_request", env={"A": "QQQQ2", "B": "Q"})),
        routed(routed('{"type":"hello","auth":{"kind":"password","password":"QQ3"}}')),
        routed(typed),
        routed('{"env":{"A":"QQ4"},"env":{}}'),
        routed('{"env":{"A":"}QQ5'),
        '{"type":"new","QQQQ2":1}',
        routed(b"\x02\x01QQ6"),
        routed(routed(typed.encode())),
        routed(b"\x09\x01QQ7"),
        b"\x30\xff\xffQQ8",
        b"\x31\x00QQ9",
        b"\x20" + json.dumps({"any": "QQ10"}).encode()[1:],
        b"\x04\x01" + json.dumps(screen).encode(),
        *(routed(chunk(part)) for part in ("is QQ", "QQ", "2.")),
        *(routed(b"\x01\x01" + part) for part in (b"is QQ", b"QQ", b"2.")),
        *(b"\x11\x01f" + part for part in (b"TOK", b"EN=", b"QQ11 rest")),
    ]
    file = tmp_path / "routed.jsonl"
    with (
        serving("record", file, "--host", paseo_daemon.address) as (_, address),
        connect(f"ws://{address}/ws", proxy=None) as app,
    ):
        app.send(HELLO)
        app.recv(10)
        for frame in frames:
            paseo_daemon.sockets[-1].send_raw(frame)
            assert app.recv(10) == frame
    stored = [frame.data for frame in read_recording(file).frames[-len(frames) :]]
    assert [frame for frame in stored if "Q" in str(frame)] == []
    assert "create_agent_request" in stored[0]
    assert (stored[6], stored[10]) == (routed(b"\x02\x01xxx"), b"\x31\x00xxx")
    assert b"".join(frame[3:] for frame in stored[-3:]) == b"TOKEN=xxxx rest"


def stored_chunks(file, secrets, frames):
    """Passes the frames through the streams and a real file, and returns what the file then holds."""
    streams, lines = Streams(secrets), []
    with RecordingWriter(file) as writer:
        for n, frame in enumerate(frames):
            data = streams.frame(frame, frame, lambda corrected, n=n: writer.correct(lines[n], corrected))
            lines.append(writer.write(0, 1, "daemon", data, None))
    return [frame.data for frame in read_recording(file).frames]


def text_of(frame):
    return json.loads(frame)["message"]["payload"]["event"]["item"]["text"]


@pytest.mark.parametrize("seed", range(20))
def test_interleaved_streams_are_stored_as_if_each_had_come_whole(tmp_path, seed):
    chance, secrets = random.Random(seed), Secrets()
    secrets.learn('pä"ss\U0001f511')
    words = ['pä"ss\U0001f511', "TOKEN=" + "Q" * 1500, 'secret="a b"', "é\ud83d", "plain " * 200, "pä"]
    texts = {agent: " ".join(chance.choices(words, k=8)) for agent in "ab"}
    parts = {}
    for agent, text in texts.items():
        cuts = [0, *sorted(chance.choices(range(len(text)), k=60)), len(text)]
        parts[agent] = [text[start:end] for start, end in pairwise(cuts)]
    frames = [chunk(parts[agent][n], agent) for n in range(61) for agent in "ab"]
    stored = stored_chunks(tmp_path / "r.jsonl", secrets, frames)
    assert "".join(map(text_of, stored[0::2])) == secrets.overwritten(texts["a"])
    assert "".join(map(text_of, stored[1::2])) == secrets.overwritten(texts["b"])


def test_chunks_that_only_begin_like_a_secret_are_stored_as_they_were_sent(tmp_path):
    (secrets := Secrets()).learn("hunter2")
    frames = [chunk("the hun"), chunk("ter"), chunk("s"), b"\x01\x00hunt"]
    assert stored_chunks(tmp_path / "r.jsonl", secrets, frames) == frames


def test_a_secret_is_known_in_its_other_spellings():
    (secrets := Secrets()).learn('a/b"é')
    assert secrets.from_text('a%2Fb%22%C3%A9 a/b\\"\\u00e9 a/b\\"é') == "removed removed removed"
    assert secrets.from_bytes('<a/b"é>'.encode()) == b"<xxxxxx>"
    encoded = base64.b64encode(b"ada:hunter2").decode()
    secrets.learn_from({"headers": {"Authorization": f"Basic {encoded}"}})
    assert secrets.from_text(f"sent {encoded}.") == "sent removed."


def stored_in_turn(frames, *, mask=False):
    """Returns what the recorder would hold after these frames from the app."""
    redactor, stored = Redactor(shipped_releases().reader, mask=mask), []
    streams = Streams(redactor.secrets)
    for n, frame in enumerate(frames):
        data = wire.encode_binary_frame(frame) if isinstance(frame, wire.BinaryFrame) else frame
        redacted = redactor.frame("app", data)
        if not mask:
            redacted = streams.frame(data, redacted, lambda corrected, n=n: stored.__setitem__(n, corrected))
        stored.append(redacted)
    return stored


@pytest.mark.parametrize(
    "connection",
    [
        "tcp://build:6767?password=QQ%2F1",
        "ssh://ada@build?port=22&password=QQ/1",
        "relay://relay.example:443/srv?key=QQ2&password=QQ%2F1",
    ],
)
def test_the_way_to_another_host_is_removed_and_so_is_its_password_later(connection):
    adding = session(type="hosts.add.request", requestId="r", input={"connection": connection, "label": "CI"})
    stored = stored_in_turn([adding, chunk("it is QQ/1.")])
    assert json.loads(stored[0])["message"]["input"] == {"connection": "removed", "label": "CI"}
    assert text_of(stored[1]) == "it is xxxx."


@pytest.mark.parametrize(
    "link",
    ["relay://relay.example:443/srv?key=QQ1&ssl=true", "https://app.example/#connect=relay%3A%2F%2FQQ1"],
)
def test_a_pairing_link_is_removed_in_each_of_its_forms(link):
    assert "QQ" not in (text := Secrets().from_text(f"open {link} now"))
    assert text.endswith("removed now")


def test_a_file_that_is_written_as_base64_loses_its_secrets():
    content = base64.b64encode(b"\xff\nTOKEN=QQ1\n").decode()
    (stored,) = stored_in_turn(
        [session(type="fs.file.write.request", content=content, contentEncoding="base64")]
    )
    assert base64.b64decode(json.loads(stored)["message"]["content"]) == b"\xff\nTOKEN=xxx\n"


@pytest.mark.parametrize("mask", [False, True])
def test_the_newer_binary_frames_stay_valid_and_keep_no_secret(mask):
    creation = session(type="create_agent_request", env={"A": "QQ-1"}).encode()
    frames = [
        wire.ChunkFrame(is_text=True, is_first=True, is_last=False, data=creation[:-6]),
        wire.ChunkFrame(is_text=True, is_first=False, is_last=True, data=creation[-6:]),
        *(wire.TerminalReplayDataFrame(1, part) for part in (b"is QQ", b"-1.")),
        *(wire.PluginEventFrame("s", part) for part in (b"is QQ", b"-1.")),
        wire.PluginOutputFrame("r", b"QQ-1"),
        wire.PluginInputFrame("r", m.PluginBinaryCall(plugin_id="p", method="m"), b"QQ-1"),
        wire.DiffFrame(0x41, 0, b"\x01\x04QQ-1\x00"),
        wire.HostRouteFrame("an odd id", b"\x02\x01QQ2"),
    ]
    stored = stored_in_turn(frames, mask=mask)
    assert [data for data in stored if b"Q" in data] == []
    assert [type(wire.decode_binary_frame(data)) for data in stored] == list(map(type, frames))
    assert stored[2] == (b"\x07\x01xxxxx" if mask else b"\x07\x01is xx")
