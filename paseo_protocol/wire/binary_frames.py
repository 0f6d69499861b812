"""The kinds of binary frame. `binary.py` decodes and encodes them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import ClassVar, TypeAlias

from paseo_protocol import messages

DIFF_OPCODES = range(0x40, 0x50)


@dataclass(frozen=True, slots=True)
class TerminalOutputFrame:
    """Carries what a terminal's program wrote, from the daemon to the app."""

    opcode: ClassVar[int] = 0x01
    slot: int
    data: bytes


@dataclass(frozen=True, slots=True)
class TerminalInputFrame:
    """Carries keystrokes from the app to a terminal. They may be a password, so `repr` leaves them out."""

    opcode: ClassVar[int] = 0x02
    slot: int
    data: bytes = field(repr=False)


@dataclass(frozen=True, slots=True)
class TerminalResizeFrame:
    """Tells the daemon the size at which the app shows a terminal."""

    opcode: ClassVar[int] = 0x03
    slot: int
    size: messages.TerminalResize


@dataclass(frozen=True, slots=True)
class TerminalSnapshotFrame:
    """Carries a terminal's screen as a grid of cells, from a daemon of 0.14 or earlier to the app."""

    opcode: ClassVar[int] = 0x04
    slot: int
    snapshot: messages.TerminalSnapshot


@dataclass(frozen=True, slots=True)
class TerminalRestoreFrame:
    """Carries escape sequences that redraw a terminal's screen, from the daemon to the app."""

    opcode: ClassVar[int] = 0x05
    slot: int
    data: bytes


@dataclass(frozen=True, slots=True)
class TerminalReplayBeginFrame:
    """Starts to redraw a terminal's screen in parts, for an app that declared `terminal_chunked_replay`."""

    opcode: ClassVar[int] = 0x06
    slot: int
    replay: messages.TerminalReplay


@dataclass(frozen=True, slots=True)
class TerminalReplayDataFrame:
    """Carries the next part of the escape sequences that redraw a screen. It may end inside a character."""

    opcode: ClassVar[int] = 0x07
    slot: int
    data: bytes


@dataclass(frozen=True, slots=True)
class TerminalReplayEndFrame:
    """Says that a terminal's screen has been redrawn."""

    opcode: ClassVar[int] = 0x08
    slot: int


@dataclass(frozen=True, slots=True)
class FileBeginFrame:
    """Starts a file transfer in either direction, and describes the file."""

    opcode: ClassVar[int] = 0x10
    request_id: str
    file: messages.FileBegin


@dataclass(frozen=True, slots=True)
class FileChunkFrame:
    """Carries the next part of a file's content."""

    opcode: ClassVar[int] = 0x11
    request_id: str
    data: bytes


@dataclass(frozen=True, slots=True)
class FileEndFrame:
    """Ends a file transfer."""

    opcode: ClassVar[int] = 0x12
    request_id: str


@dataclass(frozen=True, slots=True)
class PluginEventFrame:
    """Carries an event of a plugin's subscription whose value is bytes, from the daemon to the app."""

    opcode: ClassVar[int] = 0x20
    subscription_id: str
    data: bytes


@dataclass(frozen=True, slots=True)
class PluginOutputFrame:
    """Answers a call to a plugin with bytes. No JSON reply follows."""

    opcode: ClassVar[int] = 0x21
    request_id: str
    data: bytes


@dataclass(frozen=True, slots=True)
class PluginInputFrame:
    """Calls a plugin's method with bytes as its input, from the app to the daemon."""

    opcode: ClassVar[int] = 0x22
    request_id: str
    call: messages.PluginBinaryCall
    data: bytes


@dataclass(frozen=True, slots=True)
class HostRouteFrame:
    """Carries another binary frame to or from a connected host. `repr` hides it, as it may be keystrokes."""

    opcode: ClassVar[int] = 0x30
    route_id: str
    data: bytes = field(repr=False)


@dataclass(frozen=True, slots=True)
class ChunkFrame:
    """Carries a part of a large text or binary frame. `repr` hides it, as it may hold a password."""

    opcode: ClassVar[int] = 0x31
    is_text: bool
    is_first: bool
    is_last: bool
    data: bytes = field(repr=False)


@dataclass(frozen=True, slots=True)
class DiffFrame:
    """Carries a part of a subscribed diff, with an opcode from 0x40 to 0x4f. The body is not decoded."""

    opcode: int
    slot: int
    data: bytes


TerminalFrame: TypeAlias = (
    TerminalOutputFrame
    | TerminalInputFrame
    | TerminalResizeFrame
    | TerminalSnapshotFrame
    | TerminalRestoreFrame
    | TerminalReplayBeginFrame
    | TerminalReplayDataFrame
    | TerminalReplayEndFrame
)
RequestFrame: TypeAlias = (
    FileBeginFrame | FileChunkFrame | FileEndFrame | PluginOutputFrame | PluginInputFrame
)
BinaryFrame: TypeAlias = (
    TerminalFrame | RequestFrame | PluginEventFrame | HostRouteFrame | ChunkFrame | DiffFrame
)
