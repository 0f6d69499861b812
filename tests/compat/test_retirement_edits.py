"""The edits that `retire` makes to schemas, settings and waivers leave all other text as it is."""

import random
from json import dumps, loads
from pathlib import Path

import pytest
from support import STRING, Memory, obj, protocol, ref, tagged

from paseo_protocol.files import InputError
from paseo_protocol.project.toml_edits import with_setting, without_waivers
from paseo_protocol.schema.history.removals import text_without
from paseo_protocol.schema.history.retirement import retire_in_schemas
from paseo_protocol.schema.loading.trees import document_for
from paseo_protocol.versions import Version

each_newline = pytest.mark.parametrize("newline", ["\n", "\r\n"])


@each_newline
@pytest.mark.parametrize(
    ("suffix", "before", "unwanted", "after"),
    [
        ("json", '{"a": 1, "b": 2, "c": 3}', "a b", '{"c": 3}'),
        ("json", '{"a": 1, "b": 2, "c": 3}', "b c", '{"a": 1}'),
        ("json", '{\n "a": 1, // A\n "b": [\n 2] // B\n}', "b", '{\n "a": 1 // A\n}'),
        ("json", '{\n "a": 1,\n /* B */\n "b": 2,\n}', "b", '{\n "a": 1,\n /* B */\n}'),
        ("json", '{ "a": 1\n, "b": 2\n}', "b", '{ "a": 1\n\n}'),
        ("yaml", "a: 1 # A\nb:\n  c: 2 # B\nd: 3\n", "b", "a: 1 # A\nd: 3\n"),
        ("yaml", "a: |\n  text\n\nb: 2\n", "a", "\nb: 2\n"),
        ("yaml", "a:\n- x: 1\n  y: 2\n- z\n", "a/0", "a:\n- z\n"),
        ("yaml", "a:\n- x: 1\n  y: 2\n", "a/0/x", "a:\n- y: 2\n"),
        ("yaml", "a:\n  x: 1\nb: 2\n", "a/x", "a:\n  {}\nb: 2\n"),
        ("yaml", "a: [x, y, z] # A\n", "a/0 a/2", "a: [y] # A\n"),
        ("yaml", "a: &n {x: 1}\nb: *n\nc: 1\n", "b", "a: &n {x: 1}\nc: 1\n"),
    ],
)
def test_removing_members(suffix, before, unwanted, after, newline):
    steps = {tuple(int(s) if s.isdigit() else s for s in path.split("/")) for path in unwanted.split()}
    document = document_for(f"schema.{suffix}", before.replace("\n", newline))
    assert text_without(document, steps) == after.replace("\n", newline)


@pytest.mark.parametrize("layout", [{}, {"indent": 2}, {"indent": "\t"}, {"separators": (",", ":")}])
def test_any_removal_gives_the_text_that_the_same_formatter_would(layout):
    chance = random.Random(1)
    for _ in range(50):
        value = {key: list(range(4)) for key in "abcd"}
        keys = chance.sample("abcd", chance.randrange(4))
        items = {(key, index) for key in value for index in chance.sample(range(4), chance.randrange(4))}
        left = {key: [i for i in value[key] if (key, i) not in items] for key in value if key not in keys}
        document = document_for("schema.json", dumps(value, **layout))
        assert text_without(document, items | {(key,) for key in keys}) == dumps(left, **layout)


@each_newline
@pytest.mark.parametrize(
    ("suffix", "before", "after"),
    [
        ("json", '[{"v": 1, "d": 2}]', '[{"v": 1, "d": 2, "retired": true}]'),
        ("json", '[{\n "v": 1,\n "d": 2\n}]', '[{\n "v": 1,\n "d": 2,\n "retired": true\n}]'),
        ("yaml", "- v: 1\n  d: 2 # D\n- x\n", "- v: 1\n  d: 2 # D\n  retired: true\n- x\n"),
        ("yaml", "- {v: 1, d: 2}\n", "- {v: 1, d: 2, retired: true}\n"),
    ],
)
def test_marking_a_row(suffix, before, after, newline):
    document = document_for(f"schema.{suffix}", before.replace("\n", newline))
    assert text_without(document, (), [(0,)]) == after.replace("\n", newline)


def test_an_edit_that_an_alias_would_repeat_is_refused():
    with pytest.raises(InputError, match=r"schema\.yaml: cannot edit this file safely"):
        text_without(document_for("schema.yaml", "a: &n {x: 1, y: 2}\nb: *n\n"), {("a", "x")})


