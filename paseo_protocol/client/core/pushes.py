"""Recognises an agent's update that a later one has overtaken."""

from __future__ import annotations

from paseo_protocol import messages as m


class PushOrder:
    """Remembers the time of each agent's latest pushed snapshot. Make a new one for each connection.

    A daemon that creates an agent with a first prompt pushes `running`, and then the `idle` snapshot from
    before that prompt. Only pushes are compared with each other, since a listed agent may have its time from
    the daemon's disk, and be loaded with an earlier one.
    """

    def __init__(self) -> None:
        self._latest: dict[str, str] = {}

    def admits(self, agent: m.AgentSnapshot) -> bool:
        """Notes a pushed snapshot, and returns False if a later one has already arrived."""
        if type(agent) is not m.AgentSnapshot:  # The time of an unfit one may be unreadable.
            return True
        # Archiving stamps the agent with the clock, whereas other changes never let its time go back.
        if agent.updated_at < self._latest.get(agent.id, "") and not agent.archived_at:
            return False
        self._latest[agent.id] = agent.updated_at
        return True
