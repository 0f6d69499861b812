"""Finds the schema files in a folder, on disk or in any other tree of files."""

from __future__ import annotations

import os
import re
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Protocol

from paseo_protocol.files import InputError, read_text
from paseo_protocol.schema.loading.api_documents import VERSION_KEYS, api_kind
from paseo_protocol.schema.loading.documents import SIZE_LIMIT, Document
from paseo_protocol.schema.loading.keywords import CONSTRAINTS
from paseo_protocol.schema.values import TYPES, Json

YAML_SUFFIXES = (".yaml", ".yml")
SUFFIXES = (".json", ".json5", ".jsonc", *YAML_SUFFIXES)
"""The files that may be schemas. One in a dialect that we cannot read must be refused, not overlooked."""

_ONLY_IN_SCHEMAS = frozenset({"$defs", "$ref", "$id", "allOf", "anyOf", "oneOf", "x-releases"})
_TELLING_KEYS = CONSTRAINTS | _ONLY_IN_SCHEMAS | {"$schema", "definitions", "<<", *VERSION_KEYS}
_UNINDENTED_KEY = re.compile(r"""^["']?([\w$<][\w$<-]*)["']?[ \t]*:""", re.MULTILINE)
_DESCRIPTIVE = frozenset({"title", "description", "default", "examples", "deprecated", "$comment"})
_SIGN_OF_A_SCHEMA = re.compile(
    r"""json-schema\.org/|(?:^|[{,]\s{0,80})["']?"""
    r"""(?:(?:openapi|asyncapi|"""
    r"""\$defs|\$ref|\$id|definitions|properties|allOf|anyOf|oneOf|enum|const)["']?[ \t]*:"""
    rf"""|type["']?[ \t]*:[ \t\["']*(?:{"|".join(sorted(TYPES))})\b)""",
    re.MULTILINE,
)


class Tree(Protocol):
    """A place to read schema files from, such as the disk or a commit. Paths are absolute, with slashes."""

    def is_file(self, path: str) -> bool:
        """True if the path names a file."""

    def candidates(self, folder: str) -> list[str]:
        """Returns the files in a folder that have one of `SUFFIXES`, at any depth, except hidden ones.

        Links to folders are followed. A folder that has several paths is listed once, by one with the
        fewest links.
        """

    def read(self, path: str) -> Document:
        """Reads one file."""


class Disk:
    """The `Tree` of the local file system."""

    def is_file(self, path: str) -> bool:
        """True if the path exists and is not a folder, so that a pipe counts too."""
        return Path(path).exists() and not Path(path).is_dir()

    def candidates(self, folder: str) -> list[str]:
        """Returns the files below a folder that may hold schemas, as `Tree.candidates` describes."""
        files, seen = [], set()
        pending = deque([Path(folder)] if Path(folder).is_dir() else [])
        while pending:
            current = pending.popleft()
            if (real := current.resolve()) in seen:
                continue
            seen.add(real)
            try:
                for entry in sorted(entry for entry in current.iterdir() if not entry.name.startswith(".")):
                    if entry.is_dir():
                        (pending.append if entry.is_symlink() else pending.appendleft)(entry)
                    elif entry.name.lower().endswith(SUFFIXES):
                        files.append(entry.as_posix())
                    elif not entry.suffix and not entry.exists():
                        raise InputError(f"{shown_path(entry)}: a link to nothing, which may hide schemas")
            except OSError as error:
                raise InputError(f"{shown_path(current)}: {error.strerror}") from None
        return files

    def read(self, path: str) -> Document:
        """Reads a JSON or YAML file, or raises `InputError`."""
        shown = shown_path(Path(path))
        return document_for(shown.as_posix(), read_text(shown, SIZE_LIMIT))


@dataclass(frozen=True)
class EditedTree:
    """Reads another tree's files as they will be once `texts`, which are keyed by name, are written."""

    tree: Tree
    texts: Mapping[str, str]

    def is_file(self, path: str) -> bool:
        """True if the path names a file of the other tree."""
        return self.tree.is_file(path)

    def candidates(self, folder: str) -> list[str]:
        """Returns the other tree's files below a folder, since an edit adds none."""
        return self.tree.candidates(folder)

    def read(self, path: str) -> Document:
        """Reads a file's new text, or the saved one if it has not been edited."""
        saved = self.tree.read(path)
        return type(saved)(saved.name, self.texts[saved.name]) if saved.name in self.texts else saved


def shown_path(path: Path) -> Path:
    """Returns the shorter of a path's absolute and relative forms, for messages."""
    return min(Path(os.path.relpath(path)), path, key=lambda spelling: len(spelling.parts))


def document_for(name: str, text: str, path: str | None = None) -> Document:
    """Returns a YAML or a JSON document, by the suffix of `path` or else of `name`."""
    if (path or name).lower().endswith(YAML_SUFFIXES):
        from paseo_protocol.schema.loading.yaml_documents import YamlDocument  # JSON need not wait for it.

        return YamlDocument(name, text)
    return Document(name, text)


def schemas_in(folder: str, tree: Tree) -> tuple[dict[str, Document], list[str]]:
    """Returns a folder's schema files by path, and the names of the files that are taken for something else.

    Every JSON file is a schema. Another file is one if it looks like one, and is not just the source of the
    JSON file beside it.
    """
    documents = {path: tree.read(path) for path in sorted(tree.candidates(folder))}
    schemas, others = {}, []
    for path, document in documents.items():
        twin = documents.get(str(PurePosixPath(path).with_suffix(".json")))
        if path.lower().endswith(".json"):
            schemas[path] = document
        elif not looks_like_schema(document):
            others.append(document.name)
        elif twin is None or twin.parse() != document.parse():
            schemas[path] = document
    return schemas, others


def looks_like_schema(document: Document) -> bool:
    """Tells a schema from settings or sample data. A file that does not parse is judged by its text."""
    # Lock files and manifests can be large, and their outermost keys rule them out without a parse.
    outermost = set(_UNINDENTED_KEY.findall(document.text))
    if outermost and outermost.isdisjoint(_TELLING_KEYS) and not document.text.lstrip().startswith("{"):
        return False
    try:
        top = document.parse()
    except InputError:
        return _SIGN_OF_A_SCHEMA.search(document.text) is not None
    if not isinstance(top, dict):
        return False
    types = top["type"] if isinstance(top.get("type"), list) else [top.get("type")]
    keywords = {key for key in top if not key.startswith("x-")} - _DESCRIPTIVE
    return (
        "json-schema.org/" in str(top.get("$schema"))
        or (api_kind(top) is not None and "info" in top)
        or not _ONLY_IN_SCHEMAS.isdisjoint(top)
        or any(isinstance(name, str) and name in TYPES for name in types)
        or any(_holds_schemas(top.get(key)) for key in ("properties", "definitions"))
        or (bool(keywords) and "type" not in keywords and keywords <= CONSTRAINTS)
    )


def _holds_schemas(value: Json) -> bool:
    members = value.values() if isinstance(value, dict) else ()
    return any(isinstance(m, dict) and not (CONSTRAINTS | _ONLY_IN_SCHEMAS).isdisjoint(m) for m in members)
