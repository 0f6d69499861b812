"""Drafts waivers for the breaks that a release shipped, and lists what is left for a person to do."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

from paseo_protocol.compat import waivers
from paseo_protocol.compat.lint import lint_schemas
from paseo_protocol.compat.purity import purity_findings
from paseo_protocol.compat.sides import Side
from paseo_protocol.files import read_text
from paseo_protocol.project.adoption.proposals import proposal_for
from paseo_protocol.project.adoption.writing import Additions
from paseo_protocol.project.comparisons import standing_findings
from paseo_protocol.project.policy import policy_of
from paseo_protocol.report.findings import Finding, Severity
from paseo_protocol.report.outcome import FAILING
from paseo_protocol.report.severities import apply_severities
from paseo_protocol.report.wording import location
from paseo_protocol.schema.annotations import Sender
from paseo_protocol.schema.history.releases import Releases
from paseo_protocol.schema.loading.documents import Place
from paseo_protocol.schema.model.protocol import Message
from paseo_protocol.schema.model.schema import Schema
from paseo_protocol.settings import Settings
from paseo_protocol.versions import Version


@dataclass
class Review:
    """Judges the adopted schemas as `check` will, before they are written."""

    settings: Settings
    before: Releases
    after: Releases
    version: Version
    additions: Additions
    today: date

    @cached_property
    def saved_waivers(self) -> str:
        """The text of the file of waivers, or nothing if there is no such file yet."""
        file = self.settings.waivers
        return read_text(file, waivers.SIZE_LIMIT) if file and file.exists() else ""

    @cached_property
    def findings(self) -> list[Finding]:
        """What fails against the supported releases, with the waivers that the project has."""
        floor, policy = self.settings.floor, replace(policy_of(self.settings), purity=False)
        released = [Side(str(v), self.after, v) for v in self.after.versions if floor is None or v >= floor]
        found = standing_findings(Side("the working tree", self.after), policy, released) if released else []
        listed = waivers.parse_waivers(self.saved_waivers, str(self.settings.waivers))
        found = waivers.apply_waivers(
            apply_severities(found, self.settings.severity), listed, self.today, policy.direction
        )
        return [finding for finding in found if finding.severity in FAILING]

    @cached_property
    def shipped_breaks(self) -> list[tuple[Finding, Version]]:
        """Each break that only older releases have, with the release that shipped it."""
        breaks = []
        for finding in self.findings:
            if finding.found_severity in (Severity.BREAK, Severity.UNPROVEN) and finding.releases:
                last = max(map(Version.parse, finding.releases))
                shipped = next((version for version in self.after.versions if version > last), None)
                is_addressed = finding.message or finding.path is not None
                if shipped and shipped >= self.version and is_addressed:
                    breaks.append((finding, shipped))
        return breaks

    def waivers_text(self) -> str | None:
        """Returns the text of the file of waivers with the drafts added, or None if there are none."""
        tables = list(dict.fromkeys(_waiver(*entry) for entry in self.shipped_breaks))
        if not tables:
            return None
        saved = self.saved_waivers or f"format = {waivers.FORMAT}\n"
        added = ("" if saved.endswith("\n") else "\n") + "".join(f"\n{table}" for table in tables)
        text = saved + (added.replace("\n", "\r\n") if "\r\n" in saved else added)
        waivers.parse_waivers(text, str(self.settings.waivers or "the drafted waivers"))
        return text

    def tasks(self) -> dict[str, list[str]]:
        """Returns what a person must still do, under a heading for each kind."""
        drafted = {id(finding) for finding, _ in self.shipped_breaks}
        others = [finding for finding in self.findings if id(finding) not in drafted]
        ungated = [finding for finding in others if finding.found_severity is Severity.NEEDS_GATE]
        reader = self.after.reader
        faults = [
            *lint_schemas(reader, self.settings.foreign_keywords),
            *purity_findings(reader.bundle.fragments()),
        ]
        faults = [
            fault for fault in apply_severities(faults, self.settings.severity) if fault.severity in FAILING
        ]
        if self.settings.waivers:
            breaks = f"Confirm each waiver drafted in {self.settings.waivers.as_posix()}, or gate it instead"
        else:
            breaks = "Gate these breaks, or set `waivers` in the settings and waive them"
        tasks = {
            "Name these types, whose names are guesses": list(self._to_name()),
            "Describe": list(self._to_describe()),
            "Decide the gate of each, or waive it": [self._with_proposal(finding) for finding in ungated],
            breaks: [self._with_proposal(finding) for finding, _ in self.shipped_breaks],
            "Decide whether the client announces each new capability": list(self._to_announce()),
            "Say with `x-reply` what answers these requests, if anything does": list(self._to_answer()),
            "Give the date of the release, if it is known": list(self._to_date()),
            "Settle": [_line(f) for f in (*faults, *others) if f.found_severity is not Severity.NEEDS_GATE],
        }
        return {heading: lines for heading, lines in tasks.items() if lines}

    def new_gates(self, sender: Sender) -> dict[str, Schema]:
        """Returns the features, for the app, or the capabilities, for the daemon, that the release adds."""
        old, new = self.before.view(self.version), self.after.at(self.version)
        had, has = (p.features if sender == "app" else p.capabilities for p in (old, new))
        return {name: schema for name, schema in has.items() if name not in had}

    def _to_name(self) -> Iterator[str]:
        for name, reason in self.additions.unnamed.items():
            if name in self.after.bundle.definitions:
                yield f"{_at(self.after.bundle.definitions[name].place)}: {name}; {reason}"

    def _to_describe(self) -> Iterator[str]:
        new = {
            name: schema
            for name, schema in self.after.reader.definitions.items()
            if name in self.additions.names
        }
        for name, schema in (new | self.new_gates("app") | self.new_gates("daemon")).items():
            if not schema.annotations.description:
                yield f"{_at(schema.place)}: {name}"

    def _to_date(self) -> Iterator[str]:
        bundle = self.after.bundle
        for index, row in enumerate(bundle.releases):
            if row.version == self.version and row.date is None and bundle.release_table:
                yield f"{_at(bundle.release_table.inside('x-releases', index))}: {row.version}"

    def _to_announce(self) -> Iterator[str]:
        if (file := self.settings.client_defaults) is not None:
            yield from (f"{file.as_posix()}: {name}" for name in self.new_gates("daemon"))

    def _to_answer(self) -> Iterator[str]:
        for message in self._new_messages:
            if message.type.lower().endswith("request") and not message.schema.annotations.reply:
                yield f"{_at(message.schema.shape.place)}: {message.type}"

    def _with_proposal(self, finding: Finding) -> str:
        if finding.sender is None or finding.writer != "new":
            return _line(finding)
        requests = [message.type for message in self._new_messages if message.sender != finding.sender]
        proposal = proposal_for(finding, list(self.new_gates(finding.sender)), requests)
        return f"{_line(finding)} Proposed by its name: {proposal}." if proposal else _line(finding)

    @cached_property
    def _new_messages(self) -> list[Message]:
        known = {(message.sender, message.type) for message in self.before.reader.messages}
        return [m for m in self.after.reader.messages if (m.sender, m.type) not in known]


def _waiver(finding: Finding, shipped: Version) -> str:
    messages = list(finding.messages) or list(filter(None, [finding.message]))
    values = {
        "rule": finding.rule,
        "message": messages[0] if len(messages) == 1 else messages or None,
        "path": finding.path,
        "before": str(shipped),
        "reason": f"Shipped in {shipped}. {finding.summary}",
    }
    lines = (f"{key} = {_toml(value)}\n" for key, value in values.items() if value is not None)
    return "[[waiver]]\n" + "".join(lines)


def _toml(value: object) -> str:
    if isinstance(value, list):
        return "[\n" + "".join(f"  {_toml(item)},\n" for item in value) + "]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _line(finding: Finding) -> str:
    where = f" ({finding.message} {finding.path})" if finding.message and finding.path else ""
    return f"{location(finding) or 'the schemas'}: [{finding.rule}] {finding.summary}{where}"


def _at(place: Place) -> str:
    return f"{place.file}:{place.line}"
