"""Works out what a reader has not been shown yet, for output that can only grow, such as a log or an answer.

Within an epoch, a row's id says how much of the row has been shown. A restart, a refresh or a rewind begins a
new epoch, whose rows have new ids. Those rows are recognised by their content instead: each is looked for
among the shown rows that follow the last match. A provider's own history can lack rows or have more, and can
join or split messages, so one row without a match proves nothing. A different prompt does, and so does the
start of a turn: from there on, everything is new.
"""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import NamedTuple

from paseo_protocol.messages import TimelineItem, UserMessageItem
from paseo_protocol.surrogates import from_utf16, to_utf16
from paseo_protocol.timeline.items import TEXTS, TOOL_CALLS, identity_of
from paseo_protocol.timeline.rows import Appended, Edit, Inserted, Row, Updated

Describe = Callable[[TimelineItem], Hashable]


class Unshown(NamedTuple):
    """Something to show: more text of a message, or a whole item that is new or has changed."""

    item: TimelineItem
    text: str | None = None
    """The new text of an assistant message or of reasoning. It is None for other items."""
    message: object | None = None
    """A token that is the same for all text of one message and all states of one item, also across epochs."""
    starts_over: bool = False
    """True if the message turned out to differ from what was shown, so that `text` is the whole of it."""


@dataclass(eq=False)
class _Shown:
    item: TimelineItem
    text: bytearray = field(default_factory=bytearray)
    """The text that was shown, in UTF-16, where half a character is a prefix of the whole."""
    reached: int = 0
    """How many bytes of `text` this epoch's row has. It has fewer while a history is streamed again."""
    is_replayed: bool = False
    message: object = field(default_factory=object)


