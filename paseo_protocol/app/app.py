"""Defines `App`, which takes the view's commands and answers with updates."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from paseo_protocol.client.core.channel import NewBox
from paseo_protocol.client.transport import Opener


class App:
    """Runs the app on the current event loop. `emit` gets the updates of each turn of the loop as a list."""

    def __init__(
        self, emit: Callable[[list[dict[str, Any]]], None], *, transport: Opener, box: NewBox | None = None
    ) -> None:
        self._emit = emit

    def handle(self, command: Mapping[str, Any]) -> None:
        """Starts a command, `{id, name, arguments}`. One `result` or `failure` with its id will follow."""
        self._emit([{"type": "failure", "id": command["id"], "message": "The app has no such command."}])
