# Generated from the source of `Client` by `tools/run python tools/generate_sync_types.py`. Do not edit.
# mypy: disable-error-code="overload-overlap"

import builtins
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from ssl import SSLContext
from typing import Any, Generic, Literal, Self, overload

from paseo_protocol import messages as m
from paseo_protocol.base import Absent, JsonValue, Request
from paseo_protocol.client.address import Address
from paseo_protocol.client.attaching import Attachment, Image
from paseo_protocol.client.client import ReplyT
from paseo_protocol.client.connection import Backoff
from paseo_protocol.client.core.channel import NewBox
from paseo_protocol.client.core.features import Daemon
from paseo_protocol.client.core.results import RunResult
from paseo_protocol.client.core.states import ConnectionState
from paseo_protocol.client.core.turn_state import IfRunning, TurnState
from paseo_protocol.client.prompting import OutputT
from paseo_protocol.client.resources.common import StrPath
from paseo_protocol.client.resources.schedules import When
from paseo_protocol.client.streams import ItemT, T
from paseo_protocol.client.terminal import TerminalItem
from paseo_protocol.client.transport import Opener
from paseo_protocol.messages import AgentStreamPayload
from paseo_protocol.timeline import Edit, Row, Turn
from paseo_protocol.wire import BinaryFrame, ProtocolError

class SyncTurnStream:
    """One turn of an agent, from `agents.start` or `agents.follow`. Enter it with `with`.

    `for` yields its text, and raises as `agents.ask` does unless the turn completes. `wait` returns the
    outcome instead. Leaving the block does not cancel the turn.
    """

    @property
    def state(self) -> TurnState:
        """The turn's identity, and where it stands now."""

    @property
    def agent(self) -> m.AgentSnapshot:
        """The agent, as it was when the turn's state was last checked."""

    def wait(self, timeout: float | None = ...) -> TurnState:
        """Returns the state once the turn is over, or needs a permission and there is no `decide`.

        After `timeout` seconds it returns the state as it is, which is then usually `running`.
        """

    def result(self, timeout: float | None = ...) -> RunResult:
        """Waits as `wait` does, and returns the state together with the turn's whole text and its usage."""

    def __enter__(self) -> Self: ...
    def __exit__(self, *_: object) -> None: ...
    def __iter__(self) -> Self: ...
    def __next__(self) -> str: ...

