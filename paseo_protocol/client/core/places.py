"""Finds where a turn begins among a timeline's rows: by id if there is one, and otherwise by position."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import accumulate
from typing import NamedTuple

from paseo_protocol import messages as m
from paseo_protocol.client.core.answer import prompt_in
from paseo_protocol.surrogates import to_utf16
from paseo_protocol.timeline import Replica, Row


class Place(NamedTuple):
    """The position of a turn's first row after its prompt."""

    position: int
    earlier_bytes: int = 0
    """How much of that row's text, in bytes of UTF-16, belongs to the turn before."""


class Landmarks:
    """Remembers a turn's prompt and what came before it, so that its place can be found in a new epoch."""

    def __init__(self, message_id: str | None, text: str | None) -> None:
        self.message_id = message_id
        self.text = text
        self._equal_prompts_before: int | None = None
        self._text_before: bytes | None = None
        self._text_just_before = b""
        self._prompts_before = 0

    def has_id(self, row: Row) -> bool:
        """Returns whether a row is the prompt, going by its id."""
        prompt = prompt_in(row)
        return prompt is not None and self.message_id in ids_of(prompt)

    def has_text(self, row: Row) -> bool:
        """Returns whether a row has the prompt's whole text, and no id that says another app sent it."""
        prompt = prompt_in(row)
        return prompt is not None and self._is_equal(prompt) and prompt.client_message_id is None

    def note_earlier(self, replica: Replica, count: int) -> None:
        """Remembers the first `count` rows as what came before the turn."""
        rows = replica.rows[:count]
        self._text_just_before = b"".join(map(_assistant_text, rows))
        if not replica.has_older:
            self._equal_prompts_before = sum(self._is_equal(prompt_in(row)) for row in rows)
            self._text_before = self._text_just_before
            self._prompts_before = sum(prompt_in(row) is not None for row in rows)

    def find_by_id(self, rows: Sequence[Row]) -> Place | None:
        """Returns the place after the prompt's row, if a row has its id."""
        return next((Place(n + 1) for n in reversed(range(len(rows))) if self.has_id(rows[n])), None)

    def find_prompt(self, replica: Replica) -> Place | None:
        """Returns the place after the prompt's row in a new epoch, where it may have lost its id."""
        rows = replica.rows
        if place := self.find_by_id(rows):
            return place
        equal = [n for n, row in enumerate(rows) if self._is_equal(prompt_in(row))]
        if self._equal_prompts_before is None:
            said = b"".join(map(_assistant_text, rows))
            offsets = [0, *accumulate(len(_assistant_text(row)) for row in rows)]
            equal = [n for n in equal if said.endswith(self._text_just_before, 0, offsets[n])][-1:]
        else:
            equal = [] if replica.has_older else equal[self._equal_prompts_before :]
        return Place(equal[0] + 1) if equal and self.has_text(rows[equal[0]]) else None

    def find_answer(self, rows: Sequence[Row], message_ids: Collection[str]) -> Place | None:
        """Returns the turn's place in a whole history that lacks its prompt."""
        for position, row in enumerate(rows):
            if isinstance(row.item, m.AssistantMessageItem) and row.item.message_id in message_ids:
                return Place(position)
        if self._text_before is None or not b"".join(map(_assistant_text, rows)).startswith(
            self._text_before
        ):
            return None
        remaining = len(self._text_before)
        earlier_prompts = [n for n, row in enumerate(rows) if prompt_in(row)][: self._prompts_before]
        first = earlier_prompts[-1] + 1 if 0 < len(earlier_prompts) == self._prompts_before else 0
        for position, row in enumerate(rows):
            if (not remaining and position >= first) or remaining < len(_assistant_text(row)):
                return Place(position, remaining)
            remaining -= len(_assistant_text(row))
        return end_of(rows)

    def has_more_prompts(self, rows: Sequence[Row]) -> bool:
        """Returns whether a whole history is known to have more prompts than came before the turn."""
        count = sum(prompt_in(row) is not None for row in rows)
        return self._text_before is not None and count > self._prompts_before

    def _is_equal(self, prompt: m.UserMessageItem | None) -> bool:
        return prompt is not None and self.text is not None and prompt.text.strip() == self.text.strip()


def start_of_latest_turn(rows: Sequence[Row], agent: m.AgentSnapshot) -> int:
    """Returns the position of the latest turn's first row, which is its prompt if that is in the history."""
    turn_id = agent.active_turn.turn_id if agent.active_turn else None
    started_at = agent.active_turn.started_at if agent.active_turn else None
    has_passed_prompt = False
    for position in reversed(range(len(rows))):
        row = rows[position]
        if not has_passed_prompt:
            turn_id = turn_id or row.turn_id
        is_other_turn = row.turn_id != turn_id and (has_passed_prompt or row.turn_id is not None)
        if is_other_turn or row.timestamp < (started_at or ""):
            return position + 1
        if prompt_in(row):
            if row.turn_id is None:
                return position
            has_passed_prompt = True  # It may have steered a turn that began earlier.
    return 0


def end_of(rows: Sequence[Row]) -> Place:
    """Returns the place after all rows. Text that follows with no prompt may continue the last of them."""
    said = _assistant_text(rows[-1]) if rows else b""
    return Place(len(rows) - 1, len(said)) if said else Place(len(rows))


def ids_of(prompt: m.UserMessageItem) -> set[str]:
    """Returns the ids that a prompt's row carries."""
    return {each for each in (prompt.client_message_id, prompt.message_id) if each}


def _assistant_text(row: Row) -> bytes:
    return to_utf16(row.item.text) if isinstance(row.item, m.AssistantMessageItem) else b""
