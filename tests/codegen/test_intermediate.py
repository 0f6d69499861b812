"""The intermediate form says all that an emitter needs, in the words of the wire."""

from pathlib import Path

import pytest

from paseo_protocol.codegen import intermediate as ir
from paseo_protocol.codegen.messages import describe
from paseo_protocol.schema.history.releases import shipped_releases
from paseo_protocol.schema.loading.loader import load_bundle
from paseo_protocol.schema.model.protocol import Protocol


@pytest.fixture(scope="module")
def api():
    return describe(shipped_releases().reader)


def test_a_request_has_its_reply_its_pushes_and_the_gates_of_its_fields(api):
    request = next(message for message in api.messages["app"] if message.tag == "fetch_agents_request")
    assert (request.reply_name, request.id_key) == ("FetchAgentsResponse", "requestId")
    assert api.pushes[request.tag] == ("agent_update",)
    fields = {field.key: field for field in api.declarations[request.name].fields}
    assert (fields["requestId"].type, fields["requestId"].required) == (ir.Primitive("string"), True)
    assert fields["sort"].type == ir.ListOf(ir.Named("AgentSort"))
    assert (fields["sync"].about.since, fields["sync"].about.features) == ("0.5.0-beta.4", ("directorySync",))


def test_a_union_has_its_discriminator_and_the_gates_of_its_branches(api):
    union = api.declarations["TimelineItem"]
    branches = {branch.tags: branch for branch in union.branches}
    assert (union.discriminator, union.open) == ("type", True)
    assert api.declarations[branches["tool_call",].name].discriminator == "status"
    assert branches["plugin",].about.capabilities == ("plugin_timeline_items",)


def test_every_reference_leads_to_a_declaration(api):
    referred_to = {name for each in api.declarations.values() for name in ir.references(each)}
    assert {"TimelineItem", "AgentSort"} <= referred_to <= api.declarations.keys()


def test_only_an_emitter_reserves_names():
    protocol = Protocol(load_bundle(Path(__file__).with_name("awkward.json")))
    assert describe(protocol).declarations["Names"].synonyms == ("Model",)
    assert describe(protocol, {"Model"}).declarations["Names"].synonyms == ("ModelSchema",)
