"""Starting, starting offline, going into the background, and calling the user."""

import re

from browser.finding import NEW_DESKTOP_AND_OLD_PHONE, OLD_DESKTOP_AND_NEW_PHONE, Screen, route_to
from playwright.sync_api import expect

from paseo_protocol import messages as m

WORKER = re.compile(r"/assets/worker-")
# Headless Chromium has no place to show notifications or badges in, so these record what the app asks for.
RECORD_CALLS = """
    window.calls = { asked: [], shown: [], badge: null };
    window.Notification = class {
        static permission = "default";
        static async requestPermission() {
            calls.asked.push(navigator.userActivation.isActive);
            return (Notification.permission = "granted");
        }
        constructor(title, { body }) { calls.shown.push(Object.assign(this, { title, body })) }
        close() { this.isClosed = true }
    };
    navigator.setAppBadge = async count => { calls.badge = count };
"""
RECORD_COMMANDS = """() => {
    const post = Worker.prototype.postMessage;
    window.sent = [];
    Worker.prototype.postMessage = function (text) {
        const command = JSON.parse(text);
        sent.push(`${command.name} ${command.arguments.foreground ?? ""}`.trim());
        post.call(this, text);
    };
}"""
SET_HIDDEN = """hidden => {
    Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
}"""


def received(daemon, kind):
    return [message for message in daemon.received if isinstance(message, kind)]


def test_the_start_shows_progress_and_says_why_it_failed(new_daemon, new_page, axe_faults):
    screen = Screen(page := new_page(service_workers="block"), axe_faults)
    held = []
    page.context.route(WORKER, lambda route: held.append(route))
    page.goto(f"http://{new_daemon().address}/")
    expect(page.get_by_role("progressbar", name="Loading")).to_be_visible()
    screen.check()
    screen.wait_until(lambda: held)
    held[0].abort()
    expect(screen.heading).to_have_text("Rambla could not start")
    expect(page.get_by_role("alert")).to_contain_text("Check the connection")
    screen.check()
    screen.button("Reload").click()
    expect(page.get_by_role("progressbar")).to_be_visible()


def test_a_start_that_hangs_says_so(new_daemon, new_page, axe_faults):
    screen = Screen(page := new_page(service_workers="block"), axe_faults)
    url = f"http://{new_daemon().address}/"
    page.route("**/assets/*.js", lambda route: route.abort())
    page.goto(url)
    expect(page.get_by_text("Rambla has not started yet.")).to_be_visible(timeout=30_000)
    page.unroute("**/assets/*.js")

    page.context.route(WORKER, lambda _: None)
    page.add_init_script("indexedDB.open = () => ({})")
    page.clock.install()
    page.goto(url)
    expect(page.get_by_role("progressbar")).to_be_visible(timeout=30_000)
    screen.wait_until(lambda: page.clock.fast_forward(10_000) or screen.button("Reload").count())
    screen.says("The download has stalled.")
    expect(page.get_by_text("Rambla has not started yet.")).to_have_count(0)


def test_the_cached_agent_is_drawn_before_python_has_loaded(new_daemon, open_app, axe_faults):
    daemon = new_daemon()
    agent = daemon.add_agent(cwd="/code/shop", title="Kept")
    agent.emit(m.AssistantMessageItem(text="An earlier answer."))
    screen = Screen(page := open_app(daemon, route_to(daemon, f"agent/{agent.id}")), axe_faults)
    screen.wait_until(lambda: "An earlier answer." in screen.stored())

    held = []
    page.context.route(WORKER, lambda route: held.append(route))
    page.goto(f"http://{daemon.address}/")
    expect(screen.heading).to_have_text("Kept")
    screen.says("An earlier answer.")
    screen.says("Not current")
    screen.check()
    screen.wait_until(lambda: held)
    held[0].abort()
    expect(screen.main.get_by_role("alert")).to_contain_text("could not load")
    screen.says("An earlier answer.")


