"""Holds what the helpers share."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from paseo_protocol.client.core.errors import RequestFailed

if TYPE_CHECKING:
    from paseo_protocol.client.client import Client
    from paseo_protocol.client.core.features import Daemon

T = TypeVar("T")
StrPath: TypeAlias = str | os.PathLike[str]


class Resource:
    """The base of each group of helpers."""

    def __init__(self, client: Client) -> None:
        self._client = client

    async def _daemon(self) -> Daemon:
        """Waits for a connection, and returns its daemon."""
        await self._client._connected(None)
        return self._client.daemon

    async def _is_before(self, release: str) -> bool:
        """Waits for a connection, and returns whether its daemon is older than a release."""
        return (await self._daemon()).is_before(release)

    async def _require(self, release: str, what: str) -> None:
        """Raises `Unsupported` on a daemon before `release`. It is for fields that no feature announces."""
        (await self._daemon()).require_release(release, what)


def on_daemon(path: StrPath) -> str:
    """Returns a directory as text for a request. The daemon resolves a relative one against its own.

    A `Path` belongs to this machine, so it is made absolute. Text and a `PurePath` are sent as they are.
    """
    return os.fspath(path.expanduser().absolute() if isinstance(path, Path) else path)


def present(value: T | None, request_type: str, what: str) -> T:
    """Returns a field of a reply. Raises `RequestFailed` if the daemon left it out and gave no error."""
    if value is None:
        raise RequestFailed(request_type, f"the daemon sent no {what}, and no reason")
    return value


def not_found(request_type: str, what: str) -> RequestFailed:
    """Builds the error for a thing that a list from the daemon does not have."""
    return RequestFailed(request_type, f"there is no {what}", "not_found")
