"""`paseoctl app`, on the unbuilt page. tests/browser/test_hosting.py runs it on a real build."""

import asyncio
import os
import signal
import socket
from contextlib import asynccontextmanager, nullcontext

import pytest

from paseo_protocol.cli.ctl import serving
from paseo_protocol.hosting.build.bundle import WEB


@pytest.fixture
def served(monkeypatch):
    """Makes the command stop as soon as it serves, and collects the daemons that it would forward to."""
    daemons = []

    @asynccontextmanager
    async def serve_briefly(folder, bound, forwarder, label):
        asyncio.get_running_loop().call_soon(signal.raise_signal, signal.SIGTERM)
        yield

    monkeypatch.setattr(serving, "built_app", lambda report: nullcontext(WEB / "public"))
    monkeypatch.setattr(serving, "serving_app", serve_briefly)
    monkeypatch.setattr(serving, "Forwarder", lambda found, warn: daemons.extend(found))
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    yield daemons
    for number, handler in handlers.items():
        signal.signal(number, handler)


def test_it_prints_its_url_and_forwards_to_the_daemon_of_paseoctl(run, served, paseo_daemon):
    os.environ["PASEO_PASSWORD"] = "secret"
    out, err = run("app --no-open --listen 0")
    assert out.startswith("http://127.0.0.1:")
    assert "secret" not in out + err
    assert [(str(each), each.password) for each in served] == [(paseo_daemon.address, "secret")]


def test_on_a_network_it_lends_no_credentials(run, served, monkeypatch):
    monkeypatch.setattr(serving, "_is_private", lambda bound: False)
    os.environ["PASEO_PASSWORD"] = "secret"
    assert "Everyone who reaches" in run("app --no-open --listen 0").err
    assert [each.password for each in served] == [None]
    assert run.code("app --no-open --listen 0 --header", "X-Token: secret") == "INVALID_USAGE"


def test_build_writes_a_folder_and_refuses_a_full_one(run, served, tmp_path):
    assert run("app --build", str(tmp_path / "site")).out == f"{tmp_path / 'site'}\n"
    assert (tmp_path / "site" / "manifest.json").is_file()
    assert "name a new or empty folder" in run("app --build", str(tmp_path), status=1).err
    assert "not a folder" in run("app --build", str(tmp_path / "site" / "icon.svg"), status=1).err


@pytest.mark.parametrize(
    "flags",
    ["--listen nowhere", "--listen 127.0.0.1:70000", "--demo --build site", "--demo --host 127.0.0.1:1"],
)
def test_flags_that_make_no_sense_are_refused(run, flags):
    assert run.code(f"app --no-open {flags}") == "INVALID_USAGE"


def test_a_port_that_is_taken_is_named_before_anything_is_built(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        error = run(f"app --no-open --listen {taken.getsockname()[1]}", status=1).err
    assert error.endswith("Address already in use\n")


def test_without_node_it_says_what_to_install(ctl, tmp_path):
    assert "install Node.js" in ctl.error("app", "--demo", "--no-open", "--listen", "0", PATH=str(tmp_path))
