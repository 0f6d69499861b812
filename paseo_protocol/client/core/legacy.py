# COMPAT(ownedSubscriptions): added in v0.9.0, remove after 2027-03-22 once daemon floor >= v0.9.0.
"""Handles subscriptions on daemons that keep only one of each kind for a socket (C4.3).

Listeners share those subscriptions, and each update is matched to its listeners by its content.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, get_args

from paseo_protocol import messages as m
from paseo_protocol.base import Unknown, UnknownValue
from paseo_protocol.base.fields import leaves
from paseo_protocol.client.core.calls import Call
from paseo_protocol.client.core.errors import Unsupported
from paseo_protocol.client.core.features import Daemon, type_of
from paseo_protocol.client.core.listeners import UPDATES, Listener, event_name, with_subscription_id
from paseo_protocol.client.core.recasting import recast
from paseo_protocol.client.core.session import Session
from paseo_protocol.messages.tables import DAEMON_MESSAGES, FEATURES
from paseo_protocol.wire import ProtocolError

# Only these events are asked for, since one name that the daemon does not know fails the whole request.
_OPT_IN_EVENTS: tuple[m.SessionEvent, ...] = (
    "agent_attention_required",
    "agent_permission_request",
    "agent_permission_resolved",
    "project.update",
    "providers_snapshot_update",
)
_LISTS = (m.FetchAgentsRequest, m.FetchWorkspacesRequest, m.WorkspaceLabelListRequest)
ADAPTED = (m.WorkspaceLabelListRequest, m.CheckoutDiffGetRequest)
_SHARED_SETS = (m.AgentTimelineSetSubscriptionRequest, m.SessionEventsSetSubscriptionRequest)


class LegacyMode:
    """Opens, releases and routes the subscriptions of one connection in legacy mode."""

    def __init__(self, session: Session, daemon: Daemon) -> None:
        self._session = session
        self._daemon = daemon
        self._listeners: list[Listener] = []
        self._awaiting_list: dict[Listener, Callable[[Any], None]] = {}
        self._by_agent: dict[str, list[Listener]] = {}
        self._by_type: dict[str, list[Listener]] = {}

    def open(self, listener: Listener, request: Any, done: Callable[[Any], None]) -> None:
        """Subscribes, and calls `done` with the acknowledgement, an error, or None if nothing was sent."""
        listener.id = self._session.new_id()
        request = listener.request = with_subscription_id(request, self._session.new_id(), listener.id)
        for other in self._of_same_kind(listener) if isinstance(request, _LISTS) else ():
            other.superseded = True
        self._listeners.append(listener)
        self._index()
        if isinstance(request, m.SubscribeTerminalsRequest):
            try:
                self._session.post(request.model_copy(update={"request_id": None}))
                self._awaiting_list[listener] = done
            except (Unsupported, ProtocolError) as error:
                done(error)
        elif isinstance(request, m.BrowserHostRegisterRequest):
            done(self._browser_host_refusal(request))
        elif sent := self._shared_request(listener) if isinstance(request, _SHARED_SETS) else request:
            call = Call(
                sent,
                lambda reply: self._opened(listener, reply, done),
                self._session.timeout,
                suspicion=listener.suspicion,
                keeps_order=isinstance(request, _SHARED_SETS),
            )
            self._session.start(call)
        else:
            done(None)

    def release(self, listener: Listener) -> None:
        """Drops a listener, and unsubscribes from whatever no other listener needs."""
        self._listeners.remove(listener)
        self._index()
        with suppress(Unsupported, ValueError):  # Then the request that opened it was refused too.
            if message := self._unsubscribe(listener):
                self._session.post(message)

    def route(self, message: Any) -> Iterable[tuple[Listener, Any]]:
        """Returns each listener that a message is for, with the message in the form that it expects."""
        if type(message) is m.AgentStream and type(message.payload.event) is m.TimelineEvent:
            return [(listener, message) for listener in self._by_agent.get(message.payload.agent_id, ())]
        # An `Unknown` may name a known type, if it came without its envelope, but has no fields to match by.
        is_stray = type(message) is Unknown and type_of(message) in DAEMON_MESSAGES
        return () if is_stray else list(self._route(message))

    def adapt(self, call: Call) -> Call:
        """Turns a read of labels or of a diff into a subscription, the only form that these daemons have."""
        request, done = call.request, call.done
        if isinstance(request, m.WorkspaceLabelListRequest) and request.subscribe is None:
            call.request = with_subscription_id(request, request.request_id, self._session.new_id())
        if not isinstance(request, m.CheckoutDiffGetRequest):
            return call

        def read(outcome: Any) -> None:
            if self._session.daemon is self._daemon:
                self._session.post(m.UnsubscribeCheckoutDiffRequest(subscription_id=request.request_id))
            if not isinstance(outcome, Exception):
                payload = recast(m.CheckoutDiffGetResponsePayload, outcome.payload)
                outcome = m.CheckoutDiffGetResponse(payload=payload)
            done(outcome)

        id = request.request_id
        subscribe = m.SubscribeCheckoutDiffRequest(
            request_id=id, subscription_id=id, cwd=request.cwd, compare=request.compare
        )
        return Call(subscribe, read, call.timeout, check=call.check)

    def _opened(self, listener: Listener, reply: Any, done: Callable[[Any], None]) -> None:
        if isinstance(reply, m.SubscribeTerminalResponse) and isinstance(reply.payload, m.TerminalSubscribed):
            for other in self._of_same_kind(listener):
                if other.request.terminal_id == reply.payload.terminal_id:
                    other.slot = reply.payload.slot  # The socket has one stream of each terminal.
        done(reply)

    def _route(self, message: Any) -> Iterator[tuple[Listener, Any]]:
        for listener in self._by_type.get(event_name(message), ()):
            if _concerns(listener.request, message):
                if done := self._awaiting_list.pop(listener, None):
                    done(message)
                else:
                    yield listener, message
        if isinstance(message, m.AgentStream) and isinstance(
            event := message.payload.event, m.AttentionRequiredEvent
        ):
            payload = recast(m.AgentAttentionRequiredPayload, event, agent_id=message.payload.agent_id)
            yield from self._route(m.AgentAttentionRequired(payload=payload))

    def _index(self) -> None:
        self._by_agent, self._by_type = {}, {}
        for listener in self._listeners:
            request = listener.request
            for name in {*UPDATES[type_of(request)], *getattr(request, "events", ())}:
                self._by_type.setdefault(name, []).append(listener)
            for agent_id in set(getattr(request, "agent_ids", ())):
                self._by_agent.setdefault(agent_id, []).append(listener)

    def _of_same_kind(self, listener: Listener) -> list[Listener]:
        return [other for other in self._listeners if type(other.request) is type(listener.request)]

    def _shared_request(self, listener: Listener) -> Any:
        """Builds the request for all that listeners of this kind want, or None if the daemon broadcasts."""
        request_id = self._session.new_id()
        if isinstance(listener.request, m.AgentTimelineSetSubscriptionRequest):
            if not self._daemon.agrees_on("selectiveAgentTimeline", "selective_agent_timeline"):
                return None
            return m.AgentTimelineSetSubscriptionRequest(
                request_id=request_id, agent_ids=sorted(self._by_agent)
            )
        if not self._daemon.agrees_on("explicitEventSubscriptions", "explicit_event_subscriptions"):
            return None
        events = [name for name in _OPT_IN_EVENTS if name in self._by_type]
        events += sorted(UnknownValue(name) for name in self._by_type if _is_unknown_event(name))
        return m.SessionEventsSetSubscriptionRequest(request_id=request_id, events=events)

    def _unsubscribe(self, listener: Listener) -> Any:
        request, others = listener.request, [other.request for other in self._of_same_kind(listener)]
        match request:
            case m.AgentTimelineSetSubscriptionRequest() | m.SessionEventsSetSubscriptionRequest():
                return self._shared_request(listener)
            case m.FsFileSubscribeRequest(subscription_id=str(id)) if self._daemon.supports(
                "workspaceFileEditing"
            ):
                return m.FsFileUnsubscribeRequest(request_id=self._session.new_id(), subscription_id=id)
            case m.SubscribeCheckoutDiffRequest(subscription_id=str(id)):
                return m.UnsubscribeCheckoutDiffRequest(subscription_id=id)
            case m.SubscribeTerminalsRequest(cwd=cwd, workspace_id=workspace_id):
                shared = any((other.cwd, other.workspace_id) == (cwd, workspace_id) for other in others)
                return None if shared else m.UnsubscribeTerminalsRequest(cwd=cwd, workspace_id=workspace_id)
            case m.SubscribeTerminalRequest(terminal_id=id):
                shared = any(other.terminal_id == id for other in others)
                return None if shared else m.UnsubscribeTerminalRequest(terminal_id=id)
        return None

    def _browser_host_refusal(self, request: m.BrowserHostRegisterRequest) -> Unsupported | None:
        declared = self._daemon.capabilities.get("browser_host")
        if declared is not None:
            host = m.BrowserHostCapability.model_validate(declared)
            if host.host_kind == request.host_kind and {*request.supported_commands} <= {
                *host.supported_commands
            }:
                return None
        what = "a browser host other than the one declared in the hello"
        return Unsupported(what, "ownedSubscriptions", self._daemon.version, FEATURES["ownedSubscriptions"])


def _is_unknown_event(name: str) -> bool:
    """Returns whether only a newer daemon can have this event, in which case it must be asked for."""
    return name not in DAEMON_MESSAGES and all(name not in get_args(each) for each in leaves(m.SessionEvent))


def _concerns(request: Any, update: Any) -> bool:
    match request:
        case m.AgentTimelineSetSubscriptionRequest():
            return update.payload.agent_id in request.agent_ids
        case m.FsFileSubscribeRequest() | m.SubscribeCheckoutDiffRequest():
            return bool(update.payload.subscription_id == request.subscription_id)
        case m.SubscribeTerminalsRequest():
            return bool(update.payload.cwd == request.cwd)
        case m.SubscribeTerminalRequest():
            return bool(update.payload.terminal_id == request.terminal_id)
        case m.CreationSubscribeRequest():
            return (update.payload.kind, update.payload.idempotency_key) == (
                request.kind,
                request.idempotency_key,
            )
    return True
