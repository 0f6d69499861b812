"""The schemas as they were at a release, derived from `x-since`, `x-until`, `x-values` and `x-history`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from paseo_protocol.schema.annotations import value_key, version_in
from paseo_protocol.schema.bundle import Bundle
from paseo_protocol.schema.documents import Fragment
from paseo_protocol.schema.keywords import HOLDS_LIST, HOLDS_MAP, HOLDS_ONE, Raw, walk
from paseo_protocol.schema.values import Json
from paseo_protocol.versions import Version

_DATES = ("x-since", "x-until")
_OUTLIVES_A_SHAPE = ("description", "x-capability", "x-feature", "x-fallback", "x-reply", "x-follows")


class History:
    """All the views of a bundle.

    A definition is made again only for a release that changes it or something that it refers to.
    Views therefore share most fragments, and with them their shapes and whatever was computed from those.
    """

    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self._changes: dict[str, set[Version]] = {}
        users: dict[str, set[str]] = {name: set() for name in bundle.definitions}
        for name, definition in bundle.definitions.items():
            inside = list(walk(definition))
            self._changes[name] = {version for part in inside for version in versions_named(part)}
            for used in {str(part.target.name) for part in inside if part.target is not None} - {name}:
                users[used].add(name)
        pending = [name for name, versions in self._changes.items() if versions]
        while pending:
            name = pending.pop()
            for user in users[name]:
                if not self._changes[name] <= self._changes[user]:
                    self._changes[user] |= self._changes[name]
                    pending.append(user)
        # What only other definitions use is in a view only if something in that view uses it.
        tops = [bundle.definitions[name] for name in users if not users[name]]
        self._used = _reachable(tops, bundle.definitions) - {top.name for top in tops}
        self._made: dict[tuple[str, int], Fragment] = {}
        self._uses: dict[int, set[str]] = {}

    def at(self, release: Version) -> Bundle:
        bare = self.bundle
        if not any(self._changes.values()) and not any(any(versions_named(f)) for f in walk(bare.root)):
            return bare
        reached = {version for version in set().union(*self._changes.values()) if version <= release}
        definitions, unfilled = {}, []
        for name, definition in bare.definitions.items():
            era = (name, len(self._changes[name] & reached))
            if not self._changes[name]:
                self._made[era] = definition
            elif era not in self._made:
                self._made[era] = Fragment.at(definition.place)
                self._made[era].name = name
                unfilled.append(name)
            definitions[name] = self._made[era]
        view = _View(release, definitions)
        for name in unfilled:
            view.fill(definitions[name], bare.definitions[name])
        root = view.fill(Fragment.at(bare.root.place), bare.root)
        tops = [
            definitions[n] for n, top in bare.definitions.items() if n not in self._used and view.has(top)
        ]
        kept = _reachable([root, *tops], definitions, self._uses)
        return replace(bare, root=root, definitions={n: top for n, top in definitions.items() if n in kept})


def versions_named(fragment: Fragment) -> Iterator[Version]:
    """The releases that one schema's own annotations mention."""
    holders: list[tuple[Mapping[str, Json], tuple[str, str]]] = [(fragment, _DATES)]
    holders += [(notes, _DATES) for notes in fragment.get("x-values", {}).values()]
    holders += [(entry, ("since", "until")) for entry in fragment.get("x-history", ())]
    for holder, keys in holders:
        for key in keys:
            if key in holder and (version := version_in(holder, key)):
                yield version


def _reachable(
    tops: Iterable[Fragment], definitions: dict[str, Fragment], uses: dict[int, set[str]] | None = None
) -> set[str | None]:
    """The names of `tops` and of all that they refer to. `uses` remembers each definition's references."""
    uses = {} if uses is None else uses
    pending = list(tops)
    found = {top.name for top in pending}
    while pending:
        top = pending.pop()
        if top.name is None or id(top) not in uses:
            names = {str(part.target.name) for part in walk(top) if part.target is not None}
            if top.name is not None:
                uses[id(top)] = names
        else:
            names = uses[id(top)]
        pending += [definitions[name] for name in names - found]
        found |= names
    return found


class _View:
    def __init__(self, release: Version, definitions: dict[str, Fragment]) -> None:
        self.release = release
        self.definitions = definitions

    def spans(self, written: Mapping[str, Json], keys: tuple[str, str] = _DATES) -> bool:
        since, until = version_in(written, keys[0]), version_in(written, keys[1])
        return (since is None or since <= self.release) and (until is None or self.release < until)

    def has(self, bare: Raw) -> bool:
        return isinstance(bare, bool) or all(map(self.spans, bare.chain()))

    def override(self, bare: Raw, what: str) -> Json:
        """What the history entry in force says about `required` or `schema`; None if there is none."""
        entries = () if isinstance(bare, bool) else bare.get("x-history", ())
        return next((e[what] for e in entries if what in e and self.spans(e, ("since", "until"))), None)

    def of(self, bare: Raw) -> Raw:
        return bare if isinstance(bare, bool) else self.fill(Fragment.at(bare.place), bare)

    def fill(self, view: Fragment, bare: Fragment) -> Fragment:
        older = self.override(bare, "schema")
        if older is not None:
            view.update({key: bare[key] for key in _OUTLIVES_A_SHAPE if key in bare})
            shape = older if isinstance(older, Fragment) else Fragment.at(bare.place, {"allOf": [older]})
            self.fill(view, shape)
        else:
            self.copy_keywords(view, bare)
        # A gated entry that has ended is still what a peer without the gate is sent.
        ended = [
            e
            for e in bare.get("x-history", ())
            if "gate" in e and not self.spans({"x-until": e.get("until")})
        ]
        if ended:
            view["x-history"] = [e | {"schema": self.of(e["schema"])} if "schema" in e else e for e in ended]
        return view

    def copy_keywords(self, view: Fragment, bare: Fragment) -> None:
        for keyword, value in bare.items():
            if keyword in HOLDS_MAP:
                view[keyword] = {key: self.of(held) for key, held in value.items() if self.has(held)}
            elif keyword == "prefixItems":
                view[keyword] = list(map(self.of, value))
            elif keyword in HOLDS_LIST:
                view[keyword] = [self.of(held) for held in value if self.has(held)] or [keyword == "allOf"]
            elif keyword in HOLDS_ONE:
                view[keyword] = self.of(value)
            elif keyword not in (*_DATES, "x-history", "x-values"):
                view[keyword] = value
        if bare.target is not None:
            view.target = self.definitions[str(bare.target.name)]
        if "properties" in bare:
            self.require(view, bare)
        if "x-values" in bare:
            self.keep_values(view, bare)

    def require(self, view: Fragment, bare: Fragment) -> None:
        required = dict.fromkeys(bare.get("required", ()), True)
        for key, field in bare["properties"].items():
            if key not in view["properties"]:
                required[key] = False
            elif (then := self.override(field, "required")) is not None:
                required[key] = then
        view["required"] = [key for key, needed in required.items() if needed]
        if not view["required"]:
            del view["required"]

    def keep_values(self, view: Fragment, bare: Fragment) -> None:
        gone = {key for key, notes in bare["x-values"].items() if not self.spans(notes)}
        values = next((link["enum"] for link in bare.chain() if "enum" in link), None)
        if gone and values is not None:
            view["enum"] = [value for value in values if value_key(value) not in gone]
        gates = {
            key: {name: value for name, value in notes.items() if name not in _DATES}
            for key, notes in bare["x-values"].items()
            if key not in gone and notes.keys() - set(_DATES)
        }
        if gates:
            view["x-values"] = gates
