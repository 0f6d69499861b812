"""Which requests are sent, and when."""

import pytest
from timelines import Daemon, Rig, at, call, of_kind, prompts, say, user

from paseo_protocol import messages as m
from paseo_protocol.timeline import CaughtUp, Cleared, Failed, WakeAt, plans

TAIL = ("tail", None)


def behind(last=6, **options):
    """Holds rows 1 to 3, and has just seen the last."""
    rig = Rig(*prompts(3), **options).settle()
    rig.daemon.add(*prompts(last, 4))
    rig.live(last)
    return rig


def numbers(first, last):
    return [str(n) for n in range(first, last + 1)]


def replacement(epoch):
    return m.AgentTimelineReplacement(payload=m.AgentTimelineReplacementPayload(agent_id="a", epoch=epoch))


def test_t5_5_a_row_of_another_epoch_fetches_the_tail():
    rig = Rig(*prompts(2)).settle()
    late, rig.daemon = rig.daemon.row(2), Daemon(*prompts(2), epoch="e2")
    for payload in rig.daemon.row(2), late:
        rig.stream(payload)
        assert rig.pending == [TAIL]
        assert (rig.settle().shown, rig.replica.cursor.epoch) == (["1", "2"], "e2")


def test_t6_1_the_four_plans():
    rig = Rig(*prompts(100)).settle()
    rig.run(rig.sync.load_older("a") + rig.sync.jump("a", 5))
    assert [(r.direction, r.cursor, r.merge_window) for r in rig.sent] == [
        ("tail", None, None),
        ("after", at(100), None),
        ("before", at(61), None),
        ("before", at(26), True),
    ]
    assert {(r.limit, r.projection) for r in rig.sent} == {(40, "projected")}


def test_t6_3_a_catch_up_goes_on_in_bounded_pages_until_nothing_is_newer():
    rig = behind(5003)
    assert not of_kind(CaughtUp, rig.answer())
    assert (rig.pending, rig.sync.is_current("a")) == ([("after", 43)], False)
    assert (rig.settle().shown, rig.sync.is_current("a")) == (numbers(1, 5003), True)
    assert ({request.limit for request in rig.sent}, len(rig.sent)) == ({40}, 2 + 125)


NO_RANGE = {"start_cursor": None, "end_cursor": None, "entries": []}
CONTRADICTIONS = {
    "more but no cursor": {**NO_RANGE, "has_newer": True},
    "more but no progress": {"start_cursor": at(3), "end_cursor": at(3), "has_newer": True},
    "empty before the end": NO_RANGE,
    "one cursor": {"end_cursor": None},
    "cursors reversed": {"end_cursor": at(2)},
    "starts too late": {"start_cursor": at(6)},
    "other epoch but no reset": {"epoch": "e2"},
    "empty reset": {**NO_RANGE, "reset": True},
    "other direction": {"direction": "before"},
}


@pytest.mark.parametrize("changes", CONTRADICTIONS.values(), ids=CONTRADICTIONS)
def test_t6_4_a_page_that_contradicts_itself_is_a_failure(changes):
    rig = behind()
    for due in 1, 3, 7:
        failure, timer = rig.answer(**changes)
        assert (type(failure), failure.retry_at, timer) == (Failed, due, WakeAt(due))
        rig.live(6)
        assert (rig.pending, rig.shown, rig.sync.is_current("a")) == ([], numbers(1, 3), False)
        rig.tick(due)
    assert rig.settle().shown == numbers(1, 6)


@pytest.mark.parametrize("changes", [NO_RANGE, {**NO_RANGE, "has_newer": True}])
def test_t6_4_so_is_an_empty_tail_of_a_timeline_with_rows(changes):
    rig = Rig(user("q"))
    assert of_kind(Failed, rig.answer(**changes))
    rig.tick(1)
    assert (rig.replica.state, rig.pending) == ("cold", [TAIL])


def test_rows_that_the_daemon_denies_having_cause_no_busy_loop():
    rig = Rig(*prompts(3)).settle()
    rig.stream(Daemon(*prompts(9)).row(9))
    assert (rig.settle().shown, len(rig.sent)) == (numbers(1, 3), 3)


def test_a_gap_that_opens_while_an_empty_page_is_on_its_way_is_closed():
    rig = Rig(*prompts(3))
    rig.answer()
    empty = rig.reply()
    rig.stream(rig.daemon.add(*prompts(5, 4))[-1])
    rig.receive(empty)
    assert rig.settle().shown == numbers(1, 5)


@pytest.mark.parametrize("selective", [False, True], ids=["fetch", "subscription"])
def test_t6_5_retries_wait_twice_as_long_up_to_30_s_until_a_reconnect(selective):
    rig = Rig(user("q"), selective=selective)
    for delay in 1, 2, 4, 8, 16, 30, 30:
        due = rig.now + delay
        assert WakeAt(due) in rig.refuse()
        assert not rig.tick(due - 0.01)
        rig.tick(due)
    rig.reconnect(selective)
    assert WakeAt(rig.now + 1) in rig.refuse()


