"""Defines `TurnState`, which says where a turn stands, and `Prompt`, by which a turn is recognised."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from paseo_protocol import messages as m
from paseo_protocol.client.core.errors import PermissionNeeded, TurnFailed, TurnInterrupted
from paseo_protocol.client.core.features import Daemon

TurnStatus = Literal[
    "running", "permission", "completed", "failed", "cancelled", "interrupted", "lost", "unknown"
]
IfRunning = Literal["fail", "interrupt", "steer", "queue"]


@dataclass(frozen=True)
class TurnState:
    """Says which turn this is and where it stands. Only the status `completed` means success."""

    agent_id: str
    status: TurnStatus = "running"
    reason: str | None = None
    """Why the turn did not complete, in words for people."""
    turn_id: str | None = None
    """The daemon's id for the turn. Daemons before 0.3.0 have none, and an id may repeat after a restart."""
    message_id: str | None = None
    """The id of the prompt, by which `agents.follow` can pick this turn up again.

    Before 0.3.0 the history has the provider's id instead of ours, so this changes when the prompt is echoed.
    """
    permissions: tuple[m.PermissionRequest, ...] = ()
    """The requests that the turn is waiting for, while its status is `permission`."""

    @property
    def is_over(self) -> bool:
        """True once the turn has ended, after which its state never changes."""
        return self.status not in ("running", "permission")

    def raise_for_status(self) -> None:
        """Raises what `ask` would raise, unless the turn is running or has completed."""
        if self.status == "permission":
            raise PermissionNeeded(self.agent_id, list(self.permissions))
        if self.status == "failed":
            raise TurnFailed(self.reason)
        if self.status not in ("running", "completed"):
            raise TurnInterrupted(self)


class Ending(NamedTuple):
    """How a turn ended: its status and, unless it completed, the reason in words."""

    status: TurnStatus
    reason: str | None = None


@dataclass(frozen=True)
class Prompt:
    """A prompt that this client is about to send."""

    text: str
    message_id: str
    if_running: IfRunning = "fail"
    images: tuple[m.ImageAttachment, ...] = ()
    attachments: tuple[m.AgentAttachment, ...] = ()

    def __post_init__(self) -> None:
        if self.if_running not in get_args(IfRunning):
            raise ValueError("if_running is 'fail', 'interrupt', 'steer' or 'queue'")

    def request(self, request_id: str, agent_id: str) -> m.SendAgentMessageRequest:
        """Returns the request that sends the prompt."""
        return m.SendAgentMessageRequest(
            request_id=request_id,
            agent_id=agent_id,
            text=self.text,
            message_id=self.message_id,
            active_turn_behavior="steer" if self.if_running == "steer" else None,
            images=[*self.images] or None,
            attachments=[*self.attachments] or None,
        )


def check_attachments(attachments: Iterable[m.AgentAttachment], daemon: Daemon) -> None:
    """Raises `Unsupported` for an attachment that the daemon does not know, and would silently drop."""
    # COMPAT(forgeAttachments): added in v0.2.0, remove after 2027-01-24 once daemon floor >= v0.2.0.
    for attachment in attachments:
        if isinstance(attachment, m.ForgeChangeRequestAttachment | m.ForgeIssueAttachment):
            daemon.require_release("0.2.0", f"an attachment of the type {attachment.type}")
