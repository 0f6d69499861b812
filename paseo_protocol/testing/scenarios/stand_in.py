"""Prepares a stand-in to be the target of the scenarios."""

from __future__ import annotations

from functools import partial

from paseo_protocol.client import Address
from paseo_protocol.standin import StandIn, Turn, default_script
from paseo_protocol.testing.scenarios.target import MOCK_PROMPTS, AgentSetup, Target


def target_for(daemon: StandIn) -> Target:
    """Gives a stand-in that is serving the scenarios' script, and returns it as a target."""

    async def restart(killed: bool) -> None:
        daemon.restart(killed=killed)

    daemon.script = _script
    daemon.add_folder("/work")
    return Target(
        Address.parse(daemon.relay.link if daemon.relay else daemon.address),
        daemon.password,
        AgentSetup("claude", "/work", MOCK_PROMPTS),
        {"clean": partial(restart, False), "killed": partial(restart, True)},
    )


async def _script(turn: Turn) -> None:
    """Answers as the default script does. The long turn then waits to be steered, so no scenario races it."""
    await default_script(turn)
    if turn.prompt == MOCK_PROMPTS["long"]:
        turn.say(f"Then you said: {await turn.steering.get()}")
