"""Handlers for pings, heartbeats, subscribing to events and releasing subscriptions."""

from __future__ import annotations

import time

from paseo_protocol import messages as m
from paseo_protocol.base import Model
from paseo_protocol.standin.dispatch import Handler
from paseo_protocol.standin.sockets import Socket


def ping(request: m.Ping, socket: Socket) -> Model:
    """Answers a ping with the daemon's time."""
    at = int(time.time() * 1000)
    payload = m.PongPayload(
        request_id=request.request_id,
        client_sent_at=request.client_sent_at,
        server_received_at=at,
        server_sent_at=at,
    )
    return m.Pong(payload=payload)


def heartbeat(request: m.ClientHeartbeat, socket: Socket) -> None:
    """Keeps the client's latest heartbeat, which decides who is notified. There is no reply."""
    socket.heartbeat = request


def subscribe_to_events(request: m.SessionEventsSetSubscriptionRequest, socket: Socket) -> Model:
    """Subscribes the socket to the session events that the request names."""
    subscription = socket.subscribe("events", request)
    subscription.members.update(request.events)
    payload = m.SessionEventsSetSubscriptionResponsePayload(
        request_id=request.request_id, subscription_id=subscription.id
    )
    return m.SessionEventsSetSubscriptionResponse(payload=payload)


def release(request: m.SubscriptionReleaseRequest, socket: Socket) -> Model:
    """Ends the subscription with this id, if the socket has it."""
    for subscription in socket.subscriptions():
        if subscription.id == request.subscription_id:
            subscription.release()
    payload = m.SubscriptionReleaseResponsePayload(
        request_id=request.request_id, subscription_id=request.subscription_id
    )
    return m.SubscriptionReleaseResponse(payload=payload)


HANDLERS: dict[type, Handler] = {
    m.Ping: ping,
    m.ClientHeartbeat: heartbeat,
    m.SessionEventsSetSubscriptionRequest: subscribe_to_events,
    m.SubscriptionReleaseRequest: release,
}
