"""Reads and writes the text of the replica cache (T12), wherever that text is kept."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from itertools import islice
from typing import Annotated, Literal, NamedTuple, cast

from paseo_protocol.base import JsonObject, Model, Rules, Unknown
from paseo_protocol.messages import AgentSnapshot, ProjectDescriptor, TimelineItem, WorkspaceDescriptor
from paseo_protocol.timeline.rows import Row
from paseo_protocol.wire import Unfit
from paseo_protocol.wire.text import write
from paseo_protocol.wire.unfit import salvage, unfit

SIZE_LIMIT = 2**20
ROW_LIMIT = 50
_UNFIT = "replica_cache.unfit"


class Cached(NamedTuple):
    """What is stored for one host: an agent, its last rows, and its workspace and project."""

    saved_at: datetime
    agent: AgentSnapshot
    rows: Sequence[Row]
    workspace: WorkspaceDescriptor | None = None
    project: ProjectDescriptor | None = None


class _Row(Model):
    item: TimelineItem
    provider: str
    timestamp: str
    turn_id: str | None = None


class _Host(Model):
    host: str
    saved_at: Annotated[str, Rules(format="date-time")]
    agent: AgentSnapshot
    rows: list[_Row]
    workspace: WorkspaceDescriptor | None = None
    project: ProjectDescriptor | None = None


class _File(Model):
    replica_cache: Literal[1] = 1
    hosts: list[_Host]
    """The hosts, with the one that was written longest ago first."""


def read_host(text: str, host: str) -> Cached | None:
    """Returns what a cache's text holds for a host, or None if it has nothing or is damaged."""
    for stored in _hosts_in(text):
        with suppress(ValueError):  # A field is damaged, or is a leap second, which no `datetime` is.
            if stored.host == host:
                rows = [
                    Row(n, _restored(r.item), r.provider, r.timestamp, None, r.turn_id)
                    for n, r in enumerate(stored.rows)
                ]
                saved_at = datetime.fromisoformat(stored.saved_at)
                return Cached(saved_at, stored.agent, rows, stored.workspace, stored.project)
    return None


def with_host(text: str, host: str, cached: Cached) -> str:
    """Returns a cache's text with one host replaced, and without the oldest hosts if it grows too large."""
    newest = _Host.model_construct(  # Validation would refuse an `Unfit`.
        host=host,
        saved_at=cached.saved_at.astimezone(cached.saved_at.tzinfo).isoformat(),
        agent=_without_permissions(cached.agent),
        rows=_last_rows(cached.rows),
        workspace=cached.workspace,
        project=cached.project,
    )
    hosts = [stored for stored in _hosts_in(text) if stored.host != host]
    if len(write(_File.model_construct(hosts=[newest])).encode()) <= SIZE_LIMIT:
        hosts.append(newest)
    while len((text := write(_File.model_construct(hosts=hosts))).encode()) > SIZE_LIMIT:
        del hosts[0]
    return text


def unfit_as_json(item: Unfit) -> JsonObject:
    """Wraps an `Unfit` in an item of a type of our own, which keeps its reason and tells it from damage."""
    return {"type": _UNFIT, "raw": item.raw, "reason": item.reason}


def _hosts_in(text: str) -> list[_Host]:
    try:
        file: _File = salvage(_File, json.loads(text))
    except (ValueError, RecursionError):
        return []
    return [stored for stored in file.hosts if hasattr(stored, "host")]


def _stored(item: TimelineItem) -> TimelineItem:
    return unfit(unfit_as_json(item), item.reason) if isinstance(item, Unfit) else item


def _restored(item: TimelineItem) -> TimelineItem:
    if isinstance(item, Unfit):
        raise ValueError("a row is damaged")
    if isinstance(item, Unknown) and item.raw.get("type") == _UNFIT:
        return cast(TimelineItem, unfit(item.raw.get("raw"), str(item.raw.get("reason"))))
    return item


def _without_permissions(agent: AgentSnapshot) -> AgentSnapshot | Unfit:
    if isinstance(agent, Unfit):
        return unfit(agent.raw | {"pendingPermissions": []}, agent.reason)
    return agent.model_copy(update={"pending_permissions": []})


def _last_rows(rows: Sequence[Row]) -> list[_Row]:
    stored = (
        _Row(item=_stored(row.item), provider=row.provider, timestamp=row.timestamp, turn_id=row.turn_id)
        for row in reversed(rows)
        if row.provider is not None
    )
    return list(islice(stored, ROW_LIMIT))[::-1]
