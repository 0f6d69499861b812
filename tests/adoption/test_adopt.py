"""`paseo-compat adopt` on small projects. Every adoption is also judged by `jsonschema`, on sample values."""

import json
import random
from datetime import date
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from random_schemas import random_document, random_value
from schema_changes import mutated
from support import INTEGER, NULL, STRING, compat, git, obj, protocol, ref, tagged, union, write_json

from paseo_protocol.files import InputError
from paseo_protocol.project import release as release_module
from paseo_protocol.project.adoption import command
from paseo_protocol.project.release import amend_digests
from paseo_protocol.schema.history.releases import Releases
from paseo_protocol.schema.loading.bundle import Release
from paseo_protocol.schema.loading.loader import load_bundle
from paseo_protocol.versions import Version

SETTINGS = 'schemas = "schemas"\ndigests = "digests.json"\nwaivers = "waivers.toml"\n'
FIRST = [{"version": "1.0.0", "date": "2025-01-01"}]
FILE = Path("schemas/wire.json")
BOOLEAN = {"type": "boolean"}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("paseo-compat.toml").write_text(SETTINGS)
    Path("waivers.toml").write_text("format = 1\n")


def start(document):
    write_json(FILE, {"x-releases": FIRST, **document})
    list(amend_digests())


def adopt(document, version="2.0.0"):
    release = Release(Version.parse(version), date(2025, 6, 1), partial=False)
    return "\n".join(command.adopt_release(write_json(Path("new.json"), document), release))


def written():
    return json.loads(FILE.read_text())


def files():
    return {
        path: path.read_bytes() for path in Path().rglob("*") if path.is_file() and path.name != "new.json"
    }


def validator(version=None):
    releases = Releases(load_bundle(Path("schemas")))
    view = releases.at(Version.parse(version)) if version else releases.reader
    return Draft202012Validator(json.loads(json.dumps(view.bundle.to_json())))


def enum(*values):
    return {"type": "string", "enum": list(values)}


def test_additions_and_removals_get_their_release_and_keep_descriptions():
    start(obj(id={"description": "Who.", **STRING}, old=STRING, mode=enum("a", "b")))
    adopt(obj({"id?": STRING, "new": INTEGER, "mode": enum("b", "c")}))
    assert written()["properties"] == {
        "id": {"description": "Who.", **STRING, "x-history": [{"until": "2.0.0", "required": True}]},
        "old": {"x-until": "2.0.0", **STRING, "x-history": [{"until": "2.0.0", "required": True}]},
        "mode": {**enum("a", "b", "c"), "x-values": {"a": {"x-until": "2.0.0"}, "c": {"x-since": "2.0.0"}}},
        "new": {"x-since": "2.0.0", **INTEGER, "x-history": [{"since": "2.0.0", "required": True}]},
    }
    assert written()["required"] == ["mode"]


TREE = {"$defs": {"Tree": obj({"kids?": {"type": "array", "items": ref("Tree")}})}}
LEAFY = {"$defs": {"Leafy": obj({"kids?": {"type": "array", "items": ref("Leafy")}, "n?": INTEGER})}}
A, B, C = tagged("a"), tagged("b"), tagged("c")
HISTORIES = {
    "a field returns": [obj(x=STRING), obj(), obj(x=INTEGER), obj()],
    "a value returns": [obj(x=enum(*values)) for values in ("ab", "ac", "abc", "c")],
    "a branch returns": [obj(x=union(*branches)) for branches in ((A, B), (A, C), (A, B, C), (B, C))],
    "null comes and goes": [obj(x=x) for x in (A, {"anyOf": [A, NULL]}, A, {"anyOf": [B, NULL]})],
    "types change": [obj(x=x) for x in (STRING, INTEGER, {}, {"type": "array", "items": STRING})],
    "limits change": [
        obj(x=STRING | more) for more in ({"minLength": 1}, {"maxLength": 1}, {}, {"pattern": "b"})
    ],
    "an object closes": [
        obj(x=STRING),
        obj(x=STRING) | {"additionalProperties": False},
        obj({"x": STRING, "n?": INTEGER}) | {"additionalProperties": False},
        obj({"x": STRING, "n?": INTEGER}) | {"additionalProperties": True},
    ],
    "defaults change": [obj({"x?": STRING | more}) for more in ({}, {"default": "a"}, {"default": "b"}, {})],
    "one use of a recursive type changes": [
        obj(x=ref("Tree"), y=ref("Tree")) | TREE,
        obj(x=ref("Leafy"), y=ref("Tree")) | {"$defs": TREE["$defs"] | LEAFY["$defs"]},
        obj(x=ref("Leafy"), y=ref("Leafy")) | LEAFY,
        obj(x=ref("Tree"), y=ref("Leafy")) | {"$defs": TREE["$defs"] | LEAFY["$defs"]},
    ],
}
MEMBERS = [
    "",
    "a",
    "b",
    "c",
    "ab",
    1,
    None,
    [],
    ["a"],
    {},
    *({"type": tag} for tag in "abc"),
    {"kids": [{"n": "a"}]},
]
SAMPLES = [{}, *({"x": x} | more for x in MEMBERS for more in ({}, {"n": 1}, {"n": ""}, {"y": {}}, {"y": x}))]


