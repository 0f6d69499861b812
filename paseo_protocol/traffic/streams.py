"""Removes secrets that are split over the chunks of a stream: an agent's words, a terminal's output, a file.

No chunk holds such a secret whole, and its first part has been stored by the time that the last part shows
what it is. Holding chunks back would lose them if the recorder were killed. So each chunk is stored at once,
the end of each stream is remembered, and a stored frame is corrected when a later chunk completes a secret.
A correction puts one `x` for each character, so the corrected frame fits where the first one was written.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from paseo_protocol import wire
from paseo_protocol.schema.values import Json
from paseo_protocol.traffic.layouts import compact_json, holds_text, split_route
from paseo_protocol.traffic.secrets import Secrets, nested_json, overwrite

Data = str | bytes
_CONTEXT = 1024
"""How many characters of a stream are remembered, beyond the longest known secret. Any form fits in it."""
_LONGEST_FOLLOWED = 16_384
"""How far a value that is recognised only by its form, such as `TOKEN=…`, is followed over chunks."""
_STREAMED_ITEMS = ("assistant_message", "reasoning")
_NAMES_OF_A_STREAM = ("type", "agentId", "parentAgentId", "subagentId", "subscriptionId", "routeId")


@dataclass
class _Chunk:
    stream: Hashable
    text: str
    """A binary chunk's bytes are held as Latin-1."""


class _Opened(NamedTuple):
    """A frame that has been taken apart. `close` puts it together with the chunks' current texts."""

    chunks: list[_Chunk]
    close: Callable[[], Data]


class _Remembered(NamedTuple):
    """The end of a chunk as it was sent, the chunk as it is stored, and the way to store a correction."""

    sent: str
    stored: _Chunk
    correct: Callable[[], None]


class Streams:
    """Follows the streams of one direction of one connection."""

    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._tails: defaultdict[Hashable, list[_Remembered]] = defaultdict(list)
        self._unfinished: dict[bytes, bytearray] = {}
        """By route, the start of a text frame that is arriving in `ChunkFrame`s."""

    def frame(self, sent: Data, redacted: Data, correct: Callable[[Data], None]) -> Data:
        """Returns the redacted frame without its parts of split secrets.

        A later call may find more of them in this frame. It then calls `correct` with the frame to store
        instead, which is no longer than the one returned here.
        """
        if isinstance(sent, bytes):
            self._learn_from_parts(sent)
        original = _open(sent)
        if not original.chunks:
            return redacted
        opened = _open(redacted)
        if len(opened.chunks) != len(original.chunks):  # Redaction has removed more than secrets.
            return redacted
        is_stored = False

        def store_again() -> None:
            if is_stored:
                correct(opened.close())

        corrections: dict[Callable[[], None], None] = {}
        for chunk, stored in zip(original.chunks, opened.chunks, strict=True):
            stored.text = self._secrets.overwritten(chunk.text)
            if chunk.text:
                corrections |= self._extend(chunk.stream, _Remembered(chunk.text, stored, store_again))
        for correction in corrections:
            correction()
        is_stored = True
        closed = opened.close()
        is_untouched = redacted == sent and opened.chunks == original.chunks
        return sent if is_untouched and _has_room(sent, closed) else closed

    def _learn_from_parts(self, data: bytes) -> None:
        """Joins a text frame that comes in parts. None is stored, but its secrets may be printed later."""
        route, inner = split_route(data)
        if not inner.startswith(bytes([wire.ChunkFrame.opcode])):
            return
        with suppress(ValueError, RecursionError):
            part = wire.decode_binary_frame(inner)
            text = self._unfinished.pop(route, bytearray())
            if isinstance(part, wire.ChunkFrame) and part.is_text and len(text) <= wire.MAX_FRAME_SIZE:
                text += part.data
                if part.is_last:
                    self._secrets.learn_from(json.loads(text))
                else:
                    self._unfinished[route] = text

    def _extend(self, stream: Hashable, new: _Remembered) -> dict[Callable[[], None], None]:
        """Adds a chunk to its stream, overwrites the secrets there, and returns what to correct."""
        tail = [*self._tails[stream], new]
        text = "".join(part.sent for part in tail)
        spans = list(self._secrets.find(text))
        keep_from = len(text) - _CONTEXT - self._secrets.longest
        keep_from = min([keep_from, *(span.lead for span in spans if span.end > keep_from)])
        keep_from = max(keep_from, len(text) - _LONGEST_FOLLOWED - self._secrets.longest)
        corrections: dict[Callable[[], None], None] = {}
        self._tails[stream], end = [], 0
        for part in tail:
            end += len(part.sent)
            before = part.stored.text
            inside = [span for span in spans if span.start < end and span.end > end - len(part.sent)]
            if inside and (after := overwrite(before, inside, end - len(before))) != before:
                part.stored.text, corrections[part.correct] = after, None
            if end > keep_from:
                self._tails[stream].append(part._replace(sent=part.sent[keep_from - end :]))
        return corrections


def _has_room(sent: Data, closed: Data) -> bool:
    """True if a correction, which is spelled like `closed`, would fit in the place of `sent`."""
    if isinstance(sent, bytes) or isinstance(closed, bytes):
        return len(sent) >= len(closed)
    return len(json.dumps(sent)) >= len(json.dumps(closed))


def _open(data: Data) -> _Opened:
    with suppress(ValueError, RecursionError):
        return _open_text(data, ()) if isinstance(data, str) else _open_binary(data)
    return _Opened([], lambda: data)


def _open_binary(data: bytes) -> _Opened:
    route, inner = split_route(data)
    if holds_text(inner):
        opened = _open_text(inner.decode(), (route,))
        return _Opened(opened.chunks, lambda: route + str(opened.close()).encode())
    match frame := wire.decode_binary_frame(inner, tolerant=True):
        case wire.TerminalOutputFrame() | wire.TerminalRestoreFrame() | wire.TerminalReplayDataFrame():
            stream: Hashable = (route, frame.slot)
        case wire.PluginEventFrame():
            stream = (route, frame.subscription_id)
        case wire.FileChunkFrame():
            stream = (route, frame.request_id)
        case _:
            return _Opened([], lambda: data)
    chunk = _Chunk(stream, frame.data.decode("latin-1"))
    header = route + wire.encode_binary_frame(replace(frame, data=b""))
    return _Opened([chunk], lambda: header + chunk.text.encode("latin-1"))


def _open_text(text: str, stream: tuple[Hashable, ...]) -> _Opened:
    value = nested_json(text) if any(item in text for item in _STREAMED_ITEMS) else None
    places = list(_places(value, stream))

    def close() -> str:
        for holder, key, opened in places:
            holder[key] = opened.close()
        return compact_json(value)

    return _Opened([chunk for _, _, opened in places for chunk in opened.chunks], close)


def _places(value: Json, stream: tuple[Hashable, ...]) -> Iterator[tuple[dict[str, Json], str, _Opened]]:
    """Yields each object and key whose string is a chunk, or is a nested frame that has chunks."""
    if isinstance(value, list):
        for item in value:
            yield from _places(item, stream)
    elif isinstance(value, dict):
        stream += tuple(value[name] for name in _NAMES_OF_A_STREAM if isinstance(value.get(name), str))
        for key, member in value.items():
            if not isinstance(member, str):
                yield from _places(member, stream)
            elif key == "text" and value.get("type") in _STREAMED_ITEMS:
                yield value, key, _whole(_Chunk(stream, member))
            elif (nested := _open_text(member, stream)).chunks:
                yield value, key, nested


def _whole(chunk: _Chunk) -> _Opened:
    return _Opened([chunk], lambda: chunk.text)
