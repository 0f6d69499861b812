"""Runs the encrypted channel over any transport, so that a socket to a relay acts as one to the daemon."""

from __future__ import annotations

import asyncio
from contextlib import suppress

from paseo_protocol.client.address import Address
from paseo_protocol.client.core.channel import Channel, NewBox
from paseo_protocol.client.core.errors import ConnectFailed, DaemonOffline, WrongKey
from paseo_protocol.client.transport import Closed, Opener, Transport

CLOSE_TIMEOUT = 0.25
"""A relay may never answer a close frame, so it gets only the time that our last frames need to leave."""
NO_PROTECTION = "the pairing link asks for protection against replayed frames, which this client lacks"
_HELLO_INTERVAL = 1


class RelayedTransport:
    """A `Transport` whose frames are encrypted. `receive` may also raise `TamperedFrame`."""

    def __init__(self, socket: Transport, channel: Channel) -> None:
        self._socket = socket
        self.channel = channel

    @property
    def partial_bytes(self) -> int:
        """How much of an unfinished frame has arrived, if the socket can tell."""
        return getattr(self._socket, "partial_bytes", 0)

    async def send(self, frame: str | bytes) -> None:
        """Encrypts a frame and sends it."""
        await self._socket.send(self.channel.seal(frame))

    async def receive(self) -> str | bytes:
        """Waits for the next frame and returns it decrypted."""
        while (message := self.channel.open(await self._socket.receive())) is None:
            pass
        return message

    async def close(self) -> None:
        """Closes the socket, and does not wait long for the relay to agree."""
        with suppress(TimeoutError):
            async with asyncio.timeout(CLOSE_TIMEOUT):
                await self._socket.close()


async def open_relayed(
    address: Address, opener: Opener, new_box: NewBox, deadline: float | None = None
) -> RelayedTransport:
    """Opens an encrypted channel to a daemon through its relay. `deadline` is on the event loop's clock.

    Raises OSError if the relay cannot be reached, and a `PaseoError` if the daemon cannot.
    """
    assert address.pairing is not None
    try:
        channel = Channel(new_box(address.pairing.daemon_key))
    except ValueError:
        raise WrongKey(str(address)) from None
    async with asyncio.timeout_at(deadline):
        socket = await opener(address, ())  # A subprotocol would show the password to the relay.
    transport = RelayedTransport(socket, channel)
    try:
        await _shake_hands(address, socket, channel, deadline)
    except BaseException:
        with suppress(Closed, OSError):
            await transport.close()
        raise
    return transport


def default_box() -> NewBox:
    """Returns the box that uses PyNaCl, which is imported only now. If it is missing, the error says so."""
    from paseo_protocol.client.nacl_box import NaclBox

    return NaclBox


async def _shake_hands(address: Address, socket: Transport, channel: Channel, deadline: float | None) -> None:
    greeting = asyncio.create_task(_keep_greeting(socket, channel))
    try:
        async with asyncio.timeout_at(deadline):
            while not channel.take_ready(await socket.receive()):
                pass
    except TimeoutError:
        raise DaemonOffline(str(address)) from None
    except Closed as closed:
        cause = address.hidden(str(closed))
        if address.pairing and address.pairing.asks_for_protection:
            cause += f"; {NO_PROTECTION}, so check that the daemon's relay.requireProtectedSecurity is off"
        raise ConnectFailed(f"cannot reach a daemon at {address}: the relay hung up: {cause}") from None
    finally:
        greeting.cancel()
        await asyncio.gather(greeting, return_exceptions=True)


async def _keep_greeting(socket: Transport, channel: Channel) -> None:
    """Repeats the hello, because a relay need not keep it for a daemon that has yet to arrive."""
    while True:
        await socket.send(channel.hello())
        await asyncio.sleep(_HELLO_INTERVAL)
