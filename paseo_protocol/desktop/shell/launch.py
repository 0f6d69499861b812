"""Starts Qt, the proxy and the first window, and runs until the last window closes."""

from __future__ import annotations

import os
import signal
import socket
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QLoggingCategory, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from paseo_protocol.client.address import Address
from paseo_protocol.desktop import chromium
from paseo_protocol.desktop.proxy import running_proxy
from paseo_protocol.desktop.shell.app_page import AppProfile, register_scheme
from paseo_protocol.desktop.shell.desktop import Desktop
from paseo_protocol.desktop.shell.instance import Instance
from paseo_protocol.files import InputError
from paseo_protocol.hosting.build.steps import UNUSED_SECONDS, mark_used


@dataclass
class Launch:
    """What a start of the desktop needs to know."""

    project: str
    """The folder to open, or a blank."""
    find_daemons: Callable[[], Sequence[Address]] | None
    """Gives the addresses to try for each connection. The demo has none."""
    label: str
    data_folder: Path
    build: Callable[[], AbstractContextManager[Path]]
    """Gives the folder of the built app. A start that hands over does not call it."""
    warn: Callable[[str], None]


def run(launch: Launch) -> bool:
    """Shows windows until the last one closes. Returns False at once if another process took over."""
    # The page's console would fill the terminal. `QT_LOGGING_RULES=js=true` still shows it.
    QLoggingCategory.setFilterRules("js=false")
    with started(launch) as desktop:
        if desktop is None:
            return False
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: QTimer.singleShot(0, desktop.close_windows))
        with _repeating(0.25, lambda: None):  # Python handles a signal only when it gets to run.
            QApplication.exec()
    return True


@contextmanager
def started(launch: Launch) -> Iterator[Desktop | None]:
    """Opens the first window, or yields None after handing over. Qt allows this once in a process."""
    try:
        launch.data_folder.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{launch.data_folder}: cannot write: {error.strerror}") from None
    with ExitStack() as stack:
        bound = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0
        chromium.configure(os.environ, bound.getsockname()[1], is_root=is_root)
        register_scheme()
        application = QApplication(["rambla"])
        application.setApplicationName("Rambla")
        instance = Instance(launch.data_folder)
        stack.callback(instance.release)
        if not instance.claim_or_hand_over(launch.project):
            yield None
            return
        built = stack.enter_context(launch.build())
        stack.enter_context(_repeating(UNUSED_SECONDS / 10, lambda: mark_used(built)))
        application.setWindowIcon(QIcon(str(built / "icon-512.png")))
        key = stack.enter_context(running_proxy(bound, launch.find_daemons, launch.warn))
        profile = AppProfile(built, launch.data_folder, launch.label, key)
        desktop = Desktop(profile, launch.data_folder, launch.warn)
        stack.callback(desktop.shut_down)
        instance.on_later_start(desktop.open_window)
        desktop.open_window(launch.project)
        yield desktop


@contextmanager
def _repeating(seconds: float, act: Callable[[], None]) -> Iterator[None]:
    timer = QTimer()
    timer.timeout.connect(act)
    timer.start(int(seconds * 1000))
    try:
        yield
    finally:
        timer.stop()
