"""Runs `paseo-compat adopt`: edits a draft, proves it, and only then writes the files."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date
from pathlib import Path

from paseo_protocol.compat.digests import digest, digests_of, digests_text
from paseo_protocol.files import InputError
from paseo_protocol.progress import show_progress, showing_progress
from paseo_protocol.project.adoption.differences import read_differences
from paseo_protocol.project.adoption.draft import Draft, Overlay
from paseo_protocol.project.adoption.proof import faults_of_adoption, paired_roots
from paseo_protocol.project.adoption.review import Review
from paseo_protocol.project.adoption.rounds import merge
from paseo_protocol.project.adoption.subtraction import require_ours, subtract
from paseo_protocol.project.adoption.timeline import ReleaseTimeline
from paseo_protocol.project.adoption.writing import Additions
from paseo_protocol.project.all_or_nothing import write_edits
from paseo_protocol.project.policy import policy_of
from paseo_protocol.project.release import project_schemas, require_intact_past, require_unlisted_version
from paseo_protocol.report.wording import counted
from paseo_protocol.schema.history.releases import Releases
from paseo_protocol.schema.loading.bundle import Bundle, Release
from paseo_protocol.schema.loading.loader import load_bundle
from paseo_protocol.schema.model.fingerprints import Fingerprints
from paseo_protocol.schema.model.roots import Roots
from paseo_protocol.schema.model.shapes import Anything
from paseo_protocol.settings import Settings
from paseo_protocol.versions import Version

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
        theirs, subtracted = _input(schema, settings, before, version)
        texts, after, additions = _proven_edits(schemas, before, theirs, release, roots)
        files = {Path(name): text for name, text in texts.items()}
        if settings.digests:
            digests = digests_of(before, prints) | {version: digest(after.at(version), prints)}
            files[settings.digests] = digests_text(digests)
        review = Review(settings, before, after, version, additions, date.today())
        if (waivers := review.waivers_text()) and settings.waivers:
            files[settings.waivers] = waivers
        tasks = review.tasks()
    write_edits(settings, Overlay(texts), files)
    yield from (f"wrote: {path.as_posix()}" for path in files)
    others = counted(len(before.versions), "other release")
    apart = f", apart from {counted(subtracted, 'recorded difference')}" if subtracted else ""
    yield f"Adopted {version}. Its view equals {schema.as_posix()}{apart}; {others} unchanged."
    for heading, lines in tasks.items():
        yield from ("", f"{heading} ({len(lines)}):", *(f"  {line}" for line in lines))
    if settings.generated:
        yield from ("", f"Regenerated {settings.generated.as_posix()}.")


def _require_place_in_table(release: Release, releases: Releases) -> None:
    listed = releases.bundle.releases
    require_unlisted_version(release.version, [row.version for row in listed])
    for row in listed:
        if row.version > release.version and row.version not in releases.versions:
            raise InputError(f"{release.version} is older than {row.version}, which has been retired")


def _input(schema: Path, settings: Settings, ours: Releases, version: Version) -> tuple[Releases, int]:
    """Loads the release's schema without the differences that the project has on purpose, and counts them."""
    roots, view = policy_of(settings).roots, ours.view(version)
    if roots.each_definition:
        raise InputError(
            f"{settings.file}: adopt needs roots; set `app-roots` or `daemon-roots`, not `each-def`"
        )
    loaded = Releases(load_bundle(schema)).view(version).bundle
    differences = read_differences(settings.differences)
    require_ours(ours.reader, differences)
    bundle, used = subtract(loaded, view, differences)
    theirs = Releases(bundle)
    for pair in paired_roots(view, theirs.reader, roots):
        for root, path in zip(pair, (settings.schemas, schema), strict=True):
            if isinstance(root.shape, Anything) and not root.shape.conditions:
                raise InputError(
                    f"{path}: has no root that says anything; define `AppFrame` and `DaemonFrame`, "
                    "or set `app-roots` and `daemon-roots`"
                )
    return theirs, len(used)


def _proven_edits(
    schemas: Path, before: Releases, theirs: Releases, release: Release, roots: Roots
) -> tuple[dict[str, str], Releases, Additions]:
    """Returns the new texts, the schemas in them and what was defined, or raises if the proof fails."""
    version, first_faults = release.version, list[str]()
    for coarse in (False, True):
        draft = Draft(schemas)
        additions = merge(draft, theirs.reader, ReleaseTimeline(before, version), roots, coarse=coarse)
        _add_row(draft, before.bundle, release)
        texts = draft.texts()
        after = Releases(load_bundle(schemas, Overlay(texts)))
        show_progress("Proving the result")
        if not (faults := faults_of_adoption(before, after, theirs, version, roots)):
            return texts, after, additions
        first_faults = first_faults or faults
    more = [f"and {len(first_faults) - _SHOWN} more"] if len(first_faults) > _SHOWN else []
    raise InputError(
        "\n  ".join([f"cannot adopt {version}, so nothing was written:", *first_faults[:_SHOWN], *more])
    )


def _add_row(draft: Draft, bundle: Bundle, release: Release) -> None:
    top = draft.file((bundle.release_table or bundle.root.place).document.name)
    rows = top.setdefault("x-releases", [])
    later = (n for n, row in enumerate(rows) if Version.parse(row["version"]) > release.version)
    rows.insert(next(later, len(rows)), release.to_json())
