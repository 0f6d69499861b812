"""Prepares a protocol for other tools: gives it a root, and rewrites it without our own keywords."""

from __future__ import annotations

import re
from dataclasses import replace

from paseo_protocol.files import InputError
from paseo_protocol.schema.annotations import Sender
from paseo_protocol.schema.loading.bundle import ADDED_ROOT, DIALECT, Bundle, reference_for
from paseo_protocol.schema.loading.documents import Fragment
from paseo_protocol.schema.loading.keywords import (
    COMPARED,
    HOLDS_SCHEMAS,
    Raw,
    map_held,
    walk,
)
from paseo_protocol.schema.loading.loader import constrains
from paseo_protocol.schema.model.protocol import FRAME_ROOTS, tagged_branches
from paseo_protocol.schema.model.schema import Schema
from paseo_protocol.schema.model.shapes import Union
from paseo_protocol.schema.model.tags import discriminator_of, requires_its_tag
from paseo_protocol.schema.patterns import in_unicode_mode, matches
from paseo_protocol.schema.values import Json, identity, type_of

# Ajv refuses a schema in which one of these has a value of another type.
_STANDARD_ANNOTATIONS: dict[str, type] = {
    **dict.fromkeys(["title", "description", "$comment"], str),
    **dict.fromkeys(["deprecated", "readOnly", "writeOnly"], bool),
    "examples": list,
    "default": object,
}
_NOT_IN_DRAFT_07 = frozenset(
    {"prefixItems", "dependentRequired", "dependentSchemas", "minContains", "maxContains"}
    | {"unevaluatedProperties", "unevaluatedItems"}
)
# Each keyword here does nothing without one of its partners, and Ajv refuses it then.
_PARTNERS = {
    "if": ("then", "else"),
    **dict.fromkeys(["then", "else"], ("if",)),
    **dict.fromkeys(["minContains", "maxContains"], ("contains",)),
}
_DATE = "[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])"
_CLOCK = "([01][0-9]|2[0-3]):[0-5][0-9]"
_TIME = rf"{_CLOCK}:([0-5][0-9]|60)(\.[0-9]+)?([Zz]|[+-]{_CLOCK})"
_BYTE = "(25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])"
# Ajv knows no format by default. Every value of a format fits its pattern, though not only those do.
_PATTERNS_OF_FORMATS = {
    "date": f"^{_DATE}$",
    "date-time": f"^{_DATE}[Tt]{_TIME}$",
    "time": f"^{_TIME}$",
    "email": "^.+@.+$",
    "hostname": r"^[A-Za-z0-9-]{1,63}(\.[A-Za-z0-9-]{1,63})*$",
    "ipv4": rf"^{_BYTE}(\.{_BYTE}){{3}}$",
    "ipv6": "^[0-9A-Fa-f]{0,4}:[0-9A-Fa-f:.]+$",
    "uri": "^[A-Za-z][A-Za-z0-9+.-]*:[!-~]*$",
    "uuid": "^[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$",
}
# An escape, or a hyphen. One beside a class such as `\w` stands for itself, and is no range.
_ESCAPE_OR_HYPHEN = re.compile(r"(?i)\\(.)|(?<=\\[dsw])-|-(?=\\[dsw])")


def with_root(bundle: Bundle) -> Bundle:
    """Returns the bundle with a root that takes the frames of both senders, unless it has a root already.

    The root is only a `$ref`, so a program that sets its own `$ref` there still gets just that definition.
    """
    frames = [bundle.definitions[name] for name in FRAME_ROOTS.values() if name in bundle.definitions]
    if constrains(bundle.root) or not frames:
        return bundle
    either = Fragment.at(
        bundle.root.place, {"$comment": ADDED_ROOT, "anyOf": list(map(reference_for, frames))}
    )
    either.name = "Frame"
    while either.name in bundle.definitions:
        either.name = f"Any{either.name}"
    return replace(bundle, root=_root(bundle, either), definitions={either.name: either} | bundle.definitions)


def sent_by(bundle: Bundle, sender: Sender) -> Bundle:
    """Returns the bundle with one sender's frames as its root, and only the definitions that those use."""
    root = bundle.root
    if (frame := bundle.definitions.get(FRAME_ROOTS[sender])) is not None:
        root = _root(bundle, frame)
    elif any(name in bundle.definitions for name in FRAME_ROOTS.values()):
        raise InputError(f"{root.place.file}: does not say which frames the {sender} sends")
    used: set[str | None] = set()
    pending = [root]
    while pending:
        for fragment in walk(pending.pop()):
            if fragment.target is not None and fragment.target.name not in used:
                used.add(fragment.target.name)
                pending.append(fragment.target)
    definitions = {name: each for name, each in bundle.definitions.items() if name in used}
    return replace(bundle, root=root, definitions=definitions)


def plain_json(bundle: Bundle) -> Json:
    """Returns the bundle as a JSON Schema that has only standard keywords, with second stages folded in."""
    # Generators name a type after its title. A definition's own title is often a sentence, or not unique.
    definitions = {name: _plain_keywords(each, title=name) for name, each in bundle.definitions.items()}
    # Without `$schema`, a validator of either draft takes the document.
    needs_dialect = any(not _NOT_IN_DRAFT_07.isdisjoint(fragment) for fragment in bundle.fragments())
    heading = {"$schema": DIALECT} if needs_dialect else {}
    return {**heading, **_plain_keywords(bundle.root), "$defs": definitions}


