"""The stand-in's terminals. Each edits a line, runs it in a pretend shell, and streams what is printed."""

from __future__ import annotations

import codecs
import re
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from paseo_protocol import messages as m
from paseo_protocol.standin.disk import is_within
from paseo_protocol.standin.shell import CLEAR, PROMPT, Shell
from paseo_protocol.standin.subscriptions import Subscription
from paseo_protocol.wire import TerminalOutputFrame

if TYPE_CHECKING:
    from paseo_protocol.standin.daemon import StandIn

_ESCAPE_SEQUENCE = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|O.)")
_KEPT_LINES = 1000
_LARGEST_SIDE = 1000


class Terminal:
    """A terminal. Its screen is a list of lines, of which only the last can be edited."""

    def __init__(self, daemon: StandIn, cwd: str, workspace_id: str | None, name: str) -> None:
        self.daemon = daemon
        self.id, self.cwd, self.workspace_id, self.name = str(uuid4()), cwd, workspace_id, name
        self.title: str | None = None
        self.shell = Shell(daemon.disk, cwd)
        self.viewers: dict[Subscription, int] = {}
        """Maps each subscription to the slot in which its frames are sent."""
        self._lines, self._typed = [PROMPT], ""
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    @property
    def summary(self) -> dict[str, Any]:
        """The fields that every description of a terminal has."""
        return {
            "id": self.id,
            "name": self.name,
            "workspace_id": self.workspace_id,
            "title": self.title,
            "activity": None,
        }

    def type(self, keys: str | bytes) -> None:
        """Takes keystrokes. It knows Enter, Backspace, Ctrl-C and Ctrl-D, and ignores other control keys."""
        text = keys if isinstance(keys, str) else self._decoder.decode(keys)
        pressed = _ESCAPE_SEQUENCE.sub("", text).replace("\r\n", "\r")
        printed = [self._press(key) for key in pressed if not self.shell.has_exited]
        if output := "".join(printed).replace("\n", "\r\n").encode(errors="replace"):
            for held, slot in self._active_viewers().items():
                held.sockets[0].send_binary(TerminalOutputFrame(slot, output))
        if self.shell.has_exited:
            self.kill()

    def resize(self, rows: float, cols: float) -> None:
        """Sets the size of the screen, within bounds that keep a snapshot small enough to send."""
        self.shell.rows, self.shell.cols = (int(min(max(side, 1), _LARGEST_SIDE)) for side in (rows, cols))

    def kill(self) -> None:
        """Ends the terminal and its streams."""
        del self.daemon.terminals[self.id]
        for held in self._active_viewers():
            held.publish(m.TerminalStreamExit(payload=m.TerminalStreamExitPayload(terminal_id=self.id)))
            held.release()
        self.announce()

    def announce(self) -> None:
        """Sends a new list to each subscriber whose list has or had this terminal."""
        for held in self.daemon.subscriptions("terminal_list"):
            if self.is_listed(held.request.cwd, held.request.workspace_id):
                held.publish(terminal_list(held))

    def is_listed(self, cwd: str | None, workspace_id: str | None) -> bool:
        """True if it belongs in the list of this directory and workspace. None stands for any."""
        return (cwd is None or is_within(self.cwd, cwd)) and workspace_id in (None, self.workspace_id)

    def rows(self) -> list[str]:
        """Returns the scrollback and then the screen, wrapped to its width, without the blank rows below."""
        cols = self.shell.cols
        return [line[at : at + cols] for line in self._lines for at in range(0, len(line) or 1, cols)]

    def snapshot(self, *, says_what_wraps: bool) -> m.TerminalSnapshot:
        """Returns the screen as a grid of cells."""
        height, cols, rows = self.shell.rows, self.shell.cols, self.rows()
        wraps = [at + cols < len(line) for line in self._lines for at in range(0, len(line) or 1, cols)]
        blank = max(0, height - len(rows))
        cell = {char: m.TerminalCell(char=char) for char in {" ", *"".join(rows)}}
        cells = [[cell[char] for char in row.ljust(cols)] for row in rows + [""] * blank]
        wraps += [False] * blank
        return m.TerminalSnapshot(
            rows=height,
            cols=cols,
            grid=cells[-height:],
            scrollback=cells[:-height],
            cursor=m.TerminalCursor(row=height - blank - 1, col=len(rows[-1])),
            title=self.title,
            grid_wrapped=wraps[-height:] if says_what_wraps else None,
            scrollback_wrapped=wraps[:-height] if says_what_wraps else None,
        )

    def redraw(self) -> bytes:
        """Returns the output that makes another terminal show the same."""
        return (CLEAR + "\r\n".join(self._lines)).encode(errors="replace")

    def _press(self, key: str) -> str:
        if key in "\r\n":
            line, self._typed = self._typed, ""
            output = self.shell.run(line)
            return self._print("\n" + output + ("" if self.shell.has_exited else PROMPT))
        if key in "\b\x7f" and self._typed:
            self._typed, self._lines[-1] = self._typed[:-1], self._lines[-1][:-1]
            return "\b \b"
        if key == "\x03":
            self._typed = ""
            return self._print(f"^C\n{PROMPT}")
        if key == "\x04" and not self._typed:
            self.shell.has_exited = True
        if not key.isprintable():
            return ""
        self._typed += key
        return self._print(key)

    def _print(self, text: str) -> str:
        _, cleared, shown = text.rpartition(CLEAR)
        if cleared:
            self._lines = [""]
        self._lines[-1:] = (self._lines[-1] + shown).split("\n")
        del self._lines[:-_KEPT_LINES]
        return text

    def _active_viewers(self) -> dict[Subscription, int]:
        self.viewers = {held: slot for held, slot in self.viewers.items() if held.active}
        return self.viewers


def terminal_list(held: Subscription, request_id: str | None = None) -> m.TerminalsChanged:
    """Builds the list that a subscription follows. Only an owned socket is told the workspace."""
    request, socket = held.request, held.sockets[0]
    listed = (
        each for each in socket.daemon.terminals.values() if each.is_listed(request.cwd, request.workspace_id)
    )
    payload = m.TerminalsChangedPayload(
        request_id=request_id,
        cwd=request.cwd,
        workspace_id=request.workspace_id if socket.owned else None,
        terminals=[m.TerminalSummary(**each.summary) for each in listed],
    )
    return m.TerminalsChanged(payload=payload)
