"""The daemon's half."""

import json

import pytest
from timelines import STAMP, Daemon, at, brief, call, prompts, say, think, user

from paseo_protocol import messages as m
from paseo_protocol.schema.history.downgrade import downgrade
from paseo_protocol.schema.history.releases import shipped_releases
from paseo_protocol.timeline import failed_page
from paseo_protocol.versions import NEXT


def extent(page):
    return page.start_cursor.seq, page.end_cursor.seq, page.has_older, page.has_newer


def runs(entry):
    return [(run.start_seq, run.end_seq) for run in entry.source_seq_ranges]


def test_t2_1_an_entry_lists_its_rows_and_has_the_time_of_the_last():
    daemon = Daemon(call("x"), call("x"), say("a"))
    daemon.append(call("x", "completed"), "later")
    entry = daemon.fetch().entries[0]
    assert (entry.seq_start, entry.seq_end, runs(entry)) == (1, 4, [(1, 2), (4, 4)])
    assert (entry.timestamp, entry.provider) == ("later", "codex")


def test_t2_2_the_canonical_projection_merges_nothing():
    entries = Daemon(say("a"), say("b")).fetch(projection="canonical").entries
    assert (brief(entries), [entry.collapsed for entry in entries]) == (["a", "b"], [[], []])


def test_t2_3_entries_stay_in_anchor_order_and_say_what_they_absorbed():
    items = call("x"), say(" a\r\n"), say(" "), think("r"), think("s"), user("q"), call("x", "completed")
    entries = Daemon(*items).fetch().entries
    assert brief(entries) == ["x:completed", " a\r\n ", "rs", "q"]
    kinds = [["tool_lifecycle"], ["assistant_merge"], ["reasoning_merge"], []]
    assert [entry.collapsed for entry in entries] == kinds


def test_t2_4_a_call_absorbs_only_the_updates_of_its_own_turn():
    daemon = Daemon()
    daemon.add(call("x"), turn="t1")
    daemon.add(call("x"), call("x"), turn="t2")
    daemon.add(call("x", "completed"), turn="t1")
    assert [runs(entry) for entry in daemon.fetch().entries] == [[(1, 1), (4, 4)], [(2, 2)], [(3, 3)]]


def test_t2_5_an_update_wins_but_keeps_a_known_detail_and_earlier_metadata():
    shell = {"type": "shell", "command": "ls"}
    daemon = Daemon(call("x", detail=shell, metadata={"a": 1, "b": {"c": 1}}), call("y"), call("y"))
    daemon.add(call("x", "failed", error="no", metadata={"b": {"d": 2}}))
    x, y = (entry.item.model_dump() for entry in daemon.fetch().entries)
    assert (x["status"], x["error"], x["detail"]) == ("failed", "no", shell)
    assert x["metadata"] == {"a": 1, "b": {"d": 2}}
    assert "metadata" not in y


def test_t2_6_text_joins_only_the_row_before_it_in_the_same_turn_and_message():
    daemon = Daemon(call("x"), say("a", "m1"), say("b"), say("c", "m2"), call("x"), say("d", "m2"))
    daemon.add(say("e", "m2"), turn="t")
    entries = daemon.fetch().entries
    assert (brief(entries), entries[1].item.message_id) == (["x:running", "ab", "c", "d", "e"], "m1")


@pytest.mark.parametrize(("gates", "kinds"), [([], []), (["reasoning_merge_enum"], ["reasoning_merge"])])
def test_t2_7_the_reasoning_mark_needs_its_capability(gates, kinds):
    releases = shipped_releases()
    message = m.FetchAgentTimelineResponse(payload=Daemon(think("r"), think("s")).fetch())
    frame = {"type": "session", "message": json.loads(message.model_dump_json())}
    [entry] = downgrade(releases.at(NEXT), frame, gates)["message"]["payload"]["entries"]
    assert (entry["item"]["text"], entry["collapsed"]) == ("rs", kinds)


