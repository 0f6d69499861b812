"""The default transport. It is the only module of the client that imports `websockets`."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from functools import cache
from ssl import SSLCertVerificationError, SSLContext, create_default_context
from typing import Any

from paseo_protocol.client.address import Address
from paseo_protocol.client.core.suspects import MESSAGE_TOO_BIG
from paseo_protocol.client.transport import Closed, HttpRefusal, Transport
from paseo_protocol.wire import MAX_FRAME_SIZE

try:
    from websockets.asyncio.client import ClientConnection, connect
    from websockets.asyncio.connection import Connection
    from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
    from websockets.typing import Subprotocol
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "the client's default transport needs websockets 15 or later: run `pip install 'websockets>=15'`, "
        "or give Client a `transport` of your own",
        name="websockets",
    ) from error

# At the debug level `websockets` logs headers and frames, and both hold credentials.
QUIET = logging.getLogger("paseo_protocol.client.socket")
QUIET.setLevel(logging.INFO)


class _Connect(connect):
    def process_redirect(self, exc: Exception) -> Exception | str:
        return exc  # Following one would hand the credentials to another host.


class _CountingConnection(ClientConnection):
    """Counts the bytes that have arrived since the last whole frame."""

    partial_bytes = 0

    def data_received(self, data: bytes) -> None:
        self.partial_bytes += len(data)
        super().data_received(data)

    def process_event(self, event: Any) -> None:
        if self.partial_bytes and getattr(event, "fin", True):
            self.partial_bytes = 0
        ClientConnection.process_event(self, event)


class WebSocket:
    """The `Transport` on a `websockets` connection."""

    def __init__(self, socket: Connection) -> None:
        self._socket = socket

    @property
    def partial_bytes(self) -> int:
        """How many bytes have arrived since the last whole frame."""
        return getattr(self._socket, "partial_bytes", 0)

    async def send(self, frame: str | bytes) -> None:
        """Sends a text or binary frame. Raises `Closed` once the socket has closed."""
        try:
            await self._socket.send(frame)
        except ConnectionClosed as error:
            raise _closed(error) from None

    async def receive(self) -> str | bytes:
        """Waits for the next frame and returns it. Raises `Closed` once the socket has closed."""
        try:
            return await self._socket.recv()
        except ConnectionClosed as error:
            raise _closed(error) from None

    async def close(self) -> None:
        """Sends a close frame, and then cuts the connection whether or not the peer has answered."""
        try:
            await self._socket.close(reason="Client closed")
        finally:
            self._socket.transport.abort()


async def open_websocket(
    address: Address, subprotocols: Sequence[str], ssl: SSLContext | None = None
) -> Transport:
    """Opens the default transport to a daemon, or raises OSError."""
    return WebSocket(await dial(address, subprotocols, ssl))


async def dial(
    address: Address,
    subprotocols: Sequence[str],
    ssl: SSLContext | None = None,
    headers: Sequence[tuple[str, str]] = (),
) -> ClientConnection:
    """Opens a `websockets` connection that uses no proxy and follows no redirect, or raises OSError."""
    more: dict[str, Any] = {"unix": True, "path": address.unix_socket} if address.unix_socket else {}
    if address.tls:
        more["ssl"] = ssl or default_ssl_context()
    try:
        return await _Connect(
            address.url,
            subprotocols=list(map(Subprotocol, subprotocols)) or None,
            additional_headers=[*address.headers, *headers],
            compression=None,
            proxy=None,
            open_timeout=None,
            ping_interval=None,
            close_timeout=1,
            max_size=MAX_FRAME_SIZE,
            logger=QUIET,
            create_connection=_CountingConnection,
            **more,
        )
    except InvalidStatus as error:
        raise HttpRefusal(error.response.status_code) from None
    except SSLCertVerificationError:  # It is a ValueError too.
        raise
    except (WebSocketException, EOFError, ValueError):  # Their texts can quote the subprotocol.
        raise OSError("it did not answer as a WebSocket server") from None


@cache
def default_ssl_context() -> SSLContext:
    """Returns the system's TLS settings. They are cached because loading them reads files."""
    return create_default_context()


def _closed(error: ConnectionClosed) -> Closed:
    if error.sent and error.sent.code == MESSAGE_TOO_BIG and not error.rcvd_then_sent:
        return Closed(MESSAGE_TOO_BIG, f"a frame was larger than {MAX_FRAME_SIZE // 2**20} MiB")
    return Closed(error.rcvd.code, error.rcvd.reason) if error.rcvd else Closed()
