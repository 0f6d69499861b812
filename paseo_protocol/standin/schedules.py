"""Keeps the stand-in's schedules, and runs each one when it is due by the real clock."""

from __future__ import annotations

import asyncio
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from paseo_protocol import messages as m
from paseo_protocol.standin import cron
from paseo_protocol.standin.agents import Agent
from paseo_protocol.standin.errors import RequestError
from paseo_protocol.standin.launching import archive_one_off_agent, start_agent, turn_end
from paseo_protocol.standin.runner import now
from paseo_protocol.wire.timestamps import timestamp

if TYPE_CHECKING:
    from paseo_protocol.standin.daemon import StandIn

_COMPLETED: dict[str, Any] = {"status": "completed", "next_run_at": None, "paused_at": None}


def next_run(cadence: m.ScheduleCadence) -> str:
    """Returns when a schedule with this cadence is due next. Raises `RequestError` if it is invalid."""
    if isinstance(cadence, m.CronCadence):
        return timestamp(cron.next_time(cadence.expression, cadence.timezone, datetime.now(UTC)))
    assert isinstance(cadence, m.IntervalCadence)
    try:
        return timestamp(datetime.now(UTC) + timedelta(milliseconds=cadence.every_ms))
    except OverflowError:
        raise RequestError("Invalid time value") from None


class Schedules:
    """The schedules by their ids, and a timer for each active one."""

    def __init__(self, daemon: StandIn) -> None:
        self.all: dict[str, m.Schedule] = {}
        self._daemon = daemon
        self._timers: dict[str, asyncio.Task[None]] = {}

    def get(self, id: str) -> m.Schedule:
        """Returns a schedule, or raises `RequestError`."""
        if id not in self.all:
            raise RequestError(f"Schedule not found: {id}")
        return self.all[id]

    def unfinished(self, id: str) -> m.Schedule:
        """Returns a schedule that is active or paused, or raises `RequestError`."""
        if self.get(id).status == "completed":
            raise RequestError(f"Schedule {id} is already completed")
        return self.all[id]

    def put(self, schedule: m.Schedule) -> m.Schedule:
        """Adds or replaces a schedule, and sets its timer."""
        self._stop_timer(schedule.id)
        self.all[schedule.id] = schedule
        if schedule.next_run_at and not _is_running(schedule):
            self._timers[schedule.id] = self._daemon.runner.spawn(self._run_when_due(schedule))
        return schedule

    def change(self, id: str, **fields: Any) -> m.Schedule:
        """Changes fields of a schedule, and returns it."""
        return self.put(self.get(id).model_copy(update={**fields, "updated_at": now()}))

    def delete(self, id: str) -> None:
        """Removes a schedule, if there is one with this id."""
        self._stop_timer(id)
        self.all.pop(id, None)

    def recover(self) -> None:
        """Fails the runs that a restart has cut short, and sets the timers again."""
        lost = {"status": "failed", "ended_at": now(), "error": "Daemon restarted before the run completed"}
        for id, schedule in self.all.items():
            runs = [run.model_copy(update=lost) if run.status == "running" else run for run in schedule.runs]
            self.change(id, runs=runs)

    async def run(self, id: str, due_at: str | None = None) -> None:
        """Runs a schedule, and waits for the turn. Only a run that was due moves the schedule on."""
        schedule = self.unfinished(id)
        if _is_running(schedule):
            raise RequestError(f"Schedule {id} is already running")
        run = m.ScheduleRun(
            id=str(uuid4()),
            scheduled_for=due_at or now(),
            started_at=now(),
            ended_at=None,
            status="running",
            agent_id=None,
            output=None,
            error=None,
        )
        self.change(id, runs=[*schedule.runs, run])
        outcome = await self._outcome(schedule, run)
        if (latest := self.all.get(id)) is None:
            return
        runs = [*schedule.runs, run.model_copy(update={**outcome, "ended_at": now()})]
        fields: dict[str, Any] = {"runs": runs, "last_run_at": now()}
        if due_at and latest.max_runs and len(runs) >= latest.max_runs:
            fields |= _COMPLETED
        elif due_at and latest.status == "active":
            fields["next_run_at"] = next_run(latest.cadence)
        self.change(id, **fields)

    async def _run_when_due(self, schedule: m.Schedule) -> None:
        assert schedule.next_run_at is not None
        await asyncio.sleep(
            (datetime.fromisoformat(schedule.next_run_at) - datetime.now(UTC)).total_seconds()
        )
        del self._timers[schedule.id]  # From here on, a change of the schedule must not cancel this task.
        if schedule.expires_at and schedule.expires_at <= now():
            self.change(schedule.id, **_COMPLETED)
        else:
            await self.run(schedule.id, schedule.next_run_at)

    def _stop_timer(self, id: str) -> None:
        if timer := self._timers.pop(id, None):
            timer.cancel()

    async def _outcome(self, schedule: m.Schedule, run: m.ScheduleRun) -> dict[str, Any]:
        try:
            agent = self._prompted_agent(schedule, run)
        except RequestError as error:
            return {"status": "failed", "error": str(error)}
        await turn_end(agent)
        final = agent.snapshot
        outcome = {"status": "succeeded", "agent_id": agent.id, "output": agent.last_message}
        if final.status == "error":
            outcome |= {"status": "failed", "output": None, "error": final.last_error}
        if isinstance(schedule.target, m.NewAgentScheduleTarget):
            outcome["workspace_id"] = final.workspace_id
            if schedule.target.config.archive_on_finish is not False:
                archive_one_off_agent(agent, with_workspace=True)
        return outcome

    def _prompted_agent(self, schedule: m.Schedule, run: m.ScheduleRun) -> Agent:
        if isinstance(schedule.target, m.NewAgentScheduleTarget):
            config = schedule.target.config
            request = m.CreateAgentRequest(
                config=m.AgentSessionConfig(
                    provider=config.provider,
                    cwd=config.cwd,
                    model=config.model,
                    mode_id=config.mode_id,
                    thinking_option_id=config.thinking_option_id,
                    title=config.title,
                    system_prompt=config.system_prompt,
                ),
                initial_prompt=schedule.prompt,
                worktree_name=f"schedule-{run.id[:8]}" if config.isolation == "worktree" else None,
                labels={"paseo.schedule-id": schedule.id, "paseo.schedule-run": run.id},
            )
            return start_agent(self._daemon, request, None)
        assert isinstance(schedule.target, m.AgentScheduleTarget)
        id = schedule.target.agent_id
        if (agent := self._daemon.agents.get(id)) is None:
            raise RequestError(f"Agent {id} no longer exists")
        if agent.snapshot.archived_at:
            raise RequestError(f"Agent {id} is archived")
        if agent.turn:
            raise RequestError(f"Agent {id} already has an active run")
        agent.prompt(schedule.prompt)
        return agent


def _is_running(schedule: m.Schedule) -> bool:
    return bool(schedule.runs) and schedule.runs[-1].status == "running"
