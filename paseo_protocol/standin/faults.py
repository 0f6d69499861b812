"""Outgoing messages that are lost, repeated or late on purpose."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from paseo_protocol.base import Model

Match: TypeAlias = type[Model] | Callable[[Any], object]


@dataclass(eq=False)
class Fault:
    match: Match
    times: int | None
    """How many more messages it takes; None for all."""
    copies: int = 1
    delay: float = 0

    def matches(self, message: Model) -> bool:
        return isinstance(message, self.match) if isinstance(self.match, type) else bool(self.match(message))


def take_fault(faults: list[Fault], message: Model) -> Fault | None:
    """The oldest fault that matches, less one use."""
    for fault in faults:
        if fault.times != 0 and fault.matches(message):
            if fault.times is not None:
                fault.times -= 1
            return fault
    return None
