"""`supports`, and the listing and `--release` of `explain`."""

import json
import random

import pytest
from jsonschema import Draft202012Validator
from reference_support import shop
from support import STRING, bundle, obj, ref, session, tagged, union, write_json
from typer.testing import CliRunner

from paseo_protocol.cli.compat.main import application
from paseo_protocol.compat.support import SupportFinder
from paseo_protocol.files import InputError
from paseo_protocol.schema.history.releases import Releases

ALL = ["1.0.0", "1.1.0", "1.2.0", "2.0.0"]


@pytest.fixture
def run(tmp_path):
    def invoke(*arguments, stdin=None, schemas=None):
        file = write_json(tmp_path / "shop.json", schemas or shop())
        commands = application(["supports", "explain", "validate"])
        return CliRunner().invoke(
            commands, [*arguments, "--schemas", str(file)], stdin, catch_exceptions=False
        )

    return invoke


def send(**fields):
    return session("send", **{"requestId": "r", "text": "hi", **fields})


def releases_in(ranges):
    return [release for each in ranges for release in each["releases"]]


@pytest.mark.parametrize(
    ("frame", "accepted", "ignored", "needs"),
    [
        (send(), ALL, {}, []),
        (send(text="rather long"), ALL[1:], {}, []),
        (send(steer="now"), ALL, {"/message/steer": ALL[:1]}, []),
        (send(steer="queue"), ["1.0.0", "2.0.0"], {"/message/steer": ALL[:1]}, ["queueing"]),
        (send(items=[{"count": 1}, {"count": 2, "gift": True}]), ALL, {"/message/items/*/gift": ALL[:2]}, []),
        (send(txet="typo", note=1), ALL, {"/message/note": ALL, "/message/txet": ALL}, []),
        (session("undo"), ALL[2:], {}, ["undoing"]),
        (session("legacy"), ALL[:1], {}, []),
        (session("sent", requestId="r", cost=1), ALL, {"/message/cost": ALL[:1]}, ["costs"]),
        (send(text=1), [], {}, []),
    ],
)
def test_what_the_releases_make_of_a_frame(run, frame, accepted, ignored, needs):
    done = run("supports", json.dumps(frame), "--format", "json")
    (answer,) = json.loads(done.stdout)["answers"]
    assert releases_in(answer["accepted"]) == accepted
    assert {each["path"]: releases_in(each["by"]) for each in answer["ignored"]} == ignored
    assert [need["name"] for need in answer["needs"]] == needs
    assert done.exit_code == (0 if accepted else 1)


def test_a_partial_release_is_never_joined_to_a_known_one(run):
    assert "accepted: 1.0.0 to 1.2.0, 2.0.0 (partial)\n" in run("supports", json.dumps(send())).stdout


def test_a_list_lines_and_a_recording_give_the_same_answer(run):
    frames = [send(), send(requestId="other"), session("undo")]
    events = [{"recording": 1}, *({"from": "app", "text": json.dumps(frame)} for frame in frames)]
    events.append({"from": "daemon", "binary": "AQA="})
    for text in (
        json.dumps(frames, indent=2),
        *("\r\n".join(map(json.dumps, each)) for each in (frames, events)),
    ):
        said = json.loads(run("supports", "--format", "json", stdin="\ufeff" + text).stdout)
        assert [len(answer["lines"]) for answer in said["answers"]] == [2, 1]
        assert releases_in(said["accepted"]) == ALL[2:]
    assert said["skipped"] == ["1 binary frame"]


def test_bad_input_is_never_accepted(run):
    done = run("supports", stdin='{"type": "noop"}\n{"type": }\n42')
    assert (done.exit_code, done.stdout.count("by no release"), "is not JSON" in done.stdout) == (1, 2, True)
    with pytest.raises(InputError, match="holds no frame"):
        run("supports", stdin='{"recording": 1}\n')


def test_a_message_without_its_envelope_is_refused_with_the_remedy(run):
    done = run("supports", json.dumps(send()["message"]))
    assert (done.exit_code, 'send it as {"type": "session", "message": ...}' in done.stdout) == (1, True)


@pytest.mark.parametrize("command", ["supports", "validate"])
@pytest.mark.parametrize("schemas", [obj(recording={"type": "boolean"}), union(tagged("mic"), tagged("cam"))])
def test_a_frame_with_a_field_named_recording_is_no_recording(run, command, schemas):
    assert run(command, '{"type": "mic", "recording": true}', schemas=schemas).exit_code == 0


def test_a_misspelt_capability_is_ignored_though_its_record_is_open(run):
    record = obj({"costs?": {"type": "boolean"}}) | {"additionalProperties": True}
    schemas = obj(has=ref("Has"), own=record) | {"$defs": {"Has": record | {"x-declares": "capabilities"}}}
    frame = {"has": {"csots": True}, "own": {"csots": True}}
    said = json.loads(run("supports", json.dumps(frame), "--format", "json", schemas=schemas).stdout)
    assert [each["path"] for each in said["answers"][0]["ignored"]] == ["/has/csots"]


def test_schemas_without_releases(run):
    done = run("supports", '{"name": "a", "nmae": 1}', schemas=obj(name=STRING))
    assert "A frame (line 1)\n  accepted: next\n  ignored:  next: /nmae" in done.stdout


def test_remembered_answers_agree_with_jsonschema():
    releases = Releases(bundle(shop()))
    finder, pick = SupportFinder(releases), random.Random(1).choice
    judges = {
        version: Draft202012Validator(releases.at(version).bundle.to_json({"$ref": "#/$defs/AppFrame"}))
        for version in releases.versions
    }
    for _ in range(150):
        items = [{"count": pick([0, 1, 2, 2.0, 1.5, True])} for _ in range(pick([0, 1, 2]))]
        frame = send(text="x" * pick([1, 5, 6, 50, 51]), steer=pick(["now", "queue", "other"]), items=items)
        assert finder.find("app", frame).accepted == tuple(v for v in judges if judges[v].is_valid(frame))


def test_explain_lists_names(run):
    assert "capability app     costs\n" in run("explain").stdout
    assert run("explain", "--list", "UNDO").stdout == "message    app     undo\nfeature    daemon  undoing\n"
    names = json.loads(run("explain", "--release", "1.0.0", "--format", "json").stdout)["names"]
    assert {"legacy", "undo"} & {each["name"] for each in names} == {"legacy"}


def test_explain_at_a_release(run):
    assert "steer" in run("explain", "send").stdout
    assert "steer" not in run("explain", "send", "--release", "1.0.0").stdout
    assert "since:   1.2.0" in run("explain", "undo", "--release", "2.0.0").stdout
    with pytest.raises(InputError, match=r"release 1.0.0 has no message 'undo' \(since 1.2.0\)"):
        run("explain", "undo", "--release", "1.0.0")
