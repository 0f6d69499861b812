"""The slim distribution is the full one with fewer dependencies. `tools/check_slim.py` installs it."""

import subprocess
import sys
import zipfile
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from support import ROOT

from paseo_protocol.installation import installation_advice, toolkit_required


def build(project, target, folder):
    command = [sys.executable, "-m", "hatchling", "build", "-t", target, "-d", folder]
    subprocess.run(command, cwd=project, check=True, capture_output=True)
    return next(folder.iterdir())


def read_wheel(path):
    """The checksum of each file of the package, and the distribution's metadata."""
    with zipfile.ZipFile(path) as wheel:
        checksums = {
            each.filename: each.CRC for each in wheel.infolist() if ".dist-info/" not in each.filename
        }
        wheel.extractall(path.parent)
    return checksums, metadata.Distribution.at(next(path.parent.glob("*.dist-info")))


def test_a_wheel_from_the_slim_sdist_is_the_full_wheel_with_the_runtimes_dependencies(tmp_path):
    sdist = build(ROOT / "slim", "sdist", tmp_path / "sdist")
    subprocess.run(["tar", "xf", sdist], cwd=tmp_path, check=True)
    unpacked = tmp_path / sdist.name.removesuffix(".tar.gz")
    slim_files, slim = read_wheel(build(unpacked, "wheel", tmp_path / "slim"))
    full_files, full = read_wheel(build(ROOT, "wheel", tmp_path / "full"))

    assert {"paseo_protocol/py.typed", "paseo_protocol/client/sync.pyi"} <= set(slim_files)
    assert "paseo_protocol/app/web/package-lock.json" in slim_files
    assert not [name for name in slim_files if "node_modules" in name or "/generated/" in name]
    assert slim_files == full_files
    assert slim.version == full.version
    assert slim.read_text("entry_points.txt") == full.read_text("entry_points.txt")
    assert {each.partition(";")[0] for each in slim.requires} < set(full.requires)
    assert all("relay" in each.metadata.get_all("Provides-Extra") for each in (slim, full))
    assert not {"black", "isort", "ruff"} & {Requirement(each).name for each in full.requires}
    assert {each.name: each.marker and str(each.marker) for each in map(Requirement, slim.requires)} == {
        "pydantic": None,
        "typing-extensions": None,
        "websockets": None,
        "pynacl": 'extra == "relay"',
    }


@pytest.fixture
def slim_info(tmp_path, monkeypatch):
    """Makes the slim distribution look installed, and gives the folder of its metadata."""
    info = tmp_path / "paseo_protocol_slim-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: paseo-protocol-slim\nVersion: 1\n")
    monkeypatch.syspath_prepend(tmp_path)
    return info


def test_the_advice_names_the_commit_that_is_installed(slim_info, capsys):
    origin = '{"url": "https://example.com/a b", "vcs_info": {"vcs": "git", "commit_id": "c0ffee"}}'
    (slim_info / "direct_url.json").write_text(origin)
    with pytest.raises(SystemExit, match="2"), toolkit_required("tool"):
        raise ModuleNotFoundError(name="typer")
    assert capsys.readouterr().err.endswith("&& pip install 'git+https://example.com/a b@c0ffee'\n")


def test_the_advice_never_installs_by_name(slim_info):
    assert "&& pip install git+URL" in installation_advice(ModuleNotFoundError(name="typer"))


def test_a_missing_module_of_our_own_is_not_blamed_on_the_slim_distribution(slim_info):
    assert installation_advice(ModuleNotFoundError(name="paseo_protocol.lost")) is None


def test_a_full_installation_hides_no_import_error():
    with pytest.raises(ModuleNotFoundError), toolkit_required("tool"):
        raise ModuleNotFoundError(name="typer")
