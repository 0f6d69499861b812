import pytest

from paseo_protocol import ProtocolError
from paseo_protocol.base import Unknown
from paseo_protocol.messages import ServerInfo, Status
from paseo_protocol.wire import announced_features, normalize, parse_status, status_message


def status(**payload):
    return Status.model_validate({"type": "status", "payload": payload})


def server_info(**more):
    return status(**{"status": "server_info", "serverId": "s", **more})


def test_only_known_features_that_are_true_count_and_all_are_kept():
    message = server_info(features={"providersSnapshot": True, "directorySync": False, "timeTravel": True})
    info = parse_status(message)
    assert isinstance(info, ServerInfo)
    assert announced_features(info) == {"providersSnapshot"}
    assert announced_features(parse_status(server_info())) == set()
    assert status_message(info) == message


def test_an_unlisted_status_is_unknown():
    parsed = parse_status(status(status="sunny", warm=True))
    assert isinstance(parsed, Unknown)
    assert parsed.raw == {"status": "sunny", "warm": True}


def test_a_known_status_with_a_bad_field_fails_its_request():
    with pytest.raises(ProtocolError) as caught:
        parse_status(status(status="agent_create_failed", requestId="r", error=7), tolerant=True)
    error = caught.value
    assert (error.message_type, error.path) == ("status:agent_create_failed", "/message/payload/error")
    assert error.request_id == "r"


def test_normalising_first_rescues_an_odd_server_info():
    message = server_info(serverId=" s ", hostname=7, version=" 1.0 ", features={"providersSnapshot": "true"})
    info = parse_status(normalize(message))
    assert (info.server_id, info.hostname, info.version) == ("s", None, "1.0")
    assert announced_features(info) == set()
    with pytest.raises(ProtocolError):
        parse_status(message)
