"""Handlers that create, list and archive Paseo's worktrees."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from paseo_protocol import messages as m
from paseo_protocol.base import Model
from paseo_protocol.standin.diffs import checkout_error
from paseo_protocol.standin.dispatch import Handler
from paseo_protocol.standin.errors import RequestError
from paseo_protocol.standin.sockets import Socket
from paseo_protocol.standin.workspaces import (
    add_workspace,
    archive_workspace,
    remove_if_unused,
    workspaces_in,
)
from paseo_protocol.standin.worktrees import make_worktree, repository_at

if TYPE_CHECKING:
    from paseo_protocol.standin.daemon import StandIn
    from paseo_protocol.standin.git import Checkout


def create(request: m.CreatePaseoWorktreeRequest, socket: Socket) -> Model:
    """Makes a worktree, with a workspace in it."""
    wanted = m.WorktreeWorkspaceSource(
        worktree_slug=request.worktree_slug,
        action=request.action,
        ref_name=request.ref_name,
        checkout_source=request.checkout_source,
        github_pr_number=request.github_pr_number,
    )
    workspace, error = None, None
    try:
        workspace = add_workspace(socket.daemon, make_worktree(socket.daemon, request.cwd, wanted))
    except RequestError as failure:
        error = str(failure)
    payload = m.CreatePaseoWorktreeResponsePayload(
        request_id=request.request_id, workspace=workspace, error=error, setup_terminal_id=None
    )
    return m.CreatePaseoWorktreeResponse(payload=payload)


def _worktrees_of(daemon: StandIn, cwd: str | None) -> list[Checkout]:
    if not cwd:
        raise RequestError("cwd or repoRoot is required")
    return [each for each in daemon.git.of_repository(repository_at(daemon, cwd)) if each.is_worktree]


def list_worktrees(request: m.PaseoWorktreeListRequest, socket: Socket) -> Model:
    """Lists the worktrees that Paseo made of a repository."""
    found, error = [], None
    try:
        found = _worktrees_of(socket.daemon, request.repo_root or request.cwd)
    except RequestError as failure:
        error = checkout_error(failure)
    worktrees = [
        m.PaseoWorktree(
            worktree_path=each.root,
            created_at=each.created_at,
            branch_name=each.branch,
            head=each.history[-1].sha,
        )
        for each in found
    ]
    payload = m.PaseoWorktreeListResponsePayload(
        request_id=request.request_id, worktrees=worktrees, error=error
    )
    return m.PaseoWorktreeListResponse(payload=payload)


def _named_worktree(daemon: StandIn, request: m.PaseoWorktreeArchiveRequest) -> Checkout:
    if request.worktree_path:
        if (found := daemon.git.find(request.worktree_path)) and found.is_worktree:
            return found
        raise RequestError("Worktree is not a Paseo-owned worktree", "NOT_ALLOWED")
    for worktree in _worktrees_of(daemon, request.repo_root):
        if worktree.branch == request.branch_name:
            return worktree
    raise RequestError(f"Paseo worktree not found for branch {request.branch_name}")


def archive(request: m.PaseoWorktreeArchiveRequest, socket: Socket) -> Model:
    """Archives one workspace of a worktree, or all of them. The worktree is deleted with its last one."""
    daemon = socket.daemon
    outcome: dict[str, Any]
    try:
        worktree = _named_worktree(daemon, request)
        ids = workspaces_in(daemon, worktree.root)
        if request.scope != "worktree" and daemon.behaviour.since("0.1.97"):
            ids = [id for id in ids if request.workspace_id in (None, id)][:1]
        agents = [agent_id for id in ids for agent_id in archive_workspace(daemon, id)]
        remove_if_unused(daemon, worktree)
        outcome = {"success": True, "removed_agents": agents, "error": None}
    except RequestError as error:
        outcome = {"success": False, "removed_agents": [], "error": checkout_error(error)}
    payload = m.PaseoWorktreeArchiveResponsePayload(request_id=request.request_id, **outcome)
    return m.PaseoWorktreeArchiveResponse(payload=payload)


HANDLERS: dict[type, Handler] = {
    m.CreatePaseoWorktreeRequest: create,
    m.PaseoWorktreeListRequest: list_worktrees,
    m.PaseoWorktreeArchiveRequest: archive,
}
