"""Works out what the schemas lose when the releases below a floor are retired.

They lose exactly what no view from the floor on contains. So those views, and their digests, stay the same,
and `retire_in_schemas` proves that before it gives a result.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, reduce
from operator import getitem
from pathlib import Path

from paseo_protocol.files import InputError
from paseo_protocol.schema.annotations import Annotations, value_key, version_in
from paseo_protocol.schema.history.releases import Releases
from paseo_protocol.schema.history.removals import text_without
from paseo_protocol.schema.loading.documents import Document, Fragment, Place
from paseo_protocol.schema.loading.keywords import HOLDS_LIST, HOLDS_MAP, Raw, children, walk
from paseo_protocol.schema.loading.loader import load_bundle
from paseo_protocol.schema.loading.trees import EditedTree, Tree
from paseo_protocol.schema.model.fingerprints import Fingerprints
from paseo_protocol.schema.values import Json, Steps, show
from paseo_protocol.versions import NEXT, Version

_HOLDS_DEFINITIONS = ("$defs", "definitions", "schemas")


@dataclass(frozen=True)
class RetiredSchemas:
    """The schemas after a retirement."""

    releases: Releases
    tree: EditedTree
    removed: dict[Place, str]
    """What was removed, in words, by its place in the files as they were."""


def retire_in_schemas(path: Path, tree: Tree, floor: Version) -> RetiredSchemas:
    """Marks the releases below `floor` as retired, and removes what only they had. It writes nothing."""
    before = Releases(load_bundle(path, tree))
    obsolete = _Obsolete(before, floor)
    unwanted: dict[Document, set[Steps]] = defaultdict(set)
    rows: dict[Document, set[Steps]] = defaultdict(set)
    for place in obsolete.places:
        unwanted[place.document].add(place.steps)
    for place in obsolete.rows():
        rows[place.document].add(place.steps)
    documents = sorted({*unwanted, *rows}, key=lambda document: document.name)
    after_tree = EditedTree(tree, {d.name: text_without(d, unwanted[d], rows[d]) for d in documents})
    try:
        after = Releases(load_bundle(path, after_tree)) if documents else before
    except InputError as error:
        raise InputError(f"without what ended by {floor}, the schemas do not load: {error}") from None
    if documents:
        _require_same_views(before, after, floor)
    return RetiredSchemas(after, after_tree, obsolete.described)


def _require_same_views(before: Releases, after: Releases, floor: Version) -> None:
    prints = Fingerprints()
    kept = [version for version in (*before.versions, NEXT) if version >= floor]
    for (old, new), version in {(before.view(v), after.view(v)): v for v in kept}.items():
        pairs = [(root, new.roots.get(sender)) for sender, root in old.roots.items()]
        pairs += [(schema, new.definitions.get(name)) for name, schema in old.definitions.items()]
        # Definitions come first, because they name a narrower place than a root does.
        for was, now in reversed(pairs):
            if now is None or prints.of(was) != prints.of(now):
                raise was.place.error(f"removing what ended by {floor} would change this schema in {version}")


class _Obsolete:
    """Finds the places of all that ended at or before the floor, and of the definitions that only it used."""

    def __init__(self, releases: Releases, floor: Version) -> None:
        self.bundle, self.floor = releases.bundle, floor
        self.parsed = cache(lambda document: document.parse())
        self.places: set[Place] = set()
        self.described: dict[Place, str] = {}
        self.needed = set(map(id, self.still_named(releases)))
        if not any(isinstance(mark, Version) and mark <= floor for mark in releases.history.marks):
            return
        tops = [
            top
            for name, top in self.bundle.definitions.items()
            if not (releases.history.is_used(name) or self.has_ended(top))
        ]
        reached = self.prune([self.bundle.root, *tops])
        for name, definition in self.bundle.definitions.items():
            steps = definition.place.steps
            if name not in reached and len(steps) > 1 and steps[-2] in _HOLDS_DEFINITIONS:
                self.remove(definition.place, f"the definition {name}")

    def still_named(self, releases: Releases) -> Iterator[Fragment]:
        """Yields the schemas that must stay although they have ended, because something names them."""
        reader = releases.reader
        # Annotations and code name a gate, and its name must never be given another meaning.
        flags = [*reader.capabilities.values(), *reader.features.values()]
        gates = {mark.name for mark in releases.history.marks if not isinstance(mark, Version)}
        for fragment in self.bundle.fragments():
            yield from (field for key, field in fragment.get("properties", {}).items() if key in gates)
        current = [
            m.schema.annotations for m in reader.messages if not self.is_over(m.schema.annotations.until)
        ]
        names = {name for notes in current for name in (notes.reply, *notes.follows)}
        for schema in (*flags, *(message.schema for message in reader.messages if message.type in names)):
            yield from schema.sites

    def is_over(self, until: Version | None) -> bool:
        return until is not None and until <= self.floor

    def has_ended(self, schema: Raw) -> bool:
        chain = list(schema.chain()) if isinstance(schema, Fragment) else []
        is_needed = any(id(link) in self.needed for link in chain)
        return not is_needed and any(self.is_over(Annotations(link).until) for link in chain)

    def written(self, place: Place) -> Json:
        """Returns a value as its file has it, since loading may rewrite keywords."""
        return reduce(getitem, place.steps, self.parsed(place.document))

    def remove(self, place: Place, description: str | None = None) -> None:
        self.places.add(place)
        if description:
            self.described[place] = description

    def remove_members(self, holder: Place, keyword: str, steps: Iterable[str | int]) -> None:
        """Removes members of a keyword's value, and the keyword itself if it is left with none."""
        places = {holder.inside(keyword, step) for step in steps}
        if places:
            is_all = len(places) == len(self.written(holder)[keyword])
            self.places |= {holder.inside(keyword)} if is_all else places

    def prune(self, tops: list[Fragment]) -> set[str | None]:
        """Removes what has ended under these schemas, and returns the definitions that they still reach."""
        seen: dict[int, Fragment] = {}
        pending = list(tops)
        while pending:
            if id(fragment := pending.pop()) in seen:
                continue
            seen[id(fragment)] = fragment
            gone = set(map(id, [*self.members(fragment), *self.history(fragment)]))
            self.values(fragment)
            pending += [child for child in children(fragment) if id(child) not in gone]
            pending += filter(None, [fragment.target])
        return {fragment.name for fragment in seen.values()}

    def members(self, fragment: Fragment) -> Iterator[Fragment]:
        """Removes and yields the fields and branches that have ended."""
        for keyword in HOLDS_MAP.intersection(fragment):
            ended = {key: held for key, held in fragment[keyword].items() if self.has_ended(held)}
            for key, field in ended.items():
                self.remove(field.place, f"the field {'.'.join(field.place.names) or key}")
                yield field
            if ended and keyword == "properties":
                required = self.written(fragment.place).get("required", ())
                indexes = [index for index, key in enumerate(required) if key in ended]
                self.remove_members(fragment.place, "required", indexes)
        for keyword in (HOLDS_LIST - {"prefixItems"}).intersection(fragment):
            branches = list(filter(self.has_ended, fragment[keyword]))
            for branch in branches if len(branches) < len(fragment[keyword]) else ():  # A list needs one.
                name = f"the branch {branch.target.name}" if branch.target else "a branch"
                self.remove(branch.place, f"{name} of {'.'.join(branch.place.names) or 'the root'}")
                yield branch

    def history(self, fragment: Fragment) -> Iterator[Fragment]:
        """Removes the history that has ended, and yields its schemas. An entry with a gate never ends."""
        ended = {
            index: entry
            for index, entry in enumerate(fragment.get("x-history", ()))
            if self.is_over(version_in(entry, "until")) and "gate" not in entry
        }
        self.remove_members(fragment.place, "x-history", ended)
        for index, entry in ended.items():
            name = ".".join(fragment.place.names) or "the root"
            self.described[fragment.place.inside("x-history", index)] = (
                f"the shape of {name} before {entry['until']}"
            )
            if isinstance(entry.get("schema"), Fragment):
                yield from walk(entry["schema"])

    def values(self, fragment: Fragment) -> None:
        """Removes the values of an enum that have ended, unless a peer still gets one as a fallback."""
        if "x-values" not in fragment or "enum" not in fragment:
            return
        notes = fragment["x-values"]
        fallbacks = {
            value_key(each["x-fallback"]) for each in (fragment, *notes.values()) if "x-fallback" in each
        }
        ended = {key for key in notes.keys() - fallbacks if self.is_over(Annotations(notes[key]).until)}
        values = self.written(fragment.place).get("enum", ())
        indexes = [index for index, value in enumerate(values) if value_key(value) in ended]
        if len(indexes) < len(values):
            self.remove_members(fragment.place, "x-values", ended)
            for index in indexes:
                name = ".".join(fragment.place.names) or "the root"
                self.remove(
                    fragment.place.inside("enum", index), f"the value {show(values[index])} of {name}"
                )

    def rows(self) -> Iterator[Place]:
        """Yields the rows of the table of releases that are below the floor, and not yet marked."""
        table = self.bundle.release_table
        for index, row in enumerate(self.written(table)["x-releases"]) if table else ():
            if table and Version.parse(row["version"]) < self.floor and "retired" not in row:
                yield table.inside("x-releases", index)
