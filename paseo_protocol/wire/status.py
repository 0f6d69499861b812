"""The second stage of a `status` message, whose payload the decoders leave open."""

from __future__ import annotations

from paseo_protocol import messages
from paseo_protocol.base import Unknown
from paseo_protocol.base.fields import wire_fields
from paseo_protocol.messages.tables import FEATURES, SECOND_STAGE_MODELS
from paseo_protocol.wire.errors import ProtocolError
from paseo_protocol.wire.text import read, write


def parse_status(message: messages.Status, *, tolerant: bool = False) -> messages.RefinedStatusPayload:
    """The payload as the model that its `status` names.

    The set of statuses is open, so one that the schemas do not list is an `Unknown` even without `tolerant`.
    """
    name = f"{message.type}:{message.payload.status}"
    try:
        parsed: messages.RefinedStatusPayload = read(
            SECOND_STAGE_MODELS.get(name, Unknown), write(message.payload), tolerant=tolerant
        )
    except ProtocolError as error:
        request_id = (message.payload.model_extra or {}).get("requestId")
        error.path = f"/message/payload{error.path}"
        error.message_type = name
        error.request_id = request_id if isinstance(request_id, str) else None
        raise
    return parsed


def status_message(payload: messages.RefinedStatusPayload) -> messages.Status:
    """The message that carries a payload: the inverse of `parse_status`."""
    return messages.Status(payload=read(messages.StatusPayload, write(payload), tolerant=False))


def announced_features(info: messages.ServerInfo) -> frozenset[str]:
    """The features that a daemon has. Only `true` counts (C2.1); unknown and retired ones do not (C1.10)."""
    if info.features is None:
        return frozenset()
    return frozenset(
        field.key
        for name, field in wire_fields(type(info.features)).items()
        if field.key in FEATURES and getattr(info.features, name) is True
    )
