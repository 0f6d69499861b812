"""The lists of agents and workspaces: sorting, paging, catching up, and updates to subscribers."""

from __future__ import annotations

import base64
import json
from collections.abc import Callable, Collection, Sequence
from functools import cmp_to_key
from typing import TYPE_CHECKING, Any, TypeVar
from uuid import uuid4

from paseo_protocol import messages as m
from paseo_protocol.base import ABSENT, Model
from paseo_protocol.standin.downgrades import sees_background_agents, sees_provider
from paseo_protocol.standin.errors import RequestError
from paseo_protocol.standin.placement import placement_of, workspace_of
from paseo_protocol.standin.runner import now
from paseo_protocol.standin.subscriptions import Subscription

if TYPE_CHECKING:
    from paseo_protocol.standin.daemon import StandIn
    from paseo_protocol.standin.sockets import Socket

T = TypeVar("T")
_PAGE_LIMIT = 200
WORKSPACE_STATUSES = ("needs_input", "failed", "running", "attention", "done")
"""The most urgent comes first."""


class Journal:
    """Records when each entry of a list last changed, so that a client can catch up."""

    def __init__(self, ids: Collection[str] = ()) -> None:
        self.generation = str(uuid4())
        self.head = len(ids)
        self.changed_at = {id: seq for seq, id in enumerate(ids, 1)}

    def note(self, id: str) -> None:
        """Records that an entry was added, changed or removed."""
        self.head = self.changed_at[id] = self.head + 1

    def since(self, cursor: m.SyncCursor, listed: Collection[str]) -> tuple[set[str], m.SyncResult]:
        """Returns the ids to send to a client at `cursor`, and whether they are changes or a snapshot."""
        head: dict[str, Any] = {"generation": self.generation, "head_seq": self.head}
        if cursor.generation is None or cursor.after_seq is None:
            return set(listed), m.SyncResult(**head, mode="snapshot", reason="no_cursor", removals=[])
        if cursor.generation != self.generation:
            return set(listed), m.SyncResult(
                **head, mode="snapshot", reason="generation_changed", removals=[]
            )
        changed = {id: seq for id, seq in self.changed_at.items() if seq > cursor.after_seq}
        removals = [m.SyncRemoval(id=id, seq=seq) for id, seq in changed.items() if id not in listed]
        return changed.keys() & listed, m.SyncResult(**head, mode="changes", removals=removals)

    def stamp(self, subscription: Subscription) -> dict[str, Any]:
        """Returns the sync fields for an update, which are empty unless the subscription asked to sync."""
        return {"generation": self.generation, "seq": self.head} if subscription.request.sync else {}


def page_of(
    entries: Sequence[T],
    values: Callable[[T], dict[str, Any]],
    sort: Sequence[tuple[str, str]],
    page: m.PageRequest | None,
    *,
    whole: bool,
    name: str,
) -> tuple[list[T], m.PageInfo]:
    """Sorts the entries and returns one page of them, or all of them if `whole` is set.

    A cursor holds the sort values of a page's last entry, so changes between pages do not shift the rest. But
    an entry that moves to before the cursor is skipped. `name` names the list in errors.
    """
    sort = [*sort, ("id", "asc")]

    def compare(one: dict[str, Any], other: dict[str, Any]) -> int:
        for key, direction in sort:
            if one[key] != other[key]:
                return -1 if (one[key] < other[key]) == (direction == "asc") else 1
        return 0

    rank = cmp_to_key(compare)
    ordered = sorted(entries, key=lambda entry: rank(values(entry)))
    cursor, limit = (page.cursor, page.limit) if page else (None, _PAGE_LIMIT)
    if whole:  # A catch-up that was cut short would move the client's cursor past what it lacks.
        cursor, limit = None, len(ordered)
    if cursor:
        try:
            position = json.loads(base64.urlsafe_b64decode(cursor))
            if position["sort"] != [list(by) for by in sort]:
                raise RequestError(f"{name} cursor does not match current sort", "invalid_cursor")
            ordered = [entry for entry in ordered if compare(values(entry), position["values"]) > 0]
        except (ValueError, KeyError, TypeError):
            raise RequestError(f"Invalid {name} cursor", "invalid_cursor") from None
    following = None
    if len(ordered) > limit:
        last = values(ordered[limit - 1])
        position = {"sort": sort, "values": {key: last[key] for key, _ in sort}}
        following = base64.urlsafe_b64encode(json.dumps(position).encode()).decode()
    return ordered[:limit], m.PageInfo(next_cursor=following, prev_cursor=cursor, has_more=bool(following))


def lists_agent(request: m.FetchAgentsRequest, agent: m.AgentSnapshot, socket: Socket) -> bool:
    """True if the agent passes the request's filter, and the client may see it."""
    return (
        sees_provider(socket, agent.provider)
        and _passes_filter(socket.daemon, request, agent)
        and _is_shown(request, agent, socket)
    )


def _asks_for_background(request: m.FetchAgentsRequest | m.FetchWorkspacesRequest) -> bool:
    return any(each and each.include_background for each in (request, request.filter))


