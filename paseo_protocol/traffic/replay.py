"""Checks recorded traffic against today's schemas, the two releases that exchanged it, and the models."""

from __future__ import annotations

import typing
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from paseo_protocol.compat.frames import find_refusal, parse_frame
from paseo_protocol.report import catalogue
from paseo_protocol.report.findings import Finding
from paseo_protocol.report.wording import counted
from paseo_protocol.schema.annotations import Sender
from paseo_protocol.schema.history.releases import Releases
from paseo_protocol.schema.model.validation import READER, STRICT
from paseo_protocol.schema.values import Json, identity, pointer
from paseo_protocol.traffic.novelties import differences
from paseo_protocol.traffic.recording import RecordedFrame, Recording
from paseo_protocol.versions import NEXT, Version

_STARTS_OF_TEXT = b"{[ \t\r\n"


class Codec(typing.Protocol):
    """The functions that replay needs from a module such as `paseo_protocol.wire`.

    They raise ValueError to refuse a frame.
    """

    def decode_app_frame(self, data: str | bytes) -> Any:
        """Returns the model of a text frame that an app sent."""

    def decode_daemon_frame(self, data: str | bytes) -> Any:
        """Returns the model of a text frame that a daemon sent."""

    def encode_frame(self, frame: Any) -> str:
        """Returns a model as the text of a frame."""

    def is_binary_frame(self, data: bytes) -> bool:
        """True if the bytes begin as a binary frame does."""

    def decode_binary_frame(self, data: bytes) -> Any:
        """Returns the model of a binary frame."""

    def encode_binary_frame(self, frame: Any) -> bytes:
        """Returns a model as the bytes of a binary frame."""

    def parse_status(self, message: Any) -> Any:
        """Returns the specific payload of a `status` message."""

    def announced_features(self, server_info: Any) -> frozenset[str]:
        """Returns the features that a daemon's `server_info` turns on."""


