"""Each scenario fails on a stand-in with a planted fault, and cleans up whatever happens."""

import asyncio
from dataclasses import replace
from functools import partial

import pytest
from client_support import EXPLICIT

from paseo_protocol import messages as m
from paseo_protocol.standin import RequestError, Socket, StandIn
from paseo_protocol.testing.matrix import against
from paseo_protocol.testing.scenarios import SCENARIOS
from paseo_protocol.testing.scenarios.stand_in import target_for

RELEASE = "0.5.0-beta.4"


def run(names, plant=lambda daemon: None, release=RELEASE, **changes):
    """Returns the first outcome of each scenario, and the stand-in, which also has somebody else's agent."""

    async def main():
        async with StandIn(release) as daemon:
            daemon.add_agent(id="bystander")
            target = replace(target_for(daemon), **changes)
            plant(daemon)
            return (await against(target, names))[0].outcomes, daemon

    return asyncio.run(main())


def misreads(request_type, **changes):
    """The daemon handles a request as if it had these fields."""

    def plant(daemon):
        usual = daemon.handlers[request_type]
        daemon.handle(request_type, lambda request, socket: usual(request.model_copy(update=changes), socket))

    return plant


def misreports(request_type, change):
    """The daemon's reply has the fields that `change` returns for its payload."""

    def plant(daemon):
        usual = daemon.handlers[request_type]

        def handler(request, socket):
            reply = usual(request, socket)
            return reply.model_copy(
                update={"payload": reply.payload.model_copy(update=change(reply.payload))}
            )

        daemon.handle(request_type, handler)

    return plant


def announces_completion_for(event_type):
    def plant(daemon):
        def transmit(socket, message, *rest, **options):
            if isinstance(message, m.AgentStream) and isinstance(event := message.payload.event, event_type):
                completed = m.TurnCompletedEvent(provider=event.provider, turn_id=event.turn_id)
                message = m.AgentStream(payload=message.payload.model_copy(update={"event": completed}))
            return Socket.transmit(socket, message, *rest, **options)

        def on_first_request(request, socket):
            socket.transmit = partial(transmit, socket)
            return usual(request, socket)

        usual = daemon.handlers[m.FetchAgentRequest]
        daemon.handle(m.FetchAgentRequest, on_first_request)

    return plant


def only_hangs_up(daemon):
    """A restart that only cuts the connections, so that the running turns complete."""

    def restart(killed):
        daemon.disconnect()
        for agent in daemon.agents.values():
            if agent.turn:
                agent.turn.steering.put_nowait("Finish.")
            for request in agent.snapshot.pending_permissions:
                agent.answer(request.id, m.AllowDecision())

    daemon.restart = restart


def fails_when_steered(daemon):
    async def script(turn):
        turn.say("On it.")
        raise RuntimeError(f"Unexpected prompt: {await turn.steering.get()}")

    daemon.script = script


def says_nothing(daemon):
    daemon.script = lambda turn: asyncio.sleep(0)


def pages_garble_prompts(daemon):
    """Nothing is streamed, and only the page that holds the whole history has the true prompts."""
    usual = daemon.handlers[m.FetchAgentTimelineRequest]

    def handler(request, socket):
        reply = usual(request, socket)
        for n, entry in enumerate(entries := reply.payload.entries):
            if request.limit != 0 and isinstance(entry.item, m.UserMessageItem):
                entries[n] = entry.model_copy(update={"item": m.UserMessageItem(text="?")})
        return reply

    daemon.handle(m.FetchAgentTimelineRequest, handler)
    daemon.drop(lambda each: isinstance(each, m.AgentStream) and each.payload.event.type == "timeline", None)


def keeps_deleted_agents_listed(daemon):
    def cancel_instead(request, socket):
        daemon.agents[request.agent_id].cancel()
        daemon.handlers[m.DeleteAgentRequest] = usual
        payload = m.AgentDeletedPayload(request_id=request.request_id, agent_id=request.agent_id)
        return m.AgentDeleted(payload=payload)

    usual = daemon.handlers[m.DeleteAgentRequest]
    daemon.handle(m.DeleteAgentRequest, cancel_instead)


