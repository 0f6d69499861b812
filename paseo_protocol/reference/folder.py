"""Writes a site into a folder that may also hold other people's files.

A manifest in the folder lists each file that was written, with its digest. A file is replaced or deleted only
if it still has such a digest, so files that someone added or edited are never lost.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from paseo_protocol.files import InputError, read_text, write_text
from paseo_protocol.report.wording import counted

MANIFEST = ".paseo-reference.json"
_FORMAT = 1
_SIZE_LIMIT = 2**28
_SITE_PATH = re.compile(r"(?:[a-z-]+/)?\w[\w.~-]*", re.ASCII)


def write_site(folder: Path, site: Mapping[str, bytes]) -> None:
    """Updates the folder. If a file is in the way, raises `InputError` and changes nothing."""
    written = _read_manifest(folder / MANIFEST)
    wanted = {path: sha256(content).hexdigest() for path, content in site.items()}
    found = {path: _digest_of(folder / path) for path in wanted.keys() | written.keys()}
    ours = {path for path, digest in found.items() if digest in written.get(path, ())}
    outdated = [path for path in wanted if found[path] != wanted[path]]
    # Where letter case does not count, a page that was renamed only in case finds its old file in its place.
    stale = {path.casefold(): folder / path for path in ours - wanted.keys()}
    renamed = {
        p for p in wanted if found[p] and p.casefold() in stale and stale[p.casefold()].samefile(folder / p)
    }
    blocked = [folder / path for path in outdated if found[path] and path not in ours | renamed]
    parents = dict.fromkeys([folder, *((folder / path).parent for path in wanted)])
    blocked += [parent for parent in parents if parent.exists() and not parent.is_dir()]
    if blocked:
        others = f" (nor {counted(len(blocked) - 1, 'other file')})" if blocked[1:] else ""
        raise InputError(
            f"{blocked[0]}: `reference` did not write this{others}, or it was edited since. "
            "Nothing was changed; move it away, or choose another folder"
        )
    # Both the old and the new digests are listed first, so that an interrupted run can be repeated.
    both = {path: [found[path]] for path in ours}
    _write_manifest(folder, both | {path: [digest, *both.get(path, ())] for path, digest in wanted.items()})
    for path in ours - wanted.keys():
        (folder / path).unlink()
        with suppress(OSError):  # The folder still holds other files.
            (folder / path).parent.rmdir()
    for path in sorted({*outdated, *renamed}):
        write_text(folder / path, site[path].decode())
    _write_manifest(folder, {path: [digest] for path, digest in wanted.items()})


def _digest_of(file: Path) -> str | None:
    """Returns None if nothing is there. A link or a folder gets a text that equals no digest."""
    if file.is_symlink() or (file.exists() and not file.is_file()):
        return "not a file"
    return sha256(file.read_bytes()).hexdigest() if file.exists() else None


def _read_manifest(file: Path) -> dict[str, list[str]]:
    if not (file.exists() or file.is_symlink()):
        return {}
    with suppress(ValueError, RecursionError):
        match json.loads(read_text(file, _SIZE_LIMIT)):
            case {"format": 1, "files": dict(listed)} if all(
                _SITE_PATH.fullmatch(path) and isinstance(digests, list) for path, digests in listed.items()
            ):
                return {path: list(map(str, digests)) for path, digests in listed.items()}
    raise InputError(f"{file}: is no list of files that `reference` wrote. Choose another folder")


def _write_manifest(folder: Path, listed: Mapping[str, object]) -> None:
    text = json.dumps({"format": _FORMAT, "files": listed}, sort_keys=True)
    write_text(folder / MANIFEST, text + "\n")
