"""The browser pane: what its pages cannot do (T15.4), and who gets a key (T15.5 and T15.6)."""

import os
import re
import signal

import pytest
from desktop_support import awaited, choose, click, evaluate, focus, shows, until, xdotool
from PySide6.QtCore import QUrl
from PySide6.QtWebEngineCore import QWebEngineSettings
from PySide6.QtWidgets import QToolBar
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from paseo_protocol.desktop import urls
from paseo_protocol.desktop.chromium import GUEST_SETTINGS

SOCKET = """new Promise(done => Object.assign(new WebSocket("ws://%s/ws"), {
    onopen: ({ target }) => { target.close(); done("open") }, onerror: () => done("refused") }))"""


@pytest.fixture
def guest(window, site):
    window.show_pane().open(QUrl(site.url))
    view = window.pane.view
    until(lambda: view.title() == "Shop" and not view.page().isLoading())
    focus(view)
    # A new view drops input for a moment.
    until(lambda: click(view, "h1") or evaluate(view, "navigator.userActivation.hasBeenActive"))
    return view


@pytest.fixture
def forwarded(window, guest):
    """Presses keys in the pane, and returns those that the app's page got."""
    record = "event => { got.push(event.key); event.stopImmediatePropagation() }"
    evaluate(window.view, f"got = []; record = {record}; addEventListener('keydown', record, true)")

    def press(*keys):
        focus(guest)
        before = evaluate(guest, "seen.length")
        xdotool("key", *keys)
        until(lambda: evaluate(guest, "seen.length") == before + len(keys), 10)
        awaited(guest, "new Promise(done => setTimeout(done))")  # The reports come before this.
        return evaluate(window.view, "got.splice(0).join(' ')")

    yield press
    evaluate(window.view, "removeEventListener('keydown', record, true)")


def test_a_page_has_nothing_of_the_apps(window, guest, site, tmp_path):
    profile = guest.page().profile()
    assert profile.isOffTheRecord()
    assert profile is not window.view.page().profile()
    for name, value in GUEST_SETTINGS.items():
        assert guest.settings().testAttribute(QWebEngineSettings.WebAttribute[name]) is value
    names = "Object.keys(window).filter(name => /paseo|^qt$|channel|require|process/i.test(name)).join()"
    assert "PASEO" in evaluate(window.view, names)
    assert evaluate(guest, names) == ""
    databases = "(await indexedDB.databases()).length"
    assert (awaited(window.view, databases), awaited(guest, databases)) == ("1", "0")

    (file := tmp_path / "notes.html").write_text("private")
    for url in (urls.HOME, f"{urls.HOME}icon.svg", file.as_uri(), f"http://{urls.PROXY}/"):
        assert awaited(guest, f"fetch('{url}', {{ mode: 'no-cors' }})") == "TypeError", url
    for url in (urls.HOME, file.as_uri(), "data:text/html,private"):
        assert not guest.page().acceptNavigationRequest(QUrl(url), None, True)
    ended = []
    guest.loadFinished.connect(ended.append)
    evaluate(guest, f"location = '{urls.HOME}'")
    until(lambda: ended)
    assert evaluate(guest, "location.href") == "about:blank#blocked"


def test_the_pane_filters_what_a_page_loads(guest, site):
    fetch = f"fetch('http://%s:{site.server_port}/', {{ mode: 'no-cors' }}).then(() => 'loaded')"
    assert awaited(guest, fetch % "shop.localhost") == "loaded"
    assert awaited(guest, fetch % urls.PROXY_NAME) == "TypeError"


def test_only_the_app_can_use_the_proxy(window, guest):
    real = re.search(r"127\.0\.0\.1:\d+", os.environ["QTWEBENGINE_CHROMIUM_FLAGS"])[0]
    assert awaited(window.view, SOCKET % urls.PROXY) == "open"
    assert awaited(guest, SOCKET % real) == "refused"
    with pytest.raises(InvalidStatus, match="403"):
        connect(f"ws://{real}/ws", origin=urls.ORIGIN, proxy=None)


def test_a_page_gets_no_permission_window_or_dialog(desktop, guest, site):
    assert awaited(guest, "Notification.requestPermission()") == "denied"
    locate = "new Promise(done => navigator.geolocation.getCurrentPosition(done, error => done(error.code)))"
    assert awaited(guest, locate) == "1"
    assert awaited(guest, "navigator.clipboard.readText()") == "NotAllowedError"
    assert evaluate(guest, "`${alert('a')} ${confirm('b')} ${prompt('c')}`") == "undefined false null"
    click(guest, "h1")
    pick = """new Promise(done => Object.assign(document.createElement("input"),
        { type: "file", oncancel: () => done("none") }).click())"""
    assert awaited(guest, pick) == "none"
    assert awaited(guest, "navigator.clipboard.writeText('a')") == "NotAllowedError"
    click(guest, "a")
    until(lambda: guest.url().toString() == f"{site.url}other" and not guest.page().isLoading())
    assert evaluate(guest, "open('/popup') === null")
    assert len(desktop.windows) == 1


