"""The server of `paseoctl app` lends the daemon's credentials to its own page, and to nobody else."""

import asyncio
import json
import socket
from contextlib import asynccontextmanager
from dataclasses import replace
from urllib.request import ProxyHandler, build_opener

import pytest
from app_support import View
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, InvalidStatus

from paseo_protocol.client import Address, Client, ConnectFailed, PasswordRejected
from paseo_protocol.client.core.handshake import Identity
from paseo_protocol.hosting.app_server import serving_app
from paseo_protocol.hosting.build.bundle import WEB
from paseo_protocol.hosting.forwarding import Forwarder
from paseo_protocol.standin import StandIn
from paseo_protocol.wire import encode_frame

PASSWORD = "correct-horse"
HELLO = encode_frame(Identity("page").hello())


@asynccontextmanager
async def app_for(*daemons, password=None, warnings=None):
    """Serves the unbuilt page, and yields `HOST:PORT`."""
    addresses = [replace(Address.parse(daemon), password=password) for daemon in daemons]
    forwarder = Forwarder(addresses, ([] if warnings is None else warnings).append)
    with socket.create_server(("127.0.0.1", 0)) as bound:
        async with serving_app(WEB, bound, forwarder, "Label"):
            yield f"127.0.0.1:{bound.getsockname()[1]}"


def open_socket(app, host=None, **options):
    """Connects to the app, and claims in the request that its name is `host`."""
    name, _, port = app.partition(":")
    return connect(f"ws://{host or app}/ws", host=name, port=int(port), proxy=None, **options)


async def titles_at(app, **options):
    async with Client(app, **options) as client:
        return [agent.title for agent in await client.agents.list()]


@pytest.mark.parametrize("release", ["0.1.102", None])
@pytest.mark.parametrize("way", ["port", "unix", "relay"])
def test_the_page_is_admitted_without_learning_the_password(release, way, tmp_path):
    listen = tmp_path / "socket" if way == "unix" else "127.0.0.1:0"

    async def scenario():
        async with StandIn(release, password=PASSWORD, listen=listen, relay=way == "relay") as daemon:
            daemon.add_agent(title="Mine")
            target = daemon.relay.link if way == "relay" else daemon.address
            async with app_for(target, password=PASSWORD) as app:
                assert await titles_at(app) == ["Mine"]
                async with open_socket(app, origin=f"http://{app}") as page:
                    await page.send(HELLO)
                    seen = f"{await page.recv()} {page.response.headers}"
                opener = build_opener(ProxyHandler({}))
                with await asyncio.to_thread(opener.open, f"http://{app}/") as response:
                    seen += f"{response.read()} {response.headers}"
        assert "server_info" in seen
        assert PASSWORD not in seen
        assert "offer=" not in seen

    asyncio.run(scenario())


def test_a_password_that_is_no_http_token_goes_in_the_hello():
    async def scenario():
        async with StandIn(password="a b/c") as daemon, app_for(daemon.address, password="a b/c") as app:
            assert await titles_at(app) == []

    asyncio.run(scenario())


@pytest.mark.parametrize("release", ["0.1.102", None])
@pytest.mark.parametrize("ours", [None, "wrong"])
def test_the_page_may_bring_the_password_that_the_command_lacks(release, ours):
    async def scenario():
        async with (
            StandIn(release, password=PASSWORD) as daemon,
            app_for(daemon.address, password=ours) as app,
        ):
            with pytest.raises(PasswordRejected):
                await titles_at(app)
            assert await titles_at(app, password=PASSWORD) == []

    asyncio.run(scenario())


@pytest.mark.parametrize(
    ("host", "origin"),
    [
        (None, "https://example.com"),
        (None, "http://127.0.0.1:1"),
        (None, "null"),
        ("example.com:PORT", "http://example.com:PORT"),
        ("127.0.0.1.example.com:PORT", None),
    ],
)
def test_other_origins_and_host_names_are_refused(host, origin):
    async def scenario():
        async with StandIn() as daemon, app_for(daemon.address) as app:
            named, sent = (text and text.replace("PORT", app.partition(":")[2]) for text in (host, origin))
            with pytest.raises(InvalidStatus, match="403"):
                await open_socket(app, named, origin=sent)
            assert not daemon.received

    asyncio.run(scenario())


def test_files_come_with_the_pages_policy_and_only_for_local_names():
    async def get(app, host):
        reader, writer = await asyncio.open_connection(*app.split(":"))
        writer.write(f"GET / HTTP/1.1\r\nHost: {host}\r\n\r\n".encode())
        answer = await reader.read()
        writer.close()
        return answer.decode().partition("\r\n\r\n")

    async def scenario():
        async with StandIn() as daemon, app_for(daemon.address) as app:
            head, _, page = await get(app, app)
            assert "Content-Security-Policy: default-src 'none'; script-src 'self' " in head
            assert "frame-ancestors 'none'" in head
            assert json.dumps({"listen": app, "useTls": False, "label": "Label"}).replace(" ", "") in page
            assert (await get(app, "example.com"))[0].startswith("HTTP/1.1 403")

    asyncio.run(scenario())


def test_a_daemon_that_is_down_is_named_once_and_the_next_is_tried():
    async def scenario():
        warnings = []
        async with StandIn() as down, StandIn() as up:
            down.restart(down_for=float("inf"))
            up.add_agent(title="Second")
            async with app_for(down.address, warnings=warnings) as app:
                for _ in range(2):
                    with pytest.raises(
                        ConnectFailed, match=f"cannot reach {down.address}: it is not running"
                    ):
                        await titles_at(app)
            assert len(warnings) == 1
            async with app_for(down.address, up.address) as app:
                assert await titles_at(app) == ["Second"]

    asyncio.run(scenario())


def test_a_link_with_an_old_key_is_explained():
    async def scenario():
        async with StandIn(relay=True) as daemon, app_for(daemon.relay.link) as app:
            daemon.relay.renew_key()
            with pytest.raises(ConnectFailed, match="key"):
                await titles_at(app)

    asyncio.run(scenario())


def test_each_side_learns_when_the_other_has_gone():
    async def scenario():
        async with StandIn() as daemon, app_for(daemon.address) as app:
            async with open_socket(app) as page:
                await page.send(HELLO)
                await page.recv()
                (left,) = daemon.sockets
            await asyncio.wait_for(left.connection.wait_closed(), 10)
            async with open_socket(app) as page:
                await page.send(HELLO)
                await page.recv()
                daemon.disconnect()
                await asyncio.wait_for(page.wait_closed(), 10)
                with pytest.raises(ConnectionClosed, match="no close frame"):
                    await page.send(HELLO)

    asyncio.run(scenario())


def test_the_app_shows_why_the_daemon_behind_the_server_is_out_of_reach():
    async def main():
        async with StandIn() as daemon, app_for(daemon.address) as app, View() as view:
            daemon.restart(down_for=float("inf"))
            await view.start(app)
            reason = await view.until(lambda: view.host["reason"])
            assert reason == f"Cannot reach {daemon.address}: it is not running."

    asyncio.run(main())
