"""The methods of `client.agents` that start, follow and end turns. The decisions are in the core."""

from __future__ import annotations

import asyncio
import math
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar, overload
from uuid import uuid4
from weakref import WeakValueDictionary

from paseo_protocol import messages as m
from paseo_protocol.client.attaching import Attachment, Image, read_images, upload_files
from paseo_protocol.client.core import evidence
from paseo_protocol.client.core.errors import AgentBusy, Disconnected, RequestFailed
from paseo_protocol.client.core.outputs import TypedOutput
from paseo_protocol.client.core.results import RunResult
from paseo_protocol.client.core.tracker import Tracker
from paseo_protocol.client.core.turn_state import IfRunning, Prompt
from paseo_protocol.client.core.turns import Turns
from paseo_protocol.client.core.waiting import Wait
from paseo_protocol.client.reasking import ATTEMPTS, until_it_fits
from paseo_protocol.client.replies import settle
from paseo_protocol.client.turn_stream import Decide, TurnStream

if TYPE_CHECKING:
    from paseo_protocol.client.client import Client

OutputT = TypeVar("OutputT")


class Prompting:
    """Sends prompts to agents, and follows their turns. `Agents` inherits these methods."""

    def __init__(self, client: Client, turns: Turns) -> None:
        self._client = client
        self._turns = turns
        self._answering: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._queueing = asyncio.Lock()

    async def get(self, agent_id: str) -> m.AgentSnapshot:
        """Returns one agent, or raises `RequestFailed` if the daemon does not have it."""
        reply = await self._client.request(m.FetchAgentRequest(agent_id=agent_id), resend=True)
        if reply.payload.agent is None:
            raise RequestFailed("fetch_agent_request", f"Agent not found: {agent_id}", reply=reply)
        return reply.payload.agent

    async def send(
        self,
        agent_id: str,
        text: str,
        *,
        if_running: IfRunning = "fail",
        images: Iterable[Image] = (),
        attachments: Iterable[Attachment] = (),
    ) -> str:
        """Sends a prompt, and returns the message's id without waiting for the answer.

        If the agent is running, `"fail"` raises `AgentBusy`, `"interrupt"` cancels its turn, `"steer"` adds
        to the turn, and `"queue"` waits here until the turn has ended. `"fail"` and `"queue"` check first and
        then send, so another client can start a turn in between. A `Path` among the `images` is read, and
        one among the `attachments` is uploaded.
        """
        prompt = Prompt(text, str(uuid4()), if_running)
        if if_running == "queue":
            async with self._start(agent_id, prompt, images, attachments, None) as turn:
                if turn.state.reason == evidence.NOT_IN_HISTORY.reason:
                    raise Disconnected("nothing shows whether the prompt arrived", was_sent=True)
                return prompt.message_id
        prompt = await self._with_files(prompt, images, attachments)
        if if_running == "fail":
            settled = self._turns.prompts_settled.copy()
            agent = await self.get(agent_id)
            is_running = evidence.is_running(agent) and not await self._only_looks_running(agent)
            if is_running or self._turns.was_prompted(agent.id, settled[agent.id]):
                raise AgentBusy(agent_id)
            agent_id = agent.id
        reply = asyncio.get_running_loop().create_future()
        call = self._turns.transmit(agent_id, prompt, partial(settle, reply))
        try:
            await reply
        finally:
            self._turns.session.forget(call)
        return prompt.message_id

    def start(
        self,
        agent_id: str,
        text: str,
        *,
        if_running: IfRunning = "fail",
        images: Iterable[Image] = (),
        attachments: Iterable[Attachment] = (),
        decide: Decide | None = None,
    ) -> TurnStream:
        """Returns the turn of a new prompt, which is sent when the turn is entered with `async with`.

        The arguments are those of `send` and `ask`.
        """
        prompt = Prompt(text, str(uuid4()), if_running)
        return self._start(agent_id, prompt, tuple(images), tuple(attachments), decide)

    def follow(
        self, agent_id: str, message_id: str | None = None, *, decide: Decide | None = None
    ) -> TurnStream:
        """Returns the turn of an earlier prompt, or the agent's latest turn, with its text from the start.

        The turn may be running or over, and another client may have started it. Enter it with `async with`.
        """

        async def track(changed: Callable[[], None]) -> Tracker:
            return self._turns.follow(await self._probe(agent_id), message_id, changed)

        return TurnStream(track, decide)

    async def ask(
        self,
        agent_id: str,
        text: str,
        *,
        if_running: IfRunning = "fail",
        images: Iterable[Image] = (),
        attachments: Iterable[Attachment] = (),
        decide: Decide | None = None,
    ) -> AsyncIterator[str]:
        """Sends a prompt, and yields the text of the answer as it arrives.

        It ends normally only if the turn completed. An error of the agent raises `TurnFailed`, and any other
        end `TurnInterrupted`. `decide` is called for each permission that the agent asks for, and cancelled
        if the request goes away. Without it, `PermissionNeeded` is raised.
        """
        async with self.start(
            agent_id, text, if_running=if_running, images=images, attachments=attachments, decide=decide
        ) as turn:
            async for more in turn:
                yield more

    @overload
    async def run(
        self,
        agent_id: str,
        text: str,
        *,
        output: None = None,
        if_running: IfRunning = "fail",
        images: Iterable[Image] = (),
        attachments: Iterable[Attachment] = (),
        decide: Decide | None = None,
        timeout: float | None = None,
    ) -> RunResult[str]: ...

    @overload
    async def run(
        self,
        agent_id: str,
        text: str,
        *,
        output: type[OutputT],
        attempts: int = ATTEMPTS,
        if_running: IfRunning = "fail",
        images: Iterable[Image] = (),
        attachments: Iterable[Attachment] = (),
        decide: Decide | None = None,
        timeout: float | None = None,
    ) -> RunResult[OutputT]: ...

    async def run(
        self,
        agent_id: str,
        text: str,
        *,
        output: type[Any] | None = None,
        attempts: int = ATTEMPTS,
        if_running: IfRunning = "fail",
        images: Iterable[Image] = (),
        attachments: Iterable[Attachment] = (),
        decide: Decide | None = None,
        timeout: float | None = None,
    ) -> RunResult[Any]:
        """Sends a prompt, waits for its turn, and returns the outcome with the turn's text and usage.

        With a pydantic model as `output`, the agent is asked for JSON, and asked again while its answer does
        not fit. After `attempts` turns that raises `InvalidOutput`. `timeout` is the seconds to wait for each
        turn once it has begun; after them the status is `running`, and the turn goes on.
        """
        if attempts < 1:
            raise ValueError("attempts must be at least 1")
        form = None if output is None else TypedOutput(output)
        async with self.start(
            agent_id,
            form.prompt_for(text) if form else text,
            if_running=if_running,
            images=images,
            attachments=attachments,
            decide=decide,
        ) as turn:
            if form is None:
                return await turn.result(timeout)

            async def ask_again(prompt: str) -> RunResult:
                async with self.start(turn.agent.id, prompt, decide=decide) as again:
                    return await again.result(timeout)

            with self._turns.holding_queue(turn.agent.id):
                return await until_it_fits(form, await turn.result(timeout), ask_again, attempts)

    async def wait(self, agent_id: str, timeout: float | None = None) -> m.WaitForFinishResponsePayload:
        """Waits until the agent is idle, has failed or needs a permission.

        The result's `status` says which of these happened, or is `"timeout"` after `timeout` seconds. A turn
        that was lost with the daemon is an `"error"`. To learn whether an idle agent's turn completed or was
        cancelled, use `follow`.
        """
        result: asyncio.Future[m.WaitForFinishResponsePayload] = asyncio.get_running_loop().create_future()
        wait = Wait(self._turns, agent_id, math.inf if timeout is None else timeout, partial(settle, result))
        try:
            return await result
        finally:
            wait.close()

    async def cancel(self, agent_id: str) -> None:
        """Cancels the turn that the agent is running, if there is one."""
        # The look-up also keeps an old daemon from leaving an unknown id unanswered.
        agent = await self.get(agent_id)
        if agent.status != "closed" and not await self._only_looks_running(agent):
            await self._client.request(m.CancelAgentRequest(agent_id=agent.id))
            self._turns.note_ended(agent.id)

    async def answer(self, agent_id: str, permission_id: str, decision: m.PermissionDecision) -> None:
        """Allows or denies a permission that the agent is waiting for.

        Raises `RequestFailed` with the code `not_pending` if it is not waiting for that one. This is looked
        up first, because a daemon would never reply to such an answer.
        """
        # The permission's id serves as the request id, and two agents can use the same one.
        async with self._answering.setdefault(permission_id, asyncio.Lock()):
            agent = await self.get(agent_id)
            if all(pending.id != permission_id for pending in agent.pending_permissions):
                raise RequestFailed(
                    "agent_permission_response", f"no permission {permission_id} is pending", "not_pending"
                )
            request = m.AgentPermissionResponse(
                request_id=permission_id, agent_id=agent.id, response=decision
            )
            # In legacy mode, a daemon with opt-in events sends the reply only to those who subscribe to it.
            async with self._client.events("agent_permission_resolved"):
                await self._client.request(request)

    def _start(
        self,
        agent_id: str,
        prompt: Prompt,
        images: Iterable[Image],
        attachments: Iterable[Attachment],
        decide: Decide | None,
    ) -> TurnStream:
        async def track(changed: Callable[[], None]) -> Tracker:
            # The lock keeps queued prompts in the order of their calls, whichever is ready first.
            async with self._queueing if prompt.if_running == "queue" else nullcontext():
                whole = await self._with_files(prompt, images, attachments)
                return self._turns.start(await self.get(agent_id), whole, changed)

        return TurnStream(track, decide)

    async def _with_files(
        self, prompt: Prompt, images: Iterable[Image], attachments: Iterable[Attachment]
    ) -> Prompt:
        return replace(
            prompt,
            images=await read_images(images),
            attachments=await upload_files(self._client, attachments),
        )

    async def _probe(self, agent_id: str) -> m.WaitForFinishResponsePayload:
        reply = await self._client.request(self._turns.probe(agent_id), resend=True)
        if reply.payload.final is None:
            raise RequestFailed("wait_for_finish_request", f"Agent not found: {agent_id}", reply=reply)
        return reply.payload

    async def _only_looks_running(self, agent: m.AgentSnapshot) -> bool:
        """Returns whether the agent only looks as if it were running, because its daemon was killed."""
        if agent.status != "running" or agent.active_turn:
            return False
        return evidence.ending_of_record(await self._probe(agent.id)) is not None
