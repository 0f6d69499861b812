"""Lists a daemon's files, and moves files to and from its machine, as `client.files`."""

from __future__ import annotations

import asyncio
import base64
import errno
import io
import mimetypes
import os
import shutil
import stat
from collections.abc import Awaitable, Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

from paseo_protocol import messages as m
from paseo_protocol.client.core.calls import Call
from paseo_protocol.client.core.errors import RequestFailed
from paseo_protocol.client.replies import reply_to
from paseo_protocol.client.resources.common import Resource, StrPath, on_daemon, present
from paseo_protocol.wire import FileBeginFrame, FileChunkFrame, FileEndFrame, ProtocolError
from paseo_protocol.wire.timestamps import timestamp

CHUNK_SIZE = 256 * 2**10
_FIRST_WITH_CHUNKS = "0.2.3"
_LARGEST_IN_ONE_FRAME = 64 * 2**20


class Files(Resource):
    """Moves files between this machine and the daemon's. A `path` there is relative to a directory `cwd`."""

    async def list(self, cwd: StrPath, path: StrPath = ".") -> Sequence[m.FileEntry]:
        """Returns the files and directories that are directly in a directory."""
        request = m.FileExplorerRequest(cwd=on_daemon(cwd), path=os.fspath(path), mode="list")
        reply = await self._client.request(request, resend=True)
        return present(reply.payload.directory, request.type, "directory").entries

    async def download(self, cwd: StrPath, path: StrPath, to: StrPath) -> Path:
        """Copies a file from the daemon's machine to the local file `to`, and returns the path of that.

        The content is written as it arrives, and replaces `to` in one step once it is whole.
        """
        await self._refuse_oversized_frame(cwd, path)
        target, draft, file = await asyncio.to_thread(_open_draft, Path(to))
        try:
            await self._receive(on_daemon(cwd), os.fspath(path), file)
            await asyncio.to_thread(_replace_with_draft, target, draft, file)
        finally:
            try:
                file.close()
            finally:
                draft.unlink(missing_ok=True)
        return Path(to)

    async def upload(
        self, path: StrPath, *, name: str | None = None, mime_type: str | None = None
    ) -> m.UploadedFileAttachment:
        """Sends a local file piece by piece, and returns the attachment by which a prompt can refer to it.

        By default it keeps its name, and its type is guessed from that.
        """
        name = name or Path(path).name
        mime_type = mime_type or (await asyncio.to_thread(mimetypes.guess_type, name))[0]
        file, facts = await asyncio.to_thread(_open_regular, Path(path))
        with file:
            return await self._send(
                name,
                mime_type or "application/octet-stream",
                facts.st_size,
                datetime.fromtimestamp(facts.st_mtime, UTC),
                lambda: asyncio.to_thread(file.read, CHUNK_SIZE),
            )

    async def _download_bytes(self, cwd: str, path: str) -> bytes:
        content = io.BytesIO()
        await self._receive(cwd, path, content)
        return content.getvalue()

    async def _upload_bytes(self, name: str, data: bytes, mime_type: str) -> m.UploadedFileAttachment:
        content = io.BytesIO(data)

        async def read() -> bytes:
            return content.read(CHUNK_SIZE)

        return await self._send(name, mime_type, len(data), datetime.now(UTC), read)

    async def _refuse_oversized_frame(self, cwd: StrPath, path: StrPath) -> None:
        """Raises `Unsupported` for a large file that this daemon would send as a single frame."""
        # COMPAT(chunkedDownloads): added in v0.2.3, remove after 2027-06-25 once daemon floor >= v0.2.3.
        if await self._is_before(_FIRST_WITH_CHUNKS):
            file = PurePosixPath(os.fspath(path).replace("\\", "/"))
            for entry in await self.list(cwd, file.parent):
                if entry.name == file.name and entry.size > _LARGEST_IN_ONE_FRAME:
                    what = f"downloading a file of more than {_LARGEST_IN_ONE_FRAME // 2**20} MiB"
                    await self._require(_FIRST_WITH_CHUNKS, what)

    async def _receive(self, cwd: str, path: str, sink: BinaryIO) -> None:
        request = m.FileExplorerRequest(cwd=cwd, path=path, mode="file", accept_binary=True)
        session = self._client._session
        with reply_to(session, request, adapt=lambda call: _Download(call, sink)) as (_, pending):
            reply = await pending
        if isinstance(reply, m.FileExplorerResponse):  # The daemon chose JSON over binary frames.
            sink.seek(0)
            sink.truncate(sink.write(_content_of(reply)))

    async def _send(
        self, name: str, mime_type: str, size: int, modified: datetime, read: Callable[[], Awaitable[bytes]]
    ) -> m.UploadedFileAttachment:
        """Sends what `read` returns. The next chunk is read only once the socket has taken the last."""
        time, client = timestamp(modified), self._client
        request = m.FileUploadRequest(file_name=name, mime_type=mime_type, size=size, modified_at=time)
        begin = m.FileBegin(mime=mime_type, size=size, encoding="binary", modified_at=time, file_name=name)
        await self._daemon()
        with reply_to(client._session, request) as (call, reply):
            frame: FileBeginFrame | FileChunkFrame | FileEndFrame = FileBeginFrame(call.key, begin)
            unread = size
            while not reply.done():
                client.post(frame)
                await client._connection.flushed()
                if isinstance(frame, FileEndFrame):
                    break
                chunk = await read()
                unread -= len(chunk)
                if unread < 0 or (unread and not chunk):
                    raise OSError(f"{name} changed its size while it was being uploaded")
                frame = FileChunkFrame(call.key, chunk) if chunk else FileEndFrame(call.key)
            file: m.UploadedFileAttachment | None = (await reply).payload.file
        if file is None:
            raise RequestFailed(request.type, "the daemon kept no file")
        return file


