"""`SyncClient` offers all of `Client` without `await`, and leaves no thread behind."""

import asyncio
import inspect
import runpy
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from textwrap import dedent

import pytest
from client_support import sent
from support import ROOT

from paseo_protocol import messages as m
from paseo_protocol.client import Client, ConnectFailed, Disconnected, RequestFailed, SyncClient, TurnFailed
from paseo_protocol.standin import StandIn


async def script(turn):
    turn.say(turn.prompt)
    if turn.prompt == "permission":
        turn.say(" " + (await turn.ask_permission("shell")).behavior)
    elif turn.prompt == "fail":
        raise RuntimeError("out of luck")
    elif turn.prompt == "forever":
        await asyncio.Event().wait()


@pytest.fixture
def daemon():
    with StandIn("0.11.1") as daemon:
        daemon.script = script
        yield daemon
    assert [thread for thread in threading.enumerate() if thread.name == "paseo"] == []


@pytest.fixture
def paseo(daemon):
    with SyncClient(daemon.address) as paseo:
        yield paseo


@pytest.fixture
def agent_id(paseo):
    return paseo.agents.create("claude", "/work").id


def test_methods_iterators_and_streams_work_without_await(paseo, agent_id):
    assert (paseo.is_connected, paseo.daemon.version) == (True, "0.11.1")
    assert [each.workspace_directory for each in paseo.workspaces.list()] == ["/work"]
    with paseo.timeline(agent_id) as timeline:
        before = timeline.rows
        assert "".join(paseo.agents.ask(agent_id, "hello")) == "hello"
        timeline.refresh()
        assert (len(before), len(timeline.rows)) == (0, 2)  # What was read is a copy, not a live view.
        assert next(timeline).row.item.text == "hello"
        assert [edit.row.item.text for edit in timeline.pending()] == ["hello"]
    with paseo.agents.start(agent_id, "again") as turn:
        assert ([*turn], turn.state.status) == (["again"], "completed")


def test_errors_are_those_of_the_client(paseo, agent_id):
    with pytest.raises(RequestFailed, match="not found"):
        paseo.agents.get("nobody")
    with pytest.raises(TurnFailed, match="out of luck"):
        list(paseo.agents.ask(agent_id, "fail"))
    with pytest.raises(TypeError, match="unexpected keyword"):
        paseo.agents.get(agent_id, colour="red")
    with pytest.raises(AttributeError, match="agnets"):
        _ = paseo.agnets


def test_a_method_that_is_added_later_needs_no_work_here(paseo, monkeypatch):
    async def where(self):
        yield threading.current_thread().name

    monkeypatch.setattr(Client, "where", where, raising=False)
    assert ([*paseo.where()], "where" in dir(paseo)) == (["paseo"], True)


def test_a_notebook_can_use_it_inside_its_loop_and_ask_for_help(daemon):
    async def cell():
        paseo = SyncClient(daemon.address).open()
        assert paseo.agents.run(paseo.agents.create("claude", "/work").id, "hello").text == "hello"
        assert [*inspect.signature(paseo.agents.get).parameters] == ["agent_id"]
        assert "keep_trying" in inspect.signature(SyncClient).parameters
        paseo.close()

    asyncio.run(cell())


def test_decide_runs_in_the_calling_thread_and_may_use_the_client(paseo):
    def work(_):
        agent_id, me = paseo.agents.create("claude", "/work").id, threading.current_thread()

        def decide(request):
            assert threading.current_thread() is me
            assert paseo.agents.get(agent_id).pending_permissions == [request]
            return m.AllowDecision()

        return "".join(paseo.agents.ask(agent_id, "permission", decide=decide))

    with ThreadPoolExecutor(3) as pool:
        assert [*pool.map(work, range(3))] == ["permission allow"] * 3


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_what_decide_raises_reaches_the_caller_and_decides_nothing(paseo, agent_id, error):
    def decide(_):
        raise error

    with pytest.raises(error):
        paseo.agents.run(agent_id, "permission", decide=decide)
    assert paseo.agents.wait(agent_id).status == "permission"


def test_a_callback_on_the_loop_can_read_the_client_but_is_told_not_to_wait(paseo):
    with paseo.subscribe(lambda _: paseo.is_connected and m.FetchAgentsRequest()) as updates:
        assert next(updates).type == "fetch_agents_response"
    with pytest.raises(RuntimeError, match="cannot wait"), paseo.subscribe(lambda _: paseo.agents.list()):
        pass


def test_ctrl_c_withdraws_the_call_and_leaves_the_client_usable(daemon, paseo, agent_id):
    paseo.agents.send(agent_id, "forever")
    pressing = threading.Timer(0.1, signal.raise_signal, [signal.SIGINT])
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    try:
        with pytest.raises(KeyboardInterrupt):  # noqa: PT012 (the signal can come at any time after `start`)
            pressing.start()
            paseo.agents.run(agent_id, "withdrawn", if_running="queue")
    finally:
        signal.signal(signal.SIGINT, handler)
    paseo.agents.cancel(agent_id)
    assert paseo.agents.run(agent_id, "next", if_running="queue").status == "completed"
    assert [each.text for each in sent(daemon, m.SendAgentMessageRequest)] == ["forever", "next"]


def test_an_answer_that_closing_cut_short_never_ends_normally(paseo, agent_id):
    answer = paseo.agents.ask(agent_id, "forever")
    assert next(answer) == "forever"
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(paseo.agents.wait, agent_id)
        paseo.close()
        assert isinstance(waiting.exception(), Disconnected)
    with pytest.raises(Disconnected, match="closed"):
        next(answer)
    assert paseo.connection_state.status == "closed"


def test_no_thread_is_left_by_a_client_that_never_connected(daemon):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        paseo = SyncClient(f"127.0.0.1:{unused.getsockname()[1]}")
        with pytest.raises(Disconnected, match="enter the client with `with`"):
            paseo.agents.list()
        with pytest.raises(ConnectFailed), paseo:
            pass


def test_importing_and_constructing_start_no_thread():
    program = (
        "import threading; threading.Thread.start = None\n"
        "from paseo_protocol.client import SyncClient; SyncClient().agents"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_types_are_those_of_the_client_as_it_is_now():
    tool = runpy.run_path(str(ROOT / "tools/generate_sync_types.py"))
    is_current = tool["STUB"].read_text("utf-8") == tool["generate"]()
    assert is_current, "Run `tools/run python tools/generate_sync_types.py`."


@pytest.mark.parametrize(
    "ending",
    [
        "reader = rows(); next(reader)",
        pytest.param(
            """
            with SyncClient(sys.argv[1]) as paseo:
                if os.fork() == 0:
                    signal.alarm(15)
                    try:
                        paseo.agents.list()
                    except Disconnected:
                        sys.exit(0)
                    sys.exit(1)
                assert os.wait()[1] == 0
                paseo.agents.list()
            """,
            marks=pytest.mark.skipif(sys.platform == "win32", reason="It has no fork."),
        ),
    ],
    ids=["exit", "fork"],
)
def test_nothing_waits_for_a_thread_that_is_gone(daemon, ending):
    program = """
        import os, signal, sys
        from paseo_protocol.client import Disconnected, SyncClient

        def rows():
            with SyncClient(sys.argv[1]) as paseo:
                yield paseo.agents.list()
    """
    command = [sys.executable, "-W", "ignore", "-c", dedent(program) + dedent(ending), daemon.address]
    done = subprocess.run(command, capture_output=True, timeout=40, check=False)
    assert (done.returncode, done.stderr) == (0, b"")
