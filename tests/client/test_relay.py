"""The client behind a relay, and with HTTP headers."""

import asyncio
import json
import logging
import math
import subprocess
import sys
from dataclasses import replace
from functools import partial

import pytest
from websockets.asyncio.server import serve

from paseo_protocol import messages as m
from paseo_protocol.client import (
    Address,
    Backoff,
    Client,
    Closed,
    ConnectFailed,
    DaemonOffline,
    PasswordRejected,
    TamperedFrame,
    WrongKey,
)
from paseo_protocol.client.core.channel import MAX_MESSAGE_SIZE
from paseo_protocol.client.core.pairing import Pairing, write_link
from paseo_protocol.client.nacl_box import NaclBox
from paseo_protocol.client.websocket import open_websocket
from paseo_protocol.standin import StandIn
from paseo_protocol.testing.matrix import against
from paseo_protocol.testing.scenarios.stand_in import target_for
from paseo_protocol.wire import FileChunkFrame, ProtocolError

QUICKLY = Backoff(0.01, 0.02)
NOWHERE = write_link("127.0.0.1:1", Pairing("srv_a", bytes(range(32))))


class Wiretap:
    """A caller's transport that keeps what the relay gets to see."""

    def __init__(self):
        self.subprotocols, self.sent = [], []
        self.sockets_to_lose = 0

    async def __call__(self, address, subprotocols):
        self.subprotocols.append(list(subprotocols))
        socket = await open_websocket(address, subprotocols)
        send, receive = socket.send, socket.receive

        async def keep_and_send(frame):
            self.sent.append(frame)
            await send(frame)

        async def receive_or_lose():
            frame = await receive()
            if self.sockets_to_lose and frame[0] != "{":
                self.sockets_to_lose -= 1
                raise self.loss
            return frame

        socket.send, socket.receive = keep_and_send, receive_or_lose
        return socket

    @property
    def keys(self):
        return {json.loads(frame)["key"] for frame in self.sent if frame[0] == "{"}


@pytest.mark.parametrize(("release", "binary_kind"), [("0.1.102", str), (None, bytes)])
async def test_the_relay_sees_no_secret_and_a_new_key_on_each_socket(release, binary_kind, caplog):
    caplog.set_level(logging.DEBUG)
    tap = Wiretap()
    async with StandIn(release, relay=True, password="hunter2") as daemon:
        daemon.on_binary(lambda frame, socket: socket.send_binary(frame))
        link = daemon.relay.link
        async with Client(link, password="hunter2", transport=tap, reconnect=QUICKLY) as client:
            daemon.restart(down_for=0.05)
            await client.request(m.Ping(), resend=True)
            async with client.observe() as received:
                client.post(chunk := FileChunkFrame("id", b"valid UTF-8"))
                assert await anext(received) == chunk
            assert type(tap.sent[-1]) is binary_kind
            assert (await client.request(m.DaemonGetPairingOfferRequest())).payload.url == link
    assert (tap.subprotocols, len(tap.keys)) == ([[], []], 2)
    assert "hunter2" not in str(tap.sent)
    for secret in (link.partition("=")[2], *client.address.secrets):
        assert secret not in f"{tap.sent} {caplog.text} {client.address!r} {client.address}"


async def test_an_offline_daemon_has_its_own_error_and_is_tried_again():
    async with StandIn(relay=True) as daemon:
        daemon.restart(down_for=math.inf)
        with pytest.raises(DaemonOffline, match=f"{daemon.server_id} via 127.0.0.1:.* is offline"):
            await Client(daemon.relay.link, connect_timeout=0.5).__aenter__()
        async with Client(
            daemon.relay.link, connect_timeout=0.5, keep_trying=True, reconnect=QUICKLY
        ) as client:
            assert not client.is_connected
            daemon.restart()
            await client.request(m.Ping())
        link = daemon.relay.link
    with pytest.raises(ConnectFailed, match="cannot reach the relay") as caught:
        await Client(link).__aenter__()
    assert type(caught.value) is ConnectFailed


async def test_a_wrong_key_fails_at_once_and_ends_a_client_that_was_reconnecting():
    tap = Wiretap()
    async with StandIn(relay=True) as daemon:
        link = daemon.relay.link
        async with Client(link, transport=tap, reconnect=QUICKLY) as client:
            daemon.relay.renew_key()
            daemon.restart()
            with pytest.raises(WrongKey, match="get a new link"):
                await client.request(m.Ping(), resend=True)
        assert len(tap.keys) == 3
        with pytest.raises(WrongKey):
            await Client(link, transport=tap).__aenter__()
        assert len(tap.keys) == 4
    with pytest.raises(WrongKey):
        await Client(write_link("127.0.0.1:1", Pairing("srv_a", bytes(32)))).__aenter__()


@pytest.mark.parametrize(("loss", "times"), [(Closed(1012, "Server disconnected"), 1), (Closed(), 3)])
async def test_a_handshake_that_is_cut_short_is_not_taken_for_a_wrong_key(loss, times):
    tap = Wiretap()
    async with StandIn(relay=True) as daemon:
        async with Client(daemon.relay.link, transport=tap, reconnect=QUICKLY) as client:
            tap.loss, tap.sockets_to_lose = loss, times
            daemon.disconnect()
            await client.request(m.Ping(), resend=True)
    assert len(tap.keys) == times + 2


