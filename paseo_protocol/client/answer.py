"""The assistant's answer to one prompt, read from a timeline's edits."""

from __future__ import annotations

from collections.abc import Sequence

from paseo_protocol.client.timeline import EditTimeline
from paseo_protocol.messages import AssistantMessageItem, UserMessageItem
from paseo_protocol.timeline import Appended, Cleared, Edit, Inserted, Removed, Row, Updated
from paseo_protocol.wire import TextChunks

_UNITS = "utf-16-le", "surrogatepass"
"""In UTF-16, half a character is a prefix of the whole."""


class Answer:
    """Gives each part of the text once, with a blank line between messages. Make it before sending."""

    def __init__(self, timeline: EditTimeline, prompt: str) -> None:
        self.chunks = TextChunks()
        self._timeline = timeline
        self._prompt = prompt.strip()
        self._skip_edits()
        self._start = len(timeline.rows)
        # Where no prompt is echoed, the answer joins the row of the answer before it.
        self._given = {row.id: bytearray(text) for row in [*timeline.rows][-1:] if (text := _text(row))}
        self._old = {row_id: len(text) for row_id, text in self._given.items()}
        self._last: int | None = None
        self._was_rewritten = False

    def read(self, edit: Edit) -> str:
        if self._was_rewritten or isinstance(edit, Cleared):
            self._was_rewritten = True
            return self._read_rewritten()
        match edit:
            case Appended(row_id=row_id, text=text) if row_id in self._given:
                return self._give(row_id, text.encode(*_UNITS))
            case Inserted(position) | Removed(position) if position < self._start:
                self._start += 1 if isinstance(edit, Inserted) else -1  # Another handle loads history.
            case Inserted(position, row) | Updated(position, row) if (
                position >= self._start or row.id in self._given
            ):
                return self._give_rest(row)
        return ""

    def _read_rewritten(self) -> str:
        """A new epoch repeats old text under new ids, perhaps bit by bit, so only the words can tell."""
        self._skip_edits()
        rows = self._after_prompt([*self._timeline.rows])
        ids = {row.id for row in rows}
        gone = (text[self._old.get(id, 0) :] for id, text in self._given.items() if id not in ids)
        earlier = [text for text in gone if text]
        more = []
        for row in rows:
            if (text := _text(row)) and row.id not in self._given:
                if any(text in old for old in earlier):
                    continue
                known = self._given[row.id] = bytearray()
                while parts := [old for old in earlier if text.startswith(old, len(known))]:
                    known += max(parts, key=len)
                    self._last = row.id
            more.append(self._give_rest(row))
        return "".join(more)

    def _after_prompt(self, rows: Sequence[Row]) -> Sequence[Row]:
        prompts = [(n, row.item.text) for n, row in enumerate(rows) if isinstance(row.item, UserMessageItem)]
        if not prompts:
            return rows if self._timeline.has_older else ()
        return next((rows[n + 1 :] for n, text in reversed(prompts) if text.strip() == self._prompt), ())

    def _give_rest(self, row: Row) -> str:
        text = _text(row)
        return (
            ""
            if text is None
            else self._give(row.id, text[len(self._given.setdefault(row.id, bytearray())) :])
        )

    def _give(self, row_id: int, text: bytes) -> str:
        if not text:
            return ""
        self._given[row_id] += text
        pause, self._last = "\n\n" * (self._last not in (None, row_id)), row_id
        return self.chunks.feed(pause + text.decode(*_UNITS))

    def _skip_edits(self) -> None:
        for _ in self._timeline.pending():
            pass


def _text(row: Row) -> bytes | None:
    return row.item.text.encode(*_UNITS) if isinstance(row.item, AssistantMessageItem) else None
