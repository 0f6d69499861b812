"""What a newer or a faulty daemon sends never costs the connection."""

import json

import pytest
from client_support import BROADCASTING, OWNED, SELECTIVE, connected, raw, round_trip, sent

from paseo_protocol import ProtocolError
from paseo_protocol import messages as m
from paseo_protocol.base import Unknown


def answer_with(daemon, kind, type, **payload):
    daemon.handle(
        kind, lambda request, socket: socket.send_raw(raw(type, requestId=request.request_id, **payload))
    )


async def test_a_new_reason_for_attention_and_a_message_with_no_envelope():
    async with connected(BROADCASTING) as (daemon, client):
        agent = daemon.add_agent()
        async with client.events("agent_attention_required") as events, client.timeline(agent.id):
            event = {
                "type": "attention_required",
                "provider": "p",
                "reason": "bored",
                "timestamp": "t",
                "shouldNotify": False,
            }
            daemon.sockets[0].send_raw(json.dumps({"type": "agent_stream"}))
            daemon.sockets[0].send_raw(raw("agent_stream", agentId=agent.id, event=event, timestamp="t"))
            assert (await anext(events)).payload.reason == "bored"


async def test_a_new_error_code_in_a_legacy_diff():
    request = m.CheckoutDiffGetRequest(request_id="", cwd="/", compare=m.DiffCompare(mode="uncommitted"))
    async with connected(SELECTIVE) as (daemon, client):
        facts = {"subscriptionId": "s", "cwd": "/", "files": [], "error": {"code": "NEW", "message": ""}}
        answer_with(daemon, m.SubscribeCheckoutDiffRequest, "subscribe_checkout_diff_response", **facts)
        assert (await client.request(request, check=False)).payload.error.code == "NEW"


async def test_a_new_status_in_a_compact_catalog():
    catalog = {"entries": [{"provider": "p", "status": "asleep"}], "thinkingSets": []}
    async with connected() as (daemon, client):
        facts = {"entries": [], "compactSnapshot": catalog, "snapshotHash": "h", "generatedAt": "t"}
        answer_with(daemon, m.GetProvidersSnapshotRequest, "get_providers_snapshot_response", **facts)
        assert [entry.status for entry in await client.providers()] == ["asleep"]


async def test_a_new_item_in_a_subagents_page_and_push():
    row = {"item": {"type": "poll"}, "timestamp": "t", "seq": 1}
    flags = dict.fromkeys(["reset", "staleCursor", "gap", "hasOlder", "hasNewer"], False)
    async with connected(SELECTIVE) as (daemon, client):
        parent = daemon.add_agent()
        ids = {"parentAgentId": parent.id, "subagentId": "c", "provider": "claude", "epoch": "e"}
        page = ids | flags | {"window": {"minSeq": 1, "maxSeq": 1, "nextSeq": 2}, "error": None}

        def get(request, socket):
            asked = {"requestId": request.request_id, "direction": request.direction}
            rows = [] if request.cursor else [row]
            socket.send_raw(raw("agent.provider_subagents.timeline.get.response", **page | asked, rows=rows))

        daemon.handle(m.AgentProviderSubagentsTimelineGetRequest, get)
        async with client.timeline(parent.id, "c") as timeline:
            daemon.sockets[0].send_raw(
                raw("agent.provider_subagents.update", kind="timeline", **ids | row | {"seq": 2})
            )
            assert [type((await anext(timeline)).row.item) for _ in range(2)] == [Unknown, Unknown]


async def test_a_file_that_is_not_base64():
    file = {"path": "f", "kind": "binary", "encoding": "base64", "content": "?", "size": 1, "modifiedAt": "t"}
    async with connected(OWNED) as (daemon, client):
        facts = {"cwd": "/", "path": "f", "mode": "file", "directory": None, "file": file, "error": None}
        answer_with(daemon, m.FileExplorerRequest, "file_explorer_response", **facts)
        with pytest.raises(ProtocolError, match="not base64"):
            await client.download("/", "f")
        await round_trip(client)
        assert len(sent(daemon, m.Hello)) == 1
