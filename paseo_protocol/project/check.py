"""Runs the steps of `paseo-compat check`. Each step returns its findings and a line on what it looked at."""

from __future__ import annotations

import sys
from concurrent.futures import ProcessPoolExecutor
from datetime import date

from paseo_protocol.compat.capabilities import (
    audit_capabilities,
    audit_downgrades,
    declared_by_all,
    read_decisions,
    read_downgrades,
)
from paseo_protocol.compat.gating.audit import audit_settings
from paseo_protocol.compat.lint import lint_gates, lint_schemas
from paseo_protocol.compat.purity import purity_findings
from paseo_protocol.compat.sides import Side
from paseo_protocol.files import InputError, read_text
from paseo_protocol.progress import show_progress
from paseo_protocol.project.base import base_commit
from paseo_protocol.project.gate import Gate
from paseo_protocol.project.policy import must_be_pure, policy_of
from paseo_protocol.project.replay import check_fixtures
from paseo_protocol.project.schemas import ProjectSchemas
from paseo_protocol.project.tag_changes import introduced_by_change
from paseo_protocol.project.tag_files import SIZE_LIMIT, read_sources
from paseo_protocol.report import catalogue
from paseo_protocol.report.outcome import Outcome, Report, Step, not_set
from paseo_protocol.report.severities import apply_severities
from paseo_protocol.report.wording import counted
from paseo_protocol.schema.history.releases import Releases
from paseo_protocol.settings import Settings
from paseo_protocol.sources.git import Commit
from paseo_protocol.tags.rules import check_tags
from paseo_protocol.tags.wire_names import wire_names
from paseo_protocol.tags.wire_reads import WireNames


def check_project(settings: Settings, against: str | None, today: date) -> Report:
    """Runs every step that the settings call for, on the change since `against` or else since HEAD."""
    project = ProjectSchemas(settings)
    source = project.source
    if not (source or settings.sources):
        raise InputError(
            f"{settings.file}: there is nothing to check; set `schemas`, `[zod]`, `[pydantic]` or `sources`"
        )
    commit = base_commit(settings, against)
    releases = project.now()
    if releases and releases.versions and settings.releases:
        raise InputError(f"{settings.file}: releases: the schemas have a table of releases; leave this out")
    gate = Gate(project, releases, commit, today) if releases else None
    compared = gate.compared_labels if gate else []
    complete_tags = source is None or source.expects_complete_tags
    names = wire_names(releases.reader) if releases and settings.sources and complete_tags else None
    tags_since = commit if against or not complete_tags else None
    # Generating code and scanning tags take as long as all the other steps, so a second process does them.
    with ProcessPoolExecutor(
        1, initializer=sys.setrecursionlimit, initargs=(sys.getrecursionlimit(),)
    ) as pool:
        generation = pool.submit(_check_generated_code, settings)
        scan = pool.submit(_check_tags, settings, names, tags_since, require_date=complete_tags)
        schemas = _check_schemas(settings, gate, lint=source is not None and source.needs_lint)
        later = {
            "compatibility": gate.check_compatibility() if gate else not_set("schemas"),
            "history": gate.check_history() if gate else not_set("schemas"),
            "replay": check_fixtures(settings.golden, "golden", releases),
            "regressions": check_fixtures(settings.regressions, "regressions", releases),
            "capabilities": _check_capabilities(settings, releases),
        }
        show_progress("Checking COMPAT tags and generated code")
        later["tags"] = scan.result()
        generated = generation.result()
    outcomes = {"schemas": schemas, "generated code": generated, **later}
    if generated.findings:
        # Stale models fail the round trip of many frames, and that one cause is already reported.
        outcomes = {
            name: outcome._replace(
                findings=[f for f in outcome.findings if f.rule != catalogue.ROUND_TRIP.id]
            )
            for name, outcome in outcomes.items()
        }
    outcomes = {
        name: outcome._replace(findings=apply_severities(outcome.findings, settings.severity))
        for name, outcome in outcomes.items()
    }
    senders = policy_of(settings).roots.senders
    return Report(
        findings=[finding for outcome in outcomes.values() for finding in outcome.findings],
        steps=[
            Step.of(name, findings, detail) if ran else Step(name, "skipped", detail)
            for name, (findings, detail, ran) in outcomes.items()
        ],
        compared=compared,
        direction=settings.direction,
        more_json={"sender": senders[0]} if len(senders) == 1 else {},
        coverage=gate.coverage if gate else None,
        inherited=gate.inherited if gate else (),
    )


