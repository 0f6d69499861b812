import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paseo_protocol import ProtocolError, wire
from paseo_protocol.messages import (
    FileBegin,
    PluginBinaryCall,
    TerminalReplay,
    TerminalResize,
    TerminalSnapshot,
)

FILE = b'{"mime":"text/plain","size":2,"encoding":"utf-8","modifiedAt":"now"}'
SCREEN = b'{"rows":1,"cols":1,"grid":[[{"char":"$"}]],"scrollback":[],"cursor":{"row":0,"col":0}}'
CALL = b'{"pluginId":"p","method":"m"}'
REPLAY = b'{"rows":2,"cols":3,"retainedHistoryLines":0}'
FRAMES = {
    b"\x01\x00\xff": wire.TerminalOutputFrame(0, b"\xff"),
    b"\x02\xff": wire.TerminalInputFrame(255, b""),
    b'\x03\x01{"rows":6,"cols":22}': wire.TerminalResizeFrame(1, TerminalResize(rows=6, cols=22)),
    b"\x04\x01" + SCREEN: wire.TerminalSnapshotFrame(1, TerminalSnapshot.model_validate_json(SCREEN)),
    b"\x05\x02\x1b[0m": wire.TerminalRestoreFrame(2, b"\x1b[0m"),
    b"\x10\x01r\x00\x44" + FILE: wire.FileBeginFrame("r", FileBegin.model_validate_json(FILE)),
    b"\x11\x02\xc3\xa9hi": wire.FileChunkFrame("é", b"hi"),
    b"\x12\x01r": wire.FileEndFrame("r"),
    b"\x06\x07" + REPLAY: wire.TerminalReplayBeginFrame(7, TerminalReplay.model_validate_json(REPLAY)),
    b"\x07\x07\xe7\x95": wire.TerminalReplayDataFrame(7, b"\xe7\x95"),
    b"\x08\x07": wire.TerminalReplayEndFrame(7),
    b"\x20\x20" + b"s" * 32 + b'{"': wire.PluginEventFrame("s" * 32, b'{"'),
    b"\x21\x01r": wire.PluginOutputFrame("r", b""),
    b"\x22\x01r\x00\x1d" + CALL + b"\xff": wire.PluginInputFrame(
        "r", PluginBinaryCall.model_validate_json(CALL), b"\xff"
    ),
    b"\x30\x01\x00" + b"h" * 256 + b"\x02\x01ls": wire.HostRouteFrame("h" * 256, b"\x02\x01ls"),
    b"\x31\x01\x00\x01{": wire.ChunkFrame(is_text=True, is_first=True, is_last=False, data=b"{"),
    b"\x31\x01\x01\x02\xff": wire.ChunkFrame(is_text=False, is_first=False, is_last=True, data=b"\xff"),
    b"\x40\x03\x01\x00": wire.DiffFrame(0x40, 3, b"\x01\x00"),
    b"\x4f\x03": wire.DiffFrame(0x4F, 3, b""),
}


@pytest.mark.parametrize(("data", "frame"), FRAMES.items())
def test_each_layout(data, frame):
    assert wire.decode_binary_frame(data) == frame
    assert wire.encode_binary_frame(frame) == data


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (b"", "known opcode"),
        (b"{}", "known opcode"),
        (b"\x01", "ends after its opcode"),
        (b'\x03\x00{"rows":"6","cols":1}', "TerminalResizeFrame at /rows"),
        (b"\x11\x00", "no whole request id"),
        (b"\x11\x02r", "no whole request id"),
        (b"\x11\x01\xff", "not UTF-8"),
        (b"\x10\x01r\x00", "another length"),
        (b"\x10\x01r\x00\x43" + FILE, "another length"),
        (b"\x12\x01r!", "bytes after"),
        (b"\x08\x07!", "bytes after"),
        (b"\x06\x07{}", "TerminalReplayBeginFrame at /rows"),
        (b"\x20\x02s", "no whole subscription id"),
        (b"\x22\x01r\x00\x1e" + CALL, "another length"),
        (b"\x30\x00", "no whole route id"),
        (b"\x30\x01\x01" + b"h" * 257, "more than 256"),
        (b"\x31\x01\x00\x03", "no data"),
        (b"\x31\x02\x00\x03a", "unknown version"),
        (b"\x31\x01\x02\x03a", "unknown version"),
        (b"\x31\x01\x00\x04a", "unknown version"),
        (b"\x50\x00", "known opcode"),
    ],
)
def test_decoding_refuses(data, complaint):
    with pytest.raises(ProtocolError, match=complaint):
        wire.decode_binary_frame(data)


