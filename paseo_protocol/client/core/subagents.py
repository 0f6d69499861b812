"""Follows the timelines of a provider's subagents, by translating their messages into an agent's."""

from __future__ import annotations

import json
from typing import Any

from paseo_protocol import messages as m
from paseo_protocol.client.core.recasting import recast
from paseo_protocol.client.core.timelines import Timelines
from paseo_protocol.client.core.unfit_rows import placed
from paseo_protocol.wire import Unfit


def subagent_key(parent_agent_id: str, subagent_id: str) -> str:
    """Returns the text that stands in for an agent id when the timeline is a subagent's."""
    return json.dumps([parent_agent_id, subagent_id])


class SubagentTimelines(Timelines):
    """Runs the timeline engine for subagents, which have their own requests and pushes."""

    def subscription(self, request: m.AgentTimelineSetSubscriptionRequest) -> Any:
        """Returns the request for the pushes of all subagents, since they cannot be chosen one by one."""
        return m.SessionEventsSetSubscriptionRequest(events=["agent.provider_subagents.update"])

    def page_request(self, request: m.FetchAgentTimelineRequest) -> Any:
        """Translates the engine's request for a page into the request for a subagent's page."""
        parent_agent_id, subagent_id = json.loads(request.agent_id)
        return m.AgentProviderSubagentsTimelineGetRequest(
            request_id=request.request_id,
            parent_agent_id=parent_agent_id,
            subagent_id=subagent_id,
            direction=request.direction,
            cursor=request.cursor,
            limit=request.limit,
        )

    def as_page(self, request: m.FetchAgentTimelineRequest, reply: Any) -> m.FetchAgentTimelineResponse:
        """Translates a subagent's page into an agent's page."""
        page: m.AgentProviderSubagentsTimelineGetResponsePayload = reply.payload
        rows = [row if isinstance(row, Unfit) else _entry(row, page.provider or "") for row in page.rows]
        # COMPAT(projectedSubagents): added in v0.9.0, remove after 2027-03-22 once daemon floor >= v0.9.0.
        entries = placed(rows, page.start_cursor or None, page.end_cursor or None)
        # COMPAT(projectedSubagents): added in v0.9.0, remove after 2027-03-22 once daemon floor >= v0.9.0.
        if page.projection is None:
            ends = [
                m.TimelineCursor.model_construct(epoch=page.epoch, seq=entry.seq_end)
                for entry in entries[:1] + entries[-1:]
            ]
            start, end = (ends[0], ends[1]) if ends else (None, None)
        else:
            start, end = page.start_cursor or None, page.end_cursor or None
        payload = recast(
            m.FetchAgentTimelineResponsePayload,
            page,
            request_id=request.request_id,
            agent_id=request.agent_id,
            agent=None,
            projection="projected",
            start_cursor=start,
            end_cursor=end,
            entries=entries,
        )
        return m.FetchAgentTimelineResponse(payload=payload)

    def deliver(self, message: Any) -> None:
        """Translates a subagent's new row into a live row of an agent, and ignores other pushes."""
        if isinstance(row := getattr(message, "payload", None), m.SubagentTimelineAppend):
            payload = m.AgentStreamPayload.model_construct(
                agent_id=subagent_key(row.parent_agent_id, row.subagent_id),
                event=recast(m.TimelineEvent, row),
                timestamp=row.timestamp,
                seq=row.seq,
                epoch=row.epoch,
            )
            super().deliver(m.AgentStream(payload=payload))
        elif isinstance(row, Unfit):  # If it was a row, a page will bring it.
            key = subagent_key(getattr(row, "parent_agent_id", ""), getattr(row, "subagent_id", ""))
            if key in self._watchers:
                self.run(self.sync.refresh(key))


def _entry(row: m.SubagentTimelineRow, provider: str) -> m.TimelineEntry:
    # COMPAT(projectedSubagents): added in v0.9.0, remove after 2027-03-22 once daemon floor >= v0.9.0.
    return m.TimelineEntry.model_construct(
        provider=provider,
        item=row.item,
        timestamp=row.timestamp,
        seq_start=row.seq_start or row.seq,
        seq_end=row.seq_end or row.seq,
        source_seq_ranges=row.source_seq_ranges or [],
        collapsed=[],
    )
