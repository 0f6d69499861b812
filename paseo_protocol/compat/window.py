"""The releases that are still supported, and whether a change leaves the released ones as they were."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from paseo_protocol.compat.changelog import changelog
from paseo_protocol.compat.digests import digests_of
from paseo_protocol.compat.findings import Finding, Severity
from paseo_protocol.compat.sides import Side
from paseo_protocol.schema.fingerprints import Fingerprints
from paseo_protocol.schema.releases import Releases
from paseo_protocol.schema.roots import Roots
from paseo_protocol.versions import Version

SUPPORTED_MONTHS = 6

_FIXES = {
    "added": "Mark it `x-since: next`.",
    "removed": "Keep it, marked `x-until: next`.",
    "changed": "Mark a new value or branch `x-since: next`; keep any other old shape under `x-history`.",
}


def require_old_enough(floor: Version, dates: dict[Version, date], today: date) -> None:
    """Raises ValueError. The first release is always old enough: there is nothing before it to support."""
    if floor not in dates:
        raise ValueError(f"{floor} is not among the releases")

    def is_old(version: Version) -> bool:
        day = dates[version]
        months = (today.year - day.year) * 12 + today.month - day.month - (today.day < day.day)
        return months >= SUPPORTED_MONTHS or version == min(dates)

    if not is_old(floor):
        raise ValueError(
            f"{floor} was released on {dates[floor]}, less than six months before {today}; "
            f"the floor can be {max(filter(is_old, dates))} at most"
        )


def rewrites(base: Releases, working: Releases, roots: Roots, prints: Fingerprints) -> Iterator[Finding]:
    """Each place where `working` tells the story of a release differently from `base`."""
    before, now = digests_of(base, prints), digests_of(working, prints)
    rewritten = [version for version in before if now.get(version, before[version]) != before[version]]
    if not rewritten:
        return
    old, new = (Side(str(rewritten[-1]), releases, rewritten[-1]) for releases in (base, working))
    for entry in changelog(old, new, roots, prints):
        yield replace(
            entry,
            rule="past-rewritten",
            severity=Severity.VIOLATION,
            summary=f"This rewrites release {old.label}. {entry.rule.title()}: {entry.summary}",
            fix=f"{_FIXES[entry.rule]} To correct history on purpose, run `paseo-compat release --amend`.",
            writer=None,
            releases=tuple(map(str, rewritten)),
        )
