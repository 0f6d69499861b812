"""What an agent is created with and changed to, the steps of scripts, imports, providers and settings."""

import asyncio
from typing import Literal

import pytest
from pydantic import BaseModel, Field, PositiveInt

from paseo_protocol.client import Client

pytestmark = pytest.mark.paseo_daemon("0.1.102", "latest")
CONFIG = {"provider": "claude", "cwd": "/work"}


def test_a_script_sees_what_came_with_the_prompt(paseo_daemon, join):
    async def script(turn):
        creation = turn.agent.creation
        seen = creation.config.system_prompt, creation.env, turn.output_schema, turn.images[0].data
        turn.say(repr((*seen, turn.attachments[0].text)))

    paseo_daemon.script, app = script, join()
    id = app.ask(
        "create_agent_request",
        config={**CONFIG, "systemPrompt": "Be brief."},
        initialPrompt="hi",
        env={"A": "1"},
        outputSchema={"type": "string"},
        images=[{"data": "aGk=", "mimeType": "image/png"}],
        attachments=[{"type": "text", "mimeType": "text/plain", "text": "note"}],
    )["agentId"]
    said = app.ask("wait_for_finish_request", agentId=id)["lastMessage"]
    assert said == repr(("Be brief.", {"A": "1"}, {"type": "string"}, "aGk=", "note"))


def test_a_script_gets_answers_and_the_verdict_on_its_plan(paseo_daemon, join):
    async def script(turn):
        turn.say(repr((await turn.ask_questions({"Which?": ["A", "B"]}), await turn.propose_plan("1. Go."))))

    paseo_daemon.script, app, agent = script, join(), paseo_daemon.add_agent()
    waited = app.run(agent)
    answered = {"behavior": "allow", "updatedInput": {"answers": {"Which?": "B"}}}
    for kind, response in (("question", answered), ("plan", {"behavior": "deny"})):
        (pending,) = waited["final"]["pendingPermissions"]
        assert pending["kind"] == kind
        app.send("agent_permission_response", agentId=agent.id, requestId=pending["id"], response=response)
        waited = app.ask("wait_for_finish_request", agentId=agent.id)
    assert waited["lastMessage"] == "({'Which?': 'B'}, False)"


def test_an_agent_that_archives_itself_takes_its_worktree_along(paseo_daemon, join):
    app, target = join(), {"mode": "branch-off", "newBranch": "b"}
    made = app.ask(
        "create_agent_request", config=CONFIG, initialPrompt="hi", worktree=target, autoArchive=True
    )
    app.ask("wait_for_finish_request", agentId=made["agentId"])
    assert app.ask("paseo_worktree_list_request", cwd="/work")["worktrees"] == []
    assert paseo_daemon.agents[made["agentId"]].snapshot.archived_at


def test_settings_change_only_while_the_agent_is_not_archived(paseo_daemon, join):
    app, agent = join(), paseo_daemon.add_agent()
    app.ask("archive_agent_request", agentId=agent.id)
    assert not app.ask("set_agent_mode_request", agentId=agent.id, modeId="plan")["accepted"]
    app.ask("refresh_agent_request", agentId=agent.id)
    app.ask("set_agent_model_request", agentId=agent.id, modelId="m")
    app.ask("set_agent_thinking_request", agentId=agent.id, thinkingOptionId="high")
    now = agent.snapshot
    assert (now.current_mode_id, now.model, now.thinking_option_id) == (None, "m", "high")


def test_an_imported_session_has_its_history_and_is_no_longer_offered(paseo_daemon, join):
    app, id = join(), paseo_daemon.add_provider_session("Old prompt", "Old answer")
    assert app.ask("fetch_recent_provider_sessions_request", providers=["codex"])["entries"] == []
    (entry,) = app.ask("fetch_recent_provider_sessions_request")["entries"]
    assert entry["providerHandleId"] == id
    agent = app.ask("import_agent_request", providerId="claude", providerHandleId=id, cwd="/work")["agent"]
    assert (agent["title"], paseo_daemon.agents[agent["id"]].last_message) == ("Old prompt", "Old answer")
    assert app.ask("fetch_recent_provider_sessions_request")["entries"] == []


def test_models_are_listed_once_the_provider_has_loaded(paseo_daemon, join):
    app, ready = join(), paseo_daemon.providers
    paseo_daemon.load_providers(60)
    assert {entry["status"] for entry in app.ask("get_providers_snapshot_request")["entries"]} == {"loading"}
    app.send("list_provider_models_request", requestId="r", provider="claude")
    assert app.drain("list_provider_models_response") == []
    paseo_daemon.set_providers(ready)
    while (message := app.receive())["type"] != "list_provider_models_response":
        pass
    assert [model["id"] for model in message["payload"]["models"]] == ["stand-in"]
    paseo_daemon.load_providers(0.01)
    assert len(app.ask("list_provider_modes_request", provider="claude")["modes"]) == 2


def test_a_setting_disables_a_provider(join):
    app = join()
    app.ask("set_daemon_config_request", config={"providers": {"codex": {"enabled": False}}})
    app.ask("set_daemon_config_request", config={"providers": {"pi": {"enabled": True}}})
    assert list(app.ask("get_daemon_config_request")["config"]["providers"]) == ["codex", "pi"]
    assert app.ask("list_provider_modes_request", provider="codex")["error"] == "Provider codex is disabled"
    refused = app.ask("create_agent_request", config={**CONFIG, "provider": "codex"})
    assert refused["error"] == "Provider 'codex' is disabled"
    assert "claude" in [each["provider"] for each in app.ask("daemon.get_status.request")["providers"]]


def test_children_are_archived_with_their_parent_or_detached(paseo_daemon, join):
    parent = paseo_daemon.add_agent()
    labels = {"paseo.parent-agent-id": parent.id}
    near, far = (paseo_daemon.add_agent(cwd=cwd, labels=labels) for cwd in ("/work", "/elsewhere"))
    join().ask("archive_agent_request", agentId=parent.id)
    assert near.snapshot.archived_at
    is_old = paseo_daemon.release == "0.1.102"
    assert (bool(far.snapshot.archived_at), far.snapshot.labels) == (is_old, labels if is_old else {})


class Node(BaseModel):
    kind: Literal["leaf", "branch"]
    failure: str = Field(min_length=10)
    weights: list[PositiveInt] = Field(min_length=2)
    pair: tuple[bool, float]
    parent: "Node | None"


def test_the_default_script_gives_output_that_fits(paseo_daemon):
    async def main():
        async with Client(paseo_daemon.address) as client:
            return await client.agents.run(paseo_daemon.add_agent().id, "Go.", output=Node, attempts=1)

    assert asyncio.run(main()).output.weights == [1, 1]
