"""T14: both halves, over a network that loses, repeats and reorders. RUNS=10000 makes the long run."""

import os
from itertools import count
from random import Random

from effort import examples
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from paseo_protocol import messages as m
from paseo_protocol.timeline import Changed, RowStore, Send, Sync, WakeAt, apply_edits, failed_page

STAMP = "2026-01-01T00:00:00Z"
KINDS = [
    "user",
    "text",
    "text",
    "text:m1",
    "text:m2",
    "think",
    "todo",
    "loading",
    "compacted",
    "error",
    "hidden",
]
KINDS += [f"{status}:{call}" for status in ("running", "completed") for call in "xyz"]
FAULTS = ["early", "twice", "lost"]
some, flag = st.integers(0, 30), st.booleans()


def item_for(kind, n):
    name, _, key = kind.partition(":")
    detail = m.UnknownDetail(input=n, output=None)
    call = {"call_id": f"{key}{n // 25}", "name": "t", "detail": detail, "error": None}
    return {
        "user": lambda: m.UserMessageItem(text=f"q{n}"),
        "text": lambda: m.AssistantMessageItem(text=f"a{n} ", message_id=key or None),
        "think": lambda: m.ReasoningItem(text=f"r{n} "),
        "todo": lambda: m.TodoItem(items=[m.TodoTask(text=f"t{n}", completed=False)]),
        "loading": lambda: m.CompactionItem(status="loading", trigger="auto"),
        "compacted": lambda: m.CompactionItem(status="completed", pre_tokens=n),
        "error": lambda: m.ErrorItem(message=f"e{n}"),
        "hidden": lambda: m.NotificationItem(level="info", message="withheld"),
        "running": lambda: m.RunningToolCall(**call),
        "completed": lambda: m.CompletedToolCall(**call),
    }[name]()


def is_withheld(item):
    return item.type == "notification"


def fold(entries, ranges):
    """T9.2 to T9.6, as plainly as they can be written."""
    rows, calls = [], {}
    for start, end in ranges:
        first = len(rows)
        for item in (e.item.model_dump() for e in entries if start <= e.seq_start <= end):
            last = rows[-1] if len(rows) > first and rows[-1]["type"] == item["type"] else None
            loading = [row for row in rows[first:] if row.get("status") == "loading"]
            if item.get("callId") in calls:
                calls[item["callId"]].update(item)
            elif item["type"] == "compaction" and item["status"] == "completed" and loading:
                loading[0].update(item)
            elif last and item["type"] == "todo":
                last.update(item)
            elif (
                last
                and item["type"] in ("assistant_message", "reasoning")
                and item.get("messageId") in (None, last.get("messageId"))
            ):
                last["text"] += item["text"]
            elif item["type"] != "notification":
                rows.append(item)
                calls |= {item["callId"]: item} if "callId" in item else {}
    return rows


def marks(rows):
    """What tells each chunk of text and each tool call from all others."""
    for item in (row.item for row in rows):
        if item.type == "tool_call":
            yield item.call_id
        else:
            yield from getattr(item, "text", "").split()


