"""Handlers that create, inspect, change, run and delete schedules. Every failure is an `rpc_error`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import uuid4

from paseo_protocol import messages as m
from paseo_protocol.base import ABSENT, Model
from paseo_protocol.standin.dispatch import Handler
from paseo_protocol.standin.errors import RequestError
from paseo_protocol.standin.runner import now
from paseo_protocol.standin.schedules import next_run
from paseo_protocol.standin.sockets import Socket
from paseo_protocol.standin.titles import trim


@contextmanager
def _with_schedule_error_code() -> Iterator[None]:
    try:
        yield
    except RequestError as error:
        raise RequestError(str(error), "schedule_request_failed") from None


def _summary(schedule: m.Schedule) -> m.ScheduleSummary:
    return m.ScheduleSummary(**{name: value for name, value in vars(schedule).items() if name != "runs"})


def _summary_result(request: Any, schedule: m.Schedule) -> m.ScheduleSummaryResult:
    return m.ScheduleSummaryResult(request_id=request.request_id, schedule=_summary(schedule), error=None)


def _detail_result(request: Any, schedule: m.Schedule) -> m.ScheduleDetailResult:
    return m.ScheduleDetailResult(request_id=request.request_id, schedule=schedule, error=None)


def _prompt(text: str) -> str:
    if not trim(text):
        raise RequestError("Schedule prompt is required")
    return trim(text)


@_with_schedule_error_code()
def create(request: m.ScheduleCreate, socket: Socket) -> Model:
    """Adds a schedule. By default, one with an interval is due at once, and a cron one is not."""
    target: Any = request.target
    if isinstance(target, m.SelfScheduleTarget):
        target = m.AgentScheduleTarget(agent_id=target.agent_id)
    has_interval, following = isinstance(request.cadence, m.IntervalCadence), next_run(request.cadence)
    # COMPAT(runOnCreate): added in v0.1.70, remove after 2027-06-26 once the schemas require the field.
    is_due = has_interval if request.run_on_create is None else request.run_on_create
    schedule = m.Schedule(
        id=uuid4().hex[:8],
        name=trim(request.name or "") or None,
        prompt=_prompt(request.prompt),
        cadence=request.cadence,
        target=target,
        status="active",
        created_at=now(),
        updated_at=now(),
        next_run_at=now() if is_due else following,
        last_run_at=None,
        paused_at=None,
        expires_at=request.expires_at,
        max_runs=request.max_runs,
        runs=[],
    )
    return m.ScheduleCreateResponse(payload=_summary_result(request, socket.daemon.schedules.put(schedule)))


def list_schedules(request: m.ScheduleList, socket: Socket) -> Model:
    """Lists the schedules, without their runs."""
    schedules = [_summary(schedule) for schedule in socket.daemon.schedules.all.values()]
    payload = m.ScheduleListResponsePayload(request_id=request.request_id, schedules=schedules, error=None)
    return m.ScheduleListResponse(payload=payload)


@_with_schedule_error_code()
def inspect(request: m.ScheduleInspect, socket: Socket) -> Model:
    """Returns a schedule with its runs."""
    return m.ScheduleInspectResponse(
        payload=_detail_result(request, socket.daemon.schedules.get(request.schedule_id))
    )


@_with_schedule_error_code()
def logs(request: m.ScheduleLogs, socket: Socket) -> Model:
    """Returns a schedule's runs."""
    runs = socket.daemon.schedules.get(request.schedule_id).runs
    payload = m.ScheduleLogsResponsePayload(request_id=request.request_id, runs=runs, error=None)
    return m.ScheduleLogsResponse(payload=payload)


@_with_schedule_error_code()
def update(request: m.ScheduleUpdate, socket: Socket) -> Model:
    """Changes the fields of a schedule that the request gives."""
    schedule = socket.daemon.schedules.get(request.schedule_id)
    given = {name: getattr(request, name) for name in ("name", "max_runs", "expires_at")}
    fields = {name: value for name, value in given.items() if value is not ABSENT}
    if request.prompt:
        fields["prompt"] = _prompt(request.prompt)
    if request.cadence:
        following = next_run(request.cadence)
        fields.update(cadence=request.cadence, next_run_at=following if schedule.status == "active" else None)
    if request.new_agent_config:
        if not isinstance(schedule.target, m.NewAgentScheduleTarget):
            raise RequestError("new-agent config updates are only valid for new-agent target schedules")
        merged = schedule.target.config.model_dump() | request.new_agent_config.model_dump()
        kept = {key: value for key, value in merged.items() if value is not None}
        fields["target"] = m.NewAgentScheduleTarget(config=m.ScheduledAgentConfig.model_validate(kept))
    changed = socket.daemon.schedules.change(schedule.id, **fields)
    return m.ScheduleUpdateResponse(payload=_detail_result(request, changed))


@_with_schedule_error_code()
def pause(request: m.SchedulePause, socket: Socket) -> Model:
    """Pauses a schedule, unless it is paused already."""
    schedules = socket.daemon.schedules
    if (schedule := schedules.unfinished(request.schedule_id)).status == "active":
        schedule = schedules.change(schedule.id, status="paused", paused_at=now(), next_run_at=None)
    return m.SchedulePauseResponse(payload=_summary_result(request, schedule))


@_with_schedule_error_code()
def resume(request: m.ScheduleResume, socket: Socket) -> Model:
    """Lets a paused schedule run again, from its next due time."""
    schedules = socket.daemon.schedules
    if (schedule := schedules.unfinished(request.schedule_id)).status == "paused":
        schedule = schedules.change(
            schedule.id, status="active", paused_at=None, next_run_at=next_run(schedule.cadence)
        )
    return m.ScheduleResumeResponse(payload=_summary_result(request, schedule))


async def run_once(request: m.ScheduleRunOnce, socket: Socket) -> Model:
    """Runs a schedule now, and replies when the run has ended."""
    schedules = socket.daemon.schedules
    with _with_schedule_error_code():
        await schedules.run(request.schedule_id)
        return m.ScheduleRunOnceResponse(payload=_detail_result(request, schedules.get(request.schedule_id)))


def delete(request: m.ScheduleDelete, socket: Socket) -> Model:
    """Deletes a schedule. A daemon reports success for an id that it does not know, too."""
    socket.daemon.schedules.delete(request.schedule_id)
    payload = m.ScheduleDeleteResponsePayload(
        request_id=request.request_id, schedule_id=request.schedule_id, error=None
    )
    return m.ScheduleDeleteResponse(payload=payload)


HANDLERS: dict[type, Handler] = {
    m.ScheduleCreate: create,
    m.ScheduleList: list_schedules,
    m.ScheduleInspect: inspect,
    m.ScheduleLogs: logs,
    m.ScheduleUpdate: update,
    m.SchedulePause: pause,
    m.ScheduleResume: resume,
    m.ScheduleRunOnce: run_once,
    m.ScheduleDelete: delete,
}
