"""Waivers aside, a downgraded frame parses at each supported release, given the gates that it knew."""

import tomllib
from itertools import islice
from pathlib import Path

import pytest
from effort import examples
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from paseo_protocol.compat.change import Change, Policy
from paseo_protocol.compat.inclusion.comparison import Comparison
from paseo_protocol.compat.inclusion.witnesses import witnesses
from paseo_protocol.compat.sides import Side
from paseo_protocol.compat.waivers import parse_waivers
from paseo_protocol.schema.annotations import SENDERS
from paseo_protocol.schema.history.downgrade import downgrade
from paseo_protocol.schema.history.releases import shipped_releases
from paseo_protocol.schema.model.fingerprints import Fingerprints
from paseo_protocol.schema.model.validation import READER
from paseo_protocol.schema.values import identity, pointer
from paseo_protocol.standin.release_behaviour import with_subagent_logs
from paseo_protocol.testing.strategies import values
from paseo_protocol.versions import NEXT, Version

ROOT = Path(__file__).parent.parent
SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["paseo-compat"]
WAIVERS = parse_waivers((ROOT / SETTINGS["waivers"]).read_text(), SETTINGS["waivers"])
PASEO = shipped_releases()
TODAY = PASEO.at(NEXT)
WINDOW = [Side(str(v), PASEO, v) for v in PASEO.versions if v >= Version.parse(SETTINGS["floor"])]
EXAMPLES = examples(quick=40, thorough=150)
PRINTS = Fingerprints()
VIEWS = {peer: peer.reads for peer in WINDOW}
PEERS = {
    sender: [(peer, {gate.name for gate in peer.gates_known if gate.sender == sender}) for peer in WINDOW]
    for sender in SENDERS
}


def is_waived(message, fault, peer):
    path = pointer(["*" if isinstance(step, int) else step for step in fault.steps])
    return any(
        message.type in waiver.message
        and waiver.path is not None
        and f"{path}/".startswith(f"{waiver.path}/")
        and waiver.covers(peer.label)
        for waiver in WAIVERS
    )


def check_at_each_release(message, frame):
    frame = with_subagent_logs(frame)
    for peer, gates in PEERS[message.sender]:
        sent = downgrade(TODAY, frame, gates, message.sender)
        # A reader skips a type that it does not know; whether one may be sent is the rule `message-ungated`.
        if sent is not None and VIEWS[peer].message_of(message.sender, sent):
            fault = READER.fault(VIEWS[peer].roots[message.sender], sent)
            assert fault is None or is_waived(message, fault, peer), (peer.label, fault, sent)


def is_the_same_throughout(message):
    """Most messages are, and have nothing to downgrade."""
    frame, views = message.framed({message.tag: message.type}), [TODAY, *VIEWS.values()]
    versions = filter(None, (view.message_of(message.sender, frame) for view in views))
    return len({PRINTS.of(version.schema) for version in versions}) == 1


@pytest.mark.parametrize("sender", SENDERS)
def test_random_frames_parse_once_downgraded(sender):
    changed = [m for m in TODAY.messages if m.sender == sender and not is_the_same_throughout(m)]

    @settings(max_examples=EXAMPLES, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
    @given(data=st.data())
    def run(data):
        message = data.draw(st.sampled_from(changed))
        check_at_each_release(message, message.framed(data.draw(values(message.schema))))

    run()


def test_frames_that_a_release_refuses_parse_once_downgraded():
    """Random frames seldom reach a gate deep in a message. A comparison that ignores gates leads to each."""
    comparison, today, frames = Comparison(prints=PRINTS), Side("next", PASEO), {}
    for peer in WINDOW[::6]:
        for visit in Change(peer, today, Policy(), comparison, gated=False).visits_with_gaps:
            if visit.flow.writer == "new" and not visit.is_unknown_message:
                for gap in visit.route.pair.gaps:
                    for frame in islice(witnesses(gap, visit.route), 2):
                        frames[identity(frame)] = TODAY.message_of(visit.flow.sender, frame), frame
    assert {"agent_stream", "workspace_setup_progress"} <= {message.type for message, _ in frames.values()}
    for message, frame in frames.values():
        check_at_each_release(message, frame)
