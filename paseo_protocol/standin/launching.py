"""Starts an agent as a request to create one describes it: in its workspace, and with its first prompt."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING, Any, TypeAlias
from uuid import uuid4

from paseo_protocol import messages as m
from paseo_protocol.standin.agents import PARENT_LABEL, Agent
from paseo_protocol.standin.errors import RequestError
from paseo_protocol.standin.titles import title_from
from paseo_protocol.standin.workspaces import add_workspace, archive_workspace, directory_of, remove_if_unused
from paseo_protocol.standin.worktrees import make_worktree

if TYPE_CHECKING:
    from paseo_protocol.standin.daemon import StandIn

AgentRequest: TypeAlias = m.CreateAgentRequest | m.AgentCreateRequest | m.InitialAgent


def start_agent(daemon: StandIn, request: AgentRequest, workspace_id: str | None) -> Agent:
    """Creates an agent, and starts its first turn if there is a prompt. Raises `RequestError` to refuse."""
    config = request.config
    provider = _usable_provider(daemon, config.provider)
    id = (None if isinstance(request, m.CreateAgentRequest) else request.agent_id) or str(uuid4())
    if id in daemon.agents:
        raise RequestError(f"Agent already exists: {id}")
    agent = daemon.add_agent(
        config.provider,
        title=config.title or title_from(request.initial_prompt),
        id=id,
        status="initializing",
        background=request.background,
        internal=request.internal,
        metadata=request.metadata,
        **_place(daemon, request, workspace_id),
        model=config.model or next((model.id for model in provider.models or () if model.is_default), None),
        thinking_option_id=config.thinking_option_id,
        effective_thinking_option_id=config.thinking_option_id,
        current_mode_id=config.mode_id or provider.default_mode_id or None,
        available_modes=provider.modes or [],
    )
    agent.creation = request
    agent.update(status="idle")
    if request.initial_prompt or request.images or request.attachments:
        agent.prompt(request.initial_prompt or "", request.client_message_id)
        assert agent.turn is not None
        agent.turn.attach(request.images, request.attachments)
        agent.turn.output_schema = request.output_schema
    if request.auto_archive:
        ended = turn_end(agent)
        daemon.runner.spawn(_archive_after(ended, agent, with_workspace=bool(_worktree_for(request))))
    return agent


def turn_end(agent: Agent) -> asyncio.Future[None]:
    """Returns a future for the end of the agent's running turn, or else of its next one."""
    ended: asyncio.Future[None] = asyncio.get_running_loop().create_future()
    has_started = agent.turn is not None

    def observe(closed: m.AgentSnapshot | None) -> None:
        nonlocal has_started
        has_started |= agent.turn is not None
        if (has_started and agent.turn is None and agent.snapshot.status != "running") or closed:
            agent.observers.remove(observe)
            if not ended.cancelled():
                ended.set_result(None)

    agent.observers.append(observe)
    return ended


def archive_one_off_agent(agent: Agent, *, with_workspace: bool) -> None:
    """Archives an agent that was made for one turn. With `with_workspace`, its workspace goes too."""
    daemon, workspace_id = agent.daemon, agent.snapshot.workspace_id
    if agent.id in daemon.agents and not agent.snapshot.archived_at:
        agent.archive()
    if with_workspace and workspace_id and workspace_id in daemon.workspaces:
        archive_workspace(daemon, workspace_id)
        remove_if_unused(daemon, daemon.git.find(agent.snapshot.cwd))


async def _archive_after(ended: asyncio.Future[None], agent: Agent, *, with_workspace: bool) -> None:
    await ended
    archive_one_off_agent(agent, with_workspace=with_workspace)


def _usable_provider(daemon: StandIn, name: str) -> m.ProviderSnapshotEntry:
    provider = next((entry for entry in daemon.providers if entry.provider == name), None)
    if provider is None:
        raise RequestError(f"Provider {name} is not configured")
    if provider.enabled is False:
        raise RequestError(f"Provider '{name}' is disabled")
    if provider.status == "unavailable":
        raise RequestError(f"Provider '{name}' is not available")
    return provider


def _place(daemon: StandIn, request: AgentRequest, workspace_id: str | None) -> dict[str, Any]:
    """Chooses a new agent's workspace, directory and labels.

    From 0.2.0, the directory of the named workspace, or else of the calling agent, replaces the `cwd`.
    """
    cwd, labels = request.config.cwd, request.labels or {}
    title = title_from(request.initial_prompt)
    caller = daemon.agents.get(request.caller_agent_id or "")
    if request.caller_agent_id and not (caller and caller.is_loaded):
        raise RequestError(f"Caller agent {request.caller_agent_id} not found")
    if caller:
        labels = labels | {PARENT_LABEL: caller.id}
    if worktree := _worktree_for(request):
        cwd = make_worktree(daemon, cwd, worktree)
        workspace_id = add_workspace(daemon, cwd, title).id
    elif workspace_id and daemon.behaviour.since("0.2.0"):
        if workspace_id not in daemon.workspaces:
            raise RequestError(f"Workspace {workspace_id} not found")
        cwd = directory_of(daemon.workspaces[workspace_id])
    elif caller:
        workspace_id, cwd = caller.snapshot.workspace_id, caller.snapshot.cwd
    elif not daemon.disk.is_directory(cwd):
        raise RequestError(f"Working directory does not exist or is not a directory: {cwd}")
    elif not workspace_id and daemon.behaviour.since("0.1.97"):
        workspace_id = add_workspace(daemon, cwd, title).id
    return {"workspace_id": workspace_id, "cwd": cwd, "labels": labels}


def _worktree_for(request: AgentRequest) -> m.WorktreeWorkspaceSource | None:
    """Describes the worktree that a request asks for, in any of the three ways that releases have had."""
    if isinstance(request, m.InitialAgent):
        return None
    match request.worktree:
        case m.BranchOffTarget(new_branch=name, base=base):
            return m.WorktreeWorkspaceSource(worktree_slug=name, base_branch=base)
        case m.CheckoutBranchTarget(branch=name):
            return m.WorktreeWorkspaceSource(action="checkout", ref_name=name)
        case m.CheckoutPrTarget(pr_number=number):
            return m.WorktreeWorkspaceSource(github_pr_number=number)
    if (git := request.git) and git.create_worktree:
        return m.WorktreeWorkspaceSource(
            worktree_slug=git.worktree_slug or git.new_branch_name,
            base_branch=git.base_branch,
            action=git.action,
            ref_name=git.ref_name,
            checkout_source=git.checkout_source,
            github_pr_number=git.github_pr_number,
        )
    return m.WorktreeWorkspaceSource(worktree_slug=request.worktree_name) if request.worktree_name else None
