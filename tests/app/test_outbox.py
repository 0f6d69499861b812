"""A prompt shows at once, is confirmed once, is never lost, and is never sent twice unasked."""

import asyncio
import math
import random
from contextlib import suppress

import pytest
from app_support import NEWEST, OLDEST, QUICK, CommandError, View, prompts_sent, watching

from paseo_protocol import messages as m

releases = pytest.mark.parametrize("release", [OLDEST, NEWEST])
PICTURE = {"mimeType": "image/png", "data": "aGk="}


def gated(daemon):
    """Makes each turn last until the semaphore that this returns is released."""
    gate, usual = asyncio.Semaphore(0), daemon.script

    async def script(turn):
        await usual(turn)
        await gate.acquire()

    daemon.script = script
    return gate


@releases
async def test_a_prompt_shows_at_once_and_keeps_its_row(release):
    async with watching(release) as (daemon, agent, view):
        await view.send(agent.id, "hello", pictures=[PICTURE])
        [pending] = view.rows[agent.id]
        assert (pending["isPending"], len(view.keys("unsent"))) == (True, 1)
        await view.until(lambda: len(view.rows[agent.id]) == 2 and not view.keys("unsent"))
        await view.agrees_with(agent)
        assert (view.rows[agent.id][0]["id"], view.rows[agent.id][0]["pictures"]) == (
            pending["id"],
            [PICTURE],
        )
        [request] = [each for each in daemon.received if isinstance(each, m.SendAgentMessageRequest)]
        assert request.images[0].data == PICTURE["data"]


@releases
async def test_queued_prompts_go_one_turn_at_a_time_in_order(release):
    async with watching(release) as (daemon, agent, view):
        gate, words = gated(daemon), ["one", "two", "three", "four"]
        await asyncio.gather(*(view.send(agent.id, word, "queue") for word in words))
        await view.on_host("discardUnsent", id=view.unsent[1]["id"])
        for count, word in enumerate(["one", "two", "four"], 1):
            await view.until(lambda word=word: f"said: {word}" in (view.texts(agent.id)[-1][1] or ""))
            assert len(prompts_sent(daemon)) == count
            daemon.disconnect()
            gate.release()
        await view.agrees_with(agent)
        assert (prompts_sent(daemon), view.unsent, view.keys("unsent")) == (["one", "two", "four"], [], [])


@pytest.mark.parametrize(("release", "can_steer"), [(OLDEST, False), (NEWEST, True)])
async def test_steering_joins_the_turn_or_says_to_update(release, can_steer):
    async with watching(release) as (daemon, agent, view):
        gated(daemon)
        await view.send(agent.id, "one")
        turn = await view.until(lambda: agent.turn)
        await view.send(agent.id, "left", "steer")
        await view.until(lambda: turn.steering.qsize() if can_steer else view.unsent)
        assert agent.turn is turn
        assert can_steer or "Update the host" in view.unsent[0]["reason"]
        await view.agrees_with(agent)


@releases
async def test_a_prompt_whose_reply_and_echo_were_lost_is_found_and_not_sent_again(release):
    async with watching(release) as (daemon, agent, view):
        daemon.drop(m.SendAgentMessageResponse)
        daemon.drop(m.AgentStream, None)
        await view.send(agent.id, "hello")
        await view.until(lambda: prompts_sent(daemon) and agent.turn is None)
        daemon.disconnect()
        await view.agrees_with(agent)
        assert (prompts_sent(daemon), view.updates("unsent"), view.keys("unsent")) == (["hello"], [], [])


@releases
async def test_a_prompt_that_never_arrived_waits_for_the_user(release):
    async with watching(release) as (daemon, agent, view):
        usual = daemon.handlers[m.SendAgentMessageRequest]
        daemon.handle(m.SendAgentMessageRequest, lambda *_: daemon.disconnect())
        await view.send(agent.id, "hello")
        [unsent] = await view.until(lambda: view.unsent)
        assert (unsent["status"], view.rows[agent.id], prompts_sent(daemon)) == ("failed", [], ["hello"])
        daemon.handle(m.SendAgentMessageRequest, usual)
        await asyncio.gather(*(view.on_host("retryUnsent", id=unsent["id"]) for _ in range(2)))
        await view.until(lambda: len(view.rows[agent.id]) == 2)
        await view.agrees_with(agent)
        assert (prompts_sent(daemon), view.unsent) == (["hello"] * 2, [])


