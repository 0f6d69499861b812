"""Defines `paseo-compat matrix`, which runs the conformance scenarios against stand-ins or a real daemon."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Iterator
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from paseo_protocol.cli.compat.printing import FINDINGS
from paseo_protocol.files import InputError
from paseo_protocol.report.wording import printable, spans

if TYPE_CHECKING:
    from paseo_protocol.testing.matrix import Result

_WORDS = {"passed": "ok", "failed": "FAILED", "skipped": "skipped"}


class TableFormat(StrEnum):
    """The formats in which `matrix` can print."""

    TEXT = "text"
    JSON = "json"


def _host_option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, rich_help_panel="With --host")


def matrix(
    release: Annotated[
        list[str] | None,
        typer.Option(
            metavar="VERSION",
            help="Only this release, or `newer`. Repeatable. By default, `newer` and all supported.",
        ),
    ] = None,
    host: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS", help="Test this daemon instead. Without --provider, it is only read."
        ),
    ] = None,
    format: Annotated[
        TableFormat, typer.Option(case_sensitive=False, help="How to print the table.")
    ] = TableFormat.TEXT,
    scenario: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this scenario. Repeatable.")
    ] = None,
    provider: Annotated[
        str | None, _host_option("NAME", "Also run the scenarios that create agents, with this provider.")
    ] = None,
    cwd: Annotated[
        str | None, _host_option("DIR", "An empty folder on the daemon's machine for them.")
    ] = None,
    model: Annotated[str | None, _host_option("ID", "Their model.")] = None,
    mode: Annotated[
        str | None, _host_option("ID", "Their mode, such as one that asks for permissions.")
    ] = None,
    prompt: Annotated[
        list[str] | None,
        _host_option(
            "KIND=TEXT", "The prompt for answer, long, failure, permission or question. Repeatable."
        ),
    ] = None,
    restart_clean: Annotated[
        str | None, _host_option("COMMAND", "A shell command that stops the daemon and starts it again.")
    ] = None,
    restart_killed: Annotated[
        str | None, _host_option("COMMAND", "A shell command that kills the daemon and starts it again.")
    ] = None,
    time_limit: Annotated[
        float | None, _host_option("SECONDS", "How long each scenario may take. By default, 60.")
    ] = None,
) -> None:
    """Run the conformance scenarios against each release, with modern and with empty capabilities."""
    from paseo_protocol.project.matrix import Host, run_on_host, run_on_stand_ins

    if host and release:
        raise InputError("name a daemon with --host, or stand-ins with --release, not both")
    if host:
        password = os.environ.get("PASEO_PASSWORD")
        commands: Any = {"clean": restart_clean, "killed": restart_killed}
        daemon = Host(host, password, provider, cwd, model, mode, prompt or (), commands, time_limit)
        run = run_on_host(daemon, scenario or ())
    elif any([provider, cwd, model, mode, prompt, restart_clean, restart_killed, time_limit]):
        raise InputError("the options for agents, restarts and the time limit need --host")
    else:
        run = run_on_stand_ins(release or (), scenario or ())
    if format is TableFormat.JSON:
        print(json.dumps({"results": [_as_json(result) for result in run.results]}, indent=2))
    else:
        print("\n".join([*_table(run.results), "", *_reasons(run.results), _tally(run.results)]))
    if run.tested_nothing:
        raise InputError("every scenario was skipped, so nothing was tested")
    raise typer.Exit(FINDINGS if run.failed else 0)


def _as_json(result: Result) -> dict[str, object]:
    return {
        "release": result.release,
        "capabilities": result.capabilities,
        "faults": result.faults,
        "scenarios": {name: outcome._asdict() for name, outcome in result.outcomes.items()},
    }


def _table(results: list[Result]) -> list[str]:
    """Lays out a row for each scenario and a column for each set of capabilities."""
    columns = list(dict.fromkeys(result.capabilities for result in results))
    rows = [["scenario", *columns]] + [
        [name, *(_cell([r for r in results if r.capabilities == column], name) for column in columns)]
        for name in results[0].outcomes
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return [printable(f"Tested {_releases(results)}"), "", *lines]


def _cell(results: list[Result], name: str) -> str:
    """Says what became of a scenario. With several releases, it counts them."""
    counts = Counter[str](result.outcomes[name].status for result in results)
    return ", ".join(
        f"{counts[status]} {word}" if len(results) > 1 else word
        for status, word in _WORDS.items()
        if status in counts
    )


def _reasons(results: list[Result]) -> Iterator[str]:
    """Yields a line for each reason why scenarios were skipped, and one for each failure."""
    skipped: dict[str | None, dict[str, None]] = {}
    for result in results:
        for name, outcome in result.outcomes.items():
            if outcome.status == "skipped":
                skipped.setdefault(outcome.reason, {})[name] = None
    for reason, names in skipped.items():
        yield f"Skipped {', '.join(names)}: {reason}"
    for result in results:
        for name, fault in result.faults.items():
            if fault:
                yield printable(f"{result.release}, {result.capabilities}, {name}: {fault}")


def _releases(results: list[Result]) -> str:
    from paseo_protocol.testing.matrix import SUPPORTED

    return spans(list(dict.fromkeys(result.release for result in results)), SUPPORTED)


def _tally(results: list[Result]) -> str:
    counts = Counter(outcome.status for result in results for outcome in result.outcomes.values())
    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    return f"{counts['passed']} passed, {counts['failed']} failed{skipped}"
