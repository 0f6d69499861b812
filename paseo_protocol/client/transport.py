"""Says what the client needs of a WebSocket, so that a program can supply its own."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from typing import Protocol

from paseo_protocol.client.address import Address

NO_CLOSE_FRAME = 1006


class Closed(Exception):  # noqa: N818
    """Raised by a transport whose socket has closed. `code` and `reason` are those of the close frame."""

    def __init__(self, code: int = NO_CLOSE_FRAME, reason: str = "") -> None:
        super().__init__(f"{reason or 'the connection was lost'} ({code})")
        self.code = code
        self.reason = reason


class HttpRefusal(OSError):  # noqa: N818
    """Raised when the server answers the WebSocket handshake with an HTTP status instead of accepting it."""

    def __init__(self, status: int) -> None:
        super().__init__(f"it answered HTTP {status}")
        self.status = status


class Transport(Protocol):
    """An open WebSocket. Implement this to run the client on another WebSocket library.

    A transport may also have an attribute `partial_bytes`: how many bytes have arrived since the last whole
    frame. While that number changes, the client does not take a slow connection for a dead one.
    """

    async def send(self, frame: str | bytes) -> None:
        """Sends a text or binary frame. Raises `Closed` once the socket has closed."""

    async def receive(self) -> str | bytes:
        """Waits for the next frame and returns it. Raises `Closed` once the socket has closed."""

    async def close(self) -> None:
        """Closes the socket. It is also called if the socket has already closed."""


Opener = Callable[[Address, Sequence[str]], Awaitable[Transport]]
"""A function that opens a WebSocket to an address and offers the given subprotocols, or raises OSError.

It connects to `address.url`, and adds `address.headers` to its request. For a pairing link, that is the URL
of the relay, and the client encrypts each frame before the transport sees it.
"""
