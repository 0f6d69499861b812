"""The models, our validator and `jsonschema` give one verdict on valid and mutated frames of every type."""

import json
from dataclasses import replace

import pytest
from effort import examples
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from paseo_protocol import ProtocolError, decode_app_frame, decode_daemon_frame, encode_frame
from paseo_protocol.schema.history.releases import shipped_releases
from paseo_protocol.schema.model.reference import jsonschema_accepts
from paseo_protocol.schema.model.validation import STRICT
from paseo_protocol.schema.values import identity
from paseo_protocol.testing import frames
from paseo_protocol.testing.strategies import mutations, values

PASEO = shipped_releases().reader
FIRST_STAGE = replace(STRICT, refine=False)
DECODERS = {"app": decode_app_frame, "daemon": decode_daemon_frame}
EXAMPLES = examples(quick=2, thorough=5)
"""For each message. The first is the smallest one, and the rest are random."""
SEEDED = settings(max_examples=5, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))


def agreed_verdict(sender, frame):
    text = json.dumps(frame)
    frame, root = json.loads(text), PASEO.roots[sender]
    verdict = jsonschema_accepts(root.sites[0], frame, FIRST_STAGE)
    assert FIRST_STAGE.accepts(root, frame) == verdict
    if verdict:
        assert identity(json.loads(encode_frame(DECODERS[sender](text)))) == identity(frame)
    else:
        with pytest.raises(ProtocolError):
            DECODERS[sender](text)
    return verdict


@pytest.mark.parametrize("message", PASEO.messages, ids=lambda message: message.schema.name)
@settings(SEEDED, max_examples=EXAMPLES)
@given(data=st.data())
def test_models_and_jsonschema_agree(message, data):
    body = data.draw(values(message.schema))
    assert agreed_verdict(message.sender, message.framed(body))
    for _ in range(3):
        agreed_verdict(message.sender, message.framed(data.draw(mutations(body))))


@SEEDED
@given(frames("daemon", "agent_stream", release="0.1.102"))
def test_frames_of_a_release_have_nothing_from_later_ones(frame):
    assert frame["message"]["type"] == "agent_stream"
    assert "turnId" not in frame["message"]["payload"]["event"]
