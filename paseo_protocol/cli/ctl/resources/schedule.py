"""Declares and implements `schedule`."""

from __future__ import annotations

import os
from typing import Annotated

from typer import Argument, Context, Option, Typer

from paseo_protocol import messages as m
from paseo_protocol.base import ABSENT
from paseo_protocol.cli.ctl import values
from paseo_protocol.cli.ctl.options import Command
from paseo_protocol.cli.ctl.resources import cadences
from paseo_protocol.cli.ctl.resources.common import facts_result, rows_of
from paseo_protocol.cli.ctl.running import run_and_show
from paseo_protocol.cli.ctl.screen import Column, Result, list_result, row_result
from paseo_protocol.cli.ctl.settings import CommandError
from paseo_protocol.client import Client, RequestFailed

app = Typer()
Schedule = Annotated[str, Argument(metavar="ID", help="A schedule's id, as `schedule ls` shows it.")]
Every = Annotated[str | None, Option(metavar="DURATION", help="Run at every full 5m, 1h, 1d, …")]
Cron = Annotated[str | None, Option(metavar="EXPRESSION", help="Run by five cron fields.")]
Timezone = Annotated[str | None, Option(metavar="ZONE", help="The zone of --cron. By default, UTC.")]
Name = Annotated[str | None, Option(help="What to call the schedule.")]
Provider = Annotated[str | None, Option(metavar="NAME[/MODEL]", help="The provider of each run's agent.")]
Mode = Annotated[str | None, Option(metavar="ID", help="One of the provider's modes.")]
Folder = Annotated[str | None, Option(metavar="PATH", help="The folder to work in, on the daemon's machine.")]
MaxRuns = Annotated[int | None, Option(min=1, help="Stop after this many runs.")]
ExpiresIn = Annotated[str | None, Option(metavar="DURATION", help="Stop after 2h, 7d, …")]
_ID, _STATUS = Column("ID", "id", 10), Column("STATUS", "status", 12)
_COLUMNS = (
    _ID,
    Column("NAME", "name", 20),
    Column("CADENCE", "cadence", 20),
    Column("TARGET", "target", 20),
    _STATUS,
    Column("NEXT RUN", "nextRunAt"),
)
_RUN_COLUMNS = (
    Column("RUN ID", "id", 14),
    _STATUS,
    Column("STARTED", "startedAt", 24),
    Column("AGENT", "agentId", 12),
    Column("OUTPUT", "output", 40),
    Column("ERROR", "error"),
)


@app.command(cls=Command)
def create(
    context: Context,
    prompt: Annotated[str, Argument(help="What the agent is to do at each run.")],
    every: Every = None,
    cron: Cron = None,
    timezone: Timezone = None,
    name: Name = None,
    provider: Provider = None,
    mode: Mode = None,
    thinking: Annotated[str | None, Option(metavar="ID", help="One of the model's thinking options.")] = None,
    cwd: Folder = None,
    target: Annotated[
        str, Option(metavar="ID|self", help="Prompt this agent at each run, in place of a new one.")
    ] = "new-agent",
    run_now: Annotated[bool, Option("--run-now", help="Also run it at once.")] = False,
    max_runs: MaxRuns = None,
    expires_in: ExpiresIn = None,
) -> None:
    """Make a schedule. It needs --every or --cron, and --provider or --target."""
    text, expires_at = values.prompt(prompt), cadences.expiry(expires_in)
    if (when := cadences.parse(every, cron, timezone)) is None:
        raise CommandError("INVALID_CADENCE", "say when it runs, with --every or --cron")
    agent_id = None
    if target != "new-agent":
        agent_id = _agent_id(target, any((provider, mode, thinking, cwd)))
    elif not (provider or "").partition("/")[0].strip():
        raise CommandError("MISSING_PROVIDER", "give --provider; `paseoctl provider ls` lists them")
    elif cwd is None and context.obj.host is not None:
        raise CommandError("MISSING_CWD", "with --host, give --cwd: a folder on the daemon's machine")
    folder = None if agent_id else values.absolute_folder(cwd)

    async def work(paseo: Client) -> Result:
        schedule = await paseo.schedules.create(
            text,
            when,
            provider=provider or None,
            cwd=folder,
            mode=mode or None,
            thinking=thinking or None,
            agent_id=agent_id,
            name=name or None,
            max_runs=max_runs,
            expires_at=expires_at,
            run_now=run_now,
        )
        return row_result(_row(schedule), _COLUMNS)

    run_and_show(context.obj, "SCHEDULE_CREATE_FAILED", work)


