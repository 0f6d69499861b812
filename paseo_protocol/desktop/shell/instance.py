"""Lets one process own a data folder, and has later starts hand their project over to it."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from PySide6.QtCore import QLockFile, QStandardPaths
from PySide6.QtNetwork import QLocalServer, QLocalSocket

from paseo_protocol.cache import digest
from paseo_protocol.files import InputError

_PATIENCE = 180
"""The seconds to wait for the first process, which may still be building the app."""


class Instance:
    """A later start sends one line, its project's path with percent escapes, and gets an empty line back."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = QLockFile(str(folder / "lock"))
        # A damaged file names no process, so only its age shows it to be stale. Qt also takes the system's
        # lock on the file, and never removes one that is held.
        self._lock.setStaleLockTime(1000)
        self._server = QLocalServer()
        self._server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
        # The data folder's path may be too long for a socket.
        runtime = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.RuntimeLocation)
        self._name = str(Path(runtime, f"rambla-{digest(str(folder))[:16]}"))

    def claim_or_hand_over(self, project: str) -> bool:
        """Returns True if this process is the first, and False once the first has opened a window for it."""
        deadline = time.monotonic() + _PATIENCE
        while not self._lock.tryLock(100):
            if self._lock.error() != QLockFile.LockError.LockFailedError:
                raise InputError(f"{self._folder}: cannot write")
            if self._hand_over(project, deadline):
                return False
            if time.monotonic() > deadline:
                raise InputError(f"{self._folder}: the desktop app that uses this folder does not answer")
        QLocalServer.removeServer(self._name)  # A process that was killed leaves its socket.
        if not self._server.listen(self._name):
            raise InputError(f"{self._name}: {self._server.errorString()}")
        return True

    def on_later_start(self, open_window: Callable[[str], object]) -> None:
        """Calls `open_window` with the project of each later start, which may be blank."""

        def read(peer: QLocalSocket) -> None:
            if peer.canReadLine():
                open_window(os.fsdecode(unquote_to_bytes(bytes(peer.readLine().data()).strip())))
                peer.write(b"\n")
                peer.disconnectFromServer()

        def accept() -> None:
            peer = self._server.nextPendingConnection()
            peer.disconnected.connect(peer.deleteLater)
            peer.readyRead.connect(lambda: read(peer))

        self._server.newConnection.connect(accept)

    def release(self) -> None:
        """Lets the next start be the first."""
        self._server.close()
        self._lock.unlock()

    def _hand_over(self, project: str, deadline: float) -> bool:
        first = QLocalSocket()
        first.connectToServer(self._name)
        if not first.waitForConnected():
            return False
        first.write(f"{quote(os.fsencode(project))}\n".encode())
        while first.state() == QLocalSocket.LocalSocketState.ConnectedState and time.monotonic() < deadline:
            if first.waitForReadyRead(200):  # Python notices Ctrl-C only between two waits.
                return True
        return False
