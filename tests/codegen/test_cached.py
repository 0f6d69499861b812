"""The cache may save work, and may never change the output."""

import json
import random

import pytest
from commands import GENERATOR, run_command
from effort import examples

from paseo_protocol.codegen import compile_schemas, compiler, stale_files, write_package
from paseo_protocol.codegen.cached import compile_with_cache
from paseo_protocol.files import InputError

S, NULL = {"type": "string"}, {"type": "null"}
TOPICS = "abcdefghijklmnopqrstuvwx"


def ref(file, name):
    return {"$ref": f"{file}.json#/$defs/{name}"}


def record(**fields):
    return {"type": "object", "properties": fields, "required": list(fields)}


def tagged(*branches):
    return {"discriminator": {"propertyName": "type"}, "oneOf": list(branches)}


def protocol():
    """Files that depend on one another through replies, inheritance, unions and competing names."""
    files = {
        "base": {"Base": record(page=record(n={"const": 1})), "Id": S, "CReplyPage": record(id=S)},
        "parts": {
            "Text": record(kind={"enum": ["text", "note"]}),
            "Image": record(kind={"const": "image"}, id=ref("base", "Id")),
        },
        "choice": {
            "Part": {"oneOf": [ref("parts", "Text"), ref("parts", "Image")]},
            "Child": {"allOf": [ref("base", "Base"), record(part=ref("choice", "Part"))]},
        },
        "frames": {},
    }
    extras = {
        "c": {"page": record(n=S)},
        "d": {"child": ref("choice", "Child")},
        "e": {"id": ref("base", "Id")},
    }
    for topic in TOPICS:
        files[topic] = {
            f"{topic.upper()}Ask": record(type={"const": f"{topic}_ask"}, requestId=S)
            | {"x-reply": f"{'g' if topic == 'f' else topic}_reply"},
            f"{topic.upper()}Reply": record(type={"const": f"{topic}_reply"}, **extras.get(topic, {})),
        }
    for sender, kind in ("App", "Ask"), ("Daemon", "Reply"):
        files["frames"] |= {
            f"{sender}Frame": tagged(ref("frames", f"{sender}Envelope")),
            f"{sender}Envelope": record(type={"const": "session"}, message=ref("frames", f"{sender}Message")),
            f"{sender}Message": tagged(*(ref(topic, topic.upper() + kind) for topic in TOPICS)),
        }
    return json.loads(json.dumps({name: {"$defs": definitions} for name, definitions in files.items()}))


def schemas_inside(schema):
    yield schema
    for child in (*schema.get("properties", {}).values(), *schema.get("allOf", ()), *schema.get("oneOf", ())):
        yield from schemas_inside(child)


FIELDS = [
    S,
    {"type": ["integer", "null"]},
    {"const": True},
    record(x=S),
    ref("parts", "Text"),
    ref("no", "Such"),
]
KEYWORDS = [
    *({"const": value} for value in (1, True, "image", "a_ask", "b_reply")),
    *({"description": "Edited."}, {"default": 1}, {"deprecated": True}, {"x-since": "1.0.0"}),
    *({"x-feature": "f"}, {"x-reply": "a_reply"}, {"x-declares": "features"}, {"required": []}),
    *({"minLength": 2}, {"pattern": "^a"}, {"pattern": r"(?=a)\p{L}"}, {"not": NULL}, {"enum": []}),
    *({"type": ["object", "string", "null"]}, {"additionalProperties": False}),
]


def edit(rng, file):
    definitions = file["$defs"]
    schema = rng.choice([each for top in definitions.values() for each in schemas_inside(top)])
    fields = schema.get("properties")
    if (roll := rng.random()) < 0.05:
        definitions[rng.choice(["New", "Text", "DReplyMore", "BasePage"])] = record(n={**S})
    elif fields and roll < 0.15:
        del fields[rng.choice(list(fields))]
    elif fields and roll < 0.6:
        key = rng.choice(["more", "page", "kind", "Kind", "id"])
        fields[key] = json.loads(json.dumps(rng.choice(FIELDS)))
    else:
        schema.update(rng.choice(KEYWORDS))


