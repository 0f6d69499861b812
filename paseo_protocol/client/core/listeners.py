"""Describes a subscription as the core sees it, and the kinds of subscription that exist."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from paseo_protocol import messages as m
from paseo_protocol.client.core.features import Daemon, type_of
from paseo_protocol.client.core.suspects import Suspicion
from paseo_protocol.messages.tables import PUSHES

_SUBSCRIBING_REQUESTS = (
    "fetch_agents_request",
    "fetch_workspaces_request",
    "workspace.label.list.request",
    "agent.timeline.set_subscription.request",
    "session.events.set_subscription.request",
    "fs.file.subscribe.request",
    "subscribe_checkout_diff_request",
    "subscribe_terminals_request",
    "subscribe_terminal_request",
    "creation.subscribe.request",
    "browser.host.register.request",
    "hosts.list.request",
    "plugin.rpc.subscribe.request",
    "provider.installation.update.subscribe.request",
)
UPDATES: Mapping[str, tuple[str, ...]] = {name: PUSHES.get(name, ()) for name in _SUBSCRIBING_REQUESTS}
"""Each request that opens a subscription, with the pushes that follow it.

The request for events has none here, because it lists the events that it wants.
"""


@dataclass(eq=False)
class Listener:
    """Holds the callbacks of one subscription, and its state on the current connection."""

    ask: Callable[[Daemon], Any]
    """Builds the request that opens the subscription. It is called at each connect."""
    deliver: Callable[[Any], None]
    opened: Callable[[Any], None]
    """Is called with the acknowledgement, or with None if nothing had to be sent."""
    ended: Callable[[Exception | None], None]
    restore: bool = True
    """If False, the listener is dropped without notice when its connection closes."""
    suspicion: Suspicion = field(default_factory=Suspicion)
    request: Any = None
    """The request as it was last sent, or None before the first connection."""
    is_open: bool = False
    id: str | None = None
    slot: int | None = None
    superseded: bool = False


def with_subscription_id(request: Any, request_id: str, subscription_id: str | None) -> Any:
    """Returns a copy of the request that asks to subscribe. In owned mode, `subscription_id` must be None."""
    update: dict[str, object] = {"request_id": request_id}
    kind = type_of(request)  # Naming the classes instead would load the models of every kind.
    if kind in ("fetch_agents_request", "fetch_workspaces_request"):
        update["subscribe"] = m.DirectorySubscription(subscription_id=subscription_id)
    elif kind == "workspace.label.list.request":
        update["subscribe"] = m.WorkspaceLabelListRequestSubscribe(subscription_id=subscription_id)
    elif kind in ("fs.file.subscribe.request", "subscribe_checkout_diff_request"):
        update["subscription_id"] = subscription_id
    elif kind == "creation.subscribe.request":
        update["subscribe"] = None
    elif kind == "hosts.list.request":
        update["observe"] = True
    return request.model_copy(update=update)


def event_name(message: Any) -> str:
    """Returns the name by which a message is subscribed to as a session event."""
    return f"status.{message.payload.status}" if type(message) is m.Status else type_of(message)
