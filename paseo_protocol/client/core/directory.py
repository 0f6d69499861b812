"""Keeps a daemon's list of agents current from pages and updates."""

from __future__ import annotations

from itertools import count
from typing import Any

from paseo_protocol import messages as m
from paseo_protocol.base import ABSENT
from paseo_protocol.client.core.features import Daemon
from paseo_protocol.client.core.pushes import PushOrder
from paseo_protocol.client.core.suspects import Suspicion
from paseo_protocol.wire import ProtocolError, Unfit

PAGE_SIZE = 200
_FILTERED_BY = ("labels", "requires_attention", "thinking_option_id", "effective_thinking_option_id")


class Directory:
    """Holds the agents that match a filter, by id. The options are as for `page_request`."""

    def __init__(
        self, filter: m.AgentFilter | None, *, active: bool | None = None, background: bool = False
    ) -> None:
        self.agents: dict[str, m.AgentSnapshot] = {}
        self.is_loaded = False
        self.opening_suspicion = Suspicion(PAGE_SIZE)
        self.page_suspicion = Suspicion(PAGE_SIZE)
        self._filter = filter
        self._active = active
        self._wants_background = self._asks_for_background = background
        self._cursor = m.SyncCursor()
        self._shares_query = False
        self._page_cursors: list[str | None] = [None]
        self._has_more = True
        self._nameless = count(1)
        self._pushes = PushOrder()

    def request(self, daemon: Daemon) -> m.FetchAgentsRequest:
        """Builds the request that opens the subscription.

        Where the daemon supports it, the request asks only for what changed since the last reply. That cannot
        be combined with a filter, and its reply cannot be split into pages.
        """
        # COMPAT(ownedSubscriptions): added in v0.9.0, remove after 2027-03-22 once daemon floor >= v0.9.0.
        # Older daemons keep one query for a socket, so a filter in it would hide agents from other watchers.
        self._shares_query = not daemon.owns_subscriptions
        # COMPAT(backgroundLists): added in v0.17.4, remove after 2027-05-03 once daemon floor >= v0.17.4.
        # Older daemons have no background agents, so their plain list is whole.
        background = self._wants_background and daemon.supports("backgroundWorkspaces")
        self._asks_for_background = background
        if self._filter and self._shares_query:
            self.opening_suspicion.page_size = 1
            return page_request(None, None, background=background)
        fits_in_one_reply = self.opening_suspicion.page_size == PAGE_SIZE
        # COMPAT(directorySync): added in v0.5.0, remove after 2027-02-23 once daemon floor >= v0.5.0.
        if self._filter is None and fits_in_one_reply and daemon.supports("directorySync"):
            return m.FetchAgentsRequest(
                scope="active", sync=self._cursor, include_background=background or None
            )
        return page_request(self._filter, None, background=background)

    def stop_asking_for_background(self) -> bool:
        """Adapts to a daemon that has no background agents. Returns whether that changes the next request."""
        asked, self._asks_for_background = self._asks_for_background, False
        return asked

    def start(self, reply: m.FetchAgentsResponsePayload) -> None:
        """Applies the reply that opened the subscription. It replaces the list, or names what changed."""
        # COMPAT(directorySync): added in v0.5.0, remove after 2027-02-23 once daemon floor >= v0.5.0.
        if reply.sync is None or reply.sync.mode != "changes":
            self.agents = {}
        if reply.sync is not None:
            self._cursor = m.SyncCursor(generation=reply.sync.generation, after_seq=reply.sync.head_seq)
            for removal in reply.sync.removals:
                self.agents.pop(removal.id, None)
        self.is_loaded, self._page_cursors, self._has_more = True, [None], True
        self._pushes = PushOrder()
        if not (self._filter and self._shares_query):  # Otherwise the reply is to a query without the filter.
            self.add(reply)

    def next_request(self) -> m.FetchAgentsRequest | None:
        """Builds the request for the next page, or returns None if the list is whole."""
        if not self._has_more:
            return None
        cursor = self._page_cursors[-1]
        return page_request(self._filter, cursor, active=self._active, background=self._asks_for_background)

    def add(self, page: m.FetchAgentsResponsePayload) -> None:
        """Adds the agents of one page. After the last page, the agent that changed last comes first."""
        for entry in page.entries:
            self._store(getattr(entry, "agent", entry))
        self._has_more = page.page_info.has_more
        if not self._has_more:
            by_id = sorted(self.agents.items())
            self.agents = dict(
                sorted(by_id, key=lambda pair: getattr(pair[1], "updated_at", ""), reverse=True)
            )
        elif page.page_info.next_cursor in self._page_cursors:
            raise ProtocolError(
                "does not advance", "/message/payload/pageInfo/nextCursor", "fetch_agents_response"
            )
        else:
            self._page_cursors.append(page.page_info.next_cursor)

    def doubts_removals(self, is_superseded: bool) -> bool:
        """Returns whether a removal may only mean that the agent left a query narrower than this one."""
        return is_superseded or (self._shares_query and bool(self._filter and self._filter.include_archived))

    def update(self, change: m.AgentChange) -> bool:
        """Applies a change that the daemon pushed, and returns whether it concerned this list."""
        if isinstance(change, m.AgentRemoval):
            return self.agents.pop(change.agent_id, None) is not None
        if isinstance(change, Unfit):
            if change.raw.get("kind") == "remove" and hasattr(change, "agent_id"):
                return self.agents.pop(change.agent_id, None) is not None
            self._store(getattr(change, "agent", change))
            return True
        if not isinstance(change, m.AgentUpsert) or not self._pushes.admits(change.agent):
            return False
        if self._shares_query and not _matches(
            self._filter or m.AgentFilter(), change, self._wants_background
        ):
            return self.agents.pop(change.agent.id, None) is not None
        self._store(change.agent)
        return True

    def _store(self, agent: Any) -> None:
        """Keeps an agent, or the `Unfit` in its place. One without an id is kept too, under a made-up key."""
        key = agent.id if hasattr(agent, "id") else f"unfit-{next(self._nameless)}"
        self.agents[key] = agent


