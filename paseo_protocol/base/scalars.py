"""Strings, numbers and constants as JSON has them, where strict pydantic has Python's.

To JSON, `1.0` is an integer, `1` is not `true`, a number `1` is not written `1.0`, and NaN does not exist.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from pydantic_core import CoreSchema, PydanticCustomError
from pydantic_core import core_schema as core

from paseo_protocol.base.markers import Rules
from paseo_protocol.base.patterns import pattern_schema
from paseo_protocol.formats import FORMATS


def string_schema(rules: Rules) -> CoreSchema:
    schema = core.str_schema(strict=True, min_length=rules.min_length, max_length=rules.max_length)
    checked: CoreSchema = schema
    if rules.pattern is not None:
        schema.update(pattern_schema(rules.pattern))
        message = f"Input should be a string that matches {rules.pattern}"
        if rules.min_length is not None or rules.max_length is not None:
            message += f", of length {rules.min_length or 0} to {rules.max_length or 'any'}"
        checked = core.custom_error_schema(schema, "pattern", custom_error_message=message)
    if rules.format in FORMATS:
        checked = require(FORMATS[rules.format], f"Input should be a valid {rules.format}", checked)
    return checked


def written_integer_schema(rules: Rules) -> CoreSchema:
    """An integer that is written as one, within the bounds."""
    return core.int_schema(
        strict=True,
        ge=_rounded(math.ceil, rules.minimum),
        gt=_rounded(math.floor, rules.exclusive_minimum),
        le=_rounded(math.floor, rules.maximum),
        lt=_rounded(math.ceil, rules.exclusive_maximum),
    )


def number_schema(rules: Rules, *, whole: bool) -> CoreSchema:
    floats = core.float_schema(
        strict=True,
        allow_inf_nan=False,
        ge=rules.minimum,
        gt=rules.exclusive_minimum,
        le=rules.maximum,
        lt=rules.exclusive_maximum,
    )
    bounds = {
        ">=": rules.minimum,
        ">": rules.exclusive_minimum,
        "<=": rules.maximum,
        "<": rules.exclusive_maximum,
    }
    limits = "".join(f", {sign} {bound}" for sign, bound in bounds.items() if bound is not None)
    schema = first_of(
        [
            written_integer_schema(rules),
            core.no_info_after_validator_function(_as_integer, floats) if whole else floats,
        ],
        f"Input should be {'an integer' if whole else 'a finite number'}{limits}",
    )
    if (step := rules.multiple_of) is not None:
        return require(
            lambda number: _is_multiple(number, step), f"Input should be a multiple of {step}", schema
        )
    return schema


def constants_schema(values: Sequence[object]) -> CoreSchema:
    if all(isinstance(value, str) for value in values):
        return core.literal_schema(list(values))
    kinds: dict[type, CoreSchema] = {
        str: core.str_schema(strict=True),
        bool: core.bool_schema(strict=True),
        int: number_schema(Rules(), whole=True),
        type(None): core.none_schema(),
    }
    choices: list[CoreSchema] = [
        core.chain_schema([kinds[type(value)], core.literal_schema([value])]) for value in values
    ]
    return first_of(choices, f"Input should be {' or '.join(map(repr, values))}")


def first_of(choices: Sequence[CoreSchema], message: str) -> CoreSchema:
    """The first choice that fits; if none does, one error for all."""
    return core.union_schema(
        list(choices),
        mode="left_to_right",
        auto_collapse=False,
        custom_error_type="invalid_value",
        custom_error_message=message,
    )


def require(test: Callable[[Any], bool], message: str, schema: CoreSchema) -> CoreSchema:
    def check(value: object) -> object:
        if not test(value):
            raise PydanticCustomError("invalid_value", message)
        return value

    return core.no_info_after_validator_function(check, schema)


def _rounded(rounding: Callable[[float], int], bound: float | None) -> int | None:
    return None if bound is None else rounding(bound)


def _as_integer(number: float) -> int:
    if not number.is_integer():
        raise ValueError("not whole")
    return int(number)


def _is_multiple(number: float, step: float) -> bool:
    from fractions import Fraction  # Slow to import, and seldom needed.

    return Fraction(str(number)) % Fraction(str(step)) == 0
