"""Files, transfers and terminals. The error texts are those of real 0.1.102 and 0.5.0-beta.4 daemons."""

import urllib.error
import urllib.request

import pytest

from paseo_protocol import wire
from paseo_protocol.standin.disk import Disk
from paseo_protocol.standin.shell import Shell

pytestmark = pytest.mark.paseo_daemon("0.1.102", "0.5.0-beta.4", "latest")


def frame(app):
    return wire.decode_binary_frame(app.connection.recv(10))


def send(app, *frames):
    for each in frames:
        app.connection.send(wire.encode_binary_frame(each))


@pytest.fixture
def app(paseo_daemon, join):
    paseo_daemon.add_folder("/p", {"t.txt": "hi\n", "b.bin": b"\0", "sub/i.png": b"\x89PNG"})
    return join()


def test_files_are_listed_and_read_by_their_kind(app):
    def explore(path, mode="file"):
        return app.ask("file_explorer_request", cwd="/p", path=path, mode=mode)

    assert [each["path"] for each in explore("sub", "list")["directory"]["entries"]] == ["sub/i.png"]
    files = [explore(path)["file"] for path in ("t.txt", "b.bin", "sub/i.png")]
    kinds = [(file["kind"], file.get("content")) for file in files]
    assert kinds == [("text", "hi\n"), ("binary", None), ("image", "iVBORw==")]
    assert explore("no")["error"] == "ENOENT: no such file or directory, open '/p/no'"
    assert explore("sub")["error"] == "Requested path is not a file"
    assert explore("t.txt", "list")["error"] == "Requested path is not a directory"
    assert (
        explore("../pp/x")["error"]
        == explore(__file__)["error"]
        == "Access outside of workspace is not allowed"
    )


def test_a_large_file_is_downloaded_in_chunks(paseo_daemon, app):
    paseo_daemon.write_file("/p/big", content := bytes(range(256)) * 3000)
    app.send("file_explorer_request", requestId="r", cwd="/p", path="big", mode="file", acceptBinary=True)
    assert frame(app).file.size == len(content)
    chunks = [each.data for each in iter(lambda: frame(app), wire.FileEndFrame("r"))]
    assert (b"".join(chunks), len(chunks)) == (content, 1 if paseo_daemon.release == "0.1.102" else 3)


def test_a_download_token_works_once(paseo_daemon, app):
    token = app.ask("file_download_token_request", cwd="/p", path="t.txt")["token"]
    url = f"http://{paseo_daemon.address}/api/files/download?token={token}"
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(url) as response:
        assert response.read() == b"hi\n"
    with pytest.raises(urllib.error.HTTPError, match="403") as refusal:
        opener.open(url)
    refusal.value.close()


def test_an_upload_must_have_the_size_that_it_declared(paseo_daemon, app):
    def upload(size):
        fields = {"fileName": "../a b?.txt", "mimeType": "text/plain", "modifiedAt": ""}
        app.send("file.upload.request", requestId="u", size=size, **fields)
        send(app, wire.FileChunkFrame("u", b"h"), wire.FileChunkFrame("u", b"i"), wire.FileEndFrame("u"))
        (reply,) = app.drain("file.upload.response")
        return reply

    assert upload(5)["error"] == "Upload size mismatch: expected 5, received 2."
    assert upload(1)["error"] == "Upload exceeded declared size: expected 1, received 2."
    file = upload(2)["file"]
    assert (file["fileName"], paseo_daemon.read_file(file["path"])) == ("a b_.txt", b"hi")


@pytest.mark.paseo_daemon("0.5.0-beta.4")
def test_a_write_reaches_watchers_and_a_stale_one_conflicts(app):
    seen = app.ask("fs.file.subscribe.request", cwd="/p", path="t.txt", subscriptionId="f")["initial"]
    expected = {"expectedModifiedAt": seen["modifiedAt"], "expectedRevision": seen["revision"]}
    for status in ("written", "conflict"):
        reply = app.ask("fs.file.write.request", cwd="/p", path="t.txt", content="longer", **expected)
        assert reply["result"]["status"] == status
    assert [each["version"]["size"] for each in app.drain("fs.file.update")] == [6]


def test_a_terminal_streams_until_its_shell_exits(app, paseo_daemon):
    assert app.ask("create_terminal_request", cwd="/p")["error"] == "workspaceId is required"
    app.ask("open_project_request", cwd="/p")
    app.send("subscribe_terminals_request", cwd="/p")
    id = app.ask("create_terminal_request", cwd="/p/sub")["terminal"]["id"]
    slot = app.ask("subscribe_terminal_request", terminalId=id)["slot"]
    if paseo_daemon.behaviour.since("0.15.0"):
        assert frame(app).data.endswith(b"$ ")
    else:
        screen = frame(app).snapshot
        size = len(screen.grid), len(screen.grid[0])
        assert (size, screen.cursor.col, screen.grid_wrapped) == ((24, 80), 2, None)
    app.send("terminal_input", terminalId=id, message={"type": "resize", "rows": 3, "cols": 8})
    send(app, wire.TerminalInputFrame(slot, b"stty sizz\x7fe\x1b[A\r"))
    assert frame(app) == wire.TerminalOutputFrame(slot, b"stty sizz\b \be\r\n3 8\r\n$ ")
    assert app.ask("capture_terminal_request", terminalId=id)["lines"] == ["$ stty s", "ize", "3 8", "$"]
    assert app.ask("capture_terminal_request", terminalId=id, start=1, end=-2)["lines"] == ["ize", "3 8"]
    send(app, wire.TerminalInputFrame(slot, b"\x04"))
    messages = app.drain()
    lists = [len(each["payload"]["terminals"]) for each in messages if each["type"] == "terminals_changed"]
    assert (lists, messages[-2]["type"]) == ([0, 1, 0], "terminal_stream_exit")
    assert app.ask("subscribe_terminal_request", terminalId=id)["error"] == "Terminal not found"


@pytest.mark.parametrize(
    ("line", "printed"),
    [
        ("echo 'a  b' c", "a  b c\n"),
        ("cd sub && pwd; ls -l", "/p/sub\nf\n"),
        ("cd no && pwd; pwd", "cd: no: No such directory\n/p\n"),
        ("echo a > n; echo b >> n; cat n; rm n; ls", "a\nb\nsub\n"),
        ("echo a > sub", "sh: cannot create sub\n"),
        ("python -c 1", "sh: python: command not found\n"),
        ("echo 'open", "sh: No closing quotation\n"),
        ("exit; echo late", ""),
    ],
)
def test_the_shell(line, printed):
    disk = Disk(lambda path: None)
    disk.declare("/p", {"sub/f": ""})
    assert Shell(disk, "/p").run(line) == printed
