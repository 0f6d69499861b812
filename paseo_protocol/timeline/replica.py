"""Keeps the client's copy of one agent's timeline: it checks live rows (T5) and applies pages (T8)."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count
from typing import Literal, NamedTuple

from paseo_protocol.messages import (
    AgentStreamPayload,
    FetchAgentTimelineResponsePayload,
    TimelineCursor,
    TimelineEntry,
    TimelineEvent,
    UserMessageItem,
)
from paseo_protocol.timeline.pieces import UNNUMBERED, Coverage, Piece, Pieces, Span
from paseo_protocol.timeline.rows import Cleared, Edit, Row
from paseo_protocol.timeline.submissions import Submission, Submissions
from paseo_protocol.timeline.view import View

Page = FetchAgentTimelineResponsePayload


class Cursor(NamedTuple):
    """Says which rows a replica holds.

    It has every row from `start_seq` to `end_seq`. `retained_ranges` are earlier ranges that it also has,
    with holes between them.
    """

    epoch: str
    start_seq: int
    end_seq: int
    retained_ranges: tuple[Span, ...] = ()


class Outcome(NamedTuple):
    """What a row or a page did to a replica, and what the caller should fetch next."""

    edits: Sequence[Edit] = ()
    catch_up: TimelineCursor | None = None
    """If this is set, rows after it may be missing and should be fetched."""
    other_epoch: bool = False
    """A row of another epoch was seen, so the tail should be fetched (T5.5)."""


_NOTHING = Outcome()


class Replica:
    """Holds the client's copy of one agent's timeline, and returns the edits for each change to it.

    It makes no requests; `Sync` does that. With `gapless=True`, rows are only ever added in order: none is
    shown early, and none is skipped (T16).
    """

    def __init__(self, *, gapless: bool = False) -> None:
        self.gapless = gapless
        self.state: Literal["cold", "painted", "synced"] = "cold"
        """It is "painted" once cached rows are shown, and "synced" once a page has been applied (T5.1)."""
        self.detached = False
        """True while the daemon has newer rows than the last page, so that live rows wait unseen (T5.8)."""
        self.is_outdated = False
        """True from a live row of another epoch, which is not shown, until that epoch's page has come."""
        self._view = View()
        self._pieces = Pieces()
        self._coverage = Coverage()
        self._epoch: str | None = None
        self._min_seq = 1
        self._ahead: dict[int, Piece] = {}
        """Live rows past the cursor. They are hidden, except for those that came before the first page."""
        self._first_page_start = 1
        self._stand_ins: dict[Piece, Piece] = {}
        """The provisional pieces that are shown for entries that began before the first page (T16.5)."""
        self._submissions = Submissions()
        self._unnumbered = count(UNNUMBERED)
        self._edits: list[Edit] = []

    @property
    def rows(self) -> Sequence[Row]:
        """The current rows, in order. The sequence is live, so copy it to keep a snapshot."""
        return self._view

    @property
    def cursor(self) -> Cursor | None:
        """The ranges of rows that are held, or None if there are none."""
        *retained, (start, end) = self._coverage.spans or [(1, 0)]
        return (
            Cursor(self._epoch, start, end, (*retained,))
            if self._epoch is not None and start <= end
            else None
        )

    @property
    def end(self) -> TimelineCursor | None:
        """The position after which a catch-up must fetch, or None if it must fetch the tail."""
        spans = self._coverage.spans
        return (
            TimelineCursor(epoch=self._epoch, seq=spans[-1][1]) if spans and self._epoch is not None else None
        )

    @property
    def has_older(self) -> bool:
        """True if the daemon has rows before the start of the cursor."""
        return (cursor := self.cursor) is not None and cursor.start_seq > self._min_seq

    @property
    def lacks_beginning(self) -> bool:
        """True if the daemon has rows before all that are held. After a jump, `has_older` may mean a hole."""
        return self.cursor is not None and self._coverage.spans[0][0] > self._min_seq

    @property
    def is_behind(self) -> bool:
        """True if live rows are waiting for earlier ones that have not come."""
        return bool(self._ahead) and not self.detached

    @property
    def submitting(self) -> frozenset[str]:
        """The ids of the prompts that still lack the daemon's echo, or the reply to their request (T10.4)."""
        return frozenset(self._submissions.unconfirmed.keys() | self._submissions.unanswered)

    def take_acknowledged(self) -> list[str]:
        """Returns the ids of the prompts that the daemon has echoed since the last call."""
        taken, self._submissions.acknowledged = self._submissions.acknowledged, []
        return taken

    def paint(self, rows: Iterable[Row]) -> list[Edit]:
        """Shows cached rows until the first page. It does nothing unless the replica is cold (T12.4)."""
        if self.state == "cold":
            self.state = "painted"
            for anchor, row in enumerate(reversed(list(rows)), 1):
                self._view.show(Piece(-anchor, row.item, row.provider, row.timestamp, row.turn_id))
        return self._flush()

    def submit(
        self, prompt: UserMessageItem, timestamp: str, attachments: Iterable[object] = ()
    ) -> list[Edit]:
        """Shows a prompt at once, before the daemon echoes it. The prompt needs a `client_message_id`."""
        if prompt.client_message_id is None:
            raise ValueError("a submitted prompt needs a client_message_id")
        piece = Piece(next(self._unnumbered), prompt, None, timestamp)
        piece.row_id, piece.attachments = next(self._view.ids), tuple(attachments)
        self._submissions.add(
            Submission(prompt.client_message_id, prompt, piece, (self._epoch, self._pieces.last))
        )
        self._view.show(piece)
        return self._flush()

    def settle(self, client_message_id: str, *, sent: bool) -> list[Edit]:
        """Records whether a prompt's request succeeded. If not, an unconfirmed prompt is removed."""
        self._submissions.unanswered.discard(client_message_id)
        if not sent and (local := self._submissions.unconfirmed.pop(client_message_id, None)):
            self._view.hide(local.piece)
        return self._flush()

    def live(self, payload: AgentStreamPayload) -> Outcome:
        """Applies a streamed row, if it is the next one. A repeat is dropped, and an early row waits (T5)."""
        event, seq, epoch = payload.event, payload.seq, payload.epoch
        if type(event) is not TimelineEvent:
            return _NOTHING
        if seq is None or epoch is None:
            if not self.detached:
                anchor = next(self._unnumbered)
                self._view.show(
                    self._reconcile_with_local_prompt(
                        Piece(anchor, event.item, event.provider, payload.timestamp, event.turn_id)
                    )
                )
            return Outcome(self._flush())
        piece = Piece(seq, event.item, event.provider, payload.timestamp, event.turn_id)
        spans = self._coverage.spans
        if spans and epoch == self._epoch:
            if seq <= spans[-1][1]:
                return _NOTHING
            if self.detached or seq > spans[-1][1] + 1:
                self._ahead.setdefault(seq, piece)
                return _NOTHING if self.detached else Outcome(catch_up=self.end)
            if not self._ahead and type(event.item) is not UserMessageItem and self._pieces.add_live(piece):
                spans[-1] = spans[-1][0], seq
                return Outcome(self._view.append(piece))
        elif self.state != "synced":
            self._hold_before_first_page(piece, epoch)
            return Outcome(self._flush())
        elif self.detached:
            return _NOTHING
        elif spans and (seq != 1 or self.gapless):
            self.is_outdated = True
            return Outcome(other_epoch=True)
        else:
            self._drop_history(epoch, continuous=not spans)
            self._coverage.add(seq, seq - 1)
            self._store((), (seq, seq - 1))
        self._ahead.setdefault(seq, piece)
        self._accept_waiting_rows()
        return Outcome(self._flush())

    def page(self, page: Page) -> Outcome:
        """Applies a fetched page, which extends, replaces or adds to the history that is held (T8)."""
        if page.error is not None:
            return _NOTHING
        span = (page.start_cursor.seq, page.end_cursor.seq) if page.start_cursor and page.end_cursor else None
        is_held_epoch = bool(self._coverage.spans) and page.epoch == self._epoch
        catch_up, sets_detached = None, True
        # COMPAT(mergeWindow): added in v0.3.0, remove after 2027-02-04 once daemon floor >= v0.3.0.
        if page.merge_window:
            sets_detached = is_held_epoch and span is not None and self._merge_window(page, span)
        elif page.reset and is_held_epoch and self.gapless and not page.gap:
            catch_up = self._apply_tail(page, span)  # Another page has brought this epoch already (T16.6).
        elif page.reset:
            self._replace(page, span, continuous=is_held_epoch or not self._coverage.spans)
        elif page.direction == "tail":
            catch_up = self._apply_tail(page, span)
        elif page.direction == "after" and span and not self._coverage.spans:
            self._replace(page, span, continuous=True)
        elif page.direction == "after":
            sets_detached = is_held_epoch
            catch_up = self._extend(page.entries, span) if is_held_epoch and span else None
        else:
            sets_detached = False
            if (
                page.direction == "before"
                and is_held_epoch
                and span
                and span[1] == self._coverage.spans[-1][0] - 1
            ):
                self._store(page.entries, span)
        if sets_detached:
            self.detached = has_newer(page)
        if page.epoch == self._epoch and page.window.min_seq:
            self._min_seq = page.window.min_seq
        self._accept_waiting_rows()
        return Outcome(self._flush(), catch_up)

    def _merge_window(self, page: Page, span: Span) -> bool:
        """Stores the page of a jump, and returns whether it could be used (T8.2)."""
        start, end = self._coverage.spans[-1]
        if page.reset or page.window.max_seq < start - 1:
            return False
        self._store(page.entries, (span[0], min(span[1], end)))
        return True

    def _apply_tail(self, page: Page, span: Span | None) -> TimelineCursor | None:
        """Applies the latest page (T8.4, T8.5). Returns where to catch up from, if that is needed."""
        if self.state != "synced":
            self._replace(page, span, continuous=True)
            return page.end_cursor
        end = self._coverage.spans[-1][1] if self._coverage.spans else None
        if end is None or page.epoch != self._epoch or page.window.max_seq < end:
            self._replace(page, span, continuous=end is None)
        elif page.window.max_seq == end:
            for piece in map(Piece.of, page.entries if self._submissions.unconfirmed else ()):
                self._reconcile_with_local_prompt(piece)
        elif span and (span[0] <= end + 1 or self.gapless):
            return self._extend([entry for entry in page.entries if entry.seq_end > end], span)
        else:
            self._replace(page, span, continuous=True)
        return None

    def _extend(self, entries: list[TimelineEntry], span: Span) -> TimelineCursor | None:
        """Adds a page at the end (T8.6). If it would leave a hole, returns where to catch up from instead."""
        end = self._coverage.spans[-1][1]
        if span[0] > end + 1:
            return self.end
        if span[1] > end:
            self._store(entries, (end + 1, span[1]))
        return None

    def _replace(self, page: Page, span: Span | None, *, continuous: bool) -> None:
        self._submissions.pass_over((page.epoch, page.window.max_seq), is_first_page=self.state != "synced")
        self._drop_history(page.epoch, continuous=continuous)
        self._first_page_start, self._stand_ins = span[0] if span else 1, {}
        if span:
            self._store(page.entries, span)
        elif self.gapless:  # An empty range, so that a first row other than the next one is a gap.
            self._coverage.add(page.window.max_seq + 1, page.window.max_seq)

    def _drop_history(self, epoch: str, *, continuous: bool) -> None:
        """Drops all history (T8.8). If `continuous`, provisional rows stay, and no `Cleared` is reported."""
        if epoch != self._epoch or not continuous:
            self._ahead, self._min_seq = {}, 1
        self.is_outdated = False
        if continuous:
            for piece in reversed(self._view.pieces_from(-UNNUMBERED)):
                if piece.anchor < UNNUMBERED and self._ahead.get(piece.anchor) is not piece:
                    self._view.hide(piece)
            if epoch != self._epoch:
                self._edits += self._view.flush()  # Rows of two epochs must not pass for each other.
        else:
            self._edits.append(Cleared(epoch))
            self._view = View(self._view.ids)
            self._submissions.forget_twins()
            for local in self._submissions.unconfirmed.values():
                self._view.show(local.piece)
        self._view.set_holes([])
        self._epoch, self._pieces, self._coverage, self.state = epoch, Pieces(), Coverage(), "synced"

    def _store(self, entries: Iterable[TimelineEntry], span: Span) -> None:
        """Stores entries, and records that a range of rows is now held."""
        if span[0] <= span[1]:
            self._coverage.add(*span)
            self._view.set_holes([start for start, _ in self._coverage.spans[1:]])
        added = []
        for piece in map(self._reconcile_with_local_prompt, map(Piece.of, entries)):
            if (replaced := self._pieces.add_entry(piece)) is not None:
                added.append(piece)
                for old in reversed(replaced):
                    self._view.hide(self._stand_ins.pop(old, old))
        # The page replaces provisional live rows, even those beyond its end that an entry contains.
        end = self._coverage.spans[-1][1] if self._coverage.spans else 0
        for seq in [seq for seq in self._ahead if seq <= end or self._pieces.within(seq, seq)]:
            # A row beyond the end keeps waiting, hidden, so that the cursor still reaches it (T5.6).
            self._view.hide(self._ahead.pop(seq) if seq <= end else self._ahead[seq])
        for piece in (*added, *self._pieces.within(*span)):
            if self._pieces.within(piece.anchor, piece.anchor) == [piece]:
                self._show_if_covered(piece)

    def _show_if_covered(self, piece: Piece) -> None:
        if piece.anchor in self._coverage:
            if stand_in := self._stand_ins.pop(piece, None):
                self._view.hide(stand_in)
            self._view.show(piece)
        elif self.gapless and piece not in self._stand_ins:
            floor = self._first_page_start
            seq = next((max(start, floor) for start, end in piece.spans if end >= floor), None)
            if seq is not None and seq in self._coverage:
                self._view.show(self._stand_ins.setdefault(piece, replace(piece, anchor=seq)))

    def _hold_before_first_page(self, piece: Piece, epoch: str) -> None:
        """Keeps a live row that came before the first page, and shows it unless gapless (T5.2)."""
        if epoch != self._epoch:
            for old in self._ahead.values():
                self._view.hide(old)
            self._epoch, self._ahead, self._edits = epoch, {}, self._view.flush()
        if piece.anchor not in self._ahead:
            piece = self._ahead[piece.anchor] = (
                piece if self.gapless else self._reconcile_with_local_prompt(piece)
            )
            if not self.gapless:
                self._edits += self._view.append(piece)

    def _accept_waiting_rows(self) -> None:
        """Accepts the waiting rows that the cursor has reached."""
        spans = self._coverage.spans
        while spans and self._ahead and not self.detached:
            seq = spans[-1][1] + 1
            waiting, held = self._ahead.pop(seq, None), self._pieces.within(seq, seq)
            if held:  # An entry already contains this row, so only the cursor moves (T5.6).
                piece = held[0]
            elif waiting:
                self._pieces.add_live(piece := self._reconcile_with_local_prompt(waiting))
            else:
                return
            spans[-1] = spans[-1][0], seq
            if waiting and waiting is not piece:
                self._view.hide(waiting)
            if piece.anchor == seq and self._view.piece_at(seq) is not piece:
                self._edits += self._view.append(piece)
            elif held:
                self._show_if_covered(piece)

    def _reconcile_with_local_prompt(self, piece: Piece) -> Piece:
        """Confirms the local prompt that this piece echoes, if any, and returns the piece as it is shown."""
        if local := self._submissions.confirm(piece, self._epoch):
            self._view.hide(local.piece)
        return self._submissions.presented(piece, self._epoch)

    def _flush(self) -> list[Edit]:
        edits, self._edits = self._edits + self._view.flush(), []
        return edits


def has_newer(page: Page) -> bool:
    """Returns whether rows follow a page.

    The flag is ignored on an empty timeline, where it is erratic (T3.9).
    """
    return page.has_newer and page.window.max_seq > 0
