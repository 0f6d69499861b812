"""Writing to an agent: each prompt reaches the daemon once, and nothing that the user wrote is lost."""

import asyncio
import base64
import math

import pytest
from app_support import NEWEST, OLDEST
from browser.finding import on
from playwright.sync_api import expect

from paseo_protocol import messages as m

PICTURE = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGPgL8sDAAGLAPQ8xSAqAAAAAElFTkSuQmCC"
GIVE_FILE = """(field, [kind, data]) => {
  const files = new DataTransfer();
  const bytes = Uint8Array.from(atob(data), (character) => character.charCodeAt(0));
  files.items.add(new File([bytes], "leaf.png", { type: "image/png" }));
  const options = { bubbles: true, cancelable: true, clipboardData: files, dataTransfer: files };
  field.dispatchEvent(new (kind === "paste" ? ClipboardEvent : DragEvent)(kind, options));
}"""
UNTIL_CACHED = """async (key) => {
  const result = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
  const database = await result(indexedDB.open("rambla"));
  for (let tries = 0; tries < 600; tries++) {
    if (await result(database.transaction("texts").objectStore("texts").get(key))) return;
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
  throw new Error("Nothing was cached.");
}"""


async def work_until_stopped(turn):
    if not turn.prompt_is_stored:
        turn.emit(m.UserMessageItem(text=turn.prompt, message_id=turn.message_id))
    turn.say(f"Heard {' '.join(turn.prompt.split())}.")
    if turn.prompt.startswith("long"):
        await asyncio.Event().wait()


@pytest.fixture
def start(new_daemon, open_app):
    """Returns a stand-in with one agent, and a page that shows that agent."""

    def started(release=NEWEST, **options):
        daemon = new_daemon(release)
        daemon.script = work_until_stopped
        agent = daemon.add_agent(title="Gardener")
        return daemon, open_app(daemon, f"#/h/{daemon.address.replace(':', '-')}/agent/{agent.id}", **options)

    return started


def field(page):
    return page.get_by_role("textbox", name="Prompt")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def unsent(page):
    return page.get_by_role("list", name="Unsent prompts").get_by_role("listitem")


def prompt_rows(page):
    return page.locator("[data-kind=user_message]")


def write(page, text, how="Send"):
    field(page).fill(text)
    button(page, how).click()
    expect(field(page)).to_have_value("")


def expect_answer(page, text):
    expect(page.get_by_text(f"Heard {text}.")).to_be_visible()


def sent(daemon):
    return [each for each in daemon.received if isinstance(each, m.SendAgentMessageRequest)]


def png(name="leaf.png", content=None):
    return {"name": name, "mimeType": "image/png", "buffer": content or base64.b64decode(PICTURE)}


@on((OLDEST, False), (NEWEST, True))
def test_prompts_are_sent_queued_steered_and_stopped(start, axe_faults, release, phone):
    daemon, page = start(release, phone=phone)
    write(page, "long job")
    expect_answer(page, "long job")
    write(page, "second", "Queue")
    write(page, "thrid", "Queue")
    write(page, "mistake", "Queue")
    expect(unsent(page)).to_contain_text(["second", "thrid", "mistake"])
    assert axe_faults(page) == []
    if phone:
        sizes = [button(page, name).bounding_box() for name in ("Attach a picture", "Stop", "Queue")]
        assert all(min(size["width"], size["height"]) >= 44 for size in sizes)

    unsent(page).nth(2).get_by_role("button", name="Discard").click()
    unsent(page).nth(1).get_by_role("button", name="Edit").click()
    expect(field(page)).to_have_value("thrid")
    write(page, "third", "Queue")
    steered = [] if release == OLDEST else ["go left"]
    expect(button(page, "Steer")).to_have_count(len(steered))
    for text in steered:
        write(page, text, "Steer")
        expect(prompt_rows(page)).to_have_count(2)

    button(page, "Stop").click()
    expect_answer(page, "third")
    expect(button(page, "Stop")).to_be_hidden()
    expected = ["long job", *steered, "second", "third"]
    expect(prompt_rows(page)).to_have_count(len(expected))
    expect(prompt_rows(page)).to_contain_text(expected)
    assert [each.text for each in sent(daemon)] == expected
    assert [each.text for each in sent(daemon) if each.active_turn_behavior == "steer"] == steered


