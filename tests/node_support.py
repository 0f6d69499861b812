"""Lets a test use Node. Such a test runs only on request, so that the rest need only Python.

    npm install --no-package-lock --prefix tests/zod/project
    npm install --no-package-lock --prefix tools/typescript
    PASEO_NODE_TESTS=1 tools/run pytest

Once it is asked for, it fails if Node or its packages are missing.
"""

import json
import os
import shutil
import subprocess

import pytest
from support import ROOT, write_json

TYPESCRIPT_TOOLS = ROOT / "tools/typescript"
ZOD_PROJECT = ROOT / "tests/zod/project"


def require_node():
    if os.environ.get("PASEO_NODE_TESTS") != "1":
        pytest.skip("needs Node; tests/node_support.py says how to run it")
    assert shutil.which("node"), "PASEO_NODE_TESTS=1 needs `node` on PATH"


def node_modules(project=TYPESCRIPT_TOOLS):
    """Returns the folder of an npm project's installed packages."""
    require_node()
    assert (project / "node_modules").is_dir(), f"run `npm install --no-package-lock` in {project}"
    return project / "node_modules"


def tsc(module, program, folder):
    """Returns the errors of `tsc --strict` for a program that has the module under the name `wire`."""
    command = [node_modules() / ".bin/tsc", "--strict", "--noEmit", "program.ts"]
    (folder / "wire.ts").write_text(module, "utf-8")
    (folder / "program.ts").write_text(f'import * as wire from "./wire.js";\n{program}')
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    return done.stdout + done.stderr


def ajv(schema, values, folder):
    """Returns the verdict of Ajv, with its default options, on each value."""
    script = node_modules().parent / "validate.js"
    files = [write_json(folder / "ajv-schema.json", schema), write_json(folder / "ajv-values.json", values)]
    return json.loads(subprocess.check_output(["node", script, *files]))
