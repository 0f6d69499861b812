"""Reads and applies waivers: findings that a project has accepted, each for a stated reason."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Any

from paseo_protocol.files import InputError, did_you_mean
from paseo_protocol.report import catalogue
from paseo_protocol.report.direction import Direction
from paseo_protocol.report.findings import Finding, Severity
from paseo_protocol.settings import parse_toml
from paseo_protocol.versions import Version

FORMAT = 1
SIZE_LIMIT = 2**22


@dataclass(frozen=True, kw_only=True)
class Waiver:
    """One `[[waiver]]` table. A key that it leaves out matches any finding."""

    file: str
    line: int
    rule: str
    reason: str
    message: frozenset[str] = frozenset()
    """The message types that a finding may reach and still be waived. If empty, it may reach any."""
    path: str | None = None
    sender: str | None = None
    writer: str | None = None
    before: Version | None = None
    """If set, the waiver covers only the releases older than this one."""
    expires: date | None = None
    """The last day on which it holds."""
    older_ref: str | None = None
    """A git ref that is known to be older than `before`: the base of the change that adds that release."""

    def matches(self, finding: Finding) -> bool:
        """True if the finding fits every key of the waiver. Expiry is not considered."""
        return (
            self.rule in _rules_of(finding)
            and (not self.message or self.message.issuperset(_types_of(finding)))
            and self.path in _paths_of(finding, self.rule)
            and self.sender in (None, finding.sender)
            and self.writer in (None, finding.writer)
            and (self.before is None or any(map(self.covers, finding.releases)))
        )

    def covers(self, release: str) -> bool:
        """True if the waiver applies to this release. With `before`, the only git ref is `older_ref`."""
        if self.before is None or release == self.older_ref:
            return True
        try:
            version = Version.parse(release)
        except ValueError:
            return False
        return str(version) == release and version < self.before  # `v1.0.0` is a git tag

    def has_expired(self, today: date) -> bool:
        """True if the waiver's last day is before `today`."""
        return self.expires is not None and self.expires < today


def apply_waivers(
    findings: Sequence[Finding], waivers: Sequence[Waiver], today: date, direction: Direction = Direction.BOTH
) -> list[Finding]:
    """Returns the findings in order, with the waived ones turned into notes.

    A finding for each expired or unused waiver follows them. A waiver that may be for a direction that was
    not compared does not count as unused.
    """
    index: dict[tuple[str, str | None, str | None], list[Waiver]] = {}
    for waiver in waivers:
        for message in () if waiver.has_expired(today) else waiver.message or [None]:
            index.setdefault((waiver.rule, message, waiver.path), []).append(waiver)
    result: list[Finding] = []
    used: set[Waiver] = set()
    for finding in findings:
        keys = {
            (rule, message, path)
            for rule in _rules_of(finding)
            for message in (_types_of(finding)[0], None)
            for path in _paths_of(finding, rule)
        }
        matching = [waiver for key in keys for waiver in index.get(key, ()) if waiver.matches(finding)]
        if matching and (finding.severity is not Severity.NOTE or finding.is_lowered):
            used.update(matching)
            result += _waived(finding, sorted(matching, key=lambda waiver: (waiver.line, waiver.reason)))
        else:
            result.append(finding)
    if direction is not Direction.BOTH:
        used.update(w for w in waivers if w.writer not in direction.writers and not w.has_expired(today))
    return result + [_stale(waiver, today) for waiver in waivers if waiver not in used]


def _rules_of(finding: Finding) -> Sequence[str]:
    """Returns the rules that a waiver may name: the finding's own, and a broader one that includes it."""
    if finding.rule == catalogue.GATE_INEFFECTIVE.id and finding.writer == "new":
        return finding.rule, catalogue.MESSAGE_UNGATED.id
    return [finding.rule, catalogue.CONDITION_UNMET.id] if finding.is_conditional else [finding.rule]


def _paths_of(finding: Finding, rule: str) -> Sequence[str | None]:
    """Returns the paths that a waiver of this rule may name. A condition may be on any enclosing value."""
    if rule != catalogue.CONDITION_UNMET.id or not finding.is_conditional or finding.path is None:
        return None, finding.path
    steps = finding.path.split("/")
    return [None, *("/".join(steps[: end + 1]) for end in range(len(steps)))]


def _types_of(finding: Finding) -> Sequence[str | None]:
    return finding.messages or [finding.message]


def _waived(finding: Finding, waivers: list[Waiver]) -> Iterator[Finding]:
    """Splits a finding by release: one note for each waiver that covers some, and the rest unwaived.

    A release that several waivers cover goes to the first of them.
    """
    parts: dict[Waiver | None, list[str]] = {} if finding.releases else {waivers[0]: []}
    for release in finding.releases:
        parts.setdefault(next((each for each in waivers if each.covers(release)), None), []).append(release)
    for waiver, releases in parts.items():
        part = replace(finding, releases=tuple(releases))
        if waiver:
            part = replace(
                part, severity=Severity.NOTE, original_severity=None, waived=waiver.reason, fix=None
            )
        yield part


def _stale(waiver: Waiver, today: date) -> Finding:
    subject = f"This waiver of {waiver.rule}"
    if waiver.has_expired(today):
        summary = f"{subject} expired after {waiver.expires}."
        return catalogue.WAIVER_EXPIRED.finding(summary, waiver.file, waiver.line)
    unused = catalogue.WAIVER_UNUSED.finding(f"{subject} matches no finding.", waiver.file, waiver.line)
    # The first release left most edits to a condition unproven. A waiver for one that is now proved safe
    # must not fail the check.
    return replace(unused, severity=Severity.NOTE) if waiver.rule == catalogue.CONDITION_UNMET.id else unused


