"""C1.6 to C1.8: wire schemas are pure structure."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from paseo_protocol.compat.findings import Finding, violation
from paseo_protocol.schema.documents import Fragment
from paseo_protocol.schema.keywords import children
from paseo_protocol.schema.model import Schema
from paseo_protocol.schema.shapes import Object, Union, leaves
from paseo_protocol.schema.values import pointer

IMPURE_STEPS = ("transform", "catch", "preprocess")


class Impurity(NamedTuple):
    rule: str
    what: str
    fix: str


def impurities(fragment: Fragment) -> Iterator[Impurity]:
    """What is impure about one schema object, not counting those inside it."""
    unmodelled = fragment.get("x-unmodelled")
    for step in IMPURE_STEPS:
        if isinstance(unmodelled, list) and step in unmodelled:
            yield Impurity("impure-step", f"has a {step} step (C1.6)", "Normalise after validation instead.")
    if ("anyOf" in fragment or "oneOf" in fragment) and (tag := _undeclared_tag(fragment)):
        what = f"is a plain union whose branches share the tag {tag!r} (C1.7)"
        yield Impurity("union-undiscriminated", what, f"Make it a union discriminated by {tag!r}.")
    fix = "Leave the default out, and supply it when normalising."
    if isinstance(fragment.get("default"), dict | list):
        yield Impurity("default-misplaced", "has a default on a container (C1.8)", fix)
    if any("default" in link for item in children(fragment, frozenset({"items"})) for link in item.chain()):
        yield Impurity("default-misplaced", "has a default on the schema of its items (C1.8)", fix)


def purity_findings(fragments: Iterator[Fragment]) -> Iterator[Finding]:
    for fragment in fragments:
        for rule, what, fix in impurities(fragment):
            place = fragment.place
            yield violation(
                rule, f"{pointer(place.steps) or 'The root'} {what}.", fix, place.file, place.line
            )


def _undeclared_tag(fragment: Fragment) -> str | None:
    union = Schema.of(fragment).shape
    if not isinstance(union, Union) or union.discriminator is not None:
        return None
    holders = [b for b in union.branches if any(isinstance(leaf, Object) for leaf in leaves(b.shape))]
    # One such branch, as beside null, is a union of its own and is judged there.
    return union.tag if len(holders) > 1 and not union.untagged and len(union.by_tag) > 1 else None
