"""Opens subscriptions, opens them again after a reconnect, and releases them."""

from __future__ import annotations

from functools import partial
from typing import Any

from paseo_protocol import messages as m
from paseo_protocol.client.core.calls import Call
from paseo_protocol.client.core.errors import RequestTimeout
from paseo_protocol.client.core.features import Daemon, type_of
from paseo_protocol.client.core.legacy import LegacyMode
from paseo_protocol.client.core.listeners import UPDATES, Listener
from paseo_protocol.client.core.owned import OwnedMode
from paseo_protocol.client.core.session import Part, Session
from paseo_protocol.client.core.suspects import MESSAGE_TOO_BIG, given_up, is_given_up
from paseo_protocol.wire import (
    TerminalOutputFrame,
    TerminalRestoreFrame,
    TerminalSnapshotFrame,
)

_TERMINAL_FRAMES = frozenset({TerminalOutputFrame, TerminalRestoreFrame, TerminalSnapshotFrame})


class Subscriptions(Part):
    """Holds a session's listeners, and chooses owned or legacy mode for each connection."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._mode: OwnedMode | LegacyMode | None = None
        self._listeners: dict[Listener, None] = {}
        self._awaiting_screen: list[Listener] = []
        """The terminals that were acknowledged on this connection, and have had no frame yet."""
        self._lost_screen: Listener | None = None
        session.parts.append(self)
        session.route_stream = self.received

    def add(self, listener: Listener) -> None:
        """Adds a listener, and subscribes now or as soon as there is a connection."""
        self._session.require_open()
        self._listeners[listener] = None
        if self._mode and self._session.daemon:
            self._open(listener, self._mode, self._session.daemon)

    def release(self, listener: Listener, error: Exception | None = None) -> None:
        """Ends a listener. If it is still opening, the daemon is told when the acknowledgement comes."""
        if listener in self._listeners:
            del self._listeners[listener]
            if self._mode and listener.is_open:
                self._mode.release(listener)
            listener.is_open = False
            listener.ended(error)

    def adapt(self, call: Call) -> Call:
        """Returns the call in the form that the current connection's mode needs."""
        return self._mode.adapt(call) if self._mode else call

    def connected(self, daemon: Daemon) -> None:
        """Chooses the mode, and subscribes for every listener."""
        mode = self._mode = (
            OwnedMode(self._session) if daemon.owns_subscriptions else LegacyMode(self._session, daemon)
        )
        for listener in list(self._listeners):
            self._open(listener, mode, daemon)

    def disconnected(self) -> None:
        """Forgets what belonged to the closed connection."""
        self._mode = None
        self._blame_screen()
        for listener in self._listeners:
            listener.is_open = listener.superseded = False
            listener.id = listener.slot = None
        self._listeners = {listener: None for listener in self._listeners if listener.restore}

    def received(self, message: Any) -> None:
        """Delivers a message or a terminal's frame to the listeners that it is for."""
        if type(message) in _TERMINAL_FRAMES:
            routes: Any = [
                (listener, message) for listener in self._listeners if listener.slot == message.slot
            ]
            if self._awaiting_screen:
                self._awaiting_screen = [each for each in self._awaiting_screen if each.slot != message.slot]
        else:
            routes = self._mode.route(message) if self._mode else ()
        for listener, update in routes:
            if listener.is_open or listener in self._listeners:
                listener.deliver(update)
                if type(update) is m.TerminalStreamExit or type(update) is m.PluginRpcClosed:
                    self.release(listener)

    def end(self, error: Exception | None) -> None:
        """Ends every listener."""
        for listener in list(self._listeners):
            self.release(listener, error)

    def _blame_screen(self) -> None:
        """Ends a terminal whose screen, which follows the acknowledgement, was too large twice in a row."""
        waiting = (listener for listener in self._awaiting_screen if listener in self._listeners)
        lost = next(waiting, None) if self._session.close_code == MESSAGE_TOO_BIG else None
        if lost and lost is self._lost_screen:
            self.release(lost, given_up(lost.request.type, f"its screen is too large ({MESSAGE_TOO_BIG})"))
        self._lost_screen, self._awaiting_screen = lost, []

    def _open(self, listener: Listener, mode: OwnedMode | LegacyMode, daemon: Daemon) -> None:
        try:
            request = listener.ask(daemon)
            if type_of(request) not in UPDATES:
                raise TypeError(
                    f"{type_of(request)} opens no subscription; those that do: {', '.join(UPDATES)}"
                )
            mode.open(listener, request, partial(self._opened, listener, mode))
        except Exception as error:  # `ask` is the caller's code, and must not cost others the connection.
            self.release(listener, error)

    def _opened(self, listener: Listener, mode: OwnedMode | LegacyMode, outcome: Any) -> None:
        if mode is not self._mode:
            if is_given_up(outcome) and listener.restore:
                self.release(listener, outcome)
            elif is_given_up(outcome):  # It was dropped with its connection, but its owner would add another.
                listener.ended(outcome)
            return
        if isinstance(outcome, RequestTimeout) and isinstance(mode, OwnedMode) and listener.restore:
            return  # The socket is being closed, and the next one opens it again.
        listener.is_open = True
        if listener not in self._listeners:
            listener.is_open = False
            mode.release(listener)
        elif isinstance(outcome, Exception):
            self.release(listener, outcome)
        else:
            if isinstance(outcome, m.SubscribeTerminalResponse) and isinstance(
                outcome.payload, m.TerminalSubscribed
            ):
                listener.slot = outcome.payload.slot
                if not (listener.request.restore and listener.request.restore.mode == "live"):
                    self._awaiting_screen.append(listener)
            listener.opened(outcome)
