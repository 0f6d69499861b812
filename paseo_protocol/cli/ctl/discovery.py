"""Finds the addresses at which a daemon may be listening."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from paseo_protocol.cli.addresses import with_given_headers
from paseo_protocol.cli.ctl.settings import CommandError
from paseo_protocol.cli.ctl.values import file_text, json_object
from paseo_protocol.client import Address

_REACHED_AT = {"": ["127.0.0.1"], "::": ["::1", "127.0.0.1"]}
"""The hosts to connect to when a daemon listens with no host, or on every IPv6 and IPv4 address."""


def candidates(
    host: str | None, environment: Mapping[str, str], headers: Sequence[str] = ()
) -> list[Address]:
    """Returns the addresses to try, in order, each with the headers that the user gave.

    An address in `--host` or `PASEO_HOST` is the only one. Otherwise they come from `PASEO_LISTEN` and the
    daemon's own files, Unix sockets first, and the default address is last. A hint that names no address
    that we can connect to is skipped.
    """
    try:
        return [with_given_headers(address, headers, environment) for address in _find(host, environment)]
    except ValueError as error:
        raise CommandError("INVALID_HOST", str(error)) from None


def is_named(host: str | None, environment: Mapping[str, str]) -> bool:
    """True if the user named the daemon, with `--host` or `PASEO_HOST`, so that it may be elsewhere."""
    return host is not None or bool(environment.get("PASEO_HOST", "").strip())


def daemon_home(environment: Mapping[str, str]) -> Path:
    """Returns the folder in which the local daemon keeps its settings and its `paseo.pid`."""
    return Path(environment.get("PASEO_HOME") or "~/.paseo").expanduser()


def _find(host: str | None, environment: Mapping[str, str]) -> list[Address]:
    if host is not None:
        return [_parse(host, "--host")]
    if named := environment.get("PASEO_HOST", "").strip():
        return [_parse(named, "PASEO_HOST")]
    home = daemon_home(environment)
    lock, config = home / "paseo.pid", home / "config.json"
    try:
        running = _read(lock)
    except CommandError:
        running = {}  # A daemon that is starting, or was killed, can leave the file half written.
    daemon = _read(config).get("daemon")
    hints = [
        environment.get("PASEO_LISTEN"),
        running.get("listen") or running.get("sockPath"),
        daemon.get("listen") if isinstance(daemon, dict) else None,
    ]
    found = [address for hint in hints if isinstance(hint, str) for address in _listening_at(hint)]
    sockets_first = sorted(found, key=lambda address: address.unix_socket is None)
    return list(dict.fromkeys([*sockets_first, Address()]))


def _listening_at(listen: str) -> list[Address]:
    """Returns the addresses that a daemon's `listen` setting gives, or none if it is of no use to a client.

    The daemon takes the port from behind the last colon, so an IPv6 host needs no brackets. Port 0 lets the
    system choose, and only `paseo.pid` then has the real port.
    """
    listen = listen.strip()
    host, colon, port = listen.rpartition(":")
    with suppress(ValueError, RuntimeError):  # `expanduser` raises RuntimeError for an unknown user.
        if listen.startswith("~"):
            return [Address.parse(f"unix://{Path(listen).expanduser()}")]
        if listen.startswith("/") or "://" in listen or not (colon and port.isdigit()):
            return [Address.parse(listen)]
        host = host.removeprefix("[").removesuffix("]")
        return [
            Address.parse(f"[{name}]:{port}" if ":" in name else f"{name}:{port}")
            for name in _REACHED_AT.get(host, [host])
        ]
    return []


def _read(path: Path) -> Mapping[str, object]:
    if not path.exists():
        return {}
    return json_object(file_text(path, "INVALID_CONFIG"), str(path), "INVALID_CONFIG")


def _parse(text: str, source: str) -> Address:
    try:
        return Address.parse(text)
    except ValueError as error:
        raise CommandError("INVALID_HOST", f"{source}: {error}") from None
