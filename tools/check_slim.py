"""Install the slim distribution beside aiogram, and run the guide's bot with it.

Usage: check_slim.py
It installs the last commit by a local git URL. A second installation follows the advice that the slim one
prints, becomes the full distribution, and serves the stand-in daemon for the bot, also behind a relay.
"""

import json
import re
import shlex
import sys
import tempfile
from pathlib import Path

from installations import GIT_URL, ROOT, Installation

SLIM = f"{GIT_URL}#subdirectory=slim"
MOST_PACKAGES = 8
# aiogram 3.31 needs a pydantic below 2.14, so it shows that our bounds leave room for other libraries.
NEIGHBOUR = "aiogram==3.31.*"
SIZES = """
import json
from importlib.metadata import distributions

ours = [each for each in distributions() if each.name not in ("pip", "setuptools")]
print(json.dumps({each.name: sum(file.locate().stat().st_size for file in each.files) for each in ours}))
"""
ASK = "import asyncio, sys, aiogram, bot; print(asyncio.run(bot.ask(sys.argv[1], 'Hello')))"
USERS_TESTS = """
def test_something_else():
    assert sum([1, 2]) == 3

def test_with_the_fixture(paseo_daemon):
    assert paseo_daemon.address
"""


def measure(installed):
    """Prints how much is installed, and returns the number of packages."""
    sizes = json.loads(installed.run("python", "-c", SIZES))
    print(f"{len(sizes)} packages, {sum(sizes.values()) / 1e6:.1f} MB: {', '.join(sorted(sizes))}")
    return len(sizes)


def check_advice(slim):
    """Checks that each toolkit command prints one line of advice, and returns the advised commands."""
    for status, *command in [
        (2, "paseo-compat", "check"),
        (1, "paseoctl", "ls"),
        (2, "python", "-m", "paseo_protocol.codegen"),
    ]:
        advice = slim.run(*command, says=f"pip install {GIT_URL}@", status=status)
        if len(advice.splitlines()) != 1:
            sys.exit(f"the advice is more than one line:\n{advice}")
    return [shlex.split(command) for command in advice.partition("Run: ")[2].split("&&")]


def check_pytest(slim):
    slim.write("test_mine.py", USERS_TESTS)
    slim.run("pytest", "-k", "something_else", says="1 passed")
    slim.run("pytest", "-k", "with_the_fixture", says="paseo_daemon: this needs the full", status=1)


def guides_bot():
    guide = (ROOT / "docs/guides/write-a-bot.md").read_text("utf-8")
    return re.search(r'^```python title="bot.py"\n(.*?)^```', guide, re.M | re.S)[1]


def main():
    with tempfile.TemporaryDirectory() as scratch:
        upgraded = Installation(Path(scratch, "upgraded"))
        upgraded.run("pip", "install", SLIM)
        if measure(upgraded) > MOST_PACKAGES:
            sys.exit(f"the slim distribution installs more than {MOST_PACKAGES} packages")
        uninstall, install = check_advice(upgraded)
        upgraded.run(*uninstall, "--yes")
        upgraded.run(*install)
        measure(upgraded)

        slim = Installation(Path(scratch, "slim"))
        slim.run("pip", "install", SLIM, NEIGHBOUR, "pytest")
        slim.write("bot.py", guides_bot())
        with upgraded.stand_in() as address:
            slim.run("python", "-c", ASK, address, says="You said: Hello")
        with upgraded.stand_in(relay=True) as link:
            slim.run("python", "-c", ASK, link, says="the extra `relay`", status=1)
            slim.run("pip", "install", f"paseo-protocol-slim[relay] @ {SLIM}")
            slim.run("python", "-c", ASK, link, says="You said: Hello")
        check_pytest(slim)


if __name__ == "__main__":
    sys.exit(__doc__ if sys.argv[1:] else main())
