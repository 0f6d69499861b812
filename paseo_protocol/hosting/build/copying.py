"""Copies the built app to a user's folder. It replaces or deletes only files that it wrote there itself."""

from __future__ import annotations

import json
import shutil
from contextlib import suppress
from pathlib import Path

from paseo_protocol.files import InputError, write_text
from paseo_protocol.hosting.build.steps import files_of

LISTING = ".rambla-files.json"
_FORMAT = 1


def check_destination(folder: Path) -> set[str]:
    """Returns the files that an earlier copy wrote. Raises `InputError` for any other full folder."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: not a folder")
    with suppress(FileNotFoundError, ValueError):
        match json.loads((folder / LISTING).read_bytes()):
            case {"format": 1, "files": [*names]}:
                return set(map(str, names))
    if folder.exists() and any(not entry.name.startswith(".") for entry in folder.iterdir()):
        raise InputError(f"{folder}: holds files that are not an earlier build; name a new or empty folder")
    return set()


def copy_app(built: Path, folder: Path) -> None:
    """Copies the app into a folder that is new, empty or an earlier copy. A host may be serving it."""
    earlier = check_destination(folder)
    names = [file.relative_to(built).as_posix() for file in files_of(built)]
    for name in names:
        if name not in earlier and (folder / name).exists():
            raise InputError(f"{folder / name}: not from an earlier build, and in the way; move it")
    # A copy that is interrupted must still know all its files.
    _write_listing(folder, earlier.union(names))
    # Whatever names other files comes after them, so that a visitor never gets half of a build.
    for name in sorted(names, key=lambda name: (name.startswith("service-worker"), name == "index.html")):
        _replace(folder / name, built / name)
    # The listing may have been edited, so it only picks among the files that are really in the folder.
    outdated = earlier.difference(names)
    for file in [*folder.iterdir(), *(folder / "assets").glob("*")]:
        if file.relative_to(folder).as_posix() in outdated:
            file.unlink()
    _write_listing(folder, set(names))


def _write_listing(folder: Path, names: set[str]) -> None:
    write_text(folder / LISTING, json.dumps({"format": _FORMAT, "files": sorted(names)}, indent=1))


def _replace(target: Path, source: Path) -> None:
    target.parent.mkdir(exist_ok=True)
    draft = target.with_name(f".{target.name}.part")
    try:
        shutil.copyfile(source, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
