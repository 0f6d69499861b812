"""Answers which releases accept a frame, what they ignore in it, and what its sender must test for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

from paseo_protocol.compat.reading import ANY_INDEX, Reading
from paseo_protocol.compat.signatures import Position
from paseo_protocol.schema.annotations import Sender
from paseo_protocol.schema.history.releases import Releases
from paseo_protocol.schema.model.protocol import Protocol
from paseo_protocol.schema.model.validation import Fault
from paseo_protocol.schema.values import Json, pointer
from paseo_protocol.versions import NEXT, Version


class Remark(NamedTuple):
    """A place in a frame that some releases refuse or ignore."""

    path: str
    reason: str | None
    """Why they refuse it. It is None for a place that they ignore."""
    releases: tuple[Version, ...]


class Need(NamedTuple):
    """A feature or a capability that the peer must have before it is sent a frame."""

    kind: str
    name: str
    since: Version | None
    paths: tuple[str, ...]


@dataclass(frozen=True)
class Support:
    """What the releases make of one frame."""

    accepted: tuple[Version, ...] = ()
    refused: tuple[Remark, ...] = ()
    ignored: tuple[Remark, ...] = ()
    needs: tuple[Need, ...] = ()

    def __hash__(self) -> int:
        # Every frame of a recording is grouped by its answer, and hashing hundreds of versions is slow.
        return hash((len(self.accepted), *(remark.path for remark in (*self.refused, *self.ignored))))


class SupportFinder:
    """Reads frames as every release would. It remembers its answers, so use one for all the frames."""

    def __init__(self, releases: Releases) -> None:
        self._reader = releases.reader
        has_next = NEXT in releases.history.marks or not releases.versions
        self.versions = [*releases.versions, NEXT] if has_next else releases.versions
        """The releases to ask. They end with `next` if there are unreleased changes, or no releases."""
        self._views = {version: releases.at(version) for version in self.versions}
        protocols = dict.fromkeys([self._reader, *self._views.values()])
        self._roots = {
            sender: Position(each.roots[sender] for each in protocols if sender in each.roots)
            for sender in self._reader.roots
        }
        self._known: dict[Hashable, Support] = {}

    def find(self, sender: Sender, frame: Json) -> Support:
        """Returns what each release makes of a frame from this sender."""
        if sender not in self._roots:
            return self.refusal(f"comes from the {sender}, for which the schemas have no root")
        key = sender, self._roots[sender].signature(frame)
        if key not in self._known:
            self._known[key] = self._read(sender, frame)
        return self._known[key]

    def refusal(self, reason: str) -> Support:
        """Returns the answer for a frame that no release can read."""
        return Support(refused=(Remark("", reason, tuple(self.versions)),))

    def _read(self, sender: Sender, frame: Json) -> Support:
        reading, root = Reading(frame), self._reader.roots[sender]
        # A key of an open record counts as ignored only if a later release has a field of that name.
        own_data = [] if reading.fault(root) else [part for part in reading.unread(root) if part.is_open]
        accepted: list[Version] = []
        refused: defaultdict[tuple[str, str], list[Version]] = defaultdict(list)
        ignored: defaultdict[str, list[Version]] = defaultdict(list)
        for version, view in self._views.items():
            if sender not in view.roots:
                refused["", f"comes from the {sender}, which sent nothing yet"].append(version)
            elif fault := reading.fault(view.roots[sender]):
                refused[_explained(fault, view, sender, frame)].append(version)
            else:
                accepted.append(version)
                for part in reading.unread(view.roots[sender]):
                    if part not in own_data:
                        ignored[pointer(part.steps)].append(version)
        return Support(
            tuple(accepted),
            tuple(Remark(path, reason, tuple(versions)) for (path, reason), versions in refused.items()),
            tuple(Remark(path, None, tuple(ignored[path])) for path in sorted(ignored)),
            self._needs(reading, sender) if accepted else (),
        )

    def _needs(self, reading: Reading, sender: Sender) -> tuple[Need, ...]:
        gates = {"feature": self._reader.features, "capability": self._reader.capabilities}
        kind, other_kind = ("feature", "capability") if sender == "app" else ("capability", "feature")
        paths: defaultdict[str, list[str]] = defaultdict(list)
        for name, steps in reading.gates(self._reader.roots[sender], sender):
            # The gate of a history entry does not say which sender it is for.
            if name in gates[kind] or name not in gates[other_kind]:
                paths[name].append(pointer(steps))
        since = {name: gates[kind][name].annotations.since for name in paths if name in gates[kind]}
        return tuple(Need(kind, name, since.get(name), tuple(sorted(paths[name]))) for name in sorted(paths))


def _explained(fault: Fault, view: Protocol, sender: Sender, frame: Json) -> tuple[str, str]:
    path = pointer(ANY_INDEX if isinstance(step, int) else step for step in fault.steps)
    if fault.reason == "is not a known tag" and view.has_frames and not view.message_of(sender, frame):
        return path, "names no message that is known there"
    return path, fault.reason
