"""A WebSocket proxy that passes every frame and close on unchanged, and shows each to an observer.

For a daemon behind a relay, the proxy is the client's end of the encrypted channel. The app speaks to it in
plaintext, as it would to a local daemon.
"""

from __future__ import annotations

import asyncio
import re
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from http import HTTPStatus
from itertools import count
from typing import NamedTuple, Protocol
from urllib.parse import urlsplit

from websockets.asyncio.client import ClientConnection
from websockets.asyncio.connection import Connection
from websockets.asyncio.server import ServerConnection
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode
from websockets.http11 import Request, Response
from websockets.typing import Subprotocol

from paseo_protocol.client.address import Address
from paseo_protocol.client.core.channel import CHANNEL_FAILED, Channel
from paseo_protocol.client.core.errors import PaseoError, TamperedFrame, WrongKey
from paseo_protocol.client.relay import CLOSE_TIMEOUT, default_box, open_relayed
from paseo_protocol.client.transport import NO_CLOSE_FRAME, HttpRefusal, Transport
from paseo_protocol.client.websocket import WebSocket, dial
from paseo_protocol.hosting.listener import Listener, asks_for_socket, is_local_or_literal
from paseo_protocol.schema.annotations import Sender

_NO_CODE = 1005
# The daemon judges the Origin, so a foreign page gains nothing by going through the proxy.
_PASSED_ON = ("Authorization", "Origin")
# Behind a relay the daemon never sees the Origin, so the proxy admits only Paseo's apps and local pages.
_APP_ORIGINS = ("paseo://app", "https://app.paseo.sh")
_LOCAL_HOSTS = ("localhost", "127.0.0.1", "::1")
_BEARER = re.compile(r"(?:paseo\.bearer\.|bearer +)(.+)", re.IGNORECASE)
_CONNECT_TIMEOUT = 8
_CLOSE_TIMEOUT = 30
"""This is long, so that a slow reader still gets the frames that came before a close."""


class Tap(Protocol):
    """Observes the traffic that passes through a `Proxy`. Connections are numbered from 1."""

    def credential(self, secret: str) -> None:
        """Called with a password that an app sent in its HTTP request."""

    def frame(self, connection: int, sender: Sender, data: str | bytes) -> None:
        """Called with each frame, before it is passed on."""

    def opened(self, connection: int) -> None:
        """Called when an app has been connected to the daemon."""

    def closed(self, connection: int, sender: Sender, code: int, reason: str) -> None:
        """Called once for a connection, with the side that closed it first."""


class _Upstream(NamedTuple):
    """The connection to the daemon for one app."""

    socket: ClientConnection
    subprotocol: Subprotocol | None
    """The one to accept from the app."""
    channel: Channel | None = None
    """Set if the socket goes to a relay."""


