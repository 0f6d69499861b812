"""Lists, watches, creates and archives workspaces, as `client.workspaces`."""

from __future__ import annotations

import os
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from functools import partial

from paseo_protocol import messages as m
from paseo_protocol.client.core.directory import PAGE_SIZE
from paseo_protocol.client.resources.common import Resource, StrPath, not_found, on_daemon, present
from paseo_protocol.client.streams import QUEUE_LIMIT, Watch, through_outages
from paseo_protocol.wire import ProtocolError


class Workspaces(Resource):
    """Manages workspaces. A workspace is a directory, with the agents and terminals that work in it."""

    async def list(
        self, query: str | None = None, *, project_id: str | None = None
    ) -> Sequence[m.WorkspaceDescriptor]:
        """Returns the workspaces that are not archived, from all pages, the most recently active first.

        `query` is text to find in a workspace's name, id or project id, in any letter case.
        """
        wanted = m.WorkspaceFilter(query=query, project_id=project_id)
        first = await self._client.request(_page_request(wanted, None), resend=True)
        return _by_activity((await self._read_from(first.payload, wanted)).values())

    async def get(self, workspace_id: str) -> m.WorkspaceDescriptor:
        """Returns the workspace with this id. One that is archived is not found."""
        for workspace in await self.list(workspace_id):
            if _key(workspace) == workspace_id:
                return workspace
        raise not_found("fetch_workspaces_request", f"workspace {workspace_id}")

    async def watch(self) -> AsyncIterator[Mapping[str, m.WorkspaceDescriptor]]:
        """Yields the workspaces by id, first as they are now and then after each change or reconnect.

        The mapping is reused, so copy it if you keep it. Before 0.2.0 a daemon does not push what other
        clients do to workspaces.
        """
        known: dict[str, m.WorkspaceDescriptor] | None = None
        client, request = self._client, _page_request(None, None)
        async with Watch(client._session, client._subscriptions, lambda _: request, QUEUE_LIMIT) as updates:
            async for message in updates:
                if isinstance(message, m.FetchWorkspacesResponse):
                    read = partial(self._read_from, message.payload, None)
                    known = await through_outages(client._session, read)
                    yield known
                # On a legacy socket, another query's updates can come first.
                elif isinstance(message, m.WorkspaceUpdate) and known is not None:
                    apply = partial(self._apply, message.payload, known, updates.superseded)
                    if await through_outages(client._session, apply):
                        yield known

    async def open(self, path: StrPath) -> m.WorkspaceDescriptor:
        """Returns a workspace of this directory, and creates one only if the directory has none."""
        request = m.OpenProjectRequest(cwd=on_daemon(path))
        reply = await self._client.request(request)
        return present(reply.payload.workspace, request.type, "workspace")

    async def create(
        self, source: StrPath | m.WorkspaceSource, *, title: str | None = None
    ) -> m.WorkspaceDescriptor:
        """Creates a workspace in a directory, even if the directory has one already.

        `source` is the directory, or a model that also names a project or describes a new worktree.
        """
        if isinstance(source, str | os.PathLike):
            source = m.DirectoryWorkspaceSource(path=on_daemon(source))
        request = m.WorkspaceCreateRequest(source=await self._adapted(source), title=title)
        reply = await self._client.request(request)
        return present(reply.payload.workspace, request.type, "workspace")

    async def rename(self, workspace_id: str, title: str | None) -> str | None:
        """Sets a workspace's title, and returns it as stored. None brings back the derived name."""
        request = m.WorkspaceTitleSetRequest(workspace_id=workspace_id, title=title)
        return (await self._client.request(request, resend=True)).payload.title

    async def archive(self, workspace_id: str) -> str:
        """Archives a workspace with its agents and terminals, and returns the time of that.

        If it is the last workspace of a worktree that Paseo made, the worktree's directory is removed.
        """
        request = m.ArchiveWorkspaceRequest(workspace_id=workspace_id)
        reply = await self._client.request(request)
        return present(reply.payload.archived_at, request.type, "time of archiving")

    async def restore(self, workspace_id: str) -> m.WorkspaceDescriptor:
        """Brings back an archived workspace, and returns it. A worktree is checked out again."""
        await self._client.request(m.WorkspaceRecoveryRestoreRequest(workspace_id=workspace_id))
        return await self.get(workspace_id)

    async def _read_from(
        self, page: m.FetchWorkspacesResponsePayload, wanted: m.WorkspaceFilter | None
    ) -> dict[str, m.WorkspaceDescriptor]:
        """Returns the workspaces of this page and of all later ones."""
        found = {_key(workspace): workspace for workspace in page.entries}
        cursors: set[str | None] = {None}
        while page.page_info.has_more:
            if (cursor := page.page_info.next_cursor) in cursors:
                place = "/message/payload/pageInfo/nextCursor"
                raise ProtocolError("does not advance", place, "fetch_workspaces_response")
            cursors.add(cursor)
            page = (await self._client.request(_page_request(wanted, cursor), resend=True)).payload
            found |= {_key(workspace): workspace for workspace in page.entries}
        return found

    async def _apply(
        self, change: m.WorkspaceChange, known: dict[str, m.WorkspaceDescriptor], is_superseded: bool
    ) -> bool:
        """Applies a change that the daemon pushed, and returns whether there is news."""
        # The fields are tested, not the class, because the change may be an `Unfit`.
        if (changed := getattr(change, "workspace", None)) is not None:
            known[_key(changed)] = changed
            return True
        if getattr(change, "kind", None) != "remove" or (id := getattr(change, "id", None)) is None:
            return False
        if is_superseded:  # The workspace may only have left the narrower query that replaced ours.
            for workspace in await self.list(id):
                if _key(workspace) == id:
                    known[id] = workspace
                    return True
        return known.pop(id, None) is not None

    async def _adapted(self, source: m.WorkspaceSource) -> m.WorkspaceSource:
        """Rewrites a source in fields that this daemon knows, or raises `Unsupported` if it has none."""
        # COMPAT(placementFields): added in v0.2.0, remove after 2027-06-25 once daemon floor >= v0.2.0.
        if isinstance(source, m.DirectoryWorkspaceSource) and source.project_id is not None:
            await self._require("0.2.0", "choosing a directory's project")
        if not isinstance(source, m.WorktreeWorkspaceSource):
            return source
        if source.branch_name is not None:
            await self._require("0.2.0", "naming a worktree's new branch")
        change = source.checkout_source
        if change and change.forge not in (None, "github"):
            await self._require("0.2.0", "a forge other than GitHub")
        if change and await self._is_before("0.2.0"):
            return source.model_copy(update={"github_pr_number": change.number})
        return source


def _page_request(wanted: m.WorkspaceFilter | None, cursor: str | None) -> m.FetchWorkspacesRequest:
    return m.FetchWorkspacesRequest(
        filter=wanted,
        # In the daemon's own order, a workspace that becomes active between two pages would be skipped.
        sort=[m.WorkspaceSort(key="project_id", direction="asc")],
        page=m.PageRequest(limit=PAGE_SIZE, cursor=cursor),
    )


def _key(workspace: m.WorkspaceDescriptor) -> str:
    """Returns a workspace's id. An `Unfit` that has none is kept too, under a made-up key."""
    return getattr(workspace, "id", None) or f"unfit-{id(workspace)}"


def _by_activity(workspaces: Iterable[m.WorkspaceDescriptor]) -> list[m.WorkspaceDescriptor]:
    by_id = sorted(workspaces, key=_key)
    return sorted(by_id, key=lambda workspace: getattr(workspace, "activity_at", None) or "", reverse=True)
