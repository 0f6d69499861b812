"""Implements `logs` and `attach`, and keeps the copy that `logs` prints when the daemon cannot be reached."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import platformdirs

from paseo_protocol import messages as m
from paseo_protocol.cli.ctl import discovery, json_lines, lines, running, turns, values
from paseo_protocol.cli.ctl.following import Follower
from paseo_protocol.cli.ctl.json_lines import JsonPrinter
from paseo_protocol.cli.ctl.printer import Printer
from paseo_protocol.cli.ctl.screen import notice
from paseo_protocol.cli.ctl.settings import CommandError, Settings
from paseo_protocol.cli.ctl.transcript import Transcript
from paseo_protocol.client import Client
from paseo_protocol.timeline import Row
from paseo_protocol.timeline.cache import Cached, ReplicaCache
from paseo_protocol.timeline.cache_text import ROW_LIMIT


class Selection(NamedTuple):
    """Holds the `--filter`, `--tail` and `--since` flags, which choose the rows that `logs` prints."""

    kind: str | None = None
    tail: int | None = None
    since: datetime | None = None

    def matches(self, item: m.TimelineItem) -> bool:
        """Returns whether the item passes `--filter`."""
        return self.kind in (None, lines.kind_of(item))

    def select(self, rows: Sequence[Row]) -> list[Row]:
        """Returns the last `tail` of the rows that pass `--filter` and `--since`."""
        kept = [
            row
            for row in rows
            if self.matches(row.item)
            and (self.since is None or values.parse_timestamp(row.timestamp) >= self.since)
        ]
        return kept if self.tail is None else kept[max(0, len(kept) - self.tail) :]


def attach(settings: Settings, agent_id: str) -> None:
    """Prints an agent's whole history, then its new rows and events until the user stops it."""

    async def work(paseo: Client) -> None:
        agent = await paseo.agents.get(agent_id)
        if (before := await turns.standing(paseo, agent.id)).status == "error":
            notice(f"The agent's latest turn did not complete: {before.error}")
        async with paseo.timeline(agent.id, history=None, events=True) as timeline:
            notice(f"Attached to {values.short_id(agent.id)}; Ctrl-C detaches, and leaves the agent running.")
            follower = Follower(
                paseo, agent.id, timeline, printer, lines.as_attached, permissions=True, attention=True
            )
            await follower.run(timeline.rows)

    if settings.output != "table" or settings.quiet:
        notice("`attach` prints text only; `logs -f --json` prints JSON.")
    printer = Printer(settings)
    running.execute(settings, "ATTACH_FAILED", work, math.inf)


def logs(settings: Settings, agent_id: str, selection: Selection, *, follow: bool, cached: bool) -> None:
    """Prints the selected rows of an agent's timeline, and with `follow` the new ones too.

    With `cached` it prints the saved copy and does not connect. If the daemon cannot be reached, it prints
    the saved copy and then fails.
    """

    async def once(paseo: Client) -> None:
        agent = await paseo.agents.get(agent_id)
        history = None if selection.tail is None or selection.kind else max(selection.tail, ROW_LIMIT)
        async with paseo.timeline(agent.id, history=history) as timeline:
            _save(paseo, agent, timeline.rows)
            _print(printer, selection, agent, timeline.rows)

    async def following(paseo: Client) -> None:
        agent = await paseo.agents.get(agent_id)
        # Fetch even the rows that are not printed, so that a rewritten history does not show them as new.
        async with paseo.timeline(agent.id, history=None, events=True) as timeline:
            _save(paseo, agent, timeline.rows)
            notice(f"Following {values.short_id(agent.id)}; Ctrl-C stops.")
            permissions = selection.kind == "permissions"
            follower = Follower(
                paseo, agent.id, timeline, printer, wording, selection.matches, permissions=permissions
            )
            await follower.run(selection.select(timeline.rows))
            if timeline.rows:
                _save(paseo, agent, timeline.rows)

    def from_daemon() -> None:
        try:
            running.execute(
                settings,
                "LOGS_FAILED",
                following if follow else once,
                math.inf if follow else running.RECONNECT_TIMEOUT,
            )
        except CommandError as error:
            if error.code != running.UNREACHABLE or not (copy := _load(settings, agent_id)):
                raise
            _print(printer, selection, copy.agent, copy.rows)
            raise CommandError(error.code, f"{error}. {_cache_notice(copy)}") from None

    def from_cache() -> None:
        if follow:
            raise CommandError(
                "INVALID_OPTIONS", "a saved copy cannot be followed; drop --cached or --follow"
            )
        if not (copy := _load(settings, agent_id)):
            raise CommandError("NOT_CACHED", f"no copy of {agent_id} is saved for this daemon; drop --cached")
        notice(_cache_notice(copy))
        _print(printer, selection, copy.agent, copy.rows)

    if settings.output == "yaml" or settings.quiet:
        notice("`logs` prints text or JSON: --format yaml and --quiet do not change it.")
    printer = JsonPrinter() if settings.output == "json" else Printer(settings)
    wording = json_lines.appearance if settings.output == "json" else lines.as_log
    if cached:
        from_cache()
    else:
        from_daemon()


def _print(
    printer: Printer | JsonPrinter, selection: Selection, agent: m.AgentSnapshot, rows: Sequence[Row]
) -> None:
    requests = agent.pending_permissions if selection.kind == "permissions" else []
    chosen, transcript = selection.select(rows), Transcript(lines.as_log)
    for row in chosen:
        if isinstance(printer, Printer):
            printer.write(lines.as_log(row.item))
        elif piece := transcript.add(row):
            printer.show(piece)
    for request in requests:
        printer.request(request)
    printer.end_line()
    if not (chosen or requests) and selection.tail != 0:
        notice("No rows to show.")


def _cache() -> ReplicaCache:
    return ReplicaCache(platformdirs.user_cache_path("paseoctl", appauthor=False) / "replica.json")


def _save(paseo: Client, agent: m.AgentSnapshot, rows: Sequence[Row]) -> None:
    try:
        _cache().save(str(paseo.address), Cached(datetime.now(UTC), agent, rows))
    except OSError as error:
        notice(f"No copy was saved: {error}")


def _load(settings: Settings, name: str) -> Cached | None:
    for address in discovery.candidates(settings.host, os.environ):
        copy = _cache().load(str(address))
        if copy and name and (copy.agent.id.startswith(name) or copy.agent.title == name):
            return copy
    return None


def _cache_notice(copy: Cached) -> str:
    agent, age = values.short_id(copy.agent.id), values.age(copy.saved_at)
    return f"These rows of {agent} are a cached copy, saved {age}."
