"""Keeps the connection to one host, and runs the jobs that last as long as a connection does."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from contextlib import suppress
from typing import Literal, TypeAlias

from paseo_protocol import messages as m
from paseo_protocol.app.context import Context
from paseo_protocol.app.errors import EXPECTED, AppError
from paseo_protocol.app.reasons import why_blocked, why_failed
from paseo_protocol.client.address import Address
from paseo_protocol.client.core.errors import PaseoError, PasswordRejected
from paseo_protocol.client.core.features import Daemon
from paseo_protocol.client.core.session import Part, log
from paseo_protocol.client.core.states import ConnectionState
from paseo_protocol.client.screen import ScreenClient

Job: TypeAlias = Callable[[], Awaitable[None]]
Status: TypeAlias = Literal["connecting", "connected", "lost", "refused"]


class HostConnection(Part):
    """Runs the client of one host. `changed` is called whenever its status may have changed."""

    def __init__(self, context: Context, address: Address, changed: Callable[[], None]) -> None:
        self.client = ScreenClient(
            address,
            client_id=context.client_id,
            client_type="browser",
            transport=context.transport,
            box=context.box,
            reconnect=context.timing.reconnect,
            keep_trying=True,
        )
        self.session = self.client.session
        self.status: Status = "connecting"
        self.reason: str | None = None
        self.retry_at: float | None = None
        """When the next attempt begins, in seconds since 1970."""
        self.needs_password = False
        self.is_doubted = False
        """True while a connection that looks open is slow to prove that it is."""
        self._context = context
        self._changed = changed
        self._jobs: dict[Hashable, Job] = {}
        self._running: dict[Hashable, asyncio.Task[None]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._is_settled = asyncio.Event()
        self.session.parts.append(self)
        self.session.states.followers.append(self._follow)

    def open(self) -> None:
        """Begins to connect, unless the browser would refuse to."""
        if reason := why_blocked(self.client.address, self._context.page):
            self._report("refused", reason)
        else:
            self.spawn(self._connect)

    async def close(self) -> None:
        """Ends the connection and every task."""
        for task in self._tasks:
            task.cancel()
        await self.client.__aexit__()
        self._is_settled.set()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def ready(self) -> ScreenClient:
        """Returns the client once it is connected. Raises `AppError` if that does not happen soon."""
        with suppress(TimeoutError):
            async with asyncio.timeout(self._context.timing.patience):
                await self._is_settled.wait()
        if not self.client.is_connected:
            raise AppError("The host is not connected.")
        return self.client

    def spawn(self, job: Job) -> asyncio.Task[None]:
        """Runs a job once. It outlasts a lost connection, but `close` cancels it."""

        async def run() -> None:
            await job()

        task = asyncio.get_running_loop().create_task(run())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def keep_job(self, key: Hashable, job: Job) -> None:
        """Runs a job on each new connection, and again if it fails. It replaces any with this key."""
        self.end_job(key)
        self._jobs[key] = job
        if self.client.is_connected:
            self._start(key)

    def end_job(self, key: Hashable) -> None:
        """Ends the job with this key, if there is one."""
        self._jobs.pop(key, None)
        if task := self._running.pop(key, None):
            task.cancel()

    def check_alive(self) -> None:
        """Connects at once if there is no connection, and otherwise replaces one that has died unnoticed."""
        self.client.reconnect_now()
        running = self._running.get("check")
        if self.client.is_connected and (running is None or running.done()):
            self._running["check"] = self.spawn(self._ping)

    def connected(self, daemon: Daemon) -> None:
        """Starts every job."""
        for key in self._jobs:
            self._start(key)

    def disconnected(self) -> None:
        """Cancels every job, so that none carries old state over to the next connection."""
        for task in self._running.values():
            task.cancel()
        self._running = {}
        self._report("connecting", "The connection was lost.")

    def _start(self, key: Hashable) -> None:
        job = self._jobs[key]

        async def persist() -> None:
            for delay in self._context.timing.reconnect.delays():
                try:
                    await job()
                    return
                except EXPECTED as error:
                    log.warning("Trying again in %.1f s: %s", delay, error)
                await asyncio.sleep(delay)

        self._running[key] = self.spawn(persist)

    async def _connect(self) -> None:
        with suppress(PaseoError):  # It is reported as the last state.
            await self.client.__aenter__()

    async def _ping(self) -> None:
        timing = self._context.timing
        timer = asyncio.get_running_loop().call_later(timing.doubt, self._set_doubt, True)
        try:
            await self.client.request(m.Ping(), timeout=timing.give_up)
        except PaseoError:
            if self.client.is_connected:
                self.session.host.abandon("the daemon stopped answering")
        else:
            self._set_doubt(False)
        finally:
            timer.cancel()

    def _set_doubt(self, is_doubted: bool) -> None:
        self.is_doubted = is_doubted
        self._changed()

    def _follow(self, state: ConnectionState) -> None:
        failure = self.session.states.error or self.client.last_failure
        if state.status == "connected":
            self._report("connected", None)
        elif state.status == "connecting":
            self._report("connecting", self.reason)
        elif failure:
            has_connected = self.session.last_daemon is not None
            reason = why_failed(failure, self.client.address, self._context.page, has_connected=has_connected)
            self.needs_password = isinstance(failure, PasswordRejected)
            if state.retry_at is None:
                self._report("refused", reason)
            else:
                self._report("lost", reason, self._context.clock() + state.retry_at - self.session.host.now())

    def _report(self, status: Status, reason: str | None, retry_at: float | None = None) -> None:
        self.status, self.reason, self.retry_at, self.is_doubted = status, reason, retry_at, False
        if status in ("connected", "refused"):
            self._is_settled.set()
        else:
            self._is_settled.clear()
        self._changed()