@pytest.mark.parametrize("order", [(1, 2, 3), (3, 1, 2), (2, 3, 1)], ids=str)
@pytest.mark.parametrize("name", HISTORIES)
def test_each_view_accepts_what_its_release_did_in_whatever_order_they_are_adopted(name, order):
    documents = HISTORIES[name]
    start(documents[0])
    for index in order:
        before = json.loads(Path("digests.json").read_text())["releases"]
        adopt(documents[index], f"{index + 1}.0.0")
        assert json.loads(Path("digests.json").read_text())["releases"].items() > before.items()
    assert [row["version"] for row in written()["x-releases"]] == ["1.0.0", "2.0.0", "3.0.0", "4.0.0"]
    for number, document in enumerate(documents, 1):
        ours, theirs = validator(f"{number}.0.0"), Draft202012Validator(document)
        assert [value for value in SAMPLES if ours.is_valid(value) != theirs.is_valid(value)] == []
    assert list(amend_digests()) == ["digests.json is current"]


@pytest.mark.parametrize("seed", range(25))
def test_random_schemas_are_adopted_exactly_or_refused_with_nothing_written(seed):
    rng = random.Random(seed)
    first = random_document(rng, conditions=False)
    first = obj(x={"allOf": first["allOf"]}) | {"$defs": first["$defs"]}
    start(first)
    documents, saved = {"1.0.0": first, "2.0.0": mutated(rng, first)}, files()
    try:
        adopt(documents["2.0.0"])
    except InputError:
        assert files() == saved
        return
    values = [{"x": random_value(rng)} for _ in range(60)]
    for version, document in documents.items():
        ours, theirs = validator(version), Draft202012Validator(document)
        assert [value for value in values if ours.is_valid(value) != theirs.is_valid(value)] == []


POINT = obj(x=INTEGER, y=INTEGER, label=STRING)


def test_a_shared_definition_is_edited_once_and_reused_under_our_name():
    start(obj(a=ref("Point"), b=ref("Point")) | {"$defs": {"Point": POINT}})
    grown = obj({"x": INTEGER, "y": INTEGER, "label": STRING, "z?": INTEGER})
    adopt(obj({"a": grown, "b": grown, "c?": grown}))
    assert list(written()["$defs"]) == ["Point"]
    assert written()["properties"]["c"] == {"x-since": "2.0.0", **ref("Point")}


def test_a_use_that_alone_gains_a_field_extends_the_definition():
    start(obj(a=ref("Point"), b=ref("Point")) | {"$defs": {"Point": POINT}})
    report = adopt(obj(a=POINT, b=obj({"x": INTEGER, "y": INTEGER, "label": STRING, "z?": INTEGER})))
    assert written()["$defs"] == {
        "Point": POINT,
        "FrameB": {
            "type": "object",
            "allOf": [ref("Point")],
            "properties": {"z": {"x-since": "2.0.0", **INTEGER}},
        },
    }
    assert "FrameB; one use of Point changed" in report


def test_a_use_that_alone_changes_a_field_gets_a_copy():
    start(obj(a=ref("Point"), b=ref("Point")) | {"$defs": {"Point": POINT}})
    adopt(obj(a=POINT, b=obj(x=INTEGER, y=INTEGER, label={"type": ["string", "null"]})))
    assert written()["$defs"]["Point"] == POINT
    assert written()["$defs"]["FrameB"]["properties"]["label"] == {
        "type": ["string", "null"],
        "x-history": [{"until": "2.0.0", "schema": STRING}],
    }


