"""Defines `paseo-compat record`, which records the traffic between an app and a daemon."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from paseo_protocol.cli.addresses import HEADER_HELP, check_header_options, with_given_headers
from paseo_protocol.cli.compat.printing import FINDINGS
from paseo_protocol.console import tell
from paseo_protocol.files import InputError
from paseo_protocol.report.wording import counted, printable

if TYPE_CHECKING:
    from paseo_protocol.client.address import Address


@dataclass(frozen=True)
class _PrintedProgress:
    """Prints the address and the findings on standard output, and everything else on standard error."""

    output: Path

    def listening(self, address: Address) -> None:
        print(address, flush=True)
        tell(f"Recording to {self.output}. Point the app at this address; press Ctrl-C to stop.")

    def finding(self, line: int, summary: str) -> None:
        with suppress(OSError):  # The recording goes on when our output is closed or full.
            print(printable(f"{self.output}:{line}: {summary}"), flush=True)

    def warning(self, text: str) -> None:
        tell(text)


def _daemon_at(host: str, headers: Sequence[str]) -> Address:
    from paseo_protocol.client.address import Address

    try:
        address = Address.parse(host)
    except ValueError as error:
        raise InputError(f"--host: {error}") from None
    try:
        return with_given_headers(address, headers, os.environ)
    except ValueError as error:
        raise InputError(str(error)) from None


def record(
    output: Annotated[
        Path, typer.Argument(metavar="FILE", help="The recording to write. It must not exist.")
    ],
    host: Annotated[
        str,
        typer.Option(
            metavar="ADDRESS",
            envvar="PASEO_HOST",
            help="The daemon to pass the traffic on to: an address or a pairing link.",
        ),
    ],
    listen: Annotated[
        str,
        typer.Option(
            metavar="HOST:PORT", help="Where the app connects, on loopback. Port 0 takes a free one."
        ),
    ] = "127.0.0.1:6768",
    mask: Annotated[bool, typer.Option("--mask", help="Also mask prompts, output, names and paths.")] = False,
    header: Annotated[
        list[str] | None,
        typer.Option(metavar="'NAME: VALUE'", help=HEADER_HELP, callback=check_header_options),
    ] = None,
) -> None:
    """Stand between an app and a daemon, record what they say, and print each frame that is invalid."""
    from paseo_protocol.traffic.recorder import record_until_stopped

    daemon = _daemon_at(host, header or ())
    totals = record_until_stopped(output, daemon, listen, _PrintedProgress(output), mask=mask)
    tell(f"Recorded {counted(totals.frames, 'frame')}, with {counted(totals.findings, 'finding')}.")
    raise typer.Exit(FINDINGS if totals.findings else 0)