class SyncPrompting:
    """Sends prompts to agents, and follows their turns. `Agents` inherits these methods."""

    def get(self, agent_id: str) -> m.AgentSnapshot:
        """Returns one agent, or raises `RequestFailed` if the daemon does not have it."""

    def send(
        self,
        agent_id: str,
        text: str,
        *,
        if_running: IfRunning = ...,
        images: Iterable[Image] = ...,
        attachments: Iterable[Attachment] = ...,
    ) -> str:
        """Sends a prompt, and returns the message's id without waiting for the answer.

        If the agent is running, `"fail"` raises `AgentBusy`, `"interrupt"` cancels its turn, `"steer"` adds
        to the turn, and `"queue"` waits here until the turn has ended. `"fail"` and `"queue"` check first and
        then send, so another client can start a turn in between. A `Path` among the `images` is read, and
        one among the `attachments` is uploaded.
        """

    def start(
        self,
        agent_id: str,
        text: str,
        *,
        if_running: IfRunning = ...,
        images: Iterable[Image] = ...,
        attachments: Iterable[Attachment] = ...,
        decide: Callable[[m.PermissionRequest], m.PermissionDecision] | None = ...,
    ) -> SyncTurnStream:
        """Returns the turn of a new prompt, which is sent when the turn is entered with `with`.

        The arguments are those of `send` and `ask`.
        """

    def follow(
        self,
        agent_id: str,
        message_id: str | None = ...,
        *,
        decide: Callable[[m.PermissionRequest], m.PermissionDecision] | None = ...,
    ) -> SyncTurnStream:
        """Returns the turn of an earlier prompt, or the agent's latest turn, with its text from the start.

        The turn may be running or over, and another client may have started it. Enter it with `with`.
        """

    def ask(
        self,
        agent_id: str,
        text: str,
        *,
        if_running: IfRunning = ...,
        images: Iterable[Image] = ...,
        attachments: Iterable[Attachment] = ...,
        decide: Callable[[m.PermissionRequest], m.PermissionDecision] | None = ...,
    ) -> Iterator[str]:
        """Sends a prompt, and yields the text of the answer as it arrives.

        It ends normally only if the turn completed. An error of the agent raises `TurnFailed`, and any other
        end `TurnInterrupted`. `decide` is called for each permission that the agent asks for, and cancelled
        if the request goes away. Without it, `PermissionNeeded` is raised.
        """

    @overload
    def run(
        self,
        agent_id: str,
        text: str,
        *,
        output: None = ...,
        if_running: IfRunning = ...,
        images: Iterable[Image] = ...,
        attachments: Iterable[Attachment] = ...,
        decide: Callable[[m.PermissionRequest], m.PermissionDecision] | None = ...,
        timeout: float | None = ...,
    ) -> RunResult[str]:
        """Sends a prompt, waits for its turn, and returns the outcome with the turn's text and usage.

        With a pydantic model as `output`, the agent is asked for JSON, and asked again while its answer does
        not fit. After `attempts` turns that raises `InvalidOutput`. `timeout` is the seconds to wait for each
        turn once it has begun; after them the status is `running`, and the turn goes on.
        """

    @overload
    def run(
        self,
        agent_id: str,
        text: str,
        *,
        output: type[OutputT],
        attempts: int = ...,
        if_running: IfRunning = ...,
        images: Iterable[Image] = ...,
        attachments: Iterable[Attachment] = ...,
        decide: Callable[[m.PermissionRequest], m.PermissionDecision] | None = ...,
        timeout: float | None = ...,
    ) -> RunResult[OutputT]:
        """Sends a prompt, waits for its turn, and returns the outcome with the turn's text and usage.

        With a pydantic model as `output`, the agent is asked for JSON, and asked again while its answer does
        not fit. After `attempts` turns that raises `InvalidOutput`. `timeout` is the seconds to wait for each
        turn once it has begun; after them the status is `running`, and the turn goes on.
        """

    def wait(self, agent_id: str, timeout: float | None = ...) -> m.WaitForFinishResponsePayload:
        """Waits until the agent is idle, has failed or needs a permission.

        The result's `status` says which of these happened, or is `"timeout"` after `timeout` seconds. A turn
        that was lost with the daemon is an `"error"`. To learn whether an idle agent's turn completed or was
        cancelled, use `follow`.
        """

    def cancel(self, agent_id: str) -> None:
        """Cancels the turn that the agent is running, if there is one."""

    def answer(self, agent_id: str, permission_id: str, decision: m.PermissionDecision) -> None:
        """Allows or denies a permission that the agent is waiting for.

        Raises `RequestFailed` with the code `not_pending` if it is not waiting for that one. This is looked
        up first, because a daemon would never reply to such an answer.
        """

