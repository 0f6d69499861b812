"""An agent's settings are changed, and agents are brought back, imported and given files and answers."""

import pytest
from client_support import connected, sent
from turn_support import Scene, old_and_new

from paseo_protocol import messages as m
from paseo_protocol.client import Plan, Questions, RequestFailed


@old_and_new
async def test_settings_are_changed_even_if_the_daemon_has_not_loaded_the_agent(release):
    async with connected(release) as (daemon, client):
        agent = await client.agents.create("claude", "/work", labels={"a": "1"})
        mode = agent.available_modes[-1].id
        daemon.restart()
        agent = await client.agents.update(
            agent.id[:8], title=" New ", labels={"b": "2"}, model="x", mode=mode
        )
        assert (agent.title, agent.labels) == ("New", {"a": "1", "b": "2"})
        assert (agent.model, agent.current_mode_id) == ("x", mode)
        await client.agents.update(agent.id, model=None)
        assert [each.model_id for each in sent(daemon, m.SetAgentModelRequest)] == ["x", None]


async def test_nothing_is_changed_beside_a_mode_that_the_agent_lacks():
    async with connected() as (daemon, client):
        agent = await client.agents.create("claude", "/work")
        with pytest.raises(RequestFailed, match="has no mode 'turbo', only "):
            await client.agents.update(agent.id, title="New", mode="turbo")
        assert not sent(daemon, m.UpdateAgentRequest)


@old_and_new
async def test_unarchiving_brings_an_agent_back_and_leaves_a_running_one_alone(release):
    async with connected(release) as (daemon, client):
        scene = Scene(daemon, client)
        await client.agents.archive(scene.agent.id)
        with pytest.raises(RequestFailed, match="unarchive it first"):
            await client.agents.update(scene.agent.id, model="x")
        assert not (await client.agents.unarchive(scene.agent.id)).archived_at
        asking = await scene.begun()
        await client.agents.unarchive(scene.agent.id)
        scene.go_on.set()
        assert await asking == ("one done", "completed")


@old_and_new
async def test_a_session_is_imported_with_its_history(release):
    async with connected(release) as (daemon, client):
        daemon.add_provider_session("Hello", "Hi")
        [session] = await client.agents.importable_sessions()
        agent = await client.agents.import_session(
            session.provider_id, session.provider_handle_id, session.cwd
        )
        async with client.timeline(agent.id) as timeline:
            assert [row.item.text for row in timeline.rows] == ["Hello", "Hi"]


async def test_a_child_in_a_worktree_can_be_detached():
    async with connected() as (_, client):
        parent = await client.agents.create("claude", "/work")
        child = await client.agents.create("claude", parent=parent.id, worktree="fix")
        assert (child.cwd.endswith("/fix"), child.workspace_id == parent.workspace_id) == (True, False)
        await client.agents.detach(child.id)
        assert not (await client.agents.get(child.id)).labels


async def test_a_path_among_the_attachments_is_uploaded(tmp_path):
    async def script(turn):
        turn.say(" ".join(f"{each.file_name}:{each.size}" for each in turn.attachments))

    (log := tmp_path / "ci.log").write_bytes(b"failed")
    async with connected() as (daemon, client):
        daemon.script = script
        answer = client.agents.ask(daemon.add_agent().id, "Why?", attachments=[log])
        assert [text async for text in answer] == ["ci.log:6"]


async def test_questions_and_plans_are_answered_through_decide():
    async def decide(request):
        if asked := Questions.of(request):
            return asked.answer([each.options[0].label if each.options else "So" for each in asked.questions])
        return Plan.of(request).approve()

    async with connected() as (daemon, client):
        agent_id = daemon.add_agent().id
        for prompt in ("emit synthetic questions", "emit a synthetic plan approval"):
            assert (await client.agents.run(agent_id, prompt, decide=decide)).status == "completed"
        answers, approval = (each.response for each in sent(daemon, m.AgentPermissionResponse))
        assert all(answers.updated_input["answers"].values())
        assert approval.selected_action_id == "implement"
