"""Handlers that list the sessions which providers ran outside Paseo, and make agents of them."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from paseo_protocol import messages as m
from paseo_protocol.base import Model
from paseo_protocol.standin.agents import Agent
from paseo_protocol.standin.dispatch import Handler, log_error
from paseo_protocol.standin.errors import RequestError
from paseo_protocol.standin.launching import start_agent
from paseo_protocol.standin.sockets import Socket
from paseo_protocol.standin.titles import is_found

if TYPE_CHECKING:
    from paseo_protocol.standin.daemon import StandIn

_USUAL_LIMIT = 20


class ProviderSession(NamedTuple):
    """A session as it is listed, and the history that an import brings in."""

    entry: m.RecentProviderSession
    history: list[m.TimelineItem]


def _imported(daemon: StandIn) -> set[tuple[str, str]]:
    handles = (agent.snapshot.persistence for agent in daemon.agents.values())
    return {(handle.provider, handle.session_id) for handle in handles if handle}


def list_sessions(request: m.FetchRecentProviderSessionsRequest, socket: Socket) -> Model:
    """Lists the sessions that match and have not been imported, the latest first."""
    imported = _imported(socket.daemon)
    found = {
        key: entry
        for key, (entry, _) in reversed(socket.daemon.provider_sessions.items())
        if request.cwd in (None, entry.cwd)
        and (request.providers is None or entry.provider_id in request.providers)
        and entry.last_activity_at >= (request.since or "")
        and is_found(request.query, f"{entry.title}\n{entry.cwd}")
    }
    entries = [entry for key, entry in found.items() if key not in imported]
    payload = m.FetchRecentProviderSessionsResponsePayload(
        request_id=request.request_id,
        entries=entries[: request.limit or _USUAL_LIMIT],
        filtered_already_imported_count=len(found) - len(entries) or None,
    )
    return m.FetchRecentProviderSessionsResponse(payload=payload)


def import_session(request: m.ImportAgentRequest, socket: Socket) -> Model | None:
    """Makes an agent of a session. Both success and failure are answered with a status."""
    try:
        agent = _agent_from(request, socket.daemon)
    except RequestError as error:
        socket.send(m.AgentCreateFailedStatus(request_id=request.request_id, error=str(error)))
        log_error(socket, f"Failed to import agent: {error}")
        return None
    return m.AgentResumedStatus(
        request_id=request.request_id,
        agent=agent.snapshot,
        agent_id=agent.id,
        timeline_size=len(agent.store.rows),
    )


def _agent_from(request: m.ImportAgentRequest, daemon: StandIn) -> Agent:
    """Imports a session. One that no test has added has no history, as with the `mock` provider."""
    # COMPAT(importFields): added in v0.1.71, remove after 2027-06-26 once the schemas drop the old names.
    provider, id = request.provider_id or request.provider, request.provider_handle_id or request.session_id
    if not (provider and id):
        raise RequestError("Import requires providerId and providerHandleId")
    if not request.cwd:
        raise RequestError("Import requires cwd from the selected provider session")
    if provider not in (names := [entry.provider for entry in daemon.providers]):
        raise RequestError(f"Unknown provider '{provider}'. Configured providers: {', '.join(names)}.")
    if (provider, id) in _imported(daemon) and daemon.behaviour.since("0.2.0"):
        raise RequestError(f"Provider session is already imported: {id}")
    session = daemon.provider_sessions.get((provider, id))
    config = m.AgentSessionConfig(
        provider=provider, cwd=request.cwd, title=session.entry.title if session else None
    )
    agent = start_agent(
        daemon, m.CreateAgentRequest(config=config, labels=request.labels), request.workspace_id
    )
    for item in session.history if session else ():
        agent.emit(item)
    agent.update(persistence=m.AgentPersistenceHandle(provider=provider, session_id=id, native_handle=id))
    return agent


HANDLERS: dict[type, Handler] = {
    m.FetchRecentProviderSessionsRequest: list_sessions,
    m.ImportAgentRequest: import_session,
}
