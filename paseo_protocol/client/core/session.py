"""Matches replies to requests, and keeps track of the handshake, timeouts and pings. It does no I/O."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable
from itertools import count
from os import urandom
from typing import Any, Protocol

from paseo_protocol import messages as m
from paseo_protocol.client.core.calls import Call, key_of
from paseo_protocol.client.core.errors import (
    Disconnected,
    PaseoError,
    RequestFailed,
    RequestTimeout,
    Unsupported,
)
from paseo_protocol.client.core.features import Daemon, type_of
from paseo_protocol.client.core.handshake import Identity
from paseo_protocol.client.core.raw import RawCall, raw_reply
from paseo_protocol.client.core.states import ConnectionState, States
from paseo_protocol.client.core.suspects import Suspects, given_up
from paseo_protocol.client.core.timeouts import DEFAULT_TIMEOUT, SLOW_REQUESTS
from paseo_protocol.wire import (
    BinaryFrame,
    FileBeginFrame,
    FileChunkFrame,
    FileEndFrame,
    ProtocolError,
    decode_binary_frame,
    decode_daemon_frame,
    encode_binary_frame,
    encode_frame,
    is_binary_frame,
    normalize,
)
from paseo_protocol.wire.unfit import salvage_message, salvage_status

log = logging.getLogger("paseo_protocol.client")

MISSED_PINGS = 3
_STARTS_OF_TEXT = b"{ \t\r\n"


class Host(Protocol):
    """The program around the core, which gives it a clock, a timer and a way to send."""

    def now(self) -> float:
        """Returns the time in seconds, on a clock that never goes back."""

    def write(self, frame: str | bytes) -> None:
        """Sends a frame on the current connection, without waiting."""

    def wake_at(self, time: float) -> None:
        """Arranges for `Session.tick` to be called at this time, or sooner."""

    def abandon(self, reason: str) -> None:
        """Closes the current connection, and then calls `Session.closed`."""


class Part:
    """The base of each component that the session tells about connections, messages and ticks.

    Its methods do nothing, so a subclass overrides only those that it needs.
    """

    def connected(self, daemon: Daemon) -> None:
        """Is called when a handshake is complete."""

    def disconnected(self) -> None:
        """Is called when a connection has closed."""

    def received(self, message: Any) -> None:
        """Is called with each message from the daemon, except those for `Session.route_stream`."""

    def tick(self) -> None:
        """Is called when a timer is due, which may be another part's."""

    def end(self, error: Exception | None) -> None:
        """Is called when there will be no more connections."""


