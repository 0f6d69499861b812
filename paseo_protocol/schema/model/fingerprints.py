"""Hashes the meaning of a schema, so that names, order, files and references make no difference.

Equal fingerprints mean equal schemas. Equal schemas have equal fingerprints after the usual rewrites, but not
after all. Users store fingerprints as release digests, so what goes into `of_stored` must never change.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from paseo_protocol.schema.annotations import ABSENT
from paseo_protocol.schema.loading.documents import Fragment
from paseo_protocol.schema.loading.keywords import (
    CONSTRAINTS,
    HOLDS_LIST,
    HOLDS_MAP,
    HOLDS_SCHEMAS,
)
from paseo_protocol.schema.model.evaluations import UNEVALUATED, Evaluations
from paseo_protocol.schema.model.schema import Schema
from paseo_protocol.schema.model.shapes import (
    Anything,
    Array,
    Constants,
    Number,
    Object,
    Shape,
    String,
    Union,
    exact,
    leaves,
)
from paseo_protocol.schema.values import Json, type_of

_Links: TypeAlias = list[tuple[str, Shape]]


class _Outline(NamedTuple):
    """A description of one shape, with links to the shapes inside it."""

    label: str
    links: _Links


class Fingerprints:
    """Computes fingerprints, and remembers that of each shape."""

    def __init__(self, *, as_stored: bool = False, tells_openness: bool = False) -> None:
        """With `as_stored`, fingerprints leave out what `of_stored` leaves out.

        With `tells_openness`, a record differs from an open record, although both accept the same values.
        """
        self._tells_openness = tells_openness
        self._as_stored = as_stored
        self._stored: Fingerprints | None = None
        self._evaluations = Evaluations()
        self._known: dict[Shape, str] = {}
        self._open: dict[Shape, tuple[int, _Outline]] = {}

    def of(self, schema: Schema) -> str:
        """Returns a schema's fingerprint, which covers its shape, default, leniency and refinements."""
        return _hash("use", [(label, self.of_shape(shape)) for label, shape in _use("", schema)])

    def of_stored(self, schema: Schema) -> str:
        """Returns the fingerprint for a digest, whose format has no place for what counts as evaluated."""
        fingerprint = self.of(schema)
        return self._stored.of(schema) if self._stored else fingerprint

    def of_condition(self, condition: Fragment) -> str:
        """Returns the fingerprint of one of a shape's conditions."""
        links = [(label, self.of_shape(shape)) for label, shape in _condition(condition)]
        return _hash("use" + self._evaluated([condition]), links)

    def of_shape(self, shape: Shape) -> str:
        """Returns the fingerprint of a shape and everything inside it."""
        if shape not in self._known:
            self._visit(shape)
        return self._known[shape]

    def knows(self, *shapes: Shape) -> bool:
        """True if the fingerprints of all these shapes have already been computed."""
        return all(shape in self._known for shape in shapes)

    def _evaluated(self, conditions: Sequence[Fragment]) -> str:
        """Describes the keys and items that count as evaluated, for the conditions that depend on it."""
        sealing = [part for part in conditions if not UNEVALUATED.isdisjoint(part)]
        if self._as_stored or not sealing:
            return ""
        self._stored = self._stored or Fingerprints(as_stored=True)
        return "".join(sorted(map(self._evaluations.of, sealing)))

    def _visit(self, shape: Shape) -> int:
        """Finds cycles of shapes by Tarjan's algorithm. Returns the lowest index of an open one reached."""
        index = earliest = len(self._open)
        outline = _outline(shape)
        if self._tells_openness and isinstance(shape, Object):
            outline = outline._replace(label=outline.label + shape.allows.name)
        if shape.conditions:
            outline = outline._replace(label=outline.label + self._evaluated(shape.conditions))
        self._open[shape] = (index, outline)
        for _, inner in outline.links:
            if inner not in self._known:
                earliest = min(earliest, self._open[inner][0] if inner in self._open else self._visit(inner))
        if earliest == index:
            popped = [self._open.popitem() for _ in range(len(self._open) - index)]
            self._settle({member: outline for member, (_, outline) in popped})
        return earliest

    def _settle(self, cycle: dict[Shape, _Outline]) -> None:
        """Hashes a cycle one level deeper at a time, until a level tells no more of its members apart."""
        colours = dict.fromkeys(cycle, "")
        recursive = any(inner in cycle for outline in cycle.values() for _, inner in outline.links)
        distinct = 0
        while True:
            colours = {
                shape: _hash(label, [(key, self._known.get(inner) or colours[inner]) for key, inner in links])
                for shape, (label, links) in cycle.items()
            }
            if not recursive or distinct == (distinct := len(set(colours.values()))):
                break
        if recursive:
            whole = _hash("cycle", [(colour, "") for colour in set(colours.values())])
            colours = {shape: _hash(colour, [(whole, "")]) for shape, colour in colours.items()}
        self._known.update(colours)


def _hash(label: str, links: list[tuple[str, str]]) -> str:
    return hashlib.sha256(json.dumps([label, sorted(links)] if links else label).encode()).hexdigest()[:32]


