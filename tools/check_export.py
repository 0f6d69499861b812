"""Check that tsc, Ajv and json-schema-to-typescript agree with the models about the golden frames.

Usage: check_export.py [WIRE.ts]
Each golden frame must pass. Then each field that occurs in them is left out once, and made null once, and
each tool must give the verdict that the Python models give. WIRE.ts is checked in place of a fresh export, to
show that a planted fault is found. The npm packages are those of tools/typescript, which `.ci/run` installs.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from paseo_protocol.traffic.recording import read_recording
from paseo_protocol.wire import ProtocolError, decode_app_frame, decode_daemon_frame, parse_status

ROOT = Path(__file__).resolve().parents[1]
PACKAGES = ROOT / "tools/typescript"
PROGRAMS = PACKAGES / "node_modules/.bin"
TAGS = ("type", "status", "kind")
FRAME_TYPES = {"app": "AppFrame", "daemon": "DaemonFrame"}
AS_LITERAL = "({frame}) satisfies wire.{type};"
AS_VALUE = "(<T extends wire.{type}>(frame: T) => frame)({frame});"
UNDECLARED_KEY = "TS2353"
DECODERS = {"app": decode_app_frame, "daemon": decode_daemon_frame}
MOST_SHOWN = 10
SAMPLE_STEP = 5  # Odd, so that the sample has both kinds of edit.


class Case(NamedTuple):
    label: str
    sender: str
    frame: object
    valid: bool


def golden_cases():
    """Returns each distinct valid text frame of the recordings, shortest first."""
    cases = {}
    for file in sorted((ROOT / "compat/golden").rglob("*.jsonl")):
        for frame in read_recording(file).frames:
            if isinstance(frame.data, str) and frame.invalid is None:
                label = f"{file.relative_to(ROOT)}:{frame.line}"
                cases.setdefault(frame.data, Case(label, frame.sender, json.loads(frame.data), True))
    return [cases[text] for text in sorted(cases, key=len)]


def fields_in(value, path=(), kind=()):
    """Yields the path to each key in a value, and its kind: the last two keys, each with the tags beside it.

    So a type that many messages carry is edited in one of them, and not in each.
    """
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from fields_in(item, (*path, index), kind)
    elif isinstance(value, dict):
        tags = tuple(value[tag] for tag in TAGS if isinstance(value.get(tag), str))
        for key, member in value.items():
            yield (*path, key), (*kind, tags, key)
            yield from fields_in(member, (*path, key), (tags, key))


def edited(value, path, replacement):
    """Returns a copy in which the entry at the end of the path gives way to the entries of `replacement`."""
    step, *rest = path
    if not rest:
        return {key: member for key, member in value.items() if key != step} | replacement
    copy = value.copy()
    copy[step] = edited(value[step], rest, replacement)
    return copy


def models_accept(frame, sender):
    try:
        message = getattr(DECODERS[sender](json.dumps(frame)), "message", None)
        if message is not None and message.type == "status":
            parse_status(message)
    except ProtocolError:
        return False
    return True


def edited_cases(golden):
    seen = set()
    for label, sender, frame, _ in golden:
        for path, kind in fields_in(frame):
            if (sender, kind) not in seen:
                seen.add((sender, kind))
                for edit, replacement in (("without", {}), ("with null at", {path[-1]: None})):
                    changed = edited(frame, path, replacement)
                    where = "/".join(map(str, path))
                    yield Case(f"{label} {edit} /{where}", sender, changed, models_accept(changed, sender))


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def export(*options):
    return run(Path(sys.executable).with_name("paseo-compat"), "export", *options)


def tsc_errors(cases, statement, folder):
    """Type-checks each case on a line of its own, and returns the code of each one's error, by index."""
    lines = [statement.format(frame=json.dumps(case.frame), type=FRAME_TYPES[case.sender]) for case in cases]
    (folder / "cases.ts").write_text("\n".join([*lines, 'import type * as wire from "./wire.js";']))
    command = [PROGRAMS / "tsc", "--strict", "--noEmit", "--pretty", "false", "cases.ts"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    errors = [line for line in done.stdout.splitlines() if not line.startswith(" ")]
    found = [re.match(r"cases\.ts\((\d+),\d+\): error (\w+)", error) for error in errors]
    if done.stderr or not all(found):
        sys.exit(f"tsc refuses the types themselves:\n{done.stderr}{done.stdout[-2000:]}")
    return {int(error[1]) - 1: error[2] for error in found}


def tsc_verdicts(module, cases, folder):
    (folder / "wire.ts").write_text(module, "utf-8")
    errors = tsc_errors(cases, AS_LITERAL, folder)
    # A few golden frames have undeclared keys on purpose. tsc allows those only in a slower kind of check.
    again = [index for index, code in errors.items() if code == UNDECLARED_KEY]
    still = tsc_errors([cases[index] for index in again], AS_VALUE, folder)
    refused = errors.keys() - set(again) | {again[position] for position in still}
    return [index not in refused for index in range(len(cases))]


def ajv_verdicts(schema, cases, folder):
    (folder / "frames.json").write_text(json.dumps([case.frame for case in cases]))
    return json.loads(run("node", PACKAGES / "validate.js", schema, folder / "frames.json"))


def agrees(tool, cases, verdicts):
    wrong = [case for case, verdict in zip(cases, verdicts, strict=True) if verdict != case.valid]
    print(f"{tool}: {len(cases) - len(wrong)} of {len(cases)} verdicts are right", flush=True)
    for case in wrong[:MOST_SHOWN]:
        print(f"  it {'refuses' if case.valid else 'accepts'} {case.label}")
    return not wrong


def main(module=None):
    if not PROGRAMS.is_dir():
        sys.exit("Install Node.js, and run `npm install --no-package-lock` in tools/typescript.")
    golden = golden_cases()
    edits = list(edited_cases(golden))
    counts = Counter(case.valid for case in edits)
    print(
        f"{len(golden)} golden frames; {counts[False]} edits that spoil one, and {counts[True]} that do not"
    )
    if not (counts[False] and counts[True]):
        sys.exit("The golden frames are too few to check anything.")
    cases = [*golden, *edits, Case("42", "app", 42, False)]
    ours = Path(module).read_text("utf-8") if module else export("--format", "typescript")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        schema = folder / "wire.json"
        schema.write_text(export("--plain"))
        theirs = run(PROGRAMS / "json2ts", "--no-format", "--input", schema)
        sample = cases[::SAMPLE_STEP]  # Ajv checks this schema in full, and these types are slow to check.
        results = [
            agrees("tsc", cases, tsc_verdicts(ours, cases, folder)),
            agrees("Ajv", cases, ajv_verdicts(schema, cases, folder)),
            agrees("json-schema-to-typescript", sample, tsc_verdicts(theirs, sample, folder)),
        ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
