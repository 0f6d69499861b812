"""Chooses the size of a timeline's pages, which shrink when a connection does not survive them."""

from __future__ import annotations

from paseo_protocol import messages as m
from paseo_protocol.client.core.suspects import Suspicion
from paseo_protocol.timeline.plans import PAGE_SIZE

_PAGES_BEFORE_GROWING = 8


class Paging:
    """Sizes the pages of one timeline in one direction."""

    def __init__(self) -> None:
        self.suspicion = Suspicion(PAGE_SIZE)
        self.dead_end: tuple[m.TimelineCursor | None, str] | None = None
        """The cursor of a page that broke the connection even as one row, and the reason to report."""
        self._pages_arrived = 0

    def sized(self, request: m.FetchAgentTimelineRequest) -> m.FetchAgentTimelineRequest:
        """Returns the engine's request with the current size."""
        size, cursor = self.suspicion.page_size or PAGE_SIZE, request.cursor
        if request.merge_window and cursor:  # The target of a jump must stay in the middle of the page.
            cursor = m.TimelineCursor(epoch=cursor.epoch, seq=cursor.seq - PAGE_SIZE // 2 + size // 2)
        return request.model_copy(update={"limit": size, "cursor": cursor})

    def arrived(self, request: m.FetchAgentTimelineRequest) -> None:
        """Notes that a page came. After several, the size doubles, since the large rows may be past.

        A tail does not grow, because it would ask for the same rows again.
        """
        self._pages_arrived += 1
        if request.direction != "tail" and self._pages_arrived % _PAGES_BEFORE_GROWING == 0:
            self.suspicion.page_size = min(PAGE_SIZE, 2 * (self.suspicion.page_size or PAGE_SIZE))
