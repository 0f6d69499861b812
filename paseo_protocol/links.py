"""Recognises pairing links. It stands apart from `client` so that a command can hide one without pydantic."""

from __future__ import annotations

import re

SCHEME = "relay://"
MARK = re.compile(r"(?:#|%23)(offer|connect)(?:\\?=|%3D)", re.IGNORECASE)
"""What comes before the content. Chat programs escape it for a URL, and shells escape it with a backslash."""
_OFFER_START = "eyJ2Ijoy"
"""`{"v":2` in base64. It gives away a link whose mark is damaged, which must not be taken for an address."""
_START = rf"(?:#|%23)(?:offer|connect)(?:\\?=|%3D)|\b{SCHEME}|(?={_OFFER_START})"
LINK_CONTENT = rf"""(?:{_START})([^\s"'\\]*[^\s"'\\).,;])"""
"""A pattern that finds a link of any form in other text. Its one group is the part that is secret."""


def is_link(address: str) -> bool:
    """True if an address is meant as a pairing link, even a damaged one."""
    if address.lower().startswith(SCHEME) or "#offer=" in address:
        return True
    # A password may contain anything, so a mark counts only where it cannot be part of one.
    start = address[: found.start()] if (found := re.search("password=", address, re.IGNORECASE)) else address
    return "@" not in start and bool(MARK.search(start) or _OFFER_START in start)


def without_links(text: str) -> str:
    """Hides the pairing links in a text that may quote a command line."""
    return re.sub(LINK_CONTENT, "***", text, flags=re.IGNORECASE)
