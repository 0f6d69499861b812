"""`SyncClient` has the types of `Client`, without `await`."""

from typing import assert_type

from pydantic import BaseModel

from paseo_protocol import messages as m
from paseo_protocol.client import Questions, SyncClient
from paseo_protocol.standin import StandIn


class Verdict(BaseModel):
    is_safe: bool


def decide(request: m.PermissionRequest) -> m.PermissionDecision:
    questions = Questions.of(request)
    return questions.answer({"Colour": "Red"}) if questions else m.DenyDecision()


def review(paseo: SyncClient, agent_id: str) -> None:
    assert_type(paseo.agents.run(agent_id, "Is it safe?", output=Verdict, decide=decide).output, Verdict)
    with paseo.events("agent_attention_required") as events:
        for event in events:
            assert_type(event, m.DaemonMessage)
    paseo.agents.get(7)  # type: ignore[arg-type]


with StandIn("0.11.1") as daemon, SyncClient(daemon.address) as paseo:
    agent = assert_type(paseo.agents.create("claude", "/work"), m.AgentSnapshot)
    assert_type(paseo.request(m.FetchAgentsRequest()), m.FetchAgentsResponse)
    assert_type(paseo.agents.run(agent.id, "Hello").output, str)
    assert_type(paseo.workspaces.list()[0], m.WorkspaceDescriptor)
    for text in paseo.agents.ask(agent.id, "Hello"):
        assert_type(text, str)
