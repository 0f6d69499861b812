"""`agents.create` sends each option, and never one that the daemon would silently ignore."""

import asyncio
from pathlib import Path

import pytest
from client_support import BROADCASTING, EXPLICIT, OWNED, SELECTIVE, connected, sent, until
from turn_support import old_and_new

from paseo_protocol import messages as m
from paseo_protocol.client import RequestFailed, Unsupported


async def test_each_option_reaches_the_daemon(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with connected() as (daemon, client):
        await client.agents.create(
            "claude/vendor/haiku",
            Path(),
            prompt="Go",
            system_prompt="Be brief",
            thinking="high",
            mcp_servers={"docs": m.StdioMcpServer(command="docs")},
            env={"A": "1"},
            labels={"team": "web"},
        )
        [request] = sent(daemon, m.CreateAgentRequest)
    assert request.config.model_dump() == {
        "provider": "claude",
        "model": "vendor/haiku",
        "cwd": str(Path.cwd()),
        "thinkingOptionId": "high",
        "systemPrompt": "Be brief",
        "mcpServers": {"docs": {"type": "stdio", "command": "docs"}},
    }
    assert (request.initial_prompt, request.env, request.labels) == ("Go", {"A": "1"}, {"team": "web"})


@old_and_new
async def test_a_workspace_is_reused_by_its_id_or_through_a_parent(release):
    async with connected(release) as (daemon, client):
        first = await client.agents.create("claude", "/work")
        second = await client.agents.create("claude", workspace_id=first.workspace_id)
        child = await client.agents.create("claude", parent=first.id[:8])
        assert {(each.cwd, each.workspace_id) for each in (second, child)} == {("/work", first.workspace_id)}
        elsewhere = await client.agents.create("claude", "/other", parent=first.id)
        assert (elsewhere.cwd, len(daemon.workspaces)) == ("/other", 2)
        assert child.labels == elsewhere.labels == {"paseo.parent-agent-id": first.id}


@pytest.mark.parametrize(
    ("provider", "options", "error"),
    [
        ("claude", {"cwd": None}, ValueError),
        ("claude/", {}, ValueError),
        ("claude/a", {"model": "b"}, ValueError),
        ("claude", {"prompt": " "}, ValueError),
        ("claude", {"attachments": [m.TextAttachment(text="lost")]}, ValueError),
        ("claude", {"worktree": "fix", "workspace_id": "w"}, ValueError),
        ("claude", {"cwd": None, "workspace_id": "nowhere"}, RequestFailed),
        ("claude", {"workspace_id": "nowhere"}, RequestFailed),
        ("claude", {"parent": "nobody"}, RequestFailed),
        ("claude", {"provider_options": {"sandbox": True}}, Unsupported),
        ("claude", {"tool_policy": m.ToolPolicy(preapproved=[])}, Unsupported),
    ],
)
async def test_what_cannot_be_honoured_creates_nothing(provider, options, error):
    async with connected(BROADCASTING) as (daemon, client):
        with pytest.raises(error):
            await client.agents.create(provider, **{"cwd": "/work"} | options)
        assert not sent(daemon, m.CreateAgentRequest)


async def test_a_key_that_the_daemon_ignores_gives_a_warning_at_the_call():
    async with connected(SELECTIVE) as (_, client):
        with pytest.warns(RuntimeWarning, match="ignores `idempotency_key`") as warned:
            await client.agents.create("claude", "/work", idempotency_key="k")
        assert warned[0].filename == __file__


async def test_a_key_with_a_first_prompt_makes_one_agent_or_none():
    async with connected(EXPLICIT) as (_, client):
        with pytest.raises(Unsupported, match="together with a first prompt"):
            await client.agents.create("claude", "/work", prompt="Go", idempotency_key="k")
    async with connected(OWNED) as (daemon, client):
        daemon.drop(m.AgentCreateResponse)
        cut = asyncio.create_task(client.agents.create("claude", "/work", prompt="Go", idempotency_key="k"))
        await until(lambda: daemon.agents)
        daemon.disconnect()
        again = await client.agents.create("claude", "/work", prompt="Go", idempotency_key="k")
        assert [(await cut).id] == [again.id] == [*daemon.agents]
