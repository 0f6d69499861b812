"""Time the client on a stream: tools/run python tools/bench_client.py

The daemon has a thread of its own and sends prepared frames. Only the reading thread's CPU time counts.
"""

from __future__ import annotations

import asyncio
import gc
import json
import sys
import time
from collections.abc import Iterator

from benchmarking import Row, duration, report
from websockets.asyncio.client import connect

from paseo_protocol import encode_frame
from paseo_protocol import messages as m
from paseo_protocol.client import Client
from paseo_protocol.standin import Agent, StandIn

FRAMES, ROUNDS = 20_000, 5
HELLO = {"type": "hello", "clientId": "bare", "clientType": "cli", "protocolVersion": 1}


def send_stream(daemon: StandIn, agent: Agent) -> None:
    tag = next((held.id for held in daemon.subscriptions("timelines")), None)
    item, texts = m.AssistantMessageItem(text="a few more words, "), []
    for _ in range(FRAMES):
        payload = agent.store.append(item, "2026-01-01T00:00:00.000Z", "turn-1")
        message = m.AgentStream(payload=payload.model_copy(update={"subscription_id": tag}))
        texts.append(encode_frame(m.DaemonEnvelope(message=message)))
    for text in texts:
        daemon.sockets[0].send_raw(text)
    gc.collect()
    gc.freeze()  # The collector stays on, but the daemon's objects are not the reader's to pay for.


async def bare(daemon: StandIn) -> float:
    async with connect(daemon.url, compression=None, proxy=None) as socket:
        await socket.send(json.dumps(HELLO))
        await socket.recv()
        await socket.send('{"type": "ping"}')
        while await socket.recv() != '{"type":"pong"}':
            pass
        agent = daemon.add_agent()
        send_stream(daemon, agent)
        start = time.thread_time()
        for _ in range(FRAMES):
            json.loads(await socket.recv())
        return time.thread_time() - start


async def ours(daemon: StandIn) -> float:
    agent = daemon.add_agent()
    async with Client(daemon.address) as client, client.timeline(agent.id) as timeline:
        send_stream(daemon, agent)
        start = time.thread_time()
        for _ in range(FRAMES):
            await anext(timeline)
        return time.thread_time() - start


def rows() -> Iterator[Row]:
    for release in ("0.5.0-beta.4", "0.17.4"):
        times: dict[object, list[float]] = {ours: [], bare: []}
        for reader in [ours, bare] * ROUNDS:
            with StandIn(release) as daemon:
                times[reader].append(asyncio.run(reader(daemon)) / FRAMES)
        client, baseline = min(times[ours]), min(times[bare])
        detail = f"{duration(client)} against {duration(baseline)} a frame"
        yield Row(f"timeline at {release} / bare socket", client / baseline, 3, detail=detail)


if __name__ == "__main__":
    sys.exit(report(rows()))
