"""Builds the policy of a comparison from the project's settings and the command's options."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from paseo_protocol.compat.change import Policy
from paseo_protocol.compat.sides import Side
from paseo_protocol.files import InputError
from paseo_protocol.report.outcome import Report, Step
from paseo_protocol.report.severities import apply_severities
from paseo_protocol.schema.history.releases import Releases
from paseo_protocol.schema.model.roots import Roots
from paseo_protocol.settings import Settings
from paseo_protocol.sources.interface import SchemaSource


class RootOptions(NamedTuple):
    """The options `--sender`, `--app`, `--daemon` and `--each-def`, which choose what is compared."""

    sender: Literal["app", "daemon"] | None = None
    app: Sequence[str] = ()
    daemon: Sequence[str] = ()
    each_def: bool = False


def policy_of(settings: Settings | None) -> Policy:
    """Returns the policy that the settings state, or the default one if there are no settings."""
    if settings is None:
        return Policy()
    roots = Roots(
        settings.sender, {"app": settings.app_roots, "daemon": settings.daemon_roots}, settings.each_def
    )
    return Policy(roots, settings.rpc_names, gates=settings.gates, direction=settings.direction)


def comparison_policy(settings: Settings, source: SchemaSource | None, new: Side) -> Policy:
    """Returns the policy by which `check` compares the working schemas, `new`, with older ones."""
    return replace(
        policy_of(settings),
        purity=not must_be_pure(new.releases),
        infers_gates=not new.is_annotated,
        plain_fixes=takes_gates_from_settings(source, new),
    )


def must_be_pure(releases: Releases) -> bool:
    """True if `check` applies the purity rules to all of the schemas, and not only to what a change adds.

    A protocol without Paseo's frames never took on Paseo's conventions, so its first release must not
    make a schema fail that passed before.
    """
    return bool(releases.versions) and releases.reader.has_frames


def with_severities(report: Report, settings: Settings | None) -> Report:
    """Applies `[severity]` to the report of a command that has at most one step."""
    if settings is None:
        return report
    findings = apply_severities(report.findings, settings.severity)
    steps = [Step.of(step.name, findings, step.detail) for step in report.steps]
    return replace(report, findings=findings, steps=steps)


def takes_gates_from_settings(source: SchemaSource | None, side: Side) -> bool:
    """True for a source such as Zod that has no annotations and is not expected to get any."""
    return source is not None and not source.expects_annotations and not side.is_annotated


def with_root_options(policy: Policy, options: RootOptions) -> Policy:
    """Returns the policy with the roots that the options choose, in place of those from the settings."""
    if options.each_def and (options.app or options.daemon):
        raise InputError("--each-def compares every definition, so it does not go with --app or --daemon")
    roots = policy.roots
    if options.app or options.daemon or options.each_def:
        roots = Roots(None, {"app": options.app, "daemon": options.daemon}, options.each_def)
    roots = replace(roots, sender=options.sender or roots.sender)
    if not roots.senders:
        raise InputError(f"--sender {roots.sender} needs a root for that side: --{roots.sender} POINTER")
    return replace(policy, roots=roots)
