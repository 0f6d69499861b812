import asyncio
import base64
import json
import signal
from dataclasses import replace

import pytest
from support import ROOT, compat, findings_of, serving
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from paseo_protocol import wire
from paseo_protocol.client import Client
from paseo_protocol.schema.history.releases import shipped_releases
from paseo_protocol.standin import StandIn
from paseo_protocol.traffic.recording import parse_recording
from paseo_protocol.traffic.redaction import Redactor
from paseo_protocol.traffic.replay import Replay

HELLO = '{"type": "hello",  "clientId": "c", "clientType": "cli", "protocolVersion": 1}'


@pytest.fixture(scope="module")
def releases():
    return shipped_releases()


async def converse(address):
    async with Client(address, password="hunter2", reconnect=None) as client:
        agent = await client.agents.create("claude", "/home/ada/secret-plan")
        return "".join([text async for text in client.agents.ask(agent.id, "my password is hunter2")])


@pytest.mark.parametrize(("release", "mask"), [("0.1.102", False), (None, True)])
def test_a_conversation_passes_unchanged_and_replays_clean_even_if_the_recorder_is_killed(
    tmp_path, release, mask
):
    file = tmp_path / "talk.jsonl"
    with (
        StandIn(release, password="hunter2") as daemon,
        serving("record", file, "--host", daemon.address, *["--mask"] * mask) as (_, address),
    ):
        assert asyncio.run(converse(address)) == "You said: my password is hunter2\n"
    text = file.read_text()
    assert json.loads(text.partition("\n")[0])["daemon"] == daemon.release
    assert ("hunter2" in text, "secret-plan" in text, "You " in text) == (False, not mask, not mask)
    assert file.stat().st_mode & 0o077 == 0
    file.write_text(text[:-9])
    done = compat("replay", file, "--format", "json")
    assert (done.returncode, [finding["rule"] for finding in findings_of(done, notes=True)]) == (
        0,
        ["recording-cut"],
    )
    assert "agent_stream" in json.loads(done.stdout)["coverage"]["daemon"]["covered"]


def test_an_invalid_frame_is_printed_as_it_passes_and_closes_keep_their_codes(paseo_daemon, tmp_path):
    file = tmp_path / "skew.jsonl"
    with serving("record", file, "--host", paseo_daemon.address) as (process, address):
        with pytest.raises(InvalidStatus, match="403"):
            connect(f"ws://{address}/ws", origin="http://elsewhere.example", proxy=None)
        for end, code in ((lambda app: app.send(HELLO), 4002), (lambda _: paseo_daemon.disconnect(), None)):
            with connect(f"ws://{address}/ws", proxy=None) as app:
                app.send(HELLO)
                app.recv(10)
                paseo_daemon.sockets[-1].send_raw(odd := '{"type":"session", "message":{"type":"pong"}}')
                assert app.recv(10) == odd
                assert "refuses the daemon's pong: /message/payload" in process.stdout.readline()
                end(app)
                with pytest.raises(ConnectionClosed) as closed:
                    app.recv(10)
                assert (closed.value.rcvd and closed.value.rcvd.code) == code
        process.send_signal(signal.SIGINT)
        assert process.wait(10) == 1
    events = [json.loads(line) for line in file.read_text().splitlines()[1:]]
    assert [e["event"] for e in events if "event" in e] == [
        "open",
        "close 4002 Unexpected hello",
        "open",
        "close 1006",
    ]
    assert events[1]["text"] == HELLO


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--listen", "0.0.0.0:0"], "loopback"),
        (["--listen", "1"], "own address"),
        (["--listen", "0"], "File exists"),
    ],
)
def test_what_cannot_be_recorded_is_refused(tmp_path, options, said):
    (file := tmp_path / "kept.jsonl").write_text("kept")
    done = compat("record", file, "--host", "127.0.0.1:1", *options)
    assert (done.returncode, said in done.stderr, file.read_text()) == (2, True, "kept")


@pytest.mark.parametrize(
    "frame",
    [
        '{"type":"hello","auth":{"kind":"localCredential","token":"s3cr3t"}}',
        '{"type":"hello","auth":{"password":"s3cr3t","password":""}}',
        '{"type":"hello","auth":{"password":"s3cr3t',
        '{"type":"session","message":{"type":"create_agent_request","env":{"ANY":"s3cr3t"}}}',
        '{"type":"session","message":{"type":"terminal_input","message":{"type":"input","data":"s3cr3t"}}}',
        '{"type":"new","text":"git clone https://ada:s3cr3t@host/x; GH_TOKEN=s3cr3t gh"}',
        '{"type":"new","url":"https://app/#offer=s3cr3t"}',
        b'{"apiKey":["s3cr3t"]}',
        b"\x02\x00s3cr3t",
        b"\x01\x00export API_KEY=s3cr3t",
    ],
)
def test_secrets_never_reach_the_file(releases, frame):
    assert "s3cr3t" not in str(Redactor(releases.reader, mask=False).frame("app", frame))


def test_masked_real_traffic_is_as_valid_as_it_was_and_has_no_path(releases):
    redactor, player = Redactor(releases.reader, mask=True), Replay(releases, wire)
    for file in sorted((ROOT / "compat/golden").glob("0.[15].[01]*/*.jsonl")):
        recording = parse_recording(file.read_text("utf-8"), file.name)
        for frame in recording.frames if ".app-" not in file.name else ():
            masked = replace(frame, data=redactor.frame(frame.sender, frame.data))
            assert player.frame(masked, recording.releases.values()) == [], (file, frame.line)
            assert "/home/" not in str(masked.data)


def test_a_masked_cursor_does_not_give_away_a_title(releases):
    cursor = base64.urlsafe_b64encode(b'{"title":"Secret plan"}').decode()
    request = {"type": "fetch_agents_request", "requestId": "r", "page": {"limit": 1, "cursor": cursor}}
    frame = json.dumps({"type": "session", "message": request})
    assert cursor not in Redactor(releases.reader, mask=True).frame("app", frame)


def test_replay_reads_as_another_release_would():
    done = compat(
        "replay",
        ROOT / "compat/golden/0.5.0-beta.4/timeline.jsonl",
        "--release",
        "0.1.65-beta.3",
        "--format",
        "json",
    )
    findings = findings_of(done, notes=True)
    assert any("collapsed" in finding.get("path", "") for finding in findings)
    assert "agent.timeline.list_prompts.request" in {
        f["message"] for f in findings if f["rule"] == "type-unknown"
    }
