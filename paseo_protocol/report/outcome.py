"""The results of a command and of its steps, ready for any renderer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from paseo_protocol.report.direction import Direction
from paseo_protocol.report.findings import Finding, Severity

FAILING = frozenset(Severity) - {Severity.NOTE}


class Outcome(NamedTuple):
    """What one step of a check found, a line about what it looked at, and whether it ran at all."""

    findings: list[Finding]
    detail: str
    ran: bool = True


def not_set(setting: str) -> Outcome:
    """Returns the outcome of a step that is skipped because the settings lack this key."""
    return Outcome([], f"no `{setting}` in the settings", ran=False)


@dataclass(frozen=True)
class Step:
    """One line in a report's list of steps."""

    name: str
    status: Literal["passed", "failed", "skipped"]
    detail: str

    @classmethod
    def of(cls, name: str, findings: Sequence[Finding], detail: str) -> Step:
        """Returns a step that has failed if any of the findings is more than a note, and passed otherwise."""
        return cls(name, "failed" if any(f.severity in FAILING for f in findings) else "passed", detail)


class Coverage(NamedTuple):
    """How much of the new side a comparison covered, and what it was compared with."""

    messages: int
    definitions: int
    unreached: int
    """How many further definitions no root leads to."""
    against: str
    other_files: Sequence[str] = ()
    """The files among the schemas that were taken for something else."""
    limits: Sequence[str] = ()
    """A sentence for each thing that is not compared in full, such as an API document's operations."""


@dataclass(frozen=True, kw_only=True)
class Report:
    """Everything that one command has to report."""

    findings: Sequence[Finding]
    steps: Sequence[Step] = ()
    failing: frozenset[Severity] = FAILING
    """The severities that make the command exit with 1."""
    compared: Sequence[str] = ()
    """The old sides that the schemas were compared with, oldest first."""
    direction: Direction = Direction.BOTH
    coverage: Coverage | None = None
    inherited: Sequence[Finding] = ()
    """What the base already had against the releases, and the change leaves as it is. These do not fail."""
    more_json: Mapping[str, Any] = field(default_factory=dict)
    """Further top-level keys of the JSON output."""

    @property
    def failed(self) -> bool:
        """True if the command should exit with 1."""
        return any(finding.severity in self.failing for finding in self.findings)

    @property
    def ranked(self) -> list[Finding]:
        """The findings, gravest first, and within one severity in the order found."""
        return sorted(self.findings, key=lambda finding: finding.severity.rank)
