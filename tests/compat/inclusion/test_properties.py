"""The engine against `jsonschema`, on random changes. `SEEDS=2000 pytest …` searches further."""

import json
import os
from functools import cache
from itertools import islice
from random import Random

import pytest
from effort import examples
from random_schemas import random_document, random_value
from schema_changes import mutated, parts, rewritten
from support import ROOT, obj, schema

from paseo_protocol.schema.loading.loader import load_bundle
from paseo_protocol.schema.model.reference import jsonschema_accepts
from paseo_protocol.schema.model.sending import sent_item, sent_member
from paseo_protocol.schema.model.shapes import Array, Object, leaves
from paseo_protocol.schema.model.validation import READER, STRICT
from paseo_protocol.schema.sampling.samples import Sampler

SEEDS = range(100, 100 + int(os.environ.get("SEEDS", examples(quick=25, thorough=100))))
HISTORY = {"x-since", "x-until", "x-history", "x-values", "x-capability", "x-feature", "x-fallback"}
ABOUT_MESSAGES = {"x-reply", "x-follows", "x-declares"}


@cache
def real_definitions():
    definitions = json.loads(json.dumps(load_bundle(ROOT / "schemas").definitions))
    for part in parts({"$defs": definitions}):
        for keyword in HISTORY | ABOUT_MESSAGES:
            part.pop(keyword, None)
    return definitions


def real_document(rng):
    """One of our messages or shared types, with all that it refers to, if that is not much."""
    definitions = real_definitions()
    names = [rng.choice(sorted(definitions))]
    for name in names:
        used = {part["$ref"].rpartition("/")[2] for part in parts(definitions[name]) if "$ref" in part}
        names += sorted(used - set(names))
    if len(names) > 25:
        return real_document(rng)
    return {"allOf": [{"$ref": f"#/$defs/{names[0]}"}], "$defs": {name: definitions[name] for name in names}}


def in_a_frame(document):
    """A root that accepts everything is refused, and a field may."""
    shelves = {key: document[key] for key in ("$schema", "$defs", "definitions") if key in document}
    return obj(value={"allOf": document["allOf"]}) | shelves


def declares(writer, value, *, open_records=False):
    """Whether the value has only keys that this writer sends, at any depth."""

    def inside(schema, member):
        return declares(schema, member, open_records=open_records)

    def within(leaf):
        if isinstance(leaf, Object):
            return all(
                ((open_records and leaf.undeclared) or leaf.sends(k)) and inside(sent_member(leaf, k), v)
                for k, v in value.items()
            )
        return not isinstance(leaf, Array) or all(inside(sent_item(leaf, n), v) for n, v in enumerate(value))

    return any(within(leaf) for leaf in leaves(writer.written_shape) if not STRICT.fault_in(leaf, value))


def frames(rng, *roots):
    """Values that either side speaks of, and some that neither does."""
    fields = [root.shape.fields["value"].schema for root in roots]
    values = [value for field in fields for value in islice(Sampler().variety(field, 6), 60)]
    return [{"value": value} for value in (*values, *(random_value(rng) for _ in range(40)))]


def breaks(frame, writer, reader):
    return jsonschema_accepts(writer.sites[0], frame, STRICT) and not jsonschema_accepts(
        reader.sites[0], frame, READER
    )


def faults_in_verdicts(compare, rng, document):
    old, new = in_a_frame(document), in_a_frame(mutated(rng, document))
    findings, roots = compare(old, new), {"old": schema(old), "new": schema(new)}
    tried = frames(rng, *roots.values())
    for age, other in (("old", "new"), ("new", "old")):
        writer, reader = roots[age], roots[other]
        failing = [f for f in findings if f.writer == age and f.severity in ("break", "unproven")]
        for witness in (f.witness for f in failing if f.severity == "break"):
            if not (breaks(witness, writer, reader) and declares(writer, witness, open_records=True)):
                yield f"{age} writer: the witness {witness} does not hold", old, new
        for frame in [] if failing else tried:
            if declares(writer, frame) and breaks(frame, writer, reader):
                yield f"{age} writer: called compatible, but {frame} breaks", old, new
                break


def faults_after_a_rewrite(compare, rng, document):
    old, new = in_a_frame(document), in_a_frame(rewritten(rng, document))
    for finding in compare(old, new):
        yield f"{finding.rule} {finding.path}: {finding.summary}", old, new


@pytest.mark.parametrize("faults", [faults_in_verdicts, faults_after_a_rewrite])
@pytest.mark.parametrize("source", [random_document, real_document])
def test_random_changes_show_no_fault(compare, source, faults):
    for seed in SEEDS:
        rng = Random(seed)
        for fault, old, new in faults(compare, rng, source(rng)):
            pytest.fail(f"seed {seed}: {fault}\nold: {json.dumps(old)}\nnew: {json.dumps(new)}")
