"""Handlers that create, list, follow, type into, capture and kill terminals."""

from __future__ import annotations

import shlex
from itertools import chain
from typing import Any

from paseo_protocol import messages as m
from paseo_protocol.base import Model
from paseo_protocol.standin.disk import upwards
from paseo_protocol.standin.dispatch import Handler, send_reply
from paseo_protocol.standin.downgrades import screen_frames
from paseo_protocol.standin.errors import RequestError
from paseo_protocol.standin.placement import folder_name
from paseo_protocol.standin.sockets import Socket
from paseo_protocol.standin.terminals import Terminal, terminal_list
from paseo_protocol.standin.titles import trim
from paseo_protocol.standin.workspaces import directory_of
from paseo_protocol.wire import (
    TerminalInputFrame,
    TerminalResizeFrame,
    TerminalSnapshotFrame,
)

_SLOTS = 256
_SHELLS = ("sh", "bash", "zsh", "fish")


def create(request: m.CreateTerminalRequest, socket: Socket) -> Model:
    """Opens a terminal with a pretend shell."""
    info, error = None, None
    try:
        terminal = _new_terminal(request, socket)
        info = m.TerminalInfo(cwd=terminal.cwd, **terminal.summary)
    except RequestError as failure:
        error = str(failure)
    payload = m.CreateTerminalResponsePayload(request_id=request.request_id, terminal=info, error=error)
    return m.CreateTerminalResponse(payload=payload)


def _new_terminal(request: m.CreateTerminalRequest, socket: Socket) -> Terminal:
    """Opens a terminal. A `command` is typed into its shell, which stays open afterwards."""
    daemon = socket.daemon
    if request.agent_id:
        raise RequestError(f"Agent-backed terminals are no longer supported for agent {request.agent_id}")
    by_directory = {directory_of(workspace): id for id, workspace in reversed(daemon.workspaces.items())}
    around = (by_directory[path] for path in upwards(request.cwd) if path in by_directory)
    # COMPAT(terminalWorkspace): added in v0.1.97, remove after 2027-06-26 once the schemas require the field.
    workspace_id = request.workspace_id or next(around, None)
    if workspace_id is None and daemon.behaviour.since("0.1.97"):
        raise RequestError("workspaceId is required")
    number = 1 + sum(each.cwd == request.cwd for each in daemon.terminals.values())
    terminal = Terminal(daemon, request.cwd, workspace_id, request.name or f"Terminal {number}")
    if request.size:
        terminal.resize(request.size.rows, request.size.cols)
    daemon.terminals[terminal.id] = terminal
    terminal.announce()
    words = [request.command, *(request.args or ())] if request.command else []
    if words and folder_name(words[0]) not in _SHELLS:
        terminal.type(shlex.join(words) + "\r")
    elif len(words) > 2 and words[1] in ("-c", "-lc"):
        terminal.type(words[2] + "\r")
    return terminal


def list_terminals(request: m.ListTerminalsRequest, socket: Socket) -> Model:
    """Lists all terminals, or those of a directory or a workspace."""
    terminals = [
        m.TerminalListEntry(cwd=each.cwd, **each.summary)
        for each in socket.daemon.terminals.values()
        if each.is_listed(request.cwd, request.workspace_id)
    ]
    payload = m.ListTerminalsResponsePayload(
        request_id=request.request_id, cwd=request.cwd, terminals=terminals
    )
    return m.ListTerminalsResponse(payload=payload)


def _list_key(request: m.SubscribeTerminalsRequest | m.UnsubscribeTerminalsRequest) -> str:
    return f"{request.workspace_id}:{request.cwd}" if request.workspace_id else str(request.cwd)


def subscribe_to_list(request: m.SubscribeTerminalsRequest, socket: Socket) -> None:
    """Sends the list of terminals, now and after each change."""
    held = socket.subscribe("terminal_list", request, _list_key(request))
    held.publish(terminal_list(held, request.request_id))


def unsubscribe_from_list(request: m.UnsubscribeTerminalsRequest, socket: Socket) -> None:
    """Ends a subscription to a list of terminals. There is no reply."""
    socket.slots.pop(("terminal_list", _list_key(request)), None)


def _followed(socket: Socket) -> dict[int, Terminal]:
    """Maps each slot that a socket uses to its terminal."""
    return {
        slot: terminal
        for terminal in socket.daemon.terminals.values()
        for held, slot in terminal.viewers.items()
        if held.active and socket in held.sockets
    }


