from datetime import date

import pytest

from paseo_protocol.tags.terms import Floor, is_placeholder, read_terms


@pytest.mark.parametrize(
    ("text", "added_in", "remove_after"),
    [
        ("added in v0.2.0, remove after 2027-01-01", "0.2.0", "2027-01-01"),
        ("ADDED IN V0.2.0-BETA.1, REMOVE AFTER 2027-01-01.", "0.2.0-beta.1", "2027-01-01"),
        ("added in v0.3.x, take the gate out after 2027-02-01.", "0.3.x", "2027-02-01"),
        ("added 2026-06-02, remove after 2026-12-02", None, "2026-12-02"),
        ("added 2026.06.02, remove after 2026.12.02", None, "2026-12-02"),
        ("added on 2026-06-02 in v1.4.0; expires 2026-12-02", "1.4.0", "2026-12-02"),
        ("added in v1.4.0 on 2026-06-02, delete by 2026-12-02", "1.4.0", "2026-12-02"),
        ("Added in Acme 2.1. Can be removed after 2027-03-04", "2.1", "2027-03-04"),
        ("the key was renamed in v1.2.0; needed until 2027-03-04", "1.2.0", "2027-03-04"),
        ("renamed in v1.0.0, shim added in v1.1.0, until 2027-03-04", "1.1.0", "2027-03-04"),
        ("old drafts carry a folder. Stop reading it after 2026-11-01.", None, "2026-11-01"),
        ("keep through 2027-01-20 for apps before v0.2.0", None, "2027-01-20"),
        ("drop rows written after 2028-01-01; remove after 2027-01-01", None, "2027-01-01"),
        ("remove the reader after 2027-01-01, and the column after 2027-06-01", None, "2027-06-01"),
        ("hosts before v0.2.1 (2026-07-24) omit this", None, None),
        ("hosts sent this until 2026-07-24", None, None),
        ("the flag was removed on 2026-07-24", None, None),
        ("remove the spaces. Hosts after 2026-07-24 do so", None, None),
        ("keeps old apps working", None, None),
    ],
)
def test_version_and_date(text, added_in, remove_after):
    terms = read_terms(text)
    assert terms.added_in == added_in
    assert terms.remove_after == (remove_after and date.fromisoformat(remove_after))
    assert (terms.floors, terms.condition, terms.bad_date) == ((), None, None)


@pytest.mark.parametrize(
    "written",
    [
        *(
            "2027-01-20",
            "2027/1/20",
            "20270120",
            "2027\u201101\u201120",
            "2027-01-20T00:00:00Z",
            "`2027-01-20`",
        ),
        *("20.01.2027", "1/20/2027", "20/1/2027", "20-JAN-2027", "20th of January 2027"),
        *("January 20, 2027", "jan. 20th 2027", "Wednesday, January 20, 2027"),
    ],
)
def test_spellings_of_a_date(written):
    assert read_terms(f"remove after {written}.").remove_after == date(2027, 1, 20)


@pytest.mark.parametrize(
    ("written", "fault"),
    [
        *((day, "impossible") for day in ("2027-02-30", "2027-13-01", "0000-01-01", "31 April 2027")),
        *((day, "ambiguous") for day in ("03/04/2027", "3.4.2027", "1/20/27", "March 2027", "2027-03")),
    ],
)
def test_a_bad_date_is_never_guessed(written, fault):
    terms = read_terms(f"remove after {written}")
    assert (terms.remove_after, terms.bad_date.written, terms.bad_date.fault) == (None, written, fault)


@pytest.mark.parametrize(
    ("text", "floors", "condition"),
    [
        ("remove after 2027-01-24 at daemon floor >= v0.2.0.", [("daemon", "0.2.0")], None),
        ("drop when floor >= v0.1.80", [(None, "0.1.80")], None),
        ("delete once the oldest daemon is >= v0.1.70 (target: 2026-11-02)", [("daemon", "0.1.70")], None),
        ("remove once the client floor reaches 2.0.0-rc.1.", [("app", "2.0.0-rc.1")], None),
        ("keep until the minimum supported host version is at least v3.1", [("daemon", "3.1")], None),
        ("remove when app floor ≥ v1.0 and daemon floor >= v2.0", [("app", "1.0"), ("daemon", "2.0")], None),
        (
            "remove once app floor >= v1.0 and caches expire",
            [("app", "1.0")],
            "once app floor >= v1.0 and caches expire",
        ),
        ("remove once the Node floor is >= 22.1", [], "once the Node floor is >= 22.1"),
        ("remove after 2027-01-01 when nobody has the old cache.", [], "when nobody has the old cache"),
        ("drop the key if the app is old. Remove after 2027-01-01", [], None),
        ("drop the key when sending", [], None),
    ],
)
def test_floors_and_conditions(text, floors, condition):
    terms = read_terms(text)
    assert (terms.floors, terms.condition) == (tuple(Floor(*floor) for floor in floors), condition)


@pytest.mark.parametrize("written", ["v0.3.x", "v0.1.X", "vX.Y.Z", "v1.*", "vNEXT", "TBD"])
def test_placeholders(written):
    assert is_placeholder(read_terms(f"added in {written}, remove soon").added_in)


def test_a_prerelease_is_no_placeholder():
    assert not is_placeholder("1.0.0-next.1")
