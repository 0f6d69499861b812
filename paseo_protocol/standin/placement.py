"""Says which project a directory belongs to, and how it is checked out."""

from __future__ import annotations

import hashlib
import posixpath
from typing import TYPE_CHECKING, Any

from paseo_protocol import messages as m

if TYPE_CHECKING:
    from paseo_protocol.standin.daemon import StandIn


def project_of(daemon: StandIn, cwd: str) -> m.ProjectDescriptor:
    """Describes the project of a directory, added or not. A worktree belongs to that of its repository."""
    checkout = daemon.git.find(cwd)
    root = checkout.repository_root if checkout and checkout.is_worktree else cwd
    id = root
    if "stableProjectIdentity" in daemon.behaviour.features:
        id = f"prj_{hashlib.sha256(ascii(root).encode()).hexdigest()[:16]}"
    custom_name = (daemon.projects[id].project_custom_name or None) if id in daemon.projects else None
    return m.ProjectDescriptor(
        project_id=id,
        project_key=f"host:{daemon.server_id}:{root}",
        project_display_name=custom_name or folder_name(root),
        project_custom_name=custom_name,
        project_root_path=root,
        project_kind="git" if checkout else "non_git",
    )


def folder_name(path: str) -> str:
    """Returns the last part of a path."""
    return posixpath.basename(path.rstrip("/")) or path


def placement(daemon: StandIn, cwd: str, workspace_name: str | None = None) -> m.ProjectPlacement:
    """Describes where a directory is: its project and its checkout."""
    project, found = project_of(daemon, cwd), daemon.git.find(cwd)
    checkout: m.ProjectCheckout
    if found is None:
        checkout = m.NonGitProjectCheckout(cwd=cwd, current_branch=None, remote_url=None, main_repo_root=None)
    else:
        git: dict[str, Any] = {
            "current_branch": found.branch,
            "remote_url": None,
            "worktree_root": found.root,
        }
        if found.is_worktree:
            checkout = m.PaseoProjectCheckout(cwd=cwd, main_repo_root=found.repository_root, **git)
        else:
            checkout = m.UserProjectCheckout(cwd=cwd, main_repo_root=None, **git)
    return m.ProjectPlacement(
        project_key=project.project_id,
        project_name=project.project_display_name,
        workspace_name=workspace_name,
        checkout=checkout,
    )


def workspace_of(daemon: StandIn, agent: m.AgentSnapshot) -> m.WorkspaceDescriptor | None:
    """Returns an agent's workspace, or None if it has none or that is archived."""
    # COMPAT(agentWorkspace): added in v0.1.97, remove after 2027-06-26 once the schemas require the field.
    return None if agent.workspace_id is None else daemon.workspaces.get(agent.workspace_id)


def placement_of(daemon: StandIn, agent: m.AgentSnapshot) -> m.ProjectPlacement:
    """Describes where an agent works."""
    workspace = workspace_of(daemon, agent)
    if workspace and workspace.project and workspace.workspace_directory == agent.cwd:
        return workspace.project
    return placement(daemon, agent.cwd)
