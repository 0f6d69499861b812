"""Works out the shape of a schema from the keywords that were written for it.

A value must pass a schema's own keywords, its reference and its `allOf`: a set of fragments, its *parts*.
The shape of a set of parts is worked out on demand:

1. If a part has an `anyOf` or `oneOf`, it is a union. Each branch is the same set plus that branch.
2. Otherwise, if several types are possible, it is a union of the set narrowed to each.
3. Otherwise the parts' keywords for that type are merged. A field's schema is again a set of parts.

The number of sets is finite, and each one's shape is cached, so recursive schemas need no special care.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any, Literal

from paseo_protocol.formats import FORMATS
from paseo_protocol.schema.annotations import Annotations
from paseo_protocol.schema.loading.documents import Fragment, Place
from paseo_protocol.schema.loading.keywords import BY_TYPE, CONDITIONS, CONSTRAINTS, Raw
from paseo_protocol.schema.model.caching import cached_property
from paseo_protocol.schema.model.declarations import forbids_all, undeclared_keys
from paseo_protocol.schema.model.shapes import (
    Anything,
    Array,
    Bound,
    Constants,
    Field,
    Number,
    Object,
    Shape,
    String,
    Union,
)
from paseo_protocol.schema.model.tags import discriminator_of, requires_its_tag
from paseo_protocol.schema.model.validation import STRICT
from paseo_protocol.schema.patterns import matches
from paseo_protocol.schema.values import TYPES, identity, type_of

COMBINATION_LIMIT = 50_000
"""How many ways one schema may be combined with others. Unions under `allOf` multiply."""
_TOO_MANY = f"has more than the limit of {COMBINATION_LIMIT:,} combinations"


class Schema:
    """A schema at the place where it is used: a field, an item, a branch or a root."""

    def __init__(self, sites: Iterable[Raw], near: Place, within: _Parts | None = None) -> None:
        """`sites` are the schemas written for this use. If there are none, messages point to `near`."""
        self.sites = [_as_fragment(site, near) for site in sites if site is not True]
        self.place = self.sites[0].place if self.sites else near
        self._within = within or _NO_PARTS

    @classmethod
    def of(cls, fragment: Fragment) -> Schema:
        """Returns the schema that one fragment describes."""
        return cls([fragment], fragment.place)

    @classmethod
    def from_shape(cls, shape: Shape, place: Place | None = None) -> Schema:
        """Wraps a shape that was computed rather than written. The result has no annotations."""
        schema = cls((), place or shape.place)
        schema.shape = shape
        return schema

    @cached_property
    def shape(self) -> Shape:
        """What the keywords amount to, with references followed and `allOf` merged."""
        return self._within.plus(self._written).shape(self.place)

    @property
    def single_fragment(self) -> Fragment | None:
        """The fragment that describes this use completely, or None if several contribute."""
        return self.sites[0] if len(self.sites) == 1 and self._within is _NO_PARTS else None

    @property
    def is_plainly_open(self) -> bool:
        """True if this is written as one type with no list of values. It tells without building the shape."""
        part = self.single_fragment
        return (
            part is not None
            and part.get("type") in ("string", "number", "integer", "object", "array")
            and _MAY_LIST.isdisjoint(part)
        )

    @property
    def listed_values(self) -> list[Any] | None:
        """The values of a `const` or `enum` written here, or None. Other keywords may rule out some of them.

        It builds no shape, so it is safe to ask while one is being built.
        """
        part = next((part for part in self._written if "const" in part or "enum" in part), None)
        return None if part is None else part.get("enum", [part.get("const")])

    @cached_property
    def annotations(self) -> Annotations:
        """The annotations written here, on top of those of the definitions that this refers to."""
        return Annotations.merged(self._written)

    @cached_property
    def name(self) -> str | None:
        """The name of the definition that this schema is or refers to, if any."""
        return next((link.name for site in self.sites[:1] for link in site.chain() if link.name), None)

    @cached_property
    def lenient(self) -> bool:
        """True if readers accept any value here (`x-lenient`)."""
        return any(part.get("x-lenient") is True for part in self._written)

    @cached_property
    def refinements(self) -> Union | None:
        """The tagged schemas under `x-refine`, or None. Each includes this schema's own constraints.

        A reader parses such a payload in two stages: by this schema, then by the one that its tag selects.
        """
        part = next((part for part in self._written if "x-refine" in part), None)
        if part is None:
            return None
        part.shapes = part.shapes or {}
        if self.shape not in part.shapes:
            first_stage = self._within.plus(self._written)
            branches = tuple(Schema([branch], part.place, first_stage) for branch in part["x-refine"])
            union = Union(place=part.place, branches=branches)
            keys = [union.tag, *(self.shape.fields if isinstance(self.shape, Object) else ())]
            tags = (key for key in keys if key and not replace(union, discriminator=key).untagged)
            part.shapes[self.shape] = replace(union, discriminator=next(tags, None))
        refinements = part.shapes[self.shape]
        return refinements if isinstance(refinements, Union) and refinements.discriminator else None

    @cached_property
    def written_shape(self) -> Shape:
        """The shape of what a writer sends here: one of the `refinements` if there are any, else `shape`."""
        return self.refinements or self.shape

    @property
    def fragments(self) -> Sequence[Fragment]:
        """The fragments written for this use, and all that they include through `$ref` and `allOf`."""
        return self._written

    @cached_property
    def _written(self) -> list[Fragment]:
        return _expanded(self.sites)

    def _may_lack(self, key: str) -> bool:
        """True if a part declares the key as a field, and none requires it."""
        parts = [*self._within.fragments, *self._written]
        is_declared = any(key in part.get("properties", ()) for part in parts)
        return is_declared and not any(key in part.get("required", ()) for part in parts)

    def __repr__(self) -> str:
        return f"<Schema {self.name or ''} at {self.place.file}:{self.place.line}>"


def _as_fragment(site: Raw, near: Place) -> Fragment:
    return site if isinstance(site, Fragment) else Fragment.at(near, {} if site else {"enum": []})


def _expanded(sites: Sequence[Fragment]) -> list[Fragment]:
    """Returns the fragments and all that they include through `$ref` and `allOf`, each once."""
    if len(sites) == 1 and sites[0].target is None and "allOf" not in sites[0]:
        return [sites[0]]
    found: dict[int, Fragment] = {}
    pending = list(reversed(sites))
    while pending:
        fragment = pending.pop()
        if id(fragment) not in found:
            found[id(fragment)] = fragment
            pending += [_as_fragment(part, fragment.place) for part in reversed(fragment.get("allOf", ()))]
            if fragment.target is not None:
                pending.append(fragment.target)
    return list(found.values())


@dataclass(eq=False)
class _Parts:
    """A set of fragments that a value must pass together."""

    fragments: tuple[Fragment, ...]
    chosen: frozenset[tuple[int, str]]
    """The unions in which a branch has been taken, each as its fragment's `id` and its keyword."""
    only: str | None
    """The one JSON type that the set is narrowed to, if any."""

    @cached_property
    def _keywords(self) -> set[str]:
        return set[str]().union(*self.fragments)

    def plus(self, fragments: list[Fragment]) -> _Parts:
        known = set(map(id, self.fragments))
        added = [f for f in fragments if id(f) not in known and not CONSTRAINTS.isdisjoint(f)]
        return _Parts((*self.fragments, *added), self.chosen, self.only)

    def shape(self, near: Place) -> Shape:
        if not self.fragments:
            return Anything(place=near)
        if any(part.get("enum") == [] or forbids_all(part) for part in self.fragments):
            return Constants(place=near, values=())
        # A union that holds nothing but the branch already taken adds nothing; without it,
        # a definition has the same shape as a branch and anywhere else.
        live = self._without_spent_unions() if self.chosen else self
        if not (parts := live.fragments):
            return Anything(place=near)
        key = (frozenset(map(id, parts)), live.chosen, live.only)
        shapes = parts[0].shapes = parts[0].shapes or {}
        if key not in shapes:
            if len(shapes) > COMBINATION_LIMIT:
                raise parts[0].place.error(_TOO_MANY)
            built = shapes[key] = live._build()
            built.name = parts[-1].name if live.only is None and (len(parts) == 1 or live.chosen) else None
        shape: Shape = shapes[key]
        return shape

    def _without_spent_unions(self) -> _Parts:
        parts = tuple(
            part
            for part in self.fragments
            if any((id(part), key) not in self.chosen for key in CONSTRAINTS.intersection(part))
        )
        ids = set(map(id, parts))
        return _Parts(parts, frozenset(pair for pair in self.chosen if pair[0] in ids), self.only)

    def _build(self) -> Shape:
        place = self.fragments[-1].place
        if self._has(("const", "enum")):
            return self._constants()
        unions = [
            (part, keyword)
            for part in self.fragments
            for keyword in ("oneOf", "anyOf")
            if keyword in part and (id(part), keyword) not in self.chosen
        ]
        if unions and len(unions) * prod(len(part[keyword]) for part, keyword in unions) > COMBINATION_LIMIT:
            raise self.fragments[0].place.error(_TOO_MANY)
        if unions:
            return self._union(*unions[0])
        types = self._types()
        typeless = not self._has(("type",))
        if typeless and self.only is None and not any(map(self._has, BY_TYPE.values())):
            return Anything(place=place, conditions=self._conditions(None))
        if len(types) > 1:
            branches = (Schema((), place, replace(self, only=name)) for name in types)
            return Union(place=place, branches=tuple(branches))
        return self._of_type(types[0] if types else None, place)

    def _union(self, part: Fragment, keyword: str) -> Union:
        rest = replace(self, chosen=self.chosen | {(id(part), keyword)})
        tag = discriminator_of(part)
        branches = [Schema([branch], part.place, rest) for branch in part[keyword]]
        lacking = {branch for branch in branches if tag is not None and branch._may_lack(tag)}
        if lacking and requires_its_tag(part):
            needed = Fragment.at(part.place, {"required": [tag]})
            # The fragment counts as a choice made, so that the branch's shape keeps its definition's name.
            tagged = _Parts((*rest.fragments, needed), rest.chosen | {(id(needed), keyword)}, rest.only)
            branches = [Schema(b.sites, part.place, tagged) if b in lacking else b for b in branches]
        return Union(
            place=part.place,
            branches=tuple(branches),
            exclusive=keyword == "oneOf",
            discriminator=tag,
        )

    def _constants(self) -> Constants:
        first = self.fragments[0]
        if len(self.fragments) == 1 and CONSTRAINTS.intersection(first) <= {"const", "type"}:  # A usual tag.
            fits = "type" not in first or _fits(first["const"], _type_names(first["type"]))
            return Constants(place=first.place, values=(first["const"],) if fits else ())
        lists = [*self._all("enum"), *([value] for value in self._all("const"))]
        shared = set.intersection(*(set(map(identity, values)) for values in lists))
        values = {identity(value): value for value in lists[0] if identity(value) in shared}.values()
        place = next(part.place for part in self.fragments if "const" in part or "enum" in part)
        done = self.chosen | {(id(part), k) for part in self.fragments for k in ("const", "enum", "allOf")}
        others = [
            Fragment.at(part.place, {k: v for k, v in part.items() if (id(part), k) not in done})
            for part in self.fragments
        ]
        if all(CONSTRAINTS.intersection(other) <= {"type"} for other in others):
            allowed = [_type_names(names) for names in self._all("type")]
            return Constants(
                place=place, values=tuple(v for v in values if all(_fits(v, t) for t in allowed))
            )
        beside = Schema(others, place)
        return Constants(place=place, values=tuple(v for v in values if STRICT.accepts(beside, v)))

    def _types(self) -> list[str]:
        if self.only is not None:
            return [self.only]
        allowed = [["number" if t == "integer" else t for t in _type_names(v)] for v in self._all("type")]
        return [
            name
            for name in dict.fromkeys(allowed[0] if allowed else TYPES)
            if all(name in a for a in allowed)
        ]

    def _of_type(self, name: str | None, place: Place) -> Shape:
        shape: Shape
        match name:
            case "object":
                shape = self._object(place)
            case "array":
                shape = self._array(place)
            case "string":
                shape = String(
                    place=place,
                    min_length=self._highest_minimum("minLength"),
                    max_length=self._lowest_maximum("maxLength"),
                    patterns=tuple(sorted(set(self._all("pattern")))),
                    formats=tuple(sorted(FORMATS.keys() & self._all("format"))),
                    unchecked_formats=tuple(sorted(set(self._all("format")) - FORMATS.keys())),
                )
            case "number":
                shape = self._number(place)
            case _:
                values = {"boolean": (True, False), "null": (None,)}.get(name or "", ())
                shape = Constants(place=place, values=values)
        shape.conditions += self._conditions(name)
        if isinstance(shape, Constants) and shape.conditions:
            shape = Constants(
                place=place, values=tuple(v for v in shape.values if STRICT.meets_conditions(shape, v))
            )
        return shape

    def _number(self, place: Place) -> Number:
        lower = [Bound(value, key != "minimum") for key in _LOWER for value in self._all(key)]
        upper = [Bound(value, key != "maximum") for key in _UPPER for value in self._all(key)]
        return Number(
            place=place,
            integer=any("number" not in _type_names(names) for names in self._all("type")),
            lower=max(lower, default=None),
            upper=min(upper, key=lambda bound: (bound.value, not bound.exclusive), default=None),
            multiples_of=tuple(sorted(set(self._all("multipleOf")))),
        )

    def _array(self, place: Place) -> Array:
        def at(index: int) -> Schema:
            sites = [
                part["prefixItems"][index]
                if index < len(part.get("prefixItems", ()))
                else part.get("items", True)
                for part in self.fragments
            ]
            return Schema(sites, place)

        length = max(map(len, self._all("prefixItems")), default=0)
        return Array(
            place=place,
            prefix=tuple(map(at, range(length))),
            items=at(length),
            min_items=self._highest_minimum("minItems"),
            max_items=self._lowest_maximum("maxItems"),
            unique=any(self._all("uniqueItems")),
        )

    def _object(self, place: Place) -> Object:
        parts = self.fragments
        required = {key: None for keys in self._all("required") for key in keys}
        keys = {key: None for fields in self._all("properties") for key in fields} | required
        keyed = [
            (pattern, Schema([site, *(_rest(p) for p in parts if "patternProperties" not in p)], place))
            for patterns in self._all("patternProperties")
            for pattern, site in patterns.items()
        ]
        rests = [
            *self._all("additionalProperties"),
            *(p["unevaluatedProperties"] for p in self._closing_parts()),
        ]
        rest = Schema(rests, place)
        # Where two parts have patterns, what one leaves to its other keys depends on the other's patterns.
        patterned = [part for part in parts if "patternProperties" in part]
        return Object(
            place=place,
            fields={key: Field(Schema(self._sites_for(key), place), key in required) for key in keys},
            keyed=tuple(keyed),
            rest=rest,
            other_keys=_other_keys(rests, rest, has_fields=bool(keys)),
            allows=undeclared_keys(parts),
            key_names=Schema(self._all("propertyNames"), place) if self._all("propertyNames") else None,
            min_properties=self._highest_minimum("minProperties"),
            max_properties=self._lowest_maximum("maxProperties"),
            conditions=tuple(p for p in patterned if len(patterned) > 1 and _rest(p) is not True),
        )

    def _sites_for(self, key: str) -> list[Raw]:
        first = self.fragments[0]
        if (
            len(self.fragments) == 1
            and "patternProperties" not in first
            and key in first.get("properties", ())
        ):
            return [first["properties"][key]]
        declared: list[Raw] = []
        others: list[Raw] = []
        for part in self.fragments:
            own = [part["properties"][key]] if key in part.get("properties", ()) else []
            matching = [site for p, site in part.get("patternProperties", {}).items() if matches(p, key)]
            declared += own
            others += matching if own or matching else [_rest(part)]
        if not declared:
            others += [part["unevaluatedProperties"] for part in self._closing_parts()]
        return declared + others

    def _closing_parts(self) -> list[Fragment]:
        """Returns any part whose `unevaluatedProperties` acts as the set's `additionalProperties`."""
        closing = [part for part in self.fragments if "unevaluatedProperties" in part]
        if len(closing) != 1 or self._has({"anyOf", "if", "dependentSchemas", "additionalProperties"}):
            return []
        if self._has({"patternProperties"}) or closing[0] is not self.fragments[0]:
            return []
        reached, pending = set(), [closing[0]]
        while pending:
            for part in _expanded([pending.pop()]):
                if id(part) not in reached:
                    reached.add(id(part))
                    pending += [branch for branch in part.get("oneOf", ()) if isinstance(branch, Fragment)]
        return closing if all(id(part) in reached for part in self.fragments) else []

    def _conditions(self, name: str | None) -> tuple[Fragment, ...]:
        """Returns the keywords that no shape expresses, for values of one type or, with None, of any."""
        if not self._has(CONDITIONS):
            return ()
        conditions = []
        for part in self.fragments:
            keywords = {
                k for k in CONDITIONS.intersection(part) if name is None or _APPLIES.get(k, name) == name
            }
            if name == "object" and self._closing_parts():
                keywords.discard("unevaluatedProperties")
            if keywords & {"unevaluatedProperties", "unevaluatedItems"}:
                conditions.append(part)  # What these allow depends on everything beside them.
            else:
                conditions += [
                    Fragment.at(
                        part.place, {k: part[k] for k in (keyword, *_GOES_WITH.get(keyword, ())) if k in part}
                    )
                    for keyword in sorted(keywords)
                ]
        return tuple(conditions)

    def _has(self, keywords: Iterable[str]) -> bool:
        return not self._keywords.isdisjoint(keywords)

    def _all(self, keyword: str) -> list[Any]:
        if keyword not in self._keywords:
            return []
        return [part[keyword] for part in self.fragments if keyword in part]

    def _highest_minimum(self, keyword: str) -> int:
        return int(max(self._all(keyword), default=0))

    def _lowest_maximum(self, keyword: str) -> int | None:
        return min(map(int, self._all(keyword)), default=None)


