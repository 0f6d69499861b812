"""After every kind of trouble, the rows that the edits give are the daemon's."""

import asyncio
import json
import math
import random

import pytest
from app_support import NEWEST, OLDEST, QUICK, CommandError, View, texts_of, watching

from paseo_protocol import messages as m
from paseo_protocol.client.websocket import open_websocket
from paseo_protocol.standin import StandIn

releases = pytest.mark.parametrize("release", [OLDEST, NEWEST])


def converse(agent, turns, start=0):
    for number in range(start, start + turns):
        agent.emit(m.UserMessageItem(text=f"question {number}", message_id=f"m{number}"))
        agent.emit(m.AssistantMessageItem(text="answer "))
        agent.emit(m.AssistantMessageItem(text=str(number)))


async def load_everything(view, agent):
    while (state := view.states[agent.id])["hasOlder"] or state["gaps"]:
        if state["gaps"]:
            await view.on_host("loadGap", agent=agent.id, first=state["gaps"][0]["first"], side="bottom")
        else:
            await view.on_host("loadOlder", agent=agent.id)


@releases
async def test_rows_survive_lost_and_repeated_frames_cuts_and_rewinds(release):
    chance = random.Random(18)
    async with watching(release) as (daemon, agent, view):
        converse(agent, 1, 99)
        await view.agrees_with(agent)
        for number in range(12):
            fault = [daemon.drop, daemon.repeat][number % 2]
            fault(lambda message: isinstance(message, m.AgentStream))
            converse(agent, 1, number)
            if chance.random() < 0.4:
                daemon.disconnect()
            if number == 7:
                agent.rewind(6)
                converse(agent, 1, 100)
            await view.agrees_with(agent)


@releases
@pytest.mark.parametrize("killed", [False, True])
async def test_a_restart_ends_the_turn_and_its_request(release, killed):
    async with watching(release) as (daemon, agent, view):
        converse(agent, 2)
        await view.send(agent.id, "permission")
        await view.until(lambda: view.agents[agent.id]["requests"] and view.states[agent.id]["turn"])
        daemon.restart(killed=killed, down_for=math.inf)
        await view.until(lambda: view.host["status"] == "lost")
        assert (view.agents[agent.id]["requests"], view.states[agent.id]["status"]) == ([], "catching-up")
        daemon.restart()
        await view.agrees_with(agent)
        await view.until(lambda: view.host["isCurrent"] and view.agents[agent.id]["status"] != "running")
        assert (view.agents[agent.id]["requests"], view.states[agent.id]["turn"]) == ([], None)


@releases
async def test_a_socket_that_died_during_a_freeze_is_replaced(release):
    frozen = []

    async def opener(address, subprotocols):
        socket = await open_websocket(address, subprotocols)
        receive = socket.receive

        async def receive_unless_frozen():
            frame = await receive()
            return await asyncio.Future() if socket in frozen else frame

        socket.receive, opener.latest = receive_unless_frozen, socket
        return socket

    async with watching(release, transport=opener, timing=QUICK._replace(give_up=0.5)) as (_, agent, view):
        await view.send(agent.id, "permission")
        await view.until(lambda: view.agents[agent.id]["requests"])
        frozen.append(opener.latest)
        agent.cancel()
        converse(agent, 3)
        await view.call("wake")
        await view.until(lambda: not view.host["isCurrent"])
        assert view.agents[agent.id]["requests"] == []
        await view.agrees_with(agent)


@releases
async def test_a_long_absence_shows_the_latest_page_and_older_ones_load(release):
    async with watching(release) as (daemon, agent, view):
        converse(agent, 1)
        await view.agrees_with(agent)
        daemon.disconnect()
        converse(agent, 60, 1)
        await view.until(lambda: view.states[agent.id]["hasOlder"])
        assert view.texts(agent.id) == texts_of(agent)[-40:]
        await load_everything(view, agent)
        await view.agrees_with(agent)


