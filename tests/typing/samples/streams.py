"""The items of the client's streams have real types."""

import asyncio
from typing import assert_type

from paseo_protocol import messages as m
from paseo_protocol.client import Client, TerminalItem, Timeline
from paseo_protocol.standin import StandIn
from paseo_protocol.timeline import Edit
from paseo_protocol.wire import TerminalOutputFrame


async def first_event(client: Client) -> str | None:
    async with client.events("agent_attention_required") as events:
        async for event in events:
            assert_type(event, m.DaemonMessage)
            if event.type == "agent_attention_required":
                return event.payload.agent_id
    return None


async def first_output(client: Client, terminal_id: str) -> bytes | None:
    async with client.terminal(terminal_id) as terminal:
        async for item in terminal:
            assert_type(item, TerminalItem)
            if isinstance(item, TerminalOutputFrame):
                return item.data
    return None


async def follow(client: Client) -> Timeline:
    async with client.timeline("a") as rows, client.timeline("a", events=True) as both:
        async for edit in rows:
            assert_type(edit, Edit)
        assert_type(next(rows.pending()), Edit)
        assert_type(await anext(both), Edit | m.AgentStreamPayload)
    return rows


async def titles(client: Client) -> list[str | None]:
    async with client.subscribe(m.FetchAgentsRequest()) as updates:
        async for update in updates:
            assert_type(update, m.DaemonMessage)
            if update.type == "fetch_agents_response":
                return [entry.agent.title for entry in update.payload.entries]
    return []


async def main() -> None:
    async with StandIn("0.11.1") as daemon, Client(daemon.address) as client:
        daemon.add_agent(title="Demo")
        assert await titles(client) == ["Demo"]
        assert_type(await client.request(m.FetchAgentsRequest()), m.FetchAgentsResponse)
        assert_type(await client.request(m.Ping()), m.Pong)


asyncio.run(main())
