"""Turns a timeline, which is edited, into output, which can only grow. It has no I/O.

Within an epoch a row's id says what has been printed of it. A restart, a refresh or a rewind begins a new
epoch, whose rows have new ids, so they are recognised by content instead: each is looked for among the
printed rows that follow the last match. A provider's own history can lack rows or have more, so a miss alone
proves nothing. A different prompt does, as does the start of a turn: from there on, everything is new.
"""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from paseo_protocol import messages as m
from paseo_protocol.cli.ctl.lines import Line, as_log
from paseo_protocol.timeline import Appended, Edit, Inserted, Row, Updated
from paseo_protocol.timeline.items import TEXTS, TOOL_CALLS, identity_of


class Piece(NamedTuple):
    """What to print. A piece with the same `source` as the one before it continues that one's line."""

    item: m.TimelineItem
    line: Line
    source: object | None = None


@dataclass(eq=False)
class _Printed:
    item: m.TimelineItem
    text: bytearray = field(default_factory=bytearray)
    """In UTF-16, where half a character is a prefix of the whole."""
    reached: int = 0
    """How much of `text` this epoch's row has. It has less while a history is streamed again."""
    replayed: bool = False

    @property
    def key(self) -> Hashable:
        return _key(self.item, bytes(self.text))


class Transcript:
    def __init__(self, wording: Callable[[m.TimelineItem], Line]) -> None:
        self._wording = wording
        self._rows: dict[int, _Printed] = {}
        self._awaited: deque[_Printed] = deque()
        """Printed in an earlier epoch, and not met again yet."""
        self._awaited_keys: Counter[Hashable] = Counter()
        self._awaited_prompts = 0

    def apply(self, edit: Edit) -> Piece | None:
        """For `Cleared`, call `rewrite` instead."""
        match edit:
            case Inserted(_, row):
                return self.add(row)
            case Updated(_, row):
                return self._update(self._rows[row.id], row.item)
            case Appended(_, row_id, text):
                return self._extend(self._rows[row_id], _units(text))
        return None

    def add(self, row: Row, *, may_grow: bool = True) -> Piece | None:
        item = row.item
        if printed := self._recall(item, may_grow):
            self._rows[row.id] = printed
            printed.replayed = True
            return self._update(printed, item)
        printed = self._rows[row.id] = _Printed(item)
        if isinstance(item, TEXTS):
            return self._extend(printed, _units(item.text))
        return Piece(item, self._wording(item))

    def rewrite(self, rows: Sequence[Row]) -> Iterator[Piece]:
        """Takes the whole history of a new epoch."""
        self._awaited = deque([*self._rows.values(), *self._awaited])
        self._awaited_keys = Counter(printed.key for printed in self._awaited)
        self._awaited_prompts = sum(isinstance(p.item, m.UserMessageItem) for p in self._awaited)
        self._rows = {}
        for row in rows:
            if piece := self.add(row, may_grow=row is rows[-1]):
                yield piece

    def move_on(self) -> None:
        """What comes from now on is new, even if it repeats rows that were rewound."""
        self._awaited.clear()
        self._awaited_keys.clear()
        self._awaited_prompts = 0

    def _recall(self, item: m.TimelineItem, may_grow: bool) -> _Printed | None:
        if not self._awaited:
            return None
        text = _units(item.text) if isinstance(item, TEXTS) else b""
        key = _key(item, text)
        if self._awaited_keys[key]:
            while (printed := self._take()).key != key:
                pass
            if not _is_resent(printed.item, item):
                return printed
            self.move_on()
        elif isinstance(item, TEXTS):
            return self._recall_part(item, text, may_grow)
        elif isinstance(item, m.UserMessageItem) and (self._awaited_prompts or item.client_message_id):
            self.move_on()
        return None

    def _recall_part(self, item: m.TimelineItem, text: bytes, may_grow: bool) -> _Printed | None:
        """Text that was printed as several rows or only in part, or that is still on its way."""
        known, count = bytearray(), 0
        for printed in self._awaited:
            if type(printed.item) is not type(item) or len(known) >= len(text):
                break
            known += printed.text
            count += 1
        grew = count == len(self._awaited) and text.startswith(known)
        if not count or not (grew or known == text or (may_grow and known.startswith(text))):
            return None
        last = [self._take() for _ in range(count)][-1]
        last.text = known
        return last

    def _take(self) -> _Printed:
        printed = self._awaited.popleft()
        self._awaited_keys[printed.key] -= 1
        self._awaited_prompts -= isinstance(printed.item, m.UserMessageItem)
        return printed

    def _update(self, printed: _Printed, item: m.TimelineItem) -> Piece | None:
        before = printed.item
        if isinstance(item, TEXTS):
            printed.reached = 0
            return self._extend(printed, _units(item.text))
        if isinstance(item, TOOL_CALLS) and isinstance(before, TOOL_CALLS):
            if item.status == before.status or (printed.replayed and item.status == "running"):
                return None
        elif self._wording(item) == self._wording(before):
            return None
        printed.item = item
        return Piece(item, self._wording(item))

    def _extend(self, printed: _Printed, more: bytes) -> Piece | None:
        start, end = printed.reached, printed.reached + len(more)
        known, printed.reached = printed.text[start:end], end
        if more.startswith(known):
            news, source = more[len(known) :], printed
            printed.text += news
        else:  # It only began like the printed text, so it is printed whole.
            printed.text[start:] = more
            news, source = bytes(printed.text), None
        line = Line(self._wording(printed.item).tag, news.decode("utf-16-le", "surrogatepass"))
        return Piece(printed.item, line, source) if news else None


def _key(item: m.TimelineItem, text: bytes) -> Hashable:
    if isinstance(item, TEXTS):
        return item.type, text
    return identity_of(item) or as_log(item)


def _is_resent(old: m.TimelineItem, new: m.TimelineItem) -> bool:
    """The same words, as another prompt. One from a provider's history has no id of an app's."""
    if isinstance(old, m.UserMessageItem) and isinstance(new, m.UserMessageItem):
        return new.client_message_id not in (None, old.client_message_id)
    return False


def _units(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")
