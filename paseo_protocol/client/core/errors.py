"""Defines the client's exceptions. An invalid frame, in either direction, raises `ProtocolError` instead."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from paseo_protocol.client.core.turn_state import TurnState
    from paseo_protocol.messages import PermissionRequest


class PaseoError(Exception):
    """The base class of the client's exceptions. Their messages never contain a credential."""


class ConnectFailed(PaseoError):
    """No daemon was reached, or it did not finish the handshake. Trying again may work."""


class DaemonOffline(ConnectFailed):
    """The relay was reached, but the daemon did not answer there. Trying again may work."""

    def __init__(self, daemon: str) -> None:
        super().__init__(f"the daemon at {daemon} is offline: the relay answered, but the daemon did not")


class Rejected(PaseoError):
    """The daemon refused the hello. The client does not try again."""


class PasswordRejected(Rejected):
    """The daemon needs a password, or refused the one that it was given."""


class WrongKey(Rejected):
    """The daemon behind a relay hung up on the first encrypted frame, as it does if its key has changed."""

    def __init__(self, daemon: str) -> None:
        super().__init__(
            f"the daemon at {daemon} did not accept the key in the pairing link, which is probably out of "
            "date; get a new link with `paseo daemon pair`"
        )


class IncompatibleProtocol(Rejected):
    """The daemon does not speak the client's version of the protocol."""


class Disconnected(PaseoError):
    """There is no connection, or it was lost. `was_sent` says whether the request may have had its effect."""

    def __init__(self, reason: str, *, was_sent: bool = False) -> None:
        super().__init__(f"{reason}; the request may have had its effect" if was_sent else reason)
        self.was_sent = was_sent


class TamperedFrame(Disconnected):
    """A frame from the relay was not what the daemon sent. The client does not connect again."""


class RequestTimeout(PaseoError, TimeoutError):
    """No reply came in time. `was_sent` says whether the request may have had its effect."""

    def __init__(self, request_type: str, seconds: float, *, was_sent: bool) -> None:
        cause = "got no reply" if was_sent else "was not sent, for lack of a connection,"
        may_exist = was_sent and request_type == "create_agent_request"
        advice = "; the agent may exist all the same, so look before you create another" if may_exist else ""
        super().__init__(f"{request_type} {cause} within {seconds:g} s{advice}")
        self.was_sent = was_sent


class RequestFailed(PaseoError):
    """The daemon reported an error: in the reply itself, in a status message, or in an `rpc_error`."""

    def __init__(self, request_type: str, reason: str, code: str | None = None, reply: object = None) -> None:
        super().__init__(f"{request_type} failed: {reason}" + (f" ({code})" if code else ""))
        self.request_type = request_type
        self.reason = reason
        self.code = code
        self.reply = reply


class Unsupported(PaseoError):
    """The daemon is too old for a request or for one of its fields (C2.3).

    It is raised before sending, or when the daemon refuses a request that has no feature flag. `feature` is
    the missing flag, or None if there is no flag for it.
    """

    def __init__(self, what: str, feature: str | None, version: str | None, update_to: str | None) -> None:
        needs = f"the feature {feature}" if feature else "a newer daemon"
        advice = f"update the daemon to {update_to} or later" if update_to else "update the daemon"
        super().__init__(f"{what} needs {needs}, and this daemon is {version or 'older'}; {advice}")
        self.feature = feature
        self.version = version
        self.update_to = update_to


class AgentBusy(PaseoError):
    """A prompt was not sent, because the agent is running and `if_running` was `"fail"`."""

    def __init__(self, agent_id: str) -> None:
        super().__init__(f"agent {agent_id} is running; send with if_running='queue', 'interrupt' or 'steer'")


class TurnFailed(PaseoError):
    """The agent's turn ended in an error."""


class TurnInterrupted(TurnFailed):
    """The turn did not complete, or cannot be shown to have completed, although the agent had no error.

    `status` is `cancelled`, `interrupted`, `lost` or `unknown`, and `reason` says why in words.
    """

    def __init__(self, state: TurnState) -> None:
        super().__init__(state.reason)
        self.state = state
        self.status = state.status
        self.reason = state.reason or state.status


class PermissionNeeded(PaseoError):
    """The agent is waiting for the permissions in `requests`, and no `decide` function was given."""

    def __init__(self, agent_id: str, requests: list[PermissionRequest]) -> None:
        names = ", ".join(request.name for request in requests)
        super().__init__(f"agent {agent_id} is waiting for a permission: {names}")
        self.requests = requests


class SlowConsumer(PaseoError):
    """A stream was closed because its queue was full. It is raised after the queued items have been read."""
