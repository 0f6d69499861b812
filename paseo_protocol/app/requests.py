"""Describes what an agent waits for, and turns the user's answer into a decision."""

from __future__ import annotations

from paseo_protocol import messages as m
from paseo_protocol.app.errors import AppError
from paseo_protocol.app.shapes import as_json, read
from paseo_protocol.app.updates import Json
from paseo_protocol.client.client import Client
from paseo_protocol.client.core.errors import RequestFailed
from paseo_protocol.client.core.questions import Plan, Question, Questions
from paseo_protocol.wire import Unfit

_ALREADY_ANSWERED = "This request was answered elsewhere, or withdrawn. Your answer was not used."


def pending(agent: m.AgentSnapshot | None) -> list[m.PermissionRequest]:
    """Returns the agent's requests that can be answered."""
    return [request for request in read(agent, "pending_permissions", ()) if read(request, "id")]


def find(agent: m.AgentSnapshot | None, request_id: str) -> m.PermissionRequest:
    """Returns one of the agent's requests, or raises `AppError` if it no longer waits for that one."""
    for request in pending(agent):
        if request.id == request_id:
            return request
    raise AppError(_ALREADY_ANSWERED)


def shape(request: m.PermissionRequest) -> Json:
    """Returns a `Request` of the contract. Unless it is a readable plan or questions, it is a permission."""
    common = {"id": request.id, "title": read(request, "title", read(request, "name", "Permission"))}
    if questions := _questions(request):
        return common | {"kind": "questions", "questions": [_question(each) for each in questions.questions]}
    common["actions"] = [
        {"id": action.id, "label": action.label, "allows": action.behavior == "allow"}
        for action in _provider_actions(request) or _default_actions(request)
    ]
    if not isinstance(request, Unfit) and (plan := Plan.of(request)):
        return common | {"kind": "plan", "text": plan.text}
    return common | {
        "kind": "permission",
        "description": read(request, "description"),
        "detail": _detail(request),
    }


def decision(
    request: m.PermissionRequest, action: str | None, answers: list[list[str]] | None, message: str | None
) -> m.PermissionDecision:
    """Returns the decision for an answer. Raises `AppError` or ValueError for one that is not allowed."""
    if questions := _questions(request):
        if answers:
            return questions.answer(answers)
        return questions.dismiss(message) if message else questions.dismiss()
    offered = _provider_actions(request)
    chosen = next((each for each in offered or _default_actions(request) if each.id == action), None)
    if chosen is None:
        raise AppError("The request does not offer that answer.")
    selected = chosen.id if offered else None
    if chosen.behavior == "allow":
        return m.AllowDecision(selected_action_id=selected)
    return m.DenyDecision(selected_action_id=selected, message=message or None)


async def answer(client: Client, agent_id: str, request_id: str, choice: m.PermissionDecision) -> None:
    """Sends a decision. Raises `AppError` if another client was quicker."""
    async with client.events("agent_permission_resolved") as events:
        try:
            await client.agents.answer(agent_id, request_id, choice)
        except RequestFailed as error:
            if error.code == "not_pending":
                raise AppError(_ALREADY_ANSWERED) from None
            raise
    # The news of another client's decision looks like the reply to ours, so its content must decide.
    async for event in events:
        match getattr(event, "payload", None):
            case m.AgentPermissionResolvedPayload() as news if news.agent_id == agent_id:
                if news.request_id == request_id and read(news.resolution, "behavior") != choice.behavior:
                    raise AppError(_ALREADY_ANSWERED)


def _questions(request: m.PermissionRequest) -> Questions | None:
    return None if isinstance(request, Unfit) else Questions.of(request)


def _provider_actions(request: m.PermissionRequest) -> list[m.PermissionAction]:
    """Returns the provider's own actions, without any whose effect this app cannot tell."""
    actions = [action for action in read(request, "actions", ()) if not isinstance(action, Unfit)]
    return [action for action in actions if action.behavior in ("allow", "deny")]


def _default_actions(request: m.PermissionRequest) -> list[m.PermissionAction]:
    yes, no = ("Approve", "Reject") if read(request, "kind") == "plan" else ("Allow", "Deny")
    return [
        m.PermissionAction(id="allow", label=yes, behavior="allow"),
        m.PermissionAction(id="deny", label=no, behavior="deny"),
    ]


def _detail(request: m.PermissionRequest) -> Json | None:
    """Returns the tool call to be allowed. Without a detail, its raw input is shown to the user."""
    if detail := read(request, "detail"):
        return as_json(detail)
    given = request.raw if isinstance(request, Unfit) else request.input
    return {"type": "unknown", "input": given, "output": None} if given else None


def _question(question: Question) -> Json:
    return {
        "header": question.header,
        "text": question.text,
        "options": [{"label": each.label, "description": each.description} for each in question.options],
        "allowsSeveral": question.allows_several,
        "allowsOther": question.allows_text,
        "isOptional": question.is_optional,
        "isSecret": question.is_secret,
        "placeholder": question.placeholder,
    }
