"""What differs between the model providers behind a real daemon: their ids, and the history they keep."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any, Literal, TypeAlias
from uuid import uuid4

from paseo_protocol import messages as m
from paseo_protocol.timeline.items import TEXTS, continues_text, joined
from paseo_protocol.timeline.store import StoredRow

History: TypeAlias = Literal["whole", "without_prompts", "none"]

FAILURE_PREFIX = "[System Error] "
"""Starts the assistant row that the daemon itself writes when a turn fails."""

_COUNTED_TURNS = {"claude": ("foreground", 1), "codex": ("codex", 0), "opencode": ("opencode", 0)}


def turn_ids(provider: str) -> Iterator[str]:
    """Yields the ids of one session's turns. Some providers count them, so a later session repeats them."""
    if provider in _COUNTED_TURNS:
        name, first = _COUNTED_TURNS[provider]
        return (f"{name}-turn-{number}" for number in count(first))
    return (str(uuid4()) for _ in count())


def permission_id(provider: str) -> str:
    """Returns a new id for a permission request. Those of Claude and Codex all start alike."""
    return f"permission-{uuid4()}" if provider in ("claude", "codex") else str(uuid4())


def new_call_id() -> str:
    """Returns a new id for a tool call."""
    return f"call-{uuid4().hex[:8]}"


def question_input(text: str, header: str, labels: Sequence[str], *, multi_select: bool) -> dict[str, Any]:
    """Returns one question in the form in which providers put it in a permission request's input."""
    options = [{"label": label} for label in labels]
    return {"question": text, "header": header, "options": options, "multiSelect": multi_select}


def steering_denies_permissions(provider: str) -> bool:
    """True if a prompt that is sent into a turn denies the requests that the turn is waiting for."""
    return provider in ("claude", "codex", "opencode")


def ignores_unknown_permissions(provider: str) -> bool:
    """True if an answer to a request that is not pending is dropped in silence, instead of failing."""
    return provider == "mock"


def surviving(rows: Sequence[StoredRow], history: History) -> list[StoredRow]:
    """Returns the rows that are left when a restart keeps this much of the history."""
    if history == "without_prompts":
        return [row for row in rows if not isinstance(row.item, m.UserMessageItem)]
    return list(rows) if history == "whole" else []


def remembered(rows: Sequence[StoredRow]) -> list[StoredRow]:
    """Returns rows as a provider recalls them: as whole messages, without anything that the daemon added."""
    messages: list[list[StoredRow]] = []
    for row in rows:
        if isinstance(row.item, m.AssistantMessageItem) and row.item.text.startswith(FAILURE_PREFIX):
            continue
        last = messages[-1][-1] if messages else None
        if last and last.seq + 1 == row.seq and continues_text(last.item, row.item):
            messages[-1].append(row)
        else:
            messages.append([row])
    return [chunks[-1]._replace(item=_whole_item(chunks), turn_id=None) for chunks in messages]


def _whole_item(chunks: Sequence[StoredRow]) -> m.TimelineItem:
    item = chunks[0].item
    if isinstance(item, m.UserMessageItem):
        is_the_clients = item.message_id == item.client_message_id
        return m.UserMessageItem(
            text=item.text, message_id=str(uuid4()) if is_the_clients else item.message_id
        )
    if isinstance(item, TEXTS):
        text = joined(row.item.text for row in chunks if isinstance(row.item, TEXTS))
        return item.model_copy(update={"text": text})
    return item
