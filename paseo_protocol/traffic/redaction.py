"""Redacts frames for a recording: always removes secrets, and on request masks all free text.

The frame is walked beside the shapes that it may have, so that tags and enums stay as they are, and a string
with a format or a pattern is replaced by one that also has it. A string that holds JSON is walked too,
because it may be a whole frame on its way to another host.
"""

from __future__ import annotations

import base64
import hmac
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from typing import TypeVar

from paseo_protocol import wire
from paseo_protocol.base import Model
from paseo_protocol.schema.annotations import Sender
from paseo_protocol.schema.model.protocol import Protocol
from paseo_protocol.schema.model.schema import Schema
from paseo_protocol.schema.model.shapes import Array, Constants, Leaf, Object, Shape, String, Union
from paseo_protocol.schema.model.validation import STRICT
from paseo_protocol.schema.sampling.samples import Sampler
from paseo_protocol.schema.values import Json
from paseo_protocol.traffic.layouts import compact_json, holds_text, split_route
from paseo_protocol.traffic.secrets import REMOVED, Secrets, is_secret_key, nested_json
from paseo_protocol.wire.text import read, write

ModelT = TypeVar("ModelT", bound=Model)

# Keys whose values link frames or name the software. A value is kept unless it looks like a path or prose.
_STRUCTURAL_KEY = re.compile(
    r"(ids?|type|kind|status|epoch|generation|timestamp|version|provider|model|code|cursor|revision)"
    r"|.*(Ids?|At|Version|Cursor|Hash|Timestamp)|requestType"
)
_PLAIN_VALUE = re.compile(r"[\w.:+=-]{1,200}", re.ASCII)
_PLAIN_KEY = re.compile(r"[A-Za-z_][\w-]{0,63}", re.ASCII)


