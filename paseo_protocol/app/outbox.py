"""Holds each prompt from the moment that the user sends it until the host is known to have it.

A prompt is stored before anything is sent, and only the user sends one a second time.

    queued    it waits for the running turn to end
    sending   its row is shown, and its request is on its way
    accepted  the host replied, so it is no longer stored; its row waits for the host's copy
    doubtful  no reply came, so the next catch-up must show whether it arrived
    failed    it waits for the user

A prompt that is found in storage counts as failed, because another tab may be about to send it.
A queued prompt may build on those before it, so it waits for a doubtful one, and fails with one that fails.
"""

from __future__ import annotations

import asyncio
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal
from uuid import uuid4

from paseo_protocol import messages as m
from paseo_protocol.app.connection import HostConnection
from paseo_protocol.app.context import Context, timestamp_at
from paseo_protocol.app.errors import EXPECTED, AppError, explain
from paseo_protocol.app.lists import Lists
from paseo_protocol.app.pane import Pane
from paseo_protocol.app.storage import UNSENT
from paseo_protocol.app.updates import Json
from paseo_protocol.client.core.errors import Disconnected, RequestTimeout
from paseo_protocol.client.core.evidence import is_running
from paseo_protocol.client.core.session import Part
from paseo_protocol.timeline import CaughtUp, Changed, Inserted, Updated

State = Literal["queued", "sending", "accepted", "doubtful", "failed"]
_UNDER_WAY: tuple[State, ...] = ("sending", "doubtful")
_MAY_HAVE_ARRIVED = "The host did not confirm this prompt. Look at the conversation before you send it again."
_WAS_QUEUED = "This prompt was queued before the page was loaded, so it waits for you to send it."
_FOLLOWS_A_FAILURE = "The prompt before this one may not have arrived, so this one waits for you to send it."
_ARCHIVED = "The agent was archived before this prompt could be sent."


@dataclass(eq=False)
class _Prompt:
    id: str
    agent: str
    text: str
    pictures: list[Json]
    written_at: float
    state: State = "queued"
    reason: str | None = None
    is_echoed: bool = False
    was_cut: bool = False


