import asyncio

import pytest
from client_support import (
    BROADCASTING,
    ERAS,
    EXPLICIT,
    OWNED,
    SELECTIVE,
    connected,
    raw,
    round_trip,
    sent,
    until,
)

from paseo_protocol import ProtocolError
from paseo_protocol import messages as m
from paseo_protocol.base import Unknown
from paseo_protocol.client import (
    AgentBusy,
    Disconnected,
    PermissionNeeded,
    RequestFailed,
    RequestTimeout,
    TurnFailed,
    Unsupported,
)
from paseo_protocol.wire import FileBeginFrame, FileChunkFrame, FileEndFrame

FAILED_STATUS = m.AgentCreateFailedStatus(request_id="r1", error="no such provider", error_code="unknown")


async def test_each_form_of_failure_is_an_exception():
    async with connected() as (daemon, client):
        daemon.handle(m.CreateAgentRequest, lambda *_: FAILED_STATUS)
        config = m.AgentSessionConfig(provider="p", cwd="/")
        for request, said in [
            (m.FetchAgentRequest(agent_id="nobody"), "not found"),
            (m.CreateAgentRequest(request_id="r1", config=config), r"no such provider \(unknown\)"),
            (m.DaemonGetPairingOfferRequest(), "handler"),
        ]:
            with pytest.raises(RequestFailed, match=said):
                await client.request(request)
        unchecked = await client.request(m.FetchAgentRequest(agent_id="nobody"), check=False)
        assert unchecked.payload.error


async def test_an_invalid_reply_fails_its_request_at_once_and_no_other():
    async with connected() as (daemon, client):
        reply = raw(
            "fetch_agents_response",
            requestId="r1",
            entries=7,
            pageInfo=dict.fromkeys(["nextCursor", "prevCursor"]) | {"hasMore": False},
        )
        daemon.handle(m.FetchAgentsRequest, lambda _, socket: socket.send_raw(reply))
        bad, good = await asyncio.gather(
            client.request(m.FetchAgentsRequest(request_id="r1")), round_trip(client), return_exceptions=True
        )
        assert (type(bad), bad.path, good) == (ProtocolError, "/message/payload/entries", None)


async def test_what_a_newer_daemon_adds_reaches_an_observer_as_unknown():
    async with connected() as (daemon, client), client.observe() as traffic:
        for frame in (raw("poll.update", open=True), '{"type": "gossip"}', b"\x7f not JSON"):
            daemon.sockets[0].send_raw(frame)
        assert [type(await anext(traffic)) for _ in range(3)] == [Unknown, Unknown, ProtocolError]
        await round_trip(client)
        assert len(sent(daemon, m.Hello)) == 1


@pytest.mark.parametrize(
    ("request_", "said"),
    [
        (
            m.WorkspaceMarkUnreadRequest(workspace_id="w"),
            "workspaceMarkUnread.*0.1.102.*0.8.0",
        ),
        (m.FetchAgentsRequest(sync=m.SyncCursor()), "sync in .*directorySync"),
        (
            m.SendAgentMessageRequest(agent_id="a", text="", active_turn_behavior="steer"),
            "steer",
        ),
    ],
)
async def test_what_the_daemon_cannot_serve_is_refused_locally(request_, said):
    async with connected(BROADCASTING) as (daemon, client):
        with pytest.raises(Unsupported, match=said):
            await client.request(request_)
        await round_trip(client)
        assert not sent(daemon, type(request_))


async def test_a_request_that_no_feature_announces_is_explained_when_it_is_refused():
    async with connected(SELECTIVE) as (_, client):
        with pytest.raises(Unsupported, match=r"update the daemon to 0\.9\.0"):
            await client.request(m.AgentTimelineSearchRequest(agent_id="a", query="q"))


async def test_a_time_out_and_a_cancelled_request_leave_the_id_free():
    async with connected() as (daemon, client):
        daemon.drop(m.Pong, times=2)
        with pytest.raises(RequestTimeout):
            await client.request(m.Ping(request_id="r1"), timeout=0.02)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(client.request(m.Ping(request_id="r1")), 0.02)
        assert (await client.request(m.Ping(request_id="r1"))).payload.request_id == "r1"


@pytest.mark.filterwarnings("ignore:this daemon .* keeps no receipts")
@pytest.mark.parametrize(
    ("release", "key", "resent"), [(EXPLICIT, "k1", True), (SELECTIVE, "k1", False), (OWNED, None, False)]
)
async def test_a_create_is_resent_only_with_a_key_that_the_daemon_honours(release, key, resent):
    async with connected(release) as (daemon, client):
        daemon.drop(m.AgentCreatedStatus)
        creation = asyncio.create_task(client.agents.create("claude", "/work", idempotency_key=key))
        await until(lambda: daemon.agents)
        daemon.disconnect()
        (outcome,) = await asyncio.gather(creation, return_exceptions=True)
        await round_trip(client)
        assert (len(daemon.agents), len(sent(daemon, m.CreateAgentRequest))) == (1, 1 + resent)
        assert isinstance(outcome, m.AgentSnapshot if resent else Disconnected)


async def test_a_request_made_between_connections_waits_for_the_next():
    async with connected() as (daemon, client):
        daemon.delay(0.05, m.ServerInfo)
        daemon.disconnect()
        await until(lambda: not client.is_connected)
        assert (await client.agents.create("claude", "/work")).id in daemon.agents


