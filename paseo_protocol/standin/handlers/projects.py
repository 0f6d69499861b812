"""Handlers that list, add, rename and remove projects."""

from __future__ import annotations

from typing import Any

from paseo_protocol import messages as m
from paseo_protocol.base import Model
from paseo_protocol.standin.dispatch import Handler
from paseo_protocol.standin.errors import RequestError
from paseo_protocol.standin.sockets import Socket
from paseo_protocol.standin.titles import trim
from paseo_protocol.standin.workspaces import (
    add_project,
    archive_workspace,
    require_directory,
    update_workspace,
)


def list_projects(request: m.ProjectListRequest, socket: Socket) -> Model:
    """Lists all projects, including those that have no workspace."""
    projects = list(socket.daemon.projects.values())
    payload = m.ProjectListResponsePayload(request_id=request.request_id, projects=projects)
    return m.ProjectListResponse(payload=payload)


def add(request: m.ProjectAddRequest, socket: Socket) -> Model:
    """Adds the project of a directory, unless it exists, and returns it."""
    outcome: dict[str, Any]
    try:
        require_directory(socket.daemon, request.cwd)
        outcome = {"project": add_project(socket.daemon, request.cwd), "error": None}
    except RequestError as error:
        outcome = {"project": None, "error": str(error), "error_code": error.code}
    return m.ProjectAddResponse(payload=m.ProjectAddResponsePayload(request_id=request.request_id, **outcome))


def _workspaces_of(socket: Socket, project_id: str) -> list[str]:
    return [id for id, workspace in socket.daemon.workspaces.items() if workspace.project_id == project_id]


def rename(request: m.ProjectRenameRequest, socket: Socket) -> Model:
    """Sets a project's name, or brings back the derived one, and updates its workspaces."""
    daemon, id, name = socket.daemon, request.project_id, trim(request.custom_name or "") or None
    if project := daemon.projects.get(id):
        daemon.projects[id] = project.model_copy(update={"project_custom_name": name})
        add_project(daemon, project.project_root_path)
        for workspace_id in _workspaces_of(socket, id):
            update_workspace(daemon, workspace_id)
    payload = m.ProjectRenameResponsePayload(
        request_id=request.request_id,
        project_id=id,
        accepted=bool(project),
        custom_name=name if project else None,
        error=None if project else "Project not found",
    )
    return m.ProjectRenameResponse(payload=payload)


def remove(request: m.ProjectRemoveRequest, socket: Socket) -> Model:
    """Archives a project's workspaces and forgets it. A daemon accepts an id that it does not know, too."""
    daemon, id = socket.daemon, request.project_id
    project, workspace_ids = daemon.projects.pop(id, None), _workspaces_of(socket, id)
    for workspace_id in workspace_ids:
        archive_workspace(daemon, workspace_id, removed_project_id=id)
    if project:
        daemon.announce(m.ProjectUpdate(payload=m.ProjectRemoval(project_id=id)))
    for held in [] if workspace_ids else daemon.subscriptions("workspaces"):
        held.publish(m.WorkspaceUpdate(payload=m.WorkspaceRemoval(id=id, removed_project_id=id)))
    payload = m.ProjectRemoveResponsePayload(
        request_id=request.request_id,
        project_id=id,
        accepted=True,
        removed_workspace_ids=workspace_ids,
        error=None,
    )
    return m.ProjectRemoveResponse(payload=payload)


HANDLERS: dict[type, Handler] = {
    m.ProjectListRequest: list_projects,
    m.ProjectAddRequest: add,
    m.ProjectRenameRequest: rename,
    m.ProjectRemoveRequest: remove,
}
