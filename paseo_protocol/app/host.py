"""Wires together the parts that serve one host."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from paseo_protocol.app.caching import Cache
from paseo_protocol.app.connection import HostConnection
from paseo_protocol.app.context import Context
from paseo_protocol.app.entries import Entry
from paseo_protocol.app.lists import Lists
from paseo_protocol.app.outbox import Outbox
from paseo_protocol.app.pane import Pane, Ref
from paseo_protocol.app.panes import Panes
from paseo_protocol.app.presence import Presence
from paseo_protocol.app.reasons import missing_abilities
from paseo_protocol.app.shapes import read
from paseo_protocol.app.storage import HOSTS
from paseo_protocol.app.terminals import Terminals
from paseo_protocol.app.updates import Json
from paseo_protocol.client.core.features import Daemon
from paseo_protocol.client.core.session import Part
from paseo_protocol.timeline import CaughtUp, Changed, Cleared


class Host(Part):
    """Holds one daemon's connection, lists and timelines. A new password or link makes a new `Host`."""

    def __init__(self, context: Context, entry: Entry, changed: Callable[[], None]) -> None:
        self.id = entry.id
        self.entry = entry
        self._context = context
        self._changed = changed
        self._missing: list[Json] = []
        self._is_closed = False
        self._is_save_due = False
        self.cache = Cache(context, self.id)
        self.connection = HostConnection(context, entry.address, self.touch)
        self.lists = Lists(context, self.id, self.connection, self.cache.cached, self.touch)
        self.panes = Panes(context, self.connection, self.cache.rows_of, self._observe)
        self.outbox = Outbox(context, self.id, self.connection, self.lists, self.pane_of)
        self.presence = Presence(context, self.id, self.connection, self.lists, self.panes)
        self.terminals = Terminals(context.updates, self.id, self.connection)
        self.connection.session.parts.append(self)

    @property
    def shape(self) -> Json:
        """This host as the view gets it: a `Host` of `contract.ts`."""
        entry, connection, daemon = self.entry, self.connection, self.connection.session.last_daemon
        return {
            "id": self.id,
            "label": entry.label or str(entry.address),
            "address": str(entry.address),
            "status": connection.status,
            "reason": connection.reason or self.lists.failure,
            "needsPassword": connection.needs_password,
            "retryAt": None if connection.retry_at is None else round(connection.retry_at * 1000),
            "version": daemon.version if daemon else None,
            "missing": self._missing,
            "isCurrent": self.lists.is_current,
            "areWorkspacesKnown": self.lists.are_workspaces_known,
            "isRemembered": entry.remembers_secrets or not entry.has_secrets,
        }

    def pane_of(self, agent_id: str) -> Pane:
        """Returns the timeline of one of the host's agents."""
        return self.panes.get(Ref(self.id, agent_id))

    def touch(self) -> None:
        """Schedules an update of the view, after the connection, a list or the user's focus has changed."""
        self.panes.touch()
        self._changed()
        self._context.updates.soon(self._react)

    def store(self) -> None:
        """Stores as much of the entry as the user has allowed."""
        if record := self.entry.record:
            self._context.storage.write(HOSTS + self.id, record)
        else:
            self.erase()

    def erase(self) -> None:
        """Removes the entry and the cache from storage."""
        self._context.storage.write_text(HOSTS + self.id, None)
        self.cache.clear()

    def wake(self) -> None:
        """Makes sure that the connection is alive, and that the timelines on screen are whole."""
        self.connection.check_alive()
        self.panes.refresh()

    def save_cache(self) -> None:
        """Caches the agent on screen, unless the host itself is not to be remembered."""
        pane = self.panes.focused
        if pane and pane.is_caught_up and self.entry.record and (agent := self.lists.agents.get(pane.key)):
            workspace = self.lists.workspaces.get(self.lists.workspace_of(agent) or "")
            self.cache.save(agent, workspace, pane.replica)

    def withdraw(self) -> None:
        """Removes this host's lists and timelines from the view. Close its connection afterwards."""
        self._is_closed = True
        self.panes.show([])
        self.lists.withdraw()
        self.outbox.withdraw()

    def connected(self, daemon: Daemon) -> None:
        """Learns the daemon's name and abilities, and stores the host if it is not stored yet."""
        self._missing = missing_abilities(daemon)
        is_news = self.entry.label is None or HOSTS + self.id not in self._context.storage.texts
        if is_news and not self._is_closed:
            self.entry = replace(self.entry, label=self.entry.label or read(daemon.info, "hostname"))
            self.store()

    def _react(self) -> None:
        if self._is_closed:
            return
        self.lists.publish()
        self.outbox.publish()
        self.outbox.advance()
        self.presence.update()
        cached = self.cache.cached
        if cached and self.lists.is_current and read(cached.agent, "id") not in self.lists.agents:
            self.cache.clear()
        if (pane := self.panes.focused) and pane.is_caught_up and not self.cache.rows_of(pane.key):
            self._plan_save()

    def _observe(self, pane: Pane, effect: Any) -> None:
        self.outbox.observe(pane, effect)
        if type(effect) is Changed and any(type(edit) is Cleared for edit in effect.edits):
            self.lists.note_new_history(pane.key)
        # The engine catches up when a timeline is opened and when a turn ends, which is rarely enough.
        if type(effect) is CaughtUp:
            self._plan_save()

    def _plan_save(self) -> None:
        if not self._is_save_due:
            self._is_save_due = True
            self.connection.spawn(self._save_soon)

    async def _save_soon(self) -> None:
        await asyncio.sleep(self._context.timing.settle)
        self._is_save_due = False
        self.save_cache()
