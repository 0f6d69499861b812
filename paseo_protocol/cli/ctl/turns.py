"""Implements `send` and `wait`, and puts the client's state of a turn into the words that commands print.

A turn that fails, times out or needs a permission is a result. One that was cut short, or whose outcome is
unknown, also fails the command that started it.
"""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Sequence
from pathlib import Path

from paseo_protocol import messages as m
from paseo_protocol.cli.ctl.lines import as_log
from paseo_protocol.cli.ctl.running import with_advice
from paseo_protocol.cli.ctl.screen import Column, Result, notice, row_result
from paseo_protocol.cli.ctl.settings import CommandError
from paseo_protocol.client import Client, PaseoError, RequestFailed, TurnState
from paseo_protocol.client.core.turn_state import IfRunning

SEND_TIMEOUT = 600
RECENT_ROWS = 5
_COLUMNS = (Column("AGENT ID", "agentId", 12), Column("STATUS", "status", 12), Column("MESSAGE", "message"))
_PRINTED_AS = {"running": "timeout", "failed": "error"}
_PRINTED_BY_WAIT_AS = _PRINTED_AS | {"completed": "idle", "lost": "error"}
_ERROR_CODES = {
    "cancelled": "TURN_INTERRUPTED",
    "interrupted": "TURN_INTERRUPTED",
    "lost": "TURN_INTERRUPTED",
    "unknown": "TURN_OUTCOME_UNKNOWN",
}


def status_of(state: TurnState) -> str:
    """Returns the status that `run` and `send` print once they have stopped waiting."""
    return _PRINTED_AS.get(state.status, state.status)


def error_of(state: TurnState) -> CommandError | None:
    """Returns the error with which `run` and `send` end, if the turn was cut short or may have been."""
    if code := _ERROR_CODES.get(state.status):
        return CommandError(code, f"{state.reason}; `paseoctl logs {state.agent_id}` shows how far it got")
    return None


def describe(state: TurnState) -> str:
    """Returns a sentence that says where the turn stands."""
    match state.status:
        case "completed":
            return "The agent has finished."
        case "running":
            return f"The agent is still at work; `paseoctl wait {state.agent_id}` waits on."
        case "permission":
            tools = ", ".join(request.name for request in state.permissions)
            return f"The agent needs a permission for {tools}; see `paseoctl permit ls`."
        case "failed":
            return str(state.reason)
        case "unknown":
            return f"The outcome is unknown: {state.reason}."
    return f"The turn did not complete: {state.reason}."


async def send(
    paseo: Client,
    agent_id: str,
    text: str,
    images: list[m.ImageAttachment],
    waits: bool,
    if_running: IfRunning = "interrupt",
    attachments: Sequence[Path] = (),
) -> Result:
    """Sends a prompt, and with `waits` waits for its turn to end."""
    if not waits:
        agent_id = (await paseo.agents.get(agent_id)).id
        await paseo.agents.send(agent_id, text, if_running=if_running, images=images, attachments=attachments)
        return _result(agent_id, "sent", "The daemon has the prompt.")
    async with paseo.agents.start(
        agent_id, text, if_running=if_running, images=images, attachments=attachments
    ) as turn:
        state = await turn.wait(SEND_TIMEOUT)
    return _result(state.agent_id, status_of(state), describe(state))._replace(error=error_of(state))


async def standing(paseo: Client, agent_id: str) -> m.WaitForFinishResponsePayload:
    """Returns an agent's status now, without waiting. A failed or lost turn or an unknown id is `error`.

    Unlike reading its timeline, this leaves the daemon's record of a lost turn as it is.
    """
    try:
        return await paseo.agents.wait(agent_id, 0)
    except RequestFailed as error:
        if isinstance(error.reply, m.WaitForFinishResponse):
            return error.reply.payload
        raise


async def wait(paseo: Client, agent_id: str, timeout: float | None) -> Result:
    """Waits for an agent and reports its status, with its latest rows if it is idle or still working."""
    now = await standing(paseo, agent_id)
    agent_id = now.final.id if now.final else agent_id
    if now.status == "error":
        return _result(agent_id, "error", with_advice(now.error or "The agent's turn failed."))
    status, message = await _wait_for_last_turn(paseo, agent_id, time.monotonic() + (timeout or math.inf))
    if status in ("idle", "timeout") and (recent := await _recent_rows(paseo, agent_id)):
        message += f"\nIts latest rows:\n{recent}"
    return _result(agent_id, status, message)


async def _wait_for_last_turn(paseo: Client, agent_id: str, deadline: float) -> tuple[str, str]:
    """Follows the agent's turn, and each turn that interrupts it. Returns a status and a message."""
    earlier = ""
    while True:
        async with paseo.agents.follow(agent_id) as turn:
            was_over = turn.state.is_over
            state = await turn.wait(max(0, deadline - time.monotonic()))
        if was_over and state.status == "unknown" and turn.agent.status != "running":
            return "idle", f"{earlier}The agent is idle. {describe(state)}"
        if state.status != "interrupted":
            message = describe(state)
            if earlier and state.status == "completed":
                message = "The last one completed."
            return _PRINTED_BY_WAIT_AS.get(state.status, state.status), earlier + message
        earlier = "A newer prompt interrupted the turn and started another. "
        notice(f"{earlier}Waiting for that one.")


async def _recent_rows(paseo: Client, agent_id: str) -> str:
    """Returns the agent's latest rows as text, or nothing if fetching them is slow or fails."""
    try:
        async with asyncio.timeout(5), paseo.timeline(agent_id, history=RECENT_ROWS) as timeline:
            return "\n".join("".join(as_log(row.item)).strip() for row in timeline.rows[-RECENT_ROWS:])
    except (PaseoError, TimeoutError):
        return ""


def _result(agent_id: str, status: str, message: str) -> Result:
    return row_result({"agentId": agent_id, "status": status, "message": message}, _COLUMNS)
