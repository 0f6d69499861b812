"""The stand-in server, and the methods with which a test controls it."""

from __future__ import annotations

import asyncio
import socket
from collections.abc import Callable, Coroutine, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from ssl import SSLContext
from typing import Any, Self, TypeVar, get_args
from uuid import uuid4

from paseo_protocol import messages as m
from paseo_protocol.base import Model
from paseo_protocol.hosting.listener import Listener
from paseo_protocol.hosting.webui import WebUi
from paseo_protocol.standin import admission, delivery
from paseo_protocol.standin.agents import Agent, Script
from paseo_protocol.standin.directory import Journal, agent_changed
from paseo_protocol.standin.disk import Disk, absolute
from paseo_protocol.standin.dispatch import Handler, Reply, serve_socket
from paseo_protocol.standin.endpoint import Endpoint
from paseo_protocol.standin.faults import Fault, Match
from paseo_protocol.standin.git import Git
from paseo_protocol.standin.handlers import BUILT_IN, take_binary_frame
from paseo_protocol.standin.handlers.daemon import default_settings
from paseo_protocol.standin.handlers.imports import ProviderSession
from paseo_protocol.standin.handlers.providers import default_providers, push_providers
from paseo_protocol.standin.providers import History
from paseo_protocol.standin.relay import Relay
from paseo_protocol.standin.release_behaviour import behaviour_of
from paseo_protocol.standin.runner import Runner, now, on_daemon_loop
from paseo_protocol.standin.schedules import Schedules
from paseo_protocol.standin.scripts import default_script
from paseo_protocol.standin.sockets import Session, Socket
from paseo_protocol.standin.subscriptions import Kind, Subscription
from paseo_protocol.standin.terminals import Terminal
from paseo_protocol.standin.titles import title_from
from paseo_protocol.standin.watching import checkout_changed, path_changed
from paseo_protocol.standin.workspaces import ArchivedWorkspace, workspace_at
from paseo_protocol.wire import BinaryFrame

RequestT = TypeVar("RequestT", bound=Model)


