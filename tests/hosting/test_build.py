"""The build's cache, its choice of files and its errors. The browser tests run a whole build."""

import ast
import json
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from paseo_protocol.files import InputError
from paseo_protocol.hosting.build import built_app, copy_app, programs
from paseo_protocol.hosting.build.bundle import WEB, Build
from paseo_protocol.hosting.build.copying import LISTING
from paseo_protocol.hosting.build.python_files import RUNTIME, is_needed, own_modules
from paseo_protocol.hosting.build.steps import Step, files_of


def writing(text):
    return lambda folder: (folder / "file").write_text(text)


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def read(folder):
    return {
        file.relative_to(folder).as_posix(): file.read_text()
        for file in files_of(folder)
        if file.name != LISTING
    }


def test_a_step_runs_again_only_for_other_inputs_or_a_damaged_result(tmp_path):
    result = Step("step", 1, writing("first")).result_in(tmp_path)
    assert read(Step("step", 1, writing("second")).result_in(tmp_path)) == {"file": "first"}
    assert read(Step("step", 2, writing("third")).result_in(tmp_path)) == {"file": "third"}
    (result / "file").write_text("")
    assert read(Step("step", 1, writing("fourth")).result_in(tmp_path)) == {"file": "fourth"}


def test_an_interrupted_step_leaves_nothing(tmp_path):
    def interrupted(folder):
        writing("half")(folder)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Step("step", 1, interrupted).result_in(tmp_path)
    assert not any(tmp_path.iterdir())


def test_two_runs_at_once_get_the_same_whole_result(tmp_path):
    both_are_working = Barrier(2, timeout=30)

    def make(folder):
        writing("whole")(folder)
        both_are_working.wait()

    with ThreadPoolExecutor(2) as pool:
        results = set(pool.map(Step("step", 1, make).result_in, [tmp_path] * 2))
    assert results == set(tmp_path.iterdir())
    assert [read(result) for result in results] == [{"file": "whole"}]


def test_only_a_steps_own_results_that_are_long_unused_are_deleted(tmp_path):
    old, used, recent = (Step("step", number, writing("")).result_in(tmp_path) for number in range(3))
    other = fill(tmp_path / "step-notes", {"mine": ""})
    for folder in (old, other):
        os.utime(folder, (0, 0))
    newest = Step("step", 3, writing("")).result_in(tmp_path)
    assert set(tmp_path.iterdir()) == {used, recent, other, newest}


def test_a_change_to_the_view_does_not_rebuild_python(tmp_path):
    web = shutil.copytree(WEB, tmp_path / "web", ignore=shutil.ignore_patterns("node_modules"))

    def keys():
        return {
            step.name: step.key
            for step in vars(Build(tmp_path, print, web)).values()
            if isinstance(step, Step)
        }

    def changed_by(name):
        before = keys()
        with (web / name).open("a") as file:
            file.write("\n")
        return {step for step, key in keys().items() if key != before[step]}

    fill(web, {"node_modules/a.js": "", "src/generated/wire.ts": ""})
    assert changed_by("src/main.tsx") == {"bundle"}
    assert changed_by("requirements.txt") == {"libraries", "bundle"}
    assert changed_by("package-lock.json") == {"packages", "bundle"}
    assert changed_by("scripts/precompile.js") == {"libraries", "engine", "bundle"}
    assert changed_by("node_modules/a.js") == changed_by("src/generated/wire.ts") == set()


def test_the_runtime_imports_no_module_that_the_build_leaves_out():
    imported = set()
    for file in own_modules():
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                imported.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.update(f"{node.module}.{alias.name}" for alias in node.names)
    ours = {name.split(".")[1] for name in imported if name.startswith("paseo_protocol.")}
    assert "client" in ours
    assert ours <= set(RUNTIME.split())
    assert [name for name in imported if not is_needed(f"{name.replace('.', '/')}.py")] == []
    assert not is_needed("unittest/mock.py")


def test_the_lock_file_pins_every_package_and_names_no_registry():
    packages = json.loads((WEB / "package-lock.json").read_bytes())["packages"]
    own, wanted = packages.pop(""), json.loads((WEB / "package.json").read_bytes())
    for kind in ("dependencies", "devDependencies"):
        assert (
            own[kind]
            == wanted[kind]
            == {name: packages[f"node_modules/{name}"]["version"] for name in own[kind]}
        )
    assert all("integrity" in package and "resolved" not in package for package in packages.values())


@pytest.mark.parametrize(
    ("scripts", "message"),
    [
        ({}, "needs `node`, which is not on PATH; install Node.js 22 or newer"),
        ({"node": "echo v22.12.0"}, "needs `npm`"),
        ({"node": "echo v18.20.4", "npm": ""}, "Node v18.20.4 is too old"),
        (
            {"node": "echo v24.0.0", "npm": "echo no route to https://me:secret@example.com/a; exit 1"},
            "npm could not fetch .* check the network.*\n  no route to https://example.com/a$",
        ),
    ],
)
def test_a_missing_or_failing_program_is_explained(scripts, message, tmp_path, monkeypatch):
    for name, script in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match=message), built_app():
        pass


def test_a_missing_pip_is_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setitem(sys.modules, "pip", None)
    with pytest.raises(InputError, match=r"needs pip; run .* -m ensurepip"):
        programs.find_pip()


FIRST = {"index.html": "first", "assets/old.js": "old"}
SECOND = {"index.html": "second", "assets/new.js": "new"}


def test_a_second_copy_replaces_the_first_and_keeps_what_the_user_added(tmp_path):
    site = fill(tmp_path / "site", {".nojekyll": ""})
    copy_app(fill(tmp_path / "first", FIRST), site)
    added = {".nojekyll": "", "CNAME": "mine", "assets/mine.png": "mine"}
    copy_app(fill(tmp_path / "second", SECOND), fill(site, added))
    assert read(site) == SECOND | added


@pytest.mark.parametrize("theirs", [{"index.html": "mine"}, {"notes/a": ""}, {"a": "", LISTING: "not JSON"}])
def test_a_folder_with_other_files_is_left_alone(theirs, tmp_path):
    before = read(site := fill(tmp_path / "site", theirs))
    with pytest.raises(InputError, match="name a new or empty folder"):
        copy_app(fill(tmp_path / "first", FIRST), site)
    assert read(site) == before


def test_a_users_file_is_not_overwritten_by_a_later_build(tmp_path):
    copy_app(fill(tmp_path / "first", FIRST), site := tmp_path / "new" / "site")
    with pytest.raises(InputError, match="in the way"):
        copy_app(fill(tmp_path / "second", SECOND), fill(site, {"assets/new.js": "mine"}))
    assert read(site) == FIRST | {"assets/new.js": "mine"}


def test_an_edited_listing_deletes_nothing_outside_the_folder(tmp_path):
    outside = fill(tmp_path, {"outside": ""}) / "outside"
    listing = json.dumps({"format": 1, "files": ["../outside", str(outside)]})
    copy_app(fill(tmp_path / "first", FIRST), fill(tmp_path / "site", {LISTING: listing}))
    assert outside.exists()
