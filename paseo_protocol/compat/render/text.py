"""For a terminal or a log."""

from __future__ import annotations

from paseo_protocol.compat.render.wording import SCOPE, details, location, printable
from paseo_protocol.compat.report import Report

_MARKS = {"passed": "ok", "failed": "FAILED", "skipped": "skipped"}


def render(report: Report) -> str:
    blocks = []
    for finding in report.ranked:
        where = location(finding)
        lines = [printable(f"{where + ': ' if where else ''}{finding.severity} [{finding.rule}]")]
        lines.append(f"  {printable(finding.summary)}")
        lines += [f"  {label + ':':<9}{line}" for label, line in details(finding, report).items()]
        blocks.append(lines)
    width = max((len(step.name) for step in report.steps), default=0)
    blocks.append([printable(f"{_MARKS[s.status]:<8}{s.name:<{width}}  {s.detail}") for s in report.steps])
    verdict = f"{'Failed' if report.failed else 'Passed'}: {report.tally}."
    blocks.append([verdict, SCOPE] if report.compared else [verdict])
    return "\n\n".join("\n".join(lines) for lines in blocks if lines)
