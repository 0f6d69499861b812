"""Prints a timeline's rows and events as text. `json_lines` does the same in JSON."""

from __future__ import annotations

import sys

import typer

from paseo_protocol import messages as m
from paseo_protocol.cli.ctl import lines
from paseo_protocol.cli.ctl.lines import Line
from paseo_protocol.cli.ctl.screen import escape_controls
from paseo_protocol.cli.ctl.settings import Settings
from paseo_protocol.cli.ctl.transcript import Piece
from paseo_protocol.report.wording import printable
from paseo_protocol.wire import TextChunks


class Printer:
    """Writes lines to standard output, and leaves the last one open so that streamed text can continue it."""

    def __init__(self, settings: Settings) -> None:
        self._coloured = settings.colours(sys.stdout)
        self._chunks = TextChunks()
        self._source: object | None = None
        self._is_open = False

    def show(self, piece: Piece) -> None:
        """Prints a row that is new, has grown or has changed."""
        self.write(piece.line, piece.source)
        if piece.source is None:
            self.end_line()

    def skip(self, piece: Piece) -> None:
        """Does nothing: if a row that was left out grows, only its new text is printed."""

    def request(self, request: m.PermissionRequest) -> None:
        """Prints a permission request."""
        self._whole(lines.permission_request(request))

    def resolution(self, event: m.PermissionResolvedEvent) -> None:
        """Prints the answer to a permission request."""
        self._whole(lines.permission_decision(event.resolution))

    def attention(self, event: m.AttentionRequiredEvent) -> None:
        """Prints that the agent wants attention."""
        self._whole(Line(f"[Attention Required: {event.reason}]"))

    def write(self, line: Line, source: object | None = None) -> None:
        """Starts a new line, or continues the open one if that was written for the same `source`."""
        if source is None or source is not self._source:
            self.end_line()
            if tag := printable(line.tag):
                self._put(typer.style(tag, fg="cyan") if self._coloured else tag)
        self._source = source
        self._put(escape_controls(self._chunks.feed(line.text)))

    def end_line(self) -> None:
        """Ends the open line, if there is one, and flushes the output."""
        self._put(self._chunks.flush())
        self._put("\n" if self._is_open else "")
        self._source = None
        sys.stdout.flush()

    def _whole(self, line: Line) -> None:
        self.write(line)
        self.end_line()

    def _put(self, text: str) -> None:
        if text:
            sys.stdout.write(text)
            self._is_open = not text.endswith("\n")
