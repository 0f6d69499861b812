"""Prints a timeline as it grows, until the agent is deleted or the user stops the command."""

from __future__ import annotations

import asyncio
import os
import signal
import stat
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress

from paseo_protocol import messages as m
from paseo_protocol.cli.ctl.endings import Endings
from paseo_protocol.cli.ctl.json_lines import JsonPrinter
from paseo_protocol.cli.ctl.lines import Line
from paseo_protocol.cli.ctl.printer import Printer
from paseo_protocol.cli.ctl.running import is_unknown_agent
from paseo_protocol.cli.ctl.screen import notice
from paseo_protocol.cli.ctl.transcript import Piece, Transcript
from paseo_protocol.client import Client, PaseoError, RequestFailed, RequestTimeout, Timeline
from paseo_protocol.timeline import Cleared, Row

SNAPSHOT_INTERVAL = 3


class Follower:
    """Prints an agent's new rows and events as they arrive, for `attach` and `logs -f`.

    `format_item` turns an item into a line, and `matches` decides which items are printed. `permissions` and
    `attention` say whether those events are printed too.
    """

    def __init__(
        self,
        paseo: Client,
        agent_id: str,
        timeline: Timeline,
        printer: Printer | JsonPrinter,
        format_item: Callable[[m.TimelineItem], Line],
        matches: Callable[[m.TimelineItem], bool] = lambda _: True,
        *,
        permissions: bool,
        attention: bool = False,
    ) -> None:
        self._paseo = paseo
        self._agent_id = agent_id
        self._timeline = timeline
        self._printer = printer
        self._transcript = Transcript(format_item)
        self._matches = matches
        self._shows_permissions = permissions
        self._shows_attention = attention
        self._printed_requests: set[str] = set()
        self._endings = Endings(paseo, agent_id, self._notice)
        self._pipe_closed = False

    async def run(self, first: Iterable[Row]) -> None:
        """Prints the rows in `first`, which the caller picks from the history, then follows the timeline.

        Returns on Ctrl-C or when the agent is deleted. Raises BrokenPipeError if the output is closed.
        """
        events, shown = self._take_pending_events(), {row.id for row in first}
        reading = asyncio.create_task(self._read())
        self._stop_on_signal_or_closed_pipe(reading)
        tasks = [reading, asyncio.create_task(self._poll_agent()), asyncio.create_task(self._endings.run())]
        try:
            for row in self._timeline.rows:
                piece = self._transcript.add(row)
                if row.id in shown:
                    self._print(piece)
                elif piece:
                    self._printer.skip(piece)
            for event in events:
                self._print_event(event)
            sys.stdout.flush()
            # Polling and judging end only on a fault, after which endings would go unreported.
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                if not task.cancelled():
                    task.result()
        finally:
            for task in tasks:
                task.cancel()
            self._printer.end_line()
        if self._pipe_closed:
            raise BrokenPipeError

    async def _read(self) -> None:
        async for update in self._timeline:
            if isinstance(update, m.AgentStreamPayload):
                self._print_event(update.event)
            elif isinstance(update, Cleared):
                await self._reload_history()
            else:
                self._print(self._transcript.apply(update))
            sys.stdout.flush()
        self._notice("The agent was deleted.")

    async def _reload_history(self) -> None:
        """Loads the whole of a rewritten history, and prints the part that has not been printed yet.

        After the epoch changes the timeline holds only the last page, but older pages may have new rows too.
        """
        while True:
            try:
                await self._timeline.refresh()
                while self._timeline.has_older:
                    await self._timeline.load_older()
                break
            except (RequestTimeout, RequestFailed):
                if self._paseo.is_connected:
                    raise
                await asyncio.sleep(1)
        notice("The daemon rewrote the history; only what is new follows.")
        events = self._take_pending_events()
        for piece in self._transcript.rewrite(self._timeline.rows):
            self._print(piece)
        for event in events:
            self._print_event(event)

    async def _poll_agent(self) -> None:
        """Polls the agent for what its timeline can miss.

        A permission request made during a disconnection is never pushed, and a deletion may not be.
        """
        while True:
            # `_read` also sees a lost daemon or a closed pipe, and handles it.
            with suppress(PaseoError, BrokenPipeError):
                try:
                    agent = await self._paseo.agents.get(self._agent_id)
                except RequestFailed as error:
                    if is_unknown_agent(error.reason):
                        self._timeline.close()
                    raise
                if agent.status == "running":
                    self._endings.saw_running()
                for request in agent.pending_permissions if self._shows_permissions else ():
                    self._print_request(request)
            await asyncio.sleep(SNAPSHOT_INTERVAL)

    def _take_pending_events(self) -> list[m.AgentStreamEvent]:
        """Empties the timeline's queue and returns the stream events in it.

        The queued changes to rows are dropped, because the caller reads `rows`, which already has them.
        """
        return [
            update.event for update in self._timeline.pending() if isinstance(update, m.AgentStreamPayload)
        ]

    def _print(self, piece: Piece | None) -> None:
        if piece and self._matches(piece.item):
            self._printer.show(piece)

    def _print_event(self, event: m.AgentStreamEvent) -> None:
        match event:
            case m.TurnStartedEvent():
                self._transcript.move_on()
                self._endings.saw_running()
            case m.TurnCompletedEvent() | m.TurnCanceledEvent() | m.TurnFailedEvent():
                self._printer.end_line()
                self._endings.announced(event)
            case m.PermissionRequestedEvent() if self._shows_permissions:
                self._print_request(event.request)
            case m.PermissionResolvedEvent() if self._shows_permissions:
                self._printer.resolution(event)
            case m.AttentionRequiredEvent() if self._shows_attention:
                self._printer.attention(event)

    def _print_request(self, request: m.PermissionRequest) -> None:
        if request.id not in self._printed_requests:
            self._printed_requests.add(request.id)
            self._printer.request(request)
            sys.stdout.flush()

    def _notice(self, message: str) -> None:
        self._printer.end_line()
        notice(message)

    def _stop_on_signal_or_closed_pipe(self, reading: asyncio.Task[None]) -> None:
        if sys.platform == "win32":
            return
        loop, output = asyncio.get_running_loop(), sys.stdout.fileno()

        def pipe_closed() -> None:
            loop.remove_reader(output)
            self._pipe_closed = True
            reading.cancel()

        for number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(number, reading.cancel)
        # The writing end of a pipe becomes readable when the reader closes it. Watching for that lets
        # `| head` end at once, without waiting for another row.
        if stat.S_ISFIFO(os.fstat(output).st_mode):
            loop.add_reader(output, pipe_closed)
