"""The settings of the Chromium inside Qt, and those that are forced on the pane's pages (T15.4)."""

from __future__ import annotations

import re
from collections.abc import MutableMapping

from paseo_protocol.desktop.urls import PROXY

GUEST_SETTINGS = dict.fromkeys(
    [
        "AllowGeolocationOnInsecureOrigins",
        "AllowRunningInsecureContent",
        "AllowWindowActivationFromJavaScript",
        "FullScreenSupportEnabled",
        "JavascriptCanAccessClipboard",
        "JavascriptCanOpenWindows",
        "JavascriptCanPaste",
        "LocalContentCanAccessFileUrls",
        "LocalContentCanAccessRemoteUrls",
        "NavigateOnDropEnabled",
        "PdfViewerEnabled",
        "PluginsEnabled",
        "ScreenCaptureEnabled",
    ],
    False,
)
"""Values of Qt's `WebAttribute`, by name. None is left to Qt's default, which may change."""

_FLAGS = "QTWEBENGINE_CHROMIUM_FLAGS"
_WEAKENING = re.compile(r"--?(no-sandbox|single-process|disable-web-security)\b\S*")


def configure(environment: MutableMapping[str, str], proxy_port: int, *, is_root: bool) -> None:
    """Sets the variables that Qt reads as it starts. The user's flags stay, unless they weaken the pane."""
    environment.pop("QTWEBENGINE_DISABLE_SANDBOX", None)
    flags = [
        _WEAKENING.sub("", environment.get(_FLAGS, "")),
        f'--host-resolver-rules="MAP {PROXY} 127.0.0.1:{proxy_port}"',
    ]
    if is_root:  # Chromium refuses to start its sandbox for root.
        flags.append("--no-sandbox")
    environment[_FLAGS] = " ".join(flags).strip()
