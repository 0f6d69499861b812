"""A queued prompt is sent once, in order, after the turn before it has ended and been judged."""

import asyncio

import pytest
from client_support import connected, round_trip, sent, until
from turn_support import Scene, killed_or_stopped, old_and_new

from paseo_protocol import messages as m
from paseo_protocol.client import Disconnected, RequestFailed


def prompts(daemon):
    return [request.text for request in sent(daemon, m.SendAgentMessageRequest)]


async def queued(scene, *texts):
    """Asks with `queue`, and returns when each prompt is waiting in line."""
    askings = [scene.ask(text, if_running="queue") for text in texts]
    turns = scene.agents._turns
    await until(lambda: sum(each.is_queued for each in turns.trackers_of(scene.agent.id)) == len(texts))
    return askings


@old_and_new
async def test_queued_prompts_keep_their_order_and_get_their_own_text(release):
    async with connected(release) as (daemon, client):
        scene = Scene(daemon, client)
        first = await scene.begun()
        daemon.delay(0.03, m.FetchAgentResponse)  # The first to be queued is the last to find its agent.
        rest = await queued(scene, "two", "fail", "two")
        await round_trip(client)
        assert prompts(daemon) == ["one"]
        scene.go_on.set()
        outcomes = [(await each) for each in (first, *rest)]
        assert [text for text, _ in outcomes] == ["one done", "two done", "fail", "two done"]
        assert [status == "completed" for _, status in outcomes] == [True, True, False, True]
        assert prompts(daemon) == ["one", "two", "fail", "two"]


@old_and_new
async def test_two_prompts_queued_for_an_idle_agent_do_not_interrupt_each_other(release):
    async with connected(release) as (daemon, client):
        scene = Scene(daemon, client)
        sends = [
            asyncio.create_task(client.agents.send(scene.agent.id, text, if_running="queue")) for text in "ab"
        ]
        await sends[0]
        await round_trip(client)
        await round_trip(client)
        assert (prompts(daemon), sends[1].done()) == (["a"], False)
        scene.go_on.set()
        await sends[1]
        assert prompts(daemon) == ["a", "b"]


@old_and_new
async def test_a_turn_that_ends_during_a_cut_is_judged_before_the_queued_prompt_goes(release):
    async with connected(release) as (daemon, client):
        scene = Scene(daemon, client)
        first = await scene.begun()
        [second] = await queued(scene, "two")
        daemon.disconnect()
        await scene.finish()
        assert [await first, await second] == [("one done", "completed"), ("two done", "completed")]


@old_and_new
@killed_or_stopped
async def test_a_queued_prompt_outlasts_a_restart_that_loses_the_turn_before_it(release, killed):
    async with connected(release) as (daemon, client):
        scene = Scene(daemon, client)
        first = await scene.begun()
        [second] = await queued(scene, "quick")
        daemon.restart(killed=killed)
        assert [await first, await second] == [("one", "lost"), ("quick done", "completed")]
        assert prompts(daemon) == ["one", "quick"]


@old_and_new
async def test_a_cancelled_turn_is_not_called_interrupted_by_the_prompt_behind_it(release):
    async with connected(release) as (daemon, client):
        scene = Scene(daemon, client)
        first = await scene.begun()
        [second] = await queued(scene, "quick")
        await client.agents.cancel(scene.agent.id)
        assert [await first, await second] == [("one", "cancelled"), ("quick done", "completed")]


async def test_a_withdrawn_prompt_is_never_sent_and_frees_its_place():
    async with connected() as (daemon, client):
        scene = Scene(daemon, client)
        scene.agent.prompt("another client's")
        withdrawn, kept = await queued(scene, "two", "three")
        withdrawn.task.cancel()
        scene.go_on.set()
        assert (await kept, prompts(daemon)) == (("three done", "completed"), ["three"])


@old_and_new
@pytest.mark.parametrize("removal", ["archive", "delete"])
async def test_a_queued_prompt_does_not_bring_back_an_agent_that_was_removed(release, removal):
    async with connected(release) as (daemon, client):
        scene = Scene(daemon, client)
        first = await scene.begun()
        [second] = await queued(scene, "two")
        await getattr(client.agents, removal)(scene.agent.id)
        assert [await first, await second] == [("one", "cancelled"), ("", RequestFailed)]
        assert prompts(daemon) == ["one"]


async def test_a_queued_prompt_does_not_slip_in_while_another_client_archives_the_agent():
    async with connected() as (daemon, client):
        scene = Scene(daemon, client)
        first = await scene.begun()
        [second] = await queued(scene, "two")
        scene.agent.cancel()  # A real daemon takes a moment between these two steps.
        await first
        for _ in range(3):
            await round_trip(client)
        scene.agent.archive()
        assert (await second, second.error.code, prompts(daemon)) == (
            ("", RequestFailed),
            "archived",
            ["one"],
        )


async def test_closing_the_client_says_that_a_queued_prompt_was_not_sent():
    async with connected() as (daemon, client):
        scene = Scene(daemon, client)
        scene.agent.prompt("another client's")
        [asking] = await queued(scene, "two")
    assert (await asking, asking.error.was_sent) == (("", Disconnected), False)
