"""What the tests of turns share: an agent whose turns end when the test says so."""

import asyncio

import pytest
from client_support import BROADCASTING, OWNED, SELECTIVE, until

from paseo_protocol import messages as m
from paseo_protocol.client import TurnInterrupted

old_and_new = pytest.mark.parametrize("release", [BROADCASTING, SELECTIVE, OWNED])
killed_or_stopped = pytest.mark.parametrize("killed", [True, False], ids=["killed", "stopped"])


class Scene:
    """An agent that says its prompt, and then waits for `go_on` before it says " done"."""

    def __init__(self, daemon, client, provider="claude"):
        self.daemon, self.agents, self.go_on = daemon, client.agents, asyncio.Event()
        daemon.script, self.agent = self.script, daemon.add_agent(provider)

    async def script(self, turn):
        if not turn.prompt_is_stored:
            turn.emit(m.UserMessageItem(text=turn.prompt, message_id=f"provider-{id(turn)}"))
        turn.say(turn.prompt)
        if turn.prompt == "permission":
            await turn.ask_permission("shell")
        elif turn.prompt != "quick":
            await self.go_on.wait()
        if turn.prompt == "fail":
            raise RuntimeError("out of luck")
        turn.say(" done")

    def ask(self, prompt, **options):
        return Asking(self.agents.ask(self.agent.id, prompt, **options))

    async def begun(self, prompt="one", **options):
        asking = self.ask(prompt, **options)
        await until(lambda: asking.said or asking.task.done())
        return asking

    async def finish(self):
        self.go_on.set()
        while self.agent.turn:
            await asyncio.sleep(0)


class Asking:
    """Reads an answer in the background. Awaiting it gives the text and how it ended."""

    def __init__(self, answer):
        self.said, self.error = "", None
        self.task = asyncio.create_task(self.read(answer))

    async def read(self, answer):
        try:
            async for more in answer:
                self.said += more
        except Exception as error:
            self.error = error
            return self.said, error.status if isinstance(error, TurnInterrupted) else type(error)
        return self.said, "completed"

    def __await__(self):
        return self.task.__await__()
