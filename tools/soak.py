"""Stream rows through forced disconnects: tools/run python tools/soak.py [RELEASE...]"""

from __future__ import annotations

import asyncio
import random
import sys
import time
from pathlib import Path

from paseo_protocol import messages as m
from paseo_protocol.client import Backoff, Client, Timeline
from paseo_protocol.standin import StandIn
from paseo_protocol.timeline import Appended, Inserted

AGENTS, ROWS, DISCONNECTS = 20, 100_000, 200
RELEASES = ("0.1.102", "0.5.0-beta.4", "0.17.4")


def open_files() -> int:
    return len(list(Path("/dev/fd").iterdir()))


async def printed(timeline: Timeline) -> str:
    """Returns the text that a program would show if it printed each edit as it came."""
    texts = []
    async for edit in timeline:
        assert isinstance(edit, Inserted | Appended), edit
        texts.append(edit.row.item.text if isinstance(edit, Inserted) else edit.text)
    return "".join(texts)


async def soak(release: str, rows: int = ROWS, disconnects: int = DISCONNECTS) -> list[str]:
    """Streams rows from a stand-in of this release, and returns a description of each fault found."""
    chance, sockets_before = random.Random(0), open_files()
    async with StandIn(release) as daemon, Client(daemon.address, reconnect=Backoff(first=0.002)) as client:
        agents = [daemon.add_agent() for _ in range(AGENTS)]
        timelines = [await client.timeline(agent.id).__aenter__() for agent in agents]
        readers = [asyncio.create_task(printed(timeline)) for timeline in timelines]
        for n in range(rows):
            chance.choice(agents).emit(m.AssistantMessageItem(text=f"{n} ", message_id=f"m{n // 50}"))
            if n % (rows // disconnects) == rows // disconnects // 2:
                await client.request(m.Ping(request_id=""), resend=True)  # So that there is a socket to cut.
                await asyncio.sleep(chance.random() / 50)  # Some cuts fall inside a catch-up.
                daemon.disconnect()
            elif n % 10 == 0:
                await asyncio.sleep(0)
        for timeline in timelines:
            await timeline.refresh()
            timeline.close()
        faults = [
            f"the text of agent {index} differs"
            for index, (agent, text) in enumerate(zip(agents, await asyncio.gather(*readers), strict=True))
            if text != "".join(row.item.text for row in agent.store.rows)
        ]
        connections = sum(isinstance(message, m.Hello) for message in daemon.received)
    await asyncio.sleep(0.05)
    if connections <= disconnects:
        faults.append(f"only {connections} connections were made")
    faults += [f"a task is left: {task}" for task in asyncio.all_tasks() - {asyncio.current_task()}]
    if open_files() > sockets_before:
        faults.append("a socket is left")
    return faults


def main(releases: list[str]) -> int:
    failed = False
    for release in releases or RELEASES:
        start = time.monotonic()
        faults = asyncio.run(soak(release))
        failed |= bool(faults)
        outcome = "; ".join(faults) or "nothing lost, doubled or leaked"
        print(f"{release}: {ROWS:,} rows, {DISCONNECTS} cuts, {time.monotonic() - start:.0f} s: {outcome}")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
