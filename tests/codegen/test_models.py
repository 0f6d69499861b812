"""Someone else's schemas, compiled and imported: the models must mean what the schemas mean."""

import importlib
import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
from pydantic import BaseModel, ValidationError, field_validator

from paseo_protocol.base import ABSENT, Unknown
from paseo_protocol.base.validators import TOLERANT, validator_of
from paseo_protocol.codegen import compile_schemas, write_package
from paseo_protocol.files import InputError

AWKWARD = Path(__file__).with_name("awkward.json")
ROOT = Path(__file__).parents[2]


def install(schemas, folder, name):
    write_package(compile_schemas(schemas), folder / name)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        return importlib.import_module(name)


def schema_file(folder, schema, name="schema.json"):
    (folder / name).write_text(json.dumps(schema))
    return folder / name


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    return install(AWKWARD, tmp_path_factory.mktemp("awkward"), "awkward_models")


def accepts(hint, value):
    try:
        validator_of(hint).validate_json(json.dumps(value))
    except ValidationError:
        return False
    return True


GROUP = {"shapeKind": "group", "state": "open"}
SAMPLES = {
    "Names": [
        *({key: 1} for key in ("class", "_meta", "$ref", "json", "a-b", "a_b", "aB", "", "self", "class_")),
        *({"list": value} for value in (["a"], [""], None, "a")),
        *({"2fa": value} for value in ("b\n", "b")),
        {"properties": {"a": 1.5, "b": "1"}},
    ],
    "Node": [
        *({"id": value} for value in (1, 1.0, 1.5, 0, True, "1", None, 10**30)),
        *({"id": 1, "kids": [{"id": 2, "kids": [kid]}]} for kid in ({"id": 3}, {})),
        *(
            {"id": 1, "shape": shape}
            for shape in (None, {}, {"shapeKind": "dot"}, {"shape_kind": "dot"}, GROUP)
        ),
        {"id": 1, "shape": {"shapeKind": "dot", "size": 1}},
        {"id": 1, "shape": {**GROUP, "of": {"id": 1}}},
    ],
    "Outcome": [{"ok": True, "value": None}, {"ok": 1, "value": 1}, {"ok": False, "value": 1}, {"value": 1}],
    "tree.of-text": ["a", ["a", [[]]], ["a", [1]]],
    "Values": [
        *({key: value} for key in ("one", "yes", "mixed") for value in (1, 1.0, True, 0, False, "0", None)),
        *({"tenths": value} for value in (2, 0.25, 2.5)),
        *({key: value} for key in ("either", "untyped") for value in ("a", "abc", 1, -1, 0.5, [], None)),
        *({"day": value} for value in ("2026-02-28", "2026-02-30")),
        *({"set": value} for value in ([1, True], [1, 1.0], [{"a": 1}, {"a": 1}], [1, 2, 3, 4])),
        *({key: {name: "x"}} for key in ("env", "flags") for name in ("A", "a.b", "axb")),
        *({"extensions": value} for value in ({"id": "a", "x-a": 1}, {"x-a": "1"}, {"a": 1})),
    ],
}


@pytest.mark.parametrize("name", SAMPLES)
def test_models_agree_with_jsonschema(awkward, name):
    schema = {**json.loads(AWKWARD.read_text(encoding="utf-8")), "$ref": f"#/definitions/{name}"}
    oracle = jsonschema.Draft7Validator(schema, format_checker=jsonschema.FormatChecker())
    hint = getattr(awkward, {"tree.of-text": "TreeOfText"}.get(name, name))
    verdicts = [oracle.is_valid(value) for value in SAMPLES[name]]
    assert [accepts(hint, value) for value in SAMPLES[name]] == verdicts
    assert set(verdicts) == {True, False}


def test_keys_that_compete_for_a_name_stay_apart(awkward):
    value = {"aB": 1, "a_b": 2, "a-b": 3, "class": "c", "class_": 4, "_meta": {}, "$ref": "r", "名前": "n"}
    names = awkward.Names.model_validate(value)
    assert (names.a_b, names.a_b_, names.class_, names.ref) == (1, 2, "c", "r")
    assert names.model_dump() == value
    assert awkward.Names(a_b=1).model_dump() == {"aB": 1}


