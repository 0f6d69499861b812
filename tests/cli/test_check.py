"""`paseo-compat check` on a small project: clean, and with each fault planted."""

import json
import shutil

import pytest
from commands import GENERATOR, run_command
from support import STRING, compat, findings_of, obj, protocol, ref, session, tagged, write_json

SETTINGS = """
schemas = "schemas"
generated = "acme/messages"
golden = "golden"
client-defaults = "acme/capabilities.py"
sources = ["acme"]
"""


def document(*capabilities, **more):
    declared = {
        **obj({f"{name}?": {"type": "boolean"} for name in capabilities}),
        "x-declares": "capabilities",
    }
    greeting = tagged("greeting", {"text": STRING, "readAt?": {**STRING, "x-since": "1.1.0"}, **more})
    releases = [{"version": version, "date": "2025-01-01"} for version in ("1.0.0", "1.1.0")]
    schemas = protocol(
        app=[ref("Hello")],
        daemon=[ref("Greeting")],
        Hello=tagged("hello", capabilities=declared),
        Greeting=greeting,
    )
    return {"x-releases": releases, **schemas}


def generate(folder):
    run_command(GENERATOR, cwd=folder).check_returncode()


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    (folder / "paseo-compat.toml").write_text(SETTINGS)
    write_json(folder / "schemas" / "acme.json", document("polls"))
    generate(folder)
    (folder / "acme" / "capabilities.py").write_text(
        'DEFAULT_CAPABILITIES = ("polls",)\nHOST_RESOURCES = ()\n'
    )
    (folder / "golden").mkdir()
    event = {"from": "daemon", "text": json.dumps(session("greeting", text="hi"))}
    lines = [{"recording": 1, "app": "1.0.0", "daemon": "1.1.0"}, event]
    (folder / "golden" / "a.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    return folder


@pytest.fixture
def project(clean, tmp_path):
    return shutil.copytree(clean, tmp_path / "project")


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def failures(project):
    done = compat("check", "--format", "json", cwd=project)
    assert done.returncode == 1, done.stdout + done.stderr
    return findings_of(done)


def test_a_clean_project_passes_and_shows_what_was_skipped(project):
    done = compat("check", "--format", "json", cwd=project / "acme")
    steps = {step["name"]: step["status"] for step in json.loads(done.stdout)["steps"]}
    assert done.returncode == 0, done.stdout
    assert (steps["generated code"], steps["replay"], steps["regressions"]) == ("passed", "passed", "skipped")


def test_stale_generated_code(project):
    write_json(project / "schemas" / "acme.json", document("polls", **{"mood?": {"x-since": "next"}}))
    assert {finding["rule"] for finding in failures(project)} == {"generated-stale"}


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ('\\"hi\\"', "7", "frame-invalid"),
        ('"from"', "from", "fixture-corrupt"),
        ('}"}\n', "}", "fixture-corrupt"),
    ],
)
def test_a_corrupted_fixture(project, old, new, rule):
    edit(project / "golden" / "a.jsonl", old, new)
    (finding,) = failures(project)
    assert (finding["rule"], finding["file"]) == (rule, "golden/a.jsonl")


def test_a_fixture_that_nothing_replays(project):
    shutil.copy(project / "golden" / "a.jsonl", project / "golden" / "b.json")
    (finding,) = failures(project)
    assert (finding["rule"], finding["file"]) == ("fixture-unused", "golden/b.json")


def test_a_capability_with_no_default(project):
    write_json(project / "schemas" / "acme.json", document("polls", "charts"))
    generate(project)
    (finding,) = failures(project)
    assert (finding["rule"], finding["file"]) == ("capability-undecided", "schemas/acme.json")
    assert "charts" in (project / finding["file"]).read_text().splitlines()[finding["line"] - 1]


def test_a_default_that_is_no_capability_or_also_a_host_resource(project):
    edit(project / "acme" / "capabilities.py", "= ()", '= ("polls", "pols")')
    assert [finding["rule"] for finding in failures(project)] == ["capability-twice", "capability-unknown"]


def test_an_undated_tag_and_an_untagged_fallback(project):
    source = "# COMPAT(old): added in v1.1.0\nOLD = 1\n\n\n"
    source += 'def read_at(greeting):\n    return greeting.read_at or "never"\n'
    (project / "acme" / "shims.py").write_text(source)
    assert {(f["rule"], f["line"]) for f in failures(project)} == {
        ("tag-undated", 1),
        ("fallback-untagged", 6),
    }


def test_without_settings_it_cannot_run(tmp_path):
    done = compat("check", cwd=tmp_path)
    assert done.returncode == 2
    assert "paseo-compat.toml" in done.stderr


def test_an_empty_path_names_its_setting(tmp_path):
    (tmp_path / "paseo-compat.toml").write_text('schemas = ""')
    done = compat("check", cwd=tmp_path)
    assert done.returncode == 2
    assert "paseo-compat.toml: schemas: is empty" in done.stderr


def test_one_of_a_thing_is_singular(project):
    assert "1 frame in 1 recording\n" in compat("check", cwd=project).stdout
