"""The engine against what five real releases sent."""

import json
from collections import defaultdict

import pytest
from support import ROOT

from paseo_protocol import decode_app_frame, decode_daemon_frame
from paseo_protocol import messages as m
from paseo_protocol.timeline import Replica
from paseo_protocol.timeline.plans import Plan

GOLDEN = ROOT / "compat/golden"
RECORDINGS = sorted([*GOLDEN.glob("*/timeline.jsonl"), *GOLDEN.glob("*/reconnect*.jsonl")])
each_recording = pytest.mark.parametrize("path", RECORDINGS, ids=lambda p: f"{p.parent.name}/{p.stem}")


def messages(path):
    """Each with the number of its connection."""
    for line in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        if "text" in line:
            decode = decode_app_frame if line["from"] == "app" else decode_daemon_frame
            yield line["conn"], getattr(decode(line["text"], tolerant=True), "message", None)


def view(replica):
    return [(row.seq, row.item, row.turn_id) for row in replica.rows]


def test_all_five_releases_are_recorded():
    assert len({path.parent.name for path in RECORDINGS}) >= 5


@each_recording
def test_live_rows_alone_give_the_view_of_each_full_page(path):
    streams, compared = defaultdict(Replica), 0
    for connection, message in messages(path):
        if isinstance(message, m.AgentStream) and message.payload.seq:
            streams[connection, message.payload.epoch].live(message.payload)
        elif isinstance(message, m.FetchAgentTimelineResponse):
            page, paged = message.payload, Replica()
            if page.entries and not page.has_older and not page.has_newer:
                paged.page(page)
                assert view(streams[connection, page.epoch]) == view(paged)
                compared += 1
    assert compared


@each_recording
def test_no_real_page_is_taken_to_contradict_itself(path):
    asked, judged = {}, 0
    for _, message in messages(path):
        if isinstance(message, m.FetchAgentTimelineRequest):
            direction = message.direction or ("after" if message.cursor else "tail")
            asked[message.request_id] = Plan(direction, message.cursor)
        elif isinstance(message, m.FetchAgentTimelineResponse):
            page = message.payload
            assert asked[page.request_id].fault_in(page) == page.error
            judged += page.error is None
    assert judged
