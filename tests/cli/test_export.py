"""`export`: its root, its options, and what reads its output."""

import json
import re
import subprocess

import pytest
from jsonschema import Draft202012Validator
from node_support import ajv, node_modules, tsc
from support import INTEGER, ROOT, STRING, bundle, obj, protocol, ref, session, tagged, union, write_json
from typer.testing import CliRunner

from paseo_protocol.cli.compat.main import application
from paseo_protocol.files import InputError
from paseo_protocol.traffic.recording import read_recording

RELEASES = [{"version": "1.0.0", "date": "2025-01-01"}, {"version": "2.0.0", "date": "2025-02-01"}]
SCHEMAS = {"x-releases": RELEASES} | protocol(
    app=[ref("Ask")],
    daemon=[ref("Answer"), tagged("status", payload=ref("Payload"))],
    Ask=tagged("ask", {"id": STRING | {"format": "uuid"}, "x-key?": INTEGER | {"x-since": "2.0.0"}})
    | {"x-reply": "answer"},
    Answer=tagged("answer", {"text?": STRING | {"default": "", "requird": True}}),
    Payload=obj(status=STRING) | {"x-refine": [ref("Up"), ref("Down")]},
    Up=obj(status={"const": "up"}, load=INTEGER),
    Down=obj(status={"const": "down"}),
)
ASK = session("ask", id="2109c5ef-770f-46c4-b41c-ac5a24ce9833")
ANSWER = session("answer")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def run(folder):
    def export(*options, schemas=SCHEMAS):
        named = [] if schemas is None else ["--schemas", str(write_json(folder / "s.json", schemas))]
        return CliRunner().invoke(
            application(["export"]), ["export", *named, *options], catch_exceptions=False
        )

    return export


def jsonschema(schema, values, _folder=None):
    Draft202012Validator.check_schema(schema)
    return list(map(Draft202012Validator(schema).is_valid, values))


def verdicts(done, *values):
    return jsonschema(json.loads(done.stdout), values)


@pytest.mark.parametrize("options", [(), ("--plain",), ("--release", "1.0.0")])
@pytest.mark.parametrize("sender", [None, "app", "daemon"])
def test_the_root_takes_only_frames(run, options, sender):
    done = run(*options, *(["--sender", sender] if sender else []))
    assert verdicts(done, ASK, ANSWER) == [sender != "daemon", sender != "app"]
    assert verdicts(done, 42, {}, session("ask"), session("other")) == [False] * 4
    assert ("Up" in json.loads(done.stdout)["$defs"]) == (sender != "app")


def test_our_own_export_takes_a_recording(run):
    recorded = read_recording(ROOT / "compat/golden/0.1.65/password.jsonl").frames
    frames = [json.loads(frame.data) for frame in recorded if not frame.invalid]
    assert verdicts(run(schemas=None), 42, *frames) == [False] + [True] * len(frames)


def test_a_program_can_still_choose_its_own_root(run):
    assert jsonschema(json.loads(run().stdout) | ref("Down"), [{"status": "down"}, ASK]) == [True, False]


@pytest.mark.parametrize("schemas", [SCHEMAS, protocol(Frame=STRING)])
def test_an_export_reads_as_its_source_did(run, schemas):
    exported = json.loads(run(schemas=schemas).stdout)
    assert bundle(exported).to_json() == bundle(schemas).to_json()
    assert json.loads(run(schemas=exported).stdout) == exported


@pytest.mark.parametrize("validator", [jsonschema, ajv])
def test_the_plain_export_checks_second_stages_and_formats(run, validator, folder):
    done = run("--plain")
    assert re.findall(r'"(x-[\w-]+|discriminator|requird)":', done.stdout) == ["x-key"]
    statuses = [session("status", payload={"status": "up"} | more) for more in ({"load": 1}, {})]
    values = [*statuses, ASK, session("ask", id="1"), 42]
    assert validator(json.loads(done.stdout), values, folder) == [True, False, True, False, False]


@pytest.mark.parametrize("validator", [jsonschema, ajv])
def test_the_plain_export_keeps_what_other_peoples_keywords_meant(run, validator, folder):
    pair = {"type": "array", "prefixItems": [STRING], "items": False, "minItems": 1}
    cat = obj({"kind?": {"const": "cat"}, "pair?": pair, "none?": {"enum": []}})
    dog = obj(kind={"const": "dog"}) | {"if": obj(), "examples": "Rex", "id": "dog"}
    schemas = union(cat, dog, tag="kind") | {"type": "object", "properties": {"kind": STRING}}
    values = [{"kind": "cat", "pair": ["a"]}, {}, {"kind": "cat", "pair": [1]}, {"kind": "cat", "none": 1}]
    exported = json.loads(run("--plain", schemas=schemas).stdout)
    assert validator(exported, values, folder) == [True, False, False, False]


