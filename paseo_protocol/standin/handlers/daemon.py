"""Handlers for the daemon's own status and settings."""

from __future__ import annotations

import os
import sys
from typing import Any

from paseo_protocol import messages as m
from paseo_protocol.base import Model
from paseo_protocol.standin.dispatch import Handler
from paseo_protocol.standin.handlers.providers import availability
from paseo_protocol.standin.sockets import Socket


def default_settings() -> m.DaemonConfig:
    """Returns the settings of a daemon that was just installed, with the relay off."""
    return m.DaemonConfig(
        relay=m.DaemonConfigRelay(enabled=False),
        mcp=m.DaemonConfigMcp(enabled=True, inject_into_agents=False),
        browser_tools=m.DaemonConfigBrowserTools(enabled=False),
        providers={},
        metadata_generation=m.MetadataGenerationConfig(providers=[]),
        auto_archive_after_merge=False,
        enable_terminal_agent_hooks=False,
        append_system_prompt="",
    )


def status(request: m.DaemonGetStatusRequest, socket: Socket) -> Model:
    """Describes the stand-in's own process and providers."""
    daemon = socket.daemon
    payload = m.DaemonGetStatusResponsePayload(
        request_id=request.request_id,
        server_id=daemon.server_id,
        version=daemon.release,
        pid=os.getpid(),
        node_path=sys.executable,
        started_at=daemon.started_at,
        listen=daemon.address,
        relay=None,
        providers=availability(daemon),
    )
    return m.DaemonGetStatusResponse(payload=payload)


def get_settings(request: m.GetDaemonConfigRequest, socket: Socket) -> Model:
    """Returns the daemon's settings."""
    payload = m.DaemonConfigResult(request_id=request.request_id, config=socket.daemon.settings)
    return m.GetDaemonConfigResponse(payload=payload)


def change_settings(request: m.SetDaemonConfigRequest, socket: Socket) -> Model:
    """Merges a patch into the settings. The only one with an effect here is a provider's `enabled`."""
    daemon, patch = socket.daemon, request.config.model_copy(update={"remove_providers": None}).model_dump()
    merged = _merged(daemon.settings.model_dump(), patch)
    if removed := request.config.remove_providers:
        merged["providers"] = {
            name: each for name, each in merged["providers"].items() if name not in removed
        }
    if (settings := m.DaemonConfig.model_validate(merged)) != daemon.settings:
        daemon.settings = settings
        daemon.announce(m.DaemonConfigChangedStatus(config=settings))
    if request.config.providers:
        daemon.set_providers([_switched(entry, request.config.providers) for entry in daemon.providers])
    return m.SetDaemonConfigResponse(
        payload=m.DaemonConfigResult(request_id=request.request_id, config=settings)
    )


def reload_settings(request: m.DaemonConfigReloadRequest, socket: Socket) -> Model:
    """Reports that nothing has changed, since the settings are in no file."""
    payload = m.DaemonConfigReloadResponsePayload(
        request_id=request.request_id,
        applied_paths=[],
        restart_required_paths=[],
        override_controlled_paths=[],
    )
    return m.DaemonConfigReloadResponse(payload=payload)


def _merged(old: Any, patch: Any) -> Any:
    if isinstance(old, dict) and isinstance(patch, dict):
        return old | {key: _merged(old.get(key), value) for key, value in patch.items()}
    return patch


def _switched(
    entry: m.ProviderSnapshotEntry, patches: dict[str, m.ProviderConfig]
) -> m.ProviderSnapshotEntry:
    enabled = patches[entry.provider].enabled if entry.provider in patches else None
    if enabled in (None, entry.enabled is not False):
        return entry
    return entry.model_copy(update={"enabled": enabled, "status": "ready" if enabled else "unavailable"})


HANDLERS: dict[type, Handler] = {
    m.DaemonGetStatusRequest: status,
    m.GetDaemonConfigRequest: get_settings,
    m.SetDaemonConfigRequest: change_settings,
    m.DaemonConfigReloadRequest: reload_settings,
}
