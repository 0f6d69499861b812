"""The built-in requests. The app of `conftest.py` checks each frame against the release's view."""

import pytest

from paseo_protocol import messages as m
from paseo_protocol.messages.tables import FEATURES
from paseo_protocol.standin import downgrade
from paseo_protocol.versions import Version

ERAS = ("0.1.65-beta.3", "0.1.102", "0.2.5", "0.4.0", "0.5.0-beta.4", "0.8.0", "0.9.0", "latest")
CONFIG = {"provider": "claude", "cwd": "/work"}


@pytest.mark.paseo_daemon(*ERAS)
@pytest.mark.parametrize("capable", [False, True])
def test_all_that_is_sent_fits_the_release(paseo_daemon, paseo_release, join, modern, capable):
    app, release = modern() if capable else join(), Version.parse(paseo_release)
    announced = {name for name, since in FEATURES.items() if Version.parse(since or "0") <= release}
    assert (app.info["version"], set(app.info["features"])) == (
        paseo_release,
        announced - {"agentTurnIdentity"},
    )
    for request in ("fetch_agents_request", "fetch_workspaces_request"):
        assert app.ask(request, subscribe={}, sync={})["entries"] == []
    assert "generatedAt" in app.ask("get_providers_snapshot_request")
    assert app.ask("refresh_providers_snapshot_request")["acknowledged"]
    agent = paseo_daemon.agents[app.ask("create_agent_request", config=CONFIG)["agentId"]]
    app.watch(agent)
    (permission,) = app.run(agent, "ask permission")["final"]["pendingPermissions"]
    app.send(
        "agent_permission_response",
        agentId=agent.id,
        requestId=permission["id"],
        response={"behavior": "allow"},
    )
    assert app.ask("wait_for_finish_request", agentId=agent.id)["lastMessage"] == "You said: ask permission\n"
    agent.emit(m.NotificationItem(level="info", message="note"))
    page = app.ask("fetch_agent_timeline_request", agentId=agent.id)
    notes = ["notification"] * (capable and release >= Version.parse("0.8.0"))
    assert [entry["item"]["type"] for entry in page["entries"]] == [
        "user_message",
        "tool_call",
        "assistant_message",
        *notes,
    ]
    assert page["endCursor"]["seq"] == len(agent.store.rows)
    assert app.run(agent, "fail")["status"] == "error"
    assert app.ask("refresh_agent_request", agentId=agent.id)["status"] == "agent_refreshed"
    assert app.ask("archive_agent_request", agentId=agent.id)["archivedAt"]
    assert app.ask("fetch_agent_request", agentId=agent.id)["agent"]["status"] == "closed"
    app.ask("delete_agent_request", agentId=agent.id)
    assert app.drain("agent_update")[-1]["kind"] == "remove"
    assert paseo_daemon.agents == {}


@pytest.mark.paseo_daemon("0.1.102")
def test_a_later_request_is_refused_and_a_later_field_ignored(paseo_daemon, join):
    app = join()
    assert app.ask("agent.timeline.list_prompts.request", agentId="a")["code"] == "unknown_schema"
    made = {app.ask("create_agent_request", config=CONFIG, idempotencyKey="k1")["agentId"] for _ in range(2)}
    assert len(made) == 2


@pytest.mark.parametrize("request_type", ["create_agent_request", "agent.create.request"])
def test_one_agent_for_one_idempotency_key(paseo_daemon, join, request_type):
    app = join()
    made = {app.ask(request_type, config=CONFIG, idempotencyKey="k1")["agent"]["id"] for _ in range(2)}
    assert (
        "another request"
        in app.ask(request_type, config=CONFIG, idempotencyKey="k1", labels={"a": "b"})["error"]
    )
    assert made == set(paseo_daemon.agents)
    assert (
        app.ask("creation.subscribe.request", kind="agent", idempotencyKey="k1")["snapshot"]["agentId"]
        in made
    )


def test_a_request_with_no_handler_says_so(join):
    reply = join().ask("diagnostics.request")
    assert (reply["code"], "diagnostics.request" in reply["error"]) == ("no_handler", True)


def test_an_agent_of_a_later_provider_is_hidden_from_old_apps(paseo_daemon, join):
    paseo_daemon.add_agent("pi")
    apps = join(), join(appVersion="0.1.44"), join(appVersion="0.1.45"), join("all_providers")
    assert [len(app.ask("fetch_agents_request")["entries"]) for app in apps] == [0, 0, 1, 1]


def test_pages_hold_their_place_while_agents_come(paseo_daemon, join):
    for title in "dBca":
        paseo_daemon.add_agent(title=title)
    app, sort = join(), [{"key": "title", "direction": "asc"}]
    first = app.ask("fetch_agents_request", sort=sort, page={"limit": 2})
    paseo_daemon.add_agent(title="aa")
    second = app.ask(
        "fetch_agents_request", sort=sort, page={"limit": 2, "cursor": first["pageInfo"]["nextCursor"]}
    )
    assert [entry["agent"]["title"] for entry in first["entries"] + second["entries"]] == list("aBcd")
    assert not second["pageInfo"]["hasMore"]
    assert app.ask("fetch_agents_request", page={"limit": 2, "cursor": "?"})["code"] == "invalid_cursor"


def test_catching_up_with_the_list(paseo_daemon, join):
    app, (_, changed, gone) = join(), (paseo_daemon.add_agent() for _ in range(3))
    sync = app.ask("fetch_agents_request", sync={})["sync"]
    changed.update(title="b")
    app.ask("delete_agent_request", agentId=gone.id)
    reply = app.ask(
        "fetch_agents_request", sync={"generation": sync["generation"], "afterSeq": sync["headSeq"]}
    )
    assert (sync["reason"], reply["sync"]["mode"]) == ("no_cursor", "changes")
    assert [entry["agent"]["id"] for entry in reply["entries"]] == [changed.id]
    assert [removal["id"] for removal in reply["sync"]["removals"]] == [gone.id]


