"""Binary frames: terminal streams and file transfer.

    terminal    opcode, slot (1 byte), body
    file        opcode, length of the request id (1 byte), request id, body

A body is raw bytes or JSON. The JSON of a file's first frame follows its length (2 bytes, big-endian).
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar, TypeAlias, get_args

from paseo_protocol import messages
from paseo_protocol.base import Model
from paseo_protocol.wire.errors import ProtocolError
from paseo_protocol.wire.text import as_bytes, check_size, read, write_checked


@dataclass(frozen=True, slots=True)
class TerminalOutputFrame:
    """From the daemon: what the terminal's program wrote."""

    opcode: ClassVar[int] = 0x01
    slot: int
    data: bytes


@dataclass(frozen=True, slots=True)
class TerminalInputFrame:
    """From the app: keys for the terminal. They may be a password, so `repr` leaves them out."""

    opcode: ClassVar[int] = 0x02
    slot: int
    data: bytes = field(repr=False)


@dataclass(frozen=True, slots=True)
class TerminalResizeFrame:
    """From the app: the size of its view."""

    opcode: ClassVar[int] = 0x03
    slot: int
    size: messages.TerminalResize


@dataclass(frozen=True, slots=True)
class TerminalSnapshotFrame:
    """From the daemon: the screen as cells."""

    opcode: ClassVar[int] = 0x04
    slot: int
    snapshot: messages.TerminalSnapshot


@dataclass(frozen=True, slots=True)
class TerminalRestoreFrame:
    """From the daemon: escape sequences that redraw the screen."""

    opcode: ClassVar[int] = 0x05
    slot: int
    data: bytes


@dataclass(frozen=True, slots=True)
class FileBeginFrame:
    opcode: ClassVar[int] = 0x10
    request_id: str
    file: messages.FileBegin


@dataclass(frozen=True, slots=True)
class FileChunkFrame:
    opcode: ClassVar[int] = 0x11
    request_id: str
    data: bytes


@dataclass(frozen=True, slots=True)
class FileEndFrame:
    opcode: ClassVar[int] = 0x12
    request_id: str


BinaryFrame: TypeAlias = (
    TerminalOutputFrame
    | TerminalInputFrame
    | TerminalResizeFrame
    | TerminalSnapshotFrame
    | TerminalRestoreFrame
    | FileBeginFrame
    | FileChunkFrame
    | FileEndFrame
)
_KINDS: dict[bytes, Any] = {bytes([kind.opcode]): kind for kind in get_args(BinaryFrame)}


def is_binary_frame(data: bytes) -> bool:
    """Whether it starts with a known opcode. A binary WebSocket message that does not may hold JSON."""
    return isinstance(data, bytes | bytearray | memoryview) and bytes(data[:1]) in _KINDS


def decode_binary_frame(data: bytes, *, tolerant: bool = False) -> BinaryFrame:
    """A binary frame from either side. Raises `ProtocolError` for any that it refuses."""
    data = as_bytes(data, "bytes")
    if not is_binary_frame(data):
        raise ProtocolError("does not start with a known opcode")
    kind, request_id = _KINDS[data[:1]], None
    try:
        check_size(data)
        if len(data) < 2:
            raise ProtocolError("ends after its opcode")
        if kind.opcode < FileBeginFrame.opcode:
            return _terminal_frame(kind, data[1], data[2:], tolerant)
        body_start = 2 + data[1]
        request_id = _request_id(data[2:body_start], data[1])
        return _file_frame(kind, request_id, data[body_start:], tolerant)
    except ProtocolError as error:
        error.message_type, error.request_id = kind.__name__, request_id
        raise


def encode_binary_frame(frame: BinaryFrame) -> bytes:
    """The bytes of a frame. Raises `ProtocolError` if a part does not fit the layout or its schema."""
    if not isinstance(frame, BinaryFrame):
        raise ProtocolError(f"{type(frame).__name__} is not a binary frame")
    try:
        data = bytes([frame.opcode]) + _address(frame) + _body(frame)
        check_size(data)
    except ProtocolError as error:
        error.message_type = type(frame).__name__
        raise
    return data


def _terminal_frame(kind: Any, slot: int, body: bytes, tolerant: bool) -> BinaryFrame:
    if kind is TerminalResizeFrame:
        return TerminalResizeFrame(slot, read(messages.TerminalResize, body, tolerant=tolerant))
    if kind is TerminalSnapshotFrame:
        return TerminalSnapshotFrame(slot, read(messages.TerminalSnapshot, body, tolerant=tolerant))
    frame: BinaryFrame = kind(slot, body)
    return frame


def _request_id(data: bytes, length: int) -> str:
    if not data or len(data) < length:
        raise ProtocolError("has no whole request id")
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise ProtocolError("has a request id that is not UTF-8") from None


def _file_frame(kind: Any, request_id: str, body: bytes, tolerant: bool) -> BinaryFrame:
    if kind is FileChunkFrame:
        return FileChunkFrame(request_id, body)
    if kind is FileEndFrame:
        if body:
            raise ProtocolError("has bytes after its request id")
        return FileEndFrame(request_id)
    if int.from_bytes(body[:2]) != len(body) - 2:
        raise ProtocolError("has JSON of another length than it states")
    return FileBeginFrame(request_id, read(messages.FileBegin, body[2:], tolerant=tolerant))


def _address(frame: BinaryFrame) -> bytes:
    if isinstance(frame, FileBeginFrame | FileChunkFrame | FileEndFrame):
        try:
            request_id = str.encode(frame.request_id)
        except (TypeError, UnicodeEncodeError):
            raise ProtocolError("has a request id that is not UTF-8") from None
        if not 1 <= len(request_id) <= 0xFF:
            raise ProtocolError("needs a request id of 1 to 255 bytes")
        return bytes([len(request_id)]) + request_id
    if type(frame.slot) is not int or not 0 <= frame.slot <= 0xFF:
        raise ProtocolError("needs a slot from 0 to 255")
    return bytes([frame.slot])


def _body(frame: BinaryFrame) -> bytes:
    match frame:
        case TerminalResizeFrame():
            return _json(frame.size, messages.TerminalResize)
        case TerminalSnapshotFrame():
            return _json(frame.snapshot, messages.TerminalSnapshot)
        case FileBeginFrame():
            body = _json(frame.file, messages.FileBegin)
            if len(body) > 0xFFFF:
                raise ProtocolError("has more than 65,535 bytes of JSON")
            return len(body).to_bytes(2) + body
        case FileEndFrame():
            return b""
        case _:
            return as_bytes(frame.data, "bytes")


def _json(value: Model, model: type[Model]) -> bytes:
    if not isinstance(value, model):
        raise ProtocolError(f"should hold a {model.__name__}, not {type(value).__name__}")
    return write_checked(value, partial(read, model)).encode()
