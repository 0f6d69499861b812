"""Loads schema files into a bundle. References are resolved but never fetched, and each target is named."""

from __future__ import annotations

import posixpath
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path, PurePosixPath

from paseo_protocol.files import InputError
from paseo_protocol.schema.loading.api_documents import ApiDocument, Embedded, is_multi_format
from paseo_protocol.schema.loading.bundle import (
    ADDED_ROOT,
    Bundle,
    read_releases,
    reference_for,
    reference_to,
)
from paseo_protocol.schema.loading.documents import Document, Fragment, Place
from paseo_protocol.schema.loading.drafts import Draft, draft_of, in_draft_2020
from paseo_protocol.schema.loading.keywords import (
    CONSTRAINTS,
    HOLDERS,
    HOLDS_LIST,
    HOLDS_MAP,
    HOLDS_ONE,
    UNKNOWN_DIALECT,
    Raw,
)
from paseo_protocol.schema.loading.loops import refuse_long_chains, refuse_loops
from paseo_protocol.schema.loading.open_files import OpenFiles
from paseo_protocol.schema.loading.operations import operations_in
from paseo_protocol.schema.loading.polymorphism import Choice, resolve_polymorphism
from paseo_protocol.schema.loading.trees import Disk, Tree, schemas_in
from paseo_protocol.schema.values import Json

_DEFINITION_KEYWORDS = ("$defs", "definitions")
_COMPONENTS = ["components", "schemas"]
_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
_NOT_COPIED = frozenset({*_DEFINITION_KEYWORDS, "$id", "$schema", "$anchor", "$dynamicAnchor", "x-releases"})
_NOT_PLAIN = _NOT_COPIED.union(HOLDERS, _REFERENCES)


def load_bundle(path: Path, tree: Tree | None = None) -> Bundle:
    """Loads a schema file and the files that it refers to, or all the schema files in a folder."""
    tree = tree or Disk()
    entry = posixpath.normpath(path.absolute().as_posix())
    schemas, others = ({entry: tree.read(entry)}, []) if tree.is_file(entry) else schemas_in(entry, tree)
    if not schemas:
        raise InputError(f"{path}: not a schema file, nor a folder that holds one")
    files = OpenFiles(tree)
    bundle = Loader(files).load(schemas)
    referred_to = {document.name for document in files.sources}
    return replace(bundle, other_files=tuple(name for name in others if name not in referred_to))


def load_document(document: Document) -> Bundle:
    """Loads a self-contained schema from memory."""
    return Loader(OpenFiles(_SingleDocument(document))).load({_SingleDocument.PATH: document})


class _SingleDocument:
    """A `Tree` that holds one document."""

    PATH = "/schema.json"

    def __init__(self, document: Document) -> None:
        self.document = document

    def is_file(self, path: str) -> bool:
        return path == self.PATH

    def candidates(self, folder: str) -> list[str]:
        return []

    def read(self, path: str) -> Document:
        return self.document


