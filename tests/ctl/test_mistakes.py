"""Input and circumstances in which a command could quietly do something other than what was asked."""

import json
import os
import subprocess
import sys

import pytest

from paseo_protocol import messages as m
from paseo_protocol.cli.ctl import agents, discovery, permissions
from paseo_protocol.cli.ctl.settings import CommandError
from paseo_protocol.cli.ctl.structured import OutputSchema
from paseo_protocol.client import Address, Client

PARENT = "paseo.parent-agent-id"
UUID = "1b9d6bcd-bbfd-4b2d-9b5d-ab8dfbbd4bed"


def sent(daemon, kind):
    return [message for message in daemon.received if isinstance(message, kind)]


def error_of(ctl, *arguments, **variables):
    stderr = ctl(*arguments, "--json", status=1, **variables).stderr
    return json.loads(stderr[stderr.index("{\n") :])["error"]


def test_a_listed_request_never_stands_for_a_later_one(ctl, paseo_daemon):
    agent = ctl.json("run", "--provider", "claude", "permission")["agentId"]
    [first] = ctl("permit", "ls", "-q").stdout.split()
    assert first == paseo_daemon.agents[agent].snapshot.pending_permissions[0].id
    ctl("permit", "deny", agent, first)
    assert ctl.json("send", agent, "another permission")["status"] == "permission"
    assert error_of(ctl, "permit", "allow", agent, first)["code"] == "PERMISSION_NOT_FOUND"
    assert error_of(ctl, "permit", "allow", agent, "permissi")["code"] == "AMBIGUOUS_PERMISSION"
    assert [a.response.behavior for a in sent(paseo_daemon, m.AgentPermissionResponse)] == ["deny"]


@pytest.mark.parametrize(
    ("given", "request_id", "names_it"),
    [
        ("call-1", "call-1", True),
        ("call-1", "call-12", False),
        (UUID[:8], UUID, True),
        (UUID[:7], UUID, False),
        (f"permission-{UUID[:8]}", f"permission-{UUID}", True),
        ("permission-1b", f"permission-{UUID}", False),
        (UUID, f"{UUID}-2", False),
        ("0190a1b2", "0190a1b2-bbfd-7b2d-9b5d-ab8dfbbd4bed", False),  # Version 7 starts with the time.
    ],
)
def test_only_a_random_id_may_be_shortened(given, request_id, names_it):
    assert permissions._identifies(given, request_id) == names_it


@pytest.mark.parametrize(
    ("listen", "found"),
    [
        (":7000", ["127.0.0.1:7000"]),
        (":::7000", ["[::1]:7000", "127.0.0.1:7000"]),
        ("[::]:7000", ["[::1]:7000", "127.0.0.1:7000"]),
        ("::1:7000", ["[::1]:7000"]),
        ("~/p.sock", ["unix:///home/ada/p.sock"]),
        ("/run/a:1", ["unix:///run/a:1"]),
        *((text, []) for text in ("0", ":0", "127.0.0.1:0", "a:b", ":99999", "~no-such-user/s", " ", 7000)),
        *((text, []) for text in ("pipe://paseo", r"\\.\pipe\paseo", r"C:\paseo")),
    ],
)
def test_listen_is_read_as_the_daemon_reads_it(tmp_path, monkeypatch, listen, found):
    monkeypatch.setenv("HOME", "/home/ada")
    (tmp_path / "config.json").write_text(json.dumps({"daemon": {"listen": listen}}))
    candidates = discovery.candidates(None, {"PASEO_HOME": str(tmp_path)})
    assert list(map(str, candidates)) == [*found, "localhost:6767"]


@pytest.mark.parametrize("host", ["", "::"])
def test_the_daemon_is_found_past_a_hint_that_is_of_no_use(ctl, paseo_daemon, host):
    agent = paseo_daemon.add_agent()
    (home := ctl.home / "paseo").mkdir()
    (home / "config.json").write_text('{"daemon": {"listen": "127.0.0.1:0"}}')
    (home / "paseo.pid").write_text(
        json.dumps({"listen": f"{host}:{Address.parse(paseo_daemon.address).port}"})
    )
    assert ctl("ls", "-q", PASEO_HOST="", PASEO_LISTEN="0").stdout == f"{agent.id[:7]}\n"


@pytest.mark.parametrize(
    ("schema", "fits", "does_not"),
    [
        ({"pattern": r"^\p{L}+$"}, "Zoë", "Zoë\n"),
        ({"pattern": r"^\d$"}, "3", "٣"),
        ({"patternProperties": {r"^\p{Lu}": {}}, "additionalProperties": False}, {"É": 1}, {"é": 1}),
        ({"items": [{"type": "string"}], "additionalItems": False}, ["a"], ["a", "b"]),
        ({"dependencies": {"a": ["b"]}}, {"a": 1, "b": 1}, {"a": 1}),
        ({"type": "string", "format": "email"}, "no address", 1),
        ({"type": "array", "items": {"$ref": "#"}}, [[]], [[1]]),
        ({"$ref": "#/$defs/N", "$defs": {"N": {"type": "integer"}}}, 1, "1"),
        ({"$schema": "https://json-schema.org/draft/2020-12/schema", "prefixItems": [False]}, [], [1]),
    ],
)
def test_an_output_schema_is_read_as_javascript_reads_it(schema, fits, does_not):
    output = OutputSchema(json.dumps(schema))
    assert (output.document, output.parse_answer(json.dumps(fits))) == (schema, fits)
    with pytest.raises(ValueError, match=r"^(the value|/)"):
        output.parse_answer(json.dumps(does_not))


