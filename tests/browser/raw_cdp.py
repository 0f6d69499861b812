"""Drives one page through Chromium's debugging protocol alone.

Playwright makes each of its pages look visible for good, and Chromium freezes only a hidden page.
"""

import json
import os
import signal
import subprocess
import time
from contextlib import contextmanager
from itertools import count

from browser.conftest import CHROMIUM_OPTIONS, PHONE, find_chromium
from websockets.sync.client import connect

SECONDS = 60


class RawPage:
    def __init__(self, socket, url, phone):
        self._socket, self._ids, self._session = socket, count(), {}
        target = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", **target, flatten=True)
        size = PHONE["viewport"] if phone else {"width": 1280, "height": 720}
        self.send("Emulation.setDeviceMetricsOverride", **size, deviceScaleFactor=1, mobile=phone)
        self.send("Emulation.setTouchEmulationEnabled", enabled=phone)
        self.send(
            "Emulation.setEmulatedMedia", features=[{"name": "prefers-reduced-motion", "value": "reduce"}]
        )
        self.send("Page.navigate", url=url)

    def send(self, method, **parameters):
        number = next(self._ids)
        self._socket.send(json.dumps({"id": number, "method": method, "params": parameters, **self._session}))
        while (reply := json.loads(self._socket.recv(SECONDS))).get("id") != number:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def evaluate(self, expression):
        reply = self.send("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    @contextmanager
    def frozen(self):
        """Freezes the page, as a phone does with an app in the background, and then shows it again."""
        self.evaluate("window.wasFrozen = false; document.onfreeze = () => (window.wasFrozen = true)")
        self.send("Emulation.setFocusEmulationEnabled", enabled=False)
        self.send("Page.setWebLifecycleState", state="frozen")
        assert self.evaluate("window.wasFrozen"), "Chromium did not freeze the page"
        yield
        self.send("Page.setWebLifecycleState", state="active")
        self.send("Emulation.setFocusEmulationEnabled", enabled=True)


@contextmanager
def raw_page(profile, url, *, phone):
    """Starts a Chromium with its profile in a new folder, and yields a page at `url`."""
    # Playwright turns the sandbox off too, since it does not start in most containers.
    options = ["--headless", "--no-sandbox", "--disable-background-networking", "--disable-dev-shm-usage"]
    options += ["--remote-debugging-port=0", f"--user-data-dir={profile}", *CHROMIUM_OPTIONS]
    command = [find_chromium(), *options, "about:blank"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, start_new_session=True) as chromium:
        try:
            port, path = _debugging_address(profile / "DevToolsActivePort")
            with connect(f"ws://127.0.0.1:{port}{path}", proxy=None, open_timeout=SECONDS) as socket:
                yield RawPage(socket, url, phone)
        finally:
            os.killpg(chromium.pid, signal.SIGKILL)  # The program may be a script that starts the browser.


def _debugging_address(file):
    for _ in range(SECONDS * 10):
        if file.exists() and len(lines := file.read_text().split()) == 2:
            return lines
        time.sleep(0.1)
    raise AssertionError("Chromium did not start")
