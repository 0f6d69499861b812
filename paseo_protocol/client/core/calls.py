"""Tracks one request in flight, and recognises its reply or its failure."""

from __future__ import annotations

import base64
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from paseo_protocol import messages as m
from paseo_protocol.base import Model, Unknown
from paseo_protocol.client.core.errors import RequestFailed
from paseo_protocol.client.core.features import type_of
from paseo_protocol.client.core.suspects import Suspicion
from paseo_protocol.messages.tables import APP_MESSAGES
from paseo_protocol.wire import FileBeginFrame, FileChunkFrame, FileEndFrame, ProtocolError
from paseo_protocol.wire.unfit import salvage_status

VERDICTS = ("accepted", "success", "ok")
# The request for the terminal list has a reply only in owned mode, so the schemas name none.
_REPLIES = {"subscribe_terminals_request": "terminals_changed"}


@dataclass(eq=False)
class Call:
    """A request that is waiting for its reply."""

    request: Any
    done: Callable[[Any], None]
    """Is called once with the reply or an exception, before the next frame is read."""
    timeout: float | None
    resend: bool | str = False
    """Whether the request may be sent again after a disconnect, or the feature that makes that safe."""
    check: bool = True
    """Whether a reply that reports an error is a failure."""
    suspicion: Suspicion = field(default_factory=Suspicion)
    """A request that is made anew for each connection passes the same one each time."""
    keeps_order: bool = False
    """True if later requests must not overtake this one, so that it is never withheld as a suspect."""
    deadline: float | None = None
    sent_at: float = 0
    is_out: bool = False
    """True if the request was sent on the current connection."""
    was_sent: bool = False
    """True if the request was sent on any connection, so that it may have had its effect."""
    download: list[FileBeginFrame | FileChunkFrame] = field(default_factory=list)
    bytes_due: float = 0

    def __post_init__(self) -> None:
        self.type = type_of(self.request)
        reply = _REPLIES.get(self.type) or (
            APP_MESSAGES[self.type].reply if self.type in APP_MESSAGES else None
        )
        if reply is None or (key := key_of(self.request)) is None:
            raise TypeError(f"{self.type} has no reply; use `post` for it")
        self.key, self.reply_type = key, reply

    @property
    def is_wait(self) -> bool:
        """True if the daemon is meant to hold the reply back until something happens."""
        return isinstance(self.request, m.WaitForFinishRequest)

    def sized_request(self) -> Any:
        """Returns the request to send. A page of agents gets the size that earlier cuts have left it."""
        request, size = self.request, self.suspicion.page_size
        if size is None or not isinstance(request, m.FetchAgentsRequest) or request.page is None:
            return request
        return request.model_copy(update={"page": m.PageRequest(limit=size, cursor=request.page.cursor)})

    def outcome(self, message: Any) -> Any:
        """Returns the reply or the exception that a message with this call's id stands for, or else None."""
        if isinstance(message, m.RpcError):
            return RequestFailed(self.type, message.payload.error, message.payload.code, message)
        if isinstance(message, m.DictationStreamError):
            return RequestFailed(self.type, message.payload.error, reply=message)
        if isinstance(message, m.Status):
            return self._status(message)
        if type_of(message) != self.reply_type:
            return None
        if (
            isinstance(message, m.AgentPermissionResolved)
            and message.payload.agent_id != self.request.agent_id
        ):
            return None  # Providers choose these ids, so two agents can have the same.
        return (self._failure(message) if self.check else None) or message

    def file_outcome(self, frame: FileBeginFrame | FileChunkFrame | FileEndFrame) -> Any:
        """Collects a download's binary frames, and returns a reply or an error once there is one.

        The daemon sends no JSON reply for such a file, so this builds one from the frames.
        """
        if not isinstance(self.request, m.FileExplorerRequest):
            return None
        if not isinstance(frame, FileEndFrame):
            self.download.append(frame)
            self.bytes_due = (
                frame.file.size if isinstance(frame, FileBeginFrame) else self.bytes_due - len(frame.data)
            )
            if self.bytes_due < 0:
                return ProtocolError("goes past the file's size", "", "FileChunkFrame", self.key)
            return None
        data = b"".join(chunk.data for chunk in self.download if isinstance(chunk, FileChunkFrame))
        begin = self.download[0] if self.download else None
        if not isinstance(begin, FileBeginFrame) or begin.file.size != len(data):
            return ProtocolError("does not end a whole file", "", "FileEndFrame", self.key)
        file, cwd, path = begin.file, self.request.cwd, self.request.path or "."
        content = m.FileContent.model_construct(
            path=path,
            kind="text"
            if file.encoding == "utf-8"
            else "image"
            if file.mime.startswith("image/")
            else "binary",
            encoding="base64",
            content=base64.b64encode(data).decode(),
            mime_type=file.mime,
            size=file.size,
            modified_at=file.modified_at,
            revision=file.revision,
        )
        payload = m.FileExplorerResponsePayload(
            request_id=self.key, cwd=cwd, path=path, mode="file", directory=None, file=content, error=None
        )
        return m.FileExplorerResponse(payload=payload)

    def _status(self, message: m.Status) -> Any:
        try:
            payload = salvage_status(message)
        except ProtocolError as error:
            return error
        if isinstance(payload, m.AgentCreateFailedStatus):
            return RequestFailed(self.type, payload.error, payload.error_code, payload)
        return payload if f"status:{message.payload.status}" == self.reply_type else None

    def _failure(self, reply: Any) -> RequestFailed | None:
        payload = reply.payload
        if isinstance(payload, m.WaitForFinishResponsePayload) and payload.final is not None:
            return None  # The wait worked; its error is the agent's.
        error = getattr(payload, "error", None)
        if isinstance(error, Model):
            facts = error.model_dump()
            code = facts.get("code", facts.get("kind"))
            return RequestFailed(self.type, str(facts.get("message", code)), code and str(code), reply)
        if error or any(getattr(payload, verdict, None) is False for verdict in VERDICTS):
            code = payload.model_dump().get("errorCode")
            return RequestFailed(self.type, str(error or "the daemon gave no reason"), code, reply)
        return None


def key_of(holder: object) -> str | None:
    """Returns the id that ties a reply to its request. Pass the request, or the reply's payload."""
    if isinstance(holder, m.StatusPayload | Unknown):
        key = (holder.model_extra or {}).get("requestId")
    else:
        fields = getattr(holder, "__dict__", {})
        key = fields.get("dictation_id", fields.get("request_id"))
    return key if isinstance(key, str) else None
