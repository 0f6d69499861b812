"""Creates, lists and removes the git worktrees that Paseo manages, as `client.worktrees`."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence

from paseo_protocol import messages as m
from paseo_protocol.client.core.errors import RequestFailed
from paseo_protocol.client.resources.common import Resource, StrPath, not_found, on_daemon


class Worktrees(Resource):
    """Manages worktrees, in which agents can change one repository without getting in each other's way."""

    async def create(
        self,
        repository: StrPath,
        name: str | None = None,
        *,
        new_branch: str | None = None,
        base: str | None = None,
        branch: str | None = None,
        pull_request: int | None = None,
        title: str | None = None,
    ) -> m.WorkspaceDescriptor:
        """Makes a worktree of a repository, and returns the new workspace that is in it.

        `name` names its directory. By default it gets a branch of that name, or else `new_branch`, which
        starts at `base`. With `branch` or `pull_request` it checks out what exists instead.
        """
        branches_off = new_branch is not None or base is not None
        if branches_off + (branch is not None) + (pull_request is not None) > 1:
            raise ValueError("give just one of `branch`, `pull_request`, and `new_branch` or `base`")
        source = m.WorktreeWorkspaceSource(
            cwd=on_daemon(repository),
            action="branch-off" if branch is None and pull_request is None else "checkout",
            worktree_slug=name,
            branch_name=new_branch,
            base_branch=base,
            ref_name=branch,
            checkout_source=None if pull_request is None else m.ChangeRequestSource(number=pull_request),
        )
        return await self._client.workspaces.create(source, title=title)

    async def list(self, repository: StrPath) -> Sequence[m.PaseoWorktree]:
        """Returns the worktrees that Paseo made of a repository. Any of its worktrees names it too."""
        request = m.PaseoWorktreeListRequest(cwd=on_daemon(repository))
        listed = (await self._client.request(request, resend=True)).payload.worktrees
        # The daemon's list can be 15 seconds old. Its workspaces and its directories show what changed since.
        known = {worktree.worktree_path: worktree for worktree in listed}
        branches = await self._branches_in_use(on_daemon(repository))
        folders: dict[str, dict[str, m.FileEntry]] = {}
        worktrees = []
        for path in known | branches:
            parent, name = re.split(r"[/\\](?=[^/\\]*$)", path)
            if parent not in folders:
                folders[parent] = await self._entries(parent)
            if entry := folders[parent].get(name):
                new = m.PaseoWorktree(
                    worktree_path=path, created_at=entry.modified_at, branch_name=branches.get(path)
                )
                worktrees.append(known.get(path, new))
        return worktrees

    async def archive(self, path: StrPath) -> Sequence[str]:
        """Archives every workspace in a worktree, and returns the ids of the agents that went with them.

        The directory is removed, with any changes that were not committed.
        """
        wanted = on_daemon(path)
        try:
            worktrees = await self.list(wanted)
        except RequestFailed as error:
            reason = f"cannot look for a worktree at {wanted}: {error.reason}"
            raise RequestFailed(error.request_type, reason, error.code, error.reply) from None
        for worktree in worktrees:
            if _normal(worktree.worktree_path) == _normal(wanted):
                request = m.PaseoWorktreeArchiveRequest(
                    worktree_path=worktree.worktree_path, scope="worktree"
                )
                return (await self._client.request(request)).payload.removed_agents or []
        raise not_found("paseo_worktree_archive_request", f"worktree of Paseo's at {wanted}")

    async def _branches_in_use(self, cwd: str) -> dict[str, str | None]:
        """Returns the branch of each worktree of this repository that has a workspace, by its path."""
        status = (await self._client.request(m.CheckoutStatusRequest(cwd=cwd), resend=True)).payload
        root = getattr(status, "main_repo_root", None) or getattr(status, "repo_root", None)
        placements = (getattr(each, "project", None) for each in await self._client.workspaces.list())
        return {
            checkout.worktree_root or checkout.cwd: checkout.current_branch
            for checkout in (placement.checkout for placement in placements if placement)
            if isinstance(checkout, m.PaseoProjectCheckout) and checkout.main_repo_root == root
        }

    async def _entries(self, folder: str) -> dict[str, m.FileEntry]:
        try:
            return {entry.name: entry for entry in await self._client.files.list(folder)}
        except RequestFailed as error:
            if "ENOENT" not in error.reason:
                raise
            return {}


def _normal(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))
