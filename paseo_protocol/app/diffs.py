"""Follows the changes in a workspace for the view."""

from __future__ import annotations

from contextlib import aclosing

from paseo_protocol.app.connection import HostConnection
from paseo_protocol.app.errors import EXPECTED, explain
from paseo_protocol.app.shapes import as_json
from paseo_protocol.app.updates import Updates
from paseo_protocol.wire import Unfit


async def follow_diff(
    updates: Updates, connection: HostConnection, host_id: str, workspace_id: str, against: str
) -> None:
    """Sends the view a workspace's diff whenever it differs. An empty list never stands for a failure."""
    try:
        folder = await connection.client.folder_of(workspace_id)
        async with aclosing(connection.client.watch_diff(folder, base=against == "base")) as diffs:
            async for diff in diffs:
                files = [as_json(file) for file in diff if not isinstance(file, Unfit)]
                error = "Some files of this diff could not be read." if len(files) < len(diff) else None
                updates.add("diff", host=host_id, workspace=workspace_id, files=files, error=error)
    except EXPECTED as failure:
        updates.add("diff", host=host_id, workspace=workspace_id, files=[], error=explain(failure))
        raise
