"""The stand-in and the recorder among peers that are silent, slow or gone, and on a disk that is full."""

import asyncio
import json
import resource
import signal
import socket
import time
from contextlib import ExitStack, suppress
from unittest.mock import Mock

import pytest
from commands import RunningCommand
from support import compat, serving
from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from paseo_protocol.client import Address
from paseo_protocol.standin import StandIn
from paseo_protocol.traffic import proxy

HELLO = json.dumps(
    {"type": "hello", "clientId": "c", "clientType": "cli", "protocolVersion": 1, "appVersion": "0.2.5"}
)
UPGRADE = (
    b"GET /ws HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n"
)
STRAY = [
    b"",
    b"\x16\x03\x01\x02\x00\xff\r\n\r\n",
    b"GET /ws HTTP/1.1\r\nHost: localhost\r\n\r\n",
    b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2\r\n\r\n{}",
    UPGRADE,
    UPGRADE + b"\r\n",
    UPGRADE + b"Sec-WebSocket-Protocol: paseo.bearer.hunter 2\r\n\r\n",
    UPGRADE + b"Origin: \xff\r\n\r\n",
]


def tcp(address):
    host, _, port = address.rpartition(":")
    return socket.create_connection((host, int(port)), timeout=10)


@pytest.mark.parametrize("command", ["daemon", "record"])
def test_stray_connections_print_no_trace_and_do_not_hold_up_the_end(command, paseo_daemon, tmp_path):
    arguments = [tmp_path / "r.jsonl", "--host", paseo_daemon.address] if command == "record" else []
    with serving(command, *arguments) as (process, address), tcp(address):
        for request in STRAY:
            with tcp(address) as stray:
                stray.sendall(request)
        with connect(f"ws://{address}/ws", proxy=None) as app:
            app.send(HELLO)
            app.recv(10)
            process.send_signal(signal.SIGTERM)
            process.wait(8)
            errors = process.stderr.read()
            with pytest.raises(ConnectionClosed) as closed:
                app.recv(10)
    assert (process.returncode, closed.value.rcvd.code) == (0, 1001 if command == "record" else 1005)
    assert ("Traceback" in errors, "hunter" in errors) == (False, False), errors


def test_an_app_that_has_stopped_reading_does_not_hold_up_the_end():
    async def main():
        with ExitStack() as stack:
            async with asyncio.timeout(8), StandIn() as daemon:
                stack.enter_context(app := tcp(daemon.address))
                app.sendall(UPGRADE + b"\r\n")
                await asyncio.to_thread(app.recv, 1)
                app.sendall(bytes([0x81, 0x80 + len(HELLO), 0, 0, 0, 0]) + HELLO.encode())
                while not daemon.sockets:
                    await asyncio.sleep(0.01)
                daemon.sockets[0].send_raw(bytes(2**25))
        return daemon.sockets, len(asyncio.all_tasks())

    assert asyncio.run(main()) == ([], 1)


def test_a_file_that_took_the_sockets_name_is_left_alone(tmp_path):
    with StandIn(listen=(path := tmp_path / "s")):
        path.unlink()
        path.write_text("kept")
    assert path.read_text() == "kept"


@pytest.mark.paseo_daemon(history=False)
def test_without_history_nothing_piles_up(paseo_daemon, join):
    assert join().run(paseo_daemon.add_agent())["status"] == "idle"
    assert (paseo_daemon.received, paseo_daemon.pushes) == ([], [])


def test_a_large_file_reaches_a_slow_reader_whole(tmp_path):
    (tmp_path / "index.html").touch()
    (tmp_path / "big").write_bytes(content := b"x" * 2**24)
    with StandIn(web_ui=tmp_path) as daemon, tcp(daemon.address) as reader:
        reader.sendall(b"GET /big HTTP/1.1\r\nHost: localhost\r\n\r\n")
        time.sleep(1.2)
        assert len(reader.makefile("rb").read().partition(b"\r\n\r\n")[2]) == len(content)


def test_the_proxy_drops_the_daemon_of_an_app_that_hung_up_during_the_upgrade():
    async def main():
        reached, ended = asyncio.Event(), asyncio.Event()

        async def answer_slowly(*_):
            reached.set()
            await asyncio.sleep(0.1)

        async def until_closed(connection):
            await connection.wait_closed()
            ended.set()

        async with serve(until_closed, "127.0.0.1", 0, process_request=answer_slowly) as slow:
            relay = proxy.Proxy(Address(*slow.sockets[0].getsockname()), tap := Mock(), print)
            async with relay.serving("127.0.0.1", 0) as address:
                with tcp(str(address)) as app:
                    app.sendall(UPGRADE + b"Authorization: bearer hunter2\r\n\r\n")
                    await asyncio.wait_for(reached.wait(), 5)
                await asyncio.wait_for(ended.wait(), 5)
        tap.credential.assert_called_once_with("hunter2")

    asyncio.run(main())


def test_the_proxy_says_that_a_daemon_is_silent(monkeypatch):
    monkeypatch.setattr(proxy, "_CONNECT_TIMEOUT", 0.1)

    async def main(daemon):
        async with proxy.Proxy(daemon, Mock(), warnings.append).serving("127.0.0.1", 0) as address:
            with pytest.raises(InvalidStatus, match="502"):
                await asyncio.to_thread(lambda: connect(address.url, proxy=None).__enter__())

    warnings = []
    with socket.create_server(("127.0.0.1", 0)) as silent:
        asyncio.run(main(Address(*silent.getsockname())))
    assert warnings[0].endswith(": it did not answer in time")


def test_large_frames_pass_from_a_unix_socket_and_a_close_reason_is_masked(tmp_path):
    file, large = tmp_path / "r.jsonl", b"\x01\x00" + b"y" * 2**22
    with (
        StandIn(listen=tmp_path / "s") as daemon,
        serving("record", file, "--host", daemon.address, "--mask") as (process, address),
    ):
        with connect(f"ws://{address}/ws", proxy=None, max_size=None) as app:
            app.send(HELLO)
            app.recv(10)
            daemon.sockets[0].send_raw(large)
            assert app.recv(10) == large
            app.close(4000, "/home/ada")
        process.send_signal(signal.SIGINT)
        assert process.wait(10) == 0
    assert json.loads(file.read_text().splitlines()[-1])["event"] == "close 4000 xxxxxxxxx"


@pytest.mark.parametrize("room", [100, 620])
def test_a_full_disk_ends_the_recording_with_one_line(paseo_daemon, tmp_path, room):
    file = tmp_path / "r.jsonl"
    arguments = ["record", file, "--host", paseo_daemon.address, "--listen", "0"]
    with RunningCommand(
        "paseo-compat", *arguments, text=True, limits={resource.RLIMIT_FSIZE: room}
    ) as process:
        if address := process.stdout.readline().strip():
            with suppress(ConnectionClosed), connect(f"ws://{address}/ws", proxy=None) as app:
                app.send(HELLO)
        process.wait(20)
        errors = process.stderr.read()
    assert (process.returncode, "cannot write" in errors, "Traceback" in errors) == (2, True, False), errors
    assert compat("replay", file).returncode == 0 if address else not file.exists()