async def test_a_prompt_that_a_killed_host_accepted_and_forgot_comes_back():
    async with watching("0.1.100") as (daemon, agent, view):
        daemon.script = lambda _: asyncio.Future()
        await view.send(agent.id, "hello")
        await view.until(lambda: not view.keys("unsent"))
        daemon.restart(killed=True, history="none")
        await view.until(lambda: view.unsent)
        await view.agrees_with(agent)
        assert (view.unsent[0]["text"], len(view.keys("unsent"))) == ("hello", 1)


async def test_a_prompt_for_a_host_that_is_down_fails_and_survives_a_reload():
    async with watching(timing=QUICK._replace(patience=0.05)) as (daemon, agent, first):
        daemon.restart(down_for=math.inf)
        await first.until(lambda: not first.host["isCurrent"])
        await first.send(agent.id, "hello", pictures=[PICTURE])
        await first.until(lambda: first.unsent)
        assert (first.unsent[0]["reason"], first.rows[agent.id]) == ("The host is not connected.", [])
        daemon.restart()
        async with View(first.stored) as view:
            await view.start()
            await view.show(agent.id)
            assert (view.unsent, prompts_sent(daemon)) == (first.unsent, [])


async def test_a_reload_during_sending_finds_the_prompt_in_the_history():
    async with watching() as (daemon, agent, first):
        await first.send(agent.id, "hello")
        stored = dict(first.stored)
        await first.until(lambda: not first.keys("unsent"))
        async with View(stored) as view:
            await view.start()
            assert [each["status"] for each in view.unsent] == ["failed"]
            await view.show(agent.id)
            assert (view.unsent, view.keys("unsent"), prompts_sent(daemon)) == ([], [], ["hello"])


async def test_two_tabs_send_a_queued_prompt_once():
    async with watching() as (daemon, agent, first):
        gate = gated(daemon)
        await first.send(agent.id, "one")
        await first.until(lambda: not first.keys("unsent"))
        await first.send(agent.id, "two", "queue")
        [key] = first.keys("unsent")
        async with View(first.stored) as second:
            await second.start()
            await second.show(agent.id)
            await second.on_host("retryUnsent", id=second.unsent[0]["id"])
            await first.call("storageChanged", key=key, text=second.stored[key])
            assert first.unsent == []
            gate.release()
            await first.until(lambda: len(first.rows[agent.id]) == 4)
            await second.agrees_with(agent)
            assert prompts_sent(daemon) == ["one", "two"]


@pytest.mark.parametrize("here", [True, False])
async def test_the_queue_does_not_bring_an_archived_agent_back(here):
    async with watching() as (daemon, agent, view), View() as other:
        gated(daemon)
        await other.start(daemon.address)
        await view.send(agent.id, "one")
        await view.send(agent.id, "two", "queue")
        await view.until(lambda: agent.turn)
        await (view if here else other).on_host("archiveAgent", agent=agent.id)
        await view.until(lambda: view.unsent and view.unsent[0]["status"] == "failed")
        assert prompts_sent(daemon) == ["one"]


@pytest.mark.parametrize(("text", "pictures"), [(" ", []), ("look", [{"data": 1}])])
async def test_a_prompt_that_cannot_be_sent_is_refused_at_once(text, pictures):
    async with watching() as (_, agent, view):
        with pytest.raises(CommandError):
            await view.send(agent.id, text, pictures=pictures)
        assert (view.rows[agent.id], view.keys("unsent")) == ([], [])


