"""Names the app's own addresses, and decides where every other address may open."""

from __future__ import annotations

import os
import re
from ipaddress import ip_address
from typing import Literal
from urllib.parse import quote, urlsplit

SCHEME = "paseo"
ORIGIN = f"{SCHEME}://app"
"""The app's storage belongs to its origin, so this never changes. Every daemon accepts it."""
HOME = f"{ORIGIN}/"
PROXY_NAME = "rambla.localhost"
PROXY = f"{PROXY_NAME}:6782"
"""The page stores drafts by the daemon's address, so Chromium maps this fixed one to the real port."""

Destination = Literal["app", "pane", "system", "nowhere"]


def project_url(folder: str) -> str:
    """Returns the address that opens a project. The app replaces it, so a reload does not repeat it."""
    return f"{HOME}#/open?path={quote(os.fsencode(folder), safe='')}"


def destination(url: str) -> Destination:
    """Says where a link in the app opens. What runs on this computer is probably an agent's work."""
    if url.partition("#")[0] == HOME:
        return "app"
    if pane_may_show(url):
        return "pane" if _is_local(_scheme_and_host(url)[1]) else "system"
    return "system" if _scheme_and_host(url)[0] == "mailto" else "nowhere"


def pane_may_show(url: str) -> bool:
    """True for a web page, other than at the daemon's proxy."""
    scheme, host = _scheme_and_host(url)
    return scheme in ("http", "https") and host not in ("", PROXY_NAME)


def pane_may_request(url: str) -> bool:
    """True for what a page in the pane may load: the web, and data that it has made itself."""
    scheme, host = _scheme_and_host(url)
    return scheme in ("http", "https", "ws", "wss", "data", "blob", "about") and host != PROXY_NAME


def typed_url(text: str) -> str | None:
    """Completes what was typed in the address bar. Returns None if the pane may not show it."""
    url = text.strip()
    if not re.match(r"[a-zA-Z]+://", url):
        host = _scheme_and_host(f"//{url}")[1]
        url = f"http://{url}" if _is_local(host) or _is_literal(host) else f"https://{url}"
    try:
        _ = urlsplit(url).port  # This refuses `javascript:code` and the like.
    except ValueError:
        return None
    return url if pane_may_show(url) and " " not in urlsplit(url).netloc else None


def shown_url(url: str) -> str:
    """Returns an address without its password, and without its user name, which could pass for the host."""
    return re.sub(r"^(\w+://)[^/?#]*@", r"\1", url)


def _scheme_and_host(url: str) -> tuple[str, str]:
    try:
        parts = urlsplit(url)
    except ValueError:
        return "", ""
    return parts.scheme, (parts.hostname or "").rstrip(".")


def _is_literal(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


def _is_local(host: str) -> bool:
    if _is_literal(host):
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    return host == "localhost" or host.endswith(".localhost")
