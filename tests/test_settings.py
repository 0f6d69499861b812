from pathlib import Path

import pytest

from paseo_protocol.files import InputError
from paseo_protocol.settings import find_settings


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    (tmp_path / "inner").mkdir()
    monkeypatch.chdir(tmp_path / "inner")
    return tmp_path


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("paseo-compat.toml", 'client-defaults = "a/b.py"'),
        ("paseo-compat.toml", "\ufeff\r\n\r\nClient_Defaults = 'a\\b.py'\r\n"),
        ("pyproject.toml", '[tool.paseo-compat]\nclient-defaults = "a/b.py"'),
    ],
)
def test_settings_are_found_above_and_paths_start_from_their_file(project, name, text):
    (project / name).write_bytes(text.encode())
    assert find_settings().client_defaults == Path("../a/b.py")


def test_a_pyproject_without_our_table_is_no_settings(project):
    (project / "pyproject.toml").write_text("[tool.other]")
    assert find_settings() is None


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('shemas = "a"', "unknown setting 'shemas'; did you mean 'schemas'"),
        ("floor = 1.5", "floor: must be text in quotes"),
        ("a = 1\rb = 2", "not valid TOML.*not with CR alone"),
        ("floor =\xa01", "not valid TOML.*invisible no-break space"),
        (r'schemas = "\u0000"', "schemas: holds a NUL"),
        ('floor = "soon"', "floor: 'soon' is not a version"),
        ("\nfloor = ", "not valid TOML.*end of document"),
    ],
)
def test_bad_settings_name_the_cause(project, text, complaint):
    (project / "paseo-compat.toml").write_text(text)
    with pytest.raises(InputError, match=f"paseo-compat.toml(:[12])?: {complaint}"):
        find_settings()
