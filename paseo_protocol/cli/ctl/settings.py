"""Defines what every command shares: the values of the common flags, and the error that ends a command."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TextIO

FORMATS = ("table", "json", "yaml")


class CommandError(Exception):
    """Ends the command with status 1. The message is one line for people, and `code` is for scripts."""

    def __init__(self, code: str, message: str, traceback: str | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.traceback = traceback


@dataclass
class Settings:
    """Holds the values of the flags that every command takes."""

    host: str | None = field(default=None, repr=False)
    header: Sequence[str] = field(default=(), repr=False)
    format: str = "table"
    json: bool = False
    quiet: bool = False
    no_headers: bool = False
    no_color: bool = False
    traceback: bool = False

    @property
    def output(self) -> str:
        """Returns the output format. `--json` overrides `--format`."""
        return "json" if self.json else self.format

    def colours(self, stream: TextIO) -> bool:
        """Returns whether the stream is a terminal on which colour has not been turned off."""
        refused = self.no_color or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
        return stream.isatty() and not refused
