"""Reads a terminal's output, and sends it input and resizes."""

from __future__ import annotations

from typing import TypeAlias

from paseo_protocol import messages as m
from paseo_protocol.base import Unknown
from paseo_protocol.client.core.errors import Disconnected
from paseo_protocol.client.streams import Subscription
from paseo_protocol.wire import (
    TerminalInputFrame,
    TerminalOutputFrame,
    TerminalResizeFrame,
    TerminalRestoreFrame,
    TerminalSnapshotFrame,
)

TerminalItem: TypeAlias = (
    m.SubscribeTerminalResponse
    | TerminalSnapshotFrame
    | TerminalRestoreFrame
    | TerminalOutputFrame
    | m.TerminalStreamExit
    | Unknown
)
"""What a terminal's stream yields. `Unknown` is a message that a newer daemon added."""


class Terminal(Subscription[TerminalItem]):
    """The stream of one terminal, as returned by `Client.terminal`.

    After each connect it yields the acknowledgement, then the screen as a snapshot or restore frame, and then
    output frames. Daemons after 0.14 send no snapshot, whatever was asked for.
    """

    def write(self, data: bytes) -> None:
        """Sends input to the terminal. Raises `Disconnected` while the stream is not open."""
        self._session.post(TerminalInputFrame(self._slot, data))

    def resize(self, rows: int, cols: int) -> None:
        """Sets the terminal's size in characters. Raises `Disconnected` while the stream is not open."""
        self._session.post(TerminalResizeFrame(self._slot, m.TerminalResize(rows=rows, cols=cols)))

    @property
    def _slot(self) -> int:
        if self._listener.slot is None or self._is_over:
            raise Disconnected("the terminal's stream is not open")
        return self._listener.slot
