"""Use at the wrong time, cancellation, and faults in the caller's own code."""

import asyncio
import gc
import logging
from functools import partial

import pytest
from client_support import ERAS, EXPLICIT, OWNED, QUICKLY, SELECTIVE, connected, raw, round_trip, sent, until
from effort import examples
from websockets.asyncio.server import serve

from paseo_protocol import ProtocolError
from paseo_protocol import messages as m
from paseo_protocol.client import Address, Client, ConnectFailed, Disconnected
from paseo_protocol.client.websocket import open_websocket
from paseo_protocol.standin import StandIn


async def test_every_use_outside_async_with_fails_at_once():
    async with StandIn() as daemon:
        client = Client(daemon.address)
        uses = [
            lambda: client.agents.wait("a"),
            lambda: client.upload("f", b""),
            lambda: client.events("activity_log").__aenter__(),
            lambda: client.timeline("a").__aenter__(),
        ]
        for said in ("async with", "closed"):
            for use in uses:
                with pytest.raises(Disconnected, match=said):
                    await asyncio.wait_for(use(), 1)
            if said != "closed":
                async with client:
                    with pytest.raises(RuntimeError, match="async with"):
                        await client.timeline("a").refresh()


@pytest.mark.parametrize("release", [EXPLICIT, OWNED])
@pytest.mark.parametrize("blow", ["cancel", "disconnect"])
async def test_a_blow_at_any_moment_leaves_nothing_behind(release, blow, caplog):
    def keep(frame, _):
        payload = m.FileUploadResponsePayload(request_id=frame.request_id, file=None, error="full")
        return m.FileUploadResponse(payload=payload)

    async def allow(_):
        return m.AllowDecision()

    async def work(client, agent):
        async with client:
            async for _ in client.agents.ask(agent.id, "permission", decide=allow):
                pass
            await client.upload("f", bytes(600_000))

    async with StandIn(release) as daemon:
        daemon.handle(m.FileUploadRequest, lambda *_: None)
        daemon.on_binary(keep)
        outcomes = set()
        for turns in range(1, 240, examples(quick=12, thorough=6)):
            client = Client(daemon.address, reconnect=QUICKLY)
            task = asyncio.create_task(work(client, daemon.add_agent()))
            for _ in range(turns):
                await asyncio.sleep(0)
            task.cancel() if blow == "cancel" else daemon.disconnect()
            (outcome,) = await asyncio.gather(task, return_exceptions=True)
            outcomes.add(type(outcome).__name__)
            assert not [each for each in asyncio.all_tasks() if each.get_name() == "paseo connection"]
            assert not client._session._calls
            assert not client._subscriptions._listeners
        await until(lambda: not daemon.sockets)
    gc.collect()
    assert len(outcomes) > 1
    assert outcomes <= {"CancelledError", "ConnectFailed", "Disconnected", "RequestFailed"}
    assert not [record for record in caplog.records if record.name == "asyncio"]


async def with_send(send, address, subprotocols):
    transport = await open_websocket(address, subprotocols)
    transport.send = partial(send, transport.send)
    return transport


async def test_cancelling_a_close_that_waits_to_flush_still_closes():
    async def stall(send, frame):
        await (send(frame) if "hello" in frame else asyncio.Event().wait())

    async with StandIn() as daemon:
        client = await Client(daemon.address, transport=partial(with_send, stall)).__aenter__()
        client.post(m.Ping(request_id="r"))
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(client.__aexit__(), 0.02)
        assert not client.is_connected


async def test_a_transport_that_breaks_in_sending_ends_the_client():
    async def fail(send, frame):
        await send(frame if "hello" in frame else 1 / 0)

    async with connected(transport=partial(with_send, fail), timeout=1) as (_, client):
        with pytest.raises(Disconnected, match="ZeroDivisionError"):
            await round_trip(client)


async def test_closing_the_client_fails_a_subscription_that_is_opening():
    async with connected() as (daemon, client):
        daemon.drop(m.SessionEventsSetSubscriptionResponse)
        opening = asyncio.create_task(client.events("activity_log").__aenter__())
        await until(daemon.subscriptions)
    with pytest.raises(Disconnected):
        await opening


@pytest.mark.parametrize("release", [EXPLICIT, OWNED])
async def test_a_subscription_that_cannot_be_asked_for_ends_alone(release):
    requests = [m.FetchAgentsRequest()]
    invalid = m.SubscribeTerminalsRequest(cwd="/").model_copy(update={"cwd": 7})
    async with connected(release) as (daemon, client), client.subscribe(lambda _: requests.pop()) as agents:
        await anext(agents)
        daemon.disconnect()
        with pytest.raises(IndexError):
            await anext(agents)
        with pytest.raises(ProtocolError):
            await client.subscribe(invalid).__aenter__()
        await round_trip(client)


async def test_a_legacy_read_made_between_connections_is_adapted_and_a_cancelled_one_unsubscribes():
    request = m.CheckoutDiffGetRequest(cwd="/", compare=m.DiffCompare(mode="uncommitted"))
    async with connected(SELECTIVE) as (daemon, client):
        daemon.handle(m.SubscribeCheckoutDiffRequest, lambda *_: None)
        daemon.delay(0.05, m.ServerInfo)
        daemon.disconnect()
        await until(lambda: not client.is_connected)
        read = asyncio.create_task(client.request(request))
        await until(lambda: read.done() or sent(daemon, m.SubscribeCheckoutDiffRequest))
        read.cancel()
        await asyncio.wait([read])
        await round_trip(client)
        assert len(sent(daemon, m.UnsubscribeCheckoutDiffRequest)) == 1


@pytest.mark.parametrize("release", ERAS)
async def test_sockets_that_share_a_client_id_keep_their_own_replies(release):
    async with (
        connected(release, client_id="c") as (daemon, one),
        Client(daemon.address, client_id="c") as other,
    ):
        ids = [daemon.add_agent().id for _ in range(2)]
        daemon.delay(0.02, m.FetchAgentResponse)
        found = await asyncio.gather(one.agents.get(ids[0]), other.agents.get(ids[1]))
        assert [agent.id for agent in found] == ids


async def test_a_password_that_others_quote_is_hidden(caplog, tmp_path):
    async def quote(socket):
        await socket.recv()
        await socket.send(raw("status", status="server_info", serverId="s"))
        await socket.close(1011, "bad hunter2")

    async def refuse(_, subprotocols):
        raise OSError(f"cannot offer {subprotocols}")

    caplog.set_level(logging.INFO)
    async with serve(quote, "127.0.0.1", 0) as server:
        async with Client(Address("127.0.0.1", server.sockets[0].getsockname()[1], password="hunter2")):
            await until(lambda: "bad" in caplog.text)
    assert "hunter2" not in caplog.text
    for client in (
        Client(password="hunter2", transport=refuse),
        Client(f"unix://{tmp_path}/s?password=hunter2"),
    ):
        with pytest.raises(ConnectFailed) as error:
            await client.__aenter__()
        assert "hunter2" not in str(error.value)
