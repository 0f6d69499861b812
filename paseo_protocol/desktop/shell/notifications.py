"""Shows the app's notifications through the system."""

from __future__ import annotations

import html
import time
from collections.abc import Callable

from PySide6.QtCore import QProcess
from PySide6.QtWebEngineCore import QWebEngineNotification
from PySide6.QtWidgets import QApplication, QSystemTrayIcon

_REPEAT_SECONDS = 3
"""Every window reports the same news, so the same notification within this time is shown once."""


class Notifier:
    """Uses the system's tray, or else `notify-send`. `open_route` gets the route of a clicked one."""

    def __init__(self, open_route: Callable[[str], None]) -> None:
        self._route = ""
        self._recent: dict[tuple[str, str, str], float] = {}
        self.tray = QSystemTrayIcon(QApplication.windowIcon())
        self.tray.setToolTip("Rambla")
        self.tray.messageClicked.connect(lambda: open_route(self._route))
        self.tray.activated.connect(lambda _: open_route(self._route))

    def present(self, notification: QWebEngineNotification) -> None:
        """Shows a notification. The app tags each one with the route of its agent."""
        now = time.monotonic()
        self._recent = {each: at for each, at in self._recent.items() if now - at < _REPEAT_SECONDS}
        content = (notification.title(), notification.message(), notification.tag())
        if content in self._recent:
            return
        self._recent[content] = now
        title, body, self._route = content
        if QSystemTrayIcon.isSystemTrayAvailable():
            self.tray.show()
            self.tray.showMessage(title, body, self.tray.icon())
        else:  # GNOME has no tray. It reads the body as markup, and `notify-send` expands backslashes in it.
            text = html.escape(body, quote=False).replace("\\", "\\\\")
            QProcess.startDetached("notify-send", ["--app-name=Rambla", "--", title, text])
        notification.show()
