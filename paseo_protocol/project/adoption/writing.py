"""Writes the input's schemas as JSON Schema for our files, and reuses each of our definitions that fits."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from paseo_protocol.project.adoption.annotating import USE_KEYWORDS, Written
from paseo_protocol.project.adoption.draft import Draft, reference
from paseo_protocol.project.adoption.matching import bare
from paseo_protocol.project.adoption.naming import container_in, given_name, pascal
from paseo_protocol.project.adoption.sharing import Sharing
from paseo_protocol.schema.annotations import value_key
from paseo_protocol.schema.loading.bundle import Bundle
from paseo_protocol.schema.loading.documents import Fragment
from paseo_protocol.schema.loading.keywords import COMPARED, HOLDS_SCHEMAS, children, map_held
from paseo_protocol.schema.model.declarations import Undeclared
from paseo_protocol.schema.model.fingerprints import Fingerprints, is_plain
from paseo_protocol.schema.model.schema import Schema
from paseo_protocol.schema.model.shapes import (
    Array,
    Constants,
    Number,
    Object,
    Shape,
    String,
    Union,
    tag_values,
)
from paseo_protocol.schema.values import TYPES, Json, Steps, type_of

_NOTES = (
    "title", "description", "deprecated", "examples", "x-declares",
    "x-reply", "x-follows", "x-feature", "x-capability", "x-fallback",
)  # fmt: skip
_NOT_FOR_REUSE = frozenset({*USE_KEYWORDS, "x-until", "x-feature", "x-capability", "x-reply", "x-declares"})
_TAKEN_BY_FRAMES = ("AppFrame", "DaemonFrame")


class Address(NamedTuple):
    """Where a definition is written."""

    file: str
    steps: Steps


@dataclass
class Additions:
    """What the rounds have defined so far."""

    by_content: dict[object, Address] = field(default_factory=dict)
    unnamed: dict[str, str] = field(default_factory=dict)
    """Maps each definition whose name is a guess to the reason for having it."""
    names: set[str] = field(default_factory=set)
    messages: dict[str, Address] = field(default_factory=dict)


class Writer:
    """Turns their shapes into JSON Schema, and adds the definitions that this needs to the draft."""

    def __init__(
        self, draft: Draft, source: Bundle, sharing: Sharing, additions: Additions, repeated: set[str]
    ) -> None:
        """`repeated` has the fingerprints of the objects that the input spells out more than once."""
        self.repeated = repeated
        self.draft, self.source, self.additions, self.prints = draft, source, additions, sharing.prints
        self._reusable: dict[str, list[Fragment]] = {}
        for name, uses in sharing.uses.items():
            shape = Schema.of(sharing.definitions[name]).shape
            for theirs in {use.visit.counterpart for use in uses if use.visit.ours.shape is shape} - {None}:
                assert theirs is not None
                self._offer(self.prints.of_shape(theirs), source.definitions[str(name)])
        for name, definition in source.definitions.items():
            if name not in sharing.uses and "x-since" not in definition:  # It is for other releases, so far.
                self._offer(self.prints.of_shape(Schema.of(definition).shape), definition)

    def _offer(self, fingerprint: str, definition: Fragment) -> None:
        schema = Schema.of(definition)
        if not schema.refinements and all(_NOT_FOR_REUSE.isdisjoint(part) for part in schema.fragments):
            self._reusable.setdefault(fingerprint, []).append(definition)

    def define(self, file: str, name: str, schema: Written, *, guessed_for: str | None = None) -> Address:
        """Adds a definition under `name`, or under that name with a number if it is taken."""
        taken = {*self.source.definitions, *self.additions.names, *_TAKEN_BY_FRAMES}
        name = name or "Unnamed"
        free = next(
            n for n in (name if number == 1 else f"{name}{number}" for number in count(1)) if n not in taken
        )
        self.additions.names.add(free)
        if guessed_for or free != name:
            self.additions.unnamed[free] = guessed_for or f"the name {name} is taken"
        container = container_in(self.source, file)
        self.draft.define(file, container, free, schema)
        return Address(file, (*container, free))

    def use(self, schema: Schema, file: str, name: str, *, is_branch: bool = False) -> Written:
        """Returns the text for one use of a schema in `file`. `name` is for a definition, if it needs one."""
        own = given_name(schema.name or schema.shape.name)
        label = _picked(schema.annotations.written, USE_KEYWORDS)
        address = None if schema.refinements else self._existing(schema, own)
        is_compound = isinstance(schema.shape, Object | Union | Array) or _is_enum(schema.shape)
        is_shared = schema.name or schema.shape.name or self.prints.of_shape(schema.shape) in self.repeated
        needs_name = own or (is_compound and (is_shared or is_branch))
        if address is None and (not needs_name or schema.refinements):
            return _picked(schema.annotations.written, _NOTES) | self.body(schema, file, name)
        is_reference = bool(schema.sites) and schema.sites[0].target is not None
        notes = _picked(schema.sites[0], _NOTES) if is_reference or (address and schema.sites) else {}
        if address is None:
            target = schema.sites[0].target if is_reference else None
            written = _picked((schema if target is None else Schema.of(target)).annotations.written, _NOTES)
            reason = None if own else "the input has no name for it"
            address = self.define(file, own or name, written, guessed_for=reason)
            self.additions.by_content[self.prints.of_shape(schema.shape), own] = address
            written |= self.body(bare(schema), file, str(address.steps[-1]), about=schema)
        return notes | {"$ref": reference(file, *address)} | label

    def message(self, schema: Schema, file: str, type: str) -> tuple[Address, Written] | None:
        """Defines a new message. Returns None if a definition already says the same."""
        own = given_name(schema.name)
        if self._existing(schema, own):
            return None
        written = _picked(schema.annotations.written, _NOTES)
        address = self.define(file, own or pascal(type), written)
        self.additions.by_content[self.prints.of_shape(schema.shape), own] = address
        written |= self.body(schema, file, str(address.steps[-1]))
        return address, written

    def body(self, schema: Schema, file: str, name: str, *, about: Schema | None = None) -> Written:
        """Returns a schema's keywords, with no reference at the top. `about` has its annotations."""
        notes = (about or schema).annotations.written
        if (original := (about or schema).single_fragment) is not None and _is_intricate(schema.shape):
            link = next(
                link
                for link in original.chain()
                if link.target is None or COMPARED.intersection(link) != {"$ref"}
            )
            copy = {
                key: value for key, value in self._copy(link, file, name).items() if key not in USE_KEYWORDS
            }
            return copy | _picked(schema.annotations.written, USE_KEYWORDS)
        written = self.keywords(schema.shape, file, name)
        if "enum" in written:
            written |= _picked(notes, ["x-values"])
        if isinstance(schema.shape, Number):
            written |= _picked(notes, ["format"])
        if schema.refinements:
            stages = [Schema(branch.sites, branch.place) for branch in schema.refinements.branches]
            written["x-refine"] = [self.branch(stage, schema.refinements.tag, file, name) for stage in stages]
        return written | _picked(schema.annotations.written, USE_KEYWORDS)

    def branch(self, schema: Schema, tag: str | None, file: str, name: str) -> Written:
        """Returns the text for a branch of the union `name`. One with a tag gets a definition."""
        held = schema.shape.fields.get(tag or "") if isinstance(schema.shape, Object) else None
        if held and isinstance(held.schema.shape, Constants) and held.schema.shape.values:
            return self.use(
                schema, file, name + pascal(value_key(held.schema.shape.values[0])), is_branch=True
            )
        return self.use(schema, file, name)

    def keywords(self, shape: Shape, file: str, name: str, *, members: bool = True) -> Written:
        """Returns the keywords that give a shape. Without `members`, fields and items are left out."""
        written: Written = {}
        match shape:
            case Constants():
                return _constants(shape.values)
            case String():
                written = {"type": "string", **_limits("Length", shape.min_length, shape.max_length)}
                written = _with_each(written, "pattern", shape.patterns)
                written = _with_each(written, "format", (*shape.formats, *shape.unchecked_formats))
            case Number():
                written = _with_each(dict(_number(shape)), "multipleOf", shape.multiples_of)
            case Array():
                written = {"type": "array", **(self._items(shape, file, name) if members else {})}
                written |= _limits("Items", shape.min_items, shape.max_items)
                written |= {"uniqueItems": True} if shape.unique else {}
            case Object():
                written = {"type": "object", **(self._fields(shape, file, name) if members else {})}
                written |= self._other_keys(shape, file, name)
            case Union():
                written = self._union(shape, file, name)
        for condition in shape.conditions:
            copy = self._copy(condition, file, name)
            if written.keys().isdisjoint(copy):
                written |= copy
            else:
                written.setdefault("allOf", []).append(copy)
        return written

    def _existing(self, schema: Schema, own: str | None) -> Address | None:
        fingerprint = self.prints.of_shape(schema.shape)
        if (added := self.additions.by_content.get((fingerprint, own))) is not None:
            return added
        candidates = self._reusable.get(fingerprint, [])
        found = [one for one in candidates if one.name in (own, schema.name)]
        # Small schemas are often equal by chance, and sharing a name would then mislead.
        if not found and _is_distinctive(schema.shape, is_named=bool(schema.name)):
            found = candidates
        return Address(found[0].place.document.name, found[0].place.steps) if found else None

    def _fields(self, shape: Object, file: str, name: str) -> Written:
        fields = {key: self.use(held.schema, file, name + pascal(key)) for key, held in shape.fields.items()}
        written: Written = {"properties": fields} if fields or shape.allows is not Undeclared.ANY else {}
        return written | ({"required": list(shape.required)} if shape.required else {})

    def _other_keys(self, shape: Object, file: str, name: str) -> Written:
        written: Written = {}
        if shape.keyed:
            written["patternProperties"] = {
                p: self.use(held, file, name + "Entry") for p, held in shape.keyed
            }
        if shape.other_keys == "entries":
            written["additionalProperties"] = self.use(shape.rest, file, name + "Entry")
        elif shape.other_keys != "ignored":
            written["additionalProperties"] = shape.other_keys == "kept"
        if shape.key_names:
            written["propertyNames"] = self.use(shape.key_names, file, name + "Key")
        return written | _limits("Properties", shape.min_properties, shape.max_properties)

    def _items(self, shape: Array, file: str, name: str) -> Written:
        prefix = [self.use(item, file, name + "Item") for item in shape.prefix]
        written: Written = {"prefixItems": prefix} if prefix else {}
        if shape.items.sites:
            items = self.use(shape.items, file, name + "Item")
            written["items"] = False if items == {"enum": []} else items
        return written

    def _union(self, shape: Union, file: str, name: str) -> Written:
        tag, keyword = shape.tag, "anyOf" if is_plain(shape) else "oneOf"
        branches = [(branch, self.branch(branch, tag, file, name)) for branch in shape.branches]
        tagged = [text for branch, text in branches if tag and tag_values(branch.shape, tag)]
        if tag and not shape.untagged and (len(tagged) > 1 or shape.discriminator):
            is_exclusive = shape.exclusive or all(len(found) == 1 for found in shape.by_tag.values())
            choice = {"discriminator": {"propertyName": tag}, "oneOf" if is_exclusive else "anyOf": tagged}
            others = [text for branch, text in branches if not tag_values(branch.shape, tag)]
            return {keyword: [choice, *others]} if others else choice
        texts = [text for _, text in branches]
        if keyword == "anyOf" and all(t.keys() == {"type"} and isinstance(t["type"], str) for t in texts):
            return {"type": list(dict.fromkeys(text["type"] for text in texts))}
        return {keyword: texts}

    def _copy(self, part: Json, file: str, name: str) -> Json:
        """Copies a condition as it is written, since no shape expresses it."""
        if not isinstance(part, Fragment):
            return part
        copy: Written = {}
        for keyword, value in part.items():
            if keyword in HOLDS_SCHEMAS:
                copy[keyword] = map_held(keyword, value, lambda held: self._copy(held, file, name))
            elif keyword == "$ref" and part.target is not None:
                copy[keyword] = reference(file, *self._copied(part.target, file, name))
            elif keyword in COMPARED or keyword in (*USE_KEYWORDS, "discriminator", "description"):
                copy[keyword] = value
        return copy

    def _copied(self, definition: Fragment, file: str, name: str) -> Address:
        key = ("as written", definition.name)
        if key not in self.additions.by_content:
            written: Written = {}
            own = given_name(definition.name)
            reason = None if own else "a condition refers to it"
            self.additions.by_content[key] = self.define(
                file, own or name + "Part", written, guessed_for=reason
            )
            written |= self._copy(definition, file, name)
        return self.additions.by_content[key]


