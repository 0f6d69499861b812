"""A client's connection. It adapts each outgoing message to the client and the release, and sends it."""

from __future__ import annotations

import asyncio
import json
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from websockets.asyncio.server import ServerConnection, broadcast

from paseo_protocol.base import Model
from paseo_protocol.messages import ClientHeartbeat, EnvelopePong, FileUploadRequest, Hello, HelloRejected
from paseo_protocol.messages.tables import DAEMON_MESSAGES
from paseo_protocol.schema.values import Json
from paseo_protocol.standin import inventions
from paseo_protocol.standin.downgrades import reads_binary_frame, restructure
from paseo_protocol.standin.errors import RequestError
from paseo_protocol.standin.faults import take_fault
from paseo_protocol.standin.runner import on_daemon_loop
from paseo_protocol.standin.subscriptions import (
    DIRECTORIES,
    TAGGED_IN_BOTH_MODES,
    Kind,
    Slots,
    Subscription,
    chosen_id,
)
from paseo_protocol.wire import BinaryFrame, encode_binary_frame

if TYPE_CHECKING:
    from paseo_protocol.standin.daemon import StandIn

_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode
_LITTLE_QUEUED = 2**20


@dataclass(eq=False)
class Session:
    """The state that all sockets with the same `clientId` share."""

    sockets: list[Socket] = field(default_factory=list)
    slots: Slots = field(default_factory=dict)
    left_at: float = 0


class Socket:
    """One client's connection to the stand-in. Handlers receive it, and `StandIn.sockets` lists them."""

    def __init__(self, daemon: StandIn, connection: ServerConnection) -> None:
        self.daemon = daemon
        self.runner = daemon.runner
        self.connection = connection
        self._restarts = daemon.restarts
        self.hello: Hello | None = None
        self.capabilities: frozenset[str] = frozenset()
        """The capabilities that the hello declared and the release knows."""
        self.heartbeat: ClientHeartbeat | None = None
        self.asks_for_invented_event: set[str] = set()
        """The ids of the unanswered requests that subscribe to the event of `inventions`."""
        self.session = Session()
        self.slots: Slots = {}
        self.next_terminal_slot = 0
        self.uploads: dict[str, tuple[FileUploadRequest, bytearray]] = {}
        """Maps the id of each unfinished upload to its request, and to the bytes that have come."""

    @property
    def owned(self) -> bool:
        """True if the client uses owned subscriptions, and false if it uses the legacy slots."""
        return "owned_subscriptions" in self.capabilities

    @property
    def is_stale(self) -> bool:
        """True if the daemon has restarted since this socket opened. Nothing passes in either direction."""
        return self._restarts != self.daemon.restarts

    @on_daemon_loop
    def send(self, message: Model) -> None:
        """Sends a message, or a status payload, as this release would send it to this socket."""
        self.transmit(message)

    @on_daemon_loop
    def send_raw(self, data: str | bytes) -> None:
        """Sends text or bytes exactly as given, with no check, downgrade or injected fault."""
        self._write(data)

    def send_binary(self, frame: BinaryFrame) -> None:
        """Encodes a binary frame, such as terminal output, and sends it if the client reads its kind."""
        data = encode_binary_frame(frame)
        if reads_binary_frame(self, frame):
            self.send_raw(data)

    @on_daemon_loop
    def disconnect(self) -> None:
        """Cuts the connection without a close frame, as a network failure would."""
        self.connection.transport.abort()

    @on_daemon_loop
    def subscribe(self, kind: Kind, request: Model, key: str = "") -> Subscription:
        """Opens the subscription that a request asks for, and returns it.

        On a legacy socket, it replaces any subscription with the same kind and key.
        """
        chosen, sockets, slots = chosen_id(request), [self], self.slots
        if self.owned:
            if chosen is not None:
                raise RequestError("Subscription ids are assigned by the daemon")
            if not getattr(request, "request_id", None):
                raise RequestError("A subscription needs a requestId")
            key = chosen = str(uuid4())
        elif kind in TAGGED_IN_BOTH_MODES:
            key = chosen = chosen or str(uuid4())
        elif kind in DIRECTORIES and not self.daemon.behaviour.keeps_state_per_socket:
            sockets, slots = self.session.sockets, self.session.slots
        slots[kind, key] = Subscription(kind, key, chosen, request, self.runner, sockets, slots)
        return slots[kind, key]

    @on_daemon_loop
    def subscriptions(self, kind: Kind | None = None) -> list[Subscription]:
        """Returns the subscriptions of this socket and its session, or only those of one kind."""
        held = (*self.slots.values(), *self.session.slots.values())
        return [subscription for subscription in held if kind in (None, subscription.kind)]

    def transmit(self, message: Model, tag: str | None = None, *, asked_for: bool = False) -> bool:
        """Downgrades a message and sends it. Returns false if nothing of it can go to this client.

        `tag` is a subscription id to add. A message that the client `asked_for` is sent even if the client
        lacks the capability that gates its type.
        """
        body = message.model_dump()
        if "type" not in body:
            body = {"type": "status", "payload": body}
        if tag is not None:
            body.get("payload", body)["subscriptionId"] = tag
        capabilities = self.capabilities
        if isinstance(message, EnvelopePong | HelloRejected):
            frames: list[Json] = [body]
            capabilities |= {"hello_rejection"}
        else:
            if asked_for and body["type"] in DAEMON_MESSAGES:
                capabilities = capabilities.union(DAEMON_MESSAGES[body["type"]].gates)
            frames = [{"type": "session", "message": each} for each in restructure(body, capabilities, self)]
        sent = (self.daemon.behaviour.as_sent(frame, capabilities) for frame in frames)
        texts: list[Any] = [_encode(frame) for frame in sent if frame is not None]
        if self.daemon.newer:
            texts = [frame for text in texts for frame in inventions.outgoing(text, self)]
        fault = take_fault(self.daemon.faults, message) if texts else None
        if fault and fault.delay:
            self.runner.spawn(self._write_later(fault.delay, texts))
        else:
            for text in texts * (fault.copies if fault else 1):
                self._write(text)
        return bool(texts)

    async def drained(self) -> None:
        """Waits until little is queued for the client, so that a large transfer stays under the limit."""
        transport = self.connection.transport
        while not transport.is_closing() and transport.get_write_buffer_size() > _LITTLE_QUEUED:
            await asyncio.sleep(0.001)

    async def _write_later(self, delay: float, texts: list[str]) -> None:
        await asyncio.sleep(delay)
        for text in texts:
            self._write(text)

    def _write(self, data: str | bytes) -> None:
        transport = self.connection.transport
        if transport.is_closing() or self.is_stale:
            return
        queued = transport.get_write_buffer_size() + len(data)
        if queued > self.daemon.send_buffer_limit and self.daemon.behaviour.since("0.2.0"):
            transport.abort()
        else:
            broadcast([self.connection], data)  # Unlike `send`, this never waits for a slow reader.
