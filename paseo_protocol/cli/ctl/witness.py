"""Hears how a new agent's first turn ends, even if it ends before `run` has been told the agent's id.

A daemon announces the end of a turn once, and nobody can subscribe to an agent that does not exist yet. Nor
can the prompt wait until it does: only the request that creates an agent takes an output schema, and the
daemon derives titles from the prompt in it. So a second connection hears every agent's stream for the moment.
"""

from __future__ import annotations

import asyncio
import os
from collections import defaultdict
from contextlib import AsyncExitStack, suppress
from typing import Self

from paseo_protocol import messages as m
from paseo_protocol.client import Client, PaseoError, TurnState
from paseo_protocol.client.core import evidence
from paseo_protocol.client.streams import Observer
from paseo_protocol.wire import ProtocolError

_EVERY_STREAM = {"owned_subscriptions": False, "selective_agent_timeline": False}
_LAST_EVENTS = (m.TurnCompletedEvent, m.TurnFailedEvent, m.TurnCanceledEvent)
_REPLY_TIMEOUT = 15


class Witness:
    """Listens for the end of a new agent's first turn. Enter it before the agent is created.

    If its connection fails, the turn is judged without it.
    """

    def __init__(self, paseo: Client) -> None:
        self._paseo = paseo
        self._listener = Client(
            paseo.address,
            password=os.environ.get("PASEO_PASSWORD") or None,
            capabilities=_EVERY_STREAM,
            reconnect=None,
            timeout=_REPLY_TIMEOUT,
        )
        self._listening = AsyncExitStack()
        self._last_events: defaultdict[str, list[m.AgentStreamEvent]] = defaultdict(list)

    async def __aenter__(self) -> Self:
        with suppress(PaseoError, ProtocolError):
            await self._listening.enter_async_context(self._listener)
            frames = await self._listening.enter_async_context(self._listener.observe())
            # Closing the stream lets the reader finish what is queued, so it comes before the wait for it.
            self._listening.push_async_callback(asyncio.wait, [asyncio.create_task(self._read(frames))])
            self._listening.callback(frames.close)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._listening.aclose()

    async def first_turn(self, agent_id: str, timeout: float | None) -> tuple[m.AgentSnapshot, TurnState]:
        """Waits for the agent's first turn as `TurnStream.wait` does. Returns the agent and that state."""
        async with self._paseo.agents.follow(agent_id) as turn:
            agent = await self._stop_listening(agent_id)
            if agent and self._last_events[agent_id]:
                return agent, evidence.state_after(self._last_events[agent_id], agent)
            state = await turn.wait(timeout)
            return turn.agent, state

    async def _read(self, frames: Observer) -> None:
        with suppress(PaseoError, ProtocolError):
            async for frame in frames:
                if isinstance(frame, m.AgentStream) and isinstance(frame.payload.event, _LAST_EVENTS):
                    self._last_events[frame.payload.agent_id].append(frame.payload.event)

    async def _stop_listening(self, agent_id: str) -> m.AgentSnapshot | None:
        """Returns a snapshot that comes after every event heard, or None if the connection has failed."""
        async with self._listening:
            with suppress(PaseoError, ProtocolError):
                return await self._listener.agents.get(agent_id)
        return None
