"""The gate against the oracle, on a few seeds. `tools/check_soundness.py` searches further."""

import os
from collections import Counter
from itertools import count, islice

import pytest

from oracle.shrinking import shrunk
from oracle.trial import FAULTS, Outcome, random_case, verdicts

CASES = 200 if os.environ.get("PASEO_THOROUGH_TESTS") == "1" else 50
"""This follows tests/effort.py without importing it, because the oracle uses no helper of other tests."""
LONGEST = 1000
"""Characters in a pair of schemas. Longer pairs take most of the time, and are left to the tool."""


def small_cases(conditional):
    cases = ((seed, random_case(seed, conditional=conditional)) for seed in count())
    return islice(((seed, case) for seed, case in cases if len(str(case)) <= LONGEST), CASES)


@pytest.mark.parametrize("conditional", [False, True], ids=["any schemas", "conditions"])
def test_no_pass_has_a_counterexample_and_every_witness_holds(conditional, tmp_path):
    counts = Counter()
    for seed, case in small_cases(conditional):
        for verdict in verdicts(case, tmp_path):
            counts[verdict.outcome] += 1
            if verdict.outcome in FAULTS:
                smallest, its_verdict = shrunk(case, verdict, tmp_path)
                pytest.fail(f"seed {seed}: {its_verdict}\n{smallest}", pytrace=False)
    # A gate that fails everything has no false pass, and an oracle that finds nothing reports none.
    assert counts[Outcome.PASS] > counts.total() * 0.4
    assert counts[Outcome.BREAK] > counts.total() * 0.2
    assert counts[Outcome.BREAK_BY_WITNESS] < counts[Outcome.BREAK] * 0.2
