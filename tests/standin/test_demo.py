"""The demo has an agent in each state, and the stand-in serves subagents."""

import asyncio

import pytest

from paseo_protocol import messages as m
from paseo_protocol.client import Client, TurnFailed
from paseo_protocol.standin import StandIn
from paseo_protocol.standin.demo import acting, demo_daemon


@pytest.fixture(autouse=True)
def quick_speech(monkeypatch):
    monkeypatch.setattr(acting, "_SECONDS_PER_WORD", 0)


def test_the_demo_has_each_state_and_answers_prompts():
    async def scenario():
        async with demo_daemon() as daemon, Client(daemon.address) as client:
            agents = {agent.title.split()[0]: agent for agent in await client.agents.list()}
            assert {
                word: (each.status, [r.kind for r in each.pending_permissions])
                for word, each in agents.items()
            } == {
                "Fix": ("idle", []),
                "Explain": ("idle", []),
                "Add": ("running", []),
                "Index": ("running", ["tool"]),
                "Cache": ("running", ["question"]),
            }
            assert len(daemon.projects) == 2
            finished = daemon.agents[agents["Fix"].id]
            kinds = {getattr(row.item, "detail", row.item).type for row in finished.store.rows}
            assert kinds >= {
                "user_message",
                "reasoning",
                "todo",
                "edit",
                "shell",
                "sub_agent",
                "assistant_message",
            }
            assert "no model reads" in "".join(
                [text async for text in client.agents.ask(finished.id, "hello")]
            )
            with pytest.raises(TurnFailed, match="overloaded"):
                [text async for text in client.agents.ask(finished.id, "fail")]

    asyncio.run(scenario())


@pytest.mark.parametrize("release", ["0.5.0-beta.4", None])
def test_a_client_follows_a_subagent(release):
    async def scenario():
        async with StandIn(release) as daemon, Client(daemon.address) as client:
            agent = daemon.add_agent()
            subagent = agent.add_subagent("Search", "call-1")
            subagent.emit(m.AssistantMessageItem(text="Found "))
            async with client.timeline(agent.id, subagent.id) as timeline, asyncio.timeout(20):
                subagent.emit(m.AssistantMessageItem(text="two."))
                while [row.item.text for row in timeline.rows] != ["Found two."]:
                    await anext(timeline)
            subagent.finish()
            listed = await client.request(
                m.AgentProviderSubagentsListRequest(request_id="", parent_agent_id=agent.id)
            )
            assert [(each.tool_call_id, each.status) for each in listed.payload.subagents] == [
                ("call-1", "completed")
            ]

    asyncio.run(scenario())
