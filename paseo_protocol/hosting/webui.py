"""Serves a built web app beside the socket, as a real daemon does. See docs/web-ui.md."""

from __future__ import annotations

import asyncio
import codecs
import json
import re
from contextlib import suppress
from http import HTTPStatus
from ipaddress import ip_address
from mimetypes import guess_type
from pathlib import Path
from stat import S_ISREG
from typing import Any
from urllib.parse import unquote

from starlette.responses import FileResponse, HTMLResponse
from starlette.responses import Response as AsgiResponse
from starlette.staticfiles import StaticFiles
from websockets.datastructures import Headers
from websockets.http11 import Request, Response

_LEFT_TO_OTHERS = re.compile(r"/(api|mcp|public)(/|$)")
_CONTENT_HASH = re.compile(r"[-.][0-9a-f]{16,}[-.]", re.IGNORECASE)
_END_OF_HEAD = re.compile(r"</head\s*>", re.IGNORECASE)
_COMPRESSED_SUFFIXES = {"br": ".br", "gzip": ".gz"}
_REFUSED = re.compile(r";q=0(\.0*)?$")
_NEVER_CACHED = {
    "Cache-Control": "no-store, no-cache, must-revalidate, proxy-revalidate",
    "Pragma": "no-cache",
    "Expires": "0",
}


class WebUi:
    """Answers HTTP requests with the files of a single-page app."""

    def __init__(self, folder: Path, label: str, *, tls: bool) -> None:
        self._files = StaticFiles(directory=folder, check_dir=False)
        self._label = label
        self._tls = tls

    async def respond(self, request: Request, peer: object = None) -> Response | None:
        """Returns the response to a request, or None if the request is not for the web app.

        `peer` is the socket address that it came from. A proxy on this machine may say that it ended TLS.
        """
        path = unquote(request.path.partition("?")[0])
        method = getattr(request, "method", "GET")  # Older versions of websockets accept only GET.
        if method not in ("GET", "HEAD") or _LEFT_TO_OTHERS.match(path):
            return None
        index = self._file("index.html")
        if index is None:
            return None
        headers = [
            (key.lower().encode(), value.encode("latin-1", "replace"))
            for key, value in request.headers.raw_items()
        ]
        scope = {"type": "http", "method": method, "path": path, "headers": headers}
        name = self._files.get_path(scope)
        file = self._file(name) or self._file(f"{name}/index.html") or index
        answer: AsgiResponse
        if file == index or file.name.lower() == "index.html":
            answer = HTMLResponse(self._with_hint(file.read_bytes(), request, peer), headers=_NEVER_CACHED)
        else:
            answer = self._compressed(name, request) or self._files.file_response(file, file.stat(), scope)
            answer.headers["Vary"] = "Accept-Encoding"
            hashed = _CONTENT_HASH.search(Path(name).name)
            answer.headers["Cache-Control"] = "public, max-age=31536000, immutable" if hashed else "no-cache"
        return await _collected(answer, scope)

    def _file(self, name: str) -> Path | None:
        """Returns a file's path with links resolved, or None unless it is a regular file in the folder."""
        with suppress(OSError, ValueError):  # The name may be too long, or contain a NUL.
            path, found = self._files.lookup_path(name)
            if found and S_ISREG(found.st_mode):
                return Path(path)
        return None

    def _compressed(self, name: str, request: Request) -> AsgiResponse | None:
        """Returns the file's `.br` or `.gz` sibling, if it has one that the browser accepts."""
        offers = ",".join(request.headers.get_all("Accept-Encoding")).lower().replace(" ", "").split(",")
        accepted = {offer.partition(";")[0] for offer in offers if not _REFUSED.search(offer)}
        for encoding, suffix in _COMPRESSED_SUFFIXES.items():
            if encoding in accepted and self._file(name) and (sibling := self._file(name + suffix)):
                media_type = guess_type(name)[0] or "application/octet-stream"
                return FileResponse(sibling, media_type=media_type, headers={"Content-Encoding": encoding})
        return None

    def _came_over_tls(self, request: Request, peer: object) -> bool:
        forwarded = request.headers.get_all("X-Forwarded-Proto")
        if forwarded and isinstance(peer, tuple) and _is_loopback(peer[0]):
            return forwarded[0].partition(",")[0].strip() == "https"
        return self._tls

    def _with_hint(self, saved: bytes, request: Request, peer: object) -> bytes:
        """Adds the script that tells the page where the daemon is. The result is UTF-8 without a BOM."""
        wide = saved.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        page = saved.decode("utf-16", "replace") if wide else saved.decode("utf-8-sig", "surrogateescape")
        hint = {
            "listen": ", ".join(request.headers.get_all("Host")),
            "useTls": self._came_over_tls(request, peer),
            "label": self._label,
        }
        text = re.sub(
            "[<>&]", lambda found: f"\\u{ord(found[0]):04x}", json.dumps(hint, separators=(",", ":"))
        )
        at = found.start() if (found := _END_OF_HEAD.search(page)) else 0
        script = f"<script>window.__PASEO_INITIAL_DAEMON_CONNECTION__={text}</script>"
        return f"{page[:at]}{script}{page[at:]}".encode(errors="surrogateescape")


def _is_loopback(host: str) -> bool:
    return ip_address(host.removeprefix("::ffff:")).is_loopback  # A dual-stack socket maps IPv4 peers.


async def _collected(answer: AsgiResponse, scope: dict[str, Any]) -> Response:
    """Runs an ASGI response to its end, because websockets sends a response whole and then closes."""
    events: list[Any] = []

    async def send(event: Any) -> None:
        events.append(event)

    await answer(scope, asyncio.Queue[Any]().get, send)
    start, *parts = events
    headers = Headers(
        [(key.decode(), value.decode("latin-1")) for key, value in start["headers"]], Connection="close"
    )
    body = b"" if scope["method"] == "HEAD" else b"".join(part["body"] for part in parts)
    return Response(start["status"], HTTPStatus(start["status"]).phrase, headers, body)
