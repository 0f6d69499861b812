"""Does the work of `paseo-compat reference`: opens the schemas, and writes their site."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from paseo_protocol.project.frame_schemas import open_frame_schemas
from paseo_protocol.reference.folder import write_site
from paseo_protocol.reference.site import render_site
from paseo_protocol.schema.history.releases import Releases

_NO_MESSAGES = (
    "the site lists types only, because no tagged union of messages was found. "
    "Choose what each side sends with --app and --daemon"
)


class Written(NamedTuple):
    """The number of a site's pages, and what its user should know about it."""

    pages: int
    warning: str | None


def write_reference(
    folder: Path, schemas: Path | None, app: Sequence[str], daemon: Sequence[str], title: str | None
) -> Written:
    """Writes the site into `folder`."""
    releases = open_frame_schemas(schemas, app, daemon, needs_root=False)
    site = render_site(releases, title or _own_title(releases))
    write_site(folder, site)
    pages = sum(path.endswith(".html") for path in site)
    return Written(pages, None if releases.reader.messages else _NO_MESSAGES)


def _own_title(releases: Releases) -> str:
    title = releases.bundle.root.get("title")
    return title if isinstance(title, str) and title.strip() else "Protocol reference"
