"""Runs `ask` against a model of a daemon on a virtual clock. `tools/simulate.py` runs many more seeds."""

import pytest
from simulation.judging import judge, verdicts_of
from simulation.plans import HISTORIES, INCIDENTS, RELEASES, draw
from simulation.running import run

from paseo_protocol.client.core import evidence, runs
from paseo_protocol.client.core.lookout import Lookout
from paseo_protocol.client.core.places import Landmarks
from paseo_protocol.client.core.tracker import Tracker
from paseo_protocol.client.core.turn import FollowedTurn
from paseo_protocol.timeline.shown import ShownRows

SEEDS = range(300)


def test_every_ask_tells_the_truth_whatever_happens():
    outcomes, happened, histories = set(), set(), set()
    for seed in SEEDS:
        world, reports = run(draw(seed))
        for verdict in (judge(world, report) for report in reports):
            assert not verdict.is_fault, f"{verdict.outcome}: run tools/simulate.py --explain {seed}"
            outcomes.add(verdict.outcome.partition(":")[0])
        incidents = [incident for time, incident in world.happened if time < reports[0].ended_at]
        happened |= {incident.kind for incident in incidents}
        histories |= {
            (world.plan.release, each.history) for each in incidents if each.kind in ("stop", "kill")
        }
    assert happened == set(INCIDENTS)
    assert histories == {(release, history) for release in RELEASES for history in HISTORIES}
    endings = {"completed", "failed", "cancelled", "interrupted", "lost", "unknown"}
    assert outcomes >= endings | {"needs a permission", "not sent", "not delivered"}


def test_a_seed_always_gives_the_same_run():
    def moments(seed):
        times = []
        run(draw(seed), trace=lambda time, direction, *_: times.append((time, direction)))
        return times

    assert all(moments(seed) == moments(seed) != [] for seed in range(5))


def send_again(tracker):
    tracker._turns.transmit(tracker.agent.id, tracker._prompt, tracker._sent)


PLANTED = {
    "idle means success": (evidence, "ending_of_traces", lambda *_: evidence.COMPLETED, "reported success"),
    "any end means success": (evidence, "CANCELLED", evidence.COMPLETED, "reported success"),
    "an interruption is a cancellation": (evidence, "INTERRUPTED", evidence.CANCELLED, "reported cancelled"),
    "a heard end is unknown": (
        evidence,
        "ending_of_event",
        lambda *_, **__: evidence.UNSEEN,
        "reported unknown",
    ),
    "turn ids are ignored": (runs.Runs, "with_id", lambda runs, _: next(iter(runs.all), None), "reported"),
    "message ids are ignored": (Landmarks, "has_id", lambda *_: True, ""),
    "the next turn is read too": (FollowedTurn, "_is_boundary", lambda *_: False, "yielded text"),
    "a new epoch is read again": (ShownRows, "rewrite", ShownRows.__init__, "yielded text"),
    "a lost prompt is sent again": (Tracker, "_handle_missing_prompt", send_again, "sent its prompt twice"),
    "a silence is never checked": (Lookout, "tick", lambda _: None, "hangs"),
}


@pytest.mark.parametrize(("owner", "name", "fault", "complaint"), PLANTED.values(), ids=PLANTED)
def test_a_planted_fault_is_found(monkeypatch, owner, name, fault, complaint):
    monkeypatch.setattr(owner, name, fault)
    verdicts = (verdict for seed in SEEDS for verdict in verdicts_of(draw(seed)))
    assert any(verdict.is_fault and verdict.outcome.startswith(complaint) for verdict in verdicts)
