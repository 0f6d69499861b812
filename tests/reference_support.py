"""A small protocol with history and gates, and one whose names and descriptions are awkward."""

from support import INTEGER, STRING, obj, protocol, ref, tagged

MARKUP = '</code></p><script>document.title = "injected"</script><img src=x> & `<b>code</b>`'
AWKWARD_NAMES = [
    "Item",
    "item",
    "a/b",
    "../up",
    "日本語",
    "con",
    "index",
    "a b",
    "a#b?c%20",
    "<i>",
    "x" * 300,
]


def shop():
    send = tagged(
        "send",
        {
            "requestId": STRING,
            "text": {
                **STRING,
                "maxLength": 50,
                "x-history": [{"until": "1.1.0", "schema": {**STRING, "maxLength": 5}}],
            },
            "steer?": {
                "enum": ["now", "queue"],
                "x-since": "1.1.0",
                "x-values": {"queue": {"x-since": "2.0.0", "x-feature": "queueing"}},
            },
            "items?": {"type": "array", "items": ref("Item")},
            "note?": {**STRING, "x-lenient": True},
        },
    )
    send |= {"description": "Sends a prompt.", "x-reply": "sent"}
    undo = tagged("undo") | {"x-since": "1.2.0", "x-feature": "undoing"}
    sent = tagged(
        "sent", {"requestId": STRING, "cost?": {**INTEGER, "x-since": "1.1.0", "x-capability": "costs"}}
    )
    legacy = tagged("legacy") | {"x-until": "1.1.0"}
    flag = {"type": "boolean"}
    features = obj({"queueing?": {**flag, "x-since": "2.0.0"}, "undoing?": {**flag, "x-since": "1.2.0"}})
    document = protocol(
        [send, undo],
        [sent, legacy],
        Item=obj({"count": {**INTEGER, "minimum": 1}, "gift?": {**flag, "x-since": "1.2.0"}}),
        Features=features | {"x-declares": "features"},
        Capabilities=obj({"costs?": flag}) | {"x-declares": "capabilities"},
    )
    releases = [{"version": version, "date": "2026-01-01"} for version in ("1.0.0", "1.1.0", "1.2.0")]
    return document | {"x-releases": [*releases, {"version": "2.0.0", "date": None, "partial": True}]}


def awkward():
    described = {"description": MARKUP}
    types = {
        name: obj({MARKUP: STRING | described, "tree?": ref("Tree")}) | described for name in AWKWARD_NAMES
    }
    tree = obj({"children": {"type": "array", "items": ref("Tree")}, "half?": {"const": "\ud83d"}})
    return protocol(
        [tagged(name) | described for name in AWKWARD_NAMES], Tree=tree, Never={"enum": []}, **types
    )
