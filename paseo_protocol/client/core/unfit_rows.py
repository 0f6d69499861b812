"""Gives each row that does not fit its schema a place in the timeline, as an unknown item."""

from __future__ import annotations

from collections.abc import Sequence

from paseo_protocol import messages as m
from paseo_protocol.wire.unfit import Unfit, unfit


def placed(
    entries: Sequence[m.TimelineEntry | Unfit], start: m.TimelineCursor | None, end: m.TimelineCursor | None
) -> list[m.TimelineEntry]:
    """Returns the entries of a page that runs from `start` to `end`, with a real entry for each `Unfit`.

    A row that does not say which sequence numbers it covers takes the one after the row before it.
    """
    rows: list[m.TimelineEntry] = []
    for entry in entries:
        if isinstance(entry, Unfit):
            following = rows[-1].seq_end + 1 if rows else start.seq if start else 0
            entry = _as_entry(entry, min(following, end.seq) if end else following)
        rows.append(entry)
    return rows


def with_live_row(message: m.AgentStream) -> m.AgentStream:
    """Returns the message, with a real row in place of an `Unfit` that says that it is one."""
    event = message.payload.event
    if not isinstance(event, Unfit) or event.raw.get("type") != "timeline":
        return message
    row = m.TimelineEvent.model_construct(
        provider=getattr(event, "provider", ""), item=_item_of(event), turn_id=getattr(event, "turn_id", None)
    )
    return message.model_copy(update={"payload": message.payload.model_copy(update={"event": row})})


def _item_of(row: Unfit) -> Unfit:
    item = row.raw.get("item")
    return unfit(item if isinstance(item, dict) else {"row": row.raw}, f"in its row, {row.reason}")


def _as_entry(entry: Unfit, guessed_seq: int) -> m.TimelineEntry:
    ranges = getattr(entry, "source_seq_ranges", None) or []
    seq = getattr(entry, "seq", None)  # A subagent's row has this.
    last = getattr(entry, "seq_end", None) or seq or (ranges[-1].end_seq if ranges else None)
    first = getattr(entry, "seq_start", None) or (ranges[0].start_seq if ranges else last or guessed_seq)
    return m.TimelineEntry.model_construct(
        provider=getattr(entry, "provider", ""),
        item=_item_of(entry),
        turn_id=getattr(entry, "turn_id", None),
        timestamp=getattr(entry, "timestamp", ""),
        seq_start=first,
        seq_end=max(first, last or first),
        source_seq_ranges=ranges,
        collapsed=[],
    )
