"""Reports one timeline's rows and state to the view, and loads the parts of it that the reader asks for."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

from paseo_protocol import messages as m
from paseo_protocol.app import shapes
from paseo_protocol.app.connection import HostConnection
from paseo_protocol.app.errors import AppError, explain, sentence
from paseo_protocol.app.updates import Json, Updates
from paseo_protocol.client.core.errors import RequestFailed
from paseo_protocol.client.core.subagents import subagent_key
from paseo_protocol.client.core.timelines import Watcher
from paseo_protocol.timeline import Appended, CaughtUp, Changed, Effect, Failed, Replica
from paseo_protocol.timeline.plans import PAGE_SIZE

_JUMP_REACH = PAGE_SIZE // 2 + 1
"""The page of a jump ends before its target's number plus this (T6.1)."""


class Ref(NamedTuple):
    """Names the timeline of an agent, or of one of its subagents."""

    host: str
    agent: str
    subagent: str | None = None

    @property
    def shape(self) -> Json:
        """This reference as the view gets it: a `TimelineRef` of `contract.ts`."""
        return {name: value for name, value in self._asdict().items() if value is not None}


def empty_state(status: str, reason: str | None) -> Json:
    """Returns the `TimelineState` of a timeline that has no rows."""
    flags = dict.fromkeys(("hasOlder", "isLoadingOlder", "isDetached"), False)
    return {"status": status, "reason": reason, **flags, "gaps": [], "turn": None, "subagents": []}