def test_unreleased_changes_become_the_release_only_if_it_has_them():
    start(obj({"a?": {"x-since": "next", **STRING}, "b?": {"x-since": "next", **STRING}}))
    adopt(obj({"a?": STRING}))
    assert [field["x-since"] for field in written()["properties"].values()] == ["2.0.0", "next"]


LAYOUTS = {
    "tabs, CRLF and a byte-order mark": lambda value: (
        "\ufeff" + json.dumps(value, indent="\t").replace("\n", "\r\n")
    ),
    "four spaces": lambda value: json.dumps(value, indent=4) + "\n",
    "one line": lambda value: json.dumps(value, separators=(",", ":")),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_new_text_follows_the_layout_of_the_file(layout):
    start(obj(a=STRING, b=enum("x", "y")))
    FILE.write_bytes(LAYOUTS[layout](written()).encode())
    adopt(obj({"a?": STRING, "b": enum("x", "y", "z"), "c?": obj(d=INTEGER)}))
    assert FILE.read_bytes() == LAYOUTS[layout](json.loads(FILE.read_bytes())).encode()
    assert b'"2.0.0"' in FILE.read_bytes()


def test_comments_and_odd_spacing_stay():
    start(obj(a=STRING))
    text = (
        FILE.read_text()
        .replace('"type": "object",', '"type"  :  "object", // Why.\n')
        .replace("string", "str\\u0069ng")
    )
    FILE.write_text(text)
    adopt(obj({"a": STRING, "b?": INTEGER}))
    lines = iter(FILE.read_text().replace(",\n", "\n").splitlines())
    assert all(line in lines for line in text.replace(",\n", "\n").splitlines())


def test_older_drafts_and_nullable_are_edited_as_they_are_written():
    draft = {"$schema": "http://json-schema.org/draft-07/schema#"}
    start(
        draft
        | obj(a={"$ref": "#/definitions/A"}, b=STRING | {"nullable": True})
        | {"definitions": {"A": POINT}}
    )
    adopt(obj({"a": obj(x=INTEGER), "b": STRING, "c?": ref("New")}) | {"$defs": {"New": obj(n=STRING)}})
    assert list(written()["definitions"]) == ["A", "New"]
    assert validator("1.0.0").is_valid({"a": {"x": 1, "y": 1, "label": ""}, "b": None})
    assert not validator("2.0.0").is_valid({"a": {"x": 1}, "b": None})


def rpc(name, **fields):
    return [tagged(f"{name}.{half}", fields, requestId=STRING) for half in ("request", "response")]


def wire(rpcs, features, mode):
    info = tagged("info", features=obj({f"{name}?": BOOLEAN for name in features}), mode=enum(*mode))
    return protocol([request for request, _ in rpcs], [info, *(response for _, response in rpcs)])


def test_messages_go_to_their_domains_and_check_passes_once_the_list_is_done():
    request, response = rpc("chat.send")
    frames = wire([[{"$ref": f"chat.json#/$defs/{name}"} for name in ("Send", "Sent")]], ["old"], "ab")
    frames["$defs"]["DaemonFrame"]["oneOf"][1]["properties"]["message"]["oneOf"][1]["properties"][
        "features"
    ] |= {"x-declares": "features"}
    write_json(
        Path("schemas/chat.json"),
        {"$defs": {"Send": {"x-reply": "chat.send.response", **request}, "Sent": response}},
    )
    start(frames)
    commit_first()
    new = wire(
        [rpc("chat.send"), rpc("chat.pin"), rpc("hosts.add")], ["old", "chatPins", "connectedHosts"], "abc"
    )
    done = compat(
        "adopt", write_json(Path("new.json"), new), "v2.0.0", "--today", "2025-06-01", "--partial", cwd="."
    )
    assert done.returncode == 0, done.stderr
    assert written()["x-releases"][1] == {"version": "2.0.0", "date": "2025-06-01", "partial": True}
    assert (
        'rule = "value-unknown"\nmessage = "info"\npath = "/message/mode"\nbefore = "2.0.0"'
        in Path("waivers.toml").read_text()
    )
    assert compat("check", cwd=".").returncode == 1
    for file, name, gate in (
        ("chat", "ChatPinRequest", "chatPins"),
        ("hosts", "HostsAddRequest", "connectedHosts"),
    ):
        assert f'Proposed by its name: "x-feature": "{gate}"' in done.stdout
        document = json.loads(Path(f"schemas/{file}.json").read_text())
        message = document["$defs"][name]
        assert (message["x-since"], message["x-reply"].endswith(".response")) == ("2.0.0", True)
        message["x-feature"] = gate
        write_json(Path(f"schemas/{file}.json"), document)
    checked = compat("check", cwd=".")
    assert checked.returncode == 0, checked.stdout


DIFFERENCES = """
[[difference]]
omit = "plain-unions"
reason = "Not allowed."
[[difference]]
omit = "container-defaults"
reason = "Not allowed."
[[difference]]
ours = "secret"
reason = "Sent, but never declared."
[[difference]]
theirs = "debug"
path = "/mode"
reason = "Never sent."
"""


def with_differences(text):
    Path("paseo-compat.toml").write_text(SETTINGS + 'differences = "differences.toml"\n')
    Path("differences.toml").write_text(text, encoding="utf-8")


def test_recorded_differences_are_subtracted_by_adopt_and_by_the_diff_loop():
    ours = obj({"secret?": STRING, "list?": {"type": "array"}, "u": union(A, B), "mode": enum("a", "b")})
    start(ours)
    with_differences("\ufeff" + DIFFERENCES.replace("\n", "\r\n").replace("reason", "Reason"))
    adopt(
        obj(
            {
                "list?": {"type": "array", "default": []},
                "u": {"anyOf": [A, B]},
                "mode": enum("a", "b", "debug"),
            }
        )
    )
    assert written()["properties"] == ours["properties"]
    assert "secret" in compat("changelog", "2.0.0", "new.json", cwd=".").stdout
    listed = compat("changelog", "2.0.0", "new.json", "--upstream", cwd=".")
    assert listed.returncode == 0
    assert not any(word in listed.stdout for word in ("secret", "list", "debug"))
    assert compat("diff", "2.0.0", "new.json", "--upstream", cwd=".").returncode == 0


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ('omit = "container-defaults"', "needs a `reason`"),
        ('omit = "all"\nreason = "r"', "`omit` is container-defaults or"),
        ('our = "a"\nreason = "r"', "did you mean 'ours'"),
        ('ours = "b"\nreason = "r"', "the schemas have no 'b'"),
        ('ours = "a"\npath = "a"\nreason = "r"', "must be a JSON Pointer"),
    ],
)
def test_a_malformed_difference_is_refused(table, cause):
    start(obj(a=STRING))
    with_differences(f"[[difference]]\n{table}\n")
    with pytest.raises(InputError, match=f"differences.toml: difference 1: .*{cause}"):
        adopt(obj(a=STRING))


