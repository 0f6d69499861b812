"""Makes a release, or corrects the digests of past ones, for `paseo-compat release`."""

from __future__ import annotations

from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from datetime import date
from pathlib import Path

from paseo_protocol.compat.digests import (
    SIZE_LIMIT,
    StoredDigests,
    check_digests,
    digest,
    digests_of,
    digests_text,
    first_digests,
    parse_digests,
)
from paseo_protocol.files import InputError, read_text, write_text
from paseo_protocol.report.outcome import FAILING
from paseo_protocol.report.wording import plural, spans
from paseo_protocol.schema.history.edits import released_texts, unreleased
from paseo_protocol.schema.history.releases import Releases
from paseo_protocol.schema.loading.bundle import Release
from paseo_protocol.schema.loading.loader import load_bundle
from paseo_protocol.schema.loading.trees import Disk, EditedTree
from paseo_protocol.schema.model.fingerprints import Fingerprints
from paseo_protocol.settings import Settings, find_settings
from paseo_protocol.versions import NEXT, Version

_SET_DIGESTS = 'add `digests = "compat/digests.json"` to the settings'


def make_release(version: Version, today: date) -> Iterator[str]:
    """Turns `next` into `version`, records its digest and regenerates the models.

    Yields a line for the user after each step, and does nothing until it is iterated.
    """
    settings, schemas = project_schemas()
    before, fingerprints = Releases(load_bundle(schemas)), Fingerprints()
    require_unlisted_version(version, before.versions)
    if before.versions and version < before.versions[-1]:
        raise InputError(f"{version} is not later than the last release, {before.versions[-1]}")
    require_intact_past(settings, before, fingerprints)
    drafts = released_texts(before.bundle, Release(version, today, partial=False))
    edited = EditedTree(Disk(), {document.name: text for document, text in drafts.items()})
    after = Releases(load_bundle(schemas, edited))
    texts = {Path(document.name): text for document, text in drafts.items()}
    if settings.digests:
        past = digests_of(before, fingerprints)  # The stored ones match, but may be of an earlier reading.
        texts[settings.digests] = digests_text(past | {version: digest(after.at(version), fingerprints)})
    write_all(texts)
    yield from (f"wrote: {path.as_posix()}" for path in texts)
    count = len(unreleased(before.bundle))
    yield f"Released {version} on {today}; `next` stood in {count} {plural(count, 'place')}."
    if settings.digests is None:
        yield f"No digest was recorded: {_SET_DIGESTS}, and run `paseo-compat release --amend`."
    if settings.generated:
        regenerate(schemas, settings.generated)
        yield f"Regenerated {settings.generated.as_posix()}."


def amend_digests() -> Iterator[str]:
    """Records the digests of all releases as they now stand, and yields lines that say which changed."""
    settings, schemas = project_schemas()
    file = settings.digests
    if file is None:
        raise InputError(f"nowhere to record digests: {_SET_DIGESTS}")
    recorded = read_digests(file)
    current = digests_of(Releases(load_bundle(schemas)), Fingerprints())
    if recorded == StoredDigests(current):
        yield f"{file.as_posix()} is current"
        return
    write_all({file: digests_text(current)})
    yield f"wrote: {file.as_posix()}"
    stored = recorded.releases if recorded else {}
    first = first_digests(schemas) if recorded and recorded.is_first_reading else {}
    known = sorted({*stored, *current})
    differing = [v for v in current if v in stored and stored[v] != current[v]]
    for verb, versions in {
        "Changed": [v for v in differing if stored[v] != first.get(v)],
        "Unchanged, but recorded again": [v for v in differing if stored[v] == first.get(v)],
        "Added": [v for v in current if v not in stored],
        "Removed": [v for v in known if v not in current],
    }.items():
        if versions:
            yield f"{verb}: {spans(list(map(str, versions)), list(map(str, known)))}."


def project_schemas() -> tuple[Settings, Path]:
    """Returns the project's settings and the path of its schema files, which a release edits."""
    settings = find_settings()
    if settings is None or settings.schemas is None:
        raise InputError("no schemas: set `schemas` in paseo-compat.toml, or in [tool.paseo-compat]")
    if settings.digests and settings.digests.resolve().is_relative_to(settings.schemas.resolve()):
        raise InputError(f"{settings.file}: `digests` must lie outside `schemas`, where all JSON is a schema")
    return settings, settings.schemas


def require_unlisted_version(version: Version, released: list[Version]) -> None:
    """Raises `InputError` unless `version` can be added to the table of releases."""
    if version == NEXT:
        raise InputError("`next` is what is not released yet; give the number that it is to get")
    if "+" in str(version):
        raise InputError(f"{version}: leave out the part from `+` on; builds do not differ on the wire")
    if version in released:
        raise InputError(f"{version} is already released")


def require_intact_past(settings: Settings, releases: Releases, prints: Fingerprints) -> None:
    """Raises `InputError` if the stored digests do not match. Recording new ones would hide the cause."""
    if settings.digests and (stored := read_digests(settings.digests)) is not None:
        findings = check_digests(releases, stored, settings.digests.as_posix(), prints, settings.schemas)
        if faults := [finding for finding in findings if finding.severity in FAILING]:
            raise InputError("\n".join(f"{fault.file}: {fault.summary} {fault.fix}" for fault in faults))


def read_digests(file: Path) -> StoredDigests | None:
    """Reads the stored digests of the releases. Returns None if the file does not exist."""
    return parse_digests(read_text(file, SIZE_LIMIT), file.as_posix()) if file.exists() else None


def write_all(texts: Mapping[Path, str]) -> None:
    """Writes every file, or restores those already written if one fails. A byte-order mark is kept."""
    with ExitStack() as undo:
        for path, text in texts.items():
            saved = path.read_bytes() if path.is_file() else None
            write_text(path, "\ufeff" + text if saved and saved.startswith(BOM_UTF8) else text)
            if saved is not None:
                undo.callback(write_text, path, saved.decode())
        undo.pop_all()


def regenerate(schemas: Path, output: Path) -> None:
    """Regenerates the models. They list the releases, so the next `check` would find them stale."""
    from paseo_protocol.codegen import compile_schemas, write_package

    try:
        write_package(compile_schemas(schemas), output)
    except InputError as error:
        advice = "The release is recorded; once that is fixed, run `python -m paseo_protocol.codegen`."
        raise InputError(f"cannot regenerate the models: {error}\n{advice}") from None
