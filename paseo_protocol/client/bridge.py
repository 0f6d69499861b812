"""Runs an event loop in a thread of its own, and lets other threads wait for work on it.

A thread that waits also runs the callbacks that the work asks for. So a callback may block, call back into
the client, or be interrupted with Ctrl-C, and no thread is needed for it.
"""

from __future__ import annotations

import asyncio
import os
import sys
import threading
from collections import deque
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, Generic, TypeAlias, TypeVar

from paseo_protocol.client.core.errors import Disconnected

T = TypeVar("T")
Callbacks: TypeAlias = deque[tuple[Callable[[], Any], Future[Any]]]
"""The callbacks of one call that are due, each with the future for its result."""

_POLL = 0.1
"""The seconds after which a waiting thread wakes. On Windows, Ctrl-C does not interrupt the wait itself."""
_CLEAN_UP_TIME = 2.0
_CLOSED = "the client was closed"


class Bridge:
    """An event loop's thread. It runs once, from `start` to `stop`."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None
        self._loop: asyncio.AbstractEventLoop | None = None
        self._stopping = asyncio.Event()
        self._is_over = False
        self._process: int | None = None

    @property
    def is_running(self) -> bool:
        """True between `start` and `stop`."""
        return self._loop is not None and not self._is_over and not self._is_thread_gone

    @property
    def _is_thread_gone(self) -> bool:
        """True where the thread can never answer: in a forked process, and while Python shuts down."""
        return self._process is not None and (self._process != os.getpid() or sys.is_finalizing())

    @property
    def is_own_thread(self) -> bool:
        """True on the event loop's thread, where nothing may wait."""
        return threading.current_thread() is self._thread

    def start(self) -> None:
        """Starts the thread, unless it has been started or stopped before."""
        if self._is_thread_gone:
            return
        with self._changed:
            if self._loop is None and not self._is_over:
                self._process = os.getpid()
                self._loop = asyncio.new_event_loop()
                # As a daemon thread, it lets a program exit that never closed its client.
                self._thread = threading.Thread(
                    target=self._run, args=[self._loop], name="paseo", daemon=True
                )
                self._thread.start()

    def stop(self) -> None:
        """Cancels what is left on the loop, and returns when the thread has ended."""
        if self._is_thread_gone:
            return
        with self._changed:
            if self._loop and not self._is_over:
                self._loop.call_soon_threadsafe(self._stopping.set)
            self._is_over = True
        if self._thread and not self.is_own_thread:
            self._thread.join()

    def call(self, function: Callable[[], T]) -> T:
        """Calls a function that does not wait: on the loop if that is running, and otherwise here."""

        async def called() -> T:
            return function()

        if self.is_own_thread or (job := self._submit(called)) is None:
            return function()
        return self._result(job, deque())

    def wait(self, begin: Callable[[], Awaitable[T]], callbacks: Callbacks) -> T:
        """Awaits `begin()` on the loop, and runs `callbacks` here meanwhile. Ctrl-C cancels the work."""
        if self.is_own_thread:
            raise RuntimeError("this callback runs on the client's event loop, and cannot wait for it")
        if self._is_thread_gone:
            raise Disconnected("the client's thread is gone, after a fork or at exit; make another client")
        if (job := self._submit(begin)) is None:
            is_new = not self._is_over
            raise Disconnected("not connected yet; enter the client with `with`" if is_new else _CLOSED)
        return self._result(job, callbacks)

    async def call_back(self, function: Callable[[], T], callbacks: Callbacks) -> T:
        """Returns the function's result, once a thread that waits with these `callbacks` has called it."""
        result: Future[T] = Future()
        with self._changed:
            callbacks.append((function, result))
            self._changed.notify_all()
        return await asyncio.wrap_future(result)

    def _run(self, loop: asyncio.AbstractEventLoop) -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            try:
                runner.run(self._stopping.wait())
            finally:
                with self._changed:
                    self._is_over = True

    def _submit(self, begin: Callable[[], Awaitable[T]]) -> _Job[T] | None:
        if self._is_thread_gone:  # The lock may be held for ever, too.
            return None
        with self._changed:
            if self._loop is None or self._is_over:
                return None
            return _Job(self._loop, begin, self._changed)

    def _result(self, job: _Job[T], callbacks: Callbacks) -> T:
        try:
            while due := self._next_callback(job, callbacks):
                _run_callback(*due)
        except BaseException:
            job.cancel()
            with self._changed:  # The work releases what it holds before the caller goes on.
                self._changed.wait_for(lambda: job.is_done, _CLEAN_UP_TIME)
            raise
        return job.result()

    def _next_callback(
        self, job: _Job[Any], callbacks: Callbacks
    ) -> tuple[Callable[[], Any], Future[Any]] | None:
        """Waits for a callback that is due, or returns None once the job is done."""
        with self._changed:
            while not job.is_done:
                if callbacks:
                    return callbacks.popleft()
                self._changed.wait(_POLL)
        return None


class _Job(Generic[T]):
    """A task on the loop, as another thread sees it."""

    def __init__(
        self, loop: asyncio.AbstractEventLoop, begin: Callable[[], Awaitable[T]], changed: threading.Condition
    ) -> None:
        self.is_done = False
        self._loop = loop
        self._changed = changed
        loop.call_soon_threadsafe(self._start, begin)

    def cancel(self) -> None:
        with suppress(RuntimeError):  # The loop is closed, and has cancelled the task itself.
            self._loop.call_soon_threadsafe(lambda: self._task.cancel())

    def result(self) -> T:
        if self._task.cancelled():
            raise Disconnected(_CLOSED, was_sent=True)
        return self._task.result()

    def _start(self, begin: Callable[[], Awaitable[T]]) -> None:
        async def work() -> T:
            return await begin()

        self._task = self._loop.create_task(work())
        self._task.add_done_callback(self._finish)

    def _finish(self, task: asyncio.Task[T]) -> None:
        if not task.cancelled():
            task.exception()  # After a Ctrl-C nobody asks for it, and asyncio would log it.
        with self._changed:
            self.is_done = True
            self._changed.notify_all()


def _run_callback(function: Callable[[], Any], result: Future[Any]) -> None:
    if not result.set_running_or_notify_cancel():
        return
    try:
        result.set_result(function())
    except Exception as error:
        result.set_exception(RuntimeError(repr(error)) if isinstance(error, StopIteration) else error)
    except BaseException:
        result.set_exception(RuntimeError("the callback was interrupted"))
        raise