class SyncAgents(SyncPrompting):
    """Creates, lists, prompts and removes a daemon's agents.

    An agent's id may be shortened to a unique prefix wherever the daemon, or a look-up here, resolves it.
    """

    def list(
        self, filter: m.AgentFilter | None = ..., *, active: bool | None = ..., background: bool = ...
    ) -> Sequence[m.AgentSnapshot]:
        """Returns the agents that match the filter, from all pages, with the latest to change first.

        With `active=False`, the agents of archived workspaces are included. With `background=True`, so are
        background agents, which daemons otherwise leave out.
        """

    def watch(
        self, filter: m.AgentFilter | None = ..., *, background: bool = ...
    ) -> Iterator[Mapping[str, m.AgentSnapshot]]:
        """Yields the agents by id, first as they are now and then after each change.

        The mapping is reused, so copy it if you keep it. `background` is as for `list`.
        """

    def create(
        self,
        provider: str,
        cwd: StrPath | None = ...,
        *,
        prompt: str | None = ...,
        images: Iterable[Image] = ...,
        attachments: Iterable[Attachment] = ...,
        message_id: str | None = ...,
        output_schema: Mapping[str, JsonValue] | None = ...,
        model: str | None = ...,
        mode: str | None = ...,
        thinking: str | None = ...,
        features: Mapping[str, JsonValue] | None = ...,
        system_prompt: str | None = ...,
        mcp_servers: Mapping[str, m.McpServerConfig] | None = ...,
        provider_options: Mapping[str, JsonValue] | None = ...,
        tool_policy: m.ToolPolicy | None = ...,
        env: Mapping[str, str] | None = ...,
        title: str | None = ...,
        labels: Mapping[str, str] | None = ...,
        parent: str | None = ...,
        workspace_id: str | None = ...,
        worktree: str | m.WorktreeTarget | None = ...,
        auto_archive: bool = ...,
        idempotency_key: str | None = ...,
    ) -> m.AgentSnapshot:
        """Creates an agent of a provider, such as `"claude"` or `"claude/haiku"`, and returns it.

        It works in the workspace `workspace_id`, or in a new `worktree` of the repository at `cwd`, or beside
        its `parent`, or else in a new workspace for `cwd`. With a `prompt` it starts at once, and `follow`
        gives that turn. With an `idempotency_key`, a daemon that keeps receipts creates one agent however
        often it is asked, and any other daemon causes a warning. docs/agents.md describes each option.
        """

    def update(
        self,
        agent_id: str,
        *,
        title: str | None = ...,
        labels: Mapping[str, str] | None = ...,
        model: str | Absent | None = ...,
        thinking: str | Absent | None = ...,
        mode: str | None = ...,
        features: Mapping[str, JsonValue] | None = ...,
    ) -> m.AgentSnapshot:
        """Changes what is given, and returns the agent as it is then.

        `labels` are added to those that it has. None as the `model` or `thinking` returns to the default.
        The changes are made in the order of the arguments, and those before one that fails stay in force.
        """

    def detach(self, agent_id: str) -> None:
        """Frees the agent from its parent, so that it stands alone."""

    def importable_sessions(
        self, cwd: StrPath | None = ..., *, providers: Iterable[str] = ..., limit: int | None = ...
    ) -> Sequence[m.RecentProviderSession]:
        """Returns the latest sessions that were started outside Paseo, in one directory or in all."""

    def import_session(
        self,
        provider: str,
        session_id: str,
        cwd: StrPath,
        *,
        labels: Mapping[str, str] | None = ...,
        workspace_id: str | None = ...,
    ) -> m.AgentSnapshot:
        """Makes an agent of a session that a provider started in `cwd`, with its history, and returns it."""

    def archive(self, agent_id: str) -> None:
        """Archives the agent."""

    def unarchive(self, agent_id: str) -> m.AgentSnapshot:
        """Brings an archived agent back, and returns it. One that is not archived is left as it is."""

    def delete(self, agent_id: str) -> None:
        """Deletes the agent."""

class SyncStream(Generic[T]):
    """The base of all streams. Enter one with `with`, and read it with `for`."""

    def __enter__(self) -> Self: ...
    def __exit__(self, *_: object) -> None: ...
    def close(self) -> None:
        """Stops the stream. Items that are already queued can still be read."""

    def __iter__(self) -> Self: ...
    def __next__(self) -> T: ...

class SyncConnectionStates(SyncStream[ConnectionState]):
    """Yields the connection's current state, and then each change. A slow reader loses the oldest ones."""

