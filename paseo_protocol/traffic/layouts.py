"""Knows the ways in which one frame is carried inside another, and writes a changed frame back as JSON."""

from __future__ import annotations

import json
import re

from paseo_protocol.schema.values import Json

_ROUTED = b"\x30"
_ROUTE_ID = re.compile(rb"[\w.:-]{1,256}")
_JSON_START = re.compile(rb"(\xef\xbb\xbf)?[ \t\r\n]*\{\s*\"")
_DEEPEST_ROUTE = 8


def split_route(data: bytes) -> tuple[bytes, bytes]:
    """Splits a binary frame into its routing headers, if it has any, and the frame that they carry.

    A daemon that relays for another host wraps each binary frame in the opcode 0x30, a 16-bit length and an
    id of that length. A header that does not look like that counts as the start of an unknown frame.
    """
    start = 0
    for _ in range(_DEEPEST_ROUTE):
        end = start + 3 + int.from_bytes(data[start + 1 : start + 3])
        is_whole = data.startswith(_ROUTED, start) and end <= len(data)
        if not (is_whole and _ROUTE_ID.fullmatch(data, start + 3, end)):
            break
        start = end
    return data[:start], data[start:]


def holds_text(data: bytes) -> bool:
    """True if a binary message starts like a text frame."""
    return _JSON_START.match(data) is not None


def compact_json(value: Json) -> str:
    """Writes JSON as a daemon does: without spaces, and escaping no character that UTF-8 can hold."""
    text = json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    return text.encode(errors="backslashreplace").decode()
