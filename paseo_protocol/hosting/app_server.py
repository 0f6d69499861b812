"""The server of `paseoctl app`. It serves the built app, and forwards the socket at `/ws` to a daemon."""

from __future__ import annotations

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus
from pathlib import Path
from socket import socket

from websockets.asyncio.server import ServerConnection
from websockets.frames import CloseCode
from websockets.http11 import Request, Response

from paseo_protocol.hosting.forwarding import Forwarder
from paseo_protocol.hosting.listener import Listener, asks_for_socket, is_local_or_literal
from paseo_protocol.hosting.webui import WebUi

_POLICY_IN_PAGE = re.compile(r'"Content-Security-Policy"\s+content="([^"]+)"')


@asynccontextmanager
async def serving_app(folder: Path, bound: socket, forwarder: Forwarder, label: str) -> AsyncIterator[None]:
    """Serves the app in `folder` on a bound socket until the block ends. `label` names the daemon."""
    files = WebUi(folder, label, tls=False)
    # As a header, the page's policy also covers its workers, and can forbid frames.
    policy = _POLICY_IN_PAGE.findall((folder / "index.html").read_text("utf-8"))
    headers = {
        "Content-Security-Policy": "; ".join([*policy, "frame-ancestors 'none'"]),
        "Cross-Origin-Resource-Policy": "same-origin",
        "X-Content-Type-Options": "nosniff",
    }

    async def answer(connection: ServerConnection, request: Request) -> Response | None:
        host = ", ".join(request.headers.get_all("Host"))
        if not is_local_or_literal(host):
            return connection.respond(HTTPStatus.FORBIDDEN, "Host not allowed\n")
        if not asks_for_socket(request):
            response = await files.respond(request) or connection.respond(HTTPStatus.NOT_FOUND, "Not found\n")
            response.headers.update(headers)
            return response
        if request.path.partition("?")[0] != "/ws":
            return connection.respond(HTTPStatus.BAD_REQUEST, "The socket is at /ws\n")
        # The daemon sees no Origin, and the socket comes with its password. So only our own page may use it.
        if any(origin.lower() != f"http://{host.lower()}" for origin in request.headers.get_all("Origin")):
            return connection.respond(HTTPStatus.FORBIDDEN, "Origin not allowed\n")
        return None

    listener = Listener()
    await listener.start(
        forwarder.serve,
        answer,
        sock=bound,
        # A browser gives up unless one of its subprotocols is chosen.
        select_subprotocol=lambda _, offered: next(iter(offered), None),
    )
    try:
        yield
    finally:
        await listener.stop(CloseCode.GOING_AWAY)
