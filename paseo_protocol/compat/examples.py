"""Makes examples for people to read: valid values that look like real ones, and are the same on every run.

A value comes from the schema's `examples` or `default`, or else is guessed from the field's name. Each guess
is validated, and the sampler's smallest value takes the place of one that does not fit.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from zlib import crc32

from paseo_protocol.schema.annotations import ABSENT, SENDERS, Annotations
from paseo_protocol.schema.model.protocol import Message
from paseo_protocol.schema.model.schema import Schema
from paseo_protocol.schema.model.shapes import Array, Constants, Number, Object, Shape, String, Union, leaves
from paseo_protocol.schema.model.validation import STRICT
from paseo_protocol.schema.sampling.samples import Sampler
from paseo_protocol.schema.values import Json

_DEEPEST = 7
_MOST_OBJECTS = 30
_OPTIONAL_FIELDS = 2
_WORD = re.compile(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])")
_TROUBLE = frozenset({"error", "errors", "reason", "warning", "cursor", "archived", "truncated", "failed"})
"""Fields that are null, false or empty in a typical frame."""
_STRINGS = {
    "at timestamp time date since": "2026-03-14T09:26:53.000Z",
    "cwd root directory dir folder": "/home/ada/shop",
    "path file filename": "src/cart.ts",
    "url uri endpoint": "https://example.com/shop",
    "host hostname": "devbox",
    "branch ref": "fix-cart-total",
    "name slug repo": "shop",
    "title label subject": "Fix the cart total",
    "text prompt message body content description summary": "The cart total ignores discounts.",
    "error reason": "The folder does not exist.",
    "command": "npm test",
    "query": "cart",
    "version": "1.4.0",
    "provider": "claude",
    "model": "sonnet",
    "status state": "ready",
    "mode": "default",
    "sha hash": "9fceb02d0ae598e95dc970b74767f19372d61af8",
    "data base64 audio": "aGVsbG8=",
    "color": "#3b82f6",
    "email": "ada@example.com",
}
_NUMBERS = {
    "at timestamp": 1773480413000,
    "ms timeout": 5000,
    "port": 8080,
    "limit": 50,
    "rows": 24,
    "cols columns": 80,
    "size bytes tokens": 2048,
    "seq line number pid": 42,
    "count total": 3,
    "offset": 0,
}
_BY_WORD: dict[type[Shape], dict[str, Json]] = {
    String: {word: value for words, value in _STRINGS.items() for word in words.split()},
    Number: {word: value for words, value in _NUMBERS.items() for word in words.split()},
}


class Examples:
    """Makes examples. One instance can serve many schemas, and is then faster."""

    def __init__(self) -> None:
        self._sampler = Sampler()
        self._objects_left = 0

    def of(self, schema: Schema) -> Json:
        """Returns a value that a writer may send, or ABSENT if none was found."""
        self._objects_left = _MOST_OBJECTS
        return self._value(schema, _words(schema.name or "value"), ())

    def frame(self, message: Message, name: str) -> Json:
        """Returns a whole frame, or ABSENT. `name` is the message's type, or one of its `second_stages`."""
        body, shape = self.of(message.schema), message.schema.shape
        if name in message.second_stages and isinstance(shape, Object) and body is not ABSENT:
            payload = self.of(message.second_stages[name])
            key = next((key for key, field in shape.fields.items() if field.schema.refinements), None)
            body = payload if key is None or payload is ABSENT else {**body, key: payload}
        if body is ABSENT or message.envelope is None:
            return body
        envelope = message.envelope.schema
        frame = message.framed(body)
        return frame if STRICT.accepts(envelope, frame) else ABSENT

    def _value(self, schema: Schema, words: list[str], within: tuple[Shape, ...]) -> Json:
        shape = schema.written_shape
        guesses = () if shape in within else self._guesses(schema, words, (*within, shape))
        for guess in guesses:
            if guess is not ABSENT and STRICT.fault_in(shape, guess) is None:
                return guess
        return self._sampler.smallest(schema)

    def _guesses(self, schema: Schema, words: list[str], within: tuple[Shape, ...]) -> Iterator[Json]:
        notes, shape = schema.annotations, schema.written_shape
        given = notes.written.get("examples")
        yield from given if isinstance(given, list) else ()
        yield from [notes.default] if notes.default else ()
        if not _TROUBLE.isdisjoint(words):
            yield from (None, False, []) if isinstance(shape, Union | Constants | Array) else ()
        has_room = len(within) <= _DEEPEST and self._objects_left > 0
        match shape:
            case Constants():
                yield from sorted(shape.values, key=lambda value: _is_special(notes.of_value(value)))
            case String() if words[-1] in ("id", "ids", "key", "token", "epoch"):
                prefix = words[-2] if len(words) > 1 else words[-1]
                yield f"{prefix}_{crc32(prefix.encode()) % 16**6:06x}"
            case String() if words[-2:] == ["mime", "type"]:
                yield "text/plain"
            case String() | Number():
                yield _by_name(shape, words)
                yield "-".join(words) if isinstance(shape, String) else 1
            case Union() if has_room:
                branches = sorted(shape.branches, key=lambda b: (_is_null(b), _is_special(b.annotations)))
                # A choice between branches is no level of the value, so it does not count towards the depth.
                yield from (self._value(branch, words, within[:-1]) for branch in branches[:3])
            case Array() if has_room and not shape.prefix:
                is_recursive = any(leaf in within for leaf in leaves(shape.items.shape))
                item = ABSENT if is_recursive else self._value(shape.items, words, within)
                yield [] if item is ABSENT else [item]
            case Object() if has_room:
                self._objects_left -= 1
                yield from self._objects(shape, within)

    def _objects(self, shape: Object, within: tuple[Shape, ...]) -> Iterator[Json]:
        """Yields an object with a few of its optional fields, and then one without them."""
        optional = [
            key
            for key, field in shape.fields.items()
            if not field.required and _is_typical(key, field.schema)
        ]
        wanted = {*shape.required, *optional[:_OPTIONAL_FIELDS]}
        owner = _words(shape.name or "item")[:1]
        members = {
            key: self._value(field.schema, [*owner, key] if key == "id" else _words(key), within)
            for key, field in shape.fields.items()
            if key in wanted
        }
        members = {key: member for key, member in members.items() if member is not ABSENT}
        yield members
        yield {key: member for key, member in members.items() if key in shape.required}


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)] or ["value"]


def _by_name(shape: Shape, words: list[str]) -> Json:
    known = _BY_WORD.get(type(shape), {})
    return known.get(words[-1], known.get(words[-1].removesuffix("s"), ABSENT))


def _is_null(schema: Schema) -> bool:
    return isinstance(schema.shape, Constants) and schema.shape.values == (None,)


def _is_special(notes: Annotations) -> bool:
    """True if not every peer can be sent this."""
    return bool(notes.deprecated or notes.until or any(map(notes.gates, SENDERS)))


def _is_typical(key: str, schema: Schema) -> bool:
    """True if an optional field is worth showing: it is usually there, and has a telling value."""
    words, notes = _words(key), schema.annotations
    if _is_special(notes) or not _TROUBLE.isdisjoint(words):
        return False
    return "examples" in notes.written or key == "requestId" or _by_name(schema.shape, words) is not ABSENT
