import asyncio

import pytest
from client_support import (
    BROADCASTING,
    ERAS,
    EXPLICIT,
    OWNED,
    SELECTIVE,
    connected,
    drained,
    round_trip,
    sent,
    text,
    until,
)

from paseo_protocol import messages as m
from paseo_protocol.client import RequestFailed, SlowConsumer, Unsupported
from paseo_protocol.wire import TerminalInputFrame, TerminalOutputFrame

MODES = [EXPLICIT, OWNED]
COMPARE = m.DiffCompare(mode="uncommitted")
VERSION = m.MissingFileVersion(cwd="/work", path="f")


def timelines(*agents):
    return m.AgentTimelineSetSubscriptionRequest(agent_ids=[agent.id for agent in agents])


def of_kind(items, kind):
    return [item for item in items if isinstance(item, kind)]


@pytest.mark.parametrize("release", ERAS)
async def test_each_handle_gets_its_own_agents_until_it_is_closed(release):
    async with connected(release) as (daemon, client):
        a, b = daemon.add_agent(), daemon.add_agent()
        async with client.subscribe(timelines(a)) as first, client.subscribe(timelines(a, b)) as second:
            a.emit(text("a"))
            b.emit(text("b"))
            await round_trip(client)
            heard = [await drained(second)]
            await round_trip(client)
            a.emit(text("A"))
            await round_trip(client)
            heard.append(await drained(first))
        words = [
            [message.payload.event.item.text for message in of_kind(each, m.AgentStream)] for each in heard
        ]
        assert words == [["a", "b"], ["a", "A"]]
        await round_trip(client)
        assert not any(held.members for held in daemon.subscriptions("timelines"))
        assert bool(sent(daemon, m.AgentTimelineSetSubscriptionRequest)) == (release != BROADCASTING)


@pytest.mark.parametrize(
    ("release", "heard", "superseded"), [(OWNED, [1, 0], False), (EXPLICIT, [0, 0], True)]
)
async def test_two_queries_are_independent_only_when_owned(release, heard, superseded):
    leads = m.FetchAgentsRequest(filter=m.AgentFilter(labels={"role": "lead"}))
    async with connected(release) as (daemon, client):
        agent = daemon.add_agent()
        async with (
            client.subscribe(m.FetchAgentsRequest()) as every,
            client.subscribe(leads) as some,
        ):
            agent.update(title="new")
            await round_trip(client)
            assert (every.superseded, some.superseded) == (superseded, False)
            upserts = [
                [u for u in of_kind(await drained(s), m.AgentUpdate) if u.payload.kind == "upsert"]
                for s in (every, some)
            ]
            assert list(map(len, upserts)) == heard


@pytest.mark.parametrize("release", ERAS)
async def test_events_and_attention_arrive_in_one_shape_also_after_a_reconnect(release):
    async with connected(release) as (daemon, client):
        async with client.events(
            "agent_attention_required", "agent_permission_request", "activity_log"
        ) as events:
            daemon.disconnect()
            await round_trip(client)
            await round_trip(client)
            daemon.add_agent().prompt("permission")
            kinds = set()
            while not {m.AgentAttentionRequired, m.AgentPermissionRequest} <= kinds:
                kinds.add(type(await anext(events)))


def serve_files(daemon):
    def subscribe(request, socket):
        held = socket.subscribe("file", request)
        payload = m.FsFileSubscribeResponsePayload(
            request_id=request.request_id, subscription_id=held.id, initial=VERSION
        )
        return m.FsFileSubscribeResponse(payload=payload)

    daemon.handle(m.FsFileSubscribeRequest, subscribe)


@pytest.mark.parametrize(
    ("release", "release_request"),
    [(EXPLICIT, m.FsFileUnsubscribeRequest), (OWNED, m.SubscriptionReleaseRequest)],
)
async def test_a_file_subscription_is_routed_and_released_by_its_id(release, release_request):
    request = m.FsFileSubscribeRequest(cwd="/work", path="f")
    async with connected(release) as (daemon, client):
        serve_files(daemon)
        async with client.subscribe(request) as one, client.subscribe(request) as other:
            ids = [other.id, one.id]
            (held,) = (held for held in daemon.subscriptions("file") if held.id == one.id)
            held.publish(
                m.FsFileUpdate(payload=m.FsFileUpdatePayload(subscription_id=held.id, version=VERSION))
            )
            await round_trip(client)
        await round_trip(client)
        assert [len(of_kind(await drained(each), m.FsFileUpdate)) for each in (one, other)] == [1, 0]
        assert [message.subscription_id for message in sent(daemon, release_request)] == ids


async def test_one_that_is_closed_while_opening_is_released_when_its_id_comes():
    async with connected() as (daemon, client):
        daemon.delay(0.05, m.SessionEventsSetSubscriptionResponse)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(client.events("activity_log").__aenter__(), 0.01)
        await until(lambda: sent(daemon, m.SubscriptionReleaseRequest))
        await round_trip(client)
        assert not daemon.subscriptions()


async def test_an_open_that_times_out_closes_the_socket():
    async with connected(timeout=0.2) as (daemon, client):
        async with client.events("activity_log") as events:
            daemon.drop(m.SessionEventsSetSubscriptionResponse)
            daemon.disconnect()
            await anext(events)
            await anext(events)
            assert len(sent(daemon, m.Hello)) == 3


