import json
import os
import re
import subprocess
import sys

import pytest
from client_support import raw

from paseo_protocol import messages as m
from paseo_protocol.cli.ctl.resources import cadences, health
from paseo_protocol.standin import StandIn

pytestmark = pytest.mark.parametrize("paseo_release", ["0.5.0-beta.4"])


def answer(daemon, kind, type, **payload):
    daemon.handle(
        kind, lambda request, socket: socket.send_raw(raw(type, requestId=request.request_id, **payload))
    )


def test_mistakes(run):
    mistakes = {
        "provider models nope": "PROVIDER_ERROR",
        "provider diagnostic nope": "PROVIDER_ERROR",
        "project delete nope": "PROJECT_DELETE_FAILED",
        "project rename p": "MISSING_NAME",
        "workspace rename w title --reset": "INVALID_OPTIONS",
        "workspace archive nope": "WORKSPACE_ARCHIVE_FAILED",
        "workspace create --isolation local --base main": "INVALID_OPTIONS",
        "worktree create --mode checkout-branch": "INVALID_OPTIONS",
        "worktree archive nope --cwd /repo": "WORKTREE_NOT_FOUND",
        "terminal kill nope": "TERMINAL_NOT_FOUND",
        "terminal ls --all --cwd /a": "INVALID_OPTIONS",
        "schedule delete nope": "SCHEDULE_DELETE_FAILED",
        "schedule update s": "NO_UPDATES",
        "schedule update s --max-runs 1 --no-max-runs": "INVALID_OPTIONS",
        "schedule update s --provider a/b --model c": "CONFLICTING_MODEL_OPTIONS",
        "schedule create hi --provider claude": "INVALID_CADENCE",
        "schedule create hi --every 1h": "MISSING_PROVIDER",
        "schedule create hi --every 1h --target self": "INVALID_TARGET",
        "schedule create hi --every 1h --timezone UTC": "INVALID_TIME_ZONE",
        "schedule create hi --every 1h --expires-in 9999999999d": "INVALID_DURATION",
        **{
            f"schedule create hi --every {time}": "UNREPRESENTABLE_CADENCE"
            for time in ("30s", "7m", "90m", "2d")
        },
    }
    assert {line: run.code(line) for line in mistakes} == mistakes


def test_status_describes_the_daemon_and_only_its_own_folder(run, paseo_daemon, tmp_path):
    (tmp_path / "paseo.pid").write_text(json.dumps({"pid": 7, "listen": paseo_daemon.address}))
    remote = run.json("status")
    assert (remote["connectedDaemon"], remote["localDaemon"], remote["home"]) == ("reachable", None, None)
    (tmp_path / "server-id").write_text(remote["serverId"] + "\n")
    local = run.json("status")
    assert (local["localDaemon"], local["home"], local["pid"]) == ("running", str(tmp_path), 7)


def test_status_prints_what_it_knows_when_it_cannot_ask(run, tmp_path, paseo_release):
    def state(host):
        return json.loads(run("status --json --host", host, status=1).out)["connectedDaemon"]

    assert state(str(tmp_path / "none.sock")) == "unreachable"
    with StandIn(paseo_release, password="secret") as locked:
        assert state(locked.address) == "auth_required"
        assert state(f"tcp://{locked.address}?password=wrong") == "auth_failed"


def test_a_local_daemon_that_does_not_answer(tmp_path, paseo_release):
    states = []
    for lock in ('{"pid": ', json.dumps({"pid": 2**31 - 1}), json.dumps({"pid": os.getpid()})):
        (tmp_path / "paseo.pid").write_text(lock)
        states.append(health._local_facts(tmp_path, answers=False)["localDaemon"])
    assert states == ["stopped", "stale_pid", "unresponsive"]


def test_providers_are_listed_once_loaded_and_without_hidden_models(run, paseo_daemon):
    models = [
        m.ProviderModel(provider="p", id=id, label=id, is_selectable=id == "new") for id in ("old", "new")
    ]
    paseo_daemon.set_providers([m.ProviderSnapshotEntry(provider="p", status="ready", models=models)])
    paseo_daemon.load_providers(0.2)
    assert [row["status"] for row in run.json("provider ls")] == ["available"]
    assert run("provider models P --thinking --no-headers").out.split() == ["new", "new", "none", "auto"]


