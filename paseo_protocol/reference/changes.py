"""Reads from the annotations what each release changed, what each gate guards, and which types use which."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from paseo_protocol.reference.entries import Entries, Entry
from paseo_protocol.reference.fields import Table
from paseo_protocol.schema.annotations import ABSENT, Annotations, version_in
from paseo_protocol.schema.loading.documents import Fragment
from paseo_protocol.schema.loading.keywords import children
from paseo_protocol.schema.model.schema import Schema
from paseo_protocol.schema.values import Json, show
from paseo_protocol.versions import Version


class Change(NamedTuple):
    """One thing that a release did to an entry."""

    release: Version
    verb: str
    """`added`, `removed` or `changed`."""
    entry: Entry
    path: str
    """The place in the entry, or nothing for the whole of it."""
    detail: str = ""


class Guarded(NamedTuple):
    """Something that is sent only to a peer that has a gate."""

    entry: Entry
    path: str
    detail: str


class Changes:
    """Collects each entry's changes, gates and uses, in one walk through the schemas."""

    def __init__(self, entries: Entries) -> None:
        self._entries = entries
        self._owned = {id(fragment) for entry in entries.all for fragment in entry.fragments}
        self.of_entry: dict[Entry, list[Change]] = {entry: [] for entry in entries.all}
        self.guards: defaultdict[Entry | None, list[Guarded]] = defaultdict(list)
        self.uses: dict[Entry, dict[Entry, None]] = {entry: {} for entry in entries.all}
        for entry in entries.all:
            for fragment in entry.fragments:
                self._read(entry, fragment, "")
        self.users: defaultdict[Entry, list[Entry]] = defaultdict(list)
        self.in_release: defaultdict[Version, list[Change]] = defaultdict(list)
        for entry in entries.all:
            self.of_entry[entry] = list(dict.fromkeys(self.of_entry[entry]))
            for used in self.uses[entry]:
                self.users[used].append(entry)
            for change in self.of_entry[entry]:
                self.in_release[change.release].append(change)

    def inherited(self, entry: Entry) -> list[Change]:
        """Returns the changes inside the types that an entry uses, at any depth."""
        if not self.in_release:
            return []
        reached, pending = {entry: None}, [entry]
        while pending:
            new = [used for used in self.uses[pending.pop()] if used not in reached and used.kind == "type"]
            reached.update(dict.fromkeys(new))
            pending += new
        since = entry.schema.annotations.since
        found = (change for used in list(reached)[1:] for change in self.of_entry[used])
        return [change for change in found if since is None or change.release > since]

    def _read(self, entry: Entry, fragment: Fragment, path: str) -> None:
        self._note(entry, Annotations(fragment), path)
        for key, written in fragment.get("x-values", {}).items():
            self._note(entry, Annotations(written), f"{path} = {key}".strip())
        for older in fragment.get("x-history", ()):
            self._note_history(entry, older, path)
        used = self._entries.definition(fragment.target.name) if fragment.target else None
        if used and used is not entry:
            self.uses[entry][used] = None
        for step, child in _steps(fragment):
            if id(child) not in self._owned:
                self._read(entry, child, (path + step).strip(". "))

    def _note(self, entry: Entry, notes: Annotations, path: str) -> None:
        for verb, release in (("added", notes.since), ("removed", notes.until)):
            if release:
                self.of_entry[entry].append(Change(release, verb, entry, path))
        detail = "" if notes.fallback is ABSENT else f"Others get {show(notes.fallback)}."
        for kind, names in (("capability", notes.gates("daemon")), ("feature", notes.gates("app"))):
            for name in names:
                self.guards[self._entries.gate(name, kind)].append(Guarded(entry, path, detail))

    def _note_history(self, entry: Entry, older: Json, path: str) -> None:
        facts = ["required" if older["required"] else "optional"] if "required" in older else []
        if "schema" in older:
            tokens = Table(self._entries).type_of(Schema([older["schema"]], entry.schema.place))
            facts.append(f"of another shape: {''.join(token.text for token in tokens)}")
        was = " and ".join(facts)
        gate = older.get("gate")
        if since := version_in(older, "since"):
            self.of_entry[entry].append(Change(since, "changed", entry, path, f"It became {was}."))
        if until := version_in(older, "until"):
            still = f" It still is for a peer without {gate}." if gate else ""
            self.of_entry[entry].append(Change(until, "changed", entry, path, f"It was {was}.{still}"))
        if isinstance(gate, str):
            guarded = Guarded(entry, path, f"For others it is {was}.")
            self.guards[self._entries.gate(gate, "capability", "feature")].append(guarded)


def _steps(fragment: Fragment) -> Iterator[tuple[str, Fragment]]:
    """Yields each schema written inside a fragment, with what it adds to the path."""
    steps = {id(held): f".{key}" for key, held in fragment.get("properties", {}).items()}
    steps |= {id(fragment.get("items")): "[]", id(fragment.get("additionalProperties")): ".*"}
    branches = [branch for key in ("oneOf", "anyOf", "x-refine") for branch in fragment.get(key, ())]
    steps |= {id(branch): _branch_step(branch) for branch in branches if isinstance(branch, Fragment)}
    for child in children(fragment):
        yield steps.get(id(child), ""), child


def _branch_step(branch: Fragment) -> str:
    fields = branch.get("properties", {}).values()
    tags = [show(held["const"]) for held in fields if isinstance(held, Fragment) and "const" in held]
    name = branch.target.name if branch.target else next(iter(tags), None)
    if name is None and not {"x-since", "x-until"}.isdisjoint(branch):
        name = show(branch["const"]) if "const" in branch else str(branch.get("type", "an option"))
    return f" ({name})" if name else ""
