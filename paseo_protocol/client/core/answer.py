"""Reads the text of one turn from a timeline, and gives each part of it once."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from paseo_protocol.messages import AssistantMessageItem, UserMessageItem
from paseo_protocol.surrogates import from_utf16, to_utf16
from paseo_protocol.timeline import Appended, Cleared, Edit, Inserted, Removed, Replica, Row, Updated
from paseo_protocol.timeline.shown import ShownRows, Unshown
from paseo_protocol.wire import TextChunks, Unfit

_FAILURE_NOTICE = "[System Error] "
"""Begins the text that a daemon adds, as if the assistant had said it, just before it fails a turn."""


class Answer:
    """Collects the assistant's text in a span of rows, with a blank line between messages.

    The span begins where `begin` says, and ends at the first row for which `is_boundary` is true. When the
    history is rewritten, reading pauses until `begin` gives the span's place in the new epoch.
    """

    def __init__(self, replica: Replica, is_boundary: Callable[[Row], bool]) -> None:
        self.start = 0
        """The position of the span's first row. It follows that row when older ones are loaded."""
        self.is_reading = False
        self.has_text = False
        self.last_message_start = 0
        """Where the latest message begins in the whole text, in characters."""
        self.message_ids: set[str] = set()
        """The ids of the messages that were read, by which they can be found in a new epoch."""
        self.unfit_types: set[str | None] = set()
        """The types of the span's items that did not fit their schema."""
        self._replica = replica
        self._is_boundary = is_boundary
        self._end: int | None = None
        self._is_sealed = False
        self._was_read_to_end = False
        self._shown = ShownRows()
        self._last_message: object | None = None
        self._earlier: dict[int, int] = {}
        """How much of a row's text, in bytes of UTF-16, belongs to the turn before."""
        self._chunks = TextChunks()
        self._held = ""
        """Text that may be a failure notice. It is given out if more follows, or if the turn completes."""
        self._unread: list[str] = []
        self._length = 0

    @property
    def is_whole(self) -> bool:
        """True once the row that ends the span has been seen, in this epoch or an earlier one."""
        return self._end is not None or self._was_read_to_end

    @property
    def lacks_rows(self) -> bool:
        """True if the stream has brought rows that cannot be shown until a page has come."""
        return self._replica.is_behind or self._replica.is_outdated

    def take(self) -> str:
        """Returns the text that has been collected since the last call."""
        text, self._unread = "".join(self._unread), []
        return text

    def skip_present_rows(self) -> None:
        """Moves `start` past all that is there now.

        Where the daemon does not echo a prompt, the answer can continue the previous answer's row.
        """
        rows = self._replica.rows
        self.start, self._earlier = len(rows), {}
        if rows and isinstance(item := rows[-1].item, AssistantMessageItem):
            self.start -= 1
            self._earlier[rows[-1].id] = len(to_utf16(item.text))

    def begin(self, position: int, earlier_bytes: int = 0) -> None:
        """Reads the rows from a position on, leaving out `earlier_bytes` of the first, and then follows."""
        rows = self._replica.rows
        self.start, self._end, self.is_reading = position, None, True
        if earlier_bytes:
            self._earlier[rows[position].id] = earlier_bytes
        self._shown.rewrite()
        for index in range(position, len(rows)):
            self._read_row(index, rows[index])

    def seal(self, *, is_complete: bool) -> None:
        """Ends the text here, whatever rows may follow. A turn that `is_complete` has no failure notice."""
        if is_complete:
            self._unread.append(self._chunks.feed(self._held))
        self._is_sealed, self._held = True, ""
        self._unread.append(self._chunks.flush())

    def read(self, edits: Sequence[Edit]) -> None:
        """Collects the text that these edits add to the span."""
        for edit in edits:
            match edit:
                case Appended(row_id=row_id) if self.is_reading and row_id in self._shown:
                    self._collect(self._shown.apply(edit))
                case Cleared():
                    # The new history may lack the row that ended the span, but it has nothing to add.
                    self._was_read_to_end = self.is_whole
                    self.start, self._end, self.is_reading = 0, None, False
                case Inserted(position) | Removed(position):
                    step = 1 if isinstance(edit, Inserted) else -1
                    if self._end is not None and position < self._end:
                        self._end += step
                    if position < self.start:
                        self.start += step
                    elif self.is_reading and isinstance(edit, Inserted):
                        self._read_row(position, edit.row)
                case Updated(position, row) if self.is_reading and position >= self.start:
                    self._read_row(position, row)

    def _read_row(self, position: int, row: Row) -> None:
        if self._end is not None and position >= self._end:
            return
        if row.id not in self._earlier and self._is_boundary(row):
            self._end = position
        elif isinstance(item := row.item, AssistantMessageItem):
            if earlier := self._earlier.get(row.id):
                text = from_utf16(to_utf16(item.text)[earlier:])
                row = row._replace(item=item.model_copy(update={"text": text}))
            elif item.message_id:
                self.message_ids.add(item.message_id)
            self._collect(self._shown.add(row))
        elif isinstance(item, Unfit) and not self._is_sealed:
            kind = item.raw.get("type")
            self.unfit_types.add(kind if isinstance(kind, str) else None)

    def _collect(self, new: Unshown | None) -> None:
        if new is None or not new.text or self._is_sealed or self._was_read_to_end:
            return
        last, self._last_message = self._last_message, new.message
        is_another = last is not None and (new.starts_over or new.message is not last)
        self.has_text = True
        said, notice, rest = new.text.partition(_FAILURE_NOTICE)
        gap = "\n\n" if is_another else ""
        ready, held = (gap + said, notice + rest) if said else ("", gap + notice + rest)
        if is_another:
            self.last_message_start = self._length + len(self._held) + len(gap)
        self._unread.append(self._chunks.feed(self._held + ready))
        self._length += len(self._unread[-1])
        self._held = held


def prompt_in(row: Row) -> UserMessageItem | None:
    """Returns the row's item if it is a prompt."""
    return row.item if type(row.item) is UserMessageItem else None
