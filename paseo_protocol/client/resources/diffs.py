"""Reads and watches the changes in a git checkout, as `client.diffs`.

A daemon keeps a diff for 15 seconds, so a plain read just after an agent's turn can miss all of its work.
A refresh renews only the diffs that are subscribed to, a moment after its reply, and sends only those that
changed. So even a single read subscribes, asks for a refresh, and allows some time for an update.
"""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import aclosing, suppress
from typing import TypeAlias

from paseo_protocol import messages as m
from paseo_protocol.client.core.errors import Disconnected, RequestFailed
from paseo_protocol.client.resources.common import Resource, StrPath, on_daemon

_Diff: TypeAlias = "m.SubscribeCheckoutDiffResponsePayload | m.CheckoutDiffUpdatePayload"
_SHORTEST_WAIT, _LONGEST_WAIT = 0.4, 5


class Diffs(Resource):
    """Reads what has changed in a repository or a worktree."""

    async def get(
        self, cwd: StrPath, *, base: str | bool = False, ignore_whitespace: bool = False
    ) -> Sequence[m.DiffFile]:
        """Returns the files with changes that are not committed, new files included.

        With `base`, it returns what was committed since that branch. True stands for the branch that the
        worktree started from, or else the repository's default branch.
        """
        async with aclosing(self.watch(cwd, base=base, ignore_whitespace=ignore_whitespace)) as diffs:
            async for files in diffs:
                return files
        raise Disconnected("the client was closed")

    async def watch(
        self, cwd: StrPath, *, base: str | bool = False, ignore_whitespace: bool = False
    ) -> AsyncGenerator[Sequence[m.DiffFile], None]:
        """Yields what `get` returns, first as it is now and then whenever it differs."""
        request = m.SubscribeCheckoutDiffRequest(
            cwd=on_daemon(cwd), compare=_compare(base, ignore_whitespace)
        )
        known = None
        async with self._client.subscribe(request) as updates:
            async for message in updates:
                diff = await self._current(message, updates, request.cwd)
                if diff and (files := _files(request.type, diff)) != known:
                    known = [*files]
                    yield files

    async def _current(self, message: object, updates: AsyncIterator[object], cwd: str) -> _Diff | None:
        """Returns the diff in an update. That in an acknowledgement may be old, so a newer one can win."""
        if isinstance(message, m.CheckoutDiffUpdate):
            return message.payload
        if not isinstance(message, m.SubscribeCheckoutDiffResponse):
            return None
        seconds, following = await self._refresh(cwd), None
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                following = await anext(updates, None)
        return await self._current(following, updates, cwd) or message.payload

    async def _refresh(self, cwd: str) -> float:
        """Has the daemon read the checkout again, and returns how long to wait for a diff that changed.

        The time that the refresh takes shows how slow git is there.
        """
        clock = asyncio.get_running_loop().time
        began = clock()
        await self._client.request(m.CheckoutRefreshRequest(cwd=cwd), resend=True)
        return min(_SHORTEST_WAIT + 2 * (clock() - began), _LONGEST_WAIT)


def _compare(base: str | bool, ignore_whitespace: bool) -> m.DiffCompare:
    return m.DiffCompare(
        mode="uncommitted" if base is False else "base",
        base_ref=base if isinstance(base, str) else None,
        ignore_whitespace=ignore_whitespace or None,
    )


def _files(request_type: str, diff: _Diff) -> list[m.DiffFile]:
    """Returns a diff's files. One that failed has none, and must not pass for a clean checkout."""
    if diff.diff_too_large:
        raise RequestFailed(request_type, "the diff is too large for the daemon to send", "diff_too_large")
    if diff.error:
        raise RequestFailed(request_type, diff.error.message, diff.error.code)
    return diff.files
