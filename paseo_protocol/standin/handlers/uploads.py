"""Receives uploads. A request announces a file, binary frames carry it, and the reply comes last."""

from __future__ import annotations

import posixpath
import re

from paseo_protocol import messages as m
from paseo_protocol.base import Model
from paseo_protocol.standin.disk import PASEO_HOME
from paseo_protocol.standin.dispatch import Handler
from paseo_protocol.standin.sockets import Socket
from paseo_protocol.wire import FileChunkFrame, FileEndFrame


def announce(request: m.FileUploadRequest, socket: Socket) -> None:
    """Starts an upload. Its reply is sent by `take_frame`, once the content has come."""
    socket.uploads[request.request_id or ""] = request, bytearray()


def take_frame(frame: FileChunkFrame | FileEndFrame, socket: Socket) -> Model | None:
    """Takes a part of an upload. Returns the reply once the upload has ended or failed."""
    if frame.request_id not in socket.uploads:
        return None
    request, content = socket.uploads[frame.request_id]
    file, error = None, None
    if isinstance(frame, FileChunkFrame):
        content += frame.data
        if len(content) <= request.size:
            return None
        error = f"Upload exceeded declared size: expected {request.size}, received {len(content)}."
    elif len(content) != request.size:
        error = f"Upload size mismatch: expected {request.size}, received {len(content)}."
    else:
        id, name = _safe(f"upload_{frame.request_id}"), _safe(posixpath.basename(request.file_name))
        path = f"{PASEO_HOME}/uploads/{id}/{name}"
        socket.daemon.disk.write(path, bytes(content))
        file = m.UploadedFileAttachment(
            id=id, file_name=name, mime_type=request.mime_type, size=request.size, path=path
        )
    del socket.uploads[frame.request_id]
    payload = m.FileUploadResponsePayload(request_id=frame.request_id, file=file, error=error)
    return m.FileUploadResponse(payload=payload)


def _safe(name: str) -> str:
    name = re.sub(r"[^A-Za-z0-9._ -]", "_", name).strip()
    return "upload" if name in ("", ".", "..") else name


HANDLERS: dict[type, Handler] = {m.FileUploadRequest: announce}
