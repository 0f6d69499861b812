"""Turns the schema model's shapes into the declarations of the intermediate form.

Every definition keeps its name. An object, a tagged union or a constrained item that has no name is named
after the path to it, and is never numbered: the `page` of `FetchAgentsRequest` is `FetchAgentsRequestPage`.
A constraint that the intermediate form cannot express is recorded as an omission.

A shape gets its name when it is first met, and its declaration is built later, from a queue. That is what
lets types refer to each other in a cycle.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple, TypedDict

from paseo_protocol import surrogates
from paseo_protocol.base import Rules
from paseo_protocol.codegen import intermediate as ir
from paseo_protocol.codegen import unions
from paseo_protocol.codegen.named_types import with_named_shape
from paseo_protocol.codegen.naming import type_name
from paseo_protocol.codegen.rules import accepts_nothing, rules_of, unenforced
from paseo_protocol.schema.annotations import ABSENT, Annotations
from paseo_protocol.schema.loading.documents import Place
from paseo_protocol.schema.model.overlap import json_types, may_overlap
from paseo_protocol.schema.model.protocol import Protocol
from paseo_protocol.schema.model.schema import Schema
from paseo_protocol.schema.model.shapes import (
    Anything,
    Array,
    Constants,
    Field,
    Number,
    Object,
    Shape,
    String,
    Union,
    leaves,
)
from paseo_protocol.schema.values import Json, identity, type_of

DECLARATION_LIMIT = 20_000

_ANY = ir.Primitive("any")
_NEVER = ir.Primitive("never")
_NULL = ir.Primitive("null")
_NO_ANNOTATIONS = Annotations({})
_WIDEST_OF_JSON_TYPE: dict[str, ir.Type] = {
    "array": ir.ListOf(_ANY),
    "number": ir.Primitive("number"),
    "object": ir.MapOf(_ANY),
    "string": ir.Primitive("string"),
}


class _Constrained(NamedTuple):
    type: ir.Type
    rules: Rules = ir.NO_RULES


class _Header(TypedDict):
    name: str
    file: str
    about: ir.About
    synonyms: tuple[str, ...]


class Lowering:
    """Builds the declarations of a protocol's definitions and roots, and of further shapes on request."""

    def __init__(self, protocol: Protocol, reserved_names: Container[str]) -> None:
        self.declarations: dict[str, ir.Declaration] = {}
        self.omissions: dict[ir.Omission, None] = {}
        self.patterns: dict[str, Place] = {}
        self._reserved_names = reserved_names
        self._taken_names: set[str] = set()
        self._names: dict[Shape, str] = {}
        self._synonyms: dict[str, list[str]] = {}
        self._queue: deque[tuple[Shape, Place, Annotations]] = deque()
        self._being_inlined: set[Shape] = set()

        # A definition that only refers to another has the same shape. It goes last, to become a synonym.
        definitions = protocol.definitions.items()
        for name, schema in sorted(definitions, key=lambda item: item[1].shape.name not in (None, item[0])):
            if original := self._names.get(schema.shape):
                self._synonyms.setdefault(original, []).append(self._take_name(name))
            else:
                self._enqueue(schema.shape, name, schema.place, schema.annotations)
        for root in protocol.roots.values():
            if not isinstance(root.shape, Anything):
                self._enqueue(root.shape, "Root", root.place, root.annotations)
        self._build_queued()

    def declare(self, shape: Shape, wanted_name: str, annotations: Annotations) -> ir.Declaration:
        """Returns the declaration of a shape. If it has none yet, one is built under `wanted_name`."""
        name = self._enqueue(shape, wanted_name, shape.place, annotations)
        self._build_queued()
        return self.declarations[name]

    def name_of(self, shape: Shape) -> str | None:
        """Returns the name of a shape's declaration, or None if it has none."""
        return self._names.get(shape)

    def _take_name(self, wanted: str) -> str:
        name = type_name(wanted, self._taken_names, self._reserved_names)
        self._taken_names.add(name)
        return name

    def _name_for_part(self, union_name: str, suffix: str) -> str:
        """Names a union's main part after the union, with `suffix` if the union has that name itself."""
        return f"{union_name} {suffix}" if union_name in self._taken_names else union_name

    def _enqueue(self, shape: Shape, wanted_name: str, place: Place, annotations: Annotations) -> str:
        """Returns the name of a shape's declaration. A shape that is new gets one, and joins the queue."""
        if shape not in self._names:
            if len(self._names) >= DECLARATION_LIMIT:
                raise place.error(f"needs more than the limit of {DECLARATION_LIMIT} types")
            self._names[shape] = self._take_name(wanted_name)
            self._queue.append((shape, place, annotations))
        return self._names[shape]

    def _build_queued(self) -> None:
        while self._queue:
            shape, place, annotations = self._queue.popleft()
            name = self._names[shape]
            header = _Header(
                name=name,
                file=PurePosixPath(place.file).name,
                about=about(annotations),
                synonyms=tuple(self._synonyms.get(name, ())),
            )
            self._omit(shape.place, *unenforced(shape))
            if isinstance(shape, Object) and (shape.fields or not _is_map(shape)):
                self.declarations[name] = self._record(header, shape)
            elif isinstance(shape, Union) and (split := _split(shape)):
                self.declarations[name] = self._tagged_union(header, shape, split)
            else:
                aliased, rules = self._inline(shape, name, annotations)
                self.declarations[name] = ir.Alias(**header, type=aliased, rules=rules)

    def _omit(self, place: Place, *constraints: str) -> None:
        self.omissions |= {ir.Omission(place, constraint): None for constraint in constraints}

    def _rules(self, shape: Shape) -> Rules:
        rules = rules_of(shape)
        if (pattern := (rules.keys or rules).pattern) is not None:
            self.patterns.setdefault(pattern, shape.place)
        return rules

    def _record(self, header: _Header, shape: Object) -> ir.Record:
        fields = tuple(self._field(header["name"], key, field) for key, field in shape.fields.items())
        has_entries = not _is_closed(shape) and _is_map(shape)
        other_values = self._map_values(shape, header["name"]) if has_entries else None
        if shape.min_properties > len(shape.required) or shape.max_properties is not None:
            self._omit(shape.place, "the number of keys beside `properties`")
        return ir.Record(
            **header,
            fields=fields,
            closed=_is_closed(shape),
            open=shape.other_keys == "kept",
            other_values=other_values,
            other_keys=self._rules(shape).keys if has_entries else None,
        )

    def _field(self, record_name: str, key: str, field: Field) -> ir.Field:
        schema = with_named_shape(field.schema)
        field_type, rules = self._type_of(schema, f"{record_name} {key}")
        values, default = _values(schema), schema.annotations.default
        return ir.Field(
            key=key,
            type=field_type,
            rules=rules,
            required=field.required,
            nullable="null" in json_types(schema.shape),
            constant=values[0] if len(values) == 1 and _is_simple_constant(values[0]) else None,
            default=None if field.required or default is ABSENT else ir.Default(default),
            about=replace(about(schema.annotations), description=_own_annotations(schema).description),
        )

    def _tagged_union(self, header: _Header, shape: Union, split: unions.Split) -> ir.TaggedUnion:
        branches = []
        for tags, schemas in split.groups:
            wanted = f"{header['name']} {split.key if isinstance(tags[0], bool) else ''} {tags[0]}"
            if len(schemas) == 1:
                annotations = schemas[0].annotations
                name = self._enqueue(schemas[0].shape, wanted, schemas[0].place, _own_annotations(schemas[0]))
            else:
                annotations = _NO_ANNOTATIONS
                group = Union(place=shape.place, branches=tuple(schemas), exclusive=shape.exclusive)
                name = self._enqueue(group, wanted, shape.place, annotations)
            branches.append(ir.Branch(tuple(tags), name, about(annotations)))
        return ir.TaggedUnion(**header, discriminator=split.key, branches=tuple(branches))

    def _type_of(self, schema: Schema, name: str) -> _Constrained:
        """Returns the type of a schema where it is used. If that needs a declaration, it is called `name`."""
        return self._type_of_shape(schema.shape, name, schema.place, _own_annotations(schema))

    def _type_of_shape(self, shape: Shape, name: str, place: Place, annotations: Annotations) -> _Constrained:
        if (
            shape in self._names
            or shape in self._being_inlined
            or (isinstance(shape, Object) and (shape.fields or _is_closed(shape)))
            or (isinstance(shape, Union) and _split(shape))
        ):
            return _Constrained(ir.Named(self._enqueue(shape, name, place, annotations)))
        self._omit(shape.place, *unenforced(shape))
        self._being_inlined.add(shape)
        inlined = self._inline(shape, name, annotations)
        self._being_inlined.remove(shape)
        return inlined

    def _member_type(self, schema: Schema, name: str) -> ir.Type:
        """Returns the type of an item, a map's value or a branch. One that has rules becomes an alias."""
        member, rules = self._type_of(schema, name)
        if rules == ir.NO_RULES:
            return member
        return ir.Named(self._enqueue(schema.shape, name, schema.place, _own_annotations(schema)))

    def _inline(self, shape: Shape, name: str, annotations: Annotations) -> _Constrained:
        """Returns the structure of a shape, rather than a reference to its declaration."""
        match shape:
            case Anything():
                return _Constrained(_ANY)
            case Constants():
                is_enum = "enum" in annotations.written
                notes = {identity(value): annotations.of_value(value) for value in shape.values}
                return _Constrained(self._constants(shape.values, notes, shape.place, is_enum=is_enum))
            case String():
                return _Constrained(ir.Primitive("string"), self._rules(shape))
            case Number():
                return _Constrained(
                    ir.Primitive("integer" if shape.integer else "number"), self._rules(shape)
                )
            case Array():
                item = self._any_member([*shape.prefix, shape.items], f"{name} Item")
                return _Constrained(ir.ListOf(item), self._rules(shape))
            case Object():
                return _Constrained(ir.MapOf(self._map_values(shape, name)), self._rules(shape))
            case Union():
                return self._untagged_union(shape, name)

    def _any_member(self, schemas: Sequence[Schema], name: str) -> ir.Type:
        return _any_of([self._member_type(schema, name) for schema in _inhabited(schemas)])

    def _map_values(self, shape: Object, name: str) -> ir.Type:
        return self._any_member([*(schema for _, schema in shape.keyed), shape.rest], f"{name} Value")

    def _constants(
        self, values: Sequence[Json], notes: Mapping[object, Annotations], place: Place, *, is_enum: bool
    ) -> ir.Type:
        """Returns the type of a set of values. An `enum` may grow later, even if it has a single value.

        `notes` has the annotations of each value, by its identity.
        """
        values = [
            int(value) if isinstance(value, float) and value.is_integer() else value for value in values
        ]
        widened = sorted({type_of(value) for value in values if not _is_simple_constant(value)})
        if widened:
            self._omit(place, "a constant that is a fraction, an array, an object or ill-formed text")
        has_both_booleans = sum(isinstance(value, bool) for value in values) == 2
        listed = [
            value
            for value in values
            if value is not None
            and _is_simple_constant(value)
            and not (has_both_booleans and isinstance(value, bool))
        ]
        members: list[ir.Type] = []
        if listed:
            strings = sum(isinstance(value, str) for value in listed)
            is_open = strings > 1 or (strings == 1 and is_enum)
            noted = [(value, about(note)) for value in listed if (note := notes[identity(value)]).written]
            members.append(ir.Enumeration(tuple(listed), open=is_open, about=tuple(noted)))
        if has_both_booleans:
            members.append(ir.Primitive("boolean"))
        members += [_WIDEST_OF_JSON_TYPE[json_type] for json_type in widened]
        if None in values:
            members.append(_NULL)
        return _any_of(members)

    def _untagged_union(self, shape: Union, name: str) -> _Constrained:
        """Merges a union's constants into one enumeration, and its objects into a tagged union if it can."""
        branches = _inhabited(shape.branches)
        inline = [branch for branch in branches if branch.shape not in self._names]
        constants = [branch for branch in inline if isinstance(branch.shape, Constants)]
        objects = [branch for branch in branches if _is_object(branch)]
        others = [branch for branch in branches if branch not in constants]

        members = []
        if len(objects) > 1 and unions.split_by_tag(objects, shape.tag):
            tagged = Union(
                place=shape.place, branches=tuple(objects), discriminator=shape.tag, exclusive=shape.exclusive
            )
            tagged_name = self._name_for_part(name, "Object")
            members.append(self._type_of_shape(tagged, tagged_name, shape.place, _NO_ANNOTATIONS).type)
            others = [branch for branch in others if branch not in objects]
            branches = [objects[0], *(branch for branch in branches if branch not in objects)]
        if shape.exclusive and may_overlap(branches):
            self._omit(shape.place, "that just one branch of `oneOf` fits")

        rules = ir.NO_RULES
        if len(others) == 1 and not members:
            member, rules = self._type_of(others[0], self._name_for_part(name, "Value"))
            members.append(member)
        else:
            members += [
                self._member_type(each, f"{name} {unions.branch_suffix(each, others)}") for each in others
            ]
        values = {identity(value): value for branch in constants for value in _values(branch)}
        is_enum = any("enum" in branch.annotations.written for branch in constants)
        notes = {
            identity(value): Annotations.merged([each.annotations.of_value(value).written, *each.sites[:1]])
            for each in constants
            for value in _values(each)
        }
        members.append(self._constants(list(values.values()), notes, shape.place, is_enum=is_enum))
        return _Constrained(_any_of(members), rules)


