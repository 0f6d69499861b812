"""Adds, changes and archives the stand-in's workspaces, and adds the projects that they belong to."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple
from uuid import uuid4

from paseo_protocol import messages as m
from paseo_protocol.standin import delivery
from paseo_protocol.standin.diffs import diff_stat
from paseo_protocol.standin.directory import workspace_changed
from paseo_protocol.standin.disk import is_within
from paseo_protocol.standin.errors import RequestError
from paseo_protocol.standin.git import Checkout
from paseo_protocol.standin.placement import folder_name, placement, project_of
from paseo_protocol.standin.runner import now

if TYPE_CHECKING:
    from paseo_protocol.standin.daemon import StandIn


class ArchivedWorkspace(NamedTuple):
    """What is kept of a workspace, so that it can be restored."""

    workspace: m.WorkspaceDescriptor
    checkout: Checkout | None
    archived_at: str


def require_directory(daemon: StandIn, path: str) -> None:
    """Raises `RequestError` if the directory does not exist."""
    if not daemon.disk.is_directory(path):
        raise RequestError(f"Directory not found: {path}", "directory_not_found")


def add_project(daemon: StandIn, path: str) -> m.ProjectDescriptor:
    """Adds the project of a directory or brings it up to date, and tells clients if anything changed."""
    project = project_of(daemon, path)
    if daemon.projects.get(project.project_id) != project:
        daemon.projects[project.project_id] = project
        delivery.announce(daemon, m.ProjectUpdate(payload=m.ProjectUpsert(project=project)))
    return project


def empty_projects(daemon: StandIn) -> dict[str, m.ProjectDescriptor]:
    """Returns the projects that have no workspace, by their ids."""
    used = {workspace.project_id for workspace in daemon.workspaces.values()}
    return {id: project for id, project in daemon.projects.items() if id not in used}


def _derived(daemon: StandIn, path: str, title: str | None) -> dict[str, Any]:
    """Returns the fields of a workspace that follow from its directory and its title."""
    project, checkout = add_project(daemon, path), daemon.git.find(path)
    name = title or (checkout.branch if checkout else folder_name(path))
    fields: dict[str, Any] = {
        "project_id": project.project_id,
        "project_display_name": project.project_display_name,
        "project_custom_name": project.project_custom_name,
        "project_root_path": project.project_root_path,
        "project_kind": project.project_kind,
        "workspace_directory": path,
        "workspace_kind": "directory",
        "name": name,
        "title": title,
        "project": placement(daemon, path, name),
    }
    if checkout:
        fields["workspace_kind"] = "worktree" if checkout.is_worktree else "local_checkout"
        fields["worktree_slug"] = folder_name(checkout.root) if checkout.is_worktree else None
        fields["diff_stat"] = diff_stat(daemon, checkout)
        fields["git_runtime"] = m.WorkspaceGitRuntime(
            current_branch=checkout.branch,
            remote_url=None,
            is_paseo_owned_worktree=checkout.is_worktree,
            is_dirty=daemon.git.is_dirty(checkout),
        )
    return fields


def add_workspace(
    daemon: StandIn,
    path: str,
    title: str | None = None,
    id: str | None = None,
    *,
    background: bool | None = None,
) -> m.WorkspaceDescriptor:
    """Adds a workspace for a directory, and notifies subscribers."""
    id = id or f"wks_{uuid4().hex[:16]}"
    daemon.workspaces[id] = m.WorkspaceDescriptor(
        id=id,
        status="done",
        status_entered_at=now(),
        activity_at=None,
        scripts=[],
        background=background,
        **_derived(daemon, path, title),
    )
    workspace_changed(daemon, id)
    return daemon.workspaces[id]


def directory_of(workspace: m.WorkspaceDescriptor) -> str:
    """Returns the directory in which a workspace's agents work."""
    return workspace.workspace_directory or workspace.project_root_path


def workspace_at(daemon: StandIn, path: str) -> m.WorkspaceDescriptor:
    """Returns the workspace of a directory, adding one if there is none. Background ones do not count."""
    shown = (workspace for workspace in daemon.workspaces.values() if not workspace.background)
    found = (workspace for workspace in shown if workspace.workspace_directory == path)
    return next(found, None) or add_workspace(daemon, path)


def workspaces_in(daemon: StandIn, folder: str) -> list[str]:
    """Returns the ids of the workspaces whose directory is this folder, or lies below it."""
    return [id for id, each in daemon.workspaces.items() if is_within(directory_of(each), folder)]


def update_workspace(daemon: StandIn, id: str, **fields: Any) -> None:
    """Sets fields of a workspace, derives the others again, and notifies subscribers if it has changed."""
    old = daemon.workspaces[id]
    derived = _derived(daemon, directory_of(old), fields.get("title", old.title or None))
    if (new := m.WorkspaceDescriptor(**(vars(old) | fields | derived))) != old:
        daemon.workspaces[id] = new
        workspace_changed(daemon, id)


def archive_workspace(daemon: StandIn, id: str, removed_project_id: str | None = None) -> list[str]:
    """Archives a workspace with its agents, and kills its terminals. Returns the ids of those agents."""
    inside = (agent for agent in daemon.agents.values() if agent.snapshot.workspace_id == id)
    agents = [agent for agent in inside if not agent.snapshot.archived_at]
    for agent in agents:
        if not agent.snapshot.archived_at:  # It may have gone with its parent meanwhile.
            agent.archive()
    for terminal in [each for each in daemon.terminals.values() if each.workspace_id == id]:
        terminal.kill()
    workspace = daemon.workspaces.pop(id)
    daemon.archived_workspaces[id] = ArchivedWorkspace(
        workspace, daemon.git.find(directory_of(workspace)), now()
    )
    emptied = empty_projects(daemon).get(workspace.project_id)
    workspace_changed(daemon, id, empty_project=emptied, removed_project_id=removed_project_id)
    return [agent.id for agent in agents]


def restore_workspace(daemon: StandIn, id: str) -> None:
    """Brings back an archived workspace, without its agents. A deleted worktree is checked out again."""
    if id in daemon.workspaces:
        raise RequestError("This workspace is not archived, but it is unavailable from the host.")
    if id not in daemon.archived_workspaces:
        raise RequestError("This workspace is no longer known to the host.")
    workspace, checkout, _ = daemon.archived_workspaces.pop(id)
    if checkout and checkout.root not in daemon.git.checkouts:
        daemon.git.checkouts[checkout.root] = checkout
        daemon.disk.declare(checkout.root, checkout.history[-1].tree)
    daemon.workspaces[id] = workspace.model_copy(update={"status": "done"})
    workspace_changed(daemon, id)
    update_workspace(daemon, id)  # Its project or its files may have changed meanwhile.


def remove_if_unused(daemon: StandIn, checkout: Checkout | None) -> None:
    """Deletes one of Paseo's worktrees if no workspace is left in it. Its branch stays."""
    if checkout and checkout.is_worktree and not workspaces_in(daemon, checkout.root):
        del daemon.git.checkouts[checkout.root]
        daemon.disk.remove_folder(checkout.root)
