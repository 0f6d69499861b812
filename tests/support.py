"""Small builders that many tests share."""

import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

from commands import RunningCommand, run_command

from paseo_protocol.schema.loading.documents import Document
from paseo_protocol.schema.loading.loader import load_bundle
from paseo_protocol.schema.model.schema import Schema

ROOT = Path(__file__).parent.parent
STRING, INTEGER, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}


class Memory:
    """A tree of one schema file."""

    def __init__(self, document):
        self.text = json.dumps(document, indent=1)

    def is_file(self, path):
        return path == "/schema.json"

    def read(self, path):
        return Document("schema.json", self.text)


def bundle(document):
    return load_bundle(Path("/schema.json"), Memory(document))


def schema(document):
    return Schema.of(bundle(document).root)


def obj(fields=None, /, **more):
    """An object schema. A key that ends in `?` is optional."""
    fields = {**(fields or {}), **more}
    return {
        "type": "object",
        "properties": {key.rstrip("?"): field for key, field in fields.items()},
        "required": [key for key in fields if not key.endswith("?")],
    }


def tagged(tag, fields=None, /, **more):
    return obj({"type": {"const": tag}, **(fields or {})}, **more)


def union(*branches, tag="type"):
    return {"oneOf": list(branches), "discriminator": {"propertyName": tag}}


def ref(name):
    return {"$ref": f"#/$defs/{name}"}


def protocol(app=(), daemon=(), **definitions):
    """A two-sender protocol whose messages travel in a session envelope."""

    def frames(messages):
        return union(tagged("noop"), tagged("session", message=union(tagged("idle"), *messages)))

    return {"$defs": {"AppFrame": frames(app), "DaemonFrame": frames(daemon), **definitions}}


def session(type, **fields):
    return {"type": "session", "message": {"type": type, **fields}}


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=2))
    return path


def compat(*arguments, cwd=ROOT, stdin=""):
    """Run `paseo-compat` as a user does."""
    done = run_command("paseo-compat", *arguments, cwd=cwd, stdin=stdin)
    assert "Traceback" not in done.stderr, done.stderr
    return done


@contextmanager
def serving(*arguments):
    """Runs a command that prints its address and then serves. Gives the process and the address."""
    with RunningCommand("paseo-compat", *arguments, "--listen", "127.0.0.1:0", text=True) as process:
        yield process, process.stdout.readline().strip()


def findings_of(done, *, notes=False):
    return [f for f in json.loads(done.stdout)["findings"] if notes or f["severity"] != "note"]


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    isolated = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
    command = ["git", *identity, *arguments]
    return subprocess.run(
        command, cwd=folder, env=isolated, check=True, capture_output=True, text=True
    ).stdout
