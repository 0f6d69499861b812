"""Each way in which a turn can end is reported as what it is, with that turn's text and no other."""

import asyncio
import math

import pytest
from client_support import BROADCASTING, OWNED, QUICKLY, SELECTIVE, connected, round_trip, sent, text, until
from turn_support import Asking, Scene, killed_or_stopped, old_and_new

from paseo_protocol import messages as m
from paseo_protocol.client import (
    AgentBusy,
    Client,
    Disconnected,
    PermissionNeeded,
    TurnFailed,
)


class Person:
    """A `decide` that waits until it is told to allow."""

    def __init__(self):
        self.asked, self.allow, self.was_cancelled = asyncio.Event(), asyncio.Event(), False

    async def __call__(self, request):
        self.asked.set()
        try:
            await self.allow.wait()
        except asyncio.CancelledError:
            self.was_cancelled = True
            raise
        return m.AllowDecision()


@old_and_new
@killed_or_stopped
@pytest.mark.parametrize("history", ["whole", "without_prompts", "none"])
async def test_a_turn_is_lost_with_its_daemon(release, killed, history):
    async with connected(release) as (daemon, client):
        scene = Scene(daemon, client)
        assert await scene.ask("quick") == ("quick done", "completed")
        asking = await scene.begun()
        daemon.restart(killed=killed, history=history)
        assert await asking == ("one", "lost")
        assert isinstance(asking.error, TurnFailed)
        assert "daemon" in asking.error.reason
        assert (await client.agents.wait(scene.agent.id)).status == "error"
        assert await scene.ask("quick") == ("quick done", "completed")
        assert (await client.agents.wait(scene.agent.id)).status == "idle"


@old_and_new
@killed_or_stopped
@pytest.mark.parametrize("who", ["was waiting", "sent it", "is new"])
async def test_wait_does_not_call_a_lost_turn_finished(release, killed, who):
    async with connected(release) as (daemon, client):
        scene = Scene(daemon, client)
        if who != "is new":  # The mark that this leaves must not pass for that of the next turn.
            await scene.ask("quick")
        await client.agents.send(scene.agent.id, "one")
        await until(lambda: scene.agent.last_message == "one")
        waiting = asyncio.create_task(client.agents.wait(scene.agent.id)) if who == "was waiting" else None
        await until(lambda: not waiting or len(sent(daemon, m.WaitForFinishRequest)) == 2)
        daemon.restart(killed=killed)
        await until(lambda: len(sent(daemon, m.Hello)) == 2)
        async with Client(daemon.address) as newcomer:
            result = await (waiting or (newcomer if who == "is new" else client).agents.wait(scene.agent.id))
        assert result.status == "error"
        assert "daemon" in result.error


@old_and_new
@killed_or_stopped
async def test_an_agent_that_finished_before_a_restart_is_idle(release, killed):
    async with connected(release) as (daemon, client):
        scene = Scene(daemon, client)
        await scene.ask("quick")
        assert (await client.agents.wait(scene.agent.id)).last_message == "quick done"
        daemon.restart(killed=killed)
        assert (await client.agents.wait(scene.agent.id)).status == "idle"


@old_and_new
async def test_a_killed_agent_is_not_busy_and_has_nothing_to_cancel(release):
    async with connected(release) as (daemon, client):
        scene = Scene(daemon, client)
        await client.agents.send(scene.agent.id, "one")
        await until(lambda: scene.agent.last_message)
        daemon.restart(killed=True)
        await client.agents.cancel(scene.agent.id)
        await client.agents.send(scene.agent.id, "quick")
        assert (await client.agents.wait(scene.agent.id)).last_message == "quick done"


@old_and_new
async def test_a_later_turn_with_the_same_id_is_not_taken_for_a_lost_one(release):
    async with connected(release) as (daemon, client):
        scene = Scene(daemon, client)
        asking = await scene.begun()
        daemon.restart(killed=True)
        scene.agent.prompt("two", "theirs")
        assert await asking == ("one", "lost")


@old_and_new
@pytest.mark.parametrize(("verb", "word"), [("cancel", "cancelled"), ("archive", ""), ("delete", "")])
async def test_another_client_ends_the_turn(release, verb, word):
    async with connected(release) as (daemon, client), Client(daemon.address) as other:
        scene = Scene(daemon, client)
        asking = await scene.begun()
        await getattr(other.agents, verb)(scene.agent.id)
        assert await asking == ("one", "cancelled")
        assert word in asking.error.reason