class StandIn:
    """A WebSocket server that behaves like a Paseo daemon of one release, by default the latest.

    `async with` serves it on the running event loop, and `with` serves it on a thread of its own. Its methods
    may be called from any thread. docs/standin.md describes the options.
    """

    def __init__(
        self,
        release: str | None = None,
        *,
        password: str | None = None,
        listen: str | Path = "127.0.0.1:0",
        ssl: SSLContext | None = None,
        web_ui: str | Path | None = None,
        label: str = "stand-in",
        hello_timeout: float = 15,
        lease: float = 45,
        session_grace: float = 90,
        history: bool = True,
        send_buffer_limit: int = 64 * 2**20,
        relay: bool = False,
        newer: bool = False,
    ) -> None:
        self.behaviour = behaviour_of(release)
        self.release = str(self.behaviour.version)
        self.features = set(self.behaviour.features)
        """The features that the next `server_info` announces."""
        self.password = password
        self.hello_timeout, self.lease, self.session_grace = hello_timeout, lease, session_grace
        self.send_buffer_limit = send_buffer_limit
        self.newer = newer
        """Whether it also sends inventions, as a release that is newer than the schemas would."""
        self.restarts = 0
        self.server_id = f"srv_{uuid4().hex[:12]}"
        self.script: Script = default_script
        self.web_ui = None if web_ui is None else WebUi(Path(web_ui), label, tls=ssl is not None)
        self.agents: dict[str, Agent] = {}
        self.workspaces: dict[str, m.WorkspaceDescriptor] = {}
        self.archived_workspaces: dict[str, ArchivedWorkspace] = {}
        self.agent_activity: dict[str, tuple[str, str]] = {}
        """Maps each agent that is not at rest to its workspace, and to the status that it gives that."""
        self.projects: dict[str, m.ProjectDescriptor] = {}
        self.disk = Disk(partial(path_changed, self))
        self.git = Git(self.disk, partial(checkout_changed, self, has_new_commit=True))
        self.download_tokens: dict[str, str] = {}
        self.terminals: dict[str, Terminal] = {}
        self.schedules = Schedules(self)
        self.settings = default_settings()
        self.started_at = now()
        self.providers = default_providers()
        self.providers_changed = asyncio.Event()
        self.provider_sessions: dict[tuple[str, str], ProviderSession] = {}
        self.sockets: list[Socket] = []
        """The open sockets whose hello was accepted. The list is replaced, so it is safe to iterate."""
        self.history = history
        """Whether `received` and `pushes` are kept."""
        self.received: list[Model] = []
        self.pushes: list[m.AttentionNotification] = []
        """The push notifications that a real daemon would have sent."""
        self.runner = Runner()
        self.handlers: dict[type, Handler] = dict(BUILT_IN)
        self.binary_handler: Handler = take_binary_frame
        self.faults: list[Fault] = []
        self.sessions: dict[str, Session] = {}
        self.receipts: dict[tuple[str, str], tuple[object, str]] = {}
        """Maps a kind and an idempotency key to the request, and the id of what it created."""
        self.agent_journal, self.workspace_journal = Journal(), Journal()
        self._ssl = ssl
        self._endpoint = Endpoint(str(listen), self._serve)
        self.relay = Relay(self) if relay else None
        """The relay in front of this stand-in, which has its pairing link."""

    @property
    def address(self) -> str:
        """`HOST:PORT` or `unix://PATH`. With port 0, it is known once the server has started."""
        return self._endpoint.address

    @property
    def url(self) -> str:
        """The `ws://` or `wss://` URL of the socket. With port 0, it is known once the server has started."""
        host = "localhost" if self.address.startswith("unix:") else self.address
        return f"{'wss' if self._ssl else 'ws'}://{host}/ws"

    @on_daemon_loop
    def add_agent(
        self,
        /,
        provider: str = "claude",
        cwd: str = "/work",
        title: str | None = None,
        labels: dict[str, str] | None = None,
        **fields: Any,
    ) -> Agent:
        """Adds an idle agent and returns it. `fields` sets further fields of its `AgentSnapshot`."""
        fields["workspace_id"] = fields.get("workspace_id") or workspace_at(self, cwd).id
        agent = Agent(self, provider=provider, cwd=cwd, title=title, labels=labels or {}, **fields)
        self.agents[agent.id] = agent
        agent_changed(self, agent.id)
        return agent

    @on_daemon_loop
    def set_providers(self, providers: list[m.ProviderSnapshotEntry]) -> None:
        """Replaces the catalog of providers, and pushes it to the clients that follow it."""
        self.providers = providers
        self.providers_changed.set()
        self.providers_changed.clear()
        push_providers(self)

    @on_daemon_loop
    def load_providers(self, seconds: float) -> None:
        """Makes every provider `loading` for this long, as they are when a daemon has just started."""
        if not self.runner.is_running:
            raise RuntimeError("Only a stand-in that is serving can load its providers")
        loaded, unknown = self.providers, {"status": "loading", "models": None, "modes": None}
        self.set_providers(loading := [entry.model_copy(update=unknown) for entry in loaded])

        def finish(_: object) -> None:
            if self.providers is loading:
                self.set_providers(loaded)

        self.runner.spawn(asyncio.sleep(seconds)).add_done_callback(finish)

    @on_daemon_loop
    def add_provider_session(
        self, prompt: str, answer: str, provider: str = "claude", cwd: str = "/work"
    ) -> str:
        """Adds a session that a provider ran outside Paseo, for clients to import. Returns its id."""
        entry = m.RecentProviderSession(
            provider_id=provider,
            provider_label=provider.title(),
            provider_handle_id=(id := str(uuid4())),
            cwd=cwd,
            title=title_from(prompt),
            first_prompt_preview=prompt,
            last_prompt_preview=prompt,
            last_activity_at=now(),
        )
        history: list[m.TimelineItem] = [m.UserMessageItem(text=prompt), m.AssistantMessageItem(text=answer)]
        self.provider_sessions[provider, id] = ProviderSession(entry, history)
        return id

    @on_daemon_loop
    def add_folder(
        self,
        path: str,
        files: Mapping[str, str | bytes] | None = None,
        *,
        git: bool = True,
        branches: Iterable[str] = (),
    ) -> None:
        """Makes a folder in memory with these files, by relative path.

        With `git`, it is a repository in which they are committed on `main`, and on each of the `branches`.
        """
        self.disk.declare(root := absolute(path), files or {})
        if git:
            self.git.init(root, self.disk.tree(root), branches)

    @on_daemon_loop
    def write_file(self, path: str, content: str | bytes | None) -> None:
        """Writes a file in memory, or deletes it if `content` is None, and tells whoever watches it."""
        self.disk.write(absolute(path), content)

    @on_daemon_loop
    def read_file(self, path: str) -> bytes:
        """Returns the content of a file in memory, such as an upload. Raises `FileNotFoundError`."""
        if (file := self.disk.files.get(absolute(path))) is None:
            raise FileNotFoundError(f"The stand-in has no file {path}")
        return file.content

    def handle(self, request: type[RequestT], handler: Callable[[RequestT, Socket], Reply]) -> None:
        """Adds or replaces the handler for one type of request.

        The handler may be async. It returns the reply or None, or raises `RequestError`.
        """
        self.handlers[request] = handler

    def on_binary(self, handler: Callable[[BinaryFrame, Socket], Reply]) -> None:
        """Sets the function that receives binary frames. It replaces terminal input and uploads."""
        self.binary_handler = handler

    @on_daemon_loop
    def announce(self, message: Model) -> None:
        """Sends an event to its subscribers, and to the sockets that receive events without subscribing."""
        delivery.announce(self, message)

    @on_daemon_loop
    def subscriptions(self, kind: Kind | None = None) -> list[Subscription]:
        """Returns the subscriptions of all open sockets, or only those of one kind."""
        return list(dict.fromkeys(held for each in self.sockets for held in each.subscriptions(kind)))

    def drop(self, match: Match, times: int | None = 1) -> None:
        """Discards the next `times` outgoing messages that match, or all of them if `times` is None."""
        self.faults.append(Fault(match, times, copies=0))

    def repeat(self, match: Match, times: int | None = 1) -> None:
        """Duplicates the next `times` outgoing messages that match, or all of them if `times` is None."""
        self.faults.append(Fault(match, times, copies=2))

    def delay(self, seconds: float, match: Match, times: int | None = 1) -> None:
        """Holds back the next `times` outgoing messages that match. Later messages overtake them."""
        self.faults.append(Fault(match, times, delay=seconds))

    @on_daemon_loop
    def disconnect(self) -> None:
        """Cuts every socket without a close frame, as a network failure would."""
        self._endpoint.listener.cut()

    @on_daemon_loop
    def restart(self, *, killed: bool = False, down_for: float = 0, history: History = "whole") -> None:
        """Stops as a daemon that is shut down or `killed` does, and starts again at the same address.

        It returns at once. Connections are refused for `down_for` seconds, or until the next restart.
        `history` says how much of each timeline comes back: "whole", "without_prompts" or "none".
        """
        if history not in get_args(History):
            raise ValueError(f"history must be one of {', '.join(get_args(History))}, not {history!r}")
        if not down_for >= 0:
            raise ValueError(f"down_for must be a number of seconds, not {down_for!r}")
        if not self.runner.is_running:
            raise RuntimeError("Only a stand-in that is serving can be restarted")
        if killed:
            self._endpoint.listener.cut()
        else:
            for agent in self.agents.values():
                agent.close()
            self._endpoint.listener.hang_up(code=None)
        self._forget(history)
        if down_for:
            self._endpoint.refuse()
            self.runner.spawn(self._come_back(down_for))
        else:
            self._endpoint.accept()

    def _forget(self, history: History) -> None:
        """Drops all that a real daemon holds in memory only."""
        self.restarts += 1
        self.runner.cancel_others()
        self.sockets, self.sessions = [], {}
        self.terminals, self.download_tokens, self.started_at = {}, {}, now()
        self.schedules.recover()
        for agent in self.agents.values():
            agent.unload(history)
        self.agent_journal, self.workspace_journal = Journal(self.agents), Journal(self.workspaces)

    async def _come_back(self, delay: float) -> None:
        await asyncio.sleep(delay)
        self._endpoint.accept()

    async def _serve(self, listener: Listener, bound: socket.socket) -> None:
        await listener.start(
            lambda connection: serve_socket(Socket(self, connection)),
            process_request=partial(admission.answer_http, self),
            select_subprotocol=lambda _, offered: admission.choose_subprotocol(self, offered),
            close_timeout=1,
            ssl=self._ssl,
            sock=bound,
            unix=self.address.startswith("unix:"),
        )

    async def __aenter__(self) -> Self:
        await self._endpoint.open()
        if self.relay:
            await self.relay.open()
        self.runner.start()
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.runner.cancel_others()  # A restart that is under way must not listen again.
        await self._endpoint.close()
        if self.relay:
            await self.relay.close()
        await self.runner.stop()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            loop = asyncio.new_event_loop()
            stack.callback(loop.close)
            stack.enter_context(ThreadPoolExecutor(1, "stand-in")).submit(loop.run_forever)
            stack.callback(loop.call_soon_threadsafe, loop.stop)

            def wait_for(work: Coroutine[Any, Any, object]) -> None:
                asyncio.run_coroutine_threadsafe(work, loop).result()

            stack.callback(lambda: wait_for(loop.shutdown_default_executor()))
            stack.callback(lambda: wait_for(loop.shutdown_asyncgens()))
            wait_for(self.__aenter__())
            stack.callback(lambda: wait_for(self.__aexit__()))
            self._thread = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._thread.close()
