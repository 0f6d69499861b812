"""Runs `App` in a worker, on the browser's WebSocket and on tweetnacl. Only Pyodide can import it."""

from __future__ import annotations

import asyncio
import gc
import json
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import js
from pyodide.ffi import JsException, create_proxy, to_js

from paseo_protocol.app.app import App
from paseo_protocol.client.address import Address
from paseo_protocol.client.transport import Closed, Transport

_OPEN = 1
_NORMAL_CLOSURE = 1000


def start(emit: Callable[[str], None], new_box: Callable[[Any], Any]) -> Callable[[str], None]:
    """Starts the app, and returns the function that takes its commands. Both ways carry JSON text."""
    gc.freeze()  # All that was imported stays for good, so the collector need not search it.
    app = App(
        lambda updates: emit(json.dumps(updates)), transport=open_socket, box=partial(TweetBox, new_box)
    )
    return lambda command: app.handle(json.loads(command))


async def open_socket(address: Address, subprotocols: Sequence[str]) -> Transport:
    """Opens one of the browser's WebSockets, or raises OSError."""
    if address.unix_socket or address.headers:
        raise OSError(
            "a browser can use no Unix socket and no HTTP header; run `paseoctl app --host ADDRESS`"
        )
    try:
        socket = BrowserSocket(js.WebSocket.new(address.url, to_js(list(subprotocols))))
    except JsException as error:  # Its text can quote the subprotocol, which holds the password.
        is_mixed = error.name == "SecurityError"
        raise OSError(
            "a page on HTTPS can connect only with TLS" if is_mixed else "not a usable address"
        ) from None
    try:
        if not await socket.opened:
            # The browser hides the cause, and the HTTP status too.
            raise OSError(f"it did not answer, or does not accept pages from {js.location.origin}")
    except BaseException:
        await socket.close()
        raise
    return socket


class BrowserSocket:
    """The `Transport` on a browser's WebSocket."""

    def __init__(self, socket: Any) -> None:
        self._socket = socket
        self._frames: asyncio.Queue[str | bytes | Closed] = asyncio.Queue()
        self._closed: Closed | None = None
        self.opened: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        socket.binaryType = "arraybuffer"
        self._listeners = [create_proxy(each) for each in (self._on_open, self._on_message, self._on_close)]
        socket.onopen, socket.onmessage, socket.onclose = self._listeners

    async def send(self, frame: str | bytes) -> None:
        """Sends a frame. The browser would drop it silently once the socket is closing."""
        if self._socket.readyState != _OPEN:
            raise self._closed or Closed()
        self._socket.send(frame if isinstance(frame, str) else to_js(frame))

    async def receive(self) -> str | bytes:
        """Returns the next frame. Those that came before a close are still delivered."""
        frame = await self._frames.get()
        if isinstance(frame, Closed):
            self._frames.put_nowait(frame)
            raise frame
        return frame

    async def close(self) -> None:
        """Closes the socket, and does not wait for a peer that may be gone."""
        self._end(Closed(_NORMAL_CLOSURE, "Client closed"))
        self._socket.close(_NORMAL_CLOSURE, "Client closed")

    def _on_open(self, _: Any) -> None:
        if not self.opened.done():
            self.opened.set_result(True)

    def _on_message(self, event: Any) -> None:
        data = event.data
        self._frames.put_nowait(data if isinstance(data, str) else data.to_bytes())

    def _on_close(self, event: Any) -> None:
        self._end(Closed(event.code, event.reason))

    def _end(self, closed: Closed) -> None:
        if self._closed is not None:
            return
        self._closed = closed
        self._frames.put_nowait(closed)
        if not self.opened.done():
            self.opened.set_result(False)
        self._socket.onopen = self._socket.onmessage = self._socket.onclose = None
        for listener in self._listeners:
            asyncio.get_running_loop().call_soon(listener.destroy)  # One of them may be running now.


class TweetBox:
    """The `Box` on tweetnacl. `new_box` is the function of `web/src/engine/box.ts`."""

    def __init__(self, new_box: Callable[[Any], Any], peer_key: bytes) -> None:
        self._box = new_box(to_js(peer_key))
        if self._box is None:
            raise ValueError("not a usable public key")
        self.public_key: bytes = self._box.publicKey.to_bytes()

    def encrypt(self, message: bytes, nonce: bytes) -> bytes:
        """Returns the tag followed by the ciphertext."""
        return bytes(self._box.encrypt(to_js(message), to_js(nonce)).to_bytes())

    def decrypt(self, ciphertext: bytes, nonce: bytes) -> bytes | None:
        """Returns the message, or None if the tag does not match."""
        message = self._box.decrypt(to_js(ciphertext), to_js(nonce))
        return None if message is None else bytes(message.to_bytes())
