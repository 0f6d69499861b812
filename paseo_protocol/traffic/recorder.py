"""Runs the proxy for `paseo-compat record`, and redacts, stores and checks each frame that passes."""

from __future__ import annotations

import asyncio
import json
import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from dataclasses import replace
from ipaddress import ip_address
from pathlib import Path
from typing import NamedTuple, Protocol
from urllib.parse import urlsplit

from paseo_protocol import wire
from paseo_protocol.client.address import Address
from paseo_protocol.files import InputError
from paseo_protocol.report.findings import Severity
from paseo_protocol.schema.annotations import Sender
from paseo_protocol.schema.history.releases import shipped_releases
from paseo_protocol.traffic.proxy import Proxy
from paseo_protocol.traffic.recording import RecordedFrame, RecordingWriter, WrittenLine
from paseo_protocol.traffic.redaction import Redactor
from paseo_protocol.traffic.replay import Replay
from paseo_protocol.traffic.streams import Streams
from paseo_protocol.versions import Version


class Progress(Protocol):
    """Receives what the user should know while a recording is being made."""

    def listening(self, address: Address) -> None:
        """Called once, when the app can connect at `address`."""

    def finding(self, line: int, summary: str) -> None:
        """Called for each fault or novelty, with its frame's line in the recording. Secrets are removed."""

    def warning(self, text: str) -> None:
        """Called when a connection cannot be passed on to the daemon."""


class Totals(NamedTuple):
    """How many frames a recording holds, and how many findings they gave."""

    frames: int
    findings: int


class _Recorder:
    """The proxy's `Tap`. It calls `stop` if the file cannot be written."""

    def __init__(
        self, writer: RecordingWriter, progress: Progress, stop: Callable[[], None], *, mask: bool
    ) -> None:
        releases = shipped_releases()
        self.replay = Replay(releases, wire)
        self.findings = 0
        self.failure: OSError | None = None
        self._writer = writer
        self._progress = progress
        self._stop = stop
        self._redactor = Redactor(releases.reader, mask=mask)
        self._mask = mask
        self._streams: dict[tuple[int, Sender], Streams] = {}
        self._start = time.monotonic()
        self._releases: dict[int, dict[str, Version]] = {}

    def credential(self, secret: str) -> None:
        self._redactor.secrets.learn(secret)

    def opened(self, connection: int) -> None:
        self._releases[connection] = {}
        self._write(connection, "app", event="open")

    def closed(self, connection: int, sender: Sender, code: int, reason: str) -> None:
        self._streams.pop((connection, sender), None)
        self._write(connection, sender, event=f"close {code} {self._redactor.text(reason)}".strip())

    def frame(self, connection: int, sender: Sender, data: str | bytes) -> None:
        releases = self._releases[connection]
        if sender not in releases and (release := _release_in(sender, data)):
            releases[sender] = release
            with self._writing():
                self._writer.name_release(sender, release)
        self._store(connection, sender, data)
        frame = RecordedFrame(self._writer.lines, connection, sender, data, None, None)
        notes = self.replay.meet(sender, releases[sender]) if sender in releases else []
        for finding in notes + self.replay.frame(frame, releases.values(), releases):
            self.findings += finding.severity is not Severity.NOTE
            self._progress.finding(frame.line, self._redactor.secrets.from_text(finding.summary))

    def _store(self, connection: int, sender: Sender, data: str | bytes) -> None:
        def correct(corrected: str | bytes) -> None:
            if written:
                with self._writing():
                    self._writer.correct(written, corrected)

        redacted = self._redactor.frame(sender, data)
        if not self._mask:  # Masking leaves nothing of any chunk.
            streams = self._streams.setdefault((connection, sender), Streams(self._redactor.secrets))
            redacted = streams.frame(data, redacted, correct)
        written = self._write(connection, sender, data=redacted)

    def _write(
        self, connection: int, sender: Sender, data: str | bytes | None = None, event: str | None = None
    ) -> WrittenLine | None:
        with self._writing():
            milliseconds = round((time.monotonic() - self._start) * 1000)
            return self._writer.write(milliseconds, connection, sender, data, event)
        return None

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.failure = error
            self._stop()


def _release_in(sender: Sender, data: str | bytes) -> Version | None:
    """Returns the version in a hello or a `server_info`, even if the frame is otherwise invalid."""
    with suppress(ValueError, RecursionError):
        match sender, json.loads(data):
            case "app", {"type": "hello", "appVersion": str(version)}:
                return Version.parse(version)
            case "daemon", {"message": {"payload": {"status": "server_info", "version": str(version)}}}:
                return Version.parse(version)
    return None


def record_until_stopped(
    output: Path, daemon: Address, listen: str, progress: Progress, *, mask: bool
) -> Totals:
    """Records the traffic between apps at `listen` and a daemon, until SIGINT or SIGTERM.

    Raises `InputError` if `listen` is unusable or the file cannot be written.
    """
    return asyncio.run(_record(output, daemon, *_loopback(listen), progress, mask=mask))


async def _record(
    output: Path, daemon: Address, host: str, port: int, progress: Progress, *, mask: bool
) -> Totals:
    if port == daemon.port and _is_loopback(daemon.host) and not daemon.unix_socket:
        raise InputError("--listen is the daemon's own address; choose another port")
    stopped = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stopped.set)
    async with AsyncExitStack() as stack:
        try:
            writer = stack.enter_context(RecordingWriter(output))
        except OSError as error:  # The file was made, but its header did not fit.
            output.unlink()
            raise InputError(f"{output}: cannot write: {error.strerror}") from None
        recorder = _Recorder(writer, progress, stopped.set, mask=mask)
        for secret in (*daemon.secrets, os.environ.get("PASEO_PASSWORD", "")):
            recorder.credential(secret)
        proxy = Proxy(replace(daemon, password=None), recorder, progress.warning)
        try:
            address = await stack.enter_async_context(proxy.serving(host, port))
        except OSError as error:
            output.unlink()
            raise InputError(f"cannot listen on {host}:{port}: {os.strerror(error.errno or 0)}") from None
        progress.listening(address)
        await stopped.wait()
    if recorder.failure:
        raise InputError(f"{output}: cannot write: {recorder.failure.strerror}")
    return Totals(recorder.replay.frames, recorder.findings)


def _loopback(listen: str) -> tuple[str, int]:
    with suppress(ValueError):
        target = urlsplit(f"//127.0.0.1:{listen}" if listen.isdigit() else f"//{listen}")
        if target.hostname and target.port is not None and _is_loopback(target.hostname):
            return target.hostname.replace("localhost", "127.0.0.1"), target.port
    raise InputError("--listen: name a port on loopback, such as 127.0.0.1:6768")


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return host == "localhost" or ip_address(host).is_loopback
    return False
