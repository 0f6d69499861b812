"""Asks for an agent's answer as JSON, finds the JSON in what it says, and checks that it fits."""

from __future__ import annotations

import json
import re
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Any, Generic, NoReturn, TypeVar

from pydantic import TypeAdapter, ValidationError

T = TypeVar("T")
_FAULTS_NAMED = 5


class OutputFormat(ABC, Generic[T]):
    """The form that an agent's answer must have. A subclass decides what fits."""

    document: dict[str, Any]
    """The JSON Schema that the agent is shown."""

    @abstractmethod
    def validate(self, value: Any) -> T:
        """Returns the output for a JSON value. Raises ValueError, with a reason for the agent, if none."""

    def prompt_for(self, prompt: str) -> str:
        """Returns the prompt with the instruction to answer in JSON that fits the schema."""
        return f"{prompt}\n\nReply with nothing but JSON that fits this schema:\n{json.dumps(self.document)}"

    def parse_answer(self, answer: str) -> T:
        """Returns the output in an answer. Raises ValueError, with the reason, if none fits the schema."""
        return self.validate(_json_in(answer))


class TypedOutput(OutputFormat[T]):
    """An answer that is an instance of a pydantic model, or of any other type that pydantic validates."""

    def __init__(self, kind: type[T]) -> None:
        self._adapter = TypeAdapter(kind)
        self.document = self._adapter.json_schema()

    def validate(self, value: Any) -> T:
        """Validates the value as JSON, so that a strict model takes a date or a tuple in its JSON form."""
        try:
            return self._adapter.validate_json(json.dumps(value))
        except ValidationError as error:
            faults = (
                f"{''.join(f'/{step}' for step in fault['loc']) or 'the value'}: {fault['msg']}"
                for fault in error.errors()[:_FAULTS_NAMED]
            )
            raise ValueError("; ".join(faults)) from None


def parse_json(text: str) -> Any:
    """Parses strict JSON. Raises ValueError for anything else, including `NaN`, which Python would accept."""

    def refuse(constant: str) -> NoReturn:
        raise ValueError(f"{constant} is not JSON")

    try:
        return json.loads(text, parse_constant=refuse)
    except RecursionError:
        raise ValueError("nested too deeply") from None


def _json_in(answer: str) -> Any:
    """Finds the JSON in an answer. Models often put it in a code fence, or write words around it."""
    fenced = (re.sub(r"\A\w*\n", "", block) for block in answer.split("```")[1::2])
    spans = [(answer.find(first), answer.rfind(last) + 1) for first, last in ("{}", "[]")]
    # The longer span comes first, or a list of one object would be taken for that object.
    bracketed = sorted((answer[start:end] for start, end in spans), key=len, reverse=True)
    for text in (answer, *fenced, *bracketed):
        with suppress(ValueError):
            return parse_json(text)
    raise ValueError("it is not JSON")