def page_request(
    filter: m.AgentFilter | None, cursor: str | None, *, active: bool | None = None, background: bool = False
) -> m.FetchAgentsRequest:
    """Builds the request for one page of agents.

    By default, the agents of archived workspaces are left out unless the filter includes archived agents.
    Background agents are left out unless `background` is set.
    """
    active = not (filter and filter.include_archived) if active is None else active
    return m.FetchAgentsRequest(
        scope="active" if active else None,
        filter=filter,
        include_background=background or None,
        # In the daemon's own order, an agent that changes between two pages jumps to one already read.
        sort=[m.AgentSort(key="created_at", direction="asc")],
        page=m.PageRequest(limit=PAGE_SIZE, cursor=cursor),
    )


def _matches(wanted: m.AgentFilter, change: m.AgentUpsert, with_background: bool) -> bool:
    agent = change.agent
    is_project_readable = not change.project or hasattr(change.project, "project_key")
    if not (is_project_readable and all(hasattr(agent, name) for name in _FILTERED_BY)):
        return True  # Nothing shows that it has left the list.
    project_keys = [key for key in wanted.project_keys or () if key.strip()]
    thinking = agent.effective_thinking_option_id or agent.thinking_option_id or ""
    return (
        (not agent.archived_at or bool(wanted.include_archived))
        and (not getattr(agent, "background", None) or with_background or bool(wanted.include_background))
        and (wanted.labels or {}).items() <= (agent.labels or {}).items()
        and (not wanted.statuses or agent.status in wanted.statuses)
        and wanted.requires_attention in (None, bool(agent.requires_attention))
        and (not project_keys or bool(change.project and change.project.project_key in project_keys))
        and (wanted.thinking_option_id is ABSENT or (wanted.thinking_option_id or "").strip() == thinking)
    )
