"""`paseo-compat retire` in a real git repository, and `check` after it."""

import json
import os
from datetime import date
from pathlib import Path

import pytest
from support import STRING, compat, git, obj, protocol, ref, session, tagged, write_json

from paseo_protocol.files import InputError
from paseo_protocol.project.check import check_project
from paseo_protocol.project.release import amend_digests, make_release
from paseo_protocol.project.retire import retire_releases
from paseo_protocol.report.outcome import FAILING
from paseo_protocol.settings import find_settings
from paseo_protocol.versions import Version

TODAY = date(2026, 1, 1)
DATES = {"1.0.0": "2025-01-01", "1.1.0": "2025-02-01", "1.2.0": "2025-03-01", "1.3.0": "2025-12-01"}
SCHEMA, WAIVERS, DIGESTS = Path("schemas/acme.json"), Path("waivers.toml"), Path("digests.json")
SETTINGS = """\
schemas = "schemas"
floor = "1.0.0"  # agreed with support
waivers = "waivers.toml"
digests = "digests.json"
golden = "golden"
regressions = "regressions"
client-defaults = "src/defaults.py"
downgrades = "src/downgrades.py"
sources = ["src"]
"""
SHIM = """\
# COMPAT(plain): added in v1.1.0, remove after 2025-08-01 once app floor >= v1.1.0.
@without("colours")
def plain(message): ...
"""
LATER_SHIM = """\
# COMPAT(mute): added in v1.2.0, remove after 2025-09-01 once app floor >= v1.2.0.
@without("sounds")
def mute(message): ...
# COMPAT(slow): added in v1.1.0, remove after 2026-09-01 once app floor >= v1.1.0.
"""


def waiver(rule, path, more=""):
    return f'\n[[waiver]]\nrule = "{rule}"\npath = "/message/{path}"\n{more}reason = "Shipped."\n'


KEPT_WAIVER = waiver("key-missing", "owner", 'before = "1.2.0"\n')


def record(name, **releases):
    status = "idle" if releases.get("daemon", "") > "1.0.0" else "asleep"
    frame = session("agent", status=status, title="t", owner="o")
    lines = [{"recording": 1, **releases}, {"from": "daemon", "text": json.dumps(frame)}]
    Path(name).parent.mkdir(exist_ok=True, parents=True)
    Path(name).write_text("".join(json.dumps(line) + "\n" for line in lines))


def commit():
    git(".", "add", "-A")
    git(".", "commit", "-m", "Change")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = {
        f"{name}?": {"type": "boolean", "x-since": since}
        for name, since in {"colours": "1.1.0", "sounds": "1.2.0"}.items()
    }
    agent = {
        "status": {"enum": ["idle", "asleep"], "x-values": {"asleep": {"x-until": "1.1.0"}}},
        "title?": STRING | {"x-history": [{"until": "1.1.0", "required": True}]},
        "owner?": STRING | {"x-history": [{"until": "1.2.0", "required": True}]},
        "nick?": ref("Nick") | {"x-until": "1.1.0"},
        "alias?": STRING | {"x-until": "1.2.0"},
        "turnId?": STRING | {"x-since": "1.1.0"},
        "runId?": STRING | {"x-since": "1.2.0"},
    }
    document = protocol(
        app=[tagged("hello", capabilities=obj(flags) | {"x-declares": "capabilities"}), ref("Poke")],
        daemon=[tagged("agent", agent)],
        Nick=STRING,
        Poke=tagged("poke") | {"x-until": "1.1.0"},
    )
    write_json(SCHEMA, {"x-releases": [{"version": v, "date": day} for v, day in DATES.items()], **document})
    Path("paseo-compat.toml").write_text(SETTINGS)
    WAIVERS.write_text("format = 1\n" + waiver("key-missing", "title") + KEPT_WAIVER)
    Path("src").mkdir()
    Path("src/defaults.py").write_text('DEFAULT_CAPABILITIES = ["colours", "sounds"]\n')
    Path("src/downgrades.py").write_text(f"{SHIM}\n{LATER_SHIM}")
    record("golden/1.0.0/old.jsonl", app="1.0.0", daemon="1.0.0")
    record("golden/1.1.0/old-app.jsonl", app="1.0.0", daemon="1.1.0")
    record("golden/1.1.0/new.jsonl", app="1.1.0", daemon="1.1.0")
    record("regressions/old-daemon.jsonl", app="1.0.0", daemon="1.0.0")
    record("regressions/old-app.jsonl", app="1.0.0", daemon="1.1.0")
    list(amend_digests())
    git(".", "init", "-b", "main")
    commit()


