"""`paseo-compat check` on pull requests in a real git repository."""

import pytest
from support import STRING, compat, findings_of, git, obj, protocol, session, tagged, write_json

NEXT = {"x-since": "next"}
DATES = {"1.0.0": "2025-01-01", "1.1.0": "2025-02-01", "1.2.0": "2025-12-01"}


def write_schemas(folder, status=None, capabilities=None, **more):
    declared = obj({"colours?": {"type": "boolean"}, **(capabilities or {})}) | {"x-declares": "capabilities"}
    agent = tagged("agent", more, status={"enum": ["idle", "busy"], **(status or {})})
    releases = [{"version": version, "date": date} for version, date in DATES.items()]
    document = protocol(app=[tagged("hello", capabilities=declared)], daemon=[agent])
    write_json(folder / "schemas" / "acme.json", {"x-releases": releases, **document})


def write_settings(folder, floor):
    (folder / "paseo-compat.toml").write_text(f'schemas = "schemas"\nfloor = "{floor}"\n')


def commit(folder):
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Change")


def check(folder, against="main"):
    return compat("check", "--against", against, "--today", "2026-01-01", "--format", "json", cwd=folder)


@pytest.fixture
def branch(tmp_path):
    git(tmp_path, "init", "-b", "main")
    write_settings(tmp_path, "1.0.0")
    write_schemas(tmp_path)
    commit(tmp_path)
    git(tmp_path, "switch", "-c", "change")
    return tmp_path


def test_a_new_enum_value_fails_with_a_witness_and_passes_once_gated(branch):
    values = {"enum": ["idle", "busy", "paused"]}
    write_schemas(branch, values | {"x-values": {"paused": NEXT}})
    commit(branch)
    done = check(branch)
    (finding,) = findings_of(done)
    assert (done.returncode, finding["rule"], finding["file"]) == (1, "value-unknown", "schemas/acme.json")
    assert finding["witness"] == session("agent", status="paused")
    assert finding["releases"][:3] == list(DATES)

    gate = {**NEXT, "x-capability": "pausing", "x-fallback": "idle"}
    write_schemas(branch, values | {"x-values": {"paused": gate}}, {"pausing?": {"type": "boolean", **NEXT}})
    commit(branch)
    done = check(branch)
    assert (done.returncode, [finding["rule"] for finding in findings_of(done, notes=True)]) == (0, ["gated"])


def test_a_forgotten_since_rewrites_the_past(branch):
    write_schemas(branch, **{"title?": STRING})
    (finding,) = findings_of(check(branch))
    assert finding["rule"] == "past-rewritten"
    assert "x-since: next" in finding["fix"]
    assert "title" in (branch / finding["file"]).read_text().splitlines()[finding["line"] - 1]


def test_a_change_that_raises_the_floor_still_answers_to_the_releases_it_drops(branch):
    write_settings(branch, "1.1.0")
    write_schemas(branch, title=STRING | NEXT)
    assert "1.0.0" in findings_of(check(branch))[0]["releases"]


def test_a_floor_younger_than_six_months_is_refused(branch):
    write_settings(branch, "1.2.0")
    done = check(branch)
    assert done.returncode == 2
    assert "can be 1.1.0 at most" in done.stderr


def test_a_missing_base_is_named(branch):
    done = check(branch, against="origin/gone")
    assert done.returncode == 2
    assert "origin/gone" in done.stderr


def test_empty_settings_do_not_pass(tmp_path):
    (tmp_path / "paseo-compat.toml").touch()
    done = compat("check", cwd=tmp_path)
    assert done.returncode == 2
    assert "nothing to check" in done.stderr
