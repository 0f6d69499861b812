"""Turns a protocol into one JSON Schema document, for `paseo-compat export` and the importers."""

from __future__ import annotations

from paseo_protocol.compat.purity import purity_findings
from paseo_protocol.report import catalogue
from paseo_protocol.report.outcome import FAILING, Report
from paseo_protocol.schema.history.releases import Releases
from paseo_protocol.schema.loading.bundle import Bundle
from paseo_protocol.schema.loading.polymorphism import move_tags_to_definitions
from paseo_protocol.schema.loading.writers import has_writers
from paseo_protocol.schema.values import Json
from paseo_protocol.versions import Version


def export_schemas(releases: Releases, release: Version | None) -> Json:
    """Returns the schemas as they were at `release`. Without one, returns them with their whole history."""
    if release is not None:
        return releases.at(release).bundle.to_json({"x-release": str(release)})
    table = [entry.to_json() for entry in releases.bundle.releases]
    return releases.bundle.to_json({"x-releases": table} if table else {})


def export_typescript(releases: Releases, release: Version | None) -> str:
    """Returns TypeScript for the schemas as they were at `release`, or else for every release."""
    from paseo_protocol.codegen.typescript import typescript_of

    move_tags_to_definitions(releases.bundle)
    return typescript_of(releases.reader if release is None else releases.at(release))


def review_import(bundle: Bundle, *, strict: bool) -> Report:
    """Reports what the imported code does that JSON Schema cannot state. It fails only with `strict`."""
    findings = list(purity_findings(bundle.fragments(), notes=True))
    if has_writers(bundle):  # The other rules are about how Zod parses.
        findings = [finding for finding in findings if finding.rule == catalogue.CHECK_UNMODELLED.id]
    return Report(findings=findings, failing=FAILING if strict else frozenset())
