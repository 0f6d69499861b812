"""Compares two sides that the user names, for `paseo-compat diff` and `paseo-compat changelog`."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from paseo_protocol.compat.change import Policy
from paseo_protocol.compat.coverage import CHOOSE_ROOTS, coverage_of, uncompared_changes
from paseo_protocol.compat.gating.audit import audit_settings
from paseo_protocol.compat.lint import lint_gates
from paseo_protocol.compat.same_edits import merge_same_edits
from paseo_protocol.compat.sides import Side
from paseo_protocol.files import InputError
from paseo_protocol.project.comparisons import compare_sides
from paseo_protocol.project.policy import (
    RootOptions,
    policy_of,
    takes_gates_from_settings,
    with_root_options,
    with_severities,
)
from paseo_protocol.project.schemas import ProjectSchemas
from paseo_protocol.project.sides import open_side
from paseo_protocol.report.direction import Direction
from paseo_protocol.report.findings import Finding, Severity
from paseo_protocol.report.outcome import FAILING, Coverage, Report
from paseo_protocol.schema.history.releases import Releases
from paseo_protocol.schema.model.fingerprints import Fingerprints
from paseo_protocol.settings import Settings, find_settings


def compare(
    old: str,
    new: str,
    options: RootOptions,
    *,
    strict: bool,
    direction: Direction | None = None,
    upstream: bool = False,
) -> Report:
    """Reports whether the two sides parse each other's frames. With `strict`, a missing gate fails too."""
    settings = _settings_for(old, new)
    policy = with_root_options(policy_of(settings), options)
    policy = replace(policy, direction=direction or policy.direction)
    project = ProjectSchemas(settings) if settings else None
    old_side, new_side = opened = open_side(old, project, releases_first=upstream), open_side(new, project)
    if upstream:
        old_side, new_side = _with_upstream(old_side, new_side)
    uncompared = list(uncompared_changes(old_side, new_side, policy.roots, Fingerprints()))
    if takes_gates_from_settings(project.source if project else None, new_side):
        policy = replace(policy, infers_gates=True, plain_fixes=True)
    findings = merge_same_edits(compare_sides(old_side, new_side, policy))
    findings += [
        *lint_gates(new_side.releases.reader),
        *_settings_faults(old_side, new_side, policy, project),
    ]
    senders = policy.roots.senders
    report = Report(
        findings=[*findings, *uncompared, *(project.notes if project else ())],
        failing=FAILING if strict else FAILING - {Severity.NEEDS_GATE},
        compared=[old],
        direction=policy.direction,
        coverage=coverage_of(new_side, policy.roots, old, opened),
        more_json={"sender": senders[0]} if len(senders) == 1 else {},
    )
    return with_severities(report, settings)


def _settings_faults(old: Side, new: Side, policy: Policy, project: ProjectSchemas | None) -> list[Finding]:
    """Audits `[gates]`. The settings are today's, so a gate that came after the new side is no fault."""
    faults = list(audit_settings(new, policy, lambda: [old]))
    with suppress(InputError):  # The working tree is not under comparison, and need not even load.
        if faults and project and (working := project.now()):
            today = {(f.rule, f.line) for f in audit_settings(Side("the working tree", working), policy)}
            return [fault for fault in faults if (fault.rule, fault.line) in today]
    return faults


def list_changes(
    old: str, new: str, options: RootOptions, *, upstream: bool = False
) -> tuple[list[Finding], Coverage]:
    """Lists what was added, removed or changed on the wire between the two sides, with no verdict."""
    from paseo_protocol.compat.changelog import changelog  # `diff` need not wait for it.

    settings = _settings_for(old, new)
    roots = with_root_options(policy_of(settings), options).roots
    project = ProjectSchemas(settings) if settings else None
    old_side, new_side = opened = [open_side(named, project, releases_first=True) for named in (old, new)]
    if upstream:
        old_side, new_side = _with_upstream(old_side, new_side)
    prints = Fingerprints()
    for finding in uncompared_changes(old_side, new_side, roots, prints):
        if finding.severity in FAILING:
            raise InputError(f"{finding.summary} {CHOOSE_ROOTS}")
    return changelog(old_side, new_side, roots, prints), coverage_of(new_side, roots, old, opened)


def _with_upstream(ours: Side, upstream: Side) -> tuple[Side, Side]:
    """Returns our side as one view, and upstream's side without our recorded differences."""
    from paseo_protocol.project.adoption.differences import read_differences
    from paseo_protocol.project.adoption.subtraction import subtract

    settings = find_settings()
    if settings is None or settings.differences is None:
        raise InputError("--upstream subtracts the recorded differences, but no settings name `differences`")
    view = ours.releases.view(ours.release)
    theirs, _ = subtract(upstream.writes().bundle, view, read_differences(settings.differences))
    return Side(ours.label, Releases(view.bundle)), Side(upstream.label, Releases(theirs))


def _settings_for(*sides: str) -> Settings | None:
    """Returns the project's settings, unless both sides are files outside the project."""
    settings = find_settings()
    paths = [Path(side).resolve() for side in sides]
    if settings and all(path.exists() and not path.is_relative_to(settings.root.resolve()) for path in paths):
        return None
    return settings
