"""Opens the schemas with the roots that say what each side sends."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from paseo_protocol.files import InputError, did_you_mean
from paseo_protocol.project.schemas import open_schemas
from paseo_protocol.schema.annotations import Sender
from paseo_protocol.schema.history.releases import Releases
from paseo_protocol.schema.loading.bundle import Bundle, reference_for
from paseo_protocol.schema.loading.documents import Fragment
from paseo_protocol.schema.loading.loader import constrains
from paseo_protocol.schema.model.protocol import FRAME_ROOTS
from paseo_protocol.schema.model.roots import find
from paseo_protocol.settings import find_settings


def open_frame_schemas(
    named: Path | None, app: Sequence[str] = (), daemon: Sequence[str] = (), *, needs_root: bool = True
) -> Releases:
    """Opens the schemas with the roots that these pointers choose, or else the settings.

    Without a root, as in an OpenAPI document, any frame would pass. With `needs_root` that is an error.
    """
    return with_frames(open_schemas(named), named, app, daemon, needs_root=needs_root)


def with_frames(
    releases: Releases,
    named: Path | None,
    app: Sequence[str] = (),
    daemon: Sequence[str] = (),
    *,
    needs_root: bool = True,
) -> Releases:
    """Does what `open_frame_schemas` does, for schemas that are open already."""
    if not (app or daemon):
        if releases.reader.has_frames:
            return releases
        settings = find_settings()
        if settings and (
            named is None or (settings.schemas and named.resolve() == settings.schemas.resolve())
        ):
            app, daemon = settings.app_roots, settings.daemon_roots
    bundle = releases.bundle
    if app or daemon:
        pointers: dict[Sender, Sequence[str]] = {"app": app, "daemon": daemon}
        frames = {FRAME_ROOTS[side]: _frame(bundle, FRAME_ROOTS[side], pointers[side]) for side in pointers}
        return Releases(replace(bundle, definitions=bundle.definitions | frames))
    if needs_root and bundle.definitions and not constrains(bundle.root):
        raise InputError(
            f"{bundle.root.place.file} has no top-level schema, so any frame would pass. Choose roots with "
            "`app-roots` and `daemon-roots` in the settings, or with --app and --daemon of `validate` "
            "or `supports`"
        )
    return releases


def _frame(bundle: Bundle, name: str, pointers: Sequence[str]) -> Fragment:
    """Returns a definition that takes what any of the pointers names. Without pointers it takes nothing."""
    parts = []
    for text in pointers:
        if (found := find(bundle, text)) is None:
            hint = did_you_mean(text.rpartition("/")[2], bundle.definitions)
            raise InputError(f"{bundle.root.place.file} has no schema at {text}{hint}")
        parts.append(found if found.name in (None, *FRAME_ROOTS.values()) else reference_for(found))
    frame = Fragment.at(
        bundle.root.place, {"anyOf": parts} if len(parts) > 1 else {"allOf": parts or [False]}
    )
    frame.name = name
    return frame
