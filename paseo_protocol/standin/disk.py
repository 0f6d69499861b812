"""The stand-in's files, which exist in memory only. Paths are POSIX paths on every platform.

Inside a folder that a test has declared, only what was put there exists. Every other path that a client names
as a directory exists too, and is empty, so that a test need not declare anything.
"""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterator, Mapping
from itertools import count
from typing import NamedTuple

from paseo_protocol.standin.errors import RequestError
from paseo_protocol.standin.runner import now

PASEO_HOME = "/paseo"


class File(NamedTuple):
    """One version of a file."""

    content: bytes
    modified_at: str
    revision: str


def absolute(*parts: str) -> str:
    """Joins the parts into a normalised path. A relative one starts at the root."""
    return posixpath.normpath("/" + posixpath.join(*parts).lstrip("/"))


def upwards(path: str) -> Iterator[str]:
    """Yields a path and then each of its parents, up to the root."""
    yield (path := absolute(path))
    while path != "/":
        yield (path := posixpath.dirname(path))


def is_within(path: str, folder: str) -> bool:
    """True if the path is the folder, or lies below it."""
    return absolute(folder) in upwards(path)


def text_of(content: bytes) -> str | None:
    """Returns a file's text, or None if it is binary."""
    try:
        return None if b"\0" in content else content.decode()
    except UnicodeDecodeError:
        return None


class Disk:
    """Holds files and directories by their absolute paths."""

    def __init__(self, on_change: Callable[[str], None]) -> None:
        self.files: dict[str, File] = {}
        self.directories: dict[str, str] = {}
        """Maps each directory that is known to the time at which it was made."""
        self.declared: set[str] = set()
        self._on_change = on_change
        self._revisions = count(1)

    def is_declared(self, path: str) -> bool:
        """True if the path lies in a folder whose content a test has declared."""
        return not self.declared.isdisjoint(upwards(path))

    def is_directory(self, path: str) -> bool:
        """True if a client may work in this path."""
        path = absolute(path)
        return path in self.directories or not (path in self.files or self.is_declared(path))

    def make_directory(self, path: str) -> None:
        """Makes a directory and its parents."""
        if any(each in self.files for each in upwards(path)):
            raise RequestError(f"ENOTDIR: not a directory, mkdir '{path}'")
        for each in upwards(path):
            self.directories.setdefault(each, now())

    def file(self, path: str) -> File:
        """Returns a file, or raises `RequestError` in the words of a daemon."""
        if path in self.directories:
            raise RequestError("Requested path is not a file")
        if path not in self.files:
            raise RequestError(f"ENOENT: no such file or directory, open '{path}'")
        return self.files[path]

    def children(self, folder: str) -> list[str]:
        """Returns the sorted paths of the files and directories that are directly in a folder."""
        paths = (*self.files, *self.directories)
        return sorted(path for path in paths if posixpath.dirname(path) == folder != path)

    def tree(self, folder: str) -> dict[str, bytes]:
        """Returns the content of every file below a folder, by its relative path."""
        start = folder.rstrip("/") + "/"
        return {
            path[len(start) :]: file.content for path, file in self.files.items() if path.startswith(start)
        }

    def write(self, path: str, content: str | bytes | None) -> None:
        """Writes a file, making its parents, or deletes it if `content` is None."""
        if content is None:
            self.files.pop(path, None)
        else:
            self._store(path, content)
        self._on_change(path)

    def declare(self, folder: str, tree: Mapping[str, str | bytes]) -> None:
        """Makes a folder with these files in it."""
        self.make_directory(folder)
        self.declared.add(folder)
        for name, content in tree.items():
            self._store(absolute(folder, name), content)

    def remove_folder(self, folder: str) -> None:
        """Deletes a folder and everything in it."""
        self.files = {path: file for path, file in self.files.items() if not is_within(path, folder)}
        self.directories = {path: at for path, at in self.directories.items() if not is_within(path, folder)}
        self._on_change(folder)

    def _store(self, path: str, content: str | bytes) -> None:
        if path in self.directories:
            raise RequestError("Requested path is not a file")
        self.make_directory(posixpath.dirname(path))
        data = content.encode(errors="replace") if isinstance(content, str) else content
        self.files[path] = File(data, now(), str(next(self._revisions)))
