"""A daemon that is newer than the schemas costs the client only what it cannot read, and it says so."""

import asyncio
import copy
import json
from contextlib import nullcontext
from datetime import UTC, datetime

import pytest
from client_support import BROADCASTING, EXPLICIT, OWNED, SELECTIVE, connected, raw, round_trip, sent, text

from paseo_protocol import ProtocolError, decode_daemon_frame
from paseo_protocol import messages as m
from paseo_protocol.base import Unknown
from paseo_protocol.cli.ctl.agents import _row
from paseo_protocol.cli.ctl.lines import as_log
from paseo_protocol.client import AgentBusy, Client, RequestFailed, TurnInterrupted, Unfit
from paseo_protocol.standin import StandIn
from paseo_protocol.testing.matrix import NEWER, against_stand_in
from paseo_protocol.timeline.cache import Cached, ReplicaCache


def rewrite(daemon, change):
    """Calls `change` on every object in each frame that the stand-in sends from now on."""
    socket = daemon.sockets[0]
    write = socket._write

    def changed(part):
        change(part)
        return part

    socket._write = lambda data: write(json.dumps(json.loads(data, object_hook=changed)))


def drop(key, **marks):
    return lambda part: marks.items() <= part.items() and part.pop(key, None)


def three_rows(daemon):
    async def script(turn):
        turn.say("one")
        turn.emit(m.ErrorItem(message="odd"))
        turn.say("two")

    daemon.script = script
    return daemon.add_agent()


async def answer(client, agent):
    return "".join([more async for more in client.agents.ask(agent.id, "go")])


@pytest.mark.parametrize("release", [BROADCASTING, OWNED])
async def test_an_unfit_item_is_one_unknown_row_live_in_a_page_and_in_the_cache(release, tmp_path):
    async with connected(release) as (daemon, client):
        agent = three_rows(daemon)
        rewrite(daemon, drop("message", type="error"))
        async with client.timeline(agent.id) as live:
            assert await answer(client, agent) == "one\n\ntwo"
            await live.refresh()
            items = [row.item for row in live.rows]
        async with client.timeline(agent.id) as paged:
            assert [row.item for row in paged.rows] == items
            cached = Cached(datetime.now(UTC), await client.agents.get(agent.id), paged.rows)
    assert [item.type for item in items[-3:]] == ["assistant_message", "error", "assistant_message"]
    assert isinstance(items[-2], Unknown)
    assert (items[-2].raw, items[-2].reason) == ({"type": "error"}, "/message is required")
    assert as_log(items[-2]) == ("[error]", " {} (unreadable: /message is required)")
    assert copy.deepcopy(items[-2]).reason == items[-2].reason
    ReplicaCache(tmp_path / "cache").save("host", cached)
    assert [row.item for row in ReplicaCache(tmp_path / "cache").load("host").rows] == items


@pytest.mark.parametrize(
    "keys", ["provider", "timestamp", "collapsed", "item", "seqStart", "seqStart seqEnd sourceSeqRanges"]
)
async def test_a_row_whose_envelope_is_unfit_keeps_its_place(keys):
    def change(part):
        if part.get("item", {}).get("type") == "error":
            for key in keys.split():
                part.pop(key, None)

    async with connected() as (daemon, client):
        agent = three_rows(daemon)
        await answer(client, agent)
        rewrite(daemon, change)
        async with client.timeline(agent.id) as timeline:
            await client.agents.send(agent.id, "again")
            await client.agents.wait(agent.id)
            await timeline.refresh()
            assert [row.seq for row in timeline.rows] == list(range(1, 9))
            assert timeline.rows[2].item.reason == f"in its row, /{keys.split()[0]} is required"


async def test_unfit_rows_of_a_subagent():
    def row(seq, **item):
        return {"item": {"type": "error", **item}, "timestamp": "t", "seq": seq}

    rows = [row(1), {"item": {"type": "error", "message": "m"}, "seq": 2}, row(3, message="m")]
    flags = dict.fromkeys(["reset", "staleCursor", "gap", "hasOlder", "hasNewer"], False)
    async with connected(SELECTIVE) as (daemon, client):
        ids = {"parentAgentId": daemon.add_agent().id, "subagentId": "c", "provider": "claude", "epoch": "e"}

        def get(request, socket):
            window = {"minSeq": 1, "maxSeq": len(rows), "nextSeq": len(rows) + 1}
            asked = {"requestId": request.request_id, "direction": request.direction, "window": window}
            page = (
                ids
                | flags
                | asked
                | {"error": None, "rows": rows[request.cursor.seq if request.cursor else 0 :]}
            )
            socket.send_raw(raw("agent.provider_subagents.timeline.get.response", **page))

        daemon.handle(m.AgentProviderSubagentsTimelineGetRequest, get)
        async with client.timeline(ids["parentAgentId"], "c") as timeline:
            for pushed in (row(4), {"seq": 5}):
                rows.append(pushed)
                daemon.sockets[0].send_raw(
                    raw("agent.provider_subagents.update", kind="timeline", **ids | pushed)
                )
            got = [(await anext(timeline)).row for _ in rows]
    assert [(each.seq, type(each.item)) for each in got] == [
        *enumerate([Unfit, Unfit, m.ErrorItem, Unfit, Unfit], 1)
    ]


