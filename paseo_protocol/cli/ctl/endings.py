"""Tells someone who follows an agent about each turn that does not complete."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from contextlib import suppress

from paseo_protocol import messages as m
from paseo_protocol.client import Client, PaseoError, TurnState


class Endings:
    """Reports each failed or cancelled turn: at once if the daemon announces it, or else once judged."""

    def __init__(self, paseo: Client, agent_id: str, report: Callable[[str], None]) -> None:
        self._paseo = paseo
        self._agent_id = agent_id
        self._report = report
        self._is_running = asyncio.Event()
        self._announced = 0

    def saw_running(self) -> None:
        """Notes that the agent has a turn to follow."""
        self._is_running.set()

    def announced(self, event: m.TurnCompletedEvent | m.TurnFailedEvent | m.TurnCanceledEvent) -> None:
        """Reports the last event of a turn, unless the turn completed."""
        self._announced += 1
        if isinstance(event, m.TurnFailedEvent):
            self._report(f"[Turn Failed] {event.error}")
        elif isinstance(event, m.TurnCanceledEvent):
            self._report(f"[Turn Cancelled] {event.reason}")

    async def run(self) -> None:
        """Follows one running turn after another, and reports those whose last event never came."""
        previous: TurnState | None = None
        while True:
            await self._is_running.wait()
            self._is_running.clear()
            announced = self._announced
            # The reader of the timeline also sees a lost daemon or a closed pipe, and handles it.
            with suppress(PaseoError, BrokenPipeError):
                async with self._paseo.agents.follow(self._agent_id, decide=_leave_to_others) as turn:
                    was_over = turn.state.is_over
                    state = await turn.wait()
                is_news = not was_over or (state.status == "lost" and state != previous)
                if is_news and state.status != "completed" and announced == self._announced:
                    self._report(f"[Turn {state.status.title()}] {state.reason}")
                previous = state


async def _leave_to_others(_: m.PermissionRequest) -> m.PermissionDecision:
    """Never decides, so that the turn is followed past a permission that someone else answers."""
    return await asyncio.Future[m.PermissionDecision]()
