"""Lists, requests, attention, diffs and terminals."""

import asyncio
import base64
import time

import pytest
from app_support import NEWEST, OLDEST, CommandError, View, watching

from paseo_protocol import messages as m
from paseo_protocol.standin import StandIn

releases = pytest.mark.parametrize("release", [OLDEST, NEWEST])


@releases
async def test_an_agent_is_created_renamed_and_archived(release):
    async with watching(release) as (daemon, _, view):
        daemon.add_folder("/shop", {"README.md": "Hello\n"})
        [claude] = [each for each in await view.on_host("providers", cwd="/shop") if each["id"] == "claude"]
        assert claude["unavailable"] is None
        choice = {"provider": "claude", "model": claude["models"][0]["id"], "mode": claude["modes"][0]["id"]}
        agent = await view.on_host("createAgent", **choice, cwd="/shop", worktree="fix", prompt="hello")
        workspace = await view.until(lambda: view.lists["workspaces"].get(view.agents[agent]["workspace"]))
        assert (workspace["isGit"], view.lists["projects"][workspace["project"]]["path"]) == (True, "/shop")
        await view.on_host("renameAgent", agent=agent, title="Fix")
        await view.on_host("setMode", agent=agent, mode=(mode := claude["modes"][-1]["id"]))
        await view.until(lambda: (view.agents[agent]["title"], view.agents[agent]["mode"]) == ("Fix", mode))
        await view.on_host("archiveAgent", agent=agent)
        await view.until(lambda: agent not in view.agents)


@pytest.mark.parametrize("release", [OLDEST, "0.1.100"])
async def test_a_workspace_that_an_old_daemon_does_not_announce_is_found(release):
    async with watching(release) as (daemon, _, view):
        assert (view.host["areWorkspacesKnown"], len(view.lists["workspaces"])) == (True, 1)
        daemon.drop(m.WorkspaceUpdate, None)
        agent = daemon.add_agent(cwd="/elsewhere")
        await view.until(lambda: view.agents.get(agent.id, {}).get("workspace") in view.lists["workspaces"])
        assert view.lists["workspaces"][view.agents[agent.id]["workspace"]]["path"] == "/elsewhere"


@releases
async def test_a_turn_that_died_with_its_daemon_is_not_listed_as_running(release):
    async with StandIn(release) as daemon, View() as view:
        (agent := daemon.add_agent()).prompt("sleep 60")
        daemon.restart(killed=True)
        await view.start(daemon.address)
        await view.until(lambda: view.agents.get(agent.id, {}).get("status") == "error")


@releases
@pytest.mark.parametrize("killed", [False, True])
async def test_a_turn_that_died_on_screen_stays_failed_until_the_next_one(release, killed):
    async with watching(release) as (daemon, agent, view):
        await view.send(agent.id, "sleep 60")
        await view.until(lambda: view.agents[agent.id]["status"] == "running")
        for _ in range(2):
            daemon.restart(killed=killed)
            await view.until(lambda: daemon.sockets and agent.snapshot.status == "idle")
            await view.agrees_with(agent)
            await view.on_host("renameAgent", agent=agent.id, title=f"After {daemon.restarts}")
            await view.until(lambda: view.agents[agent.id]["title"] == f"After {daemon.restarts}")
            assert view.agents[agent.id]["status"] == "error"
            assert "The daemon" in view.agents[agent.id]["error"]
        await view.send(agent.id, "again", "queue")
        await view.until(lambda: view.agents[agent.id]["status"] == "idle")
        assert view.agents[agent.id]["error"] is None


@releases
async def test_a_turn_that_finished_unseen_before_a_restart_is_not_called_lost(release):
    async with watching(release) as (daemon, agent, view):
        usual, may_end = daemon.script, asyncio.Event()
        daemon.script = lambda turn: asyncio.gather(usual(turn), may_end.wait())
        await view.send(agent.id, "hello")
        await view.until(lambda: view.agents[agent.id]["status"] == "running")
        daemon.drop(m.AgentUpdate, None)
        may_end.set()
        await view.until(lambda: agent.turn is None)
        daemon.restart()
        await view.until(lambda: view.host["isCurrent"] and view.agents[agent.id]["status"] != "running")
        assert view.agents[agent.id]["error"] is None


@releases
@pytest.mark.parametrize(
    ("ask", "kind", "answer", "outcome"),
    [
        (
            lambda turn: turn.ask_permission("shell", input={"cmd": "ls"}),
            "permission",
            {"action": "allow"},
            m.AllowDecision(),
        ),
        (
            lambda turn: turn.ask_permission("shell"),
            "permission",
            {"action": "deny", "message": "no"},
            m.DenyDecision(message="no"),
        ),
        (lambda turn: turn.propose_plan("# Plan"), "plan", {"action": "implement"}, True),
        (lambda turn: turn.propose_plan("# Plan"), "plan", {"action": "dismiss"}, False),
        (
            lambda turn: turn.ask_questions({"Which?": ["a", "b"]}),
            "questions",
            {"answers": [["b"]]},
            {"Which?": "b"},
        ),
        (lambda turn: turn.ask_questions({"Which?": ["a", "b"]}), "questions", {}, None),
    ],
)
async def test_an_answer_reaches_the_agent(release, ask, kind, answer, outcome):
    outcomes = []

    async def script(turn):
        outcomes.append(await ask(turn))

    async with watching(release) as (daemon, agent, view):
        daemon.script = script
        agent.prompt("go")
        [request] = await view.until(lambda: view.agents[agent.id]["requests"])
        assert (request["kind"], view.agents[agent.id]["attention"]) == (kind, "permission")
        with pytest.raises(CommandError):
            await view.on_host("answer", agent=agent.id, request=request["id"], action="x", answers=[["x"]])
        await view.on_host("answer", agent=agent.id, request=request["id"], **answer)
        await view.until(lambda: outcomes and not view.agents[agent.id]["requests"])
        assert outcomes == [outcome]


