"""The channel and the pairing links, without a socket. Upstream 0.5.0-beta.4 made the vectors."""

import json
import traceback
from base64 import b64decode, b64encode, urlsafe_b64encode
from pathlib import Path
from urllib.parse import quote

import pytest

from paseo_protocol.client import Address, TamperedFrame
from paseo_protocol.client.core.channel import MAX_MESSAGE_SIZE, MAX_RELAY_FRAME_SIZE, Channel, check_size
from paseo_protocol.client.nacl_box import NaclBox
from paseo_protocol.links import without_links
from paseo_protocol.traffic.secrets import Secrets
from paseo_protocol.wire import ProtocolError

VECTORS = json.loads((Path(__file__).parent / "stored/relay.json").read_text("utf-8"))
LINK, OFFER = VECTORS["offers"][0]["link"], VECTORS["offers"][0]["offer"]
CONTENT, KEY = LINK.partition("#offer=")[2], OFFER["daemonPublicKeyB64"]
URI = f"relay://relay.example:443/{OFFER['serverId']}?key={quote(KEY, safe='')}&ssl=true"


def box_of(side, peer):
    return NaclBox(b64decode(VECTORS[peer]["publicKey"]), b64decode(VECTORS[side]["secretKey"]))


def value_of(described):
    ((kind, value),) = described.items()
    return value if kind == "text" else b64decode(value)


def ends(binary):
    client, daemon = Channel(box_of("client", "daemon")), Channel(box_of("daemon", "client"))
    assert client.take_ready(daemon.answer(client.hello(), binary=binary))
    return client, daemon


def link_with(**changes):
    return "https://app.example/#offer=" + urlsafe_b64encode(json.dumps(OFFER | changes).encode()).decode()


@pytest.mark.parametrize("vector", VECTORS["bundles"])
def test_the_box_makes_upstreams_bundles_byte_for_byte(vector):
    plain, bundle = value_of(vector["plain"]), b64decode(vector["bundleB64"])
    plain = plain.encode() if isinstance(plain, str) else plain
    assert box_of("client", "daemon").encrypt(plain, bundle[:24]) == bundle[24:]
    assert box_of("daemon", "client").decrypt(bundle[24:], bundle[:24]) == plain


@pytest.mark.parametrize("session", VECTORS["sessions"])
def test_both_ends_speak_upstreams_handshakes_and_framings(session):
    client, daemon = Channel(box_of("client", "daemon")), Channel(box_of("daemon", "client"))
    assert client.hello() == VECTORS["sessions"][0]["hello"]
    assert daemon.answer(session["hello"], binary=True) == session["ready"]
    assert client.take_ready(session["ready"])
    assert not client.is_proven
    for frame in session["fromDaemon"]:
        plain, wire = value_of(frame["plain"]), value_of(frame["wire"])
        assert client.open(wire) == plain
        assert client.open(session["ready"]) is None
        ours = client.seal(plain)
        assert (type(ours), len(ours), daemon.open(ours)) == (type(wire), len(wire), plain)
    assert client.is_proven


def test_only_a_ready_opens_the_channel_and_only_true_agrees_on_binary_frames():
    client = Channel(box_of("client", "daemon"))
    assert not any(map(client.take_ready, ["", "[]", b"\xff", "[" * 100_000, client.hello()]))
    assert client.take_ready('{"type":"e2ee_ready","capabilities":{"binaryCiphertext":1}}')
    assert isinstance(client.seal(b"\x01\x00"), str)


@pytest.mark.parametrize("binary", [True, False])
def test_whatever_the_daemon_did_not_send_is_tampering(binary):
    client, daemon = ends(binary)
    bundle = b64decode(daemon.seal('{"type":"pong"}'))
    flipped = [bundle[:n] + bytes([bundle[n] ^ 1]) + bundle[n + 1 :] for n in range(len(bundle))]
    cut = [bundle[:n] for n in range(len(bundle))]
    forged = ['{"type":"pong"}', "not base64!", "é", client.seal("reflected")]
    for frame in [*flipped, *cut, *(b64encode(each).decode() for each in flipped + cut), *forged]:
        with pytest.raises(TamperedFrame):
            client.open(frame)
    assert not client.is_proven
    assert client.open(f" {urlsafe_b64encode(bundle).decode().rstrip('=')}\n") == '{"type":"pong"}'


