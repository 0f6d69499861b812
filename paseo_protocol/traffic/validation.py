"""Checks frames that are not part of a recording against the schemas, for `paseo-compat validate`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from paseo_protocol.compat.frames import find_refusal, parse_frame
from paseo_protocol.files import InputError
from paseo_protocol.report import catalogue
from paseo_protocol.report.findings import Finding
from paseo_protocol.report.outcome import Report, Step
from paseo_protocol.schema.annotations import Sender
from paseo_protocol.schema.history.releases import Releases
from paseo_protocol.schema.model.protocol import Protocol
from paseo_protocol.schema.model.shapes import Array, Object, leaves
from paseo_protocol.schema.model.validation import READER, STRICT
from paseo_protocol.schema.values import Json
from paseo_protocol.traffic.frame_lists import require_within_limits, split_frames
from paseo_protocol.versions import Version


def validate_frames(
    text: str, file: str | None, releases: Releases, versions: Sequence[Version], sender: Sender | None
) -> Report:
    """Checks each frame in `text` strictly against today's schemas, or else as each of `versions` reads it.

    Without `sender`, a frame is valid if either side may send it. `file` is the name that findings show.
    """
    if sender and sender not in releases.reader.roots:
        raise InputError(f"--sender {sender}: the schemas have no root for what the {sender} sends")
    readers = {f"Release {version}": releases.at(version) for version in versions}
    mode, readers = (READER, readers) if readers else (STRICT, {"Today's schema": releases.reader})
    name = file or "the input"
    frames = split_frames(text, array_is_frame=any(map(has_array_frames, readers.values())))
    if not frames:
        raise InputError(f"{name}: holds no frame")
    findings: list[Finding] = []
    valid = 0
    for line, written in frames:
        require_within_limits(written, f"{name}:{line}")
        try:
            frame = parse_frame(written)
        except ValueError as error:
            findings.append(catalogue.FRAME_INVALID.finding(f"The frame {error}.", file, line))
            continue
        if line == frames[0].line and is_recording_header(releases.reader, frame):
            raise InputError(f"{name}: is a recording; use `paseo-compat replay`")
        found_before = len(findings)
        for reader, protocol in readers.items():
            senders = (
                [sender] if sender and sender in protocol.roots else likely_senders(releases.reader, frame)
            )
            refusals = [find_refusal(protocol, side, frame, mode, reader) for side in senders]
            if all(refusals):
                # The side whose schema matched furthest into the frame is probably the one that was meant.
                furthest = max(filter(None, refusals), key=lambda refusal: len(refusal.path or ""))
                findings.append(replace(furthest, file=file, line=line))
        valid += len(findings) == found_before
    read_by = f" for {', '.join(map(str, dict.fromkeys(versions)))}" if len(readers) > 1 else ""
    step = Step.of("validate", findings, f"{valid} of {len(frames)} valid{read_by}")
    return Report(findings=findings, steps=[step])


def is_recording_header(protocol: Protocol, value: Json) -> bool:
    """Returns whether a file's first value starts a recording. A frame may have a field of that name too."""
    if not isinstance(value, dict) or "recording" not in value:
        return False
    shapes = (leaf for root in protocol.roots.values() for leaf in leaves(root.shape))
    is_field = any(
        isinstance(shape, Object) and "recording" in shape.fields and not READER.fault_in(shape, value)
        for shape in shapes
    )
    return not is_field and not any(protocol.message_of(sender, value) for sender in protocol.roots)


def has_array_frames(protocol: Protocol) -> bool:
    """Returns whether a frame may itself be an array, as a batch is in JSON-RPC."""
    return any(isinstance(leaf, Array) for root in protocol.roots.values() for leaf in leaves(root.shape))


def likely_senders(protocol: Protocol, frame: Json) -> list[Sender]:
    """Returns the sides that have a message of this frame's type, or all sides if none has."""
    return [sender for sender in protocol.roots if protocol.message_of(sender, frame)] or list(protocol.roots)