def _is_shown(request: m.FetchAgentsRequest, agent: m.AgentSnapshot, socket: Socket) -> bool:
    """False for an internal agent, and for a background agent unless the request asks for those."""
    if "backgroundAgents" not in socket.daemon.behaviour.features:
        return True
    if agent.internal or (agent.background and not sees_background_agents(socket)):
        return False
    workspace = workspace_of(socket.daemon, agent)
    return _asks_for_background(request) or not (agent.background or (workspace and workspace.background))


def _passes_filter(daemon: StandIn, request: m.FetchAgentsRequest, agent: m.AgentSnapshot) -> bool:
    wanted = request.filter or m.AgentFilter()
    return (
        (not agent.archived_at or bool(wanted.include_archived and request.scope != "active"))
        and (wanted.labels or {}).items() <= (agent.labels or {}).items()
        and (not wanted.project_keys or placement_of(daemon, agent).project_key in wanted.project_keys)
        and (not wanted.statuses or agent.status in wanted.statuses)
        and wanted.requires_attention in (None, bool(agent.requires_attention))
        and (
            wanted.thinking_option_id is ABSENT
            or wanted.thinking_option_id == (agent.thinking_option_id or None)
        )
    )


def lists_workspace(request: m.FetchWorkspacesRequest, workspace: m.WorkspaceDescriptor) -> bool:
    """True if the workspace passes the request's filter."""
    wanted = request.filter or m.WorkspaceFilter()
    words = (workspace.id, workspace.name, workspace.project_id)
    return (
        any((wanted.query or "").strip().lower() in word.lower() for word in words)
        and wanted.project_id in (None, workspace.project_id)
        and workspace.id.startswith(wanted.id_prefix or "")
        and (not workspace.background or _asks_for_background(request))
    )


def agent_changed(daemon: StandIn, id: str) -> None:
    """Records that an agent was added, changed or removed, and notifies subscribers."""
    daemon.agent_journal.note(id)
    agent = daemon.agents[id].snapshot if id in daemon.agents else None
    for held in daemon.subscriptions("agents"):
        stamp = daemon.agent_journal.stamp(held)
        if agent and lists_agent(held.request, agent, held.sockets[0]):
            upsert = m.AgentUpsert(agent=agent, project=placement_of(daemon, agent), **stamp)
            _enter(held, id, m.AgentUpdate(payload=upsert))
        elif not (agent and _passes_filter(daemon, held.request, agent)):
            # A daemon does not remember whom it listed, so each change outside the filter is a removal.
            held.members.discard(id)
            held.publish(m.AgentUpdate(payload=m.AgentRemoval(agent_id=id, **stamp)))
    _note_activity(daemon, id, agent)


def _activity_of(agent: m.AgentSnapshot) -> str:
    """Returns the status that an agent gives its workspace."""
    if agent.archived_at:
        return "done"
    if agent.pending_permissions:
        return "needs_input"
    if agent.status in ("error", "running"):
        return "failed" if agent.status == "error" else "running"
    return "attention" if agent.requires_attention else "done"


def _note_activity(daemon: StandIn, id: str, agent: m.AgentSnapshot | None) -> None:
    """Gives an agent's workspace the most urgent status that any of its agents has."""
    before = daemon.agent_activity.pop(id, None)
    if agent and agent.workspace_id and (activity := _activity_of(agent)) != "done":
        daemon.agent_activity[id] = agent.workspace_id, activity
    after = daemon.agent_activity.get(id)
    if before == after or not (changed := after or before) or changed[0] not in daemon.workspaces:
        return
    workspace = daemon.workspaces[changed[0]]
    statuses = (status for place, status in daemon.agent_activity.values() if place == workspace.id)
    if (status := min(statuses, key=WORKSPACE_STATUSES.index, default="done")) != workspace.status:
        daemon.workspaces[workspace.id] = workspace.model_copy(
            update={"status": status, "status_entered_at": now()}
        )
        workspace_changed(daemon, workspace.id)


def workspace_changed(daemon: StandIn, id: str, **removal: Any) -> None:
    """Records that a workspace was added, changed or removed, and notifies subscribers.

    `removal` holds further fields for the notice that it was removed.
    """
    daemon.workspace_journal.note(id)
    workspace = daemon.workspaces.get(id)
    for held in daemon.subscriptions("workspaces"):
        stamp = daemon.workspace_journal.stamp(held)
        if workspace and lists_workspace(held.request, workspace):
            _enter(held, id, m.WorkspaceUpdate(payload=m.WorkspaceUpsert(workspace=workspace, **stamp)))
        else:
            _leave(held, id, m.WorkspaceUpdate(payload=m.WorkspaceRemoval(id=id, **removal, **stamp)))


def _enter(subscription: Subscription, id: str, update: Model) -> None:
    subscription.members.add(id)
    subscription.publish(update)


def _leave(subscription: Subscription, id: str, update: Model) -> None:
    if id in subscription.members:
        subscription.members.remove(id)
        subscription.publish(update)