def garbles_files(daemon):
    write = daemon.disk.write
    daemon.disk.write = lambda path, content: write(path, content.upper())


def ignores_resizes(daemon):
    usual = daemon.binary_handler
    daemon.on_binary(lambda frame, socket: None if hasattr(frame, "size") else usual(frame, socket))


def mistitles_updates(daemon):
    def transmit(socket, message, *rest, **options):
        if isinstance(message, m.WorkspaceUpdate) and isinstance(message.payload, m.WorkspaceUpsert):
            untitled = message.payload.workspace.model_copy(update={"title": None})
            message = m.WorkspaceUpdate(payload=m.WorkspaceUpsert(workspace=untitled))
        return Socket.transmit(socket, message, *rest, **options)

    def on_listing(request, socket):
        socket.transmit = partial(transmit, socket)
        return usual(request, socket)

    usual = daemon.handlers[m.FetchWorkspacesRequest]
    daemon.handle(m.FetchWorkspacesRequest, on_listing)


def still_paused(payload):
    return {"schedule": payload.schedule.model_copy(update={"status": "paused"})}


def moved(payload):
    return {"agent": payload.agent.model_copy(update={"cwd": "/elsewhere"})}


ALWAYS_DENIES = misreads(m.AgentPermissionResponse, response=m.DenyDecision())
ALWAYS_ALLOWS = misreads(m.AgentPermissionResponse, response=m.AllowDecision())
HIDES_CANCELLATION = announces_completion_for(m.TurnCanceledEvent)
FAULTS = {
    "connect": (misreads(m.Ping, client_sent_at=8), "pong_is_ours is false"),
    "list": (misreports(m.FetchAgentRequest, moved), "agents_read_the_same_alone is false"),
    "run": (says_nothing, "has_last_message is false"),
    "stream": (lambda daemon: daemon.drop(m.AgentStream, times=None), "came_live is false"),
    "reconnect": (pages_garble_prompts, "nothing_is_lost is false"),
    "history": (pages_garble_prompts, "timelines_are_whole is false"),
    "completed": (says_nothing, "text_is_own is false"),
    "failed": (announces_completion_for(m.TurnFailedEvent), 'ending is "completed", and must be "failed"'),
    "cancelled": (HIDES_CANCELLATION, 'ending is "completed", and must be "cancelled"'),
    "interrupted": (misreads(m.SendAgentMessageRequest, active_turn_behavior="steer"), "turn_events is"),
    "steered": (fails_when_steered, 'endings is ["failed", "failed"]'),
    "archived": (HIDES_CANCELLATION, 'ending is "completed"'),
    "deleted": (keeps_deleted_agents_listed, "is_listed is true"),
    "permission": (ALWAYS_DENIES, 'announced_decision is "deny"'),
    "permission-denied": (ALWAYS_ALLOWS, 'announced_decision is "allow"'),
    "permission-elsewhere": (ALWAYS_DENIES, 'announced_decision is "deny"'),
    "permission-cancelled": (HIDES_CANCELLATION, 'ending is "completed"'),
    "question": (ALWAYS_ALLOWS, "answers_are_announced is false"),
    "paging-agents": (misreads(m.FetchAgentsRequest, sort=None), "each_is_listed_once is false"),
    "paging-timeline": (pages_garble_prompts, "timeline_is_whole is false"),
    "daemon": (misreports(m.DaemonGetStatusRequest, lambda _: {"server_id": "x"}), "this_daemon is false"),
    "create": (misreads(m.CreateAgentRequest, initial_prompt=None), "prompt_was_sent_once is false"),
    "change": (misreads(m.SetAgentModeRequest, mode_id="default"), "has_changed is false"),
    "attachments": (garbles_files, "file_is_whole is false"),
    "schedule": (misreports(m.ScheduleResume, still_paused), 'statuses is ["active", "paused", "paused"]'),
    "workspace": (mistitles_updates, "has_our_title is false"),
    "terminal": (ignores_resizes, "is_resized is false"),
    "worktree": (garbles_files, 'diff_lines is ["HELLO"]'),
    "restart-clean": (only_hangs_up, 'and must be "lost"'),
    "restart-killed": (only_hangs_up, 'and must be "lost"'),
}


