"""The rows of the generated lookup tables, and the imports that they put off."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from paseo_protocol.base.model import Model


class Release(NamedTuple):
    version: str
    date: str | None
    partial: bool = False


class MessageInfo(NamedTuple):
    """One message type. `since` is None if every known release has it."""

    model: str
    since: str | None = None
    until: str | None = None
    reply: str | None = None
    """The reply's type; `status:agent_created` is a second-stage payload of the message `status`."""
    follows: tuple[str, ...] = ()
    """The requests that ask for this push."""
    gates: tuple[str, ...] = ()
    """What the reader must have declared: features of a daemon, capabilities of an app."""
    field_gates: tuple[tuple[tuple[str, ...], str], ...] = ()
    """For an app's message: the keys that lead to a field, with a feature that sending it needs."""


class ModelTable(Mapping[str, "type[Model]"]):
    """Model classes by tag. Only looking one up imports its module."""

    def __init__(self, package: str, rows: Mapping[str, MessageInfo]) -> None:
        self._package = package
        self._rows = rows

    def __getitem__(self, tag: str) -> type[Model]:
        model: type[Model] = getattr(sys.modules[self._package], self._rows[tag].model)
        return model

    def __contains__(self, tag: object) -> bool:
        return tag in self._rows

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)


def import_lazily(package: str, name: str, modules: Mapping[str, str]) -> object:
    """The body of a package's `__getattr__`, given the module that defines each name."""
    if name not in modules:
        raise AttributeError(f"module {package!r} has no attribute {name!r}")
    value = getattr(import_module(f".{modules[name]}", package), name)
    setattr(sys.modules[package], name, value)
    return value
