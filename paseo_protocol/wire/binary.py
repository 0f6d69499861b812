"""Decodes and encodes binary frames.

    terminal, diff    opcode, slot (1 byte), body
    file, plugin      opcode, length of the id (1 byte), id, body
    host route        opcode, length of the id (2 bytes), id, another frame
    chunk             opcode, version, 0 for text or 1 for binary, flags, a part of another frame

A body is raw bytes or JSON. JSON that comes after an id follows its own length (2 bytes). Lengths are
big-endian.
"""

from __future__ import annotations

import re
from functools import partial
from typing import Any, get_args

from paseo_protocol import messages
from paseo_protocol.base import Model
from paseo_protocol.wire import binary_frames as frames
from paseo_protocol.wire.binary_frames import DIFF_OPCODES, BinaryFrame
from paseo_protocol.wire.errors import ProtocolError
from paseo_protocol.wire.text import as_bytes, check_size, read, write_checked

_CLASSES_BY_OPCODE: dict[bytes, Any] = {
    bytes([opcode]): kind
    for kind in get_args(BinaryFrame)
    for opcode in (DIFF_OPCODES if kind is frames.DiffFrame else [kind.opcode])
}
_TEXT_AFTER_A_SPACE = re.compile(rb' [ \t\r\n]*\{[ \t\r\n]*"')
"""The opcode of a plugin's event is also a space, with which a text frame may begin."""
_LONGEST_ID = {1: 255, 2: 256}
"""The most bytes that an id may have, by the number of bytes that state its length."""
_CHUNK_VERSION, _FIRST_CHUNK, _LAST_CHUNK = 1, 0b01, 0b10


def is_binary_frame(data: bytes) -> bool:
    """Returns whether the data starts with a known opcode. Other binary messages may hold a text frame."""
    return (
        isinstance(data, bytes | bytearray | memoryview)
        and bytes(data[:1]) in _CLASSES_BY_OPCODE
        and not _TEXT_AFTER_A_SPACE.match(data)
    )


def decode_binary_frame(data: bytes, *, tolerant: bool = False) -> BinaryFrame:
    """Decodes a binary frame from either side. Raises `ProtocolError` if it is invalid or too large."""
    data = as_bytes(data, "bytes")
    if not is_binary_frame(data):
        raise ProtocolError("does not start with a known opcode")
    kind, request_id = _CLASSES_BY_OPCODE[data[:1]], None
    try:
        check_size(data)
        if len(data) < 2:
            raise ProtocolError("ends after its opcode")
        if issubclass(kind, frames.TerminalFrame):
            return _terminal_frame(kind, data[1], data[2:], tolerant)
        if issubclass(kind, frames.RequestFrame):
            request_id, body = _split_id(data, "request id")
            return _request_frame(kind, request_id, body, tolerant)
        if kind is frames.PluginEventFrame:
            return frames.PluginEventFrame(*_split_id(data, "subscription id"))
        if kind is frames.HostRouteFrame:
            return frames.HostRouteFrame(*_split_id(data, "route id", width=2))
        return (
            _chunk_frame(data) if kind is frames.ChunkFrame else frames.DiffFrame(data[0], data[1], data[2:])
        )
    except ProtocolError as error:
        error.message_type, error.request_id = kind.__name__, request_id
        raise


def encode_binary_frame(frame: BinaryFrame) -> bytes:
    """Encodes a binary frame. Raises `ProtocolError` if a part does not fit the layout or its schema."""
    if not isinstance(frame, BinaryFrame):
        raise ProtocolError(f"{type(frame).__name__} is not a binary frame")
    try:
        header = _header(frame)
        data = bytes([frame.opcode]) + header + _body(frame)
        check_size(data)
        if not is_binary_frame(data):
            raise ProtocolError("would be read as a text frame")
    except ProtocolError as error:
        error.message_type = type(frame).__name__
        raise
    return data


def _terminal_frame(kind: Any, slot: int, body: bytes, tolerant: bool) -> BinaryFrame:
    if kind is frames.TerminalResizeFrame:
        return frames.TerminalResizeFrame(slot, read(messages.TerminalResize, body, tolerant=tolerant))
    if kind is frames.TerminalSnapshotFrame:
        return frames.TerminalSnapshotFrame(slot, read(messages.TerminalSnapshot, body, tolerant=tolerant))
    if kind is frames.TerminalReplayBeginFrame:
        return frames.TerminalReplayBeginFrame(slot, read(messages.TerminalReplay, body, tolerant=tolerant))
    if kind is frames.TerminalReplayEndFrame:
        if body and not tolerant:
            raise ProtocolError("has bytes after its slot")
        return frames.TerminalReplayEndFrame(slot)
    frame: BinaryFrame = kind(slot, body)
    return frame


