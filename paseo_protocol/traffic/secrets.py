"""Finds passwords and tokens in text, by their form or because an earlier frame gave them away."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import quote, unquote

from paseo_protocol.links import LINK_CONTENT
from paseo_protocol.schema.values import Json

REMOVED = "removed"
_WORDS = (
    r"(?:pass(?:word|phrase|wd)|token|secret|authorization|cookie|credentials?"
    r"|(?:api|access|private|secret)[_-]?key)"
)
_SECRET_KEY = re.compile(rf"(?:{_WORDS}|^env|^envOverrides|^headers|^qr|^connection)$", re.IGNORECASE)
"""`connection` is how a daemon reaches another host: a pairing link, or an address with a password."""
_ASSIGNED = r"""\\{0,7}["']?\s{0,40}[=:]\s{0,40}"""
# Each form has one group, which is the secret. None needs its closing mark, because a stream may not have
# brought that yet.
_FORMS = re.compile(
    "|".join(
        [
            r"://[^\s/:@]{0,200}:([^\s/@]{1,500})(?=@)",
            LINK_CONTENT,
            r"""(?:\bBearer |paseo\.bearer\.)([^\s"',\\]{8,})""",
            rf'{_WORDS}{_ASSIGNED}"((?:[^"\\]|\\.)+)',
            rf"{_WORDS}{_ASSIGNED}'([^']+)",
            rf'{_WORDS}{_ASSIGNED}\\{{1,7}}"([^"]*[^"\\])',
            r"""(?:authorization|cookie)[=:][ \t]{0,40}"""
            r"""([^\s"'\\](?:[^\r\n"'\\]|(?<==)"(?!\s)[^"\r\n]*"?)*)""",
            rf"""{_WORDS}(?:=| = |: )((?:Bearer +)?[^\s&"'\\]+)""",
            rf"""["'](?:env|headers){_ASSIGNED}\{{((?:"(?:[^"\\]|\\.)*"?|[^}}])+)""",
        ]
    ),
    re.IGNORECASE | re.DOTALL,
)
_AFTER_SCHEME = re.compile(r"(?:basic|bearer|token) +(\S+)", re.IGNORECASE)
_PASSWORD_IN_URL = re.compile(r"[?&]password=([^\s&#?]+)")
_SHORTEST_SEARCHED_FOR = 4
"""A shorter secret is removed where it is given, but would turn up by chance in other text."""


class Span(NamedTuple):
    """Where a secret lies in a text."""

    start: int
    end: int
    lead: int
    """Where the words that mark it as a secret begin, such as `TOKEN=`. It is `start` if there are none."""


class Secrets:
    """Recognises secrets by their key or their form. A secret that it has learned is removed everywhere."""

    def __init__(self) -> None:
        self._known: set[str] = set()
        self.longest = 0
        """The length of the longest secret that has been learned."""

    def learn(self, secret: str) -> None:
        """Remembers a secret in its usual spellings, unless it is so short that it would match by chance."""
        if len(secret) < _SHORTEST_SEARCHED_FOR:
            return
        encoded = secret.encode(errors="replace")
        spellings = {
            secret,
            encoded.decode("latin-1"),  # Bytes are searched as Latin-1.
            quote(encoded, safe=""),
            json.dumps(secret)[1:-1],
            json.dumps(secret, ensure_ascii=False)[1:-1],
        }
        self._known |= spellings
        self.longest = max(self.longest, *map(len, spellings))
        if credential := _AFTER_SCHEME.fullmatch(secret):
            self.learn(credential[1])
        for found in _PASSWORD_IN_URL.finditer(secret):
            self.learn(unquote(found[1]))

    def learn_from(self, value: Json, *, secret: bool = False) -> None:
        """Remembers every string at or below a key such as `password` or `env`, in nested JSON text too."""
        if isinstance(value, dict):
            for key, member in value.items():
                self.learn_from(member, secret=secret or is_secret_key(key))
        elif isinstance(value, list):
            for item in value:
                self.learn_from(item, secret=secret)
        elif isinstance(value, str):
            if secret:
                self.learn(value)
            self.learn_from(nested_json(value), secret=secret)

    def find(self, text: str) -> Iterator[Span]:
        """Yields the place of each secret in the text. The places may overlap, and are in no order."""
        for secret in self._known:
            start = text.find(secret)
            while start >= 0:
                yield Span(start, start + len(secret), start)
                start = text.find(secret, start + len(secret))
        for found in _FORMS.finditer(text):
            yield Span(*found.span(found.lastindex or 0), found.start())

    def from_text(self, text: str) -> str:
        """Returns the text with each secret replaced by the word "removed"."""
        return REMOVED.join(_between(text, self.find(text)))

    def overwritten(self, text: str) -> str:
        """Returns the text with `x` for each character of a secret, so that its length stays."""
        return overwrite(text, self.find(text))

    def from_bytes(self, data: bytes) -> bytes:
        """Overwrites each secret with `x`. The length stays, as a file's size is sent before its chunks."""
        return self.overwritten(data.decode("latin-1")).encode("latin-1")


def overwrite(text: str, spans: Iterable[Span], offset: int = 0) -> str:
    """Returns the text with `x` in the spans. They count from `offset` characters before the text."""
    characters = list(text)
    for span in spans:
        start, end = max(span.start - offset, 0), min(span.end - offset, len(text))
        if start < end:
            characters[start:end] = "x" * (end - start)
    return "".join(characters)


def _between(text: str, spans: Iterable[Span]) -> Iterator[str]:
    """Yields the parts of the text before, between and after the spans."""
    position = 0
    for span in sorted(spans):
        if span.start >= position:
            yield text[position : span.start]
        position = max(position, span.end)
    yield text[position:]


def nested_json(text: str) -> Json:
    """Returns the object or array that a string holds as JSON text, or None if it holds none."""
    try:
        return json.loads(text) if text.lstrip().startswith(("{", "[")) else None
    except ValueError:
        return None


def is_secret_key(key: str) -> bool:
    """True if every string at or below this key must be removed."""
    return _SECRET_KEY.search(key[-40:]) is not None
