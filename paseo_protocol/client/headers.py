"""Checks the HTTP headers that a caller adds. Their values are credentials, so no error quotes one."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TypeAlias

Headers: TypeAlias = tuple[tuple[str, str], ...]

_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_VALUE = re.compile(r"[\t -~]+")
_RESERVED = re.compile(r"host|connection|upgrade|sec-websocket-(key|version|protocol|extensions)", re.I)


def checked_headers(headers: Iterable[tuple[str, str]]) -> Headers:
    """Returns the headers without surrounding space. Raises ValueError for one that cannot be sent."""
    trimmed = tuple((name.strip(), value.strip()) for name, value in headers)
    for number, (name, value) in enumerate(trimmed, 1):
        if not _NAME.fullmatch(name):
            raise ValueError(f"header {number} has no valid name")
        if _RESERVED.fullmatch(name):
            raise ValueError(f"the header {name} is part of the WebSocket handshake, and cannot be set")
        if not _VALUE.fullmatch(value):
            raise ValueError(f"header {number} needs a value, on one line and in ASCII")
    return trimmed


def parse_headers(lines: Iterable[str]) -> Headers:
    """Reads lines of the form `Name: value`, and skips blank ones. Raises ValueError for any other."""
    parts = [line.partition(":") for line in lines if line.strip()]
    if not all(colon and value.strip() for _, colon, value in parts):
        raise ValueError("write each header as 'Name: value'")
    return checked_headers((name, value) for name, _, value in parts)
