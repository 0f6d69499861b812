"""`paseo-compat` never quotes a pairing link, wherever on the command line it was put."""

from urllib.parse import quote

import pytest
from support import compat

from paseo_protocol.client import Address
from paseo_protocol.client.core.pairing import Pairing, write_link

PAIRING = Pairing("srv_a", bytes(range(32)))
OFFER = write_link("127.0.0.1:1", PAIRING)
URI = f"relay://127.0.0.1:1/srv_a?key={PAIRING.key_spellings[1]}&password=hunter2"


@pytest.mark.parametrize(
    "arguments",
    [
        [OFFER],
        ["record", OFFER, "--host", "127.0.0.1:1"],
        ["replay", URI],
        ["matrix", f"--release={OFFER}"],
        ["matrix", f"--release={URI}"],
        ["diff", f"http://127.0.0.1:1/#connect={URI}", "next"],
    ],
    ids=range(6),
)
def test_a_misplaced_link_is_refused_with_advice(arguments, tmp_path):
    done = compat(*arguments, cwd=tmp_path)
    advice = "paseo-compat: a pairing link goes after --host, with `record` or `matrix`\n"
    assert (done.returncode, done.stdout, done.stderr) == (2, "", advice)


@pytest.mark.parametrize("content", [URI, quote(URI, safe="")], ids=["unescaped", "escaped"])
def test_a_link_with_a_password_is_not_taken_for_its_web_address(content):
    address = Address.parse(f"https://example.invalid/#connect={content}")
    assert (address.host, address.pairing, address.password) == ("127.0.0.1", PAIRING, "hunter2")
