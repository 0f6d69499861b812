import errno
import io
import os
import random
import tracemalloc

import pytest
from client_support import BROADCASTING, OWNED, connected, round_trip, sent

from paseo_protocol import messages as m
from paseo_protocol.client import RequestFailed, Unsupported
from paseo_protocol.client.resources import files
from paseo_protocol.wire import FileBeginFrame, FileChunkFrame, FileEndFrame, ProtocolError


def begin(request, size):
    facts = m.FileBegin(mime="text/plain", size=size, encoding="binary", modified_at="2026-01-01T00:00:00Z")
    return FileBeginFrame(request.request_id, facts)


@pytest.mark.parametrize("release", [BROADCASTING, OWNED])
@pytest.mark.parametrize("size", [0, files.CHUNK_SIZE + 1])
async def test_a_file_goes_up_and_comes_down_whole(release, size, tmp_path):
    content, target = random.Random(0).randbytes(size), tmp_path / "copy"
    (tmp_path / "a.pdf").write_bytes(content)
    target.touch(0o640)
    (tmp_path / "link").symlink_to(target)
    async with connected(release) as (_, client):
        attachment = await client.files.upload(tmp_path / "a.pdf")
        assert (attachment.file_name, attachment.mime_type) == ("a.pdf", "application/pdf")
        folder, name = os.path.split(attachment.path)
        assert [entry.size for entry in await client.files.list(folder)] == [size]
        await client.files.download(folder, name, tmp_path / "link")
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == (content, 0o640)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.pdf", "copy", "link"]


@pytest.mark.parametrize("data", [b"ab", b"abcd"])
async def test_a_download_that_is_not_whole_leaves_the_old_file(data, tmp_path):
    (target := tmp_path / "a").write_text("old")
    async with connected() as (daemon, client):
        with pytest.raises(RequestFailed, match="ENOENT"):
            await client.files.download("/work", "missing", target)

        def explore(request, socket):
            id = request.request_id
            for frame in (begin(request, 3), FileChunkFrame(id, data), FileEndFrame(id)):
                socket.send_binary(frame)

        daemon.handle(m.FileExplorerRequest, explore)
        with pytest.raises(ProtocolError):
            await client.files.download("/work", "a", target)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a", "old")]


async def test_a_download_starts_again_after_a_reconnect(tmp_path):
    async with connected() as (daemon, client):

        async def explore(request, socket):
            is_first = len(sent(daemon, m.FileExplorerRequest)) == 1
            socket.send_binary(begin(request, 99 if is_first else 3))
            socket.send_binary(FileChunkFrame(request.request_id, b"the first try" if is_first else b"new"))
            if is_first:
                await round_trip(client)
                socket.disconnect()
            else:
                socket.send_binary(FileEndFrame(request.request_id))

        daemon.handle(m.FileExplorerRequest, explore)
        assert (await client.files.download("/work", "a", tmp_path / "a")).read_text() == "new"


async def test_a_full_disk_ends_the_download_and_not_the_connection():
    class Full(io.BytesIO):
        def write(self, data):
            raise OSError(errno.ENOSPC, "No space left on device")

    async with connected() as (daemon, client):
        daemon.write_file("/work/a", "abc")
        with pytest.raises(OSError, match="No space"):
            await client.files._receive("/work", "a", Full())
        assert await client.download("/work", "a") == b"abc"
        assert len(sent(daemon, m.FileExplorerRequest)) == 2


async def test_a_file_that_an_old_daemon_would_send_as_one_huge_frame_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_LARGEST_IN_ONE_FRAME", 2)
    async with connected(BROADCASTING) as (daemon, client):
        daemon.write_file("/work/in/a", "abc")
        with pytest.raises(Unsupported, match=r"0\.2\.3"):
            await client.files.download("/work", "in/a", tmp_path / "a")


async def test_what_is_no_local_file_is_named_in_the_error(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    async with connected() as (_, client):
        for path in (tmp_path, pipe, tmp_path / "no" / "folder"):
            for call in (client.files.upload(path), client.files.download("/work", "a", path)):
                with pytest.raises(OSError, match=r"Not a file|No such file") as caught:
                    await call
                assert caught.value.filename == str(path)


@pytest.mark.parametrize("content", [b"ab", b"abcd"])
async def test_a_file_that_changes_size_is_not_uploaded(content, tmp_path, monkeypatch):
    (path := tmp_path / "a").write_bytes(b"abc")
    open_regular = files._open_regular
    monkeypatch.setattr(
        files, "_open_regular", lambda path: (open_regular(path), path.write_bytes(content))[0]
    )
    async with connected() as (_, client):
        with pytest.raises(OSError, match="changed its size"):
            await client.files.upload(path)


async def test_a_download_holds_only_a_small_part_of_the_file(tmp_path):
    chunk, count = bytes(files.CHUNK_SIZE), 48
    async with connected() as (daemon, client):

        async def explore(request, socket):
            socket.send_binary(begin(request, len(chunk) * count))
            for _ in range(count):
                socket.send_binary(FileChunkFrame(request.request_id, chunk))
                await round_trip(client)
            socket.send_binary(FileEndFrame(request.request_id))

        daemon.handle(m.FileExplorerRequest, explore)
        await client.files.download("/work", "a", tmp_path / "a")  # The models are built on first use.
        tracemalloc.start()
        try:
            await client.files.download("/work", "a", tmp_path / "a")
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
    assert peak < (tmp_path / "a").stat().st_size / 4