@old_and_new
async def test_a_failed_turn_has_its_error_and_not_the_daemons_notice(release):
    async with connected(release) as (daemon, client):
        scene = Scene(daemon, client)
        asking = await scene.begun("fail")
        await scene.finish()
        assert await asking == ("fail", TurnFailed)
        assert str(asking.error) == "out of luck"


async def test_text_that_only_looks_like_a_failure_notice_is_kept():
    async with connected() as (daemon, client):
        said = "It prints [System Error] and stops"
        assert await Asking(client.agents.ask(daemon.add_agent().id, said.replace("It", "it"))) == (
            "You said: it prints [System Error] and stops\n",
            "completed",
        )


@old_and_new
@pytest.mark.parametrize(
    ("meanwhile", "expected"),
    [
        ("completes", ("one done", "completed")),
        ("completes, and another begins", ("one done", "completed")),
        ("is cancelled", ("one", "unknown")),
        ("is replaced by a turn that completes", ("one", "unknown")),
    ],
)
async def test_an_end_during_a_cut_is_a_success_only_with_evidence(release, meanwhile, expected):
    async with connected(release) as (daemon, client):
        scene = Scene(daemon, client)
        await scene.ask("quick")
        asking = await scene.begun()
        daemon.delay(0.05, m.ServerInfo)
        daemon.disconnect()
        if meanwhile == "is cancelled":
            scene.agent.cancel()
        elif meanwhile.startswith("is replaced"):
            scene.agent.prompt("quick", "theirs")
        else:
            await scene.finish()
        if meanwhile.endswith("another begins"):
            scene.agent.prompt("permission", "theirs")
        assert await asking == expected


@old_and_new
async def test_a_lost_last_event_does_not_leave_ask_waiting(release):
    async with connected(release) as (daemon, client):
        daemon.drop(
            lambda each: isinstance(each, m.AgentStream) and each.payload.event.type == "turn_completed"
        )
        assert await Scene(daemon, client).ask("quick") == ("quick done", "completed")


@old_and_new
@pytest.mark.parametrize(
    ("meanwhile", "expected"),
    [
        ("answered", ("permission done", "completed")),
        ("cancelled", ("permission", "cancelled")),
        ("restarted", ("permission", "lost")),
    ],
)
async def test_decide_is_cancelled_when_its_request_goes_away(release, meanwhile, expected):
    async with connected(release) as (daemon, client), Client(daemon.address) as other:
        scene, person = Scene(daemon, client), Person()
        asking = scene.ask("permission", decide=person)
        await person.asked.wait()
        if meanwhile == "answered":
            request = scene.agent.snapshot.pending_permissions[0]
            await other.agents.answer(scene.agent.id, request.id, m.DenyDecision())
        elif meanwhile == "cancelled":
            await other.agents.cancel(scene.agent.id)
        else:
            daemon.restart(killed=True)
        assert await asking == expected
        assert person.was_cancelled


@old_and_new
async def test_a_permission_allowed_after_a_restart_is_not_sent(release):
    async with connected(release) as (daemon, client):
        scene, person = Scene(daemon, client), Person()
        asking = scene.ask("permission", decide=person)
        await person.asked.wait()
        daemon.restart(killed=True, down_for=0.02)
        person.allow.set()
        assert await asking == ("permission", "lost")
        assert not sent(daemon, m.AgentPermissionResponse)


@old_and_new
@pytest.mark.parametrize("prompt", ["one", "two"])
async def test_a_second_ask_interrupts_the_first(release, prompt):
    async with connected(release) as (daemon, client):
        scene = Scene(daemon, client)
        first = await scene.begun()
        second = await scene.begun(prompt, if_running="interrupt")
        assert await first == ("one", "interrupted")
        await scene.finish()
        assert await second == (f"{prompt} done", "completed")


async def test_an_interrupted_ask_gets_none_of_the_next_answer_without_an_echo():
    async def script(turn):
        turn.say(turn.prompt)
        if turn.prompt == "one":
            await asyncio.Event().wait()

    async with connected(BROADCASTING) as (daemon, client):
        scene = Scene(daemon, client)
        daemon.script = script
        first = await scene.begun()
        assert await scene.ask("two", if_running="interrupt") == ("two", "completed")
        assert await first == ("one", "interrupted")


@pytest.mark.parametrize("release", [SELECTIVE, OWNED])
@pytest.mark.parametrize("how", ["ask", "send"])
async def test_a_steered_turn_gives_each_part_of_its_text_once(release, how):
    async with connected(release) as (daemon, client):
        scene = Scene(daemon, client)
        first = await scene.begun()
        if how == "ask":
            second = scene.ask("left", if_running="steer")
        else:
            await client.agents.send(scene.agent.id, "left", if_running="steer")
        await until(lambda: not scene.agent.turn.steering.empty())
        await scene.finish()
        assert await first == ("one" if how == "ask" else "one\n\n done", "completed")
        assert how == "send" or await second == (" done", "completed")


