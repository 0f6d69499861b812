"""Tells the clients that watch a file, a diff or a workspace when the stand-in's files change."""

from __future__ import annotations

from typing import TYPE_CHECKING

from paseo_protocol import messages as m
from paseo_protocol.standin.diffs import diff_fields
from paseo_protocol.standin.disk import absolute, is_within
from paseo_protocol.standin.errors import RequestError
from paseo_protocol.standin.git import Checkout
from paseo_protocol.standin.workspaces import update_workspace, workspaces_in

if TYPE_CHECKING:
    from paseo_protocol.standin.daemon import StandIn


def path_in(cwd: str, path: str) -> str:
    """Returns the absolute path that a request means. Raises `RequestError` if it lies outside `cwd`."""
    if not is_within(whole := absolute(cwd, path), cwd):
        raise RequestError("Access outside of workspace is not allowed")
    return whole


def file_version(daemon: StandIn, cwd: str, path: str) -> m.FileVersion:
    """Describes the present state of a file, without its content."""
    try:
        whole = path_in(cwd, path)
        if whole not in daemon.disk.files and whole not in daemon.disk.directories:
            return m.MissingFileVersion(cwd=cwd, path=path)
        content, modified_at, revision = daemon.disk.file(whole)
    except RequestError as error:
        return m.UnreadableFileVersion(cwd=cwd, path=path, error=str(error))
    return m.ReadyFileVersion(
        cwd=cwd, path=path, size=len(content), modified_at=modified_at, revision=revision
    )


def path_changed(daemon: StandIn, path: str) -> None:
    """Notifies whoever watches a file that was written, or anything in a folder that was deleted."""
    for held in daemon.subscriptions("file"):
        if is_within(absolute(held.request.cwd, held.request.path), path):
            version = file_version(daemon, held.request.cwd, held.request.path)
            held.publish(
                m.FsFileUpdate(payload=m.FsFileUpdatePayload(subscription_id=held.key, version=version))
            )
    if checkout := daemon.git.find(path):
        checkout_changed(daemon, checkout, has_new_commit=False)


def checkout_changed(daemon: StandIn, checkout: Checkout, *, has_new_commit: bool) -> None:
    """Sends new diffs of a checkout to their subscribers, and brings its workspaces up to date."""
    for held in daemon.subscriptions("diff"):
        cwd, compare = held.request.cwd, held.request.compare
        if daemon.git.find(cwd) is checkout and (has_new_commit or compare.mode != "base"):
            payload = m.CheckoutDiffUpdatePayload(
                subscription_id=held.key, **diff_fields(daemon, cwd, compare)
            )
            held.publish(m.CheckoutDiffUpdate(payload=payload))
    for id in workspaces_in(daemon, checkout.root):
        update_workspace(daemon, id)
