"""Clean virtual environments, for the checks that use the package as an installed product."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# The pip that comes with Python 3.11 refuses a named requirement whose URL has no host.
GIT_URL = "git+" + ROOT.as_uri().replace("file://", "file://localhost", 1)


def build(project, target, folder):
    """Builds the "wheel" or the "sdist" of a project into a new folder, and returns its path."""
    command = [sys.executable, "-m", "hatchling", "build", "-t", target, "-d", folder]
    subprocess.run(command, cwd=project, check=True, capture_output=True)
    (built,) = folder.iterdir()
    return built


class Installation:
    """An empty virtual environment, with a working folder away from the checkout."""

    def __init__(self, folder):
        self.home = folder / "home"
        self.home.mkdir(parents=True)
        self.bin = folder / "environment" / "bin"
        self.variables = {
            key: value for key, value in os.environ.items() if not key.startswith(("PYTHON", "PASEO"))
        }
        subprocess.run([sys.executable, "-m", "venv", self.bin.parent], check=True)

    def run(self, program, *arguments, says="", status=0):
        """Runs an installed program and returns its output. Ends the check unless it behaves as expected."""
        command = [self.bin / program, *arguments]
        done = subprocess.run(command, cwd=self.home, env=self.variables, capture_output=True, text=True)
        output = done.stdout + done.stderr if status else done.stdout
        if done.returncode != status or says not in output:
            sys.exit(f"{program} {' '.join(map(str, arguments))} failed:\n{done.stdout[-2000:]}{done.stderr}")
        short_words = [word for word in map(str, arguments[:2]) if "\n" not in word and "/" not in word]
        print("ok", program, *short_words, flush=True)
        return output

    def write(self, name, text):
        (self.home / name).write_text(text)

    @contextmanager
    def stand_in(self, *, relay=False):
        """Serves a stand-in daemon on loopback, and gives its address, or with `relay` its pairing link."""
        command = [
            self.bin / "paseo-compat",
            "daemon",
            "--listen",
            "127.0.0.1:0",
            *(["--relay"] if relay else []),
        ]
        with subprocess.Popen(
            command, cwd=self.home, env=self.variables, stdout=subprocess.PIPE, text=True
        ) as daemon:
            try:
                if relay:
                    daemon.stdout.readline()
                yield daemon.stdout.readline().strip() or sys.exit("the daemon did not start")
            finally:
                daemon.terminate()
