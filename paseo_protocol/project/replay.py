"""Replays recordings: those named to `paseo-compat replay`, and a project's fixtures as a step of `check`."""

from __future__ import annotations

import importlib
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, cast

from paseo_protocol.cache import user_cache
from paseo_protocol.files import InputError
from paseo_protocol.progress import show_progress
from paseo_protocol.project.frame_schemas import open_frame_schemas
from paseo_protocol.project.passed_frames import PassedFrames
from paseo_protocol.project.policy import with_severities
from paseo_protocol.report import catalogue
from paseo_protocol.report.findings import Finding
from paseo_protocol.report.outcome import Outcome, Report, Step, not_set
from paseo_protocol.report.wording import counted
from paseo_protocol.schema.history.releases import Releases
from paseo_protocol.settings import find_settings
from paseo_protocol.sources.configured import source_from_settings
from paseo_protocol.traffic.recording import Recording, is_recording, read_recording
from paseo_protocol.traffic.replay import Codec, Replay
from paseo_protocol.versions import Version

_OWN_CODEC = "paseo_protocol.wire"


class Replayed(NamedTuple):
    """The result of `replay_recordings`."""

    report: Report
    coverage: dict[str, dict[str, list[str]]]
    """For each sender, the message types that were `covered` by a valid frame and those still `missing`."""


def replay_recordings(paths: Sequence[Path], schemas: Path | None, release: Version | None) -> Replayed:
    """Checks each frame as the releases in its recording would read it, or else as `release` would."""
    files = [file for path in paths for file in _recordings_in(path)]
    player = Replay(open_frame_schemas(schemas), None if schemas else _open_codec())
    if release:
        player.releases.at(release)  # This refuses an unknown release before any recording is read.
    findings = [finding for file in files for finding in player.play(read_recording(file), release)]
    if release:
        findings += player.unknown_to(release)
    coverage = player.coverage()
    covered = sum(len(types["covered"]) for types in coverage.values())
    missing = sum(len(types["missing"]) for types in coverage.values())
    detail = f"{_frames_in(player, files)}, of {covered} message types out of {covered + missing}"
    steps = [Step.of("replay", findings, detail)]
    report = Report(findings=findings, steps=steps, more_json={"coverage": coverage})
    return Replayed(with_severities(report, None if schemas else find_settings()), coverage)


def check_fixtures(folder: Path | None, setting: str, releases: Releases | None) -> Outcome:
    """Replays the folder that `setting` names. A damaged fixture, or one that is never read, is a finding."""
    if folder is None or releases is None:
        return not_set(setting if releases else "schemas")
    files = [
        file for file in sorted(folder.rglob("*")) if not file.is_dir() and not file.name.startswith(".")
    ]
    if not files:
        summary = f"The folder named by `{setting}` holds no fixture."
        return Outcome([catalogue.FIXTURE_MISSING.finding(summary, folder.as_posix())], "no fixtures")
    try:
        findings, codec = [], _open_codec()
    except InputError as error:
        findings, codec = [catalogue.ROUND_TRIP.finding(f"The models are unusable: {error}")], None
    player = Replay(releases, codec)
    # A user's codec may read anything, so what passed through it may not pass again.
    can_recall = user_cache().folder and releases.digests and _codec_name() in (None, _OWN_CODEC)
    record = PassedFrames(releases, uses_models=codec is not None) if can_recall else None
    for number, file in enumerate(files, 1):
        show_progress(f"Replaying {file.as_posix()} ({number} of {len(files)})")
        findings += _replay_outdated(player, file, record) if record else _replay_fixture(player, file)
    return Outcome(_merge_repeats(findings), _frames_in(player, files))


def _codec_name() -> str | None:
    """Names the module that decodes frames: the project's if it has its own schemas, or else Paseo's."""
    settings = find_settings()
    return settings.codec if settings and source_from_settings(settings) else _OWN_CODEC


def _open_codec() -> Codec | None:
    module = _codec_name()
    try:
        return None if module is None else cast("Codec", importlib.import_module(module))
    except Exception as error:  # The module is the user's, or generated code that they have damaged.
        raise InputError(f"cannot import the codec {module}: {type(error).__name__}: {error}") from None


def _recordings_in(path: Path) -> list[Path]:
    files = sorted(filter(is_recording, path.rglob("*"))) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path}: holds no .jsonl recording")
    return files


def _frames_in(player: Replay, files: Sequence[Path]) -> str:
    return f"{counted(player.frames, 'frame')} in {counted(len(files), 'recording')}"


def _replay_fixture(player: Replay, file: Path) -> list[Finding]:
    recording = _read_fixture(file, player.releases)
    return list(player.play(recording)) if isinstance(recording, Recording) else [recording]


def _replay_outdated(player: Replay, file: Path, record: PassedFrames) -> list[Finding]:
    """Does as `_replay_fixture` does, but only counts the frames that are known to pass."""
    if not (is_recording(file) and file.is_file() and os.access(file, os.R_OK)):
        return _replay_fixture(player, file)
    key = record.key(file)
    passed = record.recall(key)
    outdated = record.outdated(passed) if passed else set()
    if passed and not outdated:
        player.frames += len(passed.kinds)
        return []
    recording = _read_fixture(file, player.releases)
    if isinstance(recording, Finding):
        return [recording]
    kinds = passed.kinds if passed else [None] * len(recording.frames)
    frames = [f for f, kind in zip(recording.frames, kinds, strict=True) if kind is None or kind in outdated]
    player.frames += len(recording.frames) - len(frames)
    findings = list(player.play(replace(recording, frames=frames)))
    if not findings:
        record.keep(key, list(map(record.kind_of, recording.frames)))
    return findings


def _read_fixture(file: Path, releases: Releases) -> Recording | Finding:
    """Returns the fixture's recording, or else the finding that says why it cannot be replayed."""
    name = file.as_posix()
    try:
        recording = read_recording(file) if is_recording(file) else None
    except InputError as error:
        return catalogue.FIXTURE_CORRUPT.finding(f"This fixture is corrupt: {error}", name)
    if recording and recording.cut_at:
        summary = "This fixture is corrupt: its last line is cut short."
        return catalogue.FIXTURE_CORRUPT.finding(summary, name, recording.cut_at)
    if recording is None or not recording.frames:
        return catalogue.FIXTURE_UNUSED.finding("Nothing replays this fixture.", name)
    if releases.versions and not {*recording.releases.values()} <= {*releases.versions, *releases.retired}:
        summary = "This fixture's header names a release that the schemas do not list."
        return catalogue.FIXTURE_CORRUPT.finding(summary, name, 1, fix="Correct it, or add the release.")
    described = {side: v for side, v in recording.releases.items() if v not in releases.retired}
    return replace(recording, releases=described)


def _merge_repeats(findings: list[Finding]) -> list[Finding]:
    """Reports equal findings once, with a count: one change to a schema can fail a thousand frames alike."""
    counts = Counter(finding.summary for finding in findings)
    firsts: dict[object, Finding] = {}
    for finding in findings:
        repeats = counts[finding.summary] - 1
        if finding.rule.startswith("fixture-") or not repeats:
            firsts[id(finding)] = finding
        else:
            firsts.setdefault(
                finding.summary,
                replace(finding, summary=f"{finding.summary} It recurs in {counted(repeats, 'more frame')}."),
            )
    return list(firsts.values())
