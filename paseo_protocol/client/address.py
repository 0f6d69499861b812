"""Parses the ways in which a user can write a daemon's address."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from urllib.parse import parse_qs, unquote, unquote_plus, urlsplit

from paseo_protocol.client.core.pairing import Pairing, damaged, read_link
from paseo_protocol.client.headers import Headers, checked_headers
from paseo_protocol.links import is_link

DEFAULT_PORT = 6767
_FORMS = (
    "use host:port, a port, tcp://host:port, ws://host:port, wss://host:port, unix:///path, or a pairing link"
)
_HOST = re.compile(r"[\w-]{1,63}(\.[\w-]{1,63})*\.?|[0-9a-f:.]+(%\w+)?")
_SHORTEST_HIDDEN = 4
"""A shorter header value would turn up by chance in other text."""


@dataclass(frozen=True)
class Address:
    """Says where a daemon listens: on a host and port, on a Unix socket, or behind a relay.

    It may hold credentials too. Neither `repr` nor `str` shows them.
    """

    host: str = "localhost"
    port: int = DEFAULT_PORT
    tls: bool = False
    path: str = "/ws"
    unix_socket: str | None = None
    password: str | None = field(default=None, repr=False)
    pairing: Pairing | None = field(default=None, repr=False)
    """Set for a pairing link. The host and the port are then the relay's."""
    headers: Headers = field(default=(), repr=False)
    """The names and values of the HTTP headers that a transport must add to its request."""

    @classmethod
    def parse(cls, text: str) -> Address:
        """Reads `host:port`, a port, a URL, the path of a Unix socket or a pairing link.

        Raises ValueError for anything else. The error never quotes the text, which may be a credential.
        """
        text = text.strip()
        if is_link(text):
            link, password = read_link(text)
            if not _HOST.fullmatch(link.host):
                raise damaged("its relay is not HOST:PORT")
            return cls(link.host, link.port, link.tls, password=password, pairing=link.pairing)
        scheme, marker, rest = text.partition("://")
        scheme, rest = (scheme.lower(), rest) if marker and scheme.isalpha() else ("", text)
        if scheme == "unix" or (not scheme and rest.startswith(("/", "./"))):
            path, *secret = re.split(r"\?password=", rest, maxsplit=1, flags=re.IGNORECASE)
            if not path or "\0" in path:
                raise ValueError(f"the daemon's address has no socket path; {_FORMS}")
            return cls(unix_socket=path, password=unquote_plus("".join(secret)) or None)
        if scheme == "pipe":
            raise ValueError(f"named pipes are not supported; {_FORMS}")
        try:
            url = urlsplit(f"//localhost:{rest}" if rest.isdigit() else f"//{rest}")
            host, port = url.hostname or "", url.port
            host.encode("idna")
        except ValueError:
            host, port = "", 0
        if scheme not in ("", "tcp", "ws", "wss", "http", "https") or not _HOST.fullmatch(host) or port == 0:
            raise ValueError(f"not a daemon's address; {_FORMS}")
        query = {key.lower(): values[-1] for key, values in parse_qs(url.query).items()}
        tls = scheme in ("wss", "https") or query.get("ssl", "").lower() in ("true", "1")
        usual_port = DEFAULT_PORT if scheme in ("", "tcp") else 443 if tls else 80
        password = query.get("password", url.password and unquote(url.password))
        return cls(host, port or usual_port, tls, url.path.rstrip("/") or "/ws", password=password or None)

    def with_headers(self, headers: Iterable[tuple[str, str]]) -> Address:
        """Returns a copy with these headers too. Raises ValueError for one that cannot be sent."""
        return replace(self, headers=self.headers + checked_headers(headers))

    @property
    def url(self) -> str:
        """The WebSocket URL to open, without the password or the key."""
        scheme, usual_port = ("wss", 443) if self.tls else ("ws", 80)
        if self.pairing:
            return (
                f"{scheme}://{self._authority.removesuffix(f':{usual_port}')}{self.path}?{self.pairing.query}"
            )
        return f"{scheme}://{self._authority}{self.path}"

    @property
    def secrets(self) -> list[str]:
        """The texts that must never be shown: the password, the key, and the headers' values and tokens."""
        values = [part for _, value in self.headers for part in (value, value.split()[-1])]
        return [
            *filter(None, [self.password]),
            *(self.pairing.key_spellings if self.pairing else ()),
            *(value for value in values if len(value) >= _SHORTEST_HIDDEN),
        ]

    def hidden(self, text: str) -> str:
        """Removes the secrets from text that another program wrote."""
        for secret in sorted(self.secrets, key=len, reverse=True):
            text = text.replace(secret, "<hidden>")
        return text

    @property
    def _authority(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def __str__(self) -> str:
        if self.pairing:
            return f"{self.pairing.server_id} via {self._authority}"
        return f"unix://{self.unix_socket}" if self.unix_socket else self._authority
