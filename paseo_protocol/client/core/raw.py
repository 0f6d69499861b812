"""Sends a request that is given as JSON, and recognises its reply without the schemas."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any

from paseo_protocol.base import JsonObject
from paseo_protocol.client.core.calls import VERDICTS, Call
from paseo_protocol.client.core.errors import RequestFailed
from paseo_protocol.messages.tables import APP_MESSAGES
from paseo_protocol.wire import ProtocolError
from paseo_protocol.wire.text import check_size

# A daemon reports on slow work under the request's id, before it replies.
_INTERIM = ("progress", ".update")


class RawCall(Call):
    """A call whose request and reply are dicts. Nothing about either is checked against the schemas."""

    def __post_init__(self) -> None:
        kind, key = self.request.get("type"), self.request.get("requestId")
        if not (isinstance(kind, str) and isinstance(key, str)):
            raise ProtocolError("needs a `type` and a `requestId` that are text", "/message")
        self.type, self.key = kind, key
        self.reply_type = (APP_MESSAGES[kind].reply or "") if kind in APP_MESSAGES else ""
        try:
            self.text = json.dumps({"type": "session", "message": self.request}, allow_nan=False)
        except (TypeError, ValueError, RecursionError):
            raise ProtocolError("holds a value that JSON cannot express", "/message", kind) from None
        check_size(self.text)

    def raw_outcome(self, message: dict[str, Any]) -> JsonObject | RequestFailed | None:
        """Returns the reply or the failure that a message with this call's id stands for, or else None."""
        kind, facts = message["type"], _facts(message)
        if kind not in ("rpc_error", "status"):
            is_reply = kind == self.reply_type if self.reply_type else not kind.endswith(_INTERIM)
            if not is_reply:
                return None
        error, code = facts.get("error"), facts.get("code", facts.get("errorCode"))
        is_refusal = error or any(facts.get(verdict) is False for verdict in VERDICTS)
        if kind != "rpc_error" and not (self.check and is_refusal):
            return message
        if isinstance(error, dict):
            code = error.get("code", error.get("kind"))
            error = error.get("message")
        reason = str(error or code or "the daemon gave no reason")
        return RequestFailed(self.type, reason, None if code is None else str(code), message)


def raw_reply(data: str | bytes) -> tuple[str, dict[str, Any]] | None:
    """Returns the request id and the session message in a frame, if it has both."""
    if '"requestId"' in data if isinstance(data, str) else data.startswith(b"{"):
        with suppress(ValueError, RecursionError):
            match json.loads(data):
                case {"type": "session", "message": {"type": str()} as message}:
                    key = _facts(message).get("requestId", message.get("requestId"))
                    return (key, message) if isinstance(key, str) else None
    return None


def _facts(message: dict[str, Any]) -> dict[str, Any]:
    payload = message.get("payload")
    return payload if isinstance(payload, dict) else message
