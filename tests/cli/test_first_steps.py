"""A newcomer's first steps with a protocol of their own, and the mistakes that are easy to make."""

import json
from importlib.metadata import version

import pytest
from support import STRING, compat, findings_of, git, ref, tagged, write_json

MESSAGES = {"State": tagged("state", {"mode": STRING}), "Fault": tagged("fault", {"text": STRING})}
LAMP = {"oneOf": [ref("State"), ref("Fault")], "$defs": MESSAGES}


def commit(project):
    git(project, "add", ".")
    git(project, "commit", "-m", "Change")


@pytest.fixture
def project(tmp_path):
    write_json(tmp_path / "schemas" / "lamp.json", LAMP)
    git(tmp_path, "init")
    return tmp_path


def configure(project, lines=""):
    (project / "paseo-compat.toml").write_text(f'schemas = "schemas"\n{lines}\n')
    commit(project)


def test_the_command_that_init_suggests_works_without_a_remote(project):
    suggested = compat("init", cwd=project).stdout.partition("Next: paseo-compat ")[2].splitlines()[0]
    commit(project)
    done = compat(*suggested.split(), cwd=project)
    assert done.returncode == 0, done.stderr
    assert "schemas         2 messages, 2 definitions" in done.stdout


def test_a_release_does_not_make_a_passing_protocol_fail(project):
    configure(project)
    compat("release", "1.0.0", cwd=project).check_returncode()
    done = compat("check", cwd=project)
    assert done.returncode == 0, done.stdout


def test_a_released_protocol_is_still_held_to_the_conventions_that_it_kept(project):
    configure(project)
    compat("release", "1.0.0", cwd=project).check_returncode()
    commit(project)
    file = project / "schemas" / "lamp.json"
    schemas = json.loads(file.read_text())
    schemas["$defs"]["Fault"]["properties"]["codes"] = {"type": "array", "default": [], "x-since": "next"}
    write_json(file, schemas)
    done = compat("check", "--format", "json", cwd=project)
    assert [finding["rule"] for finding in findings_of(done)] == ["default-misplaced"]


@pytest.mark.parametrize(("line", "status"), [('sender = "daemon"', 1), ("each-def = true", 2)])
def test_a_setting_at_the_end_of_the_file_is_recognised(project, line, status):
    configure(project, f"[gates]\n{line}")
    done = compat("check", cwd=project)
    assert done.returncode == status
    assert f"the setting `{line.split()[0]}`, move it above" in done.stdout + done.stderr


def test_a_missing_file_of_waivers_comes_with_advice(project):
    configure(project, 'waivers = "waivers.toml"')
    done = compat("check", cwd=project)
    assert (done.returncode, "create it, even empty" in done.stderr) == (2, True)
    (project / "waivers.toml").touch()
    assert compat("check", cwd=project).returncode == 0


@pytest.mark.parametrize("is_released", [False, True])
def test_the_advice_on_missing_digests_works(project, is_released):
    configure(project)
    if is_released:
        compat("release", "1.0.0", cwd=project).check_returncode()
    configure(project, 'digests = "digests.json"')
    done = compat("check", cwd=project)
    assert done.returncode == 2
    advised = done.stderr.partition("`paseo-compat ")[2].partition("`")[0].replace("VERSION", "1.0.0")
    compat(*advised.split(), cwd=project).check_returncode()
    assert compat("check", cwd=project).returncode == 0


def test_explain_takes_the_senders_from_the_roots_in_the_settings(project):
    configure(project, 'app-roots = "Fault"\ndaemon-roots = "State"')
    done = compat("explain", "state", "--format", "json", cwd=project)
    assert [found["sender"] for found in json.loads(done.stdout)["explanations"]] == ["daemon"]


def test_explain_with_roots_knows_every_name_of_the_schemas_and_no_other(project):
    configure(project, 'daemon-roots = "State"')
    listed = json.loads(compat("explain", "--format", "json", cwd=project).stdout)["names"]
    assert [each["name"] for each in listed] == ["state", "Fault", "State"]
    assert compat("explain", "fault", cwd=project).returncode == 0


def test_the_version():
    done = compat("--version")
    assert (done.returncode, done.stdout) == (0, f"{version('paseo-protocol')}\n")
