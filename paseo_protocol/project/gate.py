"""Compares the working schemas with the base of a change and with each supported release, for `check`.

The supported releases come from one of two places. Schemas with a table of releases describe their own past,
and each release is a view of them. Other projects name their releases as git refs, and each ref is read.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from pathlib import Path

from paseo_protocol.compat import digests, waivers
from paseo_protocol.compat.change import Policy
from paseo_protocol.compat.coverage import compared_files, coverage_of, uncompared_changes
from paseo_protocol.compat.same_edits import merge_same_edits
from paseo_protocol.compat.sides import Side
from paseo_protocol.compat.unannotated import without_inherited
from paseo_protocol.compat.window import after_raising_floor, find_rewritten_releases, still_present
from paseo_protocol.files import InputError, read_text
from paseo_protocol.project.base import ignored_schemas, require_first_schemas, require_whole_checkout
from paseo_protocol.project.comparisons import compare_sides, standing_findings
from paseo_protocol.project.floor import checked_floor, require_retired_below_floor
from paseo_protocol.project.policy import comparison_policy, policy_of
from paseo_protocol.project.schemas import ProjectSchemas, settings_at
from paseo_protocol.project.tagged_releases import open_releases, release_commits
from paseo_protocol.report import catalogue
from paseo_protocol.report.findings import Finding, Severity
from paseo_protocol.report.outcome import FAILING, Coverage, Outcome, not_set
from paseo_protocol.report.severities import apply_severities
from paseo_protocol.report.wording import counted, spans
from paseo_protocol.schema.history.releases import Releases
from paseo_protocol.schema.model.fingerprints import Fingerprints
from paseo_protocol.settings import Settings
from paseo_protocol.sources.git import Commit, Repository


@dataclass
class Gate:
    """Runs the `compatibility` and `history` steps of `check` for one change."""

    project: ProjectSchemas
    working: Releases
    commit: Commit | None
    today: date
    fingerprints: Fingerprints = field(default_factory=Fingerprints)
    inherited: list[Finding] = field(default_factory=list, init=False)
    """The faults that `check_compatibility` did not blame on the change, because the base has them too."""

    @property
    def settings(self) -> Settings:
        """The project's settings in the working tree."""
        return self.project.settings

    @cached_property
    def base(self) -> Side | None:
        """The schemas at the base commit, or None if there is no such commit or the change adds them."""
        source = self.project.source
        if self.commit is None or source is None:
            return None
        require_whole_checkout(self.commit, source)
        releases = self.project.at(self.commit)
        if releases is None:
            require_first_schemas(self.commit, source, self.settings)
            return None
        # If nothing changed, both sides share one object, so that each view is built only once.
        same = (releases.bundle.to_json(), releases.bundle.releases) == (
            self.working.bundle.to_json(),
            self.working.bundle.releases,
        )
        return Side(self.commit.label, self.working if same else releases)

    @cached_property
    def released(self) -> list[Side]:
        """The supported releases in the table of releases, oldest first.

        They are read from the base commit, so that a change cannot pass by editing the past. If the base has
        no table they are read from the working tree, and only the digests protect them. The same
        goes for a release that this change adds, or restores after the base retired it.
        """
        require_retired_below_floor(self.settings, self.working.bundle.releases)
        source = self.base.releases if self.base and self.base.releases.versions else self.working
        floor = checked_floor(self.settings, {r.version: r.date for r in source.bundle.releases}, self.today)
        added = [v for v in self.working.versions if v not in source.versions]
        sides = [Side(str(v), self.working, v) for v in added]
        sides += [Side(str(v), source, v) for v in source.versions]
        sides.sort(key=lambda side: side.release)
        return [side for side in sides if floor is None or side.release >= floor]

    @cached_property
    def base_as_retired(self) -> Side | None:
        """The base as `retire` would leave it, or None unless this change retires a release."""
        base, floor = self.base, self.settings.floor
        if not (base and self.commit and floor) or self.working.retired <= base.releases.retired:
            return None
        from paseo_protocol.schema.history.retirement import retire_in_schemas  # Few changes need it.

        with suppress(InputError):  # The change may be the one that lets `retire` work.
            if schemas := (settings_at(self.commit, self.settings) or self.settings).schemas:
                return Side("the working tree", retire_in_schemas(schemas, self.commit, floor).releases)
        return None

    @cached_property
    def dropped(self) -> list[Side]:
        """The releases that the base still supports, but that this change drops by raising the floor.

        A change that leaves the schemas alone, or edits them only as `retire` does, does not answer to them.
        """
        base_settings = self.commit and settings_at(self.commit, self.settings)
        floor = self.settings.floor
        if not self.base or self.base.releases is self.working or not base_settings or floor is None:
            return []
        if self._only_retires:
            return []
        source = self.base.releases
        return [Side(str(v), source, v) for v in source.versions if (base_settings.floor or v) <= v < floor]

    @cached_property
    def _only_retires(self) -> bool:
        retired = self.base_as_retired
        return retired is not None and retired.releases.bundle.to_json() == self.working.bundle.to_json()

    @cached_property
    def tagged(self) -> list[Commit]:
        """The commits of the supported releases, if the settings name them as git refs."""
        return release_commits(self.settings, self.today) if self.settings.releases else []

    @cached_property
    def tagged_sides(self) -> list[Side]:
        """The schemas at each of the `tagged` commits."""
        return open_releases(self.tagged, self.project)

    @property
    def release_labels(self) -> list[str]:
        """The names of the releases that the working schemas are compared with, oldest first."""
        return [tag.label for tag in self.tagged] or [side.label for side in (*self.dropped, *self.released)]

    @property
    def compared_labels(self) -> list[str]:
        """The names of all that the working schemas are compared with: the releases, then the base."""
        return list(dict.fromkeys([*self.release_labels, *([self.base.label] if self.base else [])]))

    @property
    def against(self) -> str:
        """All that the working schemas are compared with, as in `main and 2 releases, 1.0.0 to 1.1.0`."""
        labels = self.release_labels
        parts = [self.base.label] if self.base else []
        if labels:
            parts.append(f"{counted(len(labels), 'release')}, {spans(labels, labels)}")
        return " and ".join(parts)

    @property
    def coverage(self) -> Coverage | None:
        """How much of the working schemas is compared, or None if there is nothing to compare them with."""
        new = Side("the working tree", self.working)
        if not self.against:
            return None
        return coverage_of(new, policy_of(self.settings).roots, self.against, [*self.dropped, *self.released])

    def old_sides(self) -> Iterator[Side]:
        """Yields the base and the supported releases."""
        yield from filter(None, [self.base, *self.released])
        yield from self.tagged_sides

    def check_compatibility(self) -> Outcome:
        """Compares the working schemas with the base and the releases, then applies the waivers."""
        if not self.compared_labels:
            return self._without_comparison()
        new = Side("the working tree", self.working)
        policy = comparison_policy(self.settings, self.project.source, new)
        uncompared = list(uncompared_changes(self.base or new, new, policy.roots, self.fingerprints))
        if self.base and self.commit and self.settings.schemas:
            uncompared += ignored_schemas(self.commit, compared_files(new, policy.roots))
        findings = self._against_tags(new, policy) if self.tagged else self._against_views(new, policy)
        # This comes before the waivers, so that a raised note can be waived.
        findings = apply_severities([*findings, *uncompared], self.settings.severity)
        if (file := self.settings.waivers) is not None:
            _require(file, "waivers", "create it, even empty, or remove the setting")
            listed = waivers.parse_waivers(read_text(file, waivers.SIZE_LIMIT), file.as_posix())
            findings = waivers.apply_waivers(
                findings, list(map(self._with_base, listed)), self.today, policy.direction
            )
        if not self.working.versions:
            # Once a waived change is merged, its finding is inherited and no longer reported. The waiver is
            # then unused, which must not fail the changes that come after.
            findings = [_as_note(f) if f.rule == catalogue.WAIVER_UNUSED.id else f for f in findings]
        return Outcome([*merge_same_edits(findings), *self.project.notes], f"against {self.against}")

    def _with_base(self, waiver: waivers.Waiver) -> waivers.Waiver:
        """Lets a waiver cover the base too, if this change adds the release that shipped its break."""
        if self.base is None or waiver.before is None or waiver.before not in self.working.versions:
            return waiver
        is_later = all(version < waiver.before for version in self.base.releases.versions)
        return replace(waiver, older_ref=self.base.label) if is_later else waiver

    def _without_comparison(self) -> Outcome:
        """Passes only in a repository, where `base` has made sure that the change adds the schemas."""
        if Repository.around(self.settings.root) is None:
            summary = "The schemas were compared with nothing: there is no git repository and no release."
            finding = catalogue.NOTHING_COMPARED.finding(summary, self.settings.file.as_posix())
            return Outcome([finding], "nothing to compare with")
        cause = f"{self.commit.label} has no schemas" if self.commit else "there is no commit yet"
        return Outcome([], f"nothing to compare with: {cause}, and this change adds them", ran=False)

    def _against_views(self, new: Side, policy: Policy) -> list[Finding]:
        """Compares with the base and the releases in the table, including those that the change drops."""
        base = new if self.base is None or self._only_retires else self.base
        findings = compare_sides(base, new, policy, [*self.dropped, *self.released], self.fingerprints)
        if self.base and self.dropped:
            inherited = standing_findings(self.base, policy, self.dropped)
            self.inherited = self._failing(still_present(inherited, findings))
            if self.base_as_retired:
                # What `retire` removes breaks the releases that it drops, and that is its purpose.
                inherited += compare_sides(self.base, self.base_as_retired, policy, self.dropped)
            return list(after_raising_floor(findings, [side.label for side in self.dropped], inherited))
        return findings

    def _against_tags(self, new: Side, policy: Policy) -> list[Finding]:
        """Compares with the base and the tagged releases, and leaves out what the base already broke."""
        window = self.tagged_sides
        if self.base is None:
            return standing_findings(new, policy, window)
        inherited = standing_findings(self.base, policy, window)
        if self.base.releases is self.working:
            self.inherited = self._failing(inherited)
            return []
        findings = compare_sides(self.base, new, policy, window, self.fingerprints, inherited)
        introduced = list(without_inherited(findings, inherited, self.base.label))
        self.inherited = self._failing(finding for finding in findings if finding not in introduced)
        return introduced

    def check_history(self) -> Outcome:
        """Checks that the change leaves released versions as they were, by the digests and by the base."""
        base, file = self.base, self.settings.digests
        if file is None and not (base and base.releases.versions):
            return not_set("digests")
        findings: list[Finding] = []
        stored, schemas = None, self.settings.schemas
        if file is not None:
            command = "release --amend" if self.working.versions else "release VERSION"
            _require(file, "digests", f"restore it, or write the first one with `paseo-compat {command}`")
            stored = digests.parse_digests(read_text(file, digests.SIZE_LIMIT), file.as_posix())
            findings = digests.check_digests(
                self.working, stored, file.as_posix(), self.fingerprints, schemas
            )
        if base is not None and base.releases is not self.working:
            roots = policy_of(self.settings).roots
            rewritten = list(find_rewritten_releases(base.releases, self.working, roots, self.fingerprints))
            # Where the digests agree with the working schemas, the past was corrected on purpose.
            unamended = {finding.rule for finding in findings}
            if rewritten and stored and self._first_reading_fits_base(stored):
                unamended.add(catalogue.PAST_REWRITTEN.id)
            # A digest only says that a release changed, so findings that say where replace it.
            located = {finding.rule for finding in rewritten}
            findings = [
                *(
                    f if file is None or f.rule in unamended else catalogue.PAST_AMENDED.relabel(f)
                    for f in rewritten
                ),
                *(finding for finding in findings if finding.rule not in located),
            ]
        return Outcome(findings, counted(len(self.working.versions), "released view"))

    def _first_reading_fits_base(self, stored: digests.StoredDigests) -> bool:
        """True if the digests fit the base too. They then agree with the change only by overlooking it."""
        if not stored.is_first_reading or self.commit is None:
            return False
        then = settings_at(self.commit, self.settings) or self.settings
        first = digests.first_digests(then.schemas, self.commit)
        return bool(first) and all(stored.releases.get(v, digest) == digest for v, digest in first.items())

    def _failing(self, findings: Iterable[Finding]) -> list[Finding]:
        """Returns the findings that fail, or that would fail if `[severity]` had not lowered them."""
        judged = apply_severities(findings, self.settings.severity)
        return [finding for finding in judged if finding.severity in FAILING or finding.is_lowered]


def _require(file: Path, setting: str, advice: str) -> None:
    if not file.exists():
        raise InputError(f"{file}: `{setting}` in the settings names this file, which is missing; {advice}")


def _as_note(finding: Finding) -> Finding:
    return replace(finding, severity=Severity.NOTE)