@releases
async def test_an_answer_that_comes_second_is_told_so(release):
    async with watching(release) as (daemon, agent, view), View() as other:
        await other.start(daemon.address)
        agent.prompt("permission")
        [request] = await view.until(lambda: view.agents[agent.id]["requests"])
        await other.until(lambda: other.agents.get(agent.id, {}).get("requests"))
        daemon.drop(m.AgentUpdate, None)
        await other.on_host("answer", agent=agent.id, request=request["id"], action="allow")
        with pytest.raises(CommandError, match="answered elsewhere"):
            await view.on_host("answer", agent=agent.id, request=request["id"], action="deny")


@releases
async def test_a_decision_that_another_overtakes_on_its_way_is_not_reported_as_used(release):
    async with watching(release) as (daemon, agent, view):
        usual = daemon.handlers[m.AgentPermissionResponse]
        allowed = {"response": m.AllowDecision()}
        daemon.handle(
            m.AgentPermissionResponse, lambda ours, socket: usual(ours.model_copy(update=allowed), socket)
        )
        agent.prompt("permission")
        [request] = await view.until(lambda: view.agents[agent.id]["requests"])
        with pytest.raises(CommandError, match="answered elsewhere"):
            await view.on_host("answer", agent=agent.id, request=request["id"], action="deny")


@releases
async def test_only_an_agent_that_the_user_is_not_looking_at_calls_for_attention(release):
    away = [0]
    async with watching(release, clock=lambda: time.time() + away[0]) as (daemon, agent, view):
        other = daemon.add_agent(title="Other")
        for each in (agent, other):
            each.prompt("hello")
        await view.until(lambda: view.updates("attention") and view.agents[other.id]["attention"])
        await view.until(lambda: agent.turn is None and not agent.snapshot.requires_attention)
        assert [(each["agent"], each["title"]) for each in view.updates("attention")] == [(other.id, "Other")]
        away[0] = 200
        agent.prompt("again")
        await view.until(lambda: len(view.updates("attention")) == 2 and view.agents[agent.id]["attention"])
        await view.call("noteActivity")
        await view.until(lambda: not view.agents[agent.id]["attention"])


async def test_a_heartbeat_follows_each_change_of_focus():
    async with watching() as (daemon, agent, view):
        await view.call("setForeground", foreground=False)
        await view.on_host("outline", agent=agent.id)
        beats = [
            (b.focused_agent_id, b.app_visible) for b in daemon.received if isinstance(b, m.ClientHeartbeat)
        ]
        assert beats[-2:] == [(agent.id, True), (agent.id, False)]


@releases
async def test_a_diff_follows_the_files_through_a_cut_and_reports_a_failure(release):
    async with watching(release) as (daemon, _, view):
        daemon.add_folder("/shop", {"a.txt": "a\n"})
        daemon.add_folder("/notes", git=False)
        shop, notes = (daemon.add_agent(cwd=cwd).snapshot.workspace_id for cwd in ("/shop", "/notes"))
        await view.on_host("watchDiff", workspace=shop, against="uncommitted")
        daemon.disconnect()
        daemon.write_file("/shop/a.txt", "b\n")
        await view.until(lambda: view.updates("diff") and view.updates("diff")[-1]["files"])
        assert view.updates("diff")[-1]["files"][0]["path"] == "a.txt"
        await view.on_host("unwatchDiff", workspace=shop)
        await view.until(lambda: not daemon.subscriptions("diff"))
        await view.on_host("watchDiff", workspace=notes, against="uncommitted")
        assert "git" in await view.until(lambda: view.updates("diff")[-1]["error"])


@releases
async def test_a_terminal_is_redrawn_after_a_cut_and_ends_with_its_daemon(release):
    async with watching(release) as (daemon, agent, view):

        def screen():
            text = b""
            for update in view.updates("terminal"):
                text = (b"" if update["reset"] else text) + base64.b64decode(update["data"])
            return text.decode()

        await view.on_host("listTerminals", workspace=agent.snapshot.workspace_id)
        terminal = await view.on_host("createTerminal", workspace=agent.snapshot.workspace_id)
        await view.until(lambda: view.updates("terminals") and view.updates("terminals")[-1]["terminals"])
        await view.on_host("openTerminal", terminal=terminal, rows=10, columns=50)
        await view.until(screen)
        await view.on_host("resizeTerminal", terminal=terminal, rows=11, columns=60)
        await view.on_host("typeInTerminal", terminal=terminal, text="stty size\r")
        await view.until(lambda: "11 60" in screen())
        daemon.disconnect()
        await view.until(lambda: sum(update["reset"] for update in view.updates("terminal")) == 2)
        assert screen().count("11 60") == 1
        daemon.restart()
        await view.until(lambda: view.updates("terminal")[-1]["exited"])
        await view.until(lambda: not view.updates("terminals")[-1]["terminals"])
