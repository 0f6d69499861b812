"""`validate`, `replay`, `export` and `explain`, on the schemas that ship with the package."""

import json

import pytest
from jsonschema import Draft202012Validator
from support import ROOT, compat, findings_of, session

PING = session("ping", requestId="r")
LIST_PROJECTS = session("project.list.request", requestId="r")


def recording(*frames, app="0.5.0-beta.4", daemon="0.5.0-beta.4"):
    events = [{"from": sender, "text": json.dumps(frame), **dict(more)} for sender, frame, *more in frames]
    return "".join(
        json.dumps(line) + "\n" for line in [{"recording": 1, "app": app, "daemon": daemon}, *events]
    )


def replay(folder, text):
    (folder / "r.jsonl").write_bytes(text.encode())
    return compat("replay", "r.jsonl", "--format", "json", cwd=folder)


def test_validate_names_line_message_and_path(tmp_path):
    lines = f"{json.dumps(PING)}\n\n{json.dumps(session('ping', requestId=7))}\nnonsense\n"
    done = compat("validate", "--format", "json", cwd=tmp_path, stdin=lines)
    first, second = findings_of(done)
    assert (done.returncode, first["line"], first["message"], first["path"]) == (
        1,
        3,
        "ping",
        "/message/requestId",
    )
    assert (second["line"], "not JSON" in second["summary"]) == (4, True)


def test_validate_as_a_release_reads(tmp_path):
    (tmp_path / "frame.json").write_text(json.dumps(LIST_PROJECTS, indent=2))
    assert compat("validate", "frame.json", cwd=tmp_path).returncode == 0
    done = compat("validate", json.dumps(LIST_PROJECTS), "--release", "v0.1.102", cwd=tmp_path)
    assert done.returncode == 1
    assert "Release 0.1.102 refuses the app's project.list.request" in done.stdout


def test_a_password_is_never_printed(tmp_path):
    hello = {"type": "hello", "clientId": "c", "clientType": "cli", "protocolVersion": 1}
    done = compat(
        "validate", json.dumps(hello | {"auth": {"kind": "hunter2", "password": "hunter2"}}), cwd=tmp_path
    )
    assert done.returncode == 1
    assert "hunter2" not in done.stdout + done.stderr


def test_replay_holds_a_frame_to_both_releases_where_they_know_it(tmp_path):
    newer = session("checkout.github.get_check_details.request", cwd="/", requestId="r")
    done = replay(tmp_path, recording(("app", LIST_PROJECTS), ("app", newer), daemon="0.1.102"))
    (finding,) = findings_of(done)
    assert (done.returncode, finding["line"], finding["releases"]) == (1, 3, ["0.1.102"])


def test_a_frame_that_is_marked_invalid_must_be_refused(tmp_path):
    mark = ("invalid", "no id")
    (finding,) = findings_of(replay(tmp_path, recording(("app", session("ping"), mark), ("app", PING, mark))))
    assert (finding["rule"], finding["line"]) == ("invalid-frame-accepted", 3)


def test_expected_features_are_compared(tmp_path):
    info = session("status", payload={"status": "server_info", "serverId": "s", "features": {"madeUp": True}})
    (finding,) = findings_of(replay(tmp_path, recording(("daemon", info, ("features", ["madeUp"])))))
    assert "report the features []" in finding["summary"]


def test_a_recording_as_people_save_it_or_as_a_crash_leaves_it(tmp_path):
    text = "\ufeff" + recording(("app", PING), daemon="99.0.0").replace("\n", "\r\n\r\n") + '{"from": "ap'
    done = replay(tmp_path, text)
    assert done.returncode == 0
    assert [finding["rule"] for finding in findings_of(done, notes=True)] == [
        "release-unknown",
        "recording-cut",
    ]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "r.jsonl: empty"),
        (json.dumps(PING), "r.jsonl:1: a recording starts with"),
        ('{"recording": 2}', "r.jsonl:1: this release reads recordings of format 1 only"),
        (recording() + "{oops\n", "r.jsonl:2:2: not JSON"),
        (recording() + '{"from": "app", "binary": "!"}\n', 'r.jsonl:2: "binary" is not base64'),
    ],
    ids=["empty", "no header", "later format", "not JSON", "not base64"],
)
def test_an_unreadable_recording_exits_2(tmp_path, text, complaint):
    done = replay(tmp_path, text)
    assert (done.returncode, done.stdout) == (2, "")
    assert complaint in done.stderr


def test_binary_frames_replay(tmp_path):
    assert compat("replay", ROOT / "compat/golden/0.4.0/terminals.jsonl", cwd=tmp_path).returncode == 0
    (finding,) = findings_of(replay(tmp_path, recording() + '{"from": "app", "binary": "AwB7fQ=="}\n'))
    assert "A binary frame from the app is refused" in finding["summary"]


@pytest.mark.parametrize(("arguments", "known"), [((), True), (("--release", "0.1.102"), False)])
def test_an_export_is_self_contained(tmp_path, arguments, known):
    exported = json.loads(compat("export", *arguments, cwd=tmp_path).stdout)
    validator = Draft202012Validator({**exported, "$ref": "#/$defs/AppFrame"})
    assert validator.is_valid(PING)
    assert validator.is_valid(LIST_PROJECTS) == known


def explained(name):
    (explanation,) = json.loads(compat("explain", name, "--format", "json").stdout)["explanations"]
    return explanation


def test_explain_a_message():
    it = explained("project.list.request")
    assert (it["sender"], it["reply"], it["gate"]) == ("app", "project.list.response", ["projectList"])
    assert it["since"] == "0.2.4"
    assert "  requestId: string" in it["shape"]
    assert compat("validate", json.dumps(it["example"]), "--release", it["since"]).returncode == 0


def test_explain_a_capability_a_feature_and_a_status():
    assert "project.update" in explained("project_updates")["guards"]
    assert explained("projectList")["guards"] == ["project.list.request"]
    assert explained("server_info")["example"]["message"]["payload"]["status"] == "server_info"


def test_explain_suggests_a_name():
    done = compat("explain", "agent_streem")
    assert done.returncode == 2
    assert "did you mean 'agent_stream'?" in done.stderr
