"""Edits the settings and the waivers, keeping their comments and layout.

TOML has several spellings of a table. So each edit is tried wherever it might apply, and is accepted where
the file then parses to the expected value.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from paseo_protocol.files import InputError
from paseo_protocol.schema.history.cuts import Edit, Span, cuts_for, edited, line_start, newline_of
from paseo_protocol.settings import parse_toml

_STRING = r""""{3}(?:\\.|[^\\])*?"{3,5}|'{3}.*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'"""
_TABLE = r"""(?<![\w.-])(?P<table>(?:["']?[\w-]+["']?[ \t]*\.[ \t]*){0,2})"""
_TOKEN = re.compile(
    rf"""(?P<header>^[ \t]*\[\[[ \t]*["']?waiver["']?[ \t]*\]\])|{_STRING}|(?P<comment>#[^\n]*)|\S""",
    re.MULTILINE | re.DOTALL | re.IGNORECASE,
)


def with_setting(text: str, file: Path, key: str, value: str | None) -> str:
    """Returns the settings with a text value for `key`, or without that key if the value is None."""
    expected = parse_toml(text, file)
    table = expected["tool"]["paseo-compat"] if "tool" in expected else expected
    spelling = next((written for written in table if written.lower() == key), None)
    if value is None:
        del table[spelling or key]
        drafts = _without_key(text, key)
    else:
        drafts = _with_value(text, key, value) if spelling else _with_new_key(text, table, key, value)
        table[spelling or key] = value
    change = f"remove `{key}`" if value is None else f'set {key} = "{value}"'
    return _first_that_parses(list(drafts), file, expected.__eq__, f"{change} by hand, and try again")


def _assignments(text: str, key: str, value: str = "") -> Iterator[re.Match[str]]:
    pattern = rf"""{_TABLE}["']?{re.escape(key)}["']?(?P<equals>[ \t]*=[ \t]*)(?P<value>{value})"""
    return re.finditer(pattern, text, re.IGNORECASE | re.DOTALL)


def _without_key(text: str, key: str) -> Iterator[str]:
    for found in _assignments(text, key, _STRING):
        yield edited(text, cuts_for(text, [Span(*found.span())], [0]))
        yield text[: found.start()].rstrip().removesuffix(",") + text[found.end() :]  # In an inline table.


def _with_value(text: str, key: str, value: str) -> Iterator[str]:
    for found in _assignments(text, key, _STRING):
        quote = found["value"][0]
        yield edited(text, [Edit(*found.span("value"), f"{quote}{value}{quote}")])


def _with_new_key(text: str, table: Iterable[str], key: str, value: str) -> Iterator[str]:
    """Yields texts with the key written like one of its neighbours, below it or else before it."""
    newline = newline_of(text)
    for found in (found for neighbour in table for found in _assignments(text, neighbour)):
        setting = f'{found["table"]}{key}{found["equals"]}"{value}"'
        indent = text[line_start(text, found.start()) : found.start()]
        if not indent.strip():
            end = found.end() + len(text[found.end() :].partition("\n")[0].removesuffix("\r"))
            yield f"{text[:end]}{newline}{indent}{setting}{text[end:]}"
        gap = ", " if indent.strip() else newline + indent
        yield f"{text[: found.start()]}{setting}{gap}{text[found.start() :]}"


def without_waivers(text: str, file: Path, unwanted: Collection[int]) -> str:
    """Returns the file without the waivers of these indexes, and the comments that belong to them."""

    def rows(document: dict[str, Any]) -> dict[str, Any]:
        return {"waiver": []} | {key.lower(): value for key, value in document.items()}

    expected = rows(parse_toml(text, file))
    expected["waiver"] = [row for index, row in enumerate(expected["waiver"]) if index not in unwanted]
    tokens = [token for token in _TOKEN.finditer(text) if not token["comment"]]
    if any(token["header"] for token in tokens):
        draft = edited(text, _table_cuts(text, tokens, unwanted))
    else:
        starts = [token.start() for token in tokens if token[0] == "{"]
        ends = [token.end() for token in tokens if token[0] == "}"]
        draft = edited(text, cuts_for(text, list(map(Span, starts, ends)), unwanted))
    advice = "start each waiver with [[waiver]], and try again"
    return _first_that_parses([draft], file, lambda document: rows(document) == expected, advice)


def _table_cuts(text: str, tokens: list[re.Match[str]], unwanted: Collection[int]) -> Iterator[Edit]:
    """Cuts each table with the comments that touch it from above, and with the blank lines on one side."""
    headers = [index for index, token in enumerate(tokens) if token["header"]]
    is_at_top = True
    for number, (first, after) in enumerate(zip(headers, [*headers[1:], len(tokens)], strict=True)):
        if number not in unwanted:
            is_at_top = False
            continue
        # The lines between this table and whatever precedes it are comments or blank.
        previous = text.index("\n", tokens[first - 1].end()) + 1 if first else 0
        start = tokens[first].start()
        above = text[previous:start].splitlines(keepends=True)
        comments = next((count for count, line in enumerate(reversed(above)) if not line.strip()), len(above))
        if first or comments < len(above):  # Comments that open the file are about all of it.
            start -= sum(map(len, above[len(above) - comments :]))
        end = text.find("\n", tokens[after - 1].end()) + 1 or len(text)
        if is_at_top and len(unwanted) < len(headers):
            end = next(re.compile(r"(?:[ \t]*\r?\n)*").finditer(text, end)).end()
        else:
            last = len(text[:start].rstrip())
            start = text.find("\n", last) + 1 if last else 0
        yield Edit(start, end)


def _first_that_parses(
    drafts: Iterable[str], file: Path, is_right: Callable[[dict[str, Any]], bool], advice: str
) -> str:
    for draft in drafts:
        with suppress(InputError):
            if is_right(parse_toml(draft, file)):
                return draft
    raise InputError(f"{file}: cannot edit this file safely; {advice}")
