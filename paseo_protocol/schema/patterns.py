"""Patterns as ECMA-262 reads them, which Python's `re` does not: `$`, `\\d` and `\\p{L}` all differ."""

from __future__ import annotations

from functools import lru_cache

from regress import Regex, RegressError


@lru_cache(maxsize=4096)
def compile_pattern(pattern: str) -> Regex:
    """Raises ValueError for what is no regular expression."""
    try:
        return Regex(pattern, "u")
    except RegressError:
        pass  # Unicode mode refuses escapes such as `\_`, which schemas written in JavaScript use.
    try:
        return Regex(pattern)
    except RegressError as error:
        raise ValueError(f"not an ECMA-262 pattern: {error}") from None


def matches(pattern: str, text: str) -> bool:
    # The engine takes UTF-8, which cannot hold a lone surrogate.
    whole = text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return compile_pattern(pattern).find(whole) is not None
