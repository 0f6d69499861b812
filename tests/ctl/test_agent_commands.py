import json
import warnings

import pytest

from paseo_protocol import messages as m
from paseo_protocol.cli.ctl.warning_notices import showing_warnings
from paseo_protocol.client.core.session import log

pytestmark = pytest.mark.paseo_daemon("0.5.0-beta.4")


def start(run, prompt, status=None):
    result = run.json("run --provider claude --cwd /shop", *([] if status else ["-d"]), prompt)
    assert result["status"] == (status or "running")
    return result["agentId"]


def decisions(daemon):
    return [each.response for each in daemon.received if isinstance(each, m.AgentPermissionResponse)]


def test_mistakes(run, paseo_daemon):
    agent = paseo_daemon.add_agent().id
    mistakes = {
        "archive nope": "AGENT_NOT_FOUND",
        f"unarchive {agent}": "AGENT_NOT_ARCHIVED",
        "import s --provider nope": "AGENT_IMPORT_FAILED",
        f"agent mode {agent}": "MISSING_ARGUMENT",
        f"agent update {agent}": "NO_CHANGES_PROVIDED",
        f"agent update {agent} --label a": "INVALID_LABEL",
        f"agent update {agent} --name=": "INVALID_NAME",
        f"agent update {agent} --thinking=": "INVALID_THINKING_OPTION",
        f"permit answer {agent} -a x": "NO_PENDING_PERMISSIONS",
        f"send {agent} hi --if-running maybe": "INVALID_USAGE",
        "run hi --provider claude --worktree a --workspace w": "INVALID_OPTIONS",
    }
    assert {line: run.code(line) for line in mistakes} == mistakes


def test_archiving_needs_force_only_for_a_live_turn(run, paseo_daemon):
    stale = start(run, "sleep 60")
    paseo_daemon.restart(killed=True)
    live = start(run, "sleep 60")
    assert run.code(f"archive {live}") == "AGENT_RUNNING"
    assert run.json(f"archive {stale}")["status"] == "archived"
    assert run.json(f"agent archive {live} --force")["archivedAt"]
    assert run.code(f"archive {live}") == "AGENT_ALREADY_ARCHIVED"
    assert run.json(f"unarchive {live}") == {"agentId": live, "status": "unarchived"}
    assert [row["id"] for row in run.json("ls")] == [live]


@pytest.mark.paseo_daemon("0.1.102", "0.5.0-beta.4")
def test_stop_does_not_count_the_agent_of_a_killed_daemon(run, paseo_daemon):
    stale = start(run, "sleep 60")
    paseo_daemon.restart(killed=True)
    live, asking = start(run, "sleep 60"), start(run, "permission", "permission")
    result = run("stop --all --json")
    assert sorted(json.loads(result.out)["agentIds"]) == sorted([live, asking])
    assert stale[:7] in result.err


def test_importing_and_changing_an_agent(run, paseo_daemon):
    id = run.json("import session-1 --provider claude --cwd /shop --label a=1")["agentId"]
    agent = paseo_daemon.agents[id]
    agent.update(available_modes=[m.AgentMode(id="plan", label="Plan")])
    assert run.json(f"agent mode {id} --list") == [{"id": "plan", "label": "Plan", "description": None}]
    assert run.code(f"agent mode {id} nope") == "MODE_OPERATION_FAILED"
    assert run.json(f"agent mode {id} plan") == {"agentId": id[:7], "mode": "plan"}
    row = run.json(f"agent update {id} --name New --label b=2,c=3 --model opus --thinking high")
    assert (row["name"], row["labels"], row["thinkingOptionId"]) == ("New", "a=1,b=2,c=3", "high")
    assert (agent.snapshot.model, agent.snapshot.current_mode_id) == ("opus", "plan")


