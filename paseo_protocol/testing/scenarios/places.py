"""Scenarios about the places in which agents work: workspaces, terminals, and worktrees with their files."""

from __future__ import annotations

import asyncio
from contextlib import aclosing
from typing import Any

from paseo_protocol import messages as m
from paseo_protocol.testing.scenarios.managing import refusal_of
from paseo_protocol.testing.scenarios.scenario import Observations, Scenario, Skipped
from paseo_protocol.testing.scenarios.stage import Stage
from paseo_protocol.wire import TerminalOutputFrame

# The quotes keep the echo of what is typed from being taken for the command's output.
_ECHO, _ECHOED = "echo ma''trix", "matrix"
_POLL_SECONDS = 0.05


async def workspace(stage: Stage) -> Observations:
    """The client watches the workspaces while one is made, has an agent finish in it, and is archived."""
    assert stage.belongings is not None
    lists = stage.client.workspaces.watch()
    async with aclosing(lists):  # type: ignore[type-var]  # It is a generator, typed as an iterator.
        await anext(lists)
        agent_id, id = await stage.new_agent(), await stage.belongings.workspace()
        await stage.other.agents.run(agent_id, stage.prompt("answer"))
        with stage.waiting_for("the workspace to ask for attention"):
            while id not in (known := await anext(lists)) or known[id].status != "attention":
                pass
        title = known[id].title
        await stage.belongings.remove(stage.client)  # Old daemons tell only the client that archives.
        with stage.waiting_for("the workspace to leave the list"):
            while id in await anext(lists):
                pass
    return {
        "has_our_title": title == stage.belongings.mark,
        "renaming_an_unknown_one": await refusal_of(stage.client.workspaces.rename("wks_unknown", "title")),
    }


async def terminal(stage: Stage) -> Observations:
    """The client opens a terminal, resizes it and types into it. The other captures it, and kills it."""
    assert stage.belongings is not None
    id = (await stage.client.terminals.create(workspace_id=await stage.belongings.workspace())).id
    async with stage.client.terminal(id) as stream:
        with stage.waiting_for("the terminal's screen"):
            await anext(stream)
            await anext(stream)
        stream.resize(30, 200)
        stream.write(f"stty size; {_ECHO}\r".encode())
        output = b""
        with stage.waiting_for("the command's output"):
            while _ECHOED.encode() not in output:
                output += item.data if isinstance(item := await anext(stream), TerminalOutputFrame) else b""
        captured = await _capture_once_echoed(stage, id)
        await stage.other.terminals.kill(id)
        with stage.waiting_for("the end of the terminal's stream"):
            ends = [item async for item in stream if isinstance(item, m.TerminalStreamExit)]
    return {
        "is_resized": any(line.endswith("30 200") for line in captured.lines),
        "exit_is_announced": len(ends) == 1,
        "is_listed_afterwards": any(each.id == id for each in await stage.client.terminals.list()),
        "captured_rows": captured.total_lines,
    }


async def _capture_once_echoed(stage: Stage, terminal_id: str) -> m.CaptureTerminalResponsePayload:
    with stage.waiting_for("the command's output in a capture"):
        while _ECHOED not in (captured := await stage.other.terminals.capture(terminal_id)).lines:
            await asyncio.sleep(_POLL_SECONDS)
    return captured


async def worktree(stage: Stage) -> Observations:
    """The client watches the diff of a new worktree while a terminal writes a file, and reads that."""
    assert stage.belongings is not None
    assert stage.target.agents is not None
    client, repository = stage.client, stage.target.agents.cwd
    if not (await client.request(m.CheckoutStatusRequest(cwd=repository))).payload.is_git:
        raise Skipped("it needs a --cwd that is a git repository with a commit")
    place = await stage.belongings.new_worktree()
    folder, name = place.workspace_directory or "", f"{stage.belongings.mark}.txt"
    shell = await stage.other.terminals.create(workspace_id=place.id)

    async def write_the_file(request: dict[str, Any]) -> None:
        """Waits for the refresh, which follows the subscription, so that the change comes as an update."""
        if request["type"] == "checkout.refresh.request":
            await stage.other.terminals.write(shell.id, f"echo hello > {name}; {_ECHO}\r")
            await _capture_once_echoed(stage, shell.id)

    stage.before_sending = write_the_file
    async with aclosing(client.diffs.watch(folder)) as diffs:
        with stage.waiting_for("the new file in the diff"):
            while not (files := [file for file in await anext(diffs) if file.path == name]):
                pass
    stage.before_sending = None
    seen: dict[str, Any] = {
        "diff_lines": [line.content for hunk in files[0].hunks for line in hunk.lines if line.type == "add"],
        "file_is_listed": any(entry.name == name for entry in await client.files.list(folder)),
        "file_is_whole": await client.download(folder, name) == b"hello\n",
        "missing_file": await refusal_of(client.download(folder, f"{name}.missing")),
        "workspace_kind": place.workspace_kind,
    }
    await stage.belongings.remove()
    return {
        **seen,
        "folder_is_gone": bool(await refusal_of(client.files.list(folder))),
        "terminal_outlives_it": any(each.id == shell.id for each in await client.terminals.list()),
    }


SCENARIOS = [
    Scenario("workspace", workspace, {"has_our_title": True}, ["answer"]),
    Scenario(
        "terminal",
        terminal,
        {"is_resized": True, "exit_is_announced": True, "is_listed_afterwards": False},
        ["answer"],
    ),
    Scenario(
        "worktree",
        worktree,
        {
            "diff_lines": ["hello"],
            "file_is_listed": True,
            "file_is_whole": True,
            "folder_is_gone": True,
        },
        ["answer"],
    ),
]
