"""Reads and watches the changes in a git checkout, as `client.diffs`.

A daemon keeps a diff for 15 seconds, so a plain read just after an agent's turn can miss all of its work.
A refresh renews only the diffs that are subscribed to, a moment after its reply, and sends only those that
changed. So even a single read subscribes, asks for a refresh, and allows some time for an update.
It waits longer if the checkout's status contradicts the diff, or if this client has just read it.
"""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import aclosing, suppress
from functools import partial
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from paseo_protocol import messages as m
from paseo_protocol.client.core.errors import Disconnected, RequestFailed
from paseo_protocol.client.resources.common import Resource, StrPath, on_daemon
from paseo_protocol.client.streams import QUEUE_LIMIT, Subscription, Watch, through_outages

if TYPE_CHECKING:
    from paseo_protocol.client.client import Client

T = TypeVar("T")
_Diff: TypeAlias = "m.SubscribeCheckoutDiffResponsePayload | m.CheckoutDiffUpdatePayload"
_SHORTEST_WAIT, _LONGEST_WAIT = 0.4, 5
_DAEMON_CACHE_SECONDS = 15
_CACHED_WAIT_FACTOR = 6
"""How many times longer `get` waits for a diff that this client has just caused the daemon to keep."""


class Diffs(Resource):
    """Reads what has changed in a repository or a worktree."""

    def __init__(self, client: Client) -> None:
        super().__init__(client)
        self._read_at: dict[str, float] = {}

    async def get(
        self, cwd: StrPath, *, base: str | bool = False, ignore_whitespace: bool = False
    ) -> Sequence[m.DiffFile]:
        """Returns the files with changes that are not committed, new files included.

        With `base`, it returns what was committed since that branch. True stands for the branch that the
        worktree started from, or else the repository's default branch.
        """
        request = _request(cwd, base, ignore_whitespace)
        async with aclosing(self._follow(request, self._client.subscribe(request))) as diffs:
            async for files in diffs:
                return files
        raise Disconnected("the client was closed")

    async def watch(
        self, cwd: StrPath, *, base: str | bool = False, ignore_whitespace: bool = False
    ) -> AsyncGenerator[Sequence[m.DiffFile], None]:
        """Yields what `get` returns, first as it is now and then whenever it differs."""
        client, request = self._client, _request(cwd, base, ignore_whitespace)
        updates: Watch = Watch(client._session, client._subscriptions, lambda _: request, QUEUE_LIMIT)
        async with aclosing(self._follow(request, updates)) as diffs:
            async for files in diffs:
                yield files

    async def _watch_without_refresh(
        self, cwd: StrPath, *, base: bool
    ) -> AsyncGenerator[Sequence[m.DiffFile], None]:
        """Yields each diff that the daemon sends on this connection. The first may be one that it kept."""
        request = _request(cwd, base, False)
        async with self._client.subscribe(request) as updates:
            async for message in updates:
                if isinstance(message, m.SubscribeCheckoutDiffResponse | m.CheckoutDiffUpdate):
                    yield _files(request.type, message.payload)

    async def _follow(
        self, request: m.SubscribeCheckoutDiffRequest, updates: Subscription
    ) -> AsyncGenerator[Sequence[m.DiffFile], None]:
        known = None
        async with updates:
            async for message in updates:
                diff = await self._current(message, updates, request)
                if diff and (files := _files(request.type, diff)) != known:
                    known = [*files]
                    self._note_read(request)
                    yield files

    async def _current(
        self, message: object, updates: Subscription, request: m.SubscribeCheckoutDiffRequest
    ) -> _Diff | None:
        """Returns the diff in a message. An acknowledgement's may be old, so it waits for a newer one."""
        if isinstance(message, m.CheckoutDiffUpdate):
            return message.payload
        if not isinstance(message, m.SubscribeCheckoutDiffResponse):
            return None
        session = self._client._session
        daemon = session.daemon

        def read(fetch: Callable[[], Awaitable[T]]) -> Awaitable[T]:
            return through_outages(session, fetch) if isinstance(updates, Watch) else fetch()

        refresh = partial(self._refresh, request.cwd)
        seconds = await read(refresh)
        following = await _next_within(updates, seconds)
        if following is None:
            if await read(partial(self._is_outdated, message.payload, request)):
                seconds = _DAEMON_CACHE_SECONDS
            elif self._was_just_read(request) and not isinstance(updates, Watch):
                seconds = min(_CACHED_WAIT_FACTOR * seconds, _DAEMON_CACHE_SECONDS)
            else:
                seconds = 0
            if seconds:  # The first refresh may only have joined a read that was already under way.
                await read(refresh)
            following = await _next_within(updates, seconds)
        if following is not None:
            return await self._current(following, updates, request)
        if session.daemon is daemon:
            return message.payload
        # An update may have been lost with the connection. The next one brings a new acknowledgement.
        await read(partial(self._client._connected, None))
        return None

    def _note_read(self, request: m.SubscribeCheckoutDiffRequest) -> None:
        now = asyncio.get_running_loop().time()
        self._read_at = {
            key: time for key, time in self._read_at.items() if now - time < 2 * _DAEMON_CACHE_SECONDS
        }
        self._read_at[repr(request)] = now

    def _was_just_read(self, request: m.SubscribeCheckoutDiffRequest) -> bool:
        """Returns whether this client read the diff so recently that the daemon may still cache it."""
        time = self._read_at.get(repr(request))
        return time is not None and asyncio.get_running_loop().time() - time < 2 * _DAEMON_CACHE_SECONDS

    async def _is_outdated(self, diff: _Diff, request: m.SubscribeCheckoutDiffRequest) -> bool:
        """Returns whether the status shows changes and the diff has none, or the other way round."""
        reply = await self._client.request(m.CheckoutStatusRequest(cwd=request.cwd), resend=True, check=False)
        status, compare = reply.payload, request.compare
        if compare.mode == "uncommitted":
            has_changes = getattr(status, "is_dirty", None)
        else:
            distance = getattr(status, "ahead_behind", None)
            is_same_base = compare.base_ref in (None, getattr(status, "base_ref", None))
            has_changes = distance.ahead > 0 if distance and is_same_base else None
        if has_changes is None or diff.error or (has_changes and compare.ignore_whitespace):
            return False
        return bool(has_changes) != bool(diff.files)

    async def _refresh(self, cwd: str) -> float:
        """Has the daemon read the checkout again, and returns how long to wait for a diff that changed.

        The time that the refresh takes shows how slow git is there.
        """
        clock = asyncio.get_running_loop().time
        began = clock()
        await self._client.request(m.CheckoutRefreshRequest(cwd=cwd), resend=True)
        return min(_SHORTEST_WAIT + 2 * (clock() - began), _LONGEST_WAIT)


async def _next_within(updates: Subscription, seconds: float) -> object | None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            return await anext(updates, None)
    return None


def _request(cwd: StrPath, base: str | bool, ignore_whitespace: bool) -> m.SubscribeCheckoutDiffRequest:
    compare = m.DiffCompare(
        mode="uncommitted" if base is False else "base",
        base_ref=base if isinstance(base, str) else None,
        ignore_whitespace=ignore_whitespace or None,
    )
    return m.SubscribeCheckoutDiffRequest(cwd=on_daemon(cwd), compare=compare)


def _files(request_type: str, diff: _Diff) -> list[m.DiffFile]:
    """Returns a diff's files. One that failed has none, and must not pass for a clean checkout."""
    if diff.diff_too_large:
        raise RequestFailed(request_type, "the diff is too large for the daemon to send", "diff_too_large")
    if diff.error:
        raise RequestFailed(request_type, diff.error.message, diff.error.code)
    return diff.files
