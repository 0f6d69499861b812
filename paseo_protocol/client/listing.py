"""Fetches the pages of a daemon's list of agents, and follows the changes to it."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Mapping
from functools import partial
from typing import Any

from paseo_protocol import messages as m
from paseo_protocol.client.core.directory import Directory
from paseo_protocol.client.core.errors import Unsupported
from paseo_protocol.client.core.session import Session
from paseo_protocol.client.core.subscriptions import Subscriptions
from paseo_protocol.client.core.suspects import Suspicion
from paseo_protocol.client.replies import reply_to
from paseo_protocol.client.streams import QUEUE_LIMIT, Watch, through_outages


class Listing:
    """Sends the requests that a `Directory` needs, for `Agents.list` and `Agents.watch`."""

    def __init__(self, session: Session, subscriptions: Subscriptions) -> None:
        self._session = session
        self._subscriptions = subscriptions

    async def read(self, directory: Directory) -> None:
        """Fetches the pages that the directory still lacks."""
        while request := directory.next_request():
            try:
                directory.add((await self._fetch(request, directory.page_suspicion)).payload)
            except Unsupported:  # Only when it is sent is it certain which daemon a request goes to.
                if not directory.stop_asking_for_background():
                    raise

    async def watch(self, directory: Directory) -> AsyncGenerator[Mapping[str, m.AgentSnapshot], None]:
        """Yields the directory's agents once they are loaded, and again after each change or reconnect."""
        async with Watch(
            self._session, self._subscriptions, directory.request, QUEUE_LIMIT, directory.opening_suspicion
        ) as updates:
            async for message in updates:
                if isinstance(message, m.FetchAgentsResponse):
                    directory.start(message.payload)
                    await through_outages(self._session, partial(self.read, directory))
                    yield directory.agents
                # On a legacy socket, another query's updates can come first.
                elif isinstance(message, m.AgentUpdate) and directory.is_loaded:
                    change = message.payload
                    if isinstance(change, m.AgentRemoval) and directory.doubts_removals(updates.superseded):
                        change = await through_outages(self._session, partial(self._looked_up, change))
                    if directory.update(change):
                        yield directory.agents

    async def _looked_up(self, removal: m.AgentRemoval) -> m.AgentChange:
        """Returns the agent's present state, or the removal if the daemon no longer has the agent."""
        request = m.FetchAgentRequest(agent_id=removal.agent_id)
        found = (await self._fetch(request, Suspicion(), check=False)).payload
        if found.agent is None or found.agent.id != removal.agent_id:
            return removal
        return m.AgentUpsert.model_construct(agent=found.agent, project=found.project)

    async def _fetch(self, request: Any, suspicion: Suspicion, *, check: bool = True) -> Any:
        with reply_to(self._session, request, resend=True, check=check, suspicion=suspicion) as (_, reply):
            return await reply