def test_an_agent_is_found_by_a_unique_prefix_or_its_title(paseo_daemon, join):
    paseo_daemon.add_agent(id="abc", title="One")
    paseo_daemon.add_agent(id="xy1")
    paseo_daemon.add_agent(id="xy2")
    app = join()
    errors = [app.ask("fetch_agent_request", agentId=name)["error"] for name in ("a", "One", "xy", "z")]
    assert errors == [None, None, 'Agent identifier "xy" is ambiguous', "Agent not found: z"]


def test_interrupting_steering_and_cancelling(paseo_daemon, join):
    app, agent = join(), paseo_daemon.add_agent()
    for behavior in ("interrupt", "steer", "interrupt"):
        app.ask("send_agent_message_request", agentId=agent.id, text="sleep 60", activeTurnBehavior=behavior)
    assert app.ask("wait_for_finish_request", agentId=agent.id, timeoutMs=10)["status"] == "timeout"
    assert app.ask("cancel_agent_request", agentId=agent.id)["agent"]["status"] == "idle"
    events = [payload["event"]["type"] for payload in app.drain("agent_stream")]
    assert [name for name in events if name.startswith("turn_")] == ["turn_started", "turn_canceled"] * 2


def test_the_forms_of_the_providers_snapshot(paseo_daemon, join, modern):
    old, compact, referring = join("all_providers"), join("compact_provider_snapshots"), modern()
    entries = old.ask("get_providers_snapshot_request")["entries"]
    assert entries[0]["models"] == [model.model_dump() for model in paseo_daemon.providers[0].models]
    assert [mode["icon"] for mode in entries[0]["modes"]] == ["ShieldCheck", "ShieldCheck"]
    first = compact.ask("get_providers_snapshot_request")
    assert (first["entries"], first["compactSnapshot"]["entries"][0]["fetchedAt"]) == (
        [],
        entries[0]["fetchedAt"],
    )
    again = compact.ask("get_providers_snapshot_request", ifNoneMatch=first["snapshotHash"])
    assert (again["notModified"], "compactSnapshot" in again) == (True, False)
    referring.ask("session.events.set_subscription.request", events=["providers_snapshot_update"])
    paseo_daemon.set_providers(paseo_daemon.providers[:1])
    (push,) = referring.drain("providers_snapshot_update")
    assert (list(push["fetchedAt"]), "compactSnapshot" in push) == (["claude"], False)
    assert len(old.drain("providers_snapshot_update")[0]["entries"]) == 1


def test_a_blocked_setup_is_a_failure_with_advice_for_old_apps(paseo_daemon, join):
    old, new = join(), join("workspace_setup_blocked")
    detail = m.WorktreeSetupDetail(worktree_path="/w", branch_name="b", log="", commands=[])
    payload = m.WorkspaceSetupProgressPayload(workspace_id="w", status="blocked", detail=detail, error=None)
    paseo_daemon.announce(m.WorkspaceSetupProgress(payload=payload))
    sent = [app.drain("workspace_setup_progress")[0] for app in (old, new)]
    assert [(each["status"], bool(each["error"])) for each in sent] == [("failed", True), ("blocked", False)]


def test_a_subagents_timeline_is_one_row_of_advice_for_old_apps(paseo_daemon, join):
    def fetch(request, socket):
        rows = [m.SubagentTimelineRow(item=m.ReasoningItem(text="x"), timestamp="t", seq=n) for n in (1, 2)]
        flags = dict.fromkeys(("reset", "stale_cursor", "gap", "has_older", "has_newer"), False)
        payload = m.AgentProviderSubagentsTimelineGetResponsePayload(
            request_id=request.request_id,
            parent_agent_id="a",
            subagent_id="s",
            provider=None,
            direction="tail",
            epoch="e",
            window=m.TimelineWindow(min_seq=1, max_seq=2, next_seq=3),
            rows=rows,
            error=None,
            **flags,
        )
        return m.AgentProviderSubagentsTimelineGetResponse(payload=payload)

    paseo_daemon.handle(m.AgentProviderSubagentsTimelineGetRequest, fetch)
    apps = join(), join("projected_subagent_timeline")
    pages = [
        app.ask("agent.provider_subagents.timeline.get.request", parentAgentId="a", subagentId="s")
        for app in apps
    ]
    assert [[row["item"]["type"] for row in page["rows"]] for page in pages] == [
        ["assistant_message"],
        ["reasoning"] * 2,
    ]


def test_workspaces(join):
    app = join()
    for title in ("alpha", "beta"):
        made = app.ask(
            "workspace.create.request", title=title, source={"kind": "directory", "path": "/no/such"}
        )
    assert app.ask("fetch_workspaces_request", filter={"query": "BET"})["entries"] == [made["workspace"]]
    assert (
        app.ask("create_agent_request", config=CONFIG, workspaceId="other")["status"] == "agent_create_failed"
    )


def test_downgrade_gives_the_older_shape_or_nothing():
    ids = {"agentId": "a", "epoch": "e"}
    frame = {"type": "session", "message": {"type": "agent.timeline.replacement", "payload": ids}}
    assert downgrade(frame, ["timeline_replacement_invalidation"]) == frame
    assert downgrade(frame, []) is downgrade(frame, ["timeline_replacement_invalidation"], "0.4.0") is None
