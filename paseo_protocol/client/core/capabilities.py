"""What this client tells a daemon that it can do (C3.2).

These lists are written by hand on purpose: parsing a message is not supporting it. `paseo-compat check`
fails until each capability in the schemas stands in exactly one of them.
"""

from typing import Final

DEFAULT_CAPABILITIES: Final = (
    "agent_active_turn_behaviors",  # It sends `steer` only when its caller asks for that.
    "all_providers",
    "background_agents",
    "compact_provider_snapshots",
    "custom_mode_icons",
    "explicit_event_subscriptions",
    "hello_rejection",
    "owned_subscriptions",
    "plugin_timeline_items",
    "project_updates",
    "projected_subagent_timeline",
    "provider_snapshot_references",
    "provider_subagents",
    "reasoning_merge_enum",
    "selective_agent_timeline",
    "terminal_reflowable_snapshot",
    "timeline_notifications",
    "timeline_replacement_invalidation",
    "workspace_setup_blocked",
)

HOST_RESOURCES: Final = ("browser_host",)
"""Capabilities that only the program around the client can provide, so that it must declare them itself."""

NOT_IMPLEMENTED: Final = (
    "binary_chunking_v1",  # It does not join the parts of a frame.
    "plugin_binary_payloads",  # It would not take a binary frame for the reply to a plugin's call.
    "terminal_chunked_replay",  # `Terminal` promises the screen as one frame.
    "workspace_setup_observation",  # The daemon would stop the event `workspace_setup_progress`.
)
"""Capabilities that this client does not declare, so that daemons keep to the older behaviour."""
