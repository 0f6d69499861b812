"""Holds the schema files as JSON values while they are edited. Nothing here touches the disk."""

from __future__ import annotations

import json
import posixpath
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from paseo_protocol.files import InputError
from paseo_protocol.project.adoption.annotating import insert
from paseo_protocol.schema.history.patches import patched, written_like
from paseo_protocol.schema.loading.bundle import Bundle
from paseo_protocol.schema.loading.documents import Document, Place
from paseo_protocol.schema.loading.loader import load_bundle
from paseo_protocol.schema.loading.trees import YAML_SUFFIXES, Disk, shown_path
from paseo_protocol.schema.values import Json, Steps, identity, pointer


class Overlay(Disk):
    """Reads files as they will be once `texts` are written, new ones included. Texts are keyed by name."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self.texts = texts

    def is_file(self, path: str) -> bool:
        """True if the path names a file that exists or will be written."""
        return _name(path) in self.texts or super().is_file(path)

    def candidates(self, folder: str) -> list[str]:
        """Returns the schema files in a folder, followed by the new files."""
        new = (
            posixpath.normpath(Path(name).absolute().as_posix())
            for name in self.texts
            if not Path(name).exists()
        )
        return [*super().candidates(folder), *new]

    def read(self, path: str) -> Document:
        """Reads a file's new text, or the saved one if it has not been edited."""
        name = _name(path)
        return Document(name, self.texts[name]) if name in self.texts else super().read(path)


class Draft:
    """The edited value of each file that has been looked at, by the file's name."""

    def __init__(self, schemas: Path) -> None:
        self.schemas = schemas
        self._saved: dict[str, Document] = {}
        self._values: dict[str, Json] = {}
        self._models: dict[str, Document] = {}
        """For each new file, the one whose layout it takes."""

    def file(self, name: str) -> Json:
        """Returns a file's value, which the caller may change."""
        if name not in self._values:
            self._saved[name] = Disk().read(str(Path(name).absolute()))
            self._values[name] = json.loads(json.dumps(self._saved[name].parse()))
        return self._values[name]

    def add_file(self, name: str, title: str, *, like: str) -> None:
        """Starts a file of definitions, in the dialect and layout of another, unless it exists."""
        if name not in self._values and not Path(name).exists():
            dialect = {key: value for key, value in self.file(like).items() if key == "$schema"}
            self._values[name] = {**dialect, "title": title}
            self._models[name] = self._saved[like]

    def peek(self, place: Place) -> dict[str, Json]:
        """Returns the schema that is written at a place, for reading. It is empty if there is none."""
        value = self._at(place.document.name, place.steps)
        return value if isinstance(value, dict) else {}

    def edit(self, place: Place) -> dict[str, Json]:
        """Returns the schema at a place, for changing. `true` and `false` are first spelt as objects."""
        value = self._at(place.document.name, place.steps)
        if isinstance(value, bool) and place.steps:
            value = {} if value else {"enum": []}
            self._at(place.document.name, place.steps[:-1])[place.steps[-1]] = value
        if not isinstance(value, dict):
            raise place.error("cannot be edited as it is written; spell it as draft 2020-12 does")
        return value

    def define(self, file: str, container: Steps, name: str, schema: dict[str, Json]) -> None:
        """Adds a definition to a file."""
        holder = self.file(file)
        for step in container:
            holder = holder.setdefault(step, {})
        holder[name] = schema

    def move_behind(self, file: str, container: Steps, name: str, other: str) -> None:
        """Moves a definition to just after another in the same file."""
        holder = self._at(file, container)
        insert(holder, {name: holder.pop(name)}, after=[other])

    def load(self) -> Bundle:
        """Loads the schemas as they now stand."""
        texts = {name: json.dumps(value) for name, value in self._values.items()}
        return load_bundle(self.schemas, Overlay(texts))

    def texts(self) -> dict[str, str]:
        """Returns the new text of each changed file."""
        texts = {name: written_like(model, self._values[name]) for name, model in self._models.items()}
        for name, saved in self._saved.items():
            if identity(saved.parse()) != identity(self._values[name]):
                if name.lower().endswith(YAML_SUFFIXES):
                    raise InputError(f"{name}: adopt edits only JSON files; convert this one to JSON")
                texts[name] = patched(saved, self._values[name])
        return dict(sorted(texts.items()))

    def _at(self, file: str, steps: Steps) -> Json:
        value = self.file(file)
        try:
            for step in steps:
                value = value[step]
        except (LookupError, TypeError):
            return None
        return value


def reference(origin: str, file: str, steps: Steps) -> str:
    """Returns the `$ref` that leads from the file `origin` to a place in `file`."""
    path = "" if file == origin else posixpath.relpath(file, posixpath.dirname(origin) or ".")
    return quote(path) + ("#" + quote(pointer(steps), safe="/$~") if steps or not path else "")


def _name(path: str) -> str:
    return shown_path(Path(path)).as_posix()
