"""Keeps the result of each step of the build in a folder that is named after the step's inputs.

A step works in a draft folder, which is renamed when it is complete. So a folder that has its final name is
whole, a build that is interrupted spoils nothing, and builds that run at once need no lock.
"""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

from paseo_protocol.cache import digest

UNUSED_SECONDS = 3600
"""A result that has been used within this time is never deleted, since another run may be reading it."""

_KEPT_PER_STEP = 2
_CONTENTS = ".contents"
_NOT_SOURCES = {"__pycache__", "node_modules", "generated", "dist"}


class Step(NamedTuple):
    """One step of the build."""

    name: str
    inputs: object
    """JSON that covers everything which the result depends on."""
    make: Callable[[Path], None]
    """Fills an empty folder with the result."""

    @property
    def key(self) -> str:
        """A digest of the step's name and inputs, which names the folder of its result."""
        return digest(self.name, self.inputs)[:32]

    def result_in(self, cache: Path) -> Path:
        """Returns the folder that holds the result, and makes it first if the cache lacks it."""
        result = cache / f"{self.name}-{self.key}"
        if not _is_whole(result):
            cache.mkdir(0o700, parents=True, exist_ok=True)
            draft = Path(mkdtemp(prefix=f"{result.name}.", dir=cache))
            try:
                self.make(draft)
                (draft / _CONTENTS).write_text(_contents(draft))
                _put_in_place(draft, result)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
            self._evict(cache)
        mark_used(result)
        return result

    def _evict(self, cache: Path) -> None:
        """Deletes this step's old results, and the drafts of runs that were killed."""
        with suppress(OSError):  # Another run may be evicting too.
            own = re.compile(rf"{self.name}-[0-9a-f]{{32}}(\.\w+)?")
            found = sorted(
                (path.stat().st_mtime, path) for path in cache.iterdir() if own.fullmatch(path.name)
            )
            newest = [path for _, path in found if not path.suffix][-_KEPT_PER_STEP:]
            for used, path in found:
                if path not in newest and time.time() - used > UNUSED_SECONDS:
                    shutil.rmtree(path)


def mark_used(result: Path) -> None:
    """Keeps a result from being deleted for the next `UNUSED_SECONDS`."""
    with suppress(OSError):  # A cache that is read-only still serves.
        os.utime(result)


def files_of(result: Path) -> list[Path]:
    """Lists the files that a step made."""
    return sorted(path for path in result.rglob("*") if path.is_file() and path.name != _CONTENTS)


def source_files(top: Path) -> Iterator[Path]:
    """Yields the files in and below a folder, in a fixed order, without hidden, installed or built ones."""
    for path in sorted(top.iterdir()):
        if path.name not in _NOT_SOURCES and not path.name.startswith("."):
            yield from source_files(path) if path.is_dir() else [path]


def digests(top: Path, files: list[Path]) -> dict[str, str]:
    """Maps the path of each file below `top` to a digest of its content."""
    return {file.relative_to(top).as_posix(): hashlib.sha256(file.read_bytes()).hexdigest() for file in files}


def _contents(folder: Path) -> str:
    return digest([(file.relative_to(folder).as_posix(), file.stat().st_size) for file in files_of(folder)])


def _is_whole(result: Path) -> bool:
    """True if a result exists and has all its files, of which a cache cleaner may have deleted some."""
    try:
        return (result / _CONTENTS).read_bytes() == _contents(result).encode()
    except OSError:
        return False


def _put_in_place(draft: Path, result: Path) -> None:
    if result.exists() and not _is_whole(result):
        shutil.rmtree(result, ignore_errors=True)
    try:
        draft.rename(result)
    except OSError:
        if not _is_whole(result):  # Otherwise another run has finished the same step first.
            raise
