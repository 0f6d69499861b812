"""Shows the library's warnings as notices, and keeps every other log record off the screen."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from paseo_protocol.cli.ctl.screen import notice
from paseo_protocol.client.core.session import log
from paseo_protocol.links import without_links


class _Notices(logging.Handler):
    """Prints each of the client's warnings once, escaped and with no traceback.

    Other libraries would log tracebacks, and the daemon's text as it came.
    """

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._shown: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if record.name == log.name:
            self.show(record.getMessage())

    def show(self, warning: object, *_: object, **__: object) -> None:
        if (text := str(warning)) not in self._shown:
            self._shown.add(text)
            notice(f"Warning: {without_links(text)}")


@contextmanager
def showing_warnings() -> Iterator[None]:
    """Prints on standard error the warnings that the client logs or issues within the block."""
    notices = _Notices()
    logging.root.addHandler(notices)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = notices.show  # type: ignore[assignment]
            yield
    finally:
        logging.root.removeHandler(notices)
