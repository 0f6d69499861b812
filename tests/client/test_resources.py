import asyncio
import math
from contextlib import aclosing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from client_support import BROADCASTING, SELECTIVE, connected, raw, round_trip, sent, until

from paseo_protocol import messages as m
from paseo_protocol.client import RequestFailed, RequestTimeout, Unsupported
from paseo_protocol.client.resources import diffs, workspaces
from paseo_protocol.standin.handlers import BUILT_IN
from paseo_protocol.wire import ProtocolError

each_era = pytest.mark.parametrize("release", [BROADCASTING, SELECTIVE, pytest.param(None, id="latest")])


@pytest.fixture(autouse=True)
def short_wait_for_diffs(monkeypatch):
    monkeypatch.setattr(diffs, "_SHORTEST_WAIT", 0.01)


async def code_of(call):
    with pytest.raises(RequestFailed) as caught:
        await call
    return caught.value.code


async def next_where(stream, condition):
    while not condition(await anext(stream)):
        pass


@each_era
async def test_what_does_not_exist_is_an_error_though_the_daemon_would_report_success(release):
    async with connected(release) as (daemon, client):
        daemon.add_folder("/repo", {"a": "a"})
        await client.worktrees.create("/repo", "one")
        for call in (
            lambda: client.workspaces.get("nope"),
            lambda: client.projects.remove("nope"),
            lambda: client.worktrees.archive("/repo"),
            lambda: client.terminals.create(workspace_id="nope"),
            lambda: client.terminals.kill("nope"),
            lambda: client.terminals.capture("nope"),
            lambda: client.terminals.write("nope", "ls\r"),
            lambda: client.diagnose_provider("nope"),
            lambda: client.wait_for_providers("nope"),
        ):
            assert await code_of(call()) == "not_found"
        assert await code_of(client.schedules.delete("nope")) == "schedule_request_failed"
        with pytest.raises(RequestFailed, match="Agent not found"):
            await client.schedules.create("hi", "* * * * *", agent_id="nope")


async def test_what_an_old_daemon_would_ignore_is_refused_before_it_is_sent():
    async with connected(BROADCASTING) as (daemon, client):
        daemon.received.clear()
        for call, release in (
            (lambda: client.worktrees.create("/repo", new_branch="b"), "0.2.0"),
            (
                lambda: client.workspaces.create(m.DirectoryWorkspaceSource(path="/a", project_id="p")),
                "0.2.0",
            ),
            (lambda: client.workspaces.restore("w"), "0.2.0"),
            (lambda: client.projects.list(), "0.2.4"),
            (lambda: client.terminals.create("/a", size=(5, 20)), "0.1.107"),
            (
                lambda: client.schedules.update("s", agent=m.ScheduledAgentConfigPatch(isolation="local")),
                "0.1.104",
            ),
            (lambda: client.settings.update(m.DaemonConfigPatch(plugins_enabled=False)), "0.5.0-beta.4"),
        ):
            with pytest.raises(Unsupported) as caught:
                await call()
            assert caught.value.update_to == release
        await round_trip(client)
        assert [type(message) for message in daemon.received] == [m.Ping]


async def test_an_old_daemon_is_given_a_pull_request_in_the_field_that_it_knows():
    async with connected(BROADCASTING) as (daemon, client):
        nothing = {"workspace": None, "setupTerminalId": None, "error": None}
        daemon.handle(
            m.WorkspaceCreateRequest,
            lambda request, socket: socket.send_raw(
                raw("workspace.create.response", requestId=request.request_id, **nothing)
            ),
        )
        with pytest.raises(RequestFailed, match="no workspace, and no reason"):
            await client.worktrees.create("/repo", pull_request=7)
        assert sent(daemon, m.WorkspaceCreateRequest)[0].source.github_pr_number == 7


async def test_arguments_that_contradict_each_other_are_refused():
    async with connected() as (_, client):
        for call in (
            lambda: client.worktrees.create("/repo", base="main", branch="b"),
            lambda: client.terminals.create(),
            lambda: client.schedules.create("hi", "* * * * *", provider="claude"),
            lambda: client.schedules.create("hi", "* * * * *", agent_id="a", cwd="/repo"),
        ):
            with pytest.raises(ValueError, match=r"give|needs"):
                await call()
        with pytest.raises(TypeError, match="not a line for a shell"):
            await client.terminals.create("/repo", command="ls -l")


