import asyncio
import logging
import socket
import ssl
import subprocess
import sys
from itertools import islice

import pytest
from client_support import BROADCASTING, ERAS, OWNED, QUICKLY, connected, raw, round_trip, sent, until
from websockets.asyncio.server import serve

from paseo_protocol import messages as m
from paseo_protocol.client import (
    Address,
    Backoff,
    Client,
    ConnectFailed,
    Disconnected,
    IncompatibleProtocol,
    PasswordRejected,
    Unsupported,
)
from paseo_protocol.client.core.capabilities import DEFAULT_CAPABILITIES
from paseo_protocol.client.websocket import open_websocket
from paseo_protocol.standin import StandIn

AWKWARD = "a b/c="


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("box:1", Address("box", 1)),
        (" 7000\n", Address("localhost", 7000)),
        ("box", Address("box", 6767)),
        ("[::1]:1", Address("::1", 1)),
        ("TCP://Box:1?ssl=true&password=a%20b", Address("box", 1, tls=True, password="a b")),
        ("wss://box/paseo/ws", Address("box", 443, tls=True, path="/paseo/ws")),
        ("http://box:1/", Address("box", 1)),
        ("unix:///run/p.sock", Address(unix_socket="/run/p.sock")),
        ("/run/p.sock", Address(unix_socket="/run/p.sock")),
    ],
)
def test_host_forms(text, address):
    assert Address.parse(text) == address


@pytest.mark.parametrize(
    "text", ["", "a:b", "a:99999", "a b:1", "ftp://a", "unix://", "pipe://a", "::", "[", "a..b"]
)
def test_a_bad_address_is_refused_and_never_quoted(text):
    with pytest.raises(ValueError, match="host:port") as error:
        Address.parse(text + "?password=hunter2" * (text != "unix://"))
    assert "hunter2" not in str(error.value)


async def test_the_hello_has_every_default_a_unique_id_and_the_callers_overrides():
    host = {"supportedCommands": ["click"], "hostKind": "test"}
    async with (
        connected() as (daemon, _),
        Client(daemon.address, capabilities={"browser_host": host, "all_providers": False}),
    ):
        plain, special = (hello.model_dump() for hello in sent(daemon, m.Hello))
    assert plain["capabilities"] == dict.fromkeys(DEFAULT_CAPABILITIES, True)
    assert special["capabilities"].keys() ^ plain["capabilities"].keys() == {"browser_host", "all_providers"}
    assert plain["clientId"] != special["clientId"]


@pytest.mark.parametrize("release", ERAS)
async def test_the_default_hello_sees_every_provider_and_asks_for_nothing(release):
    async with connected(release) as (daemon, client):
        daemon.add_agent("pi")
        assert [agent.provider for agent in await client.agents.list()] == ["pi"]
        assert [type(message) for message in daemon.received] == [m.Hello, m.FetchAgentsRequest]


@pytest.mark.parametrize(
    ("release", "real", "given", "said"),
    [
        (BROADCASTING, "hunter2", "hunter2", None),
        (OWNED, AWKWARD, AWKWARD, None),
        (BROADCASTING, AWKWARD, AWKWARD, "older than 0.10.0"),
        (BROADCASTING, "hunter2", "hunter3", "refused the password"),
        (OWNED, "hunter2", AWKWARD, "refused the password"),
        (OWNED, "hunter2", None, "needs a password"),
    ],
)
async def test_passwords(release, real, given, said, caplog):
    caplog.set_level(logging.DEBUG)
    shown = ""
    async with StandIn(release, password=real) as daemon:
        try:
            async with Client(daemon.address, password=given) as client:
                shown = repr([client.address, client.daemon, daemon.received])
            assert said is None
        except PasswordRejected as error:
            shown = str(error)
    assert (said or "") in shown
    assert (given or real) not in shown + caplog.text


@pytest.mark.parametrize(("code", "error"), [(4401, PasswordRejected), (4003, IncompatibleProtocol)])
async def test_a_refusal_after_a_reconnect_is_final(code, error):
    attempts = []

    async def admit_once(socket):
        attempts.append(await socket.recv())
        if len(attempts) == 1:
            await socket.send(raw("status", status="server_info", serverId="s"))
        await socket.close(code if len(attempts) > 1 else 1001)

    async with serve(admit_once, "127.0.0.1", 0) as server:
        async with Client(f"127.0.0.1:{server.sockets[0].getsockname()[1]}", reconnect=QUICKLY) as client:
            with pytest.raises(error):
                await round_trip(client)
            await asyncio.sleep(0.05)
    assert len(attempts) == 2


