from paseo_protocol.messages import AppEnvelope, CreateAgentRequest, Hello
from paseo_protocol.wire import TextChunks, join_text, normalize


def test_defaults_are_filled_in_only_by_normalising():
    attachment = {
        "type": "forge_issue",
        "mimeType": "application/paseo-forge-issue",
        "number": 1,
        "title": "t",
        "url": "u",
    }
    message = {
        "type": "create_agent_request",
        "requestId": "r",
        "config": {"provider": "p", "cwd": "/"},
        "attachments": [attachment],
    }
    frame = AppEnvelope(message=CreateAgentRequest.model_validate(message))
    assert normalize(frame).message.attachments[0].forge == "github"
    assert frame.message.model_dump() == message


def test_a_client_id_is_trimmed():
    assert normalize(Hello(client_id=" c ", client_type="cli", protocol_version=1)).client_id == "c"


def test_halves_of_a_character_are_joined():
    assert join_text("a\ud83d", "\ude00b") == "a😀b"
    assert join_text("a\ud83d", "b") == "a\ud83db"
    assert join_text("", "") == ""


def test_chunks_come_out_printable():
    chunks = TextChunks()
    shown = [chunks.feed(chunk) for chunk in ("a\ud83d", "", "\ude00\ud83d", "b\ud83d")]
    assert [*shown, chunks.flush(), chunks.flush()] == ["a", "", "😀", "\ufffdb", "\ufffd", ""]