@old_and_new
async def test_of_two_prompts_at_once_the_second_finds_the_agent_busy(release):
    async with connected(release) as (daemon, client):
        scene = Scene(daemon, client)
        first, second = scene.ask("quick"), scene.ask("two")
        assert [await first, await second] == [("quick done", "completed"), ("", AgentBusy)]
        sends = [client.agents.send(scene.agent.id, prompt) for prompt in "ab"]
        assert [type(each) for each in await asyncio.gather(*sends, return_exceptions=True)] == [
            str,
            AgentBusy,
        ]


@old_and_new
@pytest.mark.parametrize("timeout", [30 * 86400, math.inf])
async def test_a_very_long_wait_waits(release, timeout):
    async with connected(release) as (daemon, client):
        scene = Scene(daemon, client)
        await client.agents.send(scene.agent.id, "one")
        waiting = asyncio.create_task(client.agents.wait(scene.agent.id, timeout))
        await until(lambda: len(sent(daemon, m.WaitForFinishRequest)) > 1)
        await scene.finish()
        assert (await waiting).last_message == "one done"
        assert [each.timeout_ms for each in sent(daemon, m.WaitForFinishRequest)] == [
            1,
            None if timeout == math.inf else 2**31 - 1,
        ]


@old_and_new
@pytest.mark.parametrize("ends_during_the_cut", [False, True])
async def test_a_new_epoch_after_a_cut_loses_no_rows(release, ends_during_the_cut):
    async with connected(release) as (daemon, client):
        scene = Scene(daemon, client)
        async with client.timeline(scene.agent.id, history=None) as timeline:
            asking = await scene.begun()
            daemon.delay(0.05, m.ServerInfo)
            daemon.disconnect()
            scene.agent.rebuild(len(scene.agent.store.rows))
            for n in range(98):
                scene.agent.emit(text(str(n), f"m{n}"))
            if not ends_during_the_cut:
                await until(lambda: asking.said.endswith("97"))
            await scene.finish()
            assert await asking == ("\n\n".join(["one", *map(str, range(98))]) + " done", "completed")
            await until(lambda: len(timeline.rows) == 100)


@old_and_new
async def test_a_timeline_loads_its_history_again_in_a_new_epoch(release):
    async with connected(release) as (daemon, client):
        agent = daemon.add_agent()
        async with client.timeline(agent.id, history=None) as timeline:
            daemon.disconnect()
            agent.rebuild(0)
            for n in range(100):
                agent.emit(text("t", f"m{n}"))
            await until(lambda: len(timeline.rows) == 100)


@old_and_new
async def test_no_is_not_taken_for_a_part_of_yes_or_no(release):
    async with connected(release) as (daemon, client):
        scene = Scene(daemon, client)
        asking = await scene.begun("YES or NO.")
        scene.agent.rewind(1)
        scene.agent.emit(text("NO", "second"))
        await round_trip(client)
        await scene.finish()
        assert await asking == ("YES or NO.\n\nNO done", "completed")


@old_and_new
@pytest.mark.parametrize("arrives", [True, False])
async def test_a_prompt_that_a_cut_left_unacknowledged_is_looked_for_and_sent_once(release, arrives):
    def cut(request, socket):
        socket.disconnect()
        if arrives:
            scene.agent.prompt(request.text, request.message_id)

    async with connected(release) as (daemon, client):
        scene = Scene(daemon, client)
        await scene.ask("quick")
        daemon.handle(m.SendAgentMessageRequest, cut)
        asking = scene.ask("quick")
        assert await asking == (("quick done", "completed") if arrives else ("", Disconnected))
        assert arrives or not asking.error.was_sent
        assert len(sent(daemon, m.SendAgentMessageRequest)) == 2


@old_and_new
async def test_a_program_that_restarts_picks_up_a_running_turn(release):
    async with connected(release) as (daemon, client):
        scene = Scene(daemon, client)
        await scene.ask("quick")
        async with client.agents.start(scene.agent.id, "one") as turn:
            assert await anext(turn) == "one"
            assert (await turn.wait(0.01)).status == "running"
            message_id = turn.state.message_id
        for n in range(50):
            scene.agent.emit(text(".", f"m{n}"))
        async with (
            Client(daemon.address, reconnect=QUICKLY) as later,
            later.agents.follow(scene.agent.id) as latest,
            later.agents.follow(scene.agent.id, message_id) as named,
        ):
            await scene.finish()
            for turn in (latest, named):
                assert await Asking(turn) == ("one" + "\n\n." * 50 + " done", "completed")


