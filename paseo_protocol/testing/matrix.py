"""Runs the scenarios against a daemon: the stand-in at some release, or a real one."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable
from typing import Literal, NamedTuple

from paseo_protocol.client import Client, PaseoError
from paseo_protocol.client.core.capabilities import DEFAULT_CAPABILITIES
from paseo_protocol.messages.tables import RELEASES
from paseo_protocol.settings import shipped_settings
from paseo_protocol.standin import StandIn
from paseo_protocol.testing.scenarios import SCENARIOS
from paseo_protocol.testing.scenarios.scenario import Observations, Scenario, ScenarioError, Skipped
from paseo_protocol.testing.scenarios.stage import Stage
from paseo_protocol.testing.scenarios.stand_in import target_for
from paseo_protocol.testing.scenarios.target import Target
from paseo_protocol.versions import Version
from paseo_protocol.wire import ProtocolError

CAPABILITIES = {"modern": {}, "empty": dict.fromkeys(DEFAULT_CAPABILITIES, False)}
FLOOR = str(shipped_settings().floor)
SUPPORTED = [r.version for r in RELEASES if Version.parse(r.version) >= Version.parse(FLOOR)]
NEWER = "newer"
"""Stands for a release after the latest, which sends what the schemas do not know."""
_FAILURES = (ScenarioError, PaseoError, ProtocolError, TimeoutError)


class Outcome(NamedTuple):
    """What became of one scenario."""

    status: Literal["passed", "failed", "skipped"]
    reason: str | None = None
    """Why it failed, or why it was skipped."""
    observations: Observations | None = None
    """What it observed, or None if it did not get to its end."""


class Result(NamedTuple):
    """The outcomes of the scenarios by name, for one release and one set of capabilities."""

    release: str
    capabilities: str
    outcomes: dict[str, Outcome]

    @property
    def faults(self) -> dict[str, str | None]:
        """For each scenario that was not skipped, what went wrong, or None if it passed.

        `history` is here even if it found nothing to read, since released programs look it up.
        """
        return {
            name: outcome.reason if outcome.status == "failed" else None
            for name, outcome in self.outcomes.items()
            if outcome.status != "skipped" or name == "history"
        }


async def against(target: Target, names: Iterable[str] = SCENARIOS) -> list[Result]:
    """Runs the named scenarios with all capabilities and with none. Raises if it cannot connect at all."""
    async with Client(target.address, password=target.password) as client:
        release = client.daemon.version or "unknown"
    scenarios = [SCENARIOS[name] for name in names]
    return [
        Result(release, label, {each.name: await _outcome(each, target, label) for each in scenarios})
        for label in CAPABILITIES
    ]


async def against_stand_in(release: str, names: Iterable[str] = SCENARIOS) -> list[Result]:
    """Runs the named scenarios against a new stand-in of a release, or of `NEWER`."""
    async with StandIn(
        None if release == NEWER else release, history=False, newer=release == NEWER
    ) as daemon:
        daemon.add_agent()  # The scenarios that only read need something to find.
        return await against(target_for(daemon), names)


async def _outcome(scenario: Scenario, target: Target, capabilities: str) -> Outcome:
    if reason := scenario.lacks(target):
        return Outcome("skipped", reason)
    try:
        async with Stage(target, CAPABILITIES[capabilities]) as stage:
            try:
                outcome = await _play(scenario, stage)
            finally:
                leftovers = await _clean_up(stage)
    except PaseoError as error:
        return Outcome("failed", str(error))
    if leftovers:
        return Outcome("failed", "; ".join(filter(None, [outcome.reason, leftovers])), outcome.observations)
    return outcome


async def _play(scenario: Scenario, stage: Stage) -> Outcome:
    try:
        async with asyncio.timeout(stage.target.time_limit):
            observations = await scenario.play(stage)
    except Skipped as reason:
        return Outcome("skipped", str(reason))
    except StopAsyncIteration:
        return Outcome("failed", f"a stream ended before {stage.awaited or 'the scenario did'}")
    except _FAILURES as error:
        waiting = f", waiting for {stage.awaited}" if stage.awaited else ""
        return Outcome("failed", str(error) or f"it took more than {stage.target.time_limit:g} s{waiting}")
    faults = scenario.faults_in(observations)
    return Outcome("failed" if faults else "passed", "; ".join(faults) or None, observations)


async def _clean_up(stage: Stage) -> str | None:
    """Removes what the scenario created. If that fails, it returns a fault that says what to look for."""
    try:
        async with asyncio.timeout(stage.target.time_limit):
            await stage.clean_up()
    except _FAILURES as error:
        assert stage.belongings is not None
        cause = str(error) or "it took too long"
        return f"the clean-up failed ({cause}), so look for what is titled {stage.belongings.mark}"
    return None
