"""JSON Schema files that pydantic wrote, in which each branch's tag has a default."""

import json
from typing import Annotated, Literal

import pytest
from commands import GENERATOR, run_command
from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from support import compat, findings_of


class A(BaseModel):
    type: Literal["a"] = "a"
    x: int = 0


class B(BaseModel):
    type: Literal["b"] = "b"
    y: str


class C(BaseModel):
    type: Literal["c"] = "c"


def union(branches):
    return TypeAdapter(Annotated[branches, Field(discriminator="type")])


def diff(tmp_path, old, new):
    for name, schema in (("old.json", old), ("new.json", new)):
        (tmp_path / name).write_text(json.dumps(schema))
    return compat("diff", "old.json", "new.json", "--format", "json", cwd=tmp_path)


@pytest.mark.parametrize("mode", ["validation", "serialization"])
def test_an_added_branch_is_the_only_break(tmp_path, mode):
    old, new = union(A | B), union(A | B | C)
    (finding,) = findings_of(diff(tmp_path, old.json_schema(mode=mode), new.json_schema(mode=mode)))
    assert (finding["rule"], finding["severity"]) == ("branch-unknown", "break")
    new.validate_python(finding["witness"])
    with pytest.raises(ValidationError):
        old.validate_python(finding["witness"])


@pytest.mark.parametrize(("heading", "status"), [({}, 0), ({"x-imported": "zod"}, 1)])
def test_dropping_the_default_of_a_tag_breaks_only_in_zod(tmp_path, heading, status):
    old, new = (union(A | B).json_schema() | heading for _ in range(2))
    new["$defs"]["A"]["required"] = ["type"]
    assert diff(tmp_path, old, new).returncode == status


def test_the_generator_makes_one_class_for_each_branch(tmp_path):
    (tmp_path / "wire.json").write_text(json.dumps(union(A | B).json_schema()))
    run_command(GENERATOR, "--schemas", "wire.json", "--output", "models", cwd=tmp_path).check_returncode()
    text = (tmp_path / "models/wire.py").read_text()
    assert text.count('Literal["a"]') == 1
    assert 'class A(Model):\n    type: Literal["a"] = "a"' in text
