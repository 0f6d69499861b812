"""Python source, through libcst."""

from __future__ import annotations

import ast
import io
import tokenize
import warnings
from contextlib import suppress
from functools import lru_cache

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider

from paseo_protocol.shims.comments import Comment, Comments

PARSE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError, cst.ParserSyntaxError)


@lru_cache(maxsize=1)  # a file's tags and its fallbacks are read one after the other, from one parse
def parse(source: str) -> MetadataWrapper:
    # libcst's parser overflows the C stack on very deep code. Python's own refuses that, and is quick.
    with warnings.catch_warnings(action="ignore"):
        ast.parse(source)
    return MetadataWrapper(cst.parse_module(source), unsafe_skip_copy=True)


def read_comments(source: str) -> Comments:
    try:
        positions = parse(source).resolve(PositionProvider)
    except PARSE_ERRORS:
        return Comments(_lexed_comments(source), parsed=False)
    found = [
        Comment(place.start.line, place.start.column, node.value)
        for node, place in positions.items()
        if isinstance(node, cst.Comment)
    ]
    return Comments(found, parsed=True)


def _lexed_comments(source: str) -> list[Comment]:
    """libcst gives nothing for a file with a syntax error; the lexer reads past most of them."""
    # Without indentation there is none to be wrong, which would stop the lexer.
    lines = io.StringIO(source).readlines()
    found = []
    with suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens((line.lstrip(" \t") for line in lines).__next__):
            if token.type == tokenize.COMMENT:
                line, column = token.start
                indent = len(lines[line - 1]) - len(lines[line - 1].lstrip(" \t"))
                found.append(Comment(line, indent + column, token.string))
    return found
