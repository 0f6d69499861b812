"""Serves a file over HTTP, once, to whoever has the token that a client was given for it."""

from __future__ import annotations

from http import HTTPStatus
from typing import TYPE_CHECKING
from urllib.parse import parse_qs

from websockets.datastructures import Headers
from websockets.http11 import Request, Response

from paseo_protocol.standin.media_types import classify

if TYPE_CHECKING:
    from paseo_protocol.standin.daemon import StandIn


def answer_download(daemon: StandIn, request: Request) -> Response | None:
    """Answers a request for `/api/files/download`. Returns None for any other path."""
    route, _, query = request.path.partition("?")
    if route != "/api/files/download":
        return None
    path = daemon.download_tokens.pop(parse_qs(query).get("token", [""])[0], None)
    if path is None:
        return _response(HTTPStatus.FORBIDDEN, "application/json", b'{"error":"Invalid or expired token"}')
    if (file := daemon.disk.files.get(path)) is None:
        return _response(HTTPStatus.NOT_FOUND, "application/json", b'{"error":"File not found"}')
    return _response(HTTPStatus.OK, classify(path, file.content)[1], file.content)


def _response(status: HTTPStatus, media_type: str, body: bytes) -> Response:
    headers = {
        "Content-Type": media_type,
        "Content-Length": str(len(body)),
        "Content-Disposition": "attachment",
        "Connection": "close",
    }
    return Response(status, status.phrase, Headers(headers), body)
