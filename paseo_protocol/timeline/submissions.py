"""Prompts that were sent from here, until their twins come back from the daemon (T10)."""

from __future__ import annotations

from dataclasses import dataclass, replace

from paseo_protocol.messages import UserMessageItem
from paseo_protocol.timeline.pieces import Piece

Position = tuple[str | None, int]
"""An epoch and an anchor."""


@dataclass(eq=False)
class Submission:
    id: str
    item: UserMessageItem
    piece: Piece
    sent_after: Position
    """Where the history ended. A prompt up to there may have the same text, but is not the twin."""

    def is_twin(self, twin: UserMessageItem, at: Position) -> bool:
        # COMPAT(clientMessageId): added in v0.2.0, remove after 2027-01-31 once daemon floor >= v0.2.0.
        if twin.client_message_id is not None:
            return twin.client_message_id == self.id
        if twin.message_id is None or self.item.message_id is not None:
            return twin.message_id is not None and twin.message_id == self.item.message_id
        is_history = at[0] == self.sent_after[0] and at[1] <= self.sent_after[1]
        return twin.message_id == self.id or (twin.text == self.item.text and not is_history)


class Submissions:
    def __init__(self) -> None:
        self.unconfirmed: dict[str, Submission] = {}
        self.unanswered: set[str] = set()
        """Those whose send request is still out."""
        self.acknowledged: list[str] = []
        self._confirmed: dict[Position, Submission] = {}

    def add(self, submission: Submission) -> None:
        if submission.id in self.unconfirmed or submission.id in self.unanswered:
            raise ValueError(f"the message id {submission.id!r} is already being submitted")
        self.unconfirmed[submission.id] = submission
        self.unanswered.add(submission.id)

    def confirm(self, piece: Piece, epoch: str | None) -> Submission | None:
        """The submission that this is the twin of, the first time that it is seen."""
        twin, at = piece.item, (epoch, piece.anchor)
        if not isinstance(twin, UserMessageItem) or at in self._confirmed:
            return None
        fitting = [local for local in self.unconfirmed.values() if local.is_twin(twin, at)]
        if not fitting:
            return None
        local = next((local for local in fitting if local.id == twin.message_id), fitting[0])
        self._confirmed[at] = self.unconfirmed.pop(local.id)
        self.acknowledged.append(local.id)
        return local

    def presented(self, piece: Piece, epoch: str | None) -> Piece:
        """A twin keeps the local row's identity, text, time and attachments (T10.3)."""
        local = self._confirmed.get((epoch, piece.anchor))
        if local is None or not isinstance(piece.item, UserMessageItem):
            return piece
        return replace(
            piece,
            item=piece.item.model_copy(update={"text": local.item.text, "client_message_id": local.id}),
            timestamp=local.piece.timestamp,
            row_id=local.piece.row_id,
            attachments=local.piece.attachments,
        )

    def forget_twins(self) -> None:
        self._confirmed.clear()