class Pane:
    """One timeline, on screen or kept for a quick return. `notify` is given each effect of the engine."""

    def __init__(
        self, updates: Updates, connection: HostConnection, ref: Ref, notify: Callable[[Pane, Any], None]
    ) -> None:
        self.ref = ref
        self.key = subagent_key(ref.agent, ref.subagent) if ref.subagent else ref.agent
        self.timelines = (
            connection.client.subagent_timelines if ref.subagent else connection.client.agent_timelines
        )
        self.sync = self.timelines.sync
        self.is_shown = self.has_ended = self.is_caught_up = False
        self.subagents: dict[str, Json] = {}
        self._updates = updates
        self._connection = connection
        self._notify = notify
        self._shape = ref.shape
        self._state: Json | None = None
        self._failure: str | None = None
        self._paging_failure: str | None = None
        self._news = asyncio.Event()
        self._watcher = Watcher(self._report, self._end)
        self.timelines.attach(self.key, self._watcher)

    @property
    def replica(self) -> Replica:
        """The engine's copy of the timeline."""
        return self.sync.replica(self.key)

    def run(self, effects: list[Effect]) -> None:
        """Carries out the effects that a method of the timeline engine, `sync`, returned."""
        self.timelines.run(effects)
        self.touch()

    def show(self) -> None:
        """Gives the view all rows, and from now on each edit."""
        self.is_shown, self._state = True, None
        rows = [
            {"edit": "insert", "position": position, "row": shapes.row(row)}
            for position, row in enumerate(self.replica.rows)
        ]
        self._updates.add_edits(self._shape, [{"edit": "clear"}, *rows])
        self.touch()

    def close(self) -> None:
        """Drops the timeline."""
        self.is_shown = False
        self.timelines.unwatch(self.key, self._watcher)

    def touch(self) -> None:
        """Schedules an update of the timeline's state in the view, and wakes whoever waits for a page."""
        self.is_caught_up = self.is_caught_up and self.sync.is_streamed(self.key)
        self._news.set()
        if self.is_shown:
            self._updates.soon(self._publish)

    def return_to_latest(self) -> None:
        """Fetches the latest page, if a jump has left the timeline at older rows."""
        if self.replica.detached:
            self.run(self.sync.refresh(self.key))

    async def load_older(self) -> None:
        """Loads the page before the first row."""
        if not self.replica.lacks_beginning:
            return
        if len(ranges := self._ranges()) > 1:
            await self.jump(ranges[0][0] - _JUMP_REACH)
        else:
            await self._load(self.sync.load_older)

    async def load_gap(self, first: int, side: str) -> None:
        """Loads a page at the top or the bottom of the gap that begins at `first`, if it is still there."""
        ranges = self._ranges()
        below = next((start for (_, end), (start, _) in pairwise(ranges) if end + 1 == first), None)
        if below is None:
            return
        if side == "top":
            # Pages can only be counted backwards, so guess where the page that begins here ends.
            numbers_per_row = sum(end - start + 1 for start, end in ranges) // max(1, len(self.replica.rows))
            await self.jump(min(below, first + PAGE_SIZE * max(1, numbers_per_row // 2)) - _JUMP_REACH)
        elif below == ranges[-1][0]:
            await self._load(self.sync.load_older)
        else:
            await self.jump(below - _JUMP_REACH)

    async def jump(self, seq: int) -> None:
        """Loads the rows around one row."""
        await self._load(lambda key: self.sync.jump(key, seq))

    async def follow_subagents(self) -> None:
        """Keeps the list of the agent's subagents current. A subagent's timeline has its parent's list."""
        client = self._connection.client
        # COMPAT(providerSubagents): added in v0.1.107, remove after 2027-06-25 once daemon floor >= v0.1.107.
        if not client.daemon.supports("providerSubagents"):
            return
        async with client.events("agent.provider_subagents.update") as updates:
            request = m.AgentProviderSubagentsListRequest(parent_agent_id=self.ref.agent)
            with suppress(RequestFailed):  # The timeline itself reports an agent that is gone.
                listed = (await client.request(request)).payload.subagents
                self.subagents = {each.id: shapes.subagent(each) for each in listed if hasattr(each, "id")}
            self.touch()
            async for update in updates:
                match getattr(update, "payload", None):
                    case m.SubagentUpsert(subagent=changed) if changed.parent_agent_id == self.ref.agent:
                        self.subagents[changed.id] = shapes.subagent(changed)
                    case m.SubagentRemoval(parent_agent_id=self.ref.agent, subagent_id=removed):
                        self.subagents.pop(removed, None)
                    case _:
                        continue
                self.touch()

    async def _load(self, ask: Callable[[str], list[Effect]]) -> None:
        if not self.sync.is_streamed(self.key):
            raise AppError("The host is not connected.")
        self._paging_failure = None
        self.run(ask(self.key))
        while self.sync.is_paging(self.key) and not self._paging_failure:
            self._news.clear()
            await self._news.wait()
        if self._paging_failure or not self.sync.is_streamed(self.key):
            raise AppError(self._paging_failure or "The connection was lost.")

    def _ranges(self) -> list[tuple[int, int]]:
        cursor = self.replica.cursor
        return [*cursor.retained_ranges, (cursor.start_seq, cursor.end_seq)] if cursor else []

    def _report(self, effect: Any) -> None:
        if type(effect) is Changed:
            if self.is_shown:
                self._updates.add_edits(self._shape, [shapes.edit(edit) for edit in effect.edits])
            if len(effect.edits) == 1 and type(effect.edits[0]) is Appended:
                return  # A streamed chunk changes nothing else.
        elif type(effect) is CaughtUp:
            self.is_caught_up, self._failure = True, None
        elif type(effect) is Failed and effect.retry_at is None:
            self._paging_failure = sentence(effect.reason)
        elif type(effect) is Failed and (effect.agent_id or not self.sync.is_streamed(self.key)):
            self._failure = sentence(effect.reason)
        self._notify(self, effect)
        self.touch()

    def _end(self, error: Exception | None) -> None:
        self.has_ended, self.is_caught_up = True, False
        self._failure = explain(error) if error else "This agent was deleted."
        self.touch()

    def _publish(self) -> None:
        if self.is_shown and (state := self._current_state()) != self._state:
            self._state = state
            self._updates.add("timeline", timeline=self._shape, state=state)

    def _current_state(self) -> Json:
        replica, turn, ranges = self.replica, self.sync.turn(self.key), self._ranges()
        if self._failure:
            status = "failed"
        elif replica.state != "synced":
            status = "cached" if replica.state == "painted" else "loading"
        else:
            status = "current" if self.is_caught_up and not self._connection.is_doubted else "catching-up"
        running = {"startedAt": turn.started_at, "isStopping": turn.cancellation is not None}
        return empty_state(status, self._failure) | {
            "hasOlder": replica.lacks_beginning,
            "isLoadingOlder": self.sync.is_paging(self.key),
            "isDetached": self.sync.has_jumped(self.key),
            "gaps": [{"first": end + 1, "last": start - 1} for (_, end), (start, _) in pairwise(ranges)],
            "turn": running if turn.is_open else None,
            "subagents": [*self.subagents.values()],
        }
