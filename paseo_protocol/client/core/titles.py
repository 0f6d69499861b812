"""Checks an agent's title as a daemon does, because a daemon's refusal does not say what is wrong."""

from __future__ import annotations

from paseo_protocol.surrogates import utf16_length

MAX_TITLE_UNITS = 200
# These are the characters that JavaScript's `trim` removes. Python's `strip` removes a different set.
JS_WHITESPACE = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200B))
)


def checked_title(title: str) -> str:
    """Returns the title without the spaces around it, or raises ValueError if a daemon would refuse it."""
    trimmed = title.strip(JS_WHITESPACE)
    if not trimmed:
        raise ValueError("the title is blank; give one with some text, or none")
    units = utf16_length(trimmed)
    if units > MAX_TITLE_UNITS:
        raise ValueError(
            f"the title is too long: {units} characters, counting an emoji as two, "
            f"where a daemon takes {MAX_TITLE_UNITS}"
        )
    return trimmed
