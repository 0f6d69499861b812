"""Declares and implements `terminal`."""

from __future__ import annotations

import re
from string import ascii_lowercase
from typing import Annotated

from typer import Argument, Context, Option, Typer

from paseo_protocol.cli.ctl import values
from paseo_protocol.cli.ctl.options import Command
from paseo_protocol.cli.ctl.resources.common import rows_of
from paseo_protocol.cli.ctl.running import run_and_show
from paseo_protocol.cli.ctl.screen import Column, Result, escape_controls, row_result, text_result
from paseo_protocol.cli.ctl.settings import CommandError
from paseo_protocol.client import Client
from paseo_protocol.surrogates import utf16_length

app = Typer()
Terminal = Annotated[
    str, Argument(metavar="TERMINAL_ID", help="A terminal's id, the start of it, or its whole name.")
]
Folder = Annotated[
    str | None, Option(metavar="PATH", help="The workspace's folder. By default, the current one.")
]
_KEYS = {"Enter": "\r", "Tab": "\t", "Escape": "\x1b", "Space": " ", "BSpace": "\x7f"} | {
    f"C-{letter}": chr(code) for code, letter in enumerate(ascii_lowercase, 1)
}
_STYLE = re.compile(r"(\x1b\[[0-9;:]*m)")
_SHORT_ID = 8
_COLUMNS = (Column("ID", "id", _SHORT_ID), Column("NAME", "name", 24), Column("CWD", "cwd"))


@app.command(cls=Command)
def ls(
    context: Context,
    everywhere: Annotated[bool, Option("--all", help="The terminals of every workspace.")] = False,
    cwd: Folder = None,
) -> None:
    """List the terminals of a folder."""
    if everywhere and cwd is not None:
        raise CommandError("INVALID_OPTIONS", "give --all or --cwd, not both")
    folder = None if everywhere else values.absolute_folder(cwd)

    async def work(paseo: Client) -> Result:
        terminals = await paseo.terminals.list(folder)
        # COMPAT(terminalCwd): added in v0.8.0, remove after 2027-06-25 once daemon floor >= v0.8.0.
        data = rows_of(
            terminals, lambda t: {"id": t.id, "name": t.name, "cwd": t.cwd or folder or "-"}, _COLUMNS
        )
        return _result(data)

    run_and_show(context.obj, "TERMINAL_LIST_FAILED", work)


@app.command(cls=Command)
def create(
    context: Context,
    cwd: Folder = None,
    name: Annotated[str | None, Option(help="What to call the terminal.")] = None,
) -> None:
    """Start a shell. A folder that has no workspace gets one."""
    folder = values.absolute_folder(cwd)

    async def work(paseo: Client) -> Result:
        terminal = await paseo.terminals.create(folder, name=name)
        data = {"id": terminal.id, "name": terminal.name, "cwd": terminal.cwd}
        return _result([data])._replace(data=data)

    run_and_show(context.obj, "TERMINAL_CREATE_FAILED", work)


@app.command(cls=Command)
def kill(context: Context, terminal_id: Terminal) -> None:
    """End a terminal and its program."""

    async def work(paseo: Client) -> Result:
        await paseo.terminals.kill(id := await _find(paseo, terminal_id))
        row = {"id": id[:_SHORT_ID], "success": "true"}
        result = row_result(row, [_COLUMNS[0], Column("SUCCESS", "success")])
        return result._replace(data={"terminalId": id, "success": True}, ids=[id])

    run_and_show(context.obj, "TERMINAL_KILL_FAILED", work)


@app.command(cls=Command)
def capture(
    context: Context,
    terminal_id: Terminal,
    start: Annotated[int | None, Option(help="The first line, from 0, or from the end if negative.")] = None,
    end: Annotated[int | None, Option(help="The last line, counted in the same way.")] = None,
    scrollback: Annotated[bool, Option("--scrollback", "-S", help="Short for --start 0.")] = False,
    ansi: Annotated[bool, Option("--ansi", help="Keep the codes for colours and styles.")] = False,
) -> None:
    """Print a terminal's lines."""

    async def work(paseo: Client) -> Result:
        id = await _find(paseo, terminal_id)
        screen = await paseo.terminals.capture(id, 0 if scrollback else start, end, ansi=ansi)
        data = {"terminalId": id, "lines": screen.lines, "totalLines": screen.total_lines}
        return text_result(data, [*map(_styled if ansi else escape_controls, screen.lines)])

    run_and_show(context.obj, "TERMINAL_CAPTURE_FAILED", work)


@app.command(cls=Command)
def send_keys(
    context: Context,
    terminal_id: Terminal,
    keys: Annotated[
        list[str], Argument(metavar="KEYS...", help="Text, or Enter, Tab, Escape, Space, BSpace, C-a to C-z.")
    ],
    literal: Annotated[bool, Option("--literal", "-l", help="Type the names of keys as text.")] = False,
) -> None:
    """Type into a terminal. Nothing is put between the arguments."""
    text = "".join(key if literal else _KEYS.get(key, key) for key in keys)

    async def work(paseo: Client) -> Result:
        await paseo.terminals.write(id := await _find(paseo, terminal_id), text)
        return text_result({"terminalId": id, "keysSent": utf16_length(text)}, [])

    run_and_show(context.obj, "TERMINAL_SEND_KEYS_FAILED", work)


async def _find(paseo: Client, wanted: str) -> str:
    """Returns the id of the terminal that has this id or name, or else whose id starts so."""
    terminals = await paseo.terminals.list()
    ids = [each.id for each in terminals if wanted in (each.id, each.name)]
    ids = ids or [each.id for each in terminals if wanted and each.id.startswith(wanted)]
    if not ids:
        raise CommandError("TERMINAL_NOT_FOUND", f"there is no terminal {wanted}; see `terminal ls --all`")
    if len(ids) > 1:
        choices = ", ".join(id[:_SHORT_ID] for id in ids)
        raise CommandError("TERMINAL_NOT_FOUND", f"{wanted} is ambiguous; give one of the ids {choices}")
    return ids[0]


def _result(data: list[dict[str, str]]) -> Result:
    rows = [row | {"id": row["id"][:_SHORT_ID]} for row in data]
    return Result(data, _COLUMNS, rows, [row["id"] for row in data])


def _styled(line: str) -> str:
    """Escapes every control sequence but those for colours and styles, which end with the line."""
    pieces = _STYLE.split(line)
    text = "".join(piece if n % 2 else escape_controls(piece) for n, piece in enumerate(pieces))
    return f"{text}\x1b[0m" if len(pieces) > 1 else text
