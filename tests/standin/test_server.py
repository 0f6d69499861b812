"""Admission, faults, and the ways to run a stand-in."""

import asyncio
import json
import logging
import signal
import socket
import subprocess
import sys
from http.client import HTTPConnection

import pytest
from commands import run_command
from websockets.asyncio.client import unix_connect
from websockets.sync.client import connect

from paseo_protocol import messages as m
from paseo_protocol.standin import RequestError, StandIn
from paseo_protocol.wire import (
    TerminalInputFrame,
    TerminalOutputFrame,
    decode_binary_frame,
    encode_binary_frame,
)

HELLO = json.dumps({"type": "hello", "clientId": "c", "clientType": "cli", "protocolVersion": 1})
UPGRADE = {
    "Upgrade": "websocket",
    "Connection": "Upgrade",
    "Sec-WebSocket-Key": "A" * 22 + "==",
    "Sec-WebSocket-Version": "13",
}
DAEMON = [sys.executable, "-c", "from paseo_protocol.cli.compat.main import main; main()", "daemon"]


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("/ws", UPGRADE, 101),
        ("/ws", {**UPGRADE, "Host": "a.localhost:1", "Origin": "http://a.localhost:1"}, 101),
        ("/ws", {**UPGRADE, "Host": "[::1]:1"}, 101),
        ("/ws", {**UPGRADE, "Host": "example.test"}, 403),
        ("/ws", {**UPGRADE, "Origin": "http://example.test"}, 403),
        ("/other", UPGRADE, 400),
        ("/", {}, 404),
    ],
)
def test_http(paseo_daemon, path, headers, status):
    connection = HTTPConnection(paseo_daemon.address)
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as response:
        assert response.status == status
    connection.close()


@pytest.mark.paseo_daemon("0.10.0", password="a b/c=")
def test_a_password_in_the_hello(paseo_daemon, dial, caplog):
    caplog.set_level(logging.DEBUG)
    right = {"kind": "password", "password": "a b/c="}
    assert dial().hello(auth=right, protocolVersion=2).receive()["type"] == "status"
    assert dial(additional_headers={"Authorization": "Bearer a b/c="}).hello().receive()["type"] == "status"
    assert dial().hello().closed() == 4401
    for app, reason, code in [
        (dial().hello("hello_rejection"), "password_required", 4401),
        (dial().hello(auth={**right, "password": "é"}), "incorrect_password", 4401),
        (dial().hello(auth=right, protocolVersion=0), "incompatible_protocol", 4003),
    ]:
        assert (app.receive()["reason"], app.closed()) == (reason, code)
    logged = [record.getMessage() for record in caplog.records if record.name.startswith("paseo")]
    assert "b/c" not in repr([paseo_daemon.received, logged])


@pytest.mark.paseo_daemon("0.9.2", password="secret")
def test_an_older_daemon_ignores_a_password_in_the_hello(dial):
    assert dial().closed() == 4401
    assert dial(subprotocols=["paseo.bearer.secret"]).hello().receive()["type"] == "status"


def test_from_0_10_a_ping_may_not_come_first(dial):
    app = dial()
    app.connection.send('{"type":"ping"}')
    assert app.closed() == 4002


@pytest.mark.paseo_daemon(lease=0.1)
def test_only_a_socket_that_pinged_is_on_a_lease(join):
    quiet, pinging = join(), join()
    pinging.drain()
    assert pinging.closed() == 1006
    assert "serverSentAt" in quiet.ask("ping")


def test_faults(paseo_daemon, join):
    app, agent = join(), paseo_daemon.add_agent()
    paseo_daemon.drop(m.AgentStream, times=2)
    paseo_daemon.repeat(m.AgentStream)
    paseo_daemon.delay(0.3, lambda message: isinstance(message, m.AgentStream) and message.payload.seq == 4)
    paseo_daemon.runner.call(lambda: [agent.emit(m.ReasoningItem(text="x")) for _ in range(5)])
    assert [app.receive()["payload"]["seq"] for _ in range(4)] == [3, 3, 5, 4]
    paseo_daemon.disconnect()
    assert app.closed() == 1006


def test_handlers_that_fail(paseo_daemon, join):
    async def refuse(request, socket):
        raise RequestError("No", "access_denied")

    app = join()
    paseo_daemon.handle(m.Ping, refuse)
    assert app.ask("ping")["code"] == "access_denied"
    paseo_daemon.handle(m.Ping, lambda request, socket: 1 / 0)
    assert app.ask("ping")["code"] == "handler_error"
    assert len(app.drain("activity_log")) == 1


def test_binary_frames(paseo_daemon, join):
    paseo_daemon.on_binary(
        lambda frame, socket: socket.send_binary(TerminalOutputFrame(frame.slot, frame.data))
    )
    app = join()
    app.connection.send(encode_binary_frame(TerminalInputFrame(3, b"ls")))
    assert decode_binary_frame(app.connection.recv(5)) == TerminalOutputFrame(3, b"ls")


def test_on_the_callers_loop_and_a_unix_socket_it_leaves_nothing_behind(tmp_path):
    async def main():
        async with StandIn(listen=tmp_path / "s") as daemon:
            app = await unix_connect(daemon.address.removeprefix("unix://"), daemon.url)
            await app.send(HELLO)
            await app.recv()
            daemon.add_agent().prompt("sleep 60")
            await app.recv()
        await app.wait_closed()
        return app.close_code, len(asyncio.all_tasks())

    assert asyncio.run(main()) == (1005, 1)
    assert list(tmp_path.iterdir()) == []


def test_a_unix_socket_that_is_in_use_is_left_alone(tmp_path):
    with StandIn(listen=tmp_path / "s"):
        with pytest.raises(OSError, match="in use"), StandIn(listen=tmp_path / "s"):
            pass
        assert (tmp_path / "s").is_socket()


def test_the_command():
    command = [*DAEMON, "--release", "0.1.102", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            with connect(f"ws://{process.stdout.readline().strip()}/ws", proxy=None) as app:
                app.send(HELLO)
                assert json.loads(app.recv(5))["message"]["payload"]["version"] == "0.1.102"
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--release", "0.7.3"], "0.7.2 and 0.8.0"),
        (["--listen", "nowhere"], "HOST:PORT"),
        ([], "cannot listen"),
    ],
)
def test_the_command_cannot_run(arguments, message):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        listen = ["--listen", taken.getsockname()[1]]
        done = run_command("paseo-compat", "daemon", *listen, *arguments, timeout=60)
    assert (done.returncode, message in done.stderr, "Traceback" in done.stderr) == (2, True, False)


def test_an_installed_plugin_is_light_and_runs_a_test_over_releases(tmp_path):
    (tmp_path / "test_mine.py").write_text(
        "import sys\n"
        "HEAVY = {'pydantic', 'websockets', 'paseo_protocol.testing.strategies'}\n"
        "def test_light(): assert HEAVY.isdisjoint(sys.modules)\n"
        "def test_each(paseo_daemon, paseo_release): assert paseo_daemon.release == paseo_release\n"
    )
    command = [sys.executable, "-m", "pytest", "-q", "--assert=plain"]  # Rewriting the package is slow.
    for arguments, outcome in (
        ([], "2 passed"),
        (["-k", "each", "--paseo-release", "0.9.0..0.9.2"], "3 passed"),
    ):
        assert (
            outcome
            in subprocess.run([*command, *arguments], cwd=tmp_path, capture_output=True, text=True).stdout
        )
