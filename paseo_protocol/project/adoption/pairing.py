"""Walks our view and their schema together, and notes each place where they differ."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from paseo_protocol.project.adoption.annotating import USE_KEYWORDS
from paseo_protocol.project.adoption.draft import Draft
from paseo_protocol.project.adoption.matching import (
    Match,
    alternatives,
    bare,
    can_open,
    is_null,
    joined,
    match,
    opened,
)
from paseo_protocol.project.adoption.naming import pascal
from paseo_protocol.schema.loading.documents import Fragment, Place
from paseo_protocol.schema.loading.keywords import CONSTRAINTS
from paseo_protocol.schema.model.declarations import Undeclared
from paseo_protocol.schema.model.fingerprints import Fingerprints, is_plain, use_label
from paseo_protocol.schema.model.schema import Schema
from paseo_protocol.schema.model.shapes import Array, Object, Shape, String, Union, tag_values


class Kind(Enum):
    """The ways in which one of our schemas can differ from its counterpart."""

    REPLACED = auto()
    """It is another type, or a scalar with other limits."""
    JOINED = auto()
    """It has become one branch of a union."""
    USE = auto()
    """Its default or its leniency differs."""
    LIMITS = auto()
    """It is an object or an array whose own keywords differ, apart from its members."""
    VALUES = auto()
    FIELD_ADDED = auto()
    FIELD_RETURNED = auto()
    FIELD_REMOVED = auto()
    REQUIRED = auto()
    BRANCHES_ADDED = auto()
    BRANCH_REMOVED = auto()


@dataclass(eq=False)
class Visit:
    """One use of one of our schemas, with its counterpart."""

    ours: Schema
    theirs: Schema
    site: Place
    """Where the use is written."""
    name: str
    """A name for the type, should it need a definition."""
    parents: list[Visit] = field(default_factory=list)
    shared: Visit | None = None
    """For one type out of a list of types, the visit to the whole list."""
    counterpart: Shape | None = None
    """Their shape, if our definitions are kept here and must come to equal it."""
    fields: dict[str, Visit] = field(default_factory=dict)
    changed_keys: set[str] = field(default_factory=set)
    added_keys: list[str] = field(default_factory=list)
    has_other_limits: bool = False
    differs: bool = False
    """True if anything differs in the type or beneath it."""
    use_differs: bool = False

    @property
    def parts(self) -> list[Fragment]:
        """The fragments that constrain the value, outermost first."""
        return [part for part in (self.shared or self).ours.fragments if not CONSTRAINTS.isdisjoint(part)]


class Difference(NamedTuple):
    """Something to change, and the place of the schema that must be edited for it."""

    kind: Kind
    visit: Visit
    place: Place
    key: str = ""
    """The name of the field, or the keyword that lists the branches."""
    new: Sequence[Schema] = ()


class Pairing:
    """Compares our schemas with the input's, from the roots down, and collects the `differences`."""

    def __init__(
        self, roots: Sequence[tuple[Schema, Schema]], draft: Draft, prints: Fingerprints, *, coarse: bool
    ) -> None:
        self.draft, self.prints, self.coarse = draft, prints, coarse
        self.differences: list[Difference] = []
        self._visits: dict[Hashable, Visit] = {}
        self._pending: deque[Visit] = deque()
        self.roots = [self._visit(None, ours, theirs, ours.place, "Frame") for ours, theirs in roots]
        while self._pending:
            self._compare(self._pending.popleft())
        self._mark_ancestors()

    @property
    def visits(self) -> Iterator[Visit]:
        """Every use of our schemas that a frame reaches, those nearest to a root first."""
        return iter(self._visits.values())

    def declared_keys(self, parts: Sequence[Fragment]) -> dict[str, Place]:
        """Returns where each field of some schemas is written, including the fields that this view lacks."""
        keys: dict[str, Place] = {}
        for part in reversed(parts):
            written = self.draft.peek(part.place).get("properties", ())
            keys |= {key: part.place.inside("properties", key) for key in written}
            keys |= {key: f.place for key, f in part.get("properties", {}).items() if isinstance(f, Fragment)}
        return keys

    def _visit(
        self,
        parent: Visit | None,
        ours: Schema,
        theirs: Schema,
        site: Place,
        name: str,
        shared: Visit | None = None,
    ) -> Visit:
        key = (site, ours.shape, self.prints.of(theirs))
        if key not in self._visits:
            self._visits[key] = Visit(ours, theirs, site, name, shared=shared)
            self._pending.append(self._visits[key])
        self._visits[key].parents += filter(None, [parent])
        return self._visits[key]

    def _note(
        self, kind: Kind, visit: Visit, place: Place, key: str = "", new: Sequence[Schema] = ()
    ) -> None:
        self.differences.append(Difference(kind, visit, place, key, new))
        if kind is Kind.USE and place == visit.site:
            visit.use_differs = True
        else:
            visit.differs = True

    def _mark_ancestors(self) -> None:
        pending = [visit for visit in self.visits if visit.differs or visit.use_differs]
        while pending:
            for parent in pending.pop().parents:
                if not parent.differs:
                    parent.differs = True
                    pending.append(parent)

    def _compare(self, visit: Visit) -> None:
        ours, theirs = visit.ours, visit.theirs
        if (ours.refinements is None) != (theirs.refinements is None):
            return self._note(Kind.REPLACED, visit, visit.site)
        if isinstance(ours.shape, Union):
            self._union(visit, ours.shape)
        else:
            self._single(visit)
        if visit.counterpart is None:
            return None
        if use_label(ours) != use_label(theirs):
            holders = (part.place for part in ours.fragments if not part.keys().isdisjoint(USE_KEYWORDS))
            self._note(Kind.USE, visit, next(holders, visit.site))
        if ours.refinements and theirs.refinements:
            found = match(alternatives(ours.refinements), alternatives(theirs.refinements), self.prints)
            self._branches(visit, ours.refinements, "x-refine", found.counterparts, found.new)
        return None

    def _single(self, visit: Visit) -> None:
        ours, parts = visit.ours.shape, visit.parts
        offered = alternatives(visit.theirs.shape)
        found = match([visit.ours], offered, self.prints)
        if isinstance(visit.theirs.shape, Union) and not is_plain(visit.theirs.shape):
            return self._note(Kind.REPLACED, visit, visit.site)
        if len(offered) == 1 and type(offered[0].shape) is type(ours) and not _gains_null(found):
            theirs = offered[0].shape
        elif found.counterparts and not found.new:
            theirs = found.counterparts[visit.ours].shape
        else:
            return self._other_kind(visit, is_kept=bool(found.counterparts))
        if isinstance(ours, Object) and isinstance(theirs, Object):
            return self._object(visit, ours, theirs)
        visit.counterpart = theirs
        if isinstance(ours, Array) and isinstance(theirs, Array):
            return self._array(visit, ours, theirs)
        if self.prints.of_shape(ours) != self.prints.of_shape(theirs):
            enum = next((part for part in parts if "enum" in part), None)
            if enum is not None and len(parts) == 1:
                self._note(Kind.VALUES, visit, enum.place)
            else:
                self._note(Kind.REPLACED, visit, parts[0].place if len(parts) == 1 else visit.site)
        return None

    def _other_kind(self, visit: Visit, *, is_kept: bool) -> None:
        """Notes that a type became something else. `is_kept` says that it lives on as a branch of that."""
        is_short = not isinstance(visit.ours.shape, Object | Array) and not any(
            "$ref" in part or "enum" in part for part in visit.ours.fragments
        )
        self._note(Kind.JOINED if is_kept and not is_short else Kind.REPLACED, visit, visit.site)

    def _object(self, visit: Visit, ours: Object, theirs: Object) -> None:
        has_fields = ours.fields or any("properties" in part for part in visit.parts)
        is_map = not theirs.fields and theirs.undeclared is Undeclared.ANY
        becomes_map = has_fields and is_map and ours.undeclared is not Undeclared.ANY
        becomes_record = not has_fields and (theirs.fields or ours.undeclared is not theirs.undeclared)
        if becomes_map or becomes_record:
            # Whether a schema has `properties` decides which keys it sends, and has no history of its own.
            return self._note(Kind.REPLACED, visit, visit.site)
        visit.counterpart = theirs
        declared, name = self.declared_keys(visit.parts), _name_of(visit)
        for key in {**ours.fields, **theirs.fields}:
            our, their = ours.fields.get(key), theirs.fields.get(key)
            # A field may also be written beside the union of which this object is a branch.
            place = declared.get(key) or (_own_site(our.schema, "properties", key) if our else None)
            kind = None
            if place is None and our is None:
                visit.added_keys.append(key)
                self._note(Kind.FIELD_ADDED, visit, ours.place, key)
            elif place is None:
                if our and not (their and their.required and self._same(our.schema, their.schema)):
                    self._note(Kind.REPLACED, visit, visit.site)
            elif our and their:
                visit.fields[key] = self._visit(visit, our.schema, their.schema, place, name + pascal(key))
                kind = Kind.REQUIRED if our.required != their.required else None
            else:
                kind = Kind.FIELD_REMOVED if our else Kind.FIELD_RETURNED
            if kind and place:
                visit.changed_keys.add(key)
                self._note(kind, visit, place, key)
        site = _own_site(ours.rest, "additionalProperties") if theirs.other_keys == "entries" else None
        if site and ours.other_keys == "entries":
            visit.fields[""] = self._visit(visit, ours.rest, theirs.rest, site, name + "Entry")
        elif not self._same(ours.rest, theirs.rest):
            return self._other_limits(visit)
        if self._object_limits(ours) != self._object_limits(theirs):
            self._other_limits(visit)
        return None

    def _object_limits(self, shape: Object) -> Hashable:
        names = shape.key_names
        is_free = names is None or (isinstance(names.shape, String) and names.shape.is_unconstrained)
        return (
            (shape.undeclared, shape.min_properties, shape.max_properties),
            frozenset((pattern, self.prints.of(schema)) for pattern, schema in shape.keyed),
            self.prints.of(names) if names and not is_free else None,
            frozenset(map(self.prints.of_condition, shape.conditions)),
        )

    def _array(self, visit: Visit, ours: Array, theirs: Array) -> None:
        def limits(shape: Array) -> Hashable:
            conditions = frozenset(map(self.prints.of_condition, shape.conditions))
            return len(shape.prefix), shape.min_items, shape.max_items, shape.unique, conditions

        if len(ours.prefix) != len(theirs.prefix):
            visit.counterpart = None
            return self._note(Kind.REPLACED, visit, visit.site)
        for our, their in zip((*ours.prefix, ours.items), (*theirs.prefix, theirs.items), strict=True):
            if our.sites and our.place != ours.place:
                self._visit(visit, our, their, our.place, _name_of(visit) + "Item")
            elif not self._same(our, their):
                visit.counterpart = None
                return self._note(Kind.REPLACED, visit, visit.site)
        if limits(ours) != limits(theirs):
            self._other_limits(visit)
        return None

    def _other_limits(self, visit: Visit) -> None:
        if len(visit.parts) == 1:
            visit.has_other_limits = True
            self._note(Kind.LIMITS, visit, visit.parts[0].place)
        else:
            self._note(Kind.REPLACED, visit, visit.site)

    def _union(self, visit: Visit, ours: Union) -> None:
        theirs = visit.theirs.shape
        found = match(alternatives(ours), alternatives(theirs), self.prints)
        may_overlap = not is_plain(ours) or (isinstance(theirs, Union) and not is_plain(theirs))
        is_same = self.prints.of_shape(ours) == self.prints.of_shape(theirs)
        is_other_kind = isinstance(theirs, Union) and ours.exclusive != theirs.exclusive
        if may_overlap and not is_same and (is_other_kind or self.coarse):
            return self._note(Kind.REPLACED, visit, visit.site)
        keyword = "oneOf" if ours.exclusive else "anyOf"
        if not any(keyword in part for part in visit.ours.fragments) and not any(
            b.sites for b in ours.branches
        ):
            return self._type_list(visit, ours, found.counterparts, found.new)
        is_named = ours.place != visit.site and visit.parents
        if any(_is_foreign(new, ours) or (is_named and is_null(new)) for new in found.new):
            return self._note(Kind.JOINED if found.counterparts else Kind.REPLACED, visit, visit.site)
        visit.counterpart = theirs
        return self._branches(visit, ours, keyword, found.counterparts, found.new)

    def _type_list(
        self, visit: Visit, ours: Union, counterparts: dict[Schema, Schema], new: list[Schema]
    ) -> None:
        """Compares a union that is written as several types, whose keywords all stand in one schema."""
        has_members = any(isinstance(branch.shape, Object | Array) for branch in counterparts)
        is_whole = not new and all(branch in counterparts for branch in ours.branches)
        if not is_whole and not (new and has_members):
            return self._note(Kind.REPLACED, visit, visit.site)
        if new:
            return self._note(Kind.JOINED, visit, visit.site)
        visit.counterpart = visit.theirs.shape
        for branch, their in counterparts.items():
            if isinstance(branch.shape, Object | Array):
                self._visit(visit, branch, bare(their), visit.site, _name_of(visit), shared=visit)
            elif self.prints.of_shape(branch.shape) != self.prints.of_shape(their.shape):
                return self._note(Kind.REPLACED, visit, ours.place if len(visit.parts) == 1 else visit.site)
        return None

    def _branches(
        self, visit: Visit, ours: Union, keyword: str, counterparts: dict[Schema, Schema], new: list[Schema]
    ) -> None:
        name = _name_of(visit)
        for branch in ours.branches:
            inner = list(opened(branch))
            theirs = list(dict.fromkeys(counterparts[our] for our in inner if our in counterparts))
            if isinstance(branch.shape, Union) and can_open(branch):
                # A new branch joins the innermost union that its tag fits.
                taken = [
                    one for one in new if _belongs_inside(one, branch.shape, ours, visit.theirs.shape, theirs)
                ]
                new = [one for one in new if one not in taken]
                theirs = [joined([*theirs, *taken], visit.theirs.shape)] if theirs or taken else []
            if theirs and branch.sites:
                self._visit(visit, branch, theirs[0], branch.place, name)
            elif inner and not theirs:
                self._note(Kind.BRANCH_REMOVED if branch.sites else Kind.REPLACED, visit, branch.place)
        if new:
            self._note(Kind.BRANCHES_ADDED, visit, ours.place, keyword, new)

    def _same(self, ours: Schema, theirs: Schema) -> bool:
        return self.prints.of(ours) == self.prints.of(theirs)


