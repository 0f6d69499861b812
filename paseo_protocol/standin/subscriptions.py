"""Subscriptions in both modes: owned ones by id, legacy ones in slots (C4.5)."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from paseo_protocol.base import Model
from paseo_protocol.standin.runner import Runner, control

if TYPE_CHECKING:
    from paseo_protocol.standin.sockets import Socket

Kind: TypeAlias = Literal[
    "agents",
    "workspaces",
    "labels",
    "timelines",
    "events",
    "file",
    "diff",
    "terminal_list",
    "terminal",
    "creation",
    "browser_host",
]
Slots: TypeAlias = "dict[tuple[Kind, str], Subscription]"

DIRECTORIES = ("agents", "workspaces", "labels")
TAGGED_IN_BOTH_MODES = ("file", "diff")


@dataclass(eq=False)
class Subscription:
    kind: Kind
    key: str
    id: str | None
    """For the acknowledgement. Owned: made by the daemon. Legacy: what the client chose, if anything."""
    request: Any
    runner: Runner = field(repr=False)
    sockets: list[Socket] = field(repr=False)
    slots: Slots = field(repr=False)
    members: set[str] = field(default_factory=set)
    """The agents, workspaces or events that it covers now."""

    @property
    def active(self) -> bool:
        return self.slots.get((self.kind, self.key)) is self

    @control
    def publish(self, message: Model) -> None:
        """Sends an update, tagged as the mode requires. After a release it does nothing."""
        for socket in self.sockets if self.active else ():
            tagged = socket.owned or self.kind in TAGGED_IN_BOTH_MODES
            socket.transmit(message, self.id if tagged else None, asked_for=True)

    @control
    def release(self) -> None:
        if self.active:
            del self.slots[self.kind, self.key]


def chosen_id(request: Model) -> str | None:
    """The id that a client put in its request."""
    sent = request.model_dump()
    holder = sent["subscribe"] if isinstance(sent.get("subscribe"), dict) else sent
    chosen: str | None = holder.get("subscriptionId")
    return chosen
