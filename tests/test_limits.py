"""The limits of docs/limits.md, as a user meets them, under a cap on memory and processor time."""

import json
import resource
import sys

import pytest
from commands import GENERATOR, run_command
from support import INTEGER, STRING, git, obj, protocol, ref, session, tagged

from paseo_protocol import wire
from paseo_protocol.schema.patterns import compile_pattern, matches

COMPAT = "paseo-compat"
COMMANDS = {
    "diff": [COMPAT, "diff", "old.json", "new.json"],
    "check": [COMPAT, "check"],
    "export": [COMPAT, "export"],
    "explain": [COMPAT, "explain", "m"],
    "validate": [COMPAT, "validate", json.dumps(session("m", v="a" * 70))],
    "generate": [GENERATOR, "--output", "out"],
}
TAG = "COMPAT(a): added in v1.2.0, remove after 2999-03-01."
LONGEST_CHAIN = 200 if (3, 12) <= sys.version_info < (3, 12, 3) else 499


def capped(folder, *command):
    done = run_command(*command, cwd=folder, limits={resource.RLIMIT_AS: 2**31, resource.RLIMIT_CPU: 15})
    assert "Traceback" not in done.stderr
    return done


def levels(count, link):
    return lambda leaf: {f"D{n}": link(ref(f"D{n + 1}")) for n in range(count)} | {f"D{count}": leaf}


def unions(leaf):
    return {"D0": {"allOf": [{"anyOf": [obj({f"a{n}": leaf}), obj({f"b{n}": leaf})]} for n in range(30)]}}


def nested(leaf):
    for _ in range(130):
        leaf = obj(a=leaf)
    return {"D0": leaf}


def either(old, new):
    return lambda leaf: {"D0": old if leaf is STRING else new}


SCHEMAS = {
    "required": levels(30, lambda next: obj(a=next, b=next)),
    "optional": levels(30, lambda next: obj({"a?": next, "b?": next})),
    "anyOf": levels(30, lambda next: {"anyOf": [next, next]}),
    "allOf": levels(30, lambda next: {"allOf": [next, next]}),
    "unions": unions,
    "chain": levels(LONGEST_CHAIN, lambda next: next),
    "long chain": levels(5000, lambda next: obj(a=next)),
    "nested": nested,
    "enum": either({"enum": list(range(10_000))}, {"enum": list(range(10_001))}),
    "pattern": either(*({**STRING, "pattern": p, "minLength": 60} for p in ("^(a+)+b$", "^(a|aa)+c$"))),
    "minLength": either({**STRING, "minLength": 10**12}, {**STRING, "minLength": 10**12 - 1}),
    "minItems": lambda leaf: {"D0": {"type": "array", "items": leaf, "minItems": 10**12}},
    "number": either(*({"type": "number", "multipleOf": 1e-300, "minimum": 10**4000 - n} for n in (0, 1))),
}


def run_on(folder, schema, command):
    old, new = (protocol(daemon=[tagged("m", v=ref("D0"))], **SCHEMAS[schema](x)) for x in (STRING, INTEGER))
    for name in ("old.json", "new.json"):
        (folder / name).write_text(json.dumps(old))
    (folder / "paseo-compat.toml").write_text('schemas = "new.json"')
    for step in (["init"], ["add", "."], ["commit", "-m", "Old"]) if command == "check" else ():
        git(folder, *step)
    (folder / "new.json").write_text(json.dumps(new))
    return capped(folder, *COMMANDS[command])


@pytest.mark.parametrize(
    ("schema", "command", "status", "output"),
    [
        ("required", "check", 1, "Failed"),
        ("required", "generate", 0, "wrote"),
        ("optional", "diff", 1, "witness"),
        ("optional", "explain", 0, "example"),
        ("anyOf", "diff", 1, "witness"),
        ("anyOf", "validate", 1, "must be a number"),
        ("allOf", "diff", 1, "witness"),
        ("chain", "diff", 1, "witness"),
        ("enum", "diff", 1, "10000"),
        ("pattern", "diff", 1, "witness"),
        ("pattern", "validate", 1, "must match"),
        ("minLength", "diff", 1, "Failed"),
        ("minItems", "diff", 1, "Failed"),
        ("number", "diff", 1, "Failed"),
    ],
)
def test_a_costly_schema_within_the_limits_is_handled(tmp_path, schema, command, status, output):
    done = run_on(tmp_path, schema, command)
    assert (done.returncode, output in done.stdout) == (status, True)


