"""Handlers that list, find, change and remove agents."""

from __future__ import annotations

from typing import Any
from uuid import uuid4

from paseo_protocol import messages as m
from paseo_protocol.base import ABSENT, Model
from paseo_protocol.standin.agents import Agent
from paseo_protocol.standin.directory import (
    agent_changed,
    lists_agent,
    page_of,
)
from paseo_protocol.standin.dispatch import Handler
from paseo_protocol.standin.downgrades import sees_provider
from paseo_protocol.standin.errors import DaemonError, RequestError
from paseo_protocol.standin.placement import placement_of
from paseo_protocol.standin.sockets import Socket
from paseo_protocol.standin.titles import is_found, trim

_STATUS_PRIORITY = {"error": 1, "running": 2, "initializing": 3}


def agent_with_id(socket: Socket, id: str) -> Agent:
    """Returns the agent with exactly this id, or raises `RequestError`."""
    if id not in socket.daemon.agents:
        raise DaemonError(f"Agent not found: {id}")
    return socket.daemon.agents[id]


def find_agent(socket: Socket, name: str) -> Agent:
    """Finds an agent by its id, a unique prefix of its id, or its title, or raises `RequestError`."""
    agents, name = socket.daemon.agents, name.strip()
    if name in agents:
        return agents[name]
    found = [agent for id, agent in agents.items() if name and id.startswith(name)]
    found = found or [agent for agent in agents.values() if agent.snapshot.title == name]
    if len(found) > 1:
        raise RequestError(f'Agent identifier "{name}" is ambiguous')
    return found[0] if found else agent_with_id(socket, name)


def _sort_values(agent: m.AgentSnapshot) -> dict[str, Any]:
    return {
        "id": agent.id,
        "status_priority": 0 if agent.pending_permissions else _STATUS_PRIORITY.get(agent.status, 4),
        "created_at": agent.created_at,
        "updated_at": agent.updated_at,
        "title": (agent.title or "").lower(),
    }


def _order(sort: list[m.AgentSort] | None) -> list[tuple[str, str]]:
    return [(by.key, by.direction) for by in sort or ()] or [("updated_at", "desc")]


def list_agents(request: m.FetchAgentsRequest, socket: Socket) -> Model:
    """Returns a page of agents, or the changes since a sync cursor, and subscribes if asked to."""
    journal = socket.daemon.agent_journal
    snapshots = (agent.snapshot for agent in socket.daemon.agents.values())
    listed = {agent.id: agent for agent in snapshots if lists_agent(request, agent, socket)}
    wanted, sync = journal.since(request.sync, listed) if request.sync else (set(listed), None)
    sort = _order(request.sort)
    page, info = page_of(
        [listed[id] for id in wanted], _sort_values, sort, request.page, whole=bool(sync), name="fetch_agents"
    )
    subscription = socket.subscribe("agents", request) if request.subscribe else None
    if subscription:
        subscription.members.update(listed)
    entries = [
        m.AgentDirectoryEntry(
            agent=agent,
            project=placement_of(socket.daemon, agent),
            sync_seq=journal.changed_at[agent.id] if sync else None,
        )
        for agent in page
    ]
    payload = m.FetchAgentsResponsePayload(
        request_id=request.request_id,
        subscription_id=(subscription.id or str(uuid4())) if subscription else ABSENT,
        entries=entries,
        page_info=info,
        sync=sync,
    )
    return m.FetchAgentsResponse(payload=payload)