@pytest.mark.parametrize("validator", [jsonschema, ajv])
def test_the_plain_export_takes_a_status_that_a_newer_daemon_adds(run, validator, folder):
    payloads = [{"status": "newer", "load": "high"}, {"status": "up", "load": "high"}, {"status": False}, {}]
    frames = [session("status", payload=payload) for payload in payloads]
    assert validator(json.loads(run("--plain").stdout), frames, folder) == [True, False, False, False]


def test_json_schema_to_typescript_narrows_a_status(run, folder):
    command = [node_modules() / ".bin/json2ts", "--no-format"]
    module = subprocess.check_output(command, input=run("--plain").stdout, text=True)
    program = 'export const load = (it: wire.Payload): number => (it.status === "up" ? it.load : 0);'
    assert tsc(module, program, folder) == ""


def test_ajv_takes_patterns_as_javascript_authors_write_them(run, folder):
    schemas = obj({"name?": STRING | {"pattern": r"^[\w-.]+\@\\d-[a-c]$"}, "x_id?": STRING})
    schemas |= {"patternProperties": {r"^x\_": STRING | {"minLength": 2}}, "additionalProperties": False}
    valid = [{"name": r"a-.@\d-b"}, {"x_id": "ab", "x_more": "ab"}]
    invalid = [{"name": r"a/@\d-b"}, {"x_id": "a"}, {"x_id": 12}, {"other": "ab"}]
    exported = json.loads(run("--plain", schemas=schemas).stdout)
    assert ajv(exported, valid + invalid, folder) == [True] * 2 + [False] * 4


@pytest.mark.parametrize(
    ("name", "valid", "invalid"),
    [
        ("date", "2026-12-31", "2026-13-01"),
        ("date-time", "2016-12-31t23:59:60.5z", "2026-01-01T24:00:00Z"),
        ("hostname", "a-1.example", "a b"),
        ("ipv4", "255.0.10.199", "256.0.0.1"),
        ("ipv6", "::ffff:1.2.3.4", "1.2.3.4"),
    ],
)
def test_the_plain_export_checks_the_outline_of_a_format(run, name, valid, invalid):
    assert verdicts(run("--plain", schemas=STRING | {"format": name}), valid, invalid) == [True, False]


def test_schemas_without_a_root_get_a_warning_or_the_roots_in_the_settings(run, folder):
    rootless = {"$defs": {"Ask": tagged("ask"), "Answer": tagged("answer")}}
    done = run(schemas=rootless)
    assert (done.exit_code, "any frame would pass" in done.stderr) == (0, True)
    with pytest.raises(InputError, match="no top-level schema"):
        run("--sender", "app", schemas=rootless)

    settings = 'schemas = "s.json"\napp-roots = ["Ask"]\ndaemon-roots = ["Answer"]\n'
    (folder / "paseo-compat.toml").write_text(settings)
    values = [{"type": "ask"}, {"type": "answer"}, 42]
    assert verdicts(run(schemas=None), *values) == [True, True, False]
    assert verdicts(run("--sender", "app", schemas=None), *values) == [True, False, False]
    module = run("--sender", "app", "--format", "typescript", schemas=None).stdout
    assert ("interface Ask " in module, "Answer" in module) == (True, False)


@pytest.mark.parametrize("language", ["json-schema", "typescript"])
def test_a_sender_without_frames_is_refused(run, language):
    with pytest.raises(InputError, match="which frames the app sends"):
        run("--format", language, "--sender", "app", schemas={"$defs": {"DaemonFrame": tagged("news")}})


def test_typescript_takes_a_release_and_a_sender(run):
    def typescript(*options):
        return run("--format", "typescript", *options).stdout

    assert ['"x-key"' in typescript("--release", release) for release in ("1.0.0", "2.0.0")] == [False, True]
    app, daemon = typescript("--sender", "app"), typescript("--sender", "daemon")
    assert ['ask: "answer"' in app, "interface Answer" in app] == [True, False]
    assert ["interface Up" in daemon, "interface Ask" in daemon] == [True, False]
    assert run("--format", "typescript", "--plain").exit_code == 2