@app.command(cls=Command)
def ls(
    context: Context,
    everything: Annotated[bool, Option("--all", help="Those that prompt an existing agent too.")] = False,
) -> None:
    """List the schedules that start new agents."""

    async def work(paseo: Client) -> Result:
        schedules = await paseo.schedules.list()
        wanted = [
            each
            for each in schedules
            if everything or not isinstance(getattr(each, "target", None), m.AgentScheduleTarget)
        ]
        return list_result(rows_of(wanted, _row, _COLUMNS), _COLUMNS, "id")

    run_and_show(context.obj, "SCHEDULE_LIST_FAILED", work)


@app.command(cls=Command)
def inspect(context: Context, id: Schedule) -> None:
    """Describe a schedule."""

    async def work(paseo: Client) -> Result:
        return _details(await paseo.schedules.get(id))

    run_and_show(context.obj, "SCHEDULE_INSPECT_FAILED", work)


@app.command(cls=Command)
def logs(context: Context, id: Schedule) -> None:
    """List a schedule's runs, with the answer or the error of each."""

    async def work(paseo: Client) -> Result:
        rows = rows_of((await paseo.schedules.get(id)).runs, _run_row, _RUN_COLUMNS)
        return list_result(rows, _RUN_COLUMNS, "id")

    run_and_show(context.obj, "SCHEDULE_LOGS_FAILED", work)


@app.command(cls=Command)
def pause(context: Context, id: Schedule) -> None:
    """Stop a schedule from running until it is resumed."""

    async def work(paseo: Client) -> Result:
        return row_result(_row(await paseo.schedules.pause(id)), _COLUMNS)

    run_and_show(context.obj, "SCHEDULE_PAUSE_FAILED", work)


@app.command(cls=Command)
def resume(context: Context, id: Schedule) -> None:
    """Let a paused schedule run again."""

    async def work(paseo: Client) -> Result:
        return row_result(_row(await paseo.schedules.resume(id)), _COLUMNS)

    run_and_show(context.obj, "SCHEDULE_RESUME_FAILED", work)


@app.command(cls=Command)
def delete(context: Context, id: Schedule) -> None:
    """Delete a schedule and the record of its runs."""

    async def work(paseo: Client) -> Result:
        await paseo.schedules.delete(id)
        return row_result({"id": id, "status": "deleted"}, [_ID, _STATUS])

    run_and_show(context.obj, "SCHEDULE_DELETE_FAILED", work)


@app.command(cls=Command)
def run_once(context: Context, id: Schedule) -> None:
    """Run a schedule now, and wait for the run to end. Exits 1 if the run fails."""

    async def work(paseo: Client) -> Result:
        failure = None
        try:
            await paseo.schedules.run_once(id)
        except RequestFailed as error:
            if error.code != "run_failed":
                raise
            failure = CommandError("SCHEDULE_RUN_FAILED", f"the run failed: {error.reason}")
        return row_result(_row(await paseo.schedules.get(id)), _COLUMNS)._replace(error=failure)

    run_and_show(context.obj, "SCHEDULE_RUN_ONCE_FAILED", work, "Running the schedule")


