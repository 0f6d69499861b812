"""A stand-in for a Paseo daemon of any release, for tests. It runs no real agent and touches no files.

`StandIn` is the server. An incoming frame passes through `dispatch` to one of the `handlers`, and every
outgoing message leaves through `Socket.transmit`. Sockets and agents point back to their `StandIn`, so the
lower modules import those classes for type annotations only. See docs/standin.md.
"""

from paseo_protocol.standin.agents import Agent
from paseo_protocol.standin.daemon import StandIn
from paseo_protocol.standin.errors import RequestError
from paseo_protocol.standin.relay import Relay
from paseo_protocol.standin.release_behaviour import downgrade
from paseo_protocol.standin.scripts import default_script
from paseo_protocol.standin.sockets import Socket
from paseo_protocol.standin.subscriptions import Subscription
from paseo_protocol.standin.turn import Turn

__all__ = [
    "Agent",
    "Relay",
    "RequestError",
    "Socket",
    "StandIn",
    "Subscription",
    "Turn",
    "default_script",
    "downgrade",
]
