"""Handlers for the catalog of providers. They build its newest form; `downgrades` makes older ones."""

from __future__ import annotations

import hashlib
from typing import TYPE_CHECKING, Any, Literal

from paseo_protocol import messages as m
from paseo_protocol.base import Model
from paseo_protocol.standin import delivery
from paseo_protocol.standin.dispatch import Handler
from paseo_protocol.standin.downgrades import sees_provider
from paseo_protocol.standin.runner import now
from paseo_protocol.standin.sockets import Socket

if TYPE_CHECKING:
    from paseo_protocol.standin.daemon import StandIn


def default_providers() -> list[m.ProviderSnapshotEntry]:
    """Returns the catalog that a stand-in starts with: four providers with one model each."""
    thinking = [m.SelectOption(id="low", label="Low"), m.SelectOption(id="high", label="High")]
    modes = [
        m.AgentMode(id="default", label="Ask", icon="ShieldCheck"),
        m.AgentMode(id="plan", label="Plan", icon="ListTodo"),
    ]
    return [
        m.ProviderSnapshotEntry(
            provider=name,
            status="ready",
            enabled=True,
            label=name.title(),
            fetched_at=now(),
            modes=modes,
            default_mode_id="default",
            models=[
                m.ProviderModel(
                    provider=name,
                    id="stand-in",
                    label="Stand-in",
                    is_default=True,
                    thinking_options=thinking,
                    default_thinking_option_id="low",
                )
            ],
        )
        for name in ("claude", "codex", "opencode", "pi")
    ]


def _snapshot(socket: Socket) -> dict[str, Any]:
    """Builds the compact catalog for one client, as the fields that a response and a push share."""
    entries = [
        entry.model_dump() for entry in socket.daemon.providers if sees_provider(socket, entry.provider)
    ]
    times = {entry["provider"]: entry.pop("fetchedAt") for entry in entries if "fetchedAt" in entry}
    sets: list[dict[str, Any]] = []
    for model in (model for entry in entries for model in entry.get("models", ())):
        del model["provider"]
        if "thinkingOptions" in model:
            thinking = {"options": model.pop("thinkingOptions")}
            if "defaultThinkingOptionId" in model:
                thinking["defaultOptionId"] = model.pop("defaultThinkingOptionId")
            if thinking not in sets:
                sets.append(thinking)
            model["thinkingSet"] = sets.index(thinking)
    compact = {"entries": entries, "thinkingSets": sets}
    return {
        "entries": [],
        "compact_snapshot": m.CompactProviderSnapshot.model_validate(compact),
        "snapshot_hash": hashlib.sha256(ascii(compact).encode()).hexdigest(),
        "generated_at": now(),
        "fetched_at": times,
    }


def get_snapshot(request: m.GetProvidersSnapshotRequest, socket: Socket) -> Model:
    """Returns the catalog, or only its hash if the client already has that one."""
    fields = _snapshot(socket)
    if (
        "compact_provider_snapshots" in socket.capabilities
        and request.if_none_match == fields["snapshot_hash"]
    ):
        fields.update(compact_snapshot=None, not_modified=True)
    payload = m.GetProvidersSnapshotResponsePayload(request_id=request.request_id, cwd=request.cwd, **fields)
    return m.GetProvidersSnapshotResponse(payload=payload)


def push_providers(daemon: StandIn) -> None:
    """Sends the catalog to the clients that follow it. Those that can fetch it by hash get only the hash."""
    for socket in daemon.sockets:
        fields = _snapshot(socket)
        if {"compact_provider_snapshots", "provider_snapshot_references"} <= socket.capabilities:
            del fields["compact_snapshot"]
        delivery.announce_to(
            socket, m.ProvidersSnapshotUpdate(payload=m.ProvidersSnapshotUpdatePayload(**fields))
        )


def refresh_snapshot(request: m.RefreshProvidersSnapshotRequest, socket: Socket) -> Model:
    """Pushes the catalog again to the clients that follow it."""
    push_providers(socket.daemon)
    payload = m.RefreshProvidersSnapshotResponsePayload(request_id=request.request_id, acknowledged=True)
    return m.RefreshProvidersSnapshotResponse(payload=payload)


def availability(daemon: StandIn) -> list[m.ProviderAvailability]:
    """Says of each provider that is enabled whether it is installed."""
    return [
        m.ProviderAvailability(provider=entry.provider, available=entry.status != "unavailable", error=None)
        for entry in daemon.providers
        if entry.enabled is not False
    ]


def list_available(request: m.ListAvailableProvidersRequest, socket: Socket) -> Model:
    """Lists the enabled providers that the client may see, and whether each is installed."""
    providers = [each for each in availability(socket.daemon) if sees_provider(socket, each.provider)]
    payload = m.ListAvailableProvidersResponsePayload(
        request_id=request.request_id, providers=providers, error=None, fetched_at=now()
    )
    return m.ListAvailableProvidersResponse(payload=payload)


def _entry(daemon: StandIn, name: str) -> m.ProviderSnapshotEntry | None:
    return next((entry for entry in daemon.providers if entry.provider == name), None)


async def _once_loaded(daemon: StandIn, name: str, part: Literal["models", "modes"]) -> dict[str, Any]:
    """Waits while a provider is loading. Returns the fields of a reply with its models or modes."""
    while (entry := _entry(daemon, name)) and entry.status == "loading":
        await daemon.providers_changed.wait()
    fields = {"provider": name, "fetched_at": now()}
    if entry is None:
        return {**fields, "error": f"Unknown provider: {name}"}
    if entry.enabled is False:
        return {**fields, "error": f"Provider {name} is disabled"}
    if entry.status != "ready":
        return {**fields, "error": entry.error or f"Provider {name} is not available"}
    return {**fields, part: getattr(entry, part) or [], "error": None}


async def list_models(request: m.ListProviderModelsRequest, socket: Socket) -> Model:
    """Lists a provider's models, once it has loaded."""
    fields = await _once_loaded(socket.daemon, request.provider, "models")
    payload = m.ListProviderModelsResponsePayload(request_id=request.request_id, **fields)
    return m.ListProviderModelsResponse(payload=payload)


async def list_modes(request: m.ListProviderModesRequest, socket: Socket) -> Model:
    """Lists a provider's modes, once it has loaded."""
    fields = await _once_loaded(socket.daemon, request.provider, "modes")
    payload = m.ListProviderModesResponsePayload(request_id=request.request_id, **fields)
    return m.ListProviderModesResponse(payload=payload)


def diagnose(request: m.ProviderDiagnosticRequest, socket: Socket) -> Model:
    """Returns a short report on a provider, even on one that is not configured."""
    name = request.provider
    text = f"{name}\n  Error: Provider {name} is not configured"
    if entry := _entry(socket.daemon, name):
        text = f"{name}\n  Models: {len(entry.models or ())}\n  Status: {entry.status.title()}"
    payload = m.ProviderDiagnosticResponsePayload(
        request_id=request.request_id, provider=name, diagnostic=text
    )
    return m.ProviderDiagnosticResponse(payload=payload)


HANDLERS: dict[type, Handler] = {
    m.GetProvidersSnapshotRequest: get_snapshot,
    m.RefreshProvidersSnapshotRequest: refresh_snapshot,
    m.ListAvailableProvidersRequest: list_available,
    m.ListProviderModelsRequest: list_models,
    m.ListProviderModesRequest: list_modes,
    m.ProviderDiagnosticRequest: diagnose,
}
