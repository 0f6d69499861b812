"""The desktop's rules, without Qt."""

import json

import pytest

from paseo_protocol.client import Address
from paseo_protocol.desktop import chromium, keys, urls
from paseo_protocol.desktop.geometry import Geometry, Rectangle, load_geometry, on_screen, save_geometry
from paseo_protocol.desktop.projects import PendingProjects
from paseo_protocol.desktop.storage import data_folder
from paseo_protocol.files import InputError

SCREENS = [Rectangle(0, 30, 1920, 1050), Rectangle(-1280, 0, 1280, 720)]
STORED = '{"version": 1, "x": -5, "y": 6, "width": 700, "height": 800, "maximized": true}\n'
SAVED = Geometry(Rectangle(-5, 6, 700, 800), maximized=True)


@pytest.mark.parametrize(
    ("saved", "restored"),
    [
        ((100, 100, 800, 600), (100, 100, 800, 600)),
        ((0, 30, 1920, 1050), (0, 30, 1920, 1050)),
        ((-1000, 50, 800, 600), (-1000, 50, 800, 600)),
        ((-700, 300, 800, 600), (-800, 120, 800, 600)),
        ((4000, -900, 800, 600), (1120, 70, 800, 600)),
        ((0, 0, 10**30, 10**30), (0, 70, 1920, 1010)),
        ((50, 50, -3, 0), (50, 50, 480, 360)),
    ],
)
def test_a_window_comes_back_wholly_on_a_screen(saved, restored):
    assert on_screen(Rectangle(*saved), SCREENS) == restored


def test_format_1_of_the_geometry(tmp_path):
    file = tmp_path / "window.json"
    assert load_geometry(file) is None
    save_geometry(file, SAVED)
    assert file.read_text() == STORED
    file.write_text(STORED.replace("700", "700.0"), "utf-8-sig", newline="\r\n")
    assert load_geometry(file) == SAVED


@pytest.mark.parametrize(
    "text",
    ["", "[]", "[" * 10**5, "\xff", STORED[:30], *(STORED.replace("700", x) for x in ("NaN", "true", '"7"'))],
    ids=range(8),
)
def test_damaged_geometry_is_named_and_replaced(tmp_path, text):
    (file := tmp_path / "window.json").write_text(text, "latin-1")
    with pytest.raises(InputError, match=r"window\.json: (not|`width`)"):
        load_geometry(file)
    save_geometry(file, SAVED)
    assert load_geometry(file) == SAVED


def test_a_later_releases_geometry_is_left_alone(tmp_path):
    (file := tmp_path / "window.json").write_text(later := STORED.replace("1", "2"))
    save_geometry(file, SAVED)
    assert (load_geometry(file), file.read_text()) == (None, later)


def test_a_project_is_taken_once():
    projects = PendingProjects()
    for window, folder in enumerate(["/a ", "/closed", " \t"]):
        projects.set(window, folder)
    projects.delete(1)
    assert [projects.take(window) for window in (0, 0, 1, 2, 3)] == ["/a ", None, None, None, None]


def test_a_projects_path_stays_one_value():
    assert urls.project_url("/a b+c&d#offer=é") == "paseo://app/#/open?path=%2Fa%20b%2Bc%26d%23offer%3D%C3%A9"


def report(key, *flags):
    names = ["ctrlKey", "metaKey", "shiftKey", "altKey", "defaultPrevented", "isEditable"]
    return json.dumps(
        {"key": key, "isTrusted": "forged" not in flags} | {name: name in flags for name in names}
    )


@pytest.mark.parametrize(
    ("pressed", "on_linux", "on_mac"),
    [
        ("k ctrlKey", True, False),
        ("k metaKey", False, True),
        ("K ctrlKey isEditable", True, False),
        ("k ctrlKey metaKey", False, False),
        ("k ctrlKey shiftKey", False, False),
        ("k ctrlKey forged", False, False),
        ("k ctrlKey defaultPrevented", False, False),
        ("j ctrlKey", False, False),
        ("ArrowUp altKey", True, True),
        ("ArrowUp altKey isEditable", False, False),
    ],
)
def test_which_keys_reach_the_app(pressed, on_linux, on_mac):
    presses = [keys.read_report(report(*pressed.split()), is_mac=is_mac) for is_mac in (False, True)]
    assert list(map(keys.reaches_app, presses)) == [on_linux, on_mac]


@pytest.mark.parametrize("text", ["", "null", '{"key": "k"}', report(5)])
def test_what_is_no_report(text):
    assert keys.read_report(text, is_mac=False) is None


def test_exactly_three_keys_are_reserved():
    chord = keys.Chord
    assert set(keys.RESERVED) == {chord("l", True), chord("r", True), chord("r", True, shift=True)}


@pytest.mark.parametrize(
    ("url", "place"),
    [
        ("paseo://app/#/hosts", "app"),
        ("paseo://app/icon.svg", "nowhere"),
        ("paseo://other/", "nowhere"),
        ("http://localhost:3000/", "pane"),
        ("https://shop.localhost/", "pane"),
        ("http://[::1]:8000/", "pane"),
        ("http://0.0.0.0:8000/", "pane"),
        ("http://localhost@example.com/", "system"),
        ("https://localhost.example.com/", "system"),
        ("mailto:a@example.com", "system"),
        ("http://RAMBLA.localhost.:6782/", "nowhere"),
        ("file:///notes.txt", "nowhere"),
        ("javascript:alert(1)", "nowhere"),
        ("http://[", "nowhere"),
    ],
)
def test_where_a_link_opens(url, place):
    assert urls.destination(url) == place


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        (" localhost:3000 ", "http://localhost:3000"),
        ("localhost:3000/?next=http://a", "http://localhost:3000/?next=http://a"),
        ("192.0.2.1/a", "http://192.0.2.1/a"),
        ("example.com", "https://example.com"),
        ("http://example.com", "http://example.com"),
        *(
            (text, None)
            for text in ["", "two words", "/notes.txt", "file:///a", "javascript:a()", "paseo://app"]
        ),
    ],
)
def test_what_is_typed_in_the_address_bar(typed, url):
    assert urls.typed_url(typed) == url


def test_the_address_bar_shows_no_credentials():
    assert urls.shown_url("http://localhost:secret@example.com/@a") == "http://example.com/@a"


def test_what_a_page_in_the_pane_may_load():
    assert all(
        map(urls.pane_may_request, ["ws://localhost:5173/", "data:,a", "blob:http://a/b", "about:blank"])
    )
    assert not any(map(urls.pane_may_request, [urls.HOME, f"ws://{urls.PROXY}/ws", "file:///a", "qrc:/a"]))


@pytest.mark.parametrize("is_root", [False, True])
def test_the_sandbox_is_off_only_for_root(is_root):
    flags = "--no-sandbox --disable-gpu --disable-web-security"
    environment = {"QTWEBENGINE_DISABLE_SANDBOX": "1", "QTWEBENGINE_CHROMIUM_FLAGS": flags}
    chromium.configure(environment, 1234, is_root=is_root)
    (result,) = environment.values()
    assert [flag in result for flag in flags.split()] == [is_root, True, False]


def test_each_daemon_has_a_data_folder():
    def folder(address, home="/a", is_named=True):
        return data_folder(
            [Address.parse(address)] if address else [], {"PASEO_HOME": home}, is_named=is_named
        )

    assert folder("a:1", is_named=False) == folder("a:2", is_named=False)
    named = [folder(address) for address in (None, "a:1", "a:2", "unix:///a", "unix:///b")]
    assert len({*named, folder("a:1", "/a", False), folder("a:1", "/b", False)}) == 7
