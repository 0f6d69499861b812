"""The recording proxy in front of a relay, and in front of a proxy that wants a header."""

import asyncio
import signal
from unittest.mock import Mock

import pytest
from support import compat, serving
from websockets.asyncio.client import connect
from websockets.asyncio.server import serve
from websockets.exceptions import InvalidStatus

from paseo_protocol import messages as m
from paseo_protocol.client import Address, Client, PaseoError
from paseo_protocol.client.core.pairing import Pairing, write_link
from paseo_protocol.standin import StandIn
from paseo_protocol.traffic import proxy


def test_a_recording_through_the_relay_has_the_frames_and_no_credential(tmp_path):
    async def converse(address, secrets):
        async with Client(address, password="hunter2") as client:
            await client.request(m.DaemonGetPairingOfferRequest())
            agent = await client.agents.create("claude", "/work")
            return "".join([text async for text in client.agents.ask(agent.id, " ".join(secrets))])

    file = tmp_path / "talk.jsonl"
    with serving("daemon", "--relay", "--password", "hunter2") as (daemon, _):
        link = daemon.stdout.readline().strip()
        secrets = [link.partition("=")[2], *Address.parse(link).secrets, "t0ken"]
        with serving("record", file, "--host", link, "--header", "X-Token: t0ken") as (recorder, address):
            assert asyncio.run(converse(address, secrets)) == f"You said: {' '.join(secrets)}\n"
            recorder.send_signal(signal.SIGINT)
            shown = recorder.stdout.read() + recorder.stderr.read() + file.read_text()
            assert recorder.wait(10) == 0
    assert "daemon.get_pairing_offer.response" in shown
    assert [secret for secret in [*secrets, "hunter2"] if secret in shown] == []


def test_a_misplaced_link_is_not_printed():
    link = write_link("127.0.0.1:1", Pairing("srv_a", bytes(32)))
    done = compat("matrix", link)
    assert (done.returncode, "after --host" in done.stderr, "eyJ" in done.stderr) == (2, True, False)


@pytest.mark.parametrize(
    ("fault", "warning"),
    [
        (lambda daemon: daemon.relay.renew_key(), "did not accept the key"),
        (lambda daemon: daemon.relay.tamper(), "did not decrypt"),
        (lambda daemon: daemon.restart(down_for=60), "is offline"),
    ],
)
def test_each_fault_of_the_relay_is_named(fault, warning, monkeypatch):
    async def run():
        async with StandIn(relay=True) as daemon:
            recording = proxy.Proxy(Address.parse(daemon.relay.link), Mock(), warnings.append)
            fault(daemon)
            async with recording.serving("127.0.0.1", 0) as address:
                with pytest.raises(PaseoError):
                    await Client(address).__aenter__()

    monkeypatch.setattr(proxy, "_CONNECT_TIMEOUT", 0.5 if "offline" in warning else 8)
    warnings = []
    asyncio.run(run())
    assert [warning in each for each in warnings] == [True]


@pytest.mark.parametrize("is_relay", [True, False])
def test_the_users_headers_replace_the_apps_and_a_relay_gets_nothing_of_the_apps(is_relay):
    async def upstream(socket):
        requests.append(socket.request.headers)
        await socket.send('{"type":"e2ee_ready"}')
        await socket.wait_closed()

    async def run():
        async with serve(upstream, "127.0.0.1", 0) as server:
            place = str(Address(*server.sockets[0].getsockname()))
            daemon = Address.parse(write_link(place, Pairing("a", bytes(range(32)))) if is_relay else place)
            recording = proxy.Proxy(daemon.with_headers([("authorization", "ours")]), Mock(), print)
            async with recording.serving("127.0.0.1", 0) as address:
                options = {"additional_headers": {"Authorization": "Bearer hunter2"}, "proxy": None}
                async with connect(address.url, subprotocols=["paseo.bearer.hunter2"], **options) as app:
                    assert app.subprotocol == ("paseo.bearer.hunter2" if is_relay else None)
                if is_relay:  # Otherwise the daemon judges the origin.
                    with pytest.raises(InvalidStatus, match="403"):
                        await connect(address.url, origin="https://elsewhere.example", proxy=None)

    requests = []
    asyncio.run(run())
    (headers,) = requests
    assert (headers.get_all("Authorization"), "hunter2" in str(headers)) == (["ours"], not is_relay)
