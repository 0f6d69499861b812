"""What the tests of the app's shell share: finding its parts by role and name, and checking a screen."""

import time

import pytest
from app_support import NEWEST
from playwright.sync_api import expect

OLDEST = "0.1.100"
"""These tests read the workspace of an agent from its snapshot, which the very oldest releases leave out."""


def on(*pairs):
    """Runs a test for each pair of a release and whether the screen is a phone's.

    Each run starts Python in the browser, which takes seconds. So a test takes two pairs that cover both
    releases and both sizes, and its neighbour takes the other two.
    """
    names = [f"{release}-{'phone' if phone else 'desktop'}" for release, phone in pairs]
    return pytest.mark.parametrize(("release", "phone"), pairs, ids=names)


OLD_DESKTOP_AND_NEW_PHONE = on((OLDEST, False), (NEWEST, True))
NEW_DESKTOP_AND_OLD_PHONE = on((NEWEST, False), (OLDEST, True))

_STORED = """async () => {
    const done = request => new Promise(resolve => (request.onsuccess = () => resolve(request.result)));
    const database = await done(indexedDB.open("rambla"));
    const texts = database.transaction("texts").objectStore("texts");
    const all = await Promise.all([done(texts.getAllKeys()), done(texts.getAll())]);
    database.close();
    return JSON.stringify([all, { ...localStorage }, { ...sessionStorage }]);
}"""


def route_to(daemon, rest):
    return f"#/h/{daemon.address.replace(':', '-')}/{rest}"


class Screen:
    """A page of the app."""

    def __init__(self, page, axe_faults):
        self.page = page
        self.is_phone = page.viewport_size["width"] < 768
        self.main = page.get_by_role("main")
        self.heading = page.get_by_role("heading", level=1)
        self.dialog = page.get_by_role("dialog")
        self._axe_faults = axe_faults

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def sidebar(self):
        """Returns the sidebar, after opening the drawer if it is in one."""
        sidebar = self.page.get_by_role("navigation", name="Sidebar")
        if self.is_phone and not sidebar.is_visible():
            self.page.get_by_role("button", name="Open the sidebar").tap()
        return sidebar

    def follow(self, name):
        """Follows the first link of the sidebar that has this in its name."""
        self.sidebar().get_by_role("link", name=name).first.click()

    def choose(self, subject, item):
        self.button(f"Actions for {subject}").click()
        self.page.get_by_role("menuitem", name=item).click()

    def go(self, route):
        self.page.evaluate("route => { location.hash = route }", route)

    def says(self, text):
        expect(self.main.get_by_text(text).first).to_be_visible()

    def stored(self):
        """Returns everything that the browser stores for the app, as one text."""
        return self.page.evaluate(_STORED)

    def wait_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, "it did not happen"
            self.page.wait_for_timeout(50)

    def check(self):
        """Checks that nothing sticks out sideways, and that axe finds no serious fault in either theme."""
        for scheme in ("dark", "light"):
            self.page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
            faults = self._axe_faults(self.page)
            assert not faults, f"in the {scheme} theme: {faults}"
        find_too_wide = """[...document.querySelectorAll("html, main, .page-scroll, dialog")]
            .filter(each => each.scrollWidth > each.clientWidth).map(each => each.className)"""
        too_wide = self.page.evaluate(find_too_wide)
        assert not too_wide, f"the elements of these classes scroll sideways: {too_wide}"
