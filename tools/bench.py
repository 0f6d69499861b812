"""Run every benchmark.

tools/run python tools/bench.py [--schemas OLD NEW] [--zod REPOSITORY] [--tree FOLDER] [--python PYTHON]

Without options, the gate compares two of our own releases and the scan reads Zod's sources with tags added.
bench_check.py describes REPOSITORY.
The peers are installed as needed: Zod with npm, and jsoncompat for PYTHON, which must be 3.12 or newer.
"""

from __future__ import annotations

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from bench_wire import ZOD_PROJECT

TOOLS = Path(__file__).parent
TAG = "// COMPAT(example): added in v0.2.0, remove after 2027-01-01 once daemon floor >= v0.2.0.\n"


def exported(release: str, folder: Path) -> Path:
    file = folder / f"{release}.json"
    file.write_bytes(subprocess.check_output(["paseo-compat", "export", "--release", release]))
    return file


def tagged_tree(folder: Path) -> Path:
    tree = Path(shutil.copytree(ZOD_PROJECT / "node_modules/zod/src", folder / "tree"))
    for file in sorted(tree.rglob("*.ts"))[::5]:
        file.write_bytes(TAG.encode() + file.read_bytes())
    return tree


def with_jsoncompat(python: str, folder: Path) -> Path:
    subprocess.run([python, "-m", "venv", folder / "peer"], check=True)
    peer = folder / "peer/bin/python"
    subprocess.run([peer, "-m", "pip", "install", "-qq", "jsoncompat==0.5.*"], check=True)
    return peer


def main(schemas: list[Path] | None, tree: Path | None, python: str, zod: Path | None) -> int:
    subprocess.run(
        ["npm", "install", "--silent", "--no-package-lock", "--ignore-scripts"], cwd=ZOD_PROJECT, check=True
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        sides = schemas or [exported(release, folder) for release in ("0.3.1", "0.4.0")]
        arguments = {
            "wire": [],
            "gate": [*sides, "--peer", with_jsoncompat(python, folder)],
            "check": ["--zod", zod] if zod else [],
            "scan": [tree or tagged_tree(folder)],
            "timeline": [],
            "client": [],
            "app": [],
        }
        statuses = []
        for name, more in arguments.items():
            print(f"== {name}", flush=True)
            statuses.append(subprocess.call([sys.executable, TOOLS / f"bench_{name}.py", *more]))
    return max(statuses)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--schemas", nargs=2, type=Path)
    parser.add_argument("--zod", type=Path)
    parser.add_argument("--tree", type=Path)
    parser.add_argument("--python", default="python3.12")
    try:
        sys.exit(main(**vars(parser.parse_args())))
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"could not prepare a peer: {error}")
