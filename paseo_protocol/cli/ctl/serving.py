"""Does the work of `paseoctl app`: builds the app, and then copies it to a folder or serves it."""

from __future__ import annotations

import asyncio
import os
import signal
import socket
import webbrowser
from collections.abc import Iterator
from contextlib import AsyncExitStack, ExitStack, contextmanager, suppress
from dataclasses import replace
from ipaddress import ip_address
from pathlib import Path
from threading import Thread

from paseo_protocol.cli.ctl import discovery
from paseo_protocol.cli.ctl.screen import notice
from paseo_protocol.cli.ctl.settings import CommandError, Settings
from paseo_protocol.client.address import Address
from paseo_protocol.files import InputError
from paseo_protocol.hosting.app_server import serving_app
from paseo_protocol.hosting.build import built_app, check_destination, copy_app
from paseo_protocol.hosting.build.steps import UNUSED_SECONDS, mark_used
from paseo_protocol.hosting.forwarding import Forwarder
from paseo_protocol.hosting.listener import host_and_port

# A browser keeps hosts, drafts and files by port, so the port stays the same, and the demo has its own.
_PORT, _DEMO_PORT = 6780, 6781
_LOOPBACK = "127.0.0.1"


def write_app(settings: Settings, folder: Path) -> None:
    """Builds the app, copies it to a folder, and prints the folder's path."""
    with _naming_files():
        check_destination(folder)
    with built_for(settings) as built, _naming_files():
        copy_app(built, folder)
    print(folder.resolve())


def serve_app(settings: Settings, listen: str | None, *, demo: bool, opens_browser: bool) -> None:
    """Builds the app, prints its URL, and serves it until the process is interrupted or terminated."""
    with _bind(listen, _DEMO_PORT if demo else _PORT) as bound:
        daemons = [] if demo else daemons_to_try(settings, is_private=_is_private(bound))
        with built_for(settings) as built:
            asyncio.run(_serve(built, bound, daemons, opens_browser=opens_browser))


async def _serve(built: Path, bound: socket.socket, daemons: list[Address], *, opens_browser: bool) -> None:
    async with AsyncExitStack() as stack:
        label = label_of(daemons)
        if not daemons:
            from paseo_protocol.standin.demo import demo_daemon

            daemons = [Address.parse((await stack.enter_async_context(demo_daemon())).address)]
        await stack.enter_async_context(serving_app(built, bound, Forwarder(daemons, notice), label))
        stopped, loop = asyncio.Event(), asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(stopped.set))
        host, port = bound.getsockname()[:2]
        url = f"http://{Address({'0.0.0.0': _LOOPBACK, '::': '::1'}.get(host, host), port)}/"
        print(url, flush=True)
        notice("Rambla is running. Press Ctrl-C to stop.")
        if opens_browser:
            # In a thread, because a browser that BROWSER names may run until it is closed.
            Thread(target=webbrowser.open, args=[url], daemon=True).start()
        while not stopped.is_set():
            mark_used(built)
            with suppress(TimeoutError):
                await asyncio.wait_for(stopped.wait(), UNUSED_SECONDS / 10)


def label_of(daemons: list[Address]) -> str:
    """Returns the name under which the app lists the daemon. No `daemons` means the demo."""
    if not daemons:
        return "Demo"
    is_here = daemons[0].unix_socket or daemons[0].host in ("localhost", _LOOPBACK, "::1")
    return "This computer" if is_here and not daemons[0].pairing else str(daemons[0])


def _is_private(bound: socket.socket) -> bool:
    return ip_address(bound.getsockname()[0]).is_loopback


def daemons_to_try(settings: Settings, *, is_private: bool) -> list[Address]:
    """Returns the daemons to try. They keep their credentials only if no other machine can reach the app."""
    found = discovery.candidates(settings.host, os.environ, settings.header)
    if is_private:
        password = os.environ.get("PASEO_PASSWORD") or None
        return [replace(address, password=address.password or password) for address in found]
    if any(address.pairing or address.headers for address in found):
        raise CommandError(
            "INVALID_USAGE",
            "--listen on a network would let everyone there use the pairing link or the headers",
        )
    notice("Everyone who reaches this address reaches the daemon, and needs only its password, if any.")
    return [replace(address, password=None) for address in found]


def _bind(listen: str | None, usual_port: int) -> socket.socket:
    if listen is None:
        with suppress(OSError):
            return socket.create_server((_LOOPBACK, usual_port))
        notice(f"Port {usual_port} is taken. On another, the browser lacks your hosts and drafts.")
        return socket.create_server((_LOOPBACK, 0))
    if (target := host_and_port(listen)) is None:
        raise CommandError("INVALID_USAGE", "--listen: use HOST:PORT or a port")
    try:
        return socket.create_server(target, family=socket.AF_INET6 if ":" in target[0] else socket.AF_INET)
    except (OSError, TypeError) as error:  # A name that IDNA cannot encode gives a TypeError.
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise CommandError("CANNOT_LISTEN", f"cannot listen on {listen}: {cause}") from None


@contextmanager
def built_for(settings: Settings) -> Iterator[Path]:
    """Builds the app if that is needed, reporting each step, and yields its folder."""

    def report(step: str) -> None:
        if not settings.quiet:
            notice(f"{step}...")

    with ExitStack() as stack:
        with _naming_files():
            built = stack.enter_context(built_app(report))
        yield built


@contextmanager
def _naming_files() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{error.filename or 'cannot write the app'}: {error.strerror}") from None
