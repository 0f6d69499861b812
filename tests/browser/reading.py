"""What the tests of the app's timeline share: a page at an agent, and the comparison with the daemon."""

import json
import time

import pytest
from playwright.sync_api import expect

from paseo_protocol import messages as m

MOST_DRAWN_ROWS = 130

_ROWS = """log => [...log.querySelectorAll("[data-row]")].map(row => [
    row.dataset.row,
    row.dataset.kind,
    row.querySelector(".verbatim, .markdown, .summary").innerText.replace(/\\s+/g, " ").trim()
        + (row.querySelector("[aria-label=Running], [aria-label='No result yet']") ? " (running)" : ""),
])"""
_STATUS_AND_ROWS = f"""(log => {{
    log?.querySelector(".timeline-edge button")?.click();
    return log && [log.dataset.status, ({_ROWS})(log)];
}})(document.querySelector("[role=log]"))"""
_FIRST_IN_SIGHT = """log => {
    const edge = log.getBoundingClientRect().top;
    const row = [...log.querySelectorAll("[data-row]")].find(row => row.getBoundingClientRect().top >= edge);
    return [row.innerText, Math.round(row.getBoundingClientRect().top - edge)];
}"""


def prompt(text):
    return m.UserMessageItem(text=text, message_id=text[:40])


def answer(text, message_id=None):
    return m.AssistantMessageItem(text=text, message_id=message_id or text[:40])


def command(text, *, running=False, output=None):
    kind = m.RunningToolCall if running else m.CompletedToolCall
    return kind(call_id=text, name="shell", detail=m.ShellDetail(command=text, output=output), error=None)


def converse(agent, numbers):
    """Adds three rows for each number. The answer comes in two chunks, and the tool call in two states."""
    for number in numbers:
        agent.emit(prompt(f"Question {number}."))
        agent.emit(command(f"make step{number}", running=True))
        agent.emit(command(f"make step{number}", output=f"built part{number}.o\n"))
        agent.emit(answer(f"Answer {number} begins, ", f"answer-{number}"))
        agent.emit(answer("and goes on. " * (1 + number % 7), f"answer-{number}"))


class Reading:
    """The app, open at one agent of a stand-in."""

    def __init__(self, open_app, daemon, agent, **options):
        self.daemon, self.agent = daemon, agent
        self.page = open_app(daemon, route_of(daemon, agent), **options)
        self.log = self.page.get_by_role("log", name="Conversation")
        self.rows = self.log.locator("[data-row]")
        self.back_to_latest = self.button("Back to latest")
        self.wait_until_current()

    def button(self, name):
        return self.page.get_by_role("button", name=name)

    def row(self, text):
        return self.rows.filter(has_text=text)

    def wait_until_current(self):
        expect(self.log).to_have_attribute("data-status", "current")

    def wait_for_paint(self):
        self.page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def scroll_by(self, pixels):
        self.log.evaluate("(log, pixels) => log.scrollBy(0, pixels)", pixels)
        self.wait_for_paint()

    def distance_to_bottom(self):
        self.wait_for_paint()
        return self.log.evaluate("log => Math.round(log.scrollHeight - log.clientHeight - log.scrollTop)")

    def place(self):
        """Returns the text of the first whole row in sight, and how far down it is."""
        self.wait_for_paint()
        text, top = self.log.evaluate(_FIRST_IN_SIGHT)
        return text, pytest.approx(top, abs=1)

    def stream_raw(self, item):
        """Streams an item as it is, which the stand-in would refuse to store."""
        event = {"type": "timeline", "provider": self.agent.provider, "item": item}
        payload = {"agentId": self.agent.id, "event": event, "timestamp": "2026-01-01T00:00:00Z"}
        for subscription in self.daemon.subscriptions("timelines"):
            payload |= {"subscriptionId": subscription.id} if subscription.id else {}
        for socket in self.daemon.sockets:
            socket.send_raw(
                json.dumps({"type": "session", "message": {"type": "agent_stream", "payload": payload}})
            )

    def read_in_one_direction(self, pixels):
        """Scrolls to the first or the last row, and returns every row that was drawn on the way, in order."""
        more = self.button("Load earlier messages" if pixels < 0 else "Load later messages")
        seen, deadline = [], time.monotonic() + 120
        while time.monotonic() < deadline:
            drawn = self.log.evaluate(_ROWS)[:: 1 if pixels > 0 else -1]
            assert len(drawn) <= MOST_DRAWN_ROWS
            ids = [row[0] for row in seen]
            assert not seen or drawn[0][0] in ids, "rows were skipped"
            seen = seen[: ids.index(drawn[0][0]) if seen else 0] + drawn
            before = self.place()
            is_complete = not more.count()
            self.scroll_by(pixels)
            outermost = self.log.evaluate(_ROWS)[-1 if pixels > 0 else 0]
            if is_complete and self.place() == before and outermost == drawn[-1]:
                return [(kind, text) for _, kind, text in seen][:: 1 if pixels > 0 else -1]
        raise AssertionError("the end of the timeline was not reached")


def route_of(daemon, agent):
    return f"#/h/{daemon.address.replace(':', '-')}/agent/{agent.id}"


def daemon_rows(agent):
    request = m.FetchAgentTimelineRequest(request_id="all", agent_id=agent.id, limit=0)
    return [(entry.item.type, _text_of(entry.item)) for entry in agent.store.page(request).entries]


def assert_rows_are_the_daemons(page, agent, *, status="current", patience=60):
    """Loads any older pages, and waits until the rows on screen are the daemon's. They must be few."""
    deadline = time.monotonic() + patience
    while True:
        shown_status, rows = page.evaluate(_STATUS_AND_ROWS) or (None, [])
        shown, wanted = [(kind, text) for _, kind, text in rows], daemon_rows(agent)
        if (shown_status, shown) == (status, wanted):
            return
        assert time.monotonic() < deadline, f"the {shown_status} rows differ:\n{shown}\n{wanted}"
        time.sleep(0.1)


def _text_of(item):
    if item.type == "tool_call":
        return f"Run {item.detail.command}" + (" (running)" if item.status == "running" else "")
    return " ".join(item.text.split())
