"""Turns failures into sentences for the user."""

from __future__ import annotations

from paseo_protocol.client.core.errors import (
    Disconnected,
    PaseoError,
    RequestFailed,
    RequestTimeout,
    Unsupported,
)
from paseo_protocol.wire import ProtocolError


class AppError(Exception):
    """Raised for a command that cannot be carried out. The message is written for the user."""


EXPECTED = (AppError, PaseoError, ProtocolError, ValueError)
"""The failures that are no fault of the app's own code."""


def explain(error: Exception) -> str:
    """Returns what went wrong, without the names of requests."""
    if isinstance(error, RequestFailed):
        return sentence(error.reason)
    if isinstance(error, Unsupported):
        return f"Update the host to {error.update_to or 'a later release'} to use this."
    if isinstance(error, Disconnected | RequestTimeout):
        if not error.was_sent:
            return "The host is not connected."
        return "The host did not answer. It may have done this all the same."
    return sentence(str(error))


def sentence(text: str) -> str:
    """Gives a message of the library or of a daemon a capital letter and a full stop."""
    text = text.strip()
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "!", "?")) else ".")
