"""Defines `paseo-compat supports`, which shows the releases that accept each frame."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from paseo_protocol.cli.compat.diff import AppOption, DaemonOption
from paseo_protocol.cli.compat.explain import PlainFormat
from paseo_protocol.cli.compat.options import SchemasOption, SenderOption
from paseo_protocol.cli.compat.printing import FINDINGS
from paseo_protocol.cli.compat.validate import read_frames
from paseo_protocol.report.wording import counted, plural, printable
from paseo_protocol.versions import Version

if TYPE_CHECKING:
    from paseo_protocol.project.supports import Answer, Survey

_LINES_SHOWN = 3


def supports(
    frames: Annotated[
        str,
        typer.Argument(help="A frame as JSON, a file of frames, a recording, or - for standard input."),
    ] = "-",
    sender: SenderOption = None,
    schemas: SchemasOption = None,
    app: AppOption = None,
    daemon: DaemonOption = None,
    format: Annotated[PlainFormat, typer.Option(case_sensitive=False)] = PlainFormat.TEXT,
) -> None:
    """Show which releases accept each frame, what they ignore in it, and the feature to test for.

    Exits with 1 if there is a frame that no release accepts.
    """
    from paseo_protocol.project.frame_schemas import open_frame_schemas
    from paseo_protocol.project.supports import survey_frames

    releases = open_frame_schemas(schemas, app or (), daemon or ())
    file, text = read_frames(frames)
    survey = survey_frames(text, file or "the input", releases, sender.value if sender else None)
    if format is PlainFormat.JSON:
        print(json.dumps(_as_json(survey), indent=2))
    else:
        print("\n".join(map(printable, _as_lines(survey))))
    raise typer.Exit(FINDINGS if survey.failed else 0)


def _as_json(survey: Survey) -> dict[str, Any]:
    def ranges(versions: Collection[Version]) -> list[dict[str, Any]]:
        return [
            {"first": str(run[0]), "last": str(run[-1]), "partial": partial, "releases": list(map(str, run))}
            for run, partial in survey.ranges(versions)
        ]

    answers = [
        {
            "sender": sender,
            "message": message,
            "lines": lines,
            "accepted": ranges(support.accepted),
            "refused": [
                {"path": r.path, "reason": r.reason, "by": ranges(r.releases)} for r in support.refused
            ],
            "ignored": [{"path": r.path, "by": ranges(r.releases)} for r in support.ignored],
            "needs": [{**need._asdict(), "since": need.since and str(need.since)} for need in support.needs],
        }
        for (sender, message, support), lines in survey.lines.items()
    ]
    return {
        "frames": survey.frames,
        "skipped": survey.skipped,
        "accepted": ranges(survey.accepting_all),
        "nothing_ignored": ranges(survey.reading_all),
        "answers": answers,
    }


def _as_lines(survey: Survey) -> Iterator[str]:
    for answer, lines in survey.lines.items():
        yield from _answer_lines(survey, answer, lines)
        yield ""
    noun = "checked frame" if survey.skipped else "frame"
    subject = f"The {noun} is" if survey.frames == 1 else f"All {counted(survey.frames, noun)} are"
    if survey.accepting_all:
        yield f"{subject} accepted by {_ranges(survey, survey.accepting_all)}."
    else:
        yield f"No release accepts {'the frame' if survey.frames == 1 else 'all of the frames'}."
    if survey.reading_all and survey.reading_all != survey.accepting_all:
        yield f"Nothing is ignored by {_ranges(survey, survey.reading_all)}."
    elif survey.accepting_all and not survey.reading_all:
        yield "Each of those releases ignores something."
    if survey.skipped:
        yield f"Not checked: {'; '.join(survey.skipped)}."
    if len(survey.table) == 1:
        yield "The schemas list no releases, so `next` stands for the schemas as they are."
    if any(row.partial for row in survey.table):
        yield "A partial release is known only in part, so it may differ from what is said here."


def _answer_lines(survey: Survey, answer: Answer, lines: list[int]) -> Iterator[str]:
    sender, message, support = answer
    place = f"{plural(len(lines), 'line')} {', '.join(map(str, lines[:_LINES_SHOWN]))}"
    more = f" and {len(lines) - _LINES_SHOWN:,} more" if len(lines) > _LINES_SHOWN else ""
    yield f"{message or 'A frame'}{f' from the {sender}' if sender else ''} ({place}{more})"
    yield f"  accepted: {_ranges(survey, support.accepted) or 'by no release'}"
    for path, reason, releases in support.refused:
        yield f"  refused:  {_ranges(survey, releases)}: {path or 'it'} {reason}"
    for path, _, releases in support.ignored:
        yield f"  ignored:  {_ranges(survey, releases)}: {path or 'all of it'}"
    for kind, name, since, paths in support.needs:
        places = ", ".join(path or "the frame" for path in paths)
        yield f"  test for: the {kind} {name}{f' (since {since})' if since else ''}, because of {places}"


def _ranges(survey: Survey, versions: Collection[Version]) -> str:
    return ", ".join(
        f"{run[0]}{f' to {run[-1]}' if len(run) > 1 else ''}{' (partial)' if partial else ''}"
        for run, partial in survey.ranges(versions)
    )
