"""The real command in processes of its own: discovery, handing over, and what lasts between starts."""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from desktop_support import until, xdotool

from paseo_protocol.desktop.storage import data_folder
from paseo_protocol.standin import StandIn

PASEOCTL = Path(sys.executable).with_name("paseoctl")


@pytest.fixture
def start(tmp_path, real_cache, monkeypatch):
    for name in ("PASEO_HOST", "PASEO_LISTEN", "PASEO_PASSWORD"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PASEO_HOME", str(tmp_path))
    monkeypatch.setenv("PASEO_COMPAT_CACHE_DIR", str(real_cache))
    monkeypatch.setenv("QTWEBENGINE_CHROMIUM_FLAGS", "--disable-gpu --no-proxy-server")
    processes = []

    def start_one(*arguments):
        processes.append(subprocess.Popen([PASEOCTL, *arguments], cwd=tmp_path))
        return processes[-1]

    yield start_one
    for process in processes:
        process.kill()
        process.wait()


def window_of(process, title):
    def find():
        assert process.poll() is None
        return xdotool("search", "--all", "--onlyvisible", "--pid", process.pid, "--name", title).split()

    return until(find)[0]


def bounds_of(window):
    found = dict(re.findall(r"(\w+)=(-?\d+)", xdotool("getwindowgeometry", "--shell", window)))
    return [int(found[name]) for name in ("X", "Y", "WIDTH", "HEIGHT")]


def test_three_starts_on_a_unix_socket(start, tmp_path):
    (project := tmp_path / "my shop #1 é").mkdir()
    with tempfile.TemporaryDirectory() as short, StandIn(listen=Path(short, "daemon.sock")) as daemon:
        (tmp_path / "paseo.pid").write_text(json.dumps({"listen": daemon.address}))
        daemon.add_agent(cwd=str(project.resolve()), title="Worker")
        file = data_folder([daemon.address], os.environ, is_named=False) / "window.json"
        file.parent.mkdir(parents=True)
        file.write_text(json.dumps({"version": 1, "x": 5000, "y": -700, "width": 900, "height": 600}))

        first = start("desktop")
        main = window_of(first, "Overview")
        assert bounds_of(main) == [700, 40, 900, 600]

        # The next window must find the daemon anew, as after a restart on another address.
        os.link(Path(short, "daemon.sock"), moved := Path(short, "moved.sock"))
        (tmp_path / "paseo.pid").write_text(json.dumps({"listen": str(moved)}))
        Path(short, "daemon.sock").unlink()
        assert start(project.name).wait(60) == 0
        later = window_of(first, "my shop #1")
        assert bounds_of(later)[2:] == [1200, 800]

        xdotool("windowmove", main, 120, 80, "windowsize", main, 1000, 640)
        xdotool("windowraise", later, "windowfocus", "--sync", later)
        until(lambda: xdotool("key", "alt+Down") or xdotool("getwindowname", later).startswith("Worker"))
        until(lambda: any("timeline" in type(message).__name__.lower() for message in daemon.received))
        storage = file.parent / "storage"
        until(lambda: any(b"Worker" in each.read_bytes() for each in storage.rglob("IndexedDB/**/*.log")))
        first.terminate()
        assert first.wait(60) == 0
        assert json.loads(file.read_text())["width"] == 1000

        # Only the stored cache tells the app which agent was open last.
        third = start("desktop")
        assert bounds_of(window_of(third, "Worker")) == [120, 80, 1000, 640]
        third.kill()  # Once its daemon has gone, it would try the default address.
        third.wait()


def test_the_demo_after_a_crash_and_with_damaged_files(start):
    file = data_folder([], os.environ, is_named=False) / "window.json"
    file.parent.mkdir(parents=True)
    file.with_name("lock").touch()
    crashed = start("desktop", "--demo")
    window_of(crashed, "Rambla")
    crashed.kill()
    crashed.wait()
    file.write_text('{"version": 1, "x"')
    process = start("desktop", "--demo")
    window = window_of(process, r"^\([0-9]\) Overview")
    assert bounds_of(window)[2:] == [1200, 800]
    xdotool("windowfocus", "--sync", window, "key", "ctrl+q")
    assert process.wait(60) == 0
    assert json.loads(file.read_text())["version"] == 1


def test_without_a_display(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    done = subprocess.run([PASEOCTL, "desktop", "--demo"], capture_output=True, text=True)
    assert (done.returncode, "there is no display" in done.stderr) == (1, True)
