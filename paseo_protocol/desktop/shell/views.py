"""What the app's view and the pane's have in common: the page gets a key before the menus do."""

from __future__ import annotations

import sys
from collections.abc import Collection

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWebEngineCore import QWebEngineProfile, QWebEngineScript
from PySide6.QtWebEngineWidgets import QWebEngineView

from paseo_protocol.desktop.keys import Chord

IS_MAC = sys.platform == "darwin"


def sequence_of(chord: Chord) -> QKeySequence:
    """Returns a chord as Qt's shortcut. Qt calls the command key Ctrl on every system."""
    modifiers = {"Ctrl": chord.command, "Shift": chord.shift, "Alt": chord.alt, "Meta": chord.other}
    held = [name for name, is_held in modifiers.items() if is_held]
    return QKeySequence("+".join([*held, chord.key.removeprefix("arrow")]))


def add_script(profile: QWebEngineProfile, source: str, world: QWebEngineScript.ScriptWorldId) -> None:
    """Runs a script in every frame of a profile, before the frame's own scripts."""
    script = QWebEngineScript()
    script.setSourceCode(source)
    script.setWorldId(world)
    script.setInjectionPoint(QWebEngineScript.InjectionPoint.DocumentCreation)
    script.setRunsOnSubFrames(True)
    profile.scripts().insert(script)


class PageFirstView(QWebEngineView):
    """Keeps the menus' shortcuts from taking keys, except for the `reserved` ones.

    Qt passes a key that the page does not use to the view's parent.
    """

    def __init__(self, reserved: Collection[Chord] = ()) -> None:
        self._reserved = [sequence_of(chord) for chord in reserved]
        super().__init__()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ChildPolished and (receiver := self.focusProxy()):
            receiver.installEventFilter(self)  # Keys go to this child, which Qt replaces at times.
        return bool(super().event(event))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            event.setAccepted(pressed(event) not in self._reserved)
            return True
        return False


def pressed(event: QKeyEvent) -> QKeySequence:
    """Returns a key event as a shortcut."""
    modifiers = event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
    return QKeySequence(modifiers.value | event.key())
