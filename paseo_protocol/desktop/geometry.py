"""Stores the first window's place and size, and brings them back onto the screens that there are now."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from paseo_protocol.files import InputError, write_text

VERSION = 1
DEFAULT_SIZE = (1200, 800)
SMALLEST_SIZE = (480, 360)
_TITLE_BAR = 40
"""The room to leave above a window that has to move. Its bounds do not include the system's frame."""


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
    if bounds.overlap(screen) < bounds.width * bounds.height:
        screen = screen._replace(y=screen.y + _TITLE_BAR, height=screen.height - _TITLE_BAR)
    width = min(max(bounds.width, SMALLEST_SIZE[0]), screen.width)
    height = min(max(bounds.height, SMALLEST_SIZE[1]), screen.height)
    x = min(max(bounds.x, screen.x), screen.x + screen.width - width)
    y = min(max(bounds.y, screen.y), screen.y + screen.height - height)
    return Rectangle(x, y, width, height)


def load_geometry(file: Path) -> Geometry | None:
    """Returns what was saved, or None if there is no file or a later release wrote it.

    Raises `InputError` if the file is damaged.
    """
    if not file.exists() or _is_later(stored := _read(file)):
        return None
    if stored.get("version") != VERSION:
        raise InputError(f"{file}: `version` must be {VERSION}")
    numbers = []
    for name in Rectangle._fields:
        number: Any = stored.get(name)
        if type(number) not in (int, float) or number % 1 != 0:
            raise InputError(f"{file}: `{name}` must be a whole number")
        numbers.append(int(number))
    return Geometry(Rectangle(*numbers), stored.get("maximized") is True)


def save_geometry(file: Path, geometry: Geometry) -> None:
    """Replaces the file, unless a later release wrote it."""
    with suppress(InputError):
        if _is_later(_read(file)):
            return
    stored = {"version": VERSION, **geometry.bounds._asdict(), "maximized": geometry.maximized}
    write_text(file, json.dumps(stored) + "\n")


def _is_later(stored: dict[str, object]) -> bool:
    version = stored.get("version")
    return isinstance(version, int) and version > VERSION


def _read(file: Path) -> dict[str, object]:
    try:
        stored = json.loads(file.read_bytes())
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file}: not JSON: {error}") from None
    if not isinstance(stored, dict):
        raise InputError(f"{file}: not a JSON object")
    return stored