@releases
@pytest.mark.parametrize("seed", range(3))
async def test_through_random_trouble_no_prompt_is_lost_or_sent_twice(release, seed):
    chance, written = random.Random(seed), []
    async with watching(release) as (daemon, agent, view):
        other = daemon.add_agent()
        for step in range(30):
            match chance.choice(["send", "send", "send", "cut", "kill", "leave", "hide"]):
                case "send":
                    written.append(text := f"prompt {step}")
                    await view.send(agent.id, text, chance.choice(["queue", "interrupt"]))
                case "cut":
                    daemon.disconnect()
                case "kill":
                    daemon.restart(killed=True)
                case "leave":
                    await view.call("show", timelines=[{"host": view.host["id"], "agent": other.id}])
                case "hide":
                    await view.call("setForeground", foreground=False)
            await asyncio.sleep(chance.choice([0, 0, 0.002, 0.02]))
            if chance.random() < 0.5:
                await view.call("setForeground", foreground=True)
                await view.call("show", timelines=[{"host": view.host["id"], "agent": agent.id}])
        await view.call("setForeground", foreground=True)
        await view.show(agent.id)
        await view.until(
            lambda: sum(each["status"] == "failed" for each in view.unsent) == len(view.keys("unsent"))
        )
        await view.until(
            lambda: agent.turn is None and not any("isPending" in row for row in view.rows[agent.id])
        )
        while view.states[agent.id]["hasOlder"]:
            with suppress(CommandError):  # The last cut may show only now.
                await view.on_host("loadOlder", agent=agent.id)
        await view.agrees_with(agent)
        sent = prompts_sent(daemon)
        assert len(sent) == len(set(sent))
        assert {*sent, *(each["text"] for each in view.unsent)} == set(written)


@releases
@pytest.mark.parametrize("mishap", ["is down", "cuts the connection"])
async def test_the_queue_never_overtakes_a_prompt_that_failed(release, mishap):
    async with watching(release, timing=QUICK._replace(patience=0.05)) as (daemon, agent, view):
        usual = daemon.handlers[m.SendAgentMessageRequest]
        if mishap == "is down":
            daemon.restart(down_for=math.inf)
            await view.until(lambda: not view.host["isCurrent"])
        else:
            daemon.handle(m.SendAgentMessageRequest, lambda *_: daemon.disconnect())
        await asyncio.gather(*(view.send(agent.id, text, "queue") for text in ("back up", "delete")))
        await view.until(lambda: [each["status"] for each in view.unsent] == ["failed"] * 2)
        assert "delete" not in prompts_sent(daemon)
        daemon.handle(m.SendAgentMessageRequest, usual)
        daemon.restart()
        await view.until(lambda: daemon.sockets and view.host["isCurrent"])
        await asyncio.gather(*(view.on_host("retryUnsent", id=each["id"]) for each in view.unsent))
        await view.until(lambda: "delete" in prompts_sent(daemon))
        assert prompts_sent(daemon)[-2:] == ["back up", "delete"]


async def test_the_queue_is_sent_in_the_order_that_it_shows():
    async with watching(OLDEST) as (daemon, agent, view):
        gate = gated(daemon)
        await view.send(agent.id, "one")
        await view.send(agent.id, "refused", "steer")
        [refused] = await view.until(lambda: view.unsent)
        await view.send(agent.id, "two", "queue")
        await view.on_host("retryUnsent", id=refused["id"])
        shown = await view.until(lambda: len(view.unsent) == 2 and [each["text"] for each in view.unsent])
        gate.release()
        gate.release()
        await view.until(lambda: len(prompts_sent(daemon)) == 3)
        assert prompts_sent(daemon)[1:] == shown


@pytest.mark.parametrize("history", ["not loaded yet", "rebuilt"])
async def test_an_earlier_prompt_with_the_same_text_does_not_confirm_a_lost_one(history):
    async with watching(OLDEST) as (daemon, _, view):
        agent = daemon.add_agent()
        agent.emit(m.UserMessageItem(text="continue", message_id="earlier"))
        await view.on_host("renameAgent", agent=agent.id, title="Its reply follows that row's live copy")
        if history == "rebuilt":
            await view.show(agent.id)
            daemon.handle(m.SendAgentMessageRequest, lambda *_: daemon.restart(killed=True))
        else:
            daemon.handle(m.SendAgentMessageRequest, lambda *_: daemon.disconnect())
        await asyncio.gather(view.show(agent.id), view.send(agent.id, "continue"))
        [unsent] = await view.until(lambda: view.unsent, 3)
        assert (unsent["text"], unsent["status"]) == ("continue", "failed")
        await view.agrees_with(agent)
