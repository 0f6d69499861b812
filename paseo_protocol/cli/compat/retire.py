"""Defines `paseo-compat retire`, which ends the support of old releases."""

from __future__ import annotations

from datetime import date
from typing import Annotated

import typer

from paseo_protocol.cli.compat.options import TodayOption, parse_version
from paseo_protocol.files import InputError
from paseo_protocol.progress import showing_progress
from paseo_protocol.report.wording import printable
from paseo_protocol.settings import find_settings
from paseo_protocol.versions import Version


def retire(
    floor: Annotated[
        Version, typer.Argument(parser=parse_version, metavar="FLOOR", help="The oldest release to keep.")
    ],
    today: TodayOption = None,
) -> None:
    """Raise the floor, remove what only older releases need, and list the shims to delete by hand."""
    from paseo_protocol.project.retire import retire_releases

    settings = find_settings()
    if settings is None:
        raise InputError("no settings here: run `paseo-compat init`, which writes paseo-compat.toml")
    with showing_progress():
        lines = retire_releases(settings, floor, today or date.today())
    for line in lines:
        print(printable(line))
