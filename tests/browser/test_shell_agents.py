"""Projects, workspaces and agents: the lists, starting, renaming and archiving, and their URLs."""

import re
from urllib.parse import quote

from browser.finding import NEW_DESKTOP_AND_OLD_PHONE, OLD_DESKTOP_AND_NEW_PHONE, Screen, route_to
from playwright.sync_api import expect

from paseo_protocol import messages as m

MARKUP = "<img src=x onerror=alert(1)> " + "long" * 30


def provider(name, models=(), modes=(), **fields):
    return m.ProviderSnapshotEntry(
        provider=name,
        label=name.title(),
        models=[m.ProviderModel(provider=name, id=each, label=each.title()) for each in models],
        modes=[m.AgentMode(id=each, label=each.title()) for each in modes],
        **{"status": "ready", **fields},
    )


@OLD_DESKTOP_AND_NEW_PHONE
def test_the_lists_follow_the_daemon_and_each_page_has_a_url(
    new_daemon, open_app, axe_faults, release, phone
):
    daemon = new_daemon(release)
    daemon.add_folder("/code/shop", {"README.md": "Hello\n"})
    busy = daemon.add_agent(cwd="/code/shop", title="Busy")
    asking = daemon.add_agent(cwd="/code/shop", title="Asking")
    daemon.add_agent(cwd="/code/notes", title=MARKUP)
    screen = Screen(page := open_app(daemon, phone=phone), axe_faults)
    expect(screen.main.get_by_role("heading", level=2)).to_have_text(["Recent 3"])

    busy.prompt("sleep 600")
    asking.prompt("permission")
    expect(screen.main.get_by_role("heading", level=2)).to_have_text(
        ["Needs an answer 1", "Running 1", "Recent 1"]
    )
    expect(page).to_have_title("(1) Overview · Rambla")
    screen.says(MARKUP)
    screen.check()
    for name in ("Busy Running", "Asking Needs an answer", "Overview 1 waiting", "New agent in shop"):
        expect(screen.sidebar().get_by_role("link", name=name, exact=True)).to_be_attached()
    screen.check()

    screen.follow("Busy")
    expect(screen.heading).to_have_text("Busy")
    assert page.url.endswith(route_to(daemon, f"agent/{busy.id}"))
    screen.check()
    if phone:
        screen.choose("Busy", "Changes")
    else:
        screen.main.get_by_role("link", name="Changes").click()
    tabs = page.get_by_role("navigation", name="Workspace")
    expect(tabs.get_by_role("link", name="Changes")).to_have_attribute("aria-current", "page")
    tabs.get_by_role("link", name="Agents").click()
    expect(screen.main.get_by_role("heading", level=2)).to_have_text(["Needs an answer 1", "Running 1"])
    screen.check()
    page.go_back()
    page.go_back()
    expect(screen.heading).to_have_text("Busy")

    screen.choose("Busy", "Rename")
    screen.field("Name").fill("x" * 201)
    page.keyboard.press("Enter")
    expect(screen.dialog.get_by_role("alert")).to_be_visible()
    screen.check()
    screen.field("Name").fill(" Renamed ")
    page.keyboard.press("Enter")
    expect(screen.heading).to_have_text("Renamed")
    expect(screen.button("Actions for Renamed")).to_be_focused()
    assert busy.snapshot.title == "Renamed"

    screen.choose("Renamed", "Archive")
    expect(screen.button("Cancel")).to_be_focused()
    screen.button("Archive").click()
    expect(screen.heading).to_have_text("Overview")
    expect(page.get_by_text("Renamed")).to_have_count(0)
    assert busy.snapshot.archived_at

    for route, sentence in [
        (route_to(daemon, f"agent/{busy.id}"), "This agent is not on the host"),
        (route_to(daemon, "workspace/nothing/changes"), "This workspace is not on the host"),
        ("#/h/elsewhere/new", "This host is not in your list"),
        ("#/h/%E0%A4%A/new", "There is no such page"),
    ]:
        screen.go(route)
        screen.says(sentence)
    screen.check()


