"""Handlers that list an agent's subagents, and fetch their timelines."""

from __future__ import annotations

from paseo_protocol import messages as m
from paseo_protocol.base import Model
from paseo_protocol.standin.dispatch import Handler
from paseo_protocol.standin.sockets import Socket
from paseo_protocol.timeline import failed_page

_COPIED = ("direction", "epoch", "reset", "stale_cursor", "gap", "window", "has_older", "has_newer", "error")


def list_subagents(request: m.AgentProviderSubagentsListRequest, socket: Socket) -> Model:
    """Lists an agent's subagents."""
    parent = socket.daemon.agents.get(request.parent_agent_id)
    payload = m.AgentProviderSubagentsListResponsePayload(
        request_id=request.request_id,
        parent_agent_id=request.parent_agent_id,
        subagents=[each.snapshot for each in parent.subagents.values()] if parent else [],
        error=None if parent else f"Agent not found: {request.parent_agent_id}",
    )
    return m.AgentProviderSubagentsListResponse(payload=payload)


def fetch(request: m.AgentProviderSubagentsTimelineGetRequest, socket: Socket) -> Model:
    """Returns a page of a subagent's timeline."""
    parent = socket.daemon.agents.get(request.parent_agent_id)
    subagent = parent.subagents.get(request.subagent_id) if parent else None
    # COMPAT(projectedSubagents): added in v0.9.0, remove after 2027-03-22 once daemon floor >= v0.9.0.
    asked = m.FetchAgentTimelineRequest(
        request_id=request.request_id,
        agent_id=request.subagent_id,
        direction=request.direction,
        cursor=request.cursor,
        limit=request.limit,
        # COMPAT(projectedSubagents): added in v0.9.0, remove after 2027-03-22 once daemon floor >= v0.9.0.
        projection="projected" if "projectedSubagentTimeline" in socket.daemon.features else "canonical",
    )
    page = subagent.store.page(asked) if subagent else failed_page(asked, "Provider subagent not found")
    rows = [
        m.SubagentTimelineRow(
            item=entry.item,
            timestamp=entry.timestamp,
            seq=entry.seq_end,
            seq_start=entry.seq_start,
            seq_end=entry.seq_end,
            source_seq_ranges=entry.source_seq_ranges,
        )
        for entry in page.entries
    ]
    payload = m.AgentProviderSubagentsTimelineGetResponsePayload(
        request_id=request.request_id,
        parent_agent_id=request.parent_agent_id,
        subagent_id=request.subagent_id,
        provider=subagent.snapshot.provider if subagent else None,
        rows=rows,
        projection="projected",
        start_cursor=page.start_cursor,
        end_cursor=page.end_cursor,
        **{name: getattr(page, name) for name in _COPIED},
    )
    return m.AgentProviderSubagentsTimelineGetResponse(payload=payload)


HANDLERS: dict[type, Handler] = {
    m.AgentProviderSubagentsListRequest: list_subagents,
    m.AgentProviderSubagentsTimelineGetRequest: fetch,
}