async def test_a_tampered_frame_fails_what_is_in_flight_and_ends_the_client():
    async with StandIn(relay=True) as daemon:
        async with Client(daemon.relay.link, reconnect=QUICKLY) as client:
            daemon.relay.tamper()
            with pytest.raises(TamperedFrame, match="did not decrypt") as caught:
                await client.request(m.Ping())
            assert caught.value.was_sent
            with pytest.raises(TamperedFrame):
                await client.request(m.Ping(), resend=True)
        daemon.relay.tamper()
        with pytest.raises(TamperedFrame):
            await Client(daemon.relay.link, keep_trying=True).__aenter__()


@pytest.mark.parametrize(
    ("release", "password", "is_admitted"),
    [("0.1.102", None, True), ("0.10.0", None, True), ("0.10.0", "wrong", False), (None, None, False)],
)
async def test_whether_the_link_is_enough_depends_on_the_release(release, password, is_admitted):
    async with StandIn(release, relay=True, password="a b/c") as daemon:
        try:
            async with Client(daemon.relay.link, password=password):
                assert is_admitted
        except PasswordRejected:
            assert not is_admitted
        with pytest.raises(PasswordRejected):
            await Client(daemon.address).__aenter__()


async def test_a_link_that_asks_for_the_protected_handshake_is_not_downgraded_silently(caplog):
    async with serve(lambda socket: socket.close(1012), "127.0.0.1", 0) as server:
        pairing = replace(Address.parse(NOWHERE).pairing, asks_for_protection=True)
        with pytest.raises(ConnectFailed, match="requireProtectedSecurity"):
            await Client(Address(*server.sockets[0].getsockname(), pairing=pairing)).__aenter__()
    assert "asks for protection against replayed frames" in caplog.text


async def test_a_request_that_is_too_large_for_the_relay_fails_alone():
    async with StandIn(relay=True) as daemon, Client(daemon.relay.link, reconnect=None) as client:
        with pytest.raises(ProtocolError, match="a relay carries at most"):
            await client.request(m.FetchAgentRequest(agent_id="x" * MAX_MESSAGE_SIZE))
        await client.request(m.Ping())


async def test_a_relay_that_never_answers_a_close_does_not_hold_the_client():
    async def open_deaf(address, subprotocols):
        socket = await open_websocket(address, subprotocols)
        socket.close = partial(close_and_hang, socket.close)
        return socket

    async def close_and_hang(close):
        await close()
        await asyncio.Event().wait()

    async with StandIn(relay=True) as daemon:
        async with Client(daemon.relay.link, transport=open_deaf) as client:
            pass
        assert client.connection_state.status == "closed"


async def test_the_scenarios_take_a_pairing_link():
    names = ["connect", "stream", "reconnect", "attachments", "terminal", "restart-clean", "restart-killed"]
    async with StandIn("0.1.102", relay=True) as daemon:
        daemon.add_agent()
        target = target_for(daemon)
        results = await against(target, names)
    assert target.address.pairing
    assert {outcome.status for result in results for outcome in result.outcomes.values()} == {"passed"}


async def test_a_callers_box_is_made_for_each_socket():
    peers = []
    async with StandIn(relay=True) as daemon:
        async with Client(daemon.relay.link, box=lambda key: peers.append(key) or NaclBox(key)) as client:
            assert peers == [client.address.pairing.daemon_key]


def test_only_a_link_without_a_box_needs_pynacl():
    program = (
        "import sys; sys.modules['nacl'] = None; from paseo_protocol.client import Client;"
        "Client(); Client(sys.argv[1], box=print); print('made', flush=True); Client(sys.argv[1])"
    )
    done = subprocess.run([sys.executable, "-c", program, NOWHERE], capture_output=True, text=True)
    assert done.stdout == "made\n"
    assert "needs PyNaCl, which is the extra `relay`" in done.stderr.splitlines()[-1]


@pytest.mark.parametrize("is_relay", [False, True])
async def test_headers_are_sent_and_never_shown(is_relay):
    async def echo(socket):
        await socket.close(1008, f"{socket.request.headers['Authorization'].split()[1]} has expired")

    async with serve(echo, "127.0.0.1", 0) as server:
        address = Address(*server.sockets[0].getsockname())
        address = replace(address, pairing=Address.parse(NOWHERE).pairing) if is_relay else address
        client = Client(address, headers={"Authorization": "Bearer t0ken\n"})
        with pytest.raises(ConnectFailed, match="<hidden> has expired"):
            await client.__aenter__()
    assert "t0ken" not in repr(client.address)


@pytest.mark.parametrize(
    "headers", [{"A": "t0ken\r\nB: c"}, {"A: t0ken": "b"}, {"A": "t0kené"}, {"A": ""}, {"Host": "t0ken"}]
)
def test_a_header_that_cannot_be_sent_is_refused_without_its_value(headers):
    with pytest.raises(ValueError, match="header") as caught:
        Client(headers=headers)
    assert "t0ken" not in str(caught.value)
