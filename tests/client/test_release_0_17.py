"""What the client and the stand-in do about the additions of 0.17.4."""

import asyncio
import json
from contextlib import aclosing

import pytest
from client_support import ERAS, connected, round_trip, sent, until

from paseo_protocol import messages as m
from paseo_protocol import wire
from paseo_protocol.client import Unsupported
from paseo_protocol.standin import downgrade

NEWEST = "0.17.4"


def titles(agents):
    return sorted(agent.title for agent in agents)


def new_terminal(daemon):
    return m.CreateTerminalRequest(cwd="/work", workspace_id=daemon.add_agent().snapshot.workspace_id)


async def with_hidden_agents(daemon, client):
    daemon.add_agent(title="plain")
    daemon.add_agent(title="internal", internal=True)
    config = m.AgentSessionConfig(provider="claude", cwd="/w", title="background")
    await client.request(m.CreateAgentRequest(config=config, background=True))
    inside = m.InitialAgent(config=config.model_copy(update={"title": "inside"}))
    source = m.DirectoryWorkspaceSource(path="/work")
    return await client.request(m.WorkspaceCreateRequest(source=source, agent=inside, background=True))


async def test_only_what_is_implemented_is_declared():
    async with connected(NEWEST) as (daemon, _):
        new = daemon.behaviour.capabilities - {
            name for name, since in m.tables.CAPABILITIES.items() if since != NEWEST
        }
        assert len(new) == 6
        assert new & daemon.sockets[0].capabilities == {"background_agents", "agent_active_turn_behaviors"}


async def test_background_agents_and_workspaces_are_listed_only_on_request():
    async with connected(NEWEST) as (daemon, client):
        hidden = (await with_hidden_agents(daemon, client)).payload.workspace.id
        assert titles(await client.agents.list()) == ["plain"]
        assert titles(await client.agents.list(background=True)) == ["background", "inside", "plain"]
        for asks in (None, True):
            listed = (await client.request(m.FetchWorkspacesRequest(include_background=asks))).payload.entries
            assert (hidden in [workspace.id for workspace in listed]) == bool(asks)


async def test_a_client_without_the_capability_gets_only_the_agents_of_background_workspaces():
    async with connected(NEWEST, capabilities={"background_agents": False}) as (daemon, client):
        await with_hidden_agents(daemon, client)
        assert titles(await client.agents.list(background=True)) == ["inside", "plain"]


@pytest.mark.parametrize("release", ERAS)
async def test_asking_an_older_daemon_for_background_agents_gives_its_whole_list(release):
    async with connected(release) as (daemon, client):
        daemon.add_agent(title="plain")
        assert titles(await client.agents.list(background=True)) == ["plain"]
        async with aclosing(client.agents.watch(background=True)) as lists:
            assert titles((await anext(lists)).values()) == ["plain"]
        with pytest.raises(Unsupported, match="includeBackground"):
            await client.agents.list(m.AgentFilter(include_background=True), background=True)


@pytest.mark.parametrize("owned", [True, False])
@pytest.mark.parametrize("filter", [None, m.AgentFilter(statuses=["idle"])])
async def test_each_watcher_sees_background_agents_only_if_it_asked(owned, filter):
    async with connected(NEWEST, capabilities={"owned_subscriptions": owned}) as (daemon, client):
        daemon.add_agent(title="first", background=True)
        plain, whole = client.agents.watch(filter), client.agents.watch(filter, background=True)
        assert titles((await anext(plain)).values()) == []
        assert titles((await anext(whole)).values()) == ["first"]
        daemon.add_agent(title="second", background=True)
        daemon.add_agent(title="third")
        assert titles((await anext(whole)).values()) == ["first", "second"]
        assert titles((await anext(plain)).values()) == ["third"]
        await plain.aclose()
        await whole.aclose()


async def test_a_background_agent_is_found_by_its_id_and_its_turn_is_followed():
    is_followed = asyncio.Event()

    async def say_when_followed(turn):
        turn.say(turn.prompt)
        await is_followed.wait()

    async with connected(NEWEST) as (daemon, client):
        agent = daemon.add_agent(background=True)
        assert (await client.agents.get(agent.id[:8])).background
        async with client.timeline(agent.id) as timeline:
            assert "hi" in "".join([text async for text in client.agents.ask(agent.id[:8], "hi")])
            await timeline.refresh()
            assert timeline.rows
        daemon.script = say_when_followed
        agent.prompt("again", "m2")
        async with client.agents.follow(agent.id[:8]) as turn:
            assert await anext(turn) == "again"
            is_followed.set()
            assert [text async for text in turn] == []
        assert (await client.agents.wait(agent.id[:8])).status == "idle"


@pytest.mark.parametrize(
    ("declared", "behaviour", "waits"),
    [(True, "queue", True), (False, "steer", True), (True, "steer", False)],
)
async def test_an_agents_prompt_waits_for_the_turn_unless_it_is_meant_to_steer(declared, behaviour, waits):
    prompts, may_end = [], asyncio.Event()

    async def script(turn):
        prompts.append(turn.prompt)
        await may_end.wait()

    async with connected(NEWEST, capabilities={"agent_active_turn_behaviors": declared}) as (daemon, client):
        daemon.script, agent = script, daemon.add_agent()
        agent.prompt("first")
        request = m.SendAgentMessageRequest(
            agent_id=agent.id, text="second", source_agent_id="other", active_turn_behavior=behaviour
        )
        assert (await client.request(request)).payload.delivery_status == ("queued" if waits else None)
        assert prompts == ["first"]
        if waits:
            may_end.set()
            await until(lambda: prompts == ["first", "second"])
        else:
            assert agent.turn.steering.get_nowait() == "second"


