"""Sets of releases, and the releases in which each part of the schemas can be reached."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import TypeAlias

from paseo_protocol.schema.annotations import version_in
from paseo_protocol.schema.history.releases import Releases
from paseo_protocol.schema.loading.bundle import Bundle
from paseo_protocol.schema.loading.documents import Fragment, Place
from paseo_protocol.schema.loading.keywords import HOLDERS, children
from paseo_protocol.schema.values import Json
from paseo_protocol.versions import NEXT, Version

ReleaseSet: TypeAlias = frozenset[Version]

PRESENCE = ("x-since", "x-until")
ENTRY = ("since", "until")
_BODY = HOLDERS - {"x-history"}


class ReleaseTimeline:
    """All the releases of a project, with the one being adopted and `next`."""

    def __init__(self, releases: Releases, version: Version) -> None:
        marked = (mark for mark in releases.history.marks if isinstance(mark, Version))
        self.version = version
        self.always: ReleaseSet = frozenset({*releases.versions, *marked, version, NEXT})
        following = min((listed for listed in releases.versions if listed > version), default=None)
        self.is_insertion = following is not None
        self.span: ReleaseSet = frozenset(
            v for v in self.always if version <= v and not (following and following <= v)
        )
        """Where the adopted changes hold: up to the following release or, without one, in `next` too."""

    def when(self, written: Mapping[str, Json], keys: tuple[str, str] = PRESENCE) -> ReleaseSet:
        """Returns the releases between the versions under the two `keys`."""
        since, until = (version_in(written, key) for key in keys)
        if since is None and until is None:
            return self.always
        return frozenset(v for v in self.always if not (since and v < since) and not (until and until <= v))

    def ranges(
        self, when: ReleaseSet, among: ReleaseSet, keys: tuple[str, str] = ENTRY
    ) -> list[dict[str, Json]]:
        """Writes `when` as few ranges. Only the releases in `among` count, so a needless end is left out."""
        runs = [(is_in, list(run)) for is_in, run in groupby(sorted(among), when.__contains__)]
        ranges = []
        for index, (is_in, run) in enumerate(runs):
            if is_in:
                since = {keys[0]: str(run[0])} if index else {}
                until = {keys[1]: str(runs[index + 1][1][0])} if index + 1 < len(runs) else {}
                ranges.append(since | until)
        return ranges


class Lifetimes:
    """Knows in which releases a frame can reach each place of a bundle."""

    def __init__(self, timeline: ReleaseTimeline, bundle: Bundle, roots: Iterable[Fragment]) -> None:
        self._always = timeline.always
        self._lives: dict[Place, ReleaseSet] = {}
        used = {part.target.name for part in bundle.fragments() if part.target is not None}
        tops = [bundle.root, *roots, *(top for name, top in bundle.definitions.items() if name not in used)]
        reached: dict[int, ReleaseSet] = {}
        pending = [(top, timeline.always) for top in tops]
        while pending:
            fragment, when = pending.pop()
            for link in fragment.chain():
                if "x-since" in link or "x-until" in link:
                    when &= timeline.when(link)
            if (known := reached.get(id(fragment))) is not None:
                if when <= known:
                    continue
                when |= known
            reached[id(fragment)] = when
            self._lives[fragment.place] = when | other if (other := self._lives.get(fragment.place)) else when
            pending += [(child, when) for child in children(fragment, _BODY)]
            if fragment.target is not None:
                pending.append((fragment.target, when))
            for entry in fragment.get("x-history", ()):
                if isinstance(entry.get("schema"), Fragment):
                    pending.append((entry["schema"], when & timeline.when(entry, ENTRY)))

    def of(self, place: Place) -> ReleaseSet:
        """Returns the releases that have the schema at a place."""
        return self._lives.get(place, self._always)