@pytest.mark.parametrize("side", ["top", "bottom"])
async def test_a_jump_marks_its_gap_and_stays_detached_until_the_reader_returns(side):
    async with watching() as (daemon, _, view):
        converse(agent := daemon.add_agent(), 150)
        await view.show(agent.id)
        target = (await view.on_host("outline", agent=agent.id))[40]
        await view.on_host("jump", agent=agent.id, seq=target["seq"])
        assert target["text"] == "question 40"
        assert target["seq"] in [row["seq"] for row in view.rows[agent.id]]
        assert (view.states[agent.id]["isDetached"], len(view.states[agent.id]["gaps"])) == (True, 1)
        agent.prompt("unseen")
        await view.until(lambda: agent.turn is None)
        await view.call("wake")
        await view.on_host("outline", agent=agent.id)
        assert view.states[agent.id]["isDetached"]
        assert "unseen" not in json.dumps(view.rows[agent.id])
        while gaps := view.states[agent.id]["gaps"]:
            await view.on_host("loadGap", agent=agent.id, first=gaps[0]["first"], side=side)
        await load_everything(view, agent)
        await view.on_host("returnToLatest", agent=agent.id)
        await view.agrees_with(agent)
        assert not view.states[agent.id]["isDetached"]


async def test_a_page_that_is_cut_off_fails_its_command():
    async with watching() as (daemon, _, view):
        converse(agent := daemon.add_agent(), 30)
        await view.show(agent.id)
        daemon.handle(m.FetchAgentTimelineRequest, lambda *_: daemon.disconnect())
        with pytest.raises(CommandError, match="connection was lost"):
            await view.on_host("loadOlder", agent=agent.id)


async def test_the_background_keeps_a_subscription_for_thirty_seconds():
    async with watching() as (daemon, agent, view):
        [host] = view.app._hosts
        await view.call("setForeground", foreground=False)
        converse(agent, 1)
        await view.agrees_with(agent)
        timelines, now = host.connection.client.agent_timelines, host.connection.session.host.now()
        timelines.run(timelines.sync.tick(now + 25))
        assert timelines.sync.is_streamed(agent.id)
        timelines.run(timelines.sync.tick(now + 31))
        await view.until(lambda: not daemon.subscriptions("timelines"))
        converse(agent, 1, 1)
        await view.call("setForeground", foreground=True)
        await view.agrees_with(agent)


@releases
async def test_a_timeline_that_returns_to_the_screen_begins_anew(release):
    async with watching(release) as (daemon, agent, view):
        for _ in range(2):
            await view.show(daemon.add_agent().id)
            converse(agent, 1)
            await view.show(agent.id)
            await view.agrees_with(agent)


async def test_the_cache_follows_the_agent_on_screen():
    async with watching() as (daemon, agent, view):
        for each in (daemon.add_agent(), agent):
            await view.show(each.id)
            await view.until(lambda each=each: any(each.id in view.stored[key] for key in view.keys("cache")))


@releases
async def test_an_agent_that_the_host_lacks_fails_with_a_reason(release):
    async with watching(release) as (_, _, view):
        await view.call("show", timelines=[{"host": view.host["id"], "agent": "nobody"}])
        await view.until(lambda: view.states["nobody"]["status"] == "failed")
        assert "not found" in view.states["nobody"]["reason"]


async def test_unknown_and_unfit_rows_reach_the_view_and_the_cache():
    async with watching("0.5.0-beta.4") as (daemon, agent, view):
        converse(agent, 1)
        await view.agrees_with(agent)
        items = [{"type": "hologram", "depth": 3}, {"type": "assistant_message"}]
        for seq, item in enumerate(items, 4):
            event = {"type": "timeline", "provider": "claude", "item": item}
            payload = {
                "agentId": agent.id,
                "event": event,
                "timestamp": "t",
                "seq": seq,
                "epoch": agent.store.epoch,
            }
            message = {"type": "agent_stream", "payload": payload}
            daemon.sockets[0].send_raw(json.dumps({"type": "session", "message": message}))
        await view.until(lambda: len(view.rows[agent.id]) == 4)
        unknown, unfit = (row["item"] for row in view.rows[agent.id][2:])
        assert (unknown, unfit["type"], unfit["raw"]) == (items[0], "replica_cache.unfit", items[1])
        await view.call("setForeground", foreground=False)
        [cached] = json.loads(view.stored[view.keys("cache")[0]])["hosts"]
        assert [row["item"] for row in cached["rows"]] == [row["item"] for row in view.rows[agent.id]]