def test_projects_workspaces_and_worktrees(run, paseo_daemon):
    paseo_daemon.add_folder("/repo", {"a": "a"})
    project = run.json("project create /repo")
    id = project.pop("projectId")
    assert project == {"name": "repo", "kind": "git", "path": "/repo"}
    assert run.json(f"project rename {id} Mine") == {"projectId": id, "name": "Mine"}
    made = run.json(
        f"workspace create --isolation worktree --project {id} --new-branch f/x --worktree-slug x"
    )
    assert (made["project"], made["name"], made["isolation"]) == ("Mine", "f/x", "worktree")
    assert run.json("workspace ls") == [made]
    assert run.json("worktree create --new-branch y --cwd /repo")["branchName"] == "y"
    assert run.json("worktree archive f/x --cwd /repo") == {
        "name": "x",
        "status": "archived",
        "removedAgents": [],
    }
    assert run("worktree ls -q --cwd /repo").out == "y\n"
    left = run("workspace ls -q").out.split()
    assert run.json(f"project delete {id}")["removedWorkspaceIds"] == left
    assert run.json("project ls") == []


def test_terminals(run):
    first, second = (run.json("terminal create --cwd /a --name twin")["id"] for _ in range(2))
    assert run.code("terminal kill twin") == run.code("terminal kill", "") == "TERMINAL_NOT_FOUND"
    assert run.json("terminal kill", first[:8]) == {"terminalId": first, "success": True}
    assert run.json("terminal ls --cwd /a") == [{"id": second, "name": "twin", "cwd": "/a"}]
    assert run("terminal send-keys twin -l", "echo ", "Enter").out == ""
    assert run.json("terminal send-keys twin Enter") == {"terminalId": second, "keysSent": 1}
    assert "Enter" in run("terminal capture twin").out.splitlines()


def test_the_daemons_text_cannot_control_the_terminal(run, paseo_daemon):
    id, text = run.json("terminal create --cwd /a")["id"], "\x1b[31mred\x1b]0;title\x07\x1b[2J"
    answer(
        paseo_daemon,
        m.CaptureTerminalRequest,
        "capture_terminal_response",
        terminalId=id,
        lines=[text],
        totalLines=1,
    )
    answer(
        paseo_daemon,
        m.ProviderDiagnosticRequest,
        "provider_diagnostic_response",
        provider="claude",
        diagnostic=text,
    )
    run("workspace create --isolation local --title", text)
    for line in (
        f"terminal capture {id}",
        "provider diagnostic claude",
        "workspace ls",
        "workspace ls -o yaml",
    ):
        printed = run(line).out
        assert "red" in printed
        assert "\x1b" not in printed
    assert run(f"terminal capture {id} --ansi").out == "\x1b[31mred\\u001b]0;title\\u0007\\u001b[2J\x1b[0m\n"


def test_schedules(run, paseo_daemon):
    made = run.json(
        "schedule create hi --every 1d --provider claude/haiku --name n --max-runs 9 --expires-in 1d"
    )
    id = made["id"]
    assert (made["cadence"], made["target"]) == ("cron:0 0 * * *", "new-agent:claude/haiku")
    other = run.json("schedule create hi --every 2h --target", paseo_daemon.add_agent().id[:8])
    assert (run.json("schedule ls"), run.json("schedule ls --all")) == ([made], [made, other])
    assert run.json("schedule pause", id)["status"] == "paused"
    assert run.json("schedule resume", id)["status"] == "active"
    assert run.json("schedule run-once", id)["lastRunAt"]
    changed = run.json(f"schedule update {id} --provider nope --no-max-runs --name", "")
    assert (changed["name"], changed["maxRuns"], bool(changed["expiresAt"])) == (None, None, True)
    assert run.code("schedule run-once", id) == "SCHEDULE_RUN_FAILED"
    assert [row["status"] for row in run.json("schedule logs", id)] == ["succeeded", "failed"]
    assert run("schedule inspect", id).out.splitlines()[-1].split() == ["RunCount", "2"]
    assert run.json("schedule delete", id) == {"id": id, "status": "deleted"}


def test_cadences(paseo_release):
    crons = [cadences.parse(every, None, None).expression for every in ("60", "15m", "60m", "6h")]
    assert crons == ["*/1 * * * *", "*/15 * * * *", "0 * * * *", "0 */6 * * *"]
    assert cadences.describe(m.IntervalCadence(every_ms=90_061_000)) == "every:25h1m1s"


def test_ls_loads_none_of_these_commands_or_their_helpers(ctl):
    code = "import sys; from paseo_protocol.cli.ctl import main; main._status(); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code, "ls"], env=ctl.environment, capture_output=True, text=True
    )
    loaded = done.stdout.split()
    assert "paseo_protocol.cli.ctl.agents" in loaded
    assert [name for name in loaded if re.match(r"paseo.*\.resources\.(?!common)", name)] == []
