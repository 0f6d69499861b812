"""Makes a stand-in look like a release that is newer than the schemas, for `StandIn(newer=True)`.

The stand-in's own models cannot hold what the schemas refuse. So it works as usual, and each frame is changed
on its way out or in. docs/newer-daemons.md lists the inventions.
"""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from paseo_protocol import messages as m

if TYPE_CHECKING:
    from paseo_protocol.standin.sockets import Socket

VERSION = "0.999.0"
FEATURE = "inventedFeature"
EVENT = "invented.event"
REQUEST, RESPONSE = "invented.echo.request", "invented.echo.response"
_BINARY_FRAME = b"\xeeinvented"
_ITEMS: dict[str, dict[str, Any]] = {
    "An invented row": {"type": "invented_row", "text": "A newer daemon has this kind of row."},
    "A row without a required field": {"type": "todo", "inventedTasks": []},
}
PLACEHOLDERS = [m.ErrorItem(message=name) for name in _ITEMS]
"""The rows that each turn begins with. They take sequence numbers as any row does, and leave as `_ITEMS`."""


def outgoing(text: str, socket: Socket) -> list[str | bytes]:
    """Returns the frames to send in place of one: itself with inventions, and any that follow it."""
    frame = json.loads(text, object_hook=_changed)
    extras: list[str | bytes] = []
    match frame.get("message"):
        case {"type": "status", "payload": {"status": "server_info"} as info}:
            info["version"] = VERSION
            info["features"] = info.get("features", {}) | {FEATURE: True}
            extras = [_frame("invented.notice", {}), _BINARY_FRAME]
        case {"type": "agent_stream", "payload": {"event": {"type": "turn_completed"}} as payload}:
            event = {"type": "invented_event", "provider": payload["event"]["provider"]}
            extras = [_frame("agent_stream", payload | {"event": event})]
        case {"type": "session.events.set_subscription.response", "payload": payload}:
            if payload["requestId"] in socket.asks_for_invented_event:
                socket.asks_for_invented_event.remove(payload["requestId"])
                tag = {key: value for key, value in payload.items() if key == "subscriptionId"}
                extras = [_frame(EVENT, tag)]
    return [json.dumps(frame), *extras]


def answer(frame: Any, socket: Socket) -> bool:
    """Handles what is invented in an incoming frame. Returns true if nothing of the frame is left to do."""
    match frame:
        case {"message": {"type": str(kind), "requestId": str()} as request} if kind == REQUEST:
            socket.send_raw(_frame(RESPONSE, {key: request[key] for key in request if key != "type"}))
            return True
        case {"message": {"events": list(events), "requestId": str(request_id)}} if EVENT in events:
            events[:] = [name for name in events if name != EVENT]
            socket.asks_for_invented_event.add(request_id)
    return False


def _changed(part: dict[str, Any]) -> dict[str, Any]:
    match part:
        case {"type": "error", "message": str(name)} if name in _ITEMS:
            return _ITEMS[name]
        case {"pendingPermissions": _, "persistence": _}:
            del part["persistence"]
            return part | {"inventedField": True}
        case {"requestId": _} | {"event": _, "agentId": _}:
            return part | {"inventedField": True}
    return part


def _frame(kind: str, payload: dict[str, Any]) -> str:
    return json.dumps({"type": "session", "message": {"type": kind, "payload": payload}})