class Redactor:
    """Redacts the frames of one recording. With `mask`, it also hides prompts, output, names and paths."""

    def __init__(self, protocol: Protocol, *, mask: bool) -> None:
        self.secrets = Secrets()
        self._protocol = protocol
        self._mask = mask
        self._salt = os.urandom(16)
        self._sampler = Sampler()

    def frame(self, sender: Sender, data: str | bytes) -> str | bytes:
        """Returns a text or binary frame as it may be stored. It need not be valid."""
        if isinstance(data, str):
            return self._frame_text(data, self._protocol.roots[sender])
        route, inner = split_route(data)
        return route + self._binary(sender, inner)

    def text(self, text: str) -> str:
        """Redacts free text. Masking keeps the length, so masked chunks still add up to the masked whole."""
        return re.sub(r"[^\n]", "x", text) if self._mask else self.secrets.from_text(text)

    def _frame_text(self, text: str, schema: Schema) -> str:
        try:
            self.secrets.learn_from(json.loads(text))
            return self._json(text, [schema])
        except ValueError:
            return self.text(text)
        except RecursionError:
            return "x" * len(text)

    def _json(self, text: str, schemas: list[Schema]) -> str:
        """Redacts JSON text, and keeps its spelling if there is nothing to remove."""
        repeats_a_key = False

        def as_object(members: list[tuple[str, Json]]) -> dict[str, Json]:
            nonlocal repeats_a_key
            repeats_a_key |= len(found := dict(members)) < len(members)
            return found

        value = json.loads(text, object_pairs_hook=as_object)
        redacted = self._value(value, schemas, "", secret=False)
        # A repeated key can hold a secret that parsing has dropped.
        return text if redacted == value and not (self._mask or repeats_a_key) else compact_json(redacted)

    def _value(self, value: Json, schemas: list[Schema], key: str, *, secret: bool) -> Json:
        if not isinstance(value, dict | list | str):
            return value
        shapes = [leaf for schema in schemas for leaf in _possible(schema, value)]
        if isinstance(value, list):
            arrays = [shape for shape in shapes if isinstance(shape, Array)]
            return [
                self._value(item, [a.item(n) for a in arrays], key, secret=secret)
                for n, item in enumerate(value)
            ]
        if isinstance(value, str):
            return self._string(value, shapes, key, secret=secret)
        if "grid" in value:
            value = self._screen(value)
        match value:
            case {"contentEncoding": "base64", "content": str(content)}:
                value = value | {"content": self._base64(content)}
        objects = [shape for shape in shapes if isinstance(shape, Object)]
        # What is typed into a terminal may be a password, and nothing marks it as one.
        is_typed = value.get("type") == "input"
        redacted = {}
        for name, member in value.items():
            is_declared = name == "type" or any(name in shape.fields for shape in objects)
            redacted[name if is_declared else self._key(name)] = self._value(
                member,
                [schema for shape in objects for schema in shape.members(name)],
                name if is_declared else "",
                secret=secret or is_secret_key(name) or (is_typed and name == "data"),
            )
        return redacted

    def _key(self, name: str) -> str:
        is_hidden = (self._mask and not _PLAIN_KEY.fullmatch(name)) or any(self.secrets.find(name))
        return self._pseudonym(name) if is_hidden else name

    def _screen(self, screen: dict[str, Json]) -> dict[str, Json]:
        """Overwrites the secrets on a terminal's screen, where each character has a cell of its own."""
        screen = deepcopy(screen)
        rows = [row for part in ("scrollback", "grid") for row in _items(screen.get(part))]
        cells = [
            cell
            for row in rows
            for cell in _items(row)
            if isinstance(cell, dict) and isinstance(cell.get("char"), str)
        ]
        text, end = self.secrets.overwritten("".join(cell["char"] for cell in cells)), 0
        for cell in cells:
            start, end = end, end + len(cell["char"])
            cell["char"] = text[start:end]
        return screen

    def _base64(self, text: str) -> str:
        """Overwrites the secrets in a file that is written as base64."""
        try:
            content = base64.b64decode(text)
        except ValueError:
            return "x" * len(text)
        redacted = self.secrets.from_bytes(content)
        return text if redacted == content else base64.b64encode(redacted).decode()

    def _string(self, text: str, shapes: list[Leaf], key: str, *, secret: bool) -> str:
        if not text or any(isinstance(shape, Constants) and text in shape.values for shape in shapes):
            return text
        is_enum = bool(shapes) and all(isinstance(shape, Constants) for shape in shapes)
        if secret:
            changed = REMOVED
        elif not self._mask and nested_json(text) is not None:
            changed = self._json(text, list(self._protocol.roots.values()))
        elif not (is_enum or _STRUCTURAL_KEY.fullmatch(key)):
            changed = self.text(text)
        elif self._mask and (key.lower().endswith("cursor") or not _PLAIN_VALUE.fullmatch(text)):
            changed = self._pseudonym(text)  # A cursor encodes what its list is sorted by, such as a title.
        else:
            changed = self.secrets.from_text(text)
        fitting = [s for s in shapes if changed != text and isinstance(s, String) and _fits(s, text)]
        if fitting and not any(_fits(shape, changed) for shape in fitting):
            return str(self._sampler.smallest(Schema.from_shape(fitting[0])))
        return changed

    def _pseudonym(self, text: str) -> str:
        """Returns a salted hash. Equal texts get the same one within a recording, and it reveals nothing."""
        return "x" + hmac.digest(self._salt, ascii(text).encode(), "sha256").hex()[:12]

    def _binary(self, sender: Sender, data: bytes) -> bytes:
        with suppress(UnicodeError, wire.ProtocolError):
            if holds_text(data):
                return self._frame_text(data.decode(), self._protocol.roots[sender]).encode()
            return wire.encode_binary_frame(self._binary_frame(wire.decode_binary_frame(data, tolerant=True)))
        # Nothing says where the secrets are in a frame that is unknown or malformed. A known opcode keeps its
        # second byte, a slot or a length, so that the frame stays malformed.
        kept = 2 if wire.is_binary_frame(data) else 1
        return data[:kept].ljust(len(data), b"x")

    def _binary_frame(self, frame: wire.BinaryFrame) -> wire.BinaryFrame:
        match frame:
            # A chunk may begin anywhere in its frame, so nothing says what in it is a secret.
            case wire.TerminalInputFrame() | wire.ChunkFrame():
                frame = replace(frame, data=b"x" * len(frame.data))
            case wire.HostRouteFrame():  # `split_route` has left it: its id is odd, or it is nested too deep.
                frame = wire.HostRouteFrame("x" * len(frame.route_id.encode()), b"x" * len(frame.data))
            case wire.PluginInputFrame():
                frame = replace(frame, call=self._model(frame.call), data=self._bytes(frame.data))
            case wire.TerminalReplayBeginFrame():
                frame = replace(frame, replay=self._model(frame.replay))
            case (
                wire.TerminalOutputFrame()
                | wire.TerminalRestoreFrame()
                | wire.TerminalReplayDataFrame()
                | wire.FileChunkFrame()
                | wire.PluginEventFrame()
                | wire.PluginOutputFrame()
                | wire.DiffFrame()
            ):
                frame = replace(frame, data=self._bytes(frame.data))
            case wire.TerminalSnapshotFrame():
                frame = replace(frame, snapshot=self._model(frame.snapshot))
            case wire.FileBeginFrame():
                frame = replace(frame, file=self._model(frame.file))
        return frame

    def _bytes(self, data: bytes) -> bytes:
        return b"x" * len(data) if self._mask else self.secrets.from_bytes(data)

    def _model(self, model: ModelT) -> ModelT:
        text = self._frame_text(write(model), self._protocol.definitions[type(model).__name__])
        redacted: ModelT = read(type(model), text, tolerant=True)
        return redacted


def _items(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []


def _possible(schema: Schema, value: Json) -> Iterator[Leaf]:
    """Yields the leaf shapes that a value's tags do not rule out, including those under `x-refine`."""
    pending: list[Shape] = [schema.shape, *filter(None, [schema.refinements])]
    for shape in pending:
        if isinstance(shape, Union):
            pending += [branch.shape for branch in shape.candidates(value) if branch.shape not in pending]
        else:
            yield shape


def _fits(shape: Shape, text: str) -> bool:
    return STRICT.fault_in(shape, text) is None
