"""A command whose output cannot be written gives no verdict, and a summary goes wherever it is sent."""

import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest
from effort import examples
from node_support import ZOD_PROJECT, node_modules
from support import INTEGER, STRING, compat, git, obj, write_json

needs_dev_full = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")

GENERATOR = "python -m paseo_protocol.codegen"
COMMANDS = [
    "paseo-compat --help",
    "paseo-compat check",
    "paseo-compat diff old.json s.json --format sarif",
    "paseo-compat changelog old.json s.json",
    "paseo-compat scan",
    "paseo-compat validate {}",
    "paseo-compat export",
    "paseo-compat daemon --listen 127.0.0.1:0",
    "paseoctl --version",
    "paseoctl ls --json --host $HOST",
    f"{GENERATOR} --help",
    f"{GENERATOR} --output models",
]
# All of them write through one stream, which notices a full disk where it notices a closed pipe.
ONE_OF_EACH_KIND = [
    "paseo-compat --help",
    "paseo-compat check",
    "paseoctl ls --json --host $HOST",
    f"{GENERATOR} --help",
]


@pytest.fixture(autouse=True)
def project(tmp_path):
    write_json(tmp_path / "old.json", obj(id=INTEGER))
    write_json(tmp_path / "s.json", obj(id=STRING))
    (tmp_path / "paseo-compat.toml").write_text('schemas = "s.json"\n')
    git(tmp_path, "init")
    git(tmp_path, "add", ".")
    git(tmp_path, "commit", "-m", "Start")


@pytest.fixture
def shell(tmp_path):
    def run(line, stdout=subprocess.PIPE, size_limit=resource.RLIM_INFINITY, **variables):
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        return subprocess.run(
            ["bash", "-c", line],
            cwd=tmp_path,
            env={"PATH": path, "HOME": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1", **variables},
            stdout=stdout,
            stderr=subprocess.PIPE,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size_limit, size_limit)),
            text=True,
            timeout=60,
        )

    return run


def only_line(done):
    assert done.returncode == 2, done.stderr
    [line] = done.stderr.splitlines()
    return line


@needs_dev_full
@pytest.mark.parametrize("command", examples(quick=ONE_OF_EACH_KIND, thorough=COMMANDS))
def test_a_full_output(shell, paseo_daemon, command):
    done = shell(f"{command} >/dev/full", HOST=str(paseo_daemon.address))
    assert only_line(done).endswith("cannot write to standard output: No space left on device")


@pytest.mark.parametrize("command", COMMANDS)
def test_a_closed_pipe(shell, paseo_daemon, command):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        done = shell(command, pipe, HOST=str(paseo_daemon.address))
    assert (done.returncode, done.stderr) == (141, "")


@pytest.mark.parametrize("command", ["paseo-compat scan", "paseoctl --version", f"{GENERATOR} --help"])
def test_a_closed_output(shell, command):
    assert only_line(shell(f"{command} >&-")).endswith("standard output is closed")


def test_a_closed_input(shell):
    assert "standard input is closed" in only_line(shell("paseo-compat validate <&-"))


@pytest.mark.parametrize("redirection", ["2>&-", pytest.param("2>/dev/full", marks=needs_dev_full)])
def test_an_error_that_cannot_be_told_keeps_its_status(shell, redirection):
    done = shell(f"paseo-compat diff s.json missing.json {redirection}")
    assert (done.returncode, done.stdout) == (2, "")


def test_unbuffered_output_that_fits_only_in_part(shell, paseo_daemon):
    paseo_daemon.add_agent()
    line = f"paseoctl ls -g --json --host {paseo_daemon.address} >out"
    assert "standard output" in only_line(shell(line, size_limit=20, PYTHONUNBUFFERED="1"))


@pytest.fixture
def import_zod():
    """A command line that has Node write to the temporary folder."""
    project = node_modules(ZOD_PROJECT).parent
    roots = "--app InboundSchema --daemon OutboundSchema"
    return f"cd {project} && paseo-compat import-zod packages/wire/src/messages.ts {roots}"


@pytest.mark.parametrize("size_limit", [0, 50, 1500])
def test_a_temporary_folder_with_no_room(shell, import_zod, size_limit):
    only_line(shell(import_zod, size_limit=size_limit))


def test_a_temporary_folder_that_fills_while_node_writes(shell, import_zod):
    mount = "mkdir -p small && mount -t tmpfs -o size=8k none small"
    if shell(f"unshare -Urm sh -c '{mount}'").returncode:
        pytest.skip("needs to mount a small file system")
    done = shell(f"unshare -Urm sh -c '{mount} && export TMPDIR=$PWD/small && {import_zod}'")
    assert "no space left" in only_line(done).lower()


HEADING = "## paseo-compat passed"


@pytest.mark.parametrize(
    "line",
    [
        "paseo-compat check --summary /dev/stdout",
        "paseo-compat check --summary /dev/stdout >out && cat out",
        "paseo-compat check --summary >(cat)",
        "mkfifo pipe; cat pipe & paseo-compat check --summary pipe && wait && test -p pipe",
    ],
)
def test_a_summary_is_written_to_a_stream(shell, line):
    done = shell(line)
    assert (done.returncode, done.stdout.count(HEADING), done.stdout.count("Passed: ")) == (0, 1, 1)


@pytest.mark.parametrize("target", ["./job.md", "/dev/fd/3 3>>job.md", "/dev/stderr 2>>job.md"])
def test_earlier_text_is_kept(shell, tmp_path, target):
    summary = tmp_path / "job.md"
    summary.write_text("Earlier.\n")
    variables = {"GITHUB_STEP_SUMMARY": str(summary)} if target == "./job.md" else {}
    assert shell(f"paseo-compat check --summary {target}", **variables).returncode == 0
    assert summary.read_text().startswith("Earlier.\n")
    assert f"\n{HEADING}" in summary.read_text()


def test_each_ordinary_file_is_replaced(tmp_path):
    (tmp_path / "a.md").write_text("Earlier.\n")
    compat("check", "--summary", "a.md", "--summary", "b.md", "--summary", "./a.md", cwd=tmp_path)
    text = (tmp_path / "a.md").read_text()
    assert (text.startswith(HEADING), text.count(HEADING)) == (True, 1)
    assert (tmp_path / "b.md").read_text() == text


def test_a_jobs_summary_never_passes_one_mebibyte(tmp_path, monkeypatch):
    earlier = "x" * (2**20 - 10)
    (tmp_path / "job.md").write_text(earlier)
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "job.md"))
    done = compat("check", "--summary", "job.md", cwd=tmp_path)
    assert (done.returncode, "1 MiB" in done.stderr) == (0, True)
    assert (tmp_path / "job.md").read_text() == earlier
