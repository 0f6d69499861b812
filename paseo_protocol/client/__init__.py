"""An asyncio client for a Paseo daemon of any release. The manual is docs/client.md."""

from paseo_protocol.client.address import Address
from paseo_protocol.client.client import Client
from paseo_protocol.client.connection import Backoff
from paseo_protocol.client.core.channel import Box
from paseo_protocol.client.core.errors import (
    AgentBusy,
    ConnectFailed,
    DaemonOffline,
    Disconnected,
    IncompatibleProtocol,
    PaseoError,
    PasswordRejected,
    PermissionNeeded,
    Rejected,
    RequestFailed,
    RequestTimeout,
    SlowConsumer,
    TamperedFrame,
    TurnFailed,
    TurnInterrupted,
    Unsupported,
    WrongKey,
)
from paseo_protocol.client.core.features import Daemon
from paseo_protocol.client.core.questions import Plan, Question, QuestionOption, Questions
from paseo_protocol.client.core.results import InvalidOutput, RunResult
from paseo_protocol.client.core.states import ConnectionState
from paseo_protocol.client.core.turn_state import TurnState
from paseo_protocol.client.preloading import preload
from paseo_protocol.client.streams import Observer, Subscription
from paseo_protocol.client.sync import SyncClient
from paseo_protocol.client.terminal import Terminal, TerminalItem
from paseo_protocol.client.timeline import Timeline
from paseo_protocol.client.transport import Closed, Transport
from paseo_protocol.client.turn_stream import TurnStream
from paseo_protocol.wire import Unfit

__all__ = [
    "Address",
    "AgentBusy",
    "Backoff",
    "Box",
    "Client",
    "Closed",
    "ConnectFailed",
    "ConnectionState",
    "Daemon",
    "DaemonOffline",
    "Disconnected",
    "IncompatibleProtocol",
    "InvalidOutput",
    "Observer",
    "PaseoError",
    "PasswordRejected",
    "PermissionNeeded",
    "Plan",
    "Question",
    "QuestionOption",
    "Questions",
    "Rejected",
    "RequestFailed",
    "RequestTimeout",
    "RunResult",
    "SlowConsumer",
    "Subscription",
    "SyncClient",
    "TamperedFrame",
    "Terminal",
    "TerminalItem",
    "Timeline",
    "Transport",
    "TurnFailed",
    "TurnInterrupted",
    "TurnState",
    "TurnStream",
    "Unfit",
    "Unsupported",
    "WrongKey",
    "preload",
]
