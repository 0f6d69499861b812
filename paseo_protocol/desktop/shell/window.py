"""One window: the app, and beside it the browser pane."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QCloseEvent, QDesktopServices, QKeyEvent, QKeySequence
from PySide6.QtWebEngineWidgets import QWebEngineView
from PySide6.QtWidgets import QLabel, QMainWindow, QSplitter

from paseo_protocol.desktop import keys, urls
from paseo_protocol.desktop.geometry import SMALLEST_SIZE
from paseo_protocol.desktop.shell import menus
from paseo_protocol.desktop.shell.app_page import AppPage
from paseo_protocol.desktop.shell.pane import Pane
from paseo_protocol.desktop.shell.views import IS_MAC, PageFirstView, pressed, sequence_of

if TYPE_CHECKING:
    from paseo_protocol.desktop.shell.desktop import Desktop

_CRASH = "The app has crashed. To start it again, choose Reload in the View menu."


class Window(QMainWindow):
    """Shows the app. Its `number` is its id, and the first window's is 0."""

    def __init__(self, desktop: Desktop, number: int) -> None:
        super().__init__()
        self.desktop = desktop
        self.number = number
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumSize(*SMALLEST_SIZE)
        self.setWindowTitle("Rambla")
        self.view = PageFirstView()
        self.view.setPage(AppPage(desktop.app_profile, self.view, self.open_link))
        self.view.titleChanged.connect(self._show_title)
        self.statusBar().addWidget(QLabel(_CRASH))
        self.statusBar().hide()
        self.view.renderProcessTerminated.connect(lambda: self.statusBar().show())
        self.view.loadStarted.connect(lambda: self.statusBar().hide())
        self.view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.view.customContextMenuRequested.connect(lambda point: menus.show_context_menu(self, point))
        self.pane: Pane | None = None
        self._splitter = QSplitter(childrenCollapsible=False)
        self._splitter.addWidget(self.view)
        self.setCentralWidget(self._splitter)
        menus.fill_menu_bar(self)

    def open_link(self, url: QUrl) -> None:
        """Opens a link of the app anywhere but in this window's own page."""
        match urls.destination(url.toString()):
            case "app":
                self.desktop.open_window(url=url)
            case "pane":
                self.show_pane().open(url)
            case "system":
                QDesktopServices.openUrl(url)

    def go_to(self, fragment: str) -> None:
        """Comes to the front, and shows a route of the app."""
        self.view.page().runJavaScript(f"location.hash = {json.dumps(fragment)}")
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.raise_()
        self.activateWindow()

    def show_pane(self) -> Pane:
        """Returns the pane, after opening it if it was closed."""
        if self.pane is None:
            self.pane = Pane(self.desktop.guest_profile, self._take_from_pane, self.toggle_pane)
            self._splitter.addWidget(self.pane)
            self._splitter.setSizes([self.width() * 2 // 3, self.width() // 3])
        return self.pane

    def toggle_pane(self) -> None:
        """Opens the pane, or closes it and ends its page."""
        if self.pane is None:
            self.focus_address()
            return
        pane, self.pane = self.pane, None
        self.view.setFocus()
        pane.hide()
        pane.deleteLater()

    def focus_address(self) -> None:
        """Selects the pane's address, so that typing replaces it."""
        address = self.show_pane().address
        address.setFocus()
        address.selectAll()

    def focused_view(self) -> QWebEngineView:
        """Returns the view that reloading and editing apply to."""
        focused = self.focusWidget()
        return self.pane.view if self.pane and focused and self.pane.isAncestorOf(focused) else self.view

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Gives the menus a key that the app's page did not use."""
        event.setAccepted(self._run_shortcut(pressed(event)))

    def closeEvent(self, event: QCloseEvent) -> None:
        self.desktop.forget(self)
        event.accept()

    def _show_title(self, title: str) -> None:
        if not title.startswith(urls.ORIGIN):  # Until the page has a title, Qt gives its address.
            self.setWindowTitle(title)

    def _take_from_pane(self, chord: keys.Chord) -> None:
        if not self._run_shortcut(sequence_of(chord)):
            self.view.setFocus()
            self.view.page().runJavaScript(keys.script_that_presses(chord, is_mac=IS_MAC))

    def _run_shortcut(self, sequence: QKeySequence) -> bool:
        for action in self.actions():
            if sequence in action.shortcuts():
                action.trigger()
                return True
        return False
