"""Writes each declaration as an interface or a type alias.

The text uses no global name such as `Record` or `Array`, because a schema may give that name to a type.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from paseo_protocol.codegen import intermediate as ir
from paseo_protocol.codegen.typescript.comments import (
    comment,
    constraint_tags,
    paragraphs_about,
    summary,
    tags_about,
)

INDENT = "  "

_LINE_WIDTH = 110
_IDENTIFIER = re.compile(r"[A-Za-z_$][A-Za-z0-9_$]*")
_SPELLINGS = {"any": "unknown", "integer": "number"}


class DeclarationWriter:
    """Writes the declarations of one protocol."""

    def __init__(self, api: ir.Api) -> None:
        self._api = api
        messages = (*api.messages["app"], *api.messages["daemon"], *api.second_stages)
        self._messages = {message.name: message for message in messages}

    def lines(self, declaration: ir.Declaration) -> list[str]:
        """Returns the lines of a declaration, with its comment and its synonyms."""
        name = declaration.name
        match declaration:
            case ir.Record():
                body = [f"export interface {name} {{", *self._record_body(declaration), "}"]
            case ir.TaggedUnion():
                branches = [line for branch in declaration.branches for line in self._branch(branch)]
                body = [f"export type {name} =", *branches[:-1], f"{branches[-1]};"]
            case ir.Alias():
                body = _statement(f"export type {name} =", self._alternatives(declaration.type))
        synonyms = [f"export type {synonym} = {name};" for synonym in declaration.synonyms]
        return [*self._heading(declaration), *body, *synonyms]

    def _heading(self, declaration: ir.Declaration) -> list[str]:
        message = self._messages.get(declaration.name)
        about = message.about if message else declaration.about
        paragraphs = paragraphs_about(about, declaration.type if isinstance(declaration, ir.Alias) else None)
        tags = tags_about(about)
        if isinstance(declaration, ir.Alias):
            tags += constraint_tags(declaration.type, declaration.rules)
        if message and message.reply_tag:
            paragraphs.append(f"The reply is `{message.reply_tag}`.")
        if message and message.follows:
            paragraphs.append(f"It follows {' or '.join(f'`{tag}`' for tag in message.follows)}.")
        return comment(paragraphs, tags)

    def _branch(self, branch: ir.Branch) -> list[str]:
        note = summary(replace(branch.about, description=None))
        return [*comment([note], indent=INDENT), f"{INDENT}| {self._text(ir.Named(branch.name))}"]

    def _record_body(self, record: ir.Record) -> list[str]:
        lines = [line for field in record.fields for line in self._field(field)]
        if other_values := self._other_values(record):
            lines += _statement("[key: string]:", other_values, INDENT)
        return lines

    def _field(self, field: ir.Field) -> list[str]:
        tags = [*tags_about(field.about), *constraint_tags(field.type, field.rules)]
        if field.default:
            tags.append(f"@default {json.dumps(field.default.value)}")
        start = f"{property_name(field.key)}{'' if field.required else '?'}:"
        heading = comment(paragraphs_about(field.about, field.type), tags, INDENT)
        return [*heading, *_statement(start, self._alternatives(field.type), INDENT)]

    def _other_values(self, record: ir.Record) -> list[str]:
        """Returns the type of a record's index signature, or nothing if it needs none."""
        if record.other_values is not None:
            # TypeScript holds the declared fields to the index signature too.
            types = [record.other_values, *(field.type for field in record.fields)]
            absent = ["undefined"] if any(not field.required for field in record.fields) else []
            return _distinct([*(text for each in types for text in self._alternatives(each)), *absent])
        if not record.fields:  # An empty interface would accept `42`.
            return ["never" if record.closed else "unknown"]
        return ["unknown"] if record.open else []

    def _alternatives(self, type: ir.Type) -> list[str]:
        match type:
            case ir.Primitive(kind):
                return [_SPELLINGS.get(kind, kind)]
            case ir.Enumeration(values):
                return [json.dumps(value) for value in values]
            case ir.ListOf(item):
                text = self._text(item)
                return [f"({text})[]" if " | " in text or " & " in text or text[0] == "-" else f"{text}[]"]
            case ir.MapOf(value):
                return [f"{{ [key: string]: {self._text(value)} }}"]
            case ir.AnyOf(members):
                return _distinct(text for member in members for text in self._alternatives(member))
            case ir.Named(name):
                return self._second_stages(name) if name in self._api.refinements else [name]

    def _second_stages(self, name: str) -> list[str]:
        """Returns the payloads that stand in for a first stage, joined to it if it has more than the tag."""
        first, stages = self._api.declarations[name], self._api.refinements[name]
        if isinstance(first, ir.Record) and len(first.fields) > 1:
            return [f"{name} & {stage}" for stage in stages]
        return list(stages)

    def _text(self, type: ir.Type) -> str:
        return " | ".join(self._alternatives(type))


def property_name(key: str) -> str:
    """Returns a key as it is written in an interface or an object, in quotes if it needs them."""
    return key if _IDENTIFIER.fullmatch(key) else json.dumps(key)


def _distinct(alternatives: Iterable[str]) -> list[str]:
    distinct = list(dict.fromkeys(alternatives))
    return ["unknown"] if "unknown" in distinct else distinct


def _statement(start: str, alternatives: Sequence[str], indent: str = "") -> list[str]:
    """Returns `start` and a union, with a line for each alternative if one line is too short for all."""
    flat = f"{indent}{start} {' | '.join(alternatives)};"
    if len(flat) <= _LINE_WIDTH or len(alternatives) == 1:
        return [flat]
    *others, last = (f"{indent}{INDENT}| {each}" for each in alternatives)
    return [f"{indent}{start}", *others, f"{last};"]
