"""Decides who gets a key that is pressed in the browser pane (T15.5 and T15.6)."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import NamedTuple


class Chord(NamedTuple):
    """A key with its exact modifiers."""

    key: str
    """The DOM's name for the key, in lower case."""
    command: bool = False
    """Cmd on macOS, and Ctrl elsewhere."""
    shift: bool = False
    alt: bool = False
    other: bool = False
    """Ctrl on macOS, and the Super key elsewhere."""


class Prefix(NamedTuple):
    """An entry of the policy: a chord that the app wants when the page has no use for it."""

    chord: Chord
    editable: bool = True
    """Whether it also applies in an input, a text area, a select or editable content."""


class KeyPress(NamedTuple):
    """What became of a key in the pane's page."""

    chord: Chord
    is_trusted: bool
    was_prevented: bool
    is_in_editable: bool


RESERVED = (Chord("l", command=True), Chord("r", command=True), Chord("r", command=True, shift=True))
"""The keys that the page never sees: the address bar, reload and forced reload."""

POLICY = (
    Prefix(Chord("k", command=True)),
    Prefix(Chord("n", command=True)),
    Prefix(Chord("w", command=True)),
    Prefix(Chord("q", command=True)),
    Prefix(Chord("b", command=True, shift=True)),
    Prefix(Chord("arrowup", alt=True), editable=False),
    Prefix(Chord("arrowdown", alt=True), editable=False),
)


def reaches_app(press: KeyPress) -> bool:
    """True if the user really pressed the key, the page left it alone, and the policy names it."""
    is_wanted = any(
        prefix.chord == press.chord and (prefix.editable or not press.is_in_editable) for prefix in POLICY
    )
    return press.is_trusted and not press.was_prevented and is_wanted


def read_report(text: str, *, is_mac: bool) -> KeyPress | None:
    """Reads what `shell/report_keys.js` says about a key. Returns None for anything else."""
    with suppress(ValueError, RecursionError):
        match json.loads(text):
            case {
                "key": str(key),
                "ctrlKey": bool(control),
                "metaKey": bool(meta),
                "shiftKey": bool(shift),
                "altKey": bool(alt),
                "isTrusted": bool(is_trusted),
                "defaultPrevented": bool(was_prevented),
                "isEditable": bool(is_in_editable),
            }:
                command, other = (meta, control) if is_mac else (control, meta)
                chord = Chord(key.lower(), command, shift, alt, other)
                return KeyPress(chord, is_trusted, was_prevented, is_in_editable)
    return None


def script_that_presses(chord: Chord, *, is_mac: bool) -> str:
    """Returns JavaScript that gives a chord of the policy to the app's page."""
    event = {
        "key": {"arrowup": "ArrowUp", "arrowdown": "ArrowDown"}.get(chord.key, chord.key),
        "metaKey" if is_mac else "ctrlKey": chord.command,
        "shiftKey": chord.shift,
        "altKey": chord.alt,
    }
    return f'dispatchEvent(new KeyboardEvent("keydown", {json.dumps(event)}))'
