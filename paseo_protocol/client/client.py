"""Defines `Client`, the class through which a program talks to a daemon."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Callable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar, overload
from uuid import uuid4

from paseo_protocol import messages as m
from paseo_protocol.base import JsonValue, Request, UnknownValue
from paseo_protocol.client.address import Address
from paseo_protocol.client.agents import Agents
from paseo_protocol.client.connection import Backoff, Connection
from paseo_protocol.client.core.channel import NewBox
from paseo_protocol.client.core.errors import Disconnected
from paseo_protocol.client.core.features import Daemon
from paseo_protocol.client.core.handshake import Identity
from paseo_protocol.client.core.legacy import ADAPTED
from paseo_protocol.client.core.states import ConnectionState
from paseo_protocol.client.core.subagents import SubagentTimelines, subagent_key
from paseo_protocol.client.core.subscriptions import Subscriptions
from paseo_protocol.client.core.timelines import Timelines
from paseo_protocol.client.core.titles import checked_title
from paseo_protocol.client.core.turns import Turns
from paseo_protocol.client.listing import Listing
from paseo_protocol.client.providers import Catalogs, CatalogUpdates, entry_of, loaded
from paseo_protocol.client.replies import reply_to
from paseo_protocol.client.streams import (
    QUEUE_LIMIT,
    ConnectionStates,
    Observer,
    Subscription,
    through_outages,
)
from paseo_protocol.client.terminal import Terminal, TerminalItem
from paseo_protocol.client.timeline import EditTimeline, Timeline
from paseo_protocol.client.transport import Opener
from paseo_protocol.wire import BinaryFrame, ProtocolError

if TYPE_CHECKING:
    from ssl import SSLContext

    from paseo_protocol.client.resources.diffs import Diffs
    from paseo_protocol.client.resources.files import Files
    from paseo_protocol.client.resources.projects import Projects
    from paseo_protocol.client.resources.schedules import Schedules
    from paseo_protocol.client.resources.settings import Settings
    from paseo_protocol.client.resources.terminals import Terminals
    from paseo_protocol.client.resources.workspaces import Workspaces
    from paseo_protocol.client.resources.worktrees import Worktrees

ReplyT = TypeVar("ReplyT")


class Client:
    """Talks to one Paseo daemon of any release.

    It connects when it is entered with `async with`, and reconnects by itself until the block is left. Times
    are in seconds. docs/client.md describes each option.
    """

    _serves_a_screen = False
    """A subclass sets this to run the timeline engine for a screen, rather than without gaps (T16)."""

    def __init__(
        self,
        address: str | Address = "localhost:6767",
        *,
        password: str | None = None,
        client_id: str | None = None,
        client_type: m.ClientType = "cli",
        capabilities: Mapping[str, JsonValue] | None = None,
        ssl: SSLContext | None = None,
        headers: Mapping[str, str] | None = None,
        transport: Opener | None = None,
        box: NewBox | None = None,
        reconnect: Backoff | None = Backoff(),  # noqa: B008 (it is frozen)
        keep_trying: bool = False,
        timeout: float | None = None,
        connect_timeout: float = 15,
        ping_interval: float = 10,
    ) -> None:
        if keep_trying and reconnect is None:
            raise ValueError("keep_trying needs the delays of `reconnect`, which is None")
        address = Address.parse(address) if isinstance(address, str) else address
        address = address.with_headers(headers.items()) if headers else address
        self.address: Address = replace(address, tls=True) if ssl else address
        identity = Identity(
            client_id or f"cid_{uuid4().hex}", client_type, capabilities or {}, address.password or password
        )
        self._connection = Connection(
            self.address,
            identity,
            transport or _default_transport(ssl),
            box=box,
            reconnect=reconnect,
            keep_trying=keep_trying,
            timeout=timeout,
            connect_timeout=connect_timeout,
            ping_interval=ping_interval,
        )
        self._session = self._connection.session
        self._subscriptions = Subscriptions(self._session)
        self._timelines = Timelines(self._session, self._subscriptions, for_screen=self._serves_a_screen)
        self._subagents = SubagentTimelines(
            self._session, self._subscriptions, for_screen=self._serves_a_screen
        )
        self._catalogs = Catalogs()
        self._listing = Listing(self._session, self._subscriptions)
        self.agents = Agents(self, Turns(self._session, self._timelines))

    async def __aenter__(self) -> Self:
        await self._connection.open()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._connection.close()

    @property
    def is_connected(self) -> bool:
        """True while a connection is open and its handshake is complete."""
        return self._session.daemon is not None

    @property
    def connection_state(self) -> ConnectionState:
        """Whether the client is connected and, if it is not, why and when it will try again.

        A loss shows here once the socket has been closed, up to a second after `is_connected` turns False.
        """
        return self._session.states.current

    def connection_states(self) -> ConnectionStates:
        """Returns a stream of the connection's current state and each later one, up to `closed`."""
        return ConnectionStates(self._session.states)

    def reconnect_now(self) -> None:
        """Makes the next attempt to connect without waiting. It does nothing while there is a connection."""
        self._connection.reconnect_now()

    @property
    def daemon(self) -> Daemon:
        """The daemon's version and features, as of the latest connection."""
        if self._session.last_daemon is None:
            raise Disconnected("not connected yet; enter the client with `async with`")
        return self._session.last_daemon

    async def request(
        self,
        request: Request[ReplyT],
        *,
        timeout: float | None = None,
        resend: bool | str = False,
        check: bool = True,
    ) -> ReplyT:
        """Sends any request, and returns its reply. A missing or empty `request_id` is filled in.

        With `resend=True`, the request is sent again after a reconnect. If `resend` is the name of a feature,
        it is sent again only where the daemon has that feature. With `check=False`, a reply that reports an
        error is returned instead of raised as `RequestFailed`.
        """
        if isinstance(request, ADAPTED):  # What is sent for these depends on the connection's mode.
            await self._connected(timeout)
        if isinstance(request, m.CreateAgentRequest) and isinstance(request.config.title, str):
            checked_title(request.config.title)
        adapt = self._subscriptions.adapt
        with reply_to(self._session, request, timeout, adapt, resend=resend, check=check) as (_, reply):
            result: ReplyT = await reply
            return result

    async def request_raw(
        self,
        request: Mapping[str, Any],
        *,
        timeout: float | None = None,
        resend: bool | str = False,
        check: bool = True,
    ) -> dict[str, Any]:
        """Sends a message that is given as JSON, and returns the whole message that has its `requestId`.

        Neither is checked against the schemas, so this reaches the requests of a daemon that is newer than
        them. A missing `requestId` is filled in. The options are those of `request`.
        """
        with reply_to(self._session, dict(request), timeout, resend=resend, check=check) as (_, reply):
            result: dict[str, Any] = await reply
            return result

    def post(self, message: m.AppMessage | BinaryFrame) -> None:
        """Sends a message or binary frame that has no reply. Between connections it raises `Disconnected`."""
        self._session.post(message)

    @overload
    def subscribe(  # type: ignore[overload-overlap]  # Types cannot say "any request but this one" below.
        self,
        request: m.SubscribeTerminalRequest | Callable[[Daemon], m.SubscribeTerminalRequest],
        *,
        limit: int = QUEUE_LIMIT,
    ) -> Subscription[TerminalItem]: ...

    @overload
    def subscribe(
        self, request: m.AppMessage | Callable[[Daemon], m.AppMessage], *, limit: int = QUEUE_LIMIT
    ) -> Subscription[m.DaemonMessage]: ...

    def subscribe(
        self, request: m.AppMessage | Callable[[Daemon], m.AppMessage], *, limit: int = QUEUE_LIMIT
    ) -> Subscription[Any]:
        """Returns a stream of the acknowledgement and the updates of a subscription.

        Pass the request that opens the subscription, or a function that builds it at each connect. `limit` is
        the number of unread items that the stream will hold.
        """
        return Subscription(
            self._session, self._subscriptions, request if callable(request) else lambda _: request, limit
        )

    def events(self, *names: m.SessionEvent | str, limit: int = QUEUE_LIMIT) -> Subscription[m.DaemonMessage]:
        """Returns a stream of the session events with these names, such as `agent_attention_required`.

        A name that the schemas do not list is passed on to the daemon, and its events arrive as `Unknown`.
        """
        events: list[m.SessionEvent] = [UnknownValue(name) for name in names]
        return self.subscribe(m.SessionEventsSetSubscriptionRequest(events=events), limit=limit)

    def observe(self, *, limit: int = QUEUE_LIMIT) -> Observer:
        """Returns a stream of every frame that arrives. It asks the daemon for nothing."""
        return Observer(self._session, limit)

    @overload
    def timeline(
        self,
        agent_id: str,
        subagent_id: str | None = None,
        *,
        history: int | None = 0,
        events: Literal[False] = False,
        limit: int = QUEUE_LIMIT,
    ) -> EditTimeline: ...

    @overload
    def timeline(
        self,
        agent_id: str,
        subagent_id: str | None = None,
        *,
        history: int | None = 0,
        events: bool,
        limit: int = QUEUE_LIMIT,
    ) -> Timeline: ...

    def timeline(
        self,
        agent_id: str,
        subagent_id: str | None = None,
        *,
        history: int | None = 0,
        events: bool = False,
        limit: int = QUEUE_LIMIT,
    ) -> Timeline:
        """Returns a stream of the edits to the timeline of an agent, or of one of its subagents.

        It opens with the latest page, and loads older pages until it has `history` rows, or all rows if that
        is None. With `events=True`, the agent's turn and permission events come between the edits.
        """

        async def find() -> str:
            agent = await self.agents.get(agent_id)
            return agent.id if subagent_id is None else subagent_key(agent.id, subagent_id)

        source = self._timelines if subagent_id is None else self._subagents
        return (Timeline if events else EditTimeline)(
            source, find, history=history, events=events, limit=limit, timeout=self._session.timeout
        )

    def terminal(
        self, terminal_id: str, restore: m.TerminalRestoreOptions | None = None, *, limit: int = QUEUE_LIMIT
    ) -> Terminal:
        """Returns a stream of a terminal's screen and output, which also accepts input."""
        request = m.SubscribeTerminalRequest(terminal_id=terminal_id, restore=restore)
        return Terminal(self._session, self._subscriptions, lambda _: request, limit)

    async def providers(self, cwd: str | None = None) -> list[m.ProviderSnapshotEntry]:
        """Returns the providers with their models, for a directory or for the daemon as a whole."""
        request = self._catalogs.request(cwd)
        # The catalog that the first request names can be replaced here while the reply is on its way.
        for attempt in (request, request.model_copy(update={"if_none_match": None})):
            reply = await self.request(attempt, resend=True)
            if (entries := self._catalogs.entries(cwd, reply.payload)) is not None:
                return entries
        raise ProtocolError(
            "names a catalog that was never sent", "/message/payload/snapshotHash", reply.type
        )

    async def watch_providers(
        self, cwd: str | None = None
    ) -> AsyncGenerator[list[m.ProviderSnapshotEntry], None]:
        """Yields the providers, first as they are now and then whenever they differ."""
        request = m.SessionEventsSetSubscriptionRequest(events=["providers_snapshot_update"])
        known = None
        async with CatalogUpdates(self._session, self._subscriptions, lambda _: request, QUEUE_LIMIT) as news:
            async for message in news:
                entries = None
                # The daemon may spell the directory differently, so any other push causes a fetch.
                if isinstance(message, m.ProvidersSnapshotUpdate) and message.payload.cwd == cwd:
                    entries = self._catalogs.entries(cwd, message.payload)
                if entries is None:
                    entries = await through_outages(self._session, partial(self.providers, cwd))
                if entries != known:
                    known = [*entries]
                    yield entries

    async def wait_for_providers(
        self, *names: str, cwd: str | None = None, timeout: float = 90
    ) -> list[m.ProviderSnapshotEntry]:
        """Returns the providers once none is loading, as they all are just after a daemon has started.

        Given names, it waits for those alone and returns them. One that is not ready raises `RequestFailed`.
        """
        return await loaded(self.watch_providers(cwd), names, timeout)

    async def diagnose_provider(self, name: str) -> str:
        """Returns the daemon's report on how a provider is installed, or on why it is not available."""
        entry_of(name, await self.providers())  # A daemon also writes a report on a provider that it lacks.
        reply = await self.request(m.ProviderDiagnosticRequest(provider=name), resend=True)
        return reply.payload.diagnostic

    async def status(self) -> m.DaemonGetStatusResponsePayload:
        """Returns facts about the daemon's process: its id, start time, address, relay and providers."""
        return (await self.request(m.DaemonGetStatusRequest(), resend=True)).payload

    async def download(self, cwd: str, path: str) -> bytes:
        """Returns the content of the file at `path` in the directory `cwd` on the daemon's machine."""
        return await self.files._download_bytes(cwd, path)

    async def upload(
        self, name: str, data: bytes, mime_type: str = "application/octet-stream"
    ) -> m.UploadedFileAttachment:
        """Sends a file to the daemon, and returns the attachment by which a prompt can refer to it."""
        return await self.files._upload_bytes(name, data, mime_type)

    @cached_property
    def workspaces(self) -> Workspaces:
        """The helpers for workspaces: directories, with the agents and terminals in them."""
        from paseo_protocol.client.resources.workspaces import Workspaces

        return Workspaces(self)

    @cached_property
    def worktrees(self) -> Worktrees:
        """The helpers for the git worktrees that Paseo manages."""
        from paseo_protocol.client.resources.worktrees import Worktrees

        return Worktrees(self)

    @cached_property
    def projects(self) -> Projects:
        """The helpers for projects, which group workspaces."""
        from paseo_protocol.client.resources.projects import Projects

        return Projects(self)

    @cached_property
    def terminals(self) -> Terminals:
        """The helpers for terminals. `terminal` streams the output of one."""
        from paseo_protocol.client.resources.terminals import Terminals

        return Terminals(self)

    @cached_property
    def schedules(self) -> Schedules:
        """The helpers for prompts that run at set times."""
        from paseo_protocol.client.resources.schedules import Schedules

        return Schedules(self)

    @cached_property
    def diffs(self) -> Diffs:
        """The helpers for the changes in a git checkout."""
        from paseo_protocol.client.resources.diffs import Diffs

        return Diffs(self)

    @cached_property
    def files(self) -> Files:
        """The helpers that list files, and move large ones to and from disk."""
        from paseo_protocol.client.resources.files import Files

        return Files(self)

    @cached_property
    def settings(self) -> Settings:
        """The helpers for the daemon's settings."""
        from paseo_protocol.client.resources.settings import Settings

        return Settings(self)

    async def _connected(self, timeout: float | None) -> None:
        while not self.is_connected:
            await self.request(m.Ping(), timeout=timeout, resend=True)


def _default_transport(ssl: SSLContext | None) -> Opener:
    # The import is here so that a program with its own transport does not need `websockets`.
    from paseo_protocol.client.websocket import open_websocket

    return partial(open_websocket, ssl=ssl)
