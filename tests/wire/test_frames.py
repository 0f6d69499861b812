import json
import pickle
import subprocess
import sys
import traceback

import pytest

from paseo_protocol import ProtocolError, decode_app_frame, decode_daemon_frame, encode_frame, messages
from paseo_protocol.base import Unknown, UnknownValue
from paseo_protocol.messages.tables import APP_MESSAGES, APP_MODELS, DAEMON_MODELS, SECOND_STAGE_MODELS
from paseo_protocol.wire import MAX_DEPTH, MAX_FRAME_SIZE

HELLO = {"type": "hello", "clientId": "c", "clientType": "cli", "protocolVersion": 1}
TEXT = {"type": "assistant_message", "text": "hi"}
CALL = {"type": "tool_call", "callId": "c", "name": "n", "status": "running", "error": None}
SHELL = {"type": "shell", "command": "ls"}


def session(message):
    return json.dumps({"type": "session", "message": message})


def stream(item=TEXT, **more):
    event = {"type": "timeline", "provider": "claude", "item": item}
    return session(
        {"type": "agent_stream", "payload": {"agentId": "a", "event": event, "timestamp": "t", **more}}
    )


def refusal(data, decode=decode_daemon_frame, **options):
    with pytest.raises(ProtocolError) as caught:
        decode(data, **options)
    return caught.value


def item_of(frame):
    return frame.message.payload.event.item


@pytest.mark.parametrize(
    "text",
    [
        stream(),
        stream(seq=10**30, extra={"a": [1, 1.5, None]}, agent_id="not the field"),
        stream({**CALL, "detail": SHELL}),
        stream({**CALL, "detail": {**SHELL, "exitCode": None}}),
        stream({**TEXT, "text": "cut \ud83d", "\udc00": {"\ud83d": "\U0010fffd"}}),
        '{"type":"pong"}',
    ],
)
def test_a_frame_is_the_same_however_it_is_spelled_and_encodes_back(text):
    value = json.loads(text)
    frame = decode_daemon_frame(text)
    assert json.loads(encode_frame(frame).encode()) == value
    for spelling in text.encode(), json.dumps(value, sort_keys=True, indent=1):
        assert decode_daemon_frame(spelling) == frame
    assert decode_daemon_frame(json.dumps(value, ensure_ascii=False)) == frame
    assert pickle.loads(pickle.dumps(frame)) == frame


def test_keys_after_the_message_are_kept():
    text = stream()[:-1] + ', "trace": {"id": 1}}'
    assert decode_daemon_frame(text).model_extra == {"trace": {"id": 1}}


def test_a_lone_surrogate_passes_a_constrained_string():
    assert decode_app_frame(json.dumps({**HELLO, "clientId": "\ud83d"})).client_id == "\ud83d"


def test_numbers_are_javascripts():
    assert repr(decode_daemon_frame(stream(seq=2.0)).message.payload.seq) == "2"
    for written in "1.5", "true", '"1"', "null", "NaN", "1e400":
        assert refusal(stream(seq=7).replace("7", written)).path == "/message/payload/seq"
    for written in "NaN", "-Infinity", "[1e400]":
        assert refusal(stream(extra=7).replace("7", written)).path == "/message/payload/extra"


@pytest.mark.parametrize(
    ("text", "message_type", "path"),
    [
        (stream({**CALL, "detail": {**SHELL, "command": 1}}), "agent_stream", "/event/item/detail/command"),
        (stream({**CALL, "status": "paused", "detail": SHELL}), "agent_stream", "/event/item/status"),
        (stream({"type": "error", "error": {"message": "m"}}), "agent_stream", "/event/item/message"),
        (stream({"type": "poll"}), "agent_stream", "/event/item/type"),
        (stream(7), "agent_stream", "/event/item"),
        (stream(**{"a/b~\ud83d": float("nan")}), "agent_stream", "/a~1b~0\ud83d"),
        (
            session({"type": "rpc_error", "payload": {"request_id": "r", "error": ""}}),
            "rpc_error",
            "/requestId",
        ),
    ],
)
def test_an_error_points_into_the_frame(text, message_type, path):
    error = refusal(text)
    assert (error.message_type, error.path) == (message_type, f"/message/payload{path}")


def test_an_error_names_the_request_that_it_fails():
    reply = {"type": "fetch_agents_response", "payload": {"requestId": "r1", "entries": 7}}
    error = pickle.loads(pickle.dumps(refusal(session(reply))))
    assert error.request_id == "r1"
    assert str(error) == "fetch_agents_response at /message/payload/entries: should be an array"
    assert refusal(session({"type": "new", "requestId": "r2"}), decode_app_frame).request_id == "r2"


@pytest.mark.parametrize(
    "data",
    [
        "",
        "[]",
        "null",
        "{",
        b"\xff",
        stream().encode("utf-16"),
        "\ud83d",
        "9" * 5000,
        stream() + "}",
        session(7),
    ],
    ids=lambda data: ascii(data[:12]),
)
def test_anything_malformed_is_a_protocol_error(data):
    assert refusal(data, tolerant=True).reason


@pytest.mark.parametrize("data", [None, 7, {"type": "ping"}, ["{}"]])
def test_what_is_not_text_is_a_protocol_error(data):
    assert str(refusal(data)) == f"frame: should be JSON as str or bytes, not {type(data).__name__}"


