"""What a release that is newer than the schemas sends is listed as new, and is not called invalid."""

import asyncio
import json
import signal

import pytest
from support import compat, findings_of, serving

from paseo_protocol import wire
from paseo_protocol.client import Client
from paseo_protocol.schema.history.releases import shipped_releases
from paseo_protocol.standin import StandIn
from paseo_protocol.traffic.recording import RecordedFrame
from paseo_protocol.traffic.replay import Replay
from paseo_protocol.versions import Version


def findings(message, sender="daemon", **peers):
    data = json.dumps({"type": "session", "message": message}) if isinstance(message, dict) else message
    peers = {side: Version.parse(release) for side, release in (peers or {"daemon": "9.0.0"}).items()}
    found = Replay(shipped_releases(), wire).frame(RecordedFrame(2, 1, sender, data, None, None), [], peers)
    return [(each.rule, each.summary.partition(": ")[2].removeprefix("/message")) for each in found]


def finished(**changes):
    payload = {"requestId": "r", "status": "idle", "final": None, "error": None, "lastMessage": None}
    return {"type": "wait_for_finish_response", "payload": payload | changes}


@pytest.mark.parametrize(
    ("message", "listed"),
    [
        (finished(), []),
        (
            finished(status="bored", mood=1),
            ['/payload/status has the new value "bored".', "/payload/mood is a new field."],
        ),
        (finished(status=None), ["/payload/status may be null."]),
        ({"type": "pong"}, ["/payload may be missing."]),
        ({"type": "a.b"}, ['/type has the new value "a.b".']),
        ({"type": "status", "payload": {"status": "new"}}, ['/payload/status has the new value "new".']),
        (b"\xee", ["binary frames with the opcode 0xee."]),
    ],
)
def test_each_novelty_is_a_note(message, listed):
    assert findings(message) == [("newer-than-schemas", text) for text in listed]


@pytest.mark.parametrize(
    "message", ["{", "null", b"\x01", {"type": 7}, {}, finished(status="bored", error=7)]
)
def test_what_no_release_would_send_is_still_invalid(message):
    assert findings(message)[-1][0] == "frame-invalid"


def test_only_a_newer_peer_is_excused():
    assert findings({"type": "a.b"}, daemon="0.4.0", app="9.0.0")[0][0] == "frame-invalid"
    assert findings({"type": "a.b"}, "app", daemon="0.4.0", app="0.4.0")[0][0] == "frame-invalid"
    assert findings({"type": "a.b"}, "app", daemon="9.0.0", app="0.4.0")[0][0] == "newer-than-schemas"


def test_record_and_replay_say_each_thing_once(tmp_path):
    async def converse(address):
        async with Client(address) as client:
            agent = await client.agents.create("claude", "/work")
            [text async for text in client.agents.ask(agent.id, "hello")]
            await client.request_raw({"type": "invented.echo.request"})

    file = tmp_path / "newer.jsonl"
    with (
        StandIn(newer=True) as daemon,
        serving("record", file, "--host", daemon.address) as (process, address),
    ):
        for _ in range(2):
            asyncio.run(converse(address))
        process.send_signal(signal.SIGINT)
        assert process.wait(10) == 0
        printed = [line.partition(": ")[2] for line in process.stdout.read().splitlines()]
    done = compat("replay", file, file, "--format", "json")
    replayed = [finding["summary"] for finding in findings_of(done, notes=True)]
    assert (done.returncode, sorted(replayed)) == (0, sorted(set(printed)))
    assert len(printed) == len(replayed)
    for news in (
        "is newer than the schemas",
        "inventedFeature",
        "invented_row",
        "/items may be missing",
        "0xee",
    ):
        assert any(news in line for line in printed), news
