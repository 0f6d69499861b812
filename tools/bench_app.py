"""Measure the app's download, its start, and the cost of a streamed chunk, in Chromium.

tools/run pip install -r tests/browser/requirements.txt
tools/run python tools/bench_app.py

A stand-in hosts the bundle. As a real daemon does, it sends compressed siblings and answers no request with
304. Starts are in elapsed time, so the machine should be quiet. A chunk is in the CPU time of the page's
process, which includes the worker that Python runs in.
"""

import json
import shutil
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from benchmarking import Row, duration, report
from playwright.sync_api import sync_playwright

from paseo_protocol import messages as m
from paseo_protocol.hosting.build import built_app, programs
from paseo_protocol.hosting.build.bundle import WEB
from paseo_protocol.standin import StandIn

ROUNDS = 5
CHUNKS = 100
FEW_ROWS, MANY_ROWS = 100, 10_000
TIMEOUT = 300_000
CHROMIUM = {
    "executable_path": shutil.which("chromium") or shutil.which("chromium-browser"),
    "args": ["--disable-gpu", "--no-proxy-server"],
}

# `seen(text)` gives the time of the first frame after a row with that text was put in the document.
WATCHING = """
window.seen = (text) => new Promise((resolve) => {
  const look = () => {
    const rows = [...document.querySelectorAll("[data-row]")];
    if (!rows.findLast((row) => row.textContent.includes(text))) return;
    observer.disconnect();
    requestAnimationFrame(() => resolve(performance.now() / 1000));
  };
  const observer = new MutationObserver(look);
  observer.observe(document, { subtree: true, childList: true, characterData: true });
  look();
});
"""
# `countRows()` gives the number of rows that Python has put in the view, and ends the counting.
COUNTING = """
window.Worker = class extends Worker {
  constructor(...given) {
    super(...given);
    let rows = 0;
    const count = ({ data }) => {
      const updates = typeof data === "string" ? JSON.parse(data) : [];
      for (const { edit } of updates.flatMap((update) => update.edits ?? [])) {
        rows = { insert: rows + 1, remove: rows - 1, clear: 0 }[edit] ?? rows;
      }
    };
    this.addEventListener("message", count);
    window.countRows = () => (this.removeEventListener("message", count), rows);
  }
};
"""
BARE_PAGE = """<script>
window.ready = new Promise((resolve, reject) => {
  const worker = new Worker("bare.js", { type: "module" });
  worker.onmessage = ({ data }) => (data ? reject(new Error(data)) : resolve(performance.now() / 1000));
});
</script>"""
BARE_WORKER = """
import { loadPyodide } from "./pyodide.mjs";
loadPyodide({ packages: WHEELS.map((name) => new URL(name, location).href) })
  .then((python) => python.runPython("import pydantic"))
  .then(() => postMessage(null), (error) => postMessage(String(error)));
"""


