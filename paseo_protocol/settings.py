"""A project's settings: `paseo-compat.toml`, or `[tool.paseo-compat]` in `pyproject.toml`."""

from __future__ import annotations

import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from paseo_protocol.files import InputError, did_you_mean, read_text
from paseo_protocol.versions import Version

FILE_NAMES = ("paseo-compat.toml", "pyproject.toml")
SIZE_LIMIT = 2**20


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Paths are relative to the working directory, so that they can be shown as they are."""

    file: Path
    schemas: Path | None = None
    generated: Path | None = None
    golden: Path | None = None
    regressions: Path | None = None
    codec: str | None = None
    foreign_keywords: tuple[str, ...] = ()
    client_defaults: Path | None = None
    sources: tuple[Path, ...] = ()
    exclude: tuple[str, ...] = ()
    floor: Version | None = None
    waivers: Path | None = None
    digests: Path | None = None
    rpc_names: bool = False
    sender: Literal["app", "daemon"] | None = None
    app_roots: tuple[str, ...] = ()
    daemon_roots: tuple[str, ...] = ()
    each_def: bool = False

    @property
    def root(self) -> Path:
        return self.file.parent


def find_settings() -> Settings | None:
    """The settings in the working directory or the nearest folder above it, within the repository."""
    folder = Path()
    for absolute in (Path.cwd(), *Path.cwd().parents):
        for name in FILE_NAMES:
            file = folder / name
            if file.is_file() and (settings := parse_settings(read_text(file, SIZE_LIMIT), file)):
                return settings
        if (absolute / ".git").exists():
            break
        folder /= ".."
    return None


def parse_settings(text: str, file: Path) -> Settings | None:
    table: Any = parse_toml(text, file)
    if file.name == "pyproject.toml" or "tool" in table:
        tools = table.get("tool")
        table = tools.get("paseo-compat") if isinstance(tools, dict) else None
        if table is None:
            return None
    if not isinstance(table, dict):
        raise InputError(f"{file}: tool.paseo-compat must be a table")
    readers = _readers(file.parent)
    values: dict[str, Any] = {}
    for written, value in table.items():
        key = written.lower().replace("_", "-")
        if key not in readers:
            raise InputError(f"{file}: unknown setting {written!r}{did_you_mean(key, readers)}")
        if key.replace("-", "_") in values:
            raise InputError(f"{file}: {key} is set twice")
        try:
            values[key.replace("-", "_")] = readers[key](value)
        except ValueError as error:
            raise InputError(f"{file}: {written}: {error}") from None
    return Settings(file=file, **values)


def parse_toml(text: str, file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file}: not valid TOML: {error}") from None


def _readers(root: Path) -> dict[str, Callable[[Any], Any]]:
    def path(value: Any) -> Path:
        if not _text(value).strip():
            raise ValueError('is empty; name a path ("." for this folder), or leave the setting out')
        return root / _text(value).replace("\\", "/")

    return {
        "schemas": path,
        "generated": path,
        "golden": path,
        "regressions": path,
        "codec": _text,
        "foreign-keywords": _texts,
        "client-defaults": path,
        "sources": lambda value: tuple(map(path, _texts(value))),
        "exclude": _texts,
        "floor": lambda value: Version.parse(_text(value)),
        "waivers": path,
        "digests": path,
        "rpc-names": _switch,
        "sender": _sender,
        "app-roots": _texts,
        "daemon-roots": _texts,
        "each-def": _switch,
    }


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError("must be text in quotes")
    return value


def _sender(value: Any) -> str:
    if _text(value).lower() not in ("app", "daemon"):
        raise ValueError('must be "app" or "daemon"')
    return _text(value).lower()


def _switch(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("must be true or false, without quotes")
    return value


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(map(_text, value if isinstance(value, list) else [value]))
