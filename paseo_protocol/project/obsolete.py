"""Finds the waivers and fixtures that only retired releases need, for `paseo-compat retire`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from paseo_protocol.compat.waivers import Waiver
from paseo_protocol.files import InputError
from paseo_protocol.report.findings import Finding
from paseo_protocol.report.outcome import FAILING
from paseo_protocol.schema.history.releases import Releases
from paseo_protocol.traffic.recording import Recording, is_recording, read_recording
from paseo_protocol.traffic.replay import Replay
from paseo_protocol.versions import Version


def obsolete_waivers(
    waivers: Sequence[Waiver],
    floor: Version,
    against_supported: Callable[[], list[Finding]],
    against_retired: Callable[[], list[Finding]],
) -> set[int]:
    """Returns the indexes of the waivers that cover only releases below the floor.

    The two functions compare today's schemas with releases, which is slow, so they are called only if needed.
    A waiver that covers nothing at all is kept, since it may be for the change in hand.
    """
    ended = {index for index, waiver in enumerate(waivers) if waiver.before and waiver.before <= floor}
    others = {index: waiver for index, waiver in enumerate(waivers) if index not in ended}
    current = against_supported() if others else []
    idle = {index: waiver for index, waiver in others.items() if not any(map(waiver.matches, current))}
    past = against_retired() if idle else []
    return ended | {index for index, waiver in idle.items() if any(map(waiver.matches, past))}


def obsolete_fixtures(
    folder: Path, floor: Version, before: Releases, after: Releases, *, are_regressions: bool
) -> Iterator[Path]:
    """Yields the recordings in a folder that the floor leaves behind.

    Golden traffic goes if either end is retired, since that pairing is no longer supported. A regression also
    guards today's code (C1.10), so it stays for as long as the schemas still accept it.
    """
    for file in filter(is_recording, fixtures_in(folder)):
        recording = read_recording(file)
        is_retired = [version < floor for version in recording.releases.values()]
        if any(is_retired):
            if not are_regressions or _is_broken_by_edit(recording, before, after):
                yield file
        elif _is_broken_by_edit(recording, before, after):
            raise InputError(
                f"{file.as_posix()}:1: this fixture holds something that ended by {floor}, but its header "
                "names no earlier release. Correct `app` and `daemon` there, or delete the fixture"
            )


def fixtures_in(folder: Path) -> list[Path]:
    """Returns the files that `check` takes for fixtures."""
    return [file for file in sorted(folder.rglob("*")) if not file.is_dir() and not file.name.startswith(".")]


def _is_broken_by_edit(recording: Recording, before: Releases, after: Releases) -> bool:
    def fails(releases: Releases) -> bool:
        return any(finding.severity in FAILING for finding in Replay(releases, None).play(recording))

    return after is not before and fails(after) and not fails(before)
