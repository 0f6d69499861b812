"""Random edits give the same findings through every short cut as they do in a full comparison."""

import copy
import json
import random
from datetime import date

import pytest
from effort import examples
from repositories import commit, repository
from support import STRING

from paseo_protocol.cache import cache_turned_off
from paseo_protocol.compat.change import Policy
from paseo_protocol.compat.diff import diff
from paseo_protocol.compat.quiet_edits import is_quiet
from paseo_protocol.compat.sides import Side
from paseo_protocol.project import comparisons
from paseo_protocol.project.base import base_commit
from paseo_protocol.project.gate import Gate
from paseo_protocol.project.replay import check_fixtures
from paseo_protocol.project.schemas import ProjectSchemas
from paseo_protocol.schema.history.releases import Releases
from paseo_protocol.schema.loading.documents import Document
from paseo_protocol.schema.loading.loader import load_document
from paseo_protocol.settings import find_settings

ROUNDS = 15
SEEDS = range(examples(quick=1, thorough=2))  # Try more after a change to a short cut.
VERSIONS = ["1.0.0", "1.1.0", "1.2.0"]
TYPES = [STRING, {"type": "integer"}, {"enum": ["a", "b"]}, {"enum": ["a"]}, {"$ref": "#/$defs/Shared"}]
MESSAGES = {"app": ["Hello", "Ask", "Tell"], "daemon": ["Info", "Answer", "Push", "Late"]}
WAIVER = """format = 1
[[waiver]]
rule = "value-unknown"
message = "push"
path = "/state"
before = "1.1.0"
reason = "It is known."
"""


def ref(name):
    return {"$ref": f"#/$defs/{name}"}


def message(name, **fields):
    return {"type": "object", "properties": {"type": {"const": name}, **fields}, "required": ["type"]}


def first_schemas(annotated):
    def since(version):
        return {"x-since": version} if annotated else {}

    def flags(kind, name):
        declares = {"x-declares": kind} if annotated else {}
        return {"type": "object", "properties": {name: {"type": "boolean", **since("1.1.0")}}, **declares}

    state = {"enum": ["on", "off"]} | ({"x-values": {"off": since("1.1.0")}} if annotated else {})
    definitions = {
        "AppFrame": {"oneOf": list(map(ref, MESSAGES["app"]))},
        "DaemonFrame": {"oneOf": list(map(ref, MESSAGES["daemon"]))},
        "Shared": {"type": "object", "properties": {"id": STRING}},
        "Hello": message("hello", capabilities=flags("capabilities", "colours")),
        "Info": message("info", features=flags("features", "asking")),
        "Ask": message("ask_request", requestId=STRING) | since("1.1.0"),
        "Answer": message("ask_response", requestId=STRING, shared=ref("Shared")) | since("1.1.0"),
        "Tell": message("tell", shared=ref("Shared"), one=STRING),
        "Push": message("push", state=state, two={"type": "integer", **since("1.2.0")}),
        "Late": message("late", one=STRING)
        | since("1.2.0")
        | ({"x-capability": "colours"} if annotated else {}),
    }
    table = [{"version": version, "date": "2020-01-01"} for version in VERSIONS]
    return json.loads(json.dumps({"$defs": definitions} | ({"x-releases": table} if annotated else {})))


def edit(schemas, chance, annotated):
    """Makes one edit, which may be safe, a break, a gate, or a rewriting of history."""
    definitions = schemas["$defs"]
    name = chance.choice([name for name in definitions if not name.endswith("Frame")])
    record = definitions[name]
    fields, key = record["properties"], chance.choice(["one", "two", "three", "state", "requestId"])
    notes = chance.choice([{"x-since": "next"}] * 3 + [{"x-since": "1.2.0"}, {}]) if annotated else {}
    match chance.choice(["field"] * 5 + ["text"] * 2 + ["drop", "require", "close", "value", "gate", "list"]):
        case "field":
            fields[key] = copy.deepcopy(chance.choice(TYPES[:4] if name == "Shared" else TYPES)) | notes
        case "text":
            record["description"] = f"Text {chance.random()}."
        case "drop" if key not in record.get("required", ()):
            fields.pop(key, None)
        case "require" if key in fields:
            record["required"] = sorted({*record.get("required", ()), key})
        case "close":
            record["additionalProperties"] = not record.get("additionalProperties", True)
        case "value" if "enum" in fields.get(key, ()):
            fields[key]["enum"].append(f"v{chance.random()}")
        case "gate" if annotated:
            holder = chance.choice([record, fields.get(key, record)])
            if holder.pop("x-capability", None) is None:
                holder["x-capability"] = "colours"
        case "list" if name in MESSAGES["daemon"][1:]:
            branches = definitions["DaemonFrame"]["oneOf"]
            (branches.remove if ref(name) in branches else branches.append)(ref(name))


