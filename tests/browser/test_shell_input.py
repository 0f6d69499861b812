"""Using the app by keyboard and by touch, and its themes."""

import pytest
from browser.finding import Screen
from playwright.sync_api import expect

LIGHT, DARK = "rgb(255, 255, 255)", "rgb(22, 24, 26)"
TOO_SMALL = """[...document.querySelectorAll("a, button, select, input:not([type=checkbox])")]
    .filter(each => each.checkVisibility() && each.getBoundingClientRect().height < 36)
    .map(each => each.outerHTML)"""
# This is what Safari does for its keyboard. Chromium resizes the whole page instead.
COVER_WITH_KEYBOARD = """height => {
    Object.defineProperty(visualViewport, "height", { value: height });
    visualViewport.dispatchEvent(new Event("resize"));
}"""


def test_the_keyboard_reaches_everything_and_the_theme_can_be_chosen(new_daemon, open_app, axe_faults):
    daemon = new_daemon()
    for number in range(9):
        daemon.add_agent(cwd="/code/shop", title=f"Agent {number}")
    screen = Screen(page := open_app(daemon, color_scheme="dark"), axe_faults)
    press, body = page.keyboard.press, page.locator("body")
    screen.says("Agent 8")
    expect(body).to_have_css("background-color", DARK)
    press("Tab")
    expect(screen.button("Skip to the page")).to_be_focused()
    press("Enter")
    expect(screen.heading).to_be_focused()

    agents = screen.sidebar().get_by_role("link", name="Idle")
    expect(agents).to_have_count(6)
    screen.button("Show 3 more").press("Enter")
    expect(agents).to_have_count(9)
    titles = [title.strip() for title in agents.all_inner_texts()]
    for key, title in [("Down", titles[0]), ("Down", titles[1]), ("Up", titles[0]), ("Up", titles[-1])]:
        press(f"Alt+Arrow{key}")
        expect(screen.heading).to_have_text(title)
        expect(page.locator("main :focus")).to_have_count(1)

    press("Control+k")
    page.keyboard.type("qqq")
    expect(screen.dialog.get_by_role("status")).to_have_text("Nothing has that name.")
    page.get_by_role("combobox").fill("SHOP agent")
    expect(page.get_by_role("option")).to_have_count(9)
    press("ArrowUp")
    expect(page.get_by_role("option").last).to_have_attribute("aria-selected", "true")
    screen.check()
    page.keyboard.type(" 4")
    press("Enter")
    expect(screen.heading).to_have_text("Agent 4")
    expect(page.locator("main :focus")).to_have_count(1)

    actions = screen.button("Actions for Agent 4")
    actions.press("Enter")
    expect(page.get_by_role("menuitem", name="Rename")).to_be_focused()
    expect(page.get_by_role("menu")).to_be_in_viewport(ratio=1)
    screen.check()
    press("ArrowUp")
    press("Enter")
    expect(screen.dialog).to_have_accessible_name("Archive this agent?")
    screen.check()
    press("Escape")
    expect(actions).to_be_focused()

    expect(body).to_have_css("background-color", LIGHT)
    screen.button("Settings").press("Enter")
    screen.button("Dark").press("Enter")
    expect(body).to_have_css("background-color", DARK)
    page.reload()
    expect(body).to_have_css("background-color", DARK)


def test_a_phone_has_a_drawer_large_controls_and_room_for_its_keyboard(new_daemon, open_app, axe_faults):
    daemon = new_daemon()
    daemon.add_agent(cwd="/code/shop", title="Pocket")
    screen = Screen(page := open_app(daemon, phone=True, reduced_motion="no-preference"), axe_faults)
    screen.says("Pocket")
    drawer = page.get_by_role("dialog", name="Sidebar")
    expect(drawer).to_be_hidden()
    for close in (
        lambda: page.touchscreen.tap(380, 400),
        lambda: page.keyboard.press("Escape"),
        lambda: screen.follow("Overview"),
    ):
        expect(screen.sidebar()).to_be_visible()
        assert page.evaluate(TOO_SMALL) == []
        close()
        expect(drawer).to_be_hidden()
        expect(screen.button("Open the sidebar")).to_be_focused()

    screen.follow("New agent")
    expect(screen.heading).to_be_focused()
    expect(screen.field("Provider")).to_be_visible()
    assert page.evaluate(TOO_SMALL) == []
    screen.sidebar().get_by_role("button", name="Go to").tap()
    expect(page.get_by_role("combobox", name="Name of an agent")).to_be_focused()
    screen.check()
    page.get_by_role("option", name="Pocket").tap()
    expect(screen.heading).to_have_text("Pocket")

    insets = {"insets": {"top": 50, "bottom": 30}}
    page.context.new_cdp_session(page).send("Emulation.setSafeAreaInsetsOverride", insets)
    screen.wait_until(lambda: screen.heading.bounding_box()["y"] >= 50)
    page.evaluate(COVER_WITH_KEYBOARD, 500)
    prompt = screen.main.get_by_role("textbox").bounding_box()
    assert prompt["y"] + prompt["height"] <= 500


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [
        ("<style>@media (prefers-color-scheme: dark) { p { color: #ddd } }</style>", "color-contrast"),
        ("<button></button>", "button-name"),
        ('<p style="width: 200vw">Wide</p>', "planted"),
    ],
)
def test_the_check_of_a_screen_fails_on_a_planted_fault(page, axe_faults, fault, complaint):
    page.set_content(f'<html lang="en"><title>Page</title><main class="planted"><p>Text</p>{fault}</main>')
    with pytest.raises(AssertionError, match=complaint):
        Screen(page, axe_faults).check()
