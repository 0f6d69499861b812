"""Ends the support of the releases below a floor, for `paseo-compat retire`.

Every edit is worked out first, and then all are written or none.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

from paseo_protocol.compat import digests, waivers
from paseo_protocol.compat.sides import Side
from paseo_protocol.compat.window import require_old_enough
from paseo_protocol.files import InputError, read_text
from paseo_protocol.project.all_or_nothing import write_edits
from paseo_protocol.project.comparisons import standing_findings
from paseo_protocol.project.floor import require_retired_below_floor
from paseo_protocol.project.obsolete import fixtures_in, obsolete_fixtures, obsolete_waivers
from paseo_protocol.project.policy import comparison_policy
from paseo_protocol.project.scan import shims_for_floor
from paseo_protocol.project.schemas import ProjectSchemas
from paseo_protocol.project.tagged_releases import open_releases, release_commits
from paseo_protocol.project.toml_edits import with_setting, without_waivers
from paseo_protocol.report.findings import Finding
from paseo_protocol.report.outcome import FAILING
from paseo_protocol.report.severities import apply_severities
from paseo_protocol.report.wording import counted, spans
from paseo_protocol.schema.history.releases import Releases
from paseo_protocol.schema.history.removals import text_without
from paseo_protocol.schema.history.retirement import retire_in_schemas
from paseo_protocol.schema.loading.documents import Document
from paseo_protocol.schema.loading.trees import Disk, Tree
from paseo_protocol.settings import SIZE_LIMIT, Settings
from paseo_protocol.versions import Version


@dataclass
class _Plan:
    """The files to write and to delete, and the lines that tell the user about them."""

    texts: dict[Path, str] = field(default_factory=dict)
    deletions: list[Path] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)


def retire_releases(settings: Settings, floor: Version, today: date) -> list[str]:
    """Raises the floor, and removes what only the releases below it need. Returns lines for the user.

    Raises `InputError`, with nothing written, if the floor cannot be raised to this release.
    """
    retirement = _Retirement(settings, floor, today)
    retirement.edit_schemas()
    retirement.forget_digests()
    retirement.remove_waivers()
    retirement.remove_fixtures()
    retirement.raise_floor()
    shims = shims_for_floor(replace(settings, floor=floor), today)
    retirement.write()
    return [*retirement.plan.lines, retirement.summary(), *shims]


class _Retirement:
    """The steps of one retirement. Each adds to the plan, and only `write` touches the disk."""

    def __init__(self, settings: Settings, floor: Version, today: date) -> None:
        self.settings, self.floor, self.today = settings, floor, today
        self.project = ProjectSchemas(settings)
        self.plan = _Plan()
        self.tree: Tree = Disk()
        before = self.project.now()
        if before is None or not (before.bundle.releases or settings.releases):
            raise InputError(
                f"{settings.file}: there are no releases to retire; "
                "make one with `paseo-compat release`, or name git tags under `releases`"
            )
        self.before = self.after = before
        if settings.floor and floor < settings.floor:
            raise InputError(f"the floor is already {settings.floor}; it cannot be lowered to {floor}")
        if before.bundle.releases:
            try:
                require_old_enough(floor, {row.version: row.date for row in before.bundle.releases}, today)
            except ValueError as error:
                raise InputError(str(error)) from None
            require_retired_below_floor(replace(settings, floor=floor), before.bundle.releases)
            self.retired = [str(version) for version in before.versions if version < floor]
        else:
            self.supported_tags = release_commits(replace(settings, floor=floor), today)
            kept = {commit.label for commit in self.supported_tags}
            self.retired_tags = [c for c in release_commits(settings, today) if c.label not in kept]
            self.retired = [commit.label for commit in self.retired_tags]

    def edit_schemas(self) -> None:
        """Removes from the schemas what only the retired releases have."""
        if self.settings.schemas and self.before.versions:
            result = retire_in_schemas(self.settings.schemas, self.tree, self.floor)
            if result.tree.texts:
                self.after, self.tree = result.releases, result.tree
            self.plan.texts |= {Path(name): text for name, text in result.tree.texts.items()}
            for place in sorted(result.removed, key=lambda place: (place.file, place.line)):
                self.plan.lines.append(f"removed: {result.removed[place]} ({place.file})")

    def forget_digests(self) -> None:
        """Removes the digests of retired releases. The others stay as they are, whether right or wrong."""
        if (file := self.settings.digests) and file.exists():
            document = Document(file.as_posix(), read_text(file, digests.SIZE_LIMIT))
            digests.parse_digests(document.text, document.name)
            listed = document.parse()["releases"]
            if rows := {("releases", written) for written in listed if Version.parse(written) < self.floor}:
                self.plan.texts[file] = text_without(document, rows)

    def remove_waivers(self) -> None:
        """Removes the waivers that only the retired releases need."""
        if (file := self.settings.waivers) is None:
            return
        text = read_text(file, waivers.SIZE_LIMIT)
        listed = waivers.parse_waivers(text, file.as_posix())
        if unwanted := obsolete_waivers(listed, self.floor, self.against_supported, self.against_retired):
            self.plan.texts[file] = without_waivers(text, file, unwanted)
        for waiver in (listed[index] for index in sorted(unwanted)):
            about = " ".join(filter(None, [", ".join(sorted(waiver.message)), waiver.path]))
            self.plan.lines.append(f"removed: the waiver of {waiver.rule} for {about}")

    def against_supported(self) -> list[Finding]:
        """Returns the failing findings against the releases that stay."""
        if not self.before.versions:
            return self.failing(self.after, open_releases(self.supported_tags, self.project))
        return self.failing(self.after, [Side(str(v), self.after, v) for v in self.after.versions])

    def against_retired(self) -> list[Finding]:
        """Returns the failing findings against the releases that are retired."""
        if not self.before.versions:
            return self.failing(self.before, open_releases(self.retired_tags, self.project))
        below = [version for version in self.before.versions if version < self.floor]
        return self.failing(self.before, [Side(str(version), self.before, version) for version in below])

    def failing(self, releases: Releases, old_sides: list[Side]) -> list[Finding]:
        """Returns the findings against `old_sides` that a waiver can be for."""
        new = Side("the working tree", releases)
        policy = comparison_policy(self.settings, self.project.source, new)
        findings = standing_findings(new, policy, old_sides) if old_sides else []
        judged = apply_severities(findings, self.settings.severity)
        return [finding for finding in judged if finding.severity in FAILING or finding.is_lowered]

    def remove_fixtures(self) -> None:
        """Deletes the fixtures of retired releases, and the setting of a folder that is left empty."""
        for setting, folder in (("golden", self.settings.golden), ("regressions", self.settings.regressions)):
            if folder is None:
                continue
            files = list(
                obsolete_fixtures(
                    folder, self.floor, self.before, self.after, are_regressions=setting == "regressions"
                )
            )
            self.plan.deletions += files
            self.plan.lines += [f"removed: the fixture {file.as_posix()}" for file in files]
            if files and files == fixtures_in(folder):  # `check` refuses a folder without fixtures.
                self.set(setting, None)
                self.plan.lines.append(
                    f"removed: the setting `{setting}`, as no fixture is left; "
                    "record a supported release, and set it again"
                )

    def raise_floor(self) -> None:
        if self.settings.floor != self.floor:
            self.set("floor", str(self.floor))

    def set(self, key: str, value: str | None) -> None:
        """Changes one key of the settings, or removes it if `value` is None."""
        file = self.settings.file
        text = self.plan.texts.get(file) or read_text(file, SIZE_LIMIT)
        self.plan.texts[file] = with_setting(text, file, key, value)

    def write(self) -> None:
        plan, output = self.plan, self.settings.generated
        regenerated = write_edits(self.settings, self.tree, plan.texts, plan.deletions)
        plan.lines += [f"wrote: {path.as_posix()}" for path in plan.texts]
        if output and regenerated:
            plan.lines.append(f"Regenerated {output.as_posix()}.")

    def summary(self) -> str:
        if not (self.plan.texts or self.plan.deletions):
            return f"The floor is already {self.floor}, and nothing is left to remove."
        retired = f"{counted(len(self.retired), 'release')}, {spans(self.retired, self.retired)}"
        return f"The floor is {self.floor}." + (f" Retired {retired}." if self.retired else "")
