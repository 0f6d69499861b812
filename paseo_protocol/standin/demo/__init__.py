"""The stand-in of `paseoctl app --demo`: two projects, and agents in each state that the app can show."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from paseo_protocol import messages as m
from paseo_protocol.standin.agents import Script
from paseo_protocol.standin.daemon import StandIn
from paseo_protocol.standin.demo import projects, stories
from paseo_protocol.standin.demo.replies import reply
from paseo_protocol.standin.turn import Turn
from paseo_protocol.standin.worktrees import make_worktree


@asynccontextmanager
async def demo_daemon() -> AsyncIterator[StandIn]:
    """Serves the demo on a free port of loopback for the duration of the block."""
    async with StandIn(history=False) as daemon:
        daemon.add_folder(projects.SHOP, projects.SHOP_FILES, branches=["release"])
        daemon.add_folder(projects.TIDES, projects.TIDES_FILES)
        worktree = make_worktree(daemon, projects.SHOP, m.WorktreeWorkspaceSource(worktree_slug="search"))
        agents = [
            ("pi", projects.TIDES, "Explain the tide model", stories.explain_model),
            ("opencode", projects.TIDES, "Cache the forecasts", stories.choose_cache),
            ("codex", projects.SHOP, "Index the orders table", stories.migrate),
            ("claude", worktree, "Add search to the catalogue", stories.add_search),
            ("claude", projects.SHOP, "Fix rounding in the cart", stories.fix_rounding),
        ]
        first_turns: dict[str, Script] = {}

        async def script(turn: Turn) -> None:
            await first_turns.pop(turn.agent.id, reply)(turn)

        daemon.script = script
        modes = daemon.providers[0].modes
        for provider, folder, title, story in agents:
            agent = daemon.add_agent(
                provider, folder, title, model="stand-in", available_modes=modes, current_mode_id="default"
            )
            first_turns[agent.id] = story
            agent.prompt(stories.PROMPTS[story], message_id=f"{agent.id}-first")
        yield daemon
