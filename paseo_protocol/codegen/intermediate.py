"""The intermediate form: a protocol's named types and messages, in no particular programming language.

An emitter needs no knowledge of JSON Schema. References and `allOf` are already resolved, every object and
tagged union has a name, and each union's discriminator has been found. Types refer to each other by name,
so the form has no cycles even where the types are recursive.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from paseo_protocol.base import Release, Rules
from paseo_protocol.schema.annotations import Sender
from paseo_protocol.schema.loading.documents import Place
from paseo_protocol.schema.values import Json

Tag: TypeAlias = str | bool
Constant: TypeAlias = str | int | bool

NO_RULES = Rules()


@dataclass(frozen=True)
class Primitive:
    """Every value of one JSON type. `any` allows all JSON values, and `never` allows none."""

    kind: Literal["any", "never", "null", "boolean", "integer", "number", "string"]


@dataclass(frozen=True)
class Enumeration:
    """One of the listed values."""

    values: tuple[Constant, ...]
    open: bool = False
    """Whether a newer peer may send a string that is not listed."""
    about: tuple[tuple[Constant, About], ...] = field(default=(), compare=False, repr=False)
    """The values that have a description, a release or a gate of their own. It is no part of the type."""


@dataclass(frozen=True)
class ListOf:
    """An array whose items all have one type."""

    item: Type


@dataclass(frozen=True)
class MapOf:
    """An object with free keys, whose values all have one type."""

    value: Type


@dataclass(frozen=True)
class AnyOf:
    """A union with no discriminator. No member is itself an `AnyOf`, and null comes last."""

    members: tuple[Type, ...]


@dataclass(frozen=True)
class Named:
    """A reference to a declaration."""

    name: str


Type: TypeAlias = Primitive | Enumeration | ListOf | MapOf | AnyOf | Named


@dataclass(frozen=True)
class About:
    """What the schemas say about a type, a field or a message, apart from its shape."""

    description: str | None = None
    since: str | None = None
    """The first release that has it, or None if every known release does."""
    until: str | None = None
    """The first release that no longer sends it."""
    features: tuple[str, ...] = ()
    """What a daemon must announce before an app may send this."""
    capabilities: tuple[str, ...] = ()
    """What an app must declare before a daemon may send this."""
    deprecated: bool = False


@dataclass(frozen=True)
class Default:
    """The value that a reader assumes when an optional field is left out."""

    value: Json


@dataclass(frozen=True)
class Field:
    """One declared key of an object."""

    key: str
    """The field's name on the wire."""
    type: Type
    rules: Rules
    required: bool
    nullable: bool
    constant: Constant | None
    """The only value that the field can have, if there is just one."""
    default: Default | None
    about: About


@dataclass(frozen=True, kw_only=True)
class _Declaration:
    name: str
    """A unique name in PascalCase."""
    file: str
    """The name of the schema file that defines it."""
    about: About
    synonyms: tuple[str, ...]
    """The names of definitions that do nothing but refer to this one."""


@dataclass(frozen=True, kw_only=True)
class Record(_Declaration):
    """An object with declared fields."""

    fields: tuple[Field, ...]
    closed: bool
    """Whether a key that has no field is refused."""
    open: bool
    """Whether a writer may add any key, with any value. Otherwise such keys are at most tolerated."""
    other_values: Type | None
    """The type of the values under keys that have no field, if the schema restricts those entries."""
    other_keys: Rules | None


@dataclass(frozen=True)
class Branch:
    """One choice of a tagged union. Choices that share a tag are gathered in a union of their own."""

    tags: tuple[Tag, ...]
    name: str
    """The name of the branch's declaration."""
    about: About


@dataclass(frozen=True, kw_only=True)
class TaggedUnion(_Declaration):
    """A union of objects, in which the value under one key chooses the branch."""

    discriminator: str
    branches: tuple[Branch, ...]

    @property
    def open(self) -> bool:
        """Whether a newer peer may send a tag that is not listed. Boolean tags leave no room for one."""
        return any(isinstance(tag, str) for branch in self.branches for tag in branch.tags)


@dataclass(frozen=True, kw_only=True)
class Alias(_Declaration):
    """A name for any other type."""

    type: Type
    rules: Rules


Declaration: TypeAlias = Record | TaggedUnion | Alias


@dataclass(frozen=True)
class Message:
    """One kind of message, or one kind of payload that is parsed in a second stage."""

    tag: str
    """Its type on the wire. A second-stage payload has a tag such as `status:server_info`."""
    sender: Sender
    name: str
    """The name of its declaration."""
    about: About
    reply_tag: str | None
    reply_name: str | None
    """The name of the reply's declaration, or None if the schemas do not define that reply."""
    id_key: str | None
    """The required key under which the sender of a request puts an id of its own choice."""
    follows: tuple[str, ...]
    """The tags of the requests that ask for this push."""
    field_gates: tuple[tuple[tuple[str, ...], str], ...]
    """For each field that an app may only send to some daemons, the keys that lead to it and its feature."""


@dataclass(frozen=True)
class Omission:
    """A constraint of the schemas that this form cannot express, so that its types accept too much."""

    place: Place
    constraint: str


@dataclass(frozen=True)
class Api:
    """Everything that an emitter knows about a set of schemas."""

    declarations: Mapping[str, Declaration]
    messages: Mapping[Sender, tuple[Message, ...]]
    second_stages: tuple[Message, ...]
    envelope_unions: Mapping[Sender, str]
    """The name of the union of a sender's messages, if they share one envelope and differ in their tags."""
    second_stage_unions: tuple[str, ...]
    refinements: Mapping[str, tuple[str, ...]]
    """For each declaration that is parsed a second time, the declarations that its value may then fit."""
    roots: Mapping[Sender, str]
    """The name of the declaration of each sender's frames, if the schemas restrict them."""
    releases: tuple[Release, ...]
    capabilities: Mapping[str, About]
    features: Mapping[str, About]
    patterns: Mapping[str, Place]
    """Where each regular expression is first used, for an emitter whose language cannot run it."""
    omissions: tuple[Omission, ...]

    @property
    def pushes(self) -> dict[str, tuple[str, ...]]:
        """For each request that an `x-follows` names, the tags of the daemon's messages that follow it."""
        found: dict[str, list[str]] = {}
        for message in self.messages["daemon"]:
            for request in message.follows:
                found.setdefault(request, []).append(message.tag)
        return {request: tuple(found[request]) for request in sorted(found)}


def references(part: Declaration | Type | None) -> Iterator[str]:
    """Yields the name of each declaration that a declaration or a type refers to directly."""
    match part:
        case Named(name):
            yield name
        case ListOf(inner) | MapOf(inner) | Alias(type=inner):
            yield from references(inner)
        case AnyOf(members):
            for member in members:
                yield from references(member)
        case TaggedUnion():
            yield from (branch.name for branch in part.branches)
        case Record():
            for each in part.fields:
                yield from references(each.type)
            yield from references(part.other_values)
