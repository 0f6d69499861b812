"""Handlers that change an agent's mode, model, thinking option and features, or detach it from its parent.

Any value is accepted, as it is by the `mock` provider of a real daemon.
"""

from __future__ import annotations

from typing import Any

from paseo_protocol import messages as m
from paseo_protocol.base import ABSENT, Model
from paseo_protocol.standin.dispatch import Handler, log_error
from paseo_protocol.standin.sockets import Socket


def _change(
    request: Any, socket: Socket, what: str, refusal: str | None = None, /, **fields: Any
) -> m.AgentActionResult:
    """Sets fields of an agent's snapshot. From 0.2.0, an agent that is only stored is loaded for that."""
    id, loads = request.agent_id, socket.daemon.behaviour.since("0.2.0")
    agent, error = socket.daemon.agents.get(id), None
    if not loads and not (agent and agent.is_loaded):
        error = f"Unknown agent '{id}'"
    elif agent is None:
        error = f"Agent not found: {id}"
    elif agent.snapshot.archived_at:
        error = f"Agent is archived: {id}"
    elif not (error := refusal):
        agent.load()
        agent.update(**{name: value for name, value in fields.items() if value is not ABSENT})
    if error:
        log_error(socket, f"Failed to set agent {what}: {error}")
    return m.AgentActionResult(request_id=request.request_id, agent_id=id, accepted=not error, error=error)


def _thinking(option_id: object) -> dict[str, Any]:
    return {"thinking_option_id": option_id, "effective_thinking_option_id": option_id}


def set_mode(request: m.SetAgentModeRequest, socket: Socket) -> Model:
    """Changes an agent's mode."""
    return m.SetAgentModeResponse(payload=_change(request, socket, "mode", current_mode_id=request.mode_id))


def set_model(request: m.SetAgentModelRequest, socket: Socket) -> Model:
    """Changes an agent's model."""
    return m.SetAgentModelResponse(payload=_change(request, socket, "model", model=request.model_id))


def set_thinking(request: m.SetAgentThinkingRequest, socket: Socket) -> Model:
    """Changes an agent's thinking option."""
    fields = _thinking(request.thinking_option_id)
    return m.SetAgentThinkingResponse(payload=_change(request, socket, "thinking option", **fields))


def set_feature(request: m.SetAgentFeatureRequest, socket: Socket) -> Model:
    """Sets the value of one of the `features` that a test gave the agent. It has none otherwise."""
    agent = socket.daemon.agents.get(request.agent_id)
    features = (agent.snapshot.features or []) if agent else []
    changed = [
        each.model_copy(update={"value": request.value})
        if vars(each).get("id") == request.feature_id
        else each
        for each in features
    ]
    refusal = None if features else "Agent session does not support setting features"
    return m.SetAgentFeatureResponse(payload=_change(request, socket, "feature", refusal, features=changed))


def apply(request: m.AgentConfigApplyRequest, socket: Socket) -> Model:
    """Changes an agent's model, mode and thinking option together, as far as the request gives them."""
    patch = request.config
    fields = {"model": patch.model_id, "current_mode_id": patch.mode_id or ABSENT}
    payload = _change(request, socket, "config", **fields, **_thinking(patch.thinking_option_id))
    return m.AgentConfigApplyResponse(payload=payload)


def detach(request: m.AgentDetachRequest, socket: Socket) -> Model:
    """Frees an agent from its parent."""
    if agent := socket.daemon.agents.get(request.agent_id):
        agent.detach()
    payload = m.AgentActionResult(
        request_id=request.request_id,
        agent_id=request.agent_id,
        accepted=bool(agent),
        error=None if agent else f"Agent not found: {request.agent_id}",
    )
    return m.AgentDetachResponse(payload=payload)


HANDLERS: dict[type, Handler] = {
    m.SetAgentModeRequest: set_mode,
    m.SetAgentModelRequest: set_model,
    m.SetAgentThinkingRequest: set_thinking,
    m.SetAgentFeatureRequest: set_feature,
    m.AgentConfigApplyRequest: apply,
    m.AgentDetachRequest: detach,
}
