"""Install the full distribution in a clean environment, and use all of it away from the checkout.

Usage: check_wheel.py [--git]
It installs a wheel of the working tree, or with --git the last commit, by a local git URL.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from installations import GIT_URL, ROOT, Installation, build

TOOLKIT = {
    "jinja2",
    "jsonschema",
    "libcst",
    "referencing",
    "starlette",
    "tree_sitter",
    "typer",
}
IMPORTS = """
import sys, paseo_protocol, paseo_protocol.client, paseo_protocol.timeline
paseo_protocol.decode_daemon_frame('{"type": "pong"}')
print(*sys.modules)
"""
TYPED = """
from paseo_protocol.client import Client
from paseo_protocol.messages import Ping

async def ask(client: Client) -> None:
    reveal_type(await client.request(Ping(request_id="")))
"""
FIXTURE = """
import pytest

@pytest.mark.paseo_daemon("0.1.102", "latest")
def test_it_serves(paseo_daemon):
    assert paseo_daemon.add_agent().id in paseo_daemon.agents
"""


def commit(folder, *files):
    """Gives `check` a base to compare with, without which it fails."""
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", *files], ["commit", "-m", "Start"]):
        subprocess.run([*git, *command], cwd=folder, check=True, capture_output=True)


def use_the_toolkit(installed):
    installed.write("wire.json", installed.run("paseo-compat", "export", says='"AgentSnapshot"'))
    installed.run("paseo-compat", "diff", "0.3.1", "0.4.0", says="covers parsing")
    installed.run("paseo-compat", "replay", ROOT / "compat/golden/0.4.0", says="Passed")
    installed.run("paseo-compat", "export", "--format", "typescript", says="interface ServerInfo")
    installed.write(
        "order.json", json.dumps({"type": "object", "properties": {"orderId": {"type": "string"}}})
    )
    installed.write("shim.ts", "// COMPAT(old): added in v1.0.0, remove after 2999-01-01\n")
    installed.write(
        "paseo-compat.toml", 'schemas = "order.json"\ngenerated = "shop"\nsources = ["shim.ts"]\n'
    )
    installed.run("paseo-compat", "reference", "reference", says="index.html")  # Needs templates and assets.
    installed.run("python", "-m", "paseo_protocol.codegen")
    installed.run("python", "-c", "import shop; print(shop.Root(order_id='1').model_dump())", says="orderId")
    commit(installed.home, "order.json", "paseo-compat.toml", "shim.ts")
    installed.run("paseo-compat", "check", says="ok      generated code")
    installed.run("paseo-compat", "scan", says="shim.ts:1")
    zod = ROOT / "tests/zod/project"
    if shutil.which("node") and (zod / "node_modules").is_dir():
        copy = shutil.copytree(zod, installed.home / "zod", symlinks=True)
        exports = ["--app", "InboundSchema", "--daemon", "OutboundSchema"]
        installed.run(
            "paseo-compat", "import-zod", copy / "packages/wire/src/messages.ts", *exports, says="busy"
        )
    else:
        print("skipped import-zod: Node.js, or the packages of tests/zod/project, are not installed")


def use_the_runtime(installed):
    loaded = TOOLKIT.intersection(installed.run("python", "-c", IMPORTS).split())
    if loaded:
        sys.exit(f"the runtime imports {', '.join(sorted(loaded))}")
    with installed.stand_in() as host:
        installed.run("paseoctl", "run", "--host", host, "--provider", "claude", "hi", says="completed")
    installed.write("typed.py", TYPED)
    mypy = [
        sys.executable,
        "-m",
        "mypy",
        "--strict",
        "--python-executable",
        installed.bin / "python",
        "typed.py",
    ]
    revealed = subprocess.run(
        mypy, cwd=installed.home, env=installed.variables, capture_output=True, text=True
    )
    if revealed.returncode or "Pong" not in revealed.stdout:
        sys.exit(f"the type information is missing:\n{revealed.stdout}{revealed.stderr}")


def use_the_app(installed):
    (package,) = installed.bin.parent.glob("lib/*/site-packages/paseo_protocol")
    if strays := [*package.rglob("node_modules"), *package.glob("app/web/src/generated")]:
        sys.exit(f"the wheel carries {strays[0]}")
    # An empty cache shows that the wheel has all that a build needs.
    installed.variables["PASEO_COMPAT_CACHE_DIR"] = str(installed.bin.parent / "cache")
    installed.run("paseoctl", "app", "--build", "site", says="site")
    if not all(any(installed.home.glob(f"site/{name}")) for name in ("index.html", "assets/engine-*.zip.br")):
        sys.exit("the app that the wheel built is not whole")


def main(from_git):
    with tempfile.TemporaryDirectory() as scratch:
        installed = Installation(Path(scratch))
        source = GIT_URL if from_git else build(ROOT, "wheel", Path(scratch, "dist")).as_uri()
        installed.run("pip", "install", f"paseo-protocol @ {source}")
        use_the_toolkit(installed)
        use_the_runtime(installed)
        use_the_app(installed)
        installed.run("pip", "install", f"paseo-protocol[testing] @ {source}")
        installed.write("test_fixture.py", FIXTURE)
        installed.run("pytest", "test_fixture.py", says="2 passed")


if __name__ == "__main__":
    main(sys.argv[1:] == ["--git"]) if sys.argv[1:] in ([], ["--git"]) else sys.exit(__doc__)
