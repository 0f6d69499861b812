"""Does the work of `paseo-compat reference`: opens the schemas, and writes their site."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from paseo_protocol.project.frame_schemas import open_frame_schemas
from paseo_protocol.reference.folder import write_site
from paseo_protocol.reference.site import render_site
from paseo_protocol.schema.history.releases import Releases


def write_reference(
    folder: Path, schemas: Path | None, app: Sequence[str], daemon: Sequence[str], title: str | None
) -> int:
    """Writes the site into `folder`, and returns the number of its pages."""
    releases = open_frame_schemas(schemas, app, daemon, needs_root=False)
    site = render_site(releases, title or _own_title(releases))
    write_site(folder, site)
    return sum(path.endswith(".html") for path in site)


def _own_title(releases: Releases) -> str:
    title = releases.bundle.root.get("title")
    return title if isinstance(title, str) and title.strip() else "Protocol reference"