def test_t3_1_defaults():
    daemon = Daemon(*prompts(250))
    pages = daemon.fetch(), daemon.fetch(seq=1), daemon.fetch("before"), daemon.fetch(limit=0)
    expected = [("tail", 200), ("after", 249), ("before", 200), ("tail", 250)]
    assert [(page.direction, len(page.entries)) for page in pages] == expected
    assert {page.projection for page in pages} == {"projected"}


def test_t3_2_merge_window_is_echoed_and_selects_nothing():
    daemon = Daemon(*prompts(5))
    plain = daemon.fetch("before", 4).model_dump()
    assert "mergeWindow" not in plain
    assert (plain["requestId"], plain["agentId"], plain["error"]) == ("r", "a", None)
    assert daemon.fetch("before", 4, merge_window=True).model_dump() == plain | {"mergeWindow": True}


def test_t3_3_the_window_is_the_whole_timeline():
    assert Daemon().fetch().window == m.TimelineWindow(min_seq=0, max_seq=0, next_seq=1)
    page = Daemon(*prompts(3), first_seq=5).fetch("after", 7)
    assert page.window == m.TimelineWindow(min_seq=5, max_seq=7, next_seq=8)
    assert page.start_cursor is page.end_cursor is None


def test_t3_4_a_cursor_that_cannot_be_followed_gives_the_tail():
    daemon = Daemon(*prompts(7, 5), first_seq=5)
    stale, gap = daemon.fetch("before", 6, epoch="old", limit=1), daemon.fetch("after", 3, limit=1)
    flags = [(page.direction, page.reset, page.stale_cursor, page.gap) for page in (stale, gap)]
    assert flags == [("before", True, True, False), ("after", True, False, True)]
    assert brief(stale.entries) == brief(gap.entries) == ["7"]
    assert not daemon.fetch("after", 4).reset


def test_t3_5_a_tail_moves_back_until_no_entry_straddles_its_start():
    page = Daemon(user("q"), call("x"), call("y"), call("x"), say("a"), call("y")).fetch(limit=1)
    assert (brief(page.entries), extent(page)) == (["x:running", "y:running", "a"], (2, 6, True, False))


def test_t3_6_after_ranks_entries_by_their_first_new_row():
    page = Daemon(call("x"), user("q"), say("a"), call("x", "completed"), user("r")).fetch(seq=2, limit=2)
    assert brief(page.entries) == ["x:completed", "a"]


def test_t3_7_after_ends_where_its_entries_stop_covering():
    daemon = Daemon(user("q"), call("x"), say("a"), call("x"))
    assert extent(daemon.fetch(seq=1, limit=1)) == (2, 2, True, True)
    assert extent(daemon.fetch(seq=0)) == (1, 4, False, False)


def test_t3_8_before_gives_entries_in_their_latest_state():
    page = Daemon(user("q"), call("x"), say("a"), call("x", "completed")).fetch("before", 3, limit=1)
    assert (brief(page.entries), extent(page)) == (["x:completed"], (2, 2, True, True))


@pytest.mark.parametrize("direction", ["tail", "after", "before"])
def test_t3_9_an_empty_timeline_has_nothing_on_either_side(direction):
    page = Daemon().fetch(direction, 5)
    assert (page.entries, page.end_cursor, page.has_older, page.has_newer) == ([], None, False, False)
    assert Daemon().fetch(direction, 5, epoch="old").reset


def test_t3_10_a_failure_is_an_empty_page_with_a_message():
    page = failed_page(m.FetchAgentTimelineRequest(request_id="r", agent_id="a", cursor=at(1)), "no agent")
    assert (page.error, page.epoch, page.agent, page.entries) == ("no agent", "", None, [])
    assert page.window == m.TimelineWindow(min_seq=0, max_seq=0, next_seq=0)
    assert not any([page.reset, page.has_older, page.has_newer, page.start_cursor, page.end_cursor])


def test_t6_2_the_outline_has_a_line_for_each_prompt():
    outline = Daemon(user("fix\n it"), say("a"), user("more")).prompts()
    assert [(p.seq, p.timestamp, p.preview) for p in outline] == [(1, STAMP, "fix it"), (3, STAMP, "more")]
