"""Stores enough of a timeline to draw it before connecting (T12). This is the package's only I/O."""

from __future__ import annotations

from pathlib import Path

from paseo_protocol.files import InputError, read_text, write_text
from paseo_protocol.timeline.cache_text import SIZE_LIMIT, Cached, read_host, with_host

__all__ = ["Cached", "ReplicaCache"]


class ReplicaCache:
    """Keeps a `Cached` for each host in one JSON file at `path`."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def load(self, host: str) -> Cached | None:
        """Returns what was saved for a host, or None if there is nothing or the file is damaged."""
        return read_host(self._text(), host)

    def save(self, host: str, cached: Cached) -> None:
        """Replaces what is stored for a host, and drops the oldest hosts if the file grows too large.

        A host that is too large by itself is left out, and costs the others nothing.

        Raises OSError if the file cannot be written. The file is then unchanged.
        """
        try:
            write_text(self.path, with_host(self._text(), host, cached), private=True)
        except InputError as error:
            raise OSError(str(error)) from None

    def _text(self) -> str:
        try:
            return read_text(self.path, SIZE_LIMIT)
        except InputError:
            return ""
