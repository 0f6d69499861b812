"""The profile and the page of the browser pane. Nothing that such a page does is trusted (T15.4)."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QObject, QUrl
from PySide6.QtWebEngineCore import (
    QWebEngineNewWindowRequest,
    QWebEnginePage,
    QWebEngineProfile,
    QWebEngineScript,
    QWebEngineSettings,
    QWebEngineUrlRequestInfo,
    QWebEngineUrlRequestInterceptor,
)

from paseo_protocol.desktop import keys, urls
from paseo_protocol.desktop.chromium import GUEST_SETTINGS
from paseo_protocol.desktop.shell.views import IS_MAC, add_script

_LEAVING = "Are you sure you want to leave this page?"
"""How Qt begins the question that it asks for a page's `beforeunload`."""


class GuestProfile(QWebEngineProfile):
    """Keeps its data in memory, and has neither the app's files nor the proxy's key."""

    def __init__(self) -> None:
        super().__init__()
        self.token = secrets.token_hex()
        for name, value in GUEST_SETTINGS.items():
            self.settings().setAttribute(QWebEngineSettings.WebAttribute[name], value)
        policy = QWebEngineSettings.UnknownUrlSchemePolicy.DisallowUnknownUrlSchemes
        self.settings().setUnknownUrlSchemePolicy(policy)
        self._filter = _OnlyTheWeb(self)  # Qt silently stops using it unless Python keeps it.
        self.setUrlRequestInterceptor(self._filter)
        reporter = Path(__file__).with_name("report_keys.js").read_text("utf-8")
        add_script(self, f'({reporter})("{self.token}")', QWebEngineScript.ScriptWorldId.ApplicationWorld)


class GuestPage(QWebEnginePage):
    """Shows the web with no permissions, windows or dialogs. `forward` gets the keys that reach the app."""

    def __init__(self, profile: GuestProfile, parent: QObject, forward: Callable[[keys.Chord], None]) -> None:
        super().__init__(profile, parent)
        self._token = profile.token
        self._forward = forward
        self.permissionRequested.connect(lambda permission: permission.deny())
        self.fileSystemAccessRequested.connect(lambda request: request.reject())
        self.newWindowRequested.connect(self._open_here)

    def acceptNavigationRequest(
        self, url: QUrl | str, kind: QWebEnginePage.NavigationType, is_main_frame: bool
    ) -> bool:
        is_allowed = urls.pane_may_show if is_main_frame else urls.pane_may_request
        return is_allowed(QUrl(url).toString())

    def javaScriptConsoleMessage(
        self, level: QWebEnginePage.JavaScriptConsoleMessageLevel, message: str, line: int, source: str
    ) -> None:
        if message.startswith(self._token):
            press = keys.read_report(message.removeprefix(self._token), is_mac=IS_MAC)
            if press and keys.reaches_app(press):
                self._forward(press.chord)

    # A dialog would block the whole window, and could pass for one of the app's.
    def javaScriptAlert(self, origin: QUrl | str, message: str) -> None:
        pass

    def javaScriptConfirm(self, origin: QUrl | str, message: str) -> bool:
        return message.startswith(_LEAVING)  # To refuse that would keep the user on the page for good.

    def javaScriptPrompt(self, origin: QUrl | str, message: str, default: str) -> tuple[bool, str]:
        return False, ""

    def chooseFiles(
        self, mode: QWebEnginePage.FileSelectionMode, chosen: Sequence[str], media_types: Sequence[str]
    ) -> list[str]:
        return []

    def _open_here(self, request: QWebEngineNewWindowRequest) -> None:
        if request.isUserInitiated() and urls.pane_may_show(request.requestedUrl().toString()):
            self.load(request.requestedUrl())


class _OnlyTheWeb(QWebEngineUrlRequestInterceptor):
    def interceptRequest(self, info: QWebEngineUrlRequestInfo) -> None:
        if not urls.pane_may_request(info.requestUrl().toString()):
            info.block(True)
