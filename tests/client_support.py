"""What the tests of the client share."""

import asyncio
import json
from contextlib import asynccontextmanager

from paseo_protocol import messages as m
from paseo_protocol.client import Backoff, Client
from paseo_protocol.standin import StandIn

BROADCASTING, SELECTIVE, EXPLICIT, OWNED = "0.1.102", "0.5.0-beta.4", "0.8.0", "0.11.1"
ERAS = [BROADCASTING, SELECTIVE, EXPLICIT, OWNED]
QUICKLY = Backoff(first=0.002, longest=0.02)


@asynccontextmanager
async def connected(release=OWNED, **options):
    async with StandIn(release) as daemon, Client(daemon.address, reconnect=QUICKLY, **options) as client:
        yield daemon, client


async def round_trip(client):
    """After it, the client has all that the daemon sent before, and the daemon all that the client did."""
    await client.request(m.Ping(request_id=""), resend=True)


async def until(condition):
    while not condition():
        await asyncio.sleep(0.002)


def sent(daemon, kind):
    return [message for message in daemon.received if isinstance(message, kind)]


def raw(type, **payload):
    return json.dumps({"type": "session", "message": {"type": type, "payload": payload}})


def text(words, message_id=None):
    return m.AssistantMessageItem(text=words, message_id=message_id)


async def drained(stream):
    stream.close()
    return [item async for item in stream]
