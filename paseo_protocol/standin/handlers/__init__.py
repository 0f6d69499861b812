"""The stand-in's built-in request handlers. Each takes a request and its socket, and returns the reply."""

from paseo_protocol.base import Model
from paseo_protocol.standin.dispatch import Handler
from paseo_protocol.standin.handlers import (
    agent_settings,
    agents,
    checkouts,
    creation,
    daemon,
    files,
    imports,
    projects,
    providers,
    schedules,
    session,
    subagents,
    terminals,
    timelines,
    turns,
    uploads,
    workspaces,
    worktrees,
)
from paseo_protocol.standin.sockets import Socket
from paseo_protocol.wire import (
    BinaryFrame,
    FileChunkFrame,
    FileEndFrame,
    TerminalInputFrame,
    TerminalResizeFrame,
)

BUILT_IN: dict[type, Handler] = {
    request: handler
    for domain in (
        agent_settings,
        agents,
        checkouts,
        creation,
        daemon,
        files,
        imports,
        projects,
        providers,
        schedules,
        session,
        subagents,
        terminals,
        timelines,
        turns,
        uploads,
        workspaces,
        worktrees,
    )
    for request, handler in domain.HANDLERS.items()
}


def take_binary_frame(frame: BinaryFrame, socket: Socket) -> Model | None:
    """Passes a binary frame to its terminal or its upload, and ignores any other."""
    if isinstance(frame, TerminalInputFrame | TerminalResizeFrame):
        terminals.take_frame(frame, socket)
    return uploads.take_frame(frame, socket) if isinstance(frame, FileChunkFrame | FileEndFrame) else None
