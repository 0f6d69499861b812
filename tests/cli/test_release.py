"""`paseo-compat release` on a small project."""

import json

import pytest
from support import STRING, compat, findings_of, protocol, tagged, write_json

SETTINGS = 'schemas = "schemas"\ndigests = "compat/digests.json"\n'


def save(folder, **fields):
    write_json(folder / "schemas" / "frames.json", protocol(daemon=[tagged("greeting", fields)]))


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def digests(folder):
    return json.loads((folder / "compat" / "digests.json").read_text())["releases"]


@pytest.fixture
def project(tmp_path):
    (tmp_path / "paseo-compat.toml").write_text(SETTINGS)
    table = [{"version": "1.10.0", "date": "2025-01-01"}]
    write_json(tmp_path / "schemas" / "releases.json", {"x-releases": table})
    save(tmp_path, **{"text?": {**STRING, "x-since": "next"}})
    return tmp_path


def test_a_release_changes_next_the_table_and_the_digests(project):
    frames = project / "schemas" / "frames.json"
    saved = b"\xef\xbb\xbf" + frames.read_bytes().replace(b"\n", b"\r\n")
    frames.write_bytes(saved)
    done = compat("release", "v1.11.0", "--today", "2025-02-03", cwd=project / "schemas")
    assert "Released 1.11.0 on 2025-02-03; `next` stood in 1 place." in done.stdout
    assert frames.read_bytes() == saved.replace(b'"next"', b'"1.11.0"')
    table = json.loads((project / "schemas" / "releases.json").read_text())["x-releases"]
    assert table[1:] == [{"version": "1.11.0", "date": "2025-02-03"}]
    assert compat("release", "1.11.1", cwd=project).returncode == 0
    first, second, third = digests(project).values()
    assert first != second == third


def test_check_passes_after_a_first_release(project):
    (project / "schemas" / "releases.json").unlink()
    (project / "paseo-compat.toml").write_text(SETTINGS + 'generated = "models"\n')
    assert "Regenerated models." in compat("release", "0.1.0", cwd=project).stdout
    assert list(digests(project)) == ["0.1.0"]
    assert findings_of(compat("check", "--format", "json", cwd=project)) == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["v1.10"], "1.10 is already released"),
        (["1.9.0"], "not later than the last release, 1.10.0"),
        (["next"], "not released yet"),
        (["2.0.0+7"], "leave out"),
        (["2.0.0", "--amend"], "either"),
        ([], "either"),
    ],
)
def test_refusals_write_nothing(project, arguments, cause):
    before = files(project)
    done = compat("release", *arguments, cwd=project)
    assert (done.returncode, files(project)) == (2, before)
    assert cause in done.stderr


def test_a_rewritten_past_has_to_be_amended_first(project):
    assert "Added: 1.10.0." in compat("release", "--amend", cwd=project).stdout
    save(project, text=STRING)
    before = files(project)
    done = compat("release", "2.0.0", cwd=project)
    assert (done.returncode, files(project)) == (2, before)
    assert "A forgotten `x-since: next`" in done.stderr
    assert "Changed: 1.10.0." in compat("release", "--amend", cwd=project).stdout
    assert compat("release", "2.0.0", cwd=project).returncode == 0


def test_a_failed_write_puts_the_other_files_back(project):
    (project / "compat").write_text("A file where the folder should be.")
    before = files(project)
    done = compat("release", "2.0.0", cwd=project)
    assert (done.returncode, files(project)) == (2, before)
    assert "compat/digests.json: cannot write" in done.stderr


def test_digests_need_a_place_outside_the_schemas(project):
    (project / "paseo-compat.toml").write_text(SETTINGS.replace("compat/", "schemas/"))
    assert "must lie outside" in compat("release", "2.0.0", cwd=project).stderr
    (project / "paseo-compat.toml").write_text('schemas = "schemas"')
    assert "No digest was recorded" in compat("release", "2.0.0", cwd=project).stdout
    assert "nowhere to record" in compat("release", "--amend", cwd=project).stderr
