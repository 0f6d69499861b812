"""Questions and plans are read in the forms that providers send, and answered in the form that they read."""

import pytest

from paseo_protocol import messages as m
from paseo_protocol.client import Plan, Question, QuestionOption, Questions

COLOURS = [{"label": "Red", "description": "Warm"}, {"label": "Blue"}]
COLOUR = {"question": "Which colour?", "header": "Colour", "options": COLOURS}
COMMENT = {"question": "Anything else?", "header": "Comment", "options": [], "allowEmpty": True}


def request(kind="question", name="question", **fields):
    return m.PermissionRequest(id="p", provider="claude", name=name, kind=kind, **fields)


def asking(*questions, **fields):
    return Questions.of(request(input={"questions": [*questions]}, **fields))


def test_each_providers_flags_are_read():
    options = (QuestionOption("Red", "Warm"), QuestionOption("Blue"))
    claude, codex = COLOUR | {"multiSelect": True, "allowOther": True}, COLOUR | {"isOther": True}
    assert asking(claude, codex | {"isSecret": True}, COMMENT | {"placeholder": "..."}).questions == (
        Question("Colour", "Which colour?", options, allows_several=True, allows_text=True),
        Question("Colour", "Which colour?", options, allows_text=True, is_secret=True),
        Question("Comment", "Anything else?", allows_text=True, is_optional=True, placeholder="..."),
    )


@pytest.mark.parametrize(
    "entries",
    [
        None,
        "text",
        [],
        [7],
        [COLOUR, {"header": "h"}],
        [COLOUR | {"options": 3}],
        [COLOUR | {"options": [1]}],
    ],
)
def test_questions_that_cannot_all_be_read_are_not_offered(entries):
    assert Questions.of(request(input={"questions": entries})) is None


def test_a_tool_whose_input_looks_like_questions_or_a_plan_is_neither():
    tool = request("tool", input={"questions": [COLOUR], "plan": "text"})
    assert (Questions.of(tool), Plan.of(tool)) == (None, None)


@pytest.mark.parametrize(
    "replies", ["Red", ["red "], ["Red", ""], {"Colour": "Red"}, {"Which colour?": ["Red", "RED"]}]
)
def test_answers_are_sent_by_header_beside_the_input(replies):
    assert asking(COLOUR, COMMENT).answer(replies).updated_input == {
        "questions": [COLOUR, COMMENT],
        "answers": {"Colour": "Red", "Comment": ""},
    }


def test_several_choices_and_free_text_are_joined():
    questions = asking(COLOUR | {"multiSelect": True, "allowOther": True})
    assert questions.answer([["Blue", " teal "]]).updated_input["answers"] == {"Colour": "Blue, teal"}


@pytest.mark.parametrize(
    ("replies", "problem"),
    [
        ({}, "'Colour' needs an answer"),
        (["Green"], "takes only 'Red', 'Blue'"),
        ([["Red", "Blue"]], "takes one answer"),
        (["Red", "Blue"], "more answers than questions"),
        ({"Color": "Red"}, "there is no question 'Color', only 'Colour'"),
    ],
)
def test_an_answer_that_the_question_does_not_allow_is_refused(replies, problem):
    with pytest.raises(ValueError, match=problem):
        asking(COLOUR).answer(replies)


def test_equal_headers_never_lose_an_answer_silently():
    twins = COLOUR, COLOUR | {"question": "And the roof?"}
    answers = asking(*twins, name="AskUserQuestion").answer(["Red", "Blue"]).updated_input["answers"]
    assert answers == {"Which colour?": "Red", "And the roof?": "Blue"}
    with pytest.raises(ValueError, match="two questions are named 'Colour'"):
        asking(*twins).answer(["Red", "Blue"])


def test_a_plan_is_approved_without_raising_the_agents_rights_unless_asked():
    actions = [
        m.PermissionAction(id="no", label="Reject", behavior="deny"),
        m.PermissionAction(id="bypass", label="Bypass", behavior="allow", intent="implement_resume"),
        m.PermissionAction(id="yes", label="Implement", behavior="allow", intent="implement"),
    ]
    plan = Plan.of(request("plan", input={"plan": "1. Do it"}, actions=actions))
    assert plan.text == "1. Do it"
    assert [plan.approve().selected_action_id, plan.approve("bypass").selected_action_id] == ["yes", "bypass"]
    assert plan.reject("Too big") == m.DenyDecision(selected_action_id="no", message="Too big")
    with pytest.raises(ValueError, match="no approval 'no'; it offers 'bypass', 'yes'"):
        plan.approve("no")
