"""`reference`: what its pages say, and which files it touches."""

import html
import json
import re

import pytest
from jsonschema import Draft202012Validator
from reference_support import AWKWARD_NAMES, awkward, shop
from support import STRING, bundle, compat, obj, ref, tagged, write_json

from paseo_protocol.compat.examples import Examples
from paseo_protocol.compat.explain import example_of, names_in
from paseo_protocol.files import InputError
from paseo_protocol.project.reference import write_reference
from paseo_protocol.reference import folder
from paseo_protocol.reference.site import render_site
from paseo_protocol.schema.history.releases import Releases, shipped_releases
from paseo_protocol.schema.model.validation import STRICT
from paseo_protocol.versions import NEXT


def site_of(document):
    return render_site(Releases(bundle(document)), "Shop")


def text_of(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", re.sub("<wbr>", "", markup.decode()))).split())


def contents(path):
    return {
        file.relative_to(path).as_posix(): file.read_bytes() for file in path.rglob("*") if file.is_file()
    }


def test_pages_state_direction_reply_gates_and_history():
    site = {path: text_of(content) for path, content in site_of(shop()).items()}
    for path, facts in {
        "app/send.html": [
            "app → daemon",
            "Reply sent",
            "since 1.1.0",
            "needs queueing",
            "length ≤ 50",
            "Item gift",
        ],
        "app/undo.html": ["Gate needs undoing", "Since 1.2.0"],
        "daemon/sent.html": ["Answers send"],
        "daemon/legacy.html": ["Removed in 1.1.0"],
        "capability/costs.html": ["daemon sent cost"],
        "feature/queueing.html": ["send steer = queue", "2.0.0 partial"],
        "type/Item.html": ["Used in app send", "≥ 1"],
        "release/1.1.0.html": [
            "Removed messages daemon legacy",
            "added app send steer",
            "changed app send text",
        ],
        "release/1.2.0.html": ["New features undoing", "New messages app undo"],
    }.items():
        for fact in facts:
            assert fact in site[path], path


def test_the_example_on_a_page_is_a_valid_frame():
    page = site_of(shop())["app/send.html"].decode()
    frame = json.loads(html.unescape(re.sub("<[^>]*>", "", re.search("<pre.*</pre>", page, re.DOTALL)[0])))
    Draft202012Validator(shop() | {"$ref": "#/$defs/AppFrame"}).validate(frame)
    assert frame["message"]["text"] == "The cart total ignores discounts."


def test_each_of_paseos_messages_has_a_valid_example():
    view, examples = shipped_releases().at(NEXT), Examples()
    for named in filter(lambda named: named.message, names_in(view)):
        assert STRICT.accepts(view.roots[named.sender], example_of(named, examples)), named.name


def test_awkward_names_get_files_that_differ_on_any_file_system():
    site = site_of(awkward())
    assert len({path.casefold() for path in site}) == len(site)
    assert sum(path.startswith("type/") for path in site) == len(AWKWARD_NAMES) + 4
    assert all(re.fullmatch(r"([a-z-]+/)?[\w~.-]{1,100}", path, re.ASCII) for path in site)
    assert not {"type/con.html", "releases.html"} & site.keys()


def test_a_type_has_its_own_description_and_not_that_of_its_base():
    base = obj(seq=STRING) | {"description": "Any request."}
    launch = {"allOf": [ref("Base"), {"description": "Starts the program."}]}
    page = text_of(site_of({"$defs": {"Base": base, "Launch": launch}})["type/Launch.html"])
    assert ("Starts the program." in page, "Any request." in page) == (True, False)


def test_a_lone_schema_gets_a_page():
    site = site_of(obj(name=STRING) | {"title": "Settings"})
    assert "name string" in text_of(site["type/Settings.html"])


def test_a_site_without_messages_comes_with_a_warning(tmp_path):
    schemas = write_json(tmp_path / "s.json", {"$defs": {"Ask": tagged("ask"), "Tell": tagged("tell")}})
    assert "--app and --daemon" in write_reference(tmp_path / "a", schemas, (), (), None).warning
    assert write_reference(tmp_path / "b", schemas, ["Ask", "Tell"], (), None).warning is None
    assert write_reference(tmp_path / "c", schemas, ["Ask"], ["Tell"], None).warning is None
    assert (tmp_path / "c/daemon-frame/tell.html").exists()


def test_two_runs_of_the_command_write_the_same_bytes(tmp_path, monkeypatch):
    schemas = write_json(tmp_path / "shop.json", shop())
    for seed in "12":
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        assert compat("reference", tmp_path / seed, "--schemas", schemas).returncode == 0
    assert contents(tmp_path / "1") == contents(tmp_path / "2") != {}


def test_only_its_own_unedited_files_are_replaced_or_deleted(tmp_path):
    (tmp_path / "CNAME").write_text("mine")
    folder.write_site(tmp_path, {"index.html": b"1", "app/gone.html": b"1", "type/edited.html": b"1"})
    (tmp_path / "type/edited.html").write_text("mine")
    folder.write_site(tmp_path, {"index.html": b"2"})
    left = contents(tmp_path)
    del left[folder.MANIFEST]
    assert left == {"CNAME": b"mine", "type/edited.html": b"mine", "index.html": b"2"}


@pytest.mark.parametrize("in_the_way", ["index.html", "site.css", "app", "app/a.html/inner", folder.MANIFEST])
def test_a_file_in_the_way_stops_it_before_any_change(tmp_path, in_the_way):
    folder.write_site(tmp_path, {"index.html": b"1", "old.html": b"1"})
    write_json(tmp_path / in_the_way, {"format": 1, "files": {"../outside": []}})
    before = contents(tmp_path)
    with pytest.raises(InputError, match="another folder"):
        folder.write_site(tmp_path, {"index.html": b"2", "site.css": b"2", "app/a.html": b"2"})
    assert contents(tmp_path) == before


def test_an_interrupted_run_can_be_followed_by_any_other(tmp_path):
    folder.write_site(tmp_path, {"a.html": b"1", "z.html": b"1"})
    with pytest.raises(UnicodeDecodeError):
        folder.write_site(tmp_path, {"a.html": b"2", "m.html": b"\xff", "z.html": b"2"})
    folder.write_site(tmp_path, {"a.html": b"3", "z.html": b"3"})
    assert (tmp_path / "a.html").read_text() == (tmp_path / "z.html").read_text() == "3"
