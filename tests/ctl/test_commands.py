import json
import os
import pty
import signal
import socket
import time

import pytest
import yaml

from paseo_protocol import messages as m

old_and_new = pytest.mark.paseo_daemon("0.1.102", "latest")
HOSTILE = "a\x1b]0;x\x07\x9b2J\r\u202eb\x85\ud83d"


def sent(daemon, kind):
    return [message for message in daemon.received if isinstance(message, kind)]


@old_and_new
def test_an_agent_from_run_to_delete(ctl, paseo_daemon):
    made = ctl.json("run", "--provider", "codex/mini", "--title", "Demo", "--label", "a=b=c", "hello")
    agent = made["agentId"]
    assert made == {
        "agentId": agent,
        "status": "completed",
        "provider": "codex",
        "cwd": str(ctl.home),
        "title": "Demo",
    }
    paseo_daemon.add_agent(title="Unlabelled")
    row = {"id": agent, "shortId": agent[:7], "name": "Demo", "provider": "codex/mini", "thinking": "auto"}
    assert ctl.json("ls", "--label", "a=b=c") == [row | {"status": "idle", "cwd": "~", "created": "just now"}]
    facts = yaml.safe_load(ctl("-o", "yaml", "inspect", "Demo").stdout)
    assert (facts["Id"], facts["Model"], facts["Archived"], facts["PendingPermissions"]) == (
        agent,
        "mini",
        False,
        [],
    )
    assert ctl("logs", agent[:6]).stdout == "[User] hello\nYou said: hello\n"

    (ctl.home / "prompt").write_bytes(b"\xef\xbb\xbfsleep 60\r\nplease")
    assert ctl.json("send", agent, "--prompt-file", "prompt", "--no-wait")["status"] == "sent"
    assert sent(paseo_daemon, m.SendAgentMessageRequest)[0].text == "sleep 60\nplease"
    waited = ctl.json("wait", agent[:6], "--timeout", "0.1s")
    assert (waited["agentId"], waited["status"]) == (agent, "timeout")
    assert "You said: hello" in waited["message"]
    assert ctl.json("stop", "--all") == {"stoppedCount": 1, "agentIds": [agent]}
    assert ctl("delete", "--cwd", ".").stdout == "DELETED\n1\n"
    assert [left.snapshot.title for left in paseo_daemon.agents.values()] == ["Unlabelled"]


@old_and_new
def test_permissions_are_listed_answered_and_seen_by_attach(ctl, paseo_daemon):
    agent = ctl("run", "-dq", "--provider", "claude", "permission").stdout.strip()
    attached = ctl.follow("attach", agent)
    attached.until("[Permission Required]")
    [pending] = ctl.json("permit", "ls")
    [answer] = ctl.json("permit", "allow", agent, pending["id"], "--input", '{"a": 1}')
    assert (answer["requestId"], answer["agentId"], answer["result"]) == (pending["id"], agent, "allowed")
    attached.until("You said: permission")
    assert ctl.json("send", agent, "another permission")["status"] == "permission"
    assert "denied" in ctl("permit", "deny", agent, "--all", "--message", "no").stdout
    attached.until("[Permission deny]")
    assert attached.end() == 0
    assert attached.out.count("[Permission Required]") == 2
    assert [answer.response for answer in sent(paseo_daemon, m.AgentPermissionResponse)] == [
        m.AllowDecision(updated_input={"a": 1}),
        m.DenyDecision(message="no"),
    ]


def test_ls_reads_every_page(ctl, paseo_daemon):
    ids = [paseo_daemon.add_agent().id[:7] for _ in range(205)]
    assert sorted(ctl("-q", "ls").stdout.split()) == sorted(ids)


@pytest.mark.paseo_daemon("0.17.4")
def test_a_background_agent_is_listed_on_request_and_always_found_by_id(ctl, paseo_daemon):
    short = paseo_daemon.add_agent(background=True).id[:7]
    listed = [ctl("-q", "ls", *flags).stdout.split() for flags in ([], ["--background"], ["-a"])]
    assert listed == [[], [short], [short]]
    assert ctl.json("wait", short)["status"] == "idle"


def test_a_failed_turn_is_a_result(ctl):
    assert ctl.json("run", "--provider", "claude", "fail")["status"] == "error"
    assert ctl.json("wait", "nobody")["status"] == "error"


def test_an_answer_is_asked_for_again_until_it_fits_the_schema(ctl, paseo_daemon):
    answers = ['{"n": "one"}', 'Here:\n```json\n{"n": 1}\n```']

    async def script(turn):
        turn.emit(m.UserMessageItem(text=turn.prompt))
        turn.say(answers.pop(0))

    paseo_daemon.script = script
    schema = '{"properties": {"n": {"type": "integer"}}}'
    assert json.loads(ctl("run", "--provider", "claude", "--output-schema", schema, "count").stdout) == {
        "n": 1
    }


