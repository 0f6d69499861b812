"""Handlers that list, open, change, archive and restore workspaces, which exist in memory only."""

from __future__ import annotations

from typing import Any
from uuid import uuid4

from paseo_protocol import messages as m
from paseo_protocol.base import ABSENT, Model
from paseo_protocol.standin.directory import (
    WORKSPACE_STATUSES,
    lists_workspace,
    page_of,
)
from paseo_protocol.standin.dispatch import Handler
from paseo_protocol.standin.errors import RequestError
from paseo_protocol.standin.runner import now
from paseo_protocol.standin.sockets import Socket
from paseo_protocol.standin.titles import trim
from paseo_protocol.standin.workspaces import (
    archive_workspace,
    directory_of,
    empty_projects,
    remove_if_unused,
    require_directory,
    restore_workspace,
    update_workspace,
    workspace_at,
)


def _sort_values(workspace: m.WorkspaceDescriptor) -> dict[str, Any]:
    return {
        "id": workspace.id,
        "status_priority": WORKSPACE_STATUSES.index(workspace.status),
        "activity_at": workspace.activity_at or "",
        "name": workspace.name.lower(),
        "project_id": workspace.project_id,
    }


def list_workspaces(request: m.FetchWorkspacesRequest, socket: Socket) -> Model:
    """Returns a page of workspaces, or the changes since a sync cursor, and subscribes if asked to."""
    journal = socket.daemon.workspace_journal
    listed = {id: each for id, each in socket.daemon.workspaces.items() if lists_workspace(request, each)}
    wanted, sync = journal.since(request.sync, listed) if request.sync else (set(listed), None)
    sort = [(by.key, by.direction) for by in request.sort or ()] or [("activity_at", "desc")]
    page, info = page_of(
        [listed[id] for id in wanted],
        _sort_values,
        sort,
        request.page,
        whole=bool(sync),
        name="fetch_workspaces",
    )
    subscription = socket.subscribe("workspaces", request) if request.subscribe else None
    if subscription:
        subscription.members.update(listed)
    if sync:
        page = [each.model_copy(update={"sync_seq": journal.changed_at[each.id]}) for each in page]
    payload = m.FetchWorkspacesResponsePayload(
        request_id=request.request_id,
        subscription_id=(subscription.id or str(uuid4())) if subscription else ABSENT,
        entries=page,
        empty_projects=[]
        if request.page and request.page.cursor
        else list(empty_projects(socket.daemon).values()),
        page_info=info,
        sync=sync,
    )
    return m.FetchWorkspacesResponse(payload=payload)


def open_project(request: m.OpenProjectRequest, socket: Socket) -> Model:
    """Returns the workspace of a directory, and adds one if it has none."""
    outcome: dict[str, Any]
    try:
        require_directory(socket.daemon, request.cwd)
        outcome = {"workspace": workspace_at(socket.daemon, request.cwd), "error": None}
    except RequestError as error:
        outcome = {"workspace": None, "error": str(error), "error_code": error.code}
    return m.OpenProjectResponse(
        payload=m.OpenProjectResponsePayload(request_id=request.request_id, **outcome)
    )


def _set(
    request: m.WorkspaceTitleSetRequest | m.WorkspacePinSetRequest, socket: Socket, **fields: str | None
) -> dict[str, Any]:
    """Sets fields of a workspace, and returns the fields of the reply."""
    ids = {"request_id": request.request_id, "workspace_id": request.workspace_id}
    if request.workspace_id not in socket.daemon.workspaces:
        return {**ids, **dict.fromkeys(fields), "accepted": False, "error": "Workspace not found"}
    update_workspace(socket.daemon, request.workspace_id, **fields)
    return {**ids, **fields, "accepted": True, "error": None}


def set_title(request: m.WorkspaceTitleSetRequest, socket: Socket) -> Model:
    """Sets a workspace's title, or brings back the derived name."""
    outcome = _set(request, socket, title=trim(request.title or "") or None)
    return m.WorkspaceTitleSetResponse(payload=m.WorkspaceTitleSetResponsePayload(**outcome))


def set_pin(request: m.WorkspacePinSetRequest, socket: Socket) -> Model:
    """Pins or unpins a workspace."""
    outcome = _set(request, socket, pinned_at=now() if request.pinned else None)
    return m.WorkspacePinSetResponse(payload=m.WorkspacePinSetResponsePayload(**outcome))


def archive(request: m.ArchiveWorkspaceRequest, socket: Socket) -> Model:
    """Archives a workspace and its agents. Repeating the request gives the same answer.

    From 0.2.0, a worktree is deleted with its last workspace.
    """
    daemon, id = socket.daemon, request.workspace_id
    if workspace := daemon.workspaces.get(id):
        archive_workspace(daemon, id)
        if daemon.behaviour.since("0.2.0"):
            remove_if_unused(daemon, daemon.git.find(directory_of(workspace)))
    at = daemon.archived_workspaces[id].archived_at if id in daemon.archived_workspaces else None
    payload = m.ArchiveWorkspaceResponsePayload(
        request_id=request.request_id,
        workspace_id=id,
        archived_at=at,
        error=None if at else f"Workspace not found: {id}",
    )
    return m.ArchiveWorkspaceResponse(payload=payload)


def restore(request: m.WorkspaceRecoveryRestoreRequest, socket: Socket) -> Model:
    """Brings back an archived workspace."""
    error = None
    try:
        restore_workspace(socket.daemon, request.workspace_id)
    except RequestError as failure:
        error = str(failure)
    payload = m.WorkspaceRecoveryRestoreResponsePayload(
        request_id=request.request_id, workspace_id=request.workspace_id, accepted=not error, error=error
    )
    return m.WorkspaceRecoveryRestoreResponse(payload=payload)


HANDLERS: dict[type, Handler] = {
    m.FetchWorkspacesRequest: list_workspaces,
    m.OpenProjectRequest: open_project,
    m.WorkspaceTitleSetRequest: set_title,
    m.WorkspacePinSetRequest: set_pin,
    m.ArchiveWorkspaceRequest: archive,
    m.WorkspaceRecoveryRestoreRequest: restore,
}
