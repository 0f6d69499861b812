"""What every command shares: the flags that choose a daemon and a format, and the way to fail."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from typing import TextIO

FORMATS = ("table", "json", "yaml")


class CommandError(Exception):
    """Ends the command with status 1. The message is one line; scripts read the code."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


@dataclass
class Settings:
    host: str | None = field(default=None, repr=False)
    format: str = "table"
    json: bool = False
    quiet: bool = False
    no_headers: bool = False
    no_color: bool = False

    @property
    def output(self) -> str:
        return "json" if self.json else self.format

    def colours(self, stream: TextIO) -> bool:
        refused = self.no_color or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
        return stream.isatty() and not refused
