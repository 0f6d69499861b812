"""What a scenario acts with: two clients, the agents that it creates, and a hand on the socket."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, contextmanager
from dataclasses import replace
from typing import Any, Self, TypeAlias, TypeVar

from paseo_protocol import messages as m
from paseo_protocol.client import Address, Backoff, Client, Transport
from paseo_protocol.client.relay import default_box, open_relayed
from paseo_protocol.client.websocket import open_websocket
from paseo_protocol.testing.scenarios.belongings import Belongings
from paseo_protocol.testing.scenarios.scenario import ScenarioError
from paseo_protocol.testing.scenarios.target import PromptKind, RestartKind, Target

T = TypeVar("T")
BeforeSending: TypeAlias = Callable[[dict[str, Any]], Awaitable[None]]
_RECONNECT = Backoff(first=0.01, longest=0.5)


class Stage:
    """The surroundings of one scenario. Entering it connects both clients."""

    def __init__(self, target: Target, capabilities: Mapping[str, bool]) -> None:
        self.target = target
        options: dict[str, Any] = {
            "password": target.password,
            "reconnect": _RECONNECT,
            "timeout": target.time_limit,
        }
        # `_open` encrypts for a relay itself, because `before_sending` must see the requests before that.
        address = replace(target.address, pairing=None)
        self.client = Client(address, capabilities=capabilities, transport=self._open, **options)
        """The client under test."""
        self.other = Client(target.address, **options)
        """Somebody else's client, with all capabilities. It interferes, bears witness and cleans up."""
        self.belongings = Belongings(self.other, target.agents) if target.agents else None
        self.before_sending: BeforeSending | None = None
        """If set, it is awaited with each request of `client` as JSON, and may change the request."""
        self.awaited: str | None = None
        """What the scenario is waiting for, to explain a timeout."""
        self.exits = AsyncExitStack()
        self._sockets: list[Transport] = []
        self._tasks: list[asyncio.Task[Any]] = []

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as exits:
            await exits.enter_async_context(self.client)
            await exits.enter_async_context(self.other)
            self.exits = exits.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.exits.aclose()

    def prompt(self, kind: PromptKind) -> str:
        """Returns the prompt that brings about this kind of turn."""
        assert self.target.agents is not None
        return self.target.agents.prompts[kind]

    async def new_agent(self) -> str:
        """Creates an idle agent, which `clean_up` removes, and returns its id."""
        assert self.belongings is not None
        with self.waiting_for("a new agent"):
            return await self.belongings.new_agent()

    def start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Starts a task, which `clean_up` cancels."""
        task = asyncio.create_task(work)
        self._tasks.append(task)
        return task

    @contextmanager
    def waiting_for(self, what: str) -> Iterator[None]:
        """Names what the block waits for. If the block is interrupted, the name stays in `awaited`."""
        self.awaited = what
        yield
        self.awaited = None

    async def cut(self) -> None:
        """Closes the socket of `client`, and waits until it has connected again."""
        socket = self._sockets[-1]
        await socket.close()
        if not await self._has_replaced(socket):
            raise ScenarioError("no new connection was made")

    async def restart(self, kind: RestartKind) -> None:
        """Restarts the daemon, and waits until `client` has connected again."""
        socket = self._sockets[-1]
        with self.waiting_for("the restart command"):
            await self.target.restarts[kind]()
        if not await self._has_replaced(socket):
            raise ScenarioError("the restart command ended, and the daemon did not close our connection")

    async def clean_up(self) -> None:
        """Ends the scenario's tasks, and removes what it created from the daemon."""
        self.before_sending = None
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        if self.belongings:
            await self.belongings.remove()

    async def _has_replaced(self, socket: Transport) -> bool:
        with self.waiting_for("a new connection"):
            await self.client.request(m.Ping(), resend=True)
        return self._sockets[-1] is not socket

    async def _open(self, address: Address, subprotocols: Sequence[str]) -> Transport:
        if self.target.address.pairing:
            transport: Transport = await open_relayed(self.target.address, open_websocket, default_box())
        else:
            transport = await open_websocket(address, subprotocols)
        self._sockets.append(_Socket(transport, self))
        return self._sockets[-1]


class _Socket:
    """A transport that shows each request to the stage's `before_sending`."""

    def __init__(self, transport: Transport, stage: Stage) -> None:
        self._transport = transport
        self._stage = stage

    @property
    def partial_bytes(self) -> int:
        return getattr(self._transport, "partial_bytes", 0)

    async def send(self, frame: str | bytes) -> None:
        if (
            self._stage.before_sending
            and isinstance(frame, str)
            and "message" in (envelope := json.loads(frame))
        ):
            await self._stage.before_sending(envelope["message"])
            frame = json.dumps(envelope)
        await self._transport.send(frame)

    async def receive(self) -> str | bytes:
        return await self._transport.receive()

    async def close(self) -> None:
        await self._transport.close()