def test_a_hostile_description_is_only_a_docstring(awkward):
    assert '"""\n' in awkward.Names.__doc__
    assert r"\x1b[31m \N{x} {{ 1 }}" in awkward.Names.__doc__


def test_the_constructor_leaves_out_none_fills_constants_and_refuses_typos(awkward):
    assert awkward.Node(id=1, kids=None).model_dump() == {"id": 1}
    assert awkward.Node(id=1, shape=None).model_dump() == {"id": 1, "shape": None}
    assert awkward.Node(id=1).shape is ABSENT
    assert not ABSENT
    assert awkward.Node(id=1, shape=awkward.ShapeObjectDot()).model_dump()["shape"] == {"shapeKind": "dot"}
    with pytest.raises(TypeError, match="Node has no field 'kid'"):
        awkward.Node(id=1, kid=[])


def test_a_model_keeps_its_rules_inside_an_ordinary_one(awkward):
    class Holder(BaseModel):
        node: awkward.Node

    assert Holder.model_validate({"node": {"id": 1.0}}).model_dump_json() == '{"node":{"id":1}}'
    assert not accepts(awkward.Node, {"id": "1"})
    with pytest.raises(ValidationError):
        Holder.model_validate({"node": {"id": "1"}})


def test_a_recursive_alias_keeps_its_rules_inside_an_ordinary_model(awkward):
    class Holder(BaseModel):
        tree: awkward.TreeOfText

    assert Holder.model_validate({"tree": ["a", ["b"]]}).tree == ["a", ["b"]]
    with pytest.raises(ValidationError):
        Holder.model_validate({"tree": ["a", [b"b"]]})


def test_a_subclass_is_told_that_its_validators_would_not_run(awkward):
    class Checked(awkward.Base):
        check = field_validator("id")(lambda value: value)

    with pytest.raises(TypeError, match="validators would not run"):
        Checked(id=1)


@pytest.mark.parametrize("tool", ["ruff check --ignore-noqa --select F", "ruff format --check"])
def test_the_output_passes_our_own_checks(awkward, tool):
    """tests/typing runs mypy on it."""
    command = [sys.executable, "-m", *tool.split(), *awkward.__path__]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout


def test_constants_beyond_64_bits_are_exact(tmp_path):
    huge = install(AWKWARD.with_name("huge_constants.json"), tmp_path, "huge_models")
    assert [accepts(huge.Limits, {"n": 2**64 - less}) for less in (1, 2)] == [True, False]


def test_an_unknown_branch_has_its_tag_under_the_attribute_of_the_known_ones(awkward):
    read = validator_of(awkward.Shape).validate_python
    assert read({"shapeKind": "star"}, context=TOLERANT).shape_kind == "star"
    ajar = read({"shapeKind": "group", "state": "ajar"}, context=TOLERANT)
    assert isinstance(ajar, Unknown)
    assert (ajar.shape_kind, ajar.state) == ("group", "ajar")
    assert not isinstance(ajar, awkward.KnownShapeObjectGroup)
    assert isinstance(read({"shapeKind": "group", "state": "shut"}), awkward.KnownShapeObjectGroup)


def test_a_union_of_two_thousand_messages_compiles_and_validates(tmp_path):
    branches = [
        {"type": "object", "properties": {"type": {"const": f"m{n}"}}, "required": ["type"]}
        for n in range(2000)
    ]
    wide = install(schema_file(tmp_path, {"$defs": {"Event": {"oneOf": branches}}}), tmp_path, "wide_models")
    assert type(validator_of(wide.Event).validate_python({"type": "m1999"})) is wide.EventM1999
    assert not accepts(wide.Event, {"type": "m2000"})


ARGS = {"type": "object", "properties": {"n": {"type": "integer"}, "more": {"$ref": "#/$defs/Args"}}}
TO_ARGS = {"$ref": "#/$defs/Args"}


