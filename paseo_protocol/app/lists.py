"""Follows a host's agents, workspaces and projects, and tells the view what changed in them."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Mapping
from contextlib import aclosing, suppress

from paseo_protocol import messages as m
from paseo_protocol.app import requests, shapes
from paseo_protocol.app.connection import HostConnection
from paseo_protocol.app.context import Context
from paseo_protocol.app.errors import EXPECTED, explain
from paseo_protocol.app.lost_turns import KILLED, LostTurns, looks_running
from paseo_protocol.app.shapes import read
from paseo_protocol.app.updates import Json, Kind
from paseo_protocol.client.core.directory import Directory
from paseo_protocol.client.core.features import Daemon
from paseo_protocol.client.core.session import Part
from paseo_protocol.timeline.cache_text import Cached


class Lists(Part):
    """Holds one host's agents, workspaces and projects, and keeps them while there is no connection."""

    def __init__(
        self,
        context: Context,
        host_id: str,
        connection: HostConnection,
        cached: Cached | None,
        changed: Callable[[], None],
    ) -> None:
        self.agents: dict[str, m.AgentSnapshot] = {}
        self.workspaces: Mapping[str, m.WorkspaceDescriptor] = {}
        self.failure: str | None = None
        """Why the agents could not be listed on this connection."""
        self.are_workspaces_known = False
        """True once a daemon has listed the workspaces, on any connection."""
        if cached:
            self.agents = {read(cached.agent, "id", ""): cached.agent}
            self.workspaces = {read(cached.workspace, "id", ""): cached.workspace} if cached.workspace else {}
        self._workspace_at = _by_folder(self.workspaces)
        self._context = context
        self._host_id = host_id
        self._connection = connection
        self._changed = changed
        self._directory = Directory(None)
        self._projects: list[m.ProjectDescriptor] = []
        self._are_agents_fresh = self._awaits_workspaces = False
        self._lost_turns = LostTurns()
        self._sought_workspaces: set[str] = set()
        self._published: dict[Kind, dict[str, Json]] = {"projects": {}, "workspaces": {}, "agents": {}}
        self._shaped: dict[str, tuple[m.AgentSnapshot, bool, Json]] = {}
        connection.session.parts.append(self)
        connection.keep_job("agents", self._follow_agents)
        connection.keep_job("workspaces", self._follow_workspaces)
        connection.keep_job("projects", self._follow_projects)

    @property
    def is_current(self) -> bool:
        """True if the lists were fetched on this connection, and the connection is not in doubt."""
        return self._are_agents_fresh and not self._awaits_workspaces and not self._connection.is_doubted

    def is_running(self, agent_id: str) -> bool:
        """Returns whether the list shows an agent at work."""
        return looks_running(self.agents.get(agent_id)) and not self._lost_turns.reason(agent_id)

    def workspace_of(self, agent: m.AgentSnapshot) -> str | None:
        """Returns the id of an agent's workspace. The oldest daemons name none, and have one per folder."""
        # COMPAT(agentWorkspace): added in v0.1.97, remove after 2027-06-26 once daemon floor >= v0.1.97.
        return read(agent, "workspace_id") or self._workspace_at.get(read(agent, "cwd"))

    def add(self, agent: m.AgentSnapshot) -> None:
        """Lists an agent that was just created, unless the daemon's update was quicker."""
        self.agents.setdefault(agent.id, agent)
        self._changed()

    def note_new_history(self, agent_id: str) -> None:
        """Learns that an agent's history has a new epoch."""
        if not self._are_agents_fresh:
            self._lost_turns.note_new_history(agent_id)

    def connected(self, daemon: Daemon) -> None:
        """Notes that the lists are being fetched."""
        self.failure, self._awaits_workspaces = None, True

    def disconnected(self) -> None:
        """Notes that the lists may be out of date from now on."""
        self._are_agents_fresh = self._directory.is_loaded = False

    def publish(self) -> None:
        """Sends the view the entries that have changed or gone since the last call."""
        sources: list[m.ProjectDescriptor | m.WorkspaceDescriptor] = [
            *self.workspaces.values(),
            *self._projects,
        ]
        self._publish("projects", {shape["id"]: shape for shape in map(shapes.project, sources)})
        self._publish(
            "workspaces", {key: shapes.workspace(key, each) for key, each in self.workspaces.items()}
        )
        self._shaped = {key: self._shape(key, agent) for key, agent in self.agents.items()}
        self._publish("agents", {key: shape for key, (_, _, shape) in self._shaped.items()})

    def withdraw(self) -> None:
        """Empties the view's lists."""
        for kind in self._published:
            self._publish(kind, {})

    def _shape(self, key: str, agent: m.AgentSnapshot) -> tuple[m.AgentSnapshot, bool, Json]:
        known = self._shaped.get(key)
        if known and known[0] is agent and known[1] == self.is_current:
            return known
        waiting = [requests.shape(each) for each in requests.pending(agent)] if self.is_current else []
        shape = shapes.agent(key, agent, self.workspace_of(agent), waiting)
        if (reason := self._lost_turns.reason(key)) and not waiting:
            shape |= {"status": "error", "attention": None, "error": reason}
        return agent, self.is_current, shape

    def _publish(self, kind: Kind, now: dict[str, Json]) -> None:
        before, self._published[kind] = self._published[kind], now
        changed = [shape for key, shape in now.items() if shape != before.get(key)]
        removed = [key for key in before if key not in now]
        if changed or removed:
            self._context.updates.add(kind, host=self._host_id, changed=changed, removed=removed)

    async def _follow_agents(self) -> None:
        try:
            async with aclosing(self._connection.client.watch_directory(self._directory)) as lists:
                async for _ in lists:
                    self.agents = self._directory.agents
                    self._lost_turns.follow(self.agents)
                    if not self._are_agents_fresh:
                        self.failure, self._are_agents_fresh = None, True
                        self._connection.spawn(self._find_lost_turns)
                    self._seek_workspaces()
                    self._changed()
        except EXPECTED as error:
            self.failure = f"Its agents could not be listed. {explain(error)}"
            self.disconnected()
            self._changed()
            raise

    async def _find_lost_turns(self) -> None:
        """Finds the agents that a daemon lists as running only because it was killed while they were."""
        for key, agent in [*self.agents.items()]:
            with suppress(*EXPECTED):
                if await self._connection.client.only_looks_running(agent):
                    self._lost_turns.add(agent, KILLED)
                    self._lost_turns.follow(self.agents)  # The agent may have begun another turn meanwhile.
                    self._shaped.pop(key, None)
                    self._changed()

    def _seek_workspaces(self) -> None:
        """Lists the workspaces again if an agent is in an unknown one."""
        # COMPAT(workspacePushes): added in v0.2.0, remove after 2027-06-25 once daemon floor >= v0.2.0.
        # Older daemons do not say when another client makes a workspace.
        used = {self.workspace_of(agent) or read(agent, "cwd") for agent in self.agents.values()} - {None}
        unknown = used - self.workspaces.keys() - self._sought_workspaces

        async def seek() -> None:
            await asyncio.sleep(self._context.timing.settle)
            if unknown - self.workspaces.keys():
                self._connection.keep_job("workspaces", self._follow_workspaces)

        if unknown:
            self._sought_workspaces |= unknown
            self._connection.spawn(seek)

    async def _follow_workspaces(self) -> None:
        try:
            async for workspaces in self._connection.client.workspaces.watch():
                self.workspaces, self._awaits_workspaces = workspaces, False
                self.are_workspaces_known = True
                if (found := _by_folder(workspaces)) != self._workspace_at:
                    self._workspace_at, self._shaped = found, {}
                self._changed()
        except EXPECTED:  # The agents can be used without them.
            self._awaits_workspaces = False
            self._changed()
            raise

    async def _follow_projects(self) -> None:
        client = self._connection.client
        # COMPAT(projectList): added in v0.2.4, remove after 2027-06-25 once daemon floor >= v0.2.4.
        if not client.daemon.supports("projectList"):
            return
        async with client.events("project.update") as updates:
            await self._list_projects()
            async for update in updates:
                if isinstance(update, m.ProjectUpdate):
                    await self._list_projects()

    async def _list_projects(self) -> None:
        self._projects = [*await self._connection.client.projects.list()]
        self._changed()


def _by_folder(workspaces: Mapping[str, m.WorkspaceDescriptor]) -> dict[str, str]:
    return {shapes.workspace(key, each)["path"]: key for key, each in workspaces.items()}