class SyncSubscription(SyncStream[ItemT]):
    """Yields a subscription's acknowledgement and then its updates.

    After each reconnect it subscribes again, and yields the new acknowledgement first.
    """

    @property
    def snapshot(self) -> ItemT | None: ...
    @property
    def id(self) -> str | None:
        """The subscription's id. It changes with each connection, and is None between connections."""

    @property
    def superseded(self) -> bool:
        """True if a later query of the same kind has replaced this one, so that this gets its updates.

        That happens only on daemons before 0.9.0, which keep one query of each kind for a socket.
        """

class SyncObserver(
    SyncStream[m.DaemonMessage | m.EnvelopePong | m.HelloRejected | BinaryFrame | ProtocolError]
):
    """Yields every frame that arrives, or the `ProtocolError` that it caused. It subscribes to nothing."""

class SyncTimeline(SyncStream[Edit | AgentStreamPayload]):
    """Yields the edits to an agent's timeline. Applying them to an empty list gives `rows`.

    A slow reader loses nothing. When its queue is full, edits are no longer queued, and it is later given the
    difference between what it has read and the current rows.
    """

    @property
    def rows(self) -> Sequence[Row]:
        """The current rows. They already include the edits that have not been read yet."""

    @property
    def has_older(self) -> bool:
        """True if the daemon has rows before the first one here, which `load_older` can fetch."""

    @property
    def turn(self) -> Turn:
        """The agent's current turn. Its `is_open` says whether the agent is at work."""

    @property
    def failure(self) -> str | None:
        """Why rows may be missing: the reason of a failed request that is being tried again, or None."""

    def refresh(self) -> None:
        """Waits until `rows` has everything that the daemon held when this was called."""

    def load_older(self) -> None:
        """Loads one more page of history before the first row, if there is one."""

    def pending(self) -> Iterator[Edit | AgentStreamPayload]:
        """Yields the items that can be read without waiting, and removes them from the stream."""

class SyncEditTimeline(SyncTimeline):
    """A timeline that was opened without events, so that type checkers know that it yields only edits."""

    def __next__(self) -> Edit: ...
    def pending(self) -> Iterator[Edit]:
        """Yields the edits that can be read without waiting."""

class SyncTerminal(SyncSubscription[TerminalItem]):
    """The stream of one terminal, as returned by `Client.terminal`.

    After each connect it yields the acknowledgement, then the screen as a snapshot or restore frame, and then
    output frames. Daemons after 0.14 send no snapshot, whatever was asked for.
    """

    def write(self, data: bytes) -> None:
        """Sends input to the terminal. Raises `Disconnected` while the stream is not open."""

    def resize(self, rows: int, cols: int) -> None:
        """Sets the terminal's size in characters. Raises `Disconnected` while the stream is not open."""

class SyncResource:
    """The base of each group of helpers."""

class SyncWorkspaces(SyncResource):
    """Manages workspaces. A workspace is a directory, with the agents and terminals that work in it."""

    def list(
        self, query: str | None = ..., *, project_id: str | None = ...
    ) -> Sequence[m.WorkspaceDescriptor]:
        """Returns the workspaces that are not archived, from all pages, the most recently active first.

        `query` is text to find in a workspace's name, id or project id, in any letter case.
        """

    def get(self, workspace_id: str) -> m.WorkspaceDescriptor:
        """Returns the workspace with this id. One that is archived is not found."""

    def watch(self) -> Iterator[Mapping[str, m.WorkspaceDescriptor]]:
        """Yields the workspaces by id, first as they are now and then after each change or reconnect.

        The mapping is reused, so copy it if you keep it. Before 0.2.0 a daemon does not push what other
        clients do to workspaces.
        """

    def open(self, path: StrPath) -> m.WorkspaceDescriptor:
        """Returns a workspace of this directory, and creates one only if the directory has none."""

    def create(
        self, source: StrPath | m.WorkspaceSource, *, title: str | None = ...
    ) -> m.WorkspaceDescriptor:
        """Creates a workspace in a directory, even if the directory has one already.

        `source` is the directory, or a model that also names a project or describes a new worktree.
        """

    def rename(self, workspace_id: str, title: str | None) -> str | None:
        """Sets a workspace's title, and returns it as stored. None brings back the derived name."""

    def archive(self, workspace_id: str) -> str:
        """Archives a workspace with its agents and terminals, and returns the time of that.

        If it is the last workspace of a worktree that Paseo made, the worktree's directory is removed.
        """

    def restore(self, workspace_id: str) -> m.WorkspaceDescriptor:
        """Brings back an archived workspace, and returns it. A worktree is checked out again."""

