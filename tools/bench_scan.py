"""Time the tag scan on a tree of TypeScript: tools/run python tools/bench_scan.py FOLDER

It must cost at most twice what bare tree-sitter needs to read the tree and parse the files with tags, and
ten copies of the tree at most 12 times as much as one. Times are CPU time, the best of several rounds.
"""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import date
from pathlib import Path

import tree_sitter_typescript
from tree_sitter import Language, Parser

from paseo_protocol.cli.sources import read_sources
from paseo_protocol.shims.backlog import Outlook, backlog
from paseo_protocol.shims.rules import check_tags

ROUNDS = 5


def bare(root: Path) -> int:
    parsers = {
        ".ts": Parser(Language(tree_sitter_typescript.language_typescript())),
        ".tsx": Parser(Language(tree_sitter_typescript.language_tsx())),
    }
    parsed = 0
    for folder, _, names in os.walk(root):
        for file in (Path(folder, name) for name in names if name.endswith(tuple(parsers))):
            if b"COMPAT(" in (data := file.read_bytes()):
                parsers[file.suffix].parse(data)
                parsed += 1
    return parsed


def scan(root: Path) -> int:
    reading = read_sources([root], None)
    check_tags(reading)
    return len(backlog(reading.tags, Outlook(today=date.today())))


def cpu_seconds(job: Callable[[Path], int], root: Path) -> float:
    start = time.process_time()
    job(root)
    return time.process_time() - start


def main(tree: Path) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        tenfold, single = Path(scratch), Path(scratch, "0")
        shutil.copytree(tree, single, symlinks=True, ignore=shutil.ignore_patterns(".git", "node_modules"))
        for copy in range(1, 10):
            shutil.copytree(single, tenfold / str(copy), symlinks=True, copy_function=os.link)
        print(f"{scan(single)} tags in {bare(single)} files; {scan(tenfold)} in ten copies")
        jobs = [(bare, single), (scan, single), (scan, tenfold)]
        rounds = [[cpu_seconds(*job) for job in jobs] for _ in range(ROUNDS)]
    baseline, one, ten = (min(times[job] for times in rounds) for job in range(len(jobs)))
    print(f"scan {one:.2f} s, bare tree-sitter {baseline:.2f} s: {one / baseline:.2f} times (at most 2)")
    print(f"ten copies {ten:.2f} s: {ten / one:.1f} times (at most 12)")
    return one <= 2 * baseline and ten <= 12 * one


if __name__ == "__main__":
    if len(sys.argv) != 2 or not Path(sys.argv[1]).is_dir():
        sys.exit(__doc__)
    sys.exit(0 if main(Path(sys.argv[1])) else 1)