@releases
async def test_an_offline_start_draws_the_cache_with_no_request_to_answer(release):
    async with watching(release) as (daemon, agent, first):
        converse(agent, 2)
        await first.send(agent.id, "permission")
        await first.until(lambda: first.agents[agent.id]["requests"] and first.lists["workspaces"])
        await first.call("setForeground", foreground=False)
        stored, texts = dict(first.stored), first.texts(agent.id)
        daemon.restart(down_for=math.inf)
        async with View(stored) as view:
            await view.start()
            await view.call("show", timelines=[{"host": view.host["id"], "agent": agent.id}])
            assert (view.texts(agent.id), view.states[agent.id]["status"]) == (texts, "cached")
            assert (view.host["isCurrent"], view.agents[agent.id]["requests"]) == (False, [])
            assert view.lists["workspaces"] == first.lists["workspaces"]
            daemon.restart()
            await view.agrees_with(agent)


async def test_a_streamed_chunk_gives_one_edit_and_nothing_else():
    async with watching() as (_, agent, view):
        converse(agent, 1)
        await view.agrees_with(agent)
        await view.until(lambda: view.keys("cache"))
        view.log.clear()
        for _ in range(50):
            agent.emit(m.AssistantMessageItem(text="."))
        await view.agrees_with(agent)
        assert not view.updates("store")
        assert [edit["edit"] for update in view.updates("rows") for edit in update["edits"]] == [
            "append"
        ] * 50


async def test_a_subagent_is_listed_and_followed_through_a_cut():
    async with watching() as (daemon, agent, view):
        (helper := agent.add_subagent("Explore")).emit(m.AssistantMessageItem(text="one"))
        [listed] = await view.until(lambda: view.states[agent.id]["subagents"])
        assert (listed["title"], listed["status"]) == ("Explore", "running")
        parent = {"host": view.host["id"], "agent": agent.id}
        await view.call("show", timelines=[parent | {"subagent": listed["id"]}])
        await view.until(lambda: view.rows[listed["id"]])
        helper.emit(m.AssistantMessageItem(text=" two"))
        await view.until(lambda: view.texts(listed["id"]) == [("assistant_message", "one two", False)])
        daemon.disconnect()
        helper.emit(m.AssistantMessageItem(text=" three"))
        helper.finish()
        await view.until(lambda: view.texts(listed["id"]) == [("assistant_message", "one two three", False)])
        await view.until(lambda: view.states[listed["id"]]["subagents"] == [listed | {"status": "completed"}])


async def test_a_newer_daemon_and_half_a_character_do_no_harm():
    async with StandIn(newer=True) as daemon, View() as view:
        agent = daemon.add_agent()
        await view.start(daemon.address)
        await view.show(agent.id)
        await view.send(agent.id, "permission \ud83d")
        [request] = await view.until(lambda: view.agents.get(agent.id, {}).get("requests"))
        await view.on_host(
            "answer", agent=agent.id, request=request["id"], action=request["actions"][0]["id"]
        )
        await view.until(
            lambda: "said: permission \ud83d" in "".join(t or "" for _, t, _ in view.texts(agent.id))
        )
        await view.call("setForeground", foreground=False)
        assert await view.on_host("providers")
        assert (view.host["isCurrent"], len(view.keys("cache"))) == (True, 1)


async def test_a_turn_that_began_earlier_has_the_daemons_start():
    async with StandIn() as daemon, View() as view:
        (agent := daemon.add_agent()).prompt("sleep 60")
        await view.start(daemon.address)
        await view.show(agent.id)
        turn = {"startedAt": agent.snapshot.active_turn.started_at, "isStopping": False}
        assert view.states[agent.id]["turn"] == turn
        await view.on_host("stop", agent=agent.id)
        await view.until(lambda: view.states[agent.id]["turn"] is None)
        assert any(
            update["state"]["turn"] == turn | {"isStopping": True} for update in view.updates("timeline")
        )


async def test_an_idle_snapshot_from_before_the_turn_does_not_end_it():
    async with watching() as (_, agent, view):
        idle = agent.snapshot.updated_at
        await view.send(agent.id, "sleep 60")
        await view.until(lambda: view.agents[agent.id]["status"] == "running")
        agent.update(status="idle", active_turn=None, updated_at=idle)
        converse(agent, 1)
        await view.until(lambda: "answer 0" in str(view.texts(agent.id)))
        assert view.agents[agent.id]["status"] == "running"
        assert view.states[agent.id]["turn"]
