import shutil

import pytest
from node_support import ZOD_PROJECT, node_modules


@pytest.fixture(autouse=True)
def no_extra_certificates(monkeypatch):
    """No test here uses the network, and loading certificates triples the time that Node takes to start."""
    monkeypatch.delenv("NODE_EXTRA_CA_CERTS", raising=False)


@pytest.fixture
def project(tmp_path):
    """A copy of our small Zod monorepo, with its packages installed."""
    packages = node_modules(ZOD_PROJECT)
    folder = tmp_path / "acme"
    shutil.copytree(ZOD_PROJECT, folder, ignore=shutil.ignore_patterns("node_modules"))
    (folder / "node_modules").symlink_to(packages)
    (folder / ".gitignore").write_text("node_modules\ndist\n")
    return folder
