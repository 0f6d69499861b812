"""Checks that the client decides on each capability (C3.2), and that each one has a downgrade (C3.4)."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from paseo_protocol.files import InputError, did_you_mean
from paseo_protocol.report import catalogue
from paseo_protocol.report.findings import Finding
from paseo_protocol.schema.annotations import Gate
from paseo_protocol.schema.history.views import marks_on
from paseo_protocol.schema.model.protocol import Protocol
from paseo_protocol.versions import Version

LISTS = ("DEFAULT_CAPABILITIES", "HOST_RESOURCES", "NOT_IMPLEMENTED")


class Decision(NamedTuple):
    """A capability's name, and the line of Python source that mentions it."""

    capability: str
    line: int


def _parse(source: str, file: str) -> ast.Module:
    try:
        return ast.parse(source, file)
    except (SyntaxError, ValueError) as error:
        raise InputError(
            f"{file}:{getattr(error, 'lineno', None) or 1}: not Python: {error.args[0]}"
        ) from None


def read_decisions(source: str, file: str, lists: Iterable[str] = LISTS) -> list[Decision]:
    """Returns the names in the client's lists of capabilities. The file is parsed, never run."""
    values = {}
    for statement in _parse(source, file).body:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                values[name] = value
    if LISTS[0] not in values:
        raise InputError(f"{file}: defines no {LISTS[0]}")
    return [
        Decision(node.value, node.lineno)
        for name in lists
        for node in (ast.walk(values[name]) if name in values else ())
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    ]


def audit_capabilities(protocol: Protocol, decisions: list[Decision], file: str) -> Iterator[Finding]:
    """Yields a finding for each name that is unknown or listed twice, and each capability left out."""
    decided = set()
    for name, line in decisions:
        if name not in protocol.capabilities:
            hint = did_you_mean(name, protocol.capabilities) or "."
            summary = f"The client lists {name!r}, which is no capability in the schemas{hint}"
            yield catalogue.CAPABILITY_UNKNOWN.finding(summary, file, line)
        elif name in decided:
            summary = f"The client lists {name!r} twice."
            yield catalogue.CAPABILITY_TWICE.finding(summary, file, line)
        decided.add(name)
    for name, schema in protocol.capabilities.items():
        if name not in decided:
            yield catalogue.CAPABILITY_UNDECIDED.finding(
                f"The capability {name!r} is in none of the client's lists (C3.2).",
                schema.place.file,
                schema.place.line,
                fix=f"Implement it and add it to {LISTS[0]} in {file}, or add it to {LISTS[1]} or "
                f"{LISTS[2]} there.",
            )


def read_downgrades(source: str, file: str) -> list[Decision]:
    """Returns the capabilities that functions in the file are marked with, as `@without("name", ...)`."""
    marks = []
    for node in ast.walk(_parse(source, file)):
        for mark in node.decorator_list if isinstance(node, ast.FunctionDef) else ():
            match mark:
                case ast.Call(ast.Name("without"), [ast.Constant(str(name)), *_]):
                    marks.append(Decision(name, mark.lineno))
    return marks


def declared_by_all(protocol: Protocol, defaults: Iterable[Decision], floor: Version | None) -> set[str]:
    """Returns the capabilities that are on by default in every supported client, and need no downgrade."""
    flags = {
        name: protocol.capabilities[name].annotations for name, _ in defaults if name in protocol.capabilities
    }
    return {
        name
        for name, flag in flags.items()
        if floor and flag.since and flag.since <= floor and not flag.until
    }


def audit_downgrades(
    protocol: Protocol, marks: list[Decision], file: str, exempt: Collection[str] = ()
) -> Iterator[Finding]:
    """Yields a finding for each unknown mark, and each capability that lacks the downgrade that it needs."""
    for name, line in marks:
        if name not in protocol.capabilities:
            hint = did_you_mean(name, protocol.capabilities) or "."
            summary = f"A downgrade is marked {name!r}, which is no capability in the schemas{hint}"
            yield catalogue.CAPABILITY_UNKNOWN.finding(summary, file, line)
    gates = (
        mark for part in protocol.bundle.fragments() for mark in marks_on(part) if isinstance(mark, Gate)
    )
    covered = {gate.name for gate in gates if gate.sender == "daemon"} | {mark.capability for mark in marks}
    for name, schema in protocol.capabilities.items():
        if name not in covered and name not in exempt:
            yield catalogue.CAPABILITY_NO_DOWNGRADE.finding(
                f"Nothing says what a client without the capability {name!r} gets (C3.4).",
                schema.place.file,
                schema.place.line,
                fix=f"Put `x-capability` on what it gates, or mark a function in {file} with `@without`.",
            )
