"""Check that our view of each release says the same as that release's own validator.

Usage: check_views.py FOLDER [SCHEMAS]
The folder has releases/VERSION.json, and may have VERSION.partial.json for a partial release. SCHEMAS is ours
unless given. The recorded differences are subtracted first, and one about a field, a value or a branch that
no release needs is a fault.
"""

import sys
from collections import defaultdict
from pathlib import Path

from paseo_protocol.compat.sides import Side
from paseo_protocol.project.adoption.differences import read_differences
from paseo_protocol.project.adoption.proof import view_differences
from paseo_protocol.project.adoption.subtraction import subtract
from paseo_protocol.report.wording import spans
from paseo_protocol.schema.history.releases import Releases, shipped_releases
from paseo_protocol.schema.loading.loader import load_bundle
from paseo_protocol.schema.model.fingerprints import Fingerprints
from paseo_protocol.schema.model.roots import Roots

RECORDED = Path(__file__).parent.parent / "compat" / "differences.toml"


def file_of(folder, version):
    partial = folder / f"{version}.partial.json"
    return partial if partial.exists() else folder / "releases" / f"{version}.json"


def compare(folder, ours, version, prints):
    """Returns where a view differs from the release's own schema, and the recorded differences it needs."""
    real = load_bundle(file_of(folder, version))
    theirs, used = subtract(real, ours.at(version), read_differences(RECORDED))
    return view_differences(
        Side("theirs", Releases(theirs)), Side("ours", ours, version), Roots(), prints
    ), used


def main(folder, schemas=None):
    ours = Releases(load_bundle(schemas)) if schemas else shipped_releases()
    whole = {release.version for release in ours.bundle.releases if not release.partial}
    versions = [each for each in ours.versions if each in whole or file_of(folder, each).exists()]
    found, needed, prints = defaultdict(list), set(), Fingerprints(tells_openness=True)
    for version in versions:
        differences, used = compare(folder, ours, version, prints)
        needed |= used
        for difference in differences:
            found[difference].append(str(version))
    labels = list(map(str, versions))
    faults = [f"{spans(where, labels)}: {what}" for what, where in found.items()]
    faults += [
        f"{one.where}: no release needs it"
        for one in read_differences(RECORDED)
        if not one.omit and one not in needed
    ]
    for fault in faults:
        print(fault)
    print(f"{len(labels)} releases, {spans(labels, labels)}: {len(needed)} recorded, {len(faults)} faults")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])) if len(sys.argv) in (2, 3) else __doc__)
