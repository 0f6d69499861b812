"""A pattern narrows a decoded frame, and a request's type gives the type of its reply."""

from typing import TypeVar, assert_type

from paseo_protocol import decode_daemon_frame
from paseo_protocol import messages as m
from paseo_protocol.base import Request

T = TypeVar("T")


def request(message: Request[T]) -> T:
    raise NotImplementedError


def agents() -> None:
    assert_type(request(m.FetchAgentsRequest(request_id="r")), m.FetchAgentsResponse)


def sequence_number(text: str) -> int | None:
    match decode_daemon_frame(text):
        case m.DaemonEnvelope(message=m.AgentStream() as message):
            return assert_type(message.payload.seq, int | None)
        case _:
            return None


assert sequence_number('{"type": "pong"}') is None
