"""C3.2: each capability in the schemas is a client default or a host resource, and not both."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from paseo_protocol.compat.findings import Finding, violation
from paseo_protocol.files import InputError, did_you_mean
from paseo_protocol.schema.protocol import Protocol

LISTS = ("DEFAULT_CAPABILITIES", "HOST_RESOURCES")


class Decision(NamedTuple):
    capability: str
    line: int


def read_decisions(source: str, file: str) -> list[Decision]:
    """The names in the client's two lists. The file is read, not run."""
    try:
        module = ast.parse(source, file)
    except (SyntaxError, ValueError) as error:
        raise InputError(
            f"{file}:{getattr(error, 'lineno', None) or 1}: not Python: {error.args[0]}"
        ) from None
    values = {}
    for statement in module.body:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                values[name] = value
    if LISTS[0] not in values:
        raise InputError(f"{file}: defines no {LISTS[0]}")
    return [
        Decision(node.value, node.lineno)
        for name in LISTS
        for node in (ast.walk(values[name]) if name in values else ())
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    ]


def audit_capabilities(protocol: Protocol, decisions: list[Decision], file: str) -> Iterator[Finding]:
    decided = set()
    for name, line in decisions:
        if name not in protocol.capabilities:
            hint = did_you_mean(name, protocol.capabilities) or "."
            summary = f"The client lists {name!r}, which is no capability in the schemas{hint}"
            yield violation(
                "capability-unknown", summary, "Declare it in the schemas, or remove it.", file, line
            )
        elif name in decided:
            summary = f"The client lists {name!r} twice."
            yield violation("capability-twice", summary, "Keep it in one list, once.", file, line)
        decided.add(name)
    for name, schema in protocol.capabilities.items():
        if name not in decided:
            yield violation(
                "capability-undecided",
                f"The capability {name!r} has no client default and is no host resource (C3.2).",
                f"Implement it and add it to {LISTS[0]} in {file}, or add it to {LISTS[1]} there.",
                schema.place.file,
                schema.place.line,
            )