@pytest.mark.parametrize(
    ("frame", "complaint"),
    [
        (wire.TerminalInputFrame(256, b""), "slot"),
        (wire.FileEndFrame(""), "1 to 255"),
        (wire.HostRouteFrame("h" * 257, b""), "1 to 256"),
        (wire.DiffFrame(0x01, 0, b""), "0x40 to 0x4f"),
        (wire.ChunkFrame(is_text=True, is_first=True, is_last=True, data=b""), "no data"),
        (wire.PluginEventFrame('"' * 123, b""), "read as a text frame"),
        (wire.FileEndFrame("é" * 128), "1 to 255"),
        (wire.FileEndFrame("\ud83d"), "not UTF-8"),
        (wire.TerminalResizeFrame(0, TerminalResize.model_construct(rows="6", cols=1)), "/rows"),
        (
            wire.FileBeginFrame("r", FileBegin.model_validate_json(FILE.replace(b"now", b"x" * 2**16))),
            "65,535",
        ),
    ],
)
def test_encoding_refuses(frame, complaint):
    with pytest.raises(ProtocolError, match=complaint):
        wire.encode_binary_frame(frame)


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.sampled_from(list(FRAMES)), st.integers(0, 90), st.binary(max_size=3))
def test_a_damaged_frame_is_refused_or_round_trips(data, place, damage):
    frame = None
    with contextlib.suppress(ProtocolError):
        frame = wire.decode_binary_frame(data[:place] + damage + data[place + 1 :])
    assert frame is None or wire.decode_binary_frame(wire.encode_binary_frame(frame)) == frame


@pytest.mark.parametrize("buffer", [bytearray, memoryview])
def test_any_buffer_is_read_as_bytes(buffer):
    assert [wire.decode_binary_frame(buffer(data)) for data in FRAMES] == list(FRAMES.values())


@pytest.mark.parametrize("data", [None, 1, "\x01\x00a", [1, 0]])
def test_what_is_not_bytes_is_a_protocol_error(data):
    assert not wire.is_binary_frame(data)
    with pytest.raises(ProtocolError, match="should be bytes"):
        wire.decode_binary_frame(data)


@pytest.mark.parametrize(
    "frame",
    [
        b"\x01\x00",
        wire.TerminalInputFrame(0, "ls"),
        wire.TerminalInputFrame("0", b"ls"),
        wire.TerminalResizeFrame(0, {"rows": 6, "cols": 22}),
        wire.FileEndFrame(None),
    ],
)
def test_a_part_of_the_wrong_type_is_a_protocol_error(frame):
    with pytest.raises(ProtocolError, match=type(frame).__name__):
        wire.encode_binary_frame(frame)


@pytest.mark.parametrize("start", [b" ", b"  ", b" \r\n"])
def test_a_text_frame_that_begins_with_a_space_is_no_plugin_event(start):
    assert not wire.is_binary_frame(start + b'{ "type": "pong"}' + b" " * 200)


def test_frames_that_may_hold_keystrokes_do_not_show_them():
    chunk = wire.ChunkFrame(is_text=True, is_first=True, is_last=True, data=b"hunter2")
    assert "hunter2" not in repr([chunk, wire.HostRouteFrame("h", b"\x02\x00hunter2")])
