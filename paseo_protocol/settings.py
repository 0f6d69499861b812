"""Finds and parses a project's settings, in `paseo-compat.toml` or in `pyproject.toml`."""

from __future__ import annotations

import re
import tomllib
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from enum import StrEnum
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from paseo_protocol.files import InputError, did_you_mean, read_text, shipped
from paseo_protocol.gate_settings import GateSetting, parse_gate
from paseo_protocol.report.direction import Direction
from paseo_protocol.report.findings import Severity
from paseo_protocol.versions import Version

FILE_NAMES = ("paseo-compat.toml", "pyproject.toml")
SIZE_LIMIT = 2**20
KEY_LIMIT = 100
"""The most parts that a dotted key may have. `tomllib` needs time and memory quadratic in their number."""

_Choice = TypeVar("_Choice", bound=StrEnum)
_KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+"""
_LONG_KEY = re.compile(rf"(?:^|[{{,])[ \t\[]*+(?:{_KEY_PART}){{{KEY_LIMIT}}}", re.MULTILINE)


class ZodSettings(NamedTuple):
    """The `[zod]` table, which names a Zod module and the exports that make up the protocol."""

    entries: tuple[Path, ...]
    """The module's path, followed by any paths that it had in older commits."""
    app: tuple[str, ...]
    """The exports that together describe all that the app sends."""
    daemon: tuple[str, ...]
    refine: tuple[str, ...] = ()
    """The exports that parse a payload a second time, each written as `EXPORT` or `MESSAGE=EXPORT`."""


class Omits(StrEnum):
    """Which fields a pydantic writer leaves out, as the `exclude_` arguments of `model_dump_json` decide."""

    UNSET = "unset"
    NONE = "none"
    NOTHING = "nothing"


class PydanticSettings(NamedTuple):
    """The `[pydantic]` table, which names the types that each side sends, each as `MODULE:NAME`."""

    app: tuple[str, ...] = ()
    daemon: tuple[str, ...] = ()
    python: str | None = None
    """A command, or the path of a Python or a virtual environment from the project's folder."""
    paths: tuple[Path, ...] = ()
    """Folders to import from, before those that are found by looking."""
    omits: Omits = Omits.UNSET
    by_alias: bool = True


def python_names(value: Any) -> tuple[str, ...]:
    """Checks one or several texts of the form `MODULE:NAME`. Raises `ValueError` for any other."""
    texts = tuple(text.strip() for text in _texts(value))
    for text in texts:
        module, _, name = text.partition(":")
        if module.endswith(".py") or not all(part.isidentifier() for part in f"{module}.{name}".split(".")):
            raise ValueError(f"{text!r} is not MODULE:NAME, such as acme.wire:ClientMessage")
    return texts


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A project's settings. docs/gate.md describes each one.

    Paths are relative to the working directory, so that messages can show them as they are.
    """

    file: Path
    schemas: Path | None = None
    zod: ZodSettings | None = None
    pydantic: PydanticSettings | None = None
    releases: tuple[str, ...] = ()
    gates: tuple[GateSetting, ...] = ()
    generated: Path | None = None
    golden: Path | None = None
    regressions: Path | None = None
    codec: str | None = None
    foreign_keywords: tuple[str, ...] = ()
    client_defaults: Path | None = None
    downgrades: Path | None = None
    sources: tuple[Path, ...] = ()
    exclude: tuple[str, ...] = ()
    floor: Version | None = None
    waivers: Path | None = None
    digests: Path | None = None
    differences: Path | None = None
    rpc_names: bool = False
    sender: Literal["app", "daemon"] | None = None
    app_roots: tuple[str, ...] = ()
    daemon_roots: tuple[str, ...] = ()
    each_def: bool = False
    direction: Direction = Direction.BOTH
    severity: Mapping[str, Severity] = field(default_factory=dict)
    """Maps a rule's id to the severity that its findings get in place of the default."""

    @property
    def root(self) -> Path:
        """The project's folder, which is the one that holds the settings file."""
        return self.file.parent


def advice_on_misplaced_setting(key: str) -> str | None:
    """Says what to do if a key under `[gates]` is a setting's name, as when it was appended."""
    if key.lower().replace("-", "_") not in {each.name for each in fields(Settings)} - {"file"}:
        return None
    return f"If you mean the setting `{key}`, move it above the first table, such as [gates]."


def find_settings() -> Settings | None:
    """Returns the settings in the working directory or the nearest folder above it, or None.

    The search stops at the root of the git repository.
    """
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


def shipped_settings() -> Settings:
    """Returns this package's own settings, which state the floor of the Paseo releases that it supports."""
    file = shipped("pyproject.toml")
    settings = parse_settings(read_text(file, SIZE_LIMIT), file)
    assert settings is not None
    return settings


def parse_settings(text: str, file: Path) -> Settings | None:
    """Parses the text of `file`. Returns None for a `pyproject.toml` that has no table for this tool.

    Raises `InputError` for an unknown setting or a value of the wrong kind.
    """
    table: Any = parse_toml(text, file)
    if file.name == "pyproject.toml" or "tool" in table:
        tools = table.get("tool")
        table = tools.get("paseo-compat") if isinstance(tools, dict) else None
        if table is None:
            return None
    if not isinstance(table, dict):
        raise InputError(f"{file}: tool.paseo-compat must be a table")
    try:
        settings = Settings(file=file, **_read_table(table, _readers(file, text)))
    except ValueError as error:
        raise InputError(f"{file}: {error}") from None
    chosen = [name for name in ("schemas", "zod", "pydantic") if getattr(settings, name)]
    if len(chosen) > 1:
        raise InputError(f"{file}: set `{chosen[0]}` or `{chosen[1]}`, not both")
    return settings


