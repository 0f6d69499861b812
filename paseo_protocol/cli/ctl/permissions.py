"""Implements `permit ls`, `permit allow`, `permit deny` and `permit answer`."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from paseo_protocol import messages as m
from paseo_protocol.cli.ctl import lines, questions, values
from paseo_protocol.cli.ctl.screen import Column, Result, list_result, notice
from paseo_protocol.cli.ctl.settings import CommandError
from paseo_protocol.client import Client, Questions, RequestFailed

Decide = Callable[[m.PermissionRequest], m.AllowDecision | m.DenyDecision]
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
    data, rows = [], []
    for agent in await paseo.agents.list(active=False, background=True):
        for request in agent.pending_permissions:
            row = {
                "id": request.id,
                **_shared_cells(request, agent),
                "description": request.description or "-",
            }
            data.append(row | questions.as_data(request))
            asked = questions.as_cell(request)
            if asked and request.kind == "plan":
                asked = lines.summary(asked).strip()
            rows.append(row | {"description": asked or row["description"]})
    return list_result(rows, _PENDING, "id")._replace(data=data)


def allow_decision(request: str | None, every: bool, input: str | None, action: str | None) -> Decide:
    """Checks the arguments of `permit allow`, and returns what makes the decision for each request."""
    _check_selection(request, every)
    if input is not None and action is not None:
        raise CommandError("INVALID_OPTIONS", "give --input or --action, not both")
    new_input = None if input is None else values.json_object(input, "--input", "INVALID_JSON")

    def decide(pending: m.PermissionRequest) -> m.AllowDecision:
        if action is not None:
            return questions.approval(pending, action)
        if new_input is None and Questions.of(pending):
            notice(f"Request {pending.id} has questions, which get no answer; `permit answer` gives one.")
        return m.AllowDecision(updated_input=new_input)

    return decide


def deny_decision(request: str | None, every: bool, message: str | None, interrupt: bool) -> Decide:
    """Checks the arguments of `permit deny`, and returns what makes the decision for each request."""
    _check_selection(request, every)
    if request is None and not every:
        raise CommandError(
            "MISSING_ARGUMENT", "name a request that `paseoctl permit ls` shows, or pass --all"
        )
    return lambda _: m.DenyDecision(message=message, interrupt=interrupt or None)


async def answer(paseo: Client, agent_id: str, id_prefix: str | None, decide: Decide) -> Result:
    """Answers the request that `id_prefix` names, or all of the agent's if that is None."""
    agent = await paseo.agents.get(agent_id)
    return await _send(paseo, agent, _select_requests(agent, id_prefix), decide)


async def answer_questions(
    paseo: Client, agent_id: str, id_prefix: str | None, answers: Sequence[str]
) -> Result:
    """Answers the questions in the request that `id_prefix` names, or in the only one that has any."""
    if id_prefix == "":
        raise CommandError("MISSING_ARGUMENT", "the request's id is empty; name one, or leave it out")
    agent = await paseo.agents.get(agent_id)
    requests = _select_requests(agent, id_prefix)
    with_questions = [request for request in requests if Questions.of(request)]
    if len(with_questions) > 1:
        raise CommandError(
            "AMBIGUOUS_PERMISSION",
            "several requests have questions; name one that `paseoctl permit ls` shows",
        )
    return await _send(
        paseo, agent, with_questions or requests, lambda each: questions.answers(each, answers)
    )


async def _send(
    paseo: Client, agent: m.AgentSnapshot, requests: Sequence[m.PermissionRequest], decide: Decide
) -> Result:
    decisions = [decide(request) for request in requests]  # A mistake must be found before any is sent.
    rows: list[dict[str, str]] = []
    for request, decision in zip(requests, decisions, strict=True):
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
    found = [request for request in pending if _identifies(id_prefix, request.id)]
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


def _identifies(id_prefix: str, request_id: str) -> bool:
    """True if the text is the request's id, or enough of its start that no other request will share it.

    Being unique among the pending requests is not enough. The request that the user saw may have been
    answered, and the next one may start the same way: `permission-…`, or `call-1` and `call-12`.
    """
    random_end = _RANDOM_END.search(request_id)
    shortest = random_end.start(1) if random_end else len(request_id)
    return len(id_prefix) >= shortest and request_id.startswith(id_prefix)


def _shared_cells(request: m.PermissionRequest, agent: m.AgentSnapshot) -> dict[str, str]:
    return {"agentId": agent.id, "agentShortId": values.short_id(agent.id), "name": request.name}
