"""Handlers for the status, the diffs and the commits of a pretend git checkout."""

from __future__ import annotations

from typing import Any

from paseo_protocol import messages as m
from paseo_protocol.base import Model
from paseo_protocol.standin.diffs import checkout_error, diff_fields
from paseo_protocol.standin.dispatch import Handler
from paseo_protocol.standin.errors import RequestError
from paseo_protocol.standin.sockets import Socket
from paseo_protocol.standin.watching import checkout_changed


def status(request: m.CheckoutStatusRequest, socket: Socket) -> Model:
    """Describes a folder's checkout: its branch, its base, and whether it has changes."""
    git = socket.daemon.git
    fields: dict[str, Any] = {"request_id": request.request_id, "cwd": request.cwd, "has_remote": False}
    fields |= dict.fromkeys(("error", "upstream_ref", "ahead_of_origin", "behind_of_origin", "remote_url"))
    if (checkout := git.find(request.cwd)) is None:
        fields |= dict.fromkeys(("repo_root", "current_branch", "is_dirty", "base_ref", "ahead_behind"))
        return m.CheckoutStatusResponse(payload=m.NonGitCheckoutStatus(**fields))
    shared = len(checkout.shared_with(checkout.base))
    distance = m.AheadBehind(
        ahead=len(checkout.history) - shared, behind=len(checkout.branches[checkout.base]) - shared
    )
    fields.update(
        repo_root=checkout.root,
        main_repo_root=checkout.repository_root if checkout.is_worktree else None,
        current_branch=checkout.branch,
        is_dirty=git.is_dirty(checkout),
        base_ref=checkout.base,
        ahead_behind=None if checkout.branch == checkout.base else distance,
    )
    payload = m.PaseoCheckoutStatus(**fields) if checkout.is_worktree else m.UserCheckoutStatus(**fields)
    return m.CheckoutStatusResponse(payload=payload)


def get_diff(request: m.CheckoutDiffGetRequest, socket: Socket) -> Model:
    """Returns a checkout's diff once."""
    fields = diff_fields(socket.daemon, request.cwd, request.compare)
    payload = m.CheckoutDiffGetResponsePayload(request_id=request.request_id, **fields)
    return m.CheckoutDiffGetResponse(payload=payload)


def subscribe_to_diff(request: m.SubscribeCheckoutDiffRequest, socket: Socket) -> Model:
    """Returns a checkout's diff, and subscribes the socket to its changes."""
    fields = diff_fields(socket.daemon, request.cwd, request.compare)
    payload = m.SubscribeCheckoutDiffResponsePayload(
        request_id=request.request_id, subscription_id=socket.subscribe("diff", request).key, **fields
    )
    return m.SubscribeCheckoutDiffResponse(payload=payload)


def unsubscribe_from_diff(request: m.UnsubscribeCheckoutDiffRequest, socket: Socket) -> None:
    """Ends a subscription to a diff. There is no reply."""
    socket.slots.pop(("diff", request.subscription_id), None)


def refresh(request: m.CheckoutRefreshRequest, socket: Socket) -> Model:
    """Does nothing, since the stand-in keeps no diff that could be out of date."""
    payload = m.CheckoutActionResult(request_id=request.request_id, cwd=request.cwd, success=True, error=None)
    return m.CheckoutRefreshResponse(payload=payload)


def commit(request: m.CheckoutCommitRequest, socket: Socket) -> Model:
    """Commits every change, since a pretend repository has no index."""
    daemon, error = socket.daemon, None
    try:
        checkout = daemon.git.require(request.cwd)
        if not daemon.git.is_dirty(checkout):
            raise RequestError("nothing to commit, working tree clean")
        checkout.commit(daemon.disk.tree(checkout.root))
        checkout_changed(daemon, checkout, has_new_commit=True)
    except RequestError as failure:
        error = checkout_error(failure)
    payload = m.CheckoutActionResult(
        request_id=request.request_id, cwd=request.cwd, success=error is None, error=error
    )
    return m.CheckoutCommitResponse(payload=payload)


HANDLERS: dict[type, Handler] = {
    m.CheckoutStatusRequest: status,
    m.CheckoutDiffGetRequest: get_diff,
    m.SubscribeCheckoutDiffRequest: subscribe_to_diff,
    m.UnsubscribeCheckoutDiffRequest: unsubscribe_from_diff,
    m.CheckoutRefreshRequest: refresh,
    m.CheckoutCommitRequest: commit,
}