class SyncWorktrees(SyncResource):
    """Manages worktrees, in which agents can change one repository without getting in each other's way."""

    def create(
        self,
        repository: StrPath,
        name: str | None = ...,
        *,
        new_branch: str | None = ...,
        base: str | None = ...,
        branch: str | None = ...,
        pull_request: int | None = ...,
        title: str | None = ...,
    ) -> m.WorkspaceDescriptor:
        """Makes a worktree of a repository, and returns the new workspace that is in it.

        `name` names its directory. By default it gets a branch of that name, or else `new_branch`, which
        starts at `base`. With `branch` or `pull_request` it checks out what exists instead.
        """

    def list(self, repository: StrPath) -> Sequence[m.PaseoWorktree]:
        """Returns the worktrees that Paseo made of a repository. Any of its worktrees names it too."""

    def archive(self, path: StrPath) -> Sequence[str]:
        """Archives every workspace in a worktree, and returns the ids of the agents that went with them.

        The directory is removed, with any changes that were not committed.
        """

class SyncProjects(SyncResource):
    """Manages projects. A project is a repository or a directory, and groups the workspaces made from it."""

    def list(self) -> Sequence[m.ProjectDescriptor]:
        """Returns the projects, including those that have no workspace."""

    def add(self, path: StrPath) -> m.ProjectDescriptor:
        """Returns the project of a directory, and registers it if it is new. No workspace is made."""

    def rename(self, project_id: str, name: str | None) -> str | None:
        """Sets a project's name, and returns it as stored. None brings back the derived name."""

    def remove(self, project_id: str) -> Sequence[str]:
        """Removes a project and archives its workspaces, whose ids it returns."""

class SyncTerminals(SyncResource):
    """Manages the terminals of workspaces. `Client.terminal` streams the output of one."""

    def list(
        self, cwd: StrPath | None = ..., *, workspace_id: str | None = ...
    ) -> Sequence[m.TerminalListEntry]:
        """Returns all terminals, or those of a directory or a workspace."""

    def get(self, terminal_id: str) -> m.TerminalListEntry:
        """Returns the terminal with this id. One whose program has ended is not found."""

    def create(
        self,
        cwd: StrPath | None = ...,
        *,
        workspace_id: str | None = ...,
        name: str | None = ...,
        command: Sequence[str] = ...,
        size: tuple[int, int] | None = ...,
    ) -> m.TerminalInfo:
        """Starts a shell, or the program and arguments in `command`. `size` is in rows and columns.

        Give a directory, a workspace or both. A directory that has no workspace gets one.
        """

    def write(self, terminal_id: str, text: str) -> None:
        """Types text into a terminal, and returns once the daemon has it. A carriage return is Enter."""

    def capture(
        self, terminal_id: str, start: int | None = ..., end: int | None = ..., *, ansi: bool = ...
    ) -> m.CaptureTerminalResponsePayload:
        """Returns a terminal's `lines` from `start` to `end` inclusive, and its number of `total_lines`.

        Lines count from 0 at the top of the scrollback, or from the end if negative.
        """

    def rename(self, terminal_id: str, title: str) -> None:
        """Sets the title that apps show for a terminal."""

    def kill(self, terminal_id: str) -> None:
        """Ends a terminal and its program."""

