"""Replies that break a connection or take long to arrive, and cuts that are nobody's fault."""

import asyncio
from contextlib import asynccontextmanager, suppress

import pytest
from client_support import OWNED, QUICKLY, SELECTIVE, connected, round_trip, sent, text, until
from websockets.asyncio.client import connect
from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

from paseo_protocol import messages as m
from paseo_protocol.client import Address, Client, RequestFailed, RequestTimeout, websocket
from paseo_protocol.standin import StandIn
from paseo_protocol.wire import TerminalOutputFrame

LIMIT = 100_000
LIMITERS = ["daemon", "proxy", "client"]


@asynccontextmanager
async def limited(limiter, monkeypatch, release=OWNED):
    """Gives a daemon and a client, between which no frame of more than LIMIT bytes gets through."""

    async def forward(source, target):
        with suppress(ConnectionClosed):
            async for frame in source:
                await target.send(frame)
        await target.close(1009)

    async def relay(near):
        async with connect(daemon.url, max_size=LIMIT, proxy=None, close_timeout=0.01) as far:
            await asyncio.gather(forward(near, far), forward(far, near))

    if limiter == "client":
        monkeypatch.setattr(websocket, "MAX_FRAME_SIZE", LIMIT)
    options = {"send_buffer_limit": LIMIT} if limiter == "daemon" else {}
    async with StandIn(release, **options) as daemon, serve(relay, "127.0.0.1", 0) as proxy:
        address = f"127.0.0.1:{proxy.sockets[0].getsockname()[1]}" if limiter == "proxy" else daemon.address
        async with Client(address, reconnect=QUICKLY) as client:
            yield daemon, client


def agent_with(daemon, sizes):
    agent = daemon.add_agent()
    for number, size in enumerate(sizes):
        agent.emit(text("x" * size, f"m{number}"))
    return agent


def limits(daemon, direction):
    return [each.limit for each in sent(daemon, m.FetchAgentTimelineRequest) if each.direction == direction]


@pytest.mark.parametrize("limiter", LIMITERS)
async def test_a_page_that_is_too_large_is_halved_and_no_row_is_lost(limiter, monkeypatch):
    sizes = [30_000 + number for number in range(24)]
    async with limited(limiter, monkeypatch) as (daemon, client):
        async with client.timeline(agent_with(daemon, sizes).id, history=None) as timeline:
            assert [len(row.item.text) for row in timeline.rows] == sizes
        assert limits(daemon, "tail") == [40, 20, 10, 5, 2]
        assert limits(daemon, "before")[:5] == [40, 20, 10, 5, 2]


@pytest.mark.parametrize("limiter", LIMITERS)
async def test_a_row_that_is_too_large_ends_its_own_timeline_only(limiter, monkeypatch):
    async with limited(limiter, monkeypatch) as (daemon, client):
        small = agent_with(daemon, [1])
        async with client.timeline(small.id) as other:
            with pytest.raises(RequestFailed, match="too large") as error:
                await client.timeline(agent_with(daemon, [1, LIMIT]).id).__aenter__()
            assert (error.value.code, limits(daemon, "tail")[1:]) == (
                "breaks_connection",
                [40, 20, 10, 5, 2, 1],
            )
            assert ("1009" in error.value.reason) == (limiter != "daemon")
            small.emit(text("yy", "later"))
            await other.refresh()
            assert [row.item.text for row in other.rows] == ["x", "yy"]


async def test_an_old_row_that_is_too_large_fails_load_older_and_the_timeline_goes_on(monkeypatch):
    async with limited("daemon", monkeypatch) as (daemon, client):
        agent = agent_with(daemon, [LIMIT] + [1] * 40)
        async with client.timeline(agent.id) as timeline:
            for _ in range(2):
                with pytest.raises(RequestFailed, match="too large"):
                    await timeline.load_older()
            agent.emit(text("new", "later"))
            await timeline.refresh()
            assert (len(timeline.rows), limits(daemon, "before")) == (41, [40, 20, 10, 5, 2, 1])


async def test_the_history_of_a_new_epoch_is_not_reloaded_for_ever(monkeypatch):
    async with limited("daemon", monkeypatch) as (daemon, client):
        agent = agent_with(daemon, [1])
        async with client.timeline(agent.id, history=None) as timeline:
            daemon.disconnect()
            agent.rewind(0)
            for number, size in enumerate([LIMIT] + [1] * 40):
                agent.emit(text("x" * size, f"m{number}"))
            await until(lambda: 1 in limits(daemon, "before"))
            for _ in range(2):
                with pytest.raises(RequestFailed, match="too large"):
                    await timeline.refresh()
            assert limits(daemon, "before") == [40, 20, 10, 5, 2, 1]


