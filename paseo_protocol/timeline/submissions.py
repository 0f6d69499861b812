"""Tracks the prompts that were sent from here until the daemon echoes them (T10).

An echo is called a twin.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

from paseo_protocol.messages import UserMessageItem
from paseo_protocol.timeline.pieces import Piece

Position = tuple[str | None, int]
"""An epoch and an anchor."""


@dataclass(eq=False)
class Submission:
    """A prompt that is shown locally, and waits for its twin."""

    id: str
    item: UserMessageItem
    piece: Piece
    sent_after: Position
    """Where the history ended at sending. An earlier prompt may have the same text, but is not the twin."""

    def is_twin(self, twin: UserMessageItem, at: Position) -> bool:
        """Returns whether a prompt from the daemon, at this position, is the echo of this one (T10.2)."""
        # COMPAT(clientMessageId): added in v0.2.0, remove after 2027-01-31 once daemon floor >= v0.2.0.
        if twin.client_message_id is not None:
            return twin.client_message_id == self.id
        if twin.message_id is None or self.item.message_id is not None:
            return twin.message_id is not None and twin.message_id == self.item.message_id
        is_history = at[0] == self.sent_after[0] and at[1] <= self.sent_after[1]
        return twin.message_id == self.id or (twin.text == self.item.text and not is_history)


class Submissions:
    """Holds one agent's submitted prompts, and matches them with their twins."""

    def __init__(self) -> None:
        self.unconfirmed: dict[str, Submission] = {}
        self.unanswered: set[str] = set()
        """The ids of the prompts whose send request has had no reply yet."""
        self.acknowledged: list[str] = []
        self._confirmed: dict[Position, Submission] = {}

    def add(self, submission: Submission) -> None:
        """Starts tracking a prompt. Raises ValueError if its id is already being submitted."""
        if submission.id in self.unconfirmed or submission.id in self.unanswered:
            raise ValueError(f"the message id {submission.id!r} is already being submitted")
        self.unconfirmed[submission.id] = submission
        self.unanswered.add(submission.id)

    def confirm(self, piece: Piece, epoch: str | None) -> Submission | None:
        """Confirms and returns the submission that this piece echoes. A piece confirms only once."""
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
        """Returns a piece as it is shown: a twin keeps the local id, text, time and attachments (T10.3)."""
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

    def pass_over(self, history_end: Position, *, is_first_page: bool) -> None:
        """Keeps equal text in an unfamiliar history from confirming a prompt that may not have arrived."""
        for local in self.unconfirmed.values():
            if local.id in self.unanswered and (is_first_page or local.sent_after[0] != history_end[0]):
                local.sent_after = history_end

    def forget_twins(self) -> None:
        """Forgets which rows were twins, because the history was rewritten."""
        self._confirmed.clear()
