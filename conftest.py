import compileall
import gc
import os
import sys
import tempfile
import uuid
from pathlib import Path

import pytest

gc.set_threshold(50_000)  # Collect rarely: tests, models and schemas are many small objects that stay.


def pytest_configure(config):
    """Keeps fixtures that outlive one test away from the user's cache too."""
    folder = tempfile.TemporaryDirectory()
    config.add_cleanup(folder.cleanup)
    os.environ["PASEO_COMPAT_CACHE_DIR"] = folder.name
    os.environ.pop("PASEO_COMPAT_NO_CACHE", None)


def pytest_sessionstart():
    """Where Python is told to write no bytecode, each subprocess of a test would compile the package."""
    compileall.compile_dir(Path(__file__).with_name("paseo_protocol"), quiet=1)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Saves the test files' bytecode for the next run, since rewriting their assertions takes seconds."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "dont_write_bytecode", False)
        return (yield)


def pytest_collection_finish():
    """Keeps the collected tests out of garbage collections, whose pauses would outlast a short timeout."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def cache_folder(tmp_path_factory, monkeypatch):
    """Gives each test an empty cache of its own."""
    folder = tmp_path_factory.getbasetemp() / "caches" / uuid.uuid4().hex
    monkeypatch.setenv("PASEO_COMPAT_CACHE_DIR", str(folder))
    return folder
