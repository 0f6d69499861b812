"""Describes how to reach a host, and which part of that may be stored."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace

from paseo_protocol.app.errors import AppError
from paseo_protocol.app.updates import Json
from paseo_protocol.client.address import Address


@dataclass(frozen=True)
class Entry:
    """One host in the user's list: how to reach it, and whether its secrets may be stored."""

    address: Address
    """Where the host is, together with its password."""
    link: str | None = field(default=None, repr=False)
    remembers_secrets: bool = False
    label: str | None = None
    added_at: float = 0

    @classmethod
    def parse(cls, text: str, password: str | None = None) -> Entry:
        """Reads an address or a pairing link. Raises ValueError or `AppError`, which never quote it."""
        address = Address.parse(text)
        if address.unix_socket:
            raise AppError("A page cannot open a Unix socket. Run `paseoctl app`, which forwards to it.")
        return cls(address, text.strip() if address.pairing else None).with_password(password)

    @classmethod
    def restore(cls, record: Json | None) -> Entry | None:
        """Returns the entry in a stored record, or None if it is damaged."""
        match record:
            case {
                "address": str(text),
                "password": str() | None as password,
                "label": str() | None as label,
                "addedAt": int() | float() as added_at,
            }:
                with suppress(ValueError, AppError):
                    entry = cls.parse(text, password)
                    return replace(entry, remembers_secrets=entry.has_secrets, label=label, added_at=added_at)
        return None

    @property
    def id(self) -> str:
        """The host's id. It follows from the address, and is safe in a URL and in a storage key."""
        address = self.address
        place = f"{address.host}-{address.port}{address.path.removesuffix('/ws')}"
        return re.sub(
            r"[^\w.-]", "-", address.pairing.server_id if address.pairing else place, flags=re.ASCII
        )

    @property
    def has_secrets(self) -> bool:
        """True if it takes a password or a pairing link to connect."""
        return bool(self.link or self.address.password)

    @property
    def record(self) -> Json | None:
        """The record to store, or None for a pairing link that the user has not chosen to store."""
        if self.link and not self.remembers_secrets:
            return None
        return {
            "address": self.link or self.address.url,
            "password": self.address.password if self.remembers_secrets else None,
            "label": self.label,
            "addedAt": self.added_at,
        }

    def merged_with(self, known: Entry) -> Entry:
        """Returns the entry for a host that is added again. Secrets that it does not replace are kept."""
        is_same_place = replace(known.address, password=None) == self.address
        entry = replace(self, address=known.address) if is_same_place else self
        is_remembered = known.remembers_secrets and entry.address == known.address
        return replace(entry, remembers_secrets=True) if is_remembered else entry

    def with_password(self, password: str | None) -> Entry:
        """Returns the entry with this password, if one is given."""
        return replace(self, address=replace(self.address, password=password)) if password else self