@pytest.mark.parametrize(
    "theirs",
    [
        obj({"a": STRING, "b?": STRING}),
        obj({"a?": STRING}),
        obj(a=STRING | {"minLength": 1}),
        obj(a=STRING | {"default": ""}),
        obj(a=STRING | {"x-lenient": True}),
        obj(a=STRING) | {"additionalProperties": True},
        obj(a=STRING) | {"additionalProperties": False},
    ],
)
def test_nothing_is_written_if_the_edits_miss_a_difference(monkeypatch, theirs):
    start(obj(a=STRING))
    saved = files()
    monkeypatch.setattr(command, "merge", lambda *_, **__: None)
    with pytest.raises(InputError, match=r"nothing was written:\n.* only the"):
        adopt(theirs)
    assert files() == saved


def test_nothing_is_written_if_the_edits_reach_another_release(monkeypatch):
    start(obj(a=STRING))
    saved = files()
    monkeypatch.setattr(
        command, "merge", lambda draft, *_, **__: draft.file(FILE.as_posix())["properties"].update(b={})
    )
    with pytest.raises(InputError, match=r"the view at 1\.0\.0 would change"):
        adopt(obj({"a": STRING, "b?": {}}))
    assert files() == saved


@pytest.mark.parametrize(
    ("document", "version", "cause"),
    [
        (obj(), "1.0.0", "already released"),
        ({"$defs": {"A": STRING}}, "2.0.0", "has no root that says anything"),
        (protocol(), "2.0.0", "its roots are not those of the schemas"),
    ],
)
def test_what_cannot_be_adopted_is_refused(document, version, cause):
    start(obj(a=STRING))
    saved = files()
    with pytest.raises(InputError, match=cause):
        adopt(document, version)
    assert files() == saved


def test_yaml_is_refused_by_name():
    Path("schemas").mkdir()
    Path("schemas/wire.yaml").write_text("type: object\nproperties:\n  a: {type: string}\n")
    with pytest.raises(InputError, match=r"wire\.yaml: adopt edits only JSON files"):
        adopt(obj({"a?": STRING, "b?": STRING}))