def write_fixture(file):
    frames = [
        ("app", {"type": "tell", "one": "x", "shared": {"id": "1"}}),
        ("daemon", {"type": "push", "state": "on"}),
        ("daemon", {"type": "ask_response", "requestId": "1"}),
    ]
    lines = [
        {"recording": 1, "app": "1.1.0", "daemon": "1.2.0"},
        *({"t": 0, "conn": 1, "from": sender, "text": json.dumps(frame)} for sender, frame in frames),
    ]
    file.parent.mkdir()
    file.write_text("".join(json.dumps(line) + "\n" for line in lines))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("annotated", [True, False], ids=["table of releases", "git tags"])
def test_no_short_cut_changes_a_report(tmp_path, monkeypatch, annotated, seed):
    chance, folder = random.Random(seed), repository(tmp_path / "project")
    monkeypatch.chdir(folder)
    schemas = first_schemas(annotated)
    settings = 'schemas = "schemas"\ngolden = "golden"\nwaivers = "waivers.toml"\n'
    (folder / "paseo-compat.toml").write_text(settings + ("" if annotated else 'releases = ["v*"]\n'))
    write_fixture(folder / "golden/a.jsonl")

    def write(schemas):
        (folder / "schemas").mkdir(exist_ok=True)
        (folder / "schemas/wire.json").write_text(json.dumps(schemas, indent=1))

    for version in [] if annotated else VERSIONS:
        write(schemas)
        commit(folder, f"v{version}")
        for _ in range(3):
            edit(schemas, chance, annotated)
    write(schemas)
    commit(folder)
    settings, verdicts = find_settings(), []
    base = base_commit(settings, None)

    def report(quiet):
        monkeypatch.setattr(comparisons, "is_quiet", quiet)
        project = ProjectSchemas(settings)
        gate = Gate(project, project.now(), base, date(2026, 1, 1))
        replayed = check_fixtures(settings.golden, "golden", gate.working)
        return gate.check_compatibility(), gate.inherited, gate.check_history(), replayed

    def counting(*arguments):
        verdicts.append(is_quiet(*arguments))
        return verdicts[-1]

    for _ in range(ROUNDS):
        edited = copy.deepcopy(schemas)
        for _ in range(chance.choice([1, 1, 2])):
            edit(edited, chance, annotated)
        write(edited)
        (folder / "waivers.toml").write_text(chance.choice(["format = 1", WAIVER]))
        with cache_turned_off():
            in_full, uncached = report(lambda *_: False), report(is_quiet)
        assert report(counting) == uncached == in_full
        if chance.random() < 0.1:
            schemas = edited
            commit(folder)
            base = base_commit(settings, None)
    assert {True, False} <= set(verdicts)


def side(label, schemas):
    return Side(label, Releases(load_document(Document(f"{label}:wire.json", json.dumps(schemas, indent=1)))))


def with_tell(record):
    schemas = first_schemas(annotated=False)
    schemas["$defs"]["Tell"] = record
    return schemas


@pytest.mark.parametrize(
    ("released", "base", "new"),
    [
        (message("tell", one={"type": "integer"}), message("tell"), message("tell", one=STRING)),
        (message("tell") | {"additionalProperties": False}, message("tell"), message("tell", one=STRING)),
        (message("tell", one=STRING), message("tell"), message("tell", one=STRING)),
    ],
    ids=["a name is used again", "a release was closed", "a removal is undone"],
)
def test_an_edit_that_only_one_release_notices_is_compared(released, base, new):
    olds = [side(f"v{n}", with_tell(record)) for n, record in enumerate([base, released, base])]
    before, after, policy = side("base", with_tell(base)), side("new", with_tell(new)), Policy()
    assert not diff(before, after, policy)
    expected = diff(before, after, policy, olds)
    assert {f.summary for f in expected} != {f.summary for f in diff(before, before, policy, olds)}
    assert comparisons.compare_sides(before, after, policy, olds) == expected


def test_a_quiet_edit_moves_the_findings_of_its_base_and_compares_no_release_in_full(monkeypatch):
    released, policy = first_schemas(annotated=False), Policy()
    base, olds = copy.deepcopy(released), [side("v1", released)]
    base["$defs"]["Push"]["properties"]["state"]["enum"].append("unsure")
    new = copy.deepcopy(base)
    new["$defs"]["Hello"]["properties"]["name"] = STRING
    before, after = side("base", base), side("new", new)
    (expected,) = diff(before, after, policy, olds)
    (standing,) = comparisons.standing_findings(before, policy, olds)
    assert standing.line < expected.line
    monkeypatch.setattr(comparisons, "diff", None)
    assert comparisons.compare_sides(before, after, policy, olds) == [expected]
