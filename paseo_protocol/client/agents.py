"""Convenient methods for working with agents, available as `client.agents`."""

from __future__ import annotations

import builtins
import warnings
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import aclosing
from os import PathLike
from typing import Any

from paseo_protocol import messages as m
from paseo_protocol.base import ABSENT, Absent, JsonValue
from paseo_protocol.client.attaching import Attachment, Image, read_images, upload_files
from paseo_protocol.client.core.creation import (
    PARENT_LABEL,
    adapted,
    first_message_id,
    provider_and_model,
)
from paseo_protocol.client.core.directory import Directory
from paseo_protocol.client.core.errors import RequestFailed
from paseo_protocol.client.core.session import log
from paseo_protocol.client.core.titles import checked_title
from paseo_protocol.client.core.turn_state import IfRunning as IfRunning
from paseo_protocol.client.prompting import Prompting
from paseo_protocol.client.resources.common import StrPath, on_daemon, present
from paseo_protocol.client.turn_stream import Decide as Decide


class Agents(Prompting):
    """Creates, lists, prompts and removes a daemon's agents.

    An agent's id may be shortened to a unique prefix wherever the daemon, or a look-up here, resolves it.
    """

    async def list(
        self, filter: m.AgentFilter | None = None, *, active: bool | None = None, background: bool = False
    ) -> Sequence[m.AgentSnapshot]:
        """Returns the agents that match the filter, from all pages, with the latest to change first.

        With `active=False`, the agents of archived workspaces are included. With `background=True`, so are
        background agents, which daemons otherwise leave out.
        """
        directory = Directory(filter, active=active, background=background)
        await self._client._listing.read(directory)
        return [*directory.agents.values()]

    async def watch(
        self, filter: m.AgentFilter | None = None, *, background: bool = False
    ) -> AsyncIterator[Mapping[str, m.AgentSnapshot]]:
        """Yields the agents by id, first as they are now and then after each change.

        The mapping is reused, so copy it if you keep it. `background` is as for `list`.
        """
        async with aclosing(self._client._listing.watch(Directory(filter, background=background))) as lists:
            async for agents in lists:
                yield agents

    async def create(
        self,
        provider: str,
        cwd: StrPath | None = None,
        *,
        prompt: str | None = None,
        images: Iterable[Image] = (),
        attachments: Iterable[Attachment] = (),
        message_id: str | None = None,
        output_schema: Mapping[str, JsonValue] | None = None,
        model: str | None = None,
        mode: str | None = None,
        thinking: str | None = None,
        features: Mapping[str, JsonValue] | None = None,
        system_prompt: str | None = None,
        mcp_servers: Mapping[str, m.McpServerConfig] | None = None,
        provider_options: Mapping[str, JsonValue] | None = None,
        tool_policy: m.ToolPolicy | None = None,
        env: Mapping[str, str] | None = None,
        title: str | None = None,
        labels: Mapping[str, str] | None = None,
        parent: str | None = None,
        workspace_id: str | None = None,
        worktree: str | m.WorktreeTarget | None = None,
        auto_archive: bool = False,
        idempotency_key: str | None = None,
    ) -> m.AgentSnapshot:
        """Creates an agent of a provider, such as `"claude"` or `"claude/haiku"`, and returns it.

        It works in the workspace `workspace_id`, or in a new `worktree` of the repository at `cwd`, or beside
        its `parent`, or else in a new workspace for `cwd`. With a `prompt` it starts at once, and `follow`
        gives that turn. With an `idempotency_key`, a daemon that keeps receipts creates one agent however
        often it is asked, and any other daemon causes a warning. docs/agents.md describes each option.
        """
        provider, model = provider_and_model(provider, model)
        images, attachments = tuple(images), tuple(attachments)
        if prompt is not None and not prompt.strip():
            raise ValueError("the prompt is blank; give one with some text, or none")
        if prompt is None and (images or attachments or message_id or output_schema):
            raise ValueError("images, attachments, `message_id` and `output_schema` need a first `prompt`")
        if worktree is not None and workspace_id:
            raise ValueError("a worktree is a new workspace, so give `worktree` or `workspace_id`, not both")
        if idempotency_key and any(isinstance(each, PathLike) for each in attachments):
            raise ValueError("each upload differs, so with `idempotency_key`, attach files uploaded before")
        title = checked_title(title) if title else None
        labels, folder = dict(labels or {}), None if cwd is None else on_daemon(cwd)
        if parent is not None:
            # A daemon would only turn `callerAgentId` into this label, and then ignore `cwd`.
            above = await self.get(parent)
            labels[PARENT_LABEL] = above.id
            if not workspace_id and folder in (None, above.cwd):
                folder, workspace_id = above.cwd, None if worktree else above.workspace_id
        config = m.AgentSessionConfig(
            provider=provider,
            cwd=await self._folder_of(workspace_id) if folder is None else folder,
            model=model,
            mode_id=mode,
            thinking_option_id=thinking,
            feature_values=dict(features) if features else None,
            system_prompt=system_prompt,
            mcp_servers=dict(mcp_servers) if mcp_servers else None,
            provider_options=dict(provider_options) if provider_options else None,
            tool_policy=tool_policy,
            title=title or ABSENT,
        )
        request = m.CreateAgentRequest(
            config=config,
            initial_prompt=prompt,
            client_message_id=(message_id or first_message_id(idempotency_key)) if prompt else None,
            output_schema=dict(output_schema) if output_schema else None,
            images=[*await read_images(images)] or None,
            attachments=[*await upload_files(self._client, attachments)] or None,
            env=dict(env) if env else None,
            labels=labels or None,
            workspace_id=workspace_id,
            worktree=m.BranchOffTarget(new_branch=worktree) if isinstance(worktree, str) else worktree,
            auto_archive=auto_archive or None,
            idempotency_key=idempotency_key,
        )
        agent = await self._create(request)
        if prompt and agent.status == "running":
            self._turns.witness(agent)
        return agent

    async def update(
        self,
        agent_id: str,
        *,
        title: str | None = None,
        labels: Mapping[str, str] | None = None,
        model: str | Absent | None = ABSENT,
        thinking: str | Absent | None = ABSENT,
        mode: str | None = None,
        features: Mapping[str, JsonValue] | None = None,
    ) -> m.AgentSnapshot:
        """Changes what is given, and returns the agent as it is then.

        `labels` are added to those that it has. None as the `model` or `thinking` returns to the default.
        The changes are made in the order of the arguments, and those before one that fails stay in force.
        """
        title = None if title is None else checked_title(title)
        agent = await self.get(agent_id)
        changes: builtins.list[Any] = []
        if not isinstance(model, Absent):
            changes.append(m.SetAgentModelRequest(agent_id=agent.id, model_id=model))
        if not isinstance(thinking, Absent):
            changes.append(m.SetAgentThinkingRequest(agent_id=agent.id, thinking_option_id=thinking))
        if mode is not None:
            # Some providers accept any word as a mode. Another model may bring other modes.
            known = [each.id for each in agent.available_modes]
            if known and mode not in known and isinstance(model, Absent):
                reason = f"the agent has no mode {mode!r}, only {', '.join(known)}"
                raise RequestFailed("set_agent_mode_request", reason, "not_found")
            changes.append(m.SetAgentModeRequest(agent_id=agent.id, mode_id=mode))
        for feature_id, value in (features or {}).items():
            changes.append(m.SetAgentFeatureRequest(agent_id=agent.id, feature_id=feature_id, value=value))
        if changes and agent.archived_at:
            raise RequestFailed(changes[0].type, "the agent is archived; unarchive it first", "archived")
        if title or labels:
            names = m.UpdateAgentRequest(agent_id=agent.id, name=title, labels=dict(labels or {}) or None)
            await self._client.request(names, resend=True)
        if changes:
            # Older daemons change only an agent that is loaded, and reading its timeline loads it.
            await self._client.request(m.FetchAgentTimelineRequest(agent_id=agent.id, limit=1), resend=True)
        for change in changes:
            if notice := (await self._client.request(change, resend=True)).payload.notice:
                log.warning("The provider of agent %s says: %r", agent.id, notice.message)
        return await self.get(agent.id)

    async def detach(self, agent_id: str) -> None:
        """Frees the agent from its parent, so that it stands alone."""
        await self._client.request(m.AgentDetachRequest(agent_id=(await self.get(agent_id)).id))

    async def importable_sessions(
        self, cwd: StrPath | None = None, *, providers: Iterable[str] = (), limit: int | None = None
    ) -> Sequence[m.RecentProviderSession]:
        """Returns the latest sessions that were started outside Paseo, in one directory or in all."""
        request = m.FetchRecentProviderSessionsRequest(
            cwd=None if cwd is None else on_daemon(cwd),
            providers=[providers] if isinstance(providers, str) else [*providers] or None,
            limit=limit,
        )
        return (await self._client.request(request, resend=True)).payload.entries

    async def import_session(
        self,
        provider: str,
        session_id: str,
        cwd: StrPath,
        *,
        labels: Mapping[str, str] | None = None,
        workspace_id: str | None = None,
    ) -> m.AgentSnapshot:
        """Makes an agent of a session that a provider started in `cwd`, with its history, and returns it."""
        request = m.ImportAgentRequest(
            provider_id=provider,
            provider_handle_id=session_id,
            cwd=on_daemon(cwd),
            labels=dict(labels) if labels else None,
            workspace_id=workspace_id,
        )
        return (await self._client.request(request)).agent

    async def archive(self, agent_id: str) -> None:
        """Archives the agent."""
        agent = await self.get(agent_id)
        with self._turns.holding_queue(agent.id):
            await self._client.request(m.ArchiveAgentRequest(agent_id=agent.id))

    async def unarchive(self, agent_id: str) -> m.AgentSnapshot:
        """Brings an archived agent back, and returns it. One that is not archived is left as it is."""
        agent = await self.get(agent_id)
        if not agent.archived_at:  # The request reloads the agent, which would cancel a running turn.
            return agent
        await self._client.request(m.RefreshAgentRequest(agent_id=agent.id))
        return await self.get(agent.id)

    async def delete(self, agent_id: str) -> None:
        """Deletes the agent."""
        agent = await self.get(agent_id)
        with self._turns.holding_queue(agent.id):
            await self._client.request(m.DeleteAgentRequest(agent_id=agent.id))

    async def _create(self, request: m.CreateAgentRequest) -> m.AgentSnapshot:
        await self._client._connected(None)
        daemon = self._client.daemon
        # COMPAT(workspaceCheck): added in v0.2.0, remove after 2027-01-24 once daemon floor >= v0.2.0.
        # An older daemon would put the agent in a workspace that does not exist.
        if request.workspace_id and daemon.is_before("0.2.0"):
            await self._client.workspaces.get(request.workspace_id)
        # COMPAT(agentRequestReceipts): added in v0.8.0, remove after 2027-06-25 once daemon floor >= v0.8.0.
        if request.idempotency_key and not daemon.supports("agentRequestReceipts"):
            warnings.warn(
                f"this daemon ({daemon.version}) keeps no receipts, so it ignores `idempotency_key`, "
                "and asking again creates another agent",
                RuntimeWarning,
                stacklevel=3,
            )
        if isinstance(sent := adapted(request, daemon), m.CreateAgentRequest):
            resend = "agentRequestReceipts" if request.idempotency_key else False
            return (await self._client.request(sent, resend=resend)).agent
        reply = await self._client.request(sent, resend="creationLifecycle")
        return present(reply.payload.agent, sent.type, "agent")

    async def _folder_of(self, workspace_id: str | None) -> str:
        if not workspace_id:
            raise ValueError("say where the agent works: give `cwd`, `workspace_id` or `parent`")
        workspace = await self._client.workspaces.get(workspace_id)
        return present(workspace.workspace_directory, "fetch_workspaces_request", "directory")
