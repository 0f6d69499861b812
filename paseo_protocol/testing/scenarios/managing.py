"""Scenarios in which the client creates, changes and schedules agents, and reads the daemon's own state."""

from __future__ import annotations

from collections.abc import Awaitable
from datetime import timedelta
from pathlib import PurePosixPath

from paseo_protocol import messages as m
from paseo_protocol.client import RequestFailed
from paseo_protocol.testing.scenarios.following import whole_history
from paseo_protocol.testing.scenarios.scenario import Observations, Scenario
from paseo_protocol.testing.scenarios.stage import Stage

_UPLOAD = bytes(range(256)) * 1025  # It takes two chunks.


async def refusal_of(request: Awaitable[object]) -> str | None:
    """Returns the code with which a request fails, `refused` if there is no code, or None if it succeeds."""
    try:
        await request
    except RequestFailed as error:
        return error.code or "refused"
    return None


async def daemon(stage: Stage) -> Observations:
    """The client reads the daemon's status and settings. Nothing of them is reported: they may be secret."""
    status, settings = await stage.client.status(), await stage.client.settings.get()
    return {
        "status_names_this_daemon": status.server_id == stage.client.daemon.info.server_id,
        "settings_are_the_same_for_all": settings == await stage.other.settings.get(),
    }


async def create(stage: Stage) -> Observations:
    """The client creates an agent with a first prompt and a parent, and then archives the parent."""
    assert stage.belongings is not None
    agents, prompt = stage.client.agents, stage.prompt("answer")
    parent = await agents.get(await stage.new_agent())
    child = await stage.belongings.create_with(stage.client, prompt=prompt, parent=parent.id)
    with stage.waiting_for("the end of the first turn"):
        await agents.wait(child.id)
    history = await whole_history(stage, child.id)
    await agents.archive(parent.id)
    return {
        "prompt_was_sent_once": [item.text for item in history if isinstance(item, m.UserMessageItem)]
        == [prompt],
        "has_answered": any(isinstance(item, m.AssistantMessageItem) for item in history),
        "names_its_parent": (child.labels or {}).get("paseo.parent-agent-id") == parent.id,
        "shares_the_workspace": child.workspace_id == parent.workspace_id,
        "is_archived_with_its_parent": bool((await agents.get(child.id)).archived_at),
    }


async def change(stage: Stage) -> Observations:
    """The client gives an idle agent the last mode and model on offer, then archives and restores it."""
    agents = stage.client.agents
    before = await agents.get(await stage.new_agent())
    with stage.waiting_for("the provider to be ready"):
        (provider,) = await stage.client.wait_for_providers(before.provider)
    mode = provider.modes[-1].id if provider.modes else before.current_mode_id
    model = provider.models[-1].id if provider.models else before.model
    title = f"{before.title} again"
    after = await agents.update(before.id, title=title, mode=mode, model=model)
    await agents.archive(before.id)
    refusal = await refusal_of(
        stage.other.request(m.SetAgentModelRequest(agent_id=before.id, model_id=model))
    )
    back = await agents.unarchive(before.id)
    return {
        "has_changed": (after.title, after.current_mode_id, after.model) == (title, mode, model),
        "is_back": not back.archived_at and back.title == title,
        "change_while_archived": refusal,
        "status_once_back": back.status,
    }


async def attachments(stage: Stage) -> Observations:
    """The client uploads a file, downloads it again, and attaches it to a prompt."""
    client, agent_id = stage.client, await stage.new_agent()
    file = await client.upload("a b?.bin", _UPLOAD)
    folder = str(PurePosixPath(file.path.replace("\\", "/")).parent)
    content = await client.download(folder, file.file_name)
    with stage.waiting_for("the end of the turn"):
        result = await client.agents.run(agent_id, stage.prompt("answer"), attachments=[file])
    return {"file_is_whole": content == _UPLOAD, "ending": result.status, "stored_name": file.file_name}


async def schedule(stage: Stage) -> Observations:
    """The client schedules a prompt for tomorrow, pauses and resumes that, runs it now, and deletes it."""
    assert stage.belongings is not None
    schedules, agent_id = stage.client.schedules, await stage.new_agent()
    stage.belongings.may_have_schedules = True
    made = await schedules.create(
        stage.prompt("answer"), timedelta(days=1), agent_id=agent_id, name=stage.belongings.mark, max_runs=1
    )
    paused, resumed = await schedules.pause(made.id), await schedules.resume(made.id)
    invalid = await refusal_of(schedules.update(made.id, when="61 * * * *"))
    with stage.waiting_for("the end of the run"):
        run = await schedules.run_once(made.id)
    after = await schedules.get(made.id)
    await schedules.delete(made.id)
    return {
        "statuses": [made.status, paused.status, resumed.status],
        "run_status": run.status,
        "run_has_the_answer": run.agent_id == agent_id and bool(run.output),
        "next_run_is_kept": after.next_run_at == resumed.next_run_at,
        "is_deleted": all(each.id != made.id for each in await schedules.list()),
        "invalid_cron": invalid,
    }


SCENARIOS = [
    Scenario("daemon", daemon, {"status_names_this_daemon": True, "settings_are_the_same_for_all": True}),
    Scenario(
        "create",
        create,
        dict.fromkeys(("prompt_was_sent_once", "has_answered", "names_its_parent"), True),
        ["answer"],
    ),
    Scenario("change", change, {"has_changed": True, "is_back": True}, ["answer"]),
    Scenario("attachments", attachments, {"file_is_whole": True, "ending": "completed"}, ["answer"]),
    Scenario(
        "schedule",
        schedule,
        {
            "statuses": ["active", "paused", "active"],
            "run_status": "succeeded",
            "run_has_the_answer": True,
            "next_run_is_kept": True,
            "is_deleted": True,
        },
        ["answer"],
    ),
]
