"""Runs the core on asyncio: it gives the session a socket, a clock and a timer, and it reconnects."""

from __future__ import annotations

import asyncio
import math
import os
import random
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NoReturn

from paseo_protocol.client.address import Address
from paseo_protocol.client.core.channel import NewBox, check_size
from paseo_protocol.client.core.errors import ConnectFailed, Disconnected, PaseoError, TamperedFrame, WrongKey
from paseo_protocol.client.core.handshake import Identity
from paseo_protocol.client.core.session import Session, log
from paseo_protocol.client.core.states import ConnectionState
from paseo_protocol.client.relay import NO_PROTECTION, RelayedTransport, default_box, open_relayed
from paseo_protocol.client.transport import Closed, Opener, Transport

_FRAMES_PER_TURN = 64
"""Buffered frames are read without waiting, so consumers must be given a turn now and then."""
_LONGEST_TIMER = 86400
"""A browser fires a timer of 25 days or more at once."""


@dataclass(frozen=True)
class Backoff:
    """Sets the delays between attempts to reconnect. They double from `first` up to `longest` seconds."""

    first: float = 0.5
    longest: float = 30.0

    def delays(self) -> Iterator[float]:
        """Yields the delays without end, each shortened by up to half at random.

        The randomness keeps many clients from coming back to a restarted daemon at the same moment.
        """
        delay = self.first
        while True:
            yield delay * random.uniform(0.5, 1)
            delay = min(self.longest, delay * 2)