def subscribe(request: m.SubscribeTerminalRequest, socket: Socket) -> Model | None:
    """Replies with a slot, and then sends the screen in the form that the request asks for."""
    ids: dict[str, Any] = {"request_id": request.request_id, "terminal_id": request.terminal_id}
    terminal, used = socket.daemon.terminals.get(request.terminal_id), _followed(socket)
    kept = [] if socket.owned else [slot for slot, each in used.items() if each is terminal]
    in_turn = ((socket.next_terminal_slot + step) % _SLOTS for step in range(_SLOTS))
    slot = next(chain(kept, (each for each in in_turn if each not in used)), None)
    if terminal is None or slot is None:
        error = "No terminal stream slots available" if terminal else "Terminal not found"
        return m.SubscribeTerminalResponse(payload=m.TerminalSubscribeFailure(error=error, **ids))
    held = socket.subscribe("terminal", request, terminal.id)
    terminal.viewers[held], socket.next_terminal_slot = slot, slot + 1
    subscribed = m.TerminalSubscribed(slot=slot, error=None, subscription_id=held.id, **ids)
    send_reply(request, socket, m.SubscribeTerminalResponse(payload=subscribed))
    # COMPAT(terminalSnapshot): added in v0.17.4, remove after 2027-04-30 once daemon floor >= v0.17.4.
    if request.restore is None and socket.daemon.behaviour.sends_terminal_snapshots:
        snapshot = terminal.snapshot(says_what_wraps="terminal_reflowable_snapshot" in socket.capabilities)
        socket.send_binary(TerminalSnapshotFrame(slot, snapshot))
        return None
    if request.restore and request.restore.size:
        terminal.resize(request.restore.size.rows, request.restore.size.cols)
    if not (request.restore and request.restore.mode == "live"):
        for frame in screen_frames(socket, slot, terminal.redraw(), terminal.shell.rows, terminal.shell.cols):
            socket.send_binary(frame)
    return None


def unsubscribe(request: m.UnsubscribeTerminalRequest, socket: Socket) -> None:
    """Stops sending a terminal's output to the socket. There is no reply."""
    socket.slots.pop(("terminal", request.terminal_id), None)


def take_input(request: m.TerminalInput, socket: Socket) -> None:
    """Passes text or a new size to a terminal. An unknown terminal is ignored."""
    terminal, event = socket.daemon.terminals.get(request.terminal_id), request.message
    if terminal and isinstance(event, m.TerminalTextInput):
        terminal.type(event.data)
    elif terminal and isinstance(event, m.TerminalResizeInput):
        terminal.resize(event.rows, event.cols)


def take_frame(frame: TerminalInputFrame | TerminalResizeFrame, socket: Socket) -> None:
    """Takes input or a size for the terminal in the frame's slot. A slot that is not in use is ignored."""
    terminal = _followed(socket).get(frame.slot)
    if terminal and isinstance(frame, TerminalInputFrame):
        terminal.type(frame.data)
    elif terminal and isinstance(frame, TerminalResizeFrame):
        terminal.resize(frame.size.rows, frame.size.cols)


def capture(request: m.CaptureTerminalRequest, socket: Socket) -> Model:
    """Returns the rows from `start` to `end`, both included. A terminal that is gone has none."""
    rows: list[str] = []
    if terminal := socket.daemon.terminals.get(request.terminal_id):
        rows = [row.rstrip() for row in terminal.rows()]
        rows += [""] * (terminal.shell.rows - len(rows))
    after = None if request.end in (None, -1) else (request.end or 0) + 1
    payload = m.CaptureTerminalResponsePayload(
        request_id=request.request_id,
        terminal_id=request.terminal_id,
        lines=rows[request.start : after],
        total_lines=len(rows),
    )
    return m.CaptureTerminalResponse(payload=payload)


def rename(request: m.TerminalRenameRequest, socket: Socket) -> Model:
    """Sets a terminal's title, which must not be blank."""
    terminal, title, error = socket.daemon.terminals.get(request.terminal_id), trim(request.title), None
    if terminal and title:
        terminal.title = title
        terminal.announce()
    else:
        error = "Terminal not found" if title else "Title is required"
    payload = m.TerminalRenameResponsePayload(request_id=request.request_id, success=not error, error=error)
    return m.TerminalRenameResponse(payload=payload)


def kill(request: m.KillTerminalRequest, socket: Socket) -> Model:
    """Kills a terminal. A daemon reports success for an id that it does not know, too."""
    if terminal := socket.daemon.terminals.get(request.terminal_id):
        terminal.kill()
    payload = m.KillTerminalResponsePayload(
        request_id=request.request_id, terminal_id=request.terminal_id, success=True
    )
    return m.KillTerminalResponse(payload=payload)


HANDLERS: dict[type, Handler] = {
    m.CreateTerminalRequest: create,
    m.ListTerminalsRequest: list_terminals,
    m.SubscribeTerminalsRequest: subscribe_to_list,
    m.UnsubscribeTerminalsRequest: unsubscribe_from_list,
    m.SubscribeTerminalRequest: subscribe,
    m.UnsubscribeTerminalRequest: unsubscribe,
    m.TerminalInput: take_input,
    m.CaptureTerminalRequest: capture,
    m.TerminalRenameRequest: rename,
    m.KillTerminalRequest: kill,
}