@OLD_DESKTOP_AND_NEW_PHONE
def test_it_starts_offline_with_nothing_stale_to_answer(new_daemon, open_app, axe_faults, release, phone):
    daemon = new_daemon(release)
    agent = daemon.add_agent(cwd="/code/shop", title="Kept")
    agent.prompt("Ask for permission")
    page = open_app(daemon, route_to(daemon, f"agent/{agent.id}"), phone=phone, service_workers="allow")
    screen, allow = Screen(page, axe_faults), page.get_by_role("button", name="Allow")
    expect(allow.first).to_be_visible()
    screen.wait_until(lambda: "Ask for permission" in screen.stored())
    page.evaluate("navigator.serviceWorker.ready.then(() => null)")

    daemon.restart(killed=True, down_for=float("inf"))
    screen.says("Not current")
    expect(allow).to_have_count(0)
    page.context.set_offline(True)
    page.goto(f"http://{daemon.address}/")
    screen.says("Cannot reach a daemon")
    expect(screen.heading).to_have_text("Kept")
    expect(page).to_have_title("Kept · Rambla")
    screen.says("Ask for permission")
    expect(allow).to_have_count(0)
    screen.check()

    daemon.restart()
    page.context.set_offline(False)
    expect(page.get_by_text("Not current")).to_have_count(0)


@NEW_DESKTOP_AND_OLD_PHONE
def test_notifications_and_the_background(new_daemon, open_app, axe_faults, release, phone):
    daemon = new_daemon(release)
    agent = daemon.add_agent(title="Worker")
    screen = Screen(page := open_app(daemon, phone=phone), axe_faults)
    page.add_init_script(RECORD_CALLS)
    page.reload()
    screen.says("Worker")
    assert page.evaluate("calls.asked") == []
    screen.sidebar().get_by_role("button", name="Settings").click()
    screen.field("Notify me when an agent needs attention").click()
    expect(screen.field("Notify me when an agent needs attention")).to_be_checked()
    assert page.evaluate("calls.asked") == [True]
    screen.check()
    page.keyboard.press("Escape")

    page.evaluate(SET_HIDDEN, True)
    screen.wait_until(lambda: not received(daemon, m.ClientHeartbeat)[-1].app_visible)
    agent.prompt("hello")
    screen.wait_until(lambda: page.evaluate("calls.shown.map(each => each.title)") == ["Worker"])
    expect(page).to_have_title("(1) Overview · Rambla")
    assert page.evaluate("calls.badge") == 1

    page.evaluate("calls.shown[0].onclick()")
    page.evaluate(SET_HIDDEN, False)
    expect(page).to_have_title("Worker · Rambla")
    assert page.evaluate("[calls.badge, calls.shown[0].isClosed]") == [0, True]
    assert received(daemon, m.ClientHeartbeat)[-1].app_visible


def test_the_engine_is_told_of_freezes_the_network_activity_and_retries(new_daemon, open_app, axe_faults):
    daemon = new_daemon()
    screen = Screen(page := open_app(daemon), axe_faults)
    screen.says("No agents yet")
    page.evaluate(RECORD_COMMANDS)
    for target, event, commands in [
        ("document", "freeze", ["setForeground false"]),
        ("document", "resume", ["setForeground true", "wake"]),
        ("window", "offline", ["setForeground true", "wake"]),
        ("window", "online", ["setForeground true", "wake"]),
    ]:
        assert page.evaluate(f"{target}.dispatchEvent(new Event('{event}')), sent.splice(0)") == commands
    screen.wait_until(lambda: page.keyboard.press("Shift") or "noteActivity" in page.evaluate("sent"))

    daemon.restart(down_for=float("inf"))
    screen.says("No host is connected")
    screen.says(re.compile(r"Again in \d+ s"))
    screen.check()
    # The button does nothing while an attempt is under way.
    screen.wait_until(lambda: screen.button("Retry").click() or "reconnect" in page.evaluate("sent"))
    daemon.restart()
    screen.says("No agents yet")