class SyncSchedules(SyncResource):
    """Manages schedules. Each run sends the prompt to a new agent, or to one that exists."""

    def list(self) -> Sequence[m.ScheduleSummary]:
        """Returns the schedules, without their runs."""

    def get(self, schedule_id: str) -> m.Schedule:
        """Returns a schedule, with its `runs`."""

    def create(
        self,
        prompt: str,
        when: When,
        *,
        provider: str | None = ...,
        cwd: StrPath | None = ...,
        mode: str | None = ...,
        thinking: str | None = ...,
        agent_id: str | None = ...,
        name: str | None = ...,
        max_runs: int | None = ...,
        expires_at: datetime | None = ...,
        run_now: bool = ...,
    ) -> m.ScheduleSummary:
        """Creates a schedule. `when` is a cron expression, a `timedelta` or a cadence.

        Each run starts an agent of `provider`, which may be `"provider/model"`, in `cwd`. With `agent_id` in
        their place, each run prompts that agent.
        """

    def update(
        self,
        schedule_id: str,
        *,
        prompt: str | None = ...,
        when: When | None = ...,
        agent: m.ScheduledAgentConfigPatch | None = ...,
        name: str | Absent | None = ...,
        max_runs: int | Absent | None = ...,
        expires_at: datetime | Absent | None = ...,
    ) -> m.Schedule:
        """Changes what is given, and returns the schedule. None clears `name`, `max_runs` or `expires_at`.

        `agent` changes the settings of the agents that the schedule starts.
        """

    def pause(self, schedule_id: str) -> m.ScheduleSummary:
        """Stops a schedule from running until it is resumed."""

    def resume(self, schedule_id: str) -> m.ScheduleSummary:
        """Lets a paused schedule run again."""

    def run_once(self, schedule_id: str, *, timeout: float = ...) -> m.ScheduleRun:
        """Runs a schedule now, waits for the run to end, and returns it. Its planned runs do not move.

        A run that does not succeed raises `RequestFailed` with the code `run_failed`, and the run as `reply`.
        """

    def delete(self, schedule_id: str) -> None:
        """Deletes a schedule and the record of its runs."""

class SyncDiffs(SyncResource):
    """Reads what has changed in a repository or a worktree."""

    def get(
        self, cwd: StrPath, *, base: str | bool = ..., ignore_whitespace: bool = ...
    ) -> Sequence[m.DiffFile]:
        """Returns the files with changes that are not committed, new files included.

        With `base`, it returns what was committed since that branch. True stands for the branch that the
        worktree started from, or else the repository's default branch.
        """

    def watch(
        self, cwd: StrPath, *, base: str | bool = ..., ignore_whitespace: bool = ...
    ) -> Generator[Sequence[m.DiffFile]]:
        """Yields what `get` returns, first as it is now and then whenever it differs."""

class SyncFiles(SyncResource):
    """Moves files between this machine and the daemon's. A `path` there is relative to a directory `cwd`."""

    def list(self, cwd: StrPath, path: StrPath = ...) -> Sequence[m.FileEntry]:
        """Returns the files and directories that are directly in a directory."""

    def download(self, cwd: StrPath, path: StrPath, to: StrPath) -> Path:
        """Copies a file from the daemon's machine to the local file `to`, and returns the path of that.

        The content is written as it arrives, and replaces `to` in one step once it is whole.
        """

    def upload(
        self, path: StrPath, *, name: str | None = ..., mime_type: str | None = ...
    ) -> m.UploadedFileAttachment:
        """Sends a local file piece by piece, and returns the attachment by which a prompt can refer to it.

        By default it keeps its name, and its type is guessed from that.
        """

class SyncSettings(SyncResource):
    """Manages the settings that a daemon can change while it runs. They may hold secrets."""

    def get(self) -> m.DaemonConfig:
        """Returns the daemon's settings. A provider's environment in them can hold API keys."""

    def update(self, changes: m.DaemonConfigPatch) -> m.DaemonConfig:
        """Changes the settings that are given, and returns all settings as they then are."""

    def reload(self) -> m.DaemonConfigReloadResponsePayload:
        """Makes the daemon read its `config.json` again. The result says which changes need a restart."""

