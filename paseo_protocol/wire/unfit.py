"""Keeps a message of which only a part does not fit its schema, by putting an `Unfit` in that part's place.

This is for a client, which must go on when a newer daemon leaves out a field of one row. It runs only after
a decoder has refused the message, so valid frames pay nothing for it.

The value is taken apart along its type. Whatever fits is decoded as usual. A fault rises to the nearest part
that can be set apart: an entry of a list or a map, a timeline item, a stream event, a permission request, an
agent's snapshot or project, or the change in a pushed update. If it meets none, the message stays refused.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress
from types import NoneType
from typing import Annotated, Any, get_args, get_origin

from paseo_protocol import messages as m
from paseo_protocol.base import Model, Unknown
from paseo_protocol.base.fields import WireField, leaves, wire_fields
from paseo_protocol.messages.tables import DAEMON_MODELS, SECOND_STAGE_MODELS
from paseo_protocol.wire.errors import ProtocolError
from paseo_protocol.wire.status import parse_status
from paseo_protocol.wire.text import read

# A turn cannot be judged without these, so a reply about one agent that lacks any of them stays refused.
_AGENT_STATE = (
    "id",
    "provider",
    "status",
    "created_at",
    "last_user_message_at",
    "active_turn",
    "pending_permissions",
    "last_usage",
    "last_error",
    "attention_reason",
    "attention_timestamp",
    "archived_at",
)


class UnreadableFieldError(ProtocolError, AttributeError):
    """Raised on reading a field of an `Unfit` that is missing or invalid. `getattr` can give a default."""


class Unfit(Unknown):
    """A row or an entry that does not fit its schema. `raw` has its data, and `reason` says what is wrong.

    The fields that do fit can be read as on the model that it stands for. Any other raises `ProtocolError`.
    """

    @property
    def reason(self) -> str:
        """The first fault, with its path inside `raw`, as in `/detail/log is required`."""
        return str((self.__pydantic_private__ or {}).get("reason"))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Unfit) and self.raw == other.raw

    def __repr_args__(self) -> Iterator[tuple[str, object]]:
        yield "reason", self.reason
        yield from super().__repr_args__()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        model = (self.__pydantic_private__ or {}).get("model")
        if model is None and name in self.raw:
            return self.raw[name]
        if model is None or name not in wire_fields(model):
            raise UnreadableFieldError(f"has no field {name!r}, and {self.reason}", "", "Unfit")
        field = wire_fields(model)[name]
        if field.key not in self.raw and NoneType in leaves(field.hint):
            return None if field.required else field.default
        try:
            return _field(field, self.raw, set_apart=True)
        except ProtocolError as error:
            raise UnreadableFieldError(error.reason, error.path, model.__name__) from None


def salvage_message(data: str | bytes, error: ProtocolError) -> Any:
    """Returns the session message in a daemon's frame that was refused with `error`, or raises that error."""
    model = DAEMON_MODELS.get(error.message_type or "")
    if model is not None and error.path.startswith("/message/"):
        with suppress(ProtocolError):
            return salvage(model, json.loads(data)["message"])
    raise error


def salvage_status(message: m.Status) -> m.RefinedStatusPayload:
    """Does as a tolerant `parse_status` does, but sets apart what does not fit, where it can."""
    try:
        return parse_status(message, tolerant=True)
    except ProtocolError as error:
        with suppress(ProtocolError, KeyError):
            model = SECOND_STAGE_MODELS[error.message_type or ""]
            payload: m.RefinedStatusPayload = salvage(model, message.payload.model_dump())
            return payload
        raise


def salvage(hint: Any, value: Any, *, set_apart: bool = False) -> Any:
    """Returns a JSON value as the type `hint`, with an `Unfit` for each part that must be set apart.

    With `set_apart`, the value itself may become one. Raises `ProtocolError` if it cannot be kept.
    """
    try:
        return read(hint, json.dumps(value), tolerant=True)
    except ProtocolError as refusal:
        error = refusal
    kinds = [kind for kind in leaves(hint) if _may_be(kind, value)]
    if hint is not m.TimelineItem:  # An item is whole or unknown, so that nothing draws half of one.
        for kind in kinds:
            with suppress(ProtocolError):
                return _from_parts(kind, value)
    models = [kind for kind in leaves(hint) if _is_model(kind)]
    # Without its ranges a row has no place, so they take the row with them.
    if not models or models == [m.SeqRange]:
        raise error
    meant = next(filter(_is_model, kinds), None)
    stands_alone = hint in (m.TimelineItem, m.AgentStreamEvent) or meant in (
        m.PermissionRequest,
        m.ProjectPlacement,
    )
    if not (set_apart or stands_alone or meant is m.AgentSnapshot):
        raise error
    kept = unfit(value, f"{error.path or 'it'} {error.reason}", meant)
    if not (set_apart or stands_alone or all(_is_readable(kept, name) for name in _AGENT_STATE)):
        raise error
    return kept


def unfit(value: object, reason: str, model: type[Model] | None = None) -> Unfit:
    """Wraps a JSON value that does not fit `model`. One that is no object goes under the key `value`."""
    raw = value if isinstance(value, dict) else {"value": value}
    kept: Unfit = read(Unfit, json.dumps(raw), tolerant=False)
    # These are not fields, so that it is written back as it came.
    object.__setattr__(kept, "__pydantic_private__", {"reason": reason, "model": model})
    return kept


def _from_parts(kind: Any, value: Any) -> Any:
    if get_origin(kind) is list:
        return [salvage(get_args(kind)[0], entry, set_apart=True) for entry in value]
    if get_origin(kind) is dict:
        return {key: salvage(get_args(kind)[1], entry, set_apart=True) for key, entry in value.items()}
    fields = wire_fields(kind)
    declared = {field.key for field in fields.values()}
    others = {key: entry for key, entry in value.items() if key not in declared}
    if others and kind.model_config["extra"] == "forbid":
        raise ProtocolError("has a key that is not allowed")
    parts = {name: _field(field, value) for name, field in fields.items()}
    model = kind.model_construct({name for name, field in fields.items() if field.key in value}, **parts)
    if others:
        model.model_extra.update(read(Unknown, json.dumps(others), tolerant=False).raw)
    return model


def _field(field: WireField, holder: Any, *, set_apart: bool = False) -> Any:
    if field.key not in holder:
        if field.required:
            raise ProtocolError("is required", f"/{field.key}")
        return field.default
    value = holder[field.key]
    is_push = field.key == "payload" and isinstance(value, dict) and "requestId" not in value
    is_change = is_push and Unknown in leaves(field.hint)
    hint = Annotated[field.hint, field.rules] if field.rules else field.hint
    try:
        return salvage(hint, value, set_apart=set_apart or is_change)
    except ProtocolError as error:
        raise ProtocolError(error.reason, f"/{field.key}{error.path}") from None


def _may_be(kind: Any, value: object) -> bool:
    """Returns whether the value is a container of this kind, with no tag that names another."""
    if not _is_model(kind):
        return get_origin(kind) is type(value)
    tags = [field for field in wire_fields(kind).values() if not field.omits_default]
    return isinstance(value, dict) and all(
        value.get(tag.key, tag.default) == tag.default for tag in tags if isinstance(tag.default, str)
    )


def _is_model(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, Model) and not issubclass(kind, Unknown)


def _is_readable(holder: Unfit, name: str) -> bool:
    return not isinstance(getattr(holder, name, holder), Unfit)
