"""Reads a socket's incoming frames, refuses those that the release would, and runs handlers for the rest."""

from __future__ import annotations

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from inspect import isawaitable
from typing import Any, TypeAlias
from uuid import uuid4

from websockets.exceptions import ConnectionClosed

from paseo_protocol import messages as m
from paseo_protocol.base import Model
from paseo_protocol.compat.frames import parse_frame
from paseo_protocol.schema.values import Json
from paseo_protocol.standin import admission, delivery, inventions
from paseo_protocol.standin.admission import Close
from paseo_protocol.standin.errors import DaemonError, RequestError
from paseo_protocol.standin.release_behaviour import ReleaseBehaviour
from paseo_protocol.standin.runner import now
from paseo_protocol.standin.sockets import Socket
from paseo_protocol.standin.titles import trim_title_in
from paseo_protocol.wire import ProtocolError, decode_app_frame, decode_binary_frame

Reply: TypeAlias = Model | Awaitable[Model | None] | None
Handler: TypeAlias = Callable[[Any, Socket], Reply]

_log = logging.getLogger("paseo_protocol.standin")
_TO_THE_ASKER_ONLY = (
    m.FetchAgentTimelineRequest,
    m.AgentTimelineListPromptsRequest,
    m.AgentTimelineSetSubscriptionRequest,
    m.SessionEventsSetSubscriptionRequest,
)


async def serve_socket(socket: Socket) -> None:
    """Serves a socket until it closes, its hello is overdue, or its lease runs out."""
    daemon, connection = socket.daemon, socket.connection
    clock, leased = asyncio.get_running_loop().time, False
    try:
        if not admission.checks_password_at_hello(daemon):
            admission.check_password(socket)
        async with asyncio.timeout(daemon.hello_timeout) as deadline:
            async for data in connection:
                if socket.is_stale:
                    continue
                leased |= isinstance(_receive(socket, data), m.EnvelopePing) and daemon.behaviour.since(
                    "0.2.0"
                )
                if socket.hello:
                    deadline.reschedule(clock() + daemon.lease if leased else None)
    except Close as close:
        await connection.close(close.code, close.reason)
    except TimeoutError:
        if socket.hello:
            socket.disconnect()
        else:
            await connection.close(4001, "Hello timeout")
    except ConnectionClosed:
        pass
    finally:
        admission.leave(socket)


def _receive(socket: Socket, data: str | bytes) -> Model | None:
    """Handles one WebSocket message, and returns it decoded if it was a valid JSON frame."""
    daemon = socket.daemon
    binary = None
    if isinstance(data, bytes):
        with suppress(ProtocolError):
            binary = decode_binary_frame(data)
    if binary is not None:
        _require_hello(socket)
        _run(daemon.binary_handler, binary, socket)
        return None
    frame = _read(socket, data)
    match frame:
        case m.Hello():
            if socket.hello:
                raise Close(4002, "Unexpected hello")
            admission.admit(socket, frame)
        case m.AppEnvelope(message=message):
            _require_hello(socket)
            _run(daemon.handlers.get(type(message), _unhandled), message, socket)
        case m.EnvelopePing() | m.RecordingState():
            if admission.checks_password_at_hello(daemon):
                _require_hello(socket)
            if isinstance(frame, m.EnvelopePing):
                socket.transmit(m.EnvelopePong())
    return frame


def _require_hello(socket: Socket) -> None:
    if not socket.hello:
        raise Close(4002, "Session message before hello")


def _read(socket: Socket, data: str | bytes) -> Model | None:
    """Decodes a frame without the fields that the release lacks. An invalid one is refused, giving None."""
    behaviour, sent = socket.daemon.behaviour, None
    if socket.daemon.history:
        with suppress(ProtocolError):
            whole = decode_app_frame(data)
            socket.daemon.received.append(whole.message if isinstance(whole, m.AppEnvelope) else whole)
    try:
        sent = parse_frame(data)
        if socket.daemon.newer and socket.hello and inventions.answer(sent, socket):
            return None
        trim_title_in(sent)
        if refusal := behaviour.refusal(sent):
            raise ValueError(refusal)
        return decode_app_frame(json.dumps(behaviour.known_part("app", sent)))
    except (ValueError, RecursionError) as error:
        if not socket.hello:
            raise Close(4002, "Invalid hello") from None
        socket.transmit(_refusal(sent, str(error), behaviour))
        return None