class Proxy:
    """Connects each app to one daemon. `warn` is called when the daemon cannot be reached."""

    def __init__(self, daemon: Address, tap: Tap, warn: Callable[[str], None]) -> None:
        self._daemon = daemon
        self._tap = tap
        self._warn = warn
        self._numbers = count(1)
        self._upstreams: dict[ServerConnection, _Upstream] = {}

    @asynccontextmanager
    async def serving(self, host: str, port: int) -> AsyncIterator[Address]:
        """Listens for the duration of the block, and yields the address that was bound."""
        listener = Listener()
        bound = await listener.start(
            self._pass_on,
            host=host,
            port=port,
            process_request=self._reach_daemon,
            select_subprotocol=lambda app, _: self._upstreams[app].subprotocol,
            close_timeout=_CLOSE_TIMEOUT,
        )
        try:
            yield Address(*bound[:2])
        finally:
            await listener.stop(CloseCode.GOING_AWAY)

    async def _reach_daemon(self, app: ServerConnection, request: Request) -> Response | None:
        """Connects to the daemon before accepting the app, to pass on its subprotocol or its refusal."""
        if not is_local_or_literal(", ".join(request.headers.get_all("Host"))):
            return app.respond(HTTPStatus.FORBIDDEN, "Host not allowed\n")
        if request.path.partition("?")[0] != "/ws" or not asks_for_socket(request):
            return app.respond(HTTPStatus.BAD_REQUEST, "The socket is at /ws\n")
        if self._daemon.pairing and not all(map(_is_trusted, request.headers.get_all("Origin"))):
            return app.respond(HTTPStatus.FORBIDDEN, "Origin not allowed\n")
        listed = ",".join(request.headers.get_all("Sec-WebSocket-Protocol"))
        offered = [Subprotocol(name.strip()) for name in listed.split(",") if name.strip()]
        for offer in (*offered, *request.headers.get_all("Authorization")):
            if bearer := _BEARER.match(offer):
                self._tap.credential(bearer[1])
        try:
            self._upstreams[app] = await (
                self._dial_relay(offered) if self._daemon.pairing else self._dial_daemon(offered, request)
            )
        except PaseoError as error:
            self._warn(str(error))
            return app.respond(HTTPStatus.BAD_GATEWAY, "The daemon did not accept the connection\n")
        except OSError as error:
            cause = str(error) or "it did not answer in time"
            self._warn(f"cannot reach the daemon at {self._daemon}: {cause}")
            status = error.status if isinstance(error, HttpRefusal) else HTTPStatus.BAD_GATEWAY
            return app.respond(status, "The daemon did not accept the connection\n")
        app.connection_lost_waiter.add_done_callback(lambda _: self._drop_unless_accepted(app))
        return None

    async def _dial_daemon(self, offered: Sequence[Subprotocol], request: Request) -> _Upstream:
        has_own = any(name.lower() == "authorization" for name, _ in self._daemon.headers)
        names = ["Origin"] if has_own else _PASSED_ON
        headers = [(name, value) for name in names for value in request.headers.get_all(name)]
        async with asyncio.timeout(_CONNECT_TIMEOUT):
            socket = await dial(self._daemon, offered, headers=headers)
        socket.close_timeout = _CLOSE_TIMEOUT
        return _Upstream(socket, socket.subprotocol)

    async def _dial_relay(self, offered: Sequence[Subprotocol]) -> _Upstream:
        """Passes on none of the app's headers and subprotocols, which may hold the password."""
        sockets = []

        async def open_socket(address: Address, subprotocols: Sequence[str]) -> Transport:
            sockets.append(await dial(address, subprotocols))
            sockets[0].close_timeout = CLOSE_TIMEOUT
            return WebSocket(sockets[0])

        deadline = asyncio.get_running_loop().time() + _CONNECT_TIMEOUT
        relayed = await open_relayed(self._daemon, open_socket, default_box(), deadline)
        # A browser gives up unless one of its subprotocols is chosen.
        return _Upstream(sockets[0], next(iter(offered), None), relayed.channel)

    def _drop_unless_accepted(self, app: ServerConnection) -> None:
        """Cuts the connection to the daemon if the app's upgrade was refused, or the app hung up first."""
        if upstream := self._upstreams.pop(app, None):
            upstream.socket.transport.abort()

    async def _pass_on(self, app: ServerConnection) -> None:
        (daemon, _, channel), number = self._upstreams.pop(app), next(self._numbers)
        self._tap.opened(number)
        first_to_close: list[Sender] = []

        async def carry(sender: Sender, source: Connection, target: Connection) -> tuple[int, str]:
            """Passes frames on until the source closes, and returns its close code and reason."""
            with suppress(ConnectionClosed):
                async for frame in source:
                    data = channel.open(frame) if channel and source is daemon else frame
                    if data is not None:
                        self._tap.frame(number, sender, data)
                        with suppress(ConnectionClosed):
                            await target.send(channel.seal(data) if channel and target is daemon else data)
            await source.wait_closed()
            return source.close_code or NO_CLOSE_FRAME, source.close_reason or ""

        async def pump(sender: Sender, source: Connection, target: Connection) -> None:
            try:
                code, reason = await carry(sender, source, target)
                if channel and source is daemon and not first_to_close and channel.was_refused(code):
                    self._warn(str(WrongKey(str(self._daemon))))
            except TamperedFrame as error:
                self._warn(str(error))
                code, reason = CHANNEL_FAILED, "Tampered frame"
            first_to_close.append(sender)
            if len(first_to_close) == 1:
                self._tap.closed(number, sender, code, reason)
            if code == NO_CLOSE_FRAME:
                target.transport.close()
            else:
                await target.close(None if code == _NO_CODE else code, reason)  # type: ignore[arg-type]

        try:
            await asyncio.gather(pump("app", app, daemon), pump("daemon", daemon, app))
        finally:
            daemon.transport.abort()


def _is_trusted(origin: str) -> bool:
    with suppress(ValueError):
        return origin in _APP_ORIGINS or urlsplit(origin).hostname in _LOCAL_HOSTS
    return False
