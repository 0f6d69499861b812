"""Implements `permit ls`, `permit allow` and `permit deny`."""

from __future__ import annotations

import re

from paseo_protocol import messages as m
from paseo_protocol.cli.ctl import values
from paseo_protocol.cli.ctl.screen import Column, Result, list_result
from paseo_protocol.cli.ctl.settings import CommandError
from paseo_protocol.client import Client, RequestFailed

_RANDOM_END = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}-4[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12})\Z", re.IGNORECASE)
"""Matches a random UUID at the end of an id. The group is the part that a user may leave out."""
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
    """Lists the pending permission requests of every agent that is not archived."""
    rows = [
        {
            "id": request.id,
            **_shared_cells(request, agent),
            "description": request.description or "-",
        }
        for agent in await paseo.agents.list(active=False, background=True)
        for request in agent.pending_permissions
    ]
    return list_result(rows, _PENDING, "id")


def allow_decision(request: str | None, every: bool, input: str | None) -> m.AllowDecision:
    """Checks the arguments of `permit allow`, and returns the decision to send."""
    _check_selection(request, every)
    return m.AllowDecision(
        updated_input=None if input is None else values.json_object(input, "--input", "INVALID_JSON")
    )


def deny_decision(request: str | None, every: bool, message: str | None, interrupt: bool) -> m.DenyDecision:
    """Checks the arguments of `permit deny`, and returns the decision to send."""
    _check_selection(request, every)
    if request is None and not every:
        raise CommandError(
            "MISSING_ARGUMENT", "name a request that `paseoctl permit ls` shows, or pass --all"
        )
    return m.DenyDecision(message=message, interrupt=interrupt or None)


async def answer(
    paseo: Client, agent_id: str, id_prefix: str | None, decision: m.AllowDecision | m.DenyDecision
) -> Result:
    """Answers the request that `id_prefix` names, or all of the agent's if that is None."""
    agent = await paseo.agents.get(agent_id)
    rows: list[dict[str, str]] = []
    for request in _select_requests(agent, id_prefix):
        try:
            await paseo.agents.answer(agent.id, request.id, decision)
        except RequestFailed as error:
            if rows and error.code == "not_pending":  # An earlier answer ended the turn.
                continue
            raise
        result = "allowed" if decision.behavior == "allow" else "denied"
        rows.append({"requestId": request.id, **_shared_cells(request, agent), "result": result})
    return list_result(rows, _ANSWERED, "requestId")


def _check_selection(request: str | None, every: bool) -> None:
    if request == "":  # A script's unset variable gives this, and it would match every id.
        raise CommandError("MISSING_ARGUMENT", "the request's id is empty; name one, or pass --all")
    if request and every:
        raise CommandError("INVALID_OPTIONS", "give a request's id or --all, not both")


def _select_requests(agent: m.AgentSnapshot, id_prefix: str | None) -> list[m.PermissionRequest]:
    pending = agent.pending_permissions
    if not pending:
        raise CommandError(
            "NO_PENDING_PERMISSIONS", f"agent {values.short_id(agent.id)} is not asking for anything"
        )
    if id_prefix is None:
        return pending
    found = [request for request in pending if _names(id_prefix, request.id)]
    if len(found) == 1:
        return found
    if any(request.id.startswith(id_prefix) for request in pending):
        raise CommandError(
            "AMBIGUOUS_PERMISSION",
            f"{id_prefix} could also be the start of another request's id; "
            "give the whole id, as `paseoctl permit ls` shows it",
        )
    raise CommandError(
        "PERMISSION_NOT_FOUND",
        f"no request {id_prefix} is pending; `paseoctl permit ls` shows what the agent asks for now",
    )


def _names(id_prefix: str, request_id: str) -> bool:
    """True if the text is the id, or enough of its start that no other request will share it.

    Being unique among the pending requests is not enough. The request that the user saw may have been
    answered, and the next one may start the same way: `permission-…`, or `call-1` and `call-12`.
    """
    random_end = _RANDOM_END.search(request_id)
    shortest = random_end.start(1) if random_end else len(request_id)
    return len(id_prefix) >= shortest and request_id.startswith(id_prefix)


def _shared_cells(request: m.PermissionRequest, agent: m.AgentSnapshot) -> dict[str, str]:
    return {"agentId": agent.id, "agentShortId": values.short_id(agent.id), "name": request.name}
