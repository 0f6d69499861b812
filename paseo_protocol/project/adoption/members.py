"""Adds, removes and restores the members of our schemas: fields, branches, messages and enum values."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from paseo_protocol.project.adoption.annotating import Annotator, Written, body_of, insert
from paseo_protocol.project.adoption.draft import Draft, reference
from paseo_protocol.project.adoption.matching import match, opened
from paseo_protocol.project.adoption.naming import Domains, pascal
from paseo_protocol.project.adoption.pairing import Difference
from paseo_protocol.project.adoption.sharing import Sharing
from paseo_protocol.project.adoption.timeline import PRESENCE, Lifetimes, ReleaseSet
from paseo_protocol.project.adoption.writing import Writer
from paseo_protocol.schema.annotations import value_key
from paseo_protocol.schema.loading.bundle import Bundle
from paseo_protocol.schema.loading.documents import Fragment, Place
from paseo_protocol.schema.model.protocol import Message, Protocol
from paseo_protocol.schema.model.schema import Schema
from paseo_protocol.schema.model.shapes import Constants, Object, Shape, Union
from paseo_protocol.schema.values import Json, identity

_REPLY_SUFFIXES = {"request": "response", "Request": "Response"}


@dataclass
class Members:
    """The edits to members, for one round. `source` is the draft as it was loaded for that round."""

    draft: Draft
    source: Bundle
    theirs: Protocol
    sharing: Sharing
    writer: Writer
    annotator: Annotator
    lives: Lifetimes
    domains: Domains

    @property
    def span(self) -> ReleaseSet:
        """The releases in which the adopted changes hold."""
        return self.annotator.span

    def source_at(self, place: Place) -> Fragment | None:
        """Returns the schema at a place with all its history, as today's reader takes it."""
        return self._sources.get(place)

    def add_field(self, difference: Difference) -> None:
        """Writes a field that no other release has, as present from the adopted release on."""
        _, visit, place, key, _ = difference
        holder, life = self.draft.edit(place), self.lives.of(place)
        assert isinstance(visit.counterpart, Object)
        schema, required = visit.counterpart.fields[key]
        name = (visit.ours.name or visit.name) + pascal(key)
        holder["properties"][key] = field = self.writer.use(schema, place.document.name, name)
        self.annotator.set_presence(field, self.span, life)
        self.annotator.set_required(holder, key, self.span if required else frozenset(), self.span, life)

    def restore_field(self, difference: Difference) -> None:
        """Extends the releases of a field that other releases have, so that the adopted one has it too."""
        place, outer = difference.place, holder_of(difference.place)
        holder, life = self.draft.edit(outer), self.lives.of(outer)
        was = self._presence(place)
        required = self.annotator.required_in(holder, difference.key) & was
        if gap := self.annotator.gap_in(was | self.span, life):
            self.annotator.freeze(holder, life, gap)
        self.annotator.set_presence(self._notes_for(place, widens=True), was | self.span, life)
        self.annotator.set_required(holder, difference.key, required, was | self.span, life)

    def leaves_gap(self, place: Place) -> bool:
        """True if `x-since` and `x-until` cannot remove the field, as when it returns in a later release."""
        present = (self._presence(place) - self.span) & self.lives.of(holder_of(place))
        return not present or not self.annotator.gap_in(present, self.lives.of(holder_of(place))).isdisjoint(
            self.span
        )

    def remove_field(self, difference: Difference) -> None:
        """Marks a field as absent from the adopted release on."""
        place, outer = difference.place, holder_of(difference.place)
        holder, life = self.draft.edit(outer), self.lives.of(outer)
        present = self._presence(place) - self.span
        self.annotator.set_presence(self.draft.edit(place), present, life)
        required = self.annotator.required_in(holder, difference.key)
        self.annotator.set_required(holder, difference.key, required, present, life)

    def omit_field(self, place: Place, key: str) -> None:
        """Gives an object a shape without one of its fields, for this release alone."""
        holder, life = self.draft.edit(place), self.lives.of(place)
        entry = self.annotator.covering_entry(holder)  # Another field may have been omitted in this round.
        new = body_of(entry["schema"] if entry else holder)
        del new["properties"][key]
        if key in new.get("required", ()):
            new["required"].remove(key)
        self.draft.edit(place.inside("properties", key))
        required = self.annotator.required_in(holder, key) - self.span
        self.annotator.set_required(
            holder, key, required, self._presence(place.inside("properties", key)), life
        )
        if not life - self.span:
            del holder["properties"][key]
        else:
            self.annotator.revise(holder, life, new, body_of(holder))

    def change_required(self, difference: Difference) -> None:
        """Makes a field required or optional from the adopted release on, as the input has it."""
        _, visit, place, key, _ = difference
        holder = self.draft.edit(holder_of(place))
        self.draft.edit(place)
        assert isinstance(visit.counterpart, Object)
        was = self.annotator.required_in(holder, key)
        required = was | self.span if visit.counterpart.fields[key].required else was - self.span
        self.annotator.set_required(
            holder, key, required, self._presence(place), self.lives.of(holder_of(place))
        )

    def change_values(self, difference: Difference) -> None:
        """Adds and removes an enum's values, so that the adopted release has those of the input."""
        _, visit, place, _, _ = difference
        enum, life, timeline = self.draft.edit(place), self.lives.of(place), self.annotator.timeline
        assert isinstance(visit.counterpart, Constants)
        wanted = {identity(value): value for value in visit.counterpart.values}
        listed = {identity(value): value for value in enum.get("enum", ())}
        omitted: list[Json] = []
        for key, value in (listed | wanted).items():
            was = (
                timeline.when(enum.get("x-values", {}).get(value_key(value), {}))
                if key in listed
                else frozenset()
            )
            if (timeline.version in was) == (key in wanted):
                continue
            present = (was | self.span if key in wanted else was - self.span) & life
            gap = self.annotator.gap_in(present, life)
            if key not in wanted and (gap or not present):
                omitted.append(value)
                continue
            self.annotator.freeze(enum, life, gap)
            if key not in listed:
                enum.setdefault("enum", []).append(value)
                enum.setdefault("x-values", {})[value_key(value)] = {
                    **visit.theirs.annotations.of_value(value).written
                }
            self.annotator.set_value_presence(enum, value, present, life)
        if omitted:
            old = body_of(enum)
            notes = {k: v for k, v in old.get("x-values", {}).items() if k in map(value_key, wanted.values())}
            new = {k: v for k, v in old.items() if k != "x-values"} | {"enum": list(wanted.values())}
            self.annotator.revise(enum, life, new | ({"x-values": notes} if notes else {}), old)

    def hidden_branches(self, difference: Difference) -> list[Place]:
        """Returns our branches of other releases that are among those which this release adds."""
        union: Written = self.source_at(difference.place) or {}
        hidden = {
            inner: branch.place
            for branch in union.get(difference.key, ())
            if isinstance(branch, Fragment) and not self._is_shown(branch)
            for inner in opened(Schema.of(branch))
        }
        found = match(list(hidden), difference.new, self.sharing.prints)
        return list(dict.fromkeys(hidden[branch] for branch in found.counterparts))

    def restore_branches(self, union: Place, branches: list[Place]) -> None:
        """Extends the releases of branches that other releases have, so that the adopted one has them."""
        for place in branches:
            branch, present = self.draft.edit(place), self._presence(place) | self.span
            if (entry := self.annotator.covering_entry(branch)) and entry["schema"] is False:
                self.annotator.uncover(branch)
            notes = self._notes_for(place, widens=True)
            self.annotator.set_branch_presence(branch, notes, present, self.lives.of(union))

    def remove_branch(self, difference: Difference) -> None:
        """Marks a branch of a union as absent from the adopted release on."""
        place, life = difference.place, self.lives.of(holder_of(difference.place))
        branch, present = self.draft.edit(place), (self._presence(place) - self.span) & life
        if present:
            self.annotator.set_branch_presence(branch, self._notes_for(place, widens=False), present, life)
        else:
            self.annotator.omit_branch(branch, life)

    def add_branches(self, difference: Difference) -> None:
        """Writes a union's new branches. A new message is defined in the file of its domain."""
        _, visit, place, keyword, new = difference
        file, life = place.document.name, self.lives.of(place)
        branches = self.draft.edit(place).get(keyword)
        if branches is None:  # The union is one that loading made, out of `nullable`.
            return
        union = visit.ours.refinements if keyword == "x-refine" else visit.ours.shape
        tag = union.tag if isinstance(union, Union) else None
        for schema in new:
            branch, notes = self._message(schema, file) or ({}, {})
            if not branch:
                branch = notes = self.writer.branch(schema, tag, file, visit.ours.name or visit.name)
            self.annotator.set_presence(notes, self.span, life)
            branches.insert(_position_for(branch, branches), branch)
        self._keep_replies_with_requests()

    def _message(self, schema: Schema, listed_in: str) -> tuple[Written, Written] | None:
        """Defines a new message in its domain's file. Returns the reference to it, and the definition."""
        if (message := self._messages.get(schema.shape)) is None:
            return None
        defined = self.writer.message(schema, self.domains.file_for(message.type, listed_in), message.type)
        if defined is None:
            return None
        address, written = defined
        if "x-reply" not in written and (reply := self._reply_to(message)):
            insert(written, {"x-reply": reply}, after=("title", "description"))
        self.writer.additions.messages[message.type] = address
        return {"$ref": reference(listed_in, *address)}, written

    def _keep_replies_with_requests(self) -> None:
        added = self.writer.additions.messages
        for request, (file, steps) in added.items():
            for reply in filter(None, map(added.get, _reply_names(request))):
                if reply.file == file:
                    self.draft.move_behind(file, steps[:-1], str(reply.steps[-1]), str(steps[-1]))

    def _reply_to(self, request: Message) -> str | None:
        answers = {message.type for message in self.theirs.messages if message.sender != request.sender}
        return next((name for name in _reply_names(request.type) if name in answers), None)

    def _is_shown(self, branch: Fragment) -> bool:
        entry = self.annotator.covering_entry(branch)
        is_omitted = entry is not None and entry["schema"] is False
        return self.annotator.timeline.version in self._presence(branch.place) and not is_omitted

    def _presence(self, place: Place) -> ReleaseSet:
        """Returns the releases that a member's annotations, and those of its definition, allow."""
        source, timeline = self.source_at(place), self.annotator.timeline
        return timeline.always.intersection(*map(timeline.when, source.chain() if source is not None else ()))

    def _notes_for(self, place: Place, *, widens: bool) -> Written:
        """Returns the schema that gets a member's `x-since` and `x-until`: itself, or its own definition.

        With `widens`, the limits of a shared definition are first moved to each of its uses.
        """
        member, source = self.draft.edit(place), self.source_at(place)
        for link in list(source.chain() if source is not None else ())[1:]:
            if link.keys().isdisjoint(PRESENCE):
                continue
            if self._use_counts[link.name] == 1 and member.keys().isdisjoint(PRESENCE):
                return self.draft.edit(link.place)
            if widens:
                self._move_presence_to_uses(link)
        return member

    def _move_presence_to_uses(self, definition: Fragment) -> None:
        written, always = self.draft.edit(definition.place), self.annotator.timeline.always
        if written.keys().isdisjoint(PRESENCE):
            return
        for part in self.source.fragments():
            is_member = len(steps := part.place.steps) > 1 and steps[-2] in (
                "properties",
                "oneOf",
                "anyOf",
                "x-refine",
            )
            if (
                is_member
                and any(link is definition for link in part.chain())
                and (when := self._presence(part.place))
            ):
                self.annotator.set_presence(self.draft.edit(part.place), when, always)
        for key in PRESENCE:
            written.pop(key, None)

    @cached_property
    def _sources(self) -> dict[Place, Fragment]:
        return {part.place: part for part in reversed(list(self.source.fragments()))}

    @cached_property
    def _use_counts(self) -> Counter[str | None]:
        return Counter(part.target.name for part in self.source.fragments() if part.target is not None)

    @cached_property
    def _messages(self) -> dict[Shape, Message]:
        return {message.schema.shape: message for message in self.theirs.messages}


def _reply_names(request: str) -> list[str]:
    return [
        request.removesuffix(one) + other for one, other in _REPLY_SUFFIXES.items() if request.endswith(one)
    ]


def holder_of(member: Place) -> Place:
    """Returns the place of the object or the union that has a member."""
    return Place(member.document, member.steps[:-2])


def _position_for(branch: Written, branches: list[Json]) -> int:
    """Places a branch after the last one from the same file, or else last but before null."""
    files = [other.get("$ref", "").partition("#")[0] if isinstance(other, dict) else "" for other in branches]
    if (file := branch.get("$ref", "").partition("#")[0]) and file in files:
        return len(files) - files[::-1].index(file)
    return len(branches) - (branches[-1:] == [{"type": "null"}])
