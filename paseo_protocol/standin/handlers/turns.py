"""Handlers that send a prompt, wait for a turn, cancel it, and answer a permission request."""

from __future__ import annotations

import asyncio
from typing import Any

from paseo_protocol import messages as m
from paseo_protocol.base import Model
from paseo_protocol.standin.agents import Agent
from paseo_protocol.standin.dispatch import Handler, log_error, send_reply
from paseo_protocol.standin.downgrades import behaviour_meant
from paseo_protocol.standin.errors import DaemonError, RequestError
from paseo_protocol.standin.handlers.agents import find_agent
from paseo_protocol.standin.providers import ignores_unknown_permissions
from paseo_protocol.standin.sockets import Socket

_LONGEST_TIMER_MS = 2**31 - 1


def send(request: m.SendAgentMessageRequest, socket: Socket) -> Model:
    """Gives an agent a prompt, which interrupts, steers or waits for any running turn."""
    agent_id, error, is_queued = request.agent_id, None, False
    try:
        agent = find_agent(socket, agent_id)
        agent_id = agent.id
        if agent.snapshot.archived_at:
            agent.load()
            agent.update(archived_at=None, status="idle")
        behaviour = behaviour_meant(socket, request)
        if behaviour == "queue" and not request.source_agent_id:
            raise RequestError("Only an agent's prompt can be queued")
        if is_queued := behaviour == "queue" and agent.turn is not None:
            _prompt_when_free(agent, request)
        else:
            _prompt(agent, request, steer=behaviour == "steer")
    except RequestError as failure:
        error = str(failure)
    payload = m.SendAgentMessageResponsePayload(
        request_id=request.request_id,
        agent_id=agent_id,
        accepted=not error,
        error=error,
        delivery_status="queued" if is_queued else None,
    )
    return m.SendAgentMessageResponse(payload=payload)


def _prompt(agent: Agent, request: m.SendAgentMessageRequest, *, steer: bool) -> None:
    agent.prompt(request.text, request.message_id, steer=steer)
    assert agent.turn is not None
    agent.turn.attach(request.images, request.attachments)


def _prompt_when_free(agent: Agent, request: m.SendAgentMessageRequest) -> None:
    """Starts the prompt's turn once the agent has none. It is dropped if the agent is closed first."""

    async def start() -> None:
        if agent.turn:
            _prompt_when_free(agent, request)
        elif agent.is_loaded:
            _prompt(agent, request, steer=False)

    def observe(closed: m.AgentSnapshot | None) -> None:
        if closed or agent.turn is None:
            agent.observers.remove(observe)
            if not closed:
                agent.runner.spawn(start())  # Others must first see the end of this turn.

    agent.observers.append(observe)


def wait(request: m.WaitForFinishRequest, socket: Socket) -> Model | None:
    """Replies when the agent stops running or asks for a permission, or when the request times out.

    The status `idle` says only that there is nothing to wait for. The turn may have been cancelled or lost.
    """

    def reply(status: Any, final: m.AgentSnapshot | None, **fields: str | None) -> Model:
        payload = m.WaitForFinishResponsePayload(
            request_id=request.request_id,
            status=status,
            final=final,
            error=fields.get("error"),
            last_message=fields.get("last_message"),
        )
        return m.WaitForFinishResponse(payload=payload)

    try:
        agent = find_agent(socket, request.agent_id)
    except RequestError as error:
        return reply("error", None, error=str(error))

    def outcome() -> Model | None:
        final, last_message = agent.snapshot, agent.last_message if agent.is_loaded else None
        if final.pending_permissions:
            return reply("permission", final, last_message=last_message)
        if final.status == "error":
            return reply("error", final, error=final.last_error or "Agent failed", last_message=last_message)
        if agent.is_loaded and final.status in ("initializing", "running"):
            return None
        return reply("idle", final, last_message=last_message)

    def observe(closed: m.AgentSnapshot | None) -> None:
        if settled := reply("idle", closed) if closed else outcome():
            agent.observers.remove(observe)
            if timer:
                timer.cancel()
            send_reply(request, socket, settled)

    async def time_out(milliseconds: float) -> None:
        # Node fires a timer at once if its delay does not fit in 32 bits.
        await asyncio.sleep(milliseconds / 1000 if milliseconds <= _LONGEST_TIMER_MS else 0)
        agent.observers.remove(observe)
        send_reply(request, socket, reply("timeout", agent.snapshot))

    if settled := outcome():
        return settled
    agent.observers.append(observe)
    timer = socket.runner.spawn(time_out(request.timeout_ms)) if request.timeout_ms else None
    return None


def _loaded_agent(socket: Socket, id: str) -> Agent | None:
    agent = socket.daemon.agents.get(id)
    return agent if agent and agent.is_loaded else None


def cancel(request: m.CancelAgentRequest, socket: Socket) -> Model | None:
    """Cancels an agent's turn. Before 0.2.0, a request for an agent that is not loaded gets no reply."""
    agent = _loaded_agent(socket, request.agent_id)
    error = None if agent else f"Agent {request.agent_id} not found"
    if agent:
        agent.cancel()
    elif request.request_id is None or not socket.daemon.behaviour.since("0.2.0"):
        log_error(socket, f"Failed to cancel running agent on request: {error}")
        return None
    if request.request_id is None:
        return None
    payload = m.CancelAgentResponsePayload(
        request_id=request.request_id,
        agent_id=request.agent_id,
        agent=agent.snapshot if agent else None,
        error=error,
    )
    return m.CancelAgentResponse(payload=payload)


def answer_permission(request: m.AgentPermissionResponse, socket: Socket) -> Model | None:
    """Resolves a permission request. A legacy socket gets no reply, only the event that is announced."""
    try:
        agent = _loaded_agent(socket, request.agent_id)
        if agent is None:
            raise DaemonError(f"Unknown agent '{request.agent_id}'")
        is_pending = any(each.id == request.request_id for each in agent.snapshot.pending_permissions)
        if not is_pending and ignores_unknown_permissions(agent.provider):
            agent.update()
            return None
        resolved = agent.answer(request.request_id, request.response)
    except DaemonError as error:
        log_error(socket, f"Failed to respond to permission: {error}")
        raise
    return resolved if socket.owned else None


HANDLERS: dict[type, Handler] = {
    m.SendAgentMessageRequest: send,
    m.WaitForFinishRequest: wait,
    m.CancelAgentRequest: cancel,
    m.AgentPermissionResponse: answer_permission,
}
