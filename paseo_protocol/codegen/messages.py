"""Completes the intermediate form with a protocol's messages: their replies, pushes, gates and envelopes."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from paseo_protocol.base import Release
from paseo_protocol.codegen import intermediate as ir
from paseo_protocol.codegen.lowering import Lowering, about
from paseo_protocol.codegen.named_types import with_named_shape
from paseo_protocol.schema.annotations import SENDERS, Annotations, Sender
from paseo_protocol.schema.model.protocol import Message, Protocol
from paseo_protocol.schema.model.schema import Schema
from paseo_protocol.schema.model.shapes import Object, String

_FIELD_GATE_DEPTH = 3
_ID_KEY = "requestId"
_PEER_OF: Mapping[Sender, Sender] = {"app": "daemon", "daemon": "app"}


class _Declared(NamedTuple):
    name: str
    schema: Schema
    sender: Sender


def describe(protocol: Protocol, reserved_names: Container[str] = ()) -> ir.Api:
    """Returns the intermediate form of a protocol.

    An emitter passes the type names that its own code needs as `reserved_names`. No declaration gets one.
    """
    lowering = Lowering(protocol, reserved_names)

    def declared(tag: str, schema: Schema, sender: Sender) -> _Declared:
        shape = with_named_shape(schema).shape
        return _Declared(lowering.declare(shape, tag, schema.annotations).name, schema, sender)

    listed = {sender: _session_messages(protocol, sender) for sender in SENDERS}
    by_sender = {
        sender: {message.type: declared(message.type, message.schema, sender) for message in listed[sender]}
        for sender in SENDERS
    }
    second_stages = {
        tag: declared(tag, _without_parent(schema), message.sender)
        for message in protocol.messages
        for tag, schema in message.second_stages.items()
    }
    second_stage_unions = dict(_declare_second_stage_unions(protocol, lowering))
    envelope_unions = {
        sender: name for sender in SENDERS if (name := _declare_envelope_union(listed[sender], lowering))
    }
    return ir.Api(
        declarations=lowering.declarations,
        messages={
            sender: _messages(by_sender[sender], by_sender[_PEER_OF[sender]] | second_stages)
            for sender in SENDERS
        },
        second_stages=_messages(second_stages, {}),
        envelope_unions=envelope_unions,
        second_stage_unions=tuple(second_stage_unions.values()),
        refinements=_refinements(protocol, lowering, second_stage_unions),
        roots={side: name for side, root in protocol.roots.items() if (name := lowering.name_of(root.shape))},
        releases=tuple(
            Release(str(each.version), str(each.date) if each.date else None, each.partial)
            for each in protocol.bundle.releases
        ),
        capabilities={name: about(schema.annotations) for name, schema in protocol.capabilities.items()},
        features={name: about(schema.annotations) for name, schema in protocol.features.items()},
        patterns=lowering.patterns,
        omissions=tuple(lowering.omissions),
    )


def _session_messages(protocol: Protocol, sender: Sender) -> list[Message]:
    """Returns the messages inside a sender's envelope, or its frames if it has no envelope.

    The two are not mixed, because a tag such as `ping` can name both a frame and a message.
    """
    messages = [message for message in protocol.messages if message.sender == sender]
    return [message for message in messages if message.envelope] or messages


def _messages(own: Mapping[str, _Declared], peers: Mapping[str, _Declared]) -> tuple[ir.Message, ...]:
    replies_to_peer = {each.schema.annotations.reply for each in peers.values()}
    messages = []
    for tag, (name, schema, sender) in sorted(own.items()):
        annotations = schema.annotations
        reply = peers.get(annotations.reply or "")
        # An answer repeats an id that the peer chose, even if it has a reply of its own.
        is_answer = tag in replies_to_peer or tag.lower().endswith("response")
        is_request = not is_answer and (sender == "app" or annotations.reply is not None)
        messages.append(
            ir.Message(
                tag=tag,
                sender=sender,
                name=name,
                about=about(annotations),
                reply_tag=annotations.reply,
                reply_name=reply.name if reply else None,
                id_key=_ID_KEY if is_request and _requires_id(schema) else None,
                follows=annotations.follows,
                field_gates=tuple(_field_gates(schema)) if sender == "app" else (),
            )
        )
    return tuple(messages)


def _requires_id(schema: Schema) -> bool:
    field = schema.shape.fields.get(_ID_KEY) if isinstance(schema.shape, Object) else None
    return field is not None and field.required and isinstance(field.schema.shape, String)


def _field_gates(schema: Schema, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    if isinstance(schema.shape, Object) and len(path) < _FIELD_GATE_DEPTH:
        for key, field in schema.shape.fields.items():
            yield from (((*path, key), gate) for gate in field.schema.annotations.gates("app"))
            yield from _field_gates(field.schema, (*path, key))


def _without_parent(payload: Schema) -> Schema:
    """Returns a second-stage payload's schema without its parent's constraints.

    A payload has already passed those in the first stage. Without them, its type is simply its definition.
    """
    return Schema(payload.sites, payload.place)


def _declare_second_stage_unions(protocol: Protocol, lowering: Lowering) -> Iterator[tuple[str, str]]:
    """Yields the name of each definition that is parsed twice, with the name of its payloads' union."""
    for name, schema in protocol.definitions.items():
        if (refinements := schema.refinements) is not None:
            union = replace(refinements, branches=tuple(map(_without_parent, refinements.branches)))
            annotations = Annotations({"description": f"`{name}`, parsed a second time."})
            yield name, lowering.declare(union, f"Refined {name}", annotations).name


def _refinements(
    protocol: Protocol, lowering: Lowering, unions: Mapping[str, str]
) -> dict[str, tuple[str, ...]]:
    """Links each first stage to its union. One that is no definition has none, and gets its payloads."""
    found: dict[str | None, tuple[str, ...]] = {}
    for message in protocol.messages:
        shape = message.schema.shape
        for field in shape.fields.values() if isinstance(shape, Object) else ():
            if field.schema.name is None and (payloads := field.schema.refinements):
                names = (lowering.name_of(_without_parent(each).shape) for each in payloads.branches)
                found[lowering.name_of(field.schema.shape)] = tuple(filter(None, names))
    for name, union in reversed(list(unions.items())):
        found[lowering.name_of(protocol.definitions[name].shape)] = (union,)
    return {name: stages for name, stages in found.items() if name and stages}


def _declare_envelope_union(messages: list[Message], lowering: Lowering) -> str | None:
    """Returns the name of the union of one sender's messages, if a message's tag is enough to find it."""
    envelopes = {message.envelope for message in messages}
    if len(envelopes) != 1 or len({message.type for message in messages}) < len(messages):
        return None
    first = messages[0]
    if first.envelope is None or not isinstance(first.envelope.schema.shape, Object):
        return None
    content = first.envelope.schema.shape.fields[first.envelope.key].schema
    union = lowering.declare(content.shape, f"{first.sender} message", content.annotations)
    return union.name if isinstance(union, ir.TaggedUnion) and union.discriminator == first.tag else None
