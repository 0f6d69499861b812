import json

import pytest

from paseo_protocol import messages as m
from paseo_protocol.standin import StandIn


def tool(kind):
    return kind(call_id="c1", name="Bash", detail=m.ShellDetail(command="make"), error=None)


@pytest.mark.paseo_daemon("0.1.102", "latest")
def test_following_prints_the_timeline_once_across_cuts_and_a_new_epoch(ctl, paseo_daemon):
    agent, expected = paseo_daemon.add_agent(), []

    def exchange(*numbers):
        for n in numbers:
            agent.emit(m.UserMessageItem(text=f"question {n}"))
            agent.emit(m.AssistantMessageItem(text=f"answer {n}"))
            expected.extend([f"[User] question {n}", f"answer {n}"])

    exchange(0)
    following = ctl.follow("logs", "-f", agent.id)
    following.until("answer 0")
    agent.emit(m.AssistantMessageItem(text=" \ud83d"))
    following.until("answer 0 ")
    paseo_daemon.disconnect()
    agent.emit(m.AssistantMessageItem(text="\ude00"))
    expected[-1] += " 😀"
    exchange(*range(1, 70))
    following.until("answer 69")
    following.until("Reconnected")

    paseo_daemon.disconnect()
    agent.rewind(10_000)
    exchange(*range(70, 140))
    following.until("answer 139")
    assert following.end() == 0
    assert following.out.splitlines() == expected
    assert following.out == ctl("logs", agent.id).stdout


def test_following_prints_each_status_of_a_tool_call_once(ctl, paseo_daemon):
    agent = paseo_daemon.add_agent()
    agent.emit(m.UserMessageItem(text="build"))
    agent.emit(tool(m.RunningToolCall))
    following = ctl.follow("logs", "-f", "--filter", "tools", agent.id)
    following.until("running")
    for item in (tool(m.RunningToolCall), m.AssistantMessageItem(text="wait"), tool(m.CompletedToolCall)):
        agent.emit(item)
    following.until("make", times=2)
    ctl("delete", agent.id)
    following.until("deleted")
    assert following.process.wait(15) == 0
    assert following.out == "[Shell] make (running)\n[Shell] make\n"


def test_a_closed_pipe_ends_following_without_another_row(ctl, paseo_daemon):
    agent = paseo_daemon.add_agent()
    agent.emit(m.UserMessageItem(text="one"))
    with ctl.start("logs", "-f", agent.id) as process:
        try:
            assert process.stdout.readline() == b"[User] one\n"
            process.stdout.close()
            assert process.wait(15) == 141
            assert len(process.stderr.readlines()) == 1
        finally:
            process.kill()


def test_the_cached_copy_is_shown_when_the_daemon_is_away(ctl):
    with StandIn() as daemon:
        agent, host = daemon.add_agent(), str(daemon.address)
        for text in ("one", "two", "three"):
            agent.emit(m.UserMessageItem(text=text))
        assert ctl("logs", agent.id, "--tail", "1", "--host", host).stdout == "[User] three\n"
    away = ctl("logs", agent.id[:5], "--tail", "2", "--host", host, status=1)
    assert away.stdout == "[User] two\n[User] three\n"
    assert away.stderr.endswith("are a cached copy, saved just now.\n")
    assert "no copy of other" in ctl.error("logs", "other", "--cached", "--host", host)


def test_a_host_whose_rows_are_too_large_to_cache_leaves_the_other_copies(ctl, paseo_daemon):
    (small := paseo_daemon.add_agent()).emit(m.UserMessageItem(text="kept"))
    ctl("logs", small.id)
    with StandIn() as daemon:
        large = daemon.add_agent()
        for _ in range(50):
            large.emit(m.UserMessageItem(text="x" * 22_000))
        ctl("logs", large.id, "--host", str(daemon.address))
    assert ctl("logs", small.id, "--cached").stdout == "[User] kept\n"


def folded(output):
    """Puts the lines of `logs --json` together as the docs say, and returns each row's item."""
    rows = {}
    for line in map(json.loads, output.splitlines()):
        assert (line["change"] == "new") == (line["row"] not in rows)
        if line["change"] == "append":
            rows[line["row"]]["text"] += line["item"]["text"]
        else:
            rows[line["row"]] = line["item"]
    return list(rows.values())


@pytest.mark.paseo_daemon("0.1.102", "latest")
def test_followed_json_adds_up_to_the_timeline(ctl, run, paseo_daemon):
    agent = paseo_daemon.add_agent()
    agent.emit(m.UserMessageItem(text="left out"))
    agent.emit(m.AssistantMessageItem(text="Begun\x9b\n"))
    following = ctl.follow("logs", "-f", "--tail", "0", "--json", agent.id)
    following.until("Following")
    agent.emit(m.AssistantMessageItem(text="before \ud83d"))
    following.until("before")
    agent.emit(m.AssistantMessageItem(text="\ude00"))
    agent.emit(tool(m.RunningToolCall))
    agent.emit(m.AssistantMessageItem(text="Half"))
    following.until("Half")
    paseo_daemon.disconnect()
    agent.rewind(100)
    agent.emit(m.AssistantMessageItem(text=" and half"))
    agent.emit(tool(m.CompletedToolCall))
    agent.emit(m.UserMessageItem(text="last"))
    following.until("last")
    assert following.end() == 0
    whole = run(f"logs --json {agent.id}").out
    assert folded(following.out) == folded(whole)[1:]
    assert folded(following.out)[0]["text"] == "Begun\x9b\nbefore 😀"
    assert (whole.count("\n"), "\x9b" in whole) == (5, False)