@pytest.mark.parametrize("release", ERAS)
async def test_an_agent_from_creation_to_deletion(release):
    async with connected(release) as (daemon, client):
        agents = client.agents
        agent = await agents.create("claude", "/work", title="T", labels={"a": "b"})
        for prompt in ("one", "two \U0001f600"):
            assert (
                "".join([text async for text in agents.ask(agent.id[:8], prompt)]) == f"You said: {prompt}\n"
            )
        with pytest.raises(TurnFailed, match="asked for a failure"):
            await anext(agents.ask(agent.id, "fail"))
        with pytest.raises(PermissionNeeded) as needed:
            await anext(agents.ask(agent.id, "permission"))
        await agents.answer(agent.id, needed.value.requests[0].id, m.DenyDecision())
        with pytest.raises(RequestFailed, match="pending"):
            await agents.answer(agent.id, needed.value.requests[0].id, m.AllowDecision())
        await agents.wait(agent.id)

        await agents.send(agent.id, "sleep 9")
        assert (await agents.wait(agent.id, 0.01)).status == "timeout"
        with pytest.raises(AgentBusy):
            await agents.send(agent.id, "no")
        await agents.send(agent.id, "sleep 8", if_running="interrupt")
        await agents.cancel(agent.id)
        assert (await agents.wait(agent.id)).status == "idle"
        await agents.archive(agent.id)
        assert await agents.list() == []
        await agents.delete(agent.id)
        assert not daemon.agents


async def test_steering_keeps_the_turn():
    async with connected() as (daemon, client):
        agent = daemon.add_agent()
        await client.agents.send(agent.id, "sleep 0.05")
        await client.agents.send(agent.id, "left", if_running="steer")
        assert (await client.agents.wait(agent.id)).last_message == "You said: sleep 0.05\nYou said: left\n"


async def test_list_reads_every_page():
    async with connected(BROADCASTING) as (daemon, client):
        ids = {daemon.add_agent().id for _ in range(205)}
        assert {agent.id for agent in await client.agents.list()} == ids


@pytest.mark.parametrize("release", ERAS)
async def test_providers_are_the_same_however_they_are_sent(release):
    options = [m.SelectOption(id="high", label="High")]
    model = m.ProviderModel(
        provider="pi", id="p", label="P", thinking_options=options, default_thinking_option_id="high"
    )
    changed = [m.ProviderSnapshotEntry(provider="pi", status="ready", models=[model], fetched_at="then")]
    async with connected(release) as (daemon, client):
        catalogs = client.watch_providers()
        assert await anext(catalogs) == await client.providers()
        daemon.set_providers(changed)
        assert await anext(catalogs) == await client.providers() == changed
        await catalogs.aclose()


@pytest.mark.parametrize("missing", [0, 1, -1])
async def test_a_download_is_whole_or_fails(missing):
    def serve_file(request, socket):
        begin = m.FileBegin(mime="a/b", size=4 + missing, encoding="binary", modified_at="then")
        socket.send_binary(FileBeginFrame(request.request_id, begin))
        for chunk in (b"\xff\x00", b"ab"):
            socket.send_binary(FileChunkFrame(request.request_id, chunk))
        if missing >= 0:  # One that is too long fails with no end in sight.
            socket.send_binary(FileEndFrame(request.request_id))

    async with connected() as (daemon, client):
        daemon.handle(m.FileExplorerRequest, serve_file)
        (outcome,) = await asyncio.gather(client.download("/work", "f"), return_exceptions=True)
        assert isinstance(outcome, ProtocolError) if missing else outcome == b"\xff\x00ab"


async def test_an_upload_goes_in_chunks():
    data, chunks = bytes(range(256)) * 3000, []

    def take(frame, _):
        chunks.extend([frame.data] if isinstance(frame, FileChunkFrame) else [])
        file = m.UploadedFileAttachment(id="u", file_name="f", mime_type="a/b", size=len(data), path="/u")
        payload = m.FileUploadResponsePayload(request_id=frame.request_id, file=file, error=None)
        return m.FileUploadResponse(payload=payload) if isinstance(frame, FileEndFrame) else None

    async with connected() as (daemon, client):
        daemon.handle(m.FileUploadRequest, lambda *_: None)
        daemon.on_binary(take)
        assert (await client.upload("f", data)).path == "/u"
    assert (len(chunks), b"".join(chunks)) == (3, data)


@pytest.mark.parametrize("release", ERAS)
async def test_watching_providers_sees_a_change_in_an_absence_and_under_the_daemons_own_spelling(release):
    async with connected(release) as (daemon, client):
        catalogs = client.watch_providers("/work/")
        assert len(await anext(catalogs)) == 4
        daemon.disconnect()
        daemon.providers = daemon.providers[:2]
        assert len(await anext(catalogs)) == 2
        daemon.providers = daemon.providers[:1]
        push = m.ProvidersSnapshotUpdatePayload(cwd="/work", entries=daemon.providers, generated_at="then")
        daemon.announce(m.ProvidersSnapshotUpdate(payload=push))
        assert len(await anext(catalogs)) == 1
        await catalogs.aclose()


async def test_a_catalog_that_changes_while_not_modified_is_on_its_way_is_fetched_again():
    async with connected() as (daemon, client):
        await client.providers()
        daemon.delay(0.1, m.GetProvidersSnapshotResponse)
        slow = asyncio.create_task(client.providers())
        await until(lambda: len(sent(daemon, m.GetProvidersSnapshotRequest)) == 2)
        daemon.providers = daemon.providers[:1]
        assert await client.providers() == await slow