def retire(floor):
    return retire_releases(find_settings(), Version.parse(floor), TODAY)


def failures():
    return [f for f in check_project(find_settings(), "HEAD", TODAY).findings if f.severity in FAILING]


def rules():
    return {finding.rule for finding in failures()}


def fields(document):
    return document["$defs"]["DaemonFrame"]["oneOf"][1]["properties"]["message"]["oneOf"][1]["properties"]


def edit_fields(**changes):
    document = json.loads(SCHEMA.read_text())
    for key, field in changes.items():
        fields(document).pop(key) if field is None else fields(document).update({key: field})
    write_json(SCHEMA, document)


def replace_in(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


def changes():
    return git(".", "status", "--porcelain")


def test_it_removes_what_only_the_retired_release_needs_and_check_passes_at_each_step():
    assert not failures()
    digests = json.loads(DIGESTS.read_text())["releases"]
    done = compat("retire", "v1.1.0", "--today", TODAY, cwd=".")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines()[-5:] == [
        "The floor is 1.1.0. Retired 1 release, 1.0.0.",
        "Delete these shims by hand, each with its tag:",
        "  src/downgrades.py:1: COMPAT(plain)",
        "These have reached their floor, but must wait:",
        "  src/downgrades.py:8: COMPAT(slow), after 2026-09-01",
    ]
    document = json.loads(SCHEMA.read_text())
    assert [row.get("retired") for row in document["x-releases"]] == [True, None, None, None]
    assert list(document["$defs"]) == ["AppFrame", "DaemonFrame"]
    agent = fields(document)
    assert list(agent) == ["type", "status", "title", "owner", "alias", "turnId", "runId"]
    assert (agent["status"], agent["title"], "x-history" in agent["owner"]) == (
        {"enum": ["idle"]},
        STRING,
        True,
    )
    assert json.loads(DIGESTS.read_text())["releases"] == {v: d for v, d in digests.items() if v != "1.0.0"}
    assert WAIVERS.read_text() == "format = 1\n" + KEPT_WAIVER
    assert Path("paseo-compat.toml").read_text() == SETTINGS.replace("1.0.0", "1.1.0")
    fixtures = sorted(file.as_posix() for file in Path().rglob("*.jsonl"))
    assert fixtures == ["golden/1.1.0/new.jsonl", "regressions/old-app.jsonl"]
    assert not Path("golden/1.0.0").exists()
    assert not failures()

    commit()
    assert retire("1.1.0")[0] == "The floor is already 1.1.0, and nothing is left to remove."
    assert not changes()
    replace_in("src/downgrades.py", SHIM, "")
    Path("src/reader.py").write_text("turn = event.turn_id or guess()\n")
    assert not failures()
    list(make_release(Version.parse("1.4.0"), TODAY))
    assert list(json.loads(DIGESTS.read_text())["releases"]) == ["1.1.0", "1.2.0", "1.3.0", "1.4.0"]


def test_what_a_supported_release_needs_is_still_required():
    retire("1.1.0")
    replace_in("src/downgrades.py", LATER_SHIM, "")
    Path("src/reader.py").write_text("run = event.run_id or guess()\n")
    edit_fields(alias=None)
    assert rules() == {"capability-no-downgrade", "fallback-untagged", "field-removed", "past-rewritten"}
    commit()
    assert "past-rewritten" in rules()  # Now only the digests can tell.


def test_a_host_resource_keeps_its_downgrade():
    retire("1.1.0")
    replace_in("src/downgrades.py", SHIM, "")
    Path("src/defaults.py").write_text('DEFAULT_CAPABILITIES = ["sounds"]\nHOST_RESOURCES = ["colours"]\n')
    assert rules() == {"capability-no-downgrade"}


@pytest.mark.parametrize("is_retired", [True, False])
def test_a_shim_can_go_once_the_floor_is_reached(is_retired):
    replace_in("src/downgrades.py", SHIM, "")
    if is_retired:
        retire("1.1.0")
    assert rules() == (set() if is_retired else {"capability-no-downgrade"})


def test_the_same_change_may_add_something_but_break_no_release():
    retire("1.1.0")
    edit_fields(note=STRING | {"x-since": "next"})
    assert not failures()
    edit_fields(status={"enum": ["idle", "lost"], "x-values": {"lost": {"x-since": "next"}}})
    assert [(f.rule, f.releases) for f in failures()] == [("value-unknown", (*DATES, "HEAD"))]


def test_a_supported_release_cannot_be_marked_retired():
    retire("1.1.0")
    replace_in("paseo-compat.toml", "1.1.0", "1.0.0")
    with pytest.raises(InputError, match=r"1\.0\.0 is marked `retired`"):
        failures()


def test_a_retirement_can_be_reverted():
    retire("1.1.0")
    commit()
    git(".", "revert", "--no-commit", "HEAD")
    report = check_project(find_settings(), "HEAD", TODAY)
    assert "1.0.0" in report.compared
    assert not [finding for finding in report.findings if finding.severity in FAILING]


def test_it_finishes_what_a_floor_raised_by_hand_began():
    replace_in("paseo-compat.toml", "1.0.0", "1.1.0")
    commit()
    retire("1.1.0")
    assert "nick" not in SCHEMA.read_text()
    assert not failures()


def test_without_digests_and_without_a_floor():
    replace_in("paseo-compat.toml", 'digests = "digests.json"\n', 'generated = "models"\n')
    replace_in("paseo-compat.toml", 'floor = "1.0.0"  # agreed with support\n', "")
    commit()
    assert "Regenerated models." in retire("1.2.0")
    settings = find_settings()
    assert (str(settings.floor), settings.golden) == ("1.2.0", None)
    assert not failures()


@pytest.mark.parametrize(
    ("floor", "cause"),
    [
        ("1.0.0", "the floor is already 1.1.0; it cannot be lowered to 1.0.0"),
        ("1.1.5", "1.1.5 is not among the releases; the nearest: 1.1.0 and 1.2.0"),
        ("1.3.0", "less than six months before 2026-01-01; the floor can be 1.2.0 at most"),
    ],
)
def test_a_floor_that_is_refused_writes_nothing(floor, cause):
    replace_in("paseo-compat.toml", "1.0.0", "1.1.0")
    commit()
    with pytest.raises(InputError, match=cause):
        retire(floor)
    assert not changes()


def test_a_fixture_of_no_known_release_is_not_deleted():
    record("golden/anonymous.jsonl")
    commit()
    with pytest.raises(InputError, match=r"anonymous\.jsonl:1: this fixture holds something that ended"):
        retire("1.1.0")
    assert not changes()


def test_a_failure_while_writing_restores_every_file(monkeypatch):
    replace_in("paseo-compat.toml", "golden =", 'generated = "models"\ngolden =')
    commit()
    unlink = Path.unlink

    def refuse_one(path, **options):
        if path.name == "old-daemon.jsonl":
            raise PermissionError(13, os.strerror(13))
        unlink(path, **options)

    monkeypatch.setattr(Path, "unlink", refuse_one)
    with pytest.raises(InputError, match="cannot remove: Permission denied"):
        retire("1.1.0")
    assert not changes()


def test_releases_that_are_git_tags(monkeypatch):
    git(".", "rm", "-rq", ".")
    Path("paseo-compat.toml").write_text('schemas = "schemas"\nreleases = "v*"\nwaivers = "waivers.toml"\n')
    kept = waiver("key-missing", "owner")
    WAIVERS.write_text(waiver("key-missing", "title") + kept)
    for version, keys in {"1.0.0": "title owner", "1.1.0": "title? owner", "1.2.0": "title? owner?"}.items():
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"{DATES[version]}T12:00")
        write_json(SCHEMA, protocol(daemon=[tagged("agent", dict.fromkeys(keys.split(), STRING))]))
        commit()
        git(".", "tag", f"v{version}")
    assert "The floor is 1.1.0. Retired 1 release, v1.0.0." in retire("1.1.0")
    assert WAIVERS.read_text().strip() == kept.strip()
    assert not failures()
