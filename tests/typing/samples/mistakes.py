"""Each line with an ignore comment is an error. Both checkers report a comment that is not needed."""

from paseo_protocol import messages as m


def text_of_any_item(item: m.TimelineItem) -> object:
    return item.text  # type: ignore[union-attr]


def id_of_a_call_whose_status_may_be_unknown(item: m.TimelineItem) -> object:
    if item.type == "tool_call":
        return item.call_id  # type: ignore[union-attr]
    return None


def answer_without_the_id_of_the_question(decision: m.PermissionDecision) -> object:
    return m.AgentPermissionResponse(agent_id="a", response=decision)  # type: ignore[call-arg]


def request_with_a_number_for_its_id() -> object:
    return m.FetchAgentsRequest(request_id=1)  # type: ignore[arg-type]
