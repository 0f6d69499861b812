"""Turns the differences of one round into edits of the draft."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from copy import deepcopy
from enum import IntEnum
from functools import cached_property, partial
from typing import NamedTuple

from paseo_protocol.compat.inclusion.comparison import Comparison
from paseo_protocol.project.adoption.annotating import USE_KEYWORDS, Annotator, Written, body_of, loosest
from paseo_protocol.project.adoption.draft import reference
from paseo_protocol.project.adoption.members import Members, holder_of
from paseo_protocol.project.adoption.naming import given_name
from paseo_protocol.project.adoption.pairing import Difference, Kind, Visit
from paseo_protocol.project.adoption.sharing import Split
from paseo_protocol.project.adoption.writing import Address
from paseo_protocol.schema.loading.documents import Fragment, Place
from paseo_protocol.schema.loading.keywords import walk
from paseo_protocol.schema.model.schema import Schema
from paseo_protocol.schema.model.shapes import Constants, Number, Object, String

UNCOVERING = "uncover"
_MEMBER_KEYWORDS = (
    "type",
    "properties",
    "required",
    "items",
    "prefixItems",
    "x-refine",
    "nullable",
    *USE_KEYWORDS,
)
_IDENTIFIERS = ("$id", "id", "$anchor", "$schema", "$defs", "definitions", "x-releases")


class Phase(IntEnum):
    """The kinds of step, the most urgent first. The package's docstring explains them."""

    SPLIT = 1
    UNCOVER = 2
    EDIT = 3
    COPY = 4


class Step(NamedTuple):
    """One edit. Steps with the same place and `what` are the same edit, asked for by several uses."""

    phase: Phase
    place: Place
    what: Hashable
    take: Callable[[], None]
    visit: Visit