def _refusal(frame: Json, reason: str, behaviour: ReleaseBehaviour) -> Model:
    """Builds the error that a real daemon sends for a frame that it cannot parse."""
    in_session = isinstance(frame, dict) and frame.get("type") == "session"
    body = frame.get("message") if in_session else frame
    if not isinstance(body, dict) or not isinstance(body.get("requestId"), str):
        return m.ErrorStatus(message=f"Invalid message: {reason}")
    unknown = "Unknown request schema"
    if behaviour.since("0.1.79"):
        unknown = f"Unknown request, try upgrading the daemon (currently v{behaviour.version})"
    payload = m.RpcErrorPayload(
        request_id=body["requestId"],
        request_type=body["type"] if isinstance(body.get("type"), str) else None,
        error=unknown if in_session else "Invalid message",
        code="unknown_schema" if in_session else "invalid_message",
    )
    return m.RpcError(payload=payload)


def _unhandled(request: Any, socket: Socket) -> None:
    """Fails a request that has no handler, unless a real daemon would leave it unanswered."""
    removed = request.type.startswith(("chat/", "loop/")) and socket.daemon.behaviour.since("0.3.0")
    if not removed and not request.type.startswith("hub.execution."):
        raise RequestError(f"The stand-in daemon has no handler for {request.type}", "no_handler")


def _run(handler: Handler, request: Any, socket: Socket) -> None:
    """Runs a handler. A synchronous handler's reply is sent before any task that it started can run."""
    try:
        reply = handler(request, socket)
        if isawaitable(reply):
            # The reply gets a task of its own, so that it is cleaned up even if `_finish` never starts.
            pending = asyncio.ensure_future(reply)
            socket.runner.spawn(_finish(pending, request, socket)).add_done_callback(
                lambda _: pending.cancel()
            )
        else:
            send_reply(request, socket, reply)
    except Exception as error:
        _fail(request, socket, error)


async def _finish(reply: Awaitable[Model | None], request: Any, socket: Socket) -> None:
    try:
        send_reply(request, socket, await reply)
    except Exception as error:
        _fail(request, socket, error)


def send_reply(request: Any, socket: Socket, reply: Model | None) -> None:
    """Sends a reply. A legacy socket shares most replies with its session's other legacy sockets."""
    if reply is None:
        return
    private = isinstance(request, _TO_THE_ASKER_ONLY) and socket.daemon.behaviour.since("0.2.0")
    sharing = [] if private or socket.owned else socket.session.sockets
    for other in sharing:
        if other is not socket and not other.owned:
            other.transmit(reply, asked_for=True)
    if not socket.transmit(reply, asked_for=True):
        raise RequestError(f"Release {socket.daemon.release} cannot send this {type(reply).__name__}")


def _fail(request: Any, socket: Socket, error: Exception) -> None:
    """Reports a handler's exception to the client, as an `rpc_error` if the request has an id."""
    if not isinstance(error, RequestError):
        _log.error("The handler of %s failed", type(request).__name__, exc_info=error)
    code = error.code if isinstance(error, RequestError) else "handler_error"
    request_id = getattr(request, "request_id", None)
    if isinstance(request, Model) and request_id is not None:
        text = f"Request failed: {error}" if isinstance(error, DaemonError) else str(error)
        payload = m.RpcErrorPayload(
            request_id=request_id, request_type=vars(request)["type"], error=text, code=code
        )
        send_reply(request, socket, m.RpcError(payload=payload))
    if code == "handler_error":
        log_error(socket, f"Error: {error}")


def log_error(socket: Socket, text: str) -> None:
    """Sends an error to a socket as an `activity_log` event."""
    payload = m.ActivityLogPayload(id=str(uuid4()), timestamp=now(), type="error", content=text)
    delivery.announce_to(socket, m.ActivityLog(payload=payload))
