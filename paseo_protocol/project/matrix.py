"""Runs the conformance scenarios against daemons, for `paseo-compat matrix`."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from tempfile import TemporaryFile
from typing import NamedTuple, cast, get_args

from paseo_protocol.client import Address, PaseoError
from paseo_protocol.files import InputError, did_you_mean
from paseo_protocol.testing.matrix import NEWER, SUPPORTED, Result, against, against_stand_in
from paseo_protocol.testing.scenarios import SCENARIOS
from paseo_protocol.testing.scenarios.scenario import ScenarioError
from paseo_protocol.testing.scenarios.target import (
    MOCK_PROMPTS,
    MODEL_PROMPTS,
    TIME_LIMIT,
    AgentSetup,
    PromptKind,
    RestartKind,
    Target,
)

_MOST_PROCESSES = 4
_BATCH_SIZE = 6
"""The releases that share an event loop, so that one can work while another waits for a timer."""


class Matrix(NamedTuple):
    """One result for each daemon and set of capabilities."""

    results: list[Result]

    @property
    def failed(self) -> bool:
        """True if any scenario failed."""
        return any(any(result.faults.values()) for result in self.results)

    @property
    def tested_nothing(self) -> bool:
        """True if every scenario was skipped."""
        return all(each.status == "skipped" for result in self.results for each in result.outcomes.values())


class Host(NamedTuple):
    """A real daemon, and what the command line allows the scenarios to do with it."""

    address: str
    password: str | None
    provider: str | None
    cwd: str | None
    model: str | None
    mode: str | None
    prompts: Sequence[str]
    """Each is `KIND=TEXT`."""
    restart_commands: Mapping[RestartKind, str | None]
    time_limit: float | None


def run_on_stand_ins(releases: Sequence[str], scenarios: Sequence[str]) -> Matrix:
    """Tests a stand-in for each of `releases`. By default, it takes all releases and all scenarios."""
    releases, run = releases or [*SUPPORTED, NEWER], partial(_run_batch, names=_chosen(scenarios))
    batches = [releases[start : start + _BATCH_SIZE] for start in range(0, len(releases), _BATCH_SIZE)]
    if len(batches) == 1:
        return Matrix(run(releases))
    with ProcessPoolExecutor(min(len(batches), os.cpu_count() or 1, _MOST_PROCESSES)) as pool:
        return Matrix([result for results in pool.map(run, batches) for result in results])


def run_on_host(host: Host, scenarios: Sequence[str]) -> Matrix:
    """Tests a real daemon. By default, it runs all scenarios that `host` allows."""
    if host.time_limit is not None and not host.time_limit > 0:
        raise InputError("--time-limit must be a number of seconds above 0")
    try:
        address = Address.parse(host.address)
        restarts = {
            kind: partial(_restart, command, address.password or host.password)
            for kind, command in host.restart_commands.items()
            if command
        }
        target = Target(address, host.password, _agent_setup(host), restarts, host.time_limit or TIME_LIMIT)
        return Matrix(asyncio.run(against(target, _chosen(scenarios))))
    except (PaseoError, ValueError) as error:
        raise InputError(str(error)) from None


def _run_batch(releases: Sequence[str], names: Sequence[str]) -> list[Result]:
    async def run_together() -> list[list[Result]]:
        return await asyncio.gather(*(against_stand_in(release, names) for release in releases))

    try:
        return [result for results in asyncio.run(run_together()) for result in results]
    except (PaseoError, ValueError) as error:
        raise InputError(str(error)) from None


def _chosen(names: Sequence[str]) -> list[str]:
    for name in names:
        _require_known("--scenario", name, SCENARIOS)
    return [name for name in SCENARIOS if name in names or not names]


def _agent_setup(host: Host) -> AgentSetup | None:
    if not (host.provider and host.cwd):
        others = [host.model, host.mode, host.prompts, *host.restart_commands.values()]
        if host.provider or host.cwd or any(others):
            raise InputError("the scenarios that create agents need both --provider and --cwd")
        return None
    prompts = dict(MOCK_PROMPTS if host.provider == "mock" else MODEL_PROMPTS)
    for option in host.prompts:
        kind, equals, text = option.partition("=")
        if not equals:
            raise InputError(f"--prompt: {option!r} is not KIND=TEXT")
        _require_known("--prompt", kind, get_args(PromptKind))
        prompts[cast(PromptKind, kind)] = text.strip()
    return AgentSetup(host.provider, host.cwd, prompts, host.model, host.mode)


def _require_known(option: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        advice = did_you_mean(name, known) or f"; choose from {', '.join(known)}"
        raise InputError(f"{option}: {name!r} is unknown{advice}")


async def _restart(command: str, password: str | None) -> None:
    """Runs a shell command that restarts the daemon, and raises `ScenarioError` if it fails."""
    # The daemon that the command starts inherits its output, and would hold a pipe open for ever.
    with TemporaryFile() as output:
        process = await asyncio.create_subprocess_shell(
            command, stdin=asyncio.subprocess.DEVNULL, stdout=output, stderr=output
        )
        try:
            status = await process.wait()
        except asyncio.CancelledError:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
            raise
        if status:
            output.seek(0)
            last_line = output.read().decode(errors="replace").strip().rpartition("\n")[2]
            if password:
                last_line = last_line.replace(password, "[password]")
            raise ScenarioError(
                f"the restart command exited with {status}" + (last_line and f": {last_line}")
            )
