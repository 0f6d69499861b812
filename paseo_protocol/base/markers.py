"""What generated annotations say beyond Python's own types. `validators.py` gives each its meaning."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING, Literal, TypeAlias

from typing_extensions import TypeAliasType

if TYPE_CHECKING:
    from paseo_protocol.base.model import Model

JsonValue = TypeAliasType(
    "JsonValue", "dict[str, JsonValue] | list[JsonValue] | str | int | float | bool | None"
)
JsonObject: TypeAlias = dict[str, JsonValue]


class Absent(Enum):
    """The type of `ABSENT`, the value of a key that was left out where null means something else."""

    ABSENT = "absent"

    def __bool__(self) -> Literal[False]:
        return False

    def __repr__(self) -> str:
        return "ABSENT"


ABSENT = Absent.ABSENT


class UnknownValue(str):
    """A value that its enum does not list. Only tolerant decoding makes one."""

    __slots__ = ()

    def __repr__(self) -> str:
        return f"UnknownValue({super().__repr__()})"


@dataclass(frozen=True)
class Key:
    """A field's key on the wire, where that is not its name in camelCase."""

    text: str


@dataclass(frozen=True, eq=False)  # `Annotated` reuses equal markers, and 1 == True.
class Default:
    """What an absent field means. Only normalising applies it."""

    value: JsonValue


@dataclass(frozen=True)
class Tagged:
    """The key whose value chooses a union's branch."""

    key: str


@dataclass(frozen=True, eq=False)
class OnDemand:
    """A tagged union that imports a branch when it first meets its tag."""

    key: str
    branches: Mapping[str, type[Model]]


@dataclass(frozen=True)
class Rules:
    """JSON Schema's keywords of these names. Each binds only the kind of value that it is about."""

    minimum: float | None = None
    maximum: float | None = None
    exclusive_minimum: float | None = None
    exclusive_maximum: float | None = None
    multiple_of: float | None = None
    min_length: int | None = None
    max_length: int | None = None
    pattern: str | None = None
    format: str | None = None
    min_items: int | None = None
    max_items: int | None = None
    unique_items: bool = False
    min_properties: int | None = None
    max_properties: int | None = None
    keys: Rules | None = None
    """`propertyNames`."""
