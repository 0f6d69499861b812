"""Gives a protocol as it is read today, and as each release read and wrote it."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Collection
from functools import cache, cached_property

from paseo_protocol.cache import Digests
from paseo_protocol.files import InputError, shipped
from paseo_protocol.schema.annotations import Gate
from paseo_protocol.schema.history.views import History, Mark
from paseo_protocol.schema.loading.bundle import Bundle
from paseo_protocol.schema.loading.loader import load_bundle
from paseo_protocol.schema.loading.writers import load_writers
from paseo_protocol.schema.model.protocol import Protocol
from paseo_protocol.versions import NEXT, Version


class Releases:
    """The views of one bundle at each of its releases. Views are built on demand and cached."""

    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.versions = [release.version for release in bundle.releases if not release.retired]
        self._views: dict[frozenset[Mark], Protocol] = {}

    @property
    def digests(self) -> Digests | None:
        """Identifies the schemas for the cache, or is None if work on them must not be cached."""
        return self.bundle.digests

    @property
    def is_repeatable(self) -> bool:
        """False if work on the schemas may give another result next time, although nothing has changed."""
        return self.bundle.root.place.document.is_repeatable

    @cached_property
    def retired(self) -> set[Version]:
        """The releases that the table still lists, but that have no view and are not among `versions`."""
        return {release.version for release in self.bundle.releases if release.retired}

    @cached_property
    def history(self) -> History:
        """The builder of the bundle's views."""
        return History(self.bundle)

    @cached_property
    def reader(self) -> Protocol:
        """The schemas as they stand, which accept everything that any release writes."""
        return Protocol(self.bundle)

    @cached_property
    def written(self) -> Releases:
        """The views of the schemas that writers follow. Usually those are the same schemas."""
        writers = load_writers(self.bundle)
        return self if writers is None else Releases(writers)

    def at(self, release: Version) -> Protocol:
        """Returns the view at a listed release, or at `next`. Raises `InputError` for any other version."""
        if release in self.retired:
            raise InputError(f"{release} is retired, so the schemas no longer describe it")
        if release != NEXT and release not in self.versions:
            raise InputError(f"the schemas know no release {release}{self._neighbours(release)}")
        return self.view(release)

    def view(self, release: Version, lacking: Collection[Gate] = ()) -> Protocol:
        """Returns the view at any version, as one sender writes to a peer that lacks the given gates."""
        if not self.history.marks:
            return self.reader
        marks = self.history.in_force(release, lacking)
        if marks not in self._views:
            self._views[marks] = Protocol(self.history.at(release, lacking))
        return self._views[marks]

    def latest_up_to(self, release: Version) -> Version | None:
        """Returns the newest known release that is not after this version, or None."""
        known = (*self.versions, NEXT)
        return known[count - 1] if (count := bisect_right(known, release)) else None

    def stand_in_for(self, release: Version) -> Version | None:
        """Returns the known release whose view best reads this version's frames, or None.

        That is the latest one up to it, unless whole minor versions are missing before a partial release.
        What they added is then annotated with that release, so the earlier view would refuse it wrongly.
        """
        earlier = self.latest_up_to(release)
        later = next((row for row in self.bundle.releases if row.version > release), None)
        is_in_a_gap = (
            earlier not in (None, release) and str(earlier).split(".")[:2] != str(release).split(".")[:2]
        )
        return later.version if is_in_a_gap and later and later.partial else earlier

    def _neighbours(self, release: Version) -> str:
        later = [version for version in self.versions if version > release]
        nearest = [str(version) for version in (self.latest_up_to(release), *later[:1]) if version]
        return f"; the nearest: {' and '.join(nearest)}" if nearest else ", and have no table of releases"


@cache
def shipped_releases() -> Releases:
    """Returns Paseo's own schemas, which ship with the package. They are loaded once in each process."""
    return Releases(load_bundle(shipped("schemas")))