@pytest.mark.parametrize(
    ("schema", "command", "limit"),
    [
        ("unions", "validate", "50,000 combinations"),
        ("long chain", "generate", "500 references"),
        ("nested", "export", "256 levels"),
    ],
)
def test_a_schema_past_a_limit_is_refused(tmp_path, schema, command, limit):
    done = run_on(tmp_path, schema, command)
    assert (done.returncode, "new.json" in done.stderr, f"limit of {limit}" in done.stderr) == (2, True, True)


@pytest.mark.parametrize(
    ("command", "file", "mebibytes"),
    [(["export", "--schemas", "a.json"], "a.json", 64), (["check"], "paseo-compat.toml", 1)],
)
def test_a_file_past_its_size_is_refused(tmp_path, command, file, mebibytes):
    with (tmp_path / file).open("wb") as sparse:
        sparse.truncate(2**33)
    done = capped(tmp_path, COMPAT, *command)
    assert done.returncode == 2
    assert f"{file}: larger than the limit of {mebibytes} MiB" in done.stderr


def test_a_key_of_very_many_parts_is_refused(tmp_path):
    (tmp_path / "paseo-compat.toml").write_text("\n" + 'a."b".' * 50_000 + "c = 1")
    done = capped(tmp_path, COMPAT, "check")
    assert done.returncode == 2
    assert "paseo-compat.toml:2: a key of more than the limit of 100 parts" in done.stderr


def test_the_scan_reads_long_crowded_and_deep_files(tmp_path):
    sources = {
        "long.ts": f"// {TAG}" + " word" * 200_000,
        "many.go": f"// {TAG}\nvar a = 1\n" * 2000,
        "deep.ts": f"// {TAG}\nx = " + "[" * 100_000 + "]" * 100_000,
        "open.ts": f"// {TAG}\nx = " + "([" * 100_000,
        "deep.py": f"# {TAG}\nx = " + "a and " * 20_000 + "a",
        "long.py": f"# {TAG}\n" + "a = f(1, b)\n" * 12_000,
        "huge.ts": f"// {TAG}" + " " * 2**22,
    }
    for name, source in sources.items():
        (tmp_path / name).write_text(source)
    report = json.loads(capped(tmp_path, COMPAT, "scan", "--format", "json").stdout)
    assert len(report["tags"]) == 2005
    (unread,) = (each for each in report["findings"] if each["rule"] == "file-unreadable")
    assert (unread["file"], "limit of 4 MiB" in unread["summary"]) == ("huge.ts", True)


def validate_file(folder, text, schema):
    (folder / "a.json").write_text(json.dumps(schema))
    (folder / "frames").write_bytes(text.encode())
    return capped(folder, COMPAT, "validate", "--schemas", "a.json", "frames")


def test_validate_has_the_limits_of_the_wire(tmp_path):
    frames = "\n".join(
        '{"a":' * depth + '"[{"' + "}" * depth for depth in (wire.MAX_DEPTH, wire.MAX_DEPTH + 1)
    )
    done = validate_file(tmp_path, frames, obj({"a?": {}}))
    assert done.returncode == 2
    assert "frames:2: a frame nested deeper than the limit of 200 levels" in done.stderr


@pytest.mark.parametrize(
    "text",
    ['{"a":"],"}\r{"a":""}\r{"a":1}\r', '[{"a":"],"}, {"a":\r\n""},\r\n{"a":1}\r\n]'],
    ids=["CR", "array"],
)
def test_validate_finds_each_frame_and_its_line(tmp_path, text):
    output = validate_file(tmp_path, text, obj(a=STRING)).stdout
    assert ("frames:3:" in output, "2 of 3 valid" in output) == (True, True)


def test_an_array_is_one_frame_where_the_protocol_sends_arrays(tmp_path):
    assert "1 of 1 valid" in validate_file(tmp_path, "[1, 2]", {"type": "array"}).stdout


def test_a_frame_with_very_many_bad_keys_names_the_first():
    payload = {"requestId": "r", **{f"k{number}": 1 for number in range(30_000)}}
    with pytest.raises(wire.ProtocolError, match="/message/payload/k0: is not an allowed key"):
        wire.decode_daemon_frame(json.dumps(session("plugin.remove.response", payload=payload)))


@pytest.mark.parametrize(
    "pattern", [r"^(\w\_?)+$", r"^(?:[a\-z]|\.)*$", r"(\d\s)+\b", r"^(.)+$", r"^(\p{L})+$", r"^(?!b)(a)+$"]
)
def test_long_texts_match_as_they_do_in_javascript(pattern):
    for unit in ("a", "a_", "-.", "m", "1 ", "é", "٣\xa0", "a\n", "\u2028"):
        for text in (unit * 14, unit * 14 + "\n", unit * 14 + "a"):
            assert matches(pattern, text) == (compile_pattern(pattern).find(text) is not None), text
