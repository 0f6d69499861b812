"""The lists of `paseoctl` when a newer daemon leaves a field out, and its commands for all agents."""

import asyncio
import json

import pytest

from paseo_protocol.standin.sockets import Socket

pytestmark = pytest.mark.paseo_daemon("latest")


@pytest.mark.parametrize(
    ("command", "mark", "key"),
    [
        ("provider ls", "defaultModeId", "status"),
        ("provider models claude --thinking", "isDefault", "label"),
        ("provider models claude", "isDefault", "label"),
        ("project ls", "projectKind", "projectRootPath"),
        ("workspace ls", "workspaceKind", "name"),
        ("schedule ls", "cadence", "target"),
        ("terminal ls --all", "name", "name"),
        ("worktree ls --cwd /repo", "pendingPermissions", "cwd"),
        ("worktree ls --cwd /repo", "worktreePath", "createdAt"),
        ("worktree ls --cwd /repo", "workspaceKind", "workspaceKind"),
        ("status", "available", "available"),
    ],
)
def test_an_entry_that_lacks_a_field_does_not_cost_the_list(
    run, paseo_daemon, monkeypatch, command, mark, key
):
    paseo_daemon.add_folder("/repo", {"a": "a"})
    paseo_daemon.add_agent()
    run("worktree create --new-branch y --cwd /repo")
    run("terminal create --cwd /a")
    run("schedule create hi --every 1h --provider claude")
    ids, dropped, write = run(f"{command} -q").out, [], Socket._write

    def without_key(part):
        if mark in part and key in part:
            dropped.append(part.pop(key))
        return part

    monkeypatch.setattr(
        Socket,
        "_write",
        lambda self, data: write(self, json.dumps(json.loads(data, object_hook=without_key))),
    )
    assert run(f"{command} -q").out == ids != ""
    assert run(command).out
    assert dropped


def test_stop_reaches_background_agents_and_delete_names_those_that_it_leaves(run, paseo_daemon):
    paseo_daemon.script = lambda turn: asyncio.Event().wait()
    plain, hidden = paseo_daemon.add_agent(), paseo_daemon.add_agent(background=True)
    hidden.prompt("work")
    assert run.json("stop --all")["agentIds"] == [hidden.id]
    deleted = run("delete --all --json")
    assert json.loads(deleted.out)["agentIds"] == [plain.id]
    assert f"these stay: {hidden.id[:7]}" in deleted.err