def repeated_objects(bundle: Bundle, prints: Fingerprints) -> set[str]:
    """Returns the fingerprints of the objects that stand in several places, other than in repeated ones."""
    counts: Counter[str] = Counter()
    pending = [bundle.root, *bundle.definitions.values()]
    while pending:
        part = pending.pop()
        if "properties" in part and _is_distinctive(shape := Schema.of(part).shape, is_named=False):
            counts[fingerprint := prints.of_shape(shape)] += 1
            if counts[fingerprint] > 1:
                continue
        pending += children(part)
    return {fingerprint for fingerprint, times in counts.items() if times > 1}


def _picked(written: Mapping[str, Json], keys: tuple[str, ...] | list[str]) -> Written:
    return {key: written[key] for key in keys if key in written}


def _is_intricate(shape: Shape) -> bool:
    """True if a schema is better copied as it is written: it has conditions, or spans every JSON type."""
    if isinstance(shape, Union) and not any(branch.sites for branch in shape.branches):
        return len(shape.branches) == len(TYPES) or any(branch.shape.conditions for branch in shape.branches)
    return bool(shape.conditions)


def _is_enum(shape: Shape) -> bool:
    return isinstance(shape, Constants) and "enum" in _constants(shape.values)


def _is_distinctive(shape: Shape, *, is_named: bool) -> bool:
    if isinstance(shape, Object):
        has_tag = any(len(tag_values(shape, key) or ()) == 1 for key in shape.required)
        return has_tag or len(shape.fields) > (1 if is_named else 2)
    if isinstance(shape, Union):
        return sum(isinstance(branch.shape, Object | Array) for branch in shape.branches) > 1
    return _is_enum(shape)


def _constants(values: tuple[Json, ...]) -> Written:
    types = set(map(type_of, values))
    if types == {"null"} or (types == {"boolean"} and len(values) > 1):
        return {"type": types.pop()}
    if len(values) == 1:
        return {"const": values[0]}
    return ({"type": "string"} if types == {"string"} else {}) | {"enum": list(values)}


def _limits(what: str, lowest: int, highest: int | None) -> Written:
    return ({f"min{what}": lowest} if lowest else {}) | ({} if highest is None else {f"max{what}": highest})


def _number(shape: Number) -> Iterator[tuple[str, Json]]:
    yield "type", "integer" if shape.integer else "number"
    for end, bound in (("minimum", shape.lower), ("maximum", shape.upper)):
        if bound:
            yield f"exclusive{end.capitalize()}" if bound.exclusive else end, bound.value


def _with_each(written: Written, keyword: str, values: tuple[Json, ...]) -> Written:
    """Adds a keyword for each value. A schema holds it only once, so the others go under `allOf`."""
    more = [*written.get("allOf", ()), *({keyword: value} for value in values[1:])]
    return written | ({keyword: values[0]} if values else {}) | ({"allOf": more} if more else {})
