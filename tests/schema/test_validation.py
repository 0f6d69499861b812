import random
from itertools import islice

import jsonschema
import pytest
from effort import examples
from random_schemas import random_document, random_value
from support import INTEGER, NULL, STRING, bundle, obj, schema, tagged, union

from paseo_protocol.schema.model.reference import jsonschema_accepts
from paseo_protocol.schema.model.schema import Schema
from paseo_protocol.schema.model.validation import READER, STRICT
from paseo_protocol.schema.sampling.samples import Sampler


@pytest.mark.parametrize("seed", range(examples(quick=1, thorough=4)))
def test_the_model_agrees_with_plain_jsonschema_on_random_schemas(seed):
    rng = random.Random(seed)
    verdicts = set()
    for _ in range(120):
        document = random_document(rng)
        root = bundle(document).root
        ours, theirs = Schema.of(root), jsonschema.Draft202012Validator(document)
        for value in [*islice(Sampler().variety(ours), 8), *(random_value(rng) for _ in range(12))]:
            if "\\n" in repr(value):
                continue  # Python's `$` matches before a last newline, and ECMA-262's does not.
            verdict = theirs.is_valid(value)
            assert STRICT.accepts(ours, value) == jsonschema_accepts(root, value, STRICT) == verdict, (
                document,
                value,
            )
            verdicts.add(verdict)
    assert verdicts == {True, False}


STATUS = {
    **obj(status=STRING),
    "additionalProperties": True,
    "x-refine": [obj(status={"const": "ready"}, port=INTEGER)],
}


@pytest.mark.parametrize(
    ("document", "value", "accepted"),
    [
        ({"pattern": "^[a-z]+$"}, "a\n", False),
        ({"pattern": "^\\d$"}, "٣", False),
        ({"pattern": "^\\p{L}$"}, "é", True),
        ({"pattern": "^a\\_.$"}, "a_\ud83d", True),
        ({"format": "uuid"}, "a", False),
        ({"format": "made-up"}, "a", True),
        (INTEGER, 1.0, True),
        (INTEGER, True, False),
        ({"const": True}, 1, False),
        ({"multipleOf": 0.1}, 0.3, True),
        (obj(a={**STRING, "x-lenient": True}), {"a": 1}, True),
        (obj(a={**STRING, "x-lenient": True}), {}, False),
        (STATUS, {"status": "ready"}, False),
        (STATUS, {"status": "ready", "port": 1}, True),
        (STATUS, {"status": "other"}, True),
    ],
)
def test_both_validators_read_as_a_release_does(document, value, accepted):
    root = bundle(document).root
    assert READER.accepts(Schema.of(root), value) == jsonschema_accepts(root, value, READER) == accepted


def test_writers_keep_to_a_lenient_schema():
    assert not STRICT.accepts(schema({**STRING, "x-lenient": True}), 1)


@pytest.mark.parametrize(
    ("value", "steps", "reason"),
    [
        ({"type": "b", "rows": [{"n": 1}, {"n": "secret"}]}, ("rows", 1, "n"), "must be a number"),
        ({"type": "b", "rows": 7}, ("rows",), "must be an array or null"),
        ({"type": "b"}, ("rows",), "is required"),
        ({"type": "c"}, ("type",), "is not a known tag"),
        ({}, ("type",), "is required"),
        ([], (), "must be an object"),
    ],
)
def test_the_fault_is_in_the_branch_that_was_meant(value, steps, reason):
    rows = {"anyOf": [{"type": "array", "items": obj(n=INTEGER)}, NULL]}
    assert STRICT.fault(schema(union(tagged("a"), tagged("b", rows=rows))), value) == (steps, reason)