class _Download(Call):
    """A request for a file that writes the chunks out, and starts again after a reconnect.

    The writes block on purpose. While the disk is behind, the socket is not read, so nothing piles up.
    """

    def __init__(self, call: Call, sink: BinaryIO) -> None:
        super().__init__(call.request, call.done, call.timeout, resend=True)
        self._sink = sink

    def file_outcome(self, frame: FileBeginFrame | FileChunkFrame | FileEndFrame) -> Any:
        """Takes one frame. Returns the last frame of a whole file, an error, or None to go on."""
        if isinstance(frame, FileEndFrame):
            is_whole = self.download and not self.bytes_due
            return (
                frame
                if is_whole
                else ProtocolError("does not end a whole file", "", "FileEndFrame", self.key)
            )
        try:
            if isinstance(frame, FileBeginFrame):
                self.download, self.bytes_due = [frame], frame.file.size
                self._sink.seek(0)
                self._sink.truncate()
            elif not self.download or len(frame.data) > self.bytes_due:
                return ProtocolError("goes past the file's size", "", "FileChunkFrame", self.key)
            else:
                self.bytes_due -= self._sink.write(frame.data)
        except OSError as error:  # A full disk must end this download, and not the connection.
            return error
        return None


def _content_of(reply: m.FileExplorerResponse) -> bytes:
    if (file := reply.payload.file) is None or file.content is None:
        raise RequestFailed("file_explorer_request", "the daemon sent no content")
    if file.encoding != "base64":
        return file.content.encode(errors="replace")
    try:
        return base64.b64decode(file.content, validate=True)
    except ValueError:
        raise ProtocolError("is not base64", "/message/payload/file/content", reply.type) from None


def _open_regular(path: Path) -> tuple[BinaryIO, os.stat_result]:
    facts = path.stat()
    _require_regular(path, facts)
    return path.open("rb"), facts


def _open_draft(to: Path) -> tuple[Path, Path, BinaryIO]:
    """Returns the file that `to` leads to, and a new file beside it, by its path and opened."""
    target = to.resolve()
    exists = target.exists()
    if exists:
        _require_regular(to, target.stat())
    draft = target.with_name(f".paseo-{os.urandom(8).hex()}.part")
    try:
        draft.touch(0o600 if exists else 0o666, exist_ok=False)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(to)) from None
    return target, draft, draft.open("wb")


def _replace_with_draft(target: Path, draft: Path, file: BinaryIO) -> None:
    with file:
        file.flush()
        os.fsync(file.fileno())
    if target.exists():
        shutil.copymode(target, draft)
    draft.replace(target)


def _require_regular(path: Path, facts: os.stat_result) -> None:
    if not stat.S_ISREG(facts.st_mode):
        raise OSError(errno.EISDIR if stat.S_ISDIR(facts.st_mode) else errno.EINVAL, "Not a file", str(path))
