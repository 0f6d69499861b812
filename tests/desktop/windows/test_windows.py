"""Windows, menus, projects (T15.3), links and notifications."""

import os
import signal

from desktop_support import awaited, choose, click, evaluate, focus, shows, until, xdotool
from PySide6.QtCore import QTimer, QUrl
from PySide6.QtWidgets import QApplication, QSystemTrayIcon

from paseo_protocol.desktop import urls
from paseo_protocol.desktop.geometry import DEFAULT_SIZE


def add_link(view, href, target):
    script = f"""document.getElementById("link")?.remove();
        document.body.append(Object.assign(document.createElement("a"), {{
            id: "link", href: "{href}", target: "{target}", textContent: "A link",
            style: "position: fixed; top: 400px; left: 400px; z-index: 99" }}))"""
    evaluate(view, script)


def test_the_menus_get_the_keys_that_the_app_leaves(desktop, window):
    window.resize(1000, 700)
    evaluate(window.view, "keep = event => { event.preventDefault(); window.kept = event.key }")
    evaluate(window.view, "addEventListener('keydown', keep)")
    xdotool("key", "ctrl+n")  # A terminal keeps it like this.
    until(lambda: evaluate(window.view, "window.kept") == "n")
    evaluate(window.view, "removeEventListener('keydown', keep)")
    assert len(desktop.windows) == 1
    xdotool("key", "ctrl+n")
    (second,) = until(lambda: desktop.windows[1:])
    assert second.size().toTuple() == DEFAULT_SIZE
    until(lambda: evaluate(second.view, "document.title"))
    focus(second.view)
    until(lambda: click(second.view, "body") or evaluate(second.view, "navigator.userActivation.isActive"))
    xdotool("key", "ctrl+w")
    until(lambda: desktop.windows == [window])


def test_open_folder(desktop, window, tmp_path):
    (project := tmp_path / "my shop é").mkdir()

    def pick():
        dialog = QApplication.activeModalWidget()
        dialog.selectFile(str(project))
        dialog.accept()

    QTimer.singleShot(0, pick)
    choose(window, "Open Folder…")
    assert desktop.windows[1].view.page().requestedUrl() == QUrl(urls.project_url(str(project)))


def test_an_app_that_crashed_says_so_and_can_be_reloaded(desktop):
    crashed = desktop.open_window()
    until(lambda: evaluate(crashed.view, "document.title"))
    assert crashed.statusBar().isHidden()
    os.kill(crashed.view.page().renderProcessPid(), signal.SIGKILL)
    until(crashed.statusBar().isVisible)
    choose(crashed, "Reload")
    until(crashed.statusBar().isHidden)
    until(lambda: evaluate(crashed.view, "document.title"))


def test_open_in_new_window(desktop, window):
    click(window.view, "a[href*='/agent/']", button=3)
    menu = until(QApplication.activePopupWidget)
    (action,) = menu.actions()
    assert action.text() == "Open in New Window"
    action.trigger()
    menu.close()
    second = desktop.windows[1]
    until(lambda: second.windowTitle() == "Worker · Rambla")
    assert "Overview" in window.windowTitle()
    choose(second, "Open in New Window")
    until(lambda: desktop.windows[2].view.url() == second.view.url())


def test_a_project_opens_once(desktop):
    opened = desktop.open_window("/work/shop")
    until(lambda: opened.view.url().fragment().startswith("/h/"))
    assert "/workspace/" in opened.view.url().fragment()
    evaluate(opened.view, "location.hash = '#/hosts'; isOld = true")
    loads = []
    opened.view.loadStarted.connect(lambda: loads.append(1))
    choose(opened, "Reload")
    until(
        lambda: loads and not opened.view.page().isLoading() and not evaluate(opened.view, "!!window.isOld")
    )
    shows(opened.view, "Worker")
    assert opened.view.url().fragment() == "/hosts"


def test_links_never_open_in_the_apps_page(desktop, window, site, opened_outside):
    evaluate(window.view, "wasKept = true")
    for target in ("_blank", "_self"):
        add_link(window.view, "https://example.invalid/page", target)
        click(window.view, "#link")
        assert until(lambda: opened_outside) == ["https://example.invalid/page"]
        opened_outside.clear()
        add_link(window.view, f"{site.url}{target}", target)
        click(window.view, "#link")
        until(lambda target=target: window.pane and window.pane.view.url().path() == f"/{target}")
    evaluate(window.view, f"document.getElementById('link').remove(); location = '{site.url}scripted'")
    assert awaited(window.view, "fetch('icon.svg').then(() => wasKept)") == "true"
    assert window.view.url().toString().startswith(urls.HOME)
    assert (desktop.windows, opened_outside) == ([window], [])


def test_a_notification_goes_to_the_system(window, tmp_path, monkeypatch):
    program, record = tmp_path / "notify-send", tmp_path / "arguments"
    program.write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" > {record}.new && mv {record}.new {record}\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    assert evaluate(window.view, "Notification.permission") == "granted"
    evaluate(window.view, "void new Notification('-Worker', { body: 'a <b>', tag: '#/hosts' })")
    until(record.exists)
    assert record.read_text().splitlines() == ["--app-name=Rambla", "--", "-Worker", "a &lt;b&gt;"]


def test_a_click_on_a_notification_in_the_tray_opens_its_page(desktop, window, monkeypatch):
    shown, tray = [], desktop.notifier.tray
    monkeypatch.setattr(QSystemTrayIcon, "isSystemTrayAvailable", lambda: True)
    monkeypatch.setattr(tray, "showMessage", lambda title, body, _: shown.append((title, body)))
    for body in ("Done", "Done", "Failed"):  # Each window reports the same news.
        notify = f"new Notification('Worker', {{ body: '{body}', tag: '#/hosts' }})"
        evaluate(window.view, f"void {notify}")
    until(lambda: ("Worker", "Failed") in shown)
    assert shown == [("Worker", "Done"), ("Worker", "Failed")]
    tray.messageClicked.emit()
    until(lambda: "Hosts" in window.windowTitle())


def test_the_apps_copy_buttons_work(window):
    click(window.view, "h1")
    assert awaited(window.view, "navigator.clipboard.writeText('copied')") == "undefined"
    until(lambda: QApplication.clipboard().text() == "copied")
