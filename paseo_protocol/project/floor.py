"""Applies the `floor` setting, which names the oldest release that a project still supports."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import date

from paseo_protocol.compat.window import require_old_enough
from paseo_protocol.files import InputError
from paseo_protocol.schema.loading.bundle import Release
from paseo_protocol.settings import Settings
from paseo_protocol.versions import Version


def checked_floor(settings: Settings, dates: Mapping[Version, date | None], today: date) -> Version | None:
    """Returns the floor, or None if none is set or there are no releases for it to apply to.

    `dates` gives the date of each release. Raises `InputError` if the floor is not among them or too recent.
    """
    if settings.floor is None or not dates:
        return None
    try:
        require_old_enough(settings.floor, dates, today)
    except ValueError as error:
        raise InputError(f"{settings.file}: floor: {error}") from None
    return settings.floor


def require_retired_below_floor(settings: Settings, table: Iterable[Release]) -> None:
    """Raises `InputError` if a supported release is marked `retired`, which would leave it uncompared."""
    for row in table:
        if row.retired and (settings.floor is None or row.version >= settings.floor):
            raise InputError(
                f"{settings.file}: floor: {row.version} is marked `retired`, so the floor must be later. "
                "To support it again, revert the change that retired it"
            )
