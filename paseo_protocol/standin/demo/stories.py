"""The first turn of each of the demo's agents."""

from __future__ import annotations

import asyncio
from itertools import count

from paseo_protocol import messages as m
from paseo_protocol.standin.agents import Script
from paseo_protocol.standin.demo import projects
from paseo_protocol.standin.demo.acting import (
    edit,
    may_run,
    read,
    run,
    show_tasks,
    stream,
    think,
    tool_call,
)
from paseo_protocol.standin.providers import new_call_id
from paseo_protocol.standin.turn import Turn

_ROUNDING_FIXED = """\
The cart rounded **each line**, and the invoice rounds **once**, so they drifted apart.
`total` now adds up the net prices first:

```python
net = sum((line.price * line.quantity for line in lines), Decimal(0))
return (net * (1 + VAT)).quantize(CENT, ROUND_HALF_UP)
```

| Three books at 4.95 | Cart | Invoice |
| --- | ---: | ---: |
| Before | 15.90 | 15.89 |
| After | 15.89 | 15.89 |

I added a test for this case, and all 48 tests pass. Orders that were already placed keep their totals.
"""

_MODEL_EXPLAINED = f"""\
## A sum of waves

The tide at a station is its mean level plus one cosine for each *constituent*:

```rust
{projects.MODEL}```

The three largest do most of the work:

1. **M2**, the moon's pull, with a period of 12.42 hours.
2. **S2**, the sun's pull, with a period of 12 hours. It drifts in and out of step with M2,
   which makes spring and neap tides.
3. **K1**, with a period of 23.93 hours, which makes one of the day's two tides higher than the other.

> The model knows nothing of weather. A storm can add a metre to what it predicts.
"""


async def fix_rounding(turn: Turn) -> None:
    """Fixes a bug, with nearly every kind of row, and finishes at once."""
    think(turn, "An error of one cent that grows with the number of lines suggests rounding inside the sum.")
    read(turn, "bookshop/cart.py")
    _delegate_search(turn)
    edit(turn, "bookshop/cart.py", projects.FIXED_CART)
    turn.write_file("tests/test_cart.py", projects.CART_TEST)
    await run(turn, "pytest -q", f"{'.' * 48}\n48 passed in 1.92s\n")
    show_tasks(turn, ["Find where the cent goes", "Round once, as the invoice does", "Add a test"], done=3)
    turn.say(_ROUNDING_FIXED)


def _delegate_search(turn: Turn) -> None:
    task, call_id = "Find every place that rounds a price", new_call_id()
    matches = (
        "bookshop/cart.py:13: round(price, 2)\nbookshop/invoice.py:41: gross.quantize(CENT, ROUND_HALF_UP)\n"
    )
    finding = "Two places round: the cart for each line, and the invoice once for the whole order."
    subagent = turn.agent.add_subagent(task, call_id)
    subagent.emit(m.UserMessageItem(text=f"{task}, and say how each does it."))
    subagent.emit(tool_call("Grep", m.SearchDetail(query="round|quantize", content=matches, num_matches=2)))
    subagent.emit(m.AssistantMessageItem(text=finding))
    subagent.finish()
    turn.emit(
        tool_call("Task", m.SubAgentDetail(sub_agent_type="Explore", description=task, log=finding), call_id)
    )


async def add_search(turn: Turn) -> None:
    """Adds a feature, and then keeps working until it is stopped."""
    tasks = ["Read the catalogue", "Match words, ignoring case and accents", "Check it against real queries"]
    read(turn, "web/catalogue.ts")
    turn.say(
        "The catalogue has under 5,000 books and is already in the browser, so a plain filter is enough."
    )
    turn.write_file("web/search.ts", projects.SEARCH)
    show_tasks(turn, tasks, done=2)
    for batch in count(1):
        await stream(turn, f"Replaying batch {batch} of last month's queries, to see which find nothing.")
        await run(
            turn, f"npm run replay -- --batch {batch}", f"500 queries, {470 + batch * 7 % 25} matched\n", 12
        )
        while not turn.steering.empty():
            await stream(turn, f"Noted: “{turn.steering.get_nowait()}”\n\n")
            await asyncio.sleep(1)


async def migrate(turn: Turn) -> None:
    """Writes a migration, and waits for the permission to run it."""
    read(turn, "bookshop/orders.py")
    await run(turn, "psql -f explain.sql", "Seq Scan on orders  (rows=1840211)\nExecution Time: 2140.7 ms\n")
    turn.say("The query reads all 1.8 million orders. An index on the customer and the date covers it.")
    turn.write_file("migrations/0014_orders_by_customer.sql", projects.MIGRATION)
    command = "psql -f migrations/0014_orders_by_customer.sql"
    if await may_run(turn, command, "Creates the index in the development database."):
        await run(turn, command, "CREATE INDEX\n", 2)
        await stream(turn, "The index is in place, and the query now takes **3 ms** instead of 2,140.")
    else:
        await stream(turn, "I left the database alone. The migration is in `migrations/`, ready to run.")


async def choose_cache(turn: Turn) -> None:
    """Asks two questions, and waits for the answers."""
    read(turn, "src/model.rs")
    turn.say(
        "A forecast depends only on the station and the day, so it is safe to keep. Two choices are yours."
    )
    answers = await turn.ask_questions(
        {
            "Where should forecasts be kept?": ["In memory", "In Redis", "On disk"],
            "For how long?": ["An hour", "A day", "Until the station changes"],
        }
    )
    chosen = "".join(f"- {question} **{answer}**\n" for question, answer in (answers or {}).items())
    await stream(
        turn, f"I will go with this:\n\n{chosen}" if chosen else "I will leave it until you have decided."
    )


async def explain_model(turn: Turn) -> None:
    """Answers in Markdown, and finishes at once."""
    read(turn, "src/model.rs")
    turn.say(_MODEL_EXPLAINED)


PROMPTS: dict[Script, str] = {
    fix_rounding: "The cart's total is sometimes a cent more than the invoice. Find out why, and fix it.",
    add_search: "Add a search box to the catalogue. “garcia marquez” should find García Márquez.",
    migrate: "The order history takes two seconds to load. Can you speed it up?",
    choose_cache: "We compute the same forecast thousands of times a day. Add a cache.",
    explain_model: "I am new here. How does the service predict a tide?",
}