class Editor:
    """Plans the step for each difference. The steps of one round are taken from the inside out."""

    def __init__(self, members: Members) -> None:
        self.members = members
        self.draft, self.writer, self.lives = members.draft, members.writer, members.lives
        self.annotator: Annotator = members.annotator

    def step_for(self, difference: Difference) -> Step:
        """Returns the edit that removes a difference, or an edit that must be made first."""
        kind, visit, place, key, _ = difference
        members = self.members
        if kind is Kind.FIELD_ADDED:
            home = members.sharing.home_of(visit, key)
            if home is None:
                return self.replacement(visit, visit.site)
            difference, place = difference._replace(place=home.place), home.place
        if kind is Kind.REPLACED:
            return self.replacement(visit, place)
        is_about_member = kind in (
            Kind.FIELD_REMOVED,
            Kind.FIELD_RETURNED,
            Kind.REQUIRED,
            Kind.BRANCH_REMOVED,
        )
        if (holder := self._covered(place, itself=not is_about_member)) is not None:
            return self._uncovering(holder, visit)
        phase, action = {
            Kind.JOINED: (Phase.UNCOVER, self._join),
            Kind.USE: (Phase.COPY, self._change_use),
            Kind.LIMITS: (Phase.COPY, self._change_limits),
            Kind.VALUES: (Phase.EDIT, members.change_values),
            Kind.FIELD_ADDED: (Phase.EDIT, members.add_field),
            Kind.FIELD_RETURNED: (Phase.UNCOVER, members.restore_field),
            Kind.FIELD_REMOVED: (Phase.EDIT, members.remove_field),
            Kind.REQUIRED: (Phase.EDIT, members.change_required),
            Kind.BRANCHES_ADDED: (Phase.EDIT, members.add_branches),
            Kind.BRANCH_REMOVED: (Phase.EDIT, members.remove_branch),
        }[kind]
        if kind is Kind.FIELD_REMOVED and members.leaves_gap(place):
            holder = holder_of(place)
            return Step(Phase.COPY, holder, (kind, key), partial(members.omit_field, holder, key), visit)
        if kind is Kind.BRANCHES_ADDED and (hidden := members.hidden_branches(difference)):
            return Step(
                Phase.UNCOVER, place, "restore", partial(members.restore_branches, place, hidden), visit
            )
        return Step(phase, place, (kind, key), partial(action, difference), visit)

    def replacement(self, visit: Visit, place: Place) -> Step:
        """Returns the step that writes their schema in place of ours, which serves for any difference."""
        if visit.shared is not None:
            place, visit = visit.shared.site, visit.shared
        if (holder := self._covered(place, itself=False)) is not None:
            return self._uncovering(holder, visit)
        return Step(Phase.EDIT, place, Kind.REPLACED, partial(self._replace, visit, place), visit)

    def step_to_split(self, split: Split) -> Step:
        """Returns the step that gives one use of a definition its own."""
        site, visit = split.use.site, split.use.visit
        assert site is not None
        written = self.draft.peek(site)
        entry = self.annotator.covering_entry(written)
        only_adds_notes = entry is not None and _reference_in(entry["schema"]) == written.get("$ref", False)
        if (holder := self._covered(site, itself=not only_adds_notes)) is not None:
            return self._uncovering(holder, visit)._replace(phase=Phase.SPLIT)
        return Step(
            Phase.SPLIT, site, ("split", split.definition.name), partial(self._split, split, site), visit
        )

    def _covered(self, place: Place, *, itself: bool) -> Place | None:
        """Returns the schema whose `x-history` holds what the view has at this place, if one does.

        A shape in the history is never edited, because the reader's schema beside it would not learn of it.
        """
        steps = place.steps
        for index, step in enumerate(steps[:-2]):
            if step == "x-history" and isinstance(steps[index + 1], int):
                return Place(place.document, steps[:index])
        return place if itself and self.annotator.covering_entry(self.draft.peek(place)) else None

    def _uncovering(self, holder: Place, visit: Visit) -> Step:
        return Step(
            Phase.UNCOVER, holder, UNCOVERING, lambda: self.annotator.uncover(self.draft.edit(holder)), visit
        )

    def _split(self, split: Split, site: Place) -> None:
        original, file = split.definition.place, split.definition.place.document.name
        additions = self.writer.additions
        key = (split.definition.name, split.use.need)
        if key not in additions.by_content:
            written = {k: deepcopy(v) for k, v in self.draft.peek(original).items() if k not in _IDENTIFIERS}
            if split.only_adds and _can_extend(split.definition, written):
                written = {
                    "type": "object",
                    "allOf": [{"$ref": reference(file, file, original.steps)}],
                    "properties": {},
                }
            visit = split.use.visit
            own = given_name(visit.theirs.name)
            name = own if own and own not in self.members.source.definitions else None
            reason = None if name else f"one use of {split.definition.name} changed, and the others did not"
            address = self.writer.define(file, name or visit.name, written, guessed_for=reason)
            additions.by_content[key] = additions.by_content[address.steps[-1], split.use.need] = address
        self._repoint(site, additions.by_content[key], keeps_past=_is_recursive(split.definition))

    def _repoint(self, site: Place, address: Address, *, keeps_past: bool) -> None:
        """Points a `$ref` at a definition's copy.

        With `keeps_past`, other releases keep the original. That is needed in a cycle, where a copy would
        change their digests.
        """
        written, life = self.draft.edit(site), self.lives.of(site)
        if keeps_past:
            self.annotator.freeze(written, life, life - self.annotator.span)
        written["$ref"] = reference(site.document.name, *address)
        if (entry := self.annotator.covering_entry(written)) is not None:
            entry["schema"]["$ref"] = written["$ref"]

    def _join(self, difference: Difference) -> None:
        """Makes a schema the only branch of a union, to which the next round adds the others."""
        written, life = self.draft.edit(difference.place), self.lives.of(difference.place)
        body = body_of(written)
        label = {key: body.pop(key) for key in USE_KEYWORDS if key in body}
        union = {"anyOf": [body], **label}
        self.annotator.revise(written, life, union, union)

    def _change_use(self, difference: Difference) -> None:
        written, notes = self.draft.edit(difference.place), difference.visit.theirs.annotations.written
        new = {key: value for key, value in body_of(written).items() if key not in USE_KEYWORDS}
        new |= {key: notes[key] for key in USE_KEYWORDS if key in notes}
        reader = body_of(written) if self.annotator.timeline.is_insertion else new
        self.annotator.revise(written, self.lives.of(difference.place), new, reader)

    def _change_limits(self, difference: Difference) -> None:
        visit, place = difference.visit, difference.place
        written = self.draft.edit(place)
        assert visit.counterpart is not None
        old = body_of(written)
        limits = self.writer.keywords(visit.counterpart, place.document.name, visit.name, members=False)
        if "" in visit.fields:  # The values of a map have been dealt with already.
            limits["additionalProperties"] = old["additionalProperties"]
        new = {key: value for key, value in old.items() if key in _MEMBER_KEYWORDS or key in limits}
        new |= {key: value for key, value in limits.items() if key != "type"}
        self.annotator.revise(written, self.lives.of(place), new, loosest(old, new))

    def _replace(self, visit: Visit, place: Place) -> None:
        written, file = self.draft.edit(place), place.document.name
        old, is_use = body_of(written), place == visit.site
        if is_use and visit.parents:
            new = body_of(self.writer.use(visit.theirs, file, visit.name))
        else:
            new = self.writer.body(visit.theirs, file, visit.ours.name or visit.name)
        if not is_use:
            new = {k: v for k, v in new.items() if k not in USE_KEYWORDS} | {
                k: old[k] for k in USE_KEYWORDS if k in old
            }
        source = self.members.source_at(place)
        reader = self._reader_for(
            Schema.of(source) if source is not None else visit.ours, visit.theirs, old, new
        )
        self.annotator.revise(written, self.lives.of(place), new, reader)

    def _reader_for(self, ours: Schema, theirs: Schema, old: Written, new: Written) -> Written:
        """Returns the simplest schema that accepts both the old values and the new."""
        if self._accepts(theirs, ours) and not isinstance(ours.shape, Object):
            return new
        if self._accepts(ours, theirs) and not isinstance(theirs.shape, Object):
            return old
        label = {key: both[key] for both in (old, new) for key in USE_KEYWORDS if key in both}
        one, other = ours.shape, theirs.shape
        if isinstance(one, Constants) and isinstance(other, Constants):
            values = (*one.values, *(value for value in other.values if value not in one.values))
            return self.writer.keywords(Constants(place=one.place, values=values), "", "") | label
        if type(one) is type(other) and isinstance(one, String | Number) and "type" in old and "type" in new:
            return loosest(old, new)
        branches = [{key: value for key, value in both.items() if key not in label} for both in (new, old)]
        return label if {} in branches else {"anyOf": branches} | label

    @cached_property
    def _comparison(self) -> Comparison:
        return Comparison(lenient=False)

    def _accepts(self, reader: Schema, writer: Schema) -> bool:
        return self._comparison.root(writer, reader).has_no_gaps()


def _reference_in(schema: Written | bool) -> str | None:
    return schema.get("$ref") if isinstance(schema, dict) else None


def _can_extend(definition: Fragment, written: Written) -> bool:
    """True if `allOf` can add fields to a definition, which must be open and have no annotations."""
    shape = Schema.of(definition).shape
    is_open = isinstance(shape, Object) and shape.other_keys in ("ignored", "kept") and not shape.conditions
    return is_open and not any(key.startswith("x-") and key != "x-history" for key in written)


def _is_recursive(definition: Fragment) -> bool:
    def targets(top: Fragment) -> Iterator[Fragment]:
        return (part.target for part in walk(top) if part.target is not None)

    seen, pending = set(), list(targets(definition))
    while pending:
        if (top := pending.pop()).name not in seen:
            seen.add(top.name)
            pending += targets(top)
    return definition.name in seen
