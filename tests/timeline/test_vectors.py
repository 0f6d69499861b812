"""tools/vectors.py, on a sample of the vectors."""

import json
import subprocess
import sys
from pathlib import Path

from support import ROOT

VECTORS = Path(__file__).parent / "vectors"


def run(*files):
    command = [sys.executable, ROOT / "tools/vectors.py", *files]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def cases(name):
    return [json.loads(line) for line in (VECTORS / name).read_bytes().splitlines()]


def test_the_vectors_pass():
    files = sorted(VECTORS.glob("*.jsonl"))
    result = run(*files)
    total = sum(len(cases(file.name)) for file in files)
    assert (result.stdout, result.returncode) == (f"{total} passed, 0 failed\n", 0)


def test_each_wrong_or_malformed_vector_fails_by_its_line(tmp_path):
    sync, projection = cases("sync-hard.jsonl")[0], cases("projection.jsonl")[0]
    lines = [
        (json.dumps(sync | {"expect": sync["expect"] | {"rows": [{"kind": "error"}]}}), "rows is"),
        (json.dumps(projection | {"response": projection["response"] | {"epoch": "?"}}), "epoch is"),
        (json.dumps(projection | {"response": 7}), "not a test vector"),
        (json.dumps(sync | {"steps": [{"live": {}}]}), "not a test vector"),
        ("{", "not a test vector"),
        ("[" * 100_000, "not a test vector"),
    ]
    file = tmp_path / "bad.jsonl"
    file.write_text("\r\n".join([*(line for line, _ in lines), "", json.dumps(sync)]), encoding="utf-8-sig")
    result = run(file)
    *reports, summary = result.stdout.splitlines()
    assert (summary, result.returncode, result.stderr) == ("1 passed, 6 failed", 1, "")
    for number, (report, (_, cause)) in enumerate(zip(reports, lines, strict=True), 1):
        assert report.startswith(f"{file}:{number}: ")
        assert cause in report


def test_a_missing_file_is_named(tmp_path):
    result = run(tmp_path / "none.jsonl")
    assert (result.returncode, result.stderr) == (
        2,
        f"{tmp_path / 'none.jsonl'}: No such file or directory\n",
    )
