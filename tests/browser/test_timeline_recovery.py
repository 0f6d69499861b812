"""After a cut, a restart, a freeze or a reload, the rows on screen are the daemon's."""

import pytest
from browser.finding import OLD_DESKTOP_AND_NEW_PHONE
from browser.raw_cdp import raw_page
from browser.reading import Reading, answer, assert_rows_are_the_daemons, command, converse, route_of
from playwright.sync_api import expect

from paseo_protocol import messages as m

# Changes the edits on their way from the worker to the view, as a fault in either would.
PLANT = """fault => {
    const parse = (window.parseJson ??= JSON.parse);
    const change = {
        lost: edits => edits.filter(({ edit }) => edit !== "append"),
        doubled: edits => edits.flatMap(edit => (edit.edit === "insert" ? [edit, edit] : [edit])),
        reordered: edits => edits.map(edit => ({ ...edit, position: 0 })),
    }[fault];
    JSON.parse = text => {
        const value = parse(text);
        for (const update of Array.isArray(value) ? value : []) {
            if (change && update.edits) update.edits = change(update.edits);
        }
        return value;
    };
}"""
WATCH_REMOVALS = """log => {
    window.removed = 0;
    new MutationObserver(changes => {
        const nodes = changes.flatMap(change => [...change.removedNodes]);
        window.removed += nodes.filter(node => node.dataset?.row || node.contains(log)).length;
    }).observe(log.ownerDocument.body, { childList: true, subtree: true });
}"""
READ_CACHE = """key => new Promise(done => {
    indexedDB.open("rambla").onsuccess = ({ target: { result: database } }) => {
        const request = database.transaction("texts").objectStore("texts").get(key);
        request.onsuccess = () => done(request.result ?? "");
        database.close();
    };
})"""


@OLD_DESKTOP_AND_NEW_PHONE
def test_the_rows_are_the_daemons_after_each_mishap(new_daemon, tmp_path, release, phone):
    daemon = new_daemon(release)
    agent = daemon.add_agent()
    with raw_page(tmp_path, f"http://{daemon.address}/{route_of(daemon, agent)}", phone=phone) as page:
        go_through_mishaps(daemon, agent, page)


def go_through_mishaps(daemon, agent, page):
    converse(agent, [0])
    assert_rows_are_the_daemons(page, agent)

    for number, fault in enumerate([daemon.drop, daemon.repeat, lambda kind: daemon.delay(0.2, kind)], 1):
        fault(m.AgentStream)
        converse(agent, [number])
        assert_rows_are_the_daemons(page, agent)

    agent.emit(command("make all", running=True))
    agent.emit(answer("This is cut in the mid", "cut"))
    assert_rows_are_the_daemons(page, agent)
    daemon.disconnect()
    agent.emit(answer("dle, and goes on.", "cut"))
    agent.emit(command("make all"))
    converse(agent, [4])
    assert_rows_are_the_daemons(page, agent)

    with page.frozen():
        converse(agent, [10])
    assert_rows_are_the_daemons(page, agent)

    with page.frozen():
        converse(agent, [5])
        daemon.disconnect()
        converse(agent, [6])
    assert_rows_are_the_daemons(page, agent)

    for number, history in [(7, "whole"), (8, "without_prompts")]:
        daemon.restart(killed=True, history=history)
        converse(agent, [number])
        assert_rows_are_the_daemons(page, agent)

    agent.rewind(3)
    converse(agent, [9])
    assert_rows_are_the_daemons(page, agent)


def test_the_comparison_fails_on_a_planted_fault(new_daemon, open_app):
    daemon = new_daemon()
    agent = daemon.add_agent()
    converse(agent, [0])
    reading = Reading(open_app, daemon, agent)
    for fault in ("lost", "doubled", "reordered"):
        agent.emit(answer("It begins", fault))
        assert_rows_are_the_daemons(reading.page, agent)
        reading.page.evaluate(PLANT, fault)
        if fault == "lost":
            agent.emit(answer(", and ends.", fault))
        agent.emit(command(f"echo {fault}"))
        expect(reading.row(f"echo {fault}").first).to_be_attached()
        with pytest.raises(AssertionError, match="the current rows differ"):
            assert_rows_are_the_daemons(reading.page, agent, patience=0)
        reading.page.evaluate(PLANT, None)
        agent.rewind(5)


def test_cached_rows_are_painted_before_python_and_stay_in_place(new_daemon, open_app):
    daemon = new_daemon()
    agent = daemon.add_agent()
    converse(agent, range(12))
    reading = Reading(open_app, daemon, agent, phone=True)
    page = reading.page
    for _ in range(300):
        if "Answer 11" in page.evaluate(READ_CACHE, f"rambla.cache.{daemon.address.replace(':', '-')}"):
            break
        page.wait_for_timeout(100)

    page.context.route("**/worker-*.js", lambda _: None)
    page.reload()
    expect(reading.row("Answer 11")).to_be_in_viewport()
    assert_rows_are_the_daemons(page, agent, status="cached", patience=0)
    expect(page.get_by_text("Not current. This is a saved copy.")).to_be_visible()
    assert reading.distance_to_bottom() <= 1

    reading.scroll_by(-400)
    reading.button("Run make step7").click()
    place = reading.place()
    reading.log.evaluate(WATCH_REMOVALS)
    converse(agent, [12])
    page.context.unroute_all()  # This lets the request go on.
    reading.wait_until_current()
    expect(reading.row("Answer 12")).to_be_attached()
    assert (page.evaluate("window.removed"), reading.place()) == (0, place)
    expect(page.get_by_text("Not current")).to_have_count(0)
    expect(reading.log).to_contain_text("part7.o")
    assert_rows_are_the_daemons(reading.page, agent)
