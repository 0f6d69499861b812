"""Schedules. The error texts are those of real 0.1.102 and 0.5.0-beta.4 daemons."""

from datetime import datetime
from uuid import uuid4

import pytest

from paseo_protocol.standin import RequestError
from paseo_protocol.standin.cron import next_time

pytestmark = pytest.mark.paseo_daemon("0.1.102", "latest")
NEW_AGENT = {"type": "new-agent", "config": {"provider": "claude", "cwd": "/work", "model": "m"}}


def create(app, every=3_600_000, target=NEW_AGENT, prompt="hi", **fields):
    cadence = {"type": "every", "everyMs": every}
    return app.ask("schedule/create", prompt=prompt, cadence=cadence, target=target, **fields)["schedule"][
        "id"
    ]


def completed(app, id):
    for _ in range(5000):
        if (schedule := app.ask("schedule/inspect", scheduleId=id)["schedule"])["status"] == "completed":
            return schedule
    raise AssertionError(schedule)


def test_a_schedule_runs_by_the_clock_until_it_is_complete(paseo_daemon, join):
    app = join()
    id = create(app, every=1, maxRuns=2)
    assert [run["output"] for run in completed(app, id)["runs"]] == ["You said: hi\n"] * 2
    assert [bool(agent.snapshot.archived_at) for agent in paseo_daemon.agents.values()] == [True, True]
    refusal = app.ask("schedule/pause", scheduleId=id)
    assert (refusal["error"], refusal["code"]) == (
        f"Schedule {id} is already completed",
        "schedule_request_failed",
    )


def test_a_run_fails_with_its_turn_or_without_its_agent(join):
    app, gone = join(), {"type": "agent", "agentId": str(uuid4())}
    runs = [
        completed(app, create(app, maxRuns=1, **each))["runs"][0]
        for each in ({"prompt": "fail"}, {"target": gone})
    ]
    assert [(run["status"], run["error"]) for run in runs] == [
        ("failed", "The prompt asked for a failure"),
        ("failed", f"Agent {gone['agentId']} no longer exists"),
    ]


def test_a_run_by_hand_does_not_move_the_schedule_on(join):
    app = join()
    id = create(app, runOnCreate=False, maxRuns=1, name="n")
    before = app.ask("schedule/update", scheduleId=id, name=None, newAgentConfig={"model": None})["schedule"]
    assert (before["name"], before["maxRuns"], "model" in before["target"]["config"]) == (None, 1, False)
    after = app.ask("schedule/run-once", scheduleId=id)["schedule"]
    assert (after["status"], after["nextRunAt"], len(after["runs"])) == ("active", before["nextRunAt"], 1)


def test_a_restart_fails_the_run_and_the_schedule_goes_on(paseo_daemon, join):
    app = join()
    id = create(app, prompt="sleep 60", maxRuns=2)
    while not app.ask("schedule/logs", scheduleId=id)["runs"]:
        pass
    app.ask("schedule/update", scheduleId=id, prompt="hi")
    paseo_daemon.restart(killed=True)
    assert [run["status"] for run in completed(join(), id)["runs"]] == ["failed", "succeeded"]


@pytest.mark.parametrize(
    ("expression", "zone", "expected"),
    [
        ("* * * * *", None, "2026-03-06T10:31Z"),
        ("*/20 9-17 * * 1-5", None, "2026-03-06T10:40Z"),
        ("0 9 * * 0", "America/New_York", "2026-03-08T13:00Z"),
        ("15 0 1 1,7 *", "Asia/Kolkata", "2026-06-30T18:45Z"),
    ],
)
def test_cron_times(expression, zone, expected):
    start = datetime.fromisoformat("2026-03-06T10:30:00Z")
    assert next_time(expression, zone, start) == datetime.fromisoformat(expected)


@pytest.mark.parametrize(
    ("expression", "zone", "error"),
    [
        ("bad", None, "must have 5 fields"),
        ("61 * * * *", None, "Invalid cron minute value"),
        ("*/0 * * * *", None, "Invalid cron minute value"),
        ("0 0 * * *", "No/Where", "Invalid cron time zone: No/Where"),
        ("0 0 30 2 *", None, "Unable to compute"),
    ],
)
def test_bad_cron_expressions(expression, zone, error):
    with pytest.raises(RequestError, match=error):
        next_time(expression, zone, datetime.fromisoformat("2026-03-06T10:30:00Z"))
