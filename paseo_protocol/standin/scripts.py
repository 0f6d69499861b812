"""The script that agents run when a test has not set its own."""

from __future__ import annotations

import asyncio
import json
import re
from typing import Any
from uuid import uuid4

from paseo_protocol import messages as m
from paseo_protocol.standin.examples import example_of, schema_in
from paseo_protocol.standin.providers import new_call_id, question_input
from paseo_protocol.standin.turn import Turn

_SLEEP = re.compile(r"\bsleep (\d+(?:\.\d+)?)")
_WRITE = re.compile(r"\bwrite ([\w/-]+\.\w+)", re.IGNORECASE)
_QUESTIONS = re.compile(r"emit\s+(a\s+)?synthetic\s+question")
_PLAN = re.compile(r"emit\s+(a\s+)?synthetic\s+plan\s+approval")


async def default_script(turn: Turn) -> None:
    """Streams `You said: PROMPT` in chunks or, if the prompt comes with a JSON Schema, a value that fits it.

    Before that, a prompt that contains `permission` asks for one and runs a tool call, `write NAME.EXT`
    writes the prompt to that file, `sleep N` waits N seconds, and `fail` fails the turn. `emit synthetic
    questions` and `emit a synthetic plan approval` make those requests, as they do with the `mock` provider
    of a real daemon.
    """
    if not turn.prompt_is_stored:
        echo = m.UserMessageItem(text=turn.prompt, message_id=str(uuid4()), client_message_id=turn.message_id)
        turn.emit(echo)
    schema = schema_in(turn.prompt)
    # Words inside the schema must not trigger any of the steps below.
    request = turn.prompt.rpartition("\n")[0] if schema else turn.prompt
    words = request.lower()
    if _QUESTIONS.search(words):
        await _ask_questions(turn)
    if _PLAN.search(words):
        await turn.propose_plan("1. Read the prompt.\n2. Say it back.")
    if "permission" in words:
        await _use_a_tool(turn)
    for path in _WRITE.findall(request):
        turn.write_file(path, f"{turn.prompt}\n")
    if sleep := _SLEEP.search(words):
        await asyncio.sleep(float(sleep[1]))
    if "fail" in words:
        raise RuntimeError("The prompt asked for a failure")
    if schema := schema or turn.output_schema:
        turn.say(json.dumps(example_of(schema)))
        return
    prompts = [turn.prompt]
    while prompts:
        for chunk in ("You ", "said: ", prompts.pop(), "\n"):
            await asyncio.sleep(0)
            turn.say(chunk)
        if not turn.steering.empty():
            prompts.append(turn.steering.get_nowait())


async def _ask_questions(turn: Turn) -> None:
    choices = {
        "surface": ["App", "Desktop"],
        "rollout": ["Immediately", "Behind feature flag"],
        "success": [],
    }
    questions = [
        question_input(f"What do you choose for {header}?", header, labels, multi_select=False)
        for header, labels in choices.items()
    ]
    await turn.ask_permission("Questions", kind="question", title="Questions", input={"questions": questions})


async def _use_a_tool(turn: Turn) -> None:
    detail = m.ShellDetail(command="echo hello")
    decision = await turn.ask_permission("shell", title="Run a command", detail=detail)
    call: dict[str, Any] = {"call_id": new_call_id(), "name": "shell"}
    if isinstance(decision, m.AllowDecision):
        turn.emit(m.RunningToolCall(**call, detail=detail, error=None))
        done = m.ShellDetail(command=detail.command, output="hello\n", exit_code=0)
        turn.emit(m.CompletedToolCall(**call, detail=done, error=None))
    else:
        turn.emit(m.FailedToolCall(**call, detail=detail, error="Permission denied"))
