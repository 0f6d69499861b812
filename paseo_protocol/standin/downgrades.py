"""Downgrades written as code, for the capabilities that the schemas' annotations cannot express (C3.4).

`paseo-compat check` reads the `@without` marks. It fails if a capability has neither a mark nor an
annotation.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from paseo_protocol import messages as m
from paseo_protocol import wire
from paseo_protocol.versions import Version

if TYPE_CHECKING:
    from paseo_protocol.standin.sockets import Socket

Message: TypeAlias = dict[str, Any]
FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])

_BY_TYPE: dict[str, list[tuple[str, Callable[[Message, Socket], list[Message]]]]] = defaultdict(list)
_SNAPSHOTS = ("get_providers_snapshot_response", "providers_snapshot_update")
_FIRST_PROVIDERS = ("claude", "codex", "opencode")
_FIRST_EVENTS = (
    "project.update",
    "providers_snapshot_update",
    "agent_attention_required",
    "agent_permission_request",
    "agent_permission_resolved",
)
_CAPABILITY_OF_FRAME = {
    wire.TerminalReplayBeginFrame: "terminal_chunked_replay",
    wire.TerminalReplayDataFrame: "terminal_chunked_replay",
    wire.TerminalReplayEndFrame: "terminal_chunked_replay",
    wire.PluginOutputFrame: "plugin_binary_payloads",
    wire.ChunkFrame: "binary_chunking_v1",
}


def without(capability: str, *types: str) -> Callable[[FunctionT], FunctionT]:
    """Marks a function as the downgrade for clients that lack a capability.

    If message types are given, `restructure` calls the function for them, in the order of this file.
    """

    def register(function: FunctionT) -> FunctionT:
        for name in types:
            _BY_TYPE[name].append((capability, function))
        return function

    return register


def restructure(message: Message, capabilities: frozenset[str], socket: Socket) -> list[Message]:
    """Returns the messages that a client gets in place of this one. The message may be modified."""
    messages = [message]
    for capability, rewrite in _BY_TYPE.get(message["type"], ()):
        if capability not in capabilities:
            messages = [older for each in messages for older in rewrite(each, socket)]
    return messages


# COMPAT(allProviders): added in v0.8.0, remove after 2027-03-10 once app floor >= v0.8.0.
@without("all_providers")
def sees_provider(socket: Socket, provider: str) -> bool:
    """True if the client may be told of this provider. The oldest apps know only three."""
    if provider in _FIRST_PROVIDERS or "all_providers" in socket.capabilities:
        return True
    try:
        return Version.parse((socket.hello and socket.hello.app_version) or "") >= Version.parse("0.1.45")
    except ValueError:
        return False


# COMPAT(implicitEvents): added in v0.8.0, remove after 2027-03-08 once app floor >= v0.8.0.
@without("explicit_event_subscriptions")
def hears_unasked(socket: Socket, event: str) -> bool:
    """True if the client receives this event without subscribing to it."""
    opt_in = "explicit_event_subscriptions" in socket.capabilities and event in _FIRST_EVENTS
    return not (socket.owned or opt_in)


# COMPAT(attentionInStream): added in v0.2.0, remove after 2027-01-12 once app floor >= v0.2.0.
@without("selective_agent_timeline", "agent_attention_required")
def attention_in_the_stream(message: Message, socket: Socket) -> list[Message]:
    """Sends a call for attention as an event in the agent's stream."""
    payload = message["payload"]
    agent = socket.daemon.agents[payload.pop("agentId")]
    event = {"type": "attention_required", "provider": agent.provider, **payload}
    streamed = {"agentId": agent.id, "event": event, "timestamp": payload["timestamp"]}
    return [{"type": "agent_stream", "payload": streamed}]


# COMPAT(timelineReplay): added in v0.7.0, remove after 2027-02-21 once app floor >= v0.7.0.
@without("timeline_replacement_invalidation", "agent.timeline.replacement")
def replayed_timeline(message: Message, socket: Socket) -> list[Message]:
    """Streams every row again, in place of a notice that the timeline was replaced."""
    store = socket.daemon.agents[message["payload"]["agentId"]].store
    return [{"type": "agent_stream", "payload": store.streamed(row).model_dump()} for row in store.rows]


# COMPAT(inlineFetchedAt): added in v0.8.0, remove after 2027-03-06 once app floor >= v0.8.0.
@without("provider_snapshot_references", *_SNAPSHOTS)
def fetched_at_in_entries(message: Message, socket: Socket) -> list[Message]:
    """Moves each provider's `fetchedAt` from the shared map into its entry."""
    payload = message["payload"]
    times = payload.pop("fetchedAt", {})
    for entry in payload["compactSnapshot"]["entries"] if "compactSnapshot" in payload else ():
        if entry["provider"] in times:
            entry["fetchedAt"] = times[entry["provider"]]
    return [message]


