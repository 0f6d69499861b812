"""Runs all of a stand-in's work on one event loop, so that its state needs no locks."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Coroutine
from datetime import UTC, datetime
from functools import wraps
from threading import get_ident
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

from paseo_protocol.wire.timestamps import timestamp

P = ParamSpec("P")
R = TypeVar("R")


def now() -> str:
    """Returns the current time as a daemon writes it."""
    return timestamp(datetime.now(UTC))


class Runner:
    """Holds the stand-in's event loop and its background tasks."""

    def __init__(self) -> None:
        self._loop_and_thread: tuple[asyncio.AbstractEventLoop, int] | None = None
        self._tasks: set[asyncio.Task[None]] = set()

    def start(self) -> None:
        """Makes the running loop the one on which calls are made."""
        self._loop_and_thread = asyncio.get_running_loop(), get_ident()

    async def stop(self) -> None:
        """Cancels the background tasks, and waits for them to end."""
        while self._tasks:
            for task in self._tasks:
                task.cancel()
            await asyncio.wait(self._tasks)
        self._loop_and_thread = None

    def cancel_others(self) -> None:
        """Cancels the background tasks, except the one that is calling."""
        for task in self._tasks - {asyncio.current_task()}:
            task.cancel()

    @property
    def is_running(self) -> bool:
        """True between `start` and `stop`."""
        return self._loop_and_thread is not None

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Starts a background task, which `stop` cancels."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def call(self, function: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        """Calls a function on the stand-in's loop and returns its result. Another thread waits for it."""
        running = self._loop_and_thread
        if running is None or running[1] == get_ident():
            return function(*args, **kwargs)

        async def call_on_loop() -> R:
            return function(*args, **kwargs)

        return asyncio.run_coroutine_threadsafe(call_on_loop(), running[0]).result()


class _HasRunner(Protocol):
    runner: Runner


HasRunnerT = TypeVar("HasRunnerT", bound=_HasRunner)


def on_daemon_loop(
    method: Callable[Concatenate[HasRunnerT, P], R],
) -> Callable[Concatenate[HasRunnerT, P], R]:
    """Decorates a method so that it runs on the stand-in's loop, and is safe to call from any thread."""

    @wraps(method)
    def on_the_loop(self: HasRunnerT, /, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.runner.call(method, self, *args, **kwargs)

    return on_the_loop
