"""Turns a protocol into one JSON Schema or TypeScript module, for `paseo-compat export` and the importers."""

from __future__ import annotations

import json
from pathlib import Path
from typing import NamedTuple

from paseo_protocol.compat.purity import purity_findings
from paseo_protocol.files import InputError
from paseo_protocol.project.frame_schemas import with_frames
from paseo_protocol.project.schemas import open_schemas
from paseo_protocol.report import catalogue
from paseo_protocol.report.outcome import FAILING, Report
from paseo_protocol.schema.annotations import Sender
from paseo_protocol.schema.loading.bundle import Bundle
from paseo_protocol.schema.loading.loader import constrains
from paseo_protocol.schema.loading.polymorphism import move_tags_to_definitions
from paseo_protocol.schema.loading.writers import has_writers
from paseo_protocol.schema.model.exporting import plain_json, sent_by, with_root
from paseo_protocol.versions import Version


class Export(NamedTuple):
    """The text of an export, and what its user should know about it."""

    text: str
    warning: str | None = None


def export_json_schema(
    schemas: Path | None, release: Version | None, sender: Sender | None, *, plain: bool
) -> Export:
    """Exports the schemas as they were at `release`. Without one, exports them with their whole history."""
    releases, warning = open_schemas(schemas), None
    if sender or not constrains(releases.bundle.root):
        try:
            releases = with_frames(releases, schemas)
        except InputError as error:
            if sender:
                raise
            warning = str(error)  # The definitions are of use even without a root.
    bundle = releases.bundle if release is None else releases.at(release).bundle
    bundle = sent_by(bundle, sender) if sender else with_root(bundle)
    if plain:
        document = plain_json(bundle)
    elif release is not None:
        document = bundle.to_json({"x-release": str(release)})
    else:
        table = [entry.to_json() for entry in bundle.releases]
        document = bundle.to_json({"x-releases": table} if table else {})
    return Export(json.dumps(document, indent=2) + "\n", warning)


def export_typescript(schemas: Path | None, release: Version | None, sender: Sender | None) -> Export:
    """Exports the types as they were at `release`. Without one, they cover every release."""
    from paseo_protocol.codegen.typescript import typescript_of

    releases = open_schemas(schemas)
    move_tags_to_definitions(releases.bundle)
    if sender:
        releases = with_frames(releases, schemas)
    return Export(typescript_of(releases.reader if release is None else releases.at(release), sender))


def review_import(bundle: Bundle, *, strict: bool) -> Report:
    """Reports what the imported code does that JSON Schema cannot state. It fails only with `strict`."""
    findings = list(purity_findings(bundle.fragments(), notes=True))
    if has_writers(bundle):  # The other rules are about how Zod parses.
        findings = [finding for finding in findings if finding.rule == catalogue.CHECK_UNMODELLED.id]
    return Report(findings=findings, failing=FAILING if strict else frozenset())
