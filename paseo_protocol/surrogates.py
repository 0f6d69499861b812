"""Text that may hold half a character.

JavaScript stores text as UTF-16, in which an emoji is a pair of code units called surrogates. A daemon that
cuts a stream between the two sends each as a lone surrogate. Python's `str` can hold one, but UTF-8 cannot,
and `+` does not turn two of them back into a character.
"""

from __future__ import annotations

import re

CODE_POINTS = range(0xD800, 0xE000)
"""The code points of all surrogates."""
CHARACTER_RANGE = "\ud800-\udfff"
"""The same, for use inside a regular expression's square brackets."""


def to_utf16(text: str) -> bytes:
    """Encodes text as UTF-16, where text that ends in half a character is a prefix of the whole text."""
    return text.encode("utf-16-le", "surrogatepass")


def from_utf16(units: bytes | bytearray) -> str:
    """Decodes the result of `to_utf16`. Pairs become characters, and lone surrogates are kept."""
    return units.decode("utf-16-le", "surrogatepass")


def utf16_length(text: str) -> int:
    """Returns the length of text as JavaScript counts it, in which an emoji is two units."""
    return len(to_utf16(text)) // 2


def join_pairs(text: str) -> str:
    """Turns each pair of surrogates into the character that it stands for, and keeps lone ones."""
    return text if text.isascii() else from_utf16(to_utf16(text))


def replace_lone(text: str) -> str:
    """Returns text that UTF-8 can hold: pairs become characters, and each lone surrogate becomes U+FFFD."""
    return text if text.isascii() else to_utf16(text).decode("utf-16-le", "replace")


def find_all(text: str) -> set[str]:
    """Returns the surrogates that occur in the text."""
    return set(re.findall(f"[{CHARACTER_RANGE}]", text))


def ends_mid_character(text: str) -> bool:
    """Returns whether the text ends in the first surrogate of a pair."""
    return "\ud800" <= text[-1:] <= "\udbff"
