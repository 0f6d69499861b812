"""Remembers which agents had a turn that stopped with their daemon.

A daemon keeps no record of that. Once it has loaded such an agent, it calls it idle, like one that finished.
"""

from __future__ import annotations

from collections.abc import Mapping

from paseo_protocol import messages as m
from paseo_protocol.app.shapes import read
from paseo_protocol.client.core.evidence import has_finish_mark

KILLED = "The daemon stopped during this turn."
CLOSED = "The daemon closed this agent, and nothing shows that its turn had finished."


class LostTurns:
    """The lost turns of one host's agents. Each is remembered until its agent has another turn."""

    def __init__(self) -> None:
        self._lost: dict[str, tuple[m.AgentSnapshot, str]] = {}
        self._running: dict[str, m.AgentSnapshot] = {}
        self._restarted: set[str] = set()

    def reason(self, agent_id: str) -> str | None:
        """Returns what became of an agent's last turn, if that was lost."""
        return self._lost[agent_id][1] if agent_id in self._lost else None

    def add(self, agent: m.AgentSnapshot, reason: str) -> None:
        """Notes that the turn which this snapshot shows as running is lost."""
        self._lost[agent.id] = agent, reason

    def note_new_history(self, agent_id: str) -> None:
        """Notes that an agent's history had a new epoch after a cut, which shows a restart."""
        self._restarted.add(agent_id)

    def follow(self, agents: Mapping[str, m.AgentSnapshot]) -> None:
        """Takes the latest list of agents. Notes the turns that were lost, and forgets those replaced."""
        for key, before in self._running.items():
            now = agents.get(key)
            if type(now) is m.AgentSnapshot and not has_finish_mark(now):
                # Fetching its rows loads an agent, which can be over before the list has come.
                is_reloaded = now.status == "idle" and key in self._restarted
                if is_reloaded or now.status in ("closed", "initializing"):
                    self._lost.setdefault(key, (before, CLOSED))
        self._restarted = set()
        self._running = {key: agent for key, agent in agents.items() if looks_running(agent)}
        self._lost = {
            key: lost
            for key, lost in self._lost.items()
            if key in agents and not _has_gone_on(lost[0], agents[key])
        }


def looks_running(agent: m.AgentSnapshot | None) -> bool:
    """Returns whether a snapshot, which may be unreadable in part, shows an agent at work."""
    return read(agent, "status") == "running" or bool(read(agent, "active_turn"))


def _has_gone_on(before: m.AgentSnapshot, now: m.AgentSnapshot) -> bool:
    if read(now, "last_user_message_at") != read(before, "last_user_message_at"):
        return True
    return looks_running(now) and read(now, "updated_at") != read(before, "updated_at")
