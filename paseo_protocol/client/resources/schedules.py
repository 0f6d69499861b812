"""Creates and manages prompts that a daemon runs at set times, as `client.schedules`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import TypeAlias

from paseo_protocol import messages as m
from paseo_protocol.base import ABSENT, Absent
from paseo_protocol.client.core.creation import provider_and_model
from paseo_protocol.client.core.errors import RequestFailed
from paseo_protocol.client.resources.common import Resource, StrPath, on_daemon, present
from paseo_protocol.wire.timestamps import timestamp

When: TypeAlias = "str | timedelta | m.CronCadence | m.IntervalCadence"
"""A cron expression in UTC, the time between two runs, or a model, which can name a time zone."""


class Schedules(Resource):
    """Manages schedules. Each run sends the prompt to a new agent, or to one that exists."""

    async def list(self) -> Sequence[m.ScheduleSummary]:
        """Returns the schedules, without their runs."""
        return (await self._client.request(m.ScheduleList(), resend=True)).payload.schedules

    async def get(self, schedule_id: str) -> m.Schedule:
        """Returns a schedule, with its `runs`."""
        request = m.ScheduleInspect(schedule_id=schedule_id)
        reply = await self._client.request(request, resend=True)
        return present(reply.payload.schedule, request.type, "schedule")

    async def create(
        self,
        prompt: str,
        when: When,
        *,
        provider: str | None = None,
        cwd: StrPath | None = None,
        mode: str | None = None,
        thinking: str | None = None,
        agent_id: str | None = None,
        name: str | None = None,
        max_runs: int | None = None,
        expires_at: datetime | None = None,
        run_now: bool = False,
    ) -> m.ScheduleSummary:
        """Creates a schedule. `when` is a cron expression, a `timedelta` or a cadence.

        Each run starts an agent of `provider`, which may be `"provider/model"`, in `cwd`. With `agent_id` in
        their place, each run prompts that agent.
        """
        target: m.ScheduleCreateTarget
        if agent_id is None and provider is not None and cwd is not None:
            provider, model = provider_and_model(provider, None)
            config = m.ScheduledAgentConfig(
                provider=provider,
                cwd=on_daemon(cwd),
                model=model,
                mode_id=mode,
                thinking_option_id=thinking,
            )
            target = m.NewAgentScheduleTarget(type="new-agent", config=config)
        elif agent_id is not None and (provider, cwd, mode, thinking) == (None, None, None, None):
            # A daemon would take any id, and fail at each run.
            agent = await self._client.agents.get(agent_id)
            target = m.AgentScheduleTarget(type="agent", agent_id=agent.id)
        else:
            raise ValueError("give `provider` and `cwd` for new agents, or else `agent_id` without them")
        request = m.ScheduleCreate(
            prompt=prompt,
            cadence=_cadence(when),
            target=target,
            name=name,
            max_runs=max_runs,
            expires_at=None if expires_at is None else timestamp(expires_at),
            run_on_create=run_now,
        )
        return present((await self._client.request(request)).payload.schedule, request.type, "schedule")

    async def update(
        self,
        schedule_id: str,
        *,
        prompt: str | None = None,
        when: When | None = None,
        agent: m.ScheduledAgentConfigPatch | None = None,
        name: str | Absent | None = ABSENT,
        max_runs: int | Absent | None = ABSENT,
        expires_at: datetime | Absent | None = ABSENT,
    ) -> m.Schedule:
        """Changes what is given, and returns the schedule. None clears `name`, `max_runs` or `expires_at`.

        `agent` changes the settings of the agents that the schedule starts.
        """
        # COMPAT(scheduleFields): added in v0.1.104, remove after 2027-06-25 once daemon floor >= v0.1.104.
        if agent and (newer := {"thinkingOptionId", "archiveOnFinish", "isolation"} & {*agent.model_dump()}):
            await self._require("0.1.104", f"changing a schedule's {min(newer)}")
        request = m.ScheduleUpdate(
            schedule_id=schedule_id,
            prompt=prompt,
            cadence=None if when is None else _cadence(when),
            new_agent_config=agent,
            name=name,
            max_runs=max_runs,
            expires_at=timestamp(expires_at) if isinstance(expires_at, datetime) else expires_at,
        )
        return present((await self._client.request(request)).payload.schedule, request.type, "schedule")

    async def pause(self, schedule_id: str) -> m.ScheduleSummary:
        """Stops a schedule from running until it is resumed."""
        request = m.SchedulePause(schedule_id=schedule_id)
        return present((await self._client.request(request)).payload.schedule, request.type, "schedule")

    async def resume(self, schedule_id: str) -> m.ScheduleSummary:
        """Lets a paused schedule run again."""
        request = m.ScheduleResume(schedule_id=schedule_id)
        return present((await self._client.request(request)).payload.schedule, request.type, "schedule")

    async def run_once(self, schedule_id: str, *, timeout: float = math.inf) -> m.ScheduleRun:
        """Runs a schedule now, waits for the run to end, and returns it. Its planned runs do not move.

        A run that does not succeed raises `RequestFailed` with the code `run_failed`, and the run as `reply`.
        """
        request = m.ScheduleRunOnce(schedule_id=schedule_id)
        reply = await self._client.request(request, timeout=timeout)
        runs = present(reply.payload.schedule, request.type, "schedule").runs
        run = present(runs[-1] if runs else None, request.type, "run")
        if run.status != "succeeded":
            raise RequestFailed(request.type, run.error or f"its status is {run.status}", "run_failed", run)
        return run

    async def delete(self, schedule_id: str) -> None:
        """Deletes a schedule and the record of its runs."""
        await self.get(schedule_id)
        await self._client.request(m.ScheduleDelete(schedule_id=schedule_id), resend=True)


def _cadence(when: When) -> m.ScheduleCadence:
    if isinstance(when, str):
        return m.CronCadence(type="cron", expression=when)
    if isinstance(when, timedelta):
        return m.IntervalCadence(type="every", every_ms=when // timedelta(milliseconds=1))
    return when
