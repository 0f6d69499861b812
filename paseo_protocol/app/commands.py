"""Carries out the view's commands. Each public method is one of `Commands` in `contract.ts`."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import partial

from paseo_protocol import messages as m
from paseo_protocol.app import requests, shapes
from paseo_protocol.app.context import Context, Page
from paseo_protocol.app.diffs import follow_diff
from paseo_protocol.app.entries import Entry
from paseo_protocol.app.errors import AppError
from paseo_protocol.app.hosts import Hosts
from paseo_protocol.app.pane import Pane, Ref
from paseo_protocol.app.updates import Json
from paseo_protocol.client.core.errors import RequestTimeout
from paseo_protocol.client.screen import ScreenClient


class Commands:
    """The commands, with the names and arguments of the contract in snake case."""

    def __init__(self, context: Context, hosts: Hosts) -> None:
        self._context = context
        self._hosts = hosts
        self._has_started = False

    # Hosts, and the page

    def start(self, stored: dict[str, str], hint: Json | None, page: Json) -> None:
        """Takes what the page has stored and knows about itself, and connects to the first hosts."""
        if self._has_started:
            raise AppError("The app has started already.")
        self._has_started = True
        self._context.storage.texts |= stored
        self._context.page = Page(page["host"], page["isSecure"], page.get("isPhone", False))
        self._hosts.start(hint)

    def storage_changed(self, key: str, text: str | None) -> None:
        """Follows a change that another tab or window made to what is stored."""
        self._context.storage.note(key, text)
        self._hosts.storage_changed(key)

    def add_host(self, address: str, remember: bool, password: str | None = None) -> str:
        """Adds the host at an address or a pairing link, begins to connect, and returns its id."""
        entry = replace(Entry.parse(address, password), remembers_secrets=remember)
        known = next((host.entry for host in self._hosts if host.id == entry.id), None)
        self._hosts.add(entry.merged_with(known) if known else entry)
        return entry.id

    def remove_host(self, host: str) -> None:
        """Disconnects from a host, and removes all that is stored for it."""
        self._hosts.remove(host)

    def reconnect(self, host: str, password: str | None = None, remember: bool | None = None) -> None:
        """Tries a host again at once, with a new password if one is given."""
        entry = self._hosts[host].entry.with_password(password)
        self._hosts.add(entry if remember is None else replace(entry, remembers_secrets=remember))

    def set_foreground(self, foreground: bool) -> None:
        """Checks each connection when the page is shown, and saves the caches when it is hidden."""
        if foreground == self._context.is_foreground:
            return
        self._context.is_foreground = foreground
        for host in self._hosts:
            if foreground:
                self._context.active_at = self._context.clock()
                host.wake()
            else:
                host.save_cache()
            host.panes.subscribe()
            host.touch()

    def note_activity(self) -> None:
        """Records that the user has just pressed a key or touched the page."""
        self._context.active_at = self._context.clock()
        for host in self._hosts:
            host.presence.update()

    def wake(self) -> None:
        """Checks each connection and timeline, after the page was frozen or offline."""
        for host in self._hosts:
            host.wake()

    # Timelines

    def show(self, timelines: list[Json]) -> None:
        """Replaces the set of timelines on screen."""
        self._hosts.show([*dict.fromkeys(Ref(**timeline) for timeline in timelines)])

    async def load_older(self, host: str, agent: str, subagent: str | None = None) -> None:
        """Loads the page before a timeline's first row."""
        await self._pane(host, agent, subagent).load_older()

    async def load_gap(
        self, host: str, agent: str, first: int, side: str, subagent: str | None = None
    ) -> None:
        """Loads a page at the `top` or the `bottom` of the gap that begins at row number `first`."""
        await self._pane(host, agent, subagent).load_gap(first, side)

    async def outline(self, host: str, agent: str, subagent: str | None = None) -> list[Json]:
        """Returns every prompt of a conversation, loaded or not. A subagent has none."""
        if subagent:
            return []
        client = await self._client(host)
        reply = await client.request(m.AgentTimelineListPromptsRequest(agent_id=agent), resend=True)
        return [
            {
                "seq": each.seq,
                "text": shapes.read(each, "preview", ""),
                "timestamp": shapes.read(each, "timestamp", ""),
            }
            for each in reply.payload.prompts
            if hasattr(each, "seq")
        ]

    async def jump(self, host: str, agent: str, seq: int, subagent: str | None = None) -> None:
        """Loads the rows around row number `seq`."""
        await self._pane(host, agent, subagent).jump(seq)

    def return_to_latest(self, host: str, agent: str, subagent: str | None = None) -> None:
        """Goes back from a jump to the latest rows."""
        self._pane(host, agent, subagent).return_to_latest()

    # Agents

    async def providers(self, host: str, cwd: str | None = None) -> list[Json]:
        """Returns a host's providers, after a short wait for those that are still loading."""
        client, entries = await self._client(host), None
        with suppress(RequestTimeout):  # One slow provider must not hide the others.
            entries = await client.wait_for_providers(cwd=cwd or None, timeout=self._context.timing.patience)
        entries = await client.providers(cwd or None) if entries is None else entries
        return [shapes.provider(entry) for entry in entries if hasattr(entry, "provider")]

    async def create_agent(
        self,
        host: str,
        provider: str,
        cwd: str,
        model: str | None = None,
        mode: str | None = None,
        workspace: str | None = None,
        worktree: str | None = None,
        prompt: str | None = None,
    ) -> str:
        """Creates an agent in a folder, a workspace or a new worktree, and returns its id."""
        if not cwd.strip() and not workspace:
            raise AppError("Choose a folder for the agent.")
        agent = await (await self._client(host)).agents.create(
            provider,
            cwd.strip() or None,
            model=model or None,
            mode=mode or None,
            workspace_id=None if worktree else workspace or None,
            worktree=worktree or None,
            prompt=prompt if prompt and prompt.strip() else None,
        )
        self._hosts[host].lists.add(agent)
        return agent.id

    async def rename_agent(self, host: str, agent: str, title: str) -> None:
        """Changes an agent's title."""
        await (await self._client(host)).agents.update(agent, title=title)

    async def set_mode(self, host: str, agent: str, mode: str) -> None:
        """Changes an agent's mode."""
        await (await self._client(host)).agents.update(agent, mode=mode)

    async def archive_agent(self, host: str, agent: str) -> None:
        """Archives an agent. Its queued prompts then wait for the user."""
        outbox = self._hosts[host].outbox
        # Otherwise the end of its turn would send a queued prompt, which brings the agent back.
        outbox.hold_queue(agent)
        await (await self._client(host)).agents.archive(agent)

    # Prompts and requests

    def send(self, host: str, agent: str, text: str, pictures: list[Json], if_running: str) -> None:
        """Puts a prompt in the outbox, which stores it and then sends it."""
        self._hosts[host].outbox.send(agent, text, pictures, if_running)

    def retry_unsent(self, host: str, id: str) -> None:
        """Sends a prompt again that had failed."""
        self._hosts[host].outbox.retry(id)

    def discard_unsent(self, host: str, id: str) -> None:
        """Drops a prompt that is queued or has failed."""
        self._hosts[host].outbox.discard(id)

    async def stop(self, host: str, agent: str) -> None:
        """Cancels an agent's turn, and shows it as stopping until the host has answered."""
        client, pane = await self._client(host), self._hosts[host].pane_of(agent)
        attempt = client.session.new_id()
        pane.run(pane.sync.cancelling(agent, attempt))
        try:
            await client.agents.cancel(agent)
        finally:
            pane.run(pane.sync.cancellation_settled(agent, attempt))

    async def answer(
        self,
        host: str,
        agent: str,
        request: str,
        action: str | None = None,
        answers: list[list[str]] | None = None,
        message: str | None = None,
    ) -> None:
        """Answers a permission or a plan with `action`, or questions with `answers`."""
        lists, client = self._hosts[host].lists, self._hosts[host].connection.client
        if not lists.is_current:  # By the next connection, the same id may belong to another request.
            raise AppError("The host is not connected.")
        asked = requests.find(lists.agents.get(agent), request)
        await requests.answer(client, agent, request, requests.decision(asked, action, answers, message))

    # Workspaces

    def watch_diff(self, host: str, workspace: str, against: str) -> None:
        """Sends the view a workspace's diff, now and after each change."""
        connection = self._hosts[host].connection
        connection.keep_job(
            ("diff", workspace),
            partial(follow_diff, self._context.updates, connection, host, workspace, against),
        )

    def unwatch_diff(self, host: str, workspace: str) -> None:
        """Stops following a workspace's diff."""
        self._hosts[host].connection.end_job(("diff", workspace))

    def list_terminals(self, host: str, workspace: str) -> None:
        """Sends the view a workspace's terminals, now and after each change."""
        self._hosts[host].terminals.list(workspace)

    async def create_terminal(self, host: str, workspace: str) -> str:
        """Starts a shell in a workspace, and returns the terminal's id."""
        return (await (await self._client(host)).terminals.create(workspace_id=workspace)).id

    async def kill_terminal(self, host: str, terminal: str) -> None:
        """Ends a terminal and its program."""
        await (await self._client(host)).terminals.kill(terminal)

    def open_terminal(self, host: str, terminal: str, rows: int, columns: int) -> None:
        """Sends the view a terminal's screen at this size, and then its output."""
        self._hosts[host].terminals.open(terminal, rows, columns)

    def close_terminal(self, host: str, terminal: str) -> None:
        """Stops following a terminal. Its program goes on."""
        self._hosts[host].terminals.close(terminal)

    def type_in_terminal(self, host: str, terminal: str, text: str) -> None:
        """Sends keys to a terminal."""
        self._hosts[host].terminals.type(terminal, text)

    def resize_terminal(self, host: str, terminal: str, rows: int, columns: int) -> None:
        """Sets a terminal's size in characters."""
        self._hosts[host].terminals.resize(terminal, rows, columns)

    async def _client(self, host: str) -> ScreenClient:
        return await self._hosts[host].connection.ready()

    def _pane(self, host: str, agent: str, subagent: str | None) -> Pane:
        return self._hosts[host].panes.get(Ref(host, agent, subagent))