def test_what_has_ended_stays_while_something_names_it():
    ended = {"x-until": "2.0.0"}
    values = {"old": ended, "new": {"x-capability": "flag", "x-fallback": "old"}}
    fields = {
        "state": {"enum": ["old", "new", "other"], "x-values": values},
        "id?": STRING | {"x-history": [{"until": "2.0.0", "required": True, "gate": "flag"}]},
        "gone": ref("Shared") | ended,
        "kept": ref("Shared"),
    }
    flags = obj({"flag?": {"type": "boolean", **ended}}) | {"x-declares": "capabilities"}
    document = protocol(
        app=[tagged("hello", capabilities=flags), tagged("watch") | ended],
        daemon=[tagged("push", fields) | {"x-follows": ["watch", "hello"]}],
        Shared=STRING,
        Spare=STRING,
    )
    rows = [{"version": version, "date": "2020-01-01"} for version in ("1.0.0", "2.0.0")]
    tree = Memory(document | {"x-releases": rows})
    after = loads(
        retire_in_schemas(Path("/schema.json"), tree, Version.parse("2.0.0")).tree.texts["schema.json"]
    )
    push = document["$defs"]["DaemonFrame"]["oneOf"][1]["properties"]["message"]["oneOf"][1]
    del push["properties"]["gone"]
    push["required"].remove("gone")
    assert after["$defs"] == document["$defs"]


OTHER = '[tool.other]\nfloor = "1.0.0"\nschemas = "x"\n'


@each_newline
@pytest.mark.parametrize(
    ("before", "value", "after"),
    [
        ("# floor = '0'\nFloor='1.0.0' # F\n", "2.0.0", "# floor = '0'\nFloor='2.0.0' # F\n"),
        (
            OTHER + '[tool.paseo-compat]\nfloor = "1.0.0"',
            "2.0.0",
            OTHER + '[tool.paseo-compat]\nfloor = "2.0.0"',
        ),
        ('schemas = "s" # S\n[gates]\n', "2.0.0", 'schemas = "s" # S\nfloor = "2.0.0"\n[gates]\n'),
        ('releases = [\n "v*",\n]\n', "2.0.0", 'floor = "2.0.0"\nreleases = [\n "v*",\n]\n'),
        (
            '[tool]\npaseo-compat.schemas = "s"\n',
            "2.0.0",
            '[tool]\npaseo-compat.schemas = "s"\npaseo-compat.floor = "2.0.0"\n',
        ),
        ('tool.paseo-compat = {a = "s"}', "2.0.0", 'tool.paseo-compat = {floor = "2.0.0", a = "s"}'),
        ('tool.paseo-compat = {a = "s", floor = "1"}', None, 'tool.paseo-compat = {a = "s"}'),
        ('a = "s"\nfloor = "1" # F\nb = 1\n', None, 'a = "s"\nb = 1\n'),
    ],
)
def test_editing_a_setting(before, value, after, newline):
    text = with_setting(before.replace("\n", newline), Path("paseo-compat.toml"), "floor", value)
    assert text == after.replace("\n", newline)


A = '[[waiver]]\nrule = "a"\n'
B = '# About b.\n[[ waiver ]] # b\nreason = """\n[[waiver]]\n# text"""  # end\n'
C = '# A heading.\n\n[[waiver]]\nmessage = [\n  "c",\n]\n'


@each_newline
@pytest.mark.parametrize(
    ("before", "unwanted", "after"),
    [
        (f"format = 1\n\n{A}\n{B}\n{C}", {0}, f"format = 1\n\n{B}\n{C}"),
        (f"format = 1\n\n{A}\n{B}\n{C}", {1}, f"format = 1\n\n{A}\n{C}"),
        (f"format = 1\n\n{A}\n{B}\n{C}", {0, 1, 2}, "format = 1\n\n# A heading.\n"),
        (f"# The file.\n{A}\n{A}", {0}, f"# The file.\n{A}"),
        (f"{A}\n{B}".rstrip(), {1}, A),
        ('waiver = [\n  {rule = "{"}, # a\n  {rule = "b"},\n]\n', {0}, 'waiver = [\n  {rule = "b"},\n]\n'),
    ],
)
def test_removing_waivers(before, unwanted, after, newline):
    text = without_waivers(before.replace("\n", newline), Path("waivers.toml"), unwanted)
    assert text == after.replace("\n", newline)