def test_a_providers_remark_is_in_the_result(run, paseo_daemon):
    def remark(request, _):
        notice = {"type": "info", "message": "From the next turn"}
        fields = {"requestId": request.request_id, "agentId": request.agent_id, "error": None}
        payload = m.AgentActionResult.model_validate(fields | {"accepted": True, "notice": notice})
        return m.SetAgentThinkingResponse(payload=payload)

    paseo_daemon.handle(m.SetAgentThinkingRequest, remark)
    row = run.json(f"agent update {paseo_daemon.add_agent().id} --thinking high")
    assert (row["noticeType"], row["notice"]) == ("info", "From the next turn")


def test_sending_to_a_running_agent(run, paseo_daemon):
    async def script(turn):
        turn.say(await turn.steering.get() if turn.prompt == "first" else "done")

    usual, paseo_daemon.script = paseo_daemon.script, script
    agent = start(run, "first")
    assert run.code(f"send {agent} no --if-running fail") == "AGENT_RUNNING"
    assert run.json(f"send {agent} left --if-running steer")["status"] == "completed"
    assert run(f"logs {agent} --tail 1").out == "left\n"
    paseo_daemon.script = usual
    agent = start(run, "sleep 0.5")
    assert run.json(f"send {agent} next --if-running queue")["status"] == "completed"
    assert run(f"logs {agent}").out == "[User] sleep 0.5\nYou said: sleep 0.5\n[User] next\nYou said: next\n"


def test_questions_are_shown_and_answered(run, paseo_daemon):
    agent = start(run, "emit synthetic questions", "permission")
    assert "surface: What do you choose for surface? [App | Desktop];" in run("permit ls").out
    assert run.json("permit ls")[0]["questions"][0]["options"][1]["label"] == "Desktop"
    assert "     - Behind feature flag\n" in run(f"logs {agent} --filter permissions").out
    for wrong in ("-a App", "-a 1=App", "-a 1=Fridge -a 2=Immediately -a 3=x", "-a surfce=App"):
        assert run.code(f"permit answer {agent} {wrong}") == "INVALID_ANSWER"
    assert run.code(f"permit allow {agent} --action implement") == "NOT_A_PLAN"
    run(f"permit answer {agent} -a Surface=app -a 2=Immediately -a success=x=1")
    [decision] = decisions(paseo_daemon)
    assert decision.updated_input["answers"] == {"surface": "App", "rollout": "Immediately", "success": "x=1"}


def test_a_plan_is_shown_and_approved(ctl, run, paseo_daemon):
    agent = start(run, "emit a synthetic plan approval", "permission")
    ctl.follow("attach", agent).until("  1. Read the prompt.\n  2. Say it back.\n")
    action = next(each for each in run.json("permit ls")[0]["plan"]["actions"] if each["behavior"] == "allow")
    assert run.code(f"permit answer {agent} -a yes") == "NOT_A_QUESTION"
    assert run.code(f"permit allow {agent} --action nope") == "INVALID_ACTION"
    run(f"permit allow {agent} --action {action['id']}")
    assert decisions(paseo_daemon) == [m.AllowDecision(selected_action_id=action["id"])]


def test_the_librarys_warnings_are_shown_once_and_escaped(capsys):
    with showing_warnings():
        warnings.simplefilter("always")
        log.warning("Mind %s", "\x1b[2J")
        log.warning("Mind %s", "\x1b[2J")
        warnings.warn("No receipts", RuntimeWarning, stacklevel=1)
    assert capsys.readouterr().err == "Warning: Mind \\u001b[2J\nWarning: No receipts\n"


def test_run_and_send_upload_files_and_run_sets_a_system_prompt(ctl, paseo_daemon, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("four")
    run = ("run", "--provider", "claude", "--system-prompt", "Be brief", "hi", "--attach")
    assert "does not exist" in ctl.error(*run, str(tmp_path / "missing"))
    ctl("send", ctl.json(*run, str(notes))["agentId"], "again", "--attach", str(notes))
    created, sent = (
        next(each for each in paseo_daemon.received if isinstance(each, kind))
        for kind in (m.CreateAgentRequest, m.SendAgentMessageRequest)
    )
    assert created.config.system_prompt == "Be brief"
    files = [*created.attachments, *sent.attachments]
    assert [(file.file_name, file.size) for file in files] == [("notes.txt", 4)] * 2
