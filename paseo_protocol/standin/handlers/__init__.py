"""The requests that a stand-in serves by itself."""

from paseo_protocol.standin.dispatch import Handler
from paseo_protocol.standin.handlers import agents, creation, providers, session, timelines, turns, workspaces

BUILT_IN: dict[type, Handler] = {
    request: handler
    for domain in (agents, creation, providers, session, timelines, turns, workspaces)
    for request, handler in domain.HANDLERS.items()
}