async def test_no_daemon_and_a_silent_one_fail_at_once_and_in_time():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        with pytest.raises(ConnectFailed, match="Connection refused"):
            await Client(address).__aenter__()
        listener.listen()
        with pytest.raises(ConnectFailed, match="in time"):
            await Client(address, connect_timeout=0.05).__aenter__()


async def test_a_unix_socket_and_tls_with_the_callers_context(tmp_path):
    async with StandIn(OWNED, listen=tmp_path / "s") as daemon, Client(daemon.address) as client:
        assert client.daemon.version == OWNED
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=t"
    options = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*make.split(), *options], check=True, capture_output=True)
    serving = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    serving.load_cert_chain(certificate, key)
    async with StandIn(ssl=serving) as daemon:
        async with Client(daemon.url, ssl=ssl.create_default_context(cafile=certificate)) as client:
            assert client.is_connected
        with pytest.raises(ConnectFailed, match="certificate"):
            await Client(daemon.url).__aenter__()


async def test_version_features_and_mode_come_from_each_server_info_and_handles_survive():
    async with StandIn("0.8.0") as old, StandIn("0.9.1") as new:
        daemons = iter([old, new])

        def transport(_, subprotocols):
            return open_websocket(Address.parse(next(daemons).address), subprotocols)

        async with Client(transport=transport, reconnect=QUICKLY) as client:
            async with client.subscribe(m.FetchAgentsRequest()) as agents:
                assert (client.daemon.version, client.daemon.owns_subscriptions) == ("0.8.0", False)
                old.disconnect()
                acknowledgements = [await anext(agents), await anext(agents)]
                assert (client.daemon.version, client.daemon.owns_subscriptions) == ("0.9.1", True)
                assert client.daemon.supports("creationLifecycle")
                assert agents.id == acknowledgements[1].payload.subscription_id
                added = new.add_agent()
                assert (await anext(agents)).payload.agent.id == added.id


@pytest.mark.parametrize("features", [{"daemonSelfUpdate": False}, {}, {"daemonSelfUpdate": "true"}, None])
async def test_only_true_counts_as_a_feature(features):
    async def greet(socket):
        await socket.recv()
        await socket.send(raw("status", status="server_info", serverId="s", features=features))
        await socket.wait_closed()

    async with serve(greet, "127.0.0.1", 0) as server:
        async with Client(f"127.0.0.1:{server.sockets[0].getsockname()[1]}") as client:
            with pytest.raises(Unsupported, match="daemonSelfUpdate"):
                await client.request(m.DaemonUpdateRequest())


async def test_pings_keep_the_lease_and_silence_is_a_lost_connection():
    async with StandIn(lease=0.3) as daemon, Client(daemon.address, ping_interval=0.05, reconnect=QUICKLY):
        await asyncio.sleep(0.5)
        assert len(sent(daemon, m.Hello)) == 1
        daemon.drop(m.EnvelopePong, times=None)
        await until(lambda: len(sent(daemon, m.Hello)) == 2)


def test_delays_double_up_to_a_limit_with_jitter():
    delays = list(islice(Backoff(1, 8).delays(), 6))
    assert all(top / 2 <= delay <= top for delay, top in zip(delays, [1, 2, 4, 8, 8, 8], strict=True))
    assert len(set(delays[3:])) == 3


async def test_without_reconnecting_a_lost_connection_ends_every_stream():
    async with StandIn() as daemon, Client(daemon.address, reconnect=None) as client:
        async with client.timeline(daemon.add_agent().id) as timeline, client.observe() as traffic:
            daemon.disconnect()
            for stream in (timeline, traffic):
                with pytest.raises(Disconnected):
                    await anext(stream)


STRICT_HOST = """
import asyncio, sys
from paseo_protocol import messages as m
from paseo_protocol.client import Client, PaseoError, preload

preload()
blocking = []

async def main():
    forbidden = ("open", "import", "os.listdir")
    sys.addaudithook(lambda event, details: event in forbidden and blocking.append(details[0]))
    async with Client(sys.argv[1].replace("127.0.0.1", "localhost")) as client:
        agent = await client.agents.create("claude", "/work")
        [text async for text in client.agents.ask(agent.id, "caf\\xe9")]
        await client.providers()
        try:
            await client.request(m.ListTerminalsRequest())
        except PaseoError:
            pass
    print(blocking)

asyncio.run(main())
"""


def test_after_preload_nothing_is_imported_or_read_on_the_loop():
    with StandIn() as daemon:
        assert (
            subprocess.check_output([sys.executable, "-c", STRICT_HOST, daemon.address], text=True) == "[]\n"
        )