def add_rows(agent, count):
    for number in range(count // 2):
        agent.emit(m.UserMessageItem(text=f"Prompt {number}", message_id=f"prompt-{len(agent.store.rows)}"))
        agent.emit(m.AssistantMessageItem(text=f"Answer **{number}**, with `code` and a few more words."))


def url_of(daemon, agent):
    return f"http://{daemon.address}/#/h/{daemon.address.replace(':', '-')}/agent/{agent.id}"


def count_downloads(daemon):
    """Returns a list that gets the size of each HTTP response."""
    sizes, respond = [], daemon.web_ui.respond

    async def counted(request, peer=None):
        for name in ("If-None-Match", "If-Modified-Since"):
            request.headers.pop(name, None)
        response = await respond(request, peer)
        sizes.append(len(response.serialize()) if response else 0)
        return response

    daemon.web_ui.respond = counted
    return sizes


@contextmanager
def bare_pyodide(folder):
    """Serves the Pyodide and the wheels that the app is built from, as they are published. Yields the URL."""
    for name in ("package.json", "package-lock.json"):
        shutil.copy(WEB / name, folder)
    programs.npm_install(folder)
    site = folder / "node_modules" / "pyodide"
    python = json.loads((site / "pyodide-lock.json").read_bytes())["info"]
    platform = f"pyemscripten_{python['abi_version']}_wasm32"
    programs.pip_download(WEB / "requirements.txt", site, platform, python["python"])
    wheels = json.dumps([wheel.name for wheel in site.glob("*.whl")])
    (site / "index.html").write_text(BARE_PAGE)
    (site / "bare.js").write_text(BARE_WORKER.replace("WHEELS", wheels))
    with StandIn(web_ui=site) as host:
        yield f"http://{host.address}/"


def time_bare_start(profile, url):
    with profile.new_page() as page:
        page.goto(url)
        return page.evaluate("ready")


def time_start(profile, daemon, agent):
    """Returns when the cached rows were drawn, and when a row was that only the daemon has."""
    agent.emit(m.UserMessageItem(text=(news := f"News {len(agent.store.rows)}.")))
    with profile.new_page() as page:
        page.add_init_script(f"{WATCHING} window.times = Promise.all([seen(''), seen('{news}')]);")
        page.goto(url_of(daemon, agent))
        times = page.evaluate("times")
        page.evaluate("navigator.serviceWorker.ready.then(() => null)")
        page.wait_for_timeout(
            3000
        )  # The app writes its cache, and the browser looks for a new service worker.
        return times


def starts(playwright, daemon, scratch):
    add_rows(agent := daemon.add_agent(title="Start"), FEW_ROWS)
    downloads = count_downloads(daemon)
    with (
        bare_pyodide(scratch) as bare_url,
        playwright.chromium.launch_persistent_context(scratch / "profile", **CHROMIUM) as profile,
    ):
        profile.set_default_timeout(TIMEOUT)
        time_start(profile, daemon, agent)
        yield Row("Download of a first visit", sum(downloads) / 1e6, 8, "MB", f"{len(downloads)} requests")
        time_bare_start(profile, bare_url)
        downloads.clear()
        rounds = [(*time_start(profile, daemon, agent), time_bare_start(profile, bare_url))]
        yield Row("Download of a second visit", sum(downloads) / 1e3, 100, "KB", f"{len(downloads)} requests")
        while len(rounds) < ROUNDS:
            rounds.append((*time_start(profile, daemon, agent), time_bare_start(profile, bare_url)))
    cached, live, bare = map(median, zip(*rounds, strict=True))
    yield Row("Cached rows, against live rows", cached / live, 0.25, detail=against(cached, live))
    yield Row("Live rows, against a bare Pyodide", live / bare, 2, detail=against(live, bare))


def against(ours, theirs):
    return f"{duration(ours)} against {duration(theirs)}"


class Streaming:
    """A page that follows an agent, and holds all of its rows."""

    def __init__(self, browser, daemon, rows):
        self._agent = daemon.add_agent(title=f"{rows} rows")
        self._processes = browser.new_browser_cdp_session()
        self._page = browser.new_context(service_workers="block").new_page()
        self._page.add_init_script(WATCHING + COUNTING)
        self._agent.emit(m.UserMessageItem(text="The first."))
        self._page.goto(url_of(daemon, self._agent))
        self._wait_for("The first.")
        for _ in range(rows // FEW_ROWS):
            add_rows(self._agent, FEW_ROWS - 2)
            self._agent.emit(m.ReasoningItem(text="Thinking."))
            self._start_answer()
        if (held := self._page.evaluate("countRows()")) < rows:
            sys.exit(f"the page holds {held} rows, and not {rows}")

    def chunk_seconds(self):
        """Streams an answer, each chunk after the last has been drawn, and returns the CPU time of one."""
        self._start_answer()
        before = self._cpu_seconds()
        for _ in range(CHUNKS):
            self._agent.emit(m.AssistantMessageItem(text=(word := f" word{len(self._agent.store.rows)}")))
            self._wait_for(word.strip())
        return (self._cpu_seconds() - before) / CHUNKS

    def elements(self):
        return self._page.evaluate("document.querySelectorAll('*').length")

    def _start_answer(self):
        self._agent.emit(m.UserMessageItem(text=(prompt := f"Go on from {len(self._agent.store.rows)}.")))
        self._wait_for(prompt)

    def _wait_for(self, text):
        late = f"new Promise((_, fail) => setTimeout(fail, {TIMEOUT}, new Error('never drawn: ' + text)))"
        self._page.evaluate(f"(text) => Promise.race([seen(text), {late}])", text)

    def _cpu_seconds(self):
        processes = self._processes.send("SystemInfo.getProcessInfo")["processInfo"]
        return sum(process["cpuTime"] for process in processes if process["type"] == "renderer")


def chunks(playwright, daemon):
    with playwright.chromium.launch(**CHROMIUM) as browser:
        pages = [Streaming(browser, daemon, rows) for rows in (MANY_ROWS, FEW_ROWS)]
        rounds = [[page.chunk_seconds() for page in pages] for _ in range(ROUNDS)]
        many, few = map(min, zip(*rounds, strict=True))
        yield Row("A chunk at 10,000 rows, against 100", many / few, 1.5, detail=against(many, few))
        many, few = (page.elements() for page in pages)
        yield Row("Elements at 10,000 rows, against 100", many / few, 1.5, detail=f"{many} against {few}")


def measure():
    with (
        built_app(print) as bundle,
        StandIn(web_ui=bundle, history=False) as daemon,
        tempfile.TemporaryDirectory() as scratch,
        sync_playwright() as playwright,
    ):
        yield from starts(playwright, daemon, Path(scratch))
        yield from chunks(playwright, daemon)


if __name__ == "__main__":
    sys.exit(report(measure()))
