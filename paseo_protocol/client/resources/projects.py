"""Lists, adds, renames and removes projects, as `client.projects`."""

from __future__ import annotations

from collections.abc import Sequence

from paseo_protocol import messages as m
from paseo_protocol.client.resources.common import Resource, StrPath, not_found, on_daemon, present


class Projects(Resource):
    """Manages projects. A project is a repository or a directory, and groups the workspaces made from it."""

    async def list(self) -> Sequence[m.ProjectDescriptor]:
        """Returns the projects, including those that have no workspace."""
        return (await self._client.request(m.ProjectListRequest(), resend=True)).payload.projects

    async def add(self, path: StrPath) -> m.ProjectDescriptor:
        """Returns the project of a directory, and registers it if it is new. No workspace is made."""
        request = m.ProjectAddRequest(cwd=on_daemon(path))
        reply = await self._client.request(request, resend=True)
        return present(reply.payload.project, request.type, "project")

    async def rename(self, project_id: str, name: str | None) -> str | None:
        """Sets a project's name, and returns it as stored. None brings back the derived name."""
        request = m.ProjectRenameRequest(project_id=project_id, custom_name=name)
        return (await self._client.request(request, resend=True)).payload.custom_name

    async def remove(self, project_id: str) -> Sequence[str]:
        """Removes a project and archives its workspaces, whose ids it returns."""
        request = m.ProjectRemoveRequest(project_id=project_id)
        if not await self._exists(project_id):
            raise not_found(request.type, f"project {project_id}")
        return (await self._client.request(request)).payload.removed_workspace_ids or []

    async def _exists(self, project_id: str) -> bool:
        # COMPAT(projectList): added in v0.2.4, remove after 2027-06-25 once daemon floor >= v0.2.4.
        if not (await self._daemon()).supports("projectList"):
            request = m.FetchWorkspacesRequest(
                filter=m.WorkspaceFilter(project_id=project_id), page=m.PageRequest(limit=1)
            )
            page = (await self._client.request(request, resend=True)).payload
            # COMPAT(projectList): added in v0.2.4, remove after 2027-06-25 once daemon floor >= v0.2.4.
            empty = {project.project_id for project in page.empty_projects or ()}
            return project_id in empty | {workspace.project_id for workspace in page.entries}
        return any(project.project_id == project_id for project in await self.list())
