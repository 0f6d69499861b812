"""Finds the definitions whose uses no longer agree, and the definition that each new field belongs in."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from paseo_protocol.project.adoption.annotating import USE_KEYWORDS
from paseo_protocol.project.adoption.pairing import Pairing, Visit
from paseo_protocol.schema.loading.documents import Fragment, Place
from paseo_protocol.schema.model.fingerprints import use_label
from paseo_protocol.schema.model.schema import Schema
from paseo_protocol.schema.model.shapes import Object

_UNCHANGED: Hashable = frozenset()


class Use(NamedTuple):
    """One way in which frames reach a definition, and what the definition must become for it."""

    visit: Visit
    site: Place | None
    """The schema that has the `$ref`, or None for a root."""
    need: Hashable
    """Equal for two uses if the same edits to what the definition has will serve both."""


class Split(NamedTuple):
    """A reference that must lead to a definition of its own from now on."""

    use: Use
    definition: Fragment
    only_adds: bool
    """True if the use needs nothing but further fields, so that it can extend the definition."""


class Sharing:
    """Collects the uses of each of our definitions, and finds those that need a copy of their own."""

    def __init__(self, pairing: Pairing) -> None:
        self.pairing, self.prints = pairing, pairing.prints
        self.definitions: dict[str | None, Fragment] = {}
        self.uses: dict[str | None, list[Use]] = {}
        for visit in pairing.visits:
            if visit.counterpart is not None:
                fragments = (visit.shared or visit).ours.fragments
                links = [(part.place, part.target) for part in fragments if part.target is not None]
                roots = [(None, part) for part in visit.ours.sites if part.name is not None]
                for site, definition in (*roots, *links) if visit.shared is None else ():
                    self.definitions[definition.name] = definition
                    self.uses.setdefault(definition.name, []).append(
                        Use(visit, site, self._need(visit, definition))
                    )
        self._common = {
            name: frozenset.intersection(*(self._additions(use.visit) for use in uses))
            for name, uses in self.uses.items()
        }

    def splits(self) -> list[Split]:
        """Returns the references to move now. One inside a definition that must itself be split waits."""
        found = [split for name in self.uses for split in self._splits(name, is_stuck=False)]
        return found or [split for name in self.uses for split in self._splits(name, is_stuck=True)][:1]

    def home_of(self, visit: Visit, key: str) -> Fragment | None:
        """Returns the innermost part of an object whose every use gets this new field, if there is one."""
        home, owner = None, None
        for part in (visit.shared or visit).ours.fragments:
            owner = part.name or owner
            is_agreed = owner is None or visit.shared or self._addition(visit, key) in self._common[owner]
            if "properties" in part and is_agreed:
                home = part
        return home

    def _splits(self, name: str | None, *, is_stuck: bool) -> Iterator[Split]:
        """Yields the uses that must leave a definition. With `is_stuck`, none of them gets to keep it.

        That ends a cycle whose uses alternate, in which each would wait for the other.
        """
        uses = self.uses[name]
        counts = Counter(use.need for use in uses)
        pinned = [use.need for use in uses if use.site is None]
        kept = pinned[0] if pinned else _UNCHANGED if _UNCHANGED in counts else counts.most_common(1)[0][0]
        by_site: dict[Place | None, dict[tuple[Hashable, Hashable], Use]] = {}
        for use in uses:
            is_outermost = use.site == use.visit.site
            lacking = [k for k in use.visit.added_keys if is_outermost and self.home_of(use.visit, k) is None]
            extra = frozenset(self._addition(use.visit, key) for key in lacking)
            by_site.setdefault(use.site, {})[use.need, extra] = use._replace(need=(use.need, extra))
        for site, wishes in by_site.items():
            if site is not None and len(wishes) == 1:
                (need, more), use = wishes.popitem()
                if need != kept or more or (is_stuck and len(counts) > 1):
                    yield Split(use, self.definitions[name], only_adds=need == kept and bool(more))

    def _need(self, visit: Visit, definition: Fragment) -> Hashable:
        theirs, own = visit.counterpart, Schema.of(definition)
        if not visit.differs or theirs is None:
            return _UNCHANGED
        needs: set[Hashable] = set()
        if any(key in part for part in own.fragments for key in USE_KEYWORDS):
            needs |= {use_label(visit.theirs)} - {use_label(visit.ours)}
        if not (isinstance(theirs, Object) and isinstance(visit.ours.shape, Object)) or own.refinements:
            return frozenset(
                {*needs, self.prints.of_shape(theirs), own.refinements and self.prints.of(visit.theirs)}
            )
        for key in (*self.pairing.declared_keys(own.fragments), ""):
            inner = visit.fields.get(key)
            if key in visit.changed_keys or (inner and (inner.differs or inner.use_differs)):
                their = theirs.fields.get(key)
                needs.add((key, their and their.required, inner and self.prints.of(inner.theirs)))
                needs.add((key, their and self.prints.of(their.schema)))
        if visit.has_other_limits:
            needs.add(self.prints.of_shape(theirs))
        return frozenset(needs)

    def _additions(self, visit: Visit) -> frozenset[Hashable]:
        return frozenset(self._addition(visit, key) for key in visit.added_keys)

    def _addition(self, visit: Visit, key: str) -> Hashable:
        assert isinstance(visit.counterpart, Object)
        schema, required = visit.counterpart.fields[key]
        return key, required, self.prints.of(schema)
