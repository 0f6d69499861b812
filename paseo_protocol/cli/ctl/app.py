"""Declares `paseoctl app`. Its work is in `serving`, which only this command pays for importing."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from paseo_protocol.cli.ctl.settings import CommandError
from paseo_protocol.files import InputError


def open_app(
    context: typer.Context,
    listen: Annotated[
        str | None,
        typer.Option(
            metavar="HOST:PORT", help="Where to serve. By default 127.0.0.1:6780. Port 0 takes a free one."
        ),
    ] = None,
    no_open: Annotated[bool, typer.Option("--no-open", help="Do not open the browser.")] = False,
    demo: Annotated[bool, typer.Option("--demo", help="Show pretend agents, with no daemon.")] = False,
    build: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write the app's files to this folder, and serve nothing."),
    ] = None,
) -> None:
    """Open Rambla, the app, in a browser, and serve it until interrupted. Prints its URL."""
    from paseo_protocol.cli.ctl import serving

    if build and (demo or listen):
        context.fail("--build serves nothing, so it takes neither --demo nor --listen")
    if demo and context.obj.host is not None:
        context.fail("--demo brings its own daemon, so it takes no --host")
    try:
        if build:
            serving.write_app(context.obj, build)
        else:
            serving.serve_app(context.obj, listen, demo=demo, opens_browser=not no_open)
    except InputError as error:
        raise CommandError("BUILD_FAILED", str(error)) from None
