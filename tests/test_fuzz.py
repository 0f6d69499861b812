"""The fuzzer, briefly, and the inputs that have crashed a parser."""

import json
import runpy

import pytest
from support import ROOT

FUZZ = runpy.run_path(str(ROOT / "tools/fuzz.py"))
fuzz, crash_on, TARGETS = FUZZ["fuzz"], FUZZ["crash_on"], FUZZ["TARGETS"]


def file_begin(**more):
    file = {"mime": "a", "size": 1, "encoding": "binary", "modifiedAt": "x", **more}
    body = json.dumps(file, ensure_ascii=False).encode()
    return b"\x10\x01r" + len(body).to_bytes(2) + body


CRASHES = {
    "spaces before a stray character in Python": ("tags", b".py # COMPAT(a): x\na" + b" " * 40_000 + b"`"),
    "comments left open in Kotlin": ("tags", b".kt /* COMPAT(a): x" + b"*/*/" * 50_000),
    "a number too long to print": ("waivers", b"format = 0x" + b"f" * 5000),
    "JSON that outgrows its frame when redacted": ("redaction", file_begin(token=["a"] * 12_000)),
}


@pytest.mark.parametrize("name", TARGETS)
def test_no_parser_crashes(name):
    assert fuzz(TARGETS[name], seconds=0.2, slow=20)[1] == []


@pytest.mark.parametrize("case", CRASHES)
def test_what_once_crashed(case):
    name, data = CRASHES[case]
    assert crash_on(TARGETS[name], data, slow=20) is None


def test_a_planted_fault_is_found():
    waivers = TARGETS["waivers"]

    def careless(data):
        data.decode()
        waivers.parse(data)

    # With no time, each run tries one input, so the result does not depend on the machine's speed.
    runs = (fuzz(waivers._replace(parse=careless), seconds=0, seed=seed) for seed in range(200))
    (crash,) = next(crashes for _, crashes in runs if crashes)
    assert crash.kind.startswith("UnicodeDecodeError at test_fuzz.py")


def test_a_slow_input_is_a_crash():
    target = TARGETS["hosts"]._replace(parse=lambda _: sum(range(10**6)))
    assert crash_on(target, b"", slow=0.001) == "slow"


def test_an_error_that_quotes_the_password_is_a_crash(monkeypatch):
    def quoting(text):
        raise ValueError(f"bad address {text}")

    monkeypatch.setattr(FUZZ["Address"], "parse", quoting)
    assert crash_on(TARGETS["hosts"], b"a?password=" + FUZZ["PASSWORD"].encode())
