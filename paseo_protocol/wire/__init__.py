"""Turns WebSocket frames into models and back. It does no I/O."""

from paseo_protocol.limits import MAX_DEPTH, MAX_FRAME_SIZE
from paseo_protocol.wire.binary import decode_binary_frame, encode_binary_frame, is_binary_frame
from paseo_protocol.wire.binary_frames import (
    BinaryFrame,
    ChunkFrame,
    DiffFrame,
    FileBeginFrame,
    FileChunkFrame,
    FileEndFrame,
    HostRouteFrame,
    PluginEventFrame,
    PluginInputFrame,
    PluginOutputFrame,
    TerminalInputFrame,
    TerminalOutputFrame,
    TerminalReplayBeginFrame,
    TerminalReplayDataFrame,
    TerminalReplayEndFrame,
    TerminalResizeFrame,
    TerminalRestoreFrame,
    TerminalSnapshotFrame,
)
from paseo_protocol.wire.errors import ProtocolError
from paseo_protocol.wire.frames import decode_app_frame, decode_daemon_frame, encode_frame
from paseo_protocol.wire.normalizing import TextChunks, join_text, normalize
from paseo_protocol.wire.status import announced_features, parse_status, status_message
from paseo_protocol.wire.unfit import Unfit

__all__ = [
    "MAX_DEPTH",
    "MAX_FRAME_SIZE",
    "BinaryFrame",
    "ChunkFrame",
    "DiffFrame",
    "FileBeginFrame",
    "FileChunkFrame",
    "FileEndFrame",
    "HostRouteFrame",
    "PluginEventFrame",
    "PluginInputFrame",
    "PluginOutputFrame",
    "ProtocolError",
    "TerminalInputFrame",
    "TerminalOutputFrame",
    "TerminalReplayBeginFrame",
    "TerminalReplayDataFrame",
    "TerminalReplayEndFrame",
    "TerminalResizeFrame",
    "TerminalRestoreFrame",
    "TerminalSnapshotFrame",
    "TextChunks",
    "Unfit",
    "announced_features",
    "decode_app_frame",
    "decode_binary_frame",
    "decode_daemon_frame",
    "encode_binary_frame",
    "encode_frame",
    "is_binary_frame",
    "join_text",
    "normalize",
    "parse_status",
    "status_message",
]
