"""Handlers that create agents and workspaces, at most once for each idempotency key."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from paseo_protocol import messages as m
from paseo_protocol.base import Model
from paseo_protocol.standin.dispatch import Handler, log_error
from paseo_protocol.standin.errors import RequestError
from paseo_protocol.standin.launching import start_agent
from paseo_protocol.standin.sockets import Socket
from paseo_protocol.standin.titles import title_from, trim
from paseo_protocol.standin.workspaces import add_workspace, require_directory
from paseo_protocol.standin.worktrees import make_worktree

if TYPE_CHECKING:
    from paseo_protocol.standin.daemon import StandIn

_Creation = m.CreateAgentRequest | m.AgentCreateRequest | m.WorkspaceCreateRequest
_RECEIPTS = {"agent": "agentRequestReceipts", "workspace": "workspaceRequestReceipts"}


def _once(socket: Socket, kind: m.CreationKind, request: _Creation, make: Callable[[], str]) -> str:
    """Calls `make` unless the request's idempotency key was used before. Returns the id of what was made."""
    if request.idempotency_key is None or _RECEIPTS[kind] not in socket.daemon.features:
        return make()
    receipts, key = socket.daemon.receipts, (kind, request.idempotency_key)
    asked = {
        name: value for name, value in request.model_dump().items() if name not in ("requestId", "subscribe")
    }
    if key not in receipts:
        receipts[key] = asked, make()
    if receipts[key][0] != asked:
        raise RequestError("The idempotency key was used for another request")
    return receipts[key][1]


def _agent_for(request: m.CreateAgentRequest | m.AgentCreateRequest, socket: Socket) -> m.AgentSnapshot:
    id = _once(socket, "agent", request, lambda: start_agent(socket.daemon, request, request.workspace_id).id)
    if id not in socket.daemon.agents:
        raise RequestError(f"The agent made with this idempotency key was deleted: {id}")
    return socket.daemon.agents[id].snapshot


def create_agent(request: m.CreateAgentRequest, socket: Socket) -> Model | None:
    """Serves `create_agent_request`, which is answered with a status."""
    try:
        agent = _agent_for(request, socket)
    except RequestError as error:
        socket.send(m.AgentCreateFailedStatus(request_id=request.request_id, error=str(error)))
        log_error(socket, f"Failed to create agent: {error}")
        return None
    return m.AgentCreatedStatus(request_id=request.request_id, agent=agent, agent_id=agent.id)


def create_agent_with_lifecycle(request: m.AgentCreateRequest, socket: Socket) -> Model:
    """Serves the newer `AgentCreateRequest`, whose reply includes the state of the creation."""
    try:
        agent = _agent_for(request, socket)
    except RequestError as error:
        payload = m.AgentCreateResponsePayload(request_id=request.request_id, agent=None, error=str(error))
    else:
        creation = _creation(socket, "agent", request.idempotency_key)
        payload = m.AgentCreateResponsePayload(
            request_id=request.request_id, agent=agent, error=None, creation=creation
        )
    return m.AgentCreateResponse(payload=payload)


def _directory_for(daemon: StandIn, source: m.WorkspaceSource) -> str:
    """Returns the directory of a new workspace, and makes it first if it is to be a worktree."""
    assert isinstance(source, m.DirectoryWorkspaceSource | m.WorktreeWorkspaceSource)
    project = daemon.projects.get(source.project_id or "")
    if source.project_id and not project and daemon.behaviour.since("0.2.0"):
        raise RequestError(f"Unknown project: {source.project_id}", "unknown_project")
    if isinstance(source, m.DirectoryWorkspaceSource):
        require_directory(daemon, source.path)
        return source.path
    if not (cwd := source.cwd or (project.project_root_path if project else None)):
        raise RequestError("cwd or projectId is required for a worktree-backed workspace", "source_required")
    return make_worktree(daemon, cwd, source)


def create_workspace(request: m.WorkspaceCreateRequest, socket: Socket) -> Model:
    """Creates a workspace in a directory or a new worktree, with its first agent if one is given."""
    daemon = socket.daemon

    def make() -> str:
        prompt = request.first_agent_context.prompt if request.first_agent_context else None
        title = trim(request.title or "") or title_from(prompt)
        id = add_workspace(
            daemon,
            _directory_for(daemon, request.source),
            title,
            request.workspace_id,
            background=request.background,
        ).id
        if request.agent:
            start_agent(daemon, request.agent, id)
        return id

    outcome: dict[str, Any]
    try:
        id = _once(socket, "workspace", request, make)
        if id not in daemon.workspaces:
            raise RequestError(f"The workspace made with this idempotency key was archived: {id}")
        inside = (agent.snapshot for agent in daemon.agents.values() if agent.snapshot.workspace_id == id)
        outcome = {
            "workspace": daemon.workspaces[id],
            "agent": next(inside, None) if request.agent else None,
            "creation": _creation(socket, "workspace", request.idempotency_key),
            "error": None,
        }
    except RequestError as error:
        code = None if error.code == "handler_error" else error.code
        outcome = {"workspace": None, "error": str(error), "error_code": code}
    payload = m.WorkspaceCreateResponsePayload(
        request_id=request.request_id, setup_terminal_id=None, **outcome
    )
    return m.WorkspaceCreateResponse(payload=payload)


def subscribe(request: m.CreationSubscribeRequest, socket: Socket) -> Model:
    """Returns the state of the creation with an idempotency key, and subscribes unless told not to."""
    key = f"{request.kind}:{request.idempotency_key}"
    payload = m.CreationSubscribeResponsePayload(
        request_id=request.request_id,
        subscription_id=None if request.subscribe is False else socket.subscribe("creation", request, key).id,
        snapshot=_creation(socket, request.kind, request.idempotency_key),
        error=None,
    )
    return m.CreationSubscribeResponse(payload=payload)


def _creation(socket: Socket, kind: m.CreationKind, key: str | None) -> m.CreationSnapshot | None:
    """Returns the state of a creation, if it is known. Here it is always complete, as it takes no time."""
    daemon = socket.daemon
    if key is None or (kind, key) not in daemon.receipts:
        return None
    id = daemon.receipts[kind, key][1]
    agent = daemon.agents[id].snapshot if id in daemon.agents else None
    return m.CreationSnapshot(
        kind=kind,
        idempotency_key=key,
        revision=1,
        phase="completed",
        workspace_id=id if kind == "workspace" else agent.workspace_id if agent else None,
        agent_id=id if kind == "agent" else None,
        workspace=daemon.workspaces.get(id),
        agent=agent,
        error=None,
    )


HANDLERS: dict[type, Handler] = {
    m.CreateAgentRequest: create_agent,
    m.AgentCreateRequest: create_agent_with_lifecycle,
    m.WorkspaceCreateRequest: create_workspace,
    m.CreationSubscribeRequest: subscribe,
}
