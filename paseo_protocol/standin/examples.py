"""Makes up a small value for a JSON Schema, so that the default script can give structured output.

It follows the keywords that describe a value's shape, and lower bounds. It ignores patterns and formats.
"""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any

_DEEPEST = 32


def schema_in(prompt: str) -> dict[str, Any] | None:
    """Returns the schema that a prompt ends with, as the prompts of `agents.run` and `paseoctl run` do."""
    before, _, last_line = prompt.rpartition("\n")
    if before.endswith("schema:"):
        with suppress(ValueError):
            return schema if isinstance(schema := json.loads(last_line), dict) else None
    return None


def example_of(schema: Any, root: Any = None, depth: int = 0) -> Any:
    """Returns a value with only what the schema requires."""
    if not isinstance(schema, dict) or depth > _DEEPEST:
        return None
    root = root or schema

    def inner(part: Any) -> Any:
        return example_of(part, root, depth + 1)

    match schema:
        case {"const": value} | {"enum": [value, *_]}:
            return value
        case {"$ref": str(reference)}:
            target = root
            for step in reference.split("/")[1:]:
                target = target.get(step, {})
            return inner(target)
        case {"anyOf": [*choices]} if {"type": "null"} in choices:
            return None
        case {"anyOf": [first, *_]} | {"oneOf": [first, *_]} | {"allOf": [first, *_]}:
            return inner(first)
        case {"type": [first, *_]}:
            return inner({**schema, "type": first})
        case {"type": "object"} | {"properties": _}:
            return {
                name: inner(schema.get("properties", {}).get(name)) for name in schema.get("required", ())
            }
        case {"type": "array"}:
            items = [inner(each) for each in schema.get("prefixItems", ())]
            return items + [inner(schema.get("items"))] * (min(schema.get("minItems", 0), 1000) - len(items))
        case {"type": "string"}:
            return "example".ljust(min(schema.get("minLength", 0), 1000), ".")[: schema.get("maxLength")]
        case {"type": "integer" | "number"}:
            return schema.get("minimum", schema.get("exclusiveMinimum", -1) + 1)
        case {"type": "boolean"}:
            return True
    return None
