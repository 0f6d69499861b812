"""Defines `ScreenClient`, the client that the app runs on. It is not part of the public interface."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Mapping, Sequence

from paseo_protocol import messages as m
from paseo_protocol.client.client import Client
from paseo_protocol.client.core.directory import Directory
from paseo_protocol.client.core.errors import PaseoError
from paseo_protocol.client.core.session import Session
from paseo_protocol.client.core.timelines import Timelines


class ScreenClient(Client):
    """A client whose timeline engines run for a screen, and whose caller drives them itself (T16).

    This is all that the app may use of the client's insides.
    """

    _serves_a_screen = True

    @property
    def session(self) -> Session:
        """The core's state, which lasts through all connections."""
        return self._session

    @property
    def last_failure(self) -> PaseoError | None:
        """Why the latest attempt to connect failed, or the latest connection ended."""
        return self._connection.failure

    @property
    def agent_timelines(self) -> Timelines:
        """The engine for the timelines of agents."""
        return self._timelines

    @property
    def subagent_timelines(self) -> Timelines:
        """The engine for the timelines of subagents."""
        return self._subagents

    def watch_directory(self, directory: Directory) -> AsyncGenerator[Mapping[str, m.AgentSnapshot], None]:
        """Works as `agents.watch` does, on a list that the caller keeps from one connection to the next."""
        return self._listing.watch(directory)

    async def only_looks_running(self, agent: m.AgentSnapshot) -> bool:
        """Returns whether an agent is listed as running only because its daemon was killed during a turn."""
        return await self.agents._only_looks_running(agent)

    async def folder_of(self, workspace_id: str) -> str:
        """Returns the directory of a workspace."""
        return await self.agents._folder_of(workspace_id)

    def watch_diff(self, folder: str, *, base: bool) -> AsyncGenerator[Sequence[m.DiffFile], None]:
        """Works as `diffs.watch` does, but also on a daemon that cannot refresh, whose diff may be old."""
        # COMPAT(checkoutRefresh): added in v0.1.86, remove after 2027-06-25 once daemon floor >= v0.1.86.
        if not self.daemon.supports("checkoutRefresh"):
            return self.diffs._watch_without_refresh(folder, base=base)
        return self.diffs.watch(folder, base=base)
