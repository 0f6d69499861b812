"""The rules, the tests and the code refer to each other."""

import re

from support import ROOT

RULES = re.findall(r"^- \*\*(T\d+\.\d+)\*\*", (ROOT / "docs/timeline-rules.md").read_text("utf-8"), re.M)
ENGINE = {path.name: path.read_text("utf-8") for path in (ROOT / "paseo_protocol/timeline").glob("*.py")}


def test_every_rule_has_a_test():
    sources = "".join(path.read_text("utf-8") for path in (ROOT / "tests").rglob("test_*.py"))
    names = " ".join(re.findall(r"def (test_\w+)", sources))
    tested = {f"T{section}.{rule}" for section, rule in re.findall(r"_t(\d+)_(\d+)(?=_)", names)}
    needed = [rule for rule in RULES if not rule.startswith(("T1.", "T14."))]  # Terms; the state machine.
    assert needed
    assert [rule for rule in needed if rule not in tested] == []


def test_every_rule_that_the_engine_cites_is_stated():
    assert set(re.findall(r"\bT\d+\.\d+", "".join(ENGINE.values()))) <= set(RULES)


def test_the_manuals_example_runs():
    [example] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/timeline.md").read_text("utf-8"), re.S)
    names = {}
    exec(example, names)
    assert names["sync"].is_current("a1")


def test_t13_5_what_only_older_daemons_need_is_tagged():
    tags = set(re.findall(r"COMPAT\((\w+)\)", "".join(ENGINE.values())))
    assert tags >= {"turnIdentity", "selectiveAgentTimeline", "clientMessageId", "mergeWindow"}