@each_era
async def test_workspaces_are_listed_and_watched_across_pages_and_reconnects(release, monkeypatch):
    monkeypatch.setattr(workspaces, "PAGE_SIZE", 2)
    async with connected(release) as (daemon, client), aclosing(client.workspaces.watch()) as lists:
        ids = {(await client.workspaces.create(f"/work/{n}")).id for n in range(5)}
        assert {each.id for each in await client.workspaces.list()} == ids == set(await anext(lists))
        first = await client.workspaces.open("/work/0")
        assert first.id in ids
        assert await client.workspaces.rename(first.id, "Mine") == "Mine"
        await next_where(lists, lambda known: known[first.id].name == "Mine")
        assert [each.id for each in await client.workspaces.list("mine")] == [first.id]
        await client.workspaces.archive(first.id)
        await next_where(lists, lambda known: first.id not in known)
        daemon.disconnect()
        assert set(await anext(lists)) == ids - {first.id}


async def test_a_page_that_does_not_advance_is_an_error_and_an_unfit_workspace_is_kept():
    async with connected() as (daemon, client):
        info = {"nextCursor": None, "prevCursor": None, "hasMore": False}
        page = {"entries": [{"id": "w"}, {"name": "no id"}], "pageInfo": info}
        daemon.handle(
            m.FetchWorkspacesRequest,
            lambda request, socket: socket.send_raw(
                raw("fetch_workspaces_response", requestId=request.request_id, **page)
            ),
        )
        assert len(await client.workspaces.list()) == 2
        info.update(nextCursor="same", hasMore=True)
        with pytest.raises(ProtocolError, match="does not advance"):
            await client.workspaces.list()