def test_roots_may_be_named_in_the_settings():
    Path("paseo-compat.toml").write_text(SETTINGS + 'daemon-roots = ["Event"]\n')
    start({"$defs": {"Event": obj(a=STRING), "Other": STRING}})
    adopt({"$defs": {"Event": obj({"a": STRING, "b?": STRING})}})
    assert written()["$defs"]["Event"]["properties"]["b"] == {"x-since": "2.0.0", **STRING}


def test_check_passes_after_inserting_a_release_whose_break_is_waived():
    start(obj(mode=enum("a", "b")))
    adopt(obj(mode=enum("a", "b")), "3.0.0")
    commit_first()
    adopt(obj(mode=enum("a")))
    assert 'before = "3.0.0"' in Path("waivers.toml").read_text()
    checked = compat("check", cwd=".")
    assert checked.returncode == 0, checked.stdout


def test_an_object_that_the_input_repeats_is_defined_once():
    start(obj())
    report = adopt(obj({"a?": POINT, "b?": {"type": "array", "items": POINT}}))
    assert written()["$defs"] == {"FrameA": POINT}
    assert "FrameA; the input has no name for it" in report


def test_a_lenient_field_that_the_input_leaves_open_can_keep_our_schema():
    ours = obj(a={"x-lenient": True, **STRING})
    start(ours)
    with_differences('[[difference]]\nomit = "opaque-values"\nreason = "A transform hides it."\n')
    adopt(obj(a={"x-lenient": True}))
    assert written()["properties"] == ours["properties"]


def commit_first():
    git(".", "init", "-q")
    git(".", "add", ".")
    git(".", "commit", "-qm", "First")


def test_a_break_cannot_hide_behind_the_waiver_of_the_release_that_the_change_adopts():
    start(obj(mode=enum("a", "b")))
    commit_first()
    adopt(obj(mode=enum("a", "b", "c")))
    assert compat("check", cwd=".").returncode == 0
    document = written()
    document["properties"]["mode"]["enum"].append("d")
    document["properties"]["mode"]["x-values"]["d"] = {"x-since": "next"}
    write_json(FILE, document)
    checked = compat("check", "--format", "json", cwd=".")
    failing = [each for each in json.loads(checked.stdout)["findings"] if each["severity"] != "note"]
    assert (checked.returncode, {release for each in failing for release in each["releases"]}) == (
        1,
        {"2.0.0"},
    )


def test_a_partial_release_is_never_presented_as_fully_compared():
    start(obj(x=STRING))
    release = Release(Version.parse("2.0.0"), None, partial=True)
    list(command.adopt_release(write_json(Path("new.json"), obj(x=STRING)), release))
    commit_first()
    said = "Known only in part, and compared only as far as the schemas go: 2.0.0."
    for arguments in (["check"], ["diff", "2.0.0", "next"], ["changelog", "1.0.0", "2.0.0"]):
        assert said in " ".join(compat(*arguments, cwd=".").stdout.split())
    assert "in part" not in compat("changelog", "1.0.0", "next", cwd=".").stdout


@pytest.mark.parametrize("obstacle", ["models", "digests.json"])
def test_nothing_is_written_if_the_models_or_the_digests_cannot_be(obstacle, monkeypatch):
    start(wire([rpc("chat.send")], ["old"], "ab"))
    Path("paseo-compat.toml").write_text(SETTINGS + 'generated = "models"\n')
    if obstacle == "models":
        Path("models").write_text("A file is in the folder's place.")
    else:
        write = release_module.write_text

        def full_disk(path, text):
            if path.name == obstacle:
                raise InputError("no space left")
            write(path, text)

        monkeypatch.setattr(release_module, "write_text", full_disk)
    before = files()
    with pytest.raises(InputError):
        adopt(wire([rpc("chat.send"), rpc("hosts.add")], ["old"], "ab"))
    assert files() == before


def test_the_summary_counts_the_differences_that_were_subtracted():
    start(obj(mode=enum("a")))
    with_differences('[[difference]]\ntheirs = "debug"\npath = "/mode"\nreason = "Never sent."\n')
    assert "equals new.json, apart from 1 recorded difference;" in adopt(obj(mode=enum("a", "debug")))
    assert "equals new.json;" in adopt(obj(mode=enum("a")), "3.0.0")
