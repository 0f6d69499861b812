"""Runs `paseo-compat adopt`: edits a draft, proves it, and only then writes the files."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date
from pathlib import Path

from paseo_protocol.compat.digests import digest, digests_of, digests_text
from paseo_protocol.compat.inclusion.comparison import Comparison
from paseo_protocol.compat.sides import Side
from paseo_protocol.files import InputError
from paseo_protocol.progress import show_progress, showing_progress
from paseo_protocol.project.adoption.differences import read_differences, subtract
from paseo_protocol.project.adoption.draft import Draft, Overlay
from paseo_protocol.project.adoption.proof import view_differences
from paseo_protocol.project.adoption.review import Review
from paseo_protocol.project.adoption.rounds import merge, paired_roots
from paseo_protocol.project.adoption.timeline import Timeline
from paseo_protocol.project.policy import policy_of
from paseo_protocol.project.release import (
    project_schemas,
    regenerate,
    require_intact_past,
    require_unlisted_version,
    write_all,
)
from paseo_protocol.report.wording import counted
from paseo_protocol.schema.history.releases import Releases
from paseo_protocol.schema.loading.bundle import Bundle, Release
from paseo_protocol.schema.loading.loader import load_bundle
from paseo_protocol.schema.model.fingerprints import Fingerprints
from paseo_protocol.schema.model.protocol import Protocol
from paseo_protocol.schema.model.roots import Roots
from paseo_protocol.schema.model.shapes import Anything
from paseo_protocol.settings import Settings
from paseo_protocol.versions import NEXT, Version

_SHOWN = 10


def adopt_release(schema: Path, release: Release) -> Iterator[str]:
    """Writes the schema of a release into the project's schemas, with its history, digest and waivers.

    Yields lines for the user, and does nothing until it is iterated.
    """
    settings, schemas = project_schemas()
    version, roots, prints = release.version, policy_of(settings).roots, Fingerprints()
    before = Releases(load_bundle(schemas))
    _require_place_in_table(release, before)
    require_intact_past(settings, before, prints)
    with showing_progress():
        theirs = _input(schema, settings, before, version)
        draft = Draft(schemas)
        additions = merge(draft, theirs.reader, Timeline(before, version), roots)
        _add_row(draft, before.bundle, release)
        texts = draft.texts()
        after = Releases(load_bundle(schemas, Overlay(texts)))
        show_progress("Proving the result")
        _prove(before, after, theirs, version, roots)
        files = {Path(name): text for name, text in texts.items()}
        if settings.digests:
            digests = digests_of(before, prints) | {version: digest(after.at(version), prints)}
            files[settings.digests] = digests_text(digests)
        review = Review(settings, before, after, version, additions, date.today())
        if (waivers := review.waivers_text()) and settings.waivers:
            files[settings.waivers] = waivers
        tasks = review.tasks()
    write_all(files)
    yield from (f"wrote: {path.as_posix()}" for path in files)
    others = counted(len(before.versions), "other release")
    yield f"Adopted {version} of {release.date}. Its view equals {schema.as_posix()}; {others} unchanged."
    for heading, lines in tasks.items():
        yield from ("", f"{heading} ({len(lines)}):", *(f"  {line}" for line in lines))
    if settings.generated:
        regenerate(schemas, settings.generated)
        yield from ("", f"Regenerated {settings.generated.as_posix()}.")


def _require_place_in_table(release: Release, releases: Releases) -> None:
    listed = releases.bundle.releases
    require_unlisted_version(release.version, [row.version for row in listed])
    for row in listed:
        if row.version > release.version and row.version not in releases.versions:
            raise InputError(f"{release.version} is older than {row.version}, which has been retired")


def _input(schema: Path, settings: Settings, ours: Releases, version: Version) -> Releases:
    """Loads the release's schema, without the differences that the project has on purpose."""
    roots, view = policy_of(settings).roots, ours.view(version)
    if roots.each_definition:
        raise InputError(
            f"{settings.file}: adopt needs roots; set `app-roots` or `daemon-roots`, not `each-def`"
        )
    loaded = Releases(load_bundle(schema)).view(version).bundle
    theirs = Releases(subtract(loaded, view, read_differences(settings.differences))[0])
    for pair in paired_roots(view, theirs.reader, roots):
        for root, path in zip(pair, (settings.schemas, schema), strict=True):
            if isinstance(root.shape, Anything) and not root.shape.conditions:
                raise InputError(
                    f"{path}: has no root that says anything; define `AppFrame` and `DaemonFrame`, "
                    "or set `app-roots` and `daemon-roots`"
                )
    return theirs


def _add_row(draft: Draft, bundle: Bundle, release: Release) -> None:
    top = draft.file((bundle.release_table or bundle.root.place).document.name)
    rows = top.setdefault("x-releases", [])
    later = (n for n, row in enumerate(rows) if Version.parse(row["version"]) > release.version)
    rows.insert(next(later, len(rows)), release.to_json())


def _prove(before: Releases, after: Releases, theirs: Releases, version: Version, roots: Roots) -> None:
    """Raises `InputError` unless the edited texts say what the input does, and all else that they said."""
    prints = Fingerprints(tells_openness=True)

    def meaning(protocol: Protocol) -> list[str]:
        return [
            prints.of(root) for chosen in (protocol, roots.of(protocol)) for root in chosen.roots.values()
        ]

    both_ways = Roots(None, roots.pointers)
    faults = view_differences(Side("theirs", theirs), Side("ours", after, version), both_ways, prints)
    kept = [*before.versions, *([NEXT] if before.versions and version < before.versions[-1] else [])]
    faults += [f"the view at {v} would change" for v in kept if meaning(before.at(v)) != meaning(after.at(v))]
    comparison = Comparison()
    for reader, writer in paired_roots(after.reader, after.at(version), roots):
        if not comparison.root(writer, reader).has_no_gaps():
            faults.append(f"the schemas as they stand might not read all that {version} writes")
    if faults:
        more = [f"and {len(faults) - _SHOWN} more"] if len(faults) > _SHOWN else []
        raise InputError(
            "\n  ".join([f"cannot adopt {version}, so nothing was written:", *faults[:_SHOWN], *more])
        )