async def test_a_local_path_is_made_absolute_and_text_is_left_to_the_daemon(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with connected() as (daemon, client):
        await client.workspaces.open(Path("here"))
        await client.workspaces.open("~/there")
        assert [each.cwd for each in sent(daemon, m.OpenProjectRequest)] == [
            str(tmp_path / "here"),
            "~/there",
        ]


@each_era
async def test_a_worktree_is_made_diffed_and_removed(release):
    async with connected(release) as (daemon, client):
        daemon.add_folder("/repo", {"a": "a\n"})
        daemon.add_folder("/plain", git=False)
        assert await code_of(client.diffs.get("/plain")) == "NOT_GIT_REPO"
        workspace = await client.worktrees.create("/repo", "one", base="main")
        folder = workspace.workspace_directory
        async with aclosing(client.diffs.watch(folder)) as changes:
            assert await anext(changes) == []
            daemon.write_file(f"{folder}/b", "b\n")
            assert [file.path for file in await anext(changes)] == ["b"]
        assert await client.diffs.get(folder, base=True) == []
        await client.request(m.CheckoutCommitRequest(cwd=folder, message="b"))
        assert [file.path for file in await client.diffs.get(folder, base="main")] == ["b"]
        assert [each.worktree_path for each in await client.worktrees.list("/repo")] == [folder]
        await client.worktrees.archive(f"{folder}/../one/")
        assert await client.worktrees.list("/repo") == []
        await round_trip(client)
        assert daemon.subscriptions("diff") == []


@each_era
async def test_a_cached_list_of_worktrees_is_brought_up_to_date(release):
    async with connected(release) as (daemon, client):
        daemon.add_folder("/repo", {"a": "a"})
        daemon.add_folder("/other", {"a": "a"})
        old = (await client.worktrees.create("/repo", "old")).workspace_directory
        cached = {
            "worktrees": [each.model_dump() for each in await client.worktrees.list("/repo")],
            "error": None,
        }
        daemon.handle(
            m.PaseoWorktreeListRequest,
            lambda request, socket: socket.send_raw(
                raw("paseo_worktree_list_response", requestId=request.request_id, **cached)
            ),
        )
        await client.worktrees.archive(old)
        await client.worktrees.create("/other", "foreign")
        new = (await client.worktrees.create("/repo", "new")).workspace_directory
        assert [(each.worktree_path, each.branch_name) for each in await client.worktrees.list("/repo")] == [
            (new, "new")
        ]
        await client.worktrees.archive(new)
        assert await client.worktrees.list("/repo") == []


@pytest.mark.parametrize(
    ("update", "code"),
    [
        ({"error": None, "diffTooLarge": True}, "diff_too_large"),
        ({"error": {"code": "UNKNOWN", "message": "git failed"}}, "UNKNOWN"),
    ],
)
async def test_the_diff_after_a_refresh_wins_over_the_cached_one_and_can_fail(update, code, monkeypatch):
    monkeypatch.setattr(diffs, "_SHORTEST_WAIT", 5)
    async with connected(SELECTIVE) as (daemon, client):
        daemon.add_folder("/repo", {"a": "a\n"})

        def refresh(request, socket):
            id = sent(daemon, m.SubscribeCheckoutDiffRequest)[0].subscription_id
            reply = {"requestId": request.request_id, "success": True, "error": None}
            socket.send_raw(raw("checkout.refresh.response", cwd="/repo", **reply))
            socket.send_raw(raw("checkout_diff_update", subscriptionId=id, cwd="/repo", files=[], **update))

        daemon.handle(m.CheckoutRefreshRequest, refresh)
        assert await code_of(client.diffs.get("/repo")) == code


@each_era
async def test_a_project_is_removed_with_its_workspaces_or_without_any(release):
    async with connected(release) as (_, client):
        kept, emptied = await client.workspaces.create("/a"), await client.workspaces.create("/b")
        await client.workspaces.archive(emptied.id)
        assert await client.projects.rename(kept.project_id, "A") == "A"
        assert await client.projects.remove(emptied.project_id) == []
        assert await client.projects.remove(kept.project_id) == [kept.id]


@each_era
async def test_a_terminal_is_typed_into_read_and_killed(release):
    async with connected(release) as (_, client):
        terminal, other = await client.terminals.create("/a"), await client.terminals.create("/b")
        assert [each.id for each in await client.terminals.list(workspace_id=other.workspace_id)] == [
            other.id
        ]
        await client.terminals.write(terminal.id, "echo hello\r")
        assert "hello" in (await client.terminals.capture(terminal.id)).lines
        await client.terminals.rename(terminal.id, "Mine")
        assert (await client.terminals.get(terminal.id)).title == "Mine"
        await client.terminals.kill(terminal.id)
        assert [each.id for each in await client.terminals.list()] == [other.id]


@each_era
async def test_a_schedule_runs_only_when_asked_and_a_failed_run_raises(release):
    async with connected(release) as (_, client):
        schedules, end = client.schedules, datetime(2100, 1, 1, tzinfo=UTC)
        made = await schedules.create(
            "hi", timedelta(hours=1), provider="claude/haiku", cwd="/a", name="n", expires_at=end
        )
        assert (made.target.config.model, made.expires_at) == ("haiku", "2100-01-01T00:00:00.000Z")
        assert (await schedules.pause(made.id)).status == "paused"
        assert (await schedules.resume(made.id)).status == "active"
        assert (await schedules.run_once(made.id)).status == "succeeded"
        changed = await schedules.update(
            made.id, when="0 0 1 1 *", expires_at=None, agent=m.ScheduledAgentConfigPatch(provider="nope")
        )
        assert (changed.name, changed.expires_at, len(changed.runs)) == ("n", None, 1)
        assert await code_of(schedules.run_once(made.id)) == "run_failed"
        await schedules.delete(made.id)
        assert await schedules.list() == []


async def test_settings_are_changed_and_read():
    async with connected() as (_, client):
        await client.settings.update(m.DaemonConfigPatch(append_system_prompt="Be brief."))
        assert (await client.settings.get()).append_system_prompt == "Be brief."


@each_era
async def test_waiting_for_providers(release):
    async with connected(release) as (daemon, client):

        def announce(**statuses):
            entries = [m.ProviderSnapshotEntry(provider=name, status=now) for name, now in statuses.items()]
            daemon.set_providers(entries)

        announce(quick="ready", slow="loading")
        assert [entry.provider for entry in await client.wait_for_providers("quick")] == ["quick"]
        with pytest.raises(RequestTimeout, match="loading"):
            await client.wait_for_providers(timeout=0.02)
        everyone = asyncio.create_task(client.wait_for_providers())
        slow = asyncio.create_task(code_of(client.wait_for_providers("slow")))
        await round_trip(client)
        announce(quick="ready", slow="unavailable")
        assert [entry.status for entry in await everyone] == ["ready", "unavailable"]
        assert await slow == "provider_not_ready"


def before_first(daemon, kind, action, when=lambda _: True):
    """Calls `action` in place of answering one request."""
    usual = BUILT_IN[kind]

    def handle(request, socket):
        if not when(request):
            return usual(request, socket)
        daemon.handle(kind, usual)
        return action(request, socket)

    daemon.handle(kind, handle)


@pytest.mark.parametrize(
    ("watch", "kind", "count"),
    [
        (lambda client: client.agents.watch(), m.FetchAgentsRequest, 2),
        (lambda client: client.workspaces.watch(), m.FetchWorkspacesRequest, 2),
        (lambda client: client.watch_providers(), m.GetProvidersSnapshotRequest, 4),
        (lambda client: client.diffs.watch("/a"), m.CheckoutRefreshRequest, 1),
    ],
)
async def test_a_watch_outlasts_an_outage_while_it_loads(watch, kind, count, monkeypatch):
    monkeypatch.setattr(workspaces, "PAGE_SIZE", 1)
    monkeypatch.setattr("paseo_protocol.client.core.directory.PAGE_SIZE", 1)
    async with connected(BROADCASTING) as (daemon, client):
        daemon.add_folder("/a", {"a": "a"})
        daemon.write_file("/a/b", "b")
        for folder in ("/a", "/b"):
            await client.agents.create("claude", folder)
        before_first(
            daemon,
            kind,
            lambda *_: daemon.restart(down_for=math.inf),
            lambda request: not hasattr(request, "page") or (request.page and request.page.cursor),
        )
        async with aclosing(watch(client)) as results:
            first = asyncio.ensure_future(anext(results))
            await until(lambda: not client.is_connected)
            [call] = [each for each in client._session._calls.values() if isinstance(each.request, kind)]
            call.deadline = 0  # This stands for a long outage.
            client._session.tick()
            daemon.restart()
            assert len(await first) == count


@pytest.mark.parametrize("cause", ["slow git", "lost update"])
async def test_a_cached_diff_is_not_taken_for_a_clean_checkout(cause):
    async with connected(SELECTIVE) as (daemon, client):
        daemon.add_folder("/repo", {"a": "a\n"})
        daemon.write_file("/repo/b", "b\n")

        def cached(request, socket):
            reply = BUILT_IN[type(request)](request, socket)
            return reply.model_copy(update={"payload": reply.payload.model_copy(update={"files": []})})

        before_first(daemon, m.SubscribeCheckoutDiffRequest, cached)
        if cause == "lost update":
            before_first(daemon, m.CheckoutStatusRequest, lambda *_: daemon.restart())
        # The status is no help with this option.
        files = asyncio.ensure_future(client.diffs.get("/repo", ignore_whitespace=cause == "lost update"))
        if cause == "slow git":
            await until(lambda: files.done() or sent(daemon, m.CheckoutStatusRequest))
            await round_trip(client)
            await round_trip(client)
            daemon.write_file("/repo/b", "c\n")
        assert [file.path for file in await files] == ["b"]


async def test_a_run_that_ends_in_an_unknown_status_is_no_success():
    async with connected() as (daemon, client):
        schedule = await client.schedules.create("hi", "0 0 * * *", provider="claude", cwd="/a")
        await client.schedules.run_once(schedule.id)
        data = (await client.schedules.get(schedule.id)).model_dump()
        data["runs"][-1]["status"] = "skipped"
        daemon.handle(
            m.ScheduleRunOnce,
            lambda request, socket: socket.send_raw(
                raw("schedule/run-once/response", requestId=request.request_id, schedule=data, error=None)
            ),
        )
        assert await code_of(client.schedules.run_once(schedule.id)) == "run_failed"


async def test_a_second_read_waits_longer_for_a_diff_that_the_first_left_in_the_cache(monkeypatch):
    monkeypatch.setattr(diffs, "_CACHED_WAIT_FACTOR", 1000)
    async with connected(SELECTIVE) as (daemon, client):
        daemon.add_folder("/repo", {"a": "a\n"})
        daemon.write_file("/repo/b", "b\n")
        await client.diffs.get("/repo")
        files = asyncio.ensure_future(client.diffs.get("/repo"))
        await until(lambda: files.done() or len(sent(daemon, m.CheckoutRefreshRequest)) == 3)
        daemon.write_file("/repo/c", "c\n")
        assert [file.path for file in await files] == ["b", "c"]
