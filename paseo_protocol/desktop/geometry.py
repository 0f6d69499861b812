"""Stores the first window's place and size, and brings them back onto the screens that there are now."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from paseo_protocol.files import write_text

VERSION = 1
DEFAULT_SIZE = (1200, 800)
SMALLEST_SIZE = (480, 360)


class Rectangle(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    def overlap(self, other: Rectangle) -> int:
        """Returns the area that the two rectangles share."""
        width = min(self.x + self.width, other.x + other.width) - max(self.x, other.x)
        height = min(self.y + self.height, other.y + other.height) - max(self.y, other.y)
        return max(width, 0) * max(height, 0)


class Geometry(NamedTuple):
    bounds: Rectangle
    """Where the window is when it is not maximized."""
    maximized: bool = False


def on_screen(bounds: Rectangle, screens: Sequence[Rectangle]) -> Rectangle:
    """Moves and shrinks a window to lie wholly on the screen that has most of it, or else on the first."""
    screen = max(screens, key=bounds.overlap)
    width = min(max(bounds.width, SMALLEST_SIZE[0]), screen.width)
    height = min(max(bounds.height, SMALLEST_SIZE[1]), screen.height)
    x = min(max(bounds.x, screen.x), screen.x + screen.width - width)
    y = min(max(bounds.y, screen.y), screen.y + screen.height - height)
    return Rectangle(x, y, width, height)


def load_geometry(file: Path) -> Geometry | None:
    """Returns what was saved, or None if the file is missing, damaged or of another version."""
    stored = _read(file)
    numbers = [number for name in Rectangle._fields if type(number := stored.get(name)) is int]
    if stored.get("version") != VERSION or len(numbers) < len(Rectangle._fields):
        return None
    return Geometry(Rectangle(*numbers), stored.get("maximized") is True)


def save_geometry(file: Path, geometry: Geometry) -> None:
    """Replaces the file, unless a later release wrote it."""
    version = _read(file).get("version")
    if not (isinstance(version, int) and version > VERSION):
        stored = {"version": VERSION, **geometry.bounds._asdict(), "maximized": geometry.maximized}
        write_text(file, json.dumps(stored) + "\n")


def _read(file: Path) -> dict[str, object]:
    with suppress(OSError, ValueError, RecursionError):
        if isinstance(stored := json.loads(file.read_bytes()), dict):
            return stored
    return {}
