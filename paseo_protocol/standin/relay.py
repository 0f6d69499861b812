"""A small relay on loopback, together with the daemon's end of the encrypted channel.

To a client it looks like a real relay: it is silent while the daemon is away, and it reports any end of the
daemon's socket with the same close code. Behind it, each client gets an ordinary socket to the stand-in, so
restarts and injected faults reach relayed clients as they reach the others.
"""

from __future__ import annotations

import asyncio
import ssl
from contextlib import suppress
from dataclasses import replace
from http import HTTPStatus
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, urlsplit
from uuid import uuid4

from websockets.asyncio.client import ClientConnection
from websockets.asyncio.server import ServerConnection
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode
from websockets.http11 import Request, Response

from paseo_protocol import messages as m
from paseo_protocol.client.address import Address
from paseo_protocol.client.core.channel import DAEMON_LEFT, MAX_RELAY_FRAME_SIZE, Channel, key_in_hello
from paseo_protocol.client.core.errors import TamperedFrame
from paseo_protocol.client.core.pairing import Pairing, write_link
from paseo_protocol.client.websocket import dial
from paseo_protocol.hosting.listener import Listener, asks_for_socket

if TYPE_CHECKING:
    from paseo_protocol.standin.daemon import StandIn

_PROOF_HEADER = "X-Stand-In-Relay"
_RETRY_INTERVAL = 0.02


class Relay:
    """The relay of a `StandIn(relay=True)`. Its methods may be called from any thread."""

    def __init__(self, daemon: StandIn) -> None:
        self._daemon = daemon
        self._listener = Listener()
        self._endpoint: str | None = None
        self._proof = uuid4().hex
        self._frames_to_tamper = 0
        self.renew_key()
        daemon.handle(m.DaemonGetPairingOfferRequest, lambda request, _: self._offer(request))

    @property
    def link(self) -> str:
        """The pairing link. It is known once the stand-in has started."""
        if self._endpoint is None:
            raise RuntimeError("Only a stand-in that is serving has a pairing link")
        return write_link(self._endpoint, Pairing(self._daemon.server_id, self._public_key))

    def renew_key(self) -> None:
        """Gives the daemon a new key, so that earlier links are out of date. Open connections stay."""
        from paseo_protocol.client.nacl_box import new_key_pair

        self._public_key, self._secret_key = new_key_pair()

    def tamper(self, times: int = 1) -> None:
        """Changes one byte in each of the next `times` encrypted frames that go to a client."""
        self._frames_to_tamper = times

    def vouches_for(self, connection: ServerConnection, hello: m.Hello | None) -> bool:
        """True if a socket came through this relay, and the release then asks for no password."""
        is_ours = connection.request and self._proof in connection.request.headers.get_all(_PROOF_HEADER)
        return bool(is_ours) and not (hello and hello.auth) and not self._daemon.behaviour.since("0.11.0")

    async def open(self) -> None:
        """Listens on a free port."""
        bound = await self._listener.start(self._serve, _refuse, host="127.0.0.1", port=0, close_timeout=1)
        self._endpoint = str(Address(*bound[:2]))

    async def close(self) -> None:
        """Ends every connection, and stops listening."""
        await self._listener.stop(CloseCode.GOING_AWAY)

    def _offer(self, request: m.DaemonGetPairingOfferRequest) -> m.DaemonGetPairingOfferResponse:
        return m.DaemonGetPairingOfferResponse(
            payload=m.DaemonGetPairingOfferResponsePayload(
                request_id=request.request_id, url=self.link, relay_enabled=True
            )
        )

    async def _serve(self, client: ServerConnection) -> None:
        daemon = await self._wait_for_daemon(client)
        if daemon is None:
            return
        try:
            with suppress(ConnectionClosed, ValueError):
                await self._join(client, daemon)
            await client.close(DAEMON_LEFT, "Server disconnected")
        finally:
            daemon.transport.abort()

    async def _wait_for_daemon(self, client: ServerConnection) -> ClientConnection | None:
        """Returns a socket to the daemon that the client asked for, or None if the client leaves first."""
        assert client.request is not None
        address = replace(Address.parse(self._daemon.address), tls=self._daemon.url.startswith("wss:"))
        trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # The certificate is the stand-in's own.
        trusting.check_hostname, trusting.verify_mode = False, ssl.CERT_NONE
        query = _query(client.request)
        while not client.connection_lost_waiter.done():
            if (query["serverId"], query.get("v")) == (self._daemon.server_id, "2"):
                with suppress(OSError):
                    return await dial(address, (), trusting, [(_PROOF_HEADER, self._proof)])
            await asyncio.wait([client.connection_lost_waiter], timeout=_RETRY_INTERVAL)
        return None

    async def _join(self, client: ServerConnection, daemon: ClientConnection) -> None:
        """Answers the hello, then carries frames until either side ends. Raises ValueError for a bad key."""
        from paseo_protocol.client.nacl_box import NaclBox

        hello = await client.recv()
        key = key_in_hello(hello) or b""
        channel = Channel(NaclBox(key, self._secret_key))
        ready = channel.answer(hello, binary=self._daemon.behaviour.since("0.2.3"))
        await client.send(ready)

        async def to_daemon() -> None:
            with suppress(ConnectionClosed, TamperedFrame):
                async for frame in client:
                    if len(frame) > MAX_RELAY_FRAME_SIZE:
                        await client.close(CloseCode.MESSAGE_TOO_BIG)
                    elif (message := channel.open(frame)) is not None:
                        await daemon.send(message)
                    elif key_in_hello(frame) == key:
                        await client.send(ready)
                    else:
                        break
            await daemon.close()

        async def to_client() -> None:
            with suppress(ConnectionClosed):
                async for message in daemon:
                    if len(frame := channel.seal(message)) > MAX_RELAY_FRAME_SIZE:
                        break
                    await client.send(self._perhaps_tampered(frame))
            await client.close(DAEMON_LEFT, "Server disconnected")

        await asyncio.gather(to_daemon(), to_client())

    def _perhaps_tampered(self, frame: str | bytes) -> str | bytes:
        if self._frames_to_tamper <= 0:
            return frame
        self._frames_to_tamper -= 1
        if isinstance(frame, str):
            return ("B" if frame[0] == "A" else "A") + frame[1:]
        return bytes([frame[0] ^ 1]) + frame[1:]


async def _refuse(client: ServerConnection, request: Request) -> Response | None:
    query = _query(request)
    if urlsplit(request.path).path != "/ws":
        return client.respond(HTTPStatus.NOT_FOUND, "The socket is at /ws\n")
    if query.get("role") != "client" or "serverId" not in query or query.get("v", "1") not in ("1", "2"):
        return client.respond(HTTPStatus.BAD_REQUEST, "Give serverId, role=client and v=2\n")
    return None if asks_for_socket(request) else client.respond(HTTPStatus.UPGRADE_REQUIRED, "Upgrade\n")


def _query(request: Request) -> dict[str, str]:
    return dict(parse_qsl(urlsplit(request.path).query))
