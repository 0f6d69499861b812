"""Reads the two kinds of permission request that are more than a yes or no: questions, and plans to approve.

The schemas leave a request's `input` to its provider, but every provider puts questions and plans in it in
the same form. The answers to questions travel as one text for each question, under the question's header.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

from paseo_protocol import messages as m
from paseo_protocol.base import JsonValue

Reply: TypeAlias = str | Sequence[str]
"""The answer to one question: an option's label or free text, or several of those."""


@dataclass(frozen=True)
class QuestionOption:
    """One of the answers that a question offers."""

    label: str
    description: str | None = None


@dataclass(frozen=True)
class Question:
    """One question that an agent asks."""

    header: str
    """A short name for the question."""
    text: str
    options: tuple[QuestionOption, ...] = ()
    allows_several: bool = False
    allows_text: bool = False
    """True if an answer may be free text. That is always so where there are no options."""
    is_optional: bool = False
    is_secret: bool = False
    """True if the answer should be hidden as it is typed."""
    placeholder: str | None = None

    def check(self, reply: Reply) -> str:
        """Returns an answer as the text that is sent. Raises ValueError if the question does not allow it."""
        parts = [part for part in ([reply] if isinstance(reply, str) else reply) if part.strip()]
        chosen = dict.fromkeys(map(self._label_or_text, parts))
        if not chosen and not self.is_optional:
            raise ValueError(f"the question {self.header!r} needs an answer")
        if len(chosen) > 1 and not self.allows_several:
            raise ValueError(f"the question {self.header!r} takes one answer")
        return ", ".join(chosen)

    def _label_or_text(self, part: str) -> str:
        labels = [option.label for option in self.options]
        if part in labels:
            return part
        alike = [label for label in labels if label.strip().casefold() == part.strip().casefold()]
        if len(alike) == 1:
            return alike[0]
        if self.allows_text:
            return part.strip()
        raise ValueError(f"the question {self.header!r} takes only {', '.join(map(repr, labels))}")


@dataclass(frozen=True)
class Questions:
    """The questions in one permission request, which are answered together."""

    request: m.PermissionRequest
    questions: tuple[Question, ...]

    @classmethod
    def of(cls, request: m.PermissionRequest) -> Self | None:
        """Returns the request's questions, or None if it is of another kind or they cannot all be read."""
        entries = (request.input or {}).get("questions")
        if request.kind != "question" or not isinstance(entries, list):
            return None
        questions = tuple(filter(None, map(_question_in, entries)))
        return cls(request, questions) if questions and len(questions) == len(entries) else None

    def answer(self, replies: Mapping[str, Reply] | Sequence[Reply]) -> m.AllowDecision:
        """Returns the decision that answers the questions. Raises ValueError for what they do not allow.

        Give the answers in the order of the questions, or by each question's header or text.
        """
        headers = Counter(question.header for question in self.questions)
        answers: dict[str, JsonValue] = {}
        for question, reply in zip(self.questions, self._in_order(replies), strict=True):
            # Only Claude also finds an answer by its question's text.
            is_by_text = headers[question.header] > 1 and self.request.name == "AskUserQuestion"
            text = question.check(reply)
            if answers.setdefault(question.text if is_by_text else question.header, text) != text:
                raise ValueError(f"two questions are named {question.header!r}, so they get the same answer")
        return m.AllowDecision(updated_input={**(self.request.input or {}), "answers": answers})

    def dismiss(self, message: str = "Dismissed by user") -> m.DenyDecision:
        """Returns the decision that leaves the questions unanswered."""
        return m.DenyDecision(message=message)

    def _in_order(self, replies: Mapping[str, Reply] | Sequence[Reply]) -> Sequence[Reply]:
        if isinstance(replies, Mapping):
            names = {name for question in self.questions for name in (question.header, question.text)}
            if unknown := [name for name in replies if name not in names]:
                headers = ", ".join(repr(question.header) for question in self.questions)
                raise ValueError(f"there is no question {unknown[0]!r}, only {headers}")
            return [replies.get(each.text, replies.get(each.header, "")) for each in self.questions]
        given = [replies] if isinstance(replies, str) else replies
        if len(given) > len(self.questions):
            raise ValueError(f"there are more answers than questions, which number {len(self.questions)}")
        return [*given, *[""] * (len(self.questions) - len(given))]


@dataclass(frozen=True)
class Plan:
    """A plan that an agent wants approved before it changes anything."""

    request: m.PermissionRequest
    text: str
    """The plan in Markdown. It is empty if the provider sent none."""
    actions: tuple[m.PermissionAction, ...] = ()
    """The answers that the provider offers."""

    @classmethod
    def of(cls, request: m.PermissionRequest) -> Self | None:
        """Returns the request's plan, or None if it is of another kind."""
        if request.kind != "plan":
            return None
        text = _text_at(request.metadata, "planText") or _text_at(request.input, "plan")
        return cls(request, text or "", tuple(request.actions or ()))

    def approve(self, action_id: str | None = None) -> m.AllowDecision:
        """Returns the decision that lets the agent carry out the plan, by one of `actions` or the usual one.

        Raises ValueError if `action_id` is not an approval that the request offers.
        """
        approvals = [action for action in self.actions if action.behavior == "allow"]
        # `implement_resume` also restores a mode that asks for no permission, so it is never the default.
        usual = next((action.id for action in approvals if action.intent != "implement_resume"), None)
        if action_id is not None and all(action.id != action_id for action in approvals):
            offered = ", ".join(repr(action.id) for action in approvals) or "none"
            raise ValueError(f"the plan has no approval {action_id!r}; it offers {offered}")
        return m.AllowDecision(selected_action_id=action_id or usual)

    def reject(self, message: str | None = None) -> m.DenyDecision:
        """Returns the decision that turns the plan down. `message` tells the agent why."""
        refusal = next((action.id for action in self.actions if action.behavior == "deny"), None)
        return m.DenyDecision(selected_action_id=refusal, message=message)


def _question_in(entry: JsonValue) -> Question | None:
    header, text = _text_at(entry, "header"), _text_at(entry, "question")
    if not isinstance(entry, dict) or header is None or text is None:
        return None
    offered = entry.get("options") or []
    if not isinstance(offered, list):
        return None
    options = tuple(
        QuestionOption(label, _text_at(option, "description"))
        for option in offered
        if (label := _text_at(option, "label")) is not None
    )
    if len(options) != len(offered):
        return None
    return Question(
        header,
        text,
        options,
        allows_several=entry.get("multiSelect") is True,
        allows_text=not options or entry.get("allowOther") is True or entry.get("isOther") is True,
        is_optional=entry.get("allowEmpty") is True,
        is_secret=entry.get("isSecret") is True,
        placeholder=_text_at(entry, "placeholder"),
    )


def _text_at(holder: JsonValue, key: str) -> str | None:
    value = holder.get(key) if isinstance(holder, dict) else None
    return value if isinstance(value, str) else None
