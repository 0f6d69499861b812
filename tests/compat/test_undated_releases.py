"""A release of someone else's may have no known date, and those before it may be missing."""

import json
from datetime import date

import pytest

from paseo_protocol.compat.window import require_old_enough
from paseo_protocol.schema.history.releases import shipped_releases
from paseo_protocol.schema.loading.loader import load_bundle
from paseo_protocol.versions import Version

ONE, TWO, THREE = map(Version.parse, ["1.0.0", "2.0.0", "3.0.0"])


def test_a_null_date_is_read_and_written_back(tmp_path):
    row = {"version": "1.0.0", "date": None, "partial": True}
    (file := tmp_path / "wire.json").write_text(json.dumps({"x-releases": [row], "type": "string"}))
    assert [release.to_json() for release in load_bundle(file).releases] == [row]


def test_it_can_be_the_floor_only_once_a_later_release_is_old_enough():
    dates = {ONE: date(2020, 1, 1), TWO: None, THREE: date(2026, 1, 1)}
    require_old_enough(TWO, dates, date(2026, 7, 1))
    with pytest.raises(ValueError, match=r"2\.0\.0 has no date.* can be 1\.0\.0 at most"):
        require_old_enough(TWO, dates, date(2026, 6, 30))


@pytest.mark.parametrize(
    ("version", "read_as"),
    [
        ("0.11.1", "0.11.1"),
        ("0.11.2", "0.11.1"),
        ("0.15.2", "0.17.4"),
        ("0.17.0", "0.17.4"),
        ("0.2.2", "0.2.1"),
        ("0.4.0-beta.1", "0.3.1"),
    ],
)
def test_a_release_in_the_gap_before_a_partial_one_is_read_as_that_one(version, read_as):
    assert str(shipped_releases().stand_in_for(Version.parse(version))) == read_as
