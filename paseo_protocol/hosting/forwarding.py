"""Carries a page's socket to a daemon, and supplies the credentials, so that the page never holds them."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Callable, Sequence
from contextlib import suppress

from websockets.asyncio.server import ServerConnection
from websockets.frames import EXTERNAL_CLOSE_CODES, CloseCode

from paseo_protocol.client.address import Address
from paseo_protocol.client.core.errors import PaseoError, WrongKey
from paseo_protocol.client.core.handshake import Identity
from paseo_protocol.client.relay import RelayedTransport, default_box, open_relayed
from paseo_protocol.client.transport import Closed, Transport
from paseo_protocol.client.websocket import WebSocket, open_websocket

_CONNECT_TIMEOUT = 8
_LONGEST_REASON = 123
"""The bytes that a close frame has room for."""
_FIRST_LIBRARY_CODE = 3000


class Forwarder:
    """Connects each page to the first of `daemons` that answers. `warn` gets each new reason why none did."""

    def __init__(self, daemons: Sequence[Address], warn: Callable[[str], None]) -> None:
        self._daemons = daemons
        self._warn = warn
        self._last_problem: str | None = None

    async def serve(self, page: ServerConnection) -> None:
        """Passes frames on in both directions until one side closes, and then closes the other."""
        try:
            address, daemon = await self._connect(page.subprotocol)
        except ConnectionError as error:
            # A browser hides the status of a refused upgrade from the page, but shows it a close reason.
            await self._report_and_close(page, str(error))
            return
        pumps = [
            asyncio.create_task(_to_daemon(WebSocket(page), daemon, address.password)),
            asyncio.create_task(self._to_page(daemon, page, address)),
        ]
        try:
            await asyncio.wait(pumps, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for pump in pumps:
                pump.cancel()
            await asyncio.gather(*pumps, return_exceptions=True)
            await daemon.close()

    async def _connect(self, subprotocol: str | None) -> tuple[Address, Transport]:
        problems = []
        for address in self._daemons:
            deadline = asyncio.get_running_loop().time() + _CONNECT_TIMEOUT
            # A page that brings a password is trying to correct ours.
            offered = [subprotocol] if subprotocol else Identity("", password=address.password).subprotocols
            try:
                if address.pairing:
                    return address, await open_relayed(address, open_websocket, default_box(), deadline)
                async with asyncio.timeout_at(deadline):
                    return address, await open_websocket(address, offered)
            except PaseoError as error:
                problems.append(address.hidden(str(error)))
            except OSError as error:
                cause = "it is not running" if isinstance(error, ConnectionRefusedError) else str(error)
                problems.append(
                    address.hidden(f"cannot reach {address}: {cause or 'it did not answer in time'}")
                )
        raise ConnectionError(problems[0])

    async def _to_page(self, daemon: Transport, page: ServerConnection, address: Address) -> None:
        to_page = WebSocket(page)
        while True:
            try:
                frame = await daemon.receive()
            except PaseoError as error:
                return await self._report_and_close(page, address.hidden(str(error)))
            except Closed as closed:
                if isinstance(daemon, RelayedTransport) and daemon.channel.was_refused(closed.code):
                    return await self._report_and_close(page, str(WrongKey(str(address))))
                return await _close(page, closed.code, address.hidden(closed.reason))
            self._last_problem = None
            await to_page.send(frame)

    async def _report_and_close(self, page: ServerConnection, problem: str) -> None:
        if problem != self._last_problem:  # The page tries again every few seconds.
            self._warn(problem)
        self._last_problem = problem
        await _close(page, CloseCode.TRY_AGAIN_LATER, problem)


async def _to_daemon(page: Transport, daemon: Transport, password: str | None) -> None:
    frame = _with_password(await page.receive(), password)
    while True:
        with suppress(Closed):  # The other direction still has the daemon's last frames to deliver.
            await daemon.send(frame)
        frame = await page.receive()


def _with_password(first_frame: str | bytes, password: str | None) -> str | bytes:
    """Adds the password to a hello that has none. In any other message, the daemon might send it back."""
    with suppress(ValueError, RecursionError):
        match json.loads(first_frame):
            case {"type": "hello", **fields} if password and "auth" not in fields:
                return json.dumps(
                    {"type": "hello", **fields, "auth": {"kind": "password", "password": password}}
                )
    return first_frame


async def _close(page: ServerConnection, code: int, reason: str) -> None:
    if code in EXTERNAL_CLOSE_CODES or code >= _FIRST_LIBRARY_CODE:
        await page.close(code, reason.encode(errors="replace")[:_LONGEST_REASON].decode(errors="ignore"))
    else:
        page.transport.close()  # The code says that the daemon gave none.
