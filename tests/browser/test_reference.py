"""The reference site, opened from a folder."""

from urllib.parse import unquote, urldefrag

import pytest
from playwright.sync_api import expect
from reference_support import AWKWARD_NAMES, MARKUP, awkward
from support import bundle

from paseo_protocol.reference.folder import write_site
from paseo_protocol.reference.site import render_site
from paseo_protocol.schema.history.releases import Releases, shipped_releases

PHONE = {"width": 360, "height": 740}
# Chromium parses each page and resolves its addresses. Opening 1,200 pages one by one would take minutes.
READ_PAGES = """pages => pages.map(([url, text]) => {
  const page = new DOMParser().parseFromString(text, "text/html");
  const all = selector => [...page.querySelectorAll(selector)];
  const address = e => new URL(e.getAttribute("href") ?? e.getAttribute("src"), url).href;
  const targets = all("[href], [src]").map(address);
  return [url, targets.join(" "), all("[id]").map(e => e.id).join(" ")];
})"""


def written(tmp_path_factory, releases):
    folder = tmp_path_factory.mktemp("site")
    write_site(folder, render_site(releases, "Reference"))
    return folder


@pytest.fixture(scope="module")
def paseo(tmp_path_factory):
    return written(tmp_path_factory, shipped_releases())


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    return written(tmp_path_factory, Releases(bundle(awkward())))


def test_no_link_is_broken_or_leaves_the_folder_and_each_page_is_linked(page, paseo, odd):
    for site in (paseo, odd):
        page.goto((site / "index.html").as_uri())
        read = page.evaluate(
            READ_PAGES, [[file.as_uri(), file.read_text("utf-8")] for file in site.rglob("*.html")]
        )
        pages = {url for url, _, _ in read}
        existing = {file.as_uri() for file in site.rglob("*") if file.is_file()}
        existing |= {f"{url}#{id}" for url, _, ids in read for id in ids.split()}
        page.wait_for_function("window.searchIndex")
        searched = page.evaluate("searchIndex.map(row => new URL(row[2], location).href)")
        linked = {target for _, targets, _ in read for target in targets.split()} - {"data:,"}
        assert {*map(unquote, [*linked, *searched])} <= {*map(unquote, existing)}
        assert pages <= {urldefrag(url).url for url in linked if "#" not in url}


def test_search_by_keyboard_leads_to_a_message_and_on_to_its_reply(page, paseo):
    page.goto((paseo / "release/0.2.5.html").as_uri())
    page.keyboard.press("/")
    page.keyboard.type("no such thing at all qqq")
    expect(page.get_by_role("status")).to_have_text("Nothing found")
    page.get_by_role("combobox").fill("activeTurnBehavior")
    expect(page.get_by_role("option", name="send_agent_message_request")).to_be_visible()
    page.get_by_role("combobox").fill("send agent message")
    for key in ("ArrowDown", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("heading", level=1)).to_have_text("send_agent_message_request")
    page.get_by_role("main").get_by_role("link", name="response").first.click()
    expect(page.get_by_role("heading", level=1)).to_have_text("send_agent_message_response")


def test_names_and_descriptions_stay_text(page, odd):
    page.goto((odd / "index.html").as_uri())
    for name in AWKWARD_NAMES[2:]:
        page.get_by_role("combobox").fill(name)
        page.get_by_role("option").filter(has_text="type").first.click()
        expect(page).to_have_title(f"{name} · Reference")
        expect(page.locator(".lead")).to_have_text(MARKUP.replace("`", ""))
        page.get_by_role("combobox").fill("injected")
        expect(page.get_by_role("option").first).to_contain_text("<script>")
        assert page.locator("body img, body script, body b, body i").count() == 0


def test_pages_fit_a_phone(new_page, paseo, odd):
    page = new_page(viewport=PHONE)
    largest = [
        max(folder.iterdir(), key=lambda f: f.stat().st_size) for folder in paseo.iterdir() if folder.is_dir()
    ]
    for file in [*paseo.glob("*.html"), *largest, *odd.glob("*.html"), *odd.glob("type/xxx*")]:
        page.goto(file.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], file


def test_the_theme_follows_the_system_until_it_is_switched(new_page, odd):
    page = new_page(color_scheme="dark")
    page.goto((odd / "index.html").as_uri())
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 23, 28)")
    page.get_by_role("button", name="light and dark").click()
    page.get_by_role("link", name="Types", exact=True).first.click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