@pytest.mark.paseo_daemon("0.1.102")
def test_an_old_daemon_is_told_the_caller_by_a_label_and_never_ignores_a_flag(ctl, paseo_daemon):
    caller = paseo_daemon.add_agent()
    child = ctl.json("run", "-d", "--provider", "claude", "hi", PASEO_AGENT_ID=caller.id)["agentId"]
    assert paseo_daemon.agents[child].snapshot.labels == {"paseo.parent-agent-id": caller.id}
    line = ctl.error("run", "--provider", "claude", "--new-workspace", "worktree", "--new-branch", "b", "hi")
    assert "new branch needs a newer daemon, and this daemon is 0.1.102; update the daemon to 0.2.0" in line


def test_a_missing_feature_says_what_to_update_to(ctl, paseo_daemon):
    paseo_daemon.features -= {"workspaceMultiplicity"}
    assert "update the daemon" in ctl.error("run", "--provider", "claude", "hi")


def test_no_daemon_says_what_to_do(ctl):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        host = f"tcp://127.0.0.1:{unused.getsockname()[1]}?password=hunter2"
        error = json.loads(ctl("--host", host, "ls", "--json", status=1).stderr)["error"]
    assert error["code"] == "DAEMON_NOT_RUNNING"
    assert "start it, or name another with --host" in error["message"]
    assert "hunter2" not in error["message"] + ctl.error("ls", host)


@pytest.mark.paseo_daemon("0.1.102", password="secret")
def test_passwords(ctl):
    line = ctl.error("ls", PASEO_PASSWORD="hunter2")
    assert "PASEO_PASSWORD" in line
    assert "hunter2" not in line
    assert ctl.json("ls", PASEO_PASSWORD="secret") == []


def test_an_ambiguous_id_says_what_to_do(ctl, paseo_daemon):
    starts = [paseo_daemon.add_agent().id[0] for _ in range(17)]
    assert "type more of the id" in ctl.error("delete", max(starts, key=starts.count))
    assert len(paseo_daemon.agents) == 17


def test_agents_cannot_control_the_terminal(ctl, paseo_daemon):
    agent = paseo_daemon.add_agent(title=HOSTILE)
    agent.emit(m.ErrorItem(message=HOSTILE))
    agent.emit(
        m.RunningToolCall(call_id="c", name=HOSTILE, detail=m.ShellDetail(command=HOSTILE), error=None)
    )
    agent.emit(m.AssistantMessageItem(text=HOSTILE))
    as_yaml, as_json = ctl("ls", "-o", "yaml").stdout, ctl("ls", "--json").stdout
    assert yaml.safe_load(as_yaml)[0]["name"] == json.loads(as_json)[0]["name"] == HOSTILE
    for text in (as_yaml, as_json, ctl("ls").stdout, ctl("logs", agent.id).stdout):
        assert text.replace("\n", "").isprintable()


@pytest.mark.parametrize(("variables", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(ctl, paseo_daemon, variables, coloured):
    paseo_daemon.add_agent()
    screen, terminal = pty.openpty()
    with ctl.start("ls", stdout=terminal, **variables) as process:
        assert process.wait(30) == 0
    assert (b"\x1b[" in os.read(screen, 4096)) == coloured
    os.close(screen)
    os.close(terminal)


def test_ctrl_c_ends_a_wait_quietly(ctl, paseo_daemon):
    agent = paseo_daemon.add_agent()
    agent.prompt("sleep 60")
    waiting = ctl.follow("wait", agent.id, forked=False)
    while not sent(paseo_daemon, m.WaitForFinishRequest):
        assert waiting.process.poll() is None
        time.sleep(0.02)
    assert (waiting.end(signal.SIGINT), waiting.err) == (130, "")


def test_the_shell_completes_ids(ctl, paseo_daemon):
    agent = paseo_daemon.add_agent()
    words = f"paseoctl logs {agent.id[:2]}"
    assert ctl(_PASEOCTL_COMPLETE="complete_bash", COMP_WORDS=words, COMP_CWORD="2").stdout == f"{agent.id}\n"


def test_what_is_not_supported_says_so(ctl):
    assert "pipes are not supported" in ctl.error("ls", "--host", "pipe://paseo")


@old_and_new
def test_pictures_variables_and_a_workspace_reach_the_daemon(ctl, paseo_daemon):
    workspace = paseo_daemon.add_agent().snapshot.workspace_id
    (ctl.home / "shot.PNG").write_bytes(b"\x89PNG")
    options = ["--image", "shot.PNG", "--env", "A=b=c", "--workspace", workspace]
    agent = ctl.json("run", "--provider", "claude", *options, "look")["agentId"]
    [request] = sent(paseo_daemon, m.CreateAgentRequest)
    assert (request.env, request.workspace_id) == ({"A": "b=c"}, workspace)
    assert request.images == [m.ImageAttachment(data="iVBORw==", mime_type="image/png")]
    assert ctl("logs", agent, "--since", "2999-01-01").stdout == ""
    assert "look" in ctl("logs", agent, "--since", "1h").stdout
