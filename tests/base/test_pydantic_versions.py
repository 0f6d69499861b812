"""What must hold on every version of pydantic that we support, and without its private parts."""

from __future__ import annotations

import json
import subprocess
import sys
from pathlib import Path
from typing import Annotated, ClassVar

import pytest
from pydantic import ValidationError

from paseo_protocol import messages as m
from paseo_protocol.base import Model, Rules

WITHOUT_PRIVATE_PARTS = """
import sys, pydantic_core, pytest
from paseo_protocol import messages
from paseo_protocol.base import fields, pydantic_versions

built = []

def public_validator(schema, config=None):
    built.append(schema)
    return pydantic_core.SchemaValidator(schema, config)

pydantic_versions.SchemaValidator = public_validator

# pydantic needs its own flag on the classes, so it is hidden from our module alone.
fields.getattr = lambda holder, name, default: default

# Only a validator that already exists can be swapped in.
for name in "AppEnvelope", "DaemonEnvelope", "AgentStream":
    getattr(messages, name).model_rebuild()

status = pytest.main(sys.argv[1:])
sys.exit(status or len(built) < 2)
"""


class Closed(Model, extra="forbid"):
    agent_id: str | None = None


class Prefixed(Model):
    _undeclared: ClassVar[Annotated[dict[str, int], Rules(keys=Rules(pattern="^x-"))]]


class Inner(Model):
    agent_id: str


class Outer(Model):
    items: list[Inner]


def test_a_class_that_was_never_used_by_itself_is_dumped_inside_another():
    value = {"items": [{"agentId": "a"}]}
    assert Outer.model_validate(value).model_dump() == value


def test_the_names_of_extra_keys_are_checked():
    assert Prefixed.model_validate_json('{"x-a": 1}').model_extra == {"x-a": 1}
    with pytest.raises(ValidationError, match="matches"):
        Prefixed.model_validate_json('{"a": 1}')


@pytest.mark.parametrize("declared", [{}, {"messageId": "the field"}])
def test_an_extra_key_that_is_spelled_like_an_attribute_is_kept(declared):
    value = {"type": "assistant_message", "text": "", **declared, "message_id": "extra"}
    item = m.AssistantMessageItem.model_validate_json(json.dumps(value))
    assert item.message_id == declared.get("messageId")
    assert item.model_dump() == value


def test_a_closed_object_refuses_such_a_key():
    with pytest.raises(ValidationError, match="agent_id"):
        Closed.model_validate_json('{"agent_id": "a"}')


def test_frames_decode_without_the_private_parts_that_make_it_fast():
    frames = Path(__file__).parents[1] / "wire/test_frames.py"
    options = ["-q", "-n0", "--assert=plain", "-k", "not limits and not imported"]
    command = [sys.executable, "-c", WITHOUT_PRIVATE_PARTS, frames, *options]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
