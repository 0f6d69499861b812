"""Says how much of two protocols a comparison covers, and finds the changes that its roots do not reach."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from paseo_protocol.compat.sides import Side
from paseo_protocol.files import InputError
from paseo_protocol.report import catalogue
from paseo_protocol.report.findings import Finding
from paseo_protocol.report.outcome import Coverage
from paseo_protocol.report.wording import counted, spans
from paseo_protocol.schema.loading.bundle import Bundle
from paseo_protocol.schema.loading.documents import Fragment
from paseo_protocol.schema.loading.keywords import CONSTRAINTS, walk
from paseo_protocol.schema.loading.loader import constrains
from paseo_protocol.schema.model.fingerprints import Fingerprints
from paseo_protocol.schema.model.protocol import FRAME_ROOTS, Protocol
from paseo_protocol.schema.model.roots import Roots, find
from paseo_protocol.schema.values import show

CHOOSE_ROOTS = (
    "Choose roots with --app POINTER and --daemon POINTER, or compare definitions with --each-def "
    "(in the settings: `app-roots`, `daemon-roots`, `each-def`)"
)
_NAMES_SHOWN = 5


def coverage_of(new: Side, roots: Roots, against: str, compared: Iterable[Side] = ()) -> Coverage:
    """Counts the messages and definitions of the new side that the roots reach.

    It also names each release among the `compared` sides that the schemas describe only in part.
    """
    protocol = new.reads
    messages = () if roots.each_definition else roots.of(protocol).messages
    has_one_root = not protocol.has_frames and not any(roots.pointers.values())
    senders = roots.senders[:1] if has_one_root else roots.senders
    sent = [message for message in messages if message.sender in senders]
    total = len(protocol.definitions)
    reached = total if roots.each_definition else len(_reached(protocol, _starts(protocol, roots)))
    bundle = new.releases.bundle
    limits = (*_limits(bundle), *_known_in_part(compared))
    return Coverage(len(sent), reached, total - reached, against, bundle.other_files, limits)


def _known_in_part(sides: Iterable[Side]) -> Iterator[str]:
    listed, partial = set(), set()
    for side in sides:
        for row in side.releases.bundle.releases:
            listed.add(row.version)
            if row.partial and row.version == side.release:
                partial.add(row.version)
    if partial:
        names = spans([*map(str, sorted(partial))], [*map(str, sorted(listed))])
        yield f"Known only in part, and compared only as far as the schemas go: {names}."


def _limits(bundle: Bundle) -> Iterator[str]:
    if not bundle.api_documents:
        return
    yield "Paths and operations are not compared, only schemas."
    if any(part.get("readOnly") is True or part.get("writeOnly") is True for part in bundle.fragments()):
        yield "A readOnly or writeOnly field counts as sent in both directions."
    if bundle.foreign_schemas:
        yield f"Not JSON Schema, and so not compared: {', '.join(bundle.foreign_schemas)}."


def _require_choice_of_roots(side: Side) -> None:
    """Raises for an API document, which has no top-level schema to serve as the default root."""
    bundle = side.releases.bundle
    if not bundle.api_documents or side.reads.has_frames:
        return
    if not bundle.definitions:
        raise InputError(f"{side.label} names no JSON Schema, and paths and operations are not compared")
    names = ", ".join(map(show, list(bundle.definitions)[:_NAMES_SHOWN]))
    raise InputError(
        f"{side.label} has {counted(len(bundle.definitions), 'schema')}, such as {names}. "
        f"{CHOOSE_ROOTS}. A POINTER is a schema's name, or '#/components/schemas/NAME'"
    )


def compared_files(side: Side, roots: Roots) -> set[str]:
    """Returns the files that hold the definitions which the roots reach."""
    protocol = side.reads
    names = protocol.definitions if roots.each_definition else _reached(protocol, _starts(protocol, roots))
    return {protocol.bundle.definitions[name].place.file for name in names}


def uncompared_changes(old: Side, new: Side, roots: Roots, prints: Fingerprints) -> Iterator[Finding]:
    """Reports what changed outside the comparison. Raises `InputError` if the roots must be chosen."""
    yield from _unreached_changes(old, new, roots, prints)
    yield from _edited_operations(old.releases.bundle, new.releases.bundle)


def _edited_operations(old: Bundle, new: Bundle) -> Iterator[Finding]:
    now = {(operation.kind, operation.name): operation for operation in new.operations}
    kept = {(operation.kind, operation.name, operation.digest) for operation in new.operations}
    for was in old.operations:
        if (was.kind, was.name, was.digest) not in kept:
            edited = now.get((was.kind, was.name))
            verb, place = ("changed", edited.place) if edited else ("is gone", was.place)
            summary = f"The {was.kind} {show(was.name)} {verb}. That may break a peer, and was not compared."
            yield catalogue.OPERATION_CHANGED.finding(summary, place.file, place.line, message=was.name)


def _unreached_changes(old: Side, new: Side, roots: Roots, prints: Fingerprints) -> Iterator[Finding]:
    """Reports the definitions that changed where the default roots do not lead.

    The finding fails if the top-level schema reaches less than half of the definitions, since it is then
    unlikely to be the protocol. Raises `InputError` if it is only a shell around them. Roots that the user
    chose leave things out on purpose.
    """
    if roots.each_definition or any(roots.pointers.values()):
        return
    for side in (old, new):
        _require_choice_of_roots(side)
        if _is_shell(side.reads):
            raise InputError(
                f"the root of {side.label} accepts any object and uses none of its definitions, "
                f"so there is nothing to compare. {CHOOSE_ROOTS}"
            )
    if old.reads is new.reads:
        return
    before, after = old.reads.definitions, new.reads.definitions
    was_reached, is_reached = (_reached(side.reads, _starts(side.reads, Roots())) for side in (old, new))
    unreached = [name for name in before if name not in was_reached and name not in is_reached]
    renamed = {prints.of(after[name]) for name in after if name not in before} if unreached else set()
    changed = [
        name
        for name in unreached
        if prints.of(before[name]) not in ({prints.of(after[name])} if name in after else renamed)
    ]
    is_doubtful = not new.reads.has_frames and 2 * len(was_reached) < len(before)
    if not is_doubtful:
        changed = [name for name in changed if name in after]  # To delete an unused definition is routine.
    if changed:
        more = f" and {len(changed) - _NAMES_SHOWN} more" if len(changed) > _NAMES_SHOWN else ""
        summary = (
            f"{', '.join(map(show, changed[:_NAMES_SHOWN]))}{more} changed without being compared: "
            f"the roots reach {len(is_reached)} of {counted(len(after), 'definition')}."
        )
        place = after.get(changed[0], before[changed[0]]).place
        rule = catalogue.ROOTS_INCOMPLETE if is_doubtful else catalogue.DEFINITION_UNREACHED
        yield rule.finding(summary, place.file, place.line, message=changed[0], messages=tuple(changed))


def has_default_roots(protocol: Protocol) -> bool:
    """True if the frames or the top-level schema stand for the protocol, so that no roots need be chosen."""
    if protocol.has_frames:
        return True
    reaches_most = 2 * len(_reached(protocol, [protocol.bundle.root])) >= len(protocol.definitions)
    return constrains(protocol.bundle.root) and reaches_most and not _is_shell(protocol)


def _is_shell(protocol: Protocol) -> bool:
    """True if the root says no more than that a frame is an object, while there are definitions beside it."""
    if protocol.has_frames or not constrains(protocol.bundle.root):
        return False  # `require_roots` refuses a root that says nothing at all.
    chain = list(protocol.bundle.root.chain())
    stated = {
        keyword
        for fragment in chain
        for keyword, value in fragment.items()
        if (keyword in CONSTRAINTS or keyword == "allOf")
        and not (keyword in ("properties", "required", "additionalProperties") and value in ({}, [], True))
    }
    takes_objects = all("object" in fragment.get("type", "object") for fragment in chain)
    return stated <= {"type"} and takes_objects and len(protocol.definitions) >= len(chain)


def _starts(protocol: Protocol, roots: Roots) -> list[Fragment]:
    if any(roots.pointers.values()):
        texts = [text for sender in roots.senders for text in roots.pointers[sender]]
    else:
        texts = [FRAME_ROOTS[sender] for sender in roots.senders] if protocol.has_frames else ["#"]
    return [found for text in texts if (found := find(protocol.bundle, text)) is not None]


def _reached(protocol: Protocol, starts: list[Fragment]) -> set[str]:
    """Returns the names of the definitions that these schemas are, or refer to at any remove."""
    names = {start.name for start in starts if start.name is not None}
    pending = list(starts)
    while pending:
        for fragment in walk(pending.pop()):
            if fragment.target is not None and (name := str(fragment.target.name)) not in names:
                names.add(name)
                pending.append(fragment.target)
    return names & protocol.definitions.keys()
