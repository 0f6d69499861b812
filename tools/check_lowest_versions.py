"""Test the runtime and the servers on the lowest versions that the runtime's dependencies may have.

Usage: check_lowest_versions.py [PYTEST_ARGUMENT...]
Those versions go into a temporary folder that takes precedence over the development environment.
"""

import os
import subprocess
import sys
import tempfile
import tomllib

from installations import ROOT
from packaging.requirements import Requirement

RUNTIME_TESTS = [
    "tests/base",
    "--ignore=tests/base/test_fastapi.py",
    "tests/wire",
    "tests/client",
    "tests/timeline/test_vectors.py",
    "tests/timeline/test_cache.py",
]
SERVER_TESTS = ["tests/hosting", "tests/standin/test_awkward_peers.py"]


def lowest_requirements():
    full, slim = (
        tomllib.loads((ROOT / folder / "pyproject.toml").read_text("utf-8")) for folder in (".", "slim")
    )
    chosen = slim["tool"]["hatch"]["metadata"]["hooks"]["custom"]
    runtime = chosen["runtime-dependencies"] + chosen["extras"]["relay"]
    for requirement in map(Requirement, full["project"]["dependencies"]):
        if requirement.name in runtime:
            (lowest,) = (bound.version for bound in requirement.specifier if bound.operator == ">=")
            yield f"{requirement.name}=={lowest}"


def run_tests(requirements, tests):
    print("Testing with", *requirements, flush=True)
    with tempfile.TemporaryDirectory() as folder:
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*pip, "--no-warn-conflicts", "--target", folder, *requirements], check=True)
        pytest = [sys.executable, "-m", "pytest", "-q", *tests]
        return subprocess.run(pytest, cwd=ROOT, env=os.environ | {"PYTHONPATH": folder}).returncode


def main(arguments):
    requirements = list(lowest_requirements())
    if arguments:
        return run_tests(requirements, arguments)
    # The pinned anyio, which FastAPI and the web UI use, needs a newer typing-extensions than we do.
    for_servers = [each for each in requirements if not each.startswith("typing-extensions")]
    return run_tests(for_servers, SERVER_TESTS) or run_tests(requirements, RUNTIME_TESTS)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
