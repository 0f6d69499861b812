"""Lists and judges a project's COMPAT tags, for `paseo-compat scan` and `retire`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import NamedTuple

from paseo_protocol.project.tag_files import read_sources
from paseo_protocol.report.outcome import FAILING, Report
from paseo_protocol.report.severities import apply_severities
from paseo_protocol.settings import Settings, find_settings
from paseo_protocol.tags.backlog import Entry, Outlook, Status, backlog, removable_shims
from paseo_protocol.tags.rules import check_tags


class Scan(NamedTuple):
    """The result of a scan: the report, and the list of tags with the dates and floors that it assumes."""

    report: Report
    entries: list[Entry]
    outlook: Outlook


def scan_tags(paths: Sequence[Path], outlook: Outlook, *, strict: bool, report_removable: bool) -> Scan:
    """Scans `paths`, or else the project's `sources`, or else the working directory.

    A floor that `outlook` leaves out is taken from the settings. Findings fail only with `strict`. A shim
    that can be removed is a finding with `strict` or `report_removable`, and is otherwise only listed.
    """
    settings = find_settings()
    if settings:
        outlook = replace(
            outlook,
            app_floor=outlook.app_floor or settings.floor,
            daemon_floor=outlook.daemon_floor or settings.floor,
        )
    reading = read_sources(paths or (settings and settings.sources) or [Path()], settings)
    entries = backlog(reading.tags, outlook)
    findings = check_tags(reading)
    if strict or report_removable:
        findings += removable_shims(entries)
    report = Report(
        findings=apply_severities(findings, settings.severity if settings else {}),
        failing=FAILING if strict else frozenset(),
        more_json={"tags": [entry.to_json() for entry in entries]},
    )
    return Scan(report, entries, outlook)


def shims_for_floor(settings: Settings, today: date) -> list[str]:
    """Returns lines that list the shims that can go, and those that wait only for a date or a judgement."""
    reading = read_sources(settings.sources or [settings.root], settings)
    entries = backlog(
        reading.tags, Outlook(today=today, app_floor=settings.floor, daemon_floor=settings.floor)
    )
    removable = [entry.tag for entry in entries if entry.status is Status.REMOVABLE]
    lines = ["Delete these shims by hand, each with its tag:" if removable else "No shim can go yet."]
    lines += [f"  {tag.path}:{tag.line}: {tag.label}" for tag in removable]
    staying = {entry.tag.name for entry in entries if entry.status is not Status.REMOVABLE}
    going = {tag.name for tag in removable} - staying
    lines += [
        f"  {r.path}:{r.line}: a reference to COMPAT({r.name})" for r in reading.references if r.name in going
    ]
    waiting = [
        f"  {tag.path}:{tag.line}: {tag.label}, {tag.terms.condition or f'after {tag.terms.remove_after}'}"
        for tag, status, waits_for in ((entry.tag, entry.status, entry.waits_for) for entry in entries)
        if status is not Status.REMOVABLE
        and tag.terms.floors
        and set(waits_for) <= {tag.terms.condition}
        and (tag.terms.condition or tag.terms.remove_after)
    ]
    lines += ["These have reached their floor, but must wait:", *waiting] if waiting else []
    return lines + [f"Not read: {finding.file}: {finding.summary}" for finding in reading.findings]
