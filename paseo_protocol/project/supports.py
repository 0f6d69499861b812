"""Does the work of `paseo-compat supports`: reads frames or a recording, and groups the answers."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from paseo_protocol.compat.frames import parse_frame
from paseo_protocol.compat.support import Support, SupportFinder
from paseo_protocol.files import InputError
from paseo_protocol.report.wording import counted
from paseo_protocol.schema.annotations import Sender, value_key
from paseo_protocol.schema.history.releases import Releases
from paseo_protocol.schema.loading.bundle import Release
from paseo_protocol.schema.model.protocol import Protocol
from paseo_protocol.schema.model.shapes import Object
from paseo_protocol.schema.values import Json
from paseo_protocol.traffic.frame_lists import require_within_limits, split_frames
from paseo_protocol.traffic.recording import Recording, parse_recording
from paseo_protocol.traffic.validation import has_array_frames, is_recording_header, likely_senders
from paseo_protocol.versions import NEXT, Version

_FIRST_LINE = re.compile(r"\s*([^\r\n]*)")


class Answer(NamedTuple):
    """A kind of frame, and what the releases make of it."""

    sender: Sender | None
    """None if it is not known, or if both sides have the same schema."""
    message: str | None
    support: Support


class Range(NamedTuple):
    """Releases that are neighbours in the table, and are either all partial or all fully known."""

    releases: tuple[Version, ...]
    partial: bool


@dataclass
class Survey:
    """The answers for all the frames of one input."""

    table: list[Release]
    lines: defaultdict[Answer, list[int]] = field(default_factory=lambda: defaultdict(list))
    """The lines of the frames that got each answer."""
    frames: int = 0
    skipped: list[str] = field(default_factory=list)
    """What the input holds that was not checked."""

    @property
    def failed(self) -> bool:
        """True if there is a frame that no release accepts."""
        return not all(answer.support.accepted for answer in self.lines)

    @property
    def accepting_all(self) -> set[Version]:
        """The releases that accept every frame."""
        return set.intersection(*(set(answer.support.accepted) for answer in self.lines))

    @property
    def reading_all(self) -> set[Version]:
        """The releases that accept every frame, and ignore nothing in them."""
        remarks = (remark for answer in self.lines for remark in answer.support.ignored)
        return self.accepting_all.difference(*(remark.releases for remark in remarks))

    def ranges(self, versions: Collection[Version]) -> list[Range]:
        """Joins releases into ranges. `next` is never part of a longer one, since it is not released."""
        runs = groupby(self.table, lambda row: (row.version in versions, row.partial, row.version == NEXT))
        return [
            Range(tuple(row.version for row in rows), partial)
            for (wanted, partial, _), rows in runs
            if wanted
        ]


class _Frame(NamedTuple):
    line: int
    sender: Sender | None
    data: str | bytes


def survey_frames(text: str, file: str, releases: Releases, sender: Sender | None) -> Survey:
    """Reads each frame in `text` as every release would. `sender` picks one side of a recording."""
    reader = releases.reader
    if sender and sender not in reader.roots:
        raise InputError(f"--sender {sender}: the schemas have no root for what the {sender} sends")
    survey = Survey([*releases.bundle.releases, Release(NEXT, None, partial=False)])
    if _is_recording(text, reader):
        frames, survey.skipped = _recorded_frames(parse_recording(text, file), sender)
    else:
        listed = split_frames(text, array_is_frame=has_array_frames(reader))
        frames = [_Frame(line, sender, written) for line, written in listed]
    if not frames:
        raise InputError(f"{file}: holds no frame that can be checked")
    finder = SupportFinder(releases)
    for frame in frames:
        as_text = frame.data if isinstance(frame.data, str) else frame.data.decode(errors="replace")
        require_within_limits(as_text, f"{file}:{frame.line}")
        for answer in _answers(finder, reader, frame):
            survey.lines[answer].append(frame.line)
    survey.frames = len(frames)
    return survey


def _is_recording(text: str, reader: Protocol) -> bool:
    first_line = _FIRST_LINE.match(text)
    try:
        header = json.loads(first_line[1] if first_line else "")
    except (ValueError, RecursionError):
        return False
    return is_recording_header(reader, header)


def _recorded_frames(recording: Recording, sender: Sender | None) -> tuple[list[_Frame], list[str]]:
    """Returns the frames to check, and a phrase for each kind of thing that is skipped."""
    wanted = [frame for frame in recording.frames if sender in (None, frame.sender)]
    # A binary message may hold the text of a JSON frame.
    texts = [frame for frame in wanted if isinstance(frame.data, str) or frame.data.startswith(b"{")]
    frames = [_Frame(frame.line, frame.sender, frame.data) for frame in texts if not frame.invalid]
    skipped = {
        counted(len(wanted) - len(texts), "binary frame"): len(wanted) > len(texts),
        f"{counted(len(texts) - len(frames), 'frame')} marked invalid": len(texts) > len(frames),
        f"line {recording.cut_at}, which is cut short": recording.cut_at is not None,
    }
    return frames, [phrase for phrase, applies in skipped.items() if applies]


def _answers(finder: SupportFinder, reader: Protocol, frame: _Frame) -> Iterator[Answer]:
    """Yields one answer, or one for each side if the sender is not known and either may send the frame."""
    try:
        value = parse_frame(frame.data)
    except ValueError as error:
        yield Answer(frame.sender, None, finder.refusal(str(error)))
        return
    senders = [frame.sender] if frame.sender else likely_senders(reader, value)
    found = {sender: finder.find(sender, value) for sender in senders}
    found = {sender: support for sender, support in found.items() if support.accepted} or found
    if not any(support.accepted for support in found.values()) and (
        reason := _missing_envelope(reader, senders, value)
    ):
        yield Answer(frame.sender, None, finder.refusal(reason))
        return
    is_same_for_both = len(found) > 1 and len(set(found.values())) == 1
    for sender in list(found)[:1] if is_same_for_both else found:
        yield Answer(None if is_same_for_both else sender, _name_of(reader, sender, value), found[sender])


def _missing_envelope(reader: Protocol, senders: Collection[Sender], value: Json) -> str | None:
    """Returns how to make a frame of a value that is only a message, or None if it is something else."""
    if not isinstance(value, dict) or any(reader.message_of(sender, value) for sender in senders):
        return None
    for message in reader.messages:
        if message.envelope and message.sender in senders and value.get(message.tag) == message.type:
            frame = json.dumps(message.framed(None)).removesuffix("null}")
            return f"is a message without its envelope; send it as {frame}...}}"
    return None


def _name_of(reader: Protocol, sender: Sender, frame: Json) -> str | None:
    """Returns the type of the frame's message, or the name of its payload, such as `status:server_info`."""
    message = reader.message_of(sender, frame)
    if message is None or not message.second_stages:
        return message.type if message else None
    body, shape = frame[message.envelope.key] if message.envelope else frame, message.schema.shape
    fields = shape.fields.items() if isinstance(shape, Object) else ()
    for schema, payload in [(message.schema, body), *((held.schema, body.get(key)) for key, held in fields)]:
        union = schema.refinements
        if union and isinstance(payload, dict) and union.tag in payload:
            name = f"{message.type}:{value_key(payload[union.tag])}"
            return name if name in message.second_stages else message.type
    return message.type
