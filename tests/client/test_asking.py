"""`ask` gives each part of an answer once, whatever happens meanwhile."""

import asyncio

import pytest
from client_support import ERAS, OWNED, connected, round_trip, sent, text, until

from paseo_protocol import messages as m


async def rest_of(answer):
    return "".join([chunk async for chunk in answer])


@pytest.mark.parametrize("release", ERAS)
@pytest.mark.parametrize("how", ["restart", "rewind", "replay"])
async def test_a_new_epoch_repeats_no_text(release, how):
    go_on = asyncio.Event()

    async def script(turn):
        if not turn.prompt_is_stored:
            turn.emit(m.UserMessageItem(text=turn.prompt))
        turn.say("He")
        turn.say("l")
        await go_on.wait()
        turn.say("lo")
        turn.emit(text("Bye", "second"))

    async with connected(release) as (daemon, client):
        daemon.script, agent = script, daemon.add_agent()
        agent.emit(m.UserMessageItem(text="hi"))
        agent.emit(text("Bye for now"))
        answer, said = client.agents.ask(agent.id, "hi"), ""
        while said != "Hel":
            said += await anext(answer)
        rest = asyncio.create_task(rest_of(answer))
        if how == "restart":
            daemon.disconnect()
            agent.rebuild(5)
        else:
            agent.rewind(5 if how == "rewind" else 4)
        for _ in range(4):
            await round_trip(client)
        if how == "replay":
            agent.emit(text("l"))
        go_on.set()
        assert await rest == "lo\n\nBye"


async def test_history_that_another_handle_loads_is_no_part_of_the_answer():
    async with connected() as (daemon, client):
        agent = daemon.add_agent()
        for n in range(50):
            agent.emit(text("old", f"m{n}"))
        rest = asyncio.create_task(rest_of(client.agents.ask(agent.id, "sleep 0.1")))
        await until(lambda: agent.turn)
        async with client.timeline(agent.id, history=None):
            assert await rest == "You said: sleep 0.1\n"


@pytest.mark.parametrize("release", ERAS)
@pytest.mark.parametrize("mishap", ["another answers", "the answer is lost"])
async def test_a_permission_is_decided_once_and_the_answer_goes_on(release, mishap):
    asked = []

    async def decide(request):
        asked.append(request)
        if mishap == "another answers":
            agent.answer(request.id, m.DenyDecision())
        return m.AllowDecision()

    def lose(_, socket):
        daemon.handle(m.AgentPermissionResponse, usual)
        socket.disconnect()

    async with connected(release) as (daemon, client):
        agent, usual = daemon.add_agent(), daemon.handlers[m.AgentPermissionResponse]
        daemon.handle(m.AgentPermissionResponse, lose)
        assert (
            await rest_of(client.agents.ask(agent.id, "permission", decide=decide))
            == "You said: permission\n"
        )
        assert len(asked) == 1


@pytest.mark.parametrize("release", ERAS)
async def test_two_agents_can_ask_under_one_permission_id(release):
    async with connected(release) as (daemon, client):
        daemon.script = lambda turn: turn.ask_permission("shell", id="p1")
        agents = [daemon.add_agent(), daemon.add_agent()]
        for agent in agents:
            agent.prompt("go")
        await asyncio.gather(*(client.agents.answer(agent.id, "p1", m.AllowDecision()) for agent in agents))
        assert [agent.snapshot.pending_permissions for agent in agents] == [[], []]


async def test_an_answer_that_is_dropped_or_whose_decider_fails_unsubscribes():
    async def fail(_):
        raise KeyError

    async def endless(turn):
        turn.say("more")
        await turn.ask_permission("shell")

    async with connected(OWNED) as (daemon, client):
        daemon.script = endless
        async for _ in client.agents.ask(daemon.add_agent().id, "go"):
            break
        with pytest.raises(KeyError):
            await rest_of(client.agents.ask(daemon.add_agent().id, "go", decide=fail))
        await until(lambda: not daemon.subscriptions())
        assert len(sent(daemon, m.Hello)) == 1


async def test_half_a_character_in_a_prompt_is_sent_as_it_is():
    async with connected() as (daemon, client):
        agent = daemon.add_agent()
        assert await rest_of(client.agents.ask(agent.id, "a\ud83db")) == "You said: a\ufffdb\n"
        assert sent(daemon, m.SendAgentMessageRequest)[0].text == "a\ud83db"
