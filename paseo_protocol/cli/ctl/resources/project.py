"""Declares and implements `project`."""

from __future__ import annotations

from typing import Annotated

from typer import Argument, Context, Option, Typer

from paseo_protocol import messages as m
from paseo_protocol.cli.ctl import values
from paseo_protocol.cli.ctl.options import Command
from paseo_protocol.cli.ctl.resources.common import new_name, rows_of
from paseo_protocol.cli.ctl.running import run_and_show
from paseo_protocol.cli.ctl.screen import Column, Result, list_result, row_result
from paseo_protocol.client import Client

app = Typer()
Project = Annotated[str, Argument(metavar="PROJECT_ID", help="A project's id, as `project ls` shows it.")]
_ID, _NAME = Column("PROJECT ID", "projectId", 20), Column("NAME", "name", 24)
_COLUMNS = (_ID, _NAME, Column("KIND", "kind", 10), Column("PATH", "path"))


@app.command(cls=Command)
def create(
    context: Context,
    path: Annotated[str, Argument(metavar="[PATH]", help="A folder on the daemon's machine.")] = ".",
) -> None:
    """Register a folder as a project."""
    folder = values.absolute_folder(path, "PATH")

    async def work(paseo: Client) -> Result:
        return row_result(_row(await paseo.projects.add(folder)), _COLUMNS)

    run_and_show(context.obj, "PROJECT_CREATE_FAILED", work)


@app.command(cls=Command)
def ls(context: Context) -> None:
    """List the projects."""

    async def work(paseo: Client) -> Result:
        rows = rows_of(await paseo.projects.list(), _row, _COLUMNS, "project_id")
        return list_result(rows, _COLUMNS, "projectId")

    run_and_show(context.obj, "PROJECT_LIST_FAILED", work)


@app.command(cls=Command)
def rename(
    context: Context,
    project_id: Project,
    name: Annotated[str | None, Argument(metavar="[NAME]", help="What to call it.")] = None,
    reset: Annotated[bool, Option("--reset", help="Go back to the name of its folder.")] = False,
) -> None:
    """Change the name that apps show for a project."""
    wanted = new_name(name, reset, "name")

    async def work(paseo: Client) -> Result:
        stored = await paseo.projects.rename(project_id, wanted)
        return row_result({"projectId": project_id, "name": stored}, [_ID, _NAME])

    run_and_show(context.obj, "PROJECT_RENAME_FAILED", work)


@app.command(cls=Command)
def delete(context: Context, project_id: Project) -> None:
    """Remove a project, and archive its workspaces."""

    async def work(paseo: Client) -> Result:
        removed = await paseo.projects.remove(project_id)
        row = {"projectId": project_id, "count": len(removed)}
        result = row_result(row, [_ID, Column("REMOVED WORKSPACES", "count")])
        return result._replace(data={"projectId": project_id, "removedWorkspaceIds": removed})

    run_and_show(context.obj, "PROJECT_DELETE_FAILED", work)


def _row(project: m.ProjectDescriptor) -> dict[str, str]:
    return {
        "projectId": project.project_id,
        "name": project.project_display_name,
        "kind": project.project_kind,
        "path": project.project_root_path,
    }
