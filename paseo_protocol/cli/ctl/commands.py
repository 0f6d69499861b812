"""Declares each command's parameters and help. A command's docstring is its help text.

Each command imports its implementation only when it runs, so that `--help` starts quickly.
"""

from __future__ import annotations

from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from paseo_protocol.cli.ctl.options import (
    Agent,
    AllPending,
    Attachments,
    Everyone,
    Images,
    OptionalAgent,
    Request,
    Under,
)

_WORKSPACE = "Workspace"


class Kind(StrEnum):
    """Lists the values of `logs --filter`."""

    tools = "tools"
    text = "text"
    errors = "errors"
    permissions = "permissions"


class IfRunning(StrEnum):
    """Lists the values of `send --if-running`."""

    fail = "fail"
    interrupt = "interrupt"
    steer = "steer"
    queue = "queue"


class Isolation(StrEnum):
    """Lists the values of `run --new-workspace`."""

    local = "local"
    worktree = "worktree"


class WorktreeMode(StrEnum):
    """Lists the values of `run --worktree-mode`."""

    branch_off = "branch-off"
    checkout_branch = "checkout-branch"
    checkout_pr = "checkout-pr"


def ls(
    context: Context,
    archived: Annotated[bool, Option("--all", "-a", help="Archived and background agents too.")] = False,
    everywhere: Annotated[bool, Option("--global", "-g", help="Agents in archived workspaces too.")] = False,
    background: Annotated[bool, Option("--background", help="Background agents too.")] = False,
    label: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="Only with this label. Repeatable.")
    ] = None,
    thinking: Annotated[str | None, Option(metavar="ID", help="Only with this thinking option.")] = None,
) -> None:
    """List agents, the busy ones first."""
    from paseo_protocol.cli.ctl import agents, running, values

    labels = values.key_values(label, "--label")
    running.run_and_show(
        context.obj,
        "LIST_AGENTS_FAILED",
        lambda paseo: agents.ls(paseo, archived, everywhere, background, labels, thinking),
    )


def run(
    context: Context,
    prompt: Annotated[str, Argument(help="What the agent is to do.")],
    background: Annotated[
        bool, Option("--background", "-d", "--detach", help="Return once it has started.")
    ] = False,
    provider: Annotated[str | None, Option(metavar="NAME[/MODEL]", help="Required: claude, codex, …")] = None,
    model: Annotated[str | None, Option(metavar="ID", help="One of the provider's models.")] = None,
    thinking: Annotated[str | None, Option(metavar="ID", help="One of the model's thinking options.")] = None,
    mode: Annotated[str | None, Option(metavar="ID", help="One of the provider's modes.")] = None,
    title: Annotated[str | None, Option("--title", "--name", help="What to call the agent.")] = None,
    cwd: Annotated[
        str | None, Option(metavar="PATH", help="The folder to work in, on the daemon's machine.")
    ] = None,
    images: Images = None,
    attachments: Attachments = None,
    system_prompt: Annotated[
        str | None, Option(metavar="TEXT", help="Standing instructions for the agent.")
    ] = None,
    env: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="A variable for the agent. Repeatable.")
    ] = None,
    label: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="A label for the agent. Repeatable.")
    ] = None,
    wait_timeout: Annotated[
        str | None, Option(metavar="DURATION", help="Stop waiting after 90, 5m, 2h30m, …")
    ] = None,
    output_schema: Annotated[
        str | None, Option(metavar="FILE|JSON", help="Print the answer, as JSON that fits this schema.")
    ] = None,
    workspace: Annotated[
        str | None, Option(metavar="ID", help="Use this existing workspace.", rich_help_panel=_WORKSPACE)
    ] = None,
    new_workspace: Annotated[
        Isolation | None,
        Option(help="Make a new workspace, even if the environment names one.", rich_help_panel=_WORKSPACE),
    ] = None,
    worktree_mode: Annotated[
        WorktreeMode | None, Option(help="What a new worktree checks out.", rich_help_panel=_WORKSPACE)
    ] = None,
    worktree_slug: Annotated[
        str | None, Option(help="The name of the worktree's folder.", rich_help_panel=_WORKSPACE)
    ] = None,
    new_branch: Annotated[
        str | None, Option(help="branch-off: the branch to make.", rich_help_panel=_WORKSPACE)
    ] = None,
    base: Annotated[
        str | None, Option(help="branch-off: the ref to start from.", rich_help_panel=_WORKSPACE)
    ] = None,
    branch: Annotated[
        str | None, Option(help="checkout-branch: the branch.", rich_help_panel=_WORKSPACE)
    ] = None,
    pr_number: Annotated[
        int | None, Option(min=1, help="checkout-pr: the pull request's number.", rich_help_panel=_WORKSPACE)
    ] = None,
    forge: Annotated[
        str | None, Option(help="checkout-pr: the service that hosts it.", rich_help_panel=_WORKSPACE)
    ] = None,
    worktree_name: Annotated[str | None, Option("--worktree", hidden=True)] = None,
) -> None:
    """Start an agent on a prompt, and wait for its turn to end."""
    from paseo_protocol.cli.ctl import running, starting, values, workspaces
    from paseo_protocol.cli.ctl.settings import CommandError

    if background and (output_schema or wait_timeout):
        raise CommandError(
            "INVALID_OPTIONS", "--background does not wait; drop it, or --output-schema and --wait-timeout"
        )
    if worktree_name is not None:  # The older spelling, which `paseo` still takes.
        if new_workspace or workspace is not None:
            raise CommandError(
                "INVALID_OPTIONS", "--worktree goes with neither --workspace nor --new-workspace"
            )
        new_workspace = Isolation.worktree
        worktree_slug = worktree_slug or values.filled(worktree_name, "--worktree", "INVALID_OPTIONS")
    schema = None
    if output_schema is not None:
        from paseo_protocol.cli.ctl.structured import OutputSchema

        schema = OutputSchema(output_schema)
    folder = values.absolute_folder(cwd)
    worktree = workspaces.Worktree(worktree_mode, worktree_slug, new_branch, base, branch, pr_number, forge)
    job = starting.Job(
        prompt=values.prompt(prompt),
        config=starting.config(provider, model, thinking, mode, title, folder),
        place=workspaces.choose(folder, workspace, new_workspace, worktree),
        images=values.images(images),
        attachments=attachments or [],
        system_prompt=system_prompt or None,
        env=values.key_values(env, "--env"),
        labels=values.key_values(label, "--label"),
        waits=not background,
        timeout=values.timeout(wait_timeout),
        schema=schema,
        asked_folder=None if cwd is None else folder,
        names_workspace=bool(workspace),
    )
    running.run_and_show(
        context.obj, "AGENT_CREATE_FAILED", lambda paseo: starting.run(paseo, job), "Working"
    )