class SyncClient:
    """Offers everything that `Client` does, with the same arguments, but without `await`.

    Enter it with `with`, or call `open` and `close`. It runs the client in a thread of its own, so it also
    works where an event loop is already running, and several threads may share it.
    """

    @property
    def address(self) -> Address: ...
    @property
    def agents(self) -> SyncAgents: ...
    def __init__(
        self,
        address: str | Address = ...,
        *,
        password: str | None = ...,
        client_id: str | None = ...,
        client_type: m.ClientType = ...,
        capabilities: Mapping[str, JsonValue] | None = ...,
        ssl: SSLContext | None = ...,
        headers: Mapping[str, str] | None = ...,
        transport: Opener | None = ...,
        box: NewBox | None = ...,
        reconnect: Backoff | None = ...,
        keep_trying: bool = ...,
        timeout: float | None = ...,
        connect_timeout: float = ...,
        ping_interval: float = ...,
    ) -> None: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, *_: object) -> None: ...
    @property
    def is_connected(self) -> bool:
        """True while a connection is open and its handshake is complete."""

    @property
    def connection_state(self) -> ConnectionState:
        """Whether the client is connected and, if it is not, why and when it will try again.

        A loss shows here once the socket has been closed, up to a second after `is_connected` turns False.
        """

    def connection_states(self) -> SyncConnectionStates:
        """Returns a stream of the connection's current state and each later one, up to `closed`."""

    def reconnect_now(self) -> None:
        """Makes the next attempt to connect without waiting. It does nothing while there is a connection."""

    @property
    def daemon(self) -> Daemon:
        """The daemon's version and features, as of the latest connection."""

    def request(
        self,
        request: Request[ReplyT],
        *,
        timeout: float | None = ...,
        resend: bool | str = ...,
        check: bool = ...,
    ) -> ReplyT:
        """Sends any request, and returns its reply. A missing or empty `request_id` is filled in.

        With `resend=True`, the request is sent again after a reconnect. If `resend` is the name of a feature,
        it is sent again only where the daemon has that feature. With `check=False`, a reply that reports an
        error is returned instead of raised as `RequestFailed`.
        """

    def request_raw(
        self,
        request: Mapping[str, Any],
        *,
        timeout: float | None = ...,
        resend: bool | str = ...,
        check: bool = ...,
    ) -> dict[str, Any]:
        """Sends a message that is given as JSON, and returns the whole message that has its `requestId`.

        Neither is checked against the schemas, so this reaches the requests of a daemon that is newer than
        them. A missing `requestId` is filled in. The options are those of `request`.
        """

    def post(self, message: m.AppMessage | BinaryFrame) -> None:
        """Sends a message or binary frame that has no reply. Between connections it raises `Disconnected`."""

    @overload
    def subscribe(
        self,
        request: m.SubscribeTerminalRequest | Callable[[Daemon], m.SubscribeTerminalRequest],
        *,
        limit: int = ...,
    ) -> SyncSubscription[TerminalItem]:
        """Returns a stream of the acknowledgement and the updates of a subscription.

        Pass the request that opens the subscription, or a function that builds it at each connect. `limit` is
        the number of unread items that the stream will hold.
        """

    @overload
    def subscribe(
        self, request: m.AppMessage | Callable[[Daemon], m.AppMessage], *, limit: int = ...
    ) -> SyncSubscription[m.DaemonMessage]:
        """Returns a stream of the acknowledgement and the updates of a subscription.

        Pass the request that opens the subscription, or a function that builds it at each connect. `limit` is
        the number of unread items that the stream will hold.
        """

    def events(self, *names: m.SessionEvent | str, limit: int = ...) -> SyncSubscription[m.DaemonMessage]:
        """Returns a stream of the session events with these names, such as `agent_attention_required`.

        A name that the schemas do not list is passed on to the daemon, and its events arrive as `Unknown`.
        """

    def observe(self, *, limit: int = ...) -> SyncObserver:
        """Returns a stream of every frame that arrives. It asks the daemon for nothing."""

    @overload
    def timeline(
        self,
        agent_id: str,
        subagent_id: str | None = ...,
        *,
        history: int | None = ...,
        events: Literal[False] = ...,
        limit: int = ...,
    ) -> SyncEditTimeline:
        """Returns a stream of the edits to the timeline of an agent, or of one of its subagents.

        It opens with the latest page, and loads older pages until it has `history` rows, or all rows if that
        is None. With `events=True`, the agent's turn and permission events come between the edits.
        """

    @overload
    def timeline(
        self,
        agent_id: str,
        subagent_id: str | None = ...,
        *,
        history: int | None = ...,
        events: bool,
        limit: int = ...,
    ) -> SyncTimeline:
        """Returns a stream of the edits to the timeline of an agent, or of one of its subagents.

        It opens with the latest page, and loads older pages until it has `history` rows, or all rows if that
        is None. With `events=True`, the agent's turn and permission events come between the edits.
        """

    def terminal(
        self, terminal_id: str, restore: m.TerminalRestoreOptions | None = ..., *, limit: int = ...
    ) -> SyncTerminal:
        """Returns a stream of a terminal's screen and output, which also accepts input."""

    def providers(self, cwd: str | None = ...) -> builtins.list[m.ProviderSnapshotEntry]:
        """Returns the providers with their models, for a directory or for the daemon as a whole."""

    def watch_providers(self, cwd: str | None = ...) -> Generator[builtins.list[m.ProviderSnapshotEntry]]:
        """Yields the providers, first as they are now and then whenever they differ."""

    def wait_for_providers(
        self, *names: str, cwd: str | None = ..., timeout: float = ...
    ) -> builtins.list[m.ProviderSnapshotEntry]:
        """Returns the providers once none is loading, as they all are just after a daemon has started.

        Given names, it waits for those alone and returns them. One that is not ready raises `RequestFailed`.
        """

    def diagnose_provider(self, name: str) -> str:
        """Returns the daemon's report on how a provider is installed, or on why it is not available."""

    def status(self) -> m.DaemonGetStatusResponsePayload:
        """Returns facts about the daemon's process: its id, start time, address, relay and providers."""

    def download(self, cwd: str, path: str) -> bytes:
        """Returns the content of the file at `path` in the directory `cwd` on the daemon's machine."""

    def upload(self, name: str, data: bytes, mime_type: str = ...) -> m.UploadedFileAttachment:
        """Sends a file to the daemon, and returns the attachment by which a prompt can refer to it."""

    @property
    def workspaces(self) -> SyncWorkspaces:
        """The helpers for workspaces: directories, with the agents and terminals in them."""

    @property
    def worktrees(self) -> SyncWorktrees:
        """The helpers for the git worktrees that Paseo manages."""

    @property
    def projects(self) -> SyncProjects:
        """The helpers for projects, which group workspaces."""

    @property
    def terminals(self) -> SyncTerminals:
        """The helpers for terminals. `terminal` streams the output of one."""

    @property
    def schedules(self) -> SyncSchedules:
        """The helpers for prompts that run at set times."""

    @property
    def diffs(self) -> SyncDiffs:
        """The helpers for the changes in a git checkout."""

    @property
    def files(self) -> SyncFiles:
        """The helpers that list files, and move large ones to and from disk."""

    @property
    def settings(self) -> SyncSettings:
        """The helpers for the daemon's settings."""

    def open(self) -> Self:
        """Connects, and returns the client. Use it where a `with` block does not fit, as in a notebook."""

    def close(self) -> None:
        """Disconnects, and ends the client's thread. Calls in other threads then raise `Disconnected`."""
