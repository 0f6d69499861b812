"""Presents one turn to asyncio code: its text as a stream, and its state."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Self

from paseo_protocol import messages as m
from paseo_protocol.client.core.results import RunResult
from paseo_protocol.client.core.tracker import Tracker
from paseo_protocol.client.core.turn_state import TurnState

Decide = Callable[[m.PermissionRequest], Awaitable[m.PermissionDecision]]


class TurnStream:
    """One turn of an agent, from `agents.start` or `agents.follow`. Enter it with `async with`.

    `async for` yields its text, and raises as `agents.ask` does unless the turn completes. `wait` returns the
    outcome instead. Leaving the block does not cancel the turn.
    """

    def __init__(
        self, track: Callable[[Callable[[], None]], Awaitable[Tracker]], decide: Decide | None
    ) -> None:
        self._track = track
        self._decide = decide
        self._opened: Tracker | None = None
        self._is_entered = False
        self._news = asyncio.Event()
        self._question: m.PermissionRequest | None = None
        self._deciders: set[asyncio.Task[None]] = set()
        self._text: list[str] = []

    @property
    def state(self) -> TurnState:
        """The turn's identity, and where it stands now."""
        return self._tracker.state

    @property
    def agent(self) -> m.AgentSnapshot:
        """The agent, as it was when the turn's state was last checked."""
        return self._tracker.agent

    async def wait(self, timeout: float | None = None) -> TurnState:
        """Returns the state once the turn is over, or needs a permission and there is no `decide`.

        After `timeout` seconds it returns the state as it is, which is then usually `running`.
        """
        tracker = self._tracker
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while not self._has_stopped():
                    await self._next_news()
        if tracker.error:
            raise tracker.error
        return tracker.state

    async def result(self, timeout: float | None = None) -> RunResult:
        """Waits as `wait` does, and returns the state together with the turn's whole text and its usage."""
        state = await self.wait(timeout)
        self._take_text()
        text = "".join(self._text)
        return RunResult(state, text, self._tracker.usage, text[self._tracker.last_message_start :])

    async def __aenter__(self) -> Self:
        if self._is_entered:
            raise RuntimeError("a stream can be entered once")
        self._is_entered = True
        tracker = self._opened = await self._track(self._changed)
        try:
            while not (tracker.is_under_way or tracker.is_closed):
                await self._next_news()
            if tracker.error:
                raise tracker.error
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        self._tracker.close()
        await asyncio.gather(*self._deciders, return_exceptions=True)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> str:
        tracker = self._tracker
        while not (text := self._take_text()):
            if self._has_stopped():
                if tracker.error:
                    raise tracker.error
                tracker.state.raise_for_status()
                if not tracker.state.is_over:
                    raise RuntimeError("the stream was closed before its turn ended")
                raise StopAsyncIteration
            await self._next_news()
        return text

    @property
    def _tracker(self) -> Tracker:
        if self._opened is None:
            raise RuntimeError("enter the stream with `async with` first")
        return self._opened

    def _take_text(self) -> str:
        if text := self._tracker.take_text():
            self._text.append(text)
        return text

    def _has_stopped(self) -> bool:
        return self._tracker.is_closed or (self._decide is None and self._tracker.question is not None)

    async def _next_news(self) -> None:
        self._news.clear()
        await self._news.wait()

    def _changed(self) -> None:
        """Wakes the reader, and keeps `decide` running for the tracker's question and for no other."""
        self._news.set()
        if self._opened is None or self._decide is None or self._opened.question == self._question:
            return
        self._question = self._opened.question
        for task in self._deciders:
            task.cancel()
        if self._question:
            task = asyncio.create_task(self._run_decide(self._decide, self._question))
            self._deciders.add(task)
            task.add_done_callback(self._deciders.discard)

    async def _run_decide(self, decide: Decide, request: m.PermissionRequest) -> None:
        try:
            decision = await decide(request)
        except Exception as error:
            self._tracker.close(error)
        except asyncio.CancelledError:
            if self._question is request:  # Nobody here cancelled it, so no decision will ever come.
                self._tracker.close(RuntimeError("`decide` was cancelled while its request was pending"))
            raise
        else:
            self._tracker.decide(request, decision)
