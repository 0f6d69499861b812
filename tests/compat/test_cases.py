"""Everyday changes to a schema, and exactly what each must give."""

import json
import shutil

import pytest
from support import INTEGER, NULL, ROOT, STRING, bundle, obj, protocol, ref, session, tagged, union

from paseo_protocol.compat.change import Policy
from paseo_protocol.compat.diff import diff
from paseo_protocol.compat.sides import Side
from paseo_protocol.schema.history.releases import Releases, shipped_releases
from paseo_protocol.schema.loading.loader import load_bundle
from paseo_protocol.schema.model.roots import Roots

CLOSED = {"additionalProperties": False}


def capabilities(*names):
    return obj({f"{name}?": {"type": "boolean"} for name in names}) | {"x-declares": "capabilities"}


def failing(old, new, sender=None):
    sides = [Side("side", Releases(bundle(document))) for document in (old, new)]
    return [finding for finding in diff(*sides, Policy(Roots(sender))) if finding.severity != "note"]


def breaks(old, new, sender=None):
    findings = failing(old, new, sender)
    assert all(finding.severity == "break" for finding in findings), findings
    return [(finding.writer, finding.path, finding.witness) for finding in findings]


def kind(name, **fields):
    return obj(kind={"const": name}, **fields)


def test_an_optional_field_breaks_only_a_closed_reader():
    old, new = obj(id=STRING), obj({"id": STRING, "note?": STRING})
    assert breaks(old, new) == []
    assert breaks(old | CLOSED, new) == [("new", "/note", {"id": "a", "note": "a"})]


def test_a_required_field():
    assert breaks(obj(id=STRING), obj(id=STRING, size=INTEGER)) == [("old", "/size", {"id": "a"})]


def test_a_recursive_type():
    def tree(**more):
        return {
            **ref("Node"),
            "$defs": {"Node": obj({"kids?": {"type": "array", "items": ref("Node")}}, **more)},
        }

    assert breaks(tree(), tree()) == []
    assert breaks(tree(), tree(name=STRING)) == [("old", "/name", {})]


def test_a_field_of_one_branch_becomes_optional():
    old, new = ({"oneOf": [kind("a", **{key: STRING}), kind("b")]} for key in ("x", "x?"))
    assert breaks(old, new, "daemon") == [("new", "/x", {"kind": "a"})]


def test_a_new_branch_breaks_old_apps_unless_gated():
    def frames(*more):
        event = tagged("event", item=union(kind("a"), kind("b"), *more, tag="kind"))
        return protocol(daemon=[event], Capabilities=capabilities(*["c"] * len(more)))

    assert breaks(frames(), frames(kind("c"))) == [
        ("new", "/message/item", session("event", item={"kind": "c"}))
    ]
    assert breaks(frames(), frames(kind("c") | {"x-capability": "c"})) == []


def test_a_type_list_that_narrows_breaks_one_direction():
    old, new = obj(id={"type": ["string", "integer"]}), obj(id=STRING)
    assert breaks(old, new, "daemon") == [("old", "/id", {"id": 1})]


def test_an_enum_that_becomes_nullable():
    values = {"enum": ["a", "b"]}
    assert breaks(values, {"oneOf": [NULL, values]}, "app") == [("new", "", None)]


def test_an_enum_that_moves_behind_a_reference():
    values = {"enum": ["x", "y"]}
    assert breaks(obj(axis=values), {**obj(axis=ref("Axis")), "$defs": {"Axis": values}}) == []


def test_text_that_becomes_an_enum():
    ((writer, _, witness),) = breaks(STRING, {"enum": ["low", "high"]})
    assert (writer, type(witness)) == ("old", str)
    assert witness not in ("low", "high")


def test_one_limit_among_many_messages():
    def frames(limit):
        limits = [limit if number == 137 else 9 for number in range(200)]
        bodies = [obj(name={**STRING, "maxLength": most}) for most in limits]
        return protocol(app=[tagged(f"m{number}", body=body) for number, body in enumerate(bodies)])

    (finding,) = failing(frames(9), frames(5))
    assert (finding.message, finding.path) == ("m137", "/message/body/name")
    assert (finding.sender, finding.writer) == ("app", "old")
    assert len(finding.witness["message"]["body"]["name"]) == 6


def timeline(*, grown, gate=None):
    gated = {"x-capability": gate} if gate else {}
    item = union(tagged("text"), tagged("tool"), *[tagged("poll") | gated] * grown)
    status = {"enum": ["idle", "busy", *["paused"] * grown]}
    if gate:
        status["x-values"] = {"paused": {**gated, "x-fallback": "idle"}}
    return protocol(
        daemon=[tagged("page", items={"type": "array", "items": item}), tagged("agent", status=status)],
        Capabilities=capabilities(*filter(None, [gate])),
    )


def test_a_new_item_and_a_new_status_are_two_breaks_until_gated():
    found = {
        path: (writer, frame) for writer, path, frame in breaks(timeline(grown=False), timeline(grown=True))
    }
    assert found == {
        "/message/items/*": ("new", session("page", items=[{"type": "poll"}])),
        "/message/status": ("new", session("agent", status="paused")),
    }
    assert breaks(timeline(grown=False), timeline(grown=True, gate="polls")) == []


@pytest.mark.parametrize(
    ("scopes", "named"),
    [
        ("scopes", {("key-unknown", "/permissions"), ("key-missing", "/scopes")}),
        ("scopes?", {("key-unknown", "/permissions")}),
    ],
)
def test_a_closed_reader_names_the_unknown_key_and_the_missing_one(scopes, named):
    names = {"type": "array", "items": STRING}
    found = [f for f in failing(obj({scopes: names}) | CLOSED, obj(permissions=names)) if f.writer == "new"]
    assert {(finding.rule, finding.path) for finding in found} == named
    assert all(finding.witness == {"permissions": []} for finding in found)


def test_requiring_the_hostname_in_our_handshake_is_a_break(tmp_path):
    file = shutil.copytree(ROOT / "schemas", tmp_path / "schemas") / "status.json"
    document = json.loads(file.read_text())
    (info,) = (part for part in document["$defs"].values() if "hostname" in part.get("properties", ()))
    info["required"].append("hostname")
    file.write_text(json.dumps(document))
    old, new = Side("old", shipped_releases()), Side("new", Releases(load_bundle(file.parent)))
    (finding,) = diff(old, new, Policy())
    assert (finding.severity, finding.sender, finding.writer) == ("break", "daemon", "old")
    assert finding.path == "/message/payload/hostname"
    assert finding.witness["message"]["payload"].keys() == {"status", "serverId"}
