"""Turns the wire's models into the shapes of `contract.ts`.

Any entry of a list may be an `Unfit`, of which only some fields can be read. So fields are read with
`getattr` and a default, and an entry is shown as far as it can be.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from paseo_protocol import messages as m
from paseo_protocol.app.updates import Json
from paseo_protocol.base import Model
from paseo_protocol.timeline import Appended, Edit, Inserted, Removed, Row, Updated
from paseo_protocol.timeline.cache_text import unfit_as_json
from paseo_protocol.wire import Unfit

_STATUSES = {
    "initializing": "starting",
    "idle": "idle",
    "running": "running",
    "error": "error",
    "closed": "closed",
}


def read(model: object, name: str, default: Any = None) -> Any:
    """Returns a field's value, or the default if it is absent, null, empty or unreadable."""
    return getattr(model, name, None) or default


def as_json(model: Model) -> Json:
    """Returns a model as it is on the wire."""
    return model.model_dump(warnings=False)


def row(shown: Row) -> Json:
    """Converts a timeline's row to a `Row` of the contract."""
    item = unfit_as_json(shown.item) if isinstance(shown.item, Unfit) else as_json(shown.item)
    shape: Json = {"id": shown.id, "item": item, "timestamp": shown.timestamp, "seq": shown.seq}
    if shown.provider is None:
        shape["isPending"] = True
    if shown.attachments:
        shape["pictures"] = [*shown.attachments]
    return shape


def edit(change: Edit) -> Json:
    """Converts an edit of a timeline to an `Edit` of the contract."""
    match change:
        case Appended(position, _, text, timestamp):
            return {"edit": "append", "position": position, "text": text, "timestamp": timestamp}
        case Inserted(position, new):
            return {"edit": "insert", "position": position, "row": row(new)}
        case Updated(position, new):
            return {"edit": "update", "position": position, "row": row(new)}
        case Removed(position):
            return {"edit": "remove", "position": position}
    return {"edit": "clear"}


def project(source: m.ProjectDescriptor | m.WorkspaceDescriptor) -> Json:
    """Returns a `Project`, from its own description or from that of one of its workspaces."""
    path = read(source, "project_root_path", "")
    name = read(source, "project_custom_name", read(source, "project_display_name", path))
    return {"id": read(source, "project_id", ""), "name": name, "path": path}


def workspace(key: str, source: m.WorkspaceDescriptor) -> Json:
    """Converts a workspace to a `Workspace` of the contract."""
    path, stat = (
        read(source, "workspace_directory", read(source, "project_root_path", "")),
        read(source, "diff_stat"),
    )
    branch = read(read(source, "git_runtime"), "current_branch")
    return {
        "id": key,
        "project": read(source, "project_id", ""),
        "name": read(source, "title", read(source, "name", path)),
        "path": path,
        "branch": branch,
        "isGit": read(source, "project_kind") == "git" or branch is not None,
        "changes": stat and {"additions": stat.additions, "deletions": stat.deletions},
    }


def agent(key: str, source: m.AgentSnapshot, workspace_id: str | None, requests: list[Json]) -> Json:
    """Converts a snapshot to an `Agent` of the contract, which waits for these requests."""
    reason = read(source, "attention_reason") if read(source, "requires_attention") else None
    status = "running" if read(source, "active_turn") else _STATUSES.get(read(source, "status"), "unknown")
    return {
        "id": key,
        "workspace": workspace_id,
        "title": title(source),
        "provider": read(source, "provider", ""),
        "model": read(source, "model"),
        "mode": read(source, "current_mode_id"),
        "modes": choices(read(source, "available_modes", ())),
        "cwd": read(source, "cwd", ""),
        "status": status,
        "attention": "permission" if requests else reason if reason in ("finished", "error") else None,
        "error": read(source, "last_error") if status == "error" else None,
        "updatedAt": read(source, "updated_at", ""),
        "requests": requests,
    }


def title(source: m.AgentSnapshot | None) -> str:
    """Returns what an agent is called."""
    return str(read(source, "title", "Untitled agent"))


def provider(entry: m.ProviderSnapshotEntry) -> Json:
    """Converts an entry of the catalog to a `Provider` of the contract."""
    models = [
        model for model in read(entry, "models", ()) if getattr(model, "is_selectable", None) is not False
    ]
    if getattr(entry, "enabled", None) is False:
        unavailable = "It is turned off on this host."
    elif read(entry, "status") == "loading":
        unavailable = "It is still loading."
    elif read(entry, "status") != "ready":
        unavailable = read(entry, "error", "It is not installed on this host.")
    else:
        unavailable = None
    return _choice(entry.provider, entry) | {
        "unavailable": unavailable,
        "models": choices(models),
        "modes": choices(read(entry, "modes", ())),
        "defaultModel": next((read(model, "id") for model in models if read(model, "is_default")), None),
        "defaultMode": read(entry, "default_mode_id"),
    }


def subagent(source: m.ProviderSubagent) -> Json:
    """Returns an entry of `TimelineState.subagents`."""
    return {
        "id": source.id,
        "title": read(source, "title", read(source, "description", "Subagent")),
        "status": read(source, "status", "unknown"),
        "toolCall": read(source, "tool_call_id"),
    }


def choices(sources: Iterable[m.AgentMode | m.ProviderModel]) -> list[Json]:
    """Returns a `Choice` for each mode or model."""
    return [_choice(source.id, source) for source in sources if read(source, "id")]


def _choice(key: str, source: object) -> Json:
    description = read(source, "description")
    return {"id": key, "label": read(source, "label", key)} | (
        {"description": description} if description else {}
    )
