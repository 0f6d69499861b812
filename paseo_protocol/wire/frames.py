"""Text frames."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from pydantic import BaseModel
from pydantic_core import ValidationError

from paseo_protocol.base import Model
from paseo_protocol.base.fields import leaves
from paseo_protocol.base.validators import validator_of
from paseo_protocol.messages import AppEnvelope, AppFrame, DaemonEnvelope, DaemonFrame
from paseo_protocol.messages.tables import APP_MODELS, DAEMON_MODELS
from paseo_protocol.wire.errors import ProtocolError
from paseo_protocol.wire.text import MAX_FRAME_SIZE, read, write_checked

# How every known writer starts a session message.
_HEAD = r'(\{"type": ?"session", ?"message": ?)\{"type": ?"([^"]{1,100})"'
_match_text_head = re.compile(_HEAD).match
_match_bytes_head = re.compile(_HEAD.encode()).match

_set_fields, _set_names, _set_extra, _set_private = (
    vars(BaseModel)[slot].__set__
    for slot in ("__dict__", "__pydantic_fields_set__", "__pydantic_extra__", "__pydantic_private__")
)


def _decoder(frame: object, envelope: type[Model], models: Mapping[str, type[Model]]) -> Callable[..., Any]:
    """A decoder with a short cut for the usual frame: a valid message in a bare envelope.

    The message's own validator reads it straight from the text, so only its domain is ever imported. Whatever
    the short cut cannot take, it leaves to the whole frame's validator, which alone decides what is an error.
    """
    validators: dict[str | bytes, Callable[[str | bytes], Model]] = {}

    def load(tag: str | bytes) -> Callable[[str | bytes], Model] | None:
        model = models.get(tag if isinstance(tag, str) else tag.decode("latin-1"))
        return model and validators.setdefault(tag, validator_of(model).validate_json)

    def decode(data: str | bytes, tolerant: bool) -> Any:
        head = _match_text_head(data) if isinstance(data, str) else _match_bytes_head(data)
        if head and data[-1] in ("}", 0x7D) and len(data) <= MAX_FRAME_SIZE:
            validate = validators.get(head[2]) or load(head[2])
            try:
                if validate:
                    # What `model_construct` does, in a tenth of the time.
                    decoded = object.__new__(envelope)
                    _set_fields(decoded, {"type": "session", "message": validate(data[head.end(1) : -1])})
                    _set_names(decoded, {"type", "message"})
                    _set_extra(decoded, {})
                    _set_private(decoded, None)
                    return decoded
            except ValidationError:
                pass
        try:
            return read(frame, data, tolerant=tolerant)
        except ProtocolError as error:
            error.message_type, error.request_id = _identify(data)
            raise

    return decode


_decode_app = _decoder(AppFrame, AppEnvelope, APP_MODELS)
_decode_daemon = _decoder(DaemonFrame, DaemonEnvelope, DAEMON_MODELS)
_DECODERS = dict.fromkeys(leaves(AppFrame), _decode_app) | dict.fromkeys(leaves(DaemonFrame), _decode_daemon)


def decode_app_frame(data: str | bytes, *, tolerant: bool = False) -> AppFrame:
    """A text frame from an app, envelope included. See `decode_daemon_frame`."""
    frame: AppFrame = _decode_app(data, tolerant)
    return frame


def decode_daemon_frame(data: str | bytes, *, tolerant: bool = False) -> DaemonFrame:
    """A text frame from a daemon, envelope included. Raises `ProtocolError` for any that it refuses.

    With `tolerant`, a message or branch whose tag the schemas do not list becomes an `Unknown`, and such an
    enum value an `UnknownValue`. A known one with a bad field is still an error.
    """
    frame: DaemonFrame = _decode_daemon(data, tolerant)
    return frame


def encode_frame(frame: AppFrame | DaemonFrame) -> str:
    """The JSON text of a frame. It is read back first, so an invalid one raises `ProtocolError`."""
    decode = _DECODERS.get(type(frame))
    if decode is None:
        raise ProtocolError(f"{type(frame).__name__} is not a frame; put a message in its sender's envelope")
    return write_checked(frame, decode)


def _identify(data: str | bytes) -> tuple[str | None, str | None]:
    """The type and request id of a refused frame, as far as they can be read."""
    try:
        frame = json.loads(data) if len(data) <= MAX_FRAME_SIZE else None
    except (ValueError, RecursionError):
        frame = None
    if frame is None:
        start = data[:200]
        head = _match_text_head(start if isinstance(start, str) else start.decode(errors="replace"))
        return head and head[2], None
    return (
        _string_at(frame, ["message", "type"], ["type"]),
        _string_at(frame, ["message", "requestId"], ["message", "payload", "requestId"], ["requestId"]),
    )


def _string_at(frame: object, *paths: list[str]) -> str | None:
    for path in paths:
        value = frame
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        if isinstance(value, str):
            return value
    return None