def parse_waivers(text: str, file: str) -> list[Waiver]:
    """Reads the text of a waivers file. Raises InputError, with the line, if it is malformed."""
    document = parse_toml(text, file, {"expires": _DATE_ADVICE, "before": "write the version in quotes"})
    top, *tables = _key_lines(text)
    settings = _lowered(document, top, file)
    format = settings.get("format", FORMAT)
    if type(format) is not int or format != FORMAT:
        cause = "format must be the number 1"
        if type(format) is int and FORMAT < format < 10**6:
            cause = f"format {format} is too new; upgrade paseo-protocol to read it"
        raise InputError(f"{file}:{top.of('format')}: {cause}")
    for key in sorted(settings.keys() - {"format", "waiver"}, key=top.of):
        hint = "; it belongs under [[waiver]]" if key in _READERS else did_you_mean(key, ["format", "waiver"])
        raise InputError(f"{file}:{top.of(key)}: unknown key {key!r}{hint}")
    rows = settings.get("waiver", [])
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise InputError(f"{file}:{top.of('waiver')}: start each waiver with [[waiver]], in double brackets")
    tables = tables or [_Lines(top.of("waiver"), {})] * len(rows)  # an array of inline tables has no headers
    return [_waiver(row, lines, file) for row, lines in zip(rows, tables, strict=False)]


@dataclass(frozen=True)
class _Lines:
    """The line on which a TOML table starts, and the line of each of its keys."""

    start: int
    keys: dict[str, int]

    def of(self, key: str) -> int:
        return self.keys.get(key, self.start)


# Matches a header or key at the start of a line. It also matches strings and comments, to skip over them.
_TOKEN = re.compile(
    r"""^[ \t]*+(?P<brackets>\[\[?)?[ \t]*["']?(?P<key>[\w-]+)["']?[ \t]*(?(brackets)\]|=)"""
    r"""|"{3}(?:\\.|[^\\])*?"{3,5}|'{3}.*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'|#[^\n]*""",
    re.MULTILINE | re.DOTALL,
)


def _key_lines(text: str) -> list[_Lines]:
    """Finds the lines of the top level and then of each `[[waiver]]`, since `tomllib` reports none."""
    tables = [_Lines(1, {})]
    line, position = 1, 0
    for token in _TOKEN.finditer(text):
        line, position = line + text.count("\n", position, token.start()), token.start()
        if token["key"]:
            key = token["key"].lower()
            tables[0 if token["brackets"] else -1].keys.setdefault(key, line)
            if (token["brackets"], key) == ("[[", "waiver"):
                tables.append(_Lines(line, {}))
    return tables


def _lowered(table: dict[str, Any], lines: _Lines, file: str) -> dict[str, Any]:
    lowered = {}
    for written, value in table.items():
        if (key := written.lower()) in lowered:
            raise InputError(f"{file}:{lines.of(key)}: {key} is written twice, in different letter case")
        lowered[key] = value
    return lowered


def _waiver(row: dict[str, Any], lines: _Lines, file: str) -> Waiver:
    values = {}
    for key, value in _lowered(row, lines, file).items():
        if key not in _READERS:
            raise InputError(f"{file}:{lines.of(key)}: unknown key {key!r}{did_you_mean(key, _READERS)}")
        try:
            values[key] = _READERS[key](value)
        except ValueError as error:
            raise InputError(f"{file}:{lines.of(key)}: {key}: {error}") from None
    for needed in (["rule"], ["reason"], ["message", "path"]):
        if values.keys().isdisjoint(needed):
            raise InputError(f"{file}:{lines.start}: a waiver needs a `{'` or a `'.join(needed)}`")
    return Waiver(file=file, line=lines.start, **values)


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError("must be text in quotes")
    if not value.strip():
        raise ValueError("must not be blank")
    return value.strip()


def _messages(value: Any) -> frozenset[str]:
    if value == []:
        raise ValueError("must name at least one type")
    return frozenset(map(_text, value if isinstance(value, list) else [value]))


def _pointer(value: Any) -> str:
    path = "" if value == "" else _text(value)  # the empty pointer is the whole frame
    if path[:1] not in ("", "/"):
        raise ValueError("must be a JSON Pointer as the finding shows it, such as /message/items/*/id")
    return path


def _either(first: str, second: str) -> Callable[[Any], str]:
    def read(value: Any) -> str:
        if (word := _text(value).lower()) not in (first, second):
            raise ValueError(f"must be {first!r} or {second!r}")
        return word

    return read


_DATE_ADVICE = "write the date as YYYY-MM-DD"
_DATE_ORDERS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")


def _date(value: Any) -> date:
    text = value.isoformat() if isinstance(value, date) else str(value).strip()
    with suppress(ValueError):
        return datetime.fromisoformat(text).date()
    readings = set()
    for order in _DATE_ORDERS:
        with suppress(ValueError):
            readings.add(datetime.strptime(re.sub(r"[-/.,]", " ", text), order).date())
    if len(readings) == 1:
        return readings.pop()
    cause = f"could mean {' or '.join(map(str, sorted(readings)))}" if readings else "is not a date"
    raise ValueError(f"{text!r} {cause}; {_DATE_ADVICE}")


_READERS: dict[str, Callable[[Any], Any]] = {
    "rule": lambda value: _text(value).lower(),
    "reason": lambda value: " ".join(_text(value).split()),
    "message": _messages,
    "path": _pointer,
    "sender": _either("app", "daemon"),
    "writer": _either("old", "new"),
    "before": lambda value: Version.parse(_text(value)),
    "expires": _date,
}
