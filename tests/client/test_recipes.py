"""The recipes in docs/guides/ are run against the stand-in exactly as they are printed."""

import asyncio
import math
import re
import runpy
import subprocess
import sys
from contextlib import asynccontextmanager

import pytest
from support import ROOT

from paseo_protocol import messages as m
from paseo_protocol.client import Client
from paseo_protocol.standin import StandIn

on_each_release = pytest.mark.parametrize("release", ["0.1.102", "0.5.0-beta.4", "0.17.4"])


def saved(guide, folder):
    page = (ROOT / "docs/guides" / guide).read_text("utf-8")
    [(name, code)] = re.findall(r'^```python title="(.+?)"\n(.*?)^```', page, re.M | re.S)
    assert not re.search(r"\.request(_raw)?\(|\.subscribe\(", code)
    (folder / name).write_text(code)
    return str(folder / name)


@pytest.fixture
def room(tmp_path):
    """Runs a bridge for the length of a block. Its `say` writes to the room, and returns the next post."""
    bridge_class = runpy.run_path(saved("chat-bridge.md", tmp_path))["Bridge"]

    @asynccontextmanager
    async def room(daemon):
        posts = asyncio.Queue()
        bridge = bridge_class("general", posts.put)

        async def say(text=None):
            if text:
                bridge.hear(text)
            return await asyncio.wait_for(posts.get(), 20)

        async with asyncio.TaskGroup() as tasks:
            task = tasks.create_task(bridge.run(daemon.address, "claude", "/shop"))
            yield say
            task.cancel()

    return room


@on_each_release
async def test_the_bridge_forwards_what_is_asked_and_survives_its_own_restart(room, release):
    async def script(turn):
        turn.say("So: ")
        decision = await turn.ask_permission("shell", detail=m.ShellDetail(command="rm -r build"))
        answers = await turn.ask_questions({"Which database?": ["SQLite", "Postgres"]})
        turn.say(f"{decision.message}, {answers['Which database?']}, {await turn.propose_plan('1. Migrate')}")

    async with StandIn(release) as daemon:
        daemon.script = script
        async with room(daemon) as say:
            assert "rm -r build" in await say("Tidy up")
            assert await say("Keep it") == "Which database?\n- SQLite\n- Postgres"
        async with room(daemon) as say:
            assert (await say()).startswith("Which database?")
            assert (await say("postgres")).startswith("1. Migrate")
            assert await say("Yes") == "So: Keep it, Postgres, True"
        assert len(daemon.agents) == 1


@on_each_release
async def test_the_bridge_survives_a_restart_of_the_daemon(room, release):
    async with StandIn(release) as daemon, room(daemon) as say:
        assert "surface" in await say("emit synthetic questions")
        assert (await say("Fridge")).startswith("Sorry")
        daemon.restart(killed=True)
        assert (await say()).startswith("[lost: ")
        assert await say("Hello") == "You said: Hello\n"


async def test_the_bridge_posts_an_answer_that_came_while_it_was_away(room):
    async with StandIn() as daemon, Client(daemon.address) as app:
        async with room(daemon) as say:
            await say("Ask for permission")
            [agent] = await app.agents.list()
        await app.agents.answer(agent.id, agent.pending_permissions[0].id, m.AllowDecision())
        await app.agents.wait(agent.id)
        async with room(daemon) as say:
            assert (await say()).endswith("You said: Ask for permission\n")


async def test_the_monitor_outlasts_a_host_that_is_down_and_one_that_refuses_it(tmp_path):
    async def until(*starts):
        while not all(any(line.startswith(start) for line in lines) for start in starts):
            lines.append((await asyncio.wait_for(monitor.stdout.readline(), 30)).decode())
            assert lines[-1], lines

    async with StandIn() as up, StandIn("0.1.102") as down, StandIn(password="secret") as locked:
        first, second, lines = up.add_agent(), down.add_agent(), []
        down.restart(down_for=math.inf)
        hosts = f"a={up.address}", f"b={down.address}", f"c={locked.address}"
        program = saved("monitor-hosts.md", tmp_path)
        monitor = await asyncio.create_subprocess_exec(
            sys.executable, program, *hosts, stdout=subprocess.PIPE
        )
        try:
            await until("a is up", f"a {first.id[:7]}: idle", "b is down", "c is given up")
            first.prompt("Ask for permission")
            down.restart()
            await until(f"a {first.id[:7]}: needs you", "b is up", f"b {second.id[:7]}: ")
        finally:
            monitor.kill()
            await monitor.communicate()
        assert sum(line.startswith("b is down") for line in lines) == 1


@on_each_release
def test_the_fan_out_runs_its_agents_at_once_and_prints_their_diffs(release, tmp_path, monkeypatch, capsys):
    everyone = asyncio.Barrier(3)

    async def script(turn):
        await asyncio.wait_for(everyone.wait(), 20)
        name = turn.prompt.split()[1]
        turn.write_file(name, "One\nTwo\n")
        if name == "CHANGES.md":
            raise RuntimeError("Out of tokens")

    with StandIn(release) as daemon:
        daemon.script = script
        daemon.add_folder("/shop", {"DESIGN.md": "Old\n"})
        monkeypatch.setattr(sys, "argv", ["fan_out.py", daemon.address, "claude", "/shop"])
        runpy.run_path(saved("fan-out.md", tmp_path))
    assert [line.partition(", in /")[0] for line in capsys.readouterr().out.splitlines()] == [
        "usage: completed",
        "  USAGE.md +2 -0",
        "changes: failed",
        "  CHANGES.md +2 -0",
        "design: completed",
        "  DESIGN.md +2 -1",
    ]