_NO_PARTS = _Parts((), frozenset(), None)
_MAY_LIST = frozenset({"const", "enum", "not", "$ref", "allOf", "anyOf", "oneOf"})
_LOWER = ("minimum", "exclusiveMinimum")
_UPPER = ("maximum", "exclusiveMaximum")
_GOES_WITH = {"if": ("then", "else"), "contains": ("minContains", "maxContains")}
_APPLIES = {
    **dict.fromkeys(("contains", "unevaluatedItems"), "array"),
    **dict.fromkeys(("dependentRequired", "dependentSchemas", "unevaluatedProperties"), "object"),
}


def _type_names(written: str | list[str]) -> list[str]:
    return [written] if isinstance(written, str) else written


def _fits(value: Any, types: list[str]) -> bool:
    return type_of(value) in types or ("integer" in types and type_of(value) == "number" and value % 1 == 0)


def _rest(part: Fragment) -> Raw:
    rest: Raw = part.get("additionalProperties", True)
    return rest


def _other_keys(
    written: list[Raw], rest: Schema, *, has_fields: bool
) -> Literal["ignored", "kept", "refused", "entries"]:
    if not written:
        return "ignored"
    if any(map(forbids_all, written)):
        return "refused"
    # `{}` beside fields is how Zod and others spell `true`; with no fields it is a map of anything.
    unconstrained = all(CONSTRAINTS.isdisjoint(part) for part in rest._written)
    return "kept" if not rest.sites or (unconstrained and has_fields) else "entries"
