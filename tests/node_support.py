"""Runs the npm packages of tools/typescript. Without them, a test that needs one is skipped."""

import json
import shutil
import subprocess

import pytest
from support import ROOT, write_json

PACKAGES = ROOT / "tools/typescript"


def node_modules():
    if shutil.which("node") is None:
        pytest.skip("Node.js is not installed")
    if not (PACKAGES / "node_modules").is_dir():
        pytest.skip("the packages of tools/typescript are not installed; .ci/run installs them")
    return PACKAGES / "node_modules"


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
