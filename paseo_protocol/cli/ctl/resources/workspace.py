"""Declares and implements `workspace`."""

from __future__ import annotations

from typing import Annotated

from typer import Argument, Context, Option, Typer

from paseo_protocol import messages as m
from paseo_protocol.cli.ctl import values
from paseo_protocol.cli.ctl.commands import Isolation, WorktreeMode
from paseo_protocol.cli.ctl.options import Command
from paseo_protocol.cli.ctl.resources.common import new_name
from paseo_protocol.cli.ctl.running import run_and_show
from paseo_protocol.cli.ctl.screen import Column, Result, list_result, row_result
from paseo_protocol.cli.ctl.settings import CommandError
from paseo_protocol.cli.ctl.workspaces import Worktree, worktree_source
from paseo_protocol.client import Client

app = Typer()
Workspace = Annotated[str, Argument(metavar="WORKSPACE_ID", help="An id, as `workspace ls` shows it.")]
Mode = Annotated[WorktreeMode | None, Option(help="What the worktree checks out. By default, branch-off.")]
NewBranch = Annotated[str | None, Option(metavar="NAME", help="branch-off: the branch to make.")]
Base = Annotated[str | None, Option(metavar="REF", help="branch-off: the ref to start from.")]
Branch = Annotated[str | None, Option(metavar="NAME", help="checkout-branch: the branch.")]
PullRequest = Annotated[int | None, Option(min=1, help="checkout-pr: the pull request's number.")]
_ID = Column("WORKSPACE ID", "workspaceId", 20)
_COLUMNS = (
    _ID,
    Column("PROJECT", "project", 20),
    Column("NAME", "name", 22),
    Column("ISOLATION", "isolation", 10),
    Column("CWD", "cwd"),
)


@app.command(cls=Command)
def create(
    context: Context,
    isolation: Annotated[Isolation, Option(help="In the folder itself, or in a new worktree of it.")],
    path: Annotated[
        str | None, Option("--path", metavar="PATH", help="The folder. By default, the current one.")
    ] = None,
    project: Annotated[str | None, Option(metavar="ID", help="The project that it belongs to.")] = None,
    title: Annotated[str | None, Option(help="What to call the workspace.")] = None,
    mode: Mode = None,
    worktree_slug: Annotated[str | None, Option(help="The name of the worktree's folder.")] = None,
    new_branch: NewBranch = None,
    base: Base = None,
    branch: Branch = None,
    pr_number: PullRequest = None,
    forge: Annotated[str | None, Option(help="checkout-pr: the service that hosts it.")] = None,
) -> None:
    """Make a workspace, even if the folder has one already."""
    folder = values.absolute_folder(path, "--path")
    flags = Worktree(mode, worktree_slug, new_branch, base, branch, pr_number, forge)
    source: m.WorkspaceSource
    if isolation == "worktree":
        # A project names its repository, so the current folder must not take its place.
        cwd = None if project and path is None else folder
        source = worktree_source(cwd, flags, "--mode").model_copy(update={"project_id": project})
    elif flags.given:
        raise CommandError("INVALID_OPTIONS", "the flags for a worktree need --isolation worktree")
    else:
        source = m.DirectoryWorkspaceSource(path=folder, project_id=project)

    async def work(paseo: Client) -> Result:
        return row_result(_row(await paseo.workspaces.create(source, title=title)), _COLUMNS)

    run_and_show(context.obj, "WORKSPACE_CREATE_FAILED", work)


@app.command(cls=Command)
def ls(context: Context) -> None:
    """List the workspaces that are not archived."""

    async def work(paseo: Client) -> Result:
        return list_result([_row(each) for each in await paseo.workspaces.list()], _COLUMNS, "workspaceId")

    run_and_show(context.obj, "WORKSPACE_LIST_FAILED", work)


@app.command(cls=Command)
def rename(
    context: Context,
    workspace_id: Workspace,
    title: Annotated[str | None, Argument(metavar="[TITLE]", help="What to call it.")] = None,
    reset: Annotated[bool, Option("--reset", help="Go back to the name of its branch or folder.")] = False,
) -> None:
    """Change the title that apps show for a workspace."""
    wanted = new_name(title, reset, "title")

    async def work(paseo: Client) -> Result:
        stored = await paseo.workspaces.rename(workspace_id, wanted)
        return row_result({"workspaceId": workspace_id, "title": stored}, [_ID, Column("TITLE", "title")])

    run_and_show(context.obj, "WORKSPACE_RENAME_FAILED", work)


@app.command(cls=Command)
def archive(context: Context, workspace_id: Workspace) -> None:
    """Archive a workspace with its agents and terminals. A worktree goes with its last workspace."""

    async def work(paseo: Client) -> Result:
        time = await paseo.workspaces.archive(workspace_id)
        row = {"workspaceId": workspace_id, "status": "archived", "archivedAt": time}
        return row_result(row, [_ID, Column("STATUS", "status", 10), Column("ARCHIVED AT", "archivedAt")])

    run_and_show(context.obj, "WORKSPACE_ARCHIVE_FAILED", work)


def _row(workspace: m.WorkspaceDescriptor) -> dict[str, str | None]:
    """Describes a workspace. What cannot be read of a newer daemon's is None, so that the rest is listed."""
    kind = getattr(workspace, "workspace_kind", None)
    return {
        "workspaceId": getattr(workspace, "id", "-"),
        "project": getattr(workspace, "project_display_name", None),
        "name": getattr(workspace, "name", None),
        "isolation": kind and ("worktree" if kind == "worktree" else "local"),
        "cwd": getattr(workspace, "workspace_directory", None),
    }