def save(folder, files):
    for name, file in files.items():
        (folder / f"{name}.json").write_text(json.dumps(file, indent=1))


@pytest.fixture
def full_runs(monkeypatch):
    runs, compile_tree = [], compiler.compile_tree
    monkeypatch.setattr(compiler, "compile_tree", lambda *given: runs.append(1) or compile_tree(*given))
    return runs


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "schemas").mkdir()
    save(tmp_path / "schemas", protocol())
    compile_with_cache(tmp_path / "schemas")
    return tmp_path / "schemas"


def refuse_full_run(*_):
    raise NotImplementedError


@pytest.mark.parametrize("seed", range(examples(quick=1, thorough=3)))
def test_random_edits_give_what_a_full_run_does(folder, monkeypatch, seed):
    rng, reused = random.Random(seed), 0
    for _ in range(60):
        files = protocol()
        for _ in range(rng.choice([1, 1, 2])):
            edit(rng, files[rng.choice(["base", "parts", "choice"] * 3 + [*"acdefg", "frames"])])
        save(folder, files)
        with monkeypatch.context() as patch:
            patch.setattr(compiler, "compile_tree", refuse_full_run)
            try:
                cached = compile_with_cache(folder)
            except NotImplementedError:
                continue
        assert cached == compile_schemas(folder)
        reused += 1
    assert reused >= 10


def test_an_edit_of_a_parent_reaches_what_uses_its_children(folder):
    pet = record(kind=S) | {"discriminator": {"propertyName": "kind"}}
    save(
        folder,
        {
            name: {"$defs": {name.title(): {"allOf": [ref(base, base.title()), record(**{name: S})]}}}
            for name, base in [("cat", "pet"), ("kitten", "cat")]
        },
    )
    for fields in {}, {"age": S}:
        save(folder, {"pet": {"$defs": {"Pet": pet | record(kind=S, **fields)}}})
        assert compile_with_cache(folder) == compile_schemas(folder)


def test_a_field_added_to_a_message_needs_no_full_run(folder, full_runs):
    files = protocol()
    files["h"]["$defs"]["HAsk"]["properties"]["note"] = S
    save(folder, files)
    assert "note: str" in compile_with_cache(folder).files["h.py"]
    assert not full_runs


def test_new_and_removed_files_and_damaged_output_are_seen(folder, tmp_path, full_runs):
    output = tmp_path / "out"
    write_package(compile_with_cache(folder), output)
    (output / "a.py").write_text("")
    assert (stale_files(folder, output), full_runs) == ([output / "a.py"], [])
    save(folder, {"new": {"$defs": {"New": record(n=S)}}})
    assert output / "new.py" in stale_files(folder, output)
    (folder / "base.json").unlink()
    with pytest.raises(InputError, match="refers to nothing"):
        stale_files(folder, output)


def test_an_edit_of_a_file_outside_the_folder_is_seen(folder):
    save(folder, {"new": {"$defs": {"New": record(n=ref("../outside", "Far"))}}})
    for field in "one", "two":
        save(folder.parent, {"outside": {"$defs": {"Far": record(**{field: S})}}})
        assert compile_with_cache(folder) == compile_schemas(folder)


def test_no_cache_keeps_nothing_and_writes_the_same(tmp_path, cache_folder):
    save(tmp_path, protocol())
    command = [GENERATOR, "--schemas", ".", "--output", "out"]
    run_command(*command, "--no-cache", cwd=tmp_path).check_returncode()
    assert not list(cache_folder.glob("*"))
    run_command(*command, "--check", cwd=tmp_path).check_returncode()
    assert list(cache_folder.glob("*"))