@pytest.mark.parametrize("key", ["cwd", "status", "id", "updatedAt"])
async def test_an_unfit_agent_stays_in_the_list_with_the_fields_that_fit(key):
    async with connected() as (daemon, client):
        daemon.add_agent(title="good"), daemon.add_agent(title="odd")
        rewrite(daemon, drop(key, title="odd"))
        by_title = {agent.title: agent for agent in await client.agents.list()}
        assert {title: type(agent) for title, agent in by_title.items()} == {
            "good": m.AgentSnapshot,
            "odd": Unfit,
        }
        assert by_title["odd"].reason == f"/{key} is required"
        assert by_title["odd"].capabilities == by_title["good"].capabilities
        with pytest.raises(ProtocolError, match=f"AgentSnapshot at /{key}: is required"):
            getattr(by_title["odd"], key.replace("At", "_at"))
        assert _row(by_title["odd"])["name"] == "odd"
        assert _row(by_title["odd"]).get(key, "?") == "?"
        lists = client.agents.watch()
        assert len(await anext(lists)) == 2
        daemon.add_agent(title="odd")
        assert [type(agent) for agent in (await anext(lists)).values()].count(Unfit) == 2
        await lists.aclose()


async def test_any_list_in_a_reply_keeps_its_other_entries_while_the_decoder_stays_strict():
    terminals = [{"id": "a", "name": "n"}, {"id": "b"}, None]
    async with connected() as (daemon, client):
        frames = []

        def reply(request, socket):
            frames.append(
                raw("list_terminals_response", requestId=request.request_id, terminals=terminals, new=1)
            )
            socket.send_raw(frames[0])

        daemon.handle(m.ListTerminalsRequest, reply)
        payload = (await client.request(m.ListTerminalsRequest())).payload
    assert [getattr(each, "reason", None) for each in payload.terminals] == [
        None,
        "/name is required",
        "it should be an object",
    ]
    assert payload.model_dump()["terminals"][:2] == terminals[:2]
    assert payload.model_extra == {"new": 1}
    with pytest.raises(ProtocolError, match="terminals/1/name"):
        decode_daemon_frame(frames[0], tolerant=True)


async def test_an_unfit_provider_or_model():
    async with connected() as (daemon, client):
        before = await client.providers()
        rewrite(daemon, drop("label", id=before[0].models[0].id))
        after = await client.providers("/elsewhere")
    assert [entry.provider for entry in after] == [entry.provider for entry in before]
    assert after[0].models[0].reason == "/label is required"


async def test_a_turn_needs_only_the_state_of_a_snapshot():
    async with connected() as (daemon, client):
        agent = three_rows(daemon)
        rewrite(daemon, drop("capabilities", id=agent.id))
        rewrite(daemon, drop("projectName"))
        assert await answer(client, agent) == "one\n\ntwo"
        rewrite(daemon, drop("status", id=agent.id))
        with pytest.raises(ProtocolError, match="is required"):
            await answer(client, agent)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (drop("provider", type="turn_completed"), "in a way that this client cannot read"),
        (
            lambda part: part.get("type") == "turn_completed" and part.update(type="turn_shelved"),
            "cannot read",
        ),
        (drop("text", type="assistant_message", text="two"), "a part of its text could not be read"),
        (drop("item", type="timeline"), "a part of its text could not be read"),
        (drop("provider", type="timeline"), "a part of its text could not be read"),
    ],
)
@pytest.mark.parametrize("release", [BROADCASTING, OWNED])
async def test_what_cannot_be_read_is_never_a_completed_turn(release, change, reason):
    async def script(turn):
        turn.say("one")
        turn.emit(m.ErrorItem(message="odd"))
        turn.emit(text("two"))

    async with connected(release) as (daemon, client):
        daemon.script = script
        rewrite(daemon, change)
        with pytest.raises(TurnInterrupted, match=reason) as raised:
            await answer(client, daemon.add_agent())
    assert raised.value.status == "unknown"


