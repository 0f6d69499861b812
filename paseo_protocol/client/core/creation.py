"""Turns the arguments of `agents.create` into a request that the connected daemon will honour in full."""

from __future__ import annotations

from uuid import NAMESPACE_OID, uuid4, uuid5

from paseo_protocol import messages as m
from paseo_protocol.client.core.features import Daemon
from paseo_protocol.client.core.recasting import recast
from paseo_protocol.client.core.turn_state import check_attachments

PARENT_LABEL = "paseo.parent-agent-id"


def provider_and_model(provider: str, model: str | None) -> tuple[str, str | None]:
    """Splits `provider/model`. A model's id may have slashes of its own."""
    name, slash, its_model = provider.partition("/")
    if slash and not (name and its_model):
        raise ValueError(f"{provider!r} is neither a provider nor `provider/model`")
    if model and its_model and model != its_model:
        raise ValueError(f"`provider` names the model {its_model} and `model` names {model}; keep one")
    return name, its_model or model


def first_message_id(idempotency_key: str | None) -> str:
    """Returns an id for the first prompt. A key fixes it, since a key is valid for equal requests only."""
    return str(uuid5(NAMESPACE_OID, idempotency_key) if idempotency_key else uuid4())


def adapted(request: m.CreateAgentRequest, daemon: Daemon) -> m.CreateAgentRequest | m.AgentCreateRequest:
    """Returns the request in the form for this daemon. Raises `Unsupported` for what it would ignore."""
    check_attachments(request.attachments or (), daemon)
    # COMPAT(providerOptions): added in v0.3.1, remove after 2027-02-09 once daemon floor >= v0.3.1.
    # No feature announces these two fields.
    if request.config.provider_options:
        daemon.require_release("0.3.1", "provider_options")
    if request.config.tool_policy:
        daemon.require_release("0.3.1", "tool_policy")
    # COMPAT(agentRequestReceipts): added in v0.8.0, remove after 2027-06-25 once daemon floor >= v0.8.0.
    # A daemon without receipts ignores the key. One with them refuses it beside a prompt in this request.
    if request.idempotency_key and request.initial_prompt and daemon.supports("agentRequestReceipts"):
        daemon.require("creationLifecycle", "an idempotency key together with a first prompt")
        return recast(m.AgentCreateRequest, request, type="agent.create.request")
    return request
