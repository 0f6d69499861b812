"""Opens the schemas that a command works on: those that the user named, the project's, or Paseo's own."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from paseo_protocol.cache import Digests, user_cache
from paseo_protocol.files import InputError
from paseo_protocol.project.submodules import read_commit, read_working_tree
from paseo_protocol.report.findings import Finding
from paseo_protocol.schema.history.releases import Releases, shipped_releases
from paseo_protocol.schema.loading.bundle import Bundle
from paseo_protocol.settings import FILE_NAMES, SIZE_LIMIT, Settings, find_settings, parse_settings
from paseo_protocol.sources.configured import source_from_settings
from paseo_protocol.sources.inputs import forget_states
from paseo_protocol.sources.interface import SchemaSource, Snapshot
from paseo_protocol.sources.schema_files import FileSource
from paseo_protocol.sources.stored import StoredSnapshot
from paseo_protocol.versions import Version

if TYPE_CHECKING:
    from paseo_protocol.sources.git import Commit


class ProjectSchemas:
    """Reads a project's schemas, now or at any commit, and collects the notes about how they were read."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.source = source_from_settings(settings)
        self._noted: list[tuple[Finding, str]] = []
        forget_states()

    def now(self) -> Releases | None:
        """Returns the schemas in the working tree, or None if the settings name none."""
        if self.source is None:
            return None
        return self._record(read_working_tree(self.source, self.settings.root), "the working tree")

    def at(self, commit: Commit) -> Releases | None:
        """Returns the schemas at a commit, or None if it has none.

        The commit's own settings are tried before today's, because a change may have moved the schemas.
        """
        for source in self._sources_at(commit):
            if source and (snapshot := read_commit(source, commit)):
                return self._record(snapshot, commit.label)
        return None

    def _sources_at(self, commit: Commit) -> Iterator[SchemaSource | None]:
        then = settings_at(commit, self.settings)
        yield source_from_settings(then) if then else None
        yield self.source
        if then is None and (moved := _moved_settings(commit, self.settings)):
            yield source_from_settings(moved)

    @property
    def notes(self) -> list[Finding]:
        """The notes of all reads so far. Each is given once, after the refs that it is about."""
        refs: defaultdict[Finding, list[str]] = defaultdict(list)
        for note, ref in self._noted:
            refs[note].append(ref)
        return [
            replace(note, summary=f"{', '.join(sorted(refs[note]))}: {note.summary}")
            for note in sorted(refs, key=lambda note: note.summary)
        ]

    def _record(self, snapshot: Snapshot | StoredSnapshot, ref: str) -> Releases:
        self._noted.extend([(note, ref) for note in snapshot.notes])
        return (
            _StoredReleases(snapshot) if isinstance(snapshot, StoredSnapshot) else Releases(snapshot.bundle)
        )


class _StoredReleases(Releases):
    """Schemas that stay in the cache until something looks at more than their digests."""

    def __init__(self, snapshot: StoredSnapshot) -> None:
        self._snapshot = snapshot
        self._views = {}

    @cached_property
    def bundle(self) -> Bundle:  # type: ignore[override]
        return self._snapshot.bundle

    @cached_property
    def versions(self) -> list[Version]:  # type: ignore[override]
        return [release.version for release in self.bundle.releases if not release.retired]

    @property
    def digests(self) -> Digests:
        return self._snapshot.digests

    @property
    def is_repeatable(self) -> bool:
        # Schemas that were never loaded have run no validator that could have failed.
        return "bundle" not in vars(self) or super().is_repeatable


def open_schemas(named: Path | None) -> Releases:
    """Opens the schemas at `named`. Without a path, opens the project's schemas, or else Paseo's own."""
    source = FileSource(named) if named else _project_source()
    return shipped_releases() if source is None else Releases(read_working_tree(source, Path()).bundle)


def _project_source() -> SchemaSource | None:
    settings = find_settings()
    return source_from_settings(settings) if settings else None


def settings_at(commit: Commit, settings: Settings) -> Settings | None:
    """Returns the project's settings as they were at a commit, or None if it has no usable ones."""
    # Both file names are tried, because a change may move the settings from one file to the other.
    return next(filter(None, (_read_settings(commit, settings.root / name) for name in FILE_NAMES)), None)


def _moved_settings(commit: Commit, settings: Settings) -> Settings | None:
    """Returns the settings that a commit had in a folder where they are now gone, as after `git mv`.

    If several projects have moved, it takes the one whose folder has the same name as this project's.
    """
    gone = [file for file in commit.files() if file.name in FILE_NAMES and not file.exists()]
    found = [then for file in gone if (then := _read_settings(commit, file))]
    if len(found) > 1:
        found = [then for then in found if then.root.name == settings.root.resolve().name]
    return found[0] if len(found) == 1 else None


def _read_settings(commit: Commit, file: Path) -> Settings | None:
    # Listing a large commit's files takes longer than all else that is done with a cached release.
    key = [commit.id, str(commit.root), str(file.absolute()), str(file.parent.resolve())]
    text = user_cache().remember("settings", key, lambda: commit.text(file, SIZE_LIMIT) or "")
    with suppress(InputError):  # The change under review may be the one that repairs them.
        return parse_settings(text, file) if text else None
    return None
