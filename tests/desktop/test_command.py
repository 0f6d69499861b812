"""`paseoctl desktop` and `paseoctl DIR` (T15.8), up to the point where Qt would start."""

import subprocess
import sys
import tomllib

import pytest
from support import ROOT
from typer.testing import CliRunner

from paseo_protocol.cli.ctl import desktop, main
from paseo_protocol.cli.ctl.settings import Settings


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a command, and returns the project that it would open, or else what it printed."""
    launched = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PASEO_HOST", raising=False)
    monkeypatch.setattr(desktop, "_launch", lambda _, project, **__: launched.append(project))
    for name in ("shop", "ls"):
        (tmp_path / name).mkdir()
    (tmp_path / "file").touch()

    def run_one(*arguments):
        result = CliRunner().invoke(main.app, arguments, obj=Settings())
        return launched.pop() if launched else result.output

    return run_one


def test_a_folder_in_place_of_a_command_is_opened(run, tmp_path):
    for arguments in (["shop"], ["desktop", "shop/"], ["--host", "a:1", "shop"], ["shop", "--demo"]):
        assert run(*arguments) == str(tmp_path.resolve() / "shop")
    assert run("./ls") == str(tmp_path.resolve() / "ls")
    assert run("desktop") == ""


def test_anything_else_is_still_a_command(run):
    assert "--all" in run("ls", "--help")
    for word in ("lss", "file", "", "x" * 5000):
        assert "No such command" in run(word)


def test_only_a_named_daemon_may_have_a_folder_that_is_not_here(run):
    assert "/not/here is not a folder" in run("desktop", "/not/here")
    assert run("desktop", "/not/here", "--host", "a:1") == "/not/here"
    assert "takes no --host" in run("desktop", "--demo", "--host", "a:1")


def python(program):
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)


def test_without_the_extra_it_says_what_to_install():
    done = python(
        "import sys; sys.modules['PySide6'] = None; sys.argv[1:] = ['desktop', '--demo']\n"
        "from paseo_protocol.cli.entry_points import paseoctl; paseoctl()"
    )
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    (requirement,) = project["optional-dependencies"]["desktop"]
    assert done.returncode == 1
    assert f"needs the extra `desktop`. Run: pip install '{requirement}'" in done.stderr


def test_other_commands_do_not_import_the_desktop():
    loaded = python("import sys, paseo_protocol.cli.ctl.main; print(*sys.modules)").stdout.split()
    assert [name for name in loaded if "desktop" in name or "PySide" in name] == [desktop.__name__]
