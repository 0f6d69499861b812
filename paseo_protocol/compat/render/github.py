"""Workflow commands, which GitHub shows as annotations on the lines of a pull request."""

from __future__ import annotations

from paseo_protocol.compat.render.wording import SCOPE, details, level, printable
from paseo_protocol.compat.report import Report

_IN_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_IN_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def render(report: Report) -> str:
    lines = []
    for finding in report.ranked:
        stated = {"file": finding.file, "line": finding.line, "title": f"{finding.severity} [{finding.rule}]"}
        properties = ",".join(
            f"{k}={printable(str(v)).translate(_IN_PROPERTY)}" for k, v in stated.items() if v
        )
        body = [printable(finding.summary), *(f"{k}: {v}" for k, v in details(finding, report).items())]
        command = level(finding, report).replace("note", "notice")
        lines.append(f"::{command} {properties}::" + "\n".join(body).translate(_IN_MESSAGE))
    lines.append(f"{'Failed' if report.failed else 'Passed'}: {report.tally}.")
    return "\n".join([*lines, SCOPE] if report.compared else lines)
