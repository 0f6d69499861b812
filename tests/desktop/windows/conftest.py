"""Runs this folder's tests in real windows under Xvfb. They run only on request; `.ci/desktop` shows how.

Qt starts once in a process, so the tests share one desktop, and must run apart from all other tests.
"""

import os
import subprocess
import sys
from contextlib import nullcontext
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from on_request import hooks_for

pytest_pycollect_makemodule, pytest_runtest_makereport, pytest_make_collect_report = hooks_for(
    "PASEO_DESKTOP_TESTS", "Qt and Xvfb; .ci/desktop installs them and runs it"
)

PAGE = b"""<!doctype html><title>Shop</title><h1>The shop</h1>
<input><textarea></textarea><select><option>one</select><div contenteditable>text</div><button>Buy</button>
<p><a href="/other" target="_blank">Other</a></p>
<script>
  seen = [];
  addEventListener("keydown", event => {
    if (!["Control", "Shift", "Alt"].includes(event.key)) seen.push(event.key);
    if (window.greedy) event.preventDefault();
  });
</script>"""


@pytest.fixture(scope="session", autouse=True)
def display(tmp_path_factory):
    """A screen of 1600 by 1000 with no window manager, and no way to the user's own session."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1600x1000x24", "-nolisten", "tcp", "-terminate"]
    # Qt cannot outlive its display, so this one ends by itself, once this process has gone.
    server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    with server.stdout:
        number = server.stdout.readline().strip()
    assert number, "Xvfb did not start"
    server.returncode = 0  # This keeps Python from warning that it still runs.
    os.environ.update(
        DISPLAY=f":{number}",
        QT_QPA_PLATFORM="xcb",
        QTWEBENGINE_CHROMIUM_FLAGS="--disable-gpu --no-proxy-server",
        DBUS_SESSION_BUS_ADDRESS="disabled:",
        XDG_DATA_HOME=str(tmp_path_factory.mktemp("data")),
    )


@pytest.fixture(scope="session")
def real_cache():
    """The user's real cache, as a first build of the app is slow."""
    import platformdirs

    return platformdirs.user_cache_path("paseo-compat", False)


@pytest.fixture(scope="session")
def daemon():
    from paseo_protocol.standin import StandIn

    with StandIn(password="sesame") as running:
        running.add_agent(cwd="/work/shop", title="Worker")
        yield running


@pytest.fixture(scope="session", autouse=True)
def desktop(display, real_cache, daemon, tmp_path_factory):
    """The desktop, with its first window open on the daemon."""
    from dataclasses import replace

    from desktop_support import shows

    from paseo_protocol.client import Address
    from paseo_protocol.desktop.shell.launch import Launch, started
    from paseo_protocol.hosting.build.bundle import Build

    built = Build(real_cache / "app", report=print).result()
    daemons = [replace(Address.parse(daemon.address), password="sesame")]
    folder = tmp_path_factory.mktemp("desktop")
    with started(Launch("", lambda: daemons, "Test", folder, lambda: nullcontext(built), print)) as running:
        shows(running.windows[0].view, "Worker")
        yield running


@pytest.fixture(autouse=True)
def window(desktop, monkeypatch):
    """The first window. Afterwards the other windows and the pane are closed, and no slot may have raised."""
    from desktop_support import evaluate, focus

    errors = []
    monkeypatch.setattr(sys, "excepthook", lambda _, error, __: errors.append(error))
    first = desktop.windows[0]
    focus(first.view)
    yield first
    for other in desktop.windows[1:]:
        other.close()
    if first.pane:
        first.toggle_pane()
    evaluate(first.view, "location.hash = '#/'")
    assert not errors


@pytest.fixture(autouse=True)
def opened_outside(monkeypatch):
    """The addresses that were given to the system's browser, which is not really started."""
    from PySide6.QtGui import QDesktopServices

    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toString()))
    return opened


@pytest.fixture
def site():
    """A server with the same page at every path. It has its `url`, and the `requests` that it got."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append((self.path, self.headers))
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(PAGE)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.requests = f"http://127.0.0.1:{server.server_port}/", []
        Thread(target=server.serve_forever, args=[0.05]).start()
        yield server
        server.shutdown()
