"""Connects to the daemon, runs a command's work, and turns the client's errors into messages."""

from __future__ import annotations

import asyncio
import math
import os
import sys
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import AbstractContextManager, AsyncExitStack, nullcontext
from typing import Any, TypeVar

from paseo_protocol.cli.ctl import discovery
from paseo_protocol.cli.ctl.screen import Result, notice, show
from paseo_protocol.cli.ctl.settings import CommandError, Settings
from paseo_protocol.cli.ctl.warning_notices import showing_warnings
from paseo_protocol.client import (
    AgentBusy,
    Backoff,
    Client,
    ConnectFailed,
    PaseoError,
    PasswordRejected,
    RequestFailed,
    TamperedFrame,
    Unsupported,
    WrongKey,
)
from paseo_protocol.report.wording import printable
from paseo_protocol.wire import ProtocolError

T = TypeVar("T")
Work = Callable[[Client], Coroutine[Any, Any, T]]
UNREACHABLE = "DAEMON_NOT_RUNNING"
RECONNECT_TIMEOUT = 30
"""How many seconds a command waits for a lost daemon. `attach` and `logs -f` wait without a limit."""


def run_and_show(settings: Settings, code: str, work: Work[Result], progress: str | None = None) -> None:
    """Runs the work and prints its result, then raises the result's error if it has one.

    `progress` is the text of a spinner to show meanwhile. `code` is as for `execute`.
    """
    with _spinner(settings, progress):
        result = execute(settings, code, work)
    show(settings, result)
    if result.error:
        raise result.error


def execute(settings: Settings, code: str, work: Work[T], reconnect_timeout: float = RECONNECT_TIMEOUT) -> T:
    """Connects to the daemon, runs the work and returns its result.

    A failure is raised as a CommandError, with `code` unless a more specific code applies. A lost daemon has
    `reconnect_timeout` seconds to come back.
    """

    async def connected() -> T:
        async with AsyncExitStack() as stack:
            paseo = await _connect(settings, stack)
            return await _first_to_finish(work(paseo), _watch_connection(paseo, reconnect_timeout))

    try:
        with showing_warnings():
            return asyncio.run(connected())
    except PasswordRejected as error:
        advice = "put its password in PASEO_PASSWORD, or in the address"
        raise CommandError("AUTH_FAILED", f"{error}; {advice}") from None
    except WrongKey as error:
        raise CommandError("WRONG_KEY", str(error)) from None
    except TamperedFrame as error:
        raise CommandError("TAMPERED_FRAME", str(error)) from None
    except Unsupported as error:
        raise CommandError("DAEMON_UPDATE_REQUIRED", str(error)) from None
    except AgentBusy:
        advice = "--if-running queue, steer or interrupt would send it"
        raise CommandError("AGENT_RUNNING", f"the agent is at work and got no prompt; {advice}") from None
    except RequestFailed as error:
        raise CommandError(code, with_advice(error.reason)) from None
    except (PaseoError, ProtocolError) as error:
        raise CommandError(code, str(error)) from None


def is_unknown_agent(reason: str) -> bool:
    """True if a daemon's error says that it has no such agent. The daemon gives that error no code."""
    return reason.startswith("Agent not found")


def with_advice(reason: str) -> str:
    """Adds what to try next to a daemon's message about an unknown or ambiguous agent."""
    if "is ambiguous" in reason:
        return f"{reason}; type more of the id, as `paseoctl ls` shows it"
    if is_unknown_agent(reason):
        return f"{reason}; `paseoctl ls -a -g` lists the agents"
    return reason


def complete_agent(settings: Settings | None, start: str) -> list[tuple[str, str]]:
    """Returns the id and title of each agent whose id begins with `start`, for shell completion.

    The list is empty if the daemon cannot be asked within two seconds.
    """

    async def ask() -> list[tuple[str, str]]:
        async with asyncio.timeout(2), AsyncExitStack() as stack:
            agents = await (await _connect(settings or Settings(), stack)).agents.list()
        return [(printable(a.id), printable(a.title or "")) for a in agents if a.id.startswith(start)]

    try:
        return asyncio.run(ask())
    except (CommandError, PaseoError, ProtocolError, TimeoutError):
        return []


async def _connect(settings: Settings, stack: AsyncExitStack) -> Client:
    failures = []
    for address in discovery.candidates(settings.host, os.environ, settings.header):
        client = Client(address, password=os.environ.get("PASEO_PASSWORD") or None, reconnect=Backoff(0.5, 5))
        try:
            return await stack.enter_async_context(client)
        except ConnectFailed as error:
            failures.append(error)
    raise CommandError(UNREACHABLE, f"{failures[0]}; start it, or name another with --host or PASEO_HOST")


async def _watch_connection(paseo: Client, reconnect_timeout: float) -> Any:
    """Reports each lost and restored connection. Raises CommandError if the daemon stays away too long."""
    is_lost = False
    try:
        async with asyncio.timeout(None) as limit, paseo.connection_states() as states:
            async for state in states:
                if state.status == "lost" and not is_lost:
                    notice(f"Lost the daemon at {paseo.address}; reconnecting.")
                    is_lost = True
                    limit.reschedule(asyncio.get_running_loop().time() + reconnect_timeout)
                elif state.status == "connected" and is_lost:
                    notice("Reconnected.")
                    is_lost = False
                    limit.reschedule(None)
            # The client has given up, and the work is about to raise the reason.
            await asyncio.Event().wait()
    except TimeoutError:
        raise CommandError(
            UNREACHABLE,
            f"the daemon at {paseo.address} has been away for {math.ceil(reconnect_timeout)} s, "
            "so the outcome is unknown; start it",
        ) from None


async def _first_to_finish(*work: Awaitable[T]) -> T:
    tasks = [asyncio.ensure_future(each) for each in work]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return next(task for task in tasks if task.done()).result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def _spinner(settings: Settings, text: str | None) -> AbstractContextManager[object]:
    if text is None or settings.quiet or not sys.stderr.isatty():
        return nullcontext()
    from rich.console import Console

    return Console(stderr=True, no_color=not settings.colours(sys.stderr)).status(text)