def _root(bundle: Bundle, definition: Fragment) -> Fragment:
    """Returns a root that refers to a definition, and keeps the title and the like of the bundle's root."""
    root = reference_for(definition)
    root.update({keyword: value for keyword, value in bundle.root.items() if keyword not in COMPARED})
    return root


def _plain(schema: Raw) -> Json:
    return schema if isinstance(schema, bool) else _plain_keywords(schema)


def _plain_keywords(fragment: Fragment, title: str | None = None) -> dict[str, Json]:
    plain: dict[str, Json] = {}
    for keyword, value in fragment.items():
        if keyword == "x-refine" or fragment.keys().isdisjoint(_PARTNERS.get(keyword, [keyword])):
            continue
        if keyword in HOLDS_SCHEMAS:
            plain[keyword] = map_held(keyword, value, _plain)
        elif keyword in COMPARED or isinstance(value, _STANDARD_ANNOTATIONS.get(keyword, ())):
            plain[keyword] = value
    if title is not None:
        plain["title"] = title
    if "pattern" in plain:
        plain["pattern"] = _for_unicode_mode(plain["pattern"])
    if patterns := plain.get("patternProperties"):
        plain["patternProperties"] = {_for_unicode_mode(key): each for key, each in patterns.items()}
    if "format" in plain:
        _replace_format(plain)
    if plain.get("enum") == []:  # Ajv refuses an empty list.
        del plain["enum"]
        _also_require(plain, "not", {})
    _state_type_of_constants(plain)
    _set_apart_matched_properties(plain)
    if tag := _tag_required_by_discriminator(fragment):
        _also_require(plain, "required", [tag])
    if "x-refine" in fragment and (stages := Schema.of(fragment).refinements) is not None:
        _also_require(plain, "anyOf", [*map(_plain, fragment["x-refine"]), _unlisted_in(stages)])
    if "$ref" in plain and len(plain) > 1:
        # Beside a reference, draft-07 ignores keywords, and json-schema-to-typescript copies the whole type.
        plain["allOf"] = [{"$ref": plain.pop("$ref")}, *plain.get("allOf", ())]
    if plain and COMPARED.isdisjoint(plain):
        plain["anyOf"] = [{}]  # json-schema-to-typescript takes a lone description to mean an object.
    return plain


def _unlisted_in(stages: Union) -> Json:
    """Returns the branch for a payload whose tag is not listed, which a newer peer may send to any reader."""
    listed = {identity(value): value for _, value, _ in tagged_branches(stages)}
    # Validators and quicktype skip this part. json-schema-to-typescript infers a boolean from it, where a
    # string would keep the union from narrowing on a listed tag.
    hint = {"$comment": "This only lets json-schema-to-typescript narrow the union.", "default": False}
    tag = {"not": {"enum": list(listed.values())}, "allOf": [hint]}
    return {"type": "object", "properties": {stages.tag: tag}, "required": [stages.tag]}


def _set_apart_matched_properties(plain: dict[str, Json]) -> None:
    """Moves each property that a pattern matches under `allOf`, since Ajv refuses the two side by side."""
    patterns, properties = plain.get("patternProperties", ()), plain.get("properties", {})
    if matched := [key for key in properties if any(matches(pattern, key) for pattern in patterns)]:
        moved = {"properties": {key: properties.pop(key) for key in matched}}
        plain["allOf"] = [*plain.get("allOf", ()), moved]


def _for_unicode_mode(pattern: str) -> str:
    """Respells the likes of `\\_` and `[\\w-.]`, which JavaScript allows, but not in Ajv's mode."""

    def respell(match: re.Match[str]) -> str:
        character = match[1] or "-"
        return rf"\x{ord(character):02x}" if character.isascii() and not character.isalnum() else match[0]

    return pattern if in_unicode_mode(pattern) else _ESCAPE_OR_HYPHEN.sub(respell, pattern)


def _replace_format(plain: dict[str, Json]) -> None:
    name = plain.pop("format")
    plain.setdefault("$comment", f"The format is {name}.")
    if name in _PATTERNS_OF_FORMATS:
        _also_require(plain, "pattern", _PATTERNS_OF_FORMATS[name])


def _state_type_of_constants(plain: dict[str, Json]) -> None:
    """Adds the `type` of listed strings or booleans, without which quicktype reads them as any value."""
    values = plain.get("enum", [plain["const"]] if "const" in plain else [])
    if (types := set(map(type_of, values))) in ({"string"}, {"boolean"}):
        plain.setdefault("type", types.pop())


def _tag_required_by_discriminator(union: Fragment) -> str | None:
    """Returns a discriminator's key if a branch leaves it optional, since the union still requires it."""
    tag = discriminator_of(union)
    if tag is None or not requires_its_tag(union):
        return None
    for branch in (*union.get("oneOf", ()), *union.get("anyOf", ())):
        parts = Schema([branch], union.place).fragments
        is_declared = any(tag in part.get("properties", ()) for part in parts)
        if is_declared and not any(tag in part.get("required", ()) for part in parts):
            return tag
    return None


def _also_require(plain: dict[str, Json], keyword: str, value: Json) -> None:
    """Adds a constraint, under `allOf` if the schema already has that keyword."""
    if keyword in plain:
        plain["allOf"] = [*plain.get("allOf", ()), {keyword: value}]
    else:
        plain[keyword] = value
