"""Stores a digest of the schemas at each release, so that a change cannot rewrite one unnoticed.

A digest depends on how the schemas are read, so the file says which reading it was made with. A file that
does not say is from the toolkit's first release, and is verified by that release's reading. Whoever changes
what an existing schema means must raise `READING`, and keep the earlier readings as `first_reading` does.
"""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from paseo_protocol.cache import user_cache
from paseo_protocol.files import InputError, did_you_mean
from paseo_protocol.report import catalogue
from paseo_protocol.report.findings import Finding
from paseo_protocol.report.rule import Rule
from paseo_protocol.report.wording import spans
from paseo_protocol.schema.history.releases import Releases
from paseo_protocol.schema.history.views import released_text
from paseo_protocol.schema.loading.documents import Document, Place
from paseo_protocol.schema.loading.first_reading import load_as_first_read
from paseo_protocol.schema.loading.trees import Tree
from paseo_protocol.schema.model.fingerprints import Fingerprints
from paseo_protocol.schema.model.protocol import FRAME_ROOTS, Protocol
from paseo_protocol.versions import Version

FORMAT = 1
READING = 2
SIZE_LIMIT = 2**22

_LENGTH = 32
_AMEND = "`paseo-compat release --amend`"


class StoredDigests(NamedTuple):
    """The contents of a file of digests."""

    releases: dict[Version, str]
    reading: int = READING

    @property
    def is_first_reading(self) -> bool:
        """True if the digests overlook `nullable` and the like."""
        return self.reading == 1


def digest(protocol: Protocol, prints: Fingerprints) -> str:
    """Returns a hash of what the protocol accepts. Users store it, so change it only with `READING`."""
    roots = "".join(f"{sender} {prints.of_stored(root)}\n" for sender, root in sorted(protocol.roots.items()))
    return hashlib.sha256(roots.encode()).hexdigest()[:_LENGTH]


def digests_of(releases: Releases, prints: Fingerprints) -> dict[Version, str]:
    """Returns the digest of the schemas at each release in the table."""

    def compute() -> list[str]:
        return [digest(releases.at(version), prints) for version in releases.versions]

    cache, bundle = user_cache(), releases.bundle
    if not (cache.folder and releases.versions and releases.is_repeatable):
        return dict(zip(releases.versions, compute(), strict=True))
    texts = {name: released_text(definition) for name, definition in bundle.definitions.items()}
    # A view drops a definition that has lost its users, so it matters whether a root has any.
    used_roots = [name for name in FRAME_ROOTS.values() if releases.history.is_used(name)]
    key = [list(map(str, releases.versions)), released_text(bundle.root), texts, used_roots]
    return dict(zip(releases.versions, cache.remember("release-digests", key, compute), strict=True))


def first_digests(schemas: Path | None, tree: Tree | None = None) -> dict[Version, str]:
    """Returns the digests that the toolkit's first release gives these schemas, if it can read them."""
    try:
        return digests_of(Releases(load_as_first_read(schemas, tree)), Fingerprints()) if schemas else {}
    except InputError:
        return {}


def digests_text(digests: Mapping[Version, str]) -> str:
    """Returns the text of a file of digests."""
    rows = {str(version): digests[version] for version in sorted(digests)}
    return json.dumps({"format": FORMAT, "reading": READING, "releases": rows}, indent=2) + "\n"


def parse_digests(text: str, file: str) -> StoredDigests:
    """Reads the text of a file of digests. Raises InputError, with the place, if it is malformed."""
    document = Document(file, text)
    top = Place(document, ())
    match document.parse():
        case {"format": int(format)} if format > FORMAT:
            raise top.inside("format").error(f"format {format} is too new; upgrade paseo-protocol to read it")
        case {"format": 1, "releases": dict(rows), **rest}:
            reading = rest.pop("reading", 1)
            if type(reading) is not int or not 1 <= reading <= READING:
                raise top.inside("reading").error("unknown reading; upgrade paseo-protocol to read this file")
            for key in map(str, rest):
                hint = did_you_mean(key, ["format", "reading", "releases"])
                raise top.inside(key).error(f"unknown key {key!r}{hint}")
        case _:
            raise top.error('a file of digests is {"format": 1, "releases": {VERSION: DIGEST}}')
    digests: dict[Version, str] = {}
    for written, value in rows.items():
        place = top.inside("releases", written)
        try:
            version = Version.parse(written)
        except ValueError as error:
            raise place.error(str(error)) from None
        if version in digests:
            raise place.error(f"release {version} is listed twice")
        if not isinstance(value, str) or not re.fullmatch(f"[0-9a-fA-F]{{{_LENGTH}}}", value.strip()):
            raise place.error(f"a digest is {_LENGTH} hexadecimal digits in quotes")
        digests[version] = value.strip().lower()
    return StoredDigests(digests, reading)


def check_digests(
    releases: Releases, recorded: StoredDigests, file: str, prints: Fingerprints, schemas: Path | None = None
) -> list[Finding]:
    """Returns findings for the releases that differ from their stored digest, lack one, or are gone.

    `schemas` is where the releases were loaded from. It is read again if the digests need the first reading.
    """
    current, stored = digests_of(releases, prints), recorded.releases
    differing = [version for version, now in current.items() if stored.get(version, now) != now]
    first = first_digests(schemas) if differing and recorded.is_first_reading else {}
    outdated = [version for version in differing if first.get(version) == stored[version]]
    known = [str(version) for version in sorted({*current, *stored})]

    def about(versions: Sequence[Version], rule: Rule, summary: str, fix: str | None = None) -> list[Finding]:
        names = tuple(map(str, versions))
        summary = summary.format(spans(names, known))
        return [rule.finding(summary, file, fix=fix, releases=names)] if names else []

    return [
        *about(
            [version for version in differing if version not in outdated],
            catalogue.PAST_REWRITTEN,
            "The schemas no longer say what was released as {}.",
            "A forgotten `x-since: next` is the usual cause; `check --against` a commit from before the "
            f"change names the line. To correct history on purpose, run {_AMEND}.",
        ),
        *about(
            outdated,
            catalogue.DIGEST_OUTDATED,
            "The schemas match what is recorded for {}, but that record overlooks keywords that they use.",
        ),
        *about(
            [version for version in current if version not in stored],
            catalogue.DIGEST_MISSING,
            "No digest is recorded for {}.",
        ),
        *about(
            sorted(stored.keys() - current.keys() - releases.retired),
            catalogue.RELEASE_REMOVED,
            "The table of releases no longer lists {}.",
            f"Restore it under `x-releases`; to end support, use `retire`. To forget it, run {_AMEND}.",
        ),
    ]