def attach(context: Context, agent: Agent) -> None:
    """Print an agent's history, then its new output, until Ctrl-C."""
    from paseo_protocol.cli.ctl import logs

    logs.attach(context.obj, agent)


def logs(
    context: Context,
    agent: Agent,
    follow: Annotated[bool, Option("--follow", "-f", help="Go on printing new rows until Ctrl-C.")] = False,
    tail: Annotated[int | None, Option(min=0, metavar="N", help="Only the last N rows; 10 with -f.")] = None,
    kind: Annotated[
        Kind | None, Option("--filter", case_sensitive=False, help="Only rows of one kind.")
    ] = None,
    since: Annotated[
        str | None, Option(metavar="TIME", help="Only rows since an ISO time, or of the last 5m, 2h, …")
    ] = None,
    cached: Annotated[bool, Option("--cached", help="Print the saved copy, and ask no daemon.")] = False,
) -> None:
    """Print an agent's timeline; with --json, as one object a line."""
    from paseo_protocol.cli.ctl import logs, values

    selection = logs.Selection(kind, 10 if follow and tail is None else tail, values.parse_since(since))
    logs.logs(context.obj, agent, selection, follow=follow, cached=cached)


def send(
    context: Context,
    agent: Agent,
    text: Annotated[str | None, Argument(metavar="[PROMPT]", help="What to tell the agent.")] = None,
    prompt: Annotated[str | None, Option(help="The prompt, given as a flag.")] = None,
    prompt_file: Annotated[Path | None, Option(help="Read the prompt from this UTF-8 file.")] = None,
    images: Images = None,
    attachments: Attachments = None,
    no_wait: Annotated[bool, Option("--no-wait", help="Return once the prompt is sent.")] = False,
    if_running: Annotated[
        IfRunning,
        Option(
            case_sensitive=False, help="If it is at work: give up, end its turn, add to it, or wait for it."
        ),
    ] = IfRunning.interrupt,
) -> None:
    """Give an agent another prompt, which by default ends any turn that it is in."""
    from paseo_protocol.cli.ctl import running, turns, values

    message, pictures = values.prompt(text, prompt, prompt_file), values.images(images)
    running.run_and_show(
        context.obj,
        "SEND_FAILED",
        lambda paseo: turns.send(
            paseo, agent, message, pictures, not no_wait, if_running.value, attachments or ()
        ),
        "Working",
    )


def stop(
    context: Context, agent: OptionalAgent = None, everyone: Everyone = False, cwd: Under = None
) -> None:
    """Cancel the turn of an agent that is at work."""
    from paseo_protocol.cli.ctl import agents, running

    chosen = agents.AgentSelection(agent, everyone, cwd)
    running.run_and_show(context.obj, "STOP_AGENT_FAILED", lambda paseo: agents.stop(paseo, chosen))


def delete(
    context: Context, agent: OptionalAgent = None, everyone: Everyone = False, cwd: Under = None
) -> None:
    """Stop an agent, and remove it for good."""
    from paseo_protocol.cli.ctl import agents, running

    chosen = agents.AgentSelection(agent, everyone, cwd)
    running.run_and_show(context.obj, "DELETE_AGENT_FAILED", lambda paseo: agents.delete(paseo, chosen))


