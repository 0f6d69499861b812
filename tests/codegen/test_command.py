import json
import os
from pathlib import Path

import pytest
from commands import GENERATOR, run_command

from paseo_protocol.codegen import compile_schemas, stale_files, write_package
from paseo_protocol.files import InputError

AWKWARD = Path(__file__).with_name("awkward.json")


def codegen(*arguments, cwd, seed=None):
    environment = None if seed is None else {**os.environ, "PYTHONHASHSEED": seed}
    return run_command(GENERATOR, *arguments, cwd=cwd, env=environment)


@pytest.fixture(scope="module")
def package():
    return compile_schemas(AWKWARD)


def test_output_is_the_same_from_another_folder_and_hash_seed_until_the_schema_changes(tmp_path):
    assert codegen("--schemas", AWKWARD, "--package", "acme.models", cwd=tmp_path, seed="1").returncode == 0
    schema = json.loads(AWKWARD.read_text(encoding="utf-8"))
    (tmp_path / "awkward.json").write_text(json.dumps(schema))
    (tmp_path / "paseo-compat.toml").write_text('schemas = "awkward.json"\ngenerated = "acme/models"')
    assert codegen("--check", cwd=tmp_path / "acme", seed="2").returncode == 0

    schema["definitions"]["Base"]["required"] = []
    (tmp_path / "awkward.json").write_text(json.dumps(schema))
    done = codegen("--check", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, f"stale: {Path('acme/models/awkward.py')}\n")


def test_missing_edited_and_left_over_files_are_found_and_mended(tmp_path, package):
    write_package(package, tmp_path)
    (tmp_path / "tables.py").rename(tmp_path / "old.py")
    (tmp_path / "awkward.py").write_text(package.files["awkward.py"] + "x = 1\n")
    (tmp_path / "__init__.py").write_text(package.files["__init__.py"], newline="\r\n")
    (tmp_path / "mine.py").write_text("x = 1\n")
    assert [path.name for path in stale_files(AWKWARD, tmp_path)] == ["awkward.py", "old.py", "tables.py"]
    write_package(package, tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {*package.files, "mine.py"}
    assert stale_files(AWKWARD, tmp_path) == []


def test_a_hand_written_file_is_never_replaced(tmp_path, package):
    (tmp_path / "tables.py").write_text("mine = 1\n")
    with pytest.raises(InputError, match=r"tables\.py: not a generated file"):
        write_package(package, tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine = 1\n"]


@pytest.mark.parametrize(
    ("text", "arguments", "complaint"),
    [
        ('{\n"$ref": "#/nowhere"}', ["--output", "out"], "bad.json:2 at /$ref"),
        ("{}", ["--output", "out"], "defines no type"),
        ("{}", [], "nowhere to write"),
        ("{}", ["--package", "a-b"], "not a name that Python can import"),
    ],
)
def test_what_cannot_run_exits_2_with_the_cause(tmp_path, text, arguments, complaint):
    (tmp_path / "bad.json").write_text(text)
    done = codegen("--schemas", "bad.json", *arguments, cwd=tmp_path)
    assert done.returncode == 2
    assert complaint in done.stderr
    assert "Traceback" not in done.stderr
