"""Implements `inspect`."""

from __future__ import annotations

import json
from typing import Any

from paseo_protocol import messages as m
from paseo_protocol.cli.ctl.agents import model_of, thinking_of
from paseo_protocol.cli.ctl.screen import Column, Result
from paseo_protocol.cli.ctl.values import abbreviate_home
from paseo_protocol.client import Client
from paseo_protocol.client.core.creation import PARENT_LABEL

_COLUMNS = (Column("KEY", "key"), Column("VALUE", "value"))


async def inspect(paseo: Client, agent_id: str) -> Result:
    """Describes one agent, as a table of keys and values or as one object."""
    agent = await paseo.agents.get(agent_id)
    facts = _facts(agent)
    shown = facts | {"Cwd": abbreviate_home(agent.cwd)}
    if usage := facts["LastUsage"]:
        cost = usage["CostUsd"]
        shown["LastUsage"] = usage | {"CostUsd": f"${cost:.{4 if 0 < cost < 0.01 else 2}f}"}
    rows = [
        {"key": key, "value": _text(value)}
        for key, value in shown.items()
        if value or key not in ("LastUsage", "AvailableModes")
    ]
    return Result(facts, _COLUMNS, rows, [row["key"] for row in rows])


def _facts(agent: m.AgentSnapshot) -> dict[str, Any]:
    usage, capabilities, labels = agent.last_usage, agent.capabilities, agent.labels or {}
    return {
        "Id": agent.id,
        "Name": agent.title or "-",
        "Provider": agent.provider,
        "Model": model_of(agent) or "-",
        "Thinking": thinking_of(agent),
        "Status": str(agent.status),
        "Archived": bool(agent.archived_at),
        "ArchivedAt": agent.archived_at or None,
        "Mode": agent.current_mode_id or "default",
        "Cwd": agent.cwd,
        "CreatedAt": agent.created_at,
        "UpdatedAt": agent.updated_at,
        "LastUsage": usage
        and {
            "InputTokens": _number(usage.input_tokens),
            "OutputTokens": _number(usage.output_tokens),
            "CachedTokens": _number(usage.cached_input_tokens),
            "CostUsd": _number(usage.total_cost_usd),
        },
        "Capabilities": {
            "Streaming": capabilities.supports_streaming,
            "Persistence": capabilities.supports_session_persistence,
            "DynamicModes": capabilities.supports_dynamic_modes,
            "McpServers": capabilities.supports_mcp_servers,
        },
        "AvailableModes": [{"id": mode.id, "label": mode.label} for mode in agent.available_modes],
        "PendingPermissions": [
            {"id": request.id, "tool": request.name} for request in agent.pending_permissions
        ],
        "Worktree": labels.get("paseo.worktree"),
        "ParentAgentId": labels.get(PARENT_LABEL),
    }


def _number(value: float | None) -> float:
    """Returns a whole number as an int, so that it prints without `.0`, as in JavaScript. None is 0."""
    return value if value and value % 1 else int(value or 0)


def _text(value: Any) -> str:
    match value:
        case str():
            return value
        case dict():
            return ", ".join(f"{key}: {_text(entry)}" for key, entry in value.items())
        case [_, *_]:
            return ", ".join("{} ({})".format(*entry.values()) for entry in value)
    return json.dumps(value)
