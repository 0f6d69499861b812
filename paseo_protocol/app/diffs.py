"""Follows the changes in a workspace for the view."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing

from paseo_protocol import messages as m
from paseo_protocol.app.errors import EXPECTED, explain
from paseo_protocol.app.line import Line
from paseo_protocol.app.shapes import as_json
from paseo_protocol.app.updates import Updates
from paseo_protocol.client.client import Client
from paseo_protocol.wire import Unfit


async def follow_diff(updates: Updates, line: Line, host_id: str, workspace_id: str, against: str) -> None:
    """Sends the view a workspace's diff whenever it differs. An empty list never stands for a failure."""
    try:
        folder = await line.client.agents._folder_of(workspace_id)
        async with aclosing(_watch(line.client, folder, against == "base")) as diffs:
            async for diff in diffs:
                files = [as_json(file) for file in diff if not isinstance(file, Unfit)]
                error = "Some files of this diff could not be read." if len(files) < len(diff) else None
                updates.add("diff", host=host_id, workspace=workspace_id, files=files, error=error)
    except EXPECTED as failure:
        updates.add("diff", host=host_id, workspace=workspace_id, files=[], error=explain(failure))
        raise


def _watch(client: Client, folder: str, base: bool) -> AsyncGenerator[Sequence[m.DiffFile], None]:
    # COMPAT(checkoutRefresh): added in v0.1.86, remove after 2027-06-25 once daemon floor >= v0.1.86.
    if not client.daemon.supports("checkoutRefresh"):
        return client.diffs._watch_without_refresh(folder, base=base)
    return client.diffs.watch(folder, base=base)
