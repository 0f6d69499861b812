"""Patterns as ECMA-262 reads them, which Python's `re` does not: `$`, `\\d` and `\\p{L}` all differ."""

from __future__ import annotations

from functools import lru_cache

from regress import Regex, RegressError


@lru_cache(maxsize=4096)
def in_unicode_mode(pattern: str) -> bool:
    """JSON Schema asks for that mode, but it refuses escapes such as `\\_`, which JavaScript authors use."""
    try:
        Regex(pattern, "u")
    except RegressError:
        return False
    return True


@lru_cache(maxsize=4096)
def compile_pattern(pattern: str, *, unicode: bool | None = None) -> Regex:
    """Raises ValueError for what is no regular expression."""
    try:
        return Regex(pattern, "u" if (in_unicode_mode(pattern) if unicode is None else unicode) else "")
    except RegressError as error:
        raise ValueError(f"not an ECMA-262 pattern: {error}") from None


def matches(pattern: str, text: str) -> bool:
    # The engine takes UTF-8, which cannot hold a lone surrogate.
    whole = text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return compile_pattern(pattern).find(whole) is not None