async def test_a_turn_goes_on_under_an_unknown_status_and_an_unfit_permission_can_be_decided():
    def change(part):
        if part.get("status") == "running" and "cwd" in part:
            part["status"] = "pondering"
        drop("kind", kind="plan")(part)

    async def decide(request):
        asked.append(request.reason)
        return m.AllowDecision()

    asked = []
    async with connected() as (daemon, client):
        rewrite(daemon, change)
        async with client.agents.start(
            daemon.add_agent().id, "emit a synthetic plan approval", decide=decide
        ) as turn:
            [more async for more in turn]
    assert (turn.state.status, asked) == ("completed", ["/kind is required"])


async def test_a_permission_without_an_id_is_an_error_and_not_a_hang():
    async with connected() as (daemon, client):
        rewrite(daemon, drop("id", kind="plan"))
        with pytest.raises(ProtocolError, match="permission that cannot be read: /id is required"):
            await anext(client.agents.ask(daemon.add_agent().id, "emit a synthetic plan approval"))


async def test_an_unknown_opcode_is_passed_over():
    async with connected() as (daemon, client), client.observe() as frames:
        daemon.sockets[0].send_raw(b"\xee\x00")
        assert str(await anext(frames)) == "binary frame: has the unknown opcode 0xee"
        await round_trip(client)


async def test_a_raw_request_gets_its_reply_whatever_the_schemas_say():
    async with connected() as (daemon, client):
        assert (await client.request_raw({"type": "ping"}))["type"] == "pong"
        with pytest.raises(RequestFailed, match="unknown_schema"):
            await client.request_raw({"type": "no.such.request"}, check=False)
        missing = {"type": "fetch_agent_request", "agentId": "nobody"}
        with pytest.raises(RequestFailed, match="not found"):
            await client.request_raw(missing)
        rewrite(daemon, drop("agent"))
        assert "agent" not in (await client.request_raw(missing, check=False))["payload"]
        for bad in ({}, {"type": "ping", "at": float("nan")}, {"type": "ping", "requestId": 7}):
            with pytest.raises(ProtocolError):
                await client.request_raw(bad)


async def test_a_raw_request_waits_through_reports_of_progress():
    async with connected() as (daemon, client):
        daemon.drop(m.RpcError)
        reply = asyncio.ensure_future(client.request_raw({"type": "new.request", "requestId": "é"}))
        await round_trip(client)
        for kind in ("new.progress", "new.response"):
            daemon.sockets[0].send_raw(raw(kind, requestId="é"))
        assert await reply == {"type": "new.response", "payload": {"requestId": "é"}}


@pytest.mark.parametrize("release", [EXPLICIT, OWNED])
async def test_the_stand_ins_inventions_reach_the_program(release):
    async with StandIn(release, newer=True) as daemon, Client(daemon.address) as client:
        assert client.daemon.features == daemon.features | {"inventedFeature"}
        reply = await client.request_raw({"type": "invented.echo.request", "n": 1})
        assert (reply["type"], reply["payload"]["n"]) == ("invented.echo.response", 1)
        async with client.events("invented.event", "project.update") as events:
            assert [(await anext(events)).type for _ in range(2)][1] == "invented.event"
        agent = await client.agents.create("claude", "/work")
        assert (agent.reason, agent.raw["inventedField"]) == ("/persistence is required", True)
        assert await answer(client, agent) == "You said: go\n"
        async with client.timeline(agent.id) as timeline:
            assert [type(row.item) for row in timeline.rows[1:3]] == [Unknown, Unfit]


async def test_the_matrix_fails_a_client_that_keeps_nothing_unfit(monkeypatch):
    def refuse(data, error):
        raise error

    assert [result.faults for result in await against_stand_in(NEWER, ["list"])] == [{"list": None}] * 2
    monkeypatch.setattr("paseo_protocol.client.core.session.salvage_message", refuse)
    assert all(result.faults["list"] for result in await against_stand_in(NEWER, ["list"]))


@pytest.mark.parametrize("says_that_it_has_no_turn", [True, False])
async def test_an_unknown_status_is_busy_unless_the_agent_has_no_turn(says_that_it_has_no_turn):
    def change(part):
        if part.get("status") == "idle" and "cwd" in part:
            part["status"] = "pondering"
            if not says_that_it_has_no_turn:
                del part["activeTurn"]

    async with connected() as (daemon, client):
        agent = daemon.add_agent()
        rewrite(daemon, change)
        with nullcontext() if says_that_it_has_no_turn else pytest.raises(AgentBusy):
            await client.agents.send(agent.id, "go", if_running="fail")
        assert len(sent(daemon, m.SendAgentMessageRequest)) == says_that_it_has_no_turn