async def test_what_an_older_daemon_would_refuse_is_not_sent():
    async with connected("0.11.1") as (daemon, client):
        for request in (
            m.SubscribeTerminalsRequest(),
            m.HostsListRequest(),
            m.SessionEventsSetSubscriptionRequest(events=["agent.background_work.update"]),
        ):
            with pytest.raises(Unsupported, match=r"0\.17\.4"):
                async with client.subscribe(request) as updates:
                    await anext(updates)
        everything = m.DiffCompare(mode="all")
        review = m.ReviewAttachment(cwd="/w", mode="all", comments=[])
        for request in (
            m.CheckoutDiffGetRequest(cwd="/w", compare=everything),
            m.SubscribeCheckoutDiffRequest(cwd="/w", compare=everything),
            m.SendAgentMessageRequest(agent_id="a", text="t", attachments=[review]),
        ):
            with pytest.raises(Unsupported, match="mode `all`"):
                client.daemon.check(request)
        with pytest.raises(Unsupported, match="queueing"):
            await client.request(
                m.SendAgentMessageRequest(agent_id="a", text="t", active_turn_behavior="queue")
            )
        await round_trip(client)
        assert sent(daemon, m.Ping) == [
            message for message in daemon.received if not isinstance(message, m.Hello)
        ]


async def test_a_plugins_events_are_a_subscription_that_ends_when_the_plugin_closes_it():
    def subscribe(request, socket):
        tag = {"subscription_id": "s"}
        reply = m.PluginRpcSubscribeResponsePayload(request_id=request.request_id, **tag)
        socket.send(m.PluginRpcSubscribeResponse(payload=reply))
        socket.send(m.PluginRpcEvent(payload=m.PluginRpcEventPayload(event=1, **tag)))
        socket.send_binary(wire.PluginEventFrame("s", b"2"))
        socket.send(m.PluginRpcClosed(payload=m.PluginRpcClosedPayload(**tag)))

    async with connected(NEWEST) as (daemon, client):
        daemon.handle(m.PluginRpcSubscribeRequest, subscribe)
        async with client.subscribe(
            m.PluginRpcSubscribeRequest(plugin_id="p", method="m", input=None)
        ) as events:
            kinds = [type(event) async for event in events]
        assert kinds == [
            m.PluginRpcSubscribeResponse,
            m.PluginRpcEvent,
            wire.PluginEventFrame,
            m.PluginRpcClosed,
        ]


@pytest.mark.parametrize("declared", [True, False])
async def test_a_binary_frame_that_needs_a_capability_goes_only_to_a_client_with_it(declared):
    frames = [wire.PluginOutputFrame("r", b"x"), wire.TerminalOutputFrame(0, b"x")]
    async with connected(NEWEST, capabilities={"plugin_binary_payloads": declared}) as (daemon, client):
        async with client.observe() as observed:
            for frame in frames:
                daemon.sockets[0].send_binary(frame)
            assert await anext(observed) == frames[0 if declared else 1]


@pytest.mark.parametrize("release", ["0.1.102", "0.11.1", NEWEST])
def test_a_subagents_tool_call_is_read_without_a_log_but_always_sent_with_one(release):
    call = {"type": "tool_call", "callId": "c", "name": "Task", "status": "running", "error": None}
    event = {"type": "timeline", "provider": "p", "item": call | {"detail": {"type": "sub_agent"}}}
    message = {"type": "agent_stream", "payload": {"agentId": "a", "timestamp": "t", "event": event}}
    frame = {"type": "session", "message": message}
    as_sent = downgrade(frame, [], release)
    logs = [
        wire.decode_daemon_frame(json.dumps(each)).message.payload.event.item.detail.log
        for each in (frame, as_sent)
    ]
    assert logs == [None, ""]


def test_a_plugins_input_of_none_is_still_null():
    request = m.PluginRpcInvokeRequest(request_id="r", plugin_id="p", method="m", input=None)
    assert request.model_dump()["input"] is None


@pytest.mark.parametrize(
    ("release", "in_parts", "kinds"),
    [
        ("0.11.1", True, [wire.TerminalSnapshotFrame]),
        (NEWEST, False, [wire.TerminalRestoreFrame]),
        (
            NEWEST,
            True,
            [wire.TerminalReplayBeginFrame, wire.TerminalReplayDataFrame, wire.TerminalReplayEndFrame],
        ),
    ],
)
async def test_a_terminals_screen_comes_as_the_release_sends_it(release, in_parts, kinds):
    async with connected(release, capabilities={"terminal_chunked_replay": in_parts}) as (daemon, client):
        made = (await client.request(new_terminal(daemon))).payload.terminal
        async with client.observe() as observed, client.terminal(made.id) as terminal:
            assert [type(await anext(observed)) for _ in [0, *kinds]] == [m.SubscribeTerminalResponse, *kinds]
            await anext(terminal)
            if len(kinds) == 1:
                assert type(await anext(terminal)) is kinds[0]
            terminal.write(b"a")
            assert (await anext(terminal)).data == b"a"


async def test_the_terminals_of_all_directories_can_be_followed():
    async with (
        connected(NEWEST) as (daemon, client),
        client.subscribe(m.SubscribeTerminalsRequest()) as lists,
    ):
        assert (await anext(lists)).payload.terminals == []
        await client.request(new_terminal(daemon))
        listed = (await anext(lists)).payload
        assert (listed.cwd, len(listed.terminals)) == (None, 1)