@pytest.mark.parametrize("buffer", [bytearray, memoryview])
def test_any_buffer_is_read_as_bytes(buffer):
    assert decode_daemon_frame(buffer(stream().encode())) == decode_daemon_frame(stream())
    assert refusal(buffer(stream(seq="1").encode())).path == "/message/payload/seq"


def test_the_last_of_a_repeated_key_counts():
    repeated = stream(seq=2).replace('"seq"', '"seq": 1, "seq"')
    assert decode_daemon_frame(repeated).message.payload.seq == 2
    assert refusal(repeated.replace('"seq": 2', '"seq": "2"')).path == "/message/payload/seq"


def test_limits():
    def nested(depth):
        return session({"type": "ping", "requestId": "r", "x": 7}).replace(
            "7", "[" * depth + "1" + "]" * depth
        )

    deepest = nested(MAX_DEPTH - 2)
    assert json.loads(encode_frame(decode_app_frame(deepest))) == json.loads(deepest)
    for depth in MAX_DEPTH - 1, 100_000:
        assert (
            str(refusal(nested(depth), decode_app_frame))
            == "ping: is nested deeper than the limit of 200 levels"
        )
    oversized = stream().replace("hi", "x" * MAX_FRAME_SIZE)
    assert str(refusal(oversized)) == "agent_stream: is larger than the limit of 100 MiB"


def test_errors_and_reprs_hold_no_secret_and_no_control_character():
    secret = "".join(["hunter", "2"])
    for wrong in (
        {"clientType": secret},
        {"auth": {"kind": secret}},
        {"auth": secret},
        {"protocolVersion": secret},
    ):
        error = refusal(json.dumps({**HELLO, **wrong}), decode_app_frame)
        assert secret not in "".join(traceback.format_exception(error)) + repr(error)
    hello = {**HELLO, "auth": {"kind": "password", "password": secret}, "env": {"API_KEY": secret}}
    assert secret not in f"{decode_app_frame(json.dumps(hello))!r}"
    assert str(refusal(session({"type": "\x1b[2J\n"}))).startswith(r"\x1b[2J\n at /message/type")


@pytest.mark.parametrize(
    ("text", "part", "raw"),
    [
        ('{"type": "new"}', lambda frame: frame, {"type": "new"}),
        (
            session({"type": "new", "a": "\ud83d"}),
            lambda frame: frame.message,
            {"type": "new", "a": "\ud83d"},
        ),
        (stream({"type": "poll", "n": None}), item_of, {"type": "poll", "n": None}),
        (stream({**CALL, "status": "paused"}), item_of, {**CALL, "status": "paused"}),
        (stream({**CALL, "detail": {"type": "new"}}), lambda frame: item_of(frame).detail, {"type": "new"}),
    ],
)
def test_tolerance_keeps_an_unknown_branch(text, part, raw):
    refusal(text)
    frame = decode_daemon_frame(text, tolerant=True)
    assert isinstance(part(frame), Unknown)
    assert part(frame).raw == raw
    assert json.loads(encode_frame(frame)) == json.loads(text)


def test_tolerance_keeps_an_unknown_enum_value():
    hello = decode_app_frame(json.dumps({**HELLO, "clientType": "watch"}), tolerant=True)
    assert isinstance(hello.client_type, UnknownValue)
    assert json.loads(encode_frame(hello))["clientType"] == hello.client_type == "watch"


@pytest.mark.parametrize("item", [{**TEXT, "text": 1}, {"text": "no tag"}, {"type": 1}, CALL])
def test_tolerance_does_not_excuse_a_fault(item):
    assert refusal(stream(item), tolerant=True).path.startswith("/message/payload/event/item/")


def test_encoding_writes_wire_keys_and_nothing_that_was_not_set():
    frame = messages.AppEnvelope(message=messages.FetchAgentsRequest(request_id="r", scope=None))
    assert (
        encode_frame(frame) == '{"type":"session","message":{"type":"fetch_agents_request","requestId":"r"}}'
    )


def test_encoding_refuses_a_wrongly_built_frame():
    hello = decode_app_frame(json.dumps(HELLO))
    request = messages.FetchAgentsRequest(request_id="r")
    for update in {"client_type": "watch"}, {"client_id": None}, {"protocol_version": float("nan")}:
        assert refusal(hello.model_copy(update=update), encode_frame).message_type == "hello"
    assert "JSON cannot" in refusal(hello.model_copy(update={"client_id": object()}), encode_frame).reason
    assert "envelope" in refusal(request, encode_frame).reason
    with pytest.raises(ValueError, match="known 'type'"):
        messages.DaemonEnvelope(message=request)


def test_the_tables_lead_to_the_models():
    replies = {**DAEMON_MODELS, **SECOND_STAGE_MODELS}
    requests = {name: info.reply for name, info in APP_MESSAGES.items() if info.reply}
    assert requests["create_agent_request"] == "status:agent_created"
    assert all(APP_MODELS[name].reply_model() is replies[reply] for name, reply in requests.items())


def loaded_by(code):
    command = [sys.executable, "-c", f"import sys, paseo_protocol; {code}; print(*sys.modules)"]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())


def test_only_what_is_used_is_imported():
    assert "pydantic" not in loaded_by("pass")
    loaded = loaded_by(f"paseo_protocol.decode_daemon_frame({stream()!r})")
    assert DAEMON_MODELS["agent_stream"].__module__ in loaded
    assert DAEMON_MODELS["checkout_status_response"].__module__ not in loaded
    assert not loaded & {"paseo_protocol.schema", "paseo_protocol.codegen", "jsonschema"}
