"""Defines `SyncClient`. Its types are in `sync.pyi`, which `tools/generate_sync_types.py` writes."""

from __future__ import annotations

from collections import deque
from functools import wraps
from typing import Any, Self

from paseo_protocol.client.bridge import Bridge
from paseo_protocol.client.client import Client
from paseo_protocol.client.proxies import Proxy


class SyncClient(Proxy):
    """Offers everything that `Client` does, with the same arguments, but without `await`.

    Enter it with `with`, or call `open` and `close`. It runs the client in a thread of its own, so it also
    works where an event loop is already running, and several threads may share it.
    """

    @wraps(Client.__init__, assigned=())
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(Client(*args, **options), Bridge(), deque())
        self._is_opened = False

    def open(self) -> Self:
        """Connects, and returns the client. Use it where a `with` block does not fit, as in a notebook."""
        if self._is_opened:
            raise RuntimeError("a client connects once; make another")
        self._is_opened = True
        try:
            super().__enter__()
        except BaseException:
            self._bridge.stop()
            raise
        return self

    def close(self) -> None:
        """Disconnects, and ends the client's thread. Calls in other threads then raise `Disconnected`."""
        try:
            super().__exit__(None, None, None)
        finally:
            self._bridge.stop()

    def __enter__(self) -> Self:
        return self.open()

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<SyncClient of {self._target.address}>"
