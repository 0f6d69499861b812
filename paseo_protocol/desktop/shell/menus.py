"""A window's menu bar, and the context menu of the app's page."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction, QDesktopServices, QKeySequence
from PySide6.QtWebEngineCore import QWebEnginePage
from PySide6.QtWidgets import QFileDialog, QMenu

from paseo_protocol.desktop import urls

if TYPE_CHECKING:
    from paseo_protocol.desktop.shell.window import Window

_Action = QWebEnginePage.WebAction
_EDITS = {
    "Undo": _Action.Undo,
    "Redo": _Action.Redo,
    "Cut": _Action.Cut,
    "Copy": _Action.Copy,
    "Paste": _Action.Paste,
    "Select All": _Action.SelectAll,
}
_ZOOM_STEP = 1.1


def fill_menu_bar(window: Window) -> None:
    """Adds the menus. Their actions also become the window's, which finds them by their keys."""
    desktop = window.desktop

    def add(menu: QMenu, name: str, act: Callable[[], object], *shortcuts: str) -> None:
        action = _add(menu, name, act)
        action.setShortcuts([QKeySequence(each) for each in shortcuts])
        window.addAction(action)

    def trigger(action: QWebEnginePage.WebAction) -> None:
        window.focused_view().triggerPageAction(action)

    def zoom(factor: float) -> None:
        view = window.focused_view()
        view.setZoomFactor(view.zoomFactor() * factor)

    def open_folder() -> None:
        if folder := QFileDialog.getExistingDirectory(window, "Open a project"):
            desktop.open_window(folder)

    file = window.menuBar().addMenu("&File")
    add(file, "New Window", desktop.open_window, "Ctrl+N")
    add(file, "Open in New Window", lambda: desktop.open_window(url=window.view.url()))
    add(file, "Open Folder…", open_folder, "Ctrl+O")
    file.addSeparator()
    add(file, "Close Window", window.close, "Ctrl+W")
    add(file, "Quit", desktop.close_windows, "Ctrl+Q")

    edit = window.menuBar().addMenu("&Edit")
    for name, action in _EDITS.items():
        add(edit, name, partial(trigger, action))

    view = window.menuBar().addMenu("&View")
    add(view, "Back", partial(trigger, _Action.Back), "Alt+Left")
    add(view, "Forward", partial(trigger, _Action.Forward), "Alt+Right")
    add(view, "Reload", partial(trigger, _Action.Reload), "Ctrl+R")
    add(view, "Force Reload", partial(trigger, _Action.ReloadAndBypassCache), "Ctrl+Shift+R")
    view.addSeparator()
    add(view, "Browser Pane", window.toggle_pane, "Ctrl+Shift+B")
    add(view, "Address Bar", window.focus_address, "Ctrl+L")
    view.addSeparator()
    add(view, "Zoom In", partial(zoom, _ZOOM_STEP), "Ctrl++", "Ctrl+=", "Ctrl+Shift++")
    add(view, "Zoom Out", partial(zoom, 1 / _ZOOM_STEP), "Ctrl+-")
    add(view, "Actual Size", lambda: window.focused_view().setZoomFactor(1), "Ctrl+0")


def show_context_menu(window: Window, point: QPoint) -> None:
    """Offers what can be done with the link, the field or the selection at a point of the app's page."""
    request = window.view.lastContextMenuRequest()
    link = request.linkUrl()
    menu = QMenu(window)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    if urls.destination(link.toString()) == "app":
        _add(menu, "Open in New Window", lambda: window.open_link(link))
    elif urls.pane_may_show(link.toString()):
        _add(menu, "Open in Browser Pane", lambda: window.show_pane().open(link))
        _add(menu, "Open in System Browser", lambda: QDesktopServices.openUrl(link))
        _add(menu, "Copy Link", partial(window.view.triggerPageAction, _Action.CopyLinkToClipboard))
    else:
        for name in _EDITS if request.isContentEditable() else ["Copy"]:
            action = _add(menu, name, partial(window.view.triggerPageAction, _EDITS[name]))
            action.setEnabled(window.view.pageAction(_EDITS[name]).isEnabled())
    menu.popup(window.view.mapToGlobal(point))


def _add(menu: QMenu, name: str, act: Callable[[], object]) -> QAction:
    action = menu.addAction(name)
    action.triggered.connect(lambda: act())  # Qt would pass whether the action is checked.
    return action
