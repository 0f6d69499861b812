"""Asks an agent again until its answer has the form that is wanted. `agents.run` and `paseoctl` share it."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import TypeVar

from paseo_protocol.client.core.outputs import OutputFormat
from paseo_protocol.client.core.results import InvalidOutput, RunResult

T = TypeVar("T")
ATTEMPTS = 3


async def until_it_fits(
    form: OutputFormat[T],
    result: RunResult,
    ask: Callable[[str], Awaitable[RunResult]],
    attempts: int = ATTEMPTS,
) -> RunResult[T]:
    """Returns the result of the first turn whose answer fits, or that did not complete.

    `result` is that of the first attempt, and `ask` runs each further one. Raises `InvalidOutput` at last.
    """
    while result.status == "completed":
        try:
            return _with_output(result, form.parse_answer(result.output))
        except ValueError as error:
            problem = str(error)
        if (attempts := attempts - 1) < 1:
            raise InvalidOutput(problem, result)
        result = await ask(form.prompt_for(f"That answer cannot be used: {problem}. Answer again."))
    return _with_output(result, None)


def _with_output(result: RunResult, output: T | None) -> RunResult[T]:
    return RunResult(result.state, result.text, result.usage, output)
