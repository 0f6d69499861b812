"""The app's own profile and page: its files at `paseo://app`, its storage, and its way to the proxy."""

from __future__ import annotations

import json
import mimetypes
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QBuffer, QObject, QUrl
from PySide6.QtWebEngineCore import (
    QWebEnginePage,
    QWebEnginePermission,
    QWebEngineProfile,
    QWebEngineScript,
    QWebEngineSettings,
    QWebEngineUrlRequestInfo,
    QWebEngineUrlRequestInterceptor,
    QWebEngineUrlRequestJob,
    QWebEngineUrlScheme,
    QWebEngineUrlSchemeHandler,
)

from paseo_protocol.desktop import urls
from paseo_protocol.desktop.proxy import KEY_HEADER
from paseo_protocol.desktop.shell.views import add_script

_MEDIA_TYPES = mimetypes.MimeTypes()  # Python's own table, since a system's may be wrong about scripts.
_GRANTED = (
    QWebEnginePermission.PermissionType.Notifications,
    QWebEnginePermission.PermissionType.ClipboardReadWrite,  # Qt has no permission for copying alone.
)


def register_scheme() -> None:
    """Tells Chromium about `paseo://`. This must come before the application object."""
    scheme = QWebEngineUrlScheme(urls.SCHEME.encode())
    scheme.setSyntax(QWebEngineUrlScheme.Syntax.Host)
    flag = QWebEngineUrlScheme.Flag
    scheme.setFlags(flag.SecureScheme | flag.CorsEnabled | flag.FetchApiAllowed)
    QWebEngineUrlScheme.registerScheme(scheme)


class AppProfile(QWebEngineProfile):
    """The only profile that can load the app in `built`. It stores its data under `folder`."""

    def __init__(self, built: Path, folder: Path, label: str, proxy_key: str) -> None:
        super().__init__("app")
        self.setPersistentStoragePath(str(folder / "storage"))
        self.setCachePath(str(folder / "cache"))
        self.setPersistentPermissionsPolicy(QWebEngineProfile.PersistentPermissionsPolicy.StoreInMemory)
        # Qt silently stops using these two unless Python keeps them.
        self._files, self._key = _Files(built, self), _ProxyKey(proxy_key, self)
        self.installUrlSchemeHandler(urls.SCHEME.encode(), self._files)
        self.setUrlRequestInterceptor(self._key)
        for kind in _GRANTED:
            self.queryPermission(QUrl(urls.ORIGIN), kind).grant()
        attribute = QWebEngineSettings.WebAttribute
        self.settings().setAttribute(attribute.JavascriptCanAccessClipboard, True)
        self.settings().setAttribute(attribute.NavigateOnDropEnabled, False)
        # This allows a host without TLS. The page's own policy still forbids every outside script.
        self.settings().setAttribute(attribute.AllowRunningInsecureContent, True)
        hint = json.dumps({"listen": urls.PROXY, "useTls": False, "label": label})
        source = f"window.__PASEO_INITIAL_DAEMON_CONNECTION__ = {hint}"
        add_script(self, source, QWebEngineScript.ScriptWorldId.MainWorld)


class AppPage(QWebEnginePage):
    """Shows the app and nothing else. A link that leads elsewhere goes to `open_link`."""

    def __init__(
        self, profile: QWebEngineProfile, parent: QObject, open_link: Callable[[QUrl], None]
    ) -> None:
        super().__init__(profile, parent)
        self._open_link = open_link
        self.newWindowRequested.connect(lambda request: open_link(request.requestedUrl()))
        self.permissionRequested.connect(self._answer)

    def acceptNavigationRequest(
        self, url: QUrl | str, kind: QWebEnginePage.NavigationType, is_main_frame: bool
    ) -> bool:
        if urls.destination(QUrl(url).toString()) == "app":
            return is_main_frame
        if kind == QWebEnginePage.NavigationType.NavigationTypeLinkClicked:
            self._open_link(QUrl(url))
        return False

    def _answer(self, permission: QWebEnginePermission) -> None:
        if permission.permissionType() in _GRANTED:
            permission.grant()
        else:
            permission.deny()


class _Files(QWebEngineUrlSchemeHandler):
    def __init__(self, built: Path, parent: QObject) -> None:
        super().__init__(parent)
        self._files = {f"/{file.relative_to(built).as_posix()}": file for file in built.rglob("*")}
        self._files["/"] = built / "index.html"

    def requestStarted(self, job: QWebEngineUrlRequestJob) -> None:
        try:
            file = self._files[job.requestUrl().path()]
            content = file.read_bytes()
        except (KeyError, OSError):
            job.fail(QWebEngineUrlRequestJob.Error.UrlNotFound)
            return
        body = QBuffer(job)
        body.setData(content)
        job.reply((_MEDIA_TYPES.guess_type(file.name)[0] or "application/octet-stream").encode(), body)


class _ProxyKey(QWebEngineUrlRequestInterceptor):
    """Adds the proxy's key outside the page, so that no script ever holds it."""

    def __init__(self, key: str, parent: QObject) -> None:
        super().__init__(parent)
        self._key = key

    def interceptRequest(self, info: QWebEngineUrlRequestInfo) -> None:
        if info.requestUrl().authority() == urls.PROXY:
            info.setHttpHeader(KEY_HEADER.encode(), self._key.encode())