@old_and_new
async def test_a_turn_that_is_over_is_picked_up_as_far_as_the_daemon_shows(release):
    async def status(agent_id, message_id=None):
        async with Client(daemon.address) as later, later.agents.follow(agent_id, message_id) as turn:
            return (await turn.wait()).status

    async with connected(release) as (daemon, client):
        scene = Scene(daemon, client)
        assert await status(scene.agent.id) == "unknown"
        await scene.ask("quick")
        assert await status(scene.agent.id) == "completed"
        assert await status(scene.agent.id, "no such message") == "unknown"
        await client.agents.send(scene.agent.id, "one")
        await until(lambda: scene.agent.last_message == "one")
        await client.agents.cancel(scene.agent.id)
        assert await status(scene.agent.id) == "unknown"
        await client.agents.send(scene.agent.id, "two")
        await until(lambda: scene.agent.last_message == "two")
        daemon.restart(killed=True)
        assert await status(scene.agent.id) == "lost"


@old_and_new
async def test_a_cancelled_turn_does_not_inherit_the_success_of_one_that_was_rewound(release):
    async with connected(release) as (daemon, client):
        scene = Scene(daemon, client)
        await scene.ask("quick")
        scene.agent.update(created_at="2020-01-01T00:00:00.000Z", requires_attention=False)
        scene.agent.rewind(0)
        await client.agents.send(scene.agent.id, "one")
        await until(lambda: scene.agent.last_message == "one")
        await client.agents.cancel(scene.agent.id)
        async with client.agents.follow(scene.agent.id) as turn:
            assert (await turn.wait()).status == "unknown"


@old_and_new
async def test_a_turn_that_waits_for_a_permission_says_so_and_goes_on(release):
    async with connected(release) as (daemon, client):
        scene = Scene(daemon, client)
        async with client.agents.start(scene.agent.id, "permission") as turn:
            state = await turn.wait()
            assert (state.status, state.is_over) == ("permission", False)
            assert await Asking(turn) == ("permission", PermissionNeeded)
            await client.agents.answer(scene.agent.id, state.permissions[0].id, m.AllowDecision())
            assert await Asking(turn) == (" done", "completed")


@old_and_new
async def test_wait_goes_on_through_an_interruption_and_sees_the_next_turn_lost(release):
    async with connected(release) as (daemon, client), Client(daemon.address) as other:
        scene = Scene(daemon, client)
        await scene.ask("quick")
        await other.agents.send(scene.agent.id, "one")
        waiting = asyncio.create_task(client.agents.wait(scene.agent.id))
        for prompt in ("two", "three"):
            await other.agents.send(scene.agent.id, prompt, if_running="interrupt")
            for _ in range(10):
                await round_trip(client)
        assert not waiting.done()
        daemon.restart()
        assert (await waiting).status == "error"


async def test_totals_are_no_evidence_where_a_provider_also_reports_them_before_each_tool_call():
    async with connected() as (daemon, client):
        scene = Scene(daemon, client, "codex")
        asking = await scene.begun()
        daemon.disconnect()
        scene.agent.emit(
            m.RunningToolCall(call_id="c", name="ls", detail=m.ShellDetail(command="ls"), error=None)
        )
        scene.agent.update(last_usage=m.AgentUsage(input_tokens=7))
        scene.agent.cancel()
        assert await asking == ("one", "unknown")


async def test_a_send_that_is_cancelled_between_connections_is_never_sent():
    async with connected() as (daemon, client):
        agent = daemon.add_agent()
        daemon.delay(0.1, m.ServerInfo)
        daemon.disconnect()
        await until(lambda: not client.is_connected)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(client.agents.send(agent.id, "no", if_running="interrupt"), 0.001)
        await round_trip(client)
        assert not sent(daemon, m.SendAgentMessageRequest)


async def test_a_slash_command_that_starts_no_turn_is_complete():
    def carry_out(request, _):
        agent.emit(text("Goal set."))
        payload = m.SendAgentMessageResponsePayload(
            request_id=request.request_id, agent_id=agent.id, accepted=True, error=None
        )
        return m.SendAgentMessageResponse(payload=payload)

    async with connected() as (daemon, client):
        agent = daemon.add_agent()
        daemon.handle(m.SendAgentMessageRequest, carry_out)
        assert await Asking(client.agents.ask(agent.id, "/goal win")) == ("Goal set.", "completed")