async def test_pages_grow_again_after_the_large_rows(monkeypatch):
    async with limited("daemon", monkeypatch) as (daemon, client):
        agent = agent_with(daemon, [1] * 200 + [30_000] * 6 + [1] * 40)
        async with client.timeline(agent.id, history=None) as timeline:
            assert len(timeline.rows) == 246
        assert (min(limits(daemon, "before")), limits(daemon, "before")[-1] > 8) == (2, True)


@pytest.mark.parametrize("release", [SELECTIVE, OWNED])
@pytest.mark.parametrize("limiter", ["daemon", "proxy"])
async def test_a_list_that_is_too_large_comes_in_smaller_pages(limiter, release, monkeypatch):
    async with limited(limiter, monkeypatch, release) as (daemon, client):
        ids = {daemon.add_agent(labels={"notes": "x" * 5000}).id for _ in range(40)}
        assert {agent.id for agent in await client.agents.list()} == ids
        watch = client.agents.watch()
        assert (await anext(watch)).keys() == ids
        await watch.aclose()


@pytest.mark.parametrize("release", [SELECTIVE, OWNED])
async def test_an_agent_that_is_too_large_fails_the_list_and_the_watch(release, monkeypatch):
    async with limited("daemon", monkeypatch, release) as (daemon, client):
        daemon.add_agent(labels={"notes": "x" * LIMIT})
        for read in client.agents.list, lambda: anext(client.agents.watch()):
            with pytest.raises(RequestFailed, match="too large"):
                await read()
        await round_trip(client)


@pytest.mark.parametrize(("limiter", "tries"), [("daemon", 6), ("proxy", 2)])
async def test_a_resent_request_is_given_up_and_those_beside_it_are_not(limiter, tries, monkeypatch):
    async with limited(limiter, monkeypatch) as (daemon, client):
        large, busy = daemon.add_agent(labels={"notes": "x" * LIMIT}), daemon.add_agent()
        busy.prompt("sleep 100")
        wait = asyncio.create_task(client.request(m.WaitForFinishRequest(agent_id=busy.id), resend=True))
        asking = [client.agents.get(agent.id) for agent in (large, busy, busy)]
        error, *others = await asyncio.gather(*asking, return_exceptions=True)
        assert (error.code, [agent.id for agent in others]) == ("breaks_connection", [busy.id] * 2)
        assert [each.agent_id for each in sent(daemon, m.FetchAgentRequest)].count(large.id) == tries
        busy.cancel()
        assert (await wait).payload.status == "idle"


@pytest.mark.parametrize("release", [SELECTIVE, OWNED])
async def test_a_subscription_that_breaks_each_connection_is_not_restored_for_ever(release):
    async with connected(release) as (daemon, client):
        async with client.subscribe(m.FetchWorkspacesRequest()) as updates:
            await anext(updates)
            daemon.handle(m.FetchWorkspacesRequest, lambda _, socket: socket.disconnect())
            daemon.disconnect()
            with pytest.raises(RequestFailed, match="fetch_workspaces_request"):
                await anext(updates)
        await round_trip(client)


async def test_a_timelines_subscription_that_breaks_each_connection_ends_the_timeline():
    async with connected() as (daemon, client):
        daemon.handle(m.AgentTimelineSetSubscriptionRequest, lambda _, socket: socket.disconnect())
        with pytest.raises(RequestFailed, match="set_subscription"):
            await client.timeline(daemon.add_agent().id).__aenter__()
        await round_trip(client)


async def test_a_subscription_that_is_never_acknowledged_costs_two_connections():
    async with connected(timeout=0.3) as (daemon, client):
        async with client.subscribe(m.FetchWorkspacesRequest()) as updates:
            await anext(updates)
            daemon.handle(m.FetchWorkspacesRequest, lambda *_: None)
            daemon.disconnect()
            with pytest.raises(RequestFailed, match="never acknowledged"):
                await anext(updates)
        assert len(sent(daemon, m.FetchWorkspacesRequest)) == 3


