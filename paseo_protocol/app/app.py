"""Defines `App`, which takes the view's commands and answers with updates."""

from __future__ import annotations

import asyncio
import inspect
import re
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from paseo_protocol.app.commands import Commands
from paseo_protocol.app.context import Context, Timing
from paseo_protocol.app.errors import EXPECTED, AppError, explain
from paseo_protocol.app.hosts import Hosts
from paseo_protocol.app.storage import Storage
from paseo_protocol.app.updates import Json, Updates
from paseo_protocol.client.core.channel import NewBox
from paseo_protocol.client.core.session import log
from paseo_protocol.client.transport import Opener


class App:
    """Runs the app on the current event loop. `emit` gets the updates of each turn of the loop as a list.

    `transport` and `box` are as for `Client`. `local` is the address to try when no host is known, and
    `clock` gives the seconds since 1970.
    """

    def __init__(
        self,
        emit: Callable[[list[Json]], None],
        *,
        transport: Opener,
        box: NewBox | None = None,
        local: str | None = "localhost:6767",
        clock: Callable[[], float] = time.time,
        timing: Timing = Timing(),  # noqa: B008 (it is a tuple)
    ) -> None:
        self._updates = Updates(emit)
        context = Context(self._updates, Storage(self._updates), transport, box, clock, timing, clock())
        self._hosts = Hosts(context, local)
        self._commands = Commands(context, self._hosts)
        self._tasks: set[asyncio.Task[None]] = set()

    def handle(self, command: Mapping[str, Any]) -> None:
        """Starts a command, `{id, name, arguments}`. One `result` or `failure` with its id will follow."""
        try:
            value = self._call(command["name"], command.get("arguments") or {})
        except Exception as error:
            self._fail(command, error)
            return
        if inspect.isawaitable(value):
            self._tasks.add(task := asyncio.get_running_loop().create_task(self._finish(command, value)))
            task.add_done_callback(self._tasks.discard)
        else:
            self._updates.add("result", id=command["id"], value=value)

    async def close(self) -> None:
        """Ends every connection, and waits for the commands that this makes fail."""
        await self._hosts.close()
        await asyncio.gather(*self._tasks)

    def _call(self, name: str, arguments: Mapping[str, Any]) -> Any:
        if name.startswith("_") or not (method := getattr(self._commands, _snake_case(name), None)):
            raise AppError(f"The app has no command {name}.")
        given = {_snake_case(key): value for key, value in arguments.items()}
        try:
            inspect.signature(method).bind(**given)
        except TypeError as error:
            raise AppError(f"The command {name} has the wrong arguments: {error}") from None
        return method(**given)

    async def _finish(self, command: Mapping[str, Any], work: Awaitable[object]) -> None:
        try:
            self._updates.add("result", id=command["id"], value=await work)
        except Exception as error:
            self._fail(command, error)

    def _fail(self, command: Mapping[str, Any], error: Exception) -> None:
        if isinstance(error, EXPECTED):
            message = explain(error)
        else:
            log.error("The command %s failed", command.get("name"), exc_info=error)
            message = f"The app ran into a fault of its own ({type(error).__name__})."
        self._updates.add("failure", id=command["id"], message=message)


def _snake_case(name: str) -> str:
    return re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name)