class Loader:
    """Copies schemas into a bundle, turning the target of each reference into a named definition."""

    def __init__(self, files: OpenFiles) -> None:
        self.files = files
        self.definitions: dict[str, Fragment] = {}
        self.by_place: dict[Place, Fragment] = {}
        self.referred_to: set[Document] = set()
        self.targets: dict[str | None, set[str | None]] = {}
        """The definitions that each one refers to. The key None stands for the roots."""
        self.filling: str | None = None
        self.unfilled: deque[tuple[Fragment, Fragment, str]] = deque()
        self.foreign_schemas: list[str] = []
        self.choices: list[Choice] = []

    def load(self, schemas: Mapping[str, Document]) -> Bundle:
        """Loads schema documents, given by their paths, into one bundle with every reference resolved."""
        roots = [self.files.open(path, document) for path, document in schemas.items()]
        documents = [root for root in roots if root.place.document in self.files.api_drafts]
        roots = [root for root in roots if root.place.document not in self.files.api_drafts]
        for document in documents:
            self.files.undeclared = self.files.api_drafts[document.place.document]
            self.define_schemas_of(ApiDocument(document, self.files.referent))
        for root in roots:
            base = self.files.uri_of(root)
            for keyword in _DEFINITION_KEYWORDS:
                for name, written in root.get(keyword, {}).items():
                    self.define(written, root.place.inside(keyword, name), base)
        copies = [self.copy(root, self.files.uri_of(root), Fragment()) for root in roots]
        self.fill_definitions()
        if len(roots) > 1 or documents:
            for root in filter(constrains, roots):
                self.define(root, root.place, self.files.uri_of(root))
            self.fill_definitions()
        bundle_root = Fragment.at(documents[0].place) if documents else self.choose_root(copies)
        self.drop_added_root(bundle_root)
        resolve_polymorphism(self.choices, self.definitions)
        tables = [root for root in self.files.roots.values() if "x-releases" in root]
        if len(tables) > 1:
            raise tables[1].place.error(f"{tables[0].place.file} already has the table of releases")
        releases = read_releases(tables[0]) if tables else ()
        bundle = Bundle(
            bundle_root,
            self.definitions,
            releases,
            tables[0].place if tables else None,
            api_documents=tuple(document.place.file for document in documents),
            foreign_schemas=tuple(self.foreign_schemas),
            operations=tuple(one for root in documents for one in operations_in(root, self.files.referent)),
        )
        refuse_loops(bundle)
        refuse_long_chains(bundle, self.targets)
        return bundle

    def choose_root(self, roots: list[Fragment]) -> Fragment:
        """Picks a folder's root: the file with the frames, or else the only one that no other refers to."""
        frames = self.definitions.get("AppFrame")
        tops = [root for root in roots if frames is not None and root.place.document is frames.place.document]
        tops = tops or [
            root for root in roots if constrains(root) and root.place.document not in self.referred_to
        ]
        if len(roots) == 1 or len(tops) != 1:
            return roots[0] if len(roots) == 1 else Fragment.at(roots[0].place)
        if (definition := self.by_place.get(tops[0].place)) is None:
            return tops[0]
        return reference_for(definition)

    def drop_added_root(self, root: Fragment) -> None:
        """Removes the root that `export` adds for other tools, so that an export reads as its source did."""
        # In a folder it is the second link. The chain may be a loop, since loops are refused later.
        links = islice(root.chain(), 1, 3)
        if (added := next((link for link in links if link.get("$comment") == ADDED_ROOT), None)) is None:
            return
        del root["$ref"]
        root.target = None
        self.targets.get(None, set()).discard(added.name)
        if not any(added.name in names for names in self.targets.values()):
            del self.definitions[str(added.name)]
            self.targets.pop(added.name, None)

    def define_schemas_of(self, document: ApiDocument) -> None:
        """Makes a definition of each schema that an API document names, or keeps in another file."""
        for embedded in document.schemas():
            self.define_embedded(embedded)
        for schema in document.schemas_in_other_files():
            self.define(schema, schema.place, self.files.base_of(schema))

    def define_embedded(self, embedded: Embedded) -> None:
        """Defines a schema that an API document embeds, or notes its name if it is not JSON Schema."""
        name, written, place, _ = embedded
        if not embedded.is_json_schema:
            self.foreign_schemas.append(name)
            return
        if isinstance(written, Fragment) and written.keys() == {"$ref"} and isinstance(written["$ref"], str):
            # A document that is split over files gives its names to the schemas in those files.
            found = self.files.referent(written)
            is_elsewhere = isinstance(found, Fragment) and found.place.document not in self.files.api_drafts
            if is_elsewhere and found.place not in self.by_place:
                self.by_place[place] = self.define(found, found.place, self.files.base_of(found), name)
        if not isinstance(written, Fragment | bool):
            raise place.error("must be a schema")
        self.define(written, place, self.files.uri_of(Fragment.at(place)), name)

    def define(self, written: Raw, place: Place, base: str, name: str | None = None) -> Fragment:
        """Returns the definition for a place. A new one stays empty until `fill_definitions` runs."""
        if place not in self.by_place:
            definition = self.by_place[place] = Fragment.at(place)
            definition.name = next(
                free for free in self.names_for(place, name) if free not in self.definitions
            )
            self.definitions[definition.name] = definition
            if isinstance(written, bool):
                definition["allOf"] = [written]
            else:
                self.unfilled.append((definition, written, base))
        return self.by_place[place]

    def names_for(self, place: Place, name: str | None) -> Iterator[str]:
        """Yields possible names for a definition, best first."""
        stem = PurePosixPath(self.files.sources[place.document]).name.partition(".")[0]
        steps = [str(step) for step in place.steps]
        is_named = len(steps) > 1 and (steps[-2] in _DEFINITION_KEYWORDS or steps[:-1] == _COMPONENTS)
        name = name or (steps[-1] if is_named else ".".join(steps) or stem)
        yield name
        name = f"{stem}.{name}"
        while True:
            yield name
            name += "_"

    def fill_definitions(self) -> None:
        """Copies the content of each definition that has been named, and of those that it refers to."""
        while self.unfilled:
            definition, written, base = self.unfilled.popleft()
            self.filling = definition.name
            self.copy(written, base, definition)

    def copy(self, written: Fragment, base: str, into: Fragment, outer: Draft | None = None) -> Fragment:
        """Copies a schema into a fragment, in draft 2020-12 and with its references resolved.

        `outer` is the draft of the schema that holds this one, or None for a root or a definition.
        """
        if outer is None and is_multi_format(written):
            return self.copy(self.unwrapped(written), base, into)
        draft = draft_of(written, outer) if outer else self.files.draft_at(written)
        keywords = self.keywords_of(written, draft)
        if draft.unknown_dialect and draft != outer:
            keywords = keywords | {UNKNOWN_DIALECT: draft.unknown_dialect}
        if "$id" in keywords or "id" in keywords or not written.place.steps:
            base = self.files.base_of(written)

        into.place = written.place
        if _NOT_PLAIN.isdisjoint(keywords) and "discriminator" not in keywords:  # Most hold no other schema.
            into.update(keywords)
            return into

        def held(child: Raw) -> Raw:
            return child if isinstance(child, bool) else self.copy(child, base, Fragment(), draft)

        for keyword, value in keywords.items():
            if keyword not in _NOT_PLAIN:
                into[keyword] = value
            elif keyword in HOLDS_MAP:
                into[keyword] = {name: held(child) for name, child in value.items()}
            elif keyword in HOLDS_LIST:
                into[keyword] = [held(child) for child in value]
            elif keyword in HOLDS_ONE:
                into[keyword] = held(value)
            elif keyword == "x-history":
                into[keyword] = [e | {"schema": held(e["schema"])} if "schema" in e else e for e in value]
            elif keyword in _REFERENCES:
                into.target = self.follow(written.place.inside(keyword), value, base)
                into["$ref"] = reference_to(str(into.target.name))
                self.targets.setdefault(self.filling, set()).add(into.target.name)
        if "discriminator" in into or (outer is None and ("oneOf" in into or "anyOf" in into)):
            self.choices.append(Choice(into, self.take_mapping(into, base)))
        return into

    def unwrapped(self, wrapper: Fragment) -> Fragment:
        """Returns the schema inside an object that has AsyncAPI's `schemaFormat`."""
        inner = Embedded("", wrapper["schema"], wrapper.place, wrapper["schemaFormat"])
        if not inner.is_json_schema:
            raise wrapper.place.error(f"a JSON Schema refers to this schema in {inner.format!r}")
        written: Json = inner.written
        return written if isinstance(written, Fragment) else Fragment.at(wrapper.place, {"allOf": [written]})

    def take_mapping(self, schema: Fragment, base: str) -> dict[str, Fragment | None]:
        """Removes a discriminator's mapping, and returns the definition that each of its tags names."""
        declared = schema.get("discriminator")
        if not isinstance(declared, dict) or not isinstance(declared.get("mapping"), dict):
            return {}
        schema["discriminator"] = {key: value for key, value in declared.items() if key != "mapping"}
        targets: dict[str, Fragment | None] = {}
        for tag, text in declared["mapping"].items():
            if isinstance(text, str):
                # Tools that move schemas often leave the mapping as it was, so the last word is tried too.
                targets[tag] = self.definitions.get(text.rpartition("/")[2])
                with suppress(InputError):
                    if text not in self.definitions:
                        targets[tag] = self.follow(schema.place.inside("$ref"), text, base)
        return targets

    def keywords_of(self, written: Fragment, draft: Draft) -> dict[str, Json]:
        """Returns the keywords of one schema, as they go into the bundle."""
        return in_draft_2020(written, draft)

    def follow(self, place: Place, reference: str, base: str) -> Fragment:
        """Returns the definition that a reference names, or raises an error at `place`."""
        if place.steps[-1] != "$ref":
            self.files.refuse_dynamic_scope(place)
        found = self.files.value_of(place, reference, base)
        if isinstance(found, bool):
            return self.define(found, place, base)
        if not isinstance(found, Fragment):
            raise place.error(f"{reference!r} does not refer to a schema")
        if found.place.document is not place.document:
            self.referred_to.add(found.place.document)
        if found.place in self.by_place:
            return self.by_place[found.place]
        return self.define(found, found.place, self.files.base_of(found))


def constrains(root: Fragment) -> bool:
    """True if a top-level schema says something itself, and does not only hold definitions."""
    return not CONSTRAINTS.isdisjoint(root) or "$ref" in root or "allOf" in root
