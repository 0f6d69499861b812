"""What each command says about a turn that does not complete."""

import asyncio
import json
import re
import signal
import time
from contextlib import suppress

import pytest
from websockets.exceptions import ConnectionClosed

from paseo_protocol import messages as m
from paseo_protocol.cli.ctl.witness import Witness
from paseo_protocol.client import Client

old_and_new = pytest.mark.paseo_daemon("0.1.102", "latest")


def as_another_client(daemon, act):
    async def connected():
        async with Client(daemon.address) as paseo:
            await act(paseo.agents)

    asyncio.run(connected())


ENDINGS = {
    "kill": ("lost", lambda daemon, _: daemon.restart(killed=True)),
    "stop": ("lost", lambda daemon, _: daemon.restart()),
    "cancel": ("cancelled", lambda daemon, id: as_another_client(daemon, lambda agents: agents.cancel(id))),
    "archive": ("cancelled", lambda daemon, id: as_another_client(daemon, lambda agents: agents.archive(id))),
    "interrupt": ("interrupted", lambda daemon, id: daemon.agents[id].prompt("sleep 1")),
}


def is_quiet(daemon):
    """True if no client sends anything while its event loop turns many times, however slowly it does."""

    async def ping_often(connection):
        with suppress(ConnectionClosed):
            for _ in range(30):
                await (await connection.ping())

    seen = len(daemon.received)
    for connection in (socket.connection for socket in daemon.sockets):
        asyncio.run_coroutine_threadsafe(ping_often(connection), connection.loop).result(15)
    return len(daemon.received) == seen


def once_it_follows_the_turn(command, daemon):
    """Returns the agent's id when the command has read the running turn's rows and has gone quiet."""
    while not (
        any(isinstance(message, m.FetchAgentTimelineRequest) for message in daemon.received)
        and any(agent.snapshot.status == "running" for agent in daemon.agents.values())
        and is_quiet(daemon)
    ):
        assert command.process.returncode is None, command.err
        time.sleep(0.02)
    [agent_id] = daemon.agents
    return agent_id


@old_and_new
@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("name", ["run", "send"])
def test_a_turn_that_is_cut_short_fails_the_command(ctl, paseo_daemon, name, ending):
    status, end = ENDINGS[ending]
    target = ["--provider", "claude"] if name == "run" else [paseo_daemon.add_agent().id]
    command = ctl.follow(name, *target, "sleep 60", "--json")
    end(paseo_daemon, once_it_follows_the_turn(command, paseo_daemon))
    assert command.finish() == 1
    assert json.loads(command.out)["status"] == status
    assert json.loads(command.err[command.err.index("{") :])["error"]["code"] == "TURN_INTERRUPTED"


@pytest.mark.parametrize("ending", ENDINGS)
def test_wait_does_not_call_such_a_turn_finished(ctl, paseo_daemon, ending):
    status, end = ENDINGS[ending]
    (agent := paseo_daemon.add_agent()).prompt("sleep 60")
    command = ctl.follow("wait", agent.id, "--json")
    end(paseo_daemon, once_it_follows_the_turn(command, paseo_daemon))
    assert command.finish() == 0
    result = json.loads(command.out)
    assert list(result) == ["agentId", "status", "message"]
    assert result["status"] == {"lost": "error", "interrupted": "idle"}.get(status, status)
    assert "finished." not in result["message"].partition(":")[0]
    assert ("newer prompt interrupted" in result["message"]) == (ending == "interrupt")


@old_and_new
def test_a_turn_that_was_lost_earlier_stays_lost(ctl, paseo_daemon):
    agent = ctl("run", "-dq", "--provider", "claude", "sleep 60").stdout.strip()
    paseo_daemon.restart(killed=True)
    for _ in range(2):
        result = ctl.json("wait", agent)
        assert (result["status"], result["message"]) == ("error", "the daemon stopped during the turn")
    ctl.follow("attach", agent).until("latest turn did not complete: the daemon stopped")


def test_wait_says_that_it_does_not_know_how_an_earlier_turn_ended(ctl):
    agent = ctl("run", "-dq", "--provider", "claude", "sleep 60").stdout.strip()
    ctl("stop", agent)
    result = ctl.json("wait", agent)
    assert result["status"] == "idle"
    assert result["message"].startswith("The agent is idle. The outcome is unknown")


