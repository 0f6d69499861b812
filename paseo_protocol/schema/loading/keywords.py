"""The keywords of JSON Schema: which hold schemas, which are compared, and what each may hold."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TypeAlias

from paseo_protocol.schema.loading.documents import Fragment
from paseo_protocol.schema.patterns import compile_pattern
from paseo_protocol.schema.values import TYPES, Json, type_of

Raw: TypeAlias = Fragment | bool

HOLDS_ONE = frozenset(
    {"items", "additionalProperties", "propertyNames", "contains", "not", "if", "then", "else"}
    | {"unevaluatedProperties", "unevaluatedItems"}
)
HOLDS_LIST = frozenset({"allOf", "anyOf", "oneOf", "prefixItems", "x-refine"})
HOLDS_MAP = frozenset({"properties", "patternProperties", "dependentSchemas"})
HOLDS_SCHEMAS = HOLDS_ONE | HOLDS_LIST | HOLDS_MAP
HOLDERS = HOLDS_SCHEMAS | {"x-history"}
IN_PLACE = frozenset({"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "x-refine"})
"""Keywords whose schemas apply to the same value, so that a loop through them never ends."""

BY_TYPE = {
    "object": frozenset(
        {"properties", "required", "additionalProperties", "patternProperties", "propertyNames"}
        | {"minProperties", "maxProperties"}
    ),
    "array": frozenset({"items", "prefixItems", "minItems", "maxItems", "uniqueItems"}),
    "string": frozenset({"minLength", "maxLength", "pattern", "format"}),
    "number": frozenset({"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}),
}
CONDITIONS = frozenset(
    {"not", "if", "contains", "dependentRequired", "dependentSchemas"}
    | {"unevaluatedProperties", "unevaluatedItems"}
)
"""Keywords that the model keeps as they are written, and leaves to `jsonschema`."""
CONSTRAINTS = CONDITIONS.union({"type", "const", "enum", "anyOf", "oneOf"}, *BY_TYPE.values())
COMPARED = CONSTRAINTS | IN_PLACE | {"$ref", "minContains", "maxContains"}
"""Every keyword that has a say in whether a value fits."""
DESCRIPTIVE = frozenset(
    {"title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly", "$comment"}
    | {"id", "$vocabulary", "$recursiveAnchor", "discriminator", "example", "externalDocs", "xml"}
    | {"markdownDescription", "enumDescriptions", "markdownEnumDescriptions", "deprecationMessage"}
)
"""Keywords of JSON Schema, OpenAPI and editors that are known to have no say in it."""

IGNORED = "x-ignored:"
"""The prefix that loading gives to a keyword which means nothing in the schema's draft."""
TAG_IS_OPTIONAL = IGNORED + "discriminator"
"""Marks a union whose discriminator does not make its tag required."""
UNKNOWN_DIALECT = IGNORED + "$schema"
"""The key under which a root or a definition keeps a `$schema` that names no known draft."""


def children(fragment: Fragment, under: frozenset[str] = HOLDERS) -> list[Fragment]:
    """Returns the schemas written directly inside a fragment, or only those `under` certain keywords."""
    if under.isdisjoint(fragment):
        return []
    held: list[Json] = []
    for keyword, value in fragment.items():
        if keyword not in under:
            continue
        if keyword in HOLDS_MAP:
            held += value.values()
        elif keyword in HOLDS_LIST:
            held += value
        elif keyword in HOLDS_ONE:
            held.append(value)
        elif keyword == "x-history":
            held += [entry.get("schema") for entry in value]
    return [child for child in held if isinstance(child, Fragment)]


def map_held(keyword: str, value: Json, change: Callable[[Json], Json]) -> Json:
    """Returns a keyword's value with `change` applied to each schema in it, if it is in `HOLDS_SCHEMAS`."""
    if keyword in HOLDS_MAP:
        return {key: change(held) for key, held in value.items()}
    if keyword in HOLDS_LIST:
        return list(map(change, value))
    return change(value) if keyword in HOLDS_ONE else value


