"""A workspace's diff and terminals follow the daemon, also through a cut and a restart."""

import math
import re
from urllib.parse import quote

import pytest
from app_support import NEWEST, OLDEST
from browser.finding import on
from playwright.sync_api import expect

from paseo_protocol import messages as m
from paseo_protocol.standin import diffs

CART = "def total(prices):\n    # Adds up the cart.\n    return sum(prices)\n"


@pytest.fixture
def daemon(new_daemon, release):
    daemon = new_daemon(release)
    daemon.add_folder("/shop", {"src/cart.py": CART, "old.txt": "Gone\n"})
    daemon.add_agent(title="Shopkeeper", cwd="/shop")
    return daemon


@pytest.fixture
def open_tab(daemon, open_app, phone):
    def opened(tab):
        workspace = quote(next(iter(daemon.workspaces)), safe="")
        route = f"#/h/{daemon.address.replace(':', '-')}/workspace/{workspace}/{tab}"
        return open_app(daemon, route, phone=phone)

    return opened


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def file(page, path):
    return page.get_by_role("group", name=path, exact=True)


def screen(page):
    return page.locator(".xterm-rows")


def run(page, command):
    page.keyboard.type(command)
    page.keyboard.press("Enter")


def inputs(daemon, kind):
    messages = [each.message for each in daemon.received if isinstance(each, m.TerminalInput)]
    return [message for message in messages if isinstance(message, kind)]


def typed(daemon):
    return "".join(each.data for each in inputs(daemon, m.TerminalTextInput))


@on((OLDEST, True), (NEWEST, False))
def test_the_diff_follows_the_files(daemon, open_tab, axe_faults):
    page = open_tab("changes")
    expect(page.get_by_text("Everything here is committed.")).to_be_visible()
    daemon.write_file("/shop/src/cart.py", CART.replace("sum(prices)", 'round(sum(prices), 2)  # "<b>"'))
    daemon.write_file("/shop/old.txt", None)
    daemon.write_file("/shop/logo.png", b"\x89PNG\x00\xff")
    cart = file(page, "src/cart.py")
    expect(cart.get_by_role("deletion")).to_have_text("return sum(prices)")
    expect(cart.get_by_role("insertion")).to_have_text('return round(sum(prices), 2) # "<b>"')
    expect(cart.locator("[data-after='3']")).to_contain_text("round")
    expect(file(page, "old.txt")).to_contain_text("Deleted")
    expect(file(page, "logo.png")).to_contain_text("binary file")
    assert axe_faults(page) == []

    cart.get_by_role("button").press("Enter")
    daemon.restart(killed=True)
    daemon.write_file("/shop/new.txt", "Fresh\n")
    expect(file(page, "new.txt").get_by_role("insertion")).to_have_text("Fresh")
    expect(cart.get_by_role("button")).to_have_attribute("aria-expanded", "false")
    page.get_by_role("searchbox", name="Filter files").fill("CART")
    expect(page.get_by_role("region", name="Changes").get_by_role("heading")).to_have_count(1)
    button(page, "Against base").click()
    expect(page.get_by_text("does not differ from its base")).to_be_visible()


@on((NEWEST, True))
def test_a_large_diff_has_few_elements_and_a_file_without_lines_says_why(open_tab, axe_faults, monkeypatch):
    plain = {"is_new": False, "is_deleted": False, "additions": 0, "deletions": 0, "hunks": []}
    contents = {"a.lock": "".join(f"line {n}\n" for n in range(10_000)), "b.min.js": "x" * 50_000}
    contents |= {f"many/{n:03}.txt": "one\ntwo\n" for n in range(250)}
    files = [
        m.DiffFile(path="new/name.py", old_path="old/name.py", **plain),
        m.DiffFile(path="dump.sql", status="too_large", **plain | {"additions": 90_000}),
        *diffs.changed_files({}, {path: text.encode() for path, text in contents.items()}),
    ]
    monkeypatch.setattr(diffs, "changed_files", lambda *_: files)
    page = open_tab("changes")
    expect(file(page, "new/name.py")).to_contain_text(re.compile("old/name.py → new/name.py.*Only its name"))
    expect(file(page, "dump.sql")).to_contain_text("too large")
    expect(file(page, "b.min.js")).to_contain_text("48,000 more characters")
    assert axe_faults(page) == []

    file(page, "a.lock").get_by_role("button").click()
    expect(page.get_by_text("line 0", exact=True)).to_be_visible()
    file(page, "a.lock").evaluate("(file) => file.scrollIntoView(false)")
    expect(page.get_by_text("line 9999", exact=True)).to_be_in_viewport()
    assert page.locator("*").count() < 2500
    page.get_by_role("button", name="Show more files (154 left)").click()
    page.get_by_role("button", name="Show more files (54 left)").click()
    expect(file(page, "many/249.txt")).to_be_attached()


