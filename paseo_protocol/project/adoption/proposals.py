"""Proposes a gate for something new, from the names of the release's new gates and requests.

A name is no evidence of what a peer really tests, so a proposal is shown to a person and never written.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from paseo_protocol.project.adoption.naming import shared_start, words
from paseo_protocol.report import catalogue
from paseo_protocol.report.findings import Finding
from paseo_protocol.schema.values import show

_QUOTED = re.compile(r'"([^"]*)"')
_STEM_LENGTH = 6
"""Enough of a word to tell it from others, and to take `subscribe` and `subscription` for the same."""


def proposal_for(finding: Finding, gates: Sequence[str], requests: Sequence[str]) -> str | None:
    """Returns the annotation that might settle a finding. `requests` are the peer's new messages."""
    keyword, message = "x-feature" if finding.sender == "app" else "x-capability", finding.message or ""
    if finding.rule == catalogue.MESSAGE_UNGATED.id:
        if finding.sender == "daemon" and (request := _request_for(message, requests)):
            return f'"x-follows": {show(request)}'
        gate = _most_like(_stems(message), gates)
        return gate and f'"{keyword}": {show(gate)}'
    # The gate of a field or a value must name that, and not only its message.
    own = _stems(" ".join([(finding.path or "").rpartition("/")[2], *_QUOTED.findall(finding.summary)]))
    gate = _most_like(
        own | _stems(f"{message} {finding.path}"), [name for name in gates if own & _stems(name)]
    )
    if gate and finding.rule == catalogue.KEY_MISSING.id:
        return f'"gate": {show(gate)}, in its entry of x-history'
    where = ", under x-values" if finding.rule == catalogue.VALUE_UNKNOWN.id else ""
    return gate and f'"{keyword}": {show(gate)}{where}'


def _stems(name: str) -> set[str]:
    return {word[:_STEM_LENGTH] for word in words(name, fillers=("request", "response"))}


def _most_like(subject: set[str], gates: Sequence[str]) -> str | None:
    """Returns the gate that has the most of its words in the subject, if that is at least half of them."""

    def score(gate: str) -> tuple[float, int]:
        own = _stems(gate)
        return len(own & subject) / max(len(own), 1), len(own)

    best = max(gates, key=score, default=None)
    return best if best and score(best)[0] >= 0.5 else None


def _request_for(push: str, requests: Sequence[str]) -> str | None:
    """Returns the request whose name starts most like that of a push, preferring one that subscribes."""

    def score(request: str) -> tuple[int, bool]:
        return shared_start(words(push), words(request)), bool(_stems(request) & {"subscr", "open"})

    best = max(requests, key=score, default=None)
    return best if best and score(best)[0] * 2 >= len(words(push)) > 0 else None
