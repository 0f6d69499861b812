"""Tells a host where the user is looking, and tells the user which agent needs them (T4.10)."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from functools import partial

from paseo_protocol import messages as m
from paseo_protocol.app import shapes
from paseo_protocol.app.connection import HostConnection
from paseo_protocol.app.context import Context, timestamp_at
from paseo_protocol.app.errors import EXPECTED
from paseo_protocol.app.lists import Lists
from paseo_protocol.app.panes import Panes
from paseo_protocol.app.shapes import read

PRESENT_FOR = 180
"""How many seconds after their last activity a daemon still counts a user as present."""
_NOTIFICATION_TEXTS = {
    "finished": "It has finished.",
    "error": "It has failed.",
    "permission": "It needs your answer.",
}


class Presence:
    """Sends one host's heartbeats, and handles its calls for attention."""

    def __init__(
        self, context: Context, host_id: str, connection: HostConnection, lists: Lists, panes: Panes
    ) -> None:
        self._context = context
        self._host_id = host_id
        self._connection = connection
        self._lists = lists
        self._panes = panes
        self._reported: object = None
        self._cleared: dict[str, m.AgentSnapshot] = {}
        connection.keep_job("heartbeats", self._send_heartbeats)
        connection.keep_job("attention", self._follow_attention)

    def update(self) -> None:
        """Reports a change of focus at once, and marks what the user is looking at as seen."""
        if self._connection.client.is_connected and self._situation != self._reported:
            self._send_heartbeat()
        for agent_id in self._watched if self._lists.is_current else ():
            agent = self._lists.agents.get(agent_id)
            is_unseen = read(agent, "requires_attention") and read(agent, "attention_reason") != "permission"
            if agent and is_unseen and self._cleared.get(agent_id) is not agent:
                self._cleared[agent_id] = agent
                self._connection.spawn(partial(self._clear, agent_id))

    @property
    def _is_present(self) -> bool:
        return self._context.clock() - self._context.active_at < PRESENT_FOR

    @property
    def _watched(self) -> list[str]:
        """The agents that the user is looking at."""
        is_looking = self._context.is_foreground and self._is_present
        return [ref.agent for ref in self._panes.shown if is_looking and ref.subagent is None]

    @property
    def _situation(self) -> object:
        return self._context.is_foreground, self._is_present, self._panes.focused

    def _send_heartbeat(self) -> None:
        context, focused, self._reported = self._context, self._panes.focused, self._situation
        heartbeat = m.ClientHeartbeat(
            device_type="mobile" if context.page.is_phone else "web",
            focused_agent_id=focused.key if focused else None,
            last_activity_at=timestamp_at(context.active_at),
            app_visible=context.is_foreground,
        )
        self._connection.client.post(heartbeat)

    async def _send_heartbeats(self) -> None:
        while True:
            self._send_heartbeat()
            slept_at = self._context.clock()
            await asyncio.sleep(self._context.timing.heartbeat)
            if self._context.clock() - slept_at > 2 * self._context.timing.heartbeat:
                self._connection.check_alive()  # The machine was asleep, of which a page is not always told.

    async def _clear(self, agent_id: str) -> None:
        with suppress(*EXPECTED):  # The mark then stays until the agent's next snapshot.
            await self._connection.client.request(m.ClearAgentAttention(agent_id=agent_id))

    async def _follow_attention(self) -> None:
        request = m.SessionEventsSetSubscriptionRequest(
            events=["agent_attention_required"], notifications=True
        )
        async with self._connection.client.subscribe(request) as events:
            async for event in events:
                if isinstance(event, m.AgentAttentionRequired):
                    self._notify(event.payload)

    def _notify(self, call: m.AgentAttentionRequiredPayload) -> None:
        # A daemon sends an absent user a push notification, which a page cannot receive.
        if (call.should_notify or not self._is_present) and call.agent_id not in self._watched:
            title = shapes.title(self._lists.agents.get(call.agent_id))
            body = read(
                call.notification, "body", _NOTIFICATION_TEXTS.get(call.reason, "It needs your attention.")
            )
            self._context.updates.add(
                "attention", host=self._host_id, agent=call.agent_id, title=title, body=body
            )
