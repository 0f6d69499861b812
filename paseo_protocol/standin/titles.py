"""Agents' titles, which a daemon trims and measures as JavaScript does. A schema cannot say either."""

from __future__ import annotations

import re

from paseo_protocol.client.core.titles import JS_WHITESPACE
from paseo_protocol.schema.values import Json
from paseo_protocol.surrogates import from_utf16, to_utf16

_LONGEST_GIVEN, _LONGEST_DERIVED = 200, 60
_SETTINGS_IN = {
    "create_agent_request": ("config",),
    "agent.create.request": ("config",),
    "workspace.create.request": ("agent", "config"),
    "resume_agent_request": ("overrides",),
}


def trim(text: str) -> str:
    """Removes the white space that JavaScript would, which is not quite what Python would."""
    return text.strip(JS_WHITESPACE)


def trim_title_in(frame: Json) -> None:
    """Trims the title in an app's frame, if there is one. Raises `ValueError` if it is still too long."""
    holder = frame.get("message") if isinstance(frame, dict) else None
    steps = _SETTINGS_IN.get(str(holder.get("type"))) if isinstance(holder, dict) else None
    for step in steps or ():
        holder = holder.get(step) if isinstance(holder, dict) else None
    if steps and isinstance(holder, dict) and isinstance(title := holder.get("title"), str):
        holder["title"] = title = trim(title)
        if _first_units(title, _LONGEST_GIVEN) != title:
            raise ValueError(f"the title is longer than {_LONGEST_GIVEN} UTF-16 units")


def is_found(search: str | None, text: str) -> bool:
    """True if the text contains what a client searches for, in any letter case, or if it has no search."""
    return search is None or trim(search).lower() in text.lower()


def title_from(prompt: str | None) -> str | None:
    """Returns the title that a daemon derives from a first prompt: the start of its first line."""
    line = re.sub(f"[{JS_WHITESPACE}]+", " ", trim(prompt or "").partition("\n")[0])
    return trim(_first_units(line, _LONGEST_DERIVED)) or None


def _first_units(text: str, count: int) -> str:
    """Cuts text after `count` UTF-16 units, even if that leaves half of a surrogate pair."""
    return from_utf16(to_utf16(text)[: 2 * count])
