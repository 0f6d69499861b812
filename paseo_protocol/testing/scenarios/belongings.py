"""Creates a scenario's agents and workspaces, and afterwards removes them and nothing else.

They live in a workspace of their own. The workspace's title and a label on each agent hold a random mark, so
that they can be found even if the reply that named them was lost.
"""

from __future__ import annotations

from collections.abc import AsyncIterator
from typing import Any
from uuid import uuid4

from paseo_protocol import messages as m
from paseo_protocol.client import Client
from paseo_protocol.testing.scenarios.scenario import ScenarioError
from paseo_protocol.testing.scenarios.target import AgentSetup

LABEL = "paseo-compat-matrix"


class Belongings:
    """The workspaces, agents and schedules that one scenario has made."""

    def __init__(self, client: Client, setup: AgentSetup) -> None:
        self.mark = f"{LABEL}-{uuid4().hex[:8]}"
        self.labels = {LABEL: self.mark}
        self.may_have_schedules = False
        """Set it before creating a schedule, and give that the mark as its name."""
        self._client = client
        self._setup = setup
        self._workspace_id: str | None = None
        self._projects: set[str] = set()
        """The projects that our workspaces are in, or were in."""
        self._earlier_projects: set[str] | None = None
        """The projects that were there before. It is None until something may have been created."""

    async def workspace(self) -> str:
        """Returns the id of the scenario's workspace, and creates that the first time."""
        self._workspace_id = self._workspace_id or await self._new_workspace()
        return self._workspace_id

    async def new_worktree(self) -> m.WorkspaceDescriptor:
        """Creates a worktree of the scenarios' folder, named with the mark, and returns its workspace."""
        await self._note_projects()
        workspace = await self._client.worktrees.create(self._setup.cwd, self.mark, title=self.mark)
        self._projects.add(workspace.project_id)
        return workspace

    async def new_agent(self) -> str:
        """Creates an idle agent, and returns its id."""
        return (await self.create_with(self._client, workspace_id=await self.workspace())).id

    async def create_with(self, client: Client, **options: Any) -> m.AgentSnapshot:
        """Has a client create an agent. The `options` for `agents.create` must put it in our workspace."""
        setup = self._setup
        agent = await client.agents.create(
            setup.provider,
            setup.cwd,
            model=setup.model,
            mode=setup.mode,
            title=self.mark,
            labels=self.labels,
            **options,
        )
        if not self.owns(agent):
            raise ScenarioError(f"the new agent {agent.id} lacks our label, so it is left alone")
        return agent

    def owns(self, agent: m.AgentSnapshot) -> bool:
        """True if this scenario created the agent."""
        return (agent.labels or {}).get(LABEL) == self.mark

    async def remove(self, archiver: Client | None = None) -> None:
        """Deletes the schedules and agents, archives the workspaces, and removes a project added for them.

        `archiver` is the client that archives a plain workspace, if that matters.
        """
        if self._earlier_projects is None:
            return
        for schedule in await self._client.schedules.list() if self.may_have_schedules else ():
            if schedule.name == self.mark:
                await self._client.schedules.delete(schedule.id)
        # The labels are compared here, since a daemon that ignored a filter would have us delete everything.
        agents = await self._client.agents.list(m.AgentFilter(include_archived=True))
        for agent in filter(self.owns, agents):
            await self._client.request(m.DeleteAgentRequest(agent_id=agent.id), resend=True)
        shared = {agent.workspace_id for agent in agents if not self.owns(agent)}
        for workspace in [each async for page in self._workspace_pages() for each in page.entries]:
            if workspace.title != self.mark:
                continue
            if workspace.id in shared:
                raise ScenarioError("the workspace holds an agent that the scenario did not create")
            checkout = workspace.project.checkout if workspace.project else None
            if not isinstance(checkout, m.PaseoProjectCheckout):
                await (archiver or self._client).workspaces.archive(workspace.id)
            elif checkout.current_branch == self.mark:
                await self._client.request(
                    m.PaseoWorktreeArchiveRequest(worktree_path=checkout.cwd, scope="worktree")
                )
            else:
                raise ScenarioError("archiving the workspace could delete the worktree that it is in")
            self._projects.add(workspace.project_id)
        for project_id in self._projects - self._earlier_projects:
            await self._remove_if_empty(project_id)

    async def _note_projects(self) -> None:
        if self._earlier_projects is None:
            projects: set[str] = set()
            async for page in self._workspace_pages():
                projects.update(workspace.project_id for workspace in page.entries)
                projects.update(project.project_id for project in _empty_projects(page))
            self._earlier_projects = projects

    async def _new_workspace(self) -> str:
        await self._note_projects()
        source = m.DirectoryWorkspaceSource(path=self._setup.cwd)
        reply = await self._client.request(m.WorkspaceCreateRequest(source=source, title=self.mark))
        if (workspace := reply.payload.workspace) is None or workspace.title != self.mark:
            raise ScenarioError("the daemon did not create a new workspace with our title")
        return workspace.id

    async def _remove_if_empty(self, project_id: str) -> None:
        async for page in self._workspace_pages():
            if any(project.project_id == project_id for project in _empty_projects(page)):
                await self._client.request(m.ProjectRemoveRequest(project_id=project_id))

    async def _workspace_pages(self) -> AsyncIterator[m.FetchWorkspacesResponsePayload]:
        cursor = None
        while True:
            request = m.FetchWorkspacesRequest(
                sort=[m.WorkspaceSort(key="project_id", direction="asc")],  # This order does not change.
                page=m.PageRequest(limit=200, cursor=cursor),
            )
            page = (await self._client.request(request, resend=True)).payload
            yield page
            if not (cursor := page.page_info.next_cursor):
                return


def _empty_projects(page: m.FetchWorkspacesResponsePayload) -> list[m.ProjectDescriptor]:
    # COMPAT(emptyProjects): added in v0.1.97, remove after 2027-06-26 once the schemas require the field.
    return page.empty_projects or []
