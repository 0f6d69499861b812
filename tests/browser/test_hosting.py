"""The built app starts from `paseoctl app`, from a host that knows nothing of it, and offline."""

import math
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from browser.conftest import APP_TIMEOUT
from playwright.sync_api import expect
from support import ROOT, serving

from paseo_protocol.hosting.build import copy_app
from paseo_protocol.standin import StandIn

BUILDS_KEPT = "caches.keys().then((names) => names.map((name) => name.split(' ').at(-1)))"
# Looks for a new service worker, and gives the state in which its installation ended.
UPDATE = """async () => {
  const registration = await navigator.serviceWorker.ready;
  await registration.update();
  const worker = registration.installing ?? registration.waiting;
  while (worker?.state === "installing") await new Promise((resolve) => (worker.onstatechange = resolve));
  return worker?.state ?? "redundant";
}"""


@pytest.fixture
def host(bundle, tmp_path):
    """A stand-in with one agent. It hosts a copy of the app, which the test may change, in `host.site`."""
    copy_app(bundle, site := tmp_path / "site")
    with StandIn(web_ui=site) as daemon:
        daemon.site = site
        daemon.add_agent(title="Water the plants")
        yield daemon


def expect_connected(page, title="Water the plants"):
    expect(page.get_by_role("link", name=title).first).to_be_visible()


def deploy(site, name, *, whole=True):
    """Makes the site another build, with a new title and a new name for its main script."""
    (script,) = (
        file
        for file in site.glob("assets/*.js")
        if f'src="./assets/{file.name}"' in (site / "index.html").read_text()
    )
    renamed = f"{name}-0123456789abcdef.js"
    for file in (site / "index.html", site / "service-worker.js"):
        text = file.read_text().replace(script.name, renamed).replace('BUILD = "', f'BUILD = "{name}')
        file.write_text(text.replace("<html ", f'<html data-build="{name}" '))
    for sibling in site.glob("service-worker.js.*"):
        sibling.unlink()
    if whole:
        shutil.copy(script, script.with_name(renamed))


def test_t15_13_any_page_can_read_the_hint_and_connect_by_it(page):
    label = '</script><script>document.title="taken"</script>&'
    options = ["--release", "0.2.5", "--web-ui", ROOT / "tests/hosting/page", "--label", label]
    with serving("daemon", *options) as (_, address):
        page.goto(f"http://{address}/agents/7")
        expect(page.locator("#daemon")).to_have_text(f"{label} is 0.2.5", timeout=APP_TIMEOUT)
        assert page.title() == "Which daemon?"


def test_the_demo_starts_from_the_command_and_loads_nothing_from_elsewhere(bundle, open_app):
    command = [Path(sys.executable).with_name("paseoctl"), "app", "--demo", "--no-open", "--listen", "0"]
    variables = os.environ | {"PASEO_COMPAT_CACHE_DIR": str(bundle.parents[1]), "PATH": ""}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=variables) as app:
        try:
            url = app.stdout.readline().strip()
            page = open_app(type("Served", (), {"address": url.split("/")[2]}))
            page.get_by_role("link", name="Fix rounding in the cart").first.click()
            expect(page.get_by_text("all 48 tests pass")).to_be_visible()
            loaded = page.evaluate("performance.getEntriesByType('resource').map((entry) => entry.name)")
            assert loaded
            assert all(each.startswith(url) for each in loaded)
        finally:
            app.terminate()
    assert app.returncode == 0


def test_it_runs_below_a_path_with_no_headers_no_wasm_type_and_no_service_worker(host, bundle, open_app):
    copy_app(bundle, host.site / "tools" / "rambla")
    shutil.rmtree(host.site / "assets")
    respond, asked = host.web_ui.respond, []

    async def as_a_real_daemon(request, peer=None):
        asked.append(request.path)
        response = await respond(request, peer)
        if request.path.endswith(".wasm"):
            del response.headers["Content-Type"]
            response.headers["Content-Type"] = "application/octet-stream"
        return response

    host.web_ui.respond = as_a_real_daemon
    page = open_app(host, "tools/rambla/manifest.json")
    page.add_init_script("delete Navigator.prototype.serviceWorker; delete Crypto.prototype.subtle;")
    page.goto(f"http://{host.address}/tools/rambla/")
    expect_connected(page)
    assert [path for path in asked if not path.startswith(("/tools/rambla/", "/favicon"))] == []

    # The policy kept the hint's script from running, and does the same for any other.
    assert page.evaluate("window.__PASEO_INITIAL_DAEMON_CONNECTION__") is None
    blocked = page.evaluate(
        """(elsewhere) => new Promise((resolve) => {
          const directives = new Set();
          document.addEventListener("securitypolicyviolation", (event) => {
            if (directives.add(event.effectiveDirective).size === 3) resolve([...directives].sort());
          });
          setTimeout(() => resolve([...directives]), 10000);
          document.body.append(Object.assign(document.createElement("script"), { text: "void 0" }));
          document.body.append(Object.assign(new Image(), { src: elsewhere }));
          fetch(elsewhere).catch(() => null);
        })""",
        f"http://{host.address.replace('127.0.0.1', 'localhost')}/icon.svg",
    )
    assert blocked == ["connect-src", "img-src", "script-src-elem"]


def test_a_file_that_the_host_lacks_is_named(host, open_app):
    for file in host.site.glob("assets/pyodide*.wasm*"):
        file.unlink()
    expect(open_app(host).get_by_text("the host does not have pyodide").first).to_be_visible()


def test_it_does_not_start_inside_a_frame(host, open_app):
    (host.site / "framing.html").write_text('<iframe src="./" width="1000" height="600"></iframe>')
    frame = open_app(host, "framing.html").frame_locator("iframe")
    expect(frame.get_by_text("does not run inside another page").first).to_be_visible()
    assert not host.received


def test_it_starts_offline_and_takes_only_a_whole_update(host, open_app):
    page = open_app(host, service_workers="allow")
    expect_connected(page)
    page.evaluate("navigator.serviceWorker.ready.then(() => null)")
    devtools = page.context.new_cdp_session(page)
    assert devtools.send("Page.getAppManifest")["errors"] == []
    first = (host.site / "index.html").read_text(), (host.site / "service-worker.js").read_text()

    deploy(host.site, "broken", whole=False)
    assert page.evaluate(UPDATE) == "redundant"
    host.restart(down_for=math.inf)
    devtools.send("Network.clearBrowserCache")
    page.reload()
    expect(page.locator("html")).not_to_have_attribute("data-build", "broken")
    host.add_agent(title="Made meanwhile")
    with page.expect_websocket():  # Only Python opens one, so all of it came from the service worker.
        pass
    host.restart()
    expect_connected(page, "Made meanwhile")

    for name, text in zip(("index.html", "service-worker.js"), first, strict=True):
        (host.site / name).write_text(text)
    deploy(host.site, "second")
    # The reload made the browser look for an update too. A try may join that one, which is broken.
    assert "installed" in (page.evaluate(UPDATE) for _ in range(3))
    assert len(page.evaluate(BUILDS_KEPT)) >= 2  # The open page may still need the first build's files.
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-build", "second")
