"""`paseo-compat matrix` as a user runs it. A stand-in at `--host` plays the real daemon."""

import json
import socket
import sys
from shlex import quote

import pytest
from client_support import BROADCASTING, OWNED, SELECTIVE
from support import ROOT, compat

from paseo_protocol import messages as m
from paseo_protocol.settings import parse_settings
from paseo_protocol.standin import StandIn
from paseo_protocol.testing.matrix import SUPPORTED
from paseo_protocol.testing.scenarios import SCENARIOS

READ_ONLY = ["connect", "list", "reconnect", "history", "daemon"]
AGENTS = ["--provider", "claude", "--cwd", "/work"]


def results_of(*arguments):
    done = compat("matrix", "--format", "json", *arguments)
    return done.returncode, json.loads(done.stdout)["results"]


def rows_of(done):
    assert done.returncode == 0, done.stdout
    return {line.split()[0]: line for line in done.stdout.splitlines() if line}


def test_the_matrix_is_green_in_the_latest_era():
    """The other two files here run each scenario in the earlier eras, and `.ci/run` does at each release."""
    rows = rows_of(compat("matrix", "--release", OWNED))
    assert [name for name in SCENARIOS if rows[name].split()[1:] != ["ok", "ok"]] == []


def test_the_table_counts_and_explains_what_an_old_release_skips():
    rows = rows_of(compat("matrix", "--release", BROADCASTING, "--release", SELECTIVE, "--scenario=steered"))
    assert rows["steered"].split()[1:] == ["1", "ok,", "1", "skipped"] * 2
    assert rows["Skipped"] == "Skipped steered: the daemon is too old to steer a turn"


def test_the_released_workflows_keep_their_names_in_the_json():
    released = dict.fromkeys([*READ_ONLY, "run", "stream", "permission"])
    status, results = results_of(
        "--release=0.1.102", *(f"--scenario={name}" for name in [*released, "steered"])
    )
    assert status == 0
    assert [(each["release"], each["capabilities"]) for each in results] == [
        ("0.1.102", "modern"),
        ("0.1.102", "empty"),
    ]
    assert released.items() <= results[0]["faults"].items()
    assert "steered" not in results[0]["faults"]


def test_its_window_is_that_of_the_gate():
    file = ROOT / "pyproject.toml"
    assert str(parse_settings(file.read_text(), file).floor) == SUPPORTED[0]


def test_the_docs_describe_each_scenario():
    page = (ROOT / "docs/conformance.md").read_text("utf-8")
    assert [name for name in SCENARIOS if f"| `{name}` |" not in page] == []


def test_a_named_daemon_is_only_read_and_the_rest_is_shown_as_skipped():
    with StandIn() as daemon:
        daemon.add_agent().emit(m.ReasoningItem(text="hm"))
        status, (result, _) = results_of("--host", daemon.address)
    assert (status, result["faults"]) == (0, dict.fromkeys(READ_ONLY))
    verbs = {message.type.split(".")[-1].split("_")[0] for message in daemon.received}
    assert verbs <= {"hello", "ping", "fetch", "get", "request"}
    assert not any("create" in message.type for message in daemon.received)
    others = [outcome for name, outcome in result["scenarios"].items() if name not in READ_ONLY]
    assert {(outcome["status"], outcome["reason"]) for outcome in others} == {
        ("skipped", "it creates agents; allow that with --provider and --cwd")
    }


def test_a_history_that_is_not_there_does_not_pass():
    with StandIn() as daemon:
        done = compat("matrix", "--host", daemon.address, "--scenario", "history")
    assert done.stdout.splitlines()[-1] == "0 passed, 0 failed, 2 skipped"
    assert (done.returncode, "nothing was tested" in done.stderr) == (2, True)


def test_the_agents_are_made_as_the_options_say(monkeypatch):
    monkeypatch.setenv("PASEO_PASSWORD", "open-sesame")
    options = [*AGENTS, "--model", "small", "--mode", "careful", "--prompt", "answer=x = 1"]
    with StandIn(password="open-sesame") as daemon:
        status, (result, _) = results_of(
            "--host", daemon.address, *options, "--scenario=run", "--scenario=failed"
        )
    assert status == 0
    assert [each["reason"] for each in result["scenarios"].values()] == [
        None,
        "it needs --prompt failure=TEXT",
    ]
    configs = [each.config for each in daemon.received if isinstance(each, m.CreateAgentRequest)]
    assert {(c.provider, c.cwd, c.model, c.mode_id) for c in configs} == {
        ("claude", "/work", "small", "careful")
    }
    assert {each.text for each in daemon.received if isinstance(each, m.SendAgentMessageRequest)} == {"x = 1"}


async def keep_talking(turn):
    turn.say("On it.")
    await turn.ask_permission("shell") if "permission" in turn.prompt else await turn.steering.get()


@pytest.mark.parametrize(
    ("program", "fault"),
    [
        ("exit('refused: open-sesame')", "the restart command exited with 1: refused: [password]"),
        ("pass", "the restart command ended, and the daemon did not close our connection"),
    ],
)
def test_a_command_that_does_not_restart_fails_the_scenario_and_leaves_nothing(program, fault, monkeypatch):
    monkeypatch.setenv("PASEO_PASSWORD", "open-sesame")
    command = f"{quote(sys.executable)} -c {quote(program)}"
    options = [*AGENTS, "--prompt=permission=permission", "--restart-killed", command]
    with StandIn(password="open-sesame") as daemon:
        daemon.script = keep_talking
        status, (result, _) = results_of(
            "--host", daemon.address, *options, "--scenario=restart-killed", "--scenario=restart-clean"
        )
    assert (status, result["faults"]) == (1, {"restart-killed": fault})
    assert result["scenarios"]["restart-clean"]["reason"] == "it needs --restart-clean COMMAND"
    assert (daemon.agents, daemon.workspaces) == ({}, {})


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (["--scenario", "canceled"], "--scenario: 'canceled' is unknown; did you mean 'cancelled'?"),
        (["--release", "soon", "--release", "0.4.0"], "soon"),
        (AGENTS, "need --host"),
        (["HOST", "--release", "0.4.0"], "not both"),
        (["HOST", "--provider", "mock"], "need both --provider and --cwd"),
        (["HOST", "--restart-clean", "true"], "need both --provider and --cwd"),
        (["HOST", *AGENTS, "--prompt", "hello"], "'hello' is not KIND=TEXT"),
        (["HOST", *AGENTS, "--prompt", "x=hello"], "choose from answer, long, failure"),
        (["HOST", "--time-limit", "nan"], "above 0"),
        (["HOST"], "127.0.0.1"),
    ],
)
def test_bad_options_are_refused(arguments, error):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        host = f"--host=127.0.0.1:{unanswered.getsockname()[1]}"
        done = compat("matrix", *(host if each == "HOST" else each for each in arguments))
    assert (done.returncode, done.stdout) == (2, "")
    assert error in done.stderr
