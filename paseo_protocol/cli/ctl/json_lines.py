"""Prints a timeline as one JSON object a line, for `logs --json`.

A line is never taken back, so a row that changes gets another line with the same `row` number. Its `change`
is `append` if the item's text continues the row's, and `replace` if the item takes the place of the row's.
"""

from __future__ import annotations

import json
import sys
from dataclasses import dataclass, field

from paseo_protocol import messages as m
from paseo_protocol.cli.ctl.lines import Line, as_log
from paseo_protocol.cli.ctl.screen import escape_controls
from paseo_protocol.cli.ctl.transcript import Piece
from paseo_protocol.wire import TextChunks


def appearance(item: m.TimelineItem) -> Line:
    """Reduces an item to what must change for it to be printed again.

    That is all of it, except for the ids of a prompt, which a daemon's restart changes.
    """
    return as_log(item) if isinstance(item, m.UserMessageItem) else Line("", repr(item))


@dataclass
class _Row:
    number: int | None = None
    """None until the row is first printed."""
    withheld: str = ""
    """The text that `--tail` or `--since` left out. It is printed after all if the row grows."""
    chunks: TextChunks = field(default_factory=TextChunks)


class JsonPrinter:
    """Has the methods of `Printer`, and writes JSON in place of text."""

    def __init__(self) -> None:
        self._rows: dict[object, _Row] = {}
        self._count = 0

    def show(self, piece: Piece) -> None:
        """Prints a row that is new, has grown or has changed."""
        row = self._rows.setdefault(piece.new.message, _Row())
        item, change = piece.item.model_dump(mode="json"), "replace"
        if piece.new.starts_over:
            row.withheld, row.chunks = "", TextChunks()
        elif piece.new.text is not None:
            change = "append"
        if piece.new.text is not None:
            item["text"], row.withheld = row.chunks.feed(row.withheld + piece.new.text), ""
        if row.number is None:
            self._count += 1
            row.number, change = self._count, "new"
        _put({"row": row.number, "change": change, "timestamp": piece.timestamp, "item": item})

    def skip(self, piece: Piece) -> None:
        """Notes a row of the history that is not printed."""
        self._rows.setdefault(piece.new.message, _Row()).withheld += piece.new.text or ""

    def request(self, request: m.PermissionRequest) -> None:
        """Prints a permission request."""
        _put({"requestId": request.id, "request": request.model_dump(mode="json")})

    def resolution(self, event: m.PermissionResolvedEvent) -> None:
        """Prints the answer to a permission request."""
        _put({"requestId": event.request_id, "resolution": event.resolution.model_dump(mode="json")})

    def attention(self, event: m.AttentionRequiredEvent) -> None:
        """Prints nothing, since only `attach` shows this event."""

    def end_line(self) -> None:
        """Flushes the output. No line is ever left open."""
        sys.stdout.flush()


def _put(record: dict[str, object]) -> None:
    is_unicode = sys.stdout.encoding.lower() == "utf-8"
    print(escape_controls(json.dumps(record, ensure_ascii=not is_unicode)))
