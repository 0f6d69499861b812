"""The address at which a stand-in listens. It stays reserved while the stand-in is down for a restart."""

from __future__ import annotations

import asyncio
import os
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from paseo_protocol.client.address import Address
from paseo_protocol.hosting.listener import Listener, host_and_port

_UNIX = "unix://"


class Endpoint:
    """A bound socket that either accepts connections or refuses them.

    Its state changes without waiting, so that a test can restart a stand-in with a plain call.
    """

    def __init__(self, listen: str, serve: Callable[[Listener, socket.socket], Awaitable[object]]) -> None:
        self._target = _parse(listen)
        self._serve = serve
        self._wants_connections = False
        self._starting: asyncio.Task[None] | None = None
        self.listener = Listener()

    @property
    def address(self) -> str:
        """`HOST:PORT` or `unix://PATH`. With port 0, the port is known once the endpoint is open."""
        target = self._target
        return f"{_UNIX}{target}" if isinstance(target, Path) else str(Address(*target))

    async def open(self) -> None:
        """Binds the address, and returns when connections are served."""
        self._bind()
        await self.accept()

    async def close(self) -> None:
        """Ends every connection as a daemon that shuts down does, and gives the address up."""
        if self._starting:
            await self._starting
        self._starting = None
        self.listener.stop_accepting()
        self._unbind()
        await self.listener.stop(code=None)  # A real daemon sends no close code.

    def accept(self) -> asyncio.Task[None]:
        """Accepts connections from now on. They queue until the returned task has started the server."""
        self._wants_connections = True
        if self._starting is None:
            self._socket.listen()
            self._starting = asyncio.create_task(self._start_server())
        return self._starting

    def refuse(self) -> None:
        """Refuses new connections. The address is bound again at once, so that no other program takes it."""
        self._wants_connections = False
        if self._starting and self._starting.done():
            self._stop_server()

    async def _start_server(self) -> None:
        await self._serve(self.listener, self._socket)
        if not self._wants_connections:
            self._stop_server()

    def _stop_server(self) -> None:
        self._starting = None
        self.listener.stop_accepting()
        self._unbind()
        self._bind()

    def _bind(self) -> None:
        target = self._target
        if isinstance(target, Path):
            self._socket = _bound(socket.AF_UNIX, str(target))
            self._socket_file = target.lstat()
        else:
            found = socket.getaddrinfo(*target, type=socket.SOCK_STREAM)
            family, *_, place = min(found, key=lambda each: each[0] != socket.AF_INET)
            self._socket = _bound(family, place)
            self._target = self._socket.getsockname()[:2]

    def _unbind(self) -> None:
        self._socket.close()
        if isinstance(self._target, Path):
            with suppress(FileNotFoundError):
                if os.path.samestat(self._target.lstat(), self._socket_file):  # It may have been replaced.
                    self._target.unlink()


def _bound(family: int, place: str | tuple[object, ...]) -> socket.socket:
    # Unless the protocol is named, asyncio leaves Nagle's algorithm on, which holds frames back for 40 ms.
    bound = socket.socket(family, proto=0 if isinstance(place, str) else socket.IPPROTO_TCP)
    try:
        if os.name == "posix":  # On Windows, this option would let two servers share the port.
            bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        bound.bind(place)
    except OSError:
        bound.close()
        raise
    return bound


def _parse(listen: str) -> Path | tuple[str, int]:
    """Reads the `listen` option: the path of a Unix socket, or a host and a port."""
    path = listen.removeprefix(_UNIX)
    if "/" not in listen:
        if target := host_and_port(listen):
            return target
    elif "://" not in path:
        with suppress(RuntimeError):  # It names the home of a user who does not exist.
            return Path(path).expanduser().absolute()
    raise ValueError(f"{listen!r} is not HOST:PORT, a port or the path of a Unix socket")
