"""Declares and implements `worktree`."""

from __future__ import annotations

from pathlib import PureWindowsPath
from typing import Annotated

from typer import Argument, Context, Option, Typer

from paseo_protocol import messages as m
from paseo_protocol.cli.ctl import values
from paseo_protocol.cli.ctl.options import Command
from paseo_protocol.cli.ctl.resources.workspace import Base, Branch, Mode, NewBranch, PullRequest
from paseo_protocol.cli.ctl.running import run_and_show
from paseo_protocol.cli.ctl.screen import Column, Result, list_result, row_result
from paseo_protocol.cli.ctl.settings import CommandError
from paseo_protocol.cli.ctl.workspaces import Worktree, worktree_source
from paseo_protocol.client import Client

app = Typer()
Repository = Annotated[str, Option(metavar="PATH", help="The repository, or one of its worktrees.")]
_NAME = Column("NAME", "name", 24)


@app.command(cls=Command)
def ls(context: Context, cwd: Repository = ".") -> None:
    """List the worktrees that Paseo made of a repository."""
    folder = values.absolute_folder(cwd)

    async def work(paseo: Client) -> Result:
        worktrees = await paseo.worktrees.list(folder)
        agents = await paseo.agents.list(m.AgentFilter(include_archived=True))
        latest = {
            getattr(agent, "cwd", None): values.short_id(getattr(agent, "id", "?"))
            for agent in reversed(agents)
        }
        rows = [
            {
                "name": _name(worktree.worktree_path),
                "branch": worktree.branch_name or "-",
                "cwd": values.abbreviate_home(worktree.worktree_path),
                "agent": latest.get(worktree.worktree_path, "-"),
            }
            for worktree in worktrees
        ]
        columns = [_NAME, Column("BRANCH", "branch", 25), Column("CWD", "cwd", 45), Column("AGENT", "agent")]
        return list_result(rows, columns, "name")

    run_and_show(context.obj, "WORKTREE_LIST_FAILED", work)


@app.command(cls=Command)
def create(
    context: Context,
    mode: Mode = None,
    new_branch: NewBranch = None,
    base: Base = None,
    branch: Branch = None,
    pr_number: PullRequest = None,
    cwd: Repository = ".",
) -> None:
    """Make a worktree, with a workspace in it. The daemon turns `--new-branch` into a plain name for both."""
    flags = Worktree(mode, None, new_branch, base, branch, pr_number, None)
    source = worktree_source(values.absolute_folder(cwd), flags, "--mode")
    source = source.model_copy(update={"worktree_slug": source.branch_name, "branch_name": None})

    async def work(paseo: Client) -> Result:
        workspace = await paseo.workspaces.create(source)
        path = workspace.workspace_directory or ""
        row = {"name": _name(path), "branchName": workspace.name, "worktreePath": path}
        return row_result(row, [_NAME, Column("BRANCH", "branchName", 28), Column("PATH", "worktreePath")])

    run_and_show(context.obj, "WORKTREE_CREATE_FAILED", work)


@app.command(cls=Command)
def archive(
    context: Context,
    name: Annotated[str, Argument(metavar="NAME", help="The name of the worktree, or of its branch.")],
    cwd: Repository = ".",
) -> None:
    """Remove a worktree, with any changes that are not committed, and archive its workspaces."""
    folder = values.absolute_folder(cwd)

    async def work(paseo: Client) -> Result:
        worktrees = await paseo.worktrees.list(folder)
        paths = [
            each.worktree_path for each in worktrees if name in (_name(each.worktree_path), each.branch_name)
        ]
        if not paths:
            raise CommandError("WORKTREE_NOT_FOUND", f"{folder} has no worktree {name}; see `worktree ls`")
        if len(paths) > 1:
            reason = f"{name} names one worktree and the branch of another; use `workspace archive`"
            raise CommandError("AMBIGUOUS_WORKTREE", reason)
        agents = await paseo.worktrees.archive(paths[0])
        data = {"name": _name(paths[0]), "status": "archived", "removedAgents": agents}
        columns = [_NAME, Column("STATUS", "status"), Column("REMOVED AGENTS", "removedAgents")]
        return row_result(data | {"removedAgents": ", ".join(agents) or "-"}, columns)._replace(data=data)

    run_and_show(context.obj, "WORKTREE_ARCHIVE_FAILED", work)


def _name(path: str) -> str:
    return PureWindowsPath(path).name  # It takes either separator, and the daemon's system may not be ours.
