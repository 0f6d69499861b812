"""Checks the window of supported releases: its floor, and that a change does not rewrite a release."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import date

from paseo_protocol.compat.changelog import changelog
from paseo_protocol.compat.digests import digests_of
from paseo_protocol.compat.sides import Side
from paseo_protocol.report import catalogue
from paseo_protocol.report.findings import Finding
from paseo_protocol.report.wording import spans
from paseo_protocol.schema.history.releases import Releases
from paseo_protocol.schema.model.fingerprints import Fingerprints
from paseo_protocol.schema.model.roots import Roots
from paseo_protocol.versions import Version

SUPPORTED_MONTHS = 6

_AMEND = "To correct history on purpose, run `paseo-compat release --amend`."
_FIXES = {
    "added": "Mark it `x-since: next`.",
    "removed": "Keep it, marked `x-until: next`, until `paseo-compat retire` removes it.",
    "changed": "Mark a new value or branch `x-since: next`; keep any other old shape under `x-history`.",
}


def is_old_enough(released: date, today: date) -> bool:
    """True if a release of that day has had its six months of support."""
    months = (today.year - released.year) * 12 + today.month - released.month - (today.day < released.day)
    return months >= SUPPORTED_MONTHS


def require_old_enough(floor: Version, dates: Mapping[Version, date | None], today: date) -> None:
    """Raises ValueError unless the floor is a known release that is at least six months old.

    The first release is always old enough, because there is nothing before it to support. A release without a
    date is old enough only if a later one is.
    """
    if floor not in dates:
        earlier, later = [v for v in dates if v < floor], [v for v in dates if v > floor]
        nearest = " and ".join(map(str, [*sorted(earlier)[-1:], *sorted(later)[:1]]))
        raise ValueError(f"{floor} is not among the releases; the nearest: {nearest}")

    def is_old(version: Version) -> bool:
        days = (dates[later] for later in sorted(dates) if later >= version)
        day = next(filter(None, days), None)
        return (day is not None and is_old_enough(day, today)) or version == min(dates)

    if not is_old(floor):
        age = (
            f"was released on {dates[floor]},"
            if dates[floor]
            else "has no date, so it may have been released"
        )
        advice = "" if dates[floor] else f". If you know the date of {floor}, merge that into the table first"
        raise ValueError(
            f"{floor} {age} less than six months before {today}; "
            f"the floor can be {max(filter(is_old, dates))} at most{advice}"
        )


def after_raising_floor(
    findings: Iterable[Finding], dropped: Collection[str], inherited: Iterable[Finding]
) -> Iterator[Finding]:
    """Filters the findings of a change that raises the floor, and so drops some releases.

    Such a change is still checked against the `dropped` releases, but is not blamed for the `inherited`
    findings that its base already had against them.
    """
    known: dict[Hashable, set[str]] = {}
    for finding in inherited:
        known.setdefault(_identity(finding), set()).update(finding.releases)
    for finding in findings:
        left = tuple(
            release for release in finding.releases if release not in known.get(_identity(finding), ())
        )
        if left and finding.fix and all(release in dropped for release in left):
            fix = f"{finding.fix} Or raise the floor first, in a change of its own."
            yield replace(finding, releases=left, fix=fix)
        elif left:
            yield replace(finding, releases=left)


def still_present(inherited: Iterable[Finding], findings: Iterable[Finding]) -> list[Finding]:
    """Returns the `inherited` findings that the change has not repaired."""
    present = set(map(_identity, findings))
    return [finding for finding in inherited if _identity(finding) in present]


def _identity(finding: Finding) -> Hashable:
    return finding.rule, finding.summary, finding.sender, finding.message, finding.path


def find_rewritten_releases(
    base: Releases, working: Releases, roots: Roots, prints: Fingerprints
) -> Iterator[Finding]:
    """Yields a finding for each place where `working` describes a past release differently from `base`."""
    before, now = digests_of(base, prints), digests_of(working, prints)
    known = list(map(str, before))
    table = working.bundle.release_table or working.bundle.root.place
    if removed := tuple(str(version) for version in before if version not in {*now, *working.retired}):
        summary = f"The table of releases no longer lists {spans(removed, known)}."
        yield catalogue.RELEASE_REMOVED.finding(summary, table.file, table.line, releases=removed)
    rewritten = [version for version in before if now.get(version, before[version]) != before[version]]
    if not rewritten:
        return
    names = tuple(map(str, rewritten))
    summary = f"This changes what was released as {spans(names, known)}."
    old, new = (Side(names[-1], releases, rewritten[-1]) for releases in (base, working))
    entries = changelog(old, new, roots, prints)
    for entry in entries:
        yield replace(
            catalogue.PAST_REWRITTEN.relabel(entry),
            summary=f"{summary} {entry.rule.title()}: {entry.summary[0].lower()}{entry.summary[1:]}",
            fix=f"{_FIXES[entry.rule]} {_AMEND}",
            writer=None,
            releases=names,
        )
    if not entries:  # Only what is accepted has changed, as when an object is closed.
        fix = f"Keep the old shape under `x-history`. {_AMEND}"
        yield catalogue.PAST_REWRITTEN.finding(summary, table.file, table.line, fix=fix, releases=names)
