"""Runs this folder's tests in the system's Chromium. They run only on request, as the rest need only Python.

    apt-get install chromium-headless-shell
    npm ci --include=dev --prefix paseo_protocol/app/web
    tools/run pip install -r tests/browser/requirements.txt
    PASEO_BROWSER_TESTS=1 tools/run pytest tests/browser

Once asked for, a test that skips fails. Playwright keeps an event loop running in the main thread, so run
this folder apart from the other tests, and put asyncio servers in a thread or a subprocess.
"""

import shutil
from contextlib import ExitStack

import pytest
from on_request import hooks_for

CHROMIUM_OPTIONS = [
    "--disable-gpu",
    # Optimising Pyodide's WebAssembly costs as much as starting it, and a test ends before that pays off.
    "--js-flags=--liftoff-only",
    "--disable-quic",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}
APP_TIMEOUT = 60_000
"""The milliseconds to wait for the app, which has to start Python on what may be a busy machine."""

pytest_pycollect_makemodule, pytest_runtest_makereport, pytest_make_collect_report = hooks_for(
    "PASEO_BROWSER_TESTS", "Chromium and Playwright; tests/browser/conftest.py says how"
)


def find_chromium():
    """Returns the program. The headless shell comes first, as it saves building a window for each page."""
    names = ("chromium-headless-shell", "chromium", "chromium-browser")
    program = next(filter(None, map(shutil.which, names)), None)
    assert program, f"the browser tests need one of {names} on PATH"
    return program


@pytest.fixture(scope="session")
def browser():
    """One headless Chromium for all tests. It can look up no host name but `localhost`."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=find_chromium(), args=CHROMIUM_OPTIONS)
        yield launched
        launched.close()


@pytest.fixture
def new_page(browser):
    """Opens a page with storage of its own, given options of `Browser.new_context` such as `viewport`.

    The test fails if a script on such a page throws an error that nothing catches.
    """
    errors = []
    with ExitStack() as contexts:

        def open_page(**options):
            context = contexts.enter_context(browser.new_context(**options))
            context.on("weberror", lambda thrown: errors.append(thrown.error))
            return context.new_page()

        yield open_page
    assert not errors


@pytest.fixture
def page(new_page):
    """A page of desktop size."""
    return new_page()


@pytest.fixture(scope="session")
def bundle():
    """The folder of the built app. It is kept in the user's real cache, as a first build is slow."""
    import platformdirs

    from paseo_protocol.hosting.build.bundle import Build

    return Build(platformdirs.user_cache_path("paseo-compat", False) / "app", report=print).result()


@pytest.fixture
def new_daemon(bundle):
    """Starts a stand-in that hosts the app, given a release and other options of `StandIn`."""
    from paseo_protocol.standin import StandIn

    with ExitStack() as daemons:
        yield lambda release=None, **options: daemons.enter_context(
            StandIn(release, web_ui=bundle, **options)
        )


@pytest.fixture
def open_app(new_daemon, new_page):
    """Opens the app that a stand-in hosts, and returns the page. Python may still be loading.

    `route` is the URL's fragment, and the options are those of `new_page`. There is no service worker unless
    `service_workers="allow"` asks for it, since filling its cache takes time. Nothing is animated unless
    `reduced_motion="no-preference"` asks for it, since without a GPU each frame of a spinner is costly.
    """
    from playwright.sync_api import expect

    expect.set_options(timeout=APP_TIMEOUT)

    def open_page(daemon, route="", *, phone=False, **options):
        usual = {"service_workers": "block", "reduced_motion": "reduce"} | (PHONE if phone else {})
        page = new_page(**usual | options)
        page.set_default_timeout(APP_TIMEOUT)
        page.goto(f"http://{daemon.address}/{route}")
        return page

    return open_page


@pytest.fixture(scope="session")
def axe_faults():
    """Returns the serious and critical faults that axe finds on a page, each as its rule and its element."""
    from paseo_protocol.hosting.build.bundle import WEB

    script = WEB / "node_modules" / "axe-core" / "axe.min.js"
    assert script.exists(), f"axe is missing; run `npm ci --include=dev` in {WEB}"

    def faults_on(page):
        if not page.evaluate("'axe' in window"):
            page.evaluate(script.read_text("utf-8"))
        violations = page.evaluate("axe.run({ resultTypes: ['violations'] }).then(each => each.violations)")
        serious = [each for each in violations if each["impact"] in ("serious", "critical")]
        return [(each["id"], node["html"][:200]) for each in serious for node in each["nodes"]]

    return faults_on
