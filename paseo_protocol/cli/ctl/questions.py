"""Describes the questions and plans in permission requests, and reads the answers given as flags."""

from __future__ import annotations

from collections.abc import Sequence

from paseo_protocol import messages as m
from paseo_protocol.cli.ctl.settings import CommandError
from paseo_protocol.client import Plan, Question, Questions


def as_data(request: m.PermissionRequest) -> dict[str, object]:
    """Returns the keys that `permit ls --json` adds for questions or a plan. Other requests get none."""
    if asked := Questions.of(request):
        return {"questions": [_question_as_data(question) for question in asked.questions]}
    if plan := Plan.of(request):
        actions = [{"id": each.id, "label": each.label, "behavior": each.behavior} for each in plan.actions]
        return {"plan": {"text": plan.text, "actions": actions}}
    return {}


def as_cell(request: m.PermissionRequest) -> str | None:
    """Returns a request's questions with their options, or its plan, for a table."""
    if asked := Questions.of(request):
        return "; ".join(map(_on_one_line, asked.questions))
    return plan.text if (plan := Plan.of(request)) else None


def as_lines(request: m.PermissionRequest) -> list[str]:
    """Returns a request's questions or plan in full, and how to answer. Other requests give no lines."""
    lines = []
    if asked := Questions.of(request):
        for number, question in enumerate(asked.questions, 1):
            lines.append(f"{number}. {_heading(question)}")
            lines += [
                f"   - {option.label}" + (f": {option.description}" if option.description else "")
                for option in question.options
            ]
        lines.append(f"`paseoctl permit answer` answers request {request.id}.")
    elif plan := Plan.of(request):
        lines += plan.text.splitlines()
        lines.append(f"`paseoctl permit allow` or `deny` answers request {request.id}.")
        lines += [f"   --action {a.id}: {a.label}" for a in plan.actions if a.behavior == "allow"]
    return lines


def answers(request: m.PermissionRequest, given: Sequence[str]) -> m.AllowDecision:
    """Returns the decision that answers a request's questions with the values of `--answer`."""
    if not (asked := Questions.of(request)):
        raise CommandError("NOT_A_QUESTION", f"request {request.id} has no questions; allow or deny it")
    replies: list[list[str]] = [[] for _ in asked.questions]
    for text in given:
        position, reply = _split(text, asked.questions)
        replies[position].append(reply)
    try:
        return asked.answer(replies)
    except ValueError as error:
        raise CommandError("INVALID_ANSWER", str(error)) from None


def approval(request: m.PermissionRequest, action_id: str) -> m.AllowDecision:
    """Returns the decision that approves a request's plan by one of its actions."""
    if not (plan := Plan.of(request)):
        raise CommandError("NOT_A_PLAN", f"request {request.id} has no plan; drop --action")
    try:
        return plan.approve(action_id)
    except ValueError as error:
        raise CommandError("INVALID_ACTION", str(error)) from None


def _split(text: str, questions: Sequence[Question]) -> tuple[int, str]:
    """Splits `NAME=ANSWER` into the position of the question with that number or header, and the answer."""
    numbers = [str(number) for number in range(1, len(questions) + 1)]
    for names in ([question.header for question in questions], numbers):
        named = [n for n, name in enumerate(names) if text[: len(name) + 1].lower() == f"{name.lower()}="]
        if len(named) == 1:
            return named[0], text[len(names[named[0]]) + 1 :]
    if len(questions) == 1:
        return 0, text
    # The message does not quote the answer, which may be a secret.
    known = ", ".join(f"{n} or {each.header!r}" for n, each in zip(numbers, questions, strict=True))
    raise CommandError("INVALID_ANSWER", f"write each --answer as NAME=ANSWER, naming one question: {known}")


def _on_one_line(question: Question) -> str:
    labels = " | ".join(option.label for option in question.options)
    return _heading(question) + (f" [{labels}]" if labels else "")


def _heading(question: Question) -> str:
    allowed = {
        "several": question.allows_several,
        "or your own words": question.allows_text and bool(question.options),
        "optional": question.is_optional,
    }
    notes = ", ".join(note for note, applies in allowed.items() if applies)
    return f"{question.header}: {question.text}" + (f" ({notes})" if notes else "")


def _question_as_data(question: Question) -> dict[str, object]:
    return {
        "header": question.header,
        "text": question.text,
        "options": [{"label": each.label, "description": each.description} for each in question.options],
        "allowsSeveral": question.allows_several,
        "allowsText": question.allows_text,
        "isOptional": question.is_optional,
        "isSecret": question.is_secret,
    }
