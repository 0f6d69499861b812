import compileall
from pathlib import Path


def pytest_sessionstart():
    """Where Python is told to write no bytecode, each subprocess of a test would compile the package."""
    compileall.compile_dir(Path(__file__).with_name("paseo_protocol"), quiet=1)