def _name_of(visit: Visit) -> str:
    return visit.ours.name or visit.name


def _own_site(schema: Schema, *steps: str) -> Place | None:
    """Returns the place of a member's schema, if one is written for it under these steps."""
    return schema.place if schema.sites and schema.place.steps[-len(steps) :] == steps else None


def _gains_null(found: Match) -> bool:
    return bool(found.counterparts) and any(map(is_null, found.new))


def _is_foreign(branch: Schema, union: Union) -> bool:
    """True if a union has a discriminator, and this branch lacks its tag."""
    return union.discriminator is not None and not tag_values(branch.shape, union.discriminator)


def _belongs_inside(new: Schema, inner: Union, outer: Union, their_union: Shape, kept: list[Schema]) -> bool:
    if inner.tag is not None and tag_values(new.shape, inner.tag):
        if inner.tag != outer.tag or not any(isinstance(branch.shape, Object) for branch in outer.branches):
            known = outer.by_tag if inner.tag != outer.tag else {}
            own = tag_values(new.shape, outer.tag) if known and outer.tag else None
            return not own or all(any(b.shape is inner for b in known.get(tag, ())) for tag in own)
        return set(tag_values(new.shape, inner.tag) or ()) <= inner.by_tag.keys()
    if is_null(new) or _is_foreign(new, inner) or not isinstance(their_union, Union):
        return False
    groups = (list(opened(branch)) for branch in their_union.branches)
    return any(new in group and any(one in group for one in kept) for group in groups)
