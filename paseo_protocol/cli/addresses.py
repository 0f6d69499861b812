"""Adds the HTTP headers that the user of either command gave to a daemon's address."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from paseo_protocol.client import Address

HEADER_HELP = "An HTTP header for a proxy in front of the daemon. Repeatable. Else PASEO_HEADERS, one a line."


def check_header_options(options: list[str] | None) -> list[str]:
    """Refuses a bad `--header` while the command line is being parsed.

    If its quotes were forgotten, the parser would otherwise go on to print the value as an extra argument.
    """
    if not options:
        return []
    from paseo_protocol.client.headers import parse_headers

    try:
        parse_headers(options)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None
    return options


def with_given_headers(address: Address, options: Sequence[str], environment: Mapping[str, str]) -> Address:
    """Adds the headers in `--header`, or else those in `PASEO_HEADERS`. Raises ValueError for a bad one.

    The variable may have been set for another host, so it is never sent to a relay, which is a third party.
    """
    from paseo_protocol.client.headers import parse_headers

    inherited = [] if address.pairing else environment.get("PASEO_HEADERS", "").splitlines()
    try:
        return address.with_headers(parse_headers(options or inherited))
    except ValueError as error:
        raise ValueError(f"{'--header' if options else 'PASEO_HEADERS'}: {error}") from None