@pytest.mark.parametrize("release", MODES)
async def test_a_failed_open_raises(release):
    async with connected(release) as (daemon, client):
        del daemon.handlers[m.SubscribeCheckoutDiffRequest]
        with pytest.raises(RequestFailed):
            await client.subscribe(m.SubscribeCheckoutDiffRequest(cwd="/", compare=COMPARE)).__aenter__()
        with pytest.raises(TypeError, match="opens no subscription"):
            await client.subscribe(m.Ping()).__aenter__()


async def test_a_slow_consumer_gets_all_that_was_queued_and_then_an_error():
    async with connected() as (daemon, client):
        agent = daemon.add_agent()
        async with client.subscribe(timelines(agent), limit=3) as stream:
            for n in range(5):
                agent.emit(text(str(n)))
            await round_trip(client)
            assert [await anext(stream) for _ in range(3)][-1].payload.seq == 2
            with pytest.raises(SlowConsumer):
                await anext(stream)
            await round_trip(client)
            assert not daemon.subscriptions()


@pytest.mark.parametrize("release", MODES)
async def test_a_terminal_follows_its_slot_across_a_reconnect_and_ends_with_its_stream(release):
    slots = iter([4, 9])

    def subscribe(request, socket):
        held = socket.subscribe("terminal", request, "t")
        facts = {"request_id": request.request_id, "terminal_id": "t", "subscription_id": held.id}
        socket.send(
            m.SubscribeTerminalResponse(payload=m.TerminalSubscribed(**facts, slot=next(slots), error=None))
        )
        socket.send_binary(TerminalOutputFrame(1, b"another terminal's"))

    def echo(frame, socket):
        assert isinstance(frame, TerminalInputFrame)
        socket.send_binary(TerminalOutputFrame(frame.slot, frame.data))

    async with connected(release) as (daemon, client):
        daemon.handle(m.SubscribeTerminalRequest, subscribe)
        daemon.on_binary(echo)
        async with client.terminal("t") as terminal:
            for slot in (4, 9):
                assert (await anext(terminal)).payload.slot == slot
                terminal.write(b"ls")
                assert await anext(terminal) == TerminalOutputFrame(slot, b"ls")
                if slot == 4:
                    daemon.disconnect()
            daemon.subscriptions("terminal")[0].publish(
                m.TerminalStreamExit(payload=m.TerminalStreamExitPayload(terminal_id="t"))
            )
            assert [type(message) async for message in terminal] == [m.TerminalStreamExit]


@pytest.mark.parametrize("release", MODES)
async def test_the_first_terminal_list_is_the_acknowledgement(release):
    def subscribe(request, socket):
        held = socket.subscribe("terminal_list", request, request.cwd)
        for request_id in (request.request_id, None):
            held.publish(
                m.TerminalsChanged(
                    payload=m.TerminalsChangedPayload(request_id=request_id, cwd="/w", terminals=[])
                )
            )

    async with connected(release) as (daemon, client):
        daemon.handle(m.SubscribeTerminalsRequest, subscribe)
        async with client.subscribe(m.SubscribeTerminalsRequest(cwd="/w")) as lists:
            await round_trip(client)
            assert lists.snapshot.payload.cwd == "/w"
            assert len(await drained(lists)) == 2
        await round_trip(client)
        assert bool(sent(daemon, m.UnsubscribeTerminalsRequest)) == (release == EXPLICIT)


async def test_a_legacy_diff_is_read_by_subscribing_and_unsubscribing():
    def subscribe(request, _):
        ids = {"request_id": request.request_id, "subscription_id": request.subscription_id}
        return m.SubscribeCheckoutDiffResponse(
            payload=m.SubscribeCheckoutDiffResponsePayload(**ids, cwd="/w", files=[], error=None)
        )

    async with connected(SELECTIVE) as (daemon, client):
        daemon.handle(m.SubscribeCheckoutDiffRequest, subscribe)
        reply = await client.request(m.CheckoutDiffGetRequest(cwd="/w", compare=COMPARE))
        await round_trip(client)
        assert (type(reply), len(sent(daemon, m.UnsubscribeCheckoutDiffRequest))) == (
            m.CheckoutDiffGetResponse,
            1,
        )


async def test_a_legacy_browser_host_is_the_one_in_the_hello():
    host = {"browser_host": {"supportedCommands": ["click"], "hostKind": "test"}}
    async with connected(SELECTIVE, capabilities=host) as (_, client):
        request = m.BrowserHostRegisterRequest(host_kind="test", supported_commands=["click"])
        async with client.subscribe(request) as commands:
            assert commands.snapshot is None
        with pytest.raises(Unsupported):
            await client.subscribe(request.model_copy(update={"supported_commands": ["fill"]})).__aenter__()


@pytest.mark.parametrize("release", ERAS)
async def test_watching_agents_finds_what_changed_while_the_socket_was_down(release):
    async with connected(release) as (daemon, client):
        kept, gone = daemon.add_agent(), daemon.add_agent()
        states = client.agents.watch()
        assert (await anext(states)).keys() == {kept.id, gone.id}
        daemon.disconnect()
        gone.update(archived_at="2026-01-01T00:00:00Z")
        added = daemon.add_agent()
        while (await anext(states)).keys() != {kept.id, added.id}:
            pass
        await states.aclose()