def _split_id(data: bytes, name: str, width: int = 1) -> tuple[str, bytes]:
    """Returns the id that follows a frame's opcode, and the body. Its length takes `width` bytes."""
    start = 1 + width
    length = int.from_bytes(data[1:start])
    if not length or len(data) < start + length:
        raise ProtocolError(f"has no whole {name}")
    if length > _LONGEST_ID[width]:
        raise ProtocolError(f"has a {name} of more than {_LONGEST_ID[width]} bytes")
    try:
        return data[start : start + length].decode(), data[start + length :]
    except UnicodeDecodeError:
        raise ProtocolError(f"has a {name} that is not UTF-8") from None


def _request_frame(kind: Any, request_id: str, body: bytes, tolerant: bool) -> BinaryFrame:
    if kind is frames.FileEndFrame:
        if body:
            raise ProtocolError("has bytes after its request id")
        return frames.FileEndFrame(request_id)
    if kind is frames.FileChunkFrame or kind is frames.PluginOutputFrame:
        frame: BinaryFrame = kind(request_id, body)
        return frame
    json_end = 2 + int.from_bytes(body[:2])
    if json_end > len(body) or (kind is frames.FileBeginFrame and json_end < len(body)):
        raise ProtocolError("has JSON of another length than it states")
    if kind is frames.FileBeginFrame:
        return frames.FileBeginFrame(request_id, read(messages.FileBegin, body[2:], tolerant=tolerant))
    call = read(messages.PluginBinaryCall, body[2:json_end], tolerant=tolerant)
    return frames.PluginInputFrame(request_id, call, body[json_end:])


def _chunk_frame(data: bytes) -> BinaryFrame:
    if len(data) <= 4:
        raise ProtocolError("has no data")
    version, is_binary, flags = data[1:4]
    if version != _CHUNK_VERSION or is_binary > 1 or flags > _FIRST_CHUNK | _LAST_CHUNK:
        raise ProtocolError("has an unknown version, kind or flag")
    return frames.ChunkFrame(not is_binary, bool(flags & _FIRST_CHUNK), bool(flags & _LAST_CHUNK), data[4:])


def _header(frame: BinaryFrame) -> bytes:
    """Returns what stands between a frame's opcode and its body."""
    if isinstance(frame, frames.RequestFrame):
        return _id(frame.request_id, "request id")
    if isinstance(frame, frames.PluginEventFrame):
        return _id(frame.subscription_id, "subscription id")
    if isinstance(frame, frames.HostRouteFrame):
        return _id(frame.route_id, "route id", width=2)
    if isinstance(frame, frames.ChunkFrame):
        if not frame.data:
            raise ProtocolError("has no data")
        flags = (_FIRST_CHUNK if frame.is_first else 0) | (_LAST_CHUNK if frame.is_last else 0)
        return bytes([_CHUNK_VERSION, not frame.is_text, flags])
    if isinstance(frame, frames.DiffFrame) and not _is_in(frame.opcode, DIFF_OPCODES):
        raise ProtocolError("needs an opcode from 0x40 to 0x4f")
    if not _is_in(frame.slot, range(256)):
        raise ProtocolError("needs a slot from 0 to 255")
    return bytes([frame.slot])


def _is_in(number: object, numbers: range) -> bool:
    return type(number) is int and number in numbers


def _id(text: str, name: str, width: int = 1) -> bytes:
    try:
        encoded = str.encode(text)
    except (TypeError, UnicodeEncodeError):
        raise ProtocolError(f"has a {name} that is not UTF-8") from None
    if not 1 <= len(encoded) <= _LONGEST_ID[width]:
        raise ProtocolError(f"needs a {name} of 1 to {_LONGEST_ID[width]} bytes")
    return len(encoded).to_bytes(width) + encoded


def _body(frame: BinaryFrame) -> bytes:
    match frame:
        case frames.TerminalResizeFrame():
            return _json(frame.size, messages.TerminalResize)
        case frames.TerminalSnapshotFrame():
            return _json(frame.snapshot, messages.TerminalSnapshot)
        case frames.TerminalReplayBeginFrame():
            return _json(frame.replay, messages.TerminalReplay)
        case frames.FileBeginFrame():
            return _after_its_length(_json(frame.file, messages.FileBegin))
        case frames.PluginInputFrame():
            call = _after_its_length(_json(frame.call, messages.PluginBinaryCall))
            return call + as_bytes(frame.data, "bytes")
        case frames.FileEndFrame() | frames.TerminalReplayEndFrame():
            return b""
        case _:
            return as_bytes(frame.data, "bytes")


def _after_its_length(json: bytes) -> bytes:
    if len(json) > 0xFFFF:
        raise ProtocolError("has more than 65,535 bytes of JSON")
    return len(json).to_bytes(2) + json


def _json(value: Model, model: type[Model]) -> bytes:
    if not isinstance(value, model):
        raise ProtocolError(f"should hold a {model.__name__}, not {type(value).__name__}")
    return write_checked(value, partial(read, model)).encode()
