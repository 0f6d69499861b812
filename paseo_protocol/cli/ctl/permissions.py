"""`permit ls`, `allow` and `deny`."""

from __future__ import annotations

from paseo_protocol import messages as m
from paseo_protocol.cli.ctl import values
from paseo_protocol.cli.ctl.screen import Column, Result, listing
from paseo_protocol.cli.ctl.settings import CommandError
from paseo_protocol.client import Client, RequestFailed

_PENDING = (
    Column("AGENT", "agentShortId", 12),
    Column("REQ_ID", "id", 12),
    Column("TOOL", "name", 20),
    Column("DESCRIPTION", "description"),
)
_ANSWERED = (
    Column("REQUEST ID", "requestId", 12),
    Column("AGENT", "agentShortId", 10),
    Column("TOOL", "name", 20),
    Column("RESULT", "result"),
)


async def ls(paseo: Client) -> Result:
    rows = [
        {"id": _short(request, agent), **_about(request, agent), "description": request.description or "-"}
        for agent in await paseo.agents.list(active=False)
        for request in agent.pending_permissions
    ]
    return listing(rows, _PENDING, "id")


def allowing(request: str | None, every: bool, input: str | None) -> m.AllowDecision:
    _check(request, every)
    return m.AllowDecision(
        updated_input=None if input is None else values.json_object(input, "--input", "INVALID_JSON")
    )


def denying(request: str | None, every: bool, message: str | None, interrupt: bool) -> m.DenyDecision:
    _check(request, every)
    if request is None and not every:
        raise CommandError(
            "MISSING_ARGUMENT", "name a request that `paseoctl permit ls` shows, or pass --all"
        )
    return m.DenyDecision(message=message, interrupt=interrupt or None)


async def answer(
    paseo: Client, agent_id: str, start: str | None, decision: m.AllowDecision | m.DenyDecision
) -> Result:
    agent = await paseo.agents.get(agent_id)
    rows: list[dict[str, str]] = []
    for request in _chosen(agent, start):
        try:
            await paseo.agents.answer(agent.id, request.id, decision)
        except RequestFailed as error:
            if rows and error.code == "not_pending":  # The answer before it ended the turn.
                continue
            raise
        result = "allowed" if decision.behavior == "allow" else "denied"
        rows.append({"requestId": _short(request, agent), **_about(request, agent), "result": result})
    return listing(rows, _ANSWERED, "requestId")


def _check(request: str | None, every: bool) -> None:
    if request == "":  # From a script's unset variable; it would be the start of every id.
        raise CommandError("MISSING_ARGUMENT", "the request's id is empty; name one, or pass --all")
    if request and every:
        raise CommandError("INVALID_OPTIONS", "give a request's id or --all, not both")


def _chosen(agent: m.AgentSnapshot, start: str | None) -> list[m.PermissionRequest]:
    pending = agent.pending_permissions
    if not pending:
        raise CommandError(
            "NO_PENDING_PERMISSIONS", f"agent {values.short(agent.id)} is not asking for anything"
        )
    if start is None:
        return pending
    found = [r for r in pending if r.id == start] or [r for r in pending if r.id.startswith(start)]
    if len(found) != 1:
        code, problem = (
            ("AMBIGUOUS_PERMISSION", "several requests") if found else ("PERMISSION_NOT_FOUND", "no request")
        )
        ids = ", ".join(request.id for request in found or pending)
        raise CommandError(code, f"{start} names {problem}; use one of {ids}")
    return found


def _short(request: m.PermissionRequest, agent: m.AgentSnapshot) -> str:
    """Eight characters, unless another request of the agent's starts with them too."""
    start = request.id[:8]
    return (
        start if sum(other.id.startswith(start) for other in agent.pending_permissions) == 1 else request.id
    )


def _about(request: m.PermissionRequest, agent: m.AgentSnapshot) -> dict[str, str]:
    return {"agentId": agent.id, "agentShortId": values.short(agent.id), "name": request.name}