class Convergence(RuleBasedStateMachine):
    @initialize(gapless=flag, selective=flag, by_rows=flag, reliable=flag, history=st.integers(0, 4))
    def start(self, gapless, selective, by_rows, reliable, history):
        self.gapless, self.reliable, self.needs_a_tail = gapless, reliable, False
        self.stores, self.first_page, self.jumped = {}, None, False
        self.numbers, self.now, self.wakes = count(), 0.0, []
        self.selective, self.by_rows = selective, by_rows
        self.store = RowStore("a", "codex", "e0")
        self.sync, self.mirror = Sync(gapless=gapless), []
        self.up, self.down, self.online, self.streaming = [], [], False, False
        self.turn, self.page_size = None, 3
        self.commit([KINDS[(n * 7 + history) % len(KINDS)] for n in range(history * 5)])
        self.run(self.sync.show("pane", ["a"], self.now))
        self.reconnect()

    def receive(self, message):
        replica = self.sync.replica("a")
        before, shown = replica.end, self.echoed()
        self.run(self.sync.receive(message, self.now))
        if self.gapless and replica.end is None:
            assert (replica.state, self.echoed()) == ("cold", [])
        if not self.gapless or replica.end is None:
            return
        assert before is None or replica.end.epoch != before.epoch or replica.end.seq >= before.seq
        if before is None or before.epoch != replica.end.epoch:
            assert not isinstance(message, m.AgentStream)  # A live row may be a late one (T16.4).
            self.first_page = message.payload.start_cursor.seq if message.payload.start_cursor else 1
        elif getattr(message.payload, "direction", None) != "before" or message.payload.reset:
            assert [row.id for row in self.echoed()[: len(shown)]] == [row.id for row in shown]
            for old, new in zip(shown, self.echoed(), strict=False):
                assert getattr(new.item, "text", "").startswith(getattr(old.item, "text", ""))
        rows = self.stores[replica.end.epoch].rows[self.first_page - 1 : replica.end.seq]
        assert set(marks(rows)) <= set(marks(self.mirror))

    def echoed(self):
        return [row for row in self.mirror if row.provider]

    def run(self, effects):
        self.stores[self.store.epoch] = self.store
        for effect in effects:
            if isinstance(effect, Send):
                assert self.online
                self.up.append(effect.request)
            elif isinstance(effect, WakeAt):
                self.wakes.append(effect.time)
            elif isinstance(effect, Changed):
                apply_edits(self.mirror, effect.edits)

    @rule(kinds=st.lists(st.sampled_from(KINDS), min_size=1, max_size=6))
    def commit(self, kinds):
        for kind in kinds:
            n = next(self.numbers)
            self.turn = f"t{n}" if kind == "user" and not self.by_rows else self.turn
            self.push(item_for(kind, n))

    def push(self, item):
        payload = self.store.append(item, STAMP, self.turn)
        if self.streaming and not is_withheld(item):
            self.down.append(m.AgentStream(payload=payload))

    @rule()
    def submit(self):
        n = next(self.numbers)
        prompt = m.UserMessageItem(text=f"mine{n}", client_message_id=f"c{n}")
        self.run(self.sync.submit("a", prompt, STAMP))
        self.push(prompt)
        self.run(self.sync.settle("a", prompt.client_message_id, sent=True))

    @rule(keep=some, notice=st.booleans())
    def rewind(self, keep, notice):
        rows, self.store = self.store.rows[:keep], RowStore("a", "codex", f"e{next(self.numbers)}.")
        streaming, self.streaming = self.streaming, self.streaming and not notice
        for row in rows:
            self.turn = row.turn_id
            self.push(row.item)
        self.streaming, self.stores[self.store.epoch] = streaming, self.store
        self.needs_a_tail |= not notice and all(is_withheld(row.item) for row in rows)
        if notice and streaming:
            payload = m.AgentTimelineReplacementPayload(agent_id="a", epoch=self.store.epoch)
            self.down.append(m.AgentTimelineReplacement(payload=payload))

    @precondition(lambda self: self.up)
    @rule(which=some, outcome=st.sampled_from(["answer"] * 4 + ["error", "timeout"]))
    def serve(self, which, outcome="answer"):
        request = self.up.pop(which % len(self.up))
        if outcome == "timeout":
            self.run(self.sync.failed(request.request_id, "timed out", self.now))
        elif isinstance(request, m.AgentTimelineSetSubscriptionRequest):
            self.streaming = "a" in request.agent_ids
            ids = {"request_id": request.request_id, "agent_ids": request.agent_ids}
            payload = m.AgentTimelineSetSubscriptionResponsePayload(**ids)
            self.down.append(m.AgentTimelineSetSubscriptionResponse(payload=payload))
        else:
            page = self.store.page(request.model_copy(update={"limit": self.page_size}), by_rows=self.by_rows)
            page = page.model_copy(update={"entries": [e for e in page.entries if not is_withheld(e.item)]})
            page = failed_page(request, "busy") if outcome == "error" else page
            self.down.append(m.FetchAgentTimelineResponse(payload=page))

    @precondition(lambda self: self.down)
    @rule(many=st.integers(1, 8))
    def deliver_in_order(self, many):
        for _ in range(min(many, len(self.down))):
            self.receive(self.down.pop(0))

    @precondition(lambda self: self.down and not self.reliable)
    @rule(which=some, fault=st.sampled_from(FAULTS))
    def deliver_badly(self, which, fault):
        index, self.needs_a_tail = which % len(self.down), True
        message = self.down[index] if fault == "twice" else self.down.pop(index)
        if fault != "lost":
            self.receive(message)
        elif hasattr(message.payload, "request_id"):
            self.run(self.sync.failed(message.payload.request_id, "timed out", self.now))

    @rule(kinds=st.lists(st.sampled_from(KINDS), min_size=1, max_size=12))
    def commit_while_away(self, kinds):
        self.disconnect()
        self.commit(kinds)
        self.reconnect()

    @rule()
    def refresh(self):
        self.run(self.sync.refresh("a"))

    @rule()
    def serve_all(self):
        """Leaves the pages on their way, so that they grow old."""
        while self.up:
            self.serve(0)

    @rule()
    def disconnect(self):
        self.up, self.down, self.online, self.streaming = [], [], False, False
        self.run(self.sync.disconnected())

    @precondition(lambda self: not self.online)
    @rule()
    def reconnect(self):
        self.online, self.streaming = True, not self.selective
        self.run(self.sync.connected(selective=self.selective))

    @rule(visible=st.booleans())
    def look(self, visible):
        self.run(self.sync.show("pane", ["a"] * visible, self.now))

    @rule()
    def load_older(self):
        self.run(self.sync.load_older("a"))

    @rule(back=st.integers(20, 60))
    def jump(self, back):
        self.jumped = True
        self.run(self.sync.jump("a", max(-20, len(self.store.rows) - back)))

    @precondition(lambda self: self.wakes)
    @rule()
    def wake(self):
        self.wakes.sort()
        self.now = max(self.now, self.wakes.pop(0))
        self.run(self.sync.tick(self.now))

    @rule()
    def drain(self):
        for _ in range(2000):
            if self.down:
                self.deliver_in_order(1)
            elif self.up:
                self.serve(0)
            elif self.wakes:
                self.wake()
            else:
                return
        raise AssertionError("the engine never comes to rest")

    @rule(seed=st.integers(0, 2**32))
    def storm(self, seed):
        """Many steps at once, weighted so that pages and rows race. Single steps rarely get that far."""
        pick = Random(seed)
        steps = [
            (8, lambda: self.commit(pick.choices(KINDS, k=pick.randint(1, 5)))),
            (8, lambda: self.up and self.serve(pick.randrange(9))),
            (6, lambda: self.down and self.deliver_in_order(pick.randint(1, 3))),
            (0 if self.reliable else 8, lambda: self.down and self.deliver_badly(*bad_delivery())),
            (1, lambda: self.commit_while_away(pick.choices(KINDS, k=pick.randint(1, 9)))),
            (1, lambda: self.rewind(pick.randrange(30), pick.random() < 0.5)),
            (1, lambda: (self.look(False), self.commit(["text"]), self.look(True))),
            (1, lambda: self.jump(pick.randint(15, 40))),
            (2, self.load_older),
            (2, self.refresh),
            (1, lambda: self.settle_and_compare(pick.random() < 0.5)),
        ]

        def bad_delivery():
            return pick.choice([-1, pick.randrange(30)]), pick.choice(FAULTS)

        weights, actions = zip(*steps, strict=True)
        for action in pick.choices(actions, weights, k=40):
            action()
            self.what_is_covered_is_shown()

    @invariant()
    def what_is_covered_is_shown(self):
        """At any time, each entry that is anchored in the coverage is on show as of the cursor, or later."""
        if cursor := self.sync.replica("a").cursor:
            ranges = [*cursor.retained_ranges, (cursor.start_seq, cursor.end_seq)]
            store, shown = self.stores[cursor.epoch], set(marks(self.mirror))
            calls = {row.item.call_id: row.item for row in self.mirror if row.item.type == "tool_call"}
            for row in store.rows[: cursor.end_seq]:
                if any(start <= store._entry_at(row.seq).anchor <= end for start, end in ranges):
                    assert shown.issuperset(marks([row]))
                    if row.item.type == "tool_call":
                        assert calls[row.item.call_id].detail.input >= row.item.detail.input

    @invariant()
    def the_edits_give_the_view(self):
        assert self.mirror == list(self.sync.replica("a").rows)
        assert len({row.id for row in self.mirror}) == len(self.mirror)

    @invariant()
    def nothing_shows_twice(self):
        shown = list(marks(self.echoed()))
        assert len(set(shown)) == len(shown)

    @rule(one_more_row=flag)
    def settle_and_compare(self, one_more_row=False):
        self.look(True)
        if not self.online:
            self.reconnect()
        self.drain()
        if one_more_row:  # It reveals whatever was lost, as a tail would.
            self.commit(["error", "error"])
            self.drain()
            self.needs_a_tail = False
        replica, rows = self.sync.replica("a"), self.store.rows
        # Nothing reveals a lost last row, or a withheld one (T14.1).
        if self.needs_a_tail or (self.jumped and replica.detached) or (rows and is_withheld(rows[-1].item)):
            self.refresh()
            self.drain()
        cursor, self.needs_a_tail, self.jumped = replica.cursor, False, False
        assert self.sync.is_current("a")
        assert (cursor and (cursor.epoch, cursor.end_seq)) == (
            (self.store.epoch, len(rows)) if rows else None
        )
        if cursor:
            assert replica.has_older == (cursor.start_seq > 1)
            self.compare([*cursor.retained_ranges, (cursor.start_seq, cursor.end_seq)])

    def compare(self, ranges):
        everything = m.FetchAgentTimelineRequest(request_id="all", agent_id="a", limit=0)
        entries = self.store.page(everything).entries

        def covered(seq):
            return any(start <= seq <= end for start, end in ranges)

        # T14.3: a live row of an entry that is anchored outside may be on show for now.
        provisional = any(
            covered(seq) and not covered(entry.seq_start)
            for entry in entries
            for run in entry.source_seq_ranges
            for seq in range(run.start_seq, run.end_seq + 1)
        )
        if not provisional:
            assert [row.item.model_dump() for row in self.mirror if row.provider] == fold(entries, ranges)

    def teardown(self):
        if hasattr(self, "sync"):
            self.settle_and_compare()
            while self.sync.replica("a").has_older:
                before = self.sync.replica("a").cursor
                self.load_older()
                self.drain()
                assert self.sync.replica("a").cursor != before
            self.the_edits_give_the_view()
            self.compare([(1, len(self.store.rows))])


TestConvergence = Convergence.TestCase
TestConvergence.settings = settings(
    max_examples=int(os.environ.get("RUNS", examples(quick=40, thorough=150))),
    stateful_step_count=50,
    derandomize="RUNS" not in os.environ,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
