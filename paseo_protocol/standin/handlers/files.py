"""Handlers that list, read, download, watch and write the files that the stand-in holds in memory."""

from __future__ import annotations

import base64
import posixpath
from typing import Any
from uuid import uuid4

from paseo_protocol import messages as m
from paseo_protocol.base import Model
from paseo_protocol.standin.disk import Disk, File, absolute
from paseo_protocol.standin.dispatch import Handler
from paseo_protocol.standin.errors import RequestError
from paseo_protocol.standin.media_types import classify
from paseo_protocol.standin.sockets import Socket
from paseo_protocol.standin.watching import file_version, path_in
from paseo_protocol.wire import FileBeginFrame, FileChunkFrame, FileEndFrame

_CHUNK_BYTES = 256 * 1024
_DIRECTORY_BYTES = 4096


async def explore(request: m.FileExplorerRequest, socket: Socket) -> Model | None:
    """Lists a directory or reads a file. A file that is sent as binary frames gets no other reply."""
    disk, cwd, given = socket.daemon.disk, absolute(request.cwd), request.path or "."
    outcome: dict[str, Any] = {"directory": None, "file": None, "error": None}
    try:
        path = path_in(cwd, given)
        if request.mode == "list":
            outcome["directory"] = _listing(disk, cwd, path)
        elif request.max_bytes and len(disk.file(path).content) > request.max_bytes:
            raise RequestError("File is too large to display")
        elif request.accept_binary:
            await _stream(socket, request.request_id or "", path, disk.file(path))
            return None
        else:
            outcome["file"] = _content(posixpath.relpath(path, cwd), disk.file(path))
    except RequestError as error:
        outcome["error"] = str(error)
    payload = m.FileExplorerResponsePayload(
        request_id=request.request_id, cwd=request.cwd, path=given, mode=request.mode, **outcome
    )
    return m.FileExplorerResponse(payload=payload)


def _listing(disk: Disk, cwd: str, folder: str) -> m.DirectoryListing:
    """Lists a folder, with the entries that changed last at the top."""
    if folder in disk.files:
        raise RequestError("Requested path is not a directory")
    if folder not in disk.directories and not (folder == cwd and disk.is_directory(cwd)):
        raise RequestError(f"ENOENT: no such file or directory, stat '{folder}'")
    entries = [
        m.FileEntry(
            name=posixpath.basename(path),
            path=posixpath.relpath(path, cwd),
            kind="file" if (file := disk.files.get(path)) else "directory",
            size=len(file.content) if file else _DIRECTORY_BYTES,
            modified_at=file.modified_at if file else disk.directories[path],
        )
        for path in disk.children(folder)
    ]
    entries.sort(key=lambda entry: entry.modified_at, reverse=True)
    return m.DirectoryListing(path=posixpath.relpath(folder, cwd), entries=entries)


def _content(path: str, file: File) -> m.FileContent:
    kind, media_type = classify(path, file.content)
    body: dict[str, Any] = {"encoding": "none"}
    if kind == "text":
        body = {"encoding": "utf-8", "content": file.content.decode()}
    elif kind == "image":
        body = {"encoding": "base64", "content": base64.b64encode(file.content).decode()}
    return m.FileContent(
        path=path,
        kind=kind,
        mime_type=media_type,
        size=len(file.content),
        modified_at=file.modified_at,
        revision=file.revision,
        **body,
    )


async def _stream(socket: Socket, request_id: str, path: str, file: File) -> None:
    """Sends a file as binary frames. Before 0.2.3, all of it goes in one chunk."""
    behaviour, size = socket.daemon.behaviour, len(file.content)
    kind, media_type = classify(path, file.content)
    # COMPAT(fileRevision): added in v0.2.0, remove after 2027-06-26 once daemon floor >= v0.2.0.
    begin = m.FileBegin(
        mime=media_type,
        size=size,
        encoding="utf-8" if kind == "text" else "binary",
        modified_at=file.modified_at,
        revision=file.revision if "workspaceFileEditing" in behaviour.features else None,
    )
    socket.send_binary(FileBeginFrame(request_id, begin))
    step = _CHUNK_BYTES if behaviour.since("0.2.3") else size or 1
    for start in range(0, size, step):
        socket.send_binary(FileChunkFrame(request_id, file.content[start : start + step]))
        await socket.drained()
    socket.send_binary(FileEndFrame(request_id))


def issue_token(request: m.FileDownloadTokenRequest, socket: Socket) -> Model:
    """Returns a token with which a file can be downloaded once over HTTP."""
    outcome: dict[str, Any] = dict.fromkeys(("token", "file_name", "mime_type", "size", "error"))
    try:
        path = path_in(request.cwd, request.path)
        content, token = socket.daemon.disk.file(path).content, str(uuid4())
        socket.daemon.download_tokens[token] = path
        outcome.update(
            token=token,
            file_name=posixpath.basename(path),
            mime_type=classify(path, content)[1],
            size=len(content),
        )
    except RequestError as error:
        outcome["error"] = str(error)
    payload = m.FileDownloadTokenResponsePayload(
        request_id=request.request_id, cwd=request.cwd, path=request.path, **outcome
    )
    return m.FileDownloadTokenResponse(payload=payload)


def subscribe(request: m.FsFileSubscribeRequest, socket: Socket) -> Model:
    """Returns a file's version, and subscribes the socket to its changes."""
    payload = m.FsFileSubscribeResponsePayload(
        request_id=request.request_id,
        subscription_id=socket.subscribe("file", request).key,
        initial=file_version(socket.daemon, request.cwd, request.path),
    )
    return m.FsFileSubscribeResponse(payload=payload)


def unsubscribe(request: m.FsFileUnsubscribeRequest, socket: Socket) -> Model:
    """Ends a subscription to a file."""
    socket.slots.pop(("file", request.subscription_id), None)
    payload = m.FsFileUnsubscribeResponsePayload(
        request_id=request.request_id, subscription_id=request.subscription_id
    )
    return m.FsFileUnsubscribeResponse(payload=payload)


def write(request: m.FsFileWriteRequest, socket: Socket) -> Model:
    """Replaces a file's text, unless the file is missing or has changed since the client read it."""
    disk, version = socket.daemon.disk, file_version(socket.daemon, request.cwd, request.path)
    result: m.FileWriteResult = m.FileWriteConflict(version=version)
    if isinstance(version, m.UnreadableFileVersion):
        result = m.FileWriteFailure(error=version.error)
    elif isinstance(version, m.ReadyFileVersion) and _is_expected(version, request):
        disk.write(path := path_in(request.cwd, request.path), request.content)
        content, modified_at, revision = disk.file(path)
        result = m.FileWritten(modified_at=modified_at, size=len(content), revision=revision)
    return m.FsFileWriteResponse(
        payload=m.FsFileWriteResponsePayload(request_id=request.request_id, result=result)
    )


def _is_expected(version: m.ReadyFileVersion, request: m.FsFileWriteRequest) -> bool:
    if request.expected_revision:
        return version.revision == request.expected_revision
    return version.modified_at == request.expected_modified_at


HANDLERS: dict[type, Handler] = {
    m.FileExplorerRequest: explore,
    m.FileDownloadTokenRequest: issue_token,
    m.FsFileSubscribeRequest: subscribe,
    m.FsFileUnsubscribeRequest: unsubscribe,
    m.FsFileWriteRequest: write,
}
