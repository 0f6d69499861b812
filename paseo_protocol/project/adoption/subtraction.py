"""Subtracts the recorded differences from one of upstream's schemas, so that ours can equal what is left."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from paseo_protocol.compat.purity import FINDERS
from paseo_protocol.files import InputError
from paseo_protocol.project.adoption.differences import RecordedDifference
from paseo_protocol.project.adoption.matching import alternatives, is_null, match
from paseo_protocol.report import catalogue
from paseo_protocol.schema.annotations import value_key
from paseo_protocol.schema.loading.bundle import Bundle, reference_to
from paseo_protocol.schema.loading.documents import Fragment
from paseo_protocol.schema.loading.keywords import map_held
from paseo_protocol.schema.model.fingerprints import Fingerprints
from paseo_protocol.schema.model.protocol import Protocol, tagged_branches
from paseo_protocol.schema.model.schema import Schema
from paseo_protocol.schema.model.shapes import Anything, Array, Object, Union, leaves
from paseo_protocol.schema.values import Json


def subtract(
    theirs: Bundle, ours: Protocol, differences: Sequence[RecordedDifference]
) -> tuple[Bundle, set[RecordedDifference]]:
    """Returns their schemas as we would have written them, and the differences that had an effect.

    `ours` is the view that supplies what only we have. The bundle that is passed in is not changed.
    """
    if not differences:
        return theirs, set()
    copy = replace(theirs, definitions={})
    copy = replace(copy, root=_Copier(copy.definitions).copy(theirs.root, theirs.definitions.values()))
    used = set()
    for difference in differences:
        if difference.omit == "opaque-values":
            has_effect = _describe_opaque_values(copy, ours)
        else:
            has_effect = _omit(copy, difference.omit) if difference.omit else _graft(copy, ours, difference)
        if has_effect:
            used.add(difference)
            copy = replace(copy)  # A bundle remembers its fragments, and a fragment its shapes.
            for fragment in copy.fragments():
                fragment.shapes = None
    return copy, used


class _Copier:
    """Copies fragments, and adds copies of the definitions that they refer to under free names."""

    def __init__(self, definitions: dict[str, Fragment]) -> None:
        self.definitions = definitions
        self.copies: dict[int, Fragment] = {}
        self.unfilled: list[tuple[Fragment, Fragment]] = []

    def copy(self, schema: Fragment, more: Iterable[Fragment] = ()) -> Fragment:
        for definition in more:
            self._definition(definition)
        copy = self._fill(Fragment.at(schema.place), schema)
        while self.unfilled:
            self._fill(*self.unfilled.pop())
        return copy

    def _definition(self, original: Fragment) -> Fragment:
        if id(original) not in self.copies:
            copy = self.copies[id(original)] = Fragment.at(original.place)
            copy.name = str(original.name)
            while copy.name in self.definitions:
                copy.name += "_"
            self.definitions[copy.name] = copy
            self.unfilled.append((copy, original))
        return self.copies[id(original)]

    def _fill(self, copy: Fragment, original: Fragment) -> Fragment:
        def held(schema: Json) -> Json:
            return self._fill(Fragment.at(schema.place), schema) if isinstance(schema, Fragment) else schema

        for keyword, value in original.items():
            if keyword != "x-history":
                copy[keyword] = map_held(keyword, value, held)
        if original.target is not None:
            copy.target = self._definition(original.target)
            copy["$ref"] = reference_to(str(copy.target.name))
        return copy


def _omit(bundle: Bundle, what: str) -> bool:
    def holds_others(part: Fragment) -> bool:
        return any(isinstance(leaf, Object | Array) for leaf in leaves(Schema.of(part).shape))

    if what == "plain-unions":
        plain = [part for part in bundle.fragments() if any(FINDERS[catalogue.UNION_UNDISCRIMINATED](part))]
        for part in plain:
            if isinstance(union := Schema.of(part).shape, Union):
                part["discriminator"] = {"propertyName": union.tag}
        return bool(plain)
    keyword = "default" if what == "container-defaults" else "x-unmodelled"
    found = [part for part in bundle.fragments() if keyword in part]
    if keyword == "default":
        found = [part for part in found if isinstance(part[keyword], dict | list) or holds_others(part)]
    for part in found:
        del part[keyword]
    return bool(found)


def _describe_opaque_values(bundle: Bundle, ours: Protocol) -> bool:
    """Gives our schema to each field that both read leniently, and of which their schema says nothing."""
    theirs, prints = Protocol(bundle), Fingerprints()
    pending = [(ours.roots[sender], root) for sender, root in theirs.roots.items() if sender in ours.roots]
    seen, found = set(), []
    while pending:
        our, their = pending.pop()
        if (
            our.lenient
            and their.lenient
            and isinstance(their.shape, Anything) != isinstance(our.shape, Anything)
        ):
            found += [(our, their)] if isinstance(their.shape, Anything) else []
        elif (shapes := (our.written_shape, their.written_shape)) not in seen:
            seen.add(shapes)
            for one, other in match(
                alternatives(shapes[0]), alternatives(shapes[1]), prints
            ).counterparts.items():
                if isinstance(one.shape, Object) and isinstance(other.shape, Object):
                    fields = other.shape.fields
                    pending += [
                        (f.schema, fields[k].schema) for k, f in one.shape.fields.items() if k in fields
                    ]
                elif isinstance(one.shape, Array) and isinstance(other.shape, Array):
                    pending.append((one.shape.items, other.shape.items))
    for our, their in found:
        copy, site = _Copier(bundle.definitions).copy(our.sites[0]), their.sites[0]
        site.clear()
        site.update(copy)
        site.target = copy.target
    return bool(found)


def _graft(bundle: Bundle, ours: Protocol, difference: RecordedDifference) -> bool:
    """Gives their schemas a member that only we have, or takes away one that only they have."""
    name, changed = difference.ours or difference.theirs or "", False
    own = [found for schema in schemas_at(ours, difference) for found in members_named(schema, name)]
    for schema in list(schemas_at(Protocol(bundle), difference)):
        present = list(members_named(schema, name))
        if difference.theirs is not None:
            for holder, keyword, member in present:
                _remove(holder, keyword, member, name)
            changed = changed or bool(present)
        elif own and not present:
            changed = _add(bundle, schema, name, *own[0]) or changed
    return changed


def require_ours(reader: Protocol, differences: Sequence[RecordedDifference]) -> None:
    """Raises `InputError` for a difference that names something of ours which no release has."""
    for difference in differences:
        name = difference.ours
        if name and not any(any(members_named(schema, name)) for schema in schemas_at(reader, difference)):
            raise InputError(f"{difference.where}: the schemas have no {name!r} at that message and path")


def _remove(holder: Fragment, keyword: str, member: Json, name: str) -> None:
    if keyword == "properties":
        holder[keyword].pop(name, None)
        if name in holder.get("required", ()):
            holder["required"] = [key for key in holder["required"] if key != name]
    else:
        holder[keyword] = [other for other in holder[keyword] if other is not member]


def _add(bundle: Bundle, schema: Schema, name: str, our_holder: Fragment, keyword: str, member: Json) -> bool:
    keywords = ("oneOf", "anyOf") if keyword in ("oneOf", "anyOf") else (keyword,)
    holders = [(part, key) for part in _parts(schema) for key in keywords if key in part]
    if not holders:
        return False
    holder, key = holders[-1]
    copy = _Copier(bundle.definitions).copy(member) if isinstance(member, Fragment) else member
    if keyword != "properties":
        holder[key] = [*holder[key], copy]
    else:
        holder[key][name] = copy
        if name in our_holder.get("required", ()):
            holder["required"] = [*holder.get("required", ()), name]
    return True


def schemas_at(protocol: Protocol, difference: RecordedDifference) -> Iterator[Schema]:
    """Yields the schemas at a difference's message and path, which starts at the top of a frame."""
    steps = [step.replace("~1", "/").replace("~0", "~") for step in difference.path.split("/")[1:]]
    starts = [(root, steps) for root in protocol.roots.values() if difference.message is None]
    for message in protocol.messages:
        outer = [message.envelope.key] if message.envelope else []
        if message.type == difference.message and steps[: len(outer)] == outer:
            starts.append((message.schema, steps[len(outer) :]))
    for start, rest in starts:
        found = [start]
        for step in rest:
            found = [inner for schema in found for inner in _inside(schema, step)]
        yield from found


