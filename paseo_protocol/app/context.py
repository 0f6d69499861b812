"""Holds what all parts of the app share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple
from uuid import uuid4

from paseo_protocol.app.storage import Storage
from paseo_protocol.app.updates import Updates
from paseo_protocol.client.connection import Backoff
from paseo_protocol.client.core.channel import NewBox
from paseo_protocol.client.transport import Opener
from paseo_protocol.wire.timestamps import timestamp


class Timing(NamedTuple):
    """The app's delays, in seconds."""

    reconnect: Backoff = Backoff(longest=15)
    patience: float = 10
    """How long a command or a prompt waits for a host that is not connected."""
    heartbeat: float = 15
    doubt: float = 0.5
    """How long a host may take to answer after a freeze before it no longer counts as current."""
    give_up: float = 5
    """How long a host may take to answer after a freeze before its connection is replaced."""
    settle: float = 0.5
    """How long changes may gather before the cache is written, or a missing workspace is looked for."""


class Page(NamedTuple):
    """The host that served the page, whether it used HTTPS, and whether the device is a phone."""

    host: str = ""
    is_secure: bool = False
    is_phone: bool = False

    @property
    def is_desktop(self) -> bool:
        """True at `paseo://app`, where the desktop shows the app."""
        return self.host == "app"


@dataclass
class Context:
    """Holds the view's updates, storage, the network and the clock, and whether the user is present."""

    updates: Updates
    storage: Storage
    transport: Opener
    box: NewBox | None
    clock: Callable[[], float]
    timing: Timing
    active_at: float
    page: Page = field(default_factory=Page)
    is_foreground: bool = True
    client_id: str = field(default_factory=lambda: f"cid_{uuid4().hex}")
    """Each tab has its own, because older daemons would mix up the subscriptions of two with one id."""


def timestamp_at(seconds: float) -> str:
    """Returns the wire's timestamp for a reading of `Context.clock`."""
    return timestamp(datetime.fromtimestamp(seconds, UTC))
