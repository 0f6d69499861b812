"""What the project asks of its own schemas, beyond `paseo-compat check`."""

import json
import re
from pathlib import Path

from jsonschema import Draft202012Validator
from referencing import Registry, Resource

from paseo_protocol.files import shipped
from paseo_protocol.schema.history.releases import shipped_releases
from paseo_protocol.versions import Version

PASEO = shipped_releases()
HERE = Path(__file__).parent


def test_every_definition_and_gate_has_a_description_of_one_line():
    protocol = PASEO.reader
    for name, schema in {**protocol.definitions, **protocol.capabilities, **protocol.features}.items():
        assert re.fullmatch(r".+", schema.annotations.description or ""), name


def test_the_last_release_that_is_known_whole_has_all_its_messages():
    messages = PASEO.at(Version.parse("0.5.0-beta.4")).messages
    assert sum(message.envelope is not None for message in messages) == 392


def test_the_files_are_plain_json_schema_that_any_validator_can_use():
    files = {file.name: json.loads(file.read_bytes()) for file in shipped("schemas").glob("*.json")}
    for document in files.values():
        Draft202012Validator.check_schema(document)
    registry = Registry().with_resources((name, Resource.from_contents(doc)) for name, doc in files.items())
    validator = Draft202012Validator({"$ref": "frames.json#/$defs/AppFrame"}, registry=registry)
    assert validator.is_valid({"type": "session", "message": {"type": "ping", "requestId": "r"}})
    assert not validator.is_valid({"type": "session", "message": {"type": "ping"}})


def test_no_pinned_regression_or_recorded_release_has_been_dropped():
    assert {file.stem for file in (HERE / "regressions").iterdir()} >= {
        "hello-project-updates",
        "optional-fields",
        "rewind-capabilities",
        "server-info-features",
        "sub-agent-tool-call",
        "turn-identity",
    }
    recorded = {folder.name for folder in (HERE / "golden").iterdir()}
    assert recorded >= {"0.1.65", "0.1.102", "0.2.5", "0.4.0", "0.5.0-beta.4"}
