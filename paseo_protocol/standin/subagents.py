"""The subagents that a provider runs inside a turn. Each has a timeline of its own."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal
from uuid import uuid4

from paseo_protocol import messages as m
from paseo_protocol.standin import delivery
from paseo_protocol.standin.runner import now, on_daemon_loop
from paseo_protocol.timeline import RowStore

if TYPE_CHECKING:
    from paseo_protocol.standin.agents import Agent


class Subagent:
    """A subagent, made by `Agent.add_subagent`. It has a `snapshot` and a `store` of rows."""

    def __init__(self, parent: Agent, title: str, tool_call_id: str | None) -> None:
        self._daemon = parent.daemon
        self.runner = parent.runner
        self.id = str(uuid4())
        self.snapshot = m.ProviderSubagent(
            id=self.id,
            parent_agent_id=parent.id,
            provider=parent.provider,
            title=title,
            description=None,
            status="running",
            created_at=now(),
            updated_at=now(),
            tool_call_id=tool_call_id,
        )
        self.store = RowStore(self.id, parent.provider, str(uuid4()))
        self._announce(m.SubagentUpsert(subagent=self.snapshot))

    @on_daemon_loop
    def emit(self, item: m.TimelineItem) -> None:
        """Adds an item to its timeline, and streams it to clients."""
        self.store.append(item, at := now())
        row = m.SubagentTimelineAppend(
            parent_agent_id=self.snapshot.parent_agent_id,
            subagent_id=self.id,
            provider=self.snapshot.provider,
            item=item,
            timestamp=at,
            seq=self.store.rows[-1].seq,
            epoch=self.store.epoch,
        )
        self._announce(row)

    @on_daemon_loop
    def finish(self, status: Literal["completed", "failed", "canceled"] = "completed") -> None:
        """Ends its work, and tells clients."""
        self.snapshot = self.snapshot.model_copy(update={"status": status, "updated_at": now()})
        self._announce(m.SubagentUpsert(subagent=self.snapshot))

    def _announce(self, change: Any) -> None:
        if "providerSubagents" in self._daemon.features:
            delivery.announce(self._daemon, m.AgentProviderSubagentsUpdate(payload=change))
