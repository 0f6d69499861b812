"""Writes the doc comments of the TypeScript: descriptions, releases, gates and constraints."""

from __future__ import annotations

import json
import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import fields

from paseo_protocol.base import Rules
from paseo_protocol.base.fields import camel_case
from paseo_protocol.codegen import intermediate as ir

_WIDTH = 100
# An `@` that starts a word would be read as a tag, or as a directive such as `@ts-expect-error`.
_TAG_SIGN = re.compile(r"(?<![\w`])@")


def comment(paragraphs: Iterable[str], tags: Iterable[str] = (), indent: str = "") -> list[str]:
    """Returns the lines of a doc comment. No text can end the comment, and only `tags` can add a tag."""
    blocks = [_wrapped(_TAG_SIGN.sub(r"\\@", text)) for text in paragraphs if text.strip()]
    blocks.append([tag[:1] + _TAG_SIGN.sub(r"\\@", tag[1:]) for tag in tags])
    lines = [_inert(line) for block in blocks if block for line in ("", *block)][1:]
    if len(lines) < 2:
        return [f"{indent}/** {line} */" for line in lines]
    return [f"{indent}/**", *(f"{indent} * {line}".rstrip() for line in lines), f"{indent} */"]


def paragraphs_about(about: ir.About, type: ir.Type | None = None) -> list[str]:
    """Returns a description, the gates, and a list of what is known about single values of `type`."""
    values = [f"- `{json.dumps(value)}`: {text}" for value, each in _noted(type) if (text := summary(each))]
    return [about.description or "", " ".join(_conditions(about)), "\n".join(values)]


def summary(about: ir.About) -> str:
    """Returns all that is known about a value or a branch, as sentences on one line."""
    sentences = [
        " ".join((about.description or "").split()),
        f"Since {about.since}." if about.since else "",
        *_conditions(about),
        "Deprecated." if about.deprecated else "",
    ]
    return " ".join(filter(None, sentences))


def tags_about(about: ir.About) -> list[str]:
    """Returns the JSDoc tags for a first release and for deprecation."""
    return [*([f"@since {about.since}"] if about.since else []), *(["@deprecated"] * about.deprecated)]


def constraint_tags(type: ir.Type, rules: Rules) -> Iterator[str]:
    """Yields the constraints that TypeScript cannot check, as tags with the names of their keywords."""
    members = type.members if isinstance(type, ir.AnyOf) else (type,)
    if ir.Primitive("integer") in members and ir.Primitive("number") not in members:
        yield "@integer"
    for rule in fields(rules):
        value = getattr(rules, rule.name)
        if value is not None and value is not False and not isinstance(value, Rules):
            yield f"@{camel_case(rule.name)} {value if isinstance(value, str) else json.dumps(value)}"


def _conditions(about: ir.About) -> Iterator[str]:
    for name in about.features:
        yield f"Sent only to a daemon that announces the feature `{name}`."
    for name in about.capabilities:
        yield f"Sent only to a client that declares the capability `{name}`."
    if about.until:
        yield f"No longer sent from {about.until}."


def _noted(type: ir.Type | None) -> Iterator[tuple[ir.Constant, ir.About]]:
    match type:
        case ir.Enumeration():
            yield from type.about
        case ir.ListOf(inner) | ir.MapOf(inner):
            yield from _noted(inner)
        case ir.AnyOf(members):
            for member in members:
                yield from _noted(member)


def _wrapped(text: str) -> list[str]:
    """Breaks long lines at spaces, and keeps the line breaks that the text has."""
    wrapper = textwrap.TextWrapper(_WIDTH, break_long_words=False, break_on_hyphens=False)
    return [part for line in text.strip().splitlines() for part in wrapper.wrap(line) or [""]]


def _inert(line: str) -> str:
    """Escapes the end of a comment, and characters that an editor or a terminal would not show."""
    shown = line if line.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)
    return shown.replace("*/", "*\\/")