async def test_a_terminal_whose_screen_is_too_large_ends(monkeypatch):
    def subscribe(request, socket):
        held = socket.subscribe("terminal", request, "t")
        facts = {"request_id": request.request_id, "terminal_id": "t", "subscription_id": held.id}
        socket.send(m.SubscribeTerminalResponse(payload=m.TerminalSubscribed(**facts, slot=1, error=None)))
        socket.send_binary(TerminalOutputFrame(1, bytes(2 * LIMIT)))

    async with limited("proxy", monkeypatch) as (daemon, client):
        daemon.handle(m.SubscribeTerminalRequest, subscribe)
        with pytest.raises(RequestFailed, match="screen is too large"):
            async with client.terminal("t") as terminal:
                [item async for item in terminal]
        await round_trip(client)


@pytest.mark.parametrize(("kind", "cuts"), [(m.FetchAgentRequest, 5), (m.WaitForFinishRequest, 20)])
async def test_a_request_outlives_cuts_that_happen_to_follow_it(kind, cuts):
    async with connected() as (daemon, client):
        agent = daemon.add_agent()
        daemon.drop((m.FetchAgentResponse if cuts == 5 else m.WaitForFinishResponse), times=cuts)
        reply = asyncio.create_task(client.request(kind(agent_id=agent.id), resend=True))
        for count in range(1, cuts + 1):
            await until(lambda count=count: len(sent(daemon, kind)) == count)
            await round_trip(client)
            daemon.disconnect()
        assert (await reply).payload.error is None


async def test_a_request_outlives_any_number_of_cuts_that_come_with_or_without_it():
    async with connected() as (daemon, client):
        agent = daemon.add_agent()
        daemon.drop(m.FetchAgentResponse, times=12)
        reply = asyncio.create_task(client.agents.get(agent.id))
        while not reply.done():
            await round_trip(client)
            daemon.disconnect()
            await until(lambda: not client.is_connected)
        assert reply.result().id == agent.id


async def test_a_timeline_says_why_it_is_behind_while_it_tries_again():
    async with connected(timeout=1) as (daemon, client):
        async with client.timeline(daemon.add_agent().id) as timeline:
            daemon.drop(m.FetchAgentTimelineResponse)
            daemon.disconnect()
            await until(lambda: timeline.failure)
            assert "got no reply" in timeline.failure
            await until(lambda: timeline.failure is None)


@asynccontextmanager
async def slow_link(daemon, budget):
    """Gives the address of a relay that passes on 8 KB every 20 ms, and stalls after `budget` bytes."""

    async def copy(reader, writer, delay, budget):
        with suppress(OSError):
            while data := await reader.read(8000):
                if (budget := budget - len(data)) > 0:
                    writer.write(data)
                    await asyncio.sleep(delay)
        writer.close()

    async def relay(reader, writer):
        relays.append(asyncio.current_task())
        far_reader, far_writer = await asyncio.open_connection(
            "127.0.0.1", Address.parse(daemon.address).port
        )
        await asyncio.gather(copy(reader, far_writer, 0, 10**9), copy(far_reader, writer, 0.02, budget))

    relays = []
    async with await asyncio.start_server(relay, "127.0.0.1", 0) as server:
        yield f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
    await asyncio.gather(*relays)


@pytest.mark.parametrize("what", ["row", "subscription"])
async def test_a_frame_that_takes_longer_than_every_timeout_arrives_on_one_connection(what):
    async with StandIn() as daemon, slow_link(daemon, 10**9) as address:
        async with Client(address, ping_interval=0.15, timeout=0.6, reconnect=QUICKLY) as client:
            if what == "row":
                async with client.timeline(agent_with(daemon, [800_000]).id) as timeline:
                    assert len(timeline.rows[0].item.text) == 800_000
            else:
                daemon.add_agent(labels={"notes": "x" * 800_000})
                async with client.subscribe(m.FetchAgentsRequest()) as updates:
                    assert len(updates.snapshot.payload.entries) == 1
        assert len(sent(daemon, m.Hello)) == 1


async def test_a_frame_that_stops_half_way_times_out_and_loses_the_connection():
    async with StandIn() as daemon, slow_link(daemon, 100_000) as address:
        agent = daemon.add_agent(labels={"notes": "x" * 800_000})
        async with Client(address, ping_interval=0.2, reconnect=None) as client:
            with pytest.raises(RequestTimeout):
                await client.request(m.FetchAgentRequest(agent_id=agent.id), timeout=0.1)
            await until(lambda: client.connection_state.status != "connected")
            assert "stopped answering" in client.connection_state.reason
