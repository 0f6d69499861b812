"""Keeps the open windows, and what they share."""

from __future__ import annotations

from collections.abc import Callable
from itertools import count
from pathlib import Path

from PySide6.QtCore import QEvent, QRect, Qt, QUrl
from PySide6.QtWebEngineCore import QWebEngineProfile
from PySide6.QtWidgets import QApplication
from shiboken6 import Shiboken

from paseo_protocol.desktop import geometry, urls
from paseo_protocol.desktop.projects import PendingProjects
from paseo_protocol.desktop.shell.guest import GuestProfile
from paseo_protocol.desktop.shell.notifications import Notifier
from paseo_protocol.desktop.shell.window import Window
from paseo_protocol.files import InputError

_FIRST = 0


class Desktop:
    """Opens and closes windows. Only the first one restores and saves its geometry (T15.2)."""

    def __init__(self, app_profile: QWebEngineProfile, folder: Path, warn: Callable[[str], None]) -> None:
        self.app_profile = app_profile
        self.guest_profile = GuestProfile()
        self.windows: list[Window] = []
        self.notifier = Notifier(self._open_route)
        app_profile.setNotificationPresenter(self.notifier.present)
        self._geometry_file = folder / "window.json"
        self._warn = warn
        self._numbers = count(_FIRST)
        self._projects = PendingProjects()

    def open_window(self, project: str = "", url: QUrl | None = None) -> Window:
        """Opens a window on a project's folder, on a page of the app, or else where the user was last."""
        window = Window(self, next(self._numbers))
        self.windows.append(window)
        self._projects.set(window.number, project)
        self._place(window)
        window.show()
        window.activateWindow()
        folder = self._projects.take(window.number)
        window.view.load(url or QUrl(urls.project_url(folder) if folder else urls.HOME))
        window.view.setFocus()
        return window

    def forget(self, window: Window) -> None:
        """Notes that a window is closing."""
        if window not in self.windows:
            return
        self.windows.remove(window)
        self._projects.delete(window.number)
        if window.number == _FIRST:
            last = geometry.Geometry(_rectangle(window.normalGeometry()), window.isMaximized())
            try:
                geometry.save_geometry(self._geometry_file, last)
            except InputError as error:
                self._warn(str(error))

    def close_windows(self) -> None:
        """Closes every window, which ends the application."""
        for window in [*self.windows]:
            window.close()

    def shut_down(self) -> None:
        """Ends the pages and then their profiles. In that order, Chromium writes out all that it holds."""
        self.close_windows()
        self.notifier.tray.hide()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        Shiboken.delete(self.guest_profile)
        Shiboken.delete(self.app_profile)

    def _place(self, window: Window) -> None:
        screens = [_rectangle(screen.availableGeometry()) for screen in QApplication.screens()]
        saved = self._saved_geometry() if window.number == _FIRST else None
        if saved is None:
            usual = geometry.on_screen(geometry.Rectangle(0, 0, *geometry.DEFAULT_SIZE), screens)
            window.resize(usual.width, usual.height)
            return
        window.setGeometry(*geometry.on_screen(saved.bounds, screens))
        if saved.maximized:
            window.setWindowState(Qt.WindowState.WindowMaximized)

    def _saved_geometry(self) -> geometry.Geometry | None:
        try:
            return geometry.load_geometry(self._geometry_file)
        except InputError as error:
            self._warn(f"{error}; the window gets its usual size")
            return None

    def _open_route(self, fragment: str) -> None:
        showing = [window for window in self.windows if window.view.url().toString().endswith(fragment)]
        for window in (showing or self.windows)[:1]:
            window.go_to(fragment)


def _rectangle(rectangle: QRect) -> geometry.Rectangle:
    return geometry.Rectangle(rectangle.x(), rectangle.y(), rectangle.width(), rectangle.height())
