"""Describes what one release reads, writes and announces.

The stand-in works in today's models throughout. Only as a frame comes in or goes out is it pruned to the
release's view. That removes the keys that the release lacks. A tag or an enum value that it lacks is removed
with the nearest optional field or array item around it.
"""

from __future__ import annotations

from collections.abc import Collection
from copy import deepcopy
from functools import cache

from paseo_protocol.schema.annotations import ABSENT, Sender
from paseo_protocol.schema.history import downgrade as downgrading
from paseo_protocol.schema.history.releases import shipped_releases
from paseo_protocol.schema.model.pruning import prune
from paseo_protocol.schema.model.validation import READER
from paseo_protocol.schema.values import Json, pointer
from paseo_protocol.versions import Version, parse_release

_NEVER_ANNOUNCED = {"agentTurnIdentity"}
"""Features that are in the schemas only because a pre-release announced them."""


@cache
def behaviour_of(release: str | None) -> ReleaseBehaviour:
    """Returns the behaviour of a release, or of the latest one for None."""
    return ReleaseBehaviour(shipped_releases().versions[-1] if release is None else parse_release(release))


def downgrade(frame: Json, capabilities: Collection[str], release: str = "next") -> Json:
    """Returns a daemon's frame as `release` must send it to a client with these capabilities (C3.4).

    The frame is a JSON value, and is not changed. The result is None if nothing may be sent.
    """
    return deepcopy(behaviour_of(release).as_sent(frame, frozenset(capabilities)))


class ReleaseBehaviour:
    """One release's schemas, features and capabilities."""

    def __init__(self, version: Version) -> None:
        self.version = version
        self.view = shipped_releases().at(version)
        self.features = frozenset(self.view.features) - _NEVER_ANNOUNCED
        self.capabilities = frozenset(self.view.capabilities)
        self.keeps_state_per_socket = self.since("0.9.0")
        """In older releases, a `clientId`'s sockets share list subscriptions and most capabilities."""
        self.identifies_turns = "agentTurnIdentity" in self.view.features
        self.stores_timelines = self.since("0.5.0-beta.1") and not self.since("0.5.0-beta.5")
        """Only these betas keep rows on disk. Other releases ask the provider for them after a restart."""
        self.sends_terminal_snapshots = not self.since("0.15.0")
        """Later releases redraw a terminal only with escape sequences."""

    def since(self, release: str) -> bool:
        """True if this is `release` or a later one. Use it for behaviour that no feature flag marks."""
        return self.version >= Version.parse(release)

    def refusal(self, frame: Json) -> str | None:
        """Returns why this release would not parse an app's frame, or None. The reason quotes no value."""
        fault = READER.fault(self.view.roots["app"], frame)
        return fault and f"{pointer(fault.steps) or 'the frame'} {fault.reason}"

    def known_part(self, sender: Sender, frame: Json) -> Json:
        """Returns the part of a frame that this release knows, or None if that is not a whole frame."""
        known = prune(self.view.roots[sender], frame)
        return None if known is ABSENT else known

    def as_sent(self, frame: Json, capabilities: frozenset[str]) -> Json:
        """Returns a daemon's frame as this release sends it to a client with these capabilities, or None."""
        known = self.known_part("daemon", with_subagent_logs(frame))
        return known and downgrading.downgrade(self.view, known, capabilities)


# COMPAT(subAgentLog): added in v0.17.4, remove after 2027-04-30 once app floor >= v0.17.4.
def with_subagent_logs(value: Json) -> Json:
    """Gives each subagent's tool call the empty `log` that daemons send, because older apps require one."""
    if isinstance(value, list):
        return [with_subagent_logs(item) for item in value]
    if not isinstance(value, dict):
        return value
    filled = {key: with_subagent_logs(member) for key, member in value.items()}
    match filled:
        case {"detail": {"type": "sub_agent"} as detail}:
            detail.setdefault("log", "")
    return filled
