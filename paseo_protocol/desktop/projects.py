"""Holds the project that a window is to open, until the window takes it (T15.3)."""

from __future__ import annotations


class PendingProjects:
    """Maps a window's id to a folder. There is no way to read one without removing it."""

    def __init__(self) -> None:
        self._folders: dict[int, str] = {}

    def set(self, window: int, folder: str) -> None:
        """Stores a window's folder in place of any earlier one. A blank path stores nothing."""
        self.delete(window)
        if folder.strip():
            self._folders[window] = folder

    def take(self, window: int) -> str | None:
        """Returns the window's folder the first time, and None from then on."""
        return self._folders.pop(window, None)

    def delete(self, window: int) -> None:
        """Forgets the folder of a window that has closed."""
        self._folders.pop(window, None)
