"""Says what the connected daemon can do. Features are tested here and nowhere else (C2.2)."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from paseo_protocol.base import JsonValue, Model
from paseo_protocol.client.core.errors import Unsupported
from paseo_protocol.messages import SendAgentMessageRequest, ServerInfo
from paseo_protocol.messages.tables import APP_MESSAGES, FEATURES
from paseo_protocol.versions import Version

if TYPE_CHECKING:  # Importing this union would load every model, and slow down each start.
    from paseo_protocol.messages import AppMessage

_FIRST_WITH_STEERING = "0.5.0-beta.4"


@dataclass(frozen=True)
class Daemon:
    """Describes a daemon's version and features, as it announced them on one connection."""

    info: ServerInfo
    features: frozenset[str]
    """Every feature that the daemon announced, whether or not the schemas know it."""
    capabilities: Mapping[str, JsonValue]
    """The capabilities that the client declared to the daemon."""

    @classmethod
    def of(cls, info: ServerInfo, capabilities: Mapping[str, JsonValue]) -> Daemon:
        """Builds the description from the daemon's `server_info` and the client's capabilities."""
        flags = info.model_dump().get("features") or {}
        return cls(info, frozenset(name for name, flag in flags.items() if flag is True), capabilities)

    @property
    def version(self) -> str | None:
        """The daemon's version, or None if it did not name one."""
        return self.info.version or None

    @property
    def owns_subscriptions(self) -> bool:
        """True if the daemon gives each subscription an id of its own, and tags updates with it (C4.1)."""
        return self.agrees_on("ownedSubscriptions", "owned_subscriptions")

    def supports(self, feature: str) -> bool:
        """Returns whether the daemon announced this feature."""
        return feature in self.features

    def agrees_on(self, feature: str, capability: str) -> bool:
        """Returns whether the daemon has the feature and the client declared the matching capability."""
        return self.supports(feature) and self.capabilities.get(capability) is True

    def require(self, feature: str, what: str) -> None:
        """Raises `Unsupported` if the daemon lacks the feature. `what` names the thing that needs it."""
        if not self.supports(feature):
            raise Unsupported(what, feature, self.version, FEATURES.get(feature))

    def require_release(self, release: str, what: str) -> None:
        """Raises `Unsupported` if the daemon is older than a release that added `what` without a feature."""
        if self.is_before(release):
            raise Unsupported(what, None, self.version, release)

    def check(self, message: AppMessage) -> None:
        """Raises `Unsupported` for a message that this daemon would refuse, or would partly ignore."""
        name = type_of(message)
        if (info := APP_MESSAGES.get(name)) is None:
            return
        for feature in info.gates:
            self.require(feature, name)
        for keys, feature in info.field_gates:
            if not self.supports(feature) and _has(message.model_dump(), keys):
                self.require(feature, f"{'.'.join(keys)} in {name}")
        if needed := _needed_by_a_value(message):
            self.require(*needed)
        # COMPAT(steering): added in v0.5.0, remove after 2027-02-23 once daemon floor >= v0.5.0.
        # No feature announces it, and an older daemon would ignore the field and cancel the turn.
        steers = isinstance(message, SendAgentMessageRequest) and message.active_turn_behavior == "steer"
        if steers and self.is_before(_FIRST_WITH_STEERING):
            raise Unsupported("steering a turn", None, self.version, _FIRST_WITH_STEERING)

    def explain_refusal(self, name: str) -> Unsupported | None:
        """Returns `Unsupported` if the daemon is older than a request that it refused as `unknown_schema`.

        Some requests were added without a feature flag, so they cannot be checked before sending.
        """
        since = APP_MESSAGES[name].since if name in APP_MESSAGES else None
        return Unsupported(name, None, self.version, since) if since and self.is_before(since) else None

    def is_before(self, release: str) -> bool:
        """Returns whether the daemon is older than a release, or names no version that can be compared."""
        with suppress(ValueError):
            return Version.parse(self.version or "") < Version.parse(release)
        return True


def type_of(message: Model) -> str:
    """Returns a message's `type` as text."""
    return str(getattr(message, "type", None))


def _needed_by_a_value(message: AppMessage) -> tuple[str, str] | None:
    """Returns the feature that one value in a message needs, and words for that value.

    The tables give only the gates of whole messages and fields.
    """
    fields = vars(message)
    match type_of(message):
        case "subscribe_terminals_request" | "unsubscribe_terminals_request" if fields["cwd"] is None:
            return "terminalCollection", "a list of terminals without `cwd`"
        case "send_agent_message_request" if fields["active_turn_behavior"] == "queue":
            return "agentActiveTurnBehaviors", "queueing a prompt"
        case "checkout.diff.get.request" | "subscribe_checkout_diff_request" if (
            fields["compare"].mode == "all"
        ):
            return "checkoutDiffAll", "the diff mode `all`"
        case "session.events.set_subscription.request" if "agent.background_work.update" in fields["events"]:
            return "agentBackgroundWork", "the event agent.background_work.update"
    attachments = getattr(fields.get("agent", message), "attachments", None) or ()
    if any(getattr(attachment, "mode", None) == "all" for attachment in attachments):
        return "checkoutDiffAll", "a review of the diff mode `all`"
    return None


def _has(value: JsonValue, keys: tuple[str, ...]) -> bool:
    return not keys or (isinstance(value, dict) and keys[0] in value and _has(value[keys[0]], keys[1:]))
