"""Check that `paseo-compat adopt` can take up real releases, starting from our schemas cut back in time.

Usage: check_adopt.py FOLDER [START VERSION...]
The folder has releases/VERSION.json. By default, 0.4.0 and then 0.5.0-beta.4 are adopted on top of 0.3.1.
Each view must equal its file, no earlier digest may change, and the commands get a minute for two releases.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from check_views import compare

from paseo_protocol.compat.digests import digests_of
from paseo_protocol.project.adoption.annotating import set_body
from paseo_protocol.project.adoption.draft import Draft
from paseo_protocol.schema.annotations import version_in
from paseo_protocol.schema.history.releases import Releases
from paseo_protocol.schema.loading.keywords import walk
from paseo_protocol.schema.loading.loader import load_bundle
from paseo_protocol.schema.model.fingerprints import Fingerprints
from paseo_protocol.versions import Version

ROOT = Path(__file__).parent.parent
SECONDS_FOR_EACH = 30
SETTINGS = """\
schemas = "schemas"
digests = "digests.json"
waivers = "waivers.toml"
differences = "differences.toml"
"""


def cut_back(schemas, last):
    """Removes from a folder of schemas all that they say about the releases after `last`."""

    def is_later(notes, key):
        return (version_in(notes, key) or last) > last

    def is_new(fragment):
        return not isinstance(fragment, bool) and any(is_later(link, "x-since") for link in fragment.chain())

    bundle, draft = load_bundle(schemas), Draft(schemas)
    for part in sorted(bundle.fragments(), key=lambda part: -len(part.place.steps)):
        written = draft.edit(part.place)
        for key in [key for key, field in part.get("properties", {}).items() if is_new(field)]:
            del written["properties"][key]
        for keyword in part.keys() & {"oneOf", "anyOf", "x-refine"}:
            pairs = zip(written[keyword], part[keyword], strict=True)
            written[keyword] = [text for text, branch in pairs if not is_new(branch)] or [False]
        for value in [
            value for value, notes in part.get("x-values", {}).items() if is_later(notes, "x-since")
        ]:
            written["enum"].remove(value)
            del written["x-values"][value]
        if is_later(part, "x-until"):
            del written["x-until"]
        for key, field in written.get("properties", {}).items():
            if field is not True and field.pop("is required", False):
                written["required"] = list(dict.fromkeys([*written.get("required", ()), key]))
        if "required" in written and "properties" in part:
            gone = part["properties"].keys() - written["properties"].keys()
            written["required"] = [key for key in written["required"] if key not in gone]
        entries = [entry for entry in written.pop("x-history", ()) if not is_later(entry, "since")]
        for entry in entries:
            if not is_later(entry, "until"):
                written.setdefault("x-history", []).append(entry)
            elif "schema" in entry:
                set_body(written, entry["schema"])
            else:
                written["is required"] = entry["required"]  # For its object, which comes later in this loop.
    table = draft.file(bundle.release_table.document.name)
    table["x-releases"] = [row for row in table["x-releases"] if not is_later(row, "version")]
    remove_unreached(draft)
    for name, text in draft.texts().items():
        Path(name).write_text(text)


def remove_unreached(draft):
    """Removes the definitions that no frame leads to, so that `adopt` cannot find its answers among them."""
    definitions, reached, pending = draft.load().definitions, set(), ["AppFrame", "DaemonFrame"]
    while pending:
        if (name := pending.pop()) not in reached:
            reached.add(name)
            pending += [part.target.name for part in walk(definitions[name]) if part.target is not None]
    for name in definitions.keys() - reached:
        del draft.file(definitions[name].place.document.name)["$defs"][name]


def make_project(project, last):
    """Sets up a project whose last release is `last`, and returns our real digests up to there."""
    shutil.copytree(ROOT / "schemas", project / "schemas")
    shutil.copy(ROOT / "compat" / "differences.toml", project)
    (project / "paseo-compat.toml").write_text(SETTINGS)
    cut_back(project / "schemas", last)
    stored = json.loads((ROOT / "compat" / "digests.json").read_text())
    stored["releases"] = {v: digest for v, digest in stored["releases"].items() if Version.parse(v) <= last}
    (project / "digests.json").write_text(json.dumps(stored))
    return stored["releases"]


def faults_of(folder, project, start, versions):
    earlier = make_project(project, Version.parse(start))
    program, began = Path(sys.executable).with_name("paseo-compat"), os.times()
    for version in versions:
        command = [
            program,
            "adopt",
            folder / "releases" / f"{version}.json",
            version,
            "--today",
            "2026-09-01",
        ]
        done = subprocess.run(command, cwd=project, capture_output=True, text=True)
        if done.returncode:
            yield f"{version}: {done.stderr.strip()}"
            return
    # Processor time, so that a busy machine does not fail the check.
    seconds = sum(os.times()[2:4]) - sum(began[2:4])
    print(f"adopted {', '.join(versions)} on top of {start} in {seconds:.0f} s of processor time")
    if seconds > SECONDS_FOR_EACH * len(versions):
        yield f"took more than {SECONDS_FOR_EACH * len(versions)} s"
    ours, prints = Releases(load_bundle(project / "schemas")), Fingerprints(tells_openness=True)
    for version in versions:
        yield from (f"{version}: {line}" for line in compare(folder, ours, Version.parse(version), prints)[0])
    computed = {str(version): digest for version, digest in digests_of(ours, Fingerprints()).items()}
    yield from (
        f"{version}: its digest changed" for version in earlier if computed[version] != earlier[version]
    )
    if json.loads((project / "digests.json").read_text())["releases"] != computed:
        yield "the recorded digests are not those of the schemas"


def main(folder, start="0.3.1", *versions):
    with tempfile.TemporaryDirectory() as project:
        faults = list(
            faults_of(Path(folder).resolve(), Path(project), start, versions or ("0.4.0", "0.5.0-beta.4"))
        )
    print(*faults, f"{len(faults)} faults", sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 1 and len(sys.argv) != 3 else __doc__)
