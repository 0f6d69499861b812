"""OpenAPI's discriminators and inheritance, in the validator, the gate and the generated models."""

import json
import subprocess
import sys

import pytest
from commands import GENERATOR, run_command
from repositories import breaks
from support import STRING, bundle, compat, obj, ref, write_json

from paseo_protocol.files import InputError
from paseo_protocol.schema.model.reference import jsonschema_accepts
from paseo_protocol.schema.model.schema import Schema
from paseo_protocol.schema.model.validation import STRICT

INTEGER = {"type": "integer"}
MAPPING = {"card": "#/$defs/Card", "cash": "Cash"}
BRANCHES = {"oneOf": [ref("Card"), ref("Cash")]}
STYLES = ["union", "parent with union", "parent alone"]


def payments(style, mapping=MAPPING, via=STRING, change=INTEGER):
    tagged = {"discriminator": {"propertyName": "via"} | ({"mapping": mapping} if mapping else {})}
    own = {"Card": {"last4?": STRING}, "Cash": {"change?": change}}
    if style == "union":
        definitions = {name: obj({"via": via} | fields) for name, fields in own.items()}
        parent = BRANCHES | tagged
    else:
        definitions = {name: {"allOf": [ref("Payment"), obj(fields)]} for name, fields in own.items()}
        parent = obj(via=via) | tagged | (BRANCHES if style == "parent with union" else {})
    return ref("Payment") | {"$defs": {"Payment": parent, **definitions}}


def verdicts(document, *values, name="Payment"):
    """Judges the values in the model and by `jsonschema`, before and after an export."""
    loaded = bundle(document)
    tops = [each.definitions[name] for each in (loaded, bundle(json.loads(json.dumps(loaded.to_json()))))]
    found = [STRICT.accepts(Schema.of(tops[0]), value) for value in values]
    assert all([jsonschema_accepts(top, value, STRICT) for value in values] == found for top in tops)
    return found


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(
    ("mapping", "via", "card", "cash"),
    [
        (MAPPING, STRING, "card", "cash"),
        (None, STRING, "Card", "Cash"),
        ({"card": "Card"}, STRING, "card", "Cash"),
        (MAPPING, {"enum": ["card", "cash"]}, "card", "cash"),
        (None, {"enum": ["Card", "Cash"]}, "Card", "Cash"),
    ],
)
def test_the_tag_selects_the_branch(style, mapping, via, card, cash):
    values = [{"via": cash}, {"via": card, "change": ""}, {"via": cash, "change": ""}, {"via": "gold"}, {}]
    assert verdicts(payments(style, mapping, via), *values) == [True, True, False, False, False]


def test_constant_tags_need_no_mapping_and_outrank_a_wrong_one():
    for mapping in (None, {"gold": "Card", "gone": "#/nowhere"}):
        document = payments("union", mapping)
        document["$defs"] |= {"Card": obj(via={"const": "card"}), "Cash": obj(via={"const": "cash"})}
        assert verdicts(document, {"via": "card"}, {"via": "cash"}, {"via": "Card"}) == [True, True, False]


def test_a_mapping_that_is_needed_must_name_a_schema():
    with pytest.raises(InputError, match="/discriminator/mapping/cash: refers to nothing"):
        bundle(payments("union", {"cash": "Csah"}))


def test_a_branch_has_no_tag_outside_its_union():
    assert verdicts(payments("union"), {"via": "gold"}, name="Cash") == [True]


def test_grandchildren_and_a_parent_that_maps_to_itself():
    document = payments("parent alone", MAPPING | {"other": "Payment"})
    document["$defs"]["Coin"] = {"allOf": [ref("Cash"), obj(metal=STRING)]}
    coin = {"via": "Coin", "metal": "tin"}
    values = [coin, coin | {"change": ""}, {"via": "Coin"}, {"via": "cash"}, {"via": "other"}]
    assert verdicts(document, *values) == [True, False, False, True, True]
    assert verdicts(document, coin, name="Cash") == [True]


@pytest.mark.parametrize("style", STYLES)
def test_the_gate_shows_a_frame_of_the_branch_that_broke(tmp_path, style):
    write_json(tmp_path / "old.json", payments(style))
    write_json(tmp_path / "new.json", payments(style, change=INTEGER | {"minimum": 0}))
    (finding,) = breaks(compat("diff", "old.json", "new.json", "--format", "json", cwd=tmp_path))
    assert finding["witness"]["via"] == "cash"


def test_an_edit_of_the_mapping_alone_is_a_break(tmp_path):
    write_json(tmp_path / "old.json", payments("union"))
    write_json(tmp_path / "new.json", payments("union", MAPPING | {"coins": "Cash"}))
    (finding,) = breaks(compat("diff", "old.json", "new.json", "--format", "json", cwd=tmp_path))
    assert finding["witness"] == {"via": "coins"}


@pytest.mark.parametrize("style", STYLES)
def test_generated_models_read_cash_as_cash(tmp_path, style):
    write_json(tmp_path / "pay.json", payments(style))
    script = (
        "import models, pydantic;"
        "print(type(pydantic.TypeAdapter(models.Payment).validate_python({'via': 'cash'})) is models.Cash)"
    )
    run_command(GENERATOR, "--schemas", "pay.json", "--package", "models", cwd=tmp_path).check_returncode()
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) == "True\n"


def test_a_child_may_replace_its_name_with_a_constant_as_in_asyncapi():
    document = payments("parent alone", None)
    document["$defs"]["Payment"] |= {"discriminator": "via", "nullable": True}
    document["$defs"]["Card"]["allOf"].append(obj(via={"const": "visa"}))
    values = [{"via": "visa"}, {"via": "Card"}, {"via": "Cash"}, {"via": "Cash", "change": ""}]
    assert verdicts(document, *values) == [True, False, True, False]
