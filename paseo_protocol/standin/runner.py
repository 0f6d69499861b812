"""The loop that owns a stand-in's state, its tasks and its clock."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Coroutine
from datetime import UTC, datetime
from functools import wraps
from threading import get_ident
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

P = ParamSpec("P")
R = TypeVar("R")


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class Runner:
    def __init__(self) -> None:
        self._home: tuple[asyncio.AbstractEventLoop, int] | None = None
        self._tasks: set[asyncio.Task[None]] = set()

    def start(self) -> None:
        self._home = asyncio.get_running_loop(), get_ident()

    async def stop(self) -> None:
        while self._tasks:
            for task in self._tasks:
                task.cancel()
            await asyncio.wait(self._tasks)
        self._home = None

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def call(self, function: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        """From another thread, this waits for the loop to make the call."""
        home = self._home
        if home is None or home[1] == get_ident():
            return function(*args, **kwargs)

        async def there() -> R:
            return function(*args, **kwargs)

        return asyncio.run_coroutine_threadsafe(there(), home[0]).result()


class _Owned(Protocol):
    runner: Runner


OwnedT = TypeVar("OwnedT", bound=_Owned)


def control(method: Callable[Concatenate[OwnedT, P], R]) -> Callable[Concatenate[OwnedT, P], R]:
    """Makes a method safe to call from any thread."""

    @wraps(method)
    def on_the_loop(self: OwnedT, /, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.runner.call(method, self, *args, **kwargs)

    return on_the_loop
