"""Programs that users would write must run, and must pass mypy and pyright in their strict modes.

mypy takes many seconds to read the package, so it runs once. To check another program, add it to `samples/`.
"""

import json
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from node_support import require_node

from paseo_protocol.codegen import compile_schemas, write_package
from paseo_protocol.codegen.intermediate import TaggedUnion
from paseo_protocol.codegen.messages import describe
from paseo_protocol.codegen.python import RESERVED_TYPE_NAMES
from paseo_protocol.codegen.python.names import attribute_names
from paseo_protocol.schema.history.releases import shipped_releases
from paseo_protocol.schema.loading.loader import load_bundle
from paseo_protocol.schema.model.protocol import Protocol

ROOT = Path(__file__).parents[2]
AWKWARD = ROOT / "tests/codegen/awkward.json"
SAMPLES = sorted(Path(__file__).with_name("samples").glob("*.py"))
BRANCHES_PER_UNION = 12


def narrowing_of_every_union(protocol, package):
    """Returns a program that only checks if a test of the tag leaves exactly that tag's branch."""
    program = [f"import {package} as m"]
    for union in describe(protocol, RESERVED_TYPE_NAMES).declarations.values():
        for branch in union.branches[:BRANCHES_PER_UNION] if isinstance(union, TaggedUnion) else ():
            tag, attribute = branch.tags[0], attribute_names([union.discriminator])[union.discriminator]
            test = f"is {tag}" if isinstance(tag, bool) else f"== {tag!r}"
            program += [
                f"def as_{union.name}_{branch.name}(value: m.{union.name}) -> m.{branch.name} | None:",
                f"    return value if value.{attribute} {test} else None",
            ]
    assert len(program) > 10
    return "\n".join(program)


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    for sample in SAMPLES:
        shutil.copy(sample, folder)
    write_package(compile_schemas(AWKWARD), folder / "awkward")
    (folder / "our_unions.py").write_text(
        narrowing_of_every_union(shipped_releases().reader, "paseo_protocol.messages")
    )
    (folder / "other_unions.py").write_text(
        narrowing_of_every_union(Protocol(load_bundle(AWKWARD)), "awkward")
    )
    return sorted(folder.glob("*.py"))


def run(*arguments, **environment):
    command, environment = [sys.executable, *arguments], os.environ | environment
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)
def test_a_sample_runs(sample):
    runpy.run_path(str(sample), run_name="__main__")


def test_mypy_accepts_the_programs_and_generated_packages(programs, tmp_path):
    write_package(compile_schemas(AWKWARD.with_name("huge_constants.json")), tmp_path / "huge")
    packages = programs[0].with_name("awkward"), tmp_path / "huge"
    run("-m", "mypy", "--strict", "--follow-imports=silent", *programs, *packages)


def test_pyright_accepts_the_programs(programs):
    require_node()
    settings = programs[0].with_name("pyrightconfig.json")
    options = {
        "include": [program.name for program in programs],
        "extraPaths": [str(ROOT)],
        "typeCheckingMode": "strict",
        "reportUnnecessaryTypeIgnoreComment": "error",
    }
    settings.write_text(json.dumps(options))
    # The variable stops the launcher from asking the network for a newer version.
    run("-m", "pyright", "-p", settings, "--pythonpath", sys.executable, PYRIGHT_PYTHON_IGNORE_WARNINGS="1")
