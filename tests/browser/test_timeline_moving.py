"""Moving about in a long timeline: following, paging, the outline and Find."""

import re
import threading

import pytest
from app_support import NEWEST
from browser.finding import NEW_DESKTOP_AND_OLD_PHONE, OLD_DESKTOP_AND_NEW_PHONE
from browser.reading import Reading, answer, converse, daemon_rows
from playwright.sync_api import expect

from paseo_protocol import messages as m

CURRENT_MATCH = """() => [...CSS.highlights.get("found-current")].map(range => {
    const { left, top } = range.getBoundingClientRect();
    const row = document.elementFromPoint(left + 2, top + 2)?.closest("[data-row]");
    return [range.toString(), row?.dataset.kind];
})"""


def long_conversation(daemon, prompts):
    agent = daemon.add_agent()
    converse(agent, range(prompts))
    return agent


@NEW_DESKTOP_AND_OLD_PHONE
def test_the_text_moves_only_when_the_reader_is_at_the_bottom(new_daemon, open_app, release, phone):
    daemon = new_daemon(release)
    agent = long_conversation(daemon, 60)
    reading = Reading(open_app, daemon, agent, phone=phone)
    assert reading.distance_to_bottom() <= 1

    agent.emit(answer("A long answer.\n\n" * 40 + "First end.", "growing"))
    expect(reading.log.get_by_text("First end.")).to_be_in_viewport()
    expect(reading.back_to_latest).to_have_count(0)

    reading.scroll_by(-30)
    top = reading.row("First end.").bounding_box()["y"]
    agent.emit(answer("\n\nMore." * 40 + " Second end.", "growing"))
    converse(agent, [60])
    expect(reading.row("Answer 60")).to_be_attached()
    assert reading.row("First end.").bounding_box()["y"] == top

    reading.scroll_by(100_000)
    converse(agent, [61])
    expect(reading.row("Answer 61")).to_be_in_viewport()

    # An opened row keeps its heading in place, although the reader was at the bottom.
    heading = reading.button("Run make step61")
    top = heading.bounding_box()["y"]
    heading.click()
    expect(reading.log).to_contain_text("part61.o")
    assert heading.bounding_box()["y"] == top

    # The page is held back until the reader has come to rest at the top.
    at_rest = threading.Event()
    daemon.delay(0, lambda message: isinstance(message, m.FetchAgentTimelineResponse) and at_rest.wait(60))
    reading.log.press("Home")
    place, first = reading.place(), reading.rows.first.get_attribute("data-row")
    at_rest.set()
    expect(reading.rows.first).not_to_have_attribute("data-row", first)
    assert reading.place() == place

    reading.back_to_latest.click()
    assert reading.distance_to_bottom() <= 1
    assert reading.read_in_one_direction(-900) == daemon_rows(agent)
    reading.log.press("End")
    expect(reading.row("Answer 61")).to_be_in_viewport()
    expect(reading.button("Outline")).to_have_count(1 if release == NEWEST else 0)


@pytest.mark.parametrize("phone", [False, True], ids=["desktop", "phone"])
def test_the_outline_jumps_to_any_prompt(new_daemon, open_app, axe_faults, phone):
    daemon = new_daemon()
    agent = long_conversation(daemon, 120)
    reading = Reading(open_app, daemon, agent, phone=phone)

    def jump(number):
        reading.button("Outline").click()
        reading.page.get_by_role("dialog").get_by_role("button", name=f"Question {number}.").click()
        expect(reading.row(f"Question {number}.")).to_be_focused()
        assert reading.place()[0].startswith(f"Question {number}.")

    reading.button("Outline").click()
    expect(reading.page.get_by_role("dialog").get_by_role("listitem")).to_have_count(120)
    assert axe_faults(reading.page) == []
    reading.page.keyboard.press("Escape")

    jump(20)
    place = reading.place()
    converse(agent, [120])
    reading.page.wait_for_timeout(300)
    assert reading.place() == place
    reading.back_to_latest.click()
    expect(reading.row("Answer 120")).to_be_in_viewport()

    # Reading on from a jump crosses the gap without missing a row, and ends in the present.
    jump(0)
    converse(agent, [121])
    rows = reading.read_in_one_direction(900)
    assert rows[:363] == daemon_rows(agent)[:363]
    expect(reading.row("Answer 121")).to_be_in_viewport()
    expect(reading.back_to_latest).to_have_count(0)


@OLD_DESKTOP_AND_NEW_PHONE
def test_find_searches_rows_that_are_closed_or_not_loaded(new_daemon, open_app, axe_faults, release, phone):
    daemon = new_daemon(release)
    agent = daemon.add_agent()
    agent.emit(answer("The **blue** heron, and another Blue Heron."))
    converse(agent, range(70))
    agent.emit(answer("No blue heron here."))
    reading = Reading(open_app, daemon, agent, phone=phone)
    page = reading.page
    field, count = page.get_by_role("searchbox"), page.get_by_role("search").get_by_role("status")

    def assert_at(position, text, kind):
        expect(count).to_have_text(position)
        reading.wait_for_paint()
        reading.wait_for_paint()
        assert page.evaluate(CURRENT_MATCH) == [[text, kind]]

    page.keyboard.press("Control+f")
    field.fill("blue heron")
    assert_at("1 of 3", "blue heron", "assistant_message")
    field.press("Enter")
    assert_at("2 of 3", "Blue Heron", "assistant_message")
    reading.button("Earlier match").click()
    assert_at("3 of 3", "blue heron", "assistant_message")
    expect(reading.row("another")).to_be_in_viewport()
    field.press("Enter")
    expect(reading.row("No blue")).to_be_in_viewport()

    field.fill("(.*")
    expect(count).to_have_text("No matches")
    field.fill("part7.o")
    assert_at("1 of 1", "part7.o", "tool_call")
    assert axe_faults(page) == []
    field.press("Escape")
    expect(reading.row("part7.o")).to_be_focused()
    expect(reading.row("part7.o")).to_be_in_viewport()


def test_a_page_that_fails_is_not_taken_for_the_start(new_daemon, open_app):
    daemon = new_daemon()
    reading = Reading(open_app, daemon, long_conversation(daemon, 60))
    daemon.restart(down_for=float("inf"))
    expect(reading.page.get_by_text(re.compile("^Not current")).first).to_be_visible()

    reading.button("Find in conversation").click()
    reading.page.get_by_role("searchbox").fill("Question 3.")
    count = reading.page.get_by_role("search").get_by_role("status")
    expect(count).to_have_text("No matches in loaded rows")
    reading.log.press("Home")
    reading.button("Load earlier messages").click()
    expect(reading.log.get_by_role("alert")).to_contain_text("not connected")

    daemon.restart()
    expect(count).to_have_text("1 of 1")
    expect(reading.row("Question 3.")).to_be_in_viewport()