@on((NEWEST, False), (OLDEST, True))
def test_a_cut_a_restart_and_a_reload_lose_and_double_nothing(start, axe_faults, release, phone):
    daemon, page = start(release, phone=phone)
    daemon.drop(m.SendAgentMessageResponse)
    write(page, "unanswered")
    expect_answer(page, "unanswered")
    daemon.disconnect()
    write(page, "after the cut")
    expect_answer(page, "after the cut")

    daemon.restart(killed=True, down_for=math.inf)
    expect(page.get_by_text("Not current.").first).to_be_visible()
    write(page, "while it is down")
    expect(prompt_rows(page).last).to_contain_text("while it is down")
    field(page).fill("half a thought")
    expect(unsent(page)).to_contain_text("The host is not connected.")
    assert axe_faults(page) == []

    daemon.restart()
    page.reload()
    expect(field(page)).to_have_value("half a thought")
    expect(unsent(page)).to_contain_text("while it is down")
    expect_answer(page, "after the cut")
    assert len(sent(daemon)) == 2
    unsent(page).get_by_role("button", name="Retry").dblclick()
    expect_answer(page, "while it is down")
    expect(unsent(page)).to_have_count(0)
    expect(prompt_rows(page)).to_have_count(3)
    assert [each.text for each in sent(daemon)] == ["unanswered", "after the cut", "while it is down"]


def test_enter_sends_on_a_desktop_but_not_while_composing(start):
    daemon, page = start()
    expect(field(page)).to_be_focused()
    page.keyboard.press("Enter")
    page.keyboard.type("one")
    page.keyboard.press("Shift+Enter")
    page.keyboard.type("two")
    for composing in ({"isComposing": True}, {"keyCode": 229}):
        field(page).dispatch_event("keydown", {"key": "Enter", **composing})
    expect(field(page)).to_have_value("one\ntwo")
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect_answer(page, "one two")
    assert [each.text for each in sent(daemon)] == ["one\ntwo"]


def test_writing_needs_no_python_and_enter_is_a_new_line_on_a_phone(start):
    daemon, page = start(phone=True)
    field(page).fill("first")
    field(page).press("Enter")
    expect(field(page)).to_have_value("first\n")
    button(page, "Send").tap()
    expect_answer(page, "first")
    page.evaluate(UNTIL_CACHED, f"rambla.cache.{daemon.address.replace(':', '-')}")

    held = []
    page.context.route("**/*.wasm", lambda route: held.append(route))
    page.reload()
    write(page, "early")
    expect(unsent(page)).to_contain_text("when Rambla has started")
    field(page).fill("later")
    page.reload()
    expect(field(page)).to_have_value("early\n\nlater")
    button(page, "Send").tap()
    expect(unsent(page)).to_have_count(1)
    page.context.unroute("**/*.wasm")  # That lets the held download go on.
    expect_answer(page, "early later")
    assert [each.text for each in sent(daemon)] == ["first\n", "early\n\nlater"]


def test_pictures_come_by_button_paste_or_drop_and_unfit_ones_are_refused(start, axe_faults):
    daemon, page = start()
    attached = page.get_by_role("list", name="Attached pictures").get_by_role("img")
    notes = {"name": "notes.txt", "mimeType": "text/plain", "buffer": b"notes"}
    with page.expect_file_chooser() as chooser:
        button(page, "Attach a picture").click()
    chooser.value.set_files([png("huge.png", bytes(5_000_001)), notes, png("torn.png", b"torn"), png()])
    expect(page.get_by_role("alert").get_by_role("paragraph")).to_have_text(
        [
            "huge.png was not attached. It has 5.1 MB, and the limit is 5 MB.",
            "notes.txt was not attached. It is not a PNG, JPEG, GIF or WebP picture.",
            "torn.png was not attached. It cannot be read as a picture.",
        ]
    )
    assert axe_faults(page) == []
    field(page).evaluate(GIVE_FILE, ["paste", PICTURE])
    field(page).evaluate(GIVE_FILE, ["drop", PICTURE])
    expect(attached).to_have_count(3)
    page.locator("input[type=file]").set_input_files([png()] * 6)
    expect(page.get_by_role("alert")).to_contain_text("at most 8 pictures")
    button(page, "Remove picture 8").click()

    page.reload()
    expect(attached).to_have_count(7)
    write(page, "look")
    expect_answer(page, "look")
    expect(attached).to_have_count(0)
    (request,) = sent(daemon)
    assert [(each.mime_type, each.data) for each in request.images] == [("image/png", PICTURE)] * 7


def test_two_tabs_share_a_draft(start):
    daemon, page = start()
    field(page).fill("from the first")
    other = page.context.new_page()
    other.goto(page.url)
    expect(field(other)).to_have_value("from the first")
    field(other).fill("from both")
    expect(field(page)).to_have_value("from both")
    button(page, "Send").click()
    expect_answer(other, "from both")
    expect(field(other)).to_have_value("")
    assert len(sent(daemon)) == 1


def test_full_storage_is_reported_and_leaving_asks_first(start):
    daemon, page = start()
    quota = {"origin": f"http://{daemon.address}", "quotaSize": 1}
    page.context.new_cdp_session(page).send("Storage.overrideQuotaForOrigin", quota)
    field(page).click()
    field(page).fill("precious")
    expect(page.get_by_text("storage is full")).to_be_visible()
    with page.expect_event("dialog") as asked:
        page.close(run_before_unload=True)
    asked.value.dismiss()
    button(page, "Send").click()
    expect_answer(page, "precious")
