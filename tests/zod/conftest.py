import shutil
from pathlib import Path

import pytest

PROJECT = Path(__file__).with_name("project")


@pytest.fixture
def project(tmp_path):
    """A copy of our small Zod monorepo, with its packages installed."""
    if shutil.which("node") is None:
        pytest.skip("Node.js is not installed")
    if not (PROJECT / "node_modules").is_dir():
        pytest.skip("the packages of tests/zod/project are not installed; .ci/run installs them")
    folder = tmp_path / "acme"
    shutil.copytree(PROJECT, folder, ignore=shutil.ignore_patterns("node_modules"))
    (folder / "node_modules").symlink_to(PROJECT / "node_modules")
    (folder / ".gitignore").write_text("node_modules\ndist\n")
    return folder
