"""The browser pane: an address bar above a guest page."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import QEvent, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QKeyEvent
from PySide6.QtWebEngineCore import QWebEnginePage
from PySide6.QtWidgets import QLabel, QLineEdit, QStackedWidget, QToolBar, QVBoxLayout, QWidget

from paseo_protocol.desktop import keys, urls
from paseo_protocol.desktop.shell.guest import GuestPage, GuestProfile
from paseo_protocol.desktop.shell.views import PageFirstView

_INVITATION = "Type an address, such as localhost:3000,\nto see what an agent has built."
_REFUSAL = "The pane shows only http and https addresses."
_CRASH = "The page has crashed. Click ↻ to load it again."


class Pane(QWidget):
    """The only place where a page other than the app is shown."""

    def __init__(
        self, profile: GuestProfile, forward: Callable[[keys.Chord], None], close: Callable[[], None]
    ) -> None:
        super().__init__()
        self.view = PageFirstView(keys.RESERVED)
        self.view.setPage(GuestPage(profile, self.view, forward))
        self.view.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.view.urlChanged.connect(self._show_address)
        self.address = QLineEdit(placeholderText="Address")
        self.address.setAccessibleName("Address")
        self.address.returnPressed.connect(self._go)
        self.message = QLabel(_INVITATION, alignment=Qt.AlignmentFlag.AlignCenter, wordWrap=True)
        self._content = QStackedWidget()
        self._content.addWidget(self.message)
        self._content.addWidget(self.view)
        self.view.loadStarted.connect(lambda: self._content.setCurrentWidget(self.view))
        self.view.renderProcessTerminated.connect(lambda: self._say(_CRASH))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self._toolbar(close))
        layout.addWidget(self._content)

    def open(self, url: QUrl) -> None:
        """Shows a page, and gives it the keyboard."""
        self._content.setCurrentWidget(self.view)
        self.view.load(url)
        self.view.setFocus()
        self.address.setModified(False)
        self._show_address(url)

    def event(self, event: QEvent) -> bool:
        # Qt offers a key that the page did not use to the menus once more, starting from the view's parent.
        if event.type() == QEvent.Type.ShortcutOverride and self.view.hasFocus():
            return self.view.eventFilter(self, event)
        return bool(super().event(event))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Stops the keys that the page did not use. Only the policy lets one through to the app."""
        event.accept()

    def _toolbar(self, close: Callable[[], None]) -> QToolBar:
        bar = QToolBar()
        bar.setStyleSheet("QToolButton { font-size: 16px; min-width: 22px } QLineEdit { padding: 3px 6px }")

        def add_button(symbol: str, name: str, act: Callable[[], object]) -> None:
            action = bar.addAction(name)
            action.setIconText(symbol)
            action.setToolTip(name)
            action.triggered.connect(lambda: act())

        add_button("←", "Back", self.view.back)
        add_button("→", "Forward", self.view.forward)
        add_button("↻", "Reload", self.view.reload)
        back, forward, _ = bar.actions()
        for button, step in (
            (back, QWebEnginePage.WebAction.Back),
            (forward, QWebEnginePage.WebAction.Forward),
        ):
            button.setEnabled(False)
            self.view.pageAction(step).enabledChanged.connect(button.setEnabled)
        bar.addWidget(self.address)
        add_button("↗", "Open in the system's browser", self._open_outside)
        add_button("✕", "Close the pane", close)
        return bar

    def _go(self) -> None:
        if url := urls.typed_url(self.address.text()):
            self.open(QUrl(url))
        elif self.address.text().strip():
            self._say(_REFUSAL)

    def _say(self, text: str) -> None:
        self.message.setText(text)
        self._content.setCurrentWidget(self.message)

    def _show_address(self, url: QUrl) -> None:
        if not (self.address.hasFocus() and self.address.isModified()):
            self.address.setText(urls.shown_url(url.toString()))
            self.address.setCursorPosition(0)

    def _open_outside(self) -> None:
        if urls.pane_may_show(self.view.url().toString()):
            QDesktopServices.openUrl(self.view.url())
