"""Reads the catalog of providers, whether a daemon sends it in full, in compact form, or only as a hash."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import cast

from paseo_protocol import messages as m
from paseo_protocol.client.core.errors import Disconnected, RequestFailed, RequestTimeout
from paseo_protocol.client.core.recasting import recast
from paseo_protocol.client.streams import Watch
from paseo_protocol.wire import ProtocolError, Unfit

Snapshot = m.GetProvidersSnapshotResponsePayload | m.ProvidersSnapshotUpdatePayload
_REMEMBERED = 32


class CatalogUpdates(Watch[object]):
    """A subscription that yields something after every connect, even if there is no acknowledgement.

    Its reader must fetch the catalog again then, since pushes may have been missed.
    """

    def _opened(self, acknowledgement: object) -> None:
        super()._opened(acknowledgement or "connected")


class Catalogs:
    """Remembers the latest compact catalog of each recently used directory."""

    def __init__(self) -> None:
        self._known: dict[str | None, tuple[str, m.CompactProviderSnapshot]] = {}

    def request(self, cwd: str | None) -> m.GetProvidersSnapshotRequest:
        """Builds a request that names the catalog we hold, so that the daemon need not send it again."""
        known = self._known.get(cwd)
        return m.GetProvidersSnapshotRequest(cwd=cwd, if_none_match=known[0] if known else None)

    def entries(self, cwd: str | None, snapshot: Snapshot) -> list[m.ProviderSnapshotEntry] | None:
        """Returns the full entries, or None if the snapshot only names a catalog that we must fetch."""
        # COMPAT(compactProviders): added in v0.3.0, remove after 2027-02-04 once daemon floor >= v0.3.0.
        if snapshot.compact_snapshot is None and (snapshot.entries or snapshot.snapshot_hash is None):
            return snapshot.entries
        compact = snapshot.compact_snapshot
        if compact is None:
            compact = dict(self._known.values()).get(snapshot.snapshot_hash or "")
        if compact is None:
            return None
        if snapshot.snapshot_hash is not None:
            self._known[cwd] = snapshot.snapshot_hash, compact
            self._known = dict([*self._known.items()][-_REMEMBERED:])
        return [_expanded(entry, compact.thinking_sets, snapshot.fetched_at) for entry in compact.entries]


async def loaded(
    catalogs: AsyncGenerator[list[m.ProviderSnapshotEntry], None], names: Sequence[str], timeout: float
) -> list[m.ProviderSnapshotEntry]:
    """Reads catalogs until the named providers are ready or, without names, until none is loading."""
    loading = [*names]
    try:
        async with asyncio.timeout(timeout) as limit, aclosing(catalogs):
            async for catalog in catalogs:
                entries = [_usable(name, catalog) for name in names] if names else catalog
                loading = [entry.provider for entry in entries if getattr(entry, "status", None) == "loading"]
                if not loading:
                    return entries
    except TimeoutError:
        if not limit.expired():
            raise
        raise RequestTimeout(f"loading {', '.join(loading) or 'providers'}", timeout, was_sent=True) from None
    raise Disconnected("the client was closed")


def entry_of(name: str, catalog: list[m.ProviderSnapshotEntry]) -> m.ProviderSnapshotEntry:
    """Returns a provider's entry. If there is none, the error lists the providers that there are."""
    entry = next((each for each in catalog if getattr(each, "provider", None) == name), None)
    if entry is None:
        reason = f"there is no provider {name}; the daemon has {', '.join(each.provider for each in catalog)}"
        raise RequestFailed("get_providers_snapshot_request", reason, "not_found")
    return entry


def _usable(name: str, catalog: list[m.ProviderSnapshotEntry]) -> m.ProviderSnapshotEntry:
    """Returns the entry of a provider that is ready, or that may yet become so."""
    entry = entry_of(name, catalog)
    if entry.enabled is False or entry.status not in ("ready", "loading"):
        cause = "it is disabled" if entry.enabled is False else entry.error or f"its status is {entry.status}"
        reason = f"the provider {name} is not ready: {cause}"
        raise RequestFailed("get_providers_snapshot_request", reason, "provider_not_ready", entry)
    return entry


def _expanded(
    entry: m.CompactProviderEntry, sets: list[m.ThinkingSet], times: dict[str, str] | None
) -> m.ProviderSnapshotEntry:
    if isinstance(entry, Unfit):
        return cast(m.ProviderSnapshotEntry, entry)
    models = None if entry.models is None else [_model(each, entry.provider, sets) for each in entry.models]
    fetched_at = (times or {}).get(entry.provider, entry.fetched_at)
    return recast(m.ProviderSnapshotEntry, entry, models=models, fetched_at=fetched_at)


def _model(model: m.CompactProviderModel, provider: str, sets: list[m.ThinkingSet]) -> m.ProviderModel:
    if isinstance(model, Unfit):
        return cast(m.ProviderModel, model)
    facts: dict[str, object] = {}
    if model.thinking_set is not None:
        if model.thinking_set >= len(sets):
            raise ProtocolError(
                "has a model whose thinking set is not there", "/message/payload/compactSnapshot"
            )
        facts["thinking_options"] = sets[model.thinking_set].options
        if model.default_thinking_option_id is None:
            facts["default_thinking_option_id"] = sets[model.thinking_set].default_option_id
    return recast(m.ProviderModel, model, provider=provider, **facts)
