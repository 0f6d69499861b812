"""The cache never changes what `check` and `diff` say. Each test fills it, and then changes one input."""

import json
import os
import pty
import shutil
import subprocess
import sys
from contextlib import suppress

import pytest
from repositories import BEFORE, BROKEN, check, commit, repository, write_project
from support import ROOT, STRING, compat, git, obj, write_json

from paseo_protocol.project.replay import check_fixtures
from paseo_protocol.project.tag_files import read_source
from paseo_protocol.schema.history.releases import Releases, shipped_releases
from paseo_protocol.schema.loading.loader import load_bundle
from paseo_protocol.tags.wire_reads import WireNames

SETTINGS = 'releases = ["v*"]\nsources = ["."]\n'
TAG = "# COMPAT(old): added in v0.2.0, remove after 2027-01-01 once daemon floor >= v0.2.0.\n"


@pytest.fixture
def project(tmp_path):
    folder = repository(tmp_path / "project")
    write_project(folder, BEFORE, SETTINGS)
    (folder / "shim.py").write_text(TAG)
    commit(folder, "v1.0.0")
    write_project(folder, BROKEN, SETTINGS)
    return folder


def move_lines(folder):
    file = folder / "schemas/wire.json"
    file.write_text("\n\n" + file.read_text())


def move_tag(folder):
    git(folder, "commit", "-am", "Change")
    git(folder, "tag", "-f", "v1.0.0")


CHANGES = {
    "schema": lambda folder: write_project(folder, obj(id=STRING, other=STRING), SETTINGS),
    "lines": move_lines,
    "file name": lambda folder: (folder / "schemas/wire.json").rename(folder / "schemas/frames.json"),
    "base": commit,
    "release": lambda folder: git(folder, "tag", "v1.1.0"),
    "moved tag": move_tag,
    "direction": lambda folder: write_project(folder, BROKEN, SETTINGS + 'direction = "forward"'),
    "tag": lambda folder: (folder / "shim.py").write_text(TAG.replace("01-01", "02-31")),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_input_gives_what_no_cache_gives(project, change):
    before = check(project).stdout
    CHANGES[change](project)
    after = check(project).stdout
    assert before != after == check(project, "--no-cache").stdout
    assert check(project).stdout == after


@pytest.mark.parametrize("command", [["check"], ["diff", "v1.0.0", "schemas"]])
def test_a_second_run_writes_nothing_and_damage_changes_nothing(project, cache_folder, command, monkeypatch):
    expected = compat(*command, "--no-cache", cwd=project).stdout
    assert not cache_folder.exists()
    assert compat(*command, cwd=project).stdout == expected
    written = {entry: entry.stat().st_ino for entry in cache_folder.iterdir()}
    assert any(entry.name.startswith("comparison") for entry in written)
    monkeypatch.setenv("PYTHONHASHSEED", "1")  # A key must not depend on the order of a set.
    assert compat(*command, cwd=project).stdout == expected
    assert {entry: entry.stat().st_ino for entry in cache_folder.iterdir()} == written
    for entry in written:
        entry.write_bytes(entry.read_bytes()[:-9])
    assert compat(*command, cwd=project).stdout == expected


def test_a_rewritten_release_is_seen_after_its_digest_was_kept(tmp_path):
    table = {"x-releases": [{"version": "1.0.0", "date": "2020-01-01"}]}
    write_project(repository(tmp_path), BEFORE | table)
    commit(tmp_path)
    write_project(tmp_path, BEFORE | table | {"title": "Frames"})
    assert check(tmp_path).returncode == 0
    write_project(tmp_path, BEFORE | table | {"maxProperties": 9})
    assert "past-rewritten" in check(tmp_path).stdout


def test_a_replay_follows_its_fixtures_and_its_schemas(tmp_path, cache_folder):
    fixture = tmp_path / "golden/a.jsonl"
    fixture.parent.mkdir()
    shutil.copy(min((ROOT / "compat/regressions").rglob("*.jsonl")), fixture)

    def replay(releases):
        return check_fixtures(fixture.parent, "golden", releases)

    assert replay(shipped_releases()) == replay(shipped_releases())
    assert not replay(shipped_releases()).findings
    assert list(cache_folder.glob("passed-*"))
    other = {"$defs": {"AppFrame": obj(never=STRING), "DaemonFrame": obj(never=STRING)}}
    write_json(tmp_path / "other.json", other)
    assert replay(Releases(load_bundle(tmp_path / "other.json"))).findings
    fixture.write_text(fixture.read_text() + json.dumps({"no": "frame"}) + "\n")
    assert replay(shipped_releases()).findings


def test_a_fallback_is_found_once_its_field_becomes_late():
    source = b"def title(agent):\n    return agent.display_name or agent.last_error or ''\n"

    def found(*late):
        names = WireNames(features=set(), late_fields={name: {"Agent"} for name in late}, common_fields=set())
        return len(read_source("a.py", source, names).findings)

    assert [found(), found("displayName"), found("displayName", "lastError")] == [0, 1, 2]


def test_progress_shows_on_a_terminal_only_and_is_erased(project):
    script = (
        "from paseo_protocol import progress; progress.QUIET_SECONDS = 0;"
        "from paseo_protocol.cli.compat.main import main; main()"
    )
    command = [sys.executable, "-c", script, "check", "--no-cache"]
    piped = subprocess.run(command, cwd=project, capture_output=True)
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    done = subprocess.run(command, cwd=project, env=environment, stdout=subprocess.PIPE, stderr=terminal)
    os.close(terminal)
    shown = b""
    with suppress(OSError), os.fdopen(screen, "rb", buffering=0) as stream:
        while more := stream.read(4096):
            shown += more
    assert b"Reading v1.0.0 (1 of 1)" in shown
    assert b"Comparing with HEAD (1 of 2)" in shown
    assert shown.endswith(b"\r\x1b[K")
    assert (piped.stderr, piped.stdout) == (b"", done.stdout)
