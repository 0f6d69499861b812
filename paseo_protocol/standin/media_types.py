"""Tells what kind of content a file has, in the few kinds that a daemon knows."""

from __future__ import annotations

import posixpath
from typing import Literal

from paseo_protocol.standin.disk import text_of

_IMAGES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp", ".svg": "svg+xml"}


def classify(path: str, content: bytes) -> tuple[Literal["text", "image", "binary"], str]:
    """Returns a file's kind and its media type."""
    suffix = posixpath.splitext(path)[1].lower()
    if suffix in _IMAGES:
        return "image", f"image/{_IMAGES[suffix]}"
    if text_of(content) is None:
        return "binary", "application/octet-stream"
    return "text", "application/json" if suffix == ".json" else "text/plain"