class Session:
    """The client's state, which lasts through many connections.

    The host reports what happens by calling `opened`, `receive`, `tick`, `closed` and `end`.
    """

    def __init__(
        self, host: Host, identity: Identity, *, timeout: float | None, ping_interval: float
    ) -> None:
        self.host = host
        self.identity = identity
        self.timeout = DEFAULT_TIMEOUT if timeout is None else timeout
        self.states = States()
        self.close_code: int | None = None
        """The close code of the last connection, if it was lost."""
        self.partial_bytes: Callable[[], int] = lambda: 0
        """Returns how much of an unfinished frame has arrived. The host sets it if its socket can tell."""
        self.daemon: Daemon | None = None
        """The connected daemon, or None between connections."""
        self.last_daemon: Daemon | None = None
        self.is_started = False
        self.rejection: str | None = None
        self.parts: list[Part] = []
        self.route_stream: Callable[[m.AgentStream], None] = lambda _: None
        """Takes each `agent_stream`. Nearly all frames are of that type, so they bypass the other parts."""
        self.observers: dict[Callable[[Any], None], Callable[[Exception | None], None]] = {}
        """Maps a function to call with each frame to a function to call when the session ends."""
        self._hello = encode_frame(identity.hello())
        self._calls: dict[str, Call] = {}
        self._raw_calls: dict[str, RawCall] = {}
        self._unknown_opcodes: set[int] = set()
        self._ended: PaseoError | None = None
        self._ids = map(f"{urandom(8).hex()}-{{}}".format, count(1))
        self._ping_interval = ping_interval
        self._next_ping = 0.0
        self._unanswered_pings = 0
        self._slow_requests = SLOW_REQUESTS if timeout is None else {}
        self._suspects = Suspects()
        self._partial_bytes_seen = 0
        self._progress_at = -math.inf

    def new_id(self) -> str:
        """Returns a request id that no other session will use."""
        return next(self._ids)

    def timeout_for(self, request: Any) -> float:
        """Returns the seconds that a request is given unless its caller chooses."""
        kind = str(request.get("type")) if isinstance(request, dict) else type_of(request)
        return self._slow_requests.get(kind, self.timeout)

    def last_progress(self) -> float:
        """Returns when an unfinished frame was last seen to grow.

        Pongs and replies queue behind a large frame, so nothing should time out while one is arriving.
        """
        size = self.partial_bytes()
        if size and size != self._partial_bytes_seen:
            self._progress_at, self._unanswered_pings = self.host.now(), 0
        self._partial_bytes_seen = size
        return self._progress_at

    def opened(self) -> None:
        """Sends the hello on a new socket. Nothing else is sent until `server_info` comes."""
        self.rejection = None
        self.host.write(self._hello)

    def closed(self, reason: str, code: int | None = None, error: type[Disconnected] = Disconnected) -> None:
        """Handles a closed socket. Requests in flight fail with `error`, unless they may be sent again.

        `code` is the close code of a connection that was lost. Without one, no request is blamed.
        """
        daemon, self.daemon = self.daemon, None
        if daemon is None:
            return
        self.close_code = code
        suspects, self._suspects = self._suspects, Suspects()
        unanswered = [call for call in self._calls.values() if call.is_out]
        guilty = suspects.judge(unanswered, code, self.host.now()) if code else []
        for part in reversed(self.parts):
            part.disconnected()
        for call in unanswered + suspects.withheld:
            call.is_out, call.download = False, []
            if call in guilty:
                self._finish(call, given_up(call.type, reason))
            elif not _may_resend(call, daemon):
                self._finish(call, error(reason, was_sent=call.was_sent))

    def end(self, error: PaseoError | None) -> None:
        """Ends the session for good, and fails all that waits.

        `error` is None if the caller chose to end it.
        """
        self.closed("the client was closed")
        self._ended = self._ended or error or Disconnected("the client was closed")
        for part in reversed(self.parts):
            part.end(error)
        for ended in self.observers.values():
            ended(error)
        for call in list(self._calls.values()):
            self._finish(call, self._ended)
        self.states.close(error)

    def require_unended(self) -> None:
        """Raises the error that ended the session, if it has ended."""
        if self._ended:
            raise self._ended.with_traceback(None)  # Otherwise its traceback grows with each raise.

    def require_open(self) -> None:
        """Raises unless there is a connection, or there will be one."""
        self.require_unended()
        if not self.is_started:
            raise Disconnected("not connected yet; enter the client with `async with`")

    def start(self, call: Call) -> None:
        """Sends a call's request. Between connections, the call waits for the next one until it times out."""
        self.require_open()
        if call.key in self._calls:
            raise ValueError(f"a request with the id {call.key!r} is still in flight")
        self._calls[call.key] = call
        if isinstance(call, RawCall):
            self._raw_calls[call.key] = call
        self._restart_timeout(call)
        if self.daemon:
            self._transmit_unless_suspect(call, self.daemon)

    def forget(self, call: Call) -> None:
        """Stops waiting for a call's reply."""
        self._finish(call, Disconnected("the request was cancelled", was_sent=call.was_sent))

    def post(self, message: Any) -> None:
        """Sends a message or a binary frame at once. Raises `Disconnected` if there is no connection."""
        if self.daemon is None:
            self.require_open()
            raise Disconnected("not connected")
        if isinstance(message, BinaryFrame):
            self.host.write(encode_binary_frame(message))
            if isinstance(message, FileChunkFrame) and (call := self._calls.get(message.request_id)):
                self._restart_timeout(call)
        else:
            self.daemon.check(message)
            self.host.write(encode_frame(m.AppEnvelope(message=message)))

    def receive(self, data: str | bytes) -> None:
        """Handles one frame from the daemon."""
        self._unanswered_pings = 0
        if not isinstance(data, str) and data[:1] not in _STARTS_OF_TEXT and not is_binary_frame(data):
            self._handle_unknown_opcode(data[0])
            return
        is_raw_reply = self._raw_calls and self._handle_raw_reply(data)
        try:
            message = _decoded(data)
            if self.daemon is None:
                self._handle_handshake(message)
        except ProtocolError as error:
            if not is_raw_reply:
                self._handle_invalid_frame(error)
            return
        if self.observers:  # Most frames have none, and so need no copy of the list.
            for observer in list(self.observers):
                observer(message)
        if self.daemon and type(message) is m.AgentStream:
            self.route_stream(message)
        elif self.daemon and not self._handle_reply(message, self.daemon):
            for part in self.parts:
                part.received(message)

    def tick(self) -> None:
        """Fails the calls whose time is up, sends a ping if one is due, and asks for the next tick."""
        progress_at, now = self.last_progress(), self.host.now()
        for call in list(self._calls.values()):
            if call.deadline is not None and call.timeout is not None and call.is_out:
                call.deadline = max(call.deadline, progress_at + call.timeout)
            if call.deadline is not None and call.deadline <= now:
                self._finish(call, RequestTimeout(call.type, call.timeout or 0, was_sent=call.was_sent))
            elif call.deadline is not None:
                self.host.wake_at(call.deadline)
        if self.daemon and self._next_ping <= now:
            self._ping(now)
        if self.daemon:
            if suspect := self._suspects.release(now):
                self._transmit(suspect, self.daemon)
            self.host.wake_at(min(self._next_ping, self._suspects.due_at))
        for part in self.parts:
            part.tick()

    def _ping(self, now: float) -> None:
        """Sends a ping. After the first one, the daemon closes a socket whose pings stop."""
        if self._unanswered_pings >= MISSED_PINGS:
            self.host.abandon("the daemon stopped answering")
        self._unanswered_pings += 1
        self._next_ping = now + self._ping_interval
        self.host.write(encode_frame(m.EnvelopePing()))

    def _handle_handshake(self, message: Any) -> None:
        if isinstance(message, m.HelloRejected):
            self.rejection = message.reason
        elif isinstance(message, m.Status) and message.payload.status == "server_info":
            info = salvage_status(normalize(message))
            assert isinstance(info, m.ServerInfo)
            daemon = self.daemon = self.last_daemon = Daemon.of(info, self.identity.capabilities)
            self._next_ping = self.host.now() + self._ping_interval
            self.host.wake_at(self._next_ping)
            waiting = list(self._calls.values())
            for part in self.parts:
                part.connected(daemon)
            for call in waiting:
                self._transmit_unless_suspect(call, daemon)
            self.states.change(ConnectionState("connected"))

    def _handle_invalid_frame(self, error: ProtocolError) -> None:
        if self.daemon is None:
            self.host.abandon(f"its handshake is invalid: {error}")
        elif (call := self._calls.get(error.request_id or "")) and _awaits_model(call):
            self._finish(call, error)
        else:
            log.warning("Passed over an invalid frame: %s", error)
        for observer in list(self.observers):
            observer(error)

    def _handle_unknown_opcode(self, opcode: int) -> None:
        error = ProtocolError(f"has the unknown opcode 0x{opcode:02x}", "", "binary frame")
        if opcode not in self._unknown_opcodes:
            self._unknown_opcodes.add(opcode)
            log.info("Passing over each %s", error)
        for observer in list(self.observers):
            observer(error)

    def _handle_raw_reply(self, data: str | bytes) -> bool:
        """Gives a frame to the raw call whose id it has. Returns whether there is such a call."""
        reply = raw_reply(data)
        call = self._raw_calls.get(reply[0]) if reply else None
        if reply is None or call is None or not call.is_out:
            return False
        self._restart_timeout(call)
        if (outcome := call.raw_outcome(reply[1])) is not None:
            self._finish(call, outcome)
        return True

    def _handle_reply(self, message: Any, daemon: Daemon) -> bool:
        """Finishes the call that a message answers. True if nothing else should see the message."""
        is_file = isinstance(message, FileBeginFrame | FileChunkFrame | FileEndFrame)
        call = self._calls.get(
            (message.request_id if is_file else key_of(getattr(message, "payload", None))) or ""
        )
        if call is None or not _awaits_model(call):
            return False
        self._restart_timeout(call)
        outcome = call.file_outcome(message) if is_file else call.outcome(message)
        if isinstance(outcome, RequestFailed) and outcome.code == "unknown_schema":
            outcome = daemon.explain_refusal(call.type) or outcome
        if outcome is not None:
            call.suspicion.blame = 0
            self._finish(call, outcome)
        return outcome is not None and isinstance(message, m.TerminalsChanged)

    def _transmit_unless_suspect(self, call: Call, daemon: Daemon) -> None:
        if self._suspects.withhold(call, self.host.now()):
            self.host.wake_at(self._suspects.due_at)
        else:
            self._transmit(call, daemon)

    def _transmit(self, call: Call, daemon: Daemon) -> None:
        if call.was_sent and not _may_resend(call, daemon):
            self._finish(call, Disconnected("the daemon was replaced by an older one", was_sent=True))
            return
        try:
            if isinstance(call, RawCall):
                self.host.write(call.text)
            else:
                self.post(call.sized_request())
        except (Unsupported, ProtocolError) as error:
            self._finish(call, error)
        else:
            call.is_out = call.was_sent = True
            call.sent_at = self.host.now()

    def _restart_timeout(self, call: Call) -> None:
        """Starts a call's timeout again, so that a transfer that makes progress does not time out."""
        if call.timeout is not None:
            call.deadline = self.host.now() + call.timeout
            self.host.wake_at(call.deadline)

    def _finish(self, call: Call, outcome: Any) -> None:
        if self._calls.get(call.key) is call:
            del self._calls[call.key]
            self._raw_calls.pop(call.key, None)
            self._suspects.finished(call, self.host.now())
            if self._suspects.withheld:
                self.host.wake_at(self._suspects.due_at)
            call.done(outcome)


def _awaits_model(call: Call) -> bool:
    return call.is_out and not isinstance(call, RawCall)


def _may_resend(call: Call, daemon: Daemon) -> bool:
    return daemon.supports(call.resend) if isinstance(call.resend, str) else call.resend


def _decoded(data: str | bytes) -> Any:
    """Decodes a text or binary frame, and takes a session message out of its envelope."""
    if not isinstance(data, str) and is_binary_frame(data):
        return decode_binary_frame(data, tolerant=True)
    try:
        frame = decode_daemon_frame(data, tolerant=True)
    except ProtocolError as error:
        return salvage_message(data, error)
    return frame.message if type(frame) is m.DaemonEnvelope else frame
