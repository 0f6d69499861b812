"""Lists a workspace's terminals, and carries the output and input of those on screen."""

from __future__ import annotations

from base64 import b64encode
from functools import partial

from paseo_protocol import messages as m
from paseo_protocol.app.connection import HostConnection
from paseo_protocol.app.shapes import read
from paseo_protocol.app.updates import Updates
from paseo_protocol.client.core.errors import RequestFailed
from paseo_protocol.wire import TerminalOutputFrame, TerminalRestoreFrame, TerminalSnapshotFrame


class Terminals:
    """Lists, follows and types into the terminals of one host."""

    def __init__(self, updates: Updates, host_id: str, connection: HostConnection) -> None:
        self._updates = updates
        self._host_id = host_id
        self._connection = connection
        self._sizes: dict[str, m.TerminalSize] = {}

    def list(self, workspace_id: str) -> None:
        """Sends the view this workspace's terminals now and after each change."""
        self._connection.keep_job("terminals", partial(self._follow_list, workspace_id))

    def open(self, terminal_id: str, rows: int, columns: int) -> None:
        """Sends the view a terminal's screen and then its output, anew after each reconnect."""
        self._sizes[terminal_id] = m.TerminalSize(rows=rows, cols=columns)
        self._connection.keep_job(("terminal", terminal_id), partial(self._follow_output, terminal_id))

    def close(self, terminal_id: str) -> None:
        """Stops following a terminal. Its program goes on."""
        self._connection.end_job(("terminal", terminal_id))
        self._sizes.pop(terminal_id, None)

    def type(self, terminal_id: str, text: str) -> None:
        """Sends keys. Between connections it fails, since keys that came late could do harm."""
        keys = m.TerminalTextInput(type="input", data=text)
        self._connection.client.post(m.TerminalInput(terminal_id=terminal_id, message=keys))

    def resize(self, terminal_id: str, rows: int, columns: int) -> None:
        """Sets a terminal's size, now or with the next connection."""
        self._sizes[terminal_id] = m.TerminalSize(rows=rows, cols=columns)
        if self._connection.client.is_connected:
            size = m.TerminalResizeInput(type="resize", rows=rows, cols=columns)
            self._connection.client.post(m.TerminalInput(terminal_id=terminal_id, message=size))

    def _ask_for_size(self, terminal_id: str) -> m.TerminalRestoreOptions | None:
        """Returns the options that get a screen of the view's size. An older daemon is resized instead."""
        size = self._sizes[terminal_id]
        # COMPAT(terminalRestore): added in v0.1.81, remove after 2027-06-25 once daemon floor >= v0.1.81.
        if not self._connection.client.daemon.supports("terminal-restore-modes"):
            self.resize(terminal_id, int(size.rows), int(size.cols))
            return None
        return m.TerminalRestoreOptions(mode="full-snapshot", size=size)

    async def _follow_list(self, workspace_id: str) -> None:
        client = self._connection.client
        folder = await client.folder_of(workspace_id)
        async with client.subscribe(
            m.SubscribeTerminalsRequest(cwd=folder, workspace_id=workspace_id)
        ) as lists:
            async for message in lists:
                if isinstance(message, m.TerminalsChanged):
                    terminals = [
                        {"id": each.id, "name": read(each, "title", read(each, "name", "Terminal"))}
                        for each in message.payload.terminals
                        if read(each, "id") and read(each, "workspace_id", workspace_id) == workspace_id
                    ]
                    self._updates.add(
                        "terminals", host=self._host_id, workspace=workspace_id, terminals=terminals
                    )

    async def _follow_output(self, terminal_id: str) -> None:
        def send(data: bytes, *, reset: bool = False, exited: bool = False) -> None:
            text = b64encode(data).decode()
            self._updates.add(
                "terminal", host=self._host_id, terminal=terminal_id, data=text, reset=reset, exited=exited
            )

        try:
            async with self._connection.client.terminal(
                terminal_id, self._ask_for_size(terminal_id)
            ) as stream:
                async for item in stream:
                    if isinstance(item, TerminalOutputFrame):
                        send(item.data)
                    elif isinstance(item, TerminalRestoreFrame):
                        send(item.data, reset=True)
                    elif isinstance(item, TerminalSnapshotFrame):
                        send(_redrawn(item.snapshot), reset=True)
                    elif isinstance(item, m.TerminalStreamExit):
                        send(b"", exited=True)
        except RequestFailed:  # It ended while nobody was listening, as it does when the daemon restarts.
            send(b"", exited=True)


def _redrawn(snapshot: m.TerminalSnapshot) -> bytes:
    """Returns the text and cursor of a grid of cells, which a daemon may send in place of a redraw."""
    lines = ("".join(cell.char for cell in row).rstrip() for row in [*snapshot.scrollback, *snapshot.grid])
    cursor = f"\x1b[{int(snapshot.cursor.row) + 1};{int(snapshot.cursor.col) + 1}H"
    return ("\r\n".join(lines) + cursor).encode(errors="replace")
