"""From what the user names (a file, a folder, a git ref, a release) to one side of a comparison."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from paseo_protocol.cli.project import open_schemas
from paseo_protocol.compat.change import Policy
from paseo_protocol.compat.sides import Side
from paseo_protocol.files import InputError
from paseo_protocol.schema.loader import load_bundle
from paseo_protocol.schema.releases import Releases
from paseo_protocol.schema.roots import Roots
from paseo_protocol.settings import FILE_NAMES, SIZE_LIMIT, Settings, parse_settings
from paseo_protocol.versions import parse_release

if TYPE_CHECKING:
    from paseo_protocol.cli.git import Commit


def open_side(named: str, settings: Settings | None, *, releases_first: bool = False) -> Side:
    """A path that exists, else a git ref or `REF:PATH`, else a release of the project's schemas."""
    if Path(named).exists():
        return Side(named, Releases(load_bundle(Path(named))))
    if releases_first and (side := _release(named)):
        return side
    try:
        return Side(named, _from_git(named, settings))
    except InputError:
        if side := _release(named):
            return side
        raise


def _release(named: str) -> Side | None:
    with suppress(ValueError):
        version = parse_release(named)
        releases = open_schemas(None)
        if version in releases.versions or named == "next":
            return Side(named, releases, version)
    return None


def _from_git(named: str, settings: Settings | None) -> Releases:
    from paseo_protocol.cli.git import Repository

    ref, colon, path = named.partition(":")
    repository = Repository.around(Path())
    if repository is None:
        raise InputError(f"{named}: no such file or folder, and no git repository here to look for a ref in")
    try:
        commit = repository.commit(ref)
    except InputError as error:
        raise InputError(f"{named}: no such file or folder, and {error}") from None
    if colon:
        inside = Path(path) if path.startswith(("./", "../")) else repository.root / path
        if not _holds_schemas(commit, inside):
            raise InputError(f"{named}: not a schema file, nor a folder that holds one")
        return Releases(load_bundle(inside, commit))
    releases = schemas_at(commit, settings) if settings else None
    if releases is None:
        cause = (
            f"{settings.schemas} is not there" if settings and settings.schemas else "no settings name any"
        )
        raise InputError(f"no schemas at {named}: {cause}. Name them as {named}:PATH")
    return releases


def schemas_at(commit: Commit, settings: Settings) -> Releases | None:
    """The project's schemas at a commit. Its own settings say where, since a change may move them."""
    then = settings_at(commit, settings)
    for path in (then and then.schemas, settings.schemas):
        if path and _holds_schemas(commit, path):
            return Releases(load_bundle(path, commit))
    return None


def settings_at(commit: Commit, settings: Settings) -> Settings | None:
    """A change may move the settings from one of their files to the other."""
    for file in (settings.root / name for name in FILE_NAMES):
        text = commit.text(file, SIZE_LIMIT)
        with suppress(InputError):  # The change under review may be the one that repairs them.
            if text and (then := parse_settings(text, file)):
                return then
    return None


def _holds_schemas(commit: Commit, path: Path) -> bool:
    absolute = path.absolute().as_posix()
    return commit.is_file(absolute) or bool(commit.json_files(absolute))


def policy_of(settings: Settings | None) -> Policy:
    if settings is None:
        return Policy()
    roots = Roots(
        settings.sender, {"app": settings.app_roots, "daemon": settings.daemon_roots}, settings.each_def
    )
    return Policy(roots, settings.rpc_names)
