"""`ls`, `stop` and `delete`."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePath

from paseo_protocol import messages as m
from paseo_protocol.base import ABSENT
from paseo_protocol.cli.ctl import values
from paseo_protocol.cli.ctl.screen import Column, Result, listing
from paseo_protocol.cli.ctl.settings import CommandError
from paseo_protocol.client import Client, PaseoError, RequestFailed

_COLUMNS = (
    Column("AGENT ID", "shortId", 12),
    Column("NAME", "name", 20),
    Column("PROVIDER", "provider", 15),
    Column("THINKING", "thinking", 12),
    Column("STATUS", "status", 10),
    Column("CWD", "cwd", 30),
    Column("CREATED", "created"),
)
_RANKS = {"running": 0, "idle": 1}


def model_of(agent: m.AgentSnapshot) -> str | None:
    named = (agent.runtime_info and agent.runtime_info.model, agent.model)
    return next(
        (name for name in named if isinstance(name, str) and name.lower() not in ("", "default")), None
    )


def thinking_of(agent: m.AgentSnapshot) -> str:
    return agent.effective_thinking_option_id or agent.thinking_option_id or "auto"


async def ls(
    paseo: Client, archived: bool, everywhere: bool, labels: dict[str, str], thinking: str | None
) -> Result:
    wanted = m.AgentFilter(
        include_archived=archived or None, labels=labels or None, thinking_option_id=thinking or ABSENT
    )
    agents = sorted(
        await paseo.agents.list(wanted, active=not everywhere),
        key=lambda agent: (_RANKS.get(agent.status, 2), -values.time_of(agent.created_at).timestamp()),
    )
    rows = [
        {
            "id": agent.id,
            "shortId": values.short(agent.id),
            "name": agent.title or "-",
            "provider": "/".join(filter(None, (agent.provider, model_of(agent)))),
            "thinking": thinking_of(agent),
            "status": str(agent.status),
            "cwd": values.from_home(agent.cwd),
            "created": values.age(values.time_of(agent.created_at)),
        }
        for agent in agents
    ]
    return listing(rows, _COLUMNS, "shortId")


@dataclass(frozen=True)
class Choice:
    """One agent, all of them, or those under a folder."""

    agent: str | None
    everyone: bool
    cwd: str | None

    def __post_init__(self) -> None:
        ways = (self.agent is not None) + self.everyone + (self.cwd is not None)
        if ways != 1 or self.agent == "":
            code = "INVALID_OPTIONS" if ways > 1 else "MISSING_ARGUMENT"
            raise CommandError(code, "give just one of an agent's id, --all and --cwd")

    async def find(self, paseo: Client) -> Sequence[m.AgentSnapshot]:
        if self.agent is not None:
            return [await paseo.agents.get(self.agent)]
        folder = None if self.cwd is None else values.folder(self.cwd).replace("\\", "/")
        return [
            agent
            for agent in await paseo.agents.list(active=False)
            if folder is None or PurePath(agent.cwd.replace("\\", "/")).is_relative_to(folder)
        ]


async def stop(paseo: Client, choice: Choice) -> Result:
    busy = [agent for agent in await choice.find(paseo) if agent.status == "running"]
    column = Column("INTERRUPTED", "stoppedCount")
    return await _each(busy, lambda agent: paseo.agents.cancel(agent.id), column, "STOP_AGENT_FAILED")


async def delete(paseo: Client, choice: Choice) -> Result:
    async def remove(agent: m.AgentSnapshot) -> None:
        if agent.status == "running":
            with suppress(RequestFailed):  # One that will not stop is still to go.
                await paseo.agents.cancel(agent.id)
        await paseo.agents.delete(agent.id)

    return await _each(
        await choice.find(paseo), remove, Column("DELETED", "deletedCount"), "DELETE_AGENT_FAILED"
    )


async def _each(
    agents: Sequence[m.AgentSnapshot],
    action: Callable[[m.AgentSnapshot], Awaitable[None]],
    count: Column,
    code: str,
) -> Result:
    """One failure does not keep the others from their turn."""
    done, failures = [], []
    for agent in agents:
        try:
            await action(agent)
            done.append(agent.id)
        except PaseoError as error:
            failures.append(f"{values.short(agent.id)}: {error}")
    row = {count.key: len(done), "agentIds": done}
    return Result(row, [count], [row], done, CommandError(code, "; ".join(failures)) if failures else None)
