"""Decides who may connect: checks the Host, Origin, password and hello, then sends `server_info`."""

from __future__ import annotations

import time
from collections.abc import Sequence
from hmac import compare_digest
from http import HTTPStatus
from typing import TYPE_CHECKING, Literal

from websockets.asyncio.server import ServerConnection
from websockets.http11 import Request, Response
from websockets.typing import Subprotocol

from paseo_protocol import messages as m
from paseo_protocol.base import JsonObject
from paseo_protocol.hosting.listener import asks_for_socket, is_local_or_literal
from paseo_protocol.standin.downloads import answer_download
from paseo_protocol.standin.sockets import Session, Socket

if TYPE_CHECKING:
    from paseo_protocol.standin.daemon import StandIn

_Reason = Literal["password_required", "incorrect_password", "incompatible_protocol"]
_BEARER = "paseo.bearer."
_KEPT_PER_SOCKET = frozenset({"selective_agent_timeline", "project_updates", "reasoning_merge_enum"})
_PASSWORD_REASONS = {"password_required": "Password required", "incorrect_password": "Incorrect password"}


class Close(Exception):  # noqa: N818
    """Raised to close the socket with this code and reason."""

    def __init__(self, code: int, reason: str) -> None:
        self.code, self.reason = code, reason


async def answer_http(daemon: StandIn, connection: ServerConnection, request: Request) -> Response | None:
    """Answers an HTTP request with a page or a refusal. Returns None to let it become a WebSocket."""
    host = ", ".join(request.headers.get_all("Host"))
    if not daemon.address.startswith("unix:") and not is_local_or_literal(host):
        return connection.respond(HTTPStatus.FORBIDDEN, "Host not allowed\n")
    if not asks_for_socket(request):
        connection.close_timeout = None  # It would cut off the end of a file that is read slowly.
        if download := answer_download(daemon, request):
            return download
        page = await daemon.web_ui.respond(request, connection.remote_address) if daemon.web_ui else None
        return page or connection.respond(HTTPStatus.NOT_FOUND, "Not found\n")
    if request.path.partition("?")[0] != "/ws":
        return connection.respond(HTTPStatus.BAD_REQUEST, "The socket is at /ws\n")
    if not {*request.headers.get_all("Origin")} <= {f"http://{host}", f"https://{host}"}:
        return connection.respond(HTTPStatus.FORBIDDEN, "Origin not allowed\n")
    return None


def choose_subprotocol(daemon: StandIn, offered: Sequence[Subprotocol]) -> Subprotocol | None:
    """Picks the offered subprotocol that carries a password, if one is needed, or else the first."""
    bearers = [name for name in offered if daemon.password and name.startswith(_BEARER)]
    return next(iter([*bearers, *offered]), None)


def checks_password_at_hello(daemon: StandIn) -> bool:
    """True if the release checks the password at the hello. Older ones check it as the socket opens."""
    return "hello_rejection" in daemon.behaviour.capabilities


def check_password(socket: Socket, hello: m.Hello | None = None) -> None:
    """Raises `Close` unless the client gave the daemon's password, or the daemon has none."""
    password, connection = socket.daemon.password, socket.connection
    if not password or (socket.daemon.relay and socket.daemon.relay.vouches_for(connection, hello)):
        return
    protocol = connection.subprotocol or ""
    offered = [protocol.removeprefix(_BEARER)] if protocol.startswith(_BEARER) else []
    if hello and connection.request:
        headers = connection.request.headers.get_all("Authorization")
        offered += [header[7:] for header in headers if header.lower().startswith("bearer ")]
        if hello.auth:
            offered.append(hello.auth.password if isinstance(hello.auth, m.PasswordAuth) else "")
    if not any(compare_digest(ascii(each), ascii(password)) for each in offered):
        reason: _Reason = "incorrect_password" if offered else "password_required"
        _reject(socket, hello, reason)
        raise Close(4401, _PASSWORD_REASONS[reason])


def _reject(socket: Socket, hello: m.Hello | None, reason: _Reason) -> None:
    if hello and (hello.auth or "hello_rejection" in socket.capabilities):
        socket.transmit(m.HelloRejected(reason=reason, accepts=["password"]))


def admit(socket: Socket, hello: m.Hello) -> None:
    """Checks a hello, adds the socket to its session, and sends `server_info`. Raises `Close` to refuse."""
    daemon, behaviour = socket.daemon, socket.daemon.behaviour
    declared = hello.capabilities.model_dump() if hello.capabilities else {}
    socket.capabilities = behaviour.capabilities.intersection(
        name for name, value in declared.items() if value is True or isinstance(value, dict)
    )
    if checks_password_at_hello(daemon):
        check_password(socket, hello)
    if hello.protocol_version < 1 or (hello.protocol_version > 1 and not checks_password_at_hello(daemon)):
        _reject(socket, hello, "incompatible_protocol")
        raise Close(4003, "Incompatible protocol version")
    client_id = hello.client_id.strip()
    if not client_id:
        raise Close(4002, "Invalid hello")
    if client_id.startswith("plugin:") and "plugins" in behaviour.features:
        raise Close(4002, "Invalid plugin clientId")
    socket.hello = hello
    _join_session(socket, client_id)
    daemon.sockets = [*daemon.sockets, socket]
    socket.transmit(_server_info(daemon))


def leave(socket: Socket) -> None:
    """Removes a closed socket from the daemon and from its session."""
    socket.slots.clear()
    if socket.hello:
        socket.daemon.sockets = [other for other in socket.daemon.sockets if other is not socket]
        socket.session.sockets.remove(socket)
        socket.session.left_at = time.monotonic()


def _join_session(socket: Socket, client_id: str) -> None:
    daemon = socket.daemon
    oldest = time.monotonic() - daemon.session_grace
    daemon.sessions = {
        id: kept for id, kept in daemon.sessions.items() if kept.sockets or kept.left_at > oldest
    }
    socket.session = daemon.sessions.setdefault(client_id, Session())
    if not daemon.behaviour.keeps_state_per_socket:
        for other in socket.session.sockets:
            other.capabilities = (
                socket.capabilities - _KEPT_PER_SOCKET | other.capabilities & _KEPT_PER_SOCKET
            )
    socket.session.sockets.append(socket)


def _server_info(daemon: StandIn) -> m.ServerInfo:
    off: JsonObject = {"enabled": False, "reason": "The stand-in has no speech."}
    return m.ServerInfo(
        server_id=daemon.server_id,
        hostname="stand-in",
        version=daemon.release,
        desktop_managed=False,
        capabilities={"voice": {"dictation": off, "voice": off}},
        features=m.DaemonFeatures.model_validate(dict.fromkeys(sorted(daemon.features), True)),
        protocol_version=1,
    )
