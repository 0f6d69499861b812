"""Holds all of a protocol's schemas as one self-contained document, with its table of releases."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from urllib.parse import quote

from paseo_protocol.cache import Digests, digest
from paseo_protocol.schema.loading.documents import Fragment, Place
from paseo_protocol.schema.loading.keywords import walk
from paseo_protocol.schema.loading.operations import Operation
from paseo_protocol.schema.values import Json, pointer
from paseo_protocol.versions import Version

DIALECT = "https://json-schema.org/draft/2020-12/schema"
WRITERS = "x-written"
"""The key under which a root holds the schemas that writers follow, if readers follow others."""
ADDED_ROOT = "`paseo-compat export` added this root, which takes the frames of both senders."
"""The `$comment` of the definition that an export's root refers to."""
_RELEASE_AND_GATE_KEYWORDS = frozenset(
    {"x-since", "x-until", "x-history", "x-values", "x-capability", "x-feature"}
)

_FLAGS = {"partial", "retired"}


@dataclass(frozen=True)
class Release:
    """One row of the table of releases."""

    version: Version
    date: date | None
    """None if it is not known when the release was made."""
    partial: bool
    """True if only some of the release's changes are known."""
    retired: bool = False
    """True if the schemas no longer describe the release. Annotations may still name it."""

    def to_json(self) -> dict[str, Json]:
        """Returns the row as it is written under `x-releases`."""
        row: dict[str, Json] = {"version": str(self.version), "date": self.date and self.date.isoformat()}
        return row | {flag: True for flag in ("partial", "retired") if getattr(self, flag)}


@dataclass(frozen=True, eq=False)
class Bundle:
    """Schemas in draft 2020-12, in which every reference names one of `definitions`.

    A definition's `place.file` is the file that it came from.
    """

    root: Fragment
    definitions: dict[str, Fragment]
    releases: tuple[Release, ...] = ()
    release_table: Place | None = None
    other_files: tuple[str, ...] = ()
    """The YAML files and the like in the schemas' folder that were taken for something other than schemas."""
    api_documents: tuple[str, ...] = ()
    """The OpenAPI and AsyncAPI documents that schemas were taken from."""
    foreign_schemas: tuple[str, ...] = ()
    """The names of the schemas in those documents that are in another language, such as Avro."""
    operations: tuple[Operation, ...] = ()
    """The paths, channels and the like in those documents."""

    def fragments(self) -> Iterator[Fragment]:
        """Iterates over every schema in the bundle, at any depth."""
        return iter(self._fragments)

    @cached_property
    def annotated(self) -> list[Fragment]:
        """The fragments that have an annotation about releases or gates."""
        return [
            fragment for fragment in self._fragments if not _RELEASE_AND_GATE_KEYWORDS.isdisjoint(fragment)
        ]

    @cached_property
    def _fragments(self) -> list[Fragment]:
        tops = (self.root, *self.definitions.values())
        # The children of one parent share the fragments that they inherit.
        return list({id(fragment): fragment for top in tops for fragment in walk(top)}.values())

    @cached_property
    def digests(self) -> Digests | None:
        """Identifies the bundle for the cache, or is None if work on it must not be cached."""
        places = [top.place for top in (self.root, *self.definitions.values())]
        places += filter(None, [self.release_table])
        numbers = {document: n for n, document in enumerate(dict.fromkeys(p.document for p in places))}
        if not all(document.is_repeatable for document in numbers):
            return None
        meanings, names = zip(*(document.cache_inputs() for document in numbers), strict=True)
        table = [release.to_json() for release in self.releases]
        layout = [(numbers[place.document], place.steps) for place in places]
        others = [len(self.api_documents), self.foreign_schemas]
        return Digests(digest(self.to_json(), table, layout, meanings, others), digest(names))

    @cached_property
    def sources(self) -> dict[str, str]:
        """The text of each file that a finding can name, in the order in which the schemas were read."""
        documents = dict.fromkeys(top.place.document for top in (self.root, *self.definitions.values()))
        return {name: text for document in documents for name, text in document.sources().items()}

    def to_json(self, heading: dict[str, Json] | None = None) -> Json:
        """Returns the bundle as one JSON Schema, with the keys of `heading` added at the top level."""
        return {"$schema": DIALECT, **self.root, **(heading or {}), "$defs": self.definitions}


def reference_to(name: str) -> str:
    """Returns the `$ref` that names a definition."""
    return "#" + quote(pointer(("$defs", name)), safe="/$~")


def reference_for(definition: Fragment) -> Fragment:
    """Returns a schema that only refers to a definition."""
    fragment = Fragment.at(definition.place, {"$ref": reference_to(str(definition.name))})
    fragment.target = definition
    return fragment


def read_releases(holder: Fragment) -> tuple[Release, ...]:
    """Reads and checks the table under `x-releases`, and returns it oldest first."""
    rows = holder["x-releases"]
    if not isinstance(rows, list):
        raise holder.place.inside("x-releases").error("must be a list of releases")
    releases: dict[Version, Release] = {}
    for index, row in enumerate(rows):
        place = holder.place.inside("x-releases", index)
        match row:
            case {"version": str(version), "date": str() | None as day, **rest} if rest.keys() <= _FLAGS:
                if rest.get("retired", True) is not True:
                    raise place.inside("retired").error("must be true, or be left out")
                try:
                    release = Release(
                        Version.parse(version), _iso_date(day), rest.get("partial") is True, "retired" in rest
                    )
                except ValueError as error:
                    raise place.error(str(error)) from None
            case _:
                raise place.error(
                    "a release has a version, a date or null, and at most `partial` and `retired`"
                )
        if releases.setdefault(release.version, release) is not release:
            raise place.error(f"release {release.version} is listed twice")
    return tuple(releases[version] for version in sorted(releases))


def _iso_date(text: str | None) -> date | None:
    try:
        return None if text is None else date.fromisoformat(text)
    except ValueError:
        raise ValueError(f"{text!r} is not a date written as YYYY-MM-DD") from None
