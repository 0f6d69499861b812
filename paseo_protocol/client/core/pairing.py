"""Reads and writes pairing links. A link is a credential, so no error quotes any part of one."""

from __future__ import annotations

import base64
import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import parse_qs, quote, unquote, urlencode, urlsplit

from paseo_protocol.client.core.channel import KEY_SIZE, from_base64, public_key_in
from paseo_protocol.links import MARK, SCHEME

_VERSION = 2


@dataclass(frozen=True)
class Pairing:
    """Names a daemon at a relay. Whoever knows its id and its key can control that daemon."""

    server_id: str
    daemon_key: bytes = field(repr=False)
    asks_for_protection: bool = False
    """True if the link asks for the replay-protected handshake of later daemons, which we do not speak."""

    @property
    def query(self) -> str:
        """The query of the relay's WebSocket URL. The key is not in it, because the relay must not see it."""
        return urlencode({"serverId": self.server_id, "role": "client", "v": _VERSION})

    @property
    def key_spellings(self) -> list[str]:
        """The ways in which the key may be written in a text."""
        standard = base64.b64encode(self.daemon_key).decode().rstrip("=")
        return [standard, standard.translate(str.maketrans("+/", "-_")), quote(standard, safe="")]


class Link(NamedTuple):
    """What a pairing link says: where the relay is, and which daemon to ask it for."""

    host: str
    port: int
    tls: bool
    pairing: Pairing


def read_link(text: str) -> tuple[Link, str | None]:
    """Returns what a link of any form says, and its password if it has one. Raises ValueError."""
    if text.lower().startswith(SCHEME):
        return _read_uri(text)
    if (mark := MARK.search(text)) is None:
        raise damaged("it has no `#offer=`")
    rest = unquote(text[mark.end() :])
    return _read_uri(rest.strip()) if mark[1].lower() == "connect" else (_read_offer(rest), None)


def write_link(endpoint: str, pairing: Pairing) -> str:
    """Returns the link to a daemon behind a relay without TLS."""
    offer = {
        "v": _VERSION,
        "serverId": pairing.server_id,
        "daemonPublicKeyB64": base64.b64encode(pairing.daemon_key).decode(),
        "relay": {"endpoint": endpoint, "useTls": False},
    }
    encoded = base64.urlsafe_b64encode(json.dumps(offer, separators=(",", ":")).encode())
    return f"http://{endpoint}/#offer={encoded.decode().rstrip('=')}"


def damaged(fault: str) -> ValueError:
    """Returns the error for a link that cannot be used."""
    return ValueError(f"the pairing link is not valid: {fault}; copy all of it from `paseo daemon pair`")


def _read_offer(encoded: str) -> Link:
    offer = None
    with suppress(ValueError, RecursionError):  # A terminal may have wrapped the link over several lines.
        offer = json.loads(from_base64("".join(encoded.split())) or b"")
    if not isinstance(offer, dict):
        raise damaged("it is cut short or damaged")
    if offer.get("v") != _VERSION:
        raise damaged(f"it is not of version {_VERSION}")
    relay = offer.get("relay")
    if not isinstance(relay, dict) or not isinstance(relay.get("useTls", False), bool):
        raise damaged("it does not say how to reach the relay")
    host, port = _endpoint(relay.get("endpoint"))
    pairing = _pairing(
        offer.get("serverId"), offer.get("daemonPublicKeyB64"), offer.get("minimumSecurityMode")
    )
    return Link(host, port, relay.get("useTls", port == 443), pairing)


def _read_uri(text: str) -> tuple[Link, str | None]:
    """Reads `relay://host:port/SERVER_ID?key=KEY&ssl=true&password=PASSWORD`."""
    url = None
    with suppress(ValueError):
        url = urlsplit(text)
    if url is None or url.scheme != "relay":
        raise damaged("it holds no `relay://` address")
    query = {name: values[0] for name, values in parse_qs(url.query, keep_blank_values=True).items()}
    # A `+` that was not escaped has become a space, which no key contains.
    key = query.get("key", "").replace(" ", "+")
    pairing = _pairing(unquote(url.path.strip("/")), key, query.get("security"))
    return Link(*_endpoint(url.netloc), query.get("ssl") == "true", pairing), query.get("password") or None


def _endpoint(text: object) -> tuple[str, int]:
    with suppress(ValueError):
        if isinstance(text, str) and not re.search(r"[/@?#]", text):
            url = urlsplit(f"//{text.strip()}")
            if url.hostname and url.port and url.hostname.encode("idna"):
                return url.hostname, url.port
    raise damaged("its relay is not HOST:PORT")


def _pairing(server_id: object, key: object, security: object) -> Pairing:
    if not (isinstance(server_id, str) and server_id.strip() and server_id.isprintable()):
        raise damaged("it names no daemon")
    if (daemon_key := public_key_in(key)) is None:
        raise damaged(f"it has no key of {KEY_SIZE} bytes")
    return Pairing(server_id, daemon_key, security == "protected")
