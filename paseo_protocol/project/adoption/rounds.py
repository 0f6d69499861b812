"""Edits the draft, round by round, until its view at the new release says what the input does."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable

from paseo_protocol.files import InputError
from paseo_protocol.progress import show_progress
from paseo_protocol.project.adoption.annotating import Annotator
from paseo_protocol.project.adoption.draft import Draft
from paseo_protocol.project.adoption.editing import Editor, Phase, Step
from paseo_protocol.project.adoption.members import Members
from paseo_protocol.project.adoption.naming import Domains
from paseo_protocol.project.adoption.pairing import Pairing
from paseo_protocol.project.adoption.sharing import Sharing
from paseo_protocol.project.adoption.timeline import Lifetimes, Timeline
from paseo_protocol.project.adoption.writing import Additions, Writer
from paseo_protocol.schema.history.releases import Releases
from paseo_protocol.schema.model.fingerprints import Fingerprints
from paseo_protocol.schema.model.protocol import Protocol
from paseo_protocol.schema.model.roots import Roots, find
from paseo_protocol.schema.model.schema import Schema

ROUND_LIMIT = 60
_TRIES = 2


def merge(draft: Draft, theirs: Protocol, timeline: Timeline, roots: Roots) -> Additions:
    """Makes the edits, and returns the definitions that they added."""
    additions, prints = Additions(), Fingerprints(tells_openness=True)
    taken: Counter[Hashable] = Counter()
    for number in range(1, ROUND_LIMIT + 1):
        show_progress(f"Adopting {timeline.version} (round {number})")
        releases = Releases(draft.load())
        pairs = paired_roots(releases.view(timeline.version), theirs, roots)
        pairing = Pairing(pairs, draft, prints)
        if not pairing.differences:
            return additions
        source, sharing = releases.bundle, Sharing(pairing)
        tops = [source.definitions[ours.name] for ours, _ in pairs if ours.name]
        writer, lives = Writer(draft, source, sharing, additions), Lifetimes(timeline, source, tops)
        domains = Domains(releases.reader, draft)
        editor = Editor(Members(draft, source, theirs, sharing, writer, Annotator(timeline), lives, domains))
        steps = list(map(editor.step_to_split, sharing.splits()) or ()) or [
            editor.step_for(difference) for difference in pairing.differences
        ]
        for step in _in_order([_escalated(step, editor, taken) for step in steps]):
            taken[_identity(step)] += 1
            step.take()
    place = pairing.differences[0].place
    raise InputError(f"{place.file} at {place.steps}: cannot be made to equal the input; nothing was written")


def paired_roots(ours: Protocol, theirs: Protocol, roots: Roots) -> list[tuple[Schema, Schema]]:
    """Returns each of our roots with theirs. A root that the settings name has the same name in the input."""
    if not any(roots.pointers.values()):
        if ours.roots.keys() != theirs.roots.keys() or ours.has_frames != theirs.has_frames:
            raise InputError(
                f"{theirs.bundle.root.place.file}: its roots are not those of the schemas; "
                "both or neither must define `AppFrame`, and likewise `DaemonFrame`"
            )
        return [(ours.roots[sender], theirs.roots[sender]) for sender in ours.roots]
    pairs = []
    for text in dict.fromkeys(text for texts in roots.pointers.values() for text in texts):
        our, their = find(ours.bundle, text), find(theirs.bundle, text)
        if our is None or their is None:
            lacking = (ours if our is None else theirs).bundle.root.place.file
            raise InputError(f"{lacking}: has no {text}, which the settings name as a root")
        pairs.append((Schema.of(our), Schema.of(their)))
    return pairs


def _identity(step: Step) -> Hashable:
    return step.place.document.name, step.place.steps, step.what


def _escalated(step: Step, editor: Editor, taken: Counter[Hashable]) -> Step:
    """Returns the step or, if it has been taken to no effect, the replacement of an ever larger schema."""
    visit = step.visit
    if taken[_identity(step)] >= _TRIES:
        step = editor.replacement(visit, visit.site)
    while taken[_identity(step)] >= _TRIES and visit.parents and visit.parents[0] is not visit:
        visit = visit.parents[0]
        step = editor.replacement(visit, visit.site)
    return step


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
