"""The TypeScript emitter. The tests that run tsc need the packages of tools/typescript."""

import re
from pathlib import Path

import pytest
from node_support import tsc
from support import INTEGER, STRING, obj, protocol, ref, tagged, union, write_json

from paseo_protocol import messages
from paseo_protocol.codegen.typescript import compile_typescript
from paseo_protocol.files import InputError

ASK = tagged("ask", requestId=STRING, mode=ref("Mode")) | {"x-reply": "answer", "x-feature": "asking"}
STATUS = obj(status=STRING) | {"additionalProperties": True, "x-refine": [ref("Up"), ref("Down")]}
SCHEMAS = protocol(
    app=[ref("Ask"), tagged("__proto__") | {"x-reply": "status:up"}],
    daemon=[ref("Answer"), tagged("status", payload=ref("Payload"))],
    Ask=ASK | {"x-since": "2.0.0"},
    Answer=tagged("answer", {"note?": STRING, "error": {"type": ["string", "null"]}}),
    Mode={"enum": ["a", "b"], "x-values": {"b": {"x-since": "3.0.0", "x-capability": "bees"}}},
    Payload=STATUS,
    Up=obj(status={"const": "up"}, load=INTEGER),
    Down=obj(status={"const": "down"}),
)


@pytest.fixture
def compiled(tmp_path):
    return lambda document: compile_typescript(write_json(tmp_path / "schema.json", document))


def comment_of(name, module):
    """The words of the doc comment before a declaration."""
    before = re.split(rf"\nexport \w+ {name}\b", module)[0]
    return " ".join(before[before.rindex("/**") :].replace("*", "").strip("/").split())


def test_our_types_have_the_names_of_the_models():
    names = set(re.findall(r"^export (?:type|interface) (\w+)", compile_typescript(), re.M))
    models = {name for name in messages.__all__ if not name.startswith("Known")}
    assert names - {"Replies", "RepliesToDaemon"} == models


def test_comments_have_releases_gates_and_replies(compiled):
    module = compiled(SCHEMAS)
    assert comment_of("Ask", module) == (
        "Sent only to a daemon that announces the feature `asking`. The reply is `answer`. @since 2.0.0"
    )
    assert comment_of("Mode", module) == (
        '- `"b"`: Since 3.0.0. Sent only to a client that declares the capability `bees`.'
    )


def test_a_constant_in_a_union_keeps_its_release(compiled):
    level = {"anyOf": [{"const": "low"}, {"const": 1.0, "x-since": "2.0.0"}, {"type": "null"}]}
    assert comment_of("Level", compiled({"$defs": {"Level": level}})) == "- `1`: Since 2.0.0."


def test_schemas_without_a_type_are_refused(compiled):
    with pytest.raises(InputError, match="defines no type"):
        compiled({"title": "Nothing"})


def test_a_program_narrows_and_tells_absent_from_null(compiled, tmp_path):
    program = """
        function read(frame: wire.DaemonFrame): number | string | undefined {
          if (frame.type !== "session") return;
          const { message } = frame;
          if (message.type === "answer") return message.error ?? message.note;
          if (message.type === "status" && message.payload.status === "up") return message.payload.load;
        }
        const answer: wire.Replies["ask"] = { type: "answer", error: null };
        const up: wire.Replies["__proto__"] = { status: "up", load: 1 };
        const reply: "answer" = wire.REPLY_TYPES.ask;
        // @ts-expect-error
        const absent: wire.Answer = { type: "answer" };
        // @ts-expect-error
        const nulled: wire.Answer = { type: "answer", error: null, note: null };
    """
    assert tsc(compiled(SCHEMAS), program, tmp_path) == ""


def test_awkward_schemas_compile(tmp_path):
    assert tsc(compile_typescript(Path(__file__).with_name("awkward.json")), "", tmp_path) == ""


def test_names_and_descriptions_cannot_break_the_module(compiled, tmp_path):
    texts = ["*/ oops /*", "**//", "@ts-expect-error", "a\u2028*/\r\ud83d\x1b", "*\n/"]
    fields = {key: STRING | {"description": text} for key, text in zip("abcde", texts, strict=True)}
    fields |= {"new": {"type": "string", "pattern": "a*/", "default": "*/"}, "é\n": {"enum": ["*/", '"']}}
    definitions = {name: obj(fields) for name in ("Record", "Error", "Array", "class", "名前", "Replies")}
    definitions |= {
        "Object": {"type": "array", "items": {"anyOf": [ref("Object"), {"const": -1}]}},
        "Negative": {"type": "array", "items": {"const": -1}},
        "Tree": {"type": "object", "additionalProperties": ref("Tree")},
        "Counts": obj({"name": STRING, "note?": STRING}) | {"additionalProperties": INTEGER},
        "Open": obj(id=INTEGER) | {"additionalProperties": True},
        "Empty": obj(),
        "Closed": obj() | {"additionalProperties": False},
        "AppFrame": union(tagged("ask") | {"x-reply": "*/"}, tagged("tell")),
        "DaemonFrame": union(
            tagged("news", payload=obj(status=STRING, at=INTEGER) | {"x-refine": STATUS["x-refine"]}),
            tagged("idle"),
        ),
        **{name: SCHEMAS["$defs"][name] for name in ("Up", "Down")},
    }
    program = """
        const nested: wire.Object = [-1, [[]]], tree: wire.Tree = { a: { b: {} } };
        const counts: wire.Counts = { name: "x", other: 1 }, open: wire.Open = { id: 1, other: [] };
        const news: wire.DaemonFrame = { type: "news", payload: { status: "up", load: 1, at: 2 } };
        type Asked = wire.RepliesVariant["ask"];
        // @ts-expect-error
        const early: wire.DaemonFrame = { type: "news", payload: { status: "up", load: 1 } };
        // @ts-expect-error
        const idle: wire.DaemonFrame = { type: "news", payload: { status: "up", at: 2 } };
        // @ts-expect-error
        const wrong: wire.Counts = { name: "x", other: true };
        // @ts-expect-error
        const number: wire.Empty = 42;
        // @ts-expect-error
        const filled: wire.Closed = { a: 1 };
    """
    assert tsc(compiled({"$defs": definitions}), program, tmp_path) == ""
