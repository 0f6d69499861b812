"""Turns timeline items and events into lines of text. `logs` and `attach` use different tags."""

from __future__ import annotations

import json
from typing import NamedTuple

from paseo_protocol import messages as m
from paseo_protocol.base import Unknown
from paseo_protocol.cli.ctl import questions
from paseo_protocol.timeline.items import TOOL_CALLS
from paseo_protocol.wire import Unfit

SUMMARY_LIMIT = 200


class Line(NamedTuple):
    """Holds one piece of output: a tag such as `[User]`, and the text that follows it."""

    tag: str
    text: str = ""
    """Printed directly after the tag, so it includes any space or line break between them."""


def as_log(item: m.TimelineItem) -> Line:
    """Formats an item as `logs` prints it."""
    if isinstance(item, TOOL_CALLS):
        label, subject = _label_and_subject(item.name, item.detail)
        status = "" if item.status == "completed" else f" ({item.status}{_failure_reason(item)})"
        return Line(f"[{label}]", summary(subject) + status)
    match item:
        case m.ReasoningItem():
            return Line("[Thought] ", item.text)
        case m.TodoItem():
            return Line(
                "[Tasks]", "".join(f"\n- [{'x' if t.completed else ' '}] {t.text}" for t in item.items)
            )
    return _shared_line(item)


def as_attached(item: m.TimelineItem) -> Line:
    """Formats an item as `attach` prints it."""
    if isinstance(item, TOOL_CALLS):
        return Line(f"[Tool: {item.name}]", f" {item.status}{_failure_reason(item)}")
    match item:
        case m.ReasoningItem():
            return Line("[Reasoning] ", item.text)
        case m.TodoItem():
            return Line(
                "[Todo]", f" {sum(task.completed for task in item.items)}/{len(item.items)} completed"
            )
    return _shared_line(item)


def permission_request(request: m.PermissionRequest) -> Line:
    """Formats a permission request. Its description and its questions or plan follow, indented."""
    details = [*filter(None, [request.description]), *questions.as_lines(request)]
    return Line("[Permission Required]", "\n  ".join([f" {request.name}", *details]))


def permission_decision(decision: m.PermissionDecision) -> Line:
    """Formats the answer to a permission request."""
    return Line(
        f"[Permission {decision.raw.get('behavior') if isinstance(decision, Unknown) else decision.behavior}]"
    )


def kind_of(item: m.TimelineItem) -> str | None:
    """Returns the value of `logs --filter` that selects this item, or None if no value does."""
    match item:
        case m.UserMessageItem() | m.AssistantMessageItem() | m.ReasoningItem():
            return "text"
        case m.ErrorItem() | m.NotificationItem(level="error"):
            return "errors"
        case Unknown():
            return "tools" if item.raw.get("type") == "tool_call" else None
    return "tools" if isinstance(item, TOOL_CALLS) else None


def _shared_line(item: m.TimelineItem) -> Line:
    """Formats the items that `logs` and `attach` print in the same way."""
    match item:
        case m.AssistantMessageItem():
            return Line("", item.text)
        case m.UserMessageItem():
            return Line("[User]", f" {item.text}")
        case m.ErrorItem():
            return Line("[Error]", f" {item.message}")
        case m.NotificationItem():
            return Line(f"[{item.level.capitalize()}]", f" {item.message}")
        case m.CompactionItem():
            return Line("[Compacted]" if item.status == "completed" else "[Compacting]")
        case m.PluginItem():
            return Line(f"[Plugin: {item.plugin_id}]", summary(f"{item.kind} {_json(item.data)}"))
    raw = item.raw if isinstance(item, Unknown) else {}
    fault = f" (unreadable: {item.reason})" if isinstance(item, Unfit) else ""
    data = summary(_json({key: raw[key] for key in raw if key != "type"}))
    return Line(f"[{raw.get('type', 'unknown')}]", data + fault)


def _label_and_subject(name: str, detail: m.ToolCallDetail) -> tuple[str, str | None]:
    match detail:
        case m.ShellDetail():
            return "Shell", detail.command
        case m.ReadDetail() | m.EditDetail() | m.WriteDetail():
            return detail.type.capitalize(), detail.file_path
        case m.SearchDetail():
            return "Search", detail.query
        case m.FetchDetail():
            return "Fetch", detail.url
        case m.SubAgentDetail():
            return detail.sub_agent_type or "Task", detail.description
        case m.WorktreeSetupDetail():
            return "Worktree Setup", detail.branch_name
        case m.PlainTextDetail():
            return name, detail.label
        case m.PlanDetail():
            return "Plan", detail.text
    return name, None


def _failure_reason(call: object) -> str:
    if not isinstance(call, m.FailedToolCall):
        return ""
    error = call.error.get("message", call.error) if isinstance(call.error, dict) else call.error
    return ":" + summary(error if isinstance(error, str) else _json(error))


def summary(subject: str | None) -> str:
    """Returns the text on one line, cut to the limit, after a space. Empty text stays empty."""
    text = " ".join((subject or "").split())
    if len(text) > SUMMARY_LIMIT:
        text = text[:SUMMARY_LIMIT] + "…"
    return f" {text}" if text else ""


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