def test_the_app_can_embed_no_page_itself(window, site):
    embed = f"""new Promise(done => {{
        const frame = Object.assign(document.createElement("iframe"), {{ src: "{site.url}" }});
        addEventListener("securitypolicyviolation", event => {{
            frame.remove(); done(event.violatedDirective) }});
        document.body.append(frame) }})"""
    assert awaited(window.view, embed) == "frame-src"
    assert not site.requests


def test_only_the_policys_keys_reach_the_app(desktop, guest, forwarded):
    assert forwarded("ctrl+k") == "k"
    assert forwarded("alt+Down") == "ArrowDown"
    assert forwarded("k", "ctrl+j", "ctrl+shift+k", "ctrl+alt+k", "ctrl+minus", "ctrl+alt+r", "alt+f") == ""
    assert guest.zoomFactor() == 1
    evaluate(guest, "document.body.dispatchEvent(new KeyboardEvent('keydown', { key: 'k', ctrlKey: true }))")
    assert forwarded("x") == ""
    evaluate(guest, "greedy = true")
    assert forwarded("ctrl+k", "ctrl+n", "ctrl+shift+b") == ""
    assert len(desktop.windows) == 1
    evaluate(guest, "greedy = false")
    forwarded("ctrl+n")
    assert len(desktop.windows) == 2


def test_some_keys_stay_in_a_field(guest, forwarded):
    for field in ("input", "textarea", "[contenteditable]"):
        evaluate(guest, f"document.querySelector('{field}').focus()")
        assert (forwarded("alt+Up"), forwarded("ctrl+k")) == ("", "k"), field
    evaluate(guest, "document.querySelector('button').focus()")
    assert forwarded("alt+Up") == "ArrowUp"


def test_a_forwarded_key_works_the_app(window, guest):
    xdotool("key", "ctrl+k")
    until(lambda: evaluate(window.view, "!!document.querySelector('dialog[open]')"))
    assert window.view.hasFocus()
    xdotool("key", "Escape")
    until(lambda: evaluate(window.view, "!document.querySelector('dialog[open]')"))


def test_three_keys_are_reserved(window, guest, site):
    evaluate(window.view, "wasKept = true")
    for keys, caching in (("ctrl+r", "max-age=0"), ("ctrl+shift+r", "no-cache")):
        evaluate(guest, "greedy = true")
        site.requests.clear()
        xdotool("key", keys)
        loads = until(lambda: [headers for path, headers in site.requests if path == "/"])
        assert loads[0]["Cache-Control"] == caching
        until(lambda: not guest.page().isLoading())
    evaluate(guest, "greedy = true")
    xdotool("key", "ctrl+l")
    until(window.pane.address.hasFocus)
    assert evaluate(guest, "seen.length") == 0
    assert evaluate(window.view, "wasKept")


def test_the_address_bar(window, site):
    xdotool("key", "ctrl+l")
    until(lambda: window.pane and window.pane.address.hasFocus())
    xdotool("type", "paseo://app/")
    xdotool("key", "Return")
    until(lambda: "only http" in window.pane.message.text())
    xdotool("key", "ctrl+l", "type", f"127.0.0.1:{site.server_port}/cart")
    xdotool("key", "Return")
    until(lambda: window.pane.view.title() == "Shop")
    shows(window.pane.view, "The shop")
    assert window.pane.address.text() == f"{site.url}cart"
    xdotool("key", "ctrl+shift+b")
    until(lambda: window.pane is None)


def test_a_page_cannot_keep_the_user(window, guest, site):
    evaluate(guest, "onbeforeunload = event => event.preventDefault(); 0")
    window.pane.open(QUrl(f"{site.url}next"))
    until(lambda: evaluate(guest, "location.pathname") == "/next")


def test_a_page_that_crashed_says_so_and_can_be_reloaded(window, guest):
    os.kill(guest.page().renderProcessPid(), signal.SIGKILL)
    until(lambda: window.pane.message.isVisible() and "crashed" in window.pane.message.text())
    choose(window.pane.findChild(QToolBar), "Reload")
    until(guest.isVisible, 30)
    shows(guest, "The shop")
