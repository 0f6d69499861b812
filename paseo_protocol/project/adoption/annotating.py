"""Edits a schema's annotations so that it changes for some releases, and stays the same for all others."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from copy import deepcopy
from typing import TypeAlias

from paseo_protocol.project.adoption.timeline import ENTRY, PRESENCE, ReleaseSet, ReleaseTimeline
from paseo_protocol.schema.annotations import value_key
from paseo_protocol.schema.loading.keywords import COMPARED, map_held
from paseo_protocol.schema.values import Json

Written: TypeAlias = dict[str, Json]

USE_KEYWORDS = ("default", "x-lenient")
"""They belong to one use of a type, and count as much as its constraints do."""
_OLDER_SPELLINGS = {
    "nullable",
    "x-nullable",
    "additionalItems",
    "dependencies",
    "$dynamicRef",
    "$recursiveRef",
}
_BODY = COMPARED.union(USE_KEYWORDS, _OLDER_SPELLINGS, {"discriminator", "x-values"})
_LOWER_LIMITS = ("minLength", "minItems", "minProperties", "minimum", "exclusiveMinimum")
_UPPER_LIMITS = ("maxLength", "maxItems", "maxProperties", "maximum", "exclusiveMaximum")


def body_of(schema: Written) -> Written:
    """Copies the keywords that an entry of `x-history` replaces."""
    return deepcopy({key: value for key, value in schema.items() if key in _BODY})


def set_body(schema: Written, body: Written) -> None:
    """Replaces the keywords that `body_of` copies. The ones that stay keep their positions."""
    for key in [key for key in schema if key in _BODY and key not in body]:
        del schema[key]
    schema.update(body)
    if "x-history" in schema and not body.keys() <= set(list(schema)[: list(schema).index("x-history")]):
        schema["x-history"] = schema.pop("x-history")


def insert(schema: Written, members: Written, *, after: Collection[str]) -> None:
    """Sets keys of a schema. New ones go behind the last of the keys in `after`, or else first."""
    items = list(schema.items())
    index = max((n + 1 for n, (key, _) in enumerate(items) if key in after), default=0)
    new = [(key, value) for key, value in members.items() if key not in schema]
    schema.clear()
    schema.update([*items[:index], *new, *items[index:]])
    schema.update(members)


def loosest(old: Written, new: Written) -> Written:
    """Merges the limits of two schemas with the same type and members, so that the result accepts both."""
    both: Written = {}
    for key in {**old, **new}:
        one, other = old.get(key), new.get(key)
        if key == "additionalProperties":
            if (widest := _widest_other_keys(one, other)) is not None:
                both[key] = widest
        elif one == other or key in ("properties", "required", "x-values", "enum", *USE_KEYWORDS):
            if key in old:
                both[key] = one
        elif one is not None and other is not None:
            if key in _LOWER_LIMITS + _UPPER_LIMITS:
                both[key] = (min if key in _LOWER_LIMITS else max)(one, other)
            elif key == "type":
                types = list(dict.fromkeys([*_listed(one), *_listed(other)]))
                types = [name for name in types if name != "integer" or "number" not in types]
                both[key] = types if len(types) > 1 else types[0]
    return both


class Annotator:
    """Writes `x-since`, `x-until`, `x-values` and `x-history`.

    `life` is always the set of releases in which the schema can be reached; the others need no annotation.
    """

    def __init__(self, timeline: ReleaseTimeline) -> None:
        self.timeline = timeline
        self.span = timeline.span

    def covering_entry(self, schema: Written) -> Written | None:
        """Returns the entry of `x-history` that gives this schema another shape at the adopted release."""
        entries = (entry for entry in schema.get("x-history", ()) if "schema" in entry)
        return next((e for e in entries if self.timeline.version in self.timeline.when(e, ENTRY)), None)

    def uncover(self, schema: Written) -> None:
        """Removes the adopted release from `x-history`, so that the schema's own keywords apply to it."""
        self._cut(schema, "schema", self.span)

    def revise(self, schema: Written, life: ReleaseSet, new: Written, reader: Written) -> None:
        """Gives a schema the body `new` from this release on. `reader` accepts that and all older values."""
        self.uncover(schema)
        old = body_of(schema)
        others = life - self.span - self._overridden(schema, "schema")
        if not life - self.span:
            reader = new
        if reader != old:
            self._add(schema, others, life, schema=_without_descriptions(old))
        if reader != new:
            self._add(schema, life & self.span, life, schema=_without_descriptions(new))
        set_body(schema, reader)

    def freeze(self, schema: Written, life: ReleaseSet, when: ReleaseSet) -> None:
        """Copies a schema into its history for some releases, so that later edits do not reach those."""
        copy = _without_descriptions(body_of(schema))
        self._add(schema, when - self._overridden(schema, "schema"), life, schema=copy)

    def gap_in(self, present: ReleaseSet, life: ReleaseSet) -> ReleaseSet:
        """Returns the releases that lie between two of `present` and lack the member."""
        present &= life
        return frozenset(v for v in life - present if present and min(present) < v < max(present))

    def set_presence(self, notes: Written, present: ReleaseSet, life: ReleaseSet) -> None:
        """Sets `x-since` and `x-until` to the first and the last of `present`, which may not be empty."""
        (bounds,) = self.timeline.ranges(present | self.gap_in(present, life), life, PRESENCE)
        for key in PRESENCE:
            if key not in bounds:
                notes.pop(key, None)
        insert(notes, bounds, after=("title", "description", "x-since"))

    def set_branch_presence(
        self, branch: Written, notes: Written, present: ReleaseSet, life: ReleaseSet
    ) -> None:
        """Sets a branch's `x-since` and `x-until` in `notes`, and makes it accept nothing in a gap."""
        self.set_presence(notes, present, life)
        if gap := self.gap_in(present, life):
            self._cut(branch, "schema", gap)
            self._add(branch, gap, life, schema=False)

    def omit_branch(self, branch: Written, life: ReleaseSet) -> None:
        """Makes a branch accept nothing in the adopted release, when no earlier release has it."""
        self.uncover(branch)
        self._add(branch, self.span, life, schema=False)

    def set_value_presence(self, enum: Written, value: Json, present: ReleaseSet, life: ReleaseSet) -> None:
        """Sets `x-since` and `x-until` for one value of an enum, under `x-values`."""
        values = enum.setdefault("x-values", {})
        self.set_presence(values.setdefault(value_key(value), {}), present, life)
        if not values[value_key(value)]:
            del values[value_key(value)]
        if not values:
            del enum["x-values"]

    def required_in(self, holder: Written, key: str) -> ReleaseSet:
        """Returns the releases in which a field is required, if it exists."""
        when = self.timeline.always if key in holder.get("required", ()) else frozenset()
        field = holder["properties"][key]
        for entry in reversed(field.get("x-history", ()) if isinstance(field, dict) else ()):
            if "required" in entry:
                during = self.timeline.when(entry, ENTRY)
                when = when | during if entry["required"] else when - during
        return when

    def set_required(
        self, holder: Written, key: str, required: ReleaseSet, present: ReleaseSet, life: ReleaseSet
    ) -> None:
        """Makes a field required in some releases. The reader requires it only if every release does."""
        field, listed = holder["properties"][key], holder.get("required", [])
        required &= present
        self._cut(field, "required", self.span)
        entries = field.get("x-history", [])
        _set_history(field, [e for e in entries if e.keys() - {*ENTRY, "required"}])
        if life <= required and not self._overridden(field, "required"):
            if key not in listed:
                insert(holder, {"required": [*listed, key]}, after=("properties",))
            return
        if key in listed:
            listed.remove(key)
            if not listed:
                del holder["required"]
        self._add(field, required - self._overridden(field, "required"), life, required=True)

    def _overridden(self, schema: Written, what: str) -> ReleaseSet:
        entries = (entry for entry in schema.get("x-history", ()) if what in entry)
        return frozenset().union(*(self.timeline.when(entry, ENTRY) for entry in entries))

    def _add(self, holder: Written, when: ReleaseSet, life: ReleaseSet, /, **says: Json) -> None:
        # An entry needs at least one end, even if it covers the schema's whole life.
        ranges = [ends or {"since": str(min(life))} for ends in self.timeline.ranges(when, life)]
        _set_history(holder, [*holder.get("x-history", ()), *(ends | deepcopy(says) for ends in ranges)])

    def _cut(self, schema: Written, what: str, when: ReleaseSet) -> None:
        """Takes some releases out of the entries that override `what`."""
        entries: list[Written] = []
        for entry in schema.get("x-history", ()):
            during = self.timeline.when(entry, ENTRY)
            if what not in entry or during.isdisjoint(when):
                entries.append(entry)
                continue
            if entry.keys() >= {"schema", "required"}:
                entries.append({key: value for key, value in entry.items() if key != what})
            ranges = self.timeline.ranges(during - when, self.timeline.always)
            entries += [ends | {what: deepcopy(entry[what])} for ends in ranges]
            if "gate" in entry and ranges:  # Only the last piece has an end for the older shape to outlive.
                entries[-1]["gate"] = entry["gate"]
        _set_history(schema, entries)


def _set_history(schema: Written, entries: list[Written]) -> None:
    if entries:
        schema["x-history"] = entries
    else:
        schema.pop("x-history", None)


def _without_descriptions(schema: Json) -> Json:
    """Copies a schema for its history. The descriptions stay with the original alone."""
    if not isinstance(schema, dict):
        return schema
    return {
        keyword: map_held(keyword, value, _without_descriptions)
        for keyword, value in schema.items()
        if keyword != "description"
    }


def _listed(types: str | Iterable[str]) -> Iterable[str]:
    return [types] if isinstance(types, str) else types


def _widest_other_keys(one: Json, other: Json) -> Json:
    """Chooses between two values of `additionalProperties`, where None stands for its absence."""
    if isinstance(one, dict) and isinstance(other, dict) and one != other:
        return {"anyOf": [one, other]}
    return max(
        one, other, key=lambda value: 3 if value is True else 2 if isinstance(value, dict) else value is None
    )