# COMPAT(fullProviderEntries): added in v0.3.0, remove after 2027-02-04 once app floor >= v0.3.0.
@without("compact_provider_snapshots", *_SNAPSHOTS)
def full_provider_entries(message: Message, socket: Socket) -> list[Message]:
    """Expands a compact provider snapshot into full entries."""
    payload = message["payload"]
    if compact := payload.pop("compactSnapshot", None):
        payload["entries"] = compact["entries"]
        for entry in payload["entries"]:
            for model in entry.get("models", ()):
                model["provider"] = entry["provider"]
                if "thinkingSet" in model:
                    thinking = compact["thinkingSets"][model.pop("thinkingSet")]
                    model["thinkingOptions"] = thinking["options"]
                    if "defaultOptionId" in thinking:
                        model.setdefault("defaultThinkingOptionId", thinking["defaultOptionId"])
    return [message]


# COMPAT(blockedSetupAdvice): added in v0.8.0, remove after 2027-03-07 once app floor >= v0.8.0.
@without("workspace_setup_blocked", "workspace_setup_progress", "workspace_setup_status_response")
def blocked_setup_as_failure(message: Message, socket: Socket) -> list[Message]:
    """Reports a blocked workspace setup as a failure that asks the user to update the app."""
    setup = message["payload"].get("snapshot") or message["payload"]
    if setup.get("status") == "blocked":
        setup.update(status="failed", error="Workspace setup is blocked. Update the app to review it.")
    return [message]


# COMPAT(subagentUpgradeRow): added in v0.9.0, remove after 2027-03-14 once app floor >= v0.9.0.
@without("projected_subagent_timeline", "agent.provider_subagents.timeline.get.response")
def subagent_upgrade_row(message: Message, socket: Socket) -> list[Message]:
    """Replaces a subagent's timeline with one row that asks the user to update the app."""
    payload = message["payload"]
    if "projectedSubagentTimeline" in socket.daemon.behaviour.features and payload["rows"]:
        item = {"type": "assistant_message", "text": "Update the app to see this subagent's timeline."}
        row = {"item": item, "timestamp": payload["rows"][-1]["timestamp"], "seq": payload["rows"][-1]["seq"]}
        payload.update(rows=[row], hasOlder=False, hasNewer=False)
    return [message]


# COMPAT(backgroundAgents): added in v0.17.4, remove after 2027-05-03 once app floor >= v0.17.4.
@without("background_agents")
def sees_background_agents(socket: Socket) -> bool:
    """True if a list that asks for background agents has them all, and not only those of such workspaces."""
    return "background_agents" in socket.capabilities


# COMPAT(agentSteerQueues): added in v0.17.4, remove after 2027-05-22 once app floor >= v0.17.4.
@without("agent_active_turn_behaviors")
def behaviour_meant(socket: Socket, request: m.SendAgentMessageRequest) -> str | None:
    """Returns what a prompt does to a running turn. Older clients say `steer` for every agent's prompt."""
    is_older = "agent_active_turn_behaviors" not in socket.capabilities
    if is_older and request.source_agent_id and request.active_turn_behavior == "steer":
        return "queue"
    return request.active_turn_behavior


# COMPAT(singleRestore): added in v0.17.4, remove after 2027-04-30 once app floor >= v0.17.4.
@without("terminal_chunked_replay")
def screen_frames(socket: Socket, slot: int, ansi: bytes, rows: int, cols: int) -> list[wire.BinaryFrame]:
    """Returns the frames that redraw a terminal: a replay in parts, or else one restore frame."""
    if "terminal_chunked_replay" not in socket.capabilities:
        return [wire.TerminalRestoreFrame(slot, ansi)]
    history = max(0, ansi.count(b"\n") + 1 - rows)
    replay = m.TerminalReplay(rows=rows, cols=cols, retained_history_lines=history)
    return [
        wire.TerminalReplayBeginFrame(slot, replay),
        wire.TerminalReplayDataFrame(slot, ansi),
        wire.TerminalReplayEndFrame(slot),
    ]


# COMPAT(newerBinaryFrames): added in v0.17.4, remove after 2027-05-02 once app floor >= v0.17.4.
@without("binary_chunking_v1")
@without("plugin_binary_payloads")
def reads_binary_frame(socket: Socket, frame: wire.BinaryFrame) -> bool:
    """True if the client may be sent this kind of binary frame."""
    needed = _CAPABILITY_OF_FRAME.get(type(frame))
    return needed is None or needed in socket.capabilities
