"""Builders for the timeline's tests: short names for items, a daemon, and an engine wired to it."""

import json
from itertools import count

from paseo_protocol import messages as m
from paseo_protocol.timeline import Changed, Replica, RowStore, Send, Sync, apply_edits, failed_page
from paseo_protocol.wire.text import read

STAMP = "2026-01-01T00:00:00Z"


def parsed(model, value):
    return read(model, json.dumps(value), tolerant=True)


def user(text, **ids):
    return m.UserMessageItem(text=text, **ids)


def say(text, message_id=None):
    return m.AssistantMessageItem(text=text, message_id=message_id)


def think(text):
    return m.ReasoningItem(text=text)


def call(call_id, status="running", **fields):
    item = {"type": "tool_call", "callId": call_id, "name": "t", "status": status, "error": None}
    return parsed(m.TimelineItem, item | {"detail": {"type": "unknown", "input": 1, "output": None}} | fields)


def todo(text):
    return m.TodoItem(items=[m.TodoTask(text=text, completed=False)])


def compaction(status, **fields):
    return m.CompactionItem(status=status, **fields)


def prompts(last, first=1):
    """Items that never merge, each with its number as its text."""
    return [user(str(n)) for n in range(first, last + 1)]


def brief(rows):
    """A word for each row or entry."""

    def word(item):
        if item["type"] in ("tool_call", "compaction"):
            return f"{item.get('callId', 'compaction')}:{item['status']}"
        return item["items"][0]["text"] if item["type"] == "todo" else item.get("text", item["type"])

    return [word(getattr(row.item, "raw", None) or row.item.model_dump()) for row in rows]


def snapshot(**fields):
    abilities = "Streaming SessionPersistence DynamicModes McpServers ReasoningStream ToolInvocations"
    agent = {"id": "a", "provider": "codex", "cwd": "/p", "status": "idle"}
    agent |= {"createdAt": STAMP, "updatedAt": STAMP, "availableModes": [], "pendingPermissions": []}
    agent |= dict.fromkeys(["model", "lastUserMessageAt", "currentModeId", "persistence", "title"])
    agent["capabilities"] = {f"supports{name}": True for name in abilities.split()}
    return parsed(m.AgentSnapshot, agent | fields)


def event(kind, timestamp=STAMP, **fields):
    """A live payload with no sequence number."""
    body = {"type": kind, "provider": "codex", **fields}
    return parsed(m.AgentStreamPayload, {"agentId": "a", "timestamp": timestamp, "event": body})


def at(seq, epoch="e1"):
    return m.TimelineCursor(epoch=epoch, seq=seq)


def of_kind(kind, effects):
    return [effect for effect in effects if type(effect) is kind]


class Daemon(RowStore):
    def __init__(self, *items, epoch="e1", first_seq=1):
        super().__init__("a", "codex", epoch, first_seq=first_seq)
        self.add(*items)

    def add(self, *items, turn=None):
        return [self.append(item, STAMP, turn) for item in items]

    def row(self, seq):
        return self.streamed(self.rows[seq - self.rows[0].seq])

    def fetch(self, direction=None, seq=None, *, epoch=None, by_rows=False, **fields):
        cursor = None if seq is None else at(seq, epoch or self.epoch)
        asked = {"request_id": "r", "agent_id": "a", "direction": direction, "cursor": cursor}
        return self.page(m.FetchAgentTimelineRequest(**asked, **fields), by_rows=by_rows)

    def replica(self, limit=None, **options):
        """One that has this daemon's tail."""
        replica = Replica(**options)
        replica.page(self.fetch(limit=limit))
        return replica


class Rig:
    """An engine whose requests wait in `asked` until the test has them answered."""

    def __init__(self, *items, selective=False, **options):
        ids = count()
        self.daemon, self.sync = Daemon(*items), Sync(new_id=lambda: f"r{next(ids)}", **options)
        self.asked, self.sent, self.mirror, self.now = [], [], [], 0.0
        self.run(self.sync.connected(selective=selective))
        self.show("a")

    @property
    def replica(self):
        return self.sync.replica("a")

    @property
    def shown(self):
        assert self.mirror == list(self.replica.rows)
        return brief(self.mirror)

    @property
    def pending(self):
        """Each is the ids of a subscription, or the direction and cursor of a fetch."""
        return [
            r.agent_ids if hasattr(r, "agent_ids") else (r.direction, r.cursor and r.cursor.seq)
            for r in self.asked
        ]

    def run(self, effects):
        requests = [effect.request for effect in of_kind(Send, effects)]
        self.asked += requests
        self.sent += requests
        for change in of_kind(Changed, effects):
            apply_edits(self.mirror, change.edits)
        return effects

    def show(self, *agents, pane="pane"):
        return self.run(self.sync.show(pane, agents, self.now))

    def receive(self, message):
        return self.run(self.sync.receive(message, self.now))

    def stream(self, *payloads):
        return [effect for payload in payloads for effect in self.receive(m.AgentStream(payload=payload))]

    def live(self, *seqs):
        return self.stream(*map(self.daemon.row, seqs))

    def reply(self, index=0, **changes):
        """The reply as of now, not yet delivered."""
        request = self.asked.pop(index)
        if isinstance(request, m.FetchAgentTimelineRequest):
            return m.FetchAgentTimelineResponse(payload=self.daemon.page(request).model_copy(update=changes))
        fields = {"request_id": request.request_id, "agent_ids": request.agent_ids} | changes
        payload = m.AgentTimelineSetSubscriptionResponsePayload(**fields)
        return m.AgentTimelineSetSubscriptionResponse(payload=payload)

    def answer(self, index=0, **changes):
        return self.receive(self.reply(index, **changes))

    def refuse(self):
        request = self.asked.pop(0)
        if isinstance(request, m.FetchAgentTimelineRequest):
            return self.receive(m.FetchAgentTimelineResponse(payload=failed_page(request, "busy")))
        return self.run(self.sync.failed(request.request_id, "busy", self.now))

    def tick(self, now):
        self.now = now
        return self.run(self.sync.tick(now))

    def reconnect(self, selective=False):
        self.asked.clear()
        return self.run(self.sync.connected(selective=selective))

    def settle(self):
        for _ in range(500):
            if not self.asked:
                return self
            self.answer()
        raise AssertionError("the engine never comes to rest")
