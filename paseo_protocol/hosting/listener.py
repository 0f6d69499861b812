"""The WebSocket server of the stand-in, the proxy and the app. It stops promptly, whatever its peers do."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Awaitable, Callable
from ipaddress import ip_address
from typing import Any, cast
from urllib.parse import urlsplit
from weakref import WeakSet

from websockets.asyncio.server import Server, ServerConnection, serve
from websockets.exceptions import ConnectionClosed, InvalidMessage
from websockets.http11 import Request, Response
from websockets.protocol import State

from paseo_protocol.client.websocket import QUIET
from paseo_protocol.wire import MAX_FRAME_SIZE

_HTTP_TIMEOUT = 60
"""The seconds allowed for a request and its whole response, which may be a large file."""
_GRACE = 1


def _is_our_fault(record: logging.LogRecord) -> bool:
    """False for a peer that hangs up or does not speak HTTP, which older websockets log with a traceback."""
    return not (record.exc_info and isinstance(record.exc_info[1], ConnectionClosed | InvalidMessage))


_LOG = QUIET.getChild("server")
_LOG.addFilter(_is_our_fault)


def host_and_port(listen: str) -> tuple[str, int] | None:
    """Reads `HOST:PORT`, or a port on 127.0.0.1, as a daemon does. Returns None for any other text.

    The port follows the last colon, so an IPv6 host needs no brackets.
    """
    host, _, port = listen.strip().rpartition(":")
    if not (port.isascii() and port.isdigit() and len(port) <= 5 and int(port) < 2**16):
        return None
    return host.removeprefix("[").removesuffix("]") or "127.0.0.1", int(port)


def asks_for_socket(request: Request) -> bool:
    """True if a request asks to upgrade to a WebSocket, and not to HTTP/2 as some clients always do."""
    return any("websocket" in offer.lower() for offer in request.headers.get_all("Upgrade"))


def is_local_or_literal(host: str) -> bool:
    """True if a Host header names localhost or an IP address. Other names could be DNS rebinding."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or name.endswith(".localhost") or bool(ip_address(name))
    except ValueError:
        return False


class Listener:
    """A WebSocket server that tracks every connection, so that `stop` can end them all."""

    def __init__(self) -> None:
        self.connections: set[ServerConnection] = set()
        """All TCP connections, including the idle ones that a browser opens in advance."""
        self._tasks: WeakSet[asyncio.Task[Any]] = WeakSet()
        self._servers: list[Server] = []
        self._closing: set[asyncio.Task[None]] = set()

    async def start(
        self,
        handler: Callable[[ServerConnection], Awaitable[None]],
        process_request: Callable[[ServerConnection, Request], Awaitable[Response | None]],
        **options: Any,
    ) -> Any:
        """Starts listening, and returns the bound address. The arguments are those of `websockets.serve`."""
        connections = self.connections

        class Tracked(ServerConnection):
            def connection_made(self, transport: asyncio.BaseTransport) -> None:
                super().connection_made(transport)
                connections.add(self)
                self.connection_lost_waiter.add_done_callback(lambda _: connections.discard(self))

        async def process_in_tracked_task(connection: ServerConnection, request: Request) -> Response | None:
            # This task goes on to run the handler. Each version of websockets keeps it somewhere else.
            self._tasks.update(filter(None, [asyncio.current_task()]))
            return await process_request(connection, request)

        server = await serve(
            handler,
            process_request=process_in_tracked_task,
            create_connection=Tracked,
            compression=None,
            ping_interval=None,
            open_timeout=_HTTP_TIMEOUT,
            max_size=MAX_FRAME_SIZE,
            logger=_LOG,
            **options,
        )
        self._servers.append(server)
        return next(iter(server.sockets)).getsockname()

    def stop_accepting(self) -> None:
        """Closes the listening socket at once, and leaves the connections open. `start` may follow."""
        for server in self._servers:
            server.server.close()

    def cut(self) -> None:
        """Cuts every connection without a close frame."""
        for connection in self.connections:
            connection.transport.abort()

    def hang_up(self, code: int | None) -> None:
        """Starts to close each socket with `code`, and cuts the connections that are not sockets yet."""
        for connection in self.connections:
            if connection.state is State.CONNECTING:
                connection.transport.abort()
            elif connection.state is State.OPEN:
                closing = asyncio.create_task(connection.close(cast(int, code)))
                self._closing.add(closing)
                closing.add_done_callback(self._closing.discard)

    async def stop(self, code: int | None) -> None:
        """Sends each socket a close frame with `code`, and cuts those that are still open a second later."""
        servers, self._servers = self._servers, []
        for server in servers:
            server.close(close_connections=False)  # In websockets 15 it would always send code 1001.
        self.hang_up(code)
        closed = asyncio.gather(*(server.wait_closed() for server in servers))
        await asyncio.wait([closed], timeout=_GRACE)
        self.cut()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(closed, *self._closing)