def test_a_turn_that_is_cancelled_while_the_connection_is_down_has_an_unknown_outcome(ctl, paseo_daemon):
    command = ctl.follow("send", paseo_daemon.add_agent().id, "sleep 60")
    agent_id = once_it_follows_the_turn(command, paseo_daemon)
    command.process.send_signal(signal.SIGSTOP)
    paseo_daemon.disconnect()
    ENDINGS["cancel"][1](paseo_daemon, agent_id)
    command.process.send_signal(signal.SIGCONT)
    assert command.finish() == 1
    assert "unknown" in command.out
    assert "nothing shows whether it completed" in command.err


def test_a_structured_answer_is_not_taken_from_a_turn_that_was_cut_short(ctl, paseo_daemon):
    async def script(turn):
        turn.emit(m.UserMessageItem(text=turn.prompt, message_id=turn.message_id))
        turn.say("12")
        await asyncio.sleep(60)

    paseo_daemon.script = script
    command = ctl.follow("run", "--provider", "claude", "--output-schema", '{"type": "integer"}', "count")
    ENDINGS["cancel"][1](paseo_daemon, once_it_follows_the_turn(command, paseo_daemon))
    assert (command.finish(), command.out) == (1, "")
    assert "the turn was cancelled" in command.err


@old_and_new
def test_attach_reports_each_turn_that_does_not_complete_once(ctl, paseo_daemon):
    (agent := paseo_daemon.add_agent()).prompt("sleep 60")
    attached = ctl.follow("attach", agent.id)
    once_it_follows_the_turn(attached, paseo_daemon)
    paseo_daemon.restart(killed=True)
    attached.until("[Turn Lost]")
    ctl("send", agent.id, "sleep 60", "--no-wait")
    ctl("stop", agent.id)
    ctl("send", agent.id, "hello")
    attached.until("You said: hello")
    assert attached.end() == 0
    assert re.findall(r"\[Turn (\w+)\]", attached.err) == ["Lost", "Cancelled"]


async def use_a_tool_and_end_at_once(turn):
    """Leaves no evidence of completion: the totals of a turn with a tool call prove nothing for Codex."""
    if not turn.prompt_is_stored:
        turn.emit(m.UserMessageItem(text=turn.prompt, message_id="echo"))
    turn.emit(m.CompletedToolCall(call_id="1", name="shell", detail=m.ShellDetail(command="ls"), error=None))
    turn.say("12")


every_delivery = pytest.mark.paseo_daemon("0.1.102", "0.5.0-beta.4", "0.11.1")


@every_delivery
def test_run_sees_the_end_of_a_turn_that_is_over_before_it_can_be_followed(ctl, paseo_daemon):
    paseo_daemon.script = use_a_tool_and_end_at_once
    result = ctl.json("run", "--provider", "codex", "count")
    assert (result["status"], result["title"]) == ("completed", "count")
    assert ctl.json("run", "--provider", "codex", "--output-schema", '{"type": "integer"}', "count") == 12


@every_delivery
def test_send_and_wait_see_the_end_of_a_turn_that_is_over_at_once(ctl, paseo_daemon):
    paseo_daemon.script = use_a_tool_and_end_at_once
    agent_id = paseo_daemon.add_agent("codex").id
    assert ctl.json("send", agent_id, "count")["status"] == "completed"

    async def send_and_wait(agents):
        await agents.send(agent_id, "count again")
        result = await agents.wait(agent_id, 30)
        assert (result.status, result.last_message) == ("idle", "12")

    as_another_client(paseo_daemon, send_and_wait)


def test_run_does_not_take_a_later_turn_for_one_that_was_interrupted_at_once(ctl, paseo_daemon):
    async def script(turn):
        if turn.prompt == "first":
            [agent] = paseo_daemon.agents.values()
            asyncio.get_running_loop().call_soon(agent.prompt, "second")
            await asyncio.sleep(60)

    paseo_daemon.script = script
    assert ctl.json("run", "--provider", "claude", "first", status=1)["status"] == "interrupted"


@pytest.mark.paseo_daemon("latest", password="known to the first connection only")
def test_the_first_turn_is_followed_even_if_the_second_connection_is_refused(paseo_daemon, monkeypatch):
    monkeypatch.delenv("PASEO_PASSWORD", raising=False)

    async def first_turn():
        client = Client(str(paseo_daemon.address), password="known to the first connection only")
        async with client as paseo, Witness(paseo) as witness:
            (agent := paseo_daemon.add_agent()).prompt("sleep 0.2")
            _, state = await witness.first_turn(agent.id, 30)
        assert asyncio.all_tasks() == {asyncio.current_task()}
        return state

    assert asyncio.run(first_turn()).status == "completed"
