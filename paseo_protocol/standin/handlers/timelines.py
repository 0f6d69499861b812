"""Handlers that fetch, subscribe to, refresh and rewind an agent's timeline, and list its prompts."""

from __future__ import annotations

from paseo_protocol import messages as m
from paseo_protocol.base import Model
from paseo_protocol.standin.agents import Agent
from paseo_protocol.standin.dispatch import Handler
from paseo_protocol.standin.errors import RequestError
from paseo_protocol.standin.handlers.agents import agent_with_id
from paseo_protocol.standin.sockets import Socket
from paseo_protocol.standin.workspaces import restore_workspace
from paseo_protocol.timeline import failed_page


def fetch(request: m.FetchAgentTimelineRequest, socket: Socket) -> Model:
    """Returns a page of an agent's timeline, and loads the agent if it is only stored."""
    behaviour, agent = socket.daemon.behaviour, socket.daemon.agents.get(request.agent_id)
    if behaviour.since("0.9.0"):
        request = request.model_copy(update={"projection": "projected"})
    if agent is None:
        page = failed_page(request, f"Agent not found: {request.agent_id}")
    else:
        agent.load()
        page = agent.store.page(request, agent.snapshot, by_rows=not behaviour.since("0.2.0"))
    return m.FetchAgentTimelineResponse(payload=page)


def list_prompts(request: m.AgentTimelineListPromptsRequest, socket: Socket) -> Model:
    """Lists the prompts in an agent's timeline."""
    if agent := socket.daemon.agents.get(request.agent_id):
        agent.load()
    payload = m.AgentTimelineListPromptsResponsePayload(
        request_id=request.request_id,
        agent_id=request.agent_id,
        epoch=agent.store.epoch if agent else "",
        prompts=agent.store.prompts() if agent else [],
        error=None if agent else f"Agent not found: {request.agent_id}",
    )
    return m.AgentTimelineListPromptsResponse(payload=payload)


def subscribe(request: m.AgentTimelineSetSubscriptionRequest, socket: Socket) -> Model:
    """Subscribes the socket to the streams of these agents."""
    subscription = socket.subscribe("timelines", request)
    subscription.members.update(request.agent_ids)
    payload = m.AgentTimelineSetSubscriptionResponsePayload(
        request_id=request.request_id, agent_ids=sorted(subscription.members), subscription_id=subscription.id
    )
    return m.AgentTimelineSetSubscriptionResponse(payload=payload)


def refresh(request: m.RefreshAgentRequest, socket: Socket) -> Model:
    """Reloads an agent, which cancels its turn, starts a new epoch and takes it out of the archive."""
    agent = agent_with_id(socket, request.agent_id)
    daemon, cwd, workspace_id = socket.daemon, agent.snapshot.cwd, agent.snapshot.workspace_id
    if workspace_id and workspace_id in daemon.archived_workspaces and not daemon.behaviour.since("0.2.0"):
        restore_workspace(daemon, workspace_id)
    if not daemon.disk.is_directory(cwd):
        raise RequestError(f"Working directory does not exist: {cwd}", "agent_refresh_failed")
    agent.load()
    agent.cancel()
    if socket.daemon.behaviour.since("0.2.0"):
        agent.rewind(len(agent.store.rows))
    else:
        agent.rebuild(len(agent.store.rows))
    agent.update(archived_at=None, status="idle")
    return m.AgentRefreshedStatus(
        request_id=request.request_id, agent_id=agent.id, timeline_size=len(agent.store.rows)
    )


def rewind(request: m.AgentRewindRequest, socket: Socket) -> Model:
    """Cancels an agent's turn, and cuts its timeline off before one of its prompts."""
    error = None
    try:
        agent = agent_with_id(socket, request.agent_id)
        if request.mode != "conversation":
            raise RequestError("The stand-in daemon has no files to rewind")
        kept = _rows_before(agent, request.message_id)
        agent.cancel()
        agent.rewind(kept, asker=socket)
    except RequestError as failure:
        error = str(failure)
    payload = m.AgentRewindResponsePayload(
        request_id=request.request_id, agent_id=request.agent_id, ok=not error, error=error
    )
    return m.AgentRewindResponse(payload=payload)


def _rows_before(agent: Agent, message_id: str) -> int:
    for count, row in enumerate(agent.store.rows):
        if isinstance(row.item, m.UserMessageItem) and row.item.message_id == message_id:
            return count
    raise RequestError(f"Message not found: {message_id}")


HANDLERS: dict[type, Handler] = {
    m.FetchAgentTimelineRequest: fetch,
    m.AgentTimelineListPromptsRequest: list_prompts,
    m.AgentTimelineSetSubscriptionRequest: subscribe,
    m.RefreshAgentRequest: refresh,
    m.AgentRewindRequest: rewind,
}
