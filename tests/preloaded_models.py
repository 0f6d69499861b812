"""Builds the validators that most `paseoctl` commands need. Only `preloaded.py` imports this.

A validator is built on first use, and a short `paseoctl` command would spend half of its time on that. A
message that is not listed here is still built by the command that meets it.
"""

import json
from contextlib import suppress

from paseo_protocol import messages as m
from paseo_protocol.base.validators import validator_of
from paseo_protocol.wire import ProtocolError, decode_app_frame, decode_daemon_frame

SENT = [
    m.AgentTimelineSetSubscriptionRequest,
    m.CreateAgentRequest,
    m.FetchAgentRequest,
    m.FetchAgentsRequest,
    m.FetchAgentTimelineRequest,
    m.SendAgentMessageRequest,
    m.WaitForFinishRequest,
    m.WorkspaceCreateRequest,
]
RECEIVED = [
    m.AgentStream,
    m.AgentUpdate,
    m.FetchAgentResponse,
    m.FetchAgentsResponse,
    m.FetchAgentTimelineResponse,
    m.Status,
    m.WaitForFinishResponse,
    m.WorkspaceCreateResponse,
]
OTHERS = [m.AgentCreatedStatus, m.AgentSnapshot, m.AppEnvelope, m.Hello, m.ServerInfo]

for model in SENT + OTHERS:
    model.model_rebuild()
for hint in [*SENT, *OTHERS, m.StatusPayload]:
    validator_of(hint)
for decode, models in [(decode_app_frame, SENT), (decode_daemon_frame, RECEIVED)]:
    for model in models:
        with suppress(ProtocolError):  # The message has only its type, which is enough to build its decoder.
            decode(json.dumps({"type": "session", "message": {"type": model.model_fields["type"].default}}))