def assert_only_the_bystander_is_left(daemon):
    assert list(daemon.agents) == ["bystander"]
    bystander = daemon.agents["bystander"].snapshot
    assert not bystander.archived_at
    assert not bystander.labels
    assert list(daemon.workspaces) == [bystander.workspace_id]
    assert (daemon.terminals, daemon.schedules.all, list(daemon.git.checkouts)) == ({}, {}, ["/work"])


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_planted_fault_fails_the_scenario(name):
    plant, fault = FAULTS[name]
    outcomes, daemon = run([name], plant)
    assert outcomes[name].status == "failed"
    assert fault in outcomes[name].reason
    assert_only_the_bystander_is_left(daemon)


def test_a_whole_run_only_reads_what_it_did_not_create():
    outcomes, daemon = run(SCENARIOS, release=EXPLICIT)
    assert {outcome.status for outcome in outcomes.values()} == {"passed"}
    assert_only_the_bystander_is_left(daemon)
    about_it = {type(each) for each in daemon.received if getattr(each, "agent_id", None) == "bystander"}
    assert about_it == {m.FetchAgentRequest}


def test_a_provider_that_cannot_steer_neither_passes_nor_fails():
    outcomes, _ = run(["steered"], misreads(m.SendAgentMessageRequest, active_turn_behavior=None))
    assert outcomes["steered"].status == "skipped"
    assert "interrupted the turn instead" in outcomes["steered"].reason


def test_a_scenario_that_hangs_says_what_it_waited_for():
    def never_answers(daemon):
        daemon.script = lambda turn: asyncio.Event().wait()

    outcomes, daemon = run(["cancelled"], never_answers, time_limit=2)
    assert outcomes["cancelled"].reason == "it took more than 2 s, waiting for the middle of its answer"
    assert_only_the_bystander_is_left(daemon)


@pytest.mark.parametrize("reply", [m.AgentCreatedStatus, m.WorkspaceCreateResponse])
def test_what_was_created_is_removed_although_its_reply_was_lost(reply):
    outcomes, daemon = run(["run"], lambda daemon: daemon.drop(reply), time_limit=2)
    assert outcomes["run"].status == "failed"
    assert_only_the_bystander_is_left(daemon)


def test_a_daemon_that_ignores_filters_loses_no_agent():
    outcomes, daemon = run(["paging-agents"], misreads(m.FetchAgentsRequest, filter=None))
    assert outcomes["paging-agents"].status == "failed"
    assert_only_the_bystander_is_left(daemon)


def test_a_workspace_that_somebody_has_joined_is_kept():
    def join(daemon):
        async def script(turn):
            daemon.add_agent(workspace_id=turn.agent.snapshot.workspace_id)
            turn.say("Done.")

        daemon.script = script

    outcomes, daemon = run(["run"], join)
    assert "the workspace holds an agent that the scenario did not create" in outcomes["run"].reason
    assert [bool(agent.snapshot.archived_at) for agent in daemon.agents.values()] == [False] * 3


def test_a_failed_clean_up_fails_the_scenario_and_names_what_is_left():
    def refuse(request, socket):
        raise RequestError("the disk is full")

    outcomes, daemon = run(["run"], lambda daemon: daemon.handle(m.DeleteAgentRequest, refuse))
    assert outcomes["run"].status == "failed"
    assert outcomes["run"].reason.endswith(f"is titled {list(daemon.agents.values())[1].snapshot.title}")


def test_a_daemon_is_not_restarted_under_somebody_elses_turn():
    outcomes, daemon = run(["restart-killed"], lambda daemon: daemon.agents["bystander"].prompt("sleep 60"))
    assert (outcomes["restart-killed"].status, daemon.restarts) == ("skipped", 0)


def test_an_interrupted_run_cleans_up():
    async def main():
        async with StandIn(RELEASE) as daemon:
            daemon.add_agent(id="bystander")
            running = asyncio.create_task(against(target_for(daemon), ["cancelled"]))

            async def press_control_c(turn):
                running.cancel()
                await asyncio.Event().wait()

            daemon.script = press_control_c
            with pytest.raises(asyncio.CancelledError):
                await running
            return daemon

    assert_only_the_bystander_is_left(asyncio.run(main()))