@app.command(cls=Command)
def update(
    context: Context,
    id: Schedule,
    every: Every = None,
    cron: Cron = None,
    timezone: Timezone = None,
    name: Name = None,
    prompt: Annotated[str | None, Option(help="What the agent is to do at each run.")] = None,
    provider: Provider = None,
    model: Annotated[str | None, Option(metavar="ID", help="One of the provider's models.")] = None,
    mode: Mode = None,
    cwd: Folder = None,
    max_runs: MaxRuns = None,
    no_max_runs: Annotated[bool, Option("--no-max-runs", help="Take away the limit on runs.")] = False,
    expires_in: ExpiresIn = None,
    no_expires_in: Annotated[bool, Option("--no-expires-in", help="Take away the time limit.")] = False,
) -> None:
    """Change a schedule. An empty --name, --model or --mode clears it."""
    if (max_runs and no_max_runs) or (expires_in is not None and no_expires_in):
        raise CommandError("INVALID_OPTIONS", "a limit cannot be both set and taken away")
    text = None if prompt is None else values.prompt(prompt)
    when, agent = cadences.parse(every, cron, timezone), _agent_changes(provider, model, mode, cwd)
    expires_at = cadences.expiry(expires_in)
    if name is None and not any((text, when, agent, max_runs, no_max_runs, expires_at, no_expires_in)):
        raise CommandError("NO_UPDATES", "say what to change; see `paseoctl schedule update --help`")

    async def work(paseo: Client) -> Result:
        schedule = await paseo.schedules.update(
            id,
            prompt=text,
            when=when,
            agent=agent,
            name=ABSENT if name is None else name.strip() or None,
            max_runs=None if no_max_runs else max_runs or ABSENT,
            expires_at=None if no_expires_in else expires_at or ABSENT,
        )
        return _details(schedule)

    run_and_show(context.obj, "SCHEDULE_UPDATE_FAILED", work)


def _agent_id(target: str, has_agent_flags: bool) -> str:
    if has_agent_flags:
        raise CommandError("INVALID_TARGET", "--provider, --mode, --thinking and --cwd are for a new agent")
    agent_id = (os.environ.get("PASEO_AGENT_ID", "") if target == "self" else target).strip()
    if not agent_id:
        raise CommandError(
            "INVALID_TARGET", "--target needs an agent's id, or `self` with PASEO_AGENT_ID set"
        )
    return agent_id


def _agent_changes(
    provider: str | None, model: str | None, mode: str | None, cwd: str | None
) -> m.ScheduledAgentConfigPatch | None:
    if (provider, model, mode, cwd) == (None, None, None, None):
        return None
    if provider is not None:
        provider, _, named = provider.strip().partition("/")
        if not provider:
            raise CommandError("MISSING_PROVIDER", "--provider is empty; `paseoctl provider ls` lists them")
        if named and model not in (None, named):
            raise CommandError("CONFLICTING_MODEL_OPTIONS", "--provider and --model name different models")
        model = named or model
    return m.ScheduledAgentConfigPatch(
        provider=provider,
        model=ABSENT if model is None else model.strip() or None,
        mode_id=ABSENT if mode is None else mode.strip() or None,
        cwd=None if cwd is None else values.absolute_folder(cwd),
    )


def _row(schedule: m.Schedule | m.ScheduleSummary) -> dict[str, str | None]:
    return {
        "id": schedule.id,
        "name": schedule.name,
        "cadence": cadences.describe(schedule.cadence),
        "target": _target(schedule.target),
        "status": schedule.status,
        "nextRunAt": schedule.next_run_at,
        "lastRunAt": schedule.last_run_at,
    }


def _run_row(run: m.ScheduleRun) -> dict[str, str | None]:
    return {
        "id": run.id,
        "status": run.status,
        "startedAt": run.started_at,
        "agentId": run.agent_id and values.short_id(run.agent_id),
        "output": run.output,
        "error": run.error,
    }


def _target(target: m.ScheduleTarget) -> str:
    if isinstance(target, m.NewAgentScheduleTarget):
        return "new-agent:" + "/".join(filter(None, (target.config.provider, target.config.model)))
    return (
        f"agent:{values.short_id(target.agent_id)}"
        if isinstance(target, m.AgentScheduleTarget)
        else "unknown"
    )


def _details(schedule: m.Schedule) -> Result:
    data = schedule.model_dump()
    shown = data | _row(schedule) | {"runCount": len(schedule.runs)}
    facts = {key[0].upper() + key[1:]: "null" if value is None else value for key, value in shown.items()}
    del facts["Runs"]
    return facts_result(data, facts, schedule.id)
