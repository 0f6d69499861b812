"""A proxy that passes every frame and close on unchanged, and tells a listener of each."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from itertools import count
from typing import Protocol

from websockets.asyncio.client import ClientConnection
from websockets.asyncio.connection import Connection
from websockets.asyncio.server import Server, ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response
from websockets.typing import Subprotocol

from paseo_protocol.client.address import Address
from paseo_protocol.client.transport import NO_CLOSE_FRAME, QUIET, HttpRefusal, dial
from paseo_protocol.schema.annotations import Sender
from paseo_protocol.standin.admission import is_local_or_literal
from paseo_protocol.wire import MAX_FRAME_SIZE

_NO_CODE = 1005
# The daemon judges the Origin, so a foreign page gains nothing by going through the proxy.
_PASSED_ON = ("Authorization", "Origin")
_CONNECT_TIMEOUT = 8


class Tap(Protocol):
    def credential(self, secret: str) -> None: ...
    def frame(self, connection: int, sender: Sender, data: str | bytes) -> None: ...
    def opened(self, connection: int) -> None: ...
    def closed(self, connection: int, sender: Sender, code: int, reason: str) -> None: ...


class Proxy:
    def __init__(self, daemon: Address, tap: Tap, warn: Callable[[str], None]) -> None:
        self._daemon = daemon
        self._tap = tap
        self._warn = warn
        self._numbers = count(1)
        self._upstreams: dict[ServerConnection, ClientConnection] = {}

    async def serve(self, host: str, port: int) -> Server:
        return await serve(
            self._relay,
            host,
            port,
            process_request=self._reach_daemon,
            process_response=self._unless_accepted,
            select_subprotocol=lambda app, _: self._upstreams[app].subprotocol,
            compression=None,
            ping_interval=None,
            close_timeout=1,
            max_size=MAX_FRAME_SIZE,
            logger=QUIET,
        )

    async def _reach_daemon(self, app: ServerConnection, request: Request) -> Response | None:
        """The daemon is asked first, so that the app gets its choice of subprotocol, or its refusal."""
        if not is_local_or_literal(", ".join(request.headers.get_all("Host"))):
            return app.respond(HTTPStatus.FORBIDDEN, "Host not allowed\n")
        if request.path.partition("?")[0] != "/ws":
            return app.respond(HTTPStatus.BAD_REQUEST, "The socket is at /ws\n")
        listed = ",".join(request.headers.get_all("Sec-WebSocket-Protocol"))
        offered = [Subprotocol(name.strip()) for name in listed.split(",") if name.strip()]
        for secret in (*offered, *request.headers.get_all("Authorization")):
            if secret.startswith(("paseo.bearer.", "Bearer ")):
                self._tap.credential(secret.removeprefix("paseo.bearer.").removeprefix("Bearer "))
        headers = [(key, value) for key in _PASSED_ON for value in request.headers.get_all(key)]
        try:
            async with asyncio.timeout(_CONNECT_TIMEOUT):
                self._upstreams[app] = await dial(self._daemon, offered, headers=headers)
        except OSError as error:
            self._warn(f"cannot reach the daemon at {self._daemon}: {error or 'it did not answer in time'}")
            status = error.status if isinstance(error, HttpRefusal) else HTTPStatus.BAD_GATEWAY
            return app.respond(status, "The daemon did not accept the connection\n")
        return None

    def _unless_accepted(self, app: ServerConnection, _: Request, response: Response) -> None:
        if response.status_code != HTTPStatus.SWITCHING_PROTOCOLS and app in self._upstreams:
            self._upstreams.pop(app).transport.abort()

    async def _relay(self, app: ServerConnection) -> None:
        daemon, number = self._upstreams.pop(app), next(self._numbers)
        self._tap.opened(number)
        first_to_close: list[Sender] = []

        async def pump(sender: Sender, source: Connection, target: Connection) -> None:
            with suppress(ConnectionClosed):
                async for data in source:
                    self._tap.frame(number, sender, data)
                    with suppress(ConnectionClosed):
                        await target.send(data)
            await source.wait_closed()
            code, reason = source.close_code or NO_CLOSE_FRAME, source.close_reason or ""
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