class Connection:
    """Keeps a session connected to a daemon, one socket after another. It is the session's `Host`."""

    def __init__(
        self,
        address: Address,
        identity: Identity,
        opener: Opener,
        *,
        box: NewBox | None,
        reconnect: Backoff | None,
        keep_trying: bool,
        timeout: float | None,
        connect_timeout: float,
        ping_interval: float,
    ) -> None:
        self.session = Session(self, identity, timeout=timeout, ping_interval=ping_interval)
        self.failure: PaseoError | None = None
        """Why the latest attempt failed, or the latest connection ended."""
        self._address = address
        self._opener = opener
        self._new_box = (box or default_box()) if address.pairing else None
        self._reconnect = reconnect
        self._keep_trying = keep_trying
        self._retry_now = asyncio.Event()
        self._connect_timeout = connect_timeout
        self._outbox: asyncio.Queue[str | bytes] = asyncio.Queue()
        self._timer: asyncio.TimerHandle | None = None
        self._timer_at = math.inf
        self._task: asyncio.Task[None] | None = None

    @cached_property
    def _loop(self) -> asyncio.AbstractEventLoop:
        return asyncio.get_running_loop()

    async def open(self) -> None:
        """Makes the first connection.

        It tries once, so that a wrong address does not look like a slow daemon. With `keep_trying`, it
        returns after a failed attempt too, and further attempts go on in the background.
        """
        if self._task:
            raise RuntimeError("a client connects once; make another")
        if self._address.pairing and self._address.pairing.asks_for_protection:
            log.warning("Connecting to %s although %s", self._address, NO_PROTECTION)
        self._ready: asyncio.Future[None] = self._loop.create_future()
        self.session.is_started = True
        self._task = self._loop.create_task(self._run(), name="paseo connection")
        try:
            await asyncio.shield(self._ready)
        except BaseException:
            self._ready.cancel()
            await self.close()
            raise

    async def close(self) -> None:
        """Gives queued frames a second to leave, then closes the socket and ends the session."""
        if self._task and not self._task.done():
            try:
                with suppress(TimeoutError):
                    async with asyncio.timeout(1):
                        await self.flushed()
            finally:
                self._task.cancel()
                await asyncio.gather(self._task, return_exceptions=True)  # It outlasts a cancellation.
        self.session.end(None)

    def reconnect_now(self) -> None:
        """Skips the delay before the next attempt, unless there is a connection."""
        if self.session.daemon is None:
            self._retry_now.set()

    async def flushed(self) -> None:
        """Waits until every frame that was written has been sent, or has been dropped with its connection."""
        await self._outbox.join()

    def now(self) -> float:
        """Returns the event loop's time."""
        return self._loop.time()

    def write(self, frame: str | bytes) -> None:
        """Queues a frame for sending. Raises `ProtocolError` if it is too large for the relay."""
        if self._address.pairing:
            check_size(frame)
        self._outbox.put_nowait(frame)

    def wake_at(self, time: float) -> None:
        """Moves the timer to this time, unless it is already set to an earlier one."""
        if time < self._timer_at:
            self._stop_timer()
            self._timer_at = min(time, self.now() + _LONGEST_TIMER)
            self._timer = self._loop.call_at(self._timer_at, self._tick)

    def abandon(self, reason: str) -> None:
        """Closes the current socket as if it had been lost."""
        if not self._abandoned.done():
            self._abandoned.set_result(Closed(reason=reason))

    def _tick(self) -> None:
        self._timer, self._timer_at = None, math.inf
        self.session.tick()

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer, self._timer_at = None, math.inf

    async def _run(self) -> None:
        error: PaseoError | None = None
        failure: PaseoError | None = None
        delays = self._reconnect.delays() if self._reconnect and self._keep_trying else iter(())
        try:
            while error is None:
                self._retry_now.clear()
                self.session.states.change(ConnectionState("connecting"))
                previous, failure = failure, await self._connect_once()
                self.failure = failure
                if isinstance(failure, Disconnected) and self._reconnect:
                    delays = self._reconnect.delays()
                if _is_worth_retrying(failure, previous) and (delay := next(delays, None)) is not None:
                    await self._pause(delay, failure)
                else:
                    error = failure
        except Exception as fault:  # After a bug here or in a transport, callers must not wait for ever.
            error = Disconnected(f"the connection failed: {type(fault).__name__}")
            error.__cause__ = fault
        finally:
            self.session.end(error)
            self._stop_timer()
            if not self._ready.done():
                self._ready.set_exception(error or Disconnected("the client was closed"))

    async def _pause(self, delay: float, failure: PaseoError) -> None:
        """Reports a failure, and waits until the next attempt is due or is asked for."""
        log.info("Reconnecting in %.1f s: %s", delay, failure)
        self.session.states.change(ConnectionState("lost", str(failure), self.now() + delay))
        if not self._ready.done():
            self._ready.set_result(None)
        with suppress(TimeoutError):
            async with asyncio.timeout(delay):
                await self._retry_now.wait()

    async def _connect_once(self) -> PaseoError:
        """Opens one connection, serves it until it ends, and returns the reason why it ended."""
        deadline = self.now() + self._connect_timeout
        try:
            transport = await self._open_transport(deadline)
        except OSError as error:
            peer = "the relay of the daemon" if self._address.pairing else "a daemon"
            return ConnectFailed(f"cannot reach {peer} at {self._address}: {self._hidden(_cause(error))}")
        except (ConnectFailed, WrongKey) as error:
            return error
        self._abandoned: asyncio.Future[Closed] = self._loop.create_future()
        self.session.partial_bytes = lambda: getattr(transport, "partial_bytes", 0)
        self.session.opened()
        tasks = [
            asyncio.create_task(self._read(transport, deadline)),
            asyncio.create_task(self._write(transport)),
        ]
        try:
            done, _ = await asyncio.wait([*tasks, self._abandoned], return_when=asyncio.FIRST_COMPLETED)
            closed = done.pop().result()
            if self.session.daemon is None:
                return self._refusal(transport, closed)
            self.session.closed(reason := self._hidden(str(closed)), closed.code)
            return Disconnected(reason)
        except TamperedFrame as error:
            self.session.closed(str(error), error=TamperedFrame)
            return error
        finally:
            for task in tasks:
                task.cancel()
            self.session.closed("the client was closed")
            try:
                await asyncio.gather(*tasks, return_exceptions=True)
            finally:
                while not self._outbox.empty():
                    self._outbox.get_nowait()
                    self._outbox.task_done()
                with suppress(Closed, OSError):
                    await transport.close()

    async def _open_transport(self, deadline: float) -> Transport:
        if self._new_box:
            return await open_relayed(self._address, self._opener, self._new_box, deadline)
        async with asyncio.timeout_at(deadline):
            return await self._opener(self._address, self.session.identity.subprotocols)

    def _refusal(self, transport: Transport, closed: Closed) -> PaseoError:
        """Returns the error for a socket that closed before `server_info` came."""
        daemon, reason = str(self._address), self._address.hidden(closed.reason)
        if isinstance(transport, RelayedTransport) and transport.channel.was_refused(closed.code):
            return WrongKey(daemon)
        return self.session.identity.refusal(daemon, closed.code, reason, self.session.rejection)

    def _hidden(self, text: str) -> str:
        return self.session.identity.hidden(self._address.hidden(text))

    async def _read(self, transport: Transport, deadline: float) -> Closed:
        receive = self.session.receive
        try:
            async with asyncio.timeout_at(deadline):
                while self.session.daemon is None:
                    receive(await transport.receive())
            self._retry_now.clear()
            if not self._ready.done():
                self._ready.set_result(None)
            while True:
                for _ in range(_FRAMES_PER_TURN):
                    receive(await transport.receive())
                await asyncio.sleep(0)
        except Closed as closed:
            return closed
        except OSError as error:
            return Closed(reason=_cause(error))

    async def _write(self, transport: Transport) -> NoReturn:
        while True:
            frame = await self._outbox.get()
            try:
                # The reader reports a close, after the frames that came before it.
                with suppress(Closed, OSError):
                    await transport.send(frame)
            finally:
                self._outbox.task_done()


def _is_worth_retrying(failure: PaseoError, previous: PaseoError | None) -> bool:
    """True if another attempt may succeed."""
    if isinstance(failure, WrongKey):  # A daemon that stops in the middle of a handshake looks the same once.
        return not isinstance(previous, WrongKey)
    return isinstance(failure, Disconnected | ConnectFailed) and not isinstance(failure, TamperedFrame)


def _cause(error: OSError) -> str:
    if isinstance(error, TimeoutError):
        return "it did not answer in time"
    # The errors of `ssl` have numbers of their own. It is not imported, since a browser has no such module.
    is_system = error.errno and error.errno > 0 and type(error).__module__ != "ssl"
    return os.strerror(error.errno or 0) if is_system else str(error)