def use_label(schema: Schema) -> str:
    """Returns a schema's leniency and default as text. They belong to the use, not to the shape."""
    default = schema.annotations.default
    return f"{'lenient' if schema.lenient else ''}|{'' if default is ABSENT else _text(default)}"


def _use(key: str, schema: Schema) -> _Links:
    """Returns the links for one use of a shape, covering its leniency, default and refinements."""
    label = f"{key}|{use_label(schema)}"
    return [(label, schema.shape), *([(f"refine {label}", schema.refinements)] if schema.refinements else [])]


def _text(value: Json) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_text, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{json.dumps(key)}:{_text(value[key])}" for key in sorted(value)) + "}"
    return str(exact(value)) if type_of(value) == "number" else json.dumps(value)


def _outline(shape: Shape) -> _Outline:
    links: _Links = []
    facts: list[Json]
    match shape:
        case Union():
            return _union(shape)
        case Constants():
            facts = ["constants", *sorted(map(_text, shape.values))]
        case String():
            formats = sorted((*shape.formats, *shape.unchecked_formats))
            facts = ["string", shape.min_length, shape.max_length, list(shape.patterns), formats]
        case Number():
            bounds = [bound and list(bound) for bound in (shape.lower, shape.upper)]
            facts = ["number", shape.integer, bounds, list(shape.multiples_of)]
        case Array():
            facts = ["array", shape.min_items, shape.max_items, shape.unique]
            links = [
                link for n, item in enumerate((*shape.prefix, shape.items)) for link in _use(str(n), item)
            ]
        case Object():
            facts = ["object", shape.min_properties, shape.max_properties, shape.other_keys == "entries"]
            for key, field in shape.fields.items():
                links += _use(f"{'required' if field.required else 'optional'} {key!a}", field.schema)
            links += [link for pattern, held in shape.keyed for link in _use(f"pattern {pattern!a}", held)]
            links += _use("rest", shape.rest) + (_use("keys", shape.key_names) if shape.key_names else [])
        case Anything():
            facts = ["anything"]
    conditions = sorted(map(_condition, shape.conditions), key=lambda links: sorted(key for key, _ in links))
    links += [(f"condition {n} {key}", inner) for n, held in enumerate(conditions) for key, inner in held]
    return _Outline(_text(facts), links)


def _union(union: Union) -> _Outline:
    if not is_plain(union):
        links = [_use("", branch) for branch in union.branches]
        return _Outline("exactly one", [link for branch in links for link in branch])
    branches = list(_flattened(union, set()))
    constants = [b.shape for b in branches if isinstance(b.shape, Constants) and not b.lenient]
    values = sorted({_text(value) for shape in constants for value in shape.values})
    others = [branch for branch in branches if branch.shape not in constants or branch.lenient]
    if not others:
        return _Outline(_text(["constants", *values]), [])
    return _Outline(_text(["any of", *values]), [link for branch in others for link in _use("", branch)])


def _flattened(union: Union, seen: set[Shape]) -> Iterator[Schema]:
    for branch in union.branches:
        shape = branch.shape
        if not isinstance(shape, Union) or branch.lenient or branch.refinements or not is_plain(shape):
            yield branch
        elif shape not in seen:
            seen.add(shape)
            yield from _flattened(shape, seen)


def is_plain(union: Union) -> bool:
    """True if the union means the same as an `anyOf`: it is one, or no value fits two of its branches."""
    if not union.exclusive:
        return True
    if any(len(branches) > 1 for branches in union.by_tag.values()) or any(b.lenient for b in union.branches):
        return False
    taken: set[object] = set()
    for branch in union.branches:
        kinds: set[object] = set()
        for leaf in leaves(branch.shape):
            if isinstance(leaf, Anything):
                return False
            if isinstance(leaf, Constants):
                kinds |= {(type_of(value), _text(value)) for value in leaf.values}
            elif not (isinstance(leaf, Object) and union.by_tag and union.tag in leaf.required):
                kinds.add(type(leaf).__name__.lower())
        if taken & kinds:
            return False
        taken |= kinds
    return not any(isinstance(kind, tuple) and kind[0] in taken for kind in taken) and not (
        union.by_tag and "object" in taken
    )


def _condition(condition: Fragment) -> _Links:
    nothing_more = Schema((), condition.place).shape
    links = [("$ref", Schema.of(condition.target).shape)] if condition.target is not None else []
    for keyword, value in condition.items():
        if keyword in HOLDS_SCHEMAS:
            held = (
                value.items()
                if keyword in HOLDS_MAP
                else enumerate(value if keyword in HOLDS_LIST else [value])
            )
            for key, site in held:
                name = repr(key) if keyword in HOLDS_MAP or keyword == "prefixItems" else ""
                links += _use(f"{keyword} {name}", Schema([site], condition.place))
        elif keyword in CONSTRAINTS or keyword in ("minContains", "maxContains"):
            unordered = keyword in ("required", "enum", "type") and isinstance(value, list)
            links.append(
                (f"{keyword} {_text(sorted(map(_text, value)) if unordered else value)}", nothing_more)
            )
    return links