def _inside(schema: Schema, step: str) -> Iterator[Schema]:
    for leaf in leaves(schema.written_shape):
        if isinstance(leaf, Object) and step in leaf.fields:
            yield leaf.fields[step].schema
        elif step == "*" and isinstance(leaf, Object | Array):
            yield leaf.rest if isinstance(leaf, Object) else leaf.items


def _parts(schema: Schema) -> list[Fragment]:
    """Returns the fragments of a schema and, if it is one type or null, those of that type."""
    branches = schema.shape.branches if isinstance(schema.shape, Union) else ()
    others = [branch for branch in branches if not is_null(branch)]
    return [*schema.fragments, *(_parts(others[0]) if len(others) == 1 else ())]


def members_named(schema: Schema, name: str) -> Iterator[tuple[Fragment, str, Json]]:
    """Yields each field, value or tagged branch of this name, after its holder and its keyword."""
    for part in _parts(schema):
        if name in part.get("properties", ()):
            yield part, "properties", part["properties"][name]
        yield from ((part, "enum", value) for value in part.get("enum", ()) if value_key(value) == name)
        for keyword in ("oneOf", "anyOf", "x-refine"):
            union = schema.refinements if keyword == "x-refine" else Schema.of(part).shape
            if keyword in part and isinstance(union, Union):
                tagged = (
                    branch.sites[0]
                    for tag, _, branch in tagged_branches(union)
                    if tag == name and branch.sites
                )
                yield from (
                    (part, keyword, site) for site in tagged if any(site is one for one in part[keyword])
                )
