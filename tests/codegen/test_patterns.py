import pytest
from pydantic_core import SchemaValidator

from paseo_protocol.base.patterns import pattern_schema
from paseo_protocol.schema.patterns import matches

PATTERNS = [
    *(
        r"^[a-z]+$",
        r"^\d+$",
        r"^\w\W$",
        r"^[\D]$",
        r"^[^\S]$",
        r"^\s$",
        r"^.$",
        r"^[^]$",
        r"a[]|b",
        r"\bé|\ba\B",
    ),
    *(r"^\p{L}+$", r"^\u{1F600}$", r"^\ud83d\ude00$", r"^[\b\cJ\0]$", r"^[[&&~~]$", r"\/|\<|[+--]"),
    *(r"^(?!b)\w+$", r"(?<=a)\d$", r"^(?<x>.)\k<x>$", r"^(a)\1$", r"^(?<name>a)b$"),
]
TEXTS = [*"ab1é\n\r\b\0[&/<,😀\u0663\ufeff\x85\u2028", "", "a\n", "aa", "ab", "aé", "a1", "a1\n", "a\u0663"]


@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_pattern_means_what_it_does_to_an_ecma_engine(pattern):
    validator = SchemaValidator(pattern_schema(pattern))
    expected = [text for text in TEXTS if matches(pattern, text)]
    assert [text for text in TEXTS if validator.isinstance_python(text)] == expected
    assert expected
