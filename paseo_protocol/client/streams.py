"""Provides async iterators over what the daemon sends, each with a queue of limited size."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, Generic, Self

from typing_extensions import TypeVar

from paseo_protocol import messages as m
from paseo_protocol.client.core.errors import Disconnected, RequestTimeout, SlowConsumer
from paseo_protocol.client.core.features import Daemon
from paseo_protocol.client.core.listeners import Listener
from paseo_protocol.client.core.session import Session
from paseo_protocol.client.core.states import ConnectionState, States
from paseo_protocol.client.core.subscriptions import Subscriptions
from paseo_protocol.client.core.suspects import Suspicion
from paseo_protocol.wire import BinaryFrame, ProtocolError  # noqa: F401 (Observer's base names them)

QUEUE_LIMIT = 4096
T = TypeVar("T")
ItemT = TypeVar("ItemT", default="m.DaemonMessage")


class Stream(Generic[T]):
    """The base of all streams. Enter one with `async with`, and read it with `async for`."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._queue: deque[T] = deque()
        self._news = asyncio.Event()
        self._is_entered = self._is_over = False
        self._error: Exception | None = None

    async def __aenter__(self) -> Self:
        if self._is_entered:
            raise RuntimeError("a stream can be entered once")
        self._is_entered = True
        try:
            await self._open()
        except BaseException:
            self.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stops the stream. Items that are already queued can still be read."""
        self._release()
        self._end(None)

    def __aiter__(self) -> Self:
        if not self._is_entered:
            raise RuntimeError("enter the stream with `async with` first")
        return self

    async def __anext__(self) -> T:
        while not self._queue and not self._refill():
            if self._is_over:
                raise self._error or StopAsyncIteration
            self._news.clear()
            await self._news.wait()
        return self._queue.popleft()

    async def _open(self) -> None:
        raise NotImplementedError

    def _release(self) -> None:
        raise NotImplementedError

    def _refill(self) -> bool:
        """Lets a subclass fill the empty queue on demand. Returns whether there is something to read."""
        return False

    def _put(self, item: T) -> None:
        if len(self._queue) >= self._limit:
            self._end(SlowConsumer(f"{self._limit} items were not read, so the stream was closed after them"))
            self._release()
        elif not self._is_over:
            self._queue.append(item)
            self._news.set()

    def _end(self, error: Exception | None) -> None:
        if not self._is_over:
            self._is_over, self._error = True, error
            self._news.set()


class Observer(Stream["m.DaemonMessage | m.EnvelopePong | m.HelloRejected | BinaryFrame | ProtocolError"]):
    """Yields every frame that arrives, or the `ProtocolError` that it caused. It subscribes to nothing."""

    def __init__(self, session: Session, limit: int) -> None:
        super().__init__(limit)
        self._session = session

    async def _open(self) -> None:
        self._session.require_unended()
        self._session.observers[self._put] = self._end

    def _release(self) -> None:
        self._session.observers.pop(self._put, None)


class ConnectionStates(Stream[ConnectionState]):
    """Yields the connection's current state, and then each change. A slow reader loses the oldest ones."""

    def __init__(self, states: States) -> None:
        super().__init__(QUEUE_LIMIT)
        self._states = states

    async def _open(self) -> None:
        self._states.followers.append(self._changed)
        self._changed(self._states.current)

    def _changed(self, state: ConnectionState) -> None:
        if len(self._queue) >= self._limit:
            self._queue.popleft()
        self._put(state)
        if state.status == "closed":
            self._end(self._states.error)

    def _release(self) -> None:
        with suppress(ValueError):
            self._states.followers.remove(self._changed)


class Subscription(Stream[ItemT]):
    """Yields a subscription's acknowledgement and then its updates.

    After each reconnect it subscribes again, and yields the new acknowledgement first.
    """

    _waits_for_connection = False

    def __init__(
        self,
        session: Session,
        subscriptions: Subscriptions,
        ask: Callable[[Daemon], Any],
        limit: int,
        suspicion: Suspicion | None = None,
    ) -> None:
        super().__init__(limit)
        self.snapshot: ItemT | None = None
        """The latest acknowledgement.

        It is None if the daemon broadcasts these updates without being asked.
        """
        self._session = session
        self._subscriptions = subscriptions
        self._listener = Listener(ask, self._put, self._opened, self._end, suspicion=suspicion or Suspicion())
        self._settled = asyncio.Event()

    @property
    def id(self) -> str | None:
        """The subscription's id. It changes with each connection, and is None between connections."""
        return self._listener.id

    @property
    def superseded(self) -> bool:
        """True if a later query of the same kind has replaced this one, so that this gets its updates.

        That happens only on daemons before 0.9.0, which keep one query of each kind for a socket.
        """
        return self._listener.superseded

    async def _open(self) -> None:
        self._subscriptions.add(self._listener)
        session, began = self._session, self._session.host.now()
        daemon = session.daemon
        while not self._settled.is_set():
            if self._waits_for_connection and (session.daemon is None or session.daemon is not daemon):
                daemon, began = session.daemon, session.host.now()
            remaining = max(began, session.last_progress()) + session.timeout - session.host.now()
            if remaining <= 0:
                raise RequestTimeout("a subscription", session.timeout, was_sent=True)
            with suppress(TimeoutError):
                async with asyncio.timeout(remaining):
                    await self._settled.wait()
        if self._is_over and not self._queue:
            raise self._error or Disconnected("it was closed before the subscription opened")

    def _opened(self, acknowledgement: Any) -> None:
        self.snapshot = acknowledgement
        self._settled.set()
        if acknowledgement is not None:
            self._put(acknowledgement)

    def _end(self, error: Exception | None) -> None:
        super()._end(error)
        self._settled.set()

    def _release(self) -> None:
        self._subscriptions.release(self._listener)


class Watch(Subscription[ItemT]):
    """A subscription that waits for a connection without a limit, and times only the daemon's reply.

    An open subscription outlasts any outage, so a `watch` must also outlast one that began before it.
    """

    _waits_for_connection = True


async def through_outages(session: Session, fetch: Callable[[], Awaitable[T]]) -> T:
    """Returns the result of a read that a `watch` needs. It is repeated if an outage made it time out."""
    while True:
        daemon = session.daemon
        try:
            return await fetch()
        except RequestTimeout:
            if daemon is not None and session.daemon is daemon:
                raise
