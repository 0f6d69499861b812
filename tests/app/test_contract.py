"""Checks that `contract.ts` and `App` agree, and that the app needs nothing that a browser lacks."""

import inspect
import re
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest
from app_support import CommandError, View, watching

import paseo_protocol.app
from paseo_protocol.app.commands import Commands
from paseo_protocol.app.updates import Kind

SOURCE = (Path(paseo_protocol.app.__file__).parent / "web/src/contract.ts").read_text()
CONTRACT = re.sub(r"/\*\*.*?\*/", "", SOURCE, flags=re.DOTALL)


def fields(text):
    """Maps each top-level field of the object types in a text to whether it is optional."""
    depth, top = 0, ""
    for character in text:
        depth += (character == "{") - (character == "}")
        top += character if depth == 1 else " "
    return {name: bool(mark) for name, mark in re.findall(r"(\w+)(\??):", top)}


def interface(name):
    return re.search(rf"export interface {name} (\{{.*?\n\}})", CONTRACT, re.DOTALL)[1]


def declared_commands(contract):
    body = re.search(r"export interface Commands \{(.*?)\n\}", contract, re.DOTALL)[1]
    commands = {}
    for name, argument in re.findall(r"^  (\w+)\(\s*a:(.*?)\):", body, re.DOTALL | re.MULTILINE):
        commands[name] = fields(argument)
        if re.match(r"\s*On\b", argument):
            commands[name]["host"] = False
        if re.match(r"\s*TimelineRef", argument):
            commands[name] |= fields(interface("TimelineRef"))
    return commands


def camel(name):
    return re.sub("_(.)", lambda letter: letter[1].upper(), name)


def implemented_commands():
    return {
        camel(name): {
            camel(key): each.default is not each.empty
            for key, each in inspect.signature(method).parameters.items()
            if key != "self"
        }
        for name, method in vars(Commands).items()
        if not name.startswith("_")
    }


def declared_updates():
    body = re.search(r"export type Update =(.*?\});\n", CONTRACT, re.DOTALL)[1]
    return {
        re.search(r'type: "(\w+)"', each)[1]: set(fields(each)) for each in re.split(r"\n  \| ", body)[1:]
    }


def test_the_commands_and_their_arguments_are_those_of_the_contract():
    assert implemented_commands() == declared_commands(CONTRACT)


@pytest.mark.parametrize(
    ("old", "new"), [("  stop(", "  halt("), ("remember?", "remember"), ("rows: n", "lines: n")]
)
def test_a_change_to_the_contract_is_noticed(old, new):
    assert implemented_commands() != declared_commands(CONTRACT.replace(old, new))


def test_the_kinds_of_update_are_those_of_the_contract():
    assert set(get_args(Kind)) == set(declared_updates())


async def test_every_update_has_the_fields_of_the_contract():
    async with watching() as (daemon, agent, view):
        workspace = agent.snapshot.workspace_id
        other = daemon.add_agent()
        await view.send(agent.id, "sleep 60")
        await view.send(agent.id, "next", "queue")
        await view.on_host("watchDiff", workspace=workspace, against="uncommitted")
        await view.on_host("listTerminals", workspace=workspace)
        terminal = await view.on_host("createTerminal", workspace=workspace)
        await view.on_host("openTerminal", terminal=terminal, rows=5, columns=40)
        providers = await view.on_host("providers")
        other.prompt("hello")
        with pytest.raises(CommandError):
            await view.call("removeHost", host="nobody")
        declared = declared_updates()
        await view.until(lambda: {update["type"] for update in view.log} == set(declared))
        assert all(set(update) == declared[update["type"]] for update in view.log)
        for name, value in {
            "Host": view.host,
            "Agent": view.agents[agent.id],
            "Workspace": view.lists["workspaces"][workspace],
            "Project": next(iter(view.lists["projects"].values())),
            "TimelineState": view.states[agent.id],
            "Unsent": view.unsent[0],
            "Row": view.rows[agent.id][0],
            "Provider extends Choice": {
                k: v for k, v in providers[0].items() if k not in fields(interface("Choice"))
            },
        }.items():
            wanted = fields(interface(name))
            assert {key for key in wanted if not wanted[key]} <= set(value) <= set(wanted), name


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("fly", {}, "no command fly"),
        ("_client", {}, "no command"),
        ("stop", {"host": "h"}, "wrong arguments"),
    ],
)
async def test_a_bad_command_gets_a_failure(name, arguments, message):
    async with View() as view:
        with pytest.raises(CommandError, match=message):
            await view.call(name, **arguments)


def test_the_app_imports_no_socket_library_and_no_helper_that_it_may_never_use():
    program = (
        "import sys; sys.modules.update(dict.fromkeys(['ssl', 'websockets', 'nacl']));"
        "import paseo_protocol.app; print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    slow = {f"paseo_protocol.{name}" for name in ("files", "client.resources.diffs", "messages.unions")}
    assert not slow & set(loaded.split())