class Replay:
    """Checks frames, and counts the message types that it has seen."""

    def __init__(self, releases: Releases, codec: Codec | None) -> None:
        """Without a codec, text frames are checked against the schemas only, and binary ones are skipped."""
        self.releases = releases
        self.codec = codec
        self.frames = 0
        self.seen: Counter[tuple[Sender, str]] = Counter()
        """How many valid frames there were of each sender and message type."""
        self._said: set[str] = set()
        """The notes about newer peers that have been given, each of which is given once."""

    def play(self, recording: Recording, as_release: Version | None = None) -> Iterator[Finding]:
        """Yields the findings for a recording, read as its own releases would, or as `as_release` would."""
        for side, release in recording.releases.items():
            known = self.releases.stand_in_for(release)
            if self._is_newer(release):
                yield from (replace(f, file=recording.file, line=1) for f in self.meet(side, release))
            elif known != release and self.releases.versions and not as_release:
                stand_in = f"it is read as {known}" if known else "only today's schemas are applied"
                summary = f"The schemas know no {side} release {release}; {stand_in}."
                yield catalogue.RELEASE_UNKNOWN.finding(summary, file=recording.file, line=1)
        for frame in recording.frames:
            readers = [as_release] if as_release else recording.releases.values()
            findings = self.frame(frame, readers, recording.releases)
            yield from (
                replace(f, file=recording.file, line=frame.line, sender=frame.sender) for f in findings
            )
        if recording.cut_at:
            summary = "The last line was not written to its end; all before it was replayed."
            yield catalogue.RECORDING_CUT.finding(summary, file=recording.file, line=recording.cut_at)

    def meet(self, side: str, release: Version) -> list[Finding]:
        """Returns a note the first time that it is given a release that is newer than the schemas."""
        if not self._is_newer(release):
            return []
        summary = (
            f"The {side}'s release {release} is newer than the schemas, which end at "
            f"{self.releases.versions[-1]}. What is new is listed, and cannot be checked."
        )
        return list(self._once(catalogue.RELEASE_UNKNOWN.finding(summary)))

    def frame(
        self, frame: RecordedFrame, releases: Iterable[Version], peers: Mapping[str, Version] | None = None
    ) -> list[Finding]:
        """Returns the findings for one frame, which each of `releases` must be able to read.

        `peers` has the release of each side. What a newer one sends beyond the schemas is only a note.
        """
        self.frames += 1
        # An app of any age can send a newer daemon's requests, but a daemon sends only what it knows.
        may_be_new = not frame.invalid and any(
            self._is_newer(release)
            for side, release in (peers or {}).items()
            if side in (frame.sender, "daemon")
        )
        views = list(dict.fromkeys(filter(None, map(self.releases.stand_in_for, releases))))
        try:
            return list(self._frame(frame, views, may_be_new))
        except RecursionError:
            return [] if frame.invalid else [catalogue.FRAME_INVALID.finding("A frame is nested too deeply.")]
        except (ImportError, SyntaxError, NameError, AttributeError, TypeError) as error:
            # Models load on first use, so damaged generated code shows only here.
            return [catalogue.ROUND_TRIP.finding(f"The models fail: {type(error).__name__}: {error}.")]

    def coverage(self) -> dict[str, dict[str, list[str]]]:
        """Returns, for each sender, the message types seen in valid frames and those not seen."""
        types = {sender: set[str]() for sender in self.releases.reader.roots}
        for message in self.releases.reader.messages:
            types[message.sender].add(message.type)
        return {
            sender: {
                "covered": sorted(name for name in names if (sender, name) in self.seen),
                "missing": sorted(name for name in names if (sender, name) not in self.seen),
            }
            for sender, names in types.items()
        }

    def unknown_to(self, release: Version) -> Iterator[Finding]:
        """Yields a note for each message type that was seen but that this release does not have."""
        known = {(message.sender, message.type) for message in self.releases.at(release).messages}
        for sender, name in sorted(self.seen.keys() - known):
            frames = counted(self.seen[sender, name], "frame")
            summary = f"Release {release} does not know the {sender}'s {name} ({frames})."
            yield catalogue.TYPE_UNKNOWN.finding(summary, sender=sender, message=name)

    def _is_newer(self, release: Version) -> bool:
        return bool(self.releases.versions) and self.releases.versions[-1] < release != NEXT

    def _once(self, note: Finding) -> Iterator[Finding]:
        if note.summary not in self._said:
            self._said.add(note.summary)
            yield note

    def _novelties(self, sender: Sender, value: Json) -> tuple[list[Finding], list[Finding]]:
        """Compares a newer peer's frame with the schemas. Returns what is new in it, and what is wrong."""
        root, message = self.releases.reader.roots.get(sender), self.releases.reader.message_of(sender, value)
        name = message.type if message else None
        subject = f"the {sender}'s {name}" if name else f"a frame from the {sender}"
        notes, faults = [], []
        for steps, what, is_fault in dict.fromkeys(differences(root, value) if root else ()):
            path = pointer(steps)
            place: dict[str, Any] = {"sender": sender, "message": name, "path": path}
            if is_fault:
                summary = f"Today's schema refuses {subject}: {path or 'it'} {what}."
                faults.append(catalogue.FRAME_INVALID.finding(summary, **place))
            else:
                summary = f"New in {subject}: {path or 'it'} {what}."
                notes.append(catalogue.NEWER_THAN_SCHEMAS.finding(summary, **place))
        return notes, faults

    def _frame(self, frame: RecordedFrame, views: list[Version], may_be_new: bool) -> Iterator[Finding]:
        if isinstance(frame.data, bytes) and (self.codec is None or self.codec.is_binary_frame(frame.data)):
            yield from self._binary(frame, frame.data)
            return
        if may_be_new and isinstance(frame.data, bytes) and frame.data[:1] not in _STARTS_OF_TEXT:
            summary = f"New from the {frame.sender}: binary frames with the opcode 0x{frame.data[0]:02x}."
            yield from self._once(catalogue.NEWER_THAN_SCHEMAS.finding(summary, sender=frame.sender))
            return
        try:
            value = parse_frame(frame.data)
            refusal = find_refusal(self.releases.reader, frame.sender, value, STRICT, "Today's schema")
        except ValueError as error:
            value, refusal = (
                None,
                catalogue.FRAME_INVALID.finding(f"A frame from the {frame.sender} {error}."),
            )
        if may_be_new and value is not None:
            notes, faults = self._novelties(frame.sender, value)
            yield from (new for note in notes for new in self._once(note))
            if refusal and (notes or faults):
                yield from faults[:1]
                return
        if frame.invalid:
            if refusal is None or self._first_stage_decodes(frame, value):
                yield _wrongly_accepted(frame)
        elif refusal:
            yield refusal
        else:
            yield from self._valid(frame, value, views)

    def _valid(self, frame: RecordedFrame, value: Json, views: list[Version]) -> Iterator[Finding]:
        message = self.releases.reader.message_of(frame.sender, value)
        name = message.type if message else None
        self.seen.update([(frame.sender, name)] if name else [])
        for release in views:
            view = self.releases.at(release)
            known = message is None or view.message_of(frame.sender, value)
            if known and (refusal := find_refusal(view, frame.sender, value, READER, f"Release {release}")):
                yield replace(refusal, releases=(str(release),))
        if self.codec and (fault := self._round_trip(self.codec, frame, value)):
            yield catalogue.ROUND_TRIP.finding(f"The models {fault}.", message=name)

    def _round_trip(self, codec: Codec, frame: RecordedFrame, value: Json) -> str | None:
        """Returns what goes wrong when the models decode and encode a valid frame, or None."""
        try:
            decoded = _decode(codec, frame)
            if identity(parse_frame(codec.encode_frame(decoded))) != identity(value):
                return "decode this frame, but encode it back to another JSON value"
            if frame.features is not None:
                reported = sorted(codec.announced_features(codec.parse_status(decoded.message)))
                if reported != sorted(frame.features):
                    return f"report the features {reported}, where the recording says {frame.features}"
        except ValueError as error:
            return f"refuse a frame that the schemas accept: {error}"
        return None

    def _first_stage_decodes(self, frame: RecordedFrame, value: Json) -> bool:
        """True if the models accept a frame that they must refuse. They leave `x-refine` to the caller."""
        first_stage = replace(STRICT, refine=False)
        if self.codec is None or not find_refusal(self.releases.reader, frame.sender, value, first_stage, ""):
            return False
        try:
            _decode(self.codec, frame)
        except ValueError:
            return False
        return True

    def _binary(self, frame: RecordedFrame, data: bytes) -> Iterator[Finding]:
        if self.codec is None:
            return
        try:
            decoded = self.codec.decode_binary_frame(data)
            again = self.codec.decode_binary_frame(self.codec.encode_binary_frame(decoded))
        except ValueError as error:
            if not frame.invalid:
                yield catalogue.FRAME_INVALID.finding(
                    f"A binary frame from the {frame.sender} is refused: {error}."
                )
            return
        if frame.invalid:
            yield _wrongly_accepted(frame)
        elif again != decoded:
            yield catalogue.ROUND_TRIP.finding(
                "The models decode this binary frame, but encode it back to another."
            )


def _decode(codec: Codec, frame: RecordedFrame) -> Any:
    return (codec.decode_app_frame if frame.sender == "app" else codec.decode_daemon_frame)(frame.data)


def _wrongly_accepted(frame: RecordedFrame) -> Finding:
    return catalogue.INVALID_FRAME_ACCEPTED.finding(
        f"A frame that is marked invalid ({frame.invalid}) is accepted."
    )
