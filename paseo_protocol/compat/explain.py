"""Looks up what the schemas say about a message, a capability, a feature or a shared type."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from paseo_protocol.compat.examples import Examples
from paseo_protocol.files import InputError, did_you_mean
from paseo_protocol.schema.annotations import ABSENT, Annotations, Sender
from paseo_protocol.schema.history.releases import Releases
from paseo_protocol.schema.model.outline import outline
from paseo_protocol.schema.model.protocol import Message, Protocol
from paseo_protocol.schema.model.schema import Schema
from paseo_protocol.schema.values import Json, show
from paseo_protocol.versions import NEXT, Version

_KINDS = ("frame", "message", "capability", "feature", "type")
_GATED_SENDER: dict[str, Sender] = {"capability": "daemon", "feature": "app"}


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """The facts that `paseo-compat explain` prints about one name."""

    name: str
    kind: str
    sender: str | None
    description: str | None
    since: str | None
    until: str | None
    gate: list[str] = field(default_factory=list)
    reply: str | None = None
    answers: list[str] = field(default_factory=list)
    guards: list[str] = field(default_factory=list)
    """For a capability or feature, the things that are sent only to a peer that has it."""
    source: str
    shape: list[str]
    example: Json = None


class Name(NamedTuple):
    """Something that can be looked up. One name can have several meanings, each with its own `Name`."""

    name: str
    kind: str
    """`frame`, `message`, `capability`, `feature` or `type`."""
    sender: Sender | None
    schema: Schema
    message: Message | None = None

    @property
    def identity(self) -> Hashable:
        """What stays the same from one release to the next."""
        return self.name, self.kind, self.sender

    @property
    def description(self) -> str | None:
        """The description in its schema, or None if it has none."""
        return description_of(self.schema)

    def is_called(self, name: str) -> bool:
        """True if this has the name. A message also goes by its definition's, and a payload by its tag."""
        aliases = (self.name.removeprefix(f"{self.message.type}:"), self.schema.name) if self.message else ()
        return name in (self.name, *aliases)


def names_in(protocol: Protocol) -> list[Name]:
    """Lists the messages, the capabilities, the features, and then the definitions that are not messages."""
    messages = [
        Name(name, "frame" if name == m.type and not m.envelope else "message", m.sender, schema, m)
        for m in protocol.messages
        for name, schema in {m.type: m.schema, **m.second_stages}.items()
    ]
    taken = {each.schema.name for each in messages}
    return [
        *messages,
        *(Name(name, "capability", "app", schema) for name, schema in protocol.capabilities.items()),
        *(Name(name, "feature", "daemon", schema) for name, schema in protocol.features.items()),
        *(
            Name(name, "type", None, schema)
            for name, schema in protocol.definitions.items()
            if name not in taken
        ),
    ]


def list_names(releases: Releases, containing: str, release: Version | None) -> list[Name]:
    """Returns the names that contain the text, in any letter case, or raises InputError if none does."""
    known = names_in(releases.at(release) if release else releases.reader)
    found = [each for each in known if containing.casefold() in each.name.casefold()]
    if not found:
        raise InputError(f"no name contains {containing!r}" if containing else "the schemas name nothing")
    return sorted(found, key=lambda each: (_KINDS.index(each.kind), each.name, each.sender or ""))


def explain(releases: Releases, name: str, release: Version | None = None) -> list[Explanation]:
    """Returns an explanation for each meaning of the name, or raises InputError if it has none.

    A name can have several: `ping` is both an envelope and a session message. With `release`, the shape,
    the gates and the example are that release's.
    """
    protocol = releases.at(release) if release else releases.reader
    known, today = names_in(protocol), names_in(releases.reader)
    found = [each for each in known if each.is_called(name)]
    found = [each for each in found if each.kind != "type"] or found
    if not found and (other := next((each for each in today if each.is_called(name)), None)):
        notes = other.schema.annotations
        span = ", ".join(f"{word} {v}" for word, v in (("since", notes.since), ("until", notes.until)) if v)
        raise InputError(f"release {release} has no {other.kind} {name!r}{span and f' ({span})'}")
    if not found:
        hint = did_you_mean(name, [each.name for each in known]) or "; --list shows the names"
        raise InputError(f"{name!r} is no message, capability, feature or type{hint}")
    # A view has no `x-since` or `x-until`, and only a view has the fields that today's writers always send.
    annotated = {each.identity: each.schema for each in today}
    written = {each.identity: each for each in names_in(releases.at(release or NEXT))}
    return [
        _explanation(releases, protocol, each, annotated.get(each.identity, each.schema), written)
        for each in found
    ]


def description_of(schema: Schema) -> str | None:
    """Returns a schema's own description. One that it inherits through `allOf` is the last choice."""
    links = [link for site in reversed(schema.sites) for link in site.chain()]
    inline = [part for link in links for part in link.get("allOf", ()) if isinstance(part, dict)]
    own = (Annotations(part).description for part in (*links, *inline))
    return next(filter(None, own), schema.annotations.description)


def example_of(named: Name, examples: Examples) -> Json:
    """Returns a whole frame for a message, a declaration for a gate, a value of a type, or ABSENT."""
    if named.message:
        return examples.frame(named.message, named.name)
    value = examples.of(named.schema)
    return value if named.kind == "type" or value is ABSENT else {named.name: value}


def requests_for(protocol: Protocol, named: Name) -> list[str]:
    """Returns the types of the requests to which a message is the reply."""
    message = named.message
    return [
        other.type
        for other in protocol.messages
        if message
        and other.sender != message.sender
        and bool(other.envelope) == bool(message.envelope)
        and other.schema.annotations.reply == named.name
    ]


def _explanation(
    releases: Releases, protocol: Protocol, named: Name, annotated: Schema, written: Mapping[Hashable, Name]
) -> Explanation:
    schema, notes = named.schema, named.schema.annotations
    first = annotated.annotations.since or next(iter(releases.versions), None)
    until = annotated.annotations.until
    place = schema.shape.place if schema.name else schema.place
    example = example_of(written.get(named.identity, named), Examples())
    gated = _GATED_SENDER.get(named.kind)
    return Explanation(
        name=named.name,
        kind=named.kind,
        sender=named.sender,
        description=description_of(schema),
        since=str(first) if first else None,
        until=str(until) if until else None,
        gate=list(notes.gates(named.message.sender)) if named.message else [],
        reply=notes.reply if named.message else None,
        answers=[*dict.fromkeys(requests_for(protocol, named)), *notes.follows] if named.message else [],
        guards=list(dict.fromkeys(_guarded(protocol, named.name, gated))) if gated else [],
        source=f"{place.file}:{place.line}",
        shape=outline(schema),
        example=None if example is ABSENT else example,
    )


def _guarded(protocol: Protocol, gate: str, sender: Sender) -> Iterator[str]:
    types = {message.schema.name: message.type for message in protocol.messages}
    for part in protocol.bundle.fragments():
        definition, *fields = part.place.names or ["the root"]
        where = ".".join([types.get(definition, definition), *fields])
        notes = Annotations(part)
        if gate in notes.gates(sender):
            yield where + ("" if notes.fallback is ABSENT else f", else {show(notes.fallback)}")
        if any(entry["gate"] == gate for entry in notes.gated_history):
            yield f"{where} in its newer shape"
        for value, written in part.get("x-values", {}).items():
            if gate in Annotations(written).gates(sender):
                fallback = Annotations(written).fallback
                yield f"{where} = {show(value)}" + ("" if fallback is ABSENT else f", else {show(fallback)}")
