"""Implements `ls`, `stop` and `delete`, and looks agents up for other commands."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePath

from paseo_protocol import messages as m
from paseo_protocol.base import ABSENT
from paseo_protocol.cli.ctl import values
from paseo_protocol.cli.ctl.running import is_unknown_agent, with_advice
from paseo_protocol.cli.ctl.screen import Column, Result, list_result, notice
from paseo_protocol.cli.ctl.settings import CommandError
from paseo_protocol.client import Client, PaseoError, RequestFailed
from paseo_protocol.client.core.evidence import is_running
from paseo_protocol.wire import ProtocolError

_COLUMNS = (
    Column("AGENT ID", "shortId", 12),
    Column("NAME", "name", 20),
    Column("PROVIDER", "provider", 15),
    Column("THINKING", "thinking", 12),
    Column("STATUS", "status", 10),
    Column("CWD", "cwd", 30),
    Column("CREATED", "created"),
)
_STATUS_ORDER = {"running": 0, "idle": 1}


def model_of(agent: m.AgentSnapshot) -> str | None:
    """Returns the model that the provider reports, or else the configured one; None for the default."""
    named = (agent.runtime_info and agent.runtime_info.model, agent.model)
    return next(
        (name for name in named if isinstance(name, str) and name.lower() not in ("", "default")), None
    )


def thinking_of(agent: m.AgentSnapshot) -> str:
    """Returns the id of the agent's thinking option, or `auto` if it has none."""
    return agent.effective_thinking_option_id or agent.thinking_option_id or "auto"


async def ls(
    paseo: Client,
    archived: bool,
    everywhere: bool,
    background: bool,
    labels: dict[str, str],
    thinking: str | None,
) -> Result:
    """Lists the agents that match: running ones, then idle ones, then the rest, each newest first."""
    wanted = m.AgentFilter(
        include_archived=archived or None, labels=labels or None, thinking_option_id=thinking or ABSENT
    )
    agents = sorted(
        await paseo.agents.list(wanted, active=not everywhere, background=background or archived),
        key=_rank,
    )
    return list_result([_row(agent) for agent in agents], _COLUMNS, "shortId")


def _rank(agent: m.AgentSnapshot) -> tuple[int, float]:
    try:
        return _STATUS_ORDER.get(agent.status, 2), -values.parse_timestamp(agent.created_at).timestamp()
    except ProtocolError:
        return 3, 0


def _row(agent: m.AgentSnapshot) -> dict[str, object]:
    """Describes an agent. A cell is `?` if a newer daemon sent something there that cannot be read."""
    cells: dict[str, Callable[[], object]] = {
        "id": lambda: agent.id,
        "shortId": lambda: values.short_id(agent.id),
        "name": lambda: agent.title or "-",
        "provider": lambda: "/".join(filter(None, (agent.provider, model_of(agent)))),
        "thinking": lambda: thinking_of(agent),
        "status": lambda: str(agent.status),
        "cwd": lambda: values.abbreviate_home(agent.cwd),
        "created": lambda: values.age(values.parse_timestamp(agent.created_at)),
    }
    row: dict[str, object] = dict.fromkeys(cells, "?")
    for key, read in cells.items():
        with suppress(ProtocolError):
            row[key] = read()
    return row


async def find(paseo: Client, name: str) -> m.AgentSnapshot:
    """Returns the agent with this id, start of an id or title. An unknown one is AGENT_NOT_FOUND."""
    try:
        return await paseo.agents.get(values.filled(name, "the agent's id", "MISSING_AGENT_ID"))
    except RequestFailed as error:
        if is_unknown_agent(error.reason):
            raise CommandError("AGENT_NOT_FOUND", with_advice(error.reason)) from None
        raise


async def has_live_turn(paseo: Client, agent: m.AgentSnapshot) -> bool:
    """Returns whether the agent is at work. After its daemon was killed, its record only says that it is."""
    if agent.active_turn:
        return True
    return is_running(agent) and (await paseo.agents.wait(agent.id, 0)).status in ("timeout", "permission")


@dataclass(frozen=True)
class AgentSelection:
    """Selects the agents to act on: one agent, all of them, or those in or below a folder."""

    agent: str | None
    everyone: bool
    cwd: str | None

    def __post_init__(self) -> None:
        given = (self.agent is not None) + self.everyone + (self.cwd is not None)
        if given != 1 or self.agent == "":
            code = "INVALID_OPTIONS" if given > 1 else "MISSING_ARGUMENT"
            raise CommandError(code, "give just one of an agent's id, --all and --cwd")

    async def find(self, paseo: Client, *, background: bool) -> Sequence[m.AgentSnapshot]:
        """Fetches the selected agents. Archived agents are left out, unless one is named."""
        if self.agent is not None:
            return [await paseo.agents.get(self.agent)]
        folder = None if self.cwd is None else values.absolute_folder(self.cwd).replace("\\", "/")
        return [
            agent
            for agent in await paseo.agents.list(active=False, background=background)
            if folder is None or PurePath(agent.cwd.replace("\\", "/")).is_relative_to(folder)
        ]


async def stop(paseo: Client, selection: AgentSelection) -> Result:
    """Cancels the turn of each selected agent that is running, background agents included."""

    async def cancel(agent: m.AgentSnapshot) -> bool:
        if not await has_live_turn(paseo, agent):
            notice(f"Agent {values.short_id(agent.id)} was listed as running, but has no turn to stop.")
            return False
        await paseo.agents.cancel(agent.id)
        return True

    busy = [agent for agent in await selection.find(paseo, background=True) if is_running(agent)]
    return await _apply_to_each(busy, cancel, Column("INTERRUPTED", "stoppedCount"), "STOP_AGENT_FAILED")


async def delete(paseo: Client, selection: AgentSelection) -> Result:
    """Deletes the selected agents, first cancelling any turn that is running."""

    async def remove(agent: m.AgentSnapshot) -> bool:
        if is_running(agent):
            with suppress(RequestFailed):  # Delete it even if it cannot be stopped.
                await paseo.agents.cancel(agent.id)
        await paseo.agents.delete(agent.id)
        return True

    # Deleting cannot be undone, so it takes no agent that `ls` does not show.
    chosen = await selection.find(paseo, background=False)
    if selection.agent is None and paseo.daemon.supports("backgroundAgents"):
        everyone = await selection.find(paseo, background=True)
        if kept := {agent.id for agent in everyone} - {agent.id for agent in chosen}:
            names = ", ".join(sorted(map(values.short_id, kept)))
            notice(f"Background agents are deleted only by their id, so these stay: {names}.")
    return await _apply_to_each(chosen, remove, Column("DELETED", "deletedCount"), "DELETE_AGENT_FAILED")


async def _apply_to_each(
    agents: Sequence[m.AgentSnapshot],
    action: Callable[[m.AgentSnapshot], Awaitable[bool]],
    count: Column,
    code: str,
) -> Result:
    """Applies the action to every agent, even after a failure, and counts those for which it returns True."""
    done, failures = [], []
    for agent in agents:
        try:
            if await action(agent):
                done.append(agent.id)
        except PaseoError as error:
            failures.append(f"{values.short_id(agent.id)}: {error}")
    row = {count.key: len(done), "agentIds": done}
    return Result(row, [count], [row], done, CommandError(code, "; ".join(failures)) if failures else None)