class ShownRows:
    """Remembers what has been shown of a timeline, and returns only what is new in each row or edit.

    Two functions reduce the items that are neither text nor tool calls to values that can be compared.
    `fingerprint` recognises an item in a new epoch. An update is new only if it changes the `appearance`.
    """

    def __init__(self, fingerprint: Describe = repr, appearance: Describe = repr) -> None:
        self._fingerprint = fingerprint
        self._appearance = appearance
        self._by_row_id: dict[int, _Shown] = {}
        self._passed: list[_Shown] = []
        """This epoch's rows in order, and between them the messages that this epoch left out."""
        self._expected: deque[_Shown] = deque()
        """The rows that were shown in an earlier epoch, and have not come again yet."""
        self._expected_keys: Counter[Hashable] = Counter()
        self._expected_prompts = 0

    def __contains__(self, row_id: int) -> bool:
        return row_id in self._by_row_id

    def apply(self, edit: Edit) -> Unshown | None:
        """Returns what is new in an edit. For `Cleared`, call `rewrite` instead."""
        match edit:
            case Inserted(_, row) | Updated(_, row):
                return self.add(row)
            case Appended(_, row_id, text):
                return self._extend(self._by_row_id[row_id], to_utf16(text))
        return None

    def add(self, row: Row, *, may_grow: bool = True) -> Unshown | None:
        """Returns what is new in a row. If it `may_grow`, the beginning of a shown message is not new."""
        item = row.item
        if row.id in self._by_row_id:
            return self._update(self._by_row_id[row.id], item)
        known = self._recognise(item, may_grow)
        shown = self._by_row_id[row.id] = known or _Shown(item)
        shown.is_replayed = known is not None
        self._passed.append(shown)
        return (
            self._update(shown, item)
            if known or isinstance(item, TEXTS)
            else Unshown(item, None, shown.message)
        )

    def rewrite(self, rows: Sequence[Row] = ()) -> list[Unshown]:
        """Begins a new epoch with the history that it has so far, and returns what is new in that."""
        self._expected = deque([*self._passed, *self._expected])
        self._expected_keys = Counter(self._key(shown.item, shown.text) for shown in self._expected)
        self._expected_prompts = sum(isinstance(shown.item, UserMessageItem) for shown in self._expected)
        self._by_row_id, self._passed = {}, []
        return [new for row in rows if (new := self.add(row, may_grow=row is rows[-1]))]

    def stop_matching(self) -> None:
        """Treats every later row as new, even if it repeats rows that were rewound."""
        self._expected.clear()
        self._expected_keys.clear()
        self._expected_prompts = 0

    def _recognise(self, item: TimelineItem, may_grow: bool) -> _Shown | None:
        """Finds what was shown of a row in an earlier epoch."""
        text = to_utf16(item.text) if isinstance(item, TEXTS) else b""
        if may_grow and text and (rest := self._split_last_message(item, text)):
            return rest
        if not self._expected:
            return None
        key, first = self._key(item, text), self._expected[0]
        if may_grow and text and type(first.item) is type(item) and first.text.startswith(text):
            return self._take()  # A later message may have just this text, but the next one comes first.
        if self._expected_keys[key]:
            while self._key(self._expected[0].item, self._expected[0].text) != key:
                self._skip(item)
            if not _is_resent((shown := self._take()).item, item):
                return shown
            self.stop_matching()
        elif isinstance(item, TEXTS):
            return self._recognise_text(item, text, may_grow)
        elif isinstance(item, UserMessageItem) and (self._expected_prompts or item.client_message_id):
            self.stop_matching()
        return None

    def _split_last_message(self, item: TimelineItem, text: bytes) -> _Shown | None:
        """Finds text that was shown as the rest of the previous row, and moves it to a row of its own."""
        last = self._passed[-1] if self._passed else None
        if not last or type(last.item) is not type(item) or not _agree(last.text[last.reached :], text):
            return None
        rest = replace(last, text=last.text[last.reached :])
        del last.text[last.reached :]
        return rest

    def _recognise_text(self, item: TimelineItem, text: bytes, may_grow: bool) -> _Shown | None:
        """Finds text that was shown as several rows or only in part, or that is still on its way."""
        candidates = list(takewhile(lambda shown: type(shown.item) is type(item), self._expected))
        for start in range(len(candidates) if text else 0):
            known, end = bytearray(), start
            while end < len(candidates) and len(known) < len(text) and text.startswith(known):
                known += candidates[end].text
                end += 1
            has_grown = end == len(self._expected) and text.startswith(known)
            if has_grown or known == text or (may_grow and known.startswith(text)):
                for _ in range(start):
                    self._skip(item)
                last = [self._take() for _ in range(start, end)][-1]
                last.text = known
                return last
        return self._recognise_beginning(item, text, candidates)

    def _recognise_beginning(
        self, item: TimelineItem, text: bytes, candidates: list[_Shown]
    ) -> _Shown | None:
        """Finds the shown messages that a longer text begins with, even if others were between them."""
        known, last = bytearray(), None
        for candidate in candidates:
            if candidate.text and text.startswith(candidate.text, len(known)):
                known += candidate.text
                while self._expected[0] is not candidate:
                    self._skip(item)
                last = self._take()
        if last:
            last.text = known
        return last

    def _take(self) -> _Shown:
        shown = self._expected.popleft()
        self._expected_keys[self._key(shown.item, shown.text)] -= 1
        self._expected_prompts -= isinstance(shown.item, UserMessageItem)
        return shown

    def _skip(self, wanted: TimelineItem) -> None:
        """Passes an expected row. A message is remembered, since an older page may still bring it."""
        shown = self._take()
        if isinstance(wanted, TEXTS) and type(shown.item) is type(wanted):
            self._passed.append(shown)

    def _update(self, shown: _Shown, item: TimelineItem) -> Unshown | None:
        before = shown.item
        if isinstance(item, TEXTS):
            shown.reached = 0
            return self._extend(shown, to_utf16(item.text))
        if isinstance(item, TOOL_CALLS) and isinstance(before, TOOL_CALLS):
            if item.status == before.status or (shown.is_replayed and item.status == "running"):
                return None
        elif self._appearance(item) == self._appearance(before):
            return None
        shown.item = item
        return Unshown(item, None, shown.message)

    def _extend(self, shown: _Shown, more: bytes) -> Unshown | None:
        start, end = shown.reached, shown.reached + len(more)
        if self._expected and shown.is_replayed and shown is self._passed[-1]:
            self._join_next_messages(shown, more)
            if not more.startswith(shown.text[start:end]):
                self._match_later_message(shown, bytes(shown.text[:start]) + more)
        known, shown.reached = shown.text[start:end], end
        if more.startswith(known):
            shown.text += (new := more[len(known) :])
            return Unshown(shown.item, from_utf16(new), shown.message) if new else None
        shown.text[start:] = more
        return Unshown(shown.item, from_utf16(shown.text), shown.message, starts_over=True)

    def _join_next_messages(self, shown: _Shown, more: bytes) -> None:
        """Handles a row that is streamed again, and grows into text that was shown as the following rows."""
        while self._expected and type((following := self._expected[0]).item) is type(shown.item):
            if not _agree(following.text, more[len(shown.text) - shown.reached :]):
                return
            shown.text += self._take().text
            shown.message = following.message

    def _match_later_message(self, shown: _Shown, text: bytes) -> None:
        """Handles a row that is streamed again, and only began like a message that this epoch leaves out."""
        position = len(self._passed) - 1
        if later := self._recognise_text(shown.item, text, may_grow=True):
            self._passed[position] = replace(shown)
            self._passed.append(shown)
            shown.text, shown.message = later.text, later.message

    def _key(self, item: TimelineItem, text: bytes | bytearray) -> Hashable:
        if isinstance(item, TEXTS):
            return item.type, bytes(text)
        return identity_of(item) or self._fingerprint(item)


def _agree(first: bytes | bytearray, second: bytes | bytearray) -> bool:
    """Returns whether both have text, and one begins with the other."""
    return bool(first and second) and (first.startswith(second) or second.startswith(first))


def _is_resent(old: TimelineItem, new: TimelineItem) -> bool:
    """Returns whether an app sent the same words again. A prompt from a provider's history has no app id."""
    if isinstance(old, UserMessageItem) and isinstance(new, UserMessageItem):
        return new.client_message_id not in (None, old.client_message_id)
    return False