def test_t6_5_a_failed_catch_up_is_made_good_and_success_resets_the_delay():
    rig = behind()
    rig.refuse()
    rig.tick(1)
    assert rig.settle().shown == numbers(1, 6)
    rig.stream(rig.daemon.add(*prompts(8, 7))[-1])
    assert WakeAt(2) in rig.refuse()


@pytest.mark.parametrize("cancel", [Rig.show, Rig.reconnect], ids=["unsubscribe", "reconnect"])
def test_t6_6_the_result_of_a_cancelled_catch_up_is_discarded(cancel):
    rig = behind()
    page = rig.reply()
    cancel(rig)
    assert (rig.receive(page), rig.shown) == ([], numbers(1, 3))


def test_t6_7_only_a_signal_with_another_cursor_supersedes_a_catch_up():
    rig = behind(7)
    rig.live(6)
    assert rig.pending == [("after", 3)]
    rig.live(4, 7)
    assert rig.pending == [("after", 3), ("after", 4)]
    assert rig.answer() == []
    assert rig.settle().shown == numbers(1, 7)


def test_t6_7_a_gap_in_an_agent_that_is_not_wanted_sends_nothing():
    rig = Rig(*prompts(3)).settle()
    rig.show()
    assert rig.stream(rig.daemon.add(*prompts(5, 4))[-1]) == []


def test_t6_8_a_catch_up_waits_for_the_tail_in_flight():
    rig = Rig(*prompts(3)).settle()
    rig.run(rig.sync.refresh("a"))
    tail = rig.reply()
    rig.stream(*rig.daemon.add(*prompts(6, 4))[1:])
    assert rig.pending == []
    rig.receive(tail)
    assert rig.pending == [("after", 3)]


def test_t6_9_equal_requests_share_a_flight_until_it_ends():
    rig = Rig(*prompts(100)).settle()
    rig.run(rig.sync.load_older("a") + rig.sync.load_older("a"))
    assert rig.refuse() == [Failed("a", "busy", None)]
    assert rig.pending == []
    rig.run(rig.sync.load_older("a"))
    assert rig.pending == [("before", 61)]


def test_t6_9_a_shared_tail_from_before_a_resubscription_is_followed_up():
    rig = Rig(user("1")).settle()
    rig.run(rig.sync.refresh("a"))
    tail = rig.reply()
    rig.show()
    rig.daemon.add(user("2"))
    assert rig.show("a") == []
    rig.receive(tail)
    assert rig.settle().shown == ["1", "2"]


def test_t7_1_the_wanted_set_is_the_union_of_the_panes_in_the_foreground():
    rig = Rig(selective=True, grace=0).settle()
    rig.show("b", "a", pane="other")
    assert rig.pending == [["a", "b"]]
    assert rig.settle().show() == []
    rig.run(rig.sync.set_foreground(False, 0))
    assert rig.pending == [[]]


def test_t7_2_one_subscription_at_a_time_and_tails_only_after_it():
    rig = Rig(selective=True)
    rig.show("a", "b")
    assert rig.pending == [["a"]]
    rig.answer()
    assert (rig.pending, rig.asked[1].agent_id) == ([["a", "b"], TAIL], "a")
    rig.settle().reconnect(selective=True)
    assert rig.pending == [["a", "b"]]


def test_t7_2_an_acknowledgement_without_the_agent_is_a_failure():
    rig = Rig(selective=True)
    assert (WakeAt(1) in rig.answer(agent_ids=[]), rig.pending) == (True, [])


def test_t7_3_an_agent_stays_subscribed_for_30_s_out_of_sight():
    rig = Rig(selective=True).settle()
    assert rig.show() == [WakeAt(30)]
    assert rig.tick(29) + rig.show("a") + rig.tick(30) == []
    rig.show()
    assert rig.tick(59) == []
    rig.tick(60)
    assert (rig.pending, rig.sync.is_current("a")) == ([[]], False)


def test_t7_4_a_disconnect_ends_the_grace():
    rig = Rig(selective=True).settle()
    rig.show()
    assert rig.reconnect(selective=True) == []


def test_t7_5_a_daemon_that_streams_everything_is_never_asked_to():
    rig = Rig(user("q")).settle()
    assert rig.show() == []
    rig.show("a")
    assert rig.pending == [TAIL]
    assert {type(request) for request in rig.sent} == {m.FetchAgentTimelineRequest}


def test_t7_6_the_mode_changes_no_row():
    assert behind(selective=True).settle().mirror == behind(selective=False).settle().mirror


