"""Implements `archive`, `unarchive` and `import`, which take agents off the list and put them on it."""

from __future__ import annotations

from paseo_protocol.cli.ctl import agents, starting, values
from paseo_protocol.cli.ctl.screen import Column, Result, row_result
from paseo_protocol.cli.ctl.settings import CommandError
from paseo_protocol.client import Client

_COLUMNS = (Column("AGENT ID", "agentId"), Column("STATUS", "status"), Column("ARCHIVED AT", "archivedAt"))


async def archive(paseo: Client, name: str, force: bool) -> Result:
    """Archives an agent. One that is at work is archived only with `force`."""
    agent = await agents.find(paseo, name)
    short = values.short_id(agent.id)
    if agent.archived_at:
        raise CommandError("AGENT_ALREADY_ARCHIVED", f"agent {short} was archived at {agent.archived_at}")
    if not force and await agents.has_live_turn(paseo, agent):
        raise CommandError("AGENT_RUNNING", f"agent {short} is at work; --force ends its turn")
    await paseo.agents.archive(agent.id)
    archived_at = (await paseo.agents.get(agent.id)).archived_at
    return row_result({"agentId": agent.id, "status": "archived", "archivedAt": archived_at}, _COLUMNS)


async def unarchive(paseo: Client, name: str) -> Result:
    """Brings an archived agent back."""
    agent = await agents.find(paseo, name)
    if not agent.archived_at:
        raise CommandError("AGENT_NOT_ARCHIVED", f"agent {values.short_id(agent.id)} is not archived")
    if (await paseo.agents.unarchive(agent.id)).archived_at:
        raise CommandError("UNARCHIVE_FAILED", "the daemon reloaded the agent, but left it archived")
    return row_result({"agentId": agent.id, "status": "unarchived"}, _COLUMNS[:2])


async def import_session(
    paseo: Client, provider: str, session_id: str, cwd: str, labels: dict[str, str]
) -> Result:
    """Makes an agent of a provider's session."""
    agent = await paseo.agents.import_session(provider, session_id, cwd, labels=labels)
    return starting.result(agent, "running" if agent.status == "running" else "created")