def test_a_keyword_that_draft_07_ignores_is_named(capsys):
    assert OutputSchema('{"prefixItems": [false]}').parse_answer("[1]") == [1]
    assert "ignores prefixItems" in capsys.readouterr().err


@pytest.mark.parametrize(
    "schema",
    [
        {"$ref": "#"},
        {"$ref": "other.json"},
        {"pattern": "(?P<name>a)"},
        {"type": "text"},
        {"definitions": {"Unused": {"$ref": "#/nowhere"}}},
    ],
)
def test_a_schema_that_cannot_be_used_is_refused(schema):
    with pytest.raises(CommandError, match="--output-schema:1"):
        OutputSchema(json.dumps(schema))


def test_an_output_schema_is_checked_before_anything_is_made(ctl, paseo_daemon):
    async def script(turn):
        turn.emit(m.UserMessageItem(text=turn.prompt, message_id=turn.message_id))
        turn.say('["Zoë"]')

    paseo_daemon.script = script
    run = ("run", "--provider", "claude", "name", "--output-schema")
    error = error_of(ctl, *run, '{"properties": {"a": {"$ref": "#/definitions/A"}}}')
    assert (error["code"], "/properties/a" in error["message"]) == ("INVALID_OUTPUT_SCHEMA", True)
    assert (paseo_daemon.workspaces, paseo_daemon.agents) == ({}, {})
    assert json.loads(ctl(*run, r'{"items": [{"pattern": "^\\p{L}+$"}]}').stdout) == ["Zoë"]


@pytest.mark.paseo_daemon("0.1.102", "latest")
def test_cwd_wins_over_the_environment(ctl, paseo_daemon):
    caller = paseo_daemon.add_agent().snapshot
    run = ("run", "-d", "--provider", "claude", "hi", "--cwd")
    for variables in ({"PASEO_WORKSPACE_ID": caller.workspace_id}, {"PASEO_AGENT_ID": caller.id}):
        beside = paseo_daemon.agents[ctl.json(*run, caller.cwd, **variables)["agentId"]].snapshot
        apart = paseo_daemon.agents[ctl.json(*run, "/elsewhere", **variables)["agentId"]].snapshot
        assert (beside.workspace_id, apart.cwd) == (caller.workspace_id, "/elsewhere")
    assert apart.labels == {PARENT: caller.id}
    assert sent(paseo_daemon, m.CreateAgentRequest)[-1].caller_agent_id is None
    told = ctl(*run, "/elsewhere", "--workspace", caller.workspace_id).stderr
    assert f"runs in {caller.cwd}" in told
    assert "not in /elsewhere" in told


@pytest.mark.parametrize("title", ["🙂" * 101, "   ", "a" * 201])
def test_a_bad_title_is_refused_before_a_workspace_is_made(ctl, paseo_daemon, title):
    assert "title" in ctl.error("run", "--provider", "claude", "--title", title, "hi")
    assert paseo_daemon.workspaces == {}


@pytest.mark.parametrize("timeout", ["30d", "9" * 400])
def test_a_very_long_timeout_waits(ctl, paseo_daemon, timeout):
    made = ctl.json("run", "--provider", "claude", "--wait-timeout", timeout, "sleep 0.5")
    assert made["status"] == "completed"


def test_a_create_that_timed_out_says_that_the_agent_may_exist(run, paseo_daemon, monkeypatch):
    def impatient(client, message, **options):
        limit = {"timeout": 0.3} if "create_agent" in message.type else {}
        return request(client, message, **options | limit)

    request = Client.request
    monkeypatch.setattr(Client, "request", impatient)
    paseo_daemon.drop(lambda message: "agent_created" in str(message))
    printed, said = run("run --provider claude hi", status=1)
    assert printed == ""
    assert "the agent may exist" in said
    assert "paseoctl ls" in said
    assert len(paseo_daemon.agents) == 1


def test_the_traceback_of_an_unknown_error_is_shown_on_request_and_has_no_password(
    run, paseo_daemon, monkeypatch
):
    async def faulty_ls(paseo, *_):
        raise KeyError(["\x1b[2J", os.environ["PASEO_PASSWORD"], paseo.address.password])

    def said_by(line):
        printed, said = run(line, status=1)
        assert printed == ""
        return said

    monkeypatch.setattr(agents, "ls", faulty_ls)
    os.environ.update(PASEO_PASSWORD="QQ\\'é", PASEO_HOST=f"tcp://{paseo_daemon.address}?password=QQ")
    plain, by_flag = said_by("ls"), said_by("ls --traceback")
    os.environ["PASEOCTL_TRACEBACK"] = "1"
    by_variable = said_by("ls --json")
    assert plain.endswith("--traceback or PASEOCTL_TRACEBACK=1 shows where\n")
    assert "faulty_ls" not in plain
    assert "in faulty_ls" in by_flag
    assert "in faulty_ls" in json.loads(by_variable)["error"]["traceback"]
    assert "QQ" not in plain + by_flag + by_variable


CANNOT_JUDGE_TURNS = """
from paseo_protocol.client.agents import Agents
def faulty_follow(*_, **__):
    raise KeyError("planted")
Agents.follow = faulty_follow
from paseo_protocol.cli.ctl.main import main
main()
"""


def test_attach_stops_when_it_can_no_longer_report_how_turns_end(ctl, paseo_daemon):
    agent = paseo_daemon.add_agent()
    agent.prompt("sleep 60")
    command = [sys.executable, "-c", CANNOT_JUDGE_TURNS, "attach", agent.id]
    done = subprocess.run(command, env=ctl.environment, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout) == (1, "[User] sleep 60\n")
    assert "planted" in done.stderr
