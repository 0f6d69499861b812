"""Declarations to modules: one for each schema file, except that files which need each other share one."""

from __future__ import annotations

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter

from paseo_protocol.codegen.declarations import Declaration, references


def lay_out(declarations: Mapping[str, Declaration]) -> dict[str, list[Declaration]]:
    while cycle := _import_cycle(declarations):
        for declaration in declarations.values():
            if declaration.module in cycle:
                declaration.module = min(cycle)
    modules: dict[str, list[Declaration]] = {}
    for declaration in declarations.values():
        modules.setdefault(declaration.module, []).append(declaration)
    return modules


def used_by(user: Declaration, declarations: Mapping[str, Declaration]) -> list[Declaration]:
    """What it needs from other modules."""
    used = [declarations[name] for name in references(user.plain) if name in declarations]
    return [each for each in used if each.module != user.module]


def _import_cycle(declarations: Mapping[str, Declaration]) -> list[str]:
    imports: TopologicalSorter[str] = TopologicalSorter()
    for user in declarations.values():
        imports.add(user.module, *(used.module for used in used_by(user, declarations) if not used.on_demand))
    try:
        imports.prepare()
    except CycleError as error:
        return list(error.args[1])
    return []
