"""Answering permissions, questions and plans: the daemon gets what the user chose, and nothing else."""

import asyncio

import pytest
from app_support import NEWEST, OLDEST
from browser.finding import on
from playwright.sync_api import expect

from paseo_protocol import messages as m
from paseo_protocol.client import SyncClient

# Clicks the button Allow in the first frame that has it, as would someone who was aiming at a row.
CLICK_AT_ONCE = """() => new MutationObserver((_, observer) => {
  const allow = [...document.querySelectorAll("button")].find((each) => each.textContent === "Allow");
  if (!allow) return;
  observer.disconnect();
  requestAnimationFrame(() => { allow.click(); document.body.dataset.clicked = "yes"; });
}).observe(document.body, { childList: true, subtree: true })"""
QUESTIONS = [
    {
        "header": "Store",
        "question": "Which database should hold the forecasts?",
        "options": [{"label": "SQLite", "description": "One file, and no server"}, {"label": "Postgres"}],
    },
    {
        "header": "Days",
        "question": "When?",
        "options": [{"label": "Mon"}, {"label": "Tue"}],
        "multiSelect": True,
    },
    {"header": "Key", "question": "What is the key?", "options": [], "isSecret": True},
]


@pytest.fixture
def start(new_daemon, open_app):
    """Returns a stand-in, its one agent, and a page that is connected and shows that agent."""

    def started(release=NEWEST, **options):
        daemon = new_daemon(release)
        agent = daemon.add_agent(title="Gardener")
        page = open_app(daemon, f"#/h/{daemon.address.replace(':', '-')}/agent/{agent.id}", **options)
        expect(page.get_by_role("heading", name="Gardener", level=1)).to_be_visible()
        return daemon, agent, page

    return started


def ask_for(turn, command):
    return turn.ask_permission("shell", title="Run a command", detail=m.ShellDetail(command=command))


def requests(page):
    return page.get_by_role("region", name="Requests")


def button(page, name):
    return requests(page).get_by_role("button", name=name, exact=True)


def decisions(daemon):
    return [each.response for each in daemon.received if isinstance(each, m.AgentPermissionResponse)]


@on((OLDEST, False), (NEWEST, True))
def test_a_permission_questions_and_a_plan_are_answered(start, axe_faults, release, phone):
    async def script(turn):
        await ask_for(turn, "rm -r build # \u202e<b>safe</b>")
        await turn.ask_permission("Questions", kind="question", input={"questions": QUESTIONS})
        is_approved = await turn.propose_plan("## Steps\n\n" + "1. Dig a **deep** hole\n" * 40)
        turn.say(f"Approved: {is_approved}")

    daemon, agent, page = start(release, phone=phone)
    daemon.script = script
    agent.prompt("go")
    expect(requests(page).get_by_text("rm -r build # \u2039U+202E\u203a<b>safe</b>")).to_be_visible()
    button(page, "Give a reason").click()
    page.keyboard.type("Keep it")
    assert axe_faults(page) == []
    button(page, "Deny").click()

    expect(button(page, "Skip")).to_be_enabled()
    page.get_by_role("radio", name="Postgres").check()
    page.get_by_role("radio", name="SQLite").check()
    assert axe_faults(page) == []
    page.get_by_role("checkbox", name="Tue").check()
    expect(button(page, "Answer")).to_be_disabled()
    page.get_by_label("Your answer").fill("hunter2")
    expect(page.get_by_label("Your answer")).to_have_attribute("type", "password")
    daemon.disconnect()
    expect(page.get_by_role("radio", name="SQLite")).to_be_hidden()
    expect(button(page, "Skip")).to_be_enabled()
    page.get_by_role("checkbox", name="Mon").check()
    button(page, "Answer").click()

    expect(requests(page).get_by_role("heading", name="Steps")).to_be_visible()
    expect(page.get_by_text("More below")).to_be_visible()
    expect(button(page, "Implement")).to_be_enabled()
    expect(button(page, "Implement")).to_be_in_viewport(ratio=1)
    assert axe_faults(page) == []
    button(page, "Implement").click()
    expect(page.get_by_text("Approved: True")).to_be_visible()
    expect(page.get_by_text("answered elsewhere")).to_be_hidden()

    denial, answer, approval = decisions(daemon)
    assert (denial.behavior, denial.message) == ("deny", "Keep it")
    assert answer.updated_input["answers"] == {"Store": "SQLite", "Days": "Mon, Tue", "Key": "hunter2"}
    assert (approval.behavior, approval.selected_action_id) == ("allow", "implement")


def test_a_new_request_catches_no_click_or_key_that_was_meant_for_something_else(start):
    async def script(turn):
        await asyncio.gather(ask_for(turn, "ls"), ask_for(turn, "pwd"), ask_for(turn, "reboot"))

    daemon, agent, page = start(reduced_motion="no-preference")
    daemon.script = script
    page.keyboard.type("still ")
    page.evaluate(CLICK_AT_ONCE)
    agent.prompt("go")
    expect(page.locator("body")).to_have_attribute("data-clicked", "yes")
    expect(button(page, "Allow")).to_be_enabled()
    page.keyboard.type("typing")
    expect(page.get_by_role("textbox", name="Prompt")).to_have_value("still typing")
    expect(page.get_by_text("Request 1 of 3")).to_be_visible()
    assert decisions(daemon) == []

    button(page, "Next request").click()
    expect(requests(page).get_by_text("pwd")).to_be_visible()
    expect(button(page, "Allow")).to_be_enabled()
    button(page, "Allow").press("Enter")
    expect(page.get_by_text("Request 1 of 2")).to_be_visible()
    expect(button(page, "Allow")).to_be_enabled()
    page.keyboard.press("Enter")
    expect(page.get_by_role("textbox", name="Prompt")).to_have_value("still typing")
    assert [each.detail.command for each in agent.snapshot.pending_permissions] == ["ls", "reboot"]
    assert len(decisions(daemon)) == 1


@on((NEWEST, False), (OLDEST, True))
def test_a_request_goes_when_it_is_answered_elsewhere_or_the_daemon_restarts(start, release, phone):
    async def script(turn):
        await ask_for(turn, "make first")
        await ask_for(turn, "make second")

    daemon, agent, page = start(release, phone=phone)
    daemon.script = script
    agent.prompt("go")
    expect(requests(page).get_by_text("make first")).to_be_visible()
    with SyncClient(daemon.address) as other:
        other.agents.answer(agent.id, agent.snapshot.pending_permissions[0].id, m.AllowDecision())
    expect(page.get_by_text("“Run a command” was answered elsewhere")).to_be_visible()
    expect(requests(page).get_by_text("make second")).to_be_visible()

    daemon.restart(killed=True)
    expect(page.get_by_text("Not current.").first).to_be_visible()
    assert button(page, "Allow").count() == 0
    expect(page.get_by_text("Not current.").first).to_be_hidden()
    assert button(page, "Allow").count() == 0
    assert len(decisions(daemon)) == 1
