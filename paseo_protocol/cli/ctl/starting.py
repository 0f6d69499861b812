"""Implements `run`, which creates an agent and gives it its first prompt."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from paseo_protocol import messages as m
from paseo_protocol.cli.ctl import turns, values, workspaces
from paseo_protocol.cli.ctl.screen import Column, Result, notice, row_result
from paseo_protocol.cli.ctl.settings import CommandError
from paseo_protocol.cli.ctl.witness import Witness
from paseo_protocol.client import Client, Disconnected, InvalidOutput, RequestTimeout, RunResult, TurnState
from paseo_protocol.client.attaching import upload_files
from paseo_protocol.client.core.titles import checked_title
from paseo_protocol.client.reasking import until_it_fits

if TYPE_CHECKING:
    from paseo_protocol.cli.ctl.structured import OutputSchema

_COLUMNS = (
    Column("AGENT ID", "agentId", 12),
    Column("STATUS", "status", 10),
    Column("PROVIDER", "provider", 10),
    Column("CWD", "cwd", 30),
    Column("TITLE", "title"),
)


class Config(NamedTuple):
    """Holds the checked flags that configure the agent."""

    provider: str
    cwd: str
    model: str | None
    thinking: str | None
    mode: str | None
    title: str | None


class Job(NamedTuple):
    """Holds the checked arguments of `run`."""

    prompt: str
    config: Config
    place: workspaces.Place
    images: list[m.ImageAttachment]
    attachments: list[Path]
    system_prompt: str | None
    env: dict[str, str]
    labels: dict[str, str]
    waits: bool
    timeout: float | None
    schema: OutputSchema | None
    asked_folder: str | None
    """The folder in `--cwd`, if that flag was given."""
    names_workspace: bool
    """True if `--workspace` was given. It decides the folder, even beside `--cwd`."""


def config(
    provider: str | None,
    model: str | None,
    thinking: str | None,
    mode: str | None,
    title: str | None,
    cwd: str,
) -> Config:
    """Checks the flags that configure the agent.

    `provider` is a provider's name, or `NAME/MODEL`.
    """
    name, _, its_model = (provider or "").strip().partition("/")
    if not name:
        raise CommandError(
            "MISSING_PROVIDER", "name a provider, as in --provider claude or --provider codex/MODEL"
        )
    if model and its_model and model != its_model:
        raise CommandError(
            "CONFLICTING_MODEL_OPTIONS", f"--provider names {its_model} and --model {model}; keep one"
        )
    try:
        title = checked_title(title) if title else None
    except ValueError as error:
        raise CommandError("INVALID_OPTIONS", f"--title: {error}") from None
    return Config(name, cwd, model or its_model or None, thinking or None, mode or None, title)


async def run(paseo: Client, job: Job) -> Result:
    """Creates the agent in its workspace and, if the job says so, waits for its turn to end."""
    place, attachments = job.place, await upload_files(paseo, job.attachments)
    if job.asked_folder and not job.names_workspace:
        place = await workspaces.in_folder(paseo, place, job.asked_folder)
    caller = await paseo.agents.get(place.caller) if place.caller else None
    workspace = await workspaces.find_or_create(paseo, place)
    create = partial(
        paseo.agents.create,
        job.config.provider,
        (workspace.workspace_directory or job.config.cwd) if workspace else None,
        prompt=job.schema.prompt_for(job.prompt) if job.schema else job.prompt,
        images=job.images,
        attachments=attachments,
        output_schema=job.schema.document if job.schema else None,
        model=job.config.model,
        mode=job.config.mode,
        thinking=job.config.thinking,
        system_prompt=job.system_prompt,
        env=job.env,
        title=job.config.title,
        labels=job.labels,
        parent=caller.id if caller else None,
        workspace_id=workspace.id if workspace else None,
    )
    if job.waits:
        async with Witness(paseo) as witness:
            created = await _create(create, job)
            agent, state = await witness.first_turn(created.id, job.timeout)
        if job.schema:
            return await _structured_answer(paseo, state, job.schema, job.timeout)
        status, error = turns.status_of(state), turns.error_of(state)
    else:
        agent = await _create(create, job)
        status, error = "running" if agent.status == "running" else "created", None
    return result(agent, status)._replace(error=error)


def result(agent: m.AgentSnapshot, status: str) -> Result:
    """Describes a new agent, for `run` and `import`."""
    row = {
        "agentId": agent.id,
        "status": status,
        "provider": agent.provider,
        "cwd": agent.cwd,
        "title": agent.title,
    }
    return row_result(row, _COLUMNS)


async def _create(create: Callable[[], Awaitable[m.AgentSnapshot]], job: Job) -> m.AgentSnapshot:
    """Creates the agent, and says so if it does not run in the folder that was asked for."""
    try:
        agent = await create()
    except (RequestTimeout, Disconnected) as error:
        if not error.was_sent:
            raise
        cause = (
            "did not answer in time" if isinstance(error, RequestTimeout) else "was lost before it answered"
        )
        raise CommandError(
            "AGENT_CREATE_FAILED",
            f"the daemon {cause}, so the agent may exist, or appear later; "
            "look for it with `paseoctl ls` before you run this again",
        ) from None
    if (
        job.asked_folder
        and not job.place.is_worktree
        and not values.is_same_folder(agent.cwd, job.asked_folder)
    ):
        notice(f"The agent runs in {agent.cwd}, its workspace's folder, and not in {job.asked_folder}.")
    return agent


async def _structured_answer(
    paseo: Client, state: TurnState, schema: OutputSchema, timeout: float | None
) -> Result:
    """Returns the first turn's answer if it fits the schema, and else asks again while attempts remain."""
    agent_id = state.agent_id

    async def ask_again(prompt: str) -> RunResult:
        return await paseo.agents.run(agent_id, prompt, if_running="interrupt", timeout=timeout)

    # The first turn may have been heard only by the witness, which reads no text.
    answer = (await turns.standing(paseo, agent_id)).last_message if state.status == "completed" else None
    try:
        result = await until_it_fits(schema, RunResult(state, "", None, answer or ""), ask_again)
    except InvalidOutput as error:
        failure = str(error)
    else:
        if result.status == "completed":
            return Result(result.output, (), (), ())
        if interruption := turns.error_of(result.state):
            raise interruption
        problem = result.state.reason or f"its turn ended in the status {turns.status_of(result.state)}"
        failure = f"the agent gave no answer that fits: {problem}"
    raise CommandError("OUTPUT_SCHEMA_FAILED", f"{failure}; see `paseoctl logs {agent_id}`")