def test_the_largest_message_fills_a_relays_frame_exactly():
    check_size(largest := "x" * MAX_MESSAGE_SIZE)
    assert len(ends(True)[0].seal(largest)) == MAX_RELAY_FRAME_SIZE
    with pytest.raises(ProtocolError, match="a relay carries at most 25,165,784"):
        check_size(largest[1:] + "é")


@pytest.mark.parametrize("vector", VECTORS["offers"])
def test_upstreams_links_give_its_socket_urls(vector):
    address = Address.parse(vector["link"])
    assert (address.url, address.pairing.daemon_key) == (vector["socketUrl"], b64decode(KEY))
    assert "key" not in f"{address!r} {address.pairing!r} {address}"


@pytest.mark.parametrize(
    "text",
    [
        f"\ufeff {LINK}\r\n",
        f"#offer={CONTENT}==",
        f"{LINK[:90]}\n  {LINK[90:]}",
        LINK.replace("#offer=", r"\#offer\="),
        LINK.replace("#offer=", "%23offer%3D"),
        link_with(later="ignored", relay={"endpoint": "Relay.Example:443"}),
        URI,
        f"{URI}&key=second",
        f"https://app.example/#connect={quote(URI, safe='')}",
    ],
    ids=range(9),
)
def test_other_spellings_of_a_link_mean_the_same_and_are_hidden_too(text):
    assert Address.parse(text) == Address.parse(LINK)
    for hidden in (without_links(text), Secrets().from_text(text)):
        assert CONTENT[:40] not in hidden
        assert KEY[:20] not in hidden


def test_a_link_may_ask_for_the_protected_handshake():
    links = [LINK, link_with(minimumSecurityMode="protected"), f"{URI}&security=protected"]
    assert [Address.parse(link).pairing.asks_for_protection for link in links] == [False, True, True]


def test_a_links_password_is_hidden_whatever_its_characters():
    assert without_links(f"({URI}&password=a!b~(c).d).") == "(***)."


def test_what_only_resembles_a_link_is_an_address():
    assert Address.parse("relay:6767") == Address("relay")
    assert Address.parse(f"tcp://a:1?password={CONTENT}").password == CONTENT
    assert Address.parse(f"{URI}&password=a+b").password == "a b"


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (LINK[:-20], "cut short"),
        (f"{LINK}é", "cut short"),
        ("#offer=", "cut short"),
        (LINK.replace("#offer", "ofer"), "no `#offer=`"),
        (CONTENT, "no `#offer=`"),
        (link_with(v=3), "version 2"),
        (link_with(serverId=""), "names no daemon"),
        (link_with(serverId="\x1b[2J"), "names no daemon"),
        (link_with(daemonPublicKeyB64=KEY[:-4]), "no key"),
        (link_with(relay=KEY), "how to reach"),
        (link_with(relay={"endpoint": "a:1", "useTls": "no"}), "how to reach"),
        *(
            (link_with(relay={"endpoint": endpoint}), "HOST:PORT")
            for endpoint in ("a", "a:0", "wss://a:1", "a:1/b", "a b:1", "[:1", f"a:{KEY}", None)
        ),
        (URI.replace("//", "//user@"), "HOST:PORT"),
        (URI.replace("?", "&"), "no key"),
        (f"#connect={KEY}", "no `relay://`"),
    ],
    ids=lambda value: value[:12],
)
def test_a_damaged_link_is_explained_and_never_quoted(text, fault):
    with pytest.raises(ValueError, match=f"the pairing link is not valid: .*{fault}") as caught:
        Address.parse(text)
    assert caught.value.__context__ is None
    shown = "".join(traceback.format_exception(caught.value))
    assert CONTENT[:12] not in shown
    assert KEY[:12] not in shown
