"""Says why a host is not connected, and what an older host cannot do."""

from __future__ import annotations

import re

from paseo_protocol import messages as m
from paseo_protocol.app.context import Page
from paseo_protocol.app.errors import sentence
from paseo_protocol.app.updates import Json
from paseo_protocol.client.address import Address
from paseo_protocol.client.core.errors import ConnectFailed, Disconnected, TamperedFrame, Unsupported
from paseo_protocol.client.core.features import Daemon

_LOOPBACK = re.compile(r"(.+\.)?localhost\.?|127(\.\d+){3}|::1")
_TRY_AGAIN_LATER = re.compile(r"closed the connection: (.+) \(1013\)$")
"""`paseoctl app` closes with this code, and says why it cannot reach the daemon that it forwards to."""


def is_loopback(address: Address) -> bool:
    """Returns whether an address is on the computer that the browser runs on."""
    return bool(_LOOPBACK.fullmatch(address.host))


def why_blocked(address: Address, page: Page) -> str | None:
    """Returns why the browser would not even try to open this address, or None if it would."""
    if page.is_secure and not address.tls and not is_loopback(address):
        return (
            f"This page came over HTTPS, so it cannot open an unencrypted connection to {address}. "
            "Use a wss:// address or a relay with TLS, or open the app from that host."
        )
    return None


def why_failed(failure: Exception, address: Address, page: Page, *, has_connected: bool) -> str:
    """Explains a failed attempt. A browser hides why a socket did not open, so this names each cause."""
    if isinstance(failure, Disconnected) and not isinstance(failure, TamperedFrame):
        return "The connection was lost."
    if type(failure) is not ConnectFailed or address.pairing:
        return sentence(str(failure))
    if forwarded := _TRY_AGAIN_LATER.search(str(failure)):
        return sentence(forwarded[1])
    reason = f"Cannot reach a daemon at {address}."
    # The desktop's page is at `paseo://app`, which every daemon allows.
    if has_connected or page.is_desktop or page.host in (str(address), address.host):
        return f"{reason} Check that it is running."
    origin = f"{'https' if page.is_secure else 'http'}://{page.host}"
    return f"{reason} Check that it is running, and that its PASEO_CORS_ORIGINS allows {origin}."


def missing_abilities(daemon: Daemon) -> list[Json]:
    """Lists what the daemon is too old for, by checking a sample of the request that each needs."""
    needs: list[tuple[str, str, m.AppMessage]] = [
        (
            "steer",
            "Steering a running turn",
            m.SendAgentMessageRequest(agent_id="a", text="a", active_turn_behavior="steer"),
        ),
        ("outline", "The outline of prompts", m.AgentTimelineListPromptsRequest(agent_id="a")),
        ("subagents", "The timelines of subagents", m.AgentProviderSubagentsListRequest(parent_agent_id="a")),
        ("projects", "Projects that have no workspace", m.ProjectListRequest()),
    ]
    missing = []
    for ability, description, request in needs:
        try:
            daemon.check(request)
        except Unsupported:
            missing.append({"ability": ability, "description": description})
    return missing
