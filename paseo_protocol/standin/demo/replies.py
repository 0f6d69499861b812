"""How the demo's agents answer what the user writes."""

from __future__ import annotations

import asyncio

from paseo_protocol.standin.demo.acting import may_run, run, stream, think
from paseo_protocol.standin.turn import Turn

_HELP = """\
This is the demo, so no model reads your prompt. These words make me act:

- **test** runs a command, once you allow it.
- **plan** proposes a plan.
- **question** asks you one.
- **write** saves your prompt in `NOTES.md`, which then shows among the changes.
- **slow** takes a minute, so that you can stop me, steer me or queue a prompt.
- **fail** ends the turn with an error.

To work with real agents, start a Paseo daemon and run:

```sh
paseoctl app
```
"""


async def reply(turn: Turn) -> None:
    """Acts on a word in the prompt, or else says which words there are."""
    words = turn.prompt.lower()
    think(turn, "Let me see what this asks for.")
    await asyncio.sleep(0.4)
    act = next((act for word, act in _ACTS.items() if word in words), _help)
    await stream(turn, await act(turn))
    while not turn.steering.empty():
        await stream(turn, f"\n\nYou added: “{turn.steering.get_nowait()}”")


async def _help(_: Turn) -> str:
    return _HELP


async def _test(turn: Turn) -> str:
    if not await may_run(turn, "make test", "Runs the project's tests."):
        return "I did not run the tests."
    await run(turn, "make test", "48 passed in 1.92s\n", 2)
    return "All **48** tests pass."


async def _plan(turn: Turn) -> str:
    plan = "1. Write a test that fails.\n2. Make the smallest change that passes it.\n3. Update `README.md`."
    return (
        "Good. A real agent would start now." if await turn.propose_plan(plan) else "I have dropped the plan."
    )


async def _question(turn: Turn) -> str:
    answers = await turn.ask_questions({"Which part comes first?": ["The tests", "The code", "The docs"]})
    return f"You chose: {', '.join(answers.values())}." if answers else "You did not choose."


async def _write(turn: Turn) -> str:
    turn.write_file("NOTES.md", f"{turn.prompt}\n")
    return "I saved that in `NOTES.md`."


async def _slow(turn: Turn) -> str:
    await run(turn, "sleep 60", "", 60)
    return "That was a minute."


async def _fail(_: Turn) -> str:
    raise RuntimeError("The model is overloaded. Try again in a moment.")


_ACTS = {"test": _test, "plan": _plan, "question": _question, "write": _write, "slow": _slow, "fail": _fail}
