"""Keeps the user's list of hosts, and finds the first ones (T15.13)."""

from __future__ import annotations

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from paseo_protocol.app.context import Context
from paseo_protocol.app.entries import Entry
from paseo_protocol.app.errors import AppError
from paseo_protocol.app.host import Host
from paseo_protocol.app.pane import Ref, empty_state
from paseo_protocol.app.reasons import is_loopback
from paseo_protocol.app.storage import HOSTS, UNSENT
from paseo_protocol.app.updates import Json

_UNKNOWN = "This host is not in your list. Add it to see its agents."


class Hosts:
    """Holds all hosts by id. `local` is the address to try when no other host is known."""

    def __init__(self, context: Context, local: str | None) -> None:
        self._context = context
        self._local = Entry.parse(local) if local else None
        self._hosts: dict[str, Host] = {}
        self._shown: list[Ref] = []
        self._hinted_labels: dict[str, str | None] = {}
        """The hinted host keeps its name when it is added again, or the next start would not know it."""
        self._hinted: Host | None = None
        """The hinted host, while it is the only one and its first attempt has not ended."""
        self._trial_host: Host | None = None
        """The local host, which stays out of the list until a daemon has answered there."""
        self._published: list[Json] | None = None
        self._closing: set[asyncio.Task[None]] = set()

    def __iter__(self) -> Iterator[Host]:
        return iter([*self._hosts.values()])

    def __getitem__(self, host_id: str) -> Host:
        if host_id not in self._hosts:
            raise AppError(_UNKNOWN)
        return self._hosts[host_id]

    def start(self, hint: Json | None) -> None:
        """Connects to the hinted host and the stored ones, or to the local address if there are none."""
        storage = self._context.storage
        restored = filter(None, (Entry.restore(storage.read(key)) for key in storage.keys(HOSTS)))
        entries = {entry.id: entry for entry in sorted(restored, key=lambda entry: entry.added_at)}
        is_first_visit = not entries
        if hinted := _entry_for(hint):
            self._hinted_labels = {hinted.id: hinted.label}
            entries = {hinted.id: hinted} | entries
            entries[hinted.id] = self._as_hinted(entries[hinted.id], hinted)
        for entry in entries.values():
            self._open(entry)
        if is_first_visit and hinted:
            self._hinted = self._hosts[hinted.id]
        elif is_first_visit:
            self._try_local_host()
        self._touch()

    def add(self, entry: Entry) -> None:
        """Adds a host, or changes how the one with this id is reached."""
        host = self._hosts.get(entry.id)
        if host:
            entry = replace(entry, label=host.entry.label, added_at=host.entry.added_at)
        else:
            entry = replace(entry, label=self._hinted_labels.get(entry.id), added_at=self._context.clock())
        if host and host.entry.address == entry.address and host.connection.status != "refused":
            host.entry, self._trial_host = entry, None if host is self._trial_host else self._trial_host
            host.wake()
        else:
            host = self._open(entry)
        host.store()
        self._touch()

    def remove(self, host_id: str) -> None:
        """Removes a host, with all that is stored for it."""
        self[host_id].outbox.clear()
        self[host_id].erase()
        self._drop(host_id)

    def show(self, refs: list[Ref]) -> None:
        """Replaces the set of timelines on screen."""
        before, self._shown = self._shown, refs
        for host in self:
            self._show_on(host)
        self._report_unknown([ref for ref in refs if ref not in before])

    def storage_changed(self, key: str) -> None:
        """Follows what another tab did to a host or to an unsent prompt."""
        storage, host = self._context.storage, self._hosts.get(key.removeprefix(HOSTS))
        if key.startswith(UNSENT):
            for each in self:
                each.outbox.storage_changed(key)
                each.touch()
        elif key.startswith(HOSTS) and (entry := Entry.restore(storage.read(key))):
            if host is None or (entry.has_secrets and entry.address != host.entry.address):
                self._open(entry)
            else:
                host.entry = replace(host.entry, remembers_secrets=entry.has_secrets, label=entry.label)
                self._touch()
        elif key.startswith(HOSTS) and host and key not in storage.texts:
            self._drop(host.id)

    async def close(self) -> None:
        """Ends every connection."""
        self._hinted = None
        for host in self:
            self._close_host(host)
        self._hosts = {}
        await asyncio.gather(*self._closing)

    def _as_hinted(self, known: Entry, hinted: Entry) -> Entry:
        """Returns the entry for the host that served the page, updated if its hint now has another label."""
        if hinted.label is None or known.label in (None, hinted.label):
            return known
        entry = replace(known, label=hinted.label)
        if is_loopback(hinted.address):
            # `paseoctl app` forwards one port to any daemon, and this one must not get another's password.
            entry = replace(hinted, added_at=known.added_at)
        self._context.storage.write(HOSTS + entry.id, entry.record or {})
        return entry

    def _open(self, entry: Entry) -> Host:
        host = Host(self._context, entry, self._touch)
        if old := self._hosts.get(host.id):
            self._close_host(old)
        self._hosts[host.id] = host
        host.connection.open()
        self._show_on(host)
        return host

    def _drop(self, host_id: str) -> None:
        self._close_host(self._hosts.pop(host_id))
        self._report_unknown([ref for ref in self._shown if ref.host == host_id])
        self._touch()

    def _close_host(self, host: Host) -> None:
        host.withdraw()
        self._trial_host = None if host is self._trial_host else self._trial_host
        self._closing.add(task := asyncio.get_running_loop().create_task(host.connection.close()))
        task.add_done_callback(self._closing.discard)

    def _show_on(self, host: Host) -> None:
        host.panes.show([ref for ref in self._shown if ref.host == host.id])
        host.touch()

    def _report_unknown(self, refs: list[Ref]) -> None:
        for ref in refs:
            if ref.host not in self._hosts:
                self._context.updates.add_edits(ref.shape, [{"edit": "clear"}])
                self._context.updates.add(
                    "timeline", timeline=ref.shape, state=empty_state("failed", _UNKNOWN)
                )

    def _try_local_host(self) -> None:
        # The desktop finds the daemon itself, and the user may have named another one.
        if self._local and self._local.id not in self._hosts and not self._context.page.is_desktop:
            self._trial_host = self._open(self._local)

    def _touch(self) -> None:
        self._context.updates.soon(self._publish)

    def _publish(self) -> None:
        if self._hinted and self._hinted.connection.status != "connecting":
            connection, self._hinted = self._hinted.connection, None
            if connection.status != "connected" and not connection.needs_password:
                self._try_local_host()
        if (guessed := self._trial_host) and guessed.connection.status != "connecting":
            self._trial_host = None
            if guessed.connection.status != "connected" and not guessed.connection.needs_password:
                self._drop(guessed.id)
        hosts = [host.shape for host in self if host is not self._trial_host]
        if hosts != self._published:
            self._published = hosts
            self._context.updates.add("hosts", hosts=hosts)


def _entry_for(hint: Json | None) -> Entry | None:
    match hint:
        case {"listen": str(listen), **rest}:
            with suppress(ValueError, AppError):
                entry = Entry.parse(f"{'wss' if rest.get('useTls') else 'ws'}://{listen}")
                return replace(entry, label=str(rest.get("label") or "") or None)
    return None
