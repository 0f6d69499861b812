import asyncio
import json
import re
import shutil
from http.client import HTTPConnection
from pathlib import Path

import pytest
from support import compat
from websockets.datastructures import Headers
from websockets.http11 import Request

from paseo_protocol.hosting.webui import WebUi
from paseo_protocol.standin import StandIn

PAGE = Path(__file__).with_name("page")
HASHED = "app-0123456789abcdef.js"
HOSTILE = '</script><script>document.title="taken"</script>&'


@pytest.fixture
def site(tmp_path):
    build = tmp_path / "build"
    shutil.copytree(PAGE, build)
    (build / "api").mkdir()
    for name in (HASHED, "a b.css", "api/file", "apiary"):
        (build / name).write_text("content")
    (tmp_path / "build-secret").write_text("outside")
    (build / "link").symlink_to(tmp_path / "build-secret")
    with StandIn(web_ui=build, label=HOSTILE) as daemon:

        def get(path, method="GET", **headers):
            connection = HTTPConnection(daemon.address)
            connection.request(method, path, headers=headers)
            with connection.getresponse() as response:
                return response.status, response.headers, response.read().decode()

        get.build, get.address = build, daemon.address
        yield get


def hint_in(page):
    return json.loads(re.search(r"__PASEO_INITIAL_DAEMON_CONNECTION__=([^<]*)</script>", page)[1])


def test_t15_10_other_prefixes_are_not_the_apps(site):
    assert [site(path)[0] for path in ("/api", "/api/file", "/mcp/", "/public?x", "/%61pi/file")] == [404] * 5
    assert site("/apiary")[2] == "content"


@pytest.mark.skipif("method" not in Request.__dataclass_fields__, reason="this websockets accepts only GET")
def test_t15_10_head_is_answered_and_other_methods_are_not_the_apps(site):
    assert site("/", "POST")[0] == 404
    for path in ("/", "/app.js"):
        status, headers, body = site(path, "HEAD")
        assert (status, body, int(headers["Content-Length"])) == (200, "", len(site(path)[2]))
    (site.build / "index.html").unlink()
    assert site("/app.js")[0] == 404


@pytest.mark.parametrize(
    "path",
    [
        "/",
        "/index.html",
        "/agents/7?x",
        "/link",
        "/../build-secret",
        "/%2e%2e%2fbuild-secret",
        "//etc/passwd",
        "/%00",
        "/" + "a" * 300,
    ],
)
def test_t15_11_what_is_no_file_of_the_build_gets_the_page(site, path):
    status, headers, body = site(path)
    assert (status, headers["Content-Type"], hint_in(body)["listen"]) == (
        200,
        "text/html; charset=utf-8",
        site.address,
    )


def test_t15_12_the_hint_stays_text(site):
    host = '<b>&".localhost'
    page = site("/", Host=host)[2]
    assert hint_in(page) == {"listen": host, "useTls": False, "label": HOSTILE}
    assert "</script></head>" in page
    assert site("/", Host="rebound.example")[0] == 403
    (site.build / "index.html").write_text("<p>no head")
    assert site("/")[2].startswith("<script>")


def test_every_index_gets_the_hint_however_it_is_reached(site):
    (site.build / "docs").mkdir()
    (site.build / "docs/index.html").write_text("inner")
    (site.build / "alias").symlink_to("index.html")
    for path in ("/docs", "/docs/", "/docs/index.html", "/alias", "/x/../index.html/"):
        _, headers, body = site(path)
        assert (hint_in(body)["label"], headers["Expires"]) == (HOSTILE, "0")
        assert body.endswith("inner") == path.startswith("/docs")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_page_with_a_bom_is_served_as_the_plain_one(site, encoding):
    for page in ("<head></head>é", "é"):
        (site.build / "index.html").write_text(page, "utf-8")
        plain = site("/")[2]
        (site.build / "index.html").write_text(f"\ufeff{page}", encoding)
        assert site("/")[2] == plain


def test_ranges_and_headers_that_are_no_concern_of_the_server(site):
    assert site("/apiary", Range="bytes=1-3")[::2] == (206, "ont")
    assert site("/apiary", Range="bytes=99-")[0] == 416
    assert site("/apiary", Upgrade="h2c", Cookie="é=€".encode())[::2] == (200, "content")


def test_t15_14_cache_headers(site):
    page = site("/deep/link")[1]
    assert (page["Cache-Control"].split(", ")[0], page["Pragma"], page["Expires"]) == (
        "no-store",
        "no-cache",
        "0",
    )
    assert site(f"/{HASHED}")[1]["Cache-Control"] == "public, max-age=31536000, immutable"
    _, headers, _ = site("/a%20b.css")
    assert (headers["Cache-Control"], headers["Content-Type"]) == ("no-cache", "text/css; charset=utf-8")
    assert site("/a%20b.css", **{"If-None-Match": headers["ETag"]})[0] == 304


def test_a_folder_that_is_no_build_is_refused(tmp_path):
    done = compat("daemon", "--web-ui", tmp_path, "--listen", "0")
    assert (done.returncode, "index.html" in done.stderr) == (2, True)


@pytest.mark.parametrize(("said", "tls"), [("https", True), ("https, http", True), ("http", False)])
def test_t15_12_a_local_proxy_says_whether_it_ended_tls(site, said, tls):
    assert hint_in(site("/", **{"X-Forwarded-Proto": said})[2])["useTls"] is tls


@pytest.mark.parametrize(
    ("peer", "believed"), [("::ffff:127.0.0.1", True), ("::1", True), ("192.0.2.1", False)]
)
def test_t15_12_only_a_local_proxy_is_believed(peer, believed):
    request = Request("/", Headers({"Host": "localhost", "X-Forwarded-Proto": "https"}))
    response = asyncio.run(WebUi(PAGE, "label", tls=False).respond(request, (peer, 1)))
    assert hint_in(response.body.decode())["useTls"] is believed


@pytest.mark.parametrize(
    ("accepted", "encoding", "body"),
    [("gzip, br", "br", "brotli"), ("GZIP, br; q=0", "gzip", "gzip"), ("identity", None, "content")],
)
def test_a_compressed_sibling_is_sent_in_the_files_place(site, accepted, encoding, body):
    (site.build / f"{HASHED}.br").write_text("brotli")
    (site.build / f"{HASHED}.gz").write_text("gzip")
    _, headers, sent = site(f"/{HASHED}", **{"Accept-Encoding": accepted})
    assert (headers["Content-Encoding"], headers["Vary"], sent) == (encoding, "Accept-Encoding", body)
    assert "javascript" in headers["Content-Type"]
    assert "immutable" in headers["Cache-Control"]
