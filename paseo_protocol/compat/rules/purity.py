"""C1.6 to C1.8, for what a change brings in. Impurities that were there before are not its fault."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from functools import partial

from paseo_protocol.compat.change import Change
from paseo_protocol.compat.findings import Severity
from paseo_protocol.compat.purity import CHECKS, Impurity
from paseo_protocol.compat.rules.registry import Cause, rule
from paseo_protocol.compat.sides import Side
from paseo_protocol.schema.model import Schema


def _introduced(id: str, change: Change) -> Iterator[Cause]:
    new = _impurities(id, change.new) if change.policy.purity else []
    old = _impurities(id, change.old) if new else []

    def meaning(impurity: Impurity) -> Hashable:
        return change.comparison.prints.of(Schema.of(impurity.fragment))

    def name(impurity: Impurity) -> Hashable:
        return tuple(impurity.fragment.place.names[-1:])

    # A definition that is written out where it is used is still the one impurity.
    shared = {(i.what, meaning(i)) for i in old if i.fragment.name}
    # Parts move and are renamed, so old and new are matched up by ever looser likenesses.
    likenesses: list[Callable[[Impurity], Hashable]] = [
        lambda i: (name(i), meaning(i)),
        meaning,
        name,
        lambda _: None,
    ]
    for likeness in likenesses:
        old, new = _unmatched(old, new, likeness), _unmatched(new, old, likeness)
    for impurity in new:
        if (impurity.what, meaning(impurity)) not in shared:
            yield Cause(impurity.summary, impurity.fragment.place)


def _impurities(id: str, side: Side) -> list[Impurity]:
    found = (impurity for fragment in side.reads.bundle.fragments() for impurity in CHECKS[id].find(fragment))
    # With constant tags, `oneOf` is how plain JSON Schema spells a discriminated union.
    return [i for i in found if not (id == "union-undiscriminated" and "oneOf" in i.fragment)]


def _unmatched(
    ours: list[Impurity], theirs: list[Impurity], likeness: Callable[[Impurity], Hashable]
) -> list[Impurity]:
    spare = Counter((impurity.what, likeness(impurity)) for impurity in theirs)
    left = []
    for impurity in ours:
        spare[key := (impurity.what, likeness(impurity))] -= 1
        left += [impurity] * (spare[key] < 0)
    return left


for _id, _check in CHECKS.items():
    rule(_id, Severity.VIOLATION, _check.fix, on_every_release=False)(partial(_introduced, _id))