@NEW_DESKTOP_AND_OLD_PHONE
def test_starting_agents_in_a_folder_a_workspace_and_a_worktree(
    new_daemon, open_app, axe_faults, release, phone
):
    daemon = new_daemon(release)
    daemon.add_folder("/code/shop", {"README.md": "Hello\n"})
    broken = provider("pi", status="error", error="Its program was not found.")
    daemon.set_providers([broken, provider("claude"), provider("codex", ["small", "large"], ["ask", "auto"])])
    screen = Screen(page := open_app(daemon, phone=phone), axe_faults)
    screen.says("No agents yet")
    screen.check()

    screen.main.get_by_role("link", name="Start an agent").click()
    screen.field("First prompt").fill("Tidy up")
    expect(screen.field("Provider")).to_have_value("claude")
    page.get_by_text("Why is a provider unavailable?").click()
    screen.says("Pi: Its program was not found.")
    for label, choice in [("Provider", "Codex"), ("Model", "Large"), ("Mode", "Auto")]:
        screen.field(label).select_option(label=choice)
    screen.field("Folder").fill("/code/shop/missing")
    screen.button("Start agent").click()
    expect(screen.main.get_by_role("alert")).to_contain_text("/code/shop/missing")
    screen.check()

    screen.field("Folder").fill("/code/shop")
    screen.button("Start agent").click()
    screen.says("You said: Tidy up")
    [first] = daemon.agents.values()
    config = first.creation.config
    assert (config.provider, config.model, config.mode_id, config.cwd) == (
        "codex",
        "large",
        "auto",
        "/code/shop",
    )
    assert page.url.endswith(first.id)

    screen.follow("New agent")
    expect(screen.field("First prompt")).to_have_value("")
    expect(screen.field("Model")).to_have_value("large")
    expect(screen.field("Workspace")).to_have_value(first.snapshot.workspace_id)
    screen.field("Work in a new worktree").check()
    screen.field("Branch").fill("fix-login")
    screen.check()
    screen.button("Start agent").click()
    expect(screen.heading).not_to_have_text("New agent")
    assert daemon.agents[page.url.rpartition("/")[2]].snapshot.cwd.endswith("/fix-login")
    expect(screen.sidebar().get_by_role("link", name="fix-login")).to_be_visible()


def test_the_route_to_a_folder_replaces_itself(new_daemon, open_app, axe_faults):
    daemon = new_daemon()
    workspace = daemon.add_agent(cwd="/code/a shop & more?").snapshot.workspace_id
    daemon.delay(1, m.FetchWorkspacesResponse)
    page = open_app(daemon, f"#/open?path={quote('/code/a shop & more?/')}")
    screen = Screen(page, axe_faults)
    at_workspace = re.compile(re.escape(route_to(daemon, f"workspace/{quote(workspace, safe='')}")) + "$")
    expect(page).to_have_url(at_workspace)

    screen.go("#/open?path=/code/new")
    expect(screen.field("Folder")).to_have_value("/code/new")
    page.go_back()
    expect(page).to_have_url(at_workspace)
    page.go_back()
    expect(page).to_have_url("about:blank")


def test_a_failure_and_a_subagent_have_their_place_in_the_frame(new_daemon, open_app, axe_faults):
    daemon = new_daemon()
    agent = daemon.add_agent(title="Parent")
    subagent = agent.add_subagent("Look around", "call-1")
    screen = Screen(
        open_app(daemon, route_to(daemon, f"agent/{agent.id}/subagent/{subagent.id}")), axe_faults
    )
    expect(screen.heading).to_have_text("Look around")
    expect(screen.field("Prompt")).to_have_count(0)
    screen.main.get_by_role("link", name="Subagent of Parent").click()
    agent.update(status="error", last_error="The provider has run out of credit.")
    expect(screen.main.get_by_role("alert")).to_have_text("The provider has run out of credit.")
    screen.check()
