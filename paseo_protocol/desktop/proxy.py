"""Runs the app's way to the daemon in a thread of its own, since Qt has the main one."""

from __future__ import annotations

import asyncio
import secrets
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AsyncExitStack, contextmanager
from functools import cache
from http import HTTPStatus
from socket import socket

from websockets.asyncio.server import ServerConnection
from websockets.frames import CloseCode
from websockets.http11 import Request, Response

from paseo_protocol.client.address import Address
from paseo_protocol.hosting.forwarding import Forwarder
from paseo_protocol.hosting.listener import Listener

KEY_HEADER = "X-Rambla-Key"


@contextmanager
def running_proxy(
    bound: socket, find_daemons: Callable[[], Sequence[Address]] | None, warn: Callable[[str], None]
) -> Iterator[str]:
    """Forwards each socket to the first of `find_daemons()` that answers. With None, it runs the demo.

    The proxy adds the daemon's password, so it serves only requests that have the key which this yields.
    """
    key = secrets.token_hex()
    started: Future[None] = Future()
    stopping: Future[None] = Future()

    async def admit(connection: ServerConnection, request: Request) -> Response | None:
        given = ",".join(request.headers.get_all(KEY_HEADER)).encode(errors="replace")
        if secrets.compare_digest(given, key.encode()):
            return None
        return connection.respond(HTTPStatus.FORBIDDEN, "Only the desktop app may connect\n")

    @cache  # A forwarder remembers what it has warned of.
    def forwarder_to(*daemons: Address) -> Forwarder:
        return Forwarder(daemons, warn)

    async def serve() -> None:
        async with AsyncExitStack() as stack:
            find = find_daemons or await _start_demo(stack)
            listener = Listener()
            await listener.start(
                lambda page: forwarder_to(*find()).serve(page),
                admit,
                sock=bound,
                select_subprotocol=lambda _, offered: next(iter(offered), None),
            )
            stack.push_async_callback(listener.stop, CloseCode.GOING_AWAY)
            started.set_result(None)
            await asyncio.wrap_future(stopping)

    with ThreadPoolExecutor(1) as thread:
        serving = thread.submit(asyncio.run, serve())
        try:
            wait([started, serving], return_when=FIRST_COMPLETED)
            if serving.done():
                serving.result()  # This raises what kept it from starting.
            yield key
        finally:
            stopping.set_result(None)


async def _start_demo(stack: AsyncExitStack) -> Callable[[], Sequence[Address]]:
    from paseo_protocol.standin.demo import demo_daemon

    demo = await stack.enter_async_context(demo_daemon())
    return lambda: [Address.parse(demo.address)]