@on((OLDEST, False), (NEWEST, True))
def test_a_terminal_resizes_and_lasts_until_the_daemon_restarts(daemon, open_tab, axe_faults):
    page = open_tab("terminals")
    expect(page.get_by_role("heading", name="No terminals")).to_be_visible()
    assert axe_faults(page) == []
    with page.expect_request(re.compile(r"emulator.*\.js")):
        button(page, "New terminal").click()
    expect(screen(page)).to_contain_text("$")
    run(page, "cat src/cart.py")
    expect(screen(page)).to_contain_text("Adds up the cart")
    assert axe_faults(page) == []

    rows = screen(page).locator("> div")
    before = rows.count()
    page.set_viewport_size(page.viewport_size | {"height": 500})
    expect(rows).not_to_have_count(before)
    run(page, "stty size")
    expect(rows.filter(has_text=re.compile(rf"^{rows.count()}\s\d+\s*$"))).to_have_count(1)

    daemon.disconnect()
    expect(page.get_by_text("Keys are not sent")).to_be_visible()
    expect(page.get_by_text("Keys are not sent")).to_be_hidden()
    run(page, "cat old.txt")
    expect(screen(page)).to_contain_text("Gone")
    assert screen(page).inner_text().count("Adds") == 1

    daemon.restart(down_for=math.inf)
    expect(page.get_by_text("Not current.").first).to_be_visible()
    run(page, "rm old.txt")
    daemon.restart()
    expect(page.get_by_text("This terminal has ended.")).to_be_visible()
    assert typed(daemon) == "cat src/cart.py\rstty size\rcat old.txt\r"
    button(page, "Close").click()
    expect(page.get_by_role("heading", name="No terminals")).to_be_visible()


@on((NEWEST, False))
def test_the_keyboard_can_leave_a_terminal_and_the_user_can_end_it(daemon, open_tab):
    page = open_tab("terminals")
    button(page, "New terminal").click()
    expect(screen(page)).to_contain_text("$")
    daemon.write_file("/shop/query", "\x1b[c\x1b[6nAsked\n")
    run(page, "cat query")
    expect(screen(page)).to_contain_text("Asked")
    for key in ("Tab", "Control+k", "Escape", "Shift+Tab"):
        page.keyboard.press(key)
    expect(button(page, "Terminal options")).to_be_focused()
    page.keyboard.press("Enter")
    page.get_by_role("menuitem", name="End this terminal").click()
    button(page, "End terminal").click()
    expect(page.get_by_role("heading", name="No terminals")).to_be_visible()
    assert typed(daemon) == "cat query\r\t\x0b\x1b"


@on((OLDEST, True))
def test_a_phone_gets_the_keys_that_it_lacks_and_scrolls_by_touch(daemon, open_tab):
    page = open_tab("terminals")
    button(page, "New terminal").tap()
    expect(screen(page)).to_contain_text("$")
    for key in ("Esc", "Tab", "Up", "Left", "Ctrl"):
        assert min(button(page, key).bounding_box()[side] for side in ("width", "height")) >= 44
        button(page, key).tap()
    page.keyboard.type("c")
    daemon.write_file("/shop/long", "".join(f"<{n}>\n" for n in range(60)))
    run(page, "cat long")
    expect(screen(page)).to_contain_text("<59>")
    assert typed(daemon) == "\x1b\t\x1b[A\x1b[D\x03cat long\r"

    touch = page.context.new_cdp_session(page)
    for kind, y in [("touchStart", 300), ("touchMove", 350), ("touchMove", 450), ("touchEnd", 450)]:
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": 150, "y": y}]})
    expect(screen(page)).not_to_contain_text("<59>")