class Outbox(Part):
    """Stores, queues and sends the prompts for one host's agents."""

    def __init__(
        self,
        context: Context,
        host_id: str,
        connection: HostConnection,
        lists: Lists,
        pane_of: Callable[[str], Pane],
    ) -> None:
        self._context = context
        self._host_id = host_id
        self._connection = connection
        self._lists = lists
        self._pane_of = pane_of
        self._prompts: dict[str, _Prompt] = {}
        self._queue_locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._published: list[Json] = []
        connection.session.parts.append(self)
        for key in context.storage.keys(UNSENT):
            self._restore(key)

    def send(self, agent: str, text: str, pictures: list[Json], if_running: str) -> None:
        """Takes a new prompt. `if_running` is `interrupt`, `steer` or `queue`."""
        if if_running not in ("interrupt", "steer", "queue"):
            raise AppError("A prompt can interrupt, steer or queue.")
        if not text.strip() and not pictures:
            raise AppError("The prompt is empty.")
        _images(pictures)
        self._dispatch(_Prompt(str(uuid4()), agent, text, pictures, self._context.clock()), if_running)

    def retry(self, prompt_id: str) -> None:
        """Sends a failed prompt again. It is queued, so that it cannot interrupt an unrelated turn."""
        if (prompt := self._prompts.get(prompt_id)) and prompt.state == "failed":
            del self._prompts[prompt_id]
            prompt.written_at = self._context.clock()  # It joins the end of the queue.
            self._dispatch(prompt, "queue")

    def discard(self, prompt_id: str) -> None:
        """Drops a prompt that is queued or has failed. Raises `AppError` if it has left in the meantime."""
        prompt = self._prompts.get(prompt_id)
        if prompt is None or prompt.state not in ("queued", "failed"):
            raise AppError("That prompt is no longer waiting.")
        self._remove(prompt)

    def hold_queue(self, agent: str, reason: str = _ARCHIVED) -> None:
        """Marks an agent's queued prompts as failed, so that only the user can send them."""
        while prompt := self._first(agent, "queued"):
            self._set(prompt, "failed", reason)

    def clear(self) -> None:
        """Drops every prompt."""
        for prompt in [*self._prompts.values()]:
            self._remove(prompt)

    def storage_changed(self, key: str) -> None:
        """Gives up a waiting prompt that another tab has taken or dropped, or shows one that failed there."""
        prompt = self._prompts.get(key.removeprefix(UNSENT))
        if prompt is None or prompt.state in ("queued", "failed"):
            self._prompts.pop(key.removeprefix(UNSENT), None)
            if (self._context.storage.read(key) or {}).get("state") == "failed":
                self._restore(key)

    def advance(self) -> None:
        """Sends the first queued prompt of each agent that has stopped working."""
        if self._lists.is_current:
            for agent in {prompt.agent for prompt in self._prompts.values() if prompt.state == "queued"}:
                if agent not in self._lists.agents:
                    self.hold_queue(agent)
                elif not self._lists.is_running(agent):
                    self._connection.spawn(partial(self._send_queued, agent))

    def observe(self, pane: Pane, effect: Any) -> None:
        """Learns from a timeline which prompts the host has, and which it lacks."""
        if not self._prompts:
            return
        if type(effect) is Changed:
            for edit in effect.edits:
                if isinstance(edit, Inserted | Updated) and edit.row.provider is not None:
                    self._note_echo(edit.row.item)
        elif type(effect) is CaughtUp:
            # The engine is still reporting, and its edits must reach the view in order.
            asyncio.get_running_loop().call_soon(self._settle_unconfirmed, pane)

    def disconnected(self) -> None:
        """Notes that the host may have lost the prompts that it was sent."""
        for prompt in self._prompts.values():
            prompt.was_cut = True

    def publish(self) -> None:
        """Tells the view of the prompts that wait, if they have changed."""
        waiting = [
            {"id": p.id, "agent": p.agent, "text": p.text, "pictures": p.pictures}
            | {"status": p.state, "reason": p.reason}
            for p in sorted(self._prompts.values(), key=lambda prompt: prompt.written_at)
            if p.state in ("queued", "failed")
        ]
        if waiting != self._published:
            self._published = waiting
            self._context.updates.add("unsent", host=self._host_id, prompts=waiting)

    def withdraw(self) -> None:
        """Empties the view's list. The prompts stay stored."""
        self._prompts = {}
        self.publish()

    def _dispatch(self, prompt: _Prompt, if_running: str) -> None:
        is_busy = self._lists.is_running(prompt.agent) or self._first(prompt.agent, "queued", *_UNDER_WAY)
        self._prompts[prompt.id] = prompt
        if if_running == "queue" and is_busy:
            self._set(prompt, "queued")
            self.advance()
        else:
            self._show(prompt)
            self._connection.spawn(partial(self._transmit, prompt, if_running))

    def _first(self, agent: str, *states: State) -> _Prompt | None:
        return next((p for p in self._prompts.values() if p.agent == agent and p.state in states), None)

    async def _send_queued(self, agent: str) -> None:
        async with self._queue_locks[agent]:
            prompt = self._first(agent, "queued")
            if prompt is None or self._first(agent, *_UNDER_WAY):
                return
            try:
                is_free = not await self._is_working(agent)
            except Disconnected:
                return
            except RequestTimeout:
                self.advance()
                return
            except EXPECTED as error:
                self.hold_queue(agent, explain(error))
                return
            if is_free and prompt is self._first(agent, "queued") and not self._first(agent, *_UNDER_WAY):
                self._show(prompt)
                await self._transmit(prompt, "interrupt")

    async def _is_working(self, agent_id: str) -> bool:
        """Asks the host whether the agent is at work. The list may not show a turn that has just begun."""
        client = self._connection.client
        agent = await client.agents.get(agent_id)
        if agent.archived_at:
            raise AppError(_ARCHIVED)
        return is_running(agent) and not await client.only_looks_running(agent)

    def _show(self, prompt: _Prompt) -> None:
        self._set(prompt, "sending")
        prompt.is_echoed = False
        pane = self._pane_of(prompt.agent)
        item = m.UserMessageItem(text=prompt.text, client_message_id=prompt.id)
        pane.return_to_latest()
        pane.run(pane.sync.submit(pane.key, item, timestamp_at(self._context.clock()), prompt.pictures))

    async def _transmit(self, prompt: _Prompt, if_running: str) -> None:
        was_requested = False
        try:
            client = await self._connection.ready()
            if if_running == "queue" and await self._is_working(prompt.agent):
                self._hide(prompt)
                self._set(prompt, "queued")
                return
            was_requested, prompt.was_cut = True, False
            request = m.SendAgentMessageRequest(
                agent_id=prompt.agent,
                text=prompt.text,
                message_id=prompt.id,
                active_turn_behavior="steer" if if_running == "steer" else None,
                images=_images(prompt.pictures) or None,
            )
            await client.request(request)
        except EXPECTED as error:
            if not (was_requested and getattr(error, "was_sent", False)):
                self._fail(prompt, explain(error))
            elif prompt.is_echoed:
                self._accept(prompt)
            else:
                self._set(prompt, "doubtful")
                pane = self._pane_of(prompt.agent)
                pane.run(pane.sync.refresh(pane.key))
        else:
            self._accept(prompt)
        finally:
            self.advance()

    def _accept(self, prompt: _Prompt) -> None:
        pane = self._pane_of(prompt.agent)
        pane.run(pane.sync.settle(pane.key, prompt.id, sent=True))
        self._remove(prompt)
        if not prompt.is_echoed:
            prompt.state, self._prompts[prompt.id] = "accepted", prompt

    def _fail(self, prompt: _Prompt, reason: str) -> None:
        self._hide(prompt)
        self._set(prompt, "failed", reason)
        self.hold_queue(prompt.agent, _FOLLOWS_A_FAILURE)

    def _hide(self, prompt: _Prompt) -> None:
        pane = self._pane_of(prompt.agent)
        pane.run(pane.sync.settle(pane.key, prompt.id, sent=False))

    def _note_echo(self, item: m.TimelineItem) -> None:
        if type(item) is m.UserMessageItem:
            for key in (item.client_message_id, item.message_id):
                if prompt := self._prompts.get(key or ""):
                    prompt.is_echoed = True
                    if prompt.state != "sending":
                        self._remove(prompt)
                        self.advance()

    def _settle_unconfirmed(self, pane: Pane) -> None:
        """After a catch-up, fails or drops each prompt that the host can no longer be expected to echo."""
        is_working = pane.sync.turn(pane.key).is_open
        for prompt in [prompt for prompt in self._prompts.values() if prompt.agent == pane.key]:
            # A host that has restarted may have forgotten a prompt that it had accepted.
            may_be_lost = prompt.was_cut and not is_working and not pane.replica.has_older
            if prompt.state == "doubtful" or (prompt.state == "accepted" and may_be_lost):
                self._fail(prompt, _MAY_HAVE_ARRIVED)
            elif prompt.state == "accepted" and (prompt.was_cut or not is_working):
                self._hide(prompt)
                self._remove(prompt)

    def _set(self, prompt: _Prompt, state: State, reason: str | None = None) -> None:
        prompt.state, prompt.reason = state, reason
        content = {
            "host": self._host_id,
            "agent": prompt.agent,
            "text": prompt.text,
            "pictures": prompt.pictures,
        }
        progress = {"writtenAt": prompt.written_at, "state": state, "reason": reason}
        self._context.storage.write(UNSENT + prompt.id, content | progress)
        self._context.updates.soon(self.publish)

    def _remove(self, prompt: _Prompt) -> None:
        self._prompts.pop(prompt.id, None)
        self._context.storage.write_text(UNSENT + prompt.id, None)
        self._context.updates.soon(self.publish)

    def _restore(self, key: str) -> None:
        match self._context.storage.read(key):
            case {
                "host": self._host_id,
                "agent": str(agent),
                "text": str(text),
                "pictures": list(pictures),
                "writtenAt": int() | float() as written_at,
                "state": state,
                "reason": str() | None as reason,
            }:
                reason = reason or (_WAS_QUEUED if state == "queued" else _MAY_HAVE_ARRIVED)
                pictures = [picture for picture in pictures if _is_picture(picture)]
                prompt = _Prompt(
                    key.removeprefix(UNSENT), agent, text, pictures, written_at, "failed", reason
                )
                self._prompts[prompt.id] = prompt


def _is_picture(value: object) -> bool:
    return isinstance(value, dict) and all(isinstance(value.get(key), str) for key in ("mimeType", "data"))


def _images(pictures: list[Json]) -> list[m.ImageAttachment]:
    if not all(map(_is_picture, pictures)):
        raise AppError("A picture needs a type and data.")
    return [m.ImageAttachment(data=picture["data"], mime_type=picture["mimeType"]) for picture in pictures]
