"""Turns the core's calls into futures."""

from __future__ import annotations

import asyncio
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from paseo_protocol.client.core.calls import Call
from paseo_protocol.client.core.raw import RawCall
from paseo_protocol.client.core.session import Session


@contextmanager
def reply_to(
    session: Session,
    request: Any,
    timeout: float | None = None,
    adapt: Callable[[Call], Call] = lambda call: call,
    **options: Any,
) -> Iterator[tuple[Call, asyncio.Future[Any]]]:
    """Starts a request, and gives its call and the future of its reply. Leaving the block stops waiting.

    `options` are fields of `Call`. Without a `timeout`, the request gets the session's time for its type.
    """
    reply = asyncio.get_running_loop().create_future()
    kind = RawCall if isinstance(request, dict) else Call
    if kind is RawCall:
        request = request | {"requestId": request.get("requestId") or session.new_id()}
    elif getattr(request, "request_id", True) in ("", None):
        request = request.model_copy(update={"request_id": session.new_id()})
    seconds = session.timeout_for(request) if timeout is None else timeout
    call = adapt(kind(request, partial(settle, reply), None if seconds == math.inf else seconds, **options))
    session.start(call)
    try:
        yield call, reply
    finally:
        reply.cancel()
        session.forget(call)


def settle(future: asyncio.Future[Any], outcome: Any) -> None:
    """Gives a future the reply or the exception that the core reported, unless it was cancelled."""
    if not future.done():
        (future.set_exception if isinstance(outcome, Exception) else future.set_result)(outcome)
