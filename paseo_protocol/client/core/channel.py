"""The encrypted channel between a client and a daemon that meet at a relay. It does no I/O.

The client knows the daemon's public key from the pairing link. It makes a new key pair for each socket, and
sends the public half in a plaintext `e2ee_hello`. The daemon answers `e2ee_ready`, which proves nothing: only
a frame that decrypts shows that the other side holds the daemon's secret key.

From then on, each message travels as one bundle: a 24-byte nonce, then the output of NaCl's `box`. A bundle
is base64 in a text frame. If both sides announced `binaryCiphertext`, a binary message is a raw bundle in a
binary frame instead. The cryptography is the caller's, behind `Box`.
"""

from __future__ import annotations

import base64
import json
from collections.abc import Callable
from contextlib import suppress
from os import urandom
from typing import Any, Protocol

from paseo_protocol.client.core.errors import TamperedFrame
from paseo_protocol.wire import ProtocolError, is_binary_frame

KEY_SIZE, _NONCE_SIZE, _TAG_SIZE = 32, 24, 16
MAX_RELAY_FRAME_SIZE = 32 * 2**20
MAX_MESSAGE_SIZE = MAX_RELAY_FRAME_SIZE // 4 * 3 - _NONCE_SIZE - _TAG_SIZE
"""The most bytes whose bundle, as base64, still fits in one frame of a relay."""
CHANNEL_FAILED, DAEMON_LEFT = 1011, 1012
"""Close codes. A side that cannot decrypt sends the first, and a relay reports any end as the second."""

_HELLO, _READY = "e2ee_hello", "e2ee_ready"
_BINARY = {"capabilities": {"binaryCiphertext": True}}
_MARK_SIZE = 8


class Box(Protocol):
    """NaCl's `box` between a new key pair and one peer. Implement this to use another crypto library."""

    @property
    def public_key(self) -> bytes:
        """The 32-byte public half of the new key pair."""

    def encrypt(self, message: bytes, nonce: bytes) -> bytes:
        """Returns the 16-byte tag followed by the ciphertext, without the nonce."""

    def decrypt(self, ciphertext: bytes, nonce: bytes) -> bytes | None:
        """Reverses `encrypt`. Returns None if the tag does not match."""


NewBox = Callable[[bytes], Box]
"""A function that makes a new key pair for a peer's public key. It raises ValueError for an unusable key."""


class Channel:
    """One end of the channel, for one socket."""

    def __init__(self, box: Box) -> None:
        self._box = box
        self._keeps_kinds = False
        # Both directions share one key, so a relay could send our own frames back. This mark gives them away.
        self._nonce_mark = urandom(_MARK_SIZE)
        self.is_proven = False
        """True once a frame has decrypted, which shows that the peer holds the key."""

    def hello(self) -> str:
        """Returns the client's first frame. It may be sent again until `take_ready` returns True."""
        return _compact({"type": _HELLO, "key": base64.b64encode(self._box.public_key).decode(), **_BINARY})

    def take_ready(self, frame: str | bytes) -> bool:
        """Returns whether a frame is the daemon's answer to the hello. If so, the channel is open."""
        ready = _handshake_frame(frame, _READY)
        self._keeps_kinds = _announces_binary(ready)
        return bool(ready)

    def answer(self, hello: str | bytes, *, binary: bool) -> str:
        """Opens the daemon's end, and returns its answer. `binary` says if it knows `binaryCiphertext`."""
        self._keeps_kinds = binary and _announces_binary(_handshake_frame(hello, _HELLO))
        return _compact({"type": _READY, **(_BINARY if self._keeps_kinds else {})})

    def seal(self, message: str | bytes) -> str | bytes:
        """Returns the frame that carries a message."""
        is_text = isinstance(message, str)
        nonce = self._nonce_mark + urandom(_NONCE_SIZE - _MARK_SIZE)
        bundle = nonce + self._box.encrypt(message.encode() if isinstance(message, str) else message, nonce)
        return bundle if self._keeps_kinds and not is_text else base64.b64encode(bundle).decode()

    def open(self, frame: str | bytes) -> str | bytes | None:
        """Returns the message in a frame, or None for a repeat of the handshake. Raises `TamperedFrame`."""
        if isinstance(frame, str) and frame.lstrip().startswith("{"):
            if _handshake_frame(frame, _READY) or _handshake_frame(frame, _HELLO):
                return None
            raise _tampered("was not encrypted")
        message = self._decrypt(from_base64(frame) or b"" if isinstance(frame, str) else bytes(frame))
        if self._keeps_kinds and not isinstance(frame, str):
            return message
        # The kind may be lost. Terminal output is often valid UTF-8, so the opcode is looked at first.
        if not self._keeps_kinds and is_binary_frame(message):
            return message
        with suppress(UnicodeDecodeError):
            return message.decode()
        if self._keeps_kinds:
            raise _tampered("was binary, and arrived as text")
        return message

    def was_refused(self, close_code: int) -> bool:
        """True if a close after `e2ee_ready` suggests that the daemon could not decrypt our first frame."""
        return not self.is_proven and close_code in (CHANNEL_FAILED, DAEMON_LEFT)

    def _decrypt(self, bundle: bytes) -> bytes:
        if bundle.startswith(self._nonce_mark):
            raise _tampered("was one of our own, sent back")
        nonce, ciphertext = bundle[:_NONCE_SIZE], bundle[_NONCE_SIZE:]
        message = self._box.decrypt(ciphertext, nonce) if len(ciphertext) >= _TAG_SIZE else None
        if message is None:
            raise _tampered("did not decrypt")
        self.is_proven = True
        return message


def key_in_hello(frame: str | bytes) -> bytes | None:
    """Returns the client's public key, or None if the frame is no valid `e2ee_hello`."""
    return public_key_in(_handshake_frame(frame, _HELLO).get("key"))


def public_key_in(text: object) -> bytes | None:
    """Returns the key that a value holds as base64, or None if it holds none."""
    key = from_base64(text) if isinstance(text, str) else None
    return key if key and len(key) == KEY_SIZE else None


def from_base64(text: str) -> bytes | None:
    """Decodes either alphabet, with or without padding. Returns None if the text is not base64."""
    digits = text.strip().rstrip("=")
    with suppress(ValueError):
        return base64.b64decode(digits + "=" * (-len(digits) % 4), altchars=b"-_", validate=True)
    return None


def check_size(message: str | bytes) -> None:
    """Raises `ProtocolError` for a message over which a relay would end the connection."""
    size = len(message.encode() if isinstance(message, str) and not message.isascii() else message)
    if size > MAX_MESSAGE_SIZE:
        raise ProtocolError(f"is {size:,} bytes, and a relay carries at most {MAX_MESSAGE_SIZE:,}")


def _handshake_frame(frame: str | bytes, kind: str) -> dict[str, Any]:
    """Returns the members of a plaintext frame of this kind. For any other frame, there are none."""
    with suppress(ValueError, RecursionError):
        if isinstance(members := json.loads(frame), dict) and members.get("type") == kind:
            return members
    return {}


def _announces_binary(members: dict[str, Any]) -> bool:
    capabilities = members.get("capabilities")
    return isinstance(capabilities, dict) and capabilities.get("binaryCiphertext") is True


def _compact(members: dict[str, Any]) -> str:
    return json.dumps(members, separators=(",", ":"))


def _tampered(fault: str) -> TamperedFrame:
    return TamperedFrame(f"a frame from the relay {fault}, so it was forged or changed on the way")
