"""Says how timeline items combine. The daemon's projection and the client's view share these rules."""

from __future__ import annotations

from collections.abc import Hashable, Iterable

from paseo_protocol import surrogates
from paseo_protocol.base import Unknown
from paseo_protocol.messages import (
    AssistantMessageItem,
    CanceledToolCall,
    CompactionItem,
    CompletedToolCall,
    FailedToolCall,
    PluginItem,
    ReasoningItem,
    RunningToolCall,
    TimelineItem,
    UnknownDetail,
)

TEXTS = (AssistantMessageItem, ReasoningItem)
TOOL_CALLS = (RunningToolCall, CompletedToolCall, FailedToolCall, CanceledToolCall)
# `isinstance` is slow on pydantic's classes when it fails, and these tests run for every live row.
_TOOL_CALL_TYPES = frozenset(TOOL_CALLS)


def identity_of(item: TimelineItem) -> Hashable | None:
    """Returns the key by which later items update this one, such as a tool call's id, or else None."""
    kind = type(item)
    if kind in _TOOL_CALL_TYPES:
        return item.call_id  # type: ignore[union-attr]
    if type(item) is PluginItem:
        return item.plugin_id, item.id
    if kind not in TEXTS and isinstance(item, Unknown):  # A newer daemon added a status, or dropped a field.
        match item.raw:
            case {"type": "tool_call", "callId": str(call_id)}:
                return call_id
            case {"type": "plugin", "pluginId": str(plugin_id), "id": str(item_id)}:
                return plugin_id, item_id
    return None


def continues_text(earlier: TimelineItem, later: TimelineItem) -> bool:
    """Returns whether the later item is more text of the earlier item's message (T2.6, T9.3)."""
    if type(earlier) is AssistantMessageItem and type(later) is AssistantMessageItem:
        return later.message_id is None or later.message_id == earlier.message_id
    return type(earlier) is ReasoningItem and type(later) is ReasoningItem


def joined(chunks: Iterable[str]) -> str:
    """Joins chunks of text, and repairs any character that was cut in two between them."""
    return surrogates.join_pairs("".join(chunks))


def updated(earlier: TimelineItem, later: TimelineItem) -> TimelineItem:
    """Returns the later item, plus what it omits of an earlier tool call (T2.5) or compaction (T9.5)."""
    kept: dict[str, object] = {}
    if isinstance(later, TOOL_CALLS) and isinstance(earlier, TOOL_CALLS):
        if type(later.detail) is UnknownDetail and type(earlier.detail) is not UnknownDetail:
            kept["detail"] = earlier.detail
        if earlier.metadata is not None:
            kept["metadata"] = earlier.metadata | (later.metadata or {})
    elif type(later) is CompactionItem and type(earlier) is CompactionItem:
        kept = {
            key: getattr(earlier, key) for key in ("trigger", "pre_tokens") if getattr(later, key) is None
        }
    return later.model_copy(update=kept) if kept else later
