"""Edits the draft, round by round, until its view at the new release says what the input does."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable

from paseo_protocol.progress import show_progress
from paseo_protocol.project.adoption.annotating import Annotator
from paseo_protocol.project.adoption.draft import Draft
from paseo_protocol.project.adoption.editing import UNCOVERING, Editor, Phase, Step
from paseo_protocol.project.adoption.members import Members
from paseo_protocol.project.adoption.naming import Domains
from paseo_protocol.project.adoption.pairing import Pairing
from paseo_protocol.project.adoption.proof import paired_roots
from paseo_protocol.project.adoption.sharing import Sharing
from paseo_protocol.project.adoption.timeline import Lifetimes, ReleaseTimeline
from paseo_protocol.project.adoption.writing import Additions, Writer, repeated_objects
from paseo_protocol.schema.history.releases import Releases
from paseo_protocol.schema.model.fingerprints import Fingerprints
from paseo_protocol.schema.model.protocol import Protocol
from paseo_protocol.schema.model.roots import Roots

ROUND_LIMIT = 60
_TRIES = 2


def merge(
    draft: Draft, theirs: Protocol, timeline: ReleaseTimeline, roots: Roots, *, coarse: bool
) -> Additions:
    """Makes the edits, and returns the definitions that they added. The result still needs its proof.

    With `coarse`, a `oneOf` whose branches may overlap is replaced as a whole if anything in it differs.
    """
    additions, prints = Additions(), Fingerprints(tells_openness=True)
    taken: Counter[Hashable] = Counter()
    repeated = repeated_objects(theirs.bundle, prints)
    for number in range(1, ROUND_LIMIT + 1):
        show_progress(f"Adopting {timeline.version} (round {number})")
        releases = Releases(draft.load())
        pairs = paired_roots(releases.view(timeline.version), theirs, roots)
        pairing = Pairing(pairs, draft, prints, coarse=coarse)
        if not pairing.differences:
            break
        source, sharing = releases.bundle, Sharing(pairing)
        tops = [source.definitions[ours.name] for ours, _ in pairs if ours.name]
        writer, lives = Writer(draft, source, sharing, additions, repeated), Lifetimes(timeline, source, tops)
        domains = Domains(releases.reader, draft)
        editor = Editor(Members(draft, source, theirs, sharing, writer, Annotator(timeline), lives, domains))
        steps = _untried(map(editor.step_to_split, sharing.splits()), editor, taken)
        steps = steps or _untried(map(editor.step_for, pairing.differences), editor, taken)
        if not steps:
            break
        for step in _in_order(steps):
            taken[_identity(step)] += 1
            step.take()
    return additions


def _identity(step: Step) -> Hashable:
    return step.place.document.name, step.place.steps, step.what


def _untried(steps: Iterable[Step], editor: Editor, taken: Counter[Hashable]) -> list[Step]:
    """Filters out steps that had no effect twice. Each is first retried as a replacement of the schema."""
    untried = []
    for step in steps:
        if taken[_identity(step)] >= _TRIES and step.what != UNCOVERING:
            step = editor.replacement(step.visit, step.visit.site)
        if taken[_identity(step)] < _TRIES:
            untried.append(step)
    return untried


def _in_order(steps: list[Step]) -> list[Step]:
    """Returns the steps of the most urgent phase, each once, and the innermost first so that places hold."""
    phase = min(step.phase for step in steps)
    due: dict[Hashable, Step] = {}
    for step in steps:
        if step.phase is phase:
            due.setdefault(_identity(step), step)
    chosen = sorted(due.values(), key=lambda step: -len(step.place.steps))
    if phase is not Phase.COPY:
        return chosen
    # A second copy of one schema would start from its keywords, and undo the first.
    first: dict[Hashable, Step] = {}
    return [
        step
        for step in chosen
        if first.setdefault(step.place, step) is step or (_omits(step) and _omits(first[step.place]))
    ]


def _omits(step: Step) -> bool:
    return isinstance(step.what, tuple) and bool(step.what[1])
