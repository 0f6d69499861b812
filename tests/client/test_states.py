"""The stream of a connection's states, reconnecting at once, and a host that is down at the start."""

import asyncio
import math
from contextlib import aclosing

import pytest
from client_support import QUICKLY, raw, round_trip, sent
from websockets.asyncio.server import serve

from paseo_protocol import messages as m
from paseo_protocol.client import Backoff, Client, ConnectionState, PasswordRejected, RequestTimeout
from paseo_protocol.standin import StandIn

SLOWLY = Backoff(100, 100)


async def statuses(states, count):
    return [(await anext(states)).status for _ in range(count)]


async def test_the_stream_starts_with_the_current_state_and_ends_with_the_client():
    async with StandIn() as daemon:
        client = Client(daemon.address, reconnect=SLOWLY)
        async with client.connection_states() as early:
            async with client, client.connection_states() as states:
                assert await anext(states) == client.connection_state == ConnectionState("connected")
                client.reconnect_now()  # It must not cut the connection, nor shorten a later delay.
                daemon.disconnect()
                lost = await anext(states)
                assert (lost.status, lost.reason) == ("lost", "the connection was lost (1006)")
                assert 49 < lost.retry_at - asyncio.get_running_loop().time() <= 100
                await asyncio.sleep(0.05)
                assert client.connection_state is lost
                client.reconnect_now()
                assert await statuses(states, 2) == ["connecting", "connected"]
            seen = " ".join([state.status async for state in early])
        assert seen == "connecting connected lost connecting connected closed"
        assert len(sent(daemon, m.Hello)) == 2
        async with client.connection_states() as late:
            assert [state.status async for state in late] == ["closed"]


async def test_a_host_that_is_down_at_the_start_is_tried_until_it_is_up():
    async with StandIn() as daemon:
        daemon.restart(down_for=math.inf)
        await asyncio.sleep(0.05)
        client = Client(daemon.address, keep_trying=True, reconnect=QUICKLY)
        async with client, client.connection_states() as states:
            assert "refused" in client.connection_state.reason
            assert await statuses(states, 3) == ["lost", "connecting", "lost"]
            daemon.restart()
            await round_trip(client)
            assert client.connection_state.status == "connected"


async def test_a_wrong_password_is_not_tried_again_and_ends_the_stream():
    async with StandIn(password="right") as daemon:
        client = Client(daemon.address, password="wrong", keep_trying=True)
        async with client.connection_states() as states:
            with pytest.raises(PasswordRejected):
                await client.__aenter__()
            assert await statuses(states, 2) == ["connecting", "closed"]
            with pytest.raises(PasswordRejected):
                await anext(states)


def test_keeping_trying_needs_delays():
    with pytest.raises(ValueError, match="keep_trying"):
        Client(keep_trying=True, reconnect=None)


@pytest.mark.parametrize("greets", [False, True])
async def test_a_reason_never_holds_the_password(greets):
    async def quote(socket):
        await socket.recv()
        if greets:
            await socket.send(raw("status", status="server_info", serverId="s"))
        await socket.close(1011, "choked on hunter2")

    async with serve(quote, "127.0.0.1", 0) as server:
        address = f"tcp://127.0.0.1:{server.sockets[0].getsockname()[1]}?password=hunter2"
        async with Client(address, keep_trying=True) as client, client.connection_states() as states:
            while (state := await anext(states)).status != "lost":
                pass
    assert ("choked on <hidden>" in state.reason, "hunter2" in repr(state)) == (True, False)


async def test_a_watch_waits_for_a_host_that_is_down_for_longer_than_the_timeout():
    async def first(watch):
        async with aclosing(watch):
            return len(await anext(watch))

    async with StandIn() as daemon:
        daemon.add_agent()
        daemon.add_folder("/repo", {"a": "a"})
        daemon.restart(down_for=math.inf)
        await asyncio.sleep(0.05)
        async with Client(daemon.address, keep_trying=True, reconnect=QUICKLY, timeout=1) as client:
            watches = client.agents.watch(), client.workspaces.watch(), client.watch_providers()
            counts = asyncio.gather(*map(first, (*watches, client.diffs.watch("/repo"))))
            await asyncio.sleep(0.05)
            with pytest.raises(RequestTimeout):
                await client.events("agent_permission_resolved").__aenter__()
            assert not counts.done()
            daemon.restart()
            assert await counts == [1, 1, 4, 0]
