"""Chooses the folder in which the desktop keeps its data. Starts that share a folder share one process."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import platformdirs

from paseo_protocol.cache import digest
from paseo_protocol.client.address import Address


def data_folder(daemons: Sequence[Address], environment: Mapping[str, str], *, is_named: bool) -> Path:
    """Returns a folder for each daemon, so that a second start never hands a project to another daemon.

    No `daemons` means the demo. One that was found, and not named, keeps its folder when its port changes.
    """
    if not daemons:
        name = "demo"
    elif is_named:
        pairing = daemons[0].pairing
        place = pairing.server_id if pairing else daemons[0].unix_socket or daemons[0].url
        name = f"host-{digest(place)[:16]}"
    else:
        home = Path(environment.get("PASEO_HOME") or "~/.paseo").expanduser().resolve()
        name = f"local-{digest(str(home))[:16]}"
    return platformdirs.user_data_path("rambla", False) / name
