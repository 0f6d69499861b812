"""The stand-in's agents, and the life of their turns. A script takes the place of the model provider."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias
from uuid import uuid4

from paseo_protocol import messages as m
from paseo_protocol.base import ABSENT
from paseo_protocol.standin import delivery, inventions, providers
from paseo_protocol.standin.directory import agent_changed
from paseo_protocol.standin.permissions import Permissions
from paseo_protocol.standin.runner import now, on_daemon_loop
from paseo_protocol.standin.subagents import Subagent
from paseo_protocol.standin.turn import Turn
from paseo_protocol.timeline import RowStore
from paseo_protocol.timeline.store import StoredRow

if TYPE_CHECKING:
    from paseo_protocol.standin.daemon import StandIn
    from paseo_protocol.standin.sockets import Socket

Script: TypeAlias = Callable[[Turn], Awaitable[object]]

PARENT_LABEL = "paseo.parent-agent-id"
_CAPABILITIES = m.AgentCapabilities(
    supports_streaming=True,
    supports_session_persistence=True,
    supports_dynamic_modes=False,
    supports_mcp_servers=False,
    supports_reasoning_stream=True,
    supports_tool_invocations=True,
    supports_rewind_conversation=True,
)
_UNKNOWN_WHILE_STORED: dict[str, Any] = {
    "active_turn": ABSENT,
    "pending_permissions": [],
    "last_error": None,
    "last_usage": None,
}


class Agent:
    """An agent of the stand-in, made by `StandIn.add_agent`. It has a `snapshot` and a `store` of rows."""

    def __init__(self, daemon: StandIn, **fields: Any) -> None:
        self.daemon = daemon
        self.runner = daemon.runner
        usual: dict[str, Any] = {
            "id": str(uuid4()),
            "model": None,
            "created_at": now(),
            "updated_at": now(),
            "last_user_message_at": None,
            "status": "idle",
            "active_turn": None,
            "capabilities": _CAPABILITIES,
            "current_mode_id": None,
            "available_modes": [],
            "pending_permissions": [],
            "persistence": None,
            "requires_attention": False,
        }
        self.snapshot = m.AgentSnapshot(**(usual | fields))
        self.id, self.provider = self.snapshot.id, self.snapshot.provider
        self.store = RowStore(self.id, self.provider, str(uuid4()))
        self.creation: m.CreateAgentRequest | m.AgentCreateRequest | m.InitialAgent | None = None
        """The request that created it, with its system prompt, MCP servers and environment."""
        self.subagents: dict[str, Subagent] = {}
        self.turn: Turn | None = None
        self.turn_ids = providers.turn_ids(self.provider)
        self.is_loaded = True
        """False while the daemon has only its stored record: after a restart, or once it is archived."""
        self.observers: list[Callable[[m.AgentSnapshot | None], None]] = []
        """Called at each change. A snapshot is passed if the agent is being closed, and is its last."""
        self._start_is_unannounced = False
        self._input_tokens = 0
        self._task: asyncio.Task[None] | None = None
        self._permissions = Permissions(self)
        self._identifies_turns = daemon.behaviour.identifies_turns

    @on_daemon_loop
    def emit(self, item: m.TimelineItem) -> None:
        """Adds an item to the timeline as a new row, and streams it to clients."""
        self.load()
        if not isinstance(item, m.UserMessageItem):
            self._announce_start()
        turn_id = self.turn.id if self.turn and self._identifies_turns else None
        at = now()
        if self.turn:  # Output moves the agent in a list, although subscribers are not told.
            self.snapshot = self.snapshot.model_copy(update={"updated_at": at})
        delivery.stream(self.daemon, self.store.append(item, at, turn_id))

    @on_daemon_loop
    def add_subagent(self, title: str, tool_call_id: str | None = None) -> Subagent:
        """Adds a running subagent, and returns it. `tool_call_id` names the tool call that started it."""
        subagent = Subagent(self, title, tool_call_id)
        self.subagents[subagent.id] = subagent
        return subagent

    @on_daemon_loop
    def update(self, /, **fields: Any) -> None:
        """Changes fields of the agent's snapshot, and notifies subscribers."""
        self.change(**fields)
        for observer in list(self.observers):
            observer(None)
        agent_changed(self.daemon, self.id)

    @on_daemon_loop
    def rewind(self, keep_rows: int, *, asker: Socket | None = None) -> None:
        """Starts a new epoch that has only the first `keep_rows` rows, and notifies clients.

        `asker` is the socket that requested the rewind. In some modes, it is not notified.
        """
        self.load()
        self.rebuild(keep_rows)
        delivery.replace_timeline(self.daemon, self.id, self.store.epoch, asker)

    @on_daemon_loop
    def prompt(self, text: str, message_id: str | None = None, *, steer: bool = False) -> None:
        """Starts a turn, interrupting any that is running. With `steer`, a running turn gets the text."""
        self.load()
        if steer and self.turn:
            if providers.steering_denies_permissions(self.provider):
                self._permissions.deny_all("The user sent a new message instead")
            self.emit(m.UserMessageItem(text=text, message_id=message_id, client_message_id=message_id))
            self.turn.steering.put_nowait(text)
            self.update(last_user_message_at=now())
            return
        if self.turn:
            self._end_turn(m.TurnCanceledEvent, reason="Interrupted")
            self.update()  # It stays running, so whoever waits goes on to wait for the new turn.
        turn = self.turn = Turn(self, text, message_id)
        active = m.ActiveTurn(turn_id=turn.id, started_at=now())
        self.change(status="running", active_turn=active, last_user_message_at=now(), last_error=None)
        if self._identifies_turns:
            self.stream(m.TurnStartedEvent(provider=self.provider, turn_id=turn.id))
        behaviour = self.daemon.behaviour
        if message_id and (
            "canonicalSubmittedPrompts" in behaviour.features or not behaviour.since("0.1.66")
        ):
            turn.prompt_is_stored = True
            self.emit(m.UserMessageItem(text=text, message_id=message_id, client_message_id=message_id))
        self._task = self.runner.spawn(self._run(turn))

    @on_daemon_loop
    def cancel(self) -> None:
        """Interrupts the running turn, if there is one, and makes the agent idle."""
        if self.turn:
            self._end_turn(m.TurnCanceledEvent, reason="Interrupted")
            self._settle("finished", status="idle")

    def archive(self) -> str:
        """Cancels a running turn, closes the agent and unloads it. Returns when it was archived.

        Its children are archived too. From 0.2.0, those in another workspace are detached instead.
        """
        self.cancel()
        self.update(requires_attention=False, attention_reason=None, attention_timestamp=None)
        self.update(status="closed", archived_at=(at := now()))
        self.unload()
        for child in list(self.daemon.agents.values()):
            if (child.snapshot.labels or {}).get(PARENT_LABEL) != self.id or child.snapshot.archived_at:
                continue
            is_elsewhere = child.snapshot.workspace_id != self.snapshot.workspace_id
            if is_elsewhere and self.daemon.behaviour.since("0.2.0"):
                child.detach()
            else:
                child.archive()
        return at

    def detach(self) -> None:
        """Frees the agent from its parent."""
        labels = self.snapshot.labels or {}
        self.update(labels={name: value for name, value in labels.items() if name != PARENT_LABEL})

    def close(self, *, deleted: bool = False) -> None:
        """Ends the provider's session. A running turn stops without any event to say so."""
        if not self.is_loaded:
            return
        self._abandon_turn()
        status = self.snapshot.status if deleted else "closed"
        self.change(status=status, active_turn=None, pending_permissions=[])
        for observer in list(self.observers):
            observer(self.snapshot)
        self.update(status="closed")

    def unload(self, history: providers.History = "whole") -> None:
        """Leaves only the stored record. It keeps the last status, even if that is `running`."""
        self._abandon_turn()
        self.observers.clear()
        self.is_loaded = False
        self.change(**_UNKNOWN_WHILE_STORED, updated_at=self.snapshot.updated_at)
        rows = providers.surviving(self.store.rows, history)
        self._start_epoch(rows if self.daemon.behaviour.stores_timelines else providers.remembered(rows))

    def load(self) -> None:
        """Starts a new session of the provider, unless there is one. The agent is then idle."""
        if not self.is_loaded:
            self.is_loaded = True
            self.turn_ids = providers.turn_ids(self.provider)
            self.update(status="initializing", active_turn=None, updated_at=self.snapshot.updated_at)
            self.update(status="idle")

    @property
    def last_message(self) -> str | None:
        """The last unbroken run of assistant text since the last prompt, or None."""
        chunks: list[str] = []
        for row in reversed(self.store.rows):
            if isinstance(row.item, m.AssistantMessageItem):
                chunks.append(row.item.text)
            elif chunks or isinstance(row.item, m.UserMessageItem):
                break
        return "".join(reversed(chunks)) or None

    def rebuild(self, keep_rows: int) -> None:
        """Starts a new epoch that has only the first `keep_rows` rows, without notifying clients."""
        self._start_epoch(self.store.rows[:keep_rows])

    def ask(self, request: m.PermissionRequest) -> asyncio.Future[m.PermissionDecision]:
        """Announces a permission request, and returns a future for a client's decision."""
        return self._permissions.ask(request)

    def answer(self, request_id: str, decision: m.PermissionDecision) -> m.AgentPermissionResolved:
        """Resolves a pending permission request, and returns the event that announced the decision."""
        resolved = self._permissions.resolve(request_id, decision)
        self.update()
        return resolved

    def change(self, **fields: Any) -> None:
        """Changes fields of the snapshot without notifying anyone."""
        fields.setdefault("updated_at", now())
        self.snapshot = m.AgentSnapshot(**(vars(self.snapshot) | fields))

    def stream(self, event: m.AgentStreamEvent) -> None:
        """Streams an event that is not a row."""
        self._announce_start()
        delivery.stream(self.daemon, m.AgentStreamPayload(agent_id=self.id, event=event, timestamp=now()))

    async def _run(self, turn: Turn) -> None:
        self.update()
        if not self._identifies_turns:
            # In these releases the provider announces the turn, after it has echoed the prompt.
            self._start_is_unannounced = True
            asyncio.get_running_loop().call_soon(self._announce_start)
        for placeholder in inventions.PLACEHOLDERS if self.daemon.newer else ():
            turn.emit(placeholder)
        try:
            await self.daemon.script(turn)
        except Exception as failure:
            if self.turn is turn:
                self._fail(str(failure) or type(failure).__name__)
        else:
            if self.turn is turn:
                self._complete(turn)

    def _announce_start(self) -> None:
        if self._start_is_unannounced:
            self._start_is_unannounced = False
            self.stream(m.TurnStartedEvent(provider=self.provider))

    def _complete(self, turn: Turn) -> None:
        """Ends a turn as completed. It reports usage, whose input tokens grow so that no two are equal."""
        self._input_tokens += len(turn.prompt) + 1
        usage = m.AgentUsage(input_tokens=self._input_tokens, output_tokens=len(self.last_message or ""))
        self._end_turn(m.TurnCompletedEvent, usage=usage)
        self._settle("finished", status="idle", last_usage=usage)

    def _fail(self, error: str) -> None:
        self._announce_start()
        notice = m.AssistantMessageItem(text=providers.FAILURE_PREFIX + error)
        delivery.stream(self.daemon, self.store.append(notice, now()))  # It belongs to no turn.
        self._permissions.deny_all("Turn failed")
        self._end_turn(m.TurnFailedEvent, error=error)
        self._settle("error", status="error", last_error=error)

    def _end_turn(self, event: Callable[..., m.AgentStreamEvent], **fields: Any) -> None:
        self._permissions.deny_all("Interrupted")
        self.stream(event(provider=self.provider, turn_id=self.turn and self.turn.id, **fields))
        self._abandon_turn()

    def _abandon_turn(self) -> None:
        self.turn, self._start_is_unannounced = None, False
        if self._task and self._task is not asyncio.current_task():
            self._task.cancel()
        self._permissions.forget()

    def _start_epoch(self, rows: Sequence[StoredRow]) -> None:
        self.store = RowStore(self.id, self.provider, str(uuid4()))
        for row in rows:
            self.store.append(row.item, row.timestamp, row.turn_id)

    def _settle(self, reason: m.AttentionReason, **fields: Any) -> None:
        """Updates the snapshot after a turn, and asks for the user's attention if it has not yet."""
        if not self.snapshot.requires_attention:
            self.change(requires_attention=True, attention_reason=reason, attention_timestamp=now())
            delivery.raise_attention(
                self.daemon,
                self.snapshot,
                reason,
                fields.get("last_error") or (self.last_message or "")[:200],
            )
        self.update(active_turn=None, **fields)