def archive(
    context: Context,
    agent: Agent,
    force: Annotated[bool, Option("--force", help="Even if it is at work, which ends its turn.")] = False,
) -> None:
    """Close an agent and take it off the list, but keep its history."""
    from paseo_protocol.cli.ctl import archiving, running

    running.run_and_show(context.obj, "ARCHIVE_FAILED", lambda paseo: archiving.archive(paseo, agent, force))


def unarchive(context: Context, agent: Agent) -> None:
    """Bring an archived agent back."""
    from paseo_protocol.cli.ctl import archiving, running

    running.run_and_show(context.obj, "UNARCHIVE_FAILED", lambda paseo: archiving.unarchive(paseo, agent))


def import_session(
    context: Context,
    session: Annotated[str, Argument(metavar="SESSION_ID", help="The provider's own id for the session.")],
    provider: Annotated[str, Option(metavar="NAME", help="The provider that ran it: claude, codex, …")],
    cwd: Annotated[str, Option(metavar="PATH", help="The folder in which it ran.")] = ".",
    label: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="A label for the agent. Repeatable.")
    ] = None,
) -> None:
    """Make an agent of a session that was started outside Paseo."""
    from paseo_protocol.cli.ctl import archiving, running, values

    session = values.filled(session, "the session's id", "MISSING_SESSION_ID")
    provider = values.filled(provider, "--provider", "MISSING_PROVIDER")
    folder = values.absolute_folder(values.filled(cwd, "--cwd", "INVALID_CWD"))
    labels = values.key_values(label, "--label")
    running.run_and_show(
        context.obj,
        "AGENT_IMPORT_FAILED",
        lambda paseo: archiving.import_session(paseo, provider, session, folder, labels),
    )


def inspect(context: Context, agent: Agent) -> None:
    """Describe one agent."""
    from paseo_protocol.cli.ctl import inspection, running

    running.run_and_show(context.obj, "INSPECT_FAILED", lambda paseo: inspection.inspect(paseo, agent))


def wait(
    context: Context,
    agent: Agent,
    timeout: Annotated[
        str | None, Option(metavar="DURATION", help="Stop waiting after 90, 5m, 2h30m, …")
    ] = None,
) -> None:
    """Return when an agent is idle, has failed or needs a permission."""
    from paseo_protocol.cli.ctl import running, turns, values

    seconds = values.timeout(timeout)
    running.run_and_show(
        context.obj, "WAIT_FAILED", lambda paseo: turns.wait(paseo, agent, seconds), "Waiting"
    )


FOR_AGENTS: dict[str, Callable[..., None]] = {
    **{each.__name__: each for each in (ls, run, attach, logs, send, stop, delete, inspect, wait)},
    "archive": archive,
    "unarchive": unarchive,
    "import": import_session,
}
"""The commands that stand both at the top and under `agent`, by name."""


def permit_ls(context: Context) -> None:
    """List the requests that wait for an answer."""
    from paseo_protocol.cli.ctl import permissions, running

    running.run_and_show(context.obj, "LIST_PERMISSIONS_FAILED", permissions.ls)


def allow(
    context: Context,
    agent: Agent,
    request: Request = None,
    every: AllPending = False,
    input: Annotated[
        str | None, Option(metavar="JSON", help="An object to replace the tool's input.")
    ] = None,
    action: Annotated[
        str | None, Option(metavar="ID", help="Approve a plan in one of the ways that it offers.")
    ] = None,
) -> None:
    """Grant a request or approve a plan; with no REQ_ID, all of the agent's requests."""
    from paseo_protocol.cli.ctl import permissions, running

    decision = permissions.allow_decision(request, every, input, action)
    running.run_and_show(
        context.obj,
        "ALLOW_PERMISSION_FAILED",
        lambda paseo: permissions.answer(paseo, agent, request, decision),
    )


def answer(
    context: Context,
    agent: Agent,
    request: Request = None,
    answers: Annotated[
        list[str] | None,
        Option(
            "--answer",
            "-a",
            metavar="[NAME=]ANSWER",
            help="An option or your own words, for the question with that header or number. Repeatable.",
        ),
    ] = None,
) -> None:
    """Answer an agent's questions."""
    from paseo_protocol.cli.ctl import permissions, running

    running.run_and_show(
        context.obj,
        "ANSWER_FAILED",
        lambda paseo: permissions.answer_questions(paseo, agent, request, answers or []),
    )


def deny(
    context: Context,
    agent: Agent,
    request: Request = None,
    every: AllPending = False,
    message: Annotated[str | None, Option(help="The reason to give the agent.")] = None,
    interrupt: Annotated[bool, Option("--interrupt", help="End the agent's turn as well.")] = False,
) -> None:
    """Refuse a request."""
    from paseo_protocol.cli.ctl import permissions, running

    decision = permissions.deny_decision(request, every, message, interrupt)
    running.run_and_show(
        context.obj,
        "DENY_PERMISSION_FAILED",
        lambda paseo: permissions.answer(paseo, agent, request, decision),
    )
