"""The steps that the demo's agents take."""

from __future__ import annotations

import asyncio
import re
from difflib import unified_diff

from paseo_protocol import messages as m
from paseo_protocol.standin.providers import new_call_id
from paseo_protocol.standin.turn import Turn

_SECONDS_PER_WORD = 0.04


def tool_call(name: str, detail: m.ToolCallDetail, call_id: str | None = None) -> m.CompletedToolCall:
    """Returns the row of a tool call that has succeeded."""
    return m.CompletedToolCall(call_id=call_id or new_call_id(), name=name, detail=detail, error=None)


def think(turn: Turn, text: str) -> None:
    """Adds a row of reasoning."""
    turn.emit(m.ReasoningItem(text=text))


def read(turn: Turn, path: str) -> None:
    """Reads a file of the agent's project."""
    whole = f"{turn.agent.snapshot.cwd}/{path}"
    turn.emit(
        tool_call("Read", m.ReadDetail(file_path=whole, content=turn.agent.daemon.read_file(whole).decode()))
    )


def edit(turn: Turn, path: str, text: str) -> None:
    """Changes a file of the agent's project, so that the workspace's diff shows it too."""
    daemon, whole = turn.agent.daemon, f"{turn.agent.snapshot.cwd}/{path}"
    before = daemon.read_file(whole).decode().splitlines(keepends=True)
    diff = "".join(unified_diff(before, text.splitlines(keepends=True), f"a/{path}", f"b/{path}"))
    daemon.write_file(whole, text)
    turn.emit(tool_call("Edit", m.EditDetail(file_path=whole, unified_diff=diff)))


def show_tasks(turn: Turn, tasks: list[str], done: int) -> None:
    """Shows a task list, in which the first `done` tasks are complete and the next is under way."""
    items = [
        m.TodoTask(
            text=text,
            completed=index < done,
            status="completed" if index < done else "in_progress" if index == done else "pending",
        )
        for index, text in enumerate(tasks)
    ]
    turn.emit(m.TodoItem(items=items))


async def run(turn: Turn, command: str, output: str, seconds: float = 0) -> None:
    """Pretends to run a command, which takes some time."""
    call_id, detail = new_call_id(), m.ShellDetail(command=command)
    turn.emit(m.RunningToolCall(call_id=call_id, name="Bash", detail=detail, error=None))
    try:
        await asyncio.sleep(seconds)
    except asyncio.CancelledError:
        turn.agent.emit(m.CanceledToolCall(call_id=call_id, name="Bash", detail=detail, error=None))
        raise
    turn.emit(tool_call("Bash", m.ShellDetail(command=command, output=output, exit_code=0), call_id))


async def may_run(turn: Turn, command: str, reason: str) -> bool:
    """Asks for the permission to run a command."""
    detail = m.ShellDetail(command=command)
    decision = await turn.ask_permission("Bash", title="Run a command", description=reason, detail=detail)
    return isinstance(decision, m.AllowDecision)


async def stream(turn: Turn, text: str) -> None:
    """Says something word by word, as a model does."""
    for word in re.findall(r"\s*\S+\s*", text):
        turn.say(word)
        await asyncio.sleep(_SECONDS_PER_WORD)
