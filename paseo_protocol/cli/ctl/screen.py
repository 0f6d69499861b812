"""Prints results, notices and errors, with control characters escaped so that a terminal cannot obey them."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import typer

from paseo_protocol.cli.ctl.settings import CommandError, Settings
from paseo_protocol.links import without_links
from paseo_protocol.report.wording import printable

_STATUS_COLOURS = {
    "running": "green",
    "completed": "green",
    "allowed": "green",
    "available": "green",
    "active": "green",
    "succeeded": "green",
    "paused": "yellow",
    "loading": "yellow",
    "failed": "red",
    "idle": "yellow",
    "permission": "magenta",
    "timeout": "magenta",
    "error": "red",
    "cancelled": "red",
    "interrupted": "red",
    "lost": "red",
    "unknown": "red",
    "denied": "red",
}
_PASSWORD = re.compile(r"(?<=password=)[^&\s]+|(?<=://)[^/\s]+(?=@)", re.IGNORECASE)
# YAML 1.2 reads a short id such as 1234e56 as a number, and PyYAML, which writes 1.1, would not quote it.
_NUMBER = re.compile(r"[-+]?[\d.]+([eE][-+]?\d+)?|0o\d+")


class Column(NamedTuple):
    """Describes a table's column: its header, and the key of its value in each row."""

    header: str
    key: str
    width: int = 0
    """The minimum width. A longer cell widens the column."""


class Result(NamedTuple):
    """Holds what a command prints, in the form that each output format needs."""

    data: Any
    """The value to print as JSON or YAML."""
    columns: Sequence[Column]
    """The table's columns. If there are none, `data` is printed as JSON in place of a table."""
    rows: Sequence[Mapping[str, Any]]
    ids: Sequence[str]
    """The lines that `--quiet` prints."""
    error: CommandError | None = None
    """Set if part of the work failed. It is raised after the result has been printed."""
    text: Sequence[str] | None = None
    """Lines to print in place of a table. They are printed as they are, so they must be escaped already."""


def list_result(rows: Sequence[Mapping[str, Any]], columns: Sequence[Column], id_key: str) -> Result:
    """Builds the result for a list of rows. `--quiet` prints each row's `id_key`."""
    return Result(rows, columns, rows, [row[id_key] for row in rows])


def row_result(row: Mapping[str, Any], columns: Sequence[Column]) -> Result:
    """Builds the result for one row. `--quiet` prints its first column."""
    return Result(row, columns, [row], [row[columns[0].key]])


def text_result(data: Any, lines: Sequence[str]) -> Result:
    """Builds a result that is plain lines for people. The caller escapes them."""
    return Result(data, (), (), (), text=lines)


def escape_controls(text: str) -> str:
    """Escapes every control character but line feeds and tabs, and drops carriage returns that end a line."""
    text = re.sub(r"\r(?=\n|\Z)", "", text)
    return re.sub(r"[^\n\t]+", lambda run: printable(run[0]), text)


def notice(message: str) -> None:
    """Prints a message for the user on standard error."""
    print(printable(message), file=sys.stderr, flush=True)


def show(settings: Settings, result: Result) -> None:
    """Prints a result on standard output, in the format that the settings ask for."""
    lines: Iterable[str]
    if settings.output == "table" and result.text is not None:
        lines = result.text
    elif settings.quiet and result.columns:
        lines = map(printable, result.ids)
    elif settings.output == "table" and result.columns:
        lines = _table(settings, result)
    else:
        lines = [_as_data(settings, result.data)]
    print("".join(f"{line}\n" for line in lines), end="", flush=True)


def show_error(settings: Settings, error: CommandError) -> None:
    """Prints an error on standard error, in the format that the settings ask for, with secrets hidden."""
    # A usage error quotes its argument, which may be an address.
    message, traceback = (
        without_links(_PASSWORD.sub("***", text)) for text in (str(error), error.traceback or "")
    )
    if settings.output == "table":
        label = typer.style("Error:", fg="red") if settings.colours(sys.stderr) else "Error:"
        print(escape_controls(traceback) + label, printable(" ".join(message.split())), file=sys.stderr)
    else:
        fields = {"code": error.code, "message": message} | ({"traceback": traceback} if traceback else {})
        print(_as_data(settings, {"error": fields}), file=sys.stderr)


def _as_data(settings: Settings, data: Any) -> str:
    """Returns the data as JSON or YAML.

    Control characters occur only inside double quotes, where both formats can read the escapes back.
    """
    unicode = sys.stdout.encoding.lower() == "utf-8"
    if settings.output != "yaml":
        return escape_controls(json.dumps(data, indent=2, ensure_ascii=not unicode))
    import yaml  # type: ignore[import-untyped]

    def represent(dumper: Any, text: str) -> Any:
        quoted = printable(text) != text or _NUMBER.fullmatch(text)
        return dumper.represent_scalar("tag:yaml.org,2002:str", text, style='"' if quoted else None)

    yaml.SafeDumper.add_representer(str, represent)
    return escape_controls(
        yaml.safe_dump(data, sort_keys=False, allow_unicode=unicode, width=sys.maxsize)
    ).rstrip("\n")


def _table(settings: Settings, result: Result) -> Iterable[str]:
    from rich.cells import cell_len

    if not result.rows:
        return
    columns, coloured = result.columns, settings.colours(sys.stdout)
    header = [column.header for column in columns]
    body = [[_cell(column.key, row[column.key]) for column in columns] for row in result.rows]
    widths = [
        max(column.width, *(cell_len(cells[n]) for cells in (header, *body)))
        for n, column in enumerate(columns)
    ]
    for cells in body if settings.no_headers else [header, *body]:
        line = ""
        for column, width, cell in zip(columns, widths, cells, strict=True):
            padding = " " * (width - cell_len(cell) + 2)
            if coloured and cells is header:
                cell = typer.style(cell, bold=True)
            elif coloured and column.key in ("status", "result") and cell in _STATUS_COLOURS:
                cell = typer.style(cell, fg=_STATUS_COLOURS[cell])
            line += cell if column is columns[-1] else cell + padding
        yield line


def _cell(key: str, value: object) -> str:
    """Returns a cell's text on one line.

    Only a `message` keeps its line breaks, which is safe because it is the last cell of a one-row table.
    """
    text = "" if value is None else str(value)
    return escape_controls(text) if key == "message" else printable(re.sub(r"\r?\n|\t", " ", text))
