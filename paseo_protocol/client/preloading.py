"""Does all imports and file reads ahead of time, for programs that forbid them on the event loop."""

from __future__ import annotations

from contextlib import suppress
from importlib import import_module

from paseo_protocol import messages
from paseo_protocol.client.core.handshake import Identity
from paseo_protocol.client.relay import default_box
from paseo_protocol.wire import ProtocolError, decode_daemon_frame, encode_frame

# What the standard library itself imports on first use, on the way to a socket or a lone surrogate.
_LATE_IMPORTS = ("concurrent.futures.thread", "encodings.idna", "encodings.utf_16_le")


def preload() -> None:
    """Loads everything that the client would otherwise import or read on first use.

    Call it once, in a thread or before the event loop starts. It takes about a second.
    """
    from pkgutil import iter_modules

    from paseo_protocol.client import resources
    from paseo_protocol.messages import tables

    for name in _LATE_IMPORTS:
        import_module(name)
    for helper in iter_modules(resources.__path__, f"{resources.__name__}."):
        import_module(helper.name)
    for table in (tables.APP_MODELS, tables.DAEMON_MODELS, tables.SECOND_STAGE_MODELS):
        for model in table.values():
            getattr(messages, model.__name__)
    with suppress(ModuleNotFoundError):  # A program with its own transport may not have `websockets`.
        from paseo_protocol.client.websocket import default_ssl_context

        default_ssl_context()
    with suppress(ModuleNotFoundError):  # Only a pairing link needs PyNaCl.
        default_box()
    # pydantic finishes importing itself, and looks for plugins, when a model is first built or refused.
    encode_frame(Identity("preload").hello())
    with suppress(ProtocolError):
        decode_daemon_frame("{}", tolerant=True)
