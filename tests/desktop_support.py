"""Drives the desktop's real windows: waits, runs scripts in pages, and presses keys through the X server."""

import subprocess
import time

from PySide6.QtCore import QEventLoop, QTimer


def until(condition, seconds=120):
    """Runs Qt's event loop until `condition` returns something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        loop = QEventLoop()
        QTimer.singleShot(20, loop.quit)
        loop.exec()
    return result


def evaluate(view, script):
    """Returns the value of a script in a view's page."""
    results = []
    view.page().runJavaScript(script, 0, results.append)
    return until(lambda: results)[0]


def awaited(view, expression):
    """Returns what a promise gives, as text, or the name of its error."""
    settle = "value => window.outcome = `${value}`, error => window.outcome = error.name"
    evaluate(view, f"window.outcome = ''; (async () => {expression})().then({settle}); 0")
    return until(lambda: evaluate(view, "window.outcome"))


def shows(view, text):
    until(lambda: text in (evaluate(view, "document.body?.innerText") or ""))


def xdotool(*arguments):
    return subprocess.run(["xdotool", *map(str, arguments)], capture_output=True, text=True).stdout


def focus(widget):
    widget.window().raise_()
    widget.window().activateWindow()
    widget.setFocus()
    until(widget.hasFocus)


def click(view, selector, button=1):
    box = f"document.querySelector({selector!r}).getBoundingClientRect()"
    # Chromium drops a click that comes before it has drawn the element.
    awaited(view, "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    x, y = (int(evaluate(view, f"{box}.{edge} + 5")) for edge in ("x", "y"))
    corner = view.mapToGlobal(view.rect().topLeft())
    xdotool("mousemove", corner.x() + x, corner.y() + y, "click", button)


def choose(widget, name):
    (action,) = (action for action in widget.actions() if action.text() == name)
    action.trigger()
