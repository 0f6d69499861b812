"""`paseoctl` with a pairing link, and with HTTP headers."""

import base64
import json

import pytest

from paseo_protocol.cli.ctl.discovery import candidates
from paseo_protocol.cli.ctl.settings import CommandError
from paseo_protocol.client.core.pairing import Pairing, write_link

LINK = write_link("127.0.0.1:1", Pairing("srv_a", bytes(range(32))))


@pytest.mark.paseo_daemon("latest", relay=True)
def test_a_link_reaches_the_daemon_and_each_fault_has_its_code(ctl, paseo_daemon):
    def code_of(*arguments):
        shown = ctl(*arguments, "--json", status=1).stderr
        assert "eyJ" not in shown
        return json.loads(shown)["error"]["code"]

    link, agent = paseo_daemon.relay.link, paseo_daemon.add_agent()
    assert [each["id"] for each in ctl.json("ls", "-g", "--host", link)] == [agent.id]
    paseo_daemon.relay.tamper()
    assert code_of("ls", "--host", link) == "TAMPERED_FRAME"
    paseo_daemon.relay.renew_key()
    assert code_of("ls", "--host", link) == "WRONG_KEY"
    assert code_of("ls", "--host", link[:-9]) == "INVALID_HOST"
    assert code_of("ls", link) == "INVALID_USAGE"


@pytest.mark.paseo_daemon("latest", password="t0ken")
def test_headers_reach_the_server_and_one_without_quotes_is_not_printed(ctl):
    assert ctl.json("--header", "Authorization: Bearer t0ken", "ls", "--header", "A: b") == []
    error = ctl.error("ls", "--header", "Authorization:", "Bearer", "t0ken")
    assert ("'Name: value'" in error, "t0ken" in error) == (True, False)


def test_the_variable_is_used_unless_there_is_a_flag_or_a_relay():
    environment = {"PASEO_HEADERS": "A: b\r\n\r\nC:d:e\r\n"}
    assert candidates("a:1", environment)[0].headers == (("A", "b"), ("C", "d:e"))
    assert candidates(LINK, environment)[0].headers == ()
    assert candidates(LINK, environment, ["F: g"])[0].headers == (("F", "g"),)
    with pytest.raises(CommandError, match=r"^PASEO_HEADERS: write each header as 'Name: value'$"):
        candidates("a:1", {"PASEO_HEADERS": "t0ken"})


@pytest.mark.paseo_daemon("latest", relay=True)
def test_a_link_that_asks_for_the_protected_handshake_gets_a_warning(run, paseo_daemon):
    start, _, offer = paseo_daemon.relay.link.partition("#offer=")
    asking = json.loads(base64.urlsafe_b64decode(f"{offer}==")) | {"minimumSecurityMode": "protected"}
    offer = base64.urlsafe_b64encode(json.dumps(asking).encode()).decode()
    result = run(f"ls --json --host {start}#offer={offer}")
    assert (result.out, offer in result.err) == ("[]\n", False)
    assert result.err.startswith("Warning: ")
    assert "protection" in result.err
