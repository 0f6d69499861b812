"""Declares `agent`, which repeats the commands for agents and adds those that change an agent's settings."""

from __future__ import annotations

from typing import Annotated

from typer import Argument, Context, Option, Typer

from paseo_protocol import messages as m
from paseo_protocol.base import ABSENT, Unknown
from paseo_protocol.cli.ctl import agents, commands, values
from paseo_protocol.cli.ctl.options import Agent, Command
from paseo_protocol.cli.ctl.running import run_and_show
from paseo_protocol.cli.ctl.screen import Column, Result, list_result, row_result
from paseo_protocol.cli.ctl.settings import CommandError
from paseo_protocol.client import Client
from paseo_protocol.client.core.titles import checked_title

_MODES = (Column("MODE", "id", 15), Column("LABEL", "label", 25), Column("DESCRIPTION", "description"))
_UPDATED = (
    Column("AGENT ID", "agentId"),
    Column("NAME", "name"),
    Column("LABELS", "labels"),
    Column("THINKING", "thinkingOptionId"),
    Column("NOTICE", "notice"),
)

app = Typer()
for name, command in commands.FOR_AGENTS.items():
    app.command(name, cls=Command)(command)


@app.command(cls=Command)
def mode(
    context: Context,
    agent: Agent,
    mode: Annotated[str | None, Argument(metavar="[MODE]", help="One of the agent's modes.")] = None,
    lists: Annotated[bool, Option("--list", help="List the agent's modes.")] = False,
) -> None:
    """Change an agent's mode, or list its modes."""
    wanted = (mode or "").strip()
    if lists == bool(wanted):
        raise CommandError("INVALID_OPTIONS" if lists else "MISSING_ARGUMENT", "give either a mode or --list")

    async def work(paseo: Client) -> Result:
        found = await agents.find(paseo, agent)
        if lists:
            rows = [
                {"id": each.id, "label": each.label, "description": each.description}
                for each in await _modes_of(paseo, found)
            ]
            return list_result(rows, _MODES, "id")
        await paseo.agents.update(found.id, mode=wanted)
        row = {"agentId": values.short_id(found.id), "mode": wanted}
        return row_result(row, [Column("AGENT ID", "agentId", 12), Column("MODE", "mode")])

    run_and_show(context.obj, "MODE_OPERATION_FAILED", work)


@app.command(cls=Command)
def update(
    context: Context,
    agent: Agent,
    title: Annotated[str | None, Option("--name", "--title", help="What to call the agent.")] = None,
    label: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="Labels to set, with commas between. Repeatable.")
    ] = None,
    model: Annotated[str | None, Option(metavar="ID", help="One of the provider's models.")] = None,
    thinking: Annotated[str | None, Option(metavar="ID", help="One of the model's thinking options.")] = None,
) -> None:
    """Change an agent's name, labels, model or thinking option."""
    pairs = [part.strip() for text in label or () for part in text.split(",") if part.strip()]
    labels = {key.strip(): value for key, value in values.key_values(pairs, "--label").items()}
    try:
        title = None if title is None else checked_title(title)
    except ValueError as error:
        raise CommandError("INVALID_NAME", f"--name: {error}") from None
    model = None if model is None else values.filled(model, "--model", "INVALID_MODEL")
    thinking = None if thinking is None else values.filled(thinking, "--thinking", "INVALID_THINKING_OPTION")
    if not (title or labels or model or thinking):
        raise CommandError("NO_CHANGES_PROVIDED", "give --name, --label, --model or --thinking")

    async def work(paseo: Client) -> Result:
        found = await agents.find(paseo, agent)
        async with paseo.observe() as frames:
            changed = await paseo.agents.update(
                found.id, title=title, labels=labels, model=model or ABSENT, thinking=thinking or ABSENT
            )
            frames.close()
            remarks = [
                frame.payload.notice
                async for frame in frames
                if isinstance(frame, m.SetAgentModelResponse | m.SetAgentThinkingResponse)
            ]
        remark = next((each for each in reversed(remarks) if each and not isinstance(each, Unknown)), None)
        row = {
            "agentId": changed.id,
            "name": changed.title,
            "labels": ",".join(f"{key}={value}" for key, value in (changed.labels or {}).items()) or "-",
            "thinkingOptionId": changed.effective_thinking_option_id or None,
            "noticeType": remark.type if remark else None,
            "notice": remark.message if remark else None,
        }
        return row_result(row, _UPDATED)

    run_and_show(context.obj, "UPDATE_FAILED", work)


async def _modes_of(paseo: Client, agent: m.AgentSnapshot) -> list[m.AgentMode]:
    """Returns an agent's modes. One that the daemon has not loaded lists none, so its provider is asked."""
    if agent.available_modes:
        return agent.available_modes
    [provider] = await paseo.wait_for_providers(agent.provider, cwd=agent.cwd)
    return provider.modes or []
