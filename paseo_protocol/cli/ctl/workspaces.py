"""Decides which workspace `run` puts its agent in, and creates it if necessary."""

from __future__ import annotations

import os
from typing import NamedTuple

from paseo_protocol import messages as m
from paseo_protocol.cli.ctl.screen import notice
from paseo_protocol.cli.ctl.settings import CommandError
from paseo_protocol.cli.ctl.values import is_same_folder
from paseo_protocol.client import Client, RequestFailed

_FLAGS_OF_MODE = {
    "branch-off": ("new_branch", "base"),
    "checkout-branch": ("branch",),
    "checkout-pr": ("pr_number", "forge"),
}


class Worktree(NamedTuple):
    """Holds the worktree flags of a command. Each field is named after its flag in `run`."""

    worktree_mode: str | None
    worktree_slug: str | None
    new_branch: str | None
    base: str | None
    branch: str | None
    pr_number: int | None
    forge: str | None

    @property
    def given(self) -> list[str]:
        """Returns the names of the fields whose flags the user gave."""
        return [name for name, value in self._asdict().items() if value is not None]


class Place(NamedTuple):
    """Says where to put the agent: in an existing workspace, or in a new one made from `source`.

    With neither, it goes in the workspace of `caller`, the agent that is running this command.
    """

    workspace_id: str | None = None
    source: m.DirectoryWorkspaceSource | m.WorktreeWorkspaceSource | None = None
    caller: str | None = None

    @property
    def is_worktree(self) -> bool:
        """True if the agent gets a new worktree, so that `--cwd` names only the repository."""
        return isinstance(self.source, m.WorktreeWorkspaceSource)


def choose(cwd: str, workspace_id: str | None, new: str | None, worktree: Worktree) -> Place:
    """Decides where the agent goes, from the flags, then `PASEO_AGENT_ID`, then `PASEO_WORKSPACE_ID`.

    If none of them names a workspace, the agent gets a new one in `cwd`.
    """
    caller = os.environ.get("PASEO_AGENT_ID", "").strip() or None
    if workspace_id is not None and new:
        raise CommandError("INVALID_OPTIONS", "give --workspace or --new-workspace, not both")
    if new == "worktree":
        return Place(source=worktree_source(cwd, worktree, "--worktree-mode"), caller=caller)
    if worktree.given:
        raise CommandError("INVALID_OPTIONS", f"{_flag(worktree.given[0])} needs --new-workspace worktree")
    if not new:
        if workspace_id or caller:
            return Place(workspace_id or None, caller=caller)
        if inherited := os.environ.get("PASEO_WORKSPACE_ID", "").strip():
            return Place(inherited)
    return Place(source=m.DirectoryWorkspaceSource(path=cwd), caller=caller)


async def in_folder(paseo: Client, place: Place, folder: str) -> Place:
    """Returns a place in `folder`, which is a new workspace unless the given place is there already.

    A daemon takes an agent's folder from its workspace, whatever the request says.
    """
    if place.is_worktree:
        return place
    caller = await paseo.agents.get(place.caller) if place.caller else None
    if place.source is None:
        current = caller.cwd if caller else (await _find(paseo, place.workspace_id or "")).workspace_directory
        if current and is_same_folder(current, folder):
            return place
    return Place(source=m.DirectoryWorkspaceSource(path=folder), caller=place.caller)


async def find_or_create(paseo: Client, place: Place) -> m.WorkspaceDescriptor | None:
    """Finds or creates the place's workspace. Returns None if it is the caller's."""
    if place.workspace_id:
        return await _find(paseo, place.workspace_id)
    if place.source is None:
        return None
    workspace = await paseo.workspaces.create(place.source)
    notice(f"New workspace {workspace.id} ({workspace.name}); --workspace or PASEO_WORKSPACE_ID reuses it.")
    return workspace


async def _find(paseo: Client, workspace_id: str) -> m.WorkspaceDescriptor:
    try:
        return await paseo.workspaces.get(workspace_id)
    except RequestFailed as error:
        if error.code != "not_found":
            raise
    raise CommandError(
        "WORKSPACE_NOT_FOUND", f"there is no workspace {workspace_id}; `--new-workspace local` makes one"
    )


def worktree_source(cwd: str | None, flags: Worktree, mode_flag: str) -> m.WorktreeWorkspaceSource:
    """Checks the flags for a new worktree, and describes it. `mode_flag` is how errors name the mode."""
    mode = flags.worktree_mode or "branch-off"
    mode_flags = _FLAGS_OF_MODE[mode]
    for name in flags.given:
        if name not in ("worktree_mode", "worktree_slug", *mode_flags):
            raise CommandError("INVALID_OPTIONS", f"{_flag(name)} does not go with {mode_flag} {mode}")
    if mode != "branch-off" and not getattr(flags, mode_flags[0]):
        raise CommandError("INVALID_OPTIONS", f"{mode_flag} {mode} needs {_flag(mode_flags[0])}")
    change = m.ChangeRequestSource(number=flags.pr_number, forge=flags.forge) if flags.pr_number else None
    return m.WorktreeWorkspaceSource(
        cwd=cwd,
        action="branch-off" if mode == "branch-off" else "checkout",
        worktree_slug=flags.worktree_slug,
        branch_name=flags.new_branch or None,
        base_branch=flags.base,
        ref_name=flags.branch,
        checkout_source=change,
    )


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
