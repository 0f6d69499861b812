"""Creates, lists, types into, reads and kills terminals, as `client.terminals`."""

from __future__ import annotations

from collections.abc import Sequence

from paseo_protocol import messages as m
from paseo_protocol.client.resources.common import Resource, StrPath, not_found, on_daemon, present


class Terminals(Resource):
    """Manages the terminals of workspaces. `Client.terminal` streams the output of one."""

    async def list(
        self, cwd: StrPath | None = None, *, workspace_id: str | None = None
    ) -> Sequence[m.TerminalListEntry]:
        """Returns all terminals, or those of a directory or a workspace."""
        request = m.ListTerminalsRequest(
            cwd=None if cwd is None else on_daemon(cwd), workspace_id=workspace_id
        )
        terminals = (await self._client.request(request, resend=True)).payload.terminals
        # A daemon ignores the workspace unless it is also given a directory.
        return [terminal for terminal in terminals if workspace_id in (None, terminal.workspace_id)]

    async def get(self, terminal_id: str) -> m.TerminalListEntry:
        """Returns the terminal with this id. One whose program has ended is not found."""
        for terminal in await self.list():
            if getattr(terminal, "id", None) == terminal_id:
                return terminal
        raise not_found("list_terminals_request", f"terminal {terminal_id}")

    async def create(
        self,
        cwd: StrPath | None = None,
        *,
        workspace_id: str | None = None,
        name: str | None = None,
        command: Sequence[str] = (),
        size: tuple[int, int] | None = None,
    ) -> m.TerminalInfo:
        """Starts a shell, or the program and arguments in `command`. `size` is in rows and columns.

        Give a directory, a workspace or both. A directory that has no workspace gets one.
        """
        if isinstance(command, str):
            raise TypeError("`command` is a list of a program and its arguments, not a line for a shell")
        if size is not None:
            # COMPAT(terminalSize): added in v0.1.107, remove after 2027-06-25 once daemon floor >= v0.1.107.
            await self._require("0.1.107", "choosing a new terminal's size")
        if workspace_id is not None:
            workspace = await self._client.workspaces.get(workspace_id)
        elif cwd is not None:
            workspace = await self._client.workspaces.open(cwd)
        else:
            raise ValueError("a terminal needs `cwd` or `workspace_id`")
        if cwd is None:
            cwd = present(workspace.workspace_directory, "fetch_workspaces_request", "directory")
        request = m.CreateTerminalRequest(
            cwd=on_daemon(cwd),
            workspace_id=workspace.id,
            name=name,
            command=command[0] if command else None,
            args=[*command[1:]] or None,
            size=None if size is None else m.TerminalSize(rows=size[0], cols=size[1]),
        )
        return present((await self._client.request(request)).payload.terminal, request.type, "terminal")

    async def write(self, terminal_id: str, text: str) -> None:
        """Types text into a terminal, and returns once the daemon has it. A carriage return is Enter."""
        await self.get(terminal_id)
        keys = m.TerminalTextInput(type="input", data=text)
        self._client.post(m.TerminalInput(terminal_id=terminal_id, message=keys))
        await self._client.request(m.Ping())  # Input has no reply of its own.

    async def capture(
        self, terminal_id: str, start: int | None = None, end: int | None = None, *, ansi: bool = False
    ) -> m.CaptureTerminalResponsePayload:
        """Returns a terminal's `lines` from `start` to `end` inclusive, and its number of `total_lines`.

        Lines count from 0 at the top of the scrollback, or from the end if negative.
        """
        request = m.CaptureTerminalRequest(terminal_id=terminal_id, start=start, end=end, strip_ansi=not ansi)
        captured = (await self._client.request(request, resend=True)).payload
        if captured.total_lines == 0:  # That is also the reply for a terminal that does not exist.
            await self.get(terminal_id)
        return captured

    async def rename(self, terminal_id: str, title: str) -> None:
        """Sets the title that apps show for a terminal."""
        await self._client.request(m.TerminalRenameRequest(terminal_id=terminal_id, title=title), resend=True)

    async def kill(self, terminal_id: str) -> None:
        """Ends a terminal and its program."""
        await self.get(terminal_id)
        await self._client.request(m.KillTerminalRequest(terminal_id=terminal_id), resend=True)
