"""Defines `paseo-compat daemon`, which serves a stand-in daemon."""

from __future__ import annotations

import signal
from contextlib import ExitStack
from pathlib import Path
from threading import Event
from typing import Annotated

import typer

from paseo_protocol.cli.compat.options import parse_version
from paseo_protocol.cli.compat.printing import warn
from paseo_protocol.console import tell
from paseo_protocol.files import InputError
from paseo_protocol.versions import Version

_DEFAULT_LABEL = "stand-in"


def daemon(
    release: Annotated[
        Version | None,
        typer.Option(
            parser=parse_version, metavar="VERSION", help="The release to imitate. By default the latest."
        ),
    ] = None,
    listen: Annotated[
        str, typer.Option(metavar="HOST:PORT", help="Or a Unix socket's path. Port 0 takes a free one.")
    ] = "127.0.0.1:6767",
    password: Annotated[
        str | None, typer.Option(envvar="PASEO_PASSWORD", help="Admit only clients that give this.")
    ] = None,
    web_ui: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also serve the built web app in this folder.")
    ] = None,
    label: Annotated[
        str, typer.Option(metavar="TEXT", help="What the web app calls this daemon.")
    ] = _DEFAULT_LABEL,
    relay: Annotated[
        bool, typer.Option("--relay", help="Also serve behind a relay on loopback, and print a pairing link.")
    ] = False,
    newer: Annotated[
        bool, typer.Option("--newer", help="Also send invented features, messages, fields and rows.")
    ] = False,
) -> None:
    """Serve as a daemon of any release, with scripted agents, until interrupted. Prints its address."""
    from paseo_protocol.standin import StandIn

    if web_ui and not (web_ui / "index.html").is_file():
        raise InputError(f"--web-ui: {web_ui} has no index.html; name the folder of a built app")
    if label != _DEFAULT_LABEL and not web_ui:
        warn("--label has no effect without --web-ui")
    try:
        stand_in = StandIn(
            release.text if release else None,
            password=password,
            listen=listen,
            web_ui=web_ui,
            label=label,
            history=False,
            relay=relay,
            newer=newer,
        )
    except ValueError as error:
        raise InputError(f"--listen: {error}") from None
    stopped = Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopped.set())
    with ExitStack() as stack:
        try:
            stack.enter_context(stand_in)
        except OSError as error:
            raise InputError(f"cannot listen on {listen}: {error.strerror or error}") from None
        print(stand_in.address, flush=True)
        if stand_in.relay:
            print(stand_in.relay.link, flush=True)
        tell(f"A stand-in for Paseo {stand_in.release} is listening. Press Ctrl-C to stop.")
        stopped.wait()