def narrowed(folder, wide, narrow, order=1):
    parts = [{"$ref": "#/$defs/Base"}, {"properties": {"args": narrow}, "required": ["args"]}]
    definitions = {
        "Base": {"type": "object", "properties": {"args": wide}},
        "Req": {"allOf": parts[::order]},
        "Args": ARGS,
        "Open": {"type": "object"},
    }
    return install(schema_file(folder, {"$defs": definitions}), folder, folder.name)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("wide", "narrow"),
    [
        ({"type": ["array", "null", "object", "string"]}, TO_ARGS),
        ({"type": "object", "additionalProperties": True}, {"allOf": [TO_ARGS]}),
        ({"$ref": "#/$defs/Open"}, TO_ARGS),
        ({"anyOf": [{"type": "null"}, {"type": "object"}]}, TO_ARGS),
        ({"type": "object", "properties": {"n": {"type": "number"}}}, TO_ARGS),
        ({"type": ["null", "object"]}, {"anyOf": [TO_ARGS, {"type": "null"}]}),
    ],
)
def test_a_narrowed_field_keeps_the_named_type(tmp_path, wide, narrow, order):
    m = narrowed(tmp_path, wide, narrow, order)
    assert m.Req(args=m.Args(n=1)).model_dump() == {"args": {"n": 1}}
    assert type(m.Req.model_validate({"args": {}}).args) is m.Args


def test_narrowed_items_keep_the_named_type(tmp_path):
    m = narrowed(tmp_path, {"type": "array", "items": {"type": "object"}}, {"items": TO_ARGS})
    assert m.Req(args=[m.Args()]).model_dump() == {"args": [{}]}


@pytest.mark.parametrize("rule", [{"required": ["more"]}, {"properties": {"n": {"minimum": 1}}}])
def test_a_rule_that_the_named_type_lacks_is_still_checked(tmp_path, rule):
    m = narrowed(tmp_path, rule, TO_ARGS)
    assert accepts(m.Req, {"args": {"n": 1, "more": {}}})
    assert not accepts(m.Req, {"args": {"n": 0}})


def test_yaml_compiles_to_what_the_same_json_does(tmp_path):
    (tmp_path / "a.yaml").write_text("$defs:\n  Switch:\n    enum: [on, no, 2020-01-01]  # All are text.\n")
    as_json = schema_file(tmp_path, {"$defs": {"Switch": {"enum": ["on", "no", "2020-01-01"]}}}, "a.json")
    source = compile_schemas(tmp_path / "a.yaml").files["a.py"]
    assert source.replace("a.yaml", "a.json") == compile_schemas(as_json).files["a.py"]


def test_files_that_refer_to_each_other_share_a_module(tmp_path):
    for name, other in ("egg", "hen"), ("hen", "egg"):
        fields = {"from": {"$ref": f"{other}.json"}}
        schema_file(tmp_path, {"type": "object", "properties": fields}, f"{name}.json")
    farm = install(tmp_path, tmp_path, "farm_models")
    assert isinstance(farm.Hen.model_validate({"from": {"from": {}}}).from_.from_, farm.Hen)
    assert not accepts(farm.Hen, {"from": {"from": 1}})


def test_what_is_not_enforced_is_said_with_its_place(tmp_path):
    unchecked = {
        "Not": {"type": "string", "not": {"const": "a"}},
        "Overlap": {"oneOf": [{"type": "integer"}, {"type": "number"}]},
        "Pair": {"type": "array", "prefixItems": [{"type": "string"}, {"type": "integer"}]},
        "Half": {"const": 0.5},
        "Full": {"type": "object", "properties": {"a": {}}, "minProperties": 1},
        "Keyed": {"type": "object", "patternProperties": {"^a": {"type": "string"}}},
    }
    warnings = compile_schemas(schema_file(tmp_path, {"$defs": unchecked})).warnings
    assert [warning.split("/$defs/")[1].partition(":")[0] for warning in warnings] == list(unchecked)
    assert "schema.json:1 at /$defs/Not: the models do not check `not`" in warnings[0]
    assert compile_schemas(AWKWARD).warnings == []


def test_a_pattern_that_cannot_run_is_a_located_error(tmp_path):
    schema = {"$defs": {"Word": {"type": "string", "pattern": r"(?=a)\p{L}"}}}
    with pytest.raises(InputError, match=r"at /\$defs/Word: no engine"):
        compile_schemas(schema_file(tmp_path, schema))