def list_history(request: m.FetchAgentHistoryRequest, socket: Socket) -> Model:
    """Lists agents as `list_agents` does, with the archived ones unless the filter leaves them out."""
    wanted = request.filter or m.AgentFilter()
    wanted = wanted.model_copy(update={"include_archived": wanted.include_archived is not False})
    listing = m.FetchAgentsRequest(filter=wanted)
    snapshots = (agent.snapshot for agent in socket.daemon.agents.values())
    listed = [
        each
        for each in snapshots
        if lists_agent(listing, each, socket) and is_found(request.search, each.title or "")
    ]
    page, info = page_of(
        listed, _sort_values, _order(request.sort), request.page, whole=False, name="fetch_agents"
    )
    entries = [m.AgentDirectoryEntry(agent=each, project=placement_of(socket.daemon, each)) for each in page]
    payload = m.FetchAgentHistoryResponsePayload(
        request_id=request.request_id, entries=entries, page_info=info
    )
    return m.FetchAgentHistoryResponse(payload=payload)


def fetch_agent(request: m.FetchAgentRequest, socket: Socket) -> Model:
    """Returns the agent with this id, start of an id or title."""
    outcome: dict[str, Any]
    try:
        agent = find_agent(socket, request.agent_id).snapshot
        if not sees_provider(socket, agent.provider):
            raise RequestError(f"Agent not found: {request.agent_id}")
        outcome = {"agent": agent, "project": placement_of(socket.daemon, agent), "error": None}
    except RequestError as error:
        outcome = {"agent": None, "project": None, "error": str(error)}
    return m.FetchAgentResponse(payload=m.FetchAgentResponsePayload(request_id=request.request_id, **outcome))


def update_agent(request: m.UpdateAgentRequest, socket: Socket) -> Model:
    """Changes an agent's title, and adds labels to it."""
    error = None
    try:
        title = trim(request.name or "")
        if not title and not request.labels:
            raise RequestError("Nothing to update (provide name and/or labels)")
        agent = agent_with_id(socket, request.agent_id)
        labels = (agent.snapshot.labels or {}) | (request.labels or {})
        agent.update(title=title or agent.snapshot.title, labels=labels)
    except RequestError as failure:
        error = str(failure)
    payload = m.AgentActionResult(
        request_id=request.request_id, agent_id=request.agent_id, accepted=not error, error=error
    )
    return m.UpdateAgentResponse(payload=payload)


def clear_attention(request: m.ClearAgentAttention, socket: Socket) -> Model | None:
    """Clears the attention mark of one or more agents. It replies only if the request has an id."""
    ids = [request.agent_id] if isinstance(request.agent_id, str) else request.agent_id
    agents = [agent_with_id(socket, id) for id in ids]
    for agent in agents:
        agent.update(requires_attention=False, attention_reason=None, attention_timestamp=None)
    if request.request_id is None:
        return None
    payload = m.ClearAgentAttentionResponsePayload(
        request_id=request.request_id, agent_id=request.agent_id, agents=[agent.snapshot for agent in agents]
    )
    return m.ClearAgentAttentionResponse(payload=payload)


def archive(request: m.ArchiveAgentRequest, socket: Socket) -> Model:
    """Archives an agent, and cancels its turn."""
    agent = agent_with_id(socket, request.agent_id)
    at = agent.archive()
    return m.AgentArchived(
        payload=m.AgentArchivedPayload(request_id=request.request_id, agent_id=agent.id, archived_at=at)
    )


def delete(request: m.DeleteAgentRequest, socket: Socket) -> Model:
    """Deletes an agent. A daemon reports success for an id that it does not know, too."""
    if agent := socket.daemon.agents.get(request.agent_id):
        agent.close(deleted=True)
        del socket.daemon.agents[agent.id]
        agent_changed(socket.daemon, agent.id)
    return m.AgentDeleted(
        payload=m.AgentDeletedPayload(request_id=request.request_id, agent_id=request.agent_id)
    )


HANDLERS: dict[type, Handler] = {
    m.FetchAgentsRequest: list_agents,
    m.FetchAgentHistoryRequest: list_history,
    m.FetchAgentRequest: fetch_agent,
    m.UpdateAgentRequest: update_agent,
    m.ClearAgentAttention: clear_attention,
    m.ArchiveAgentRequest: archive,
    m.DeleteAgentRequest: delete,
}