def about(annotations: Annotations) -> ir.About:
    """Returns the description, releases and gates among a schema's annotations."""
    since, until = annotations.since, annotations.until
    return ir.About(
        description=annotations.description,
        since=str(since) if since else None,
        until=str(until) if until else None,
        features=annotations.gates("app"),
        capabilities=annotations.gates("daemon"),
        deprecated=annotations.deprecated,
    )


def _own_annotations(schema: Schema) -> Annotations:
    """Returns the annotations where a schema is used, without those of the definition that it refers to."""
    return Annotations.merged(schema.sites)


def _inhabited(schemas: Iterable[Schema]) -> list[Schema]:
    """Returns the schemas that accept at least one value, each with its definition's shape if it can."""
    return [with_named_shape(schema) for schema in schemas if not accepts_nothing(schema.shape)]


def _split(shape: Union) -> unions.Split | None:
    branches = _inhabited(shape.branches)
    return unions.split_by_tag(branches, shape.tag) if branches else None


def _values(schema: Schema) -> tuple[Json, ...]:
    return schema.shape.values if isinstance(schema.shape, Constants) else ()


def _is_closed(shape: Object) -> bool:
    return shape.other_keys == "refused" and not shape.keyed


def _is_map(shape: Object) -> bool:
    return shape.other_keys == "entries" or bool(shape.keyed or shape.key_names)


def _is_object(schema: Schema) -> bool:
    return all(isinstance(leaf, Object) for leaf in leaves(schema.shape))


def _is_simple_constant(value: Json) -> bool:
    """Returns whether a value is null, a boolean, an integer, or a string with no lone surrogate."""
    if isinstance(value, str):
        return not surrogates.find_all(value)
    return value is None or isinstance(value, int)


def _any_of(members: Iterable[ir.Type]) -> ir.Type:
    """Returns one flat union of the members, with no repeats and with null last."""
    distinct = {
        repr(each): each  # Equality would not do, because `1 == True`.
        for member in members
        for each in (member.members if isinstance(member, ir.AnyOf) else [member])
        if each != _NEVER
    }
    flat = sorted(distinct.values(), key=lambda each: each == _NULL)
    if len(flat) > 1:
        return ir.AnyOf(tuple(flat))
    return flat[0] if flat else _NEVER