def _check_schemas(settings: Settings, gate: Gate | None, *, lint: bool) -> Outcome:
    """Looks for mistakes in the working schemas themselves, without comparing them with anything."""
    if gate is None:
        return not_set("schemas")
    releases, protocol = gate.working, gate.working.reader
    findings = list(lint_schemas(protocol, settings.foreign_keywords) if lint else lint_gates(protocol))
    findings += audit_settings(Side("the working tree", releases), policy_of(settings), gate.old_sides)
    if must_be_pure(releases):
        findings += purity_findings(protocol.bundle.fragments())
    # Without frames, both sides have the same root, and so the same messages.
    messages = [message for message in protocol.messages if protocol.has_frames or message.sender == "app"]
    counts = [counted(len(messages), "message"), counted(len(protocol.definitions), "definition")]
    if releases.versions:
        counts.append(counted(len(releases.versions), "release"))
    return Outcome(findings, ", ".join(counts))


def _check_generated_code(settings: Settings) -> Outcome:
    """Checks that the generated models are what the schemas compile to."""
    if settings.schemas is None or settings.generated is None:
        return not_set("generated")
    from paseo_protocol.codegen import stale_files

    try:
        stale = stale_files(settings.schemas, settings.generated)
    except InputError as error:
        summary = f"The schemas cannot be compiled: {error}"
        return Outcome([catalogue.GENERATION_FAILED.finding(summary)], "not compiled")
    summary = "This generated file is stale: it is not what the schemas compile to."
    findings = [catalogue.GENERATED_STALE.finding(summary, file.as_posix()) for file in stale]
    return Outcome(findings, f"{settings.generated.as_posix()} is {'stale' if stale else 'current'}")


def _check_capabilities(settings: Settings, releases: Releases | None) -> Outcome:
    """Checks that each capability has a default in the client, and a downgrade for clients that lack it."""
    if settings.client_defaults is None or releases is None:
        return not_set("client-defaults" if releases else "schemas")
    file = settings.client_defaults.as_posix()
    source = read_text(settings.client_defaults, SIZE_LIMIT)
    decisions = read_decisions(source, file)
    findings = list(audit_capabilities(releases.reader, decisions, file))
    if settings.downgrades is not None:
        defaults = read_decisions(source, file, ["DEFAULT_CAPABILITIES"])
        universal = declared_by_all(releases.reader, defaults, settings.floor)
        file = settings.downgrades.as_posix()
        marks = read_downgrades(read_text(settings.downgrades, SIZE_LIMIT), file)
        findings += audit_downgrades(releases.reader, marks, file, universal)
    return Outcome(findings, f"{len(releases.reader.capabilities)} in the schemas, {len(decisions)} decided")


def _check_tags(
    settings: Settings, names: WireNames | None, base: Commit | None, *, require_date: bool
) -> Outcome:
    """Checks the COMPAT tags. With a base commit, only what the change adds or edits can fail."""
    if not settings.sources:
        return not_set("sources")
    reading = read_sources(settings.sources, settings, names)
    findings = (
        introduced_by_change(reading, base, names, require_date=require_date)
        if base
        else check_tags(reading, require_date=require_date)
    )
    detail = f"{counted(len(reading.tags), 'COMPAT tag')}; `paseo-compat scan` lists them by due date"
    return Outcome(findings, detail)
