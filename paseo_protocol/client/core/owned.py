"""Handles subscriptions on daemons that give each one an id, and tag every update with it (C4.2)."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from paseo_protocol import messages as m
from paseo_protocol.client.core.calls import Call
from paseo_protocol.client.core.errors import RequestFailed, RequestTimeout
from paseo_protocol.client.core.listeners import Listener, with_subscription_id
from paseo_protocol.client.core.session import Session
from paseo_protocol.client.core.suspects import STRONG_BLAME, given_up
from paseo_protocol.messages.tables import APP_MESSAGES
from paseo_protocol.wire import ProtocolError


class OwnedMode:
    """Opens, releases and routes the subscriptions of one connection in owned mode."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._by_id: dict[str | None, Listener] = {}

    def open(self, listener: Listener, request: Any, done: Callable[[Any], None]) -> None:
        """Subscribes, and calls `done` with the acknowledgement or an exception."""

        def acknowledged(outcome: Any) -> None:
            reply = outcome.reply if isinstance(outcome, RequestFailed) else outcome
            listener.id = _tag_of(reply)
            if listener.id is not None:
                self._by_id[listener.id] = listener
            elif not isinstance(outcome, Exception):
                outcome = ProtocolError("is required", "/message/payload/subscriptionId", outcome.type)
            if isinstance(outcome, RequestTimeout):
                reason = "a subscription may exist that was never acknowledged"
                self._session.host.abandon(reason)
                if listener.suspicion.add(STRONG_BLAME):
                    outcome = given_up(request.type, reason)
            done(outcome)

        listener.request = with_subscription_id(request, self._session.new_id(), None)
        self._session.start(
            Call(listener.request, acknowledged, self._session.timeout, suspicion=listener.suspicion)
        )

    def release(self, listener: Listener) -> None:
        """Tells the daemon to end a listener's subscription, if it has one."""
        if listener.id is not None and listener.id in self._by_id:
            del self._by_id[listener.id]
            request = m.SubscriptionReleaseRequest(
                request_id=self._session.new_id(), subscription_id=listener.id
            )
            self._session.post(request)

    def route(self, message: Any) -> Iterable[tuple[Listener, Any]]:
        """Returns the listener whose id the message carries, paired with the message."""
        if type(message) is m.AgentStream:
            listener = self._by_id.get(message.payload.subscription_id)
            return [(listener, message)] if listener else ()
        listener = self._by_id.get(_tag_of(message))
        # An acknowledgement has the tag too, but it was already delivered as the reply.
        is_update = listener and getattr(message, "type", None) != _reply_type(listener)
        return [(listener, message)] if listener and is_update else ()

    def adapt(self, call: Call) -> Call:
        """Returns the call as it is, since these daemons understand every plain read."""
        return call


def _reply_type(listener: Listener) -> str | None:
    return APP_MESSAGES[listener.request.type].reply


def _tag_of(message: Any) -> str | None:
    holder = getattr(message, "payload", message)
    # A newer daemon may tag a message for which the schemas declare no tag, or which they do not know.
    undeclared = holder if isinstance(holder, dict) else getattr(holder, "model_extra", None) or {}
    tag = undeclared.get("subscriptionId") or getattr(holder, "subscription_id", None)
    return tag if isinstance(tag, str) else None
