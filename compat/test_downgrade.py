"""Waivers aside, a downgraded frame parses at each supported release, given the gates that it knew."""

import tomllib
from itertools import islice
from pathlib import Path

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from paseo_protocol.compat.sides import Side
from paseo_protocol.compat.waivers import parse_waivers
from paseo_protocol.files import shipped
from paseo_protocol.schema.downgrade import downgrade
from paseo_protocol.schema.loader import load_bundle
from paseo_protocol.schema.releases import Releases
from paseo_protocol.schema.samples import Sampler
from paseo_protocol.schema.validation import READER
from paseo_protocol.schema.values import pointer
from paseo_protocol.testing.strategies import values
from paseo_protocol.versions import NEXT, Version

ROOT = Path(__file__).parent.parent
SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["paseo-compat"]
WAIVERS = parse_waivers((ROOT / SETTINGS["waivers"]).read_text(), SETTINGS["waivers"])
PASEO = Releases(load_bundle(shipped("schemas")))
TODAY = PASEO.at(NEXT)
WINDOW = [Side(str(v), PASEO, v) for v in PASEO.versions if v >= Version.parse(SETTINGS["floor"])]


def is_waived(message, fault, peer):
    path = pointer(["*" if isinstance(step, int) else step for step in fault.steps])
    return any(
        message.type in waiver.message
        and waiver.path is not None
        and f"{path}/".startswith(f"{waiver.path}/")
        and waiver.covers(peer.label)
        for waiver in WAIVERS
    )


def check_at_each_release(message, body):
    frame = message.framed(body)
    for peer in WINDOW:
        gates = {gate.name for gate in peer.gates_known if gate.sender == message.sender}
        sent = downgrade(TODAY, frame, gates, message.sender)
        # A reader skips a type that it does not know; whether one may be sent is the rule `message-ungated`.
        if sent is not None and peer.reads.message_of(message.sender, sent):
            fault = READER.fault(peer.reads.roots[message.sender], sent)
            assert fault is None or is_waived(message, fault, peer), (peer.label, fault, sent)


@settings(max_examples=400, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_random_frames_parse(data):
    message = data.draw(st.sampled_from(TODAY.messages))
    check_at_each_release(message, data.draw(values(message.schema)))


def test_samples_of_every_message_parse():
    sampler = Sampler()
    for message in TODAY.messages:
        for body in islice(sampler.variety(message.schema), 8):
            check_at_each_release(message, body)
