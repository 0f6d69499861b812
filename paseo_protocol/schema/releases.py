"""A protocol through time: what it reads today, and what each release read and wrote."""

from __future__ import annotations

from functools import cached_property

from paseo_protocol.files import InputError
from paseo_protocol.schema.bundle import Bundle
from paseo_protocol.schema.protocol import Protocol
from paseo_protocol.schema.views import History
from paseo_protocol.versions import NEXT, Version


class Releases:
    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.versions = [release.version for release in bundle.releases]
        self._views: dict[Version, Protocol] = {}

    @cached_property
    def history(self) -> History:
        return History(self.bundle)

    @cached_property
    def reader(self) -> Protocol:
        """The schemas as they stand: everything that any release writes."""
        return Protocol(self.bundle)

    def at(self, release: Version) -> Protocol:
        if release not in self._views:
            if release != NEXT and release not in self.versions:
                raise InputError(f"the schemas know no release {release}{self._neighbours(release)}")
            self._views[release] = Protocol(self.history.at(release))
        return self._views[release]

    def latest_up_to(self, release: Version) -> Version | None:
        return max((version for version in (*self.versions, NEXT) if version <= release), default=None)

    def _neighbours(self, release: Version) -> str:
        later = [version for version in self.versions if version > release]
        nearest = [str(version) for version in (self.latest_up_to(release), *later[:1]) if version]
        return f"; the nearest: {' and '.join(nearest)}" if nearest else ", and have no table of releases"