def _read_table(
    table: Any, readers: Mapping[str, Callable[[Any], Any]], noun: str = "setting"
) -> dict[str, Any]:
    """Converts each value with its key's reader. Keys may be in any case, and use `_` or `-`."""
    values: dict[str, Any] = {}
    for written, value in _table(table).items():
        key = written.lower().replace("_", "-")
        if key not in readers:
            raise ValueError(f"unknown {noun} {written!r}{did_you_mean(key, readers)}")
        if key.replace("-", "_") in values:
            raise ValueError(f"{key} is set twice")
        try:
            values[key.replace("-", "_")] = readers[key](value)
        except ValueError as error:
            raise ValueError(f"{written}: {error}") from None
    return values


def parse_toml(text: str, file: Path | str, advice: Mapping[str, str] | None = None) -> dict[str, Any]:
    """Parses TOML, or raises `InputError` with the line and the likely cause.

    `advice` maps a key to a hint, which is shown if the error is on that key's line.
    """
    if key := _LONG_KEY.search(text):
        number = text.count("\n", 0, key.start()) + 1
        raise InputError(f"{file}:{number}: a key of more than the limit of {KEY_LIMIT} parts")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        lines = text.split("\n")
        place = re.search(r"at line (\d+)", str(error))
        number = int(place[1]) if place else len(lines)
        line = lines[number - 1].removesuffix("\r")
        hint = (advice or {}).get(line.partition("=")[0].strip().lower())
        if "\r" in line:
            hint = "end lines with LF or CRLF, not with CR alone"
        elif unseen := [char for char in line if unicodedata.category(char) in ("Zs", "Cf") and char != " "]:
            hint = f"the line holds an invisible {unicodedata.name(unseen[0]).lower()}"
        raise InputError(f"{file}:{number}: not valid TOML: {error}{f'; {hint}' if hint else ''}") from None


def _readers(file: Path, text: str) -> dict[str, Callable[[Any], Any]]:
    """Returns a function for each setting, which checks and converts its value or raises `ValueError`."""

    def path(value: Any) -> Path:
        if not _text(value).strip():
            raise ValueError('is empty; name a path ("." for this folder), or leave the setting out')
        if "\0" in value:
            raise ValueError("holds a NUL character")
        return file.parent / _text(value).replace("\\", "/")

    def paths(value: Any) -> tuple[Path, ...]:
        return tuple(map(path, _texts(value)))

    def gate(key: str, guard: Any) -> GateSetting:
        try:
            return parse_gate(key, guard, file.as_posix(), text)
        except ValueError as error:
            advice = advice_on_misplaced_setting(key)
            raise ValueError(f"{error}. {advice}" if advice else error) from None

    def gates(value: Any) -> tuple[GateSetting, ...]:
        return tuple(gate(key, guard) for key, guard in _table(value).items())

    def zod(value: Any) -> ZodSettings:
        found = _read_table(value, {"entry": paths, "app": _texts, "daemon": _texts, "refine": _texts})
        if missing := [key for key in ("entry", "app", "daemon") if not found.get(key)]:
            raise ValueError(f"needs {' and '.join(missing)}")
        return ZodSettings(found.pop("entry"), **found)

    def pydantic(value: Any) -> PydanticSettings:
        readers: dict[str, Callable[[Any], Any]] = {
            "app": python_names,
            "daemon": python_names,
            "python": lambda value: _text(value).replace("\\", "/"),
            "paths": paths,
            "omits": lambda value: _choice(value, Omits),
            "by-alias": _boolean,
        }
        found = PydanticSettings(**_read_table(value, readers))
        if not (found.app or found.daemon):
            raise ValueError("needs app or daemon, or both")
        return found

    return {
        "schemas": path,
        "zod": zod,
        "pydantic": pydantic,
        "releases": _texts,
        "gates": gates,
        "generated": path,
        "golden": path,
        "regressions": path,
        "codec": _text,
        "foreign-keywords": _texts,
        "client-defaults": path,
        "downgrades": path,
        "sources": paths,
        "exclude": _texts,
        "floor": lambda value: Version.parse(_text(value)),
        "waivers": path,
        "digests": path,
        "differences": path,
        "rpc-names": _boolean,
        "sender": _sender,
        "app-roots": _texts,
        "daemon-roots": _texts,
        "each-def": _boolean,
        "direction": lambda value: _choice(value, Direction),
        "severity": _severities,
    }


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError("must be text in quotes")
    return value


def _table(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError("must be a table")
    return value


def _sender(value: Any) -> str:
    if _text(value).lower() not in ("app", "daemon"):
        raise ValueError('must be "app" or "daemon"')
    return _text(value).lower()


def _choice(value: Any, choices: type[_Choice]) -> _Choice:
    word, known = _text(value).lower().replace("_", "-"), [choice.value for choice in choices]
    if word not in known:
        raise ValueError(f"{value!r} is none of {', '.join(known)}{did_you_mean(word, known)}")
    return choices(word)


def _severities(value: Any) -> dict[str, Severity]:
    from paseo_protocol.report.catalogue import RULES  # Most settings have no such table.

    readers = dict.fromkeys(RULES, lambda word: _choice(word, Severity))
    return {rule.replace("_", "-"): chosen for rule, chosen in _read_table(value, readers, "rule").items()}


def _boolean(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("must be true or false, without quotes")
    return value


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(map(_text, value if isinstance(value, list) else [value]))