def walk(fragment: Fragment) -> Iterator[Fragment]:
    """Yields a schema and every schema written inside it, without following references."""
    pending = [fragment]
    while pending:
        yield (fragment := pending.pop())
        if not HOLDERS.isdisjoint(fragment):
            pending += reversed(children(fragment))


def checked(keywords: Fragment) -> Fragment:
    """Raises if a keyword holds what it may not. A malformed `x-` key is set aside instead, in place."""
    if len(keywords) == 1 and keywords.get("type") in TYPES:  # The most common schema by far.
        return keywords
    for keyword, value in tuple(keywords.items()):
        if keyword in _ALLOWED and not _ALLOWED[keyword][0](value):
            if not keyword.startswith("x-"):
                raise keywords.place.inside(keyword).error(f"{keyword} must be {_ALLOWED[keyword][1]}")
            # Another tool may use this key differently. `check` refuses it in a project's own schemas.
            keywords[_FOREIGN + keyword] = keywords.pop(keyword)
        elif keyword in ("pattern", "patternProperties"):
            try:
                for pattern in [value] if keyword == "pattern" else value:
                    compile_pattern(pattern)
            except ValueError as error:
                raise keywords.place.inside(keyword).error(str(error)) from None
    return keywords


def as_written(fragment: Fragment) -> dict[str, Json]:
    """Returns a fragment's keywords, restoring the `x-` keys that loading set aside as malformed."""
    return {
        key.removeprefix(_FOREIGN): value for key, value in fragment.items() if not key.startswith(IGNORED)
    }


_FOREIGN = "x-foreign:"


def _is_schema(value: Json) -> bool:
    return isinstance(value, dict | bool)


def _is_text(value: Json) -> bool:
    return isinstance(value, str)


def _is_number(value: Json) -> bool:
    return type_of(value) == "number"


def _is_type(value: Json) -> bool:
    return value in TYPES or value == "integer"


def _is_history_entry(value: Json) -> bool:
    return isinstance(value, dict) and _is_schema(value.get("schema", True))


def _list_of(allowed: Callable[[Json], bool]) -> Callable[[Json], bool]:
    return lambda value: isinstance(value, list) and all(map(allowed, value))


def _map_of(allowed: Callable[[Json], bool]) -> Callable[[Json], bool]:
    return lambda value: isinstance(value, dict) and all(map(allowed, value.values()))


_COUNTS = [f"{end}{what}" for end in ("min", "max") for what in ("Length", "Items", "Properties", "Contains")]

# The meta-schema says the same, but `jsonschema` needs a second to apply it to one protocol.
_ALLOWED: dict[str, tuple[Callable[[Json], bool], str]] = {
    **dict.fromkeys(HOLDS_ONE, (_is_schema, "a schema")),
    **dict.fromkeys(HOLDS_LIST, (_list_of(_is_schema), "a list of schemas")),
    **dict.fromkeys([*HOLDS_MAP, "$defs", "definitions"], (_map_of(_is_schema), "an object of schemas")),
    **dict.fromkeys(BY_TYPE["number"], (_is_number, "a number")),
    **dict.fromkeys(_COUNTS, (lambda n: _is_number(n) and n >= 0 and n % 1 == 0, "a whole number")),
    **dict.fromkeys(
        ["$ref", "$dynamicRef", "$recursiveRef", "$id", "$anchor", "$schema", "pattern", "format"],
        (_is_text, "a string"),
    ),
    "multipleOf": (lambda value: _is_number(value) and value > 0, "a number above 0"),
    "type": (
        lambda value: _is_type(value) or _list_of(_is_type)(value),
        f"one of {', '.join(TYPES)} and integer, or a list of them",
    ),
    "enum": (lambda value: isinstance(value, list), "a list"),
    "required": (_list_of(_is_text), "a list of strings"),
    "dependentRequired": (_map_of(_list_of(_is_text)), "an object of lists of strings"),
    "uniqueItems": (lambda value: isinstance(value, bool), "true or false"),
    "x-history": (_list_of(_is_history_entry), "a list of entries"),
    "x-values": (_map_of(lambda value: isinstance(value, dict)), "an object of objects"),
}