def test_t13_1_a_jump_needs_no_echo_and_others_replies_are_ignored():
    rig = Rig(*prompts(100)).settle()
    assert rig.receive(m.FetchAgentTimelineResponse(payload=Daemon(epoch="e2").fetch())) == []
    rig.run(rig.sync.jump("a", 5))
    rig.answer(merge_window=None)
    assert (rig.replica.cursor.retained_ranges, rig.replica.detached) == (((1, 25),), True)


@pytest.mark.parametrize("jumped", [False, True])
def test_a_tail_that_live_rows_overtook_is_not_a_daemon_that_went_back(jumped):
    rig = Rig(*prompts(100)).settle()
    rig.run(rig.sync.refresh("a"))
    tail = rig.reply()
    rig.stream(*rig.daemon.add(user("101")))
    rig.run(rig.sync.jump("a", 5) if jumped else [])
    shown = rig.settle().shown
    rig.receive(tail)
    assert (rig.shown, rig.settle().sync.is_current("a")) == (shown, True)


@pytest.mark.parametrize("first_live", [101, 102])
def test_a_jump_to_the_end_takes_up_the_rows_that_came_while_detached(first_live):
    rig = Rig(*prompts(100)).settle()
    rig.run(rig.sync.jump("a", 5))
    rig.settle().daemon.add(*prompts(150, 101))
    rig.live(*range(first_live, 151))
    rig.run(rig.sync.jump("a", 150))
    assert rig.settle().shown[-51:] == numbers(100, 150)


def test_a_daemon_that_went_back_is_followed():
    rig = behind()
    rig.daemon = Daemon(*prompts(2))
    assert rig.settle().shown == ["1", "2"]


def test_a_replacement_notice_fetches_the_new_epoch_once():
    rig = Rig(*prompts(3)).settle()
    rig.daemon = Daemon(user("new"), epoch="e2")
    rig.receive(replacement("e2"))
    assert (rig.pending, rig.shown) == ([TAIL], numbers(1, 3))
    assert rig.answer()[0].edits[0] == Cleared("e2")
    assert (rig.settle().shown, rig.receive(replacement("e2"))) == (["new"], [])


def test_a_replacement_notice_outlasts_an_older_tail():
    rig = Rig(user("old")).settle()
    rig.run(rig.sync.refresh("a"))
    tail, rig.daemon = rig.reply(), Daemon(epoch="e2")
    rig.receive(replacement("e2"))
    rig.receive(tail)
    assert rig.settle().shown == []


def test_pages_of_withheld_items_move_the_cursor():
    rig = behind(44)
    rig.answer(entries=[])
    assert rig.pending == [("after", 43)]
    rig.settle().stream(*rig.daemon.add(say("a")))
    assert (rig.shown, rig.pending) == (["1", "2", "3", "44", "a"], [])


def test_t16_1_gapless_resumes_from_its_cursor():
    rig = Rig(*prompts(3), gapless=True).settle()
    rig.daemon.add(*prompts(100, 4))
    rig.reconnect()
    assert rig.pending == [("after", 3)]
    rig.run(rig.sync.refresh("a"))
    assert rig.settle().shown == numbers(1, 100)


def test_t16_2_gapless_shows_no_row_before_the_first_page():
    rig = Rig(user("1"), gapless=True)
    tail = rig.reply()
    assert rig.stream(*rig.daemon.add(user("2"))) == []
    rig.receive(tail)
    assert rig.shown == ["1", "2"]


def test_t16_3_gapless_sees_a_gap_at_the_start_of_an_empty_timeline():
    rig = Rig(gapless=True).settle()
    rig.stream(rig.daemon.add(*prompts(2))[-1])
    assert (rig.shown, rig.pending) == ([], [("after", 0)])
    assert rig.settle().shown == ["1", "2"]


def test_t16_4_gapless_asks_before_it_believes_a_first_row_of_another_epoch():
    rig = Rig(*prompts(2), gapless=True).settle()
    rig.stream(Daemon(user("late"), epoch="e0").row(1))
    assert (rig.shown, rig.pending) == (["1", "2"], [TAIL])


@pytest.mark.parametrize("live", [False, True])
def test_t16_5_gapless_shows_an_update_to_a_call_from_before_the_first_page(live):
    rig = Rig(call("x"), *prompts(40), gapless=True).settle()
    update, *_ = rig.daemon.add(call("x"), say("a"), call("x", "completed"))
    rig.stream(*[update] * live)
    rig.reconnect()
    assert rig.settle().shown == [*numbers(1, 40), "x:completed", "a"]
    rig.run(rig.sync.load_older("a"))
    assert rig.settle().shown == ["x:completed", *numbers(1, 40), "a"]


def test_t16_6_gapless_skips_nothing_for_a_second_reset_to_the_same_epoch():
    daemon = Daemon(*prompts(3))
    replica = daemon.replica(gapless=True)
    daemon.add(*prompts(99, 4))
    outcome = replica.page(daemon.page(plans.older("e0", 9).request("r", "a")))
    assert (list(outcome.edits), outcome.catch_up) == ([], at(3))
