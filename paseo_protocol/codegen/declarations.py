"""What a generated module declares: classes and type aliases."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

Plain: TypeAlias = Any
"""A JSON Schema of structure alone: types, `enum`, `anyOf`, `items`, map values and references by name."""


def reference(name: str) -> Plain:
    """A declaration, or a name that every generated module imports."""
    return {"$ref": name}


def references(plain: Plain) -> Iterator[str]:
    if "$ref" in plain:
        yield plain["$ref"]
    members = [plain[key] for key in ("items", "additionalProperties") if key in plain]
    for member in (*members, *plain.get("anyOf", ()), *plain.get("properties", {}).values()):
        yield from references(member)


class Attribute(NamedTuple):
    """What the template writes around a field's type. All of it is Python source."""

    markers: list[str]
    default: str = ""
    docstring: str = ""
    of_class: bool = False


class LazyUnion(NamedTuple):
    key: str
    table: str


@dataclass(eq=False)
class Declaration:
    name: str
    source: str
    """The name of its schema's file."""
    module: str
    docstring: str = ""
    plain: Plain = None
    synonyms: list[str] = field(default_factory=list)
    """Definitions that only refer to this one."""

    # Of a class:
    attributes: dict[str, Attribute] = field(default_factory=dict)
    closed: bool = False
    reply: Declaration | None = None

    # Of an alias:
    markers: list[str] = field(default_factory=list)
    on_demand: LazyUnion | None = None

    @property
    def is_class(self) -> bool:
        return "properties" in self.plain
